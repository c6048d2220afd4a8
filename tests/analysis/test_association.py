import itertools
import statistics

import compsem as cs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

WORDS = [f"w{index}" for index in range(24)]


def make_space(seed):
    return cs.Space(WORDS, np.random.default_rng(seed).normal(size=(len(WORDS), 5)))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 5), min_size=4, max_size=4))
def test_measure_association_equals_plain_weat(seed, sizes):
    space = make_space(seed)
    x, y, a, b = (WORDS[6 * index : 6 * index + size] for index, size in enumerate(sizes))

    def compute_mean_cosine(word, attributes):
        return statistics.mean(space.similarity(word, attribute) for attribute in attributes)

    associations = {word: compute_mean_cosine(word, a) - compute_mean_cosine(word, b) for word in x + y}

    def compute_statistic(first_words):
        return sum(value if word in first_words else -value for word, value in associations.items())

    partitions = list(itertools.combinations(x + y, len(x)))
    difference = statistics.mean(map(associations.get, x)) - statistics.mean(map(associations.get, y))
    result = cs.measure_association(space, x, y, a, b)
    assert result.effect_size == pytest.approx(difference / statistics.stdev(associations.values()))
    assert result.statistic == pytest.approx(compute_statistic(x))
    assert result.p_value == statistics.fmean(compute_statistic(part) >= compute_statistic(x) for part in partitions)


def test_measure_association_samples_partitions_close_to_exact_test():
    arguments = (make_space(0), WORDS[:8], WORDS[8:16], WORDS[16:20], WORDS[20:])
    sampled = cs.measure_association(*arguments, permutations=10_000)
    assert not sampled.is_exact
    assert sampled.p_value == pytest.approx(cs.measure_association(*arguments).p_value, abs=0.015)


@pytest.mark.parametrize("x_count", [4, 12])
def test_measure_association_samples_partitions_of_unequal_lists(x_count):
    arguments = (make_space(1), WORDS[:x_count], WORDS[x_count:16], WORDS[16:20], WORDS[20:])
    sampled = cs.measure_association(*arguments, permutations=1500)
    assert not sampled.is_exact
    assert sampled.p_value == pytest.approx(cs.measure_association(*arguments).p_value, abs=0.04)


def test_measure_association_names_missing_words(caplog):
    result = cs.measure_association(make_space(0), ["w0", "Ax"], ["w1"], ["w2", "bx"], ["w3"])
    assert result.missing_words == ["Ax", "bx"]
    assert "attributes_a have no vector and are ignored: 'bx'" in caplog.text


@pytest.mark.parametrize(
    ("word_lists", "message"),
    [((["w0"], ["W0"], ["w2"], ["w3"]), "both contain"), ((["w0"], ["w1"], ["w2"], ["w2"]), "same association")],
)
def test_measure_association_rejects_degenerate_lists(word_lists, message):
    with pytest.raises(cs.DataError, match=message):
        cs.measure_association(make_space(0), *word_lists)
