"""Correlation with phrase similarity ratings."""

import compsem as cs
import pytest
from scipy.stats import spearmanr


def test_phrases_correlates_individual_ratings(write_file):
    space = cs.Space(["a", "b", "c"], [[1, 0], [0, 1], [1, 3]])
    rows = ["a a\ta a\t7", "a a\ta a\t4", "a a\tb b\t1", "a a\ta b\t5", "a a\tc c\t6", "a a\tz z\t3"]
    (score,) = cs.evaluate.phrases(space, write_file("pairs.tsv", "\n".join(rows)))
    assert score.spearman == pytest.approx(spearmanr([7, 4, 1, 5, 6], [1, 1, 0, 0.7, 0.3]).statistic)
    assert score.scored == 4
    assert score.total == 5
    assert score.missing == ["z"]
