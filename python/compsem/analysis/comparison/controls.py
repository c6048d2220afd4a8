"""Metadata columns that a comparison holds fixed, and those that it should."""

import datetime
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsem.analysis.comparison.units import UnitAssignment
from compsem.corpus.column_types import ColumnKind
from compsem.corpus.corpus import Corpus
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray

logger = logging.getLogger("compsem")

_MAX_CATEGORIES = 500
_MAX_NUMERIC_CATEGORIES = 6  # a numeric column with more distinct values enters as a spline
_SPLINE_DEPTH = 6  # gives up to 63 knots
# Two equal groups whose means are 0.67 standard deviations apart, or whose shares are 34% and 66%.
_MIN_IMBALANCE = 0.1
_MIN_IMBALANCE_Z_SCORE = 3
_MIN_NESTED_FRACTION = 0.8  # of the values that occur in only one group; a few speakers span two periods


@dataclass(frozen=True)
class Covariate:
    """One metadata column in all groups.

    Attributes:
        name: The name of the column.
        group_codes: For each group, the index of each record's value among the sorted distinct values.
        level_count: The number of distinct values.
        numbers: The distinct values if they are numbers or dates, and otherwise `None`.
    """

    name: str
    group_codes: dict[str, IndexArray]
    level_count: int
    numbers: Float64Array | None

    @property
    def is_spline(self) -> bool:
        """Whether the column enters the regression as a piecewise linear function, and not as categories."""
        return self.numbers is not None and self.level_count > _MAX_NUMERIC_CATEGORIES

    @property
    def column_count(self) -> int:
        """An upper bound on the number of columns of the regression that it needs."""
        return min(2**_SPLINE_DEPTH, 2 * self.level_count) if self.is_spline else self.level_count - 1


def _to_number(value: Any) -> float:
    if isinstance(value, datetime.datetime):
        return value.toordinal() + (value.hour + value.minute / 60) / 24
    return value.toordinal() if isinstance(value, datetime.date) else float(value)


def _read_covariate(groups: Mapping[str, Corpus], name: str) -> Covariate:
    """Read the column `name`. A missing value has the code -1."""
    columns = {group: corpus.get_typed_column(name) for group, corpus in groups.items()}
    levels = list(dict.fromkeys(key for column in columns.values() for key in column.keys if key is not None))
    numbers = None
    if all(column.kind in (ColumnKind.NUMBER, ColumnKind.DATE) for column in columns.values()):
        levels.sort(key=_to_number)
        numbers = np.array(list(map(_to_number, levels)))
    codes = {level: code for code, level in enumerate(levels)}
    group_codes = {
        group: np.array([codes.get(key, -1) for key in column.keys], np.int64) for group, column in columns.items()
    }
    return Covariate(next(iter(columns.values())).name, group_codes, len(levels), numbers)


def read_controls(
    groups: Mapping[str, Corpus], names: Sequence[str], by: str | None
) -> tuple[dict[str, Corpus], list[Covariate]]:
    """Read the control columns, and leave out the records that lack one.

    Args:
        groups: The corpus of each group.
        names: The names of the controls.
        by: The column that defines the groups, if any.

    Returns:
        The groups without those records, and the controls.

    Raises:
        UsageError: If `by` is among the controls.
        DataError: If a column is absent or ambiguous, has too many categories, or is empty in a group.
    """
    complete_groups = {}
    for group, corpus in groups.items():
        columns = [corpus.get_typed_column(name) for name in names]
        if by is not None and corpus.get_typed_column(by).name in (column.name for column in columns):
            raise UsageError(f"{by!r} defines the groups, so it cannot be held fixed. Remove it from controls.")
        # `values` rejects an ambiguous column.
        is_complete = [None not in values for values in zip(*(column.values for column in columns), strict=True)]
        if all(is_complete):
            complete_groups[group] = corpus
            continue
        problem = f"{is_complete.count(False):,} of {len(is_complete):,} documents of {group!r} lack a value of"
        if not any(is_complete):
            raise DataError(f"{problem} {' or '.join(names)}. Fill in the column, or remove it from controls.")
        logger.warning("%s %s, and were left out.", problem, " or ".join(names))
        complete_groups[group] = corpus.select(np.flatnonzero(is_complete).tolist())

    controls = [_read_covariate(complete_groups, name) for name in names]
    for control in controls:
        if control.column_count >= _MAX_CATEGORIES:
            raise DataError(
                f"The control {control.name!r} has {control.level_count:,} distinct values, and the limit is "
                f"{_MAX_CATEGORIES}. Merge them, or use the column as cluster (--cluster)."
            )
    return complete_groups, controls


