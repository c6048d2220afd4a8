"""The power and false-positive rate of comparisons, on Wikipedia articles and on speeches."""

import re
import tarfile
import time
from collections import Counter

import compsem as cs
import numpy as np
from compsem.cli.commands.demo import get_demo_directory
from peers import is_installed
from support.reporting import report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_command

PLACEBOS = [f"placebo{letter}" for letter in "abcdefghijklmnopqrst"]
PLACEBO_RATES = np.geomspace(1.5e-4, 2e-3, len(PLACEBOS))  # occurrences per token
SMALL_GROUP_SPLITS = 100
# Words that mark a topic in the UN speeches of every decade.
TOPIC_WORDS = [
    *("trade", "economic", "rights", "disarmament", "refugees", "africa", "charter", "food", "law", "peace"),
    *("council", "social", "war", "resources", "justice", "europe", "weapons", "cooperation", "independence"),
    "education",
]
TOPIC_PLACEBO_COUNT = 3000  # occurrences of each


def read_articles(inputs):
    """Return each article as its tokens joined by spaces, so that swapping two words changes nothing else."""
    tokenizer = cs.Tokenizer()
    articles = inputs.first_shard.read_text(encoding="utf-8").split("\n\n")
    return [" ".join(tokenizer(article)) for article in articles if article.strip()]


def split_randomly(articles, first_fraction, rng):
    is_first = rng.random(len(articles)) < first_fraction
    first = [articles[index] for index in np.flatnonzero(is_first)]
    second = [articles[index] for index in np.flatnonzero(~is_first)]
    return first, second


def select_candidate_words(articles):
    """Return the words with 200 to 2,000 occurrences in at least 80 articles, by frequency."""
    frequencies = Counter()
    document_frequencies = Counter()
    for words in map(str.split, articles):
        frequencies.update(words)
        document_frequencies.update(set(words))
    return [
        word for word, count in frequencies.most_common() if 200 <= count <= 2000 and document_frequencies[word] >= 80
    ]


def compare_texts(first, second, space=None):
    return cs.compare(cs.Corpus.from_texts(first), cs.Corpus.from_texts(second), space=space, threads=THREADS)


def time_gensim_resample(inputs, groups, rng):
    """Return the seconds that gensim needs for one resample: training on both groups and aligning them."""
    from gensim.models import Word2Vec
    from scipy.linalg import orthogonal_procrustes

    paths = []
    for index, texts in enumerate(groups):
        paths.append(inputs.write_text(f"{index}.txt", "\n".join(rng.choice(np.array(texts, object), len(texts)))))
    start_time = time.perf_counter()
    first, second = (
        Word2Vec(corpus_file=str(path), vector_size=64, min_count=20, workers=THREADS).wv for path in paths
    )
    shared_words = [word for word in first.index_to_key[:10_000] if word in second]
    orthogonal_procrustes(second[shared_words], first[shared_words])
    return time.perf_counter() - start_time


def measure_planted_shifts(inputs):
    """20 pairs of words swapped in one half, and the time beside gensim's CBOW, its faster model"""
    rng = np.random.default_rng(1)
    articles = read_articles(inputs)
    words = select_candidate_words(articles)
    space = cs.build(inputs.first_shard)
    pairs = [pair for pair in zip(words[::2], words[1::2], strict=False) if space.similarity(*pair) < 0.2]
    swaps = dict(pairs[index] for index in rng.choice(len(pairs), 20, replace=False))
    swaps |= {replacement: word for word, replacement in swaps.items()}
    first, second = split_randomly(articles, 0.5, rng)
    second = [" ".join(swaps.get(word, word) for word in article.split()) for article in second]

    start_time = time.perf_counter()
    comparison = compare_texts(first, second)
    seconds = time.perf_counter() - start_time
    detected_count = sum(shift.word in swaps and shift.significant for shift in comparison.shifts[:60])
    other_count = sum(shift.significant and shift.word not in swaps for shift in comparison.shifts)
    report_row(
        "significant, and in the top 60",
        f"{detected_count:8} of 40 (target 36); {other_count} other words significant",
        detected_count >= 36,
    )
    report_upper_limit(f"{len(comparison.shifts):,} words", seconds, 60, "s")
    gensim_seconds = time_gensim_resample(inputs, (first, second), rng) if is_installed("gensim") else None
    report_speedup("a resample", seconds / comparison.settings["permutations"], "gensim", gensim_seconds, 100)


