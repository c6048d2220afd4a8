import random

import numpy as np
import pytest
from support.topic_texts import SWAP, compare_texts, generate_documents, get_significant_words

EARLY_TOPICS = [*range(8), *[1, 2] * 6]
LATE_TOPICS = [*range(8), *[6, 7] * 6]
PLACEBO_RATES = {f"placebo{index}": rate for index, rate in enumerate(np.geomspace(0.002, 0.02, 10))}


def insert_placebos(texts, seed):
    rng = random.Random(seed)
    modified_texts = []
    for text in texts:
        words = []
        for word in text.split():
            words += [placebo for placebo, rate in PLACEBO_RATES.items() if rng.random() < rate]
            words.append(word)
        modified_texts.append(" ".join(words))
    return modified_texts


@pytest.fixture(scope="module")
def topic_change():
    """The groups differ in the frequencies of their topics, and in the use of no word."""
    first = insert_placebos(generate_documents(300, 1, topics=EARLY_TOPICS), 1)
    second = insert_placebos(generate_documents(300, 2, topics=LATE_TOPICS), 2)
    return compare_texts(first, second)


def test_topic_change_shifts_neither_placebos_nor_topic_words(topic_change):
    assert PLACEBO_RATES.keys() <= {shift.word for shift in topic_change.shifts}
    assert not get_significant_words(topic_change)


def test_corpus_shift_measures_topic_change(topic_change, swap_comparison):
    assert topic_change.corpus_shift.low > 10 * swap_comparison.corpus_shift.high


def test_corpus_shift_is_reported_once(topic_change):
    phrase = f"style scores {topic_change.corpus_shift.score:.4f}"
    assert topic_change.verdict.count(phrase) == 1
    assert topic_change.to_html().count(phrase) == 1


def test_trajectory_excludes_corpus_shift(topic_change):
    assert topic_change.trajectory("placebo9")[1].score == pytest.approx(topic_change["placebo9"].score)


def test_swap_is_found_beside_topic_change():
    first = generate_documents(300, 1, topics=EARLY_TOPICS)
    second = generate_documents(300, 2, SWAP, topics=LATE_TOPICS)
    assert {shift.word for shift in compare_texts(first, second).shifts[:2]} == {"t0w1", "t5w2"}


def test_placebos_are_not_significant_when_topic_depends_on_document_length():
    def generate_group(seed, short_topics, long_topics):
        short_texts = generate_documents(300, seed, topics=short_topics)
        runs = generate_documents(1000, seed + 1, topics=long_topics)
        long_texts = [" ".join(runs[start : start + 20]) for start in range(0, len(runs), 20)]
        return insert_placebos(short_texts + long_texts, seed)

    comparison = compare_texts(generate_group(1, [0, 1], [2, 3]), generate_group(3, [4, 5], [2, 3]))
    assert not any(comparison[placebo].significant for placebo in PLACEBO_RATES)
