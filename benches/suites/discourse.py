"""Coreference, rhetorical relations, coherence and topics: their scores on test data, and their speed."""

import itertools
import json
import logging
import re
from functools import partial
from typing import NamedTuple

import compsem as cs
import numpy as np
from compsem.discourse.coreference.annotations import read_annotated
from compsem.evaluate.coreference import score_resolutions
from support.inputs import corpora
from support.reporting import report_lower_limit, report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call, time_module

RESOLVER_MODELS = ("fast", "accurate", "pairwise", "salience")
RESOLVER_METRICS = {
    "GAP": ["f1", "feminine_f1", "masculine_f1"],
    "OntoGUM": [
        *["conll_f1", "mentions_f1", "pleonastic_f1"],
        *["link_accuracy", "replaced_share", "replacement_accuracy"],
        *["it_link_accuracy", "it_replaced_share", "it_replacement_accuracy"],
    ],
    "WikiCoref": ["conll_f1"],
    "LitBank": ["conll_f1", "link_accuracy"],
    "WinoBias": ["accuracy"],
    "Short": ["link_accuracy", "replaced_share", "replacement_accuracy"],
}
RESOLVER_TARGETS = {
    ("GAP", "fast"): {"f1": 78},
    ("GAP", "accurate"): {"f1": 90},
    ("OntoGUM", "fast"): {
        "conll_f1": 61,
        "pleonastic_f1": 78,
        "link_accuracy": 66,
        "replaced_share": 45,
        "replacement_accuracy": 87,
        "it_replaced_share": 30,
    },
    ("OntoGUM", "accurate"): {
        "conll_f1": 68,
        "pleonastic_f1": 85,
        "link_accuracy": 80,
        "replaced_share": 60,
        "replacement_accuracy": 92,
        "it_replaced_share": 30,
    },
    ("WikiCoref", "fast"): {"conll_f1": 54},
    ("WikiCoref", "accurate"): {"conll_f1": 61},
}
PARSEVAL_METRICS = ["span_f1", "nuclearity_f1", "relation_f1"]
RELATION_TARGETS = {
    "fast": {"segmentation_f1": 90, "span_f1": 55, "nuclearity_f1": 38, "relation_f1": 30},
    "accurate": {"segmentation_f1": 93, "span_f1": 60, "nuclearity_f1": 45, "relation_f1": 37},
}
TOKEN_RATE_TARGETS = {"fast": 3500, "accurate": 500}
GAP_FOLD_COUNT = 3
SHUFFLE_COUNT = 5


class JoinedArticles(NamedTuple):
    text: str
    paragraph_count: int
    article_starts: list[int]  # paragraph indices


def silence_warnings():
    logging.getLogger("compsem").setLevel(logging.ERROR)


def report_metrics(label, result, metrics, targets):
    """Print `metrics` of `result` as percentages. `targets` has the minimum for some of them."""
    for metric in metrics:
        value = 100 * result[metric]
        standard_error = 100 * result.get(f"{metric}_error", result.get("standard_error", 0))
        text = f"{value:8.1f}"
        if standard_error:
            text += f" ± {standard_error:.1f}"
        report_lower_limit(label, f"{text}  {metric}", value, targets.get(metric), standard_error)


def read_coreference_sets(inputs):
    """Return the documents of each test set. A name starts with its key in `RESOLVER_METRICS`."""
    root = inputs.annotated_directory
    directory = inputs.data_directory / "coref"
    test_sets = {
        "GAP validation": directory / "gap/gap-validation.tsv",
        "OntoGUM test": corpora.list_ontogum_files(root, "test"),
        "WikiCoref": root / "wikicoref/Evaluation/key-OntoNotesScheme",
        "LitBank test": corpora.list_litbank_files(root, "test"),
    }
    for number, stereotype in itertools.product((1, 2), ("pro", "anti")):
        path = directory / f"winobias/{stereotype}_stereotyped_type{number}.txt.dev"
        test_sets[f"WinoBias {number} {stereotype}"] = path
    return {name: read_annotated(files) for name, files in test_sets.items()} | {"Short texts": inputs.short_texts}


