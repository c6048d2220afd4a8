import csv
import json
import subprocess
import sys

import compsem as cs
import numpy as np
import pytest
from compsem.analysis.regression.background import assign_pools
from compsem.analysis.regression.covariates import NO_STRATUM
from compsem.cli.app import make_app
from support.regression_corpora import simulate_corpus, simulate_placebo_corpus, simulate_speeches, write_sentence

TERM = "party[T.Right]"


@pytest.fixture(scope="module")
def speeches():
    return simulate_speeches(0, party_effect=0.3)


@pytest.fixture(scope="module")
def corpus(speeches):
    texts, metadata = speeches
    return cs.Corpus.from_texts(texts, metadata=metadata)


@pytest.fixture(scope="module")
def regression(corpus):
    return cs.regress_embeddings(corpus, "Target", "party + year", cluster="speaker")


def regress_with_columns(speeches, formula, columns, **options):
    texts, metadata = speeches
    corpus = cs.Corpus.from_texts(texts, metadata=metadata | columns)
    return cs.regress_embeddings(corpus, "target", formula, **{"cluster": "speaker", "permutations": 99} | options)


def test_regress_embeddings_finds_planted_effect(regression):
    estimate = regression[TERM]
    assert estimate.p_value <= 0.01
    assert 0 < estimate.low < estimate.norm < estimate.high
    assert list(regression.to_frame().columns[:5]) == ["term", "norm", "low", "high", "p_value"]


def test_regress_embeddings_attributes_confounded_effect_to_confounder():
    corpus = simulate_corpus(1, speaker_count=200)
    assert cs.regress_embeddings(corpus, "target", "party", cluster="speaker")[TERM].p_value <= 0.01
    controlled = cs.regress_embeddings(corpus, "target", "party + year", cluster="speaker")
    assert controlled[TERM].p_value > 0.05
    assert controlled[TERM].low == 0
    assert controlled["year"].p_value <= 0.01


@pytest.mark.parametrize("subtract_background", [False, True])
def test_coefficients_equal_statsmodels_on_exported_vectors(subtract_background):
    formula_api = pytest.importorskip("statsmodels.formula.api")
    corpus = simulate_placebo_corpus(0)
    regression = cs.regress_embeddings(corpus, "placebo", "party * year", subtract_background=subtract_background)
    assert (regression.background_weight > 0) == subtract_background
    frame = regression.export_vectors().to_frame()
    for dimension in (0, regression.space.dim - 1):
        expected = formula_api.ols(f"dim_{dimension + 1} ~ party * year", frame).fit().params.to_dict()
        actual = {term: vector[dimension] for term, vector in regression.coefficients.items()}
        assert actual == pytest.approx(expected, rel=1e-6)


def test_subtract_background_removes_effect_of_placebo():
    published_p_values = []
    default_p_values = []
    for seed in range(5):
        corpus = simulate_placebo_corpus(seed)
        published = cs.regress_embeddings(corpus, "placebo", "party", subtract_background=False)
        published_p_values.append(published[TERM].p_value)
        default_p_values.append(cs.regress_embeddings(corpus, "placebo", "party")[TERM].p_value)
    assert np.median(published_p_values) <= 0.01
    assert np.median(default_p_values) > 0.05


def test_subtract_background_creates_no_effect_for_fixed_contexts():
    regression = cs.regress_embeddings(simulate_placebo_corpus(0), "other", "party")
    assert regression[TERM].background_norm > 2 * regression[TERM].norm
    assert regression[TERM].p_value > 0.05


def test_subtract_background_keeps_effect_of_word_that_changes_topic():
    rng = np.random.default_rng(0)
    texts = []
    parties = ["Left", "Right"] * 200
    for party in parties:
        topic = rng.integers(2)
        center = "target" if topic == (party == "Left") else "other"
        texts.append(" ".join(write_sentence(rng, topic, word) for word in ("other", center, "other")))
    corpus = cs.Corpus.from_texts(texts, metadata={"party": parties, "id": range(len(texts))})
    default = cs.regress_embeddings(corpus, "target", "party")[TERM]
    published = cs.regress_embeddings(corpus, "target", "party", subtract_background=False)[TERM]
    assert default.norm == pytest.approx(published.norm, rel=0.1)


def test_assign_pools_keeps_clusters_apart():
    strata = np.array([0, 0, 1, 0, 1, 0, 1, NO_STRATUM])
    clusters = np.array([0, 1, 1, 1, 0, 2, 2, 3])
    pools = assign_pools(np.arange(3), strata, clusters, seed=0)
    assert pools[[0, 1, 2, 3, 4, 7]].tolist() == [0, 1, 2, 1, -1, -1]
    assert np.count_nonzero(pools[clusters == 2] >= 0) == 1


def test_regress_embeddings_does_not_depend_on_threads(corpus):
    first, second = (cs.regress_embeddings(corpus, "target", "year", threads=threads) for threads in (1, 2))
    assert first["year"][1:] == pytest.approx(second["year"][1:], rel=1e-4)


