"""Truncated singular value decomposition of a sparse matrix."""

import logging
import math
from typing import NamedTuple

import numpy as np

from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.numerics.row_batches import map_row_batches
from compsem.runtime.memory_estimates import estimate_dense_svd_bytes, estimate_lanczos_bytes
from compsem.runtime.progress import ProgressTask
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import check_float
from compsem.sparse.block_matrix import PANEL_WIDTH, BlockSparseMatrix
from compsem.sparse.lanczos import GramOperator, compute_exact_eigenvectors, compute_ritz_vectors

logger = logging.getLogger("compsem")

DEFAULT_EFFORT = 1.0

_MAX_DENSE_CELLS = 4_000_000
# float32 rounding hides singular values below this fraction of the largest.
_DENSE_RANK_TOLERANCE = 1e-6
# Lanczos works on the squares of the singular values, so it loses more.
_LANCZOS_RANK_TOLERANCE = 1e-4


class SvdFactors(NamedTuple):
    """A factorization `matrix ≈ scores @ basis.T`.

    Attributes:
        scores: `U * singular_values`, of shape `(row_count, dim)`.
        singular_values: In descending order, of shape `(dim,)`.
        basis: `V`, of shape `(column_count, dim)`.
    """

    scores: Float32Array
    singular_values: Float64Array
    basis: Float32Array


def check_power(power: float) -> float:
    """Return the exponent of the singular values as a float, or raise `UsageError` if it is outside -1 to 2."""
    return check_float("power", power, -1, 2)


def estimate_svd_bytes(shape: tuple[int, int], dim: int, effort: float) -> int:
    """Estimate the memory that `compute_truncated_svd` needs, excluding the matrix."""
    basis_size = min(_choose_basis_size(dim, effort), min(shape) + PANEL_WIDTH)
    if _uses_dense_solver(shape, basis_size):
        return estimate_dense_svd_bytes(shape)
    return estimate_lanczos_bytes(shape, dim, basis_size)


def check_svd_size(shape: tuple[int, int], dim: int, effort: float, limits: ResourceLimits, extra_bytes: int) -> None:
    """Check that a matrix of `shape` can be reduced to `dim` dimensions, with `extra_bytes` also allocated.

    Raises:
        DataError: If `dim` exceeds the number of rows or columns.
        MemoryBudgetError: If the decomposition does not fit in `limits`.
    """
    row_count, column_count = shape
    if dim > min(shape):
        raise DataError(
            f"Cannot make {dim} dimensions from {row_count:,} words by {column_count:,} contexts: the limit is "
            f"{min(shape)}. Lower dim (--dim) or min_count (--min-count), or give more text."
        )
    limits.require_memory(
        estimate_svd_bytes(shape, dim, effort) + extra_bytes,
        f"The SVD of {row_count:,} words to {dim} dimensions",
        "lower dim (--dim) or max_size (--max-size)",
    )


def compute_truncated_svd(
    matrix: BlockSparseMatrix, dim: int, *, effort: float, seed: int, threads: int, symmetric: bool, exact_columns: bool
) -> SvdFactors:
    """Compute the leading singular triplets, with LAPACK for a small matrix and otherwise by block Lanczos.

    The last few triplets are approximate, so only one of `scores = matrix @ basis` and
    `basis = matrix.T @ U / S` can hold exactly. The first allows projecting new rows, and the second new columns.

    Args:
        matrix: Matrix of float32 weights.
        dim: Number of triplets.
        effort: Scales the number of Lanczos vectors.
        seed: Seed of the starting vectors.
        threads: Number of threads.
        symmetric: Whether `matrix` equals its transpose.
        exact_columns: Make the second equation exact instead of the first.

    Returns:
        The factors. The entry of largest magnitude in each column of `scores` is positive.

    Raises:
        DataError: If the matrix is zero.
    """
    squared_row_norms = matrix.compute_squared_norms(threads)
    if not squared_row_norms.any():
        raise DataError(
            "No word has a weighted context, so there is nothing to reduce. Give more text. "
            'If each line holds a single word, set documents="file" (--documents file).'
        )
    basis_size = _choose_basis_size(dim, effort)
    if _uses_dense_solver(matrix.shape, basis_size):
        with limit_blas_threads(threads):
            factors = _decompose_dense(matrix, dim)
        return _canonicalize_factors(factors, squared_row_norms, _DENSE_RANK_TOLERANCE, threads)
    # BLAS threads spin for a while after each call, which would halve the speed of the sparse product that follows.
    with limit_blas_threads(1):
        gram = GramOperator(matrix, symmetric, float(squared_row_norms.sum()), threads)
        factors = _decompose_gram(gram, dim, basis_size, seed, exact_columns)
    return _canonicalize_factors(factors, squared_row_norms, _LANCZOS_RANK_TOLERANCE, threads)


def _choose_basis_size(dim: int, effort: float) -> int:
    """Choose the number of Lanczos vectors. Word similarity scores stop improving at an effort of 1."""
    vector_count = int(dim + effort * max(1.3 * dim + 100, 400))
    return math.ceil(vector_count / PANEL_WIDTH) * PANEL_WIDTH


def _uses_dense_solver(shape: tuple[int, int], basis_size: int) -> bool:
    return min(shape) < basis_size + PANEL_WIDTH and math.prod(shape) <= _MAX_DENSE_CELLS