def measure_resolver_quality(inputs):
    """from raw text, with predicted mentions"""
    silence_warnings()
    results = {}
    for name, documents in read_coreference_sets(inputs).items():
        corpus_name = name.split()[0]
        parses = cs.parse([document.text for document in documents], entities=True, processes=1)
        for model in RESOLVER_MODELS:
            result = score_resolutions(documents, cs.discourse.resolve_batch(parses, model=model))
            results[name, model] = result
            targets = RESOLVER_TARGETS.get((corpus_name, model), {})
            report_metrics(f"{name}, {model}", result, RESOLVER_METRICS[corpus_name], targets)
    pro_accuracy = results["WinoBias 2 pro", "accurate"]["accuracy"]
    anti_accuracy = results["WinoBias 2 anti", "accurate"]["accuracy"]
    report_upper_limit("WinoBias 2 gap, accurate", 100 * abs(pro_accuracy - anti_accuracy), 5, "points")


def measure_gap_bias(inputs):
    """feminine over masculine F1 without an encoder or a teacher, cross-validated on GAP's development set"""
    silence_warnings()
    ontogum_files = corpora.list_ontogum_files(inputs.annotated_directory, "train", free_only=True)
    litbank_files = corpora.list_litbank_files(inputs.annotated_directory, "train")
    header, *rows = corpora.GAP_DEVELOPMENT_PATH.read_text(encoding="utf-8").splitlines()
    documents = []
    resolutions = []
    for fold in range(GAP_FOLD_COUNT):
        training_rows = [row for index, row in enumerate(rows) if index % GAP_FOLD_COUNT != fold]
        training_path = inputs.write_text("gap-train.tsv", "\n".join([header, *training_rows]))
        test_path = inputs.write_text("gap-test.tsv", "\n".join([header, *rows[fold::GAP_FOLD_COUNT]]))
        model = cs.discourse.train_resolver([*ontogum_files, training_path], partial=litbank_files)
        test_documents = read_annotated(test_path)
        documents.extend(test_documents)
        resolutions.extend(cs.discourse.resolve_batch([document.text for document in test_documents], model=model))
    result = score_resolutions(documents, resolutions)
    report_lower_limit("bias", f"{result['bias']:8.3f} at F1 {100 * result['f1']:.1f}", result["bias"], 0.93)


def iter_relation_models(root):
    """Yield the name and model of the shipped parsers, then of parsers trained on all of GUM's genres."""
    for name in ("fast", "accurate", "cues"):
        yield name, name
    training_files = corpora.list_rst_files(root, "train")
    for name, encoder in {"fast, all genres": None, "accurate, all genres": "FacebookAI/roberta-base"}.items():
        yield name, cs.discourse.train_relations(training_files, texts=root / "gum/dep", encoder=encoder)


def measure_relation_quality(inputs):
    """GUM's test set, with original Parseval and coarse relations"""
    silence_warnings()
    root = inputs.annotated_directory
    evaluate_model = partial(cs.evaluate.relations, corpora.list_rst_files(root, "test"), texts=root / "gum/dep")
    metrics = ["segmentation_f1", *PARSEVAL_METRICS, "cue_f1"]
    for name, model in iter_relation_models(root):
        report_metrics(name, evaluate_model(model=model), metrics, RELATION_TARGETS.get(name, {}))
        report_metrics(f"{name}, gold units", evaluate_model(model=model, gold_units=True), PARSEVAL_METRICS, {})


def measure_coherence(inputs):
    """how often a document of GUM's test set scores above each of five shuffles of its sentences"""
    silence_warnings()
    gold_documents = cs.read_conllu(corpora.list_ontogum_files(inputs.annotated_directory, "test"))
    texts = []
    for document in cs.parse([document.text for document in gold_documents]):
        sentences = [sentence.text for sentence in document.sentences]
        texts.append("\n\n".join(sentences))
        for seed in range(SHUFFLE_COUNT):
            order = np.random.default_rng(seed).permutation(len(sentences))
            texts.append("\n\n".join(sentences[index] for index in order))
    scores = [cs.discourse.coherence(resolution).score for resolution in cs.discourse.resolve_batch(texts)]
    scores = np.reshape(scores, (-1, 1 + SHUFFLE_COUNT))
    percentage = 100 * np.mean(scores[:, :1] > scores[:, 1:])
    report_lower_limit("real above shuffled", f"{percentage:8.1f} %", percentage, 90)