def test_regress_embeddings_uses_provided_space(corpus):
    space = cs.count(corpus).ppmi().svd(7)
    regression = cs.regress_embeddings(corpus, "target", "party + year", cluster="speaker", space=space)
    assert regression.vectors.shape[1] == 7
    assert regression[TERM].p_value <= 0.01


def test_regress_embeddings_pools_forms_of_pattern(corpus):
    forms = cs.regress_embeddings(corpus, "target union*", "year", permutations=9).forms
    assert set(forms) == {f"target union{letter}" for letter in "abcdefghijkl"}


def test_reference_changes_sign_of_coefficient(corpus, regression):
    flipped = cs.regress_embeddings(corpus, "target", "party + year", reference={"Party": "right"}, permutations=9)
    np.testing.assert_allclose(flipped.coefficients["party[T.Left]"], -regression.coefficients[TERM], atol=1e-6)


def test_date_column_is_decimal_year(speeches, regression):
    dates = [f"{year}-01-01" for year in speeches[1]["year"]]
    dated = regress_with_columns(speeches, "party + Q('the date')", {"the date": dates})
    np.testing.assert_allclose(dated.coefficients["Q('the date')"], regression.coefficients["year"], atol=1e-7)


def test_documents_with_missing_metadata_are_counted(speeches, regression, caplog):
    texts, metadata = speeches
    incomplete = regress_with_columns(speeches, "party + year", {"year": [None, *metadata["year"][1:]]})
    assert incomplete.document_count == regression.document_count - 1
    assert incomplete.incomplete_occurrences == texts[0].count("target")
    assert "are excluded" in caplog.text


def test_category_of_one_cluster_has_no_p_value(speeches):
    parties = [
        ("Solo" if speaker == "s0" else party) for speaker, party in zip(*list(speeches[1].values())[:2], strict=True)
    ]
    regression = regress_with_columns(speeches, "party", {"party": parties})
    assert regression["party[T.Solo]"].p_value is None
    assert regression[TERM].p_value is not None


def test_default_cluster_is_column_nested_in_covariate(corpus, regression):
    inferred = cs.regress_embeddings(corpus, "target", "party + year")
    assert inferred.settings["cluster"] == "speaker"
    assert inferred.estimates == regression.estimates


def test_default_cluster_warns_of_few_speakers(caplog):
    cs.regress_embeddings(simulate_corpus(0, speaker_count=8), "target", "party + year", permutations=9)
    assert "share their speaker" in caplog.text


def test_default_cluster_joins_lines_of_one_file(speeches, write_file, tmp_path):
    texts, metadata = speeches
    names = [f"{index:03}.txt" for index in range(40)]
    for name, text in zip(names, texts, strict=False):
        write_file(f"texts/{name}", text.replace(". ", "\n"))
    table = {"file": names, "year": metadata["year"][:40]}
    regression = cs.regress_embeddings(
        cs.Corpus(tmp_path / "texts", documents="line", metadata=table), "target", "year"
    )
    assert regression.cluster_count == 40
    assert regression.document_count == sum(text.count("target") for text in texts[:40])
    for passage in regression.find_passages():
        assert "target" in passage.text
        assert passage.text in texts[names.index(passage.metadata["file"])]


def test_default_document_is_a_file(speeches, write_file, tmp_path):
    texts, metadata = speeches
    for index, (text, year) in enumerate(zip(texts[:40], metadata["year"], strict=False)):
        write_file(f"texts/{index}_{year}.txt", text.replace(". ", "\n"))
    regressions = [
        cs.regress_embeddings(
            cs.Corpus(tmp_path / "texts", documents=unit, filename_pattern="*_{year}.txt"), "target", "year"
        )
        for unit in (None, "file")
    ]
    assert regressions[0].estimates == regressions[1].estimates


def test_default_reference_spans_several_clusters(speeches):
    texts, metadata = speeches
    corpus = cs.Corpus.from_texts(texts, metadata={"party": ["Anarchist", *metadata["party"][1:]]})
    regression = cs.regress_embeddings(corpus, "target", "party", cluster="none", permutations=9)
    assert regression.reference == {"party": "Left"}
    assert regression[TERM].norm is not None


def test_numeric_category_is_named_by_its_value(corpus):
    regression = cs.regress_embeddings(corpus, "target", "C(year // 1975 * 1975)", permutations=9)
    assert [estimate.term for estimate in regression.estimates] == ["C(year // 1975 * 1975)[T.1975]"]


def test_default_cluster_joins_rows_of_one_text(speeches):
    texts, metadata = speeches
    repeated_metadata = {name: np.repeat(cells, 3).tolist() for name, cells in metadata.items()}
    corpus = cs.Corpus.from_texts(np.repeat(texts, 3).tolist(), metadata=repeated_metadata)
    expected = len(set(zip(*metadata.values(), strict=True)))
    assert cs.regress_embeddings(corpus, "target", "year", permutations=9).cluster_count == expected


