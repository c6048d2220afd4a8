"""Platt scaling (Platt 1999), which turns a link's score into its probability of being correct."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsem.numerics.arrays import Float64Array

_SMOOTHING = 1e-4  # keeps the log odds of 0 and 1 finite
_HALF_BREVITY_TOKEN_COUNT = 20


def _compute_log_odds(probability: float) -> float:
    return math.log((probability + _SMOOTHING) / (1 - probability + _SMOOTHING))


def _compute_features(probability: float, token_count: int) -> tuple[float, float, float]:
    """Return the factors of a `Calibration`'s fields. The brevity falls from 1 to 0 as a text grows."""
    brevity = _HALF_BREVITY_TOKEN_COUNT / (_HALF_BREVITY_TOKEN_COUNT + token_count)
    return _compute_log_odds(probability), 1.0, brevity


class Calibration(NamedTuple):
    """An affine map of log odds. The default changes nothing but for smoothing.

    Attributes:
        slope: The factor on the log odds.
        intercept: Added to them.
        brevity_weight: Added in full for an empty text, and hardly at all for a long one, where links are harder.
    """

    slope: float = 1.0
    intercept: float = 0.0
    brevity_weight: float = 0.0

    def apply(self, probability: float, token_count: int) -> float:
        """Return the calibrated value of `probability`, for a link in a text of `token_count` tokens."""
        return 1 / (1 + math.exp(-math.sumprod(self, _compute_features(probability, token_count))))


def fit_calibration(
    probabilities: Sequence[float], token_counts: Sequence[int], is_correct: Sequence[bool]
) -> Calibration:
    """Fit a logistic regression on log odds and brevity, with an L2 penalty toward the identity.

    Args:
        probabilities: The uncalibrated confidence of each held-out link.
        token_counts: The length of each link's text.
        is_correct: Whether each link is correct.

    Returns:
        The fitted map.
    """
    from scipy.optimize import minimize

    features = np.array(list(map(_compute_features, probabilities, token_counts)))
    signs = np.where(is_correct, 1.0, -1.0)
    identity = np.array(Calibration())

    def compute_loss(parameters: Float64Array) -> float:
        log_loss = np.logaddexp(0, -signs * (features @ parameters)).sum()
        return float(log_loss + np.square(parameters - identity).sum())

    return Calibration(*minimize(compute_loss, identity).x.tolist())
