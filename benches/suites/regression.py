"""Embedding regression, semantic axes and semantic change."""

import csv
import functools
import runpy
import tarfile
import zlib
from pathlib import Path

import compsem as cs
import numpy as np
from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.estimates import estimate_coefficients
from compsem.analysis.regression.least_squares import ClusteredDesign, LeastSquaresFit
from compsem.cli.commands.demo import get_demo_directory
from compsem.numerics.statistics import compute_spearman_error, pearson, spearman
from support.reporting import report_lower_limit, report_row, report_upper_limit
from support.timing import THREADS, time_call, time_command

ALPHA = 0.05
SIMULATION_COUNT = 200
PLACEBO_RATE = 5e-4
FILENAME_PATTERN = "{country}_{session}_{year}.txt"
ENCODER = "google-bert/bert-base-uncased"
SURVEY_COLUMNS = {"gender": "gender_mean", "affluence": "class_mean", "race": "race_mean"}

_simulations = runpy.run_path(Path(__file__).parents[2] / "tests/support/regression_corpora.py")
simulate_corpus = _simulations["simulate_corpus"]
simulate_placebo_corpus = _simulations["simulate_placebo_corpus"]


@functools.cache
def extract_archive(inputs, name):
    directory = inputs.directory / Path(name).name.partition(".")[0]
    with tarfile.open(inputs.data_directory / name, "r|zst") as archive:
        archive.extractall(directory, filter="data")
    return directory


@functools.cache
def build_wikipedia_space(inputs):
    return cs.build(inputs.compressed_shards, threads=THREADS)


def write_un_inputs(inputs):
    """Return the directory of the UN speeches, and a table that assigns each country to an arbitrary bloc."""
    directory = extract_archive(inputs, "corpus/un-debates-even-years.tar.zst") / "TXT"
    countries = set(cs.Corpus(directory, filename_pattern=FILENAME_PATTERN).column("country"))
    rows = [f"{country},{'ABC'[zlib.crc32(country.encode()) % 3]}\n" for country in countries]
    return directory, inputs.write_text("blocs.csv", "country,bloc\n" + "".join(rows))


def regress_sovereignty(directory, table):
    corpus = cs.Corpus(directory, documents="file", filename_pattern=FILENAME_PATTERN, metadata=table)
    return cs.regress_embeddings(corpus, "sovereignty", "bloc + year", cluster="country", threads=THREADS)


def measure_regression_time(inputs):
    """one word on bloc and year in the UN speeches, with 999 permutations and reading"""
    directory, table = write_un_inputs(inputs)
    report_upper_limit("regress_embeddings", time_call(lambda: regress_sovereignty(directory, table)).seconds, 2, "s")
    options = ["--documents", "file", "--filename-pattern", FILENAME_PATTERN, "--metadata", table]
    options += ["--formula", "bloc + year", "--cluster", "country", "--threads", THREADS]
    timing = time_command("regress", directory, "sovereignty", *options, run_count=3)
    report_upper_limit("compsem regress", timing.seconds, 2, "s")
    report_row("peak memory", f"{timing.peak_bytes / 1e6:8.0f} MB")


def report_calibration(label, estimates, true_norm):
    coverage = np.mean([estimate.low <= true_norm <= estimate.high for estimate in estimates])
    rejection_rate = np.mean([estimate.p_value <= ALPHA for estimate in estimates])
    margin = 2 * np.sqrt(ALPHA * (1 - ALPHA) / len(estimates))
    is_met = 0.92 <= coverage <= 0.98 and (true_norm > 0 or abs(rejection_rate - ALPHA) <= margin)
    report_row(label, f"{rejection_rate:8.1%} significant, intervals cover {coverage:.1%}", is_met)


def regress_simulation(seed, formula, **options):
    corpus = simulate_corpus(seed, **options)
    return cs.regress_embeddings(corpus, "target", formula, cluster="speaker", seed=seed, threads=1)["party[T.Right]"]


def measure_simulated_speeches(inputs):
    """simulated speeches of 10 and 30 speakers, whose party is confounded with the year"""
    estimates = [regress_simulation(seed, "party + year") for seed in range(SIMULATION_COUNT)]
    report_calibration("no effect", estimates, 0)
    for label, formula, effect in (
        ("planted effect", "party + year", 0.2),
        ("confounded, with year", "party + year", 0),
        ("confounded, without year", "party", 0),
    ):
        estimates = [regress_simulation(seed, formula, party_effect=effect, speaker_count=120) for seed in range(20)]
        report_row(label, f"{sum(row.p_value <= ALPHA for row in estimates):8} of 20 significant, with 120 speakers")


def report_placebos(label, corpora_and_words, formula, cluster):
    for subtract_background in (True, False):
        options = {"cluster": cluster, "subtract_background": subtract_background, "threads": 1}
        regressions = [cs.regress_embeddings(corpus, word, formula, **options) for corpus, word in corpora_and_words]
        for rows in zip(*(regression.estimates for regression in regressions), strict=True):
            text = f"{sum(row.p_value <= ALPHA for row in rows):8} of {len(rows)} significant"
            report_row(f"{label}, {rows[0].term}, {subtract_background=}", text)


