"""Columns of a pandas or Polars data frame, or of an Arrow table. None of those libraries is imported."""

from typing import Any

from compsem.corpus.metadata import find_column
from compsem.errors import DataError

FRAME_NAME = "The data frame"


def is_frame(value: object) -> bool:
    """Return whether `value` is a table with named columns."""
    return hasattr(type(value), "column_names") or hasattr(type(value), "columns")


def list_columns(frame: Any) -> list[str]:
    """Return the names of the columns of `frame`, as strings."""
    return list(map(str, _get_column_keys(frame)))


def read_column(frame: Any, name: str) -> list[Any]:
    """Return the cells of the column `name`, in any letter case, with `None` for each missing value.

    Raises:
        DataError: If `frame` has no such column, or has several.
    """
    names = list_columns(frame)
    column_name = find_column(name, names, FRAME_NAME)
    if names.count(column_name) > 1:
        raise DataError(f"{FRAME_NAME} has {names.count(column_name)} columns named {column_name!r}. Keep one.")
    column = frame[_get_column_keys(frame)[names.index(column_name)]]
    if hasattr(column, "notna"):
        return [cell if is_present else None for cell, is_present in zip(column, column.notna(), strict=True)]
    cells = column.to_pylist() if hasattr(column, "to_pylist") else column
    return [None if cell != cell else cell for cell in cells]  # NaN


def _get_column_keys(frame: Any) -> list[Any]:
    return list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)
