"""Correlation with word similarity ratings."""

import compsem as cs
import numpy as np
import pytest
import scipy.stats
from compsem.evaluate.datasets.ratings import read_ratings
from compsem.numerics.statistics import spearman
from hypothesis import assume, given
from hypothesis import strategies as st


@pytest.fixture
def space(cases):
    return cs.read_vectors(cases / "similarity_vectors.txt")


def test_similarity_reports_correlations_and_coverage(space, cases):
    path = cases / "similarity_header.tsv"
    score = cs.evaluate.similarity(space, path)
    assert score.scored == 5
    assert score.total == 6
    assert score.missing == ["samovar"]
    assert score.spearman == pytest.approx(0.8721, abs=1e-4)
    ratings = [rating.value for rating in read_ratings(path) if "samovar" not in rating]
    expected_pearson = scipy.stats.pearsonr(ratings, [0.96, 0.8, 0.936, 0.28, -0.6]).statistic
    assert score.pearson == pytest.approx(expected_pearson, abs=1e-6)


def test_similarity_reads_semicolons_and_decimal_commas(space, cases):
    path = cases / "similarity_semicolon.csv"
    assert [rating.value for rating in read_ratings(path)] == [7.9, 7.5, 7.1, 0.25]
    assert cs.evaluate.similarity(space, path).spearman == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no ratings"),
        ("cup mug 1\ncup jug\ncup hat 2\n", "line 2"),
        ("a b score\ncup mug 1\ncup jug n/a\n", "line 3"),
        ("a\tb\tscore\ncup\tjug\tn/a\ncup\tmug\t1\nmug\tjug\t2\n", "line 2"),
        ("a,b,score\ncup,jug,about 3\ncup,mug,1\nmug,jug,2\n", "line 2"),
        ("a,b,score\ncup,jug,\ncup,mug,1\nmug,jug,2\n", "line 2"),
        ("cup,mug,7,5\ncup,jug,2,5\n", "several columns"),
        ("a,b,score\ncup,mug,7,5\ncup,jug,2,5\n", "line 2"),
        ("tea pot 1\nink pen 2\n", "covers 0 of the 2"),
    ],
)
def test_similarity_rejects_invalid_file(space, write_file, text, message):
    with pytest.raises(cs.DataError, match=message):
        cs.evaluate.similarity(space, write_file("ratings", text))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2))
def test_spearman_matches_scipy_with_ties(pairs):
    first, second = np.array(pairs).T
    assume(first.std() and second.std())
    assert spearman(first, second) == pytest.approx(scipy.stats.spearmanr(first, second).statistic, abs=1e-12)
