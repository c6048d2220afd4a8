"""Parquet files, streamed through pyarrow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from compsem.corpus.metadata import Table, convert_frame, convert_text_cell, find_column
from compsem.errors import DataError, translate_os_errors
from compsem.runtime.validation import import_optional

_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 2_000_000
_MAX_BATCH_ROWS = 8192
_HIVE_MISSING_VALUE = "__HIVE_DEFAULT_PARTITION__"


def import_parquet() -> ModuleType:
    """Return `pyarrow.parquet`, or raise `MissingExtraError`."""
    return import_optional("pyarrow.parquet", "tables", "Reading Parquet")


def parse_partition(path: str) -> dict[str, str | None]:
    """Return the columns of a Hive partition: the `name=value` directories directly above the file at `path`."""
    *directories, _ = re.split(r"[/\\]", path)
    partition: dict[str, str | None] = {}
    for directory in reversed(directories):
        name, separator, value = directory.partition("=")
        if not (name and separator):
            break
        partition = {unquote(name): None if value == _HIVE_MISSING_VALUE else unquote(value)} | partition
    return partition


class ParquetTable:
    """An open Parquet file.

    Args:
        path: The file.
        name: Its name in error messages.

    Attributes:
        columns: The names of the columns.

    Raises:
        MissingExtraError: If pyarrow is not installed.
        DataError: If the file is not valid Parquet. The methods raise this too.
    """

    def __init__(self, path: str, name: str) -> None:
        parquet = import_parquet()
        self._name = name
        with self._translate_errors():
            self._file = parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        self.columns: list[str] = self._file.schema_arrow.names

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        import pyarrow

        try:
            with translate_os_errors(self._name):
                yield
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise DataError(f"{self._name} is not a valid Parquet file ({error}). Write it again.") from None

    def _compute_batch_size(self) -> int:
        row_groups = map(self._file.metadata.row_group, range(self._file.metadata.num_row_groups))
        row_bytes: int = max((group.total_byte_size // max(group.num_rows, 1) for group in row_groups), default=0)
        return min(max(_BATCH_BYTES // (row_bytes + 1), 1), _MAX_BATCH_ROWS)

    def iter_texts(self, column: str, rows: NDArray[np.uint64] | None) -> Iterator[str]:
        """Stream the text column.

        Args:
            column: The column's name.
            rows: Ascending row indices, or `None` for all rows.

        Yields:
            The text of each selected row.
        """
        column = find_column(column, self.columns, self._name)
        start = 0
        with self._translate_errors():
            for batch in self._file.iter_batches(self._compute_batch_size(), columns=[column], use_threads=False):
                array = batch.column(0)
                if rows is None:
                    cells = array.to_pylist()
                else:
                    first, last = np.searchsorted(rows, np.array([start, start + len(batch)], np.uint64))
                    # `take` has no kernel for `string_view`.
                    cells = [array[row - start].as_py() for row in rows[first:last].tolist()]
                start += len(batch)
                yield from (convert_text_cell(cell, column, self._name) for cell in cells)

    def read_metadata(self, text_column: str, rows: NDArray[np.uint64] | None) -> tuple[NDArray[np.uint64], Table]:
        """Read every column but the text.

        Args:
            text_column: The column to omit, or `""`.
            rows: Ascending row indices, or `None` for all rows.

        Returns:
            The indices of the selected rows, and their cells.
        """
        omitted_column = find_column(text_column, self.columns, self._name) if text_column else None
        with self._translate_errors():
            table: Any = self._file.read([name for name in self.columns if name != omitted_column])
            columns = convert_frame(table)
        if rows is None:
            return np.arange(self._file.metadata.num_rows, dtype=np.uint64), columns
        return rows, {name: [cells[row] for row in rows.tolist()] for name, cells in columns.items()}
