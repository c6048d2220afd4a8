"""Token rules, Chinese segmentation and collocations."""

import logging
import multiprocessing
import random
import re
import statistics
from collections import Counter
from functools import partial

import compsem as cs
from compression import zstd
from support.reporting import report_lower_limit, report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call

PHRASE_COUNT = 10_000
CHINESE_LINE_COUNT = 30_000


def find_spans(text, tokens):
    """Return the character spans in `text` of the `tokens` that have a letter or a digit."""
    spans = set()
    position = 0
    for token in tokens:
        start = text.find(token, position)
        if start < 0:  # a token that normalization respelled counts as wrong
            spans.add((position, token))
            continue
        position = start + len(token)
        if any(map(str.isalnum, token)):
            spans.add((start, position))
    return spans


def score_segmentation(texts, gold_tokens, predicted_tokens):
    """Return the F1 of token spans in percent, and its jackknife standard error over sentences."""
    counts = []
    for text, gold, predicted in zip(texts, gold_tokens, predicted_tokens, strict=True):
        gold_spans = find_spans(text, gold)
        predicted_spans = find_spans(text, predicted)
        counts.append((len(gold_spans & predicted_spans), len(gold_spans) + len(predicted_spans)))
    match_count, span_count = map(sum, zip(*counts, strict=True))
    partial_scores = [200 * (match_count - matches) / (span_count - spans) for matches, spans in counts]
    return 200 * match_count / span_count, statistics.pstdev(partial_scores) * (len(counts) - 1) ** 0.5


def read_chinese_treebank(inputs):
    """Return the text and the gold tokens of each sentence."""
    with zstd.open(inputs.data_directory / "ud/zh_gsd-ud-dev.conllu.zst", "rt", encoding="utf-8") as file:
        sentences = [block.splitlines() for block in file.read().strip().split("\n\n")]
    texts = [line.removeprefix("# text = ") for lines in sentences for line in lines if line.startswith("# text = ")]
    gold_tokens = [[line.split("\t")[1] for line in lines if line[0].isdigit()] for lines in sentences]
    return texts, gold_tokens


def count_jieba_words(lines):
    import jieba

    return Counter(word for line in lines for word in jieba.cut(line))


def measure_chinese_vocabulary(inputs, texts):
    """Time 4 MB of random combinations of the treebank's clauses, so that no cache holds a line."""
    clauses = [clause for text in texts for clause in re.split("[，。、]", text) if clause]
    generator = random.Random(0)
    lines = ["，".join(generator.choices(clauses, k=4)) + "。" for _ in range(CHINESE_LINE_COUNT)]
    corpus = cs.Corpus(inputs.write_text("chinese.txt", "\n".join(lines)), documents="line")
    seconds = time_call(partial(corpus.vocabulary, threads=THREADS)).seconds
    shards = [lines[index::THREADS] for index in range(THREADS)]
    # The workers inherit jieba's loaded dictionary.
    with multiprocessing.get_context("fork").Pool(THREADS) as pool:
        peer_seconds = time_call(lambda: sum(pool.map(count_jieba_words, shards), Counter())).seconds
    report_speedup("text to vocabulary", seconds, "jieba in two processes", peer_seconds, 20)


def measure_chinese(inputs):
    """Chinese segmentation on UD GSD"""
    texts, gold_tokens = read_chinese_treebank(inputs)
    tokenizer = cs.Tokenizer(lowercase=False)
    score, error = score_segmentation(texts, gold_tokens, map(tokenizer, texts))
    report_lower_limit("token F1", f"{score:8.1f} ± {error:.1f}", score, 70)

    import jieba

    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    score, error = score_segmentation(texts, gold_tokens, map(jieba.lcut, texts))
    report_row("token F1 of jieba", f"{score:8.1f} ± {error:.1f}")
    # The text is not repeated, since compsem would then take short clauses from its cache.
    text = "\n".join(texts)
    seconds = time_call(partial(tokenizer, text)).seconds
    report_speedup("text to tokens, one thread", seconds, "jieba", time_call(partial(jieba.lcut, text)).seconds, 20)
    measure_chinese_vocabulary(inputs, texts)


def measure_token_rules(inputs):
    """the time with the current token rules, over that with token_rules=1"""
    jobs = {
        "vocabulary": lambda corpus: corpus.vocabulary(threads=THREADS),
        "PPMI": lambda corpus: cs.count(corpus, threads=THREADS).ppmi(),
    }
    for name, job in jobs.items():
        seconds = time_call(partial(job, cs.Corpus(inputs.first_shard))).seconds
        legacy_seconds = time_call(partial(job, cs.Corpus(inputs.first_shard, token_rules=1))).seconds
        report_upper_limit(f"text to {name}", seconds / legacy_seconds, 1.1, "times")


def measure_collocations(inputs):
    """finding collocations, and counting with the 10,000 most frequent"""
    corpus = cs.Corpus(inputs.first_shard)
    rows = cs.find_collocations(corpus, min_count=5, threshold=0.3, threads=THREADS)
    phrases = sorted(rows, key=lambda row: -row.count)[:PHRASE_COUNT]
    plain_seconds = time_call(lambda: cs.count(corpus, threads=THREADS)).seconds
    seconds = time_call(lambda: cs.count(cs.Corpus(inputs.first_shard, phrases=phrases), threads=THREADS)).seconds
    report_upper_limit(f"count with {len(phrases):,} phrases", seconds / plain_seconds, 1.5, "times")

    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

    def run_gensim(documents):
        options = {"min_count": 20, "threshold": 0.5, "scoring": "npmi", "connector_words": ENGLISH_CONNECTOR_WORDS}
        return Phrases(documents, **options).export_phrases()

    # gensim makes one pass over tokens that are already in memory. compsem's time includes reading the text.
    peer_seconds = time_call(partial(run_gensim, list(corpus))).seconds
    for passes, label in [(1, "one pass"), (2, "two passes, the default")]:
        seconds = time_call(partial(cs.find_collocations, corpus, passes=passes, threads=THREADS)).seconds
        report_speedup(label, seconds, "gensim's one pass", peer_seconds, 15)


SUITES = {"token-rules": measure_token_rules, "chinese": measure_chinese, "collocations": measure_collocations}
