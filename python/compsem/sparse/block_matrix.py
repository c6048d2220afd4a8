"""Sparse matrices as sequences of row blocks, each in memory or in a file."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from compsem import _core
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.row_batches import map_row_batches
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import BLOCK_CELLS, FLOAT32_BYTES
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import map_threads
from compsem.sparse.csr_block import CsrBlock, RowBlock, SparseRow, StoredBlock
from compsem.storage.work_directory import WorkDirectory

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PANEL_WIDTH = _core.PANEL_WIDTH  # dense columns in one sparse product
PANEL_BATCH_SIZE = 8192  # rows of a panel that are worth a task on another thread

_CACHE_LINE_BYTES = 64
_NORM_BATCH_CELLS = 1 << 17


def allocate_panel(row_count: int, width: int = PANEL_WIDTH) -> Float32Array:
    """Allocate zeros of shape `(row_count, width)`, aligned so that each row spans the fewest cache lines."""
    buffer = np.zeros(row_count * width + _CACHE_LINE_BYTES // FLOAT32_BYTES, np.float32)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES // FLOAT32_BYTES
    return buffer[offset : offset + row_count * width].reshape(row_count, width)


def _copy_columns(destination: Float32Array, source: NDArray[Any], threads: int) -> None:
    def copy_batch(rows: slice) -> None:
        destination[rows] = source[rows]

    map_row_batches(copy_batch, len(source), threads, PANEL_BATCH_SIZE)


def _sum_squares(block: CsrBlock) -> Float64Array:
    return block.sum_per_row(np.square(block.values, dtype=np.float64))


@dataclass(frozen=True, eq=False)
class BlockSparseMatrix:
    """An immutable sparse matrix that may be larger than memory. Pickling loads every block.

    Attributes:
        row_blocks: Consecutive blocks of rows. There is at least one.
        work_directory: The directory of the block files, if they are temporary. This reference keeps them alive.
    """

    row_blocks: Sequence[RowBlock]
    work_directory: WorkDirectory | None = field(default=None, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return BlockSparseMatrix, ([block.load() for block in self.row_blocks],)

    @cached_property
    def row_offsets(self) -> list[int]:
        """The first row of each block, followed by the number of rows."""
        return [0, *itertools.accumulate(block.row_count for block in self.row_blocks)]

    @property
    def shape(self) -> tuple[int, int]:
        """Number of rows and number of columns."""
        return self.row_offsets[-1], self.row_blocks[0].column_count

    @property
    def cell_count(self) -> int:
        """Number of stored cells."""
        return sum(block.cell_count for block in self.row_blocks)

    @property
    def on_disk(self) -> bool:
        """Whether any block is in a file."""
        return any(isinstance(block, StoredBlock) for block in self.row_blocks)

    def iter_blocks(self) -> Iterator[tuple[slice, CsrBlock]]:
        """Yield each block's row range and the loaded block.

        A matrix on disk takes the memory of one block, provided that the caller retains none.
        """
        for start, block in zip(self.row_offsets, self.row_blocks, strict=False):
            yield slice(start, start + block.row_count), block.load()

    def get_row(self, row: int) -> SparseRow:
        """Return the column indices and the values of one row."""
        block_index = bisect.bisect_right(self.row_offsets, row) - 1
        return self.row_blocks[block_index].get_row(row - self.row_offsets[block_index])

    def get_dense_rows(self, rows: Sequence[int] | IndexArray, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Return the selected rows as a new array of shape `(len(rows), column_count)`."""
        dense = np.zeros((len(rows), self.shape[1]), dtype)
        for dense_row, row in zip(dense, rows, strict=True):
            columns, values = self.get_row(int(row))
            dense_row[columns] = values
        return dense

    def select_rows(self, rows: IndexArray) -> "BlockSparseMatrix":
        """Return a copy of the selected rows, in memory."""
        selected = [self.get_row(row) for row in rows.tolist()]
        indptr = np.cumsum([0, *(len(columns) for columns, _ in selected)])
        empty_columns, empty_values = (array[:0] for array in self.get_row(0))
        indices = np.concatenate([empty_columns, *(columns for columns, _ in selected)])
        values = np.concatenate([empty_values, *(values for _, values in selected)])
        return BlockSparseMatrix([CsrBlock(indptr, indices, values, self.shape[1])])

    def compute_squared_norms(self, threads: int = 1) -> Float64Array:
        """Compute each row's sum of squares, as an array of shape `(row_count,)`."""
        batch_sums: list[Float64Array] = []
        for _, block in self.iter_blocks():
            batch_sums.extend(map_threads(_sum_squares, block.split_rows(_NORM_BATCH_CELLS), threads))
        return np.concatenate(batch_sums)

    def multiply_panel(
        self, execution: ExecutionContext, panel: Float32Array, out: Float32Array, *, transposed: bool = False
    ) -> None:
        """Set `out = self @ panel`, or `out = self.T @ panel` if `transposed`, for arrays from `allocate_panel`."""
        if transposed:
            out.fill(0)
        for rows, block in self.iter_blocks():
            if transposed:
                _core.multiply_panel(execution, block, panel[rows], out, True)
            else:
                _core.multiply_panel(execution, block, panel, out[rows], False)

    def multiply_dense(
        self, execution: ExecutionContext, dense: NDArray[Any], *, transposed: bool = False
    ) -> Float32Array:
        """Multiply by a dense matrix of any width.

        Args:
            execution: Threads and progress.
            dense: Array of shape `(column_count, width)`, or `(row_count, width)` if `transposed`.
            transposed: Multiply the transpose of this matrix instead.

        Returns:
            An array of shape `(row_count, width)`, or `(column_count, width)` if `transposed`.
        """
        row_count, column_count = self.shape
        if not transposed and len(self.row_blocks) == 1 and self.cell_count < column_count // 4:
            # Few cells reference few rows of `dense`, and only those are worth copying into panels.
            block = self.row_blocks[0].load()
            used_columns, indices = np.unique(block.indices, return_inverse=True)
            compact_block = block._replace(indices=indices.astype(np.uint32), column_count=len(used_columns))
            return BlockSparseMatrix([compact_block]).multiply_dense(execution, dense[used_columns])
        output_row_count = column_count if transposed else row_count
        input_panel = allocate_panel(len(dense))
        output_panel = allocate_panel(output_row_count)
        product = np.empty((output_row_count, dense.shape[1]), np.float32)
        for start in range(0, dense.shape[1], PANEL_WIDTH):
            width = min(PANEL_WIDTH, dense.shape[1] - start)
            _copy_columns(input_panel[:, :width], dense[:, start : start + width], execution.threads)
            self.multiply_panel(execution, input_panel, output_panel, transposed=transposed)
            _copy_columns(product[:, start : start + width], output_panel[:, :width], execution.threads)
        return product

    def to_block(self) -> CsrBlock:
        """Return all rows as one block in memory.

        Raises:
            MemoryBudgetError: If the blocks must be concatenated and the result does not fit in memory.
        """
        first_block = self.row_blocks[0]
        if len(self.row_blocks) == 1 and isinstance(first_block, CsrBlock):
            return first_block
        dtype = first_block.load().values.dtype
        required_bytes = self.cell_count * (np.dtype(np.uint32).itemsize + dtype.itemsize)
        ResourceLimits.from_arguments().require_memory(required_bytes, "The whole matrix", "use it a row at a time")
        indptr = np.zeros(self.shape[0] + 1, np.int64)
        indices = np.empty(self.cell_count, np.uint32)
        values = np.empty(self.cell_count, dtype)
        for rows, block in self.iter_blocks():
            cells = slice(indptr[rows.start], indptr[rows.start] + block.cell_count)
            indptr[rows.start : rows.stop + 1] = block.indptr + cells.start
            indices[cells] = block.indices
            values[cells] = block.values
        return CsrBlock(indptr, indices, values, self.shape[1])

    def to_scipy(self, scale: int = 1) -> "csr_array":
        """Return a read-only SciPy matrix of the values divided by `scale`. It shares memory where it can."""
        from scipy.sparse import csr_array

        block = self.to_block()
        needs_int64 = block.cell_count >= 2**31
        values = block.values.view() if scale == 1 else block.values / scale
        indices = block.indices.astype(np.int64) if needs_int64 else block.indices.view(np.int32)
        indptr = block.indptr.astype(np.int64 if needs_int64 else np.int32)
        for array in (values, indices, indptr):
            array.flags.writeable = False
        matrix = csr_array((values, indices, indptr), shape=self.shape)
        matrix.has_canonical_format = True
        return matrix


def collect_blocks(blocks: Iterable[CsrBlock], available_bytes: int, work_dir: str | None) -> BlockSparseMatrix:
    """Collect blocks into a matrix, spilling to disk once they exceed a memory limit.

    Args:
        blocks: Consecutive blocks of rows.
        available_bytes: Memory that the blocks may take.
        work_dir: Parent directory of the spilled blocks. `None` selects the temporary directory.

    Returns:
        The matrix, which owns its work directory.
    """
    row_blocks: list[RowBlock] = []
    work_directory = None
    next_row = 0
    for block in blocks:
        available_bytes -= block.indices.nbytes + block.values.nbytes
        if available_bytes >= 0:
            row_blocks.append(block)
            next_row += block.row_count
            continue
        for chunk in block.split_rows(BLOCK_CELLS):
            if work_directory is None:
                work_directory = WorkDirectory(work_dir, "rows")
            row_blocks.append(chunk.write_file(work_directory.path, next_row))
            next_row += chunk.row_count
    return BlockSparseMatrix(row_blocks, work_directory)
