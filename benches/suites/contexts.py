"""Document contexts, dependency contexts and skip-gram."""

from functools import partial

import compsem as cs
import numpy as np
from peers import is_installed
from peers.dependencies import count_dependencies
from support.gensim_baseline import run_gensim_skipgram
from support.reporting import report_row, report_speedup
from support.timing import THREADS, time_call, time_command
from support.word_scores import compute_word_scores, report_word_scores

PEER_SKIPGRAM_OPTIONS = ["--dim", 300, "--epochs", 5, "--subsample", 1e-4]  # also for a small corpus
METHOD_OPTIONS = {
    "ppmi": [],
    "svd": [],
    "lsa": ["--documents", "paragraph"],
    "skipgram": PEER_SKIPGRAM_OPTIONS,
    "hybrid": [],
}
MEN_DEVELOPMENT_FILE = "lexical/men/MEN_dataset_lemma_form.dev"
METHOD_TARGETS = {"hybrid": {"WordSim-353": 0.73, "SimLex-999": 0.36, "MEN": 0.755, "analogies": 0.63}}


def build_tfidf_space(path, min_count):
    corpus = cs.Corpus(path, documents="line")
    return cs.count(corpus, cs.ByDocument(), min_count=min_count, threads=THREADS).tfidf("sklearn")


def compute_sklearn_tfidf(path, max_features=None):
    from sklearn.feature_extraction.text import TfidfVectorizer

    with open(path, encoding="utf-8") as lines:
        return TfidfVectorizer(dtype=np.float32, max_features=max_features).fit_transform(lines)


def measure_tfidf(inputs):
    """text to a tf-idf matrix with a row for each line, and every word"""
    for name, path in inputs.iter_texts():
        seconds = time_call(lambda path=path: build_tfidf_space(path, 1).documents.vectors).seconds
        peer_seconds = time_call(partial(compute_sklearn_tfidf, path)).seconds
        report_speedup(name, seconds, "scikit-learn", peer_seconds, inputs.select_target(path, 10))


def time_sklearn_lsa(matrix):
    from sklearn.decomposition import TruncatedSVD

    return time_call(partial(TruncatedSVD(300, random_state=0).fit_transform, matrix))


def time_gensim_lsa(matrix):
    """Return the time to fit, with the document vectors as the result, or `None` if gensim is not installed."""
    if not is_installed("gensim"):
        return None
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LsiModel

    corpus = Sparse2Corpus(matrix, documents_columns=False)
    timing = time_call(partial(LsiModel, corpus, 300, dtype=np.float32, random_seed=0))
    return timing._replace(result=matrix @ timing.result.projection.u)


def measure_lsa(inputs):
    """text to 300-dimensional vectors of lines. The peers vectorize with scikit-learn, and reduce compsem's matrix."""
    for name, path in inputs.iter_main_texts():
        seconds, vectors = time_call(lambda path=path: build_tfidf_space(path, 5).svd(300).documents.vectors, 8)
        matrix = build_tfidf_space(path, 5).documents.vectors.copy()
        vectorizer_seconds = time_call(partial(compute_sklearn_tfidf, path, matrix.shape[1])).seconds
        for peer_name, time_peer in {"scikit-learn": time_sklearn_lsa, "gensim": time_gensim_lsa}.items():
            peer = time_peer(matrix)
            if peer is None:
                report_speedup(name, seconds, peer_name, None)
                continue
            report_speedup(name, seconds, peer_name, vectorizer_seconds + peer.seconds, inputs.select_target(path, 5))
            energy_ratio = np.square(vectors, dtype=float).sum() / np.square(peer.result, dtype=float).sum()
            report_row("  energy, over the peer's", f"{energy_ratio:8.4f}", energy_ratio >= 0.9999)


def time_build(inputs, paths, method):
    """Measure `compsem build`. The output is the space that it saved."""
    output_path = inputs.directory / "trained.space"
    options = ["--threads", THREADS, "--method", method, *METHOD_OPTIONS[method]]
    timing = time_command("build", *paths, "-o", output_path, *options)
    return timing._replace(output=cs.load(output_path))


def measure_skipgram(inputs):
    """skip-gram, 300 dimensions, 5 epochs, whole processes"""
    seconds = time_build(inputs, [inputs.small_text], "skipgram").seconds
    report_speedup("Macbeth, 100 KB", seconds, "gensim", run_gensim_skipgram(inputs, inputs.small_text).seconds)

    build = time_build(inputs, [inputs.first_shard], "skipgram")
    peer = run_gensim_skipgram(inputs, inputs.first_shard)
    report_speedup("enwiki-00", build.seconds, "gensim", peer.seconds, target=2.5)
    targets = None
    if peer.space is not None:
        peer_scores = compute_word_scores(peer.space, inputs.data_directory)
        report_word_scores("gensim", peer_scores)
        targets = {name: score.value - 0.01 for name, score in peer_scores.items()}
    report_word_scores("compsem", compute_word_scores(build.output, inputs.data_directory), targets)


