"""Correlations and standard errors. `scipy.stats` takes longer to import than a whole evaluation takes to run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.numerics.arrays import BoolArray, Float64Array

_BOOTSTRAP_RESAMPLES = 200


def compute_average_ranks(values: NDArray[Any]) -> Float64Array:
    """Rank `values` from 1, giving tied values the mean of their ranks."""
    _, tie_groups, tie_sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Float64Array = (np.cumsum(tie_sizes) - (tie_sizes - 1) / 2)[tie_groups]
    return ranks


def pearson(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Compute Pearson's correlation coefficient of two arrays of shape `(n,)`."""
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Compute Spearman's rank correlation coefficient of two arrays of shape `(n,)`."""
    return pearson(compute_average_ranks(first), compute_average_ranks(second))


def compute_spearman_error(rho: float, pair_count: int) -> float:
    """Compute the large-sample standard error of Spearman's `rho` (Bonett and Wright 2000), on the scale of rho."""
    return float((1 - rho**2) * np.sqrt((1 + rho**2 / 2) / max(pair_count - 3, 1)))


def compute_f1(expected: BoolArray, predicted: BoolArray) -> float:
    """Compute the F1 score of the positive class, or 0 if neither array has a positive."""
    true_positives = np.count_nonzero(expected & predicted)
    positives = np.count_nonzero(expected) + np.count_nonzero(predicted)
    return float(2 * true_positives / positives) if positives else 0.0


def compute_bootstrap_error(statistic: Callable[..., float], clusters: NDArray[Any], *columns: NDArray[Any]) -> float:
    """Estimate the standard error of `statistic(*columns)` with a seeded cluster bootstrap.

    Args:
        statistic: Function of the resampled columns.
        clusters: Cluster label of each row, of shape `(n,)`. The rows of a cluster are drawn together.
        *columns: Arrays whose first axis has length `n`.

    Returns:
        The standard deviation of the statistic over the resamples in which it is defined.
    """
    labels, cluster_indices = np.unique(clusters, return_inverse=True)
    cluster_count = len(labels)
    rng = np.random.default_rng(0)
    estimates = []
    with np.errstate(invalid="ignore", divide="ignore"):  # a small resample can have zero variance
        for _ in range(_BOOTSTRAP_RESAMPLES):
            draw_counts = np.bincount(rng.integers(cluster_count, size=cluster_count), minlength=cluster_count)
            resampled = [np.repeat(column, draw_counts[cluster_indices], axis=0) for column in columns]
            estimates.append(statistic(*resampled))
    return float(np.nanstd(estimates))


def _compute_pooled_ratio(fractions: NDArray[Any]) -> float:
    numerator, denominator = fractions.sum(axis=0)
    return float(numerator / denominator) if denominator else 0.0


def compute_pooled_ratios(documents: list[dict[str, Any]]) -> dict[str, Any]:
    """Pool per-document ratios.

    Args:
        documents: For each document, a `(numerator, denominator)` pair by metric name.

    Returns:
        For each metric, the sum of numerators over the sum of denominators under its name, and the bootstrap
        standard error under `NAME_error`.
    """
    results: dict[str, Any] = {}
    for name in dict.fromkeys(name for document in documents for name in document):
        fractions = np.array([document[name] for document in documents if name in document])
        results[name] = _compute_pooled_ratio(fractions)
        results[f"{name}_error"] = compute_bootstrap_error(_compute_pooled_ratio, np.arange(len(fractions)), fractions)
    return results
