"""Subwords, text vectors and search."""

import itertools
import re
import statistics
import time
from functools import cache, partial

import compsem as cs
import numpy as np
from peers import is_installed
from peers.skipgram import write_tokens
from peers.texts import create_model2vec, embed_with_gensim
from scipy.stats import spearmanr
from support.reporting import report_lower_limit, report_missing_peer, report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call, time_command, time_module
from support.word_scores import SIMILARITY_FILES, compute_word_scores

SUBWORD_TARGETS = {
    "svd": {"SimLex-999": 0.355, "MEN": 0.765, "analogies": 0.60},
    "hybrid": {"WordSim-353": 0.725, "SimLex-999": 0.37, "MEN": 0.775, "analogies": 0.69},
}
STS_FILE = "sts/sts-dev.tsv"
SENTENCE_COUNT = 100_000
PASSAGE_COUNT = 1_000_000
QUERY_COUNT = 100
BOOTSTRAP_COUNT = 200
LOOK_ALIKES = [("form", "from"), ("trial", "trail"), ("quite", "quiet"), ("three", "there"), ("country", "county")]


@cache
def build_space(inputs, method):
    return cs.build(inputs.compressed_shards, method=method, subwords=True, threads=THREADS)


def read_sentences(inputs, count):
    lines = cs.Corpus(inputs.compressed_shards, documents="line").texts()
    sentences = (sentence for line in lines for sentence in re.split(r"(?<=[.!?]) ", line) if sentence)
    return list(itertools.islice(sentences, count))


def report_score(label, value, standard_error, target):
    report_lower_limit(label, f"{value:8.3f} ± {standard_error:.3f}", value, target)


def measure_subwords(inputs):
    """subwords on the five shards"""
    build = partial(cs.build, inputs.compressed_shards, threads=THREADS)
    plain_seconds = time_call(build, time_limit=10).seconds
    seconds = time_call(partial(build, subwords=True), time_limit=10).seconds
    report_upper_limit("time, over that of svd", seconds / plain_seconds, 1.3, "x")
    for method, targets in SUBWORD_TARGETS.items():
        space = build_space(inputs, method)
        for name, score in compute_word_scores(space, inputs.data_directory).items():
            report_score(f"{method} {name}", score.value, score.standard_error, targets.get(name))
        pairs = [*LOOK_ALIKES, *map(reversed, LOOK_ALIKES)]
        neighbor_count = sum(other in dict(space.neighbors(word, 20)) for word, other in pairs)
        report_upper_limit(f"{method} look-alike neighbors", neighbor_count, 0, "words")


def measure_fasttext(inputs):
    """compsem build --subwords beside gensim's FastText on enwiki-00, whole processes"""
    if not is_installed("gensim"):
        report_missing_peer("FastText", "gensim")
        return
    path = inputs.directory / "subwords.space"
    timing = time_command("build", inputs.first_shard, "--subwords", "-o", path, "--threads", THREADS, run_count=3)
    tokens_path = write_tokens(cs.Corpus(inputs.first_shard), inputs.directory / "tokens.txt")
    peer_path = inputs.directory / "fasttext.npz"
    peer_seconds = time_module("peers.texts", tokens_path, peer_path).seconds
    report_speedup("time", timing.seconds, "FastText", peer_seconds, target=50)
    with np.load(peer_path) as arrays:
        peer_space = cs.Space(arrays["words"].tolist(), arrays["vectors"])
    men_path = inputs.data_directory / SIMILARITY_FILES["MEN"]
    score = cs.evaluate.similarity(cs.load(path), men_path)
    peer_score = cs.evaluate.similarity(peer_space, men_path)
    text = f"{score.spearman:8.3f} ± {score.standard_error:.3f}   FastText {peer_score.spearman:.3f}"
    report_row("MEN", text, score.spearman > peer_score.spearman)


def measure_sentence_similarity(inputs):
    """sentence similarity on the STS development set, in the five shards' space with subwords"""
    space = build_space(inputs, "svd")
    rows = [line.split("\t") for line in (inputs.data_directory / STS_FILE).read_text(encoding="utf-8").splitlines()]
    ratings = np.array([float(row[4]) for row in rows])
    first_texts = [row[5] for row in rows]
    second_texts = [row[6] for row in rows]
    cosines = (space.embed_texts(first_texts) * space.embed_texts(second_texts)).sum(axis=1)
    index = space.build_index(second_texts)
    search_scores = np.array([index.score_passages(text)[row] for row, text in enumerate(first_texts)])
    samples = np.random.default_rng(0).integers(len(rows), size=(BOOTSTRAP_COUNT, len(rows)))
    for label, scores, target in [("embed_texts", cosines, 0.76), ("search score", search_scores, 0.78)]:
        standard_error = np.std([spearmanr(scores[sample], ratings[sample]).statistic for sample in samples])
        report_score(label, spearmanr(scores, ratings).statistic, standard_error, target)


def measure_embedding(inputs):
    """100,000 Wikipedia sentences from raw text to vectors, in the five shards' space with subwords"""
    space = build_space(inputs, "svd")
    sentences = read_sentences(inputs, SENTENCE_COUNT)
    seconds = time_call(partial(space.embed_texts, sentences, threads=THREADS)).seconds
    peer_seconds = None
    if is_installed("gensim"):
        peer_seconds = time_call(partial(embed_with_gensim, cs.to_gensim(space), sentences)).seconds
    report_speedup("embed_texts", seconds, "get_mean_vector", peer_seconds, target=10)
    peer_seconds = None
    if is_installed("model2vec"):
        peer_seconds = time_call(partial(create_model2vec(space).encode, sentences)).seconds
    report_speedup("embed_texts", seconds, "model2vec", peer_seconds, target=2)


def measure_search(inputs):
    """search over a million Wikipedia sentences"""
    space = build_space(inputs, "svd")
    sentences = read_sentences(inputs, PASSAGE_COUNT + QUERY_COUNT)
    timing = time_call(partial(space.build_index, sentences[:PASSAGE_COUNT], threads=THREADS), time_limit=1)
    report_row("build_index", f"{timing.seconds:8.2f} s")
    path = inputs.directory / "wiki.index"
    timing.result.save(path)
    index = cs.load(path)
    milliseconds = []
    for query in sentences[PASSAGE_COUNT:]:
        start_time = time.perf_counter()
        index.search(query, threads=THREADS)
        milliseconds.append(1000 * (time.perf_counter() - start_time))
    report_upper_limit("a sentence as the query, median", statistics.median(milliseconds), 50, "ms")
    report_row("  first and slowest", f"{milliseconds[0]:8.2f} ms, {max(milliseconds):.2f} ms")


SUITES = {
    "subwords": measure_subwords,
    "fasttext": measure_fasttext,
    "sts": measure_sentence_similarity,
    "embedding": measure_embedding,
    "search": measure_search,
}
