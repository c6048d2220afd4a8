import compsem as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference

TEXTS = st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1).map(" ".join), min_size=1, max_size=4)


def count_texts(texts, window=None, **options):
    return cs.count(cs.Corpus.from_texts(texts), window or cs.Window(3, "left", "harmonic"), **options)


@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from([{"min_count": 1}, {"vocabulary": list("abcz")}]))
def test_merge_equals_count_of_concatenation(corpora, options):
    corpora = [[*texts, "a"] for texts in corpora]
    expected = count_texts([text for texts in corpora for text in texts], **options)
    for total in (
        sum(count_texts(texts, **options) for texts in corpora),
        cs.merge(count_texts(texts, **options) for texts in corpora),
    ):
        reference.assert_same_counts(total, expected)
        assert total.summary.tokens == expected.summary.tokens
        assert total.settings == expected.settings


def test_merge_accepts_threshold_that_dropped_nothing():
    assert (count_texts(["a b"] * 2, min_count=2) + count_texts(["b a"] * 2, min_count=2))["a", "b"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": 2}, "vocabulary="),
        ({"min_count": 1, "max_size": 1}, "vocabulary="),
        ({"vocabulary": ["a"]}, "vocabulary="),
        ({"min_count": 1, "subsample": 0.1}, "Subsampling"),
        ({"min_count": 1, "window": cs.Window(3, "left")}, "weighting is 'harmonic' in one and 'flat'"),
    ],
)
def test_merge_rejects_inexact_sum(options, message):
    with pytest.raises(cs.DataError, match=message):
        count_texts(["a b a"], min_count=1) + count_texts(["a b a"], **options)


def test_merge_rejects_different_tokenizers():
    cased = cs.count(cs.Corpus.from_texts(["a b"], lowercase=False), min_count=1)
    with pytest.raises(cs.DataError, match="lowercase"):
        cased + count_texts(["a b"], cs.Window(), min_count=1)


def test_merge_rejects_overflow():
    large = cs.Counts.from_matrix([[2**62 - 1024]], ["a"])
    with pytest.raises(cs.DataError, match=r"2\^63"):
        large + large + large
