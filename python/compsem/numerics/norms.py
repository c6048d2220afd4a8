"""Row-wise dot products and norms of dense arrays and SciPy CSR matrices."""

from typing import Any

import numpy as np

from compsem.numerics.arrays import BoolArray, Float32Array, IndexArray


def compute_row_dots(first: Any, second: Any) -> Float32Array:
    """Compute the dot product of each pair of corresponding rows.

    Args:
        first: Array or SciPy CSR matrix of shape `(row_count, dim)`.
        second: Matrix of the same type and shape.

    Returns:
        An array of shape `(row_count,)`.
    """
    if isinstance(first, np.ndarray):
        return np.einsum("ij,ij->i", first, second)  # type: ignore[no-any-return]
    return np.asarray((first * second).sum(axis=1))


def compute_inverse_norms(vectors: Any) -> Float32Array:
    """Compute the reciprocal of each row's L2 norm.

    Args:
        vectors: Array or SciPy CSR matrix of shape `(row_count, dim)`.

    Returns:
        An array of shape `(row_count,)`, with 0 for a zero row.
    """
    norms = np.sqrt(compute_row_dots(vectors, vectors))
    return np.divide(1, norms, out=np.zeros(len(norms), np.float32), where=norms > 0)


def normalize_rows(vectors: Float32Array) -> Float32Array:
    """Scale each row to unit norm.

    Args:
        vectors: Array of shape `(row_count, dim)`.

    Returns:
        A new array of the same shape. Zero rows stay zero.
    """
    return vectors * compute_inverse_norms(vectors)[:, None]


def find_zero_rows(vectors: Any) -> IndexArray:
    """Return the indices of the rows of an array or SciPy CSR matrix that are all zero."""
    if not isinstance(vectors, np.ndarray):
        return np.flatnonzero(compute_row_dots(vectors, vectors) == 0)
    candidates = np.flatnonzero(vectors[:, 0] == 0)
    is_zero: BoolArray = ~vectors[candidates].any(axis=1)
    return candidates[is_zero]
