"""Leading eigenvectors of a sparse matrix's Gram matrix, by block Lanczos in float32."""

import numpy as np

from compsem import _core
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.numerics.row_batches import map_row_batches
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.progress import ProgressTask
from compsem.sparse.block_matrix import PANEL_BATCH_SIZE, PANEL_WIDTH, BlockSparseMatrix, allocate_panel

_PRODUCT_BATCH_SIZE = 256  # rows of the basis that each thread copies
_MAX_ORTHOGONALIZATION_PASSES = 8
# A pass is repeated if a direction retains less than this fraction of the panel's energy.
_MIN_RETAINED_ENERGY = 0.02


class GramOperator:
    """The smaller of AᵀA and AAᵀ, divided by its trace so that float32 cannot overflow.

    Args:
        matrix: The matrix A.
        symmetric: Whether A is symmetric, which avoids the slower product with its transpose.
        trace: The sum of squares of A.
        threads: Number of threads for the products.

    Attributes:
        is_wide: Whether A has fewer rows than columns, so that the operator is AAᵀ.
        order: Number of rows and columns of the operator.
    """

    def __init__(self, matrix: BlockSparseMatrix, symmetric: bool, trace: float, threads: int) -> None:
        self.matrix = matrix
        self.execution = ExecutionContext(threads)
        self.is_wide = matrix.shape[0] < matrix.shape[1]
        self.order = min(matrix.shape)
        self._symmetric = symmetric
        self._trace = np.float32(trace)
        self._intermediate = allocate_panel(max(matrix.shape))

    def multiply_panel(self, panel: Float32Array, out: Float32Array) -> None:
        """Set `out = gram @ panel` for arrays of shape `(order, PANEL_WIDTH)`."""
        self.matrix.multiply_panel(self.execution, panel, self._intermediate, transposed=self.is_wide)
        transposed = not (self.is_wide or self._symmetric)
        self.matrix.multiply_panel(self.execution, self._intermediate, out, transposed=transposed)
        out /= self._trace


def compute_exact_eigenvectors(gram: GramOperator, dim: int, progress: ProgressTask) -> Float32Array:
    """Compute the leading eigenvectors, of shape `(gram.order, dim)`, by materializing a small operator."""
    dense = np.empty((gram.order, gram.order))
    panel = allocate_panel(gram.order)
    image = allocate_panel(gram.order)
    for start in range(0, gram.order, PANEL_WIDTH):
        panel[:] = np.eye(gram.order, PANEL_WIDTH, -start)
        gram.multiply_panel(panel, image)
        dense[:, start : start + PANEL_WIDTH] = image[:, : gram.order - start]
        progress.advance(PANEL_WIDTH)
    return _compute_leading_eigenvectors(dense, dim)


def compute_ritz_vectors(
    gram: GramOperator, dim: int, basis_size: int, seed: int, progress: ProgressTask
) -> Float32Array:
    """Approximate the leading eigenvectors from a block Krylov space with full reorthogonalization.

    Args:
        gram: The operator.
        dim: Number of eigenvectors.
        basis_size: Dimension of the Krylov space, a multiple of `PANEL_WIDTH`.
        seed: Seed of the starting panel.
        progress: Advanced by `basis_size` in total.

    Returns:
        An array of shape `(gram.order, dim)`.
    """
    execution = gram.execution
    rng = np.random.default_rng(seed)
    panel_count = basis_size // PANEL_WIDTH
    basis = allocate_panel(panel_count * gram.order).reshape(panel_count, gram.order, PANEL_WIDTH)
    projected = np.zeros((basis_size, basis_size))  # the upper triangle of basisᵀ · gram · basis
    image = allocate_panel(gram.order)
    rng.random(out=basis[0], dtype=np.float32)
    basis[0] -= 0.5
    gram.multiply_panel(basis[0], image)
    _orthonormalize_panel(execution, image, basis[:0], basis[0], rng)
    for index, panel in enumerate(basis):
        gram.multiply_panel(panel, image)
        last_two = basis[max(index - 1, 0) : index + 1]
        stop = (index + 1) * PANEL_WIDTH
        coordinates = projected[:stop, stop - PANEL_WIDTH : stop]
        coordinates[-2 * PANEL_WIDTH :] = _subtract_projection(execution, image, last_two)
        if stop < basis_size:
            coordinates += _orthonormalize_panel(execution, image, basis[: index + 1], basis[index + 1], rng)
        progress.advance(PANEL_WIDTH)
    return _multiply_basis(basis, _compute_leading_eigenvectors(projected, dim), execution.threads)


