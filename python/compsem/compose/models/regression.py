"""Ridge regression on lazily gathered operands, with products computed once per distinct word."""

import itertools
from collections.abc import Sequence

import numpy as np

from compsem.compose.models.operands import LazyRows
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import compute_row_dots
from compsem.numerics.ridge import solve_ridge_gcv

type _GramBlocks = dict[tuple[int, int], Float32Array]


def fit_affine_map(operands: Sequence[LazyRows], targets: Float32Array) -> tuple[Float32Array, float]:
    """Fit an affine map from the concatenated operands to the targets.

    The map shrinks toward the best weighted sum of the operands. The regularization strength minimizes the
    generalized cross-validation error.

    Args:
        operands: Dense operands, each of shape `(example_count, dim)`.
        targets: Shape `(example_count, dim)`.

    Returns:
        The coefficients, of shape `(len(operands) * dim + 1, dim)` with the bias in the last row, and the strength.
    """
    example_count, dim = targets.shape
    operands = [*operands, LazyRows.from_constant(np.ones(1, np.float32), example_count)]
    gram_blocks, moments = _compute_normal_equations(operands, targets)
    indices = range(len(operands))
    gram = np.block([[gram_blocks[row, column] for column in indices] for row in indices]).astype(np.float64)

    # The prior is a multiple of the identity for each operand as wide as the targets, and zero for the bias.
    widths = [operand.table.shape[1] for operand in operands]
    summed = [index for index in indices if widths[index] == dim]
    gram_traces = np.array([[np.trace(gram_blocks[row, column]) for column in summed] for row in summed], np.float64)
    moment_traces = np.array([np.trace(moments[index]) for index in summed], np.float64)
    weights = np.zeros(len(operands))
    weights[summed] = np.linalg.lstsq(gram_traces, moment_traces, rcond=None)[0]
    prior = np.vstack([weight * np.eye(width, dim) for weight, width in zip(weights, widths, strict=True)])

    target_squared_norm = compute_row_dots(targets, targets).sum(dtype=np.float64)
    residual_squared_norm = max(float(target_squared_norm - weights[summed] @ moment_traces), 0)
    residual_moments = np.vstack(moments) - gram @ prior
    correction, strength = solve_ridge_gcv(gram, residual_moments, residual_squared_norm, example_count)
    return (prior + correction).astype(np.float32), strength


def _compute_normal_equations(
    operands: Sequence[LazyRows], targets: Float32Array
) -> tuple[_GramBlocks, list[Float32Array]]:
    """Compute `X_i.T @ X_j` for each pair of operands, and `X_i.T @ targets` for each operand."""
    from scipy.sparse import csr_array

    example_count = len(targets)
    tables = []
    selectors = []  # X_i = selectors[i].T @ tables[i]
    for operand in map(LazyRows.compact_table, operands):
        coordinates = (operand.rows, np.arange(example_count))
        tables.append(operand.table)
        selectors.append(csr_array((operand.weights, coordinates), (len(operand.table), example_count)))
    gram_blocks: _GramBlocks = {}
    for row, column in itertools.combinations_with_replacement(range(len(operands)), 2):
        block = tables[row].T @ (selectors[row] @ selectors[column].T @ tables[column])
        gram_blocks[column, row] = block.T
        gram_blocks[row, column] = block
    moments = [table.T @ (selector @ targets) for table, selector in zip(tables, selectors, strict=True)]
    return gram_blocks, moments
