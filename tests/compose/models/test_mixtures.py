"""Vector mixture models."""

import compsem as cs
import numpy as np
import pytest
from compsem import compose
from support.composition import PAIRS, SPACE


def test_mixtures_match_their_formulas():
    space = cs.Space(["u", "v"], [[1, 2], [3, 0]])
    assert compose.Additive(space).compose("u", "v").tolist() == [4, 2]
    assert compose.Additive(space).compose("U v  v").tolist() == [7, 2]
    assert compose.WeightedAdditive(space, (2, 1)).compose("u", "v").tolist() == [5, 4]
    assert compose.Multiplicative(space).compose("u", "v").tolist() == [3, 0]
    assert compose.Dilation(space, 3).compose("u", "v").tolist() == [21, 12]


def test_weighted_additive_recovers_true_weights():
    observed = {pair: np.array([0.3, 0.9]) @ SPACE[pair] for pair in PAIRS}
    assert compose.WeightedAdditive(SPACE).fit(observed).weights == pytest.approx([0.3, 0.9], abs=1e-4)


def test_dilation_recovers_true_factor():
    observed = dict(zip(PAIRS, 0.1 * compose.Dilation(SPACE, 4).compose_batch(PAIRS), strict=True))
    assert compose.Dilation(SPACE).fit(observed).factor == pytest.approx(4, abs=1e-3)