def measure_placebos(inputs):
    """words at random positions in documents that differ overall, with and without subtraction of the background"""
    simulations = [(simulate_placebo_corpus(seed, rate=0.02), "placebo") for seed in range(60)]
    report_placebos("simulated", simulations, "party", "speaker")

    directory = get_demo_directory()
    addresses = cs.Corpus(directory / "speeches", documents="file", metadata=directory / "metadata.csv")
    addresses = addresses.filter(party=["Democratic", "Republican"])
    words = [f"placebo{index}" for index in range(20)]
    rng = np.random.default_rng(0)
    texts = []
    for tokens in addresses:
        for word in rng.choice(words, rng.binomial(len(tokens), len(words) * PLACEBO_RATE)):
            tokens.insert(rng.integers(len(tokens)), word)
        texts.append(" ".join(tokens))
    corpus = cs.Corpus.from_texts(texts, metadata=addresses.metadata)
    report_placebos("addresses", [(corpus, word) for word in words], "party + year", "president_full")


def measure_real_vectors(inputs):
    """the vectors of sovereignty in 60 random countries, with a confounder and an effect added for 15 of them"""
    regression = regress_sovereignty(*write_un_inputs(inputs))
    rows = regression.export_vectors().rows()
    _, countries = np.unique([row["country"] for row in rows], return_inverse=True)
    years = np.array([row["year"] for row in rows])
    rng = np.random.default_rng(0)
    for true_norm in (0, 0.3, 0.6, 1.5):
        estimates = []
        for seed in range(SIMULATION_COUNT):
            clusters = rng.permutation(countries.max() + 1)[countries]
            is_selected = clusters < 60
            is_treated = clusters[is_selected] < 15
            confounder = is_treated + rng.normal(size=len(is_treated))
            # The difference between two documents is a realistic direction for an effect.
            direction = np.subtract(*regression.vectors[rng.choice(len(rows), 2, replace=False)]).astype(np.float64)
            outcomes = regression.vectors[is_selected] + 0.1 * confounder[:, None]
            outcomes += np.outer(is_treated, true_norm * direction / np.linalg.norm(direction))
            matrix = np.column_stack([np.ones(len(outcomes)), is_treated, confounder, years[is_selected]])
            design = ClusteredDesign(matrix, clusters[is_selected])
            fit = LeastSquaresFit(design, outcomes)
            config = RegressionConfig(
                cluster=None, window=6, dim=64, subtract_background=False, permutations=999, seed=seed
            )
            estimates.append(estimate_coefficients(["Intercept", "treated"], design, fit, fit, config)[0])
        report_calibration(f"true norm {true_norm}", estimates, true_norm)


def read_csv_lines(path):
    return path.read_text(encoding="utf-8-sig").splitlines()


def measure_axes(inputs):
    """axes in the space of the five shards, against the survey of Kozlowski, Taddy and Evans"""
    space = build_wikipedia_space(inputs)
    directory = inputs.data_directory / "axes"
    survey = [
        row for row in csv.DictReader(read_csv_lines(directory / "survey_means_weighted.csv")) if row[""] in space
    ]
    for name, column in SURVEY_COLUMNS.items():
        positive_words, negative_words = zip(*csv.reader(read_csv_lines(directory / f"{name}_pairs.csv")), strict=True)
        scores = space.build_axis(positive_words, negative_words).score_words([row[""] for row in survey])
        ratings = np.array([float(row[column]) for row in survey])
        correlation = pearson(scores, ratings)
        error = compute_spearman_error(correlation, len(survey))
        text = (
            f"{correlation:8.3f} ± {error:.3f} Pearson, {spearman(scores, ratings):.3f} Spearman, {len(survey)} terms"
        )
        report_lower_limit(name, text, correlation, 0.55 if name == "gender" else None)


def measure_semantic_change(inputs):
    """Spearman's correlation with the graded change of English words"""
    directory = extract_archive(inputs, "change/dwug-english.tar.zst")
    for label, arguments, target in (
        ("the space of the five shards", {"space": build_wikipedia_space(inputs)}, 0.5),
        (ENCODER, {"encoder": ENCODER, "threads": THREADS}, 0.62),
    ):
        score = cs.evaluate.semantic_change(directory, **arguments)
        text = f"{score.spearman:8.3f} ± {score.standard_error:.3f}, {score.scored} of {score.total} words"
        report_lower_limit(label, text, score.spearman, target)


SUITES = {
    "regression-time": measure_regression_time,
    "regression-simulated": measure_simulated_speeches,
    "regression-placebos": measure_placebos,
    "regression-real": measure_real_vectors,
    "axes": measure_axes,
    "change": measure_semantic_change,
}