def _decompose_dense(matrix: BlockSparseMatrix, dim: int) -> SvdFactors:
    """In float64, the smaller of AᵀA and AAᵀ preserves all the precision of float32 weights."""
    dense = matrix.get_dense_rows(range(matrix.shape[0]), np.float64)
    is_wide = dense.shape[0] < dense.shape[1]
    tall = dense.T if is_wide else dense
    eigenvectors = np.linalg.eigh(tall.T @ tall).eigenvectors[:, : -dim - 1 : -1]
    image = tall @ eigenvectors
    order = np.argsort(-np.linalg.norm(image, axis=0), kind="stable")
    image = image[:, order]
    eigenvectors = eigenvectors[:, order]
    singular_values = np.linalg.norm(image, axis=0)
    if is_wide:
        scores = eigenvectors * singular_values
        basis = image / singular_values.clip(1e-300)
    else:
        scores = image
        basis = eigenvectors
    return SvdFactors(scores.astype(np.float32, order="C"), singular_values, basis.astype(np.float32, order="C"))


def _decompose_gram(gram: GramOperator, dim: int, basis_size: int, seed: int, exact_columns: bool) -> SvdFactors:
    """Derive the factors from the eigenvectors of `gram`. Arrays are updated in place to bound peak memory."""
    is_small = gram.order < basis_size + PANEL_WIDTH
    vector_count = gram.order if is_small else basis_size
    with ProgressTask("Reducing", vector_count + dim // 2) as progress:
        if is_small:
            eigenvectors = compute_exact_eigenvectors(gram, dim, progress)
        else:
            eigenvectors = compute_ritz_vectors(gram, dim, basis_size, seed, progress)
        image = gram.matrix.multiply_dense(gram.execution, eigenvectors, transposed=gram.is_wide)
        singular_values = _sort_columns_by_norm(image, eigenvectors, gram.execution.threads)
        is_nonzero = singular_values > _LANCZOS_RANK_TOLERANCE * singular_values[0]
        inverse_values = np.divide(1, singular_values, out=np.zeros(dim), where=is_nonzero).astype(np.float32)

        if gram.is_wide:  # `eigenvectors` is U, and `image` is V * S
            image *= inverse_values
            if exact_columns:
                eigenvectors *= singular_values.astype(np.float32)
                return SvdFactors(eigenvectors, singular_values, image)
            del eigenvectors
            return SvdFactors(gram.matrix.multiply_dense(gram.execution, image), singular_values, image)

        # `eigenvectors` is V, and `image` is U * S.
        if not exact_columns:
            return SvdFactors(image, singular_values, eigenvectors)
        del eigenvectors
        basis = gram.matrix.multiply_dense(gram.execution, image, transposed=True)
        basis *= np.square(inverse_values)
        return SvdFactors(image, singular_values, basis)


def _sort_columns_by_norm(image: Float32Array, eigenvectors: Float32Array, threads: int) -> Float64Array:
    """Sort the columns of both arrays in place by descending norm in `image`, and return those norms."""
    batch_sums = map_row_batches(lambda rows: np.einsum("ij,ij->j", image[rows], image[rows]), len(image), threads)
    norms: Float64Array = np.sqrt(np.sum(batch_sums, axis=0, dtype=np.float64))
    order = np.argsort(-norms, kind="stable")
    moved = np.flatnonzero(order != np.arange(len(order)))
    image[:, moved] = image[:, order[moved]]
    eigenvectors[:, moved] = eigenvectors[:, order[moved]]
    return norms[order]


def _canonicalize_factors(
    factors: SvdFactors, squared_row_norms: Float64Array, tolerance: float, threads: int
) -> SvdFactors:
    """Fix the sign of each dimension, and set to zero what is only rounding error."""
    scores = factors.scores
    basis = factors.basis
    is_nonzero = factors.singular_values > tolerance * factors.singular_values[0]
    dim = len(is_nonzero)
    rank = int(is_nonzero.sum())
    if rank < dim:
        logger.warning("The matrix has rank %d, so the last %d of the %d dimensions are zero.", rank, dim - rank, dim)
    batch_extremes = map_row_batches(lambda rows: [scores[rows].min(0), scores[rows].max(0)], len(scores), threads)
    extremes = np.concatenate(batch_extremes)
    is_positive = extremes.max(axis=0) >= -extremes.min(axis=0) * (1 - 1e-4)
    signs = np.where(is_positive, 1, -1).astype(np.float32)
    signs[~is_nonzero] = 0
    # A row that is orthogonal to the retained dimensions would otherwise have neighbors determined by noise.
    _apply_signs(scores, signs, 1e-10 * squared_row_norms, threads)
    _apply_signs(basis, signs, np.full(len(basis), 1e-14), threads)
    return SvdFactors(scores, np.where(is_nonzero, factors.singular_values, 0.0), basis)


def _apply_signs(vectors: Float32Array, signs: Float32Array, noise_levels: Float64Array, threads: int) -> None:
    """Multiply the columns by `signs` in place, and clear each row whose squared norm is at most its noise level."""

    def update_batch(rows: slice) -> None:
        batch = vectors[rows]
        batch *= signs
        batch[np.einsum("ij,ij->i", batch, batch) <= noise_levels[rows]] = 0

    map_row_batches(update_batch, len(vectors), threads)