def join_articles(path, text_count):
    """Return `text_count` texts that each consist of the first 10 to 20 paragraphs of five articles."""
    articles = (article.splitlines() for article in cs.Corpus(path, documents="paragraph").texts())
    excerpts = (lines[: 10 + index % 11] for index, lines in enumerate(articles) if len(lines) >= 20)
    samples = []
    for _ in range(text_count):
        paragraphs = []
        article_starts = []
        for _ in range(5):
            article_starts.append(len(paragraphs))
            paragraphs.extend(next(excerpts))
        samples.append(JoinedArticles("\n\n".join(paragraphs), len(paragraphs), article_starts))
    return samples


def compute_mean_pk(samples, offsets_by_sample):
    """Return the mean Pk error of segments that start at the character offsets in `offsets_by_sample`."""
    errors = []
    for sample, offsets in zip(samples, offsets_by_sample, strict=True):
        starts = [sample.text[:offset].rstrip().count("\n\n") + 1 if offset else 0 for offset in offsets]
        errors.append(cs.evaluate.pk(sample.article_starts, starts, sample.paragraph_count))
    return np.mean(errors)


def find_topic_offsets(space, samples):
    return [[topic.start for topic in cs.discourse.topics(sample.text, space)] for sample in samples]


def find_tile_offsets(tokenizer, samples):
    return [np.cumsum([0, *map(len, tokenizer.tokenize(sample.text)[:-1])]) for sample in samples]


def measure_topics(inputs, text_count=20):
    """20 texts of five joined articles of enwiki-04, in a space from enwiki-00, beside NLTK's TextTiling"""
    from nltk.tokenize import TextTilingTokenizer
    from spacy.lang.en import STOP_WORDS

    space = cs.build(inputs.first_shard, threads=THREADS)
    samples = join_articles(inputs.compressed_shards[4], text_count)
    seconds, offsets = time_call(partial(find_topic_offsets, space, samples))
    peer_timings = []
    for window in (20, 60, 120):  # NLTK's default is 20.
        tokenizer = TextTilingTokenizer(w=window, stopwords=STOP_WORDS)
        peer_timings.append(time_call(partial(find_tile_offsets, tokenizer, samples), time_limit=1))
    peer_seconds = min(timing.seconds for timing in peer_timings)
    report_speedup("time", seconds, "TextTiling at its fastest", peer_seconds, target=10)
    error = compute_mean_pk(samples, offsets)
    peer_errors = [compute_mean_pk(samples, timing.result) for timing in peer_timings]
    text = f"{error:8.3f}, TextTiling {peer_errors[0]:.3f} by default and {min(peer_errors):.3f} at best"
    report_row("Pk", text, error < min(peer_errors))


def time_analysis(analyze_batch, texts, model):
    """Return the seconds for `texts` on one thread, excluding the time to load `model`."""
    list(analyze_batch(["Warm up."], model=model))
    return time_call(lambda: list(analyze_batch(texts, model=model, threads=1)), time_limit=1).seconds


def measure_discourse_speed(inputs):
    """tokens a second from raw text on one thread, and the commands on a book"""
    silence_warnings()
    root = inputs.annotated_directory
    fiction = "\n\n".join(document.text for document in read_annotated(root / "litbank/coref/conll"))
    book_words = re.findall(r"\S+\s*", fiction) * 2
    texts = [document.text for document in cs.read_conllu(corpora.list_ontogum_files(root, "test")[::4])]
    token_count = sum(len(document.words) for document in cs.parse(texts))
    analyzers = {"resolve": cs.discourse.resolve_batch, "relations": cs.discourse.relations_batch}
    for command, analyze_batch in analyzers.items():
        for model, target in TOKEN_RATE_TARGETS.items():
            rate = token_count / time_analysis(analyze_batch, texts, model)
            report_lower_limit(f"{command}, {model}", f"{rate:8,.0f}", rate, target)
        for word_count in (20, 20_000, 200_000):
            path = inputs.write_text("book.txt", "".join(book_words[:word_count]))
            timing = time_module("compsem", command, path, "--json")
            assert json.loads(timing.output)["name"]
            label = f"compsem {command}, {word_count:,}: {timing.seconds:.1f} s"
            report_upper_limit(label, timing.peak_bytes / 1e9, 3, "GB")


SUITES = {
    "resolver": measure_resolver_quality,
    "gap-bias": measure_gap_bias,
    "relations": measure_relation_quality,
    "coherence": measure_coherence,
    "topics": measure_topics,
    "discourse-speed": measure_discourse_speed,
}
