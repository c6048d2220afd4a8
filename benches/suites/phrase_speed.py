"""Composition: the speed of fitting, composing and counting phrases."""

import copy
import itertools
from collections import Counter, defaultdict
from functools import partial

import compsem as cs
import numpy as np
from compsem import compose
from compsem.numerics.norms import normalize_rows
from support.reporting import report_row, report_speedup, report_upper_limit
from support.timing import THREADS, time_call, time_command


def fit_ridge_models(ridge, space, pairs, phrase_vectors, training_rows):
    """Fit a copy of the estimator `ridge` for each adjective, from noun vectors to phrase vectors."""
    rows_by_adjective = defaultdict(list)
    nouns_by_adjective = defaultdict(list)
    for row in training_rows:
        adjective, noun = pairs[row]
        rows_by_adjective[adjective].append(row)
        nouns_by_adjective[adjective].append(noun)
    models = {}
    for adjective, rows in rows_by_adjective.items():
        noun_vectors = normalize_rows(space[nouns_by_adjective[adjective]])
        models[adjective] = copy.copy(ridge).fit(noun_vectors, phrase_vectors[rows])
    return models


def compute_median_rank(composed_vectors, observed_vectors, expected_rows):
    """Return the median rank of `observed_vectors[expected_rows[i]]` among the neighbors of `composed_vectors[i]`."""
    cosines = normalize_rows(composed_vectors) @ observed_vectors.T
    expected_cosines = cosines[np.arange(len(expected_rows)), expected_rows, None]
    return np.median((cosines > expected_cosines).sum(axis=1) + 1)


def report_batch_speedup(model, pairs):
    batch = list(itertools.islice(itertools.cycle(map(tuple, pairs)), 100_000))
    loop_seconds = 10 * time_call(lambda: [model.compose(*phrase) for phrase in batch[::10]]).seconds
    batch_seconds = time_call(partial(model.compose_batch, batch, threads=THREADS)).seconds
    report_speedup(f"{model.name}, 100,000", batch_seconds, "singly", loop_seconds, target=20)


def measure_lexical_functions(inputs, test_count=2000):
    """lexical functions of the 500 most frequent adjectives, beside a loop over scikit-learn's RidgeCV"""
    from sklearn.linear_model import RidgeCV

    corpus = cs.Corpus(inputs.parsed_shards, lemmas=True)
    space = cs.build(corpus, threads=THREADS)
    observed = compose.observe(corpus, space, kind="adjective_noun", threads=THREADS)
    pairs = [phrase.split() for phrase in observed.words]
    vectors = normalize_rows(observed.vectors)
    frequent_adjectives = dict(Counter(adjective for adjective, _ in pairs).most_common(500))
    rows = [row for row, (adjective, _) in enumerate(pairs) if adjective in frequent_adjectives]
    rows = np.random.default_rng(0).permutation(rows)
    test_rows = np.sort(rows[:test_count])
    training_rows = np.sort(rows[test_count:])
    training_space = cs.Space([observed.words[row] for row in training_rows], vectors[training_rows])

    seconds, model = time_call(lambda: compose.LexicalFunction(space).fit(training_space, threads=THREADS))
    ridge = RidgeCV(np.logspace(-3, 3, 7))
    peer_seconds, ridges = time_call(partial(fit_ridge_models, ridge, space, pairs, vectors, training_rows))
    report_speedup(f"fit, {len(training_rows):,} phrases", seconds, "RidgeCV", peer_seconds, target=5)

    test_pairs = [pairs[row] for row in test_rows]
    ridge_vectors = [ridges[adjective].predict(normalize_rows(space[[noun]])) for adjective, noun in test_pairs]
    predictions = {
        "addition": compose.Additive(space, normalize=True).compose_batch(test_pairs),
        "RidgeCV": np.vstack(ridge_vectors),
        "lexical functions": model.compose_batch(test_pairs),
    }
    ranks = {name: compute_median_rank(composed, vectors, test_rows) for name, composed in predictions.items()}
    text = ", ".join(f"{name} {rank:.0f}" for name, rank in ranks.items())
    report_row(f"median rank of {len(observed):,}", text, ranks["lexical functions"] < ranks["addition"])

    report_batch_speedup(compose.Additive(space), pairs)
    report_batch_speedup(model, pairs)
    model_path = inputs.directory / "adjectives.model"
    model.save(model_path)
    report_row("compsem compose", f"{time_command('compose', model_path, 'old dog', run_count=3).seconds:8.3f} s")


def measure_phrase_counts(inputs):
    """the contexts of the 100,000 most frequent bigrams, beside a plain window count"""
    bigram_counts = Counter()
    for words in cs.Corpus(inputs.first_shard):
        bigram_counts.update(itertools.pairwise(words))
    phrases = [" ".join(bigram) for bigram, _ in bigram_counts.most_common(100_000)]
    for label, path in {"enwiki-00": inputs.first_shard, "five shards": inputs.joined_shards}.items():
        plain_seconds, counts = time_call(partial(cs.count, path, cs.Window(5), threads=THREADS))
        space = counts.ppmi()
        del counts
        seconds = time_call(partial(compose.count_phrases, path, space, phrases, threads=THREADS)).seconds
        report_upper_limit(f"{label}, {seconds:.2f} s", seconds / plain_seconds, 2, "times the plain count")


SUITES = {"functions": measure_lexical_functions, "phrase-counts": measure_phrase_counts}