def build_control_matrix(controls: Sequence[Covariate], codes: IndexArray) -> tuple[Float32Array, int]:
    """Encode the controls as columns of a regression.

    Args:
        controls: The controls.
        codes: The code of each control in each cell, of shape `(cell_count, len(controls))`.

    Returns:
        A matrix with a row for each cell, and the number of its leading columns that are required: indicators of
        categories and linear terms. The others are the hat functions of splines, from coarse to fine.
    """
    required_columns: list[Any] = []
    spline_positions = []
    for control, control_codes in zip(controls, codes.T, strict=True):
        if control.numbers is None or not control.is_spline:
            required_columns += [control_codes == code for code in range(1, control.level_count)]
            continue
        scaled_numbers = (control.numbers - control.numbers[0]) / np.ptp(control.numbers)
        required_columns.append(scaled_numbers[control_codes].astype(np.float32))
        spline_positions.append((control_codes / (control.level_count - 1), control.level_count))

    optional_columns = []
    for depth in range(_SPLINE_DEPTH):
        for positions, level_count in spline_positions:
            for interval in range(2**depth if 2**depth < level_count else 0):
                distances = np.abs(positions * 2 ** (depth + 1) - (2 * interval + 1))
                optional_columns.append((1 - distances).clip(0).astype(np.float32))
    matrix = np.empty((len(codes), len(required_columns) + len(optional_columns)), np.float32)
    for index, column in enumerate([*required_columns, *optional_columns]):
        matrix[:, index] = column
    return matrix, len(required_columns)


def find_unbalanced_columns(
    groups: Mapping[str, Corpus], assignment: UnitAssignment, excluded: Sequence[str], is_binned: bool
) -> list[str]:
    """Find the metadata columns that are strongly associated with the groups, beyond chance.

    Args:
        groups: The corpus of each group.
        assignment: The independent units, whose number decides what chance explains.
        excluded: The columns that the comparison already uses.
        is_binned: Whether the groups are bins, of which a column that they determine is another measure.

    Returns:
        The names of the columns, without identifiers and without those that are nested in the groups as speakers are.
    """
    first_corpus = next(iter(groups.values()))
    shared_names = [
        name for name in first_corpus.metadata if all(name in corpus.metadata for corpus in groups.values())
    ]
    excluded_names = {first_corpus.get_typed_column(name).name for name in excluded}
    unbalanced_names = []
    for name in shared_names:
        if name in excluded_names:
            continue
        covariate = _read_covariate(groups, name)
        unit_count = 0
        for group, codes in covariate.group_codes.items():
            unit_count += len(set(assignment.cluster_keys[group])) if group in assignment.cluster_keys else len(codes)
        if _is_unbalanced(covariate, unit_count, is_binned):
            unbalanced_names.append(name)
    return unbalanced_names


def _is_unbalanced(covariate: Covariate, unit_count: int, is_binned: bool) -> bool:
    """Test the correlation ratio of a number, or Cramér's V of a category, both squared."""
    level_count = covariate.level_count
    present_codes = [codes[codes >= 0] for codes in covariate.group_codes.values() if (codes >= 0).any()]
    if level_count < 2 or len(present_codes) < 2 or (covariate.numbers is None and level_count > _MAX_CATEGORIES):
        return False
    counts = np.array([np.bincount(codes, minlength=level_count) for codes in present_codes])
    is_nested = np.mean(np.count_nonzero(counts, axis=0) == 1) >= _MIN_NESTED_FRACTION
    group_sizes = counts.sum(axis=1)
    level_sizes = counts.sum(axis=0)
    degrees_of_freedom = len(counts) - 1
    if covariate.numbers is None:
        if is_nested and (is_binned or level_count > len(counts)):
            return False
        association = np.sum(counts**2 / np.outer(group_sizes, level_sizes)) - 1
        max_association = min(counts.shape) - 1
        degrees_of_freedom *= level_count - 1
    else:
        is_row_number = level_sizes.max() == 1 and covariate.numbers[0] in (0, 1) and (covariate.numbers % 1 == 0).all()
        if is_nested and (is_binned or is_row_number):
            return False
        centered = covariate.numbers - np.average(covariate.numbers, weights=level_sizes)
        association = np.sum((counts @ centered) ** 2 / group_sizes) / (level_sizes @ centered**2)
        max_association = 1
    # By chance, `unit_count * association` is chi-squared.
    excess = association - degrees_of_freedom / unit_count
    is_beyond_chance = excess * unit_count > _MIN_IMBALANCE_Z_SCORE * np.sqrt(2 * degrees_of_freedom)
    return bool(is_beyond_chance and excess > _MIN_IMBALANCE * max_association)
