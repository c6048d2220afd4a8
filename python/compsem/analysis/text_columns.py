"""Detection of the metadata columns that identify a text or a speaker, whose documents are not independent."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from compsem.corpus.column_types import ColumnKind, TypedColumn
from compsem.numerics.arrays import BoolArray, IndexArray


def number_keys(keys: Iterable[Hashable]) -> IndexArray:
    """Number the distinct `keys` in the order of their first occurrence."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def is_nominal(column: TypedColumn) -> bool:
    """Return whether `column` holds names or IDs, and not a quantity such as a year."""
    return column.kind is ColumnKind.TEXT or column.name.casefold().endswith("id")


def fill_missing_keys(keys: Sequence[Hashable], fallback_keys: Iterable[Hashable]) -> list[Hashable]:
    """Replace each `None` in `keys` by its fallback key, in a form that equals no other key."""
    return [(None, fallback) if key is None else key for key, fallback in zip(keys, fallback_keys, strict=True)]


def select_text_columns(columns: list[Sequence[Hashable]]) -> list[Sequence[Hashable]]:
    """Drop the columns that vary within a text, if a paragraph number shows where each text starts."""
    for counter in columns:
        is_continuation = _find_counter_increments(counter)
        if is_continuation is None:
            continue
        continuation_rows = np.flatnonzero(is_continuation).tolist()
        constant_columns = [
            column for column in columns if all(column[row] == column[row + 1] for row in continuation_rows)
        ]
        run_count = len(counter) - len(continuation_rows)
        # A cyclic column, such as a month, is not a paragraph number unless other columns identify its runs.
        if len(set(zip(*constant_columns, strict=True))) > max(run_count / 2, 1):
            return constant_columns
    return columns


def _find_counter_increments(column: Sequence[Hashable]) -> BoolArray | None:
    """Return whether each later row continues the count, or `None` unless `column` counts and restarts."""
    if not all(type(value) is int for value in column):
        return None
    values = np.array(column, np.float64)
    steps = np.diff(values)
    is_increment = steps > 0
    if values.min() > 1 or is_increment.all() or np.count_nonzero(steps == 1) <= len(values) / 2:
        return None
    return is_increment