def _multiply_basis(basis: Float32Array, coefficients: Float32Array, threads: int) -> Float32Array:
    """Compute `np.hstack(basis) @ coefficients` for panels of shape `(panel_count, row_count, PANEL_WIDTH)`."""
    row_count = basis.shape[1]
    product = np.empty((row_count, coefficients.shape[1]), np.float32)

    def multiply_batch(rows: slice) -> None:
        batch = basis[:, rows].swapaxes(0, 1).reshape(-1, len(coefficients))
        np.matmul(batch, coefficients, out=product[rows])

    map_row_batches(multiply_batch, row_count, threads, _PRODUCT_BATCH_SIZE)
    return product


def _compute_inner_products(execution: ExecutionContext, basis: Float32Array, panel: Float32Array) -> Float64Array:
    """Compute `np.hstack(basis).T @ panel`."""
    return _core.compute_panel_inner_products(execution, basis, panel).reshape(-1, PANEL_WIDTH)


def _subtract_projection(execution: ExecutionContext, panel: Float32Array, basis: Float32Array) -> Float64Array:
    """Subtract from `panel` its projection onto the span of `basis`, and return the projection's coordinates."""
    coordinates = _compute_inner_products(execution, basis, panel)
    _core.subtract_panel_products(execution, basis, coordinates.astype(np.float32), panel)
    return coordinates


def _orthonormalize_panel(
    execution: ExecutionContext, panel: Float32Array, basis: Float32Array, out: Float32Array, rng: np.random.Generator
) -> Float64Array:
    """Fill `out` with orthonormal columns that extend the panels of `basis` to span `panel`, which is overwritten.

    One pass suffices unless it cancels most of a direction. A direction that cancels entirely, which happens
    once a low-rank matrix is exhausted, is replaced by a random one.

    Returns:
        The coordinates of the original `panel` in `basis`.
    """
    coordinates = _subtract_projection(execution, panel, basis)
    subtracted = coordinates
    for _ in range(_MAX_ORTHOGONALIZATION_PASSES):
        energies, directions = np.linalg.eigh(_compute_inner_products(execution, panel[None], panel))
        initial_energy = max(energies[-1] + np.square(subtracted).sum(axis=0).max(), 1e-25)
        whitening = (directions / np.sqrt(energies.clip(1e-7 * initial_energy))).astype(np.float32)
        _multiply_into(out, panel, whitening, execution.threads)
        if energies[0] > _MIN_RETAINED_ENERGY * initial_energy:
            break
        panel[:] = out
        is_canceled = np.einsum("ij,ij->j", panel, panel) < 1e-8
        panel[:, is_canceled] = rng.standard_normal((len(panel), is_canceled.sum())) / np.sqrt(len(panel))
        subtracted = _subtract_projection(execution, panel, basis)
    return coordinates


def _multiply_into(out: Float32Array, panel: Float32Array, square: Float32Array, threads: int) -> None:
    """Set `out = panel @ square`."""
    map_row_batches(lambda rows: np.matmul(panel[rows], square, out=out[rows]), len(panel), threads, PANEL_BATCH_SIZE)


def _compute_leading_eigenvectors(upper_triangle: Float64Array, dim: int) -> Float32Array:
    """Compute the eigenvectors of the `dim` largest eigenvalues of a symmetric matrix."""
    eigenvectors = np.linalg.eigh(upper_triangle, "U").eigenvectors
    return eigenvectors[:, : -dim - 1 : -1].astype(np.float32, order="C")
