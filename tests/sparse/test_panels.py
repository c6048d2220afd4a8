import numpy as np
import pytest
from compsem import UsageError, _core
from compsem.numerics.row_batches import map_row_batches
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.block_matrix import PANEL_WIDTH

# The row counts are around the sizes of a tile, a pass and a task.
SHAPES = [(0, 5), (1, 1), (2, 65), (3, 1024), (2, 2051)]


def generate_integers(*shape):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


@pytest.mark.parametrize(("panel_count", "row_count"), SHAPES)
def test_compute_panel_inner_products_matches_numpy(panel_count, row_count):
    basis = generate_integers(panel_count, row_count, PANEL_WIDTH)
    panel = generate_integers(row_count, PANEL_WIDTH)
    products = _core.compute_panel_inner_products(ExecutionContext(2), basis, panel)
    np.testing.assert_array_equal(products, (basis.mT @ panel).ravel())


@pytest.mark.parametrize(("panel_count", "row_count"), SHAPES)
def test_subtract_panel_products_matches_numpy(panel_count, row_count):
    basis = generate_integers(panel_count, row_count, PANEL_WIDTH)
    coefficients = generate_integers(panel_count, PANEL_WIDTH, PANEL_WIDTH)
    output = generate_integers(row_count, PANEL_WIDTH)
    expected = output - (basis @ coefficients).sum(axis=0)
    _core.subtract_panel_products(ExecutionContext(2), basis, coefficients.reshape(-1, PANEL_WIDTH), output)
    np.testing.assert_array_equal(output, expected)


def test_subtract_panel_products_rejects_mismatched_coefficients():
    basis = generate_integers(2, 5, PANEL_WIDTH)
    coefficients = generate_integers(PANEL_WIDTH, PANEL_WIDTH)
    with pytest.raises(UsageError, match="coefficients has 32 rows, expected 64"):
        _core.subtract_panel_products(ExecutionContext(1), basis, coefficients, generate_integers(5, PANEL_WIDTH))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_map_row_batches_returns_same_batches_at_any_thread_count(threads):
    assert map_row_batches(lambda rows: list(range(7))[rows], 7, threads, 3) == [[0, 1, 2], [3, 4, 5], [6]]
