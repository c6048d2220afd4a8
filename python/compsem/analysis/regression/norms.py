"""The norm of a coefficient: its correction for bias, and its confidence interval."""

from collections.abc import Callable

import numpy as np

from compsem.numerics.arrays import Float64Array

ALPHA = 0.05

_DRAW_COUNT = 8000
_BISECTION_STEPS = 30
_PRIOR_WEIGHT = 0.5  # in units of the coefficient's total variance
_MIN_VARIANCE_RATIO = 0.1


def compute_corrected_norm(coefficient: Float64Array, scores: Float64Array) -> float:
    """Compute `sqrt(max(0, |b|² - trace(V)))` (Green et al. 2025).

    Estimation error adds the trace of the covariance V to the expected squared norm, so the plain norm is largest
    where the data are scarcest.

    Args:
        coefficient: The estimate b, of shape `(dim,)`.
        scores: The cluster scores S, of shape `(cluster_count, dim)`, for which V is `S.T @ S`.
    """
    return float(np.sqrt(max(coefficient @ coefficient - np.vdot(scores, scores), 0)))


def compute_norm_interval(
    coefficient: Float64Array, scores: Float64Array, loadings: Float64Array, seed: int
) -> tuple[float, float]:
    """Compute a 95% interval for the true norm, as the values under which the observed norm is not extreme.

    A norm cannot be negative, so equal tails would cover a zero norm 97.5% of the time and could give an empty
    interval. As in Feldman and Cousins (1998), the test is one-sided at zero, and becomes two-sided as the
    hypothesized norm grows.

    Args:
        coefficient: The estimate, of shape `(dim,)`.
        scores: The cluster scores, of shape `(cluster_count, dim)`.
        loadings: The result of `ClusteredDesign.compute_loadings`.
        seed: The seed of the simulated sampling distribution.
    """
    norm = compute_corrected_norm(coefficient, scores)
    if not scores.any():
        return norm, norm
    distribution = _SquaredNormDistribution(coefficient, scores, loadings, seed)
    observed = float(coefficient @ coefficient)
    null_zero_rate = max(distribution.compute_cdf(0, distribution.variance), 1 / _DRAW_COUNT)

    def is_accepted(true_norm: float) -> bool:
        # The lower tail grows from 0 to ALPHA / 2 as a corrected norm of 0 becomes less probable.
        zero_rate = distribution.compute_cdf(true_norm, distribution.variance)
        lower_tail = ALPHA / 2 * max(1 - zero_rate / null_zero_rate, 0)
        return lower_tail <= distribution.compute_cdf(true_norm, observed) <= 1 - ALPHA + lower_tail

    low = 0.0 if is_accepted(0) else _find_boundary(is_accepted, norm, 0)
    return low, _find_boundary(is_accepted, norm, np.sqrt(observed) + distribution.max_error)


class _SquaredNormDistribution:
    """The sampling distribution of a coefficient's uncorrected squared norm, for any true norm.

    The error along the true coefficient follows a t distribution, and the squared norm of the remaining error an F
    distribution. Their moments match the scores (Satterthwaite 1946), and include the covariance's own uncertainty.
    """

    def __init__(self, coefficient: Float64Array, scores: Float64Array, loadings: Float64Array, seed: int) -> None:
        cluster_variances = np.square(scores).sum(axis=1)
        self.variance = float(cluster_variances.sum())
        effective_dim = _estimate_effective_dim(scores, loadings)
        self._typical_variance = self.variance / effective_dim  # along the direction of a random error

        # The estimate's direction is partly that of its error, so the variance along it is corrected and shrunk.
        prior_weight = _PRIOR_WEIGHT * self.variance
        weighted_variance = np.square(scores @ coefficient).sum() - self.variance * self._typical_variance
        weight = compute_corrected_norm(coefficient, scores) ** 2
        parallel_variance = (weighted_variance + prior_weight * self._typical_variance) / (weight + prior_weight)
        min_variance = _MIN_VARIANCE_RATIO * self._typical_variance
        self._parallel_variance = float(np.clip(parallel_variance, min_variance, self.variance))

        cluster_freedom = max(self.variance**2 / (cluster_variances @ cluster_variances) - 1, 1)
        dim_freedom = max(effective_dim - 1, 1)
        rng = np.random.default_rng(seed)
        self._t_draws = rng.standard_t(cluster_freedom, _DRAW_COUNT)
        self._f_draws = rng.f(dim_freedom, dim_freedom * cluster_freedom, _DRAW_COUNT)
        self.max_error = float(np.sqrt(self.variance) * np.abs(self._t_draws).max())

    def compute_cdf(self, true_norm: float, squared_norm: float) -> float:
        """Compute the probability that the squared norm is at most `squared_norm`, given `true_norm`."""
        # A zero coefficient has no direction, so the typical variance applies to it.
        weight = true_norm**2 / (true_norm**2 + _PRIOR_WEIGHT / 2 * self.variance)
        parallel_variance = weight * self._parallel_variance + (1 - weight) * self._typical_variance
        parallel_squares = np.square(true_norm + np.sqrt(parallel_variance) * self._t_draws)
        orthogonal_squares = (self.variance - parallel_variance) * self._f_draws
        return np.count_nonzero(parallel_squares + orthogonal_squares <= squared_norm) / _DRAW_COUNT


def _sum_pair_products(first: Float64Array, second: Float64Array) -> float:
    """Sum `(first[g] @ first[h]) * (second[g] @ second[h])` over all pairs of distinct rows g and h."""
    return float(np.square(first.T @ second).sum() - np.square(first).sum(axis=1) @ np.square(second).sum(axis=1))


def _estimate_effective_dim(scores: Float64Array, loadings: Float64Array) -> float:
    """Estimate `trace(V) ** 2 / trace(V @ V)` from pairs of distinct clusters, since self-products would bias it."""
    squared_trace = np.square(scores).sum() ** 2 - np.square(np.square(scores).sum(axis=1)).sum()
    trace_of_square = _sum_pair_products(scores, scores)
    # Fitting correlates the scores of two clusters in proportion to the product of their loadings.
    if (loading_products := _sum_pair_products(loadings, loadings)) > 0:
        trace_of_square -= _sum_pair_products(loadings, scores) ** 2 / loading_products
    if trace_of_square <= 0:
        return float(scores.shape[1])
    return float(np.clip(squared_trace / trace_of_square, 1, scores.shape[1]))


def _find_boundary(is_accepted: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect between an accepted value and a rejected one."""
    for _ in range(_BISECTION_STEPS):
        middle = (inside + outside) / 2
        if is_accepted(middle):
            inside = middle
        else:
            outside = middle
    return float(inside)
