"""Blocks of compressed sparse rows, in memory and in files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from compsem import _core
from compsem.numerics.arrays import NamedArrays
from compsem.storage import serialization

type SparseRow = tuple[NDArray[np.uint32], NDArray[Any]]


class CsrBlock(NamedTuple):
    """Compressed sparse rows. The Rust core reads the fields by name.

    Attributes:
        indptr: Offset of each row's first cell, followed by the cell count. Shape `(row_count + 1,)`.
        indices: Column index of each cell, sorted within a row.
        values: Value of each cell: int64 for counts, float32 for weights.
        column_count: Number of columns.
    """

    indptr: NDArray[np.int64]
    indices: NDArray[np.uint32]
    values: NDArray[Any]
    column_count: int

    @property
    def row_count(self) -> int:
        """Number of rows."""
        return len(self.indptr) - 1

    @property
    def cell_count(self) -> int:
        """Number of stored cells."""
        return len(self.indices)

    def load(self) -> "CsrBlock":
        """Return this block, so that it is interchangeable with a `StoredBlock`."""
        return self

    def get_row(self, row: int) -> SparseRow:
        """Return views of the column indices and the values of one row."""
        cells = slice(self.indptr[row], self.indptr[row + 1])
        return self.indices[cells], self.values[cells]

    def sum_per_row(self, cell_values: NDArray[Any]) -> NDArray[Any]:
        """Sum an array of shape `(cell_count,)` within each row, to an array of shape `(row_count,)`."""
        is_nonempty = np.diff(self.indptr) > 0
        sums = np.zeros(self.row_count, cell_values.dtype)
        sums[is_nonempty] = np.add.reduceat(cell_values, self.indptr[:-1][is_nonempty])
        return sums

    def repeat_per_cell(self, row_values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each element of an array of shape `(row_count,)` for each cell of its row."""
        return np.repeat(row_values, np.diff(self.indptr))

    def slice_rows(self, start: int, stop: int) -> "CsrBlock":
        """Return the rows from `start` to `stop` as a block that views this block's cells."""
        cells = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - cells.start
        return CsrBlock(indptr, self.indices[cells], self.values[cells], self.column_count)

    def split_rows(self, max_cells: int) -> Iterator["CsrBlock"]:
        """Yield views of consecutive rows with at most `max_cells` cells. A longer row is yielded alone."""
        start = 0
        while start < self.row_count:
            stop = int(np.searchsorted(self.indptr, self.indptr[start] + max_cells, "right")) - 1
            stop = max(stop, start + 1)
            yield self.slice_rows(start, stop)
            start = stop

    def to_arrays(self) -> NamedArrays:
        """Return the arrays to save. Counts are narrowed to the smallest unsigned type that holds them."""
        values = self.values
        if values.dtype == np.int64:
            values = values.astype(np.min_scalar_type(values.max(initial=0)))
        return {"indptr": self.indptr, "indices": self.indices, "values": values}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], column_count: int) -> "CsrBlock":
        """Wrap the arrays of a saved file. Call `check_structure` and `widen_values` before use.

        Raises:
            ValueError: If the lengths of the arrays are inconsistent.
        """
        block = cls(arrays["indptr"], arrays["indices"], arrays["values"], column_count)
        if block.indptr[0] != 0 or block.indptr[-1] != block.cell_count:
            raise ValueError(f"indptr spans {block.indptr[0]} to {block.indptr[-1]}, expected 0 to {block.cell_count}")
        if block.values.shape != (block.cell_count,):
            raise ValueError(f"values has shape {block.values.shape}, expected {(block.cell_count,)}")
        return block

    def check_structure(self) -> None:
        """Raise `DataError` unless the row offsets and column indices form a valid CSR matrix."""
        _core.check_matrix(self.indptr, self.indices, self.column_count)

    def widen_values(self) -> "CsrBlock":
        """Return the block with int64 counts or float32 weights, which reverses the narrowing of `to_arrays`."""
        dtype = np.int64 if self.values.dtype.kind == "u" else np.float32
        return self._replace(values=self.values.astype(dtype, copy=False))

    @classmethod
    def from_scipy(cls, matrix: Any, dtype: DTypeLike) -> "CsrBlock":
        """Copy a two-dimensional array or SciPy matrix, summing duplicate cells and dropping zeros."""
        from scipy.sparse import csr_array

        csr = csr_array(matrix, dtype=dtype, copy=True)
        csr.check_format()
        csr.sum_duplicates()
        csr.eliminate_zeros()
        return cls(csr.indptr.astype(np.int64), csr.indices.astype(np.uint32), csr.data, csr.shape[1])

    def write_file(self, directory: Path, first_row: int) -> "StoredBlock":
        """Write the block atomically into `directory`, under the name of the rows that start at `first_row`."""
        path = directory / format_block_name(first_row, first_row + self.row_count)
        checksum = serialization.write_file_atomically(path, "rows", {"columns": self.column_count}, self.to_arrays())
        return StoredBlock(path, self.row_count, self.cell_count, self.column_count, checksum)


def format_block_name(start: int, stop: int) -> str:
    """Return the file name of the block that holds the rows from `start` to `stop`."""
    return f"rows-{start}-{stop}.safetensors"


@dataclass
class StoredBlock:
    """A block in a file, which is memory-mapped on each access and verified on the first.

    Attributes:
        path: The file.
        row_count: Number of rows.
        cell_count: Number of stored cells.
        column_count: Number of columns.
        checksum: The checksum that the file must have.
        is_verified: Whether the checksum and the structure have been checked.
        first_row: Offset of the block in a larger file whose checksum has passed, or `None` if it is the whole file.
    """

    path: Path
    row_count: int
    cell_count: int
    column_count: int
    checksum: int
    is_verified: bool = False
    first_row: int | None = None

    def load(self) -> CsrBlock:
        """Read the block. Its memory is released with the result.

        Raises:
            DataError: If the file is damaged or was replaced.
        """
        return self._map_file().widen_values()

    def get_row(self, row: int) -> SparseRow:
        """Read the column indices and the values of one row."""
        return self._map_file().slice_rows(row, row + 1).widen_values().get_row(0)

    def _map_file(self) -> CsrBlock:
        needs_checksum = not self.is_verified and self.first_row is None
        saved = serialization.read_file(self.path, mapped=True, verify=needs_checksum)
        with serialization.translate_content_errors(self.path):
            block = CsrBlock.from_arrays(saved.arrays, self.column_count)
            if self.first_row is not None:
                block = block.slice_rows(self.first_row, self.first_row + self.row_count)
            if not self.is_verified:
                block.check_structure()
            has_expected_size = block.row_count == self.row_count and block.cell_count == self.cell_count
            if saved.checksum != self.checksum or not has_expected_size:
                raise ValueError("it was replaced, or is not the block that its manifest lists")
        self.is_verified = True
        return block

    @classmethod
    def from_file(cls, path: Path) -> "StoredBlock":
        """Describe a file that `CsrBlock.write_file` wrote, without reading its cells."""
        saved = serialization.read_file(path, mapped=True, verify=False)
        row_count = len(saved.arrays["indptr"]) - 1
        cell_count = len(saved.arrays["indices"])
        return cls(path, row_count, cell_count, saved.settings["columns"], saved.checksum)


type RowBlock = CsrBlock | StoredBlock