def thin_words(articles, words, rng):
    """Keep each occurrence of `words` with probability 1/4."""
    pattern = re.compile(f" (?:{'|'.join(map(re.escape, words))})(?= )")
    return [pattern.sub(lambda match: match[0] if rng.random() < 0.25 else "", article) for article in articles]


def measure_false_positives(inputs):
    """20 random splits with nothing planted, and 20 in which some words are a quarter as frequent in one half"""
    articles = read_articles(inputs)
    words = select_candidate_words(articles)
    # Context vectors are learned from both halves together, so they hardly depend on the split.
    space = compare_texts(articles[::2], articles[1::2]).context_space
    for label, thinned_count in {"nothing planted": 0, "words made rarer": 20}.items():
        false_positive_count = 0
        for seed in range(20):
            rng = np.random.default_rng([thinned_count, seed])
            first, second = split_randomly(articles, (0.5, 0.5, 0.3, 0.1)[seed % 4], rng)
            if thinned_count:
                second = thin_words(second, rng.choice(words, thinned_count, replace=False), rng)
            false_positive_count += any(shift.significant for shift in compare_texts(first, second, space).shifts)
        report_row(label, f"{false_positive_count:8} of 20 splits report a word (at most 2)", false_positive_count <= 2)


def insert_placebos(text, rng):
    """Insert each placebo word at uniformly random positions, at its rate."""
    words = text.split()
    placebos = np.repeat(PLACEBOS, rng.poisson(PLACEBO_RATES * len(words)))
    for placebo in placebos.tolist():
        words.insert(rng.integers(len(words) + 1), placebo)
    return " ".join(words)


def read_un_speeches(inputs):
    """Return a `(year, text)` pair for each speech."""
    speeches = []
    with tarfile.open(inputs.data_directory / "corpus/un-debates-even-years.tar.zst", "r|zst") as archive:
        for member in archive:
            if match := re.search(r"_(\d{4})\.txt$", member.name):
                speeches.append((int(match[1]), archive.extractfile(member).read().decode("utf-8-sig")))
    return speeches


def measure_placebos(inputs):
    """20 words inserted at random positions in speeches of different periods"""
    directory = get_demo_directory()
    addresses = cs.Corpus(directory / "speeches", documents="file", metadata=directory / "metadata.csv")
    un_speeches = read_un_speeches(inputs)
    un_periods = [(year, text) for year, text in un_speeches if year in (1974, 1976, 2014, 2016)]
    cases = [
        (
            "addresses, before and since 1914",
            zip(addresses.column("year"), addresses.texts(), strict=True),
            [1790, 1914, 2100],
        ),
        ("UN, 1974-76 and 2014-16", un_periods, [1970, 2000, 2020]),
        ("UN, by decade", un_speeches, 10),
    ]
    for label, speeches, bins in cases:
        rng = np.random.default_rng(0)
        years, texts = zip(*speeches, strict=True)
        texts = [insert_placebos(text, rng) for text in texts]
        corpus = cs.Corpus.from_texts(texts, metadata={"year": years, "speech": range(len(years))})
        comparison = cs.compare(corpus, by="year", bins=bins, threads=THREADS)
        placebo_count = sum(comparison[placebo].significant for placebo in PLACEBOS)
        significant_count = sum(shift.significant for shift in comparison.shifts)
        report_row(
            label,
            f"{placebo_count:8} of 20 placebos (at most 1); {significant_count:,} of {len(comparison.shifts):,} words; "
            f"corpus-wide shift {comparison.corpus_shift.score:.3f}",
            placebo_count <= 1,
        )


def insert_topic_placebos(texts, rng):
    """Insert placebos that follow a topic, by the same rule in every decade.

    A `near` placebo lies 7 to 15 words from its topic word, which is thus outside its window. A `within` placebo lies
    at random positions of the third of the speeches that have the most of its topic word.
    """
    topic_indices = {word: index for index, word in enumerate(TOPIC_WORDS)}
    anchors = []
    lengths = []
    for words in map(str.split, texts):
        anchors.append(
            [(position, topic_indices[word]) for position, word in enumerate(words) if word in topic_indices]
        )
        lengths.append(max(len(words), 1))
    counts = np.array([np.bincount([topic for _, topic in pairs], minlength=len(TOPIC_WORDS)) for pairs in anchors])
    near_probabilities = TOPIC_PLACEBO_COUNT / counts.sum(axis=0)
    rates = counts / np.array(lengths)[:, None]
    topical_lengths = (rates > np.quantile(rates, 2 / 3, axis=0)) * np.array(lengths)[:, None]
    within_counts = rng.poisson(TOPIC_PLACEBO_COUNT * topical_lengths / topical_lengths.sum(axis=0))

    for text, pairs, text_counts in zip(texts, anchors, within_counts, strict=True):
        words = text.split()
        insertions = [(rng.integers(len(words) + 1), f"within{word}") for word in np.repeat(TOPIC_WORDS, text_counts)]
        for (position, topic), draw in zip(pairs, rng.random(len(pairs)), strict=True):
            if draw < near_probabilities[topic]:
                offset = rng.integers(7, 16) * (1 if rng.random() < 0.5 else -1)
                insertions.append((max(position + offset, 0), f"near{TOPIC_WORDS[topic]}"))
        for position, placebo in sorted(insertions, reverse=True):
            words.insert(position, placebo)
        yield " ".join(words)


