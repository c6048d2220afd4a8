"""Tables of the columns that describe documents."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from compsem.corpus.column_types import OrderedLabel, TypedColumn, infer_column
from compsem.corpus.metadata_filters import evaluate_condition
from compsem.errors import DataError, UsageError

type Table = dict[str, list[Any]]


_MAX_EXAMPLE_VALUES = 8


def find_column(name: str, columns: Sequence[str], table_name: str) -> str:
    """Find a column by name, ignoring letter case and padding.

    Args:
        name: The requested name.
        columns: The names of the table's columns.
        table_name: The table's name in error messages.

    Returns:
        The matching entry of `columns`.

    Raises:
        UsageError: If `name` is not a string.
        DataError: If no column matches, or several do and none exactly.
    """
    if not isinstance(name, str):
        raise UsageError(f"A column is named by one string, not by {type(name).__name__} values.")
    if name in columns:
        return name
    matches = [column for column in columns if column.strip().lower() == name.strip().lower()]
    if len(matches) == 1:
        return matches[0]
    remedy = f"The columns are {list(columns)}." if columns else "It has none. Give a table with a header and rows."
    raise DataError(f"{table_name}: there is no column {name!r}. {remedy}")


def convert_text_cell(cell: object, column: str, table_name: str) -> str:
    """Convert a cell of the text column to a document.

    Args:
        cell: The cell.
        column: The column's name in error messages.
        table_name: The table's name in error messages.

    Returns:
        The text. A missing cell is an empty document, and never the word `nan`.

    Raises:
        DataError: If the cell is neither text nor a number.
    """
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, numbers.Real):
        is_nan = cell != cell
        return "" if is_nan else str(cell)
    raise DataError(f"{table_name}: the column {column!r} holds {type(cell).__name__} values. Name a column of text.")


def is_data_frame(value: object) -> bool:
    """Return whether `value` is a table of pandas, polars or Arrow, without importing any of them."""
    if hasattr(type(value), "collect_schema") or hasattr(type(value), "column_names"):
        return True
    return hasattr(value, "columns") and hasattr(value, "__getitem__")


def _rank_categories(cells: list[Any], categories: Iterable[Any]) -> list[Any]:
    labels = {
        category: OrderedLabel.from_rank(rank, category)
        for rank, category in enumerate(dict.fromkeys(categories))
        if isinstance(category, str)
    }
    return [labels.get(cell, cell) for cell in cells]


def _convert_series(series: Any) -> list[Any]:
    """Convert a column of pandas, Arrow or polars, or any iterable. An ordered category keeps its order."""
    if hasattr(series, "notna"):
        cells = list(series.astype(object).where(series.notna(), None))
        return _rank_categories(cells, series.cat.categories) if getattr(series.dtype, "ordered", False) else cells
    if hasattr(series, "to_pylist"):
        cells = series.to_pylist()
        if not getattr(series.type, "ordered", False):
            return list(cells)
        chunks = getattr(series, "chunks", [series])
        return _rank_categories(cells, (category for chunk in chunks for category in chunk.dictionary.to_pylist()))
    if hasattr(series, "to_list") and hasattr(series, "dtype"):
        is_enum = type(series.dtype).__name__ == "Enum"
        return _rank_categories(series.to_list(), series.dtype.categories) if is_enum else list(series.to_list())
    return list(series)


def convert_frame(frame: Any) -> Table:
    """Convert a data frame to lists of cells.

    Args:
        frame: A data frame of pandas or polars, an Arrow table, or a mapping from names to columns.

    Returns:
        The columns, with `None` for missing values.

    Raises:
        UsageError: If `frame` has another type, or its columns differ in length.
        DataError: If two columns have the same name.
    """
    if not (is_data_frame(frame) or isinstance(frame, Mapping)):
        raise UsageError(f"metadata must be a table's path, a data frame or a dict, not {type(frame).__name__}.")
    if hasattr(type(frame), "collect"):  # a lazy frame of polars
        frame = frame.collect()
    if hasattr(type(frame), "column_names"):
        names = list(frame.column_names)
    else:
        names = list(frame.columns if is_data_frame(frame) else frame)
    if len(set(names)) < len(names):
        raise DataError(f"The data frame has two columns of the same name: {names}. Rename one of them.")
    table = {str(name): _convert_series(frame[name]) for name in names}
    lengths = {name: len(cells) for name, cells in table.items()}
    if len(set(lengths.values())) > 1:
        raise UsageError(f"The columns of metadata differ in length: {lengths}.")
    return table


def concatenate_tables(tables: Sequence[Table], row_counts: Sequence[int]) -> Table:
    """Concatenate the rows of several tables.

    Args:
        tables: The tables.
        row_counts: The number of rows in each, which a table without columns cannot show.

    Returns:
        A table with all their columns, and `None` where one of them lacks a column.
    """
    combined: Table = {name: [] for table in tables for name in table}
    for table, row_count in zip(tables, row_counts, strict=True):
        for name, cells in combined.items():
            cells += table[name] if name in table else [None] * row_count
    return combined


@dataclass(frozen=True, eq=False)
class TypedTable:
    """The metadata of a corpus. A selection of its rows keeps the types of the whole table.

    Attributes:
        columns: The columns by name, each with a cell for each record.
    """

    columns: dict[str, TypedColumn]

    @classmethod
    def from_table(cls, table: Table) -> Self:
        """Return `table` with types, which are inferred when a column is first used."""
        return cls({name: infer_column(name, cells) for name, cells in table.items()})

    @cached_property
    def cells(self) -> Table:
        """The `TypedColumn.cells` of each column."""
        return {name: column.cells for name, column in self.columns.items()}

    def get_column(self, name: str) -> TypedColumn:
        """Return the column that `find_column` matches with `name`, or raise its errors."""
        return self.columns[find_column(name, list(self.columns), "The corpus's metadata")]

    def select(self, rows: Sequence[int | None]) -> "TypedTable":
        """Return the rows at the indices `rows`. An index of `None` gives a row of missing cells."""
        return TypedTable({name: column.select(rows) for name, column in self.columns.items()})

    def find_rows(self, conditions: Mapping[str, object]) -> list[int]:
        """Find the rows that meet every condition.

        Args:
            conditions: A condition for each of some columns, as in `evaluate_condition`.

        Returns:
            The row indices in ascending order.

        Raises:
            DataError: If a column is missing or ambiguous, or no row meets the conditions.
        """
        masks = [evaluate_condition(self.get_column(name), condition) for name, condition in conditions.items()]
        rows = [row for row, matches in enumerate(zip(*masks, strict=True)) if all(matches)]
        if not rows:
            examples = "; ".join(f"{name} holds {self._list_examples(name)}" for name in conditions)
            raise DataError(f"No document meets {conditions}. For example, {examples}.")
        return rows

    def _list_examples(self, name: str) -> list[str]:
        return list(dict.fromkeys(map(str, self.get_column(name).cells)))[:_MAX_EXAMPLE_VALUES]
