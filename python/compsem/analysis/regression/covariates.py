"""Conversion of typed metadata columns to the variables of a formula."""

import datetime
import numbers
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem.analysis.comparison.labels import shorten_paths
from compsem.analysis.regression.formula import Formula
from compsem.analysis.text_columns import number_keys
from compsem.corpus.column_types import ColumnKind, TypedColumn
from compsem.corpus.corpus import Corpus
from compsem.corpus.metadata import find_column
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import BoolArray, IndexArray

NO_STRATUM = -1

_MAX_STRATA_PER_COLUMN = 256
_MAX_LEVELS = 1000
_MAX_LISTED_LEVELS = 20


class _Level(str):
    """A category that sorts by `rank`. patsy takes the first category in sorted order as the reference."""

    rank: int

    @classmethod
    def from_rank(cls, rank: int, label: str) -> Self:
        level = cls(label)
        level.rank = rank
        return level

    def __lt__(self, other: str) -> bool:
        return self.rank < other.rank if isinstance(other, _Level) else super().__lt__(other)


def find_complete_records(corpus: Corpus, columns: list[str]) -> BoolArray:
    """Return whether each record of `corpus` has a value in all `columns`."""
    is_present = [[key is not None for key in corpus.get_typed_column(column).keys] for column in columns]
    return np.array(is_present, np.bool_).all(axis=0)


def resolve_references(formula: Formula, reference: Mapping[str, object] | None) -> dict[str, object]:
    """Return the argument `reference` with the metadata's spelling of each column.

    Raises:
        UsageError: If it is not a mapping.
        DataError: If it names a column that is not in `formula`.
    """
    if reference is None:
        return {}
    if not isinstance(reference, Mapping):
        raise UsageError(f"reference must map columns to categories, as {{'party': 'Whig'}}, not {reference!r:.60}.")
    columns = list(dict.fromkeys(formula.columns.values()))
    return {find_column(name, columns, "The formula"): level for name, level in reference.items()}


def read_covariates(
    corpus: Corpus, formula: Formula, records: IndexArray, clusters: IndexArray, references: Mapping[str, object]
) -> dict[str, NDArray[Any]]:
    """Read the variables of a formula.

    Args:
        corpus: The corpus.
        formula: The formula.
        records: The record of each document. None has a missing value.
        clusters: The cluster of each document.
        references: The reference category of some text columns.

    Returns:
        For each variable, an array of shape `(len(records),)` of numbers, decimal years, Booleans or categories.

    Raises:
        DataError: If a column is ambiguous or constant, or lacks its reference category.
        UsageError: If a column with a reference category does not hold text.
    """
    covariates = {}
    for name, column_name in formula.columns.items():
        column = corpus.get_typed_column(column_name).select(records.tolist())
        if len(set(column.keys)) < 2:
            raise DataError(
                f"All {len(records):,} documents that contain the word have the same {column.name}, so its effect "
                "has no estimate. Remove it from the formula, or add other documents."
            )
        if column.kind is ColumnKind.TEXT:
            covariates[name] = _read_categories(column, clusters, references.get(column_name))
        elif column_name in references:
            raise UsageError(
                f"reference applies to columns of text, and {column_name!r} is not one. In the formula, write "
                f"C({name}, Treatment({references[column_name]}))."
            )
        else:
            covariates[name] = np.array(list(map(_convert_date, column.values)))
    return covariates


def assign_strata(corpus: Corpus, formula: Formula, records: IndexArray, is_complete: BoolArray) -> IndexArray:
    """Number the combinations of covariate values. A number or a date counts as the nearest quantile among `records`.

    Args:
        corpus: The corpus.
        formula: The formula.
        records: The record of each document in the regression.
        is_complete: Whether each record of the corpus has all required values.

    Returns:
        The stratum of each record of the corpus, or `NO_STRATUM` if it is incomplete or outside the range of `records`.
    """
    has_stratum = is_complete.copy()
    codes = []
    for column in map(corpus.get_typed_column, formula.columns.values()):
        if column.kind is ColumnKind.TEXT:
            codes.append(column.keys)
            continue
        values = np.array(list(map(_convert_date, column.values)), np.float64)
        levels = np.unique(values[records])
        has_stratum &= (levels[0] <= values) & (values <= levels[-1])
        levels = levels[:: 1 + len(levels) // _MAX_STRATA_PER_COLUMN]
        codes.append(np.searchsorted((levels[:-1] + levels[1:]) / 2, values).tolist())
    return np.where(has_stratum, number_keys(zip(*codes, strict=True)), NO_STRATUM)


def _convert_date(value: Any) -> Any:
    """Convert a date to a decimal year, and return any other value unchanged."""
    if not isinstance(value, datetime.date):
        return value
    day_count = datetime.date(value.year, 12, 31).timetuple().tm_yday
    return value.year + (value.timetuple().tm_yday - 1) / day_count


def _read_categories(column: TypedColumn, clusters: IndexArray, reference: object) -> NDArray[np.object_]:
    rows_by_category = column.group_rows()
    if len(rows_by_category) > min(_MAX_LEVELS, len(column) - 1):
        raise DataError(
            f"The column {column.name!r} holds text with {len(rows_by_category):,} categories in {len(column):,} "
            "documents, which is too many to estimate. If it should hold numbers or dates, correct its cells."
        )
    labels = shorten_paths(list(map(str, rows_by_category)))
    if reference is None:
        # With a reference in a single cluster, no coefficient of the column would have an estimate.
        spans_clusters = [len(np.unique(clusters[rows])) > 1 for rows in rows_by_category.values()]
        reference_label = labels[np.argmax(spans_clusters)]
    else:
        reference_label = _find_level(column.name, labels, reference)
    categories = np.empty(len(column), object)
    for rank, (label, rows) in enumerate(zip(labels, rows_by_category.values(), strict=True)):
        # A scalar would be converted to a plain string.
        categories[rows] = np.array([_Level.from_rank(-1 if label == reference_label else rank, label)], object)
    return categories


def _find_level[Label: str](column_name: str, levels: list[Label], value: object) -> Label:
    for level in levels:
        if level.casefold() == " ".join(str(value).split()).casefold():
            return level
    raise DataError(
        f"No document that contains the word has {column_name}={value!r:.60}. "
        f"The categories are {list(map(str, levels[:_MAX_LISTED_LEVELS]))}."
    )


def parse_covariate_value(name: str, observed: NDArray[Any], value: object) -> Any:
    """Convert a requested value of the variable `name` to the type of its `observed` values.

    Raises:
        DataError: If the variable is categorical, and `value` is not among its categories.
        UsageError: If it is numeric, and `value` is neither a finite number nor a date.
    """
    if observed.dtype == object:
        return _find_level(name, sorted(set(observed)), value)
    if observed.dtype == np.bool_:
        return _find_level(name, ["False", "True"], value) == "True"
    number = _convert_date(_parse_text(value) if isinstance(value, str) else value)
    if not isinstance(number, numbers.Real) or not np.isfinite(float(number)):
        raise UsageError(f"{name} must be a finite number or a date as YYYY-MM-DD, not {value!r:.60}.")
    return number


def _parse_text(text: str) -> object:
    """Return the number or the date that `text` spells, or else `text`."""
    for parse in (int, float, datetime.date.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
