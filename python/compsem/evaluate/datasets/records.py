"""Test sets that are given as lists or data frames instead of files."""

import math
import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from compsem.errors import DataError, StrPath, UsageError

if TYPE_CHECKING:
    from typing import TypeIs

type TestSet = StrPath | Iterable[Any]


class Record(NamedTuple):
    """The `fields` of one item of a list, and its `position`."""

    fields: tuple[Any, ...]
    position: int

    def make_error(self, problem: str) -> DataError:
        """Return the error for a `problem` with this item."""
        return DataError(f"Item {self.position} of the list, {self.fields!r:.120}: {problem}.")

    def get_text(self, position: int) -> str:
        """Return the field at `position`, which must be a string."""
        value = self.fields[position]
        if not isinstance(value, str):
            raise self.make_error(f"expected a string, not {value!r:.40}")
        return value

    def get_words(self, position: int) -> tuple[str, ...]:
        """Return the words of the field at `position`, which must be a phrase or a sequence of words."""
        value = self.fields[position]
        words = value.split() if isinstance(value, str) else value
        if not isinstance(words, Sequence) or not words or not all(isinstance(word, str) for word in words):
            raise self.make_error(f"expected a phrase or a list of words, not {value!r:.40}")
        return tuple(words)

    def get_rating(self, position: int) -> float:
        """Return the field at `position`, which must be a finite number."""
        value = self.fields[position]
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise self.make_error(f"expected a finite number as the rating, not {value!r:.40}")
        return float(value)


def is_path(source: object) -> "TypeIs[StrPath]":
    """Return whether `source` names a file."""
    return isinstance(source, str | os.PathLike)


def describe_source(source: TestSet) -> str:
    """Return the subject of an error message about `source`."""
    return os.fspath(source) if is_path(source) else "The list"


def split_paths(source: Any) -> tuple[list[StrPath], Any]:
    """Return the paths in `source` and an empty list, or else no paths and its items. A table stays as it is."""
    if is_path(source):
        return [source], []
    if isinstance(source, Mapping) or hasattr(source, "columns") or not isinstance(source, Iterable):
        return [], source
    items = list(source)
    return (items, []) if items and all(map(is_path, items)) else ([], items)


def reject_file_options(**options: object) -> None:
    """Raise `UsageError` if one of `options`, which describe a file, is set for a list."""
    names = [name for name, value in options.items() if value is not None]
    if names:
        raise UsageError(f"{names[0]} applies only to a file. For a list or a data frame, select the fields yourself.")


def read_records(source: Any, field_names: Sequence[str], optional_count: int = 0) -> list[Record]:
    """Convert the items of a list, the rows of a data frame or the entries of a dictionary to records.

    Args:
        source: The items. A dictionary's key may be a tuple of all fields but the last.
        field_names: The fields of an item, for error messages.
        optional_count: How many of the last fields may be absent.

    Returns:
        At least one record.

    Raises:
        UsageError: If `source` is not iterable.
        DataError: If there is no item, or an item has another number of fields.
    """
    expected = f"({', '.join(field_names)})"
    if not isinstance(source, Iterable):
        raise UsageError(f"The test set must be a path or a list of {expected}, not {source!r:.60}.")
    records = []
    for index, row in enumerate(_iter_rows(source, len(field_names) - optional_count)):
        record = Record(tuple(row) if isinstance(row, Iterable) and not is_path(row) else (row,), index)
        if not len(field_names) - optional_count <= len(record.fields) <= len(field_names):
            raise record.make_error(f"expected {expected}")
        records.append(record)
    if not records:
        raise DataError(f"The list is empty. Each item must be {expected}.")
    return records


def _iter_rows(source: Any, field_count: int) -> Iterator[Any]:
    if isinstance(source, Mapping):
        for key, value in source.items():
            yield (*key, value) if field_count > 2 and isinstance(key, tuple) else (key, value)
    elif hasattr(source, "itertuples"):  # pandas
        yield from source.itertuples(index=False)
    elif hasattr(source, "iter_rows"):  # polars
        yield from source.iter_rows()
    else:
        yield from source