def test_predict_vector_averages_unspecified_covariates(regression, speeches):
    coefficients = regression.coefficients
    expected = coefficients["Intercept"] + coefficients[TERM] + np.mean(speeches[1]["year"]) * coefficients["year"]
    np.testing.assert_allclose(regression.predict_vector(party="Right"), expected, atol=1e-5)


def test_find_neighbors_follows_covariates(regression):
    assert all(word.startswith("union") for word, _ in regression.find_neighbors(party="Left", year=1900, k=3))
    assert all(word.startswith("school") for word, _ in regression.find_neighbors(party="Right", year=1900, k=3))


@pytest.mark.parametrize("is_tokenized", [False, True])
def test_find_passages_quotes_requested_documents(speeches, is_tokenized):
    texts, metadata = speeches
    documents = ["Early. " * 100 + text for text in texts]
    corpus = cs.Corpus.from_texts(
        map(str.split, documents) if is_tokenized else documents,
        metadata=metadata,
        stop_words=["Early."] if is_tokenized else ["early"],
    )
    passages = cs.regress_embeddings(corpus, "target", "party + year", permutations=9).find_passages(
        party="Right", year=1900, k=4
    )
    assert len({passage.document for passage in passages}) == 4
    for passage in passages:
        assert passage.metadata["party"] == "Right"
        assert passage.metadata["year"] < 1915
        assert "target school" in passage.text
        assert passage.text.strip("…") in documents[passage.document]


def test_plot_scales_numeric_term_to_standard_deviation(regression, speeches):
    (axes,) = regression.plot().axes
    expected = [regression[TERM].norm, regression["year"].norm * np.std(speeches[1]["year"])]
    np.testing.assert_allclose(axes.lines[0].get_xdata(), expected)


@pytest.mark.parametrize(
    ("word", "formula", "options", "error", "message"),
    [
        ("targit", "year", {}, cs.UnknownWordError, "Near spellings: 'target'"),
        ("target", "yaer", {}, cs.DataError, "no column 'yaer'"),
        ("target", "party +", {}, cs.UsageError, "is invalid"),
        ("target", "I(year^2)", {}, cs.UsageError, "not a power"),
        ("target", "I(party in ['Left'])", {}, cs.UsageError, "np.isin"),
        ("target", "I(1950 < year < 1990)", {}, cs.UsageError, "combine with &"),
        ("target", "I(year > 1950 and year < 1990)", {}, cs.UsageError, "combine with &"),
        ("target", "target ~ year", {}, cs.UsageError, "precedes ~"),
        ("target", "1", {}, cs.UsageError, "names no metadata column"),
        ("target", "I(open('x') + year)", {}, cs.UsageError, "may call only"),
        ("target", "np.load(party)", {}, cs.UsageError, "may call only"),
        ("target", "log(party)", {}, cs.UsageError, "is invalid"),
        ("target", "log(year - 1950)", {}, cs.DataError, "infinite or undefined"),
        ("target", "year + I(2 * year)", {}, cs.DataError, "collinear"),
        ("target", "year", {"cluster": "party"}, cs.DataError, "only 2 clusters"),
        ("target", "party", {"reference": {"party": "Whig"}}, cs.DataError, r"\['Left', 'Right'\]"),
        ("target", "year", {"reference": {"year": 1900}}, cs.UsageError, "Treatment"),
        ("target", "year", {"space": cs.Space(["x"], [[1]])}, cs.DataError, "have a vector in space"),
        ("target", "year", {"permutations": 0}, cs.UsageError, "permutations must"),
    ],
)
def test_regress_embeddings_rejects_invalid_arguments(corpus, word, formula, options, error, message):
    with pytest.raises(error, match=message):
        cs.regress_embeddings(corpus, word, formula, **options)


def test_import_patsy_leaves_pandas_unloaded_and_importable():
    script = (
        "import sys; from compsem.analysis.regression.formula import import_patsy; import_patsy()\n"
        "print([name for name in sys.modules if name.startswith(('pandas', 'patsy'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_regress_command_equals_call_and_replaces_its_outputs(speeches, regression, tmp_path, monkeypatch, capsys):
    texts, metadata = speeches
    monkeypatch.chdir(tmp_path)
    with open("talks.csv", "w", newline="") as file:
        csv.writer(file).writerows([[*metadata, "text"], *zip(*metadata.values(), texts, strict=True)])
    arguments = "regress talks.csv target --text-column text --formula party+year --cluster speaker --json"
    arguments += " --at party=left,year=1900 --csv table.csv --vectors vectors.csv --plot figure.svg"
    for _ in range(2):
        make_app(["regress"])(arguments.split(), standalone_mode=False)
        result = json.loads(capsys.readouterr().out)
    assert result["estimates"] == regression.rows()
    assert result["predictions"][0]["neighbors"][0]["word"].startswith("union")
    assert len((tmp_path / "vectors.csv").read_text().splitlines()) == 1 + regression.document_count