def measure_topic_placebos(inputs):
    """40 words that follow a topic of the UN speeches, by decade: near a topic word, or within its speeches"""
    years, texts = zip(*read_un_speeches(inputs), strict=True)
    texts = list(insert_topic_placebos([text.lower() for text in texts], np.random.default_rng(0)))
    corpus = cs.Corpus.from_texts(texts, metadata={"year": years, "speech": range(len(years))})
    comparison = cs.compare(corpus, by="year", bins=10, threads=THREADS)
    any_difference = cs.compare(
        corpus, by="year", bins=10, min_score=0, space=comparison.context_space, threads=THREADS
    )
    for kind in ("near", "within"):
        shifts = [comparison[kind + word] for word in TOPIC_WORDS]
        ratios = [shift.effect_size / shift.corpus_effect_size for shift in shifts]
        significant_count = sum(shift.significant for shift in shifts)
        any_difference_count = sum(any_difference[shift.word].significant for shift in shifts)
        report_row(
            f"{kind} placebos",
            f"{significant_count:8} of 20 (at most 1); {any_difference_count} "
            f"with min_score=0; median {np.median(ratios):.2f} and largest {max(ratios):.2f} of the corpus-wide change",
            significant_count <= 1,
        )
    counts = [sum(shift.significant for shift in result.shifts) for result in (comparison, any_difference)]
    report_row("all words", f"{counts[0]:8,} of {len(comparison.shifts):,}; {counts[1]:,} with min_score=0")


def measure_speed(inputs):
    """The UN speeches by decade, beside build"""
    directory = inputs.directory / "un"
    with tarfile.open(inputs.data_directory / "corpus/un-debates-even-years.tar.zst") as archive:
        archive.extractall(directory)
    speeches = next(directory.rglob("TXT"))
    build = time_command("build", speeches, "-o", directory / "un.space", "--threads", THREADS)
    options = ("--documents", "file", "--filename-pattern", "{country}_{session}_{year}.txt", "--by", "year")
    compare = time_command("compare", speeches, *options, "--bins", 10, "--memory", "500MB", "--threads", THREADS)
    report_row(f"{len(compare.output['shifts']):,} words", f"{compare.seconds:8.2f} s   build {build.seconds:.2f} s")
    report_upper_limit("time", compare.seconds / build.seconds, 2, "times that of build")
    report_upper_limit("peak memory", compare.peak_bytes / 1e6, 500, "MB")


def measure_small_groups(inputs):
    """Random groups of a few addresses, read by paragraph, between which no word should differ"""
    paths = sorted((get_demo_directory() / "speeches").glob("*.txt"))
    for file_count in (2, 3, 5, 6, 10, 19):
        outcomes = Counter()
        for seed in range(SMALL_GROUP_SPLITS):
            rng = np.random.default_rng([file_count, seed])
            groups = rng.choice(paths, (2, file_count), replace=False)
            corpora = [cs.Corpus(list(group), documents="paragraph") for group in groups]
            try:
                comparison = cs.compare(*corpora, seed=seed, threads=THREADS)
            except cs.DataError:
                outcomes["refused"] += 1
            else:
                outcomes["false positive"] += any(shift.significant for shift in comparison.shifts)
        # At alpha = 0.01, more than 4 of 100 has a probability of 0.3%.
        report_row(
            f"{file_count} files in each group",
            f"{outcomes['false positive']:8} of {SMALL_GROUP_SPLITS} splits report a word (at most 4); "
            f"{outcomes['refused']} refused",
            outcomes["false positive"] <= 4,
        )


SUITES = {
    "planted": measure_planted_shifts,
    "false-alarms": measure_false_positives,
    "placebos": measure_placebos,
    "topic-placebos": measure_topic_placebos,
    "compare-speed": measure_speed,
    "small-groups": measure_small_groups,
}
