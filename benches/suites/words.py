"""From text to word vectors, and queries."""

from functools import partial

import compsem as cs
import numpy as np
from peers import is_installed
from peers.counting import build_arrow_vocabulary, compute_scipy_ppmi, create_tokenizers_encoder
from support.gensim_baseline import run_gensim_skipgram
from support.reporting import report_missing_peer, report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call, time_command
from support.word_scores import ANALOGY_FILE, compute_word_scores, report_word_scores

DEFAULT_BUILD_TARGETS = {"WordSim-353": 0.715, "SimLex-999": 0.335, "MEN": 0.75, "analogies": 0.52}


def build_ppmi_space(path):
    return cs.count(path, cs.Window(5), threads=THREADS).ppmi()


def measure_vocabulary(inputs):
    """text to vocabulary"""
    has_tokenizers = is_installed("tokenizers")
    if not has_tokenizers:
        report_missing_peer("tokenizers", "tokenizers")
    for name, path in inputs.iter_texts():
        seconds, vocabulary = time_call(partial(cs.Corpus(path).vocabulary, threads=THREADS))
        peer_seconds = {"pyarrow": time_call(lambda path=path: build_arrow_vocabulary(path.read_bytes())).seconds}
        if has_tokenizers and path != inputs.joined_shards:
            encode_file = create_tokenizers_encoder(vocabulary.words)
            peer_seconds["tokenizers"] = time_call(partial(encode_file, path)).seconds
        fastest_peer = min(peer_seconds, key=peer_seconds.get)
        report_speedup(name, seconds, fastest_peer, peer_seconds[fastest_peer], inputs.select_target(path, 3))


def measure_ppmi(inputs):
    """text to a SciPy matrix of PPMI, window 5"""
    for name, path in inputs.iter_texts():
        seconds = time_call(lambda path=path: build_ppmi_space(path).vectors).seconds
        peer_seconds = time_call(lambda path=path: compute_scipy_ppmi(path.read_bytes())).seconds
        report_speedup(name, seconds, "pyarrow and SciPy", peer_seconds, inputs.select_target(path, 6))


def measure_svd(inputs):
    """the PPMI matrix to 300 dimensions"""
    from sklearn.utils.extmath import randomized_svd

    for name, path in [*inputs.iter_main_texts(), ("five shards", inputs.joined_shards)]:
        ppmi_space = build_ppmi_space(path)
        seconds, space = time_call(partial(ppmi_space.svd, 300), time_limit=8)
        peer = time_call(partial(randomized_svd, ppmi_space.vectors.copy(), 300, random_state=0))
        _, peer_singular_values, _ = peer.result
        report_speedup(name, seconds, "randomized_svd", peer.seconds, inputs.select_target(path, 8))
        energy_ratio = np.square(space.singular_values).sum() / np.square(peer_singular_values, dtype=float).sum()
        report_row("  energy, over the peer's", f"{energy_ratio:8.4f}", energy_ratio >= 1)


def measure_build(inputs):
    """compsem build beside gensim's skip-gram, whole processes"""
    options = ["-o", inputs.directory / "built.space", "--dim", 300, "--subsample", 1e-4, "--threads", THREADS]
    for name, path in inputs.iter_main_texts():
        seconds = time_command("build", path, *options, run_count=3).seconds
        peer_seconds = run_gensim_skipgram(inputs, path).seconds
        report_speedup(name, seconds, "gensim", peer_seconds, inputs.select_target(path, 25))
    seconds = time_command("build", inputs.cyrillic_shard, *options, run_count=3).seconds
    report_row("enwiki-00 in Cyrillic", f"{seconds:8.3f} s")


def measure_queries(inputs):
    """queries on the 300-dimensional space of enwiki-00"""
    space = cs.build(inputs.first_shard, threads=THREADS)
    analogy_path = inputs.data_directory / ANALOGY_FILE
    words = space.words[::50][:1000]
    peer_neighbor_seconds = None
    peer_analogy_seconds = None
    if is_installed("gensim"):
        keyed_vectors = cs.to_gensim(space)
        peer_neighbor_seconds = time_call(lambda: [keyed_vectors.most_similar(word) for word in words]).seconds
        solve_analogies = partial(keyed_vectors.evaluate_word_analogies, analogy_path, restrict_vocab=30_000)
        peer_analogy_seconds = time_call(solve_analogies).seconds

    seconds = time_call(partial(space.neighbors, words)).seconds
    report_speedup("1,000 neighbors, one call", seconds, "gensim", peer_neighbor_seconds, target=5)
    seconds = time_call(lambda: [space.neighbors(word) for word in words]).seconds
    report_speedup("1,000 neighbors, a call each", seconds, "gensim", peer_neighbor_seconds)
    seconds = time_call(partial(cs.evaluate.analogies, space, analogy_path)).seconds
    report_speedup("the analogy set", seconds, "gensim", peer_analogy_seconds, target=5)


def measure_default_quality(inputs):
    """compsem build on the five compressed shards, with default settings"""
    path = inputs.directory / "wiki.space"
    timing = time_command("build", *inputs.compressed_shards, "-o", path, "--threads", THREADS, run_count=2)
    report_row("time", f"{timing.seconds:8.2f} s")
    report_upper_limit("peak memory", timing.peak_bytes / 1e9, 2.5, "GB")
    report_word_scores("", compute_word_scores(cs.load(path), inputs.data_directory), DEFAULT_BUILD_TARGETS)
    report_upper_limit("compsem neighbors", time_command("neighbors", path, "piano", run_count=5).seconds, 0.6, "s")


SUITES = {
    "vocabulary": measure_vocabulary,
    "ppmi": measure_ppmi,
    "svd": measure_svd,
    "build": measure_build,
    "queries": measure_queries,
    "quality": measure_default_quality,
}
