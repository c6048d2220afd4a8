"""Frequency-weighted whitening of word vectors (Yokoi et al. 2024), after which their sums represent texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from compsem.numerics.arrays import Float32Array, Float64Array, NamedArrays
from compsem.numerics.norms import normalize_rows
from compsem.runtime.threads import limit_blas_threads
from compsem.storage.serialization import get_checked_array

_MAX_FITTED_WORDS = 50_000  # the most frequent words, which have almost all of the weight
_FITTING_BATCH_SIZE = 4096
_COUNT_SMOOTHING = 5


def compute_information(frequencies: Float64Array, token_count: float) -> Float32Array:
    """Compute the smoothed negative log probability of words with these counts, which is always positive."""
    return np.log1p(token_count / (frequencies + _COUNT_SMOOTHING)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Whitening:
    """The affine map after which a random token's unit vector has zero mean and about the identity as covariance.

    Attributes:
        mean: Array of shape `(dim,)`.
        matrix: The symmetric inverse square root of the covariance, of shape `(dim, dim)`. Unlike a matrix of
            eigenvectors, it is unique.
    """

    mean: Float32Array
    matrix: Float32Array

    @classmethod
    def fit(cls, vectors: Float32Array, frequencies: Float64Array) -> Self:
        """Estimate the map from `vectors` of shape `(word_count, dim)`, weighted by `frequencies`."""
        dim = vectors.shape[1]
        rows = np.sort(np.argsort(-frequencies, kind="stable")[:_MAX_FITTED_WORDS])
        total_weight = np.finfo(np.float64).tiny
        first_moment = np.zeros(dim)
        second_moment = np.zeros((dim, dim))
        with limit_blas_threads(1):
            for start in range(0, len(rows), _FITTING_BATCH_SIZE):
                batch_rows = rows[start : start + _FITTING_BATCH_SIZE]
                batch = normalize_rows(vectors[batch_rows])
                root_weights = np.sqrt(frequencies[batch_rows] * batch.any(axis=1)).astype(np.float32)
                batch *= root_weights[:, None]
                total_weight += np.square(root_weights, dtype=np.float64).sum()
                first_moment += root_weights @ batch
                second_moment += batch.T @ batch
            mean = first_moment / total_weight
            variances, axes = np.linalg.eigh(second_moment / total_weight - np.outer(mean, mean))
            # With few words per dimension the estimate is nearly singular, and exact whitening would make all
            # words equally distant. The mean variance of uncentered unit vectors is 1 / dim.
            regularized = variances.clip(0) + dim / len(rows) * max(variances.mean(), 1e-3 / dim)
            matrix = (axes / np.sqrt(regularized)) @ axes.T
        return cls(mean.astype(np.float32), matrix.astype(np.float32))

    @cached_property
    def _float64_matrix(self) -> Float64Array:
        return self.matrix.astype(np.float64)

    def transform_vectors(self, vectors: Float32Array) -> Float32Array:
        """Normalize and whiten the rows of `vectors`. Zero rows stay zero."""
        centered = (normalize_rows(vectors) - self.mean) * vectors.any(axis=1)[:, None]
        # How BLAS rounds a row depends on its position. In float64 the difference is far below float32's precision.
        whitened: Float32Array = (centered @ self._float64_matrix).astype(np.float32)
        return whitened

    def to_arrays(self) -> NamedArrays:
        """Return the arrays to save."""
        return {"whitening.mean": self.mean, "whitening.matrix": self.matrix}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], dim: int) -> Self:
        """Restore the result of `to_arrays`, or raise `ValueError` if an array has the wrong shape or type."""
        mean = get_checked_array(arrays, "whitening.mean", np.float32, (dim,))
        return cls(mean, get_checked_array(arrays, "whitening.matrix", np.float32, (dim, dim)))