def measure_deterministic_skipgram(inputs):
    """deterministic skip-gram beside the default, on enwiki-00"""
    for deterministic in (False, True):
        train = partial(cs.skipgram, inputs.first_shard, threads=THREADS, deterministic=deterministic)
        seconds, space = time_call(train)
        score = cs.evaluate.similarity(space, inputs.data_directory / MEN_DEVELOPMENT_FILE)
        text = f"{seconds:8.2f} s   MEN dev {score.spearman:.3f} ± {score.standard_error:.3f}"
        report_row(f"deterministic={deterministic}", text)


def measure_small_corpora(inputs):
    """the defaults by size beside those of a large corpus, on MEN's development part"""
    lines = inputs.first_shard.read_text(encoding="utf-8").splitlines()
    line_ends = np.cumsum([len(line.split()) for line in lines])
    ratings_path = inputs.data_directory / MEN_DEVELOPMENT_FILE
    for word_count in (100_000, 1_000_000):
        corpus = cs.Corpus.from_texts(lines[: np.searchsorted(line_ends, word_count)])
        for method, epochs in (("svd", None), ("skipgram", 5)):
            build = partial(cs.build, corpus, method=method, threads=THREADS)
            score = cs.evaluate.similarity(build(), ratings_path)
            baseline = cs.evaluate.similarity(build(300, subsample=1e-4, epochs=epochs), ratings_path)
            text = f"{score.spearman:8.3f} ± {score.standard_error:.3f}   large-corpus values {baseline.spearman:.3f}"
            is_met = score.spearman + score.standard_error >= baseline.spearman
            report_row(f"{method}, {word_count:,} words", text, is_met)


def measure_methods(inputs):
    """each method on the five shards, whole processes"""
    seconds_by_method = {}
    for method in METHOD_OPTIONS:
        build = time_build(inputs, inputs.compressed_shards, method)
        seconds_by_method[method] = build.seconds
        report_row(method, f"{build.seconds:8.1f} s")
        report_word_scores("", compute_word_scores(build.output, inputs.data_directory), METHOD_TARGETS.get(method))
    peer = run_gensim_skipgram(inputs, inputs.joined_shards)
    report_speedup("hybrid", seconds_by_method["hybrid"], "gensim", peer.seconds, target=12)
    if peer.space is not None:
        report_word_scores("gensim", compute_word_scores(peer.space, inputs.data_directory))


def measure_dependencies(inputs):
    """CoNLL-U to dependency counts"""
    gum_parses = inputs.read_gum_parses()
    lines = inputs.first_shard.read_text(encoding="utf-8").splitlines()
    wiki_path = inputs.directory / "wiki.conllu"
    cs.parse_to_conllu(lines[: len(lines) // 5], wiki_path, processes=THREADS)
    paths = {
        "a fifth of enwiki-00, parsed": wiki_path,
        "GUM": inputs.write_text("gum.conllu", "".join(gum_parses)),
        "one document of GUM": inputs.write_text("document.conllu", gum_parses[0]),
    }
    for name, path in paths.items():
        seconds = time_call(partial(cs.count, path, cs.Dependency(), min_count=1, threads=THREADS)).seconds
        peer_seconds = time_call(partial(count_dependencies, path)).seconds
        report_speedup(name, seconds, "conllu", peer_seconds, target=30 if path == wiki_path else None)
        peer_seconds = time_call(partial(count_dependencies, path, unparsed_columns=())).seconds
        report_speedup("", seconds, "conllu with its defaults", peer_seconds)


def time_spacy_pipe(nlp, texts, process_count, batch_size):
    return time_call(lambda: list(nlp.pipe(texts, disable=["ner"], n_process=process_count, batch_size=batch_size)))


def measure_parsing(inputs):
    """parsing paragraphs of enwiki-00 with en_core_web_sm, without named entities"""
    import spacy

    nlp = spacy.load("en_core_web_sm")
    cs.parse("The model is loaded before the timing.")
    lines = inputs.first_shard.read_text(encoding="utf-8").splitlines()
    for line_count, process_count in [(20, 1), (1500, 1), (1500, THREADS)]:
        texts = [line for line in lines[:line_count] if line]
        seconds = time_call(partial(cs.parse, texts, processes=process_count), time_limit=12).seconds
        peer_seconds = min(time_spacy_pipe(nlp, texts, process_count, size).seconds for size in (50, 256))
        word_count = sum(len(text.split()) for text in texts)
        report_speedup(f"{word_count:,} words, {process_count} at once", seconds, "nlp.pipe", peer_seconds, target=0.9)


SUITES = {
    "tfidf": measure_tfidf,
    "lsa": measure_lsa,
    "skipgram": measure_skipgram,
    "deterministic": measure_deterministic_skipgram,
    "small": measure_small_corpora,
    "dependencies": measure_dependencies,
    "parse": measure_parsing,
    "methods": measure_methods,
}
