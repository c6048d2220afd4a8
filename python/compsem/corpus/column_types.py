"""Typed metadata columns, which conditions, bins, groups and training labels all use."""

import datetime
import difflib
import itertools
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from compsem.corpus.cell_parsers import has_two_digit_year
from compsem.corpus.type_inference import (
    ColumnKind,
    Interpretation,
    find_missing_text,
    infer_interpretations,
    infer_scalars,
)
from compsem.errors import DataError

__all__ = ["ColumnKind", "OrderedLabel", "TypedColumn", "infer_column"]

logger = logging.getLogger("compsem")

_MAX_FUZZY_VALUES = 300  # the search for typos is quadratic
_MIN_TYPO_SIMILARITY = 0.88  # Austria and Australia have 0.875
_MAX_REPORTED_PAIRS = 5
_MAX_PROBED_CELLS = 1000


class OrderedLabel(str):
    """A label that sorts by `rank` and not alphabetically, such as an ordered category or a bin."""

    rank: float

    @classmethod
    def from_rank(cls, rank: float, label: object) -> "OrderedLabel":
        """Return `str(label)` with the sort key `rank`."""
        ordered_label = cls(label)
        ordered_label.rank = rank
        return ordered_label


def _get_spellings(cells: Iterable[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else "" if cell is None else str(cell) for cell in cells]


class _ColumnSchema:
    """The lazily inferred type of a whole column, which every selection of its rows shares."""

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name = name
        self.cells = cells
        self.has_warned = False

    @cached_property
    def spellings(self) -> Collection[str]:
        return dict.fromkeys(_get_spellings(self.cells))

    @cached_property
    def scalars(self) -> list[Interpretation]:
        return infer_scalars(self.spellings)

    @cached_property
    def interpretations(self) -> list[Interpretation]:
        return infer_interpretations(self.name, self.spellings, self.scalars)

    @cached_property
    def replacements(self) -> dict[str, Any]:
        """The cell that stands for a spelling, where that is not the spelling itself. No date is parsed."""
        if len(self.scalars) == 1:
            return {spelling: self.scalars[0].values.get(spelling) for spelling in self.spellings}
        return dict.fromkeys(find_missing_text(self.name, self.spellings))


class TypedColumn:
    """A metadata column whose type is inferred once, from all its cells. Create one with `infer_column`.

    An ambiguous column, such as `01/02/2024` or `1,234`, has several interpretations. An operation succeeds if
    all of them give the same result, and otherwise raises `DataError`.

    Attributes:
        name: The name of the column.
    """

    def __init__(self, schema: _ColumnSchema, raw_cells: Sequence[Any]) -> None:
        self.name = schema.name
        self._schema = schema
        self._raw_cells = raw_cells

    def __len__(self) -> int:
        return len(self._raw_cells)

    @property
    def kind(self) -> ColumnKind:
        """The type of the values."""
        return self._schema.interpretations[0].kind

    @cached_property
    def spellings(self) -> list[str]:
        """The text of each cell, as it is written."""
        return _get_spellings(self._raw_cells)

    @cached_property
    def cells(self) -> list[Any]:
        """The cells for display: numbers and Booleans are converted, and dates and text are as written."""
        if not any(isinstance(cell, str) for cell in self._raw_cells):
            return list(self._raw_cells)
        replacements = self._schema.replacements
        return [
            replacements.get(cell, cell) if isinstance(cell, str) and not isinstance(cell, OrderedLabel) else cell
            for cell in self._raw_cells
        ]

    @cached_property
    def keys(self) -> list[Any]:
        """A hashable key for each cell, which is equal for equal values and `None` for missing ones."""
        return list(map(self._schema.interpretations[0].values.get, self.spellings))

    @cached_property
    def values(self) -> list[Any]:
        """The typed value of each cell, or `None`. Equal text is given its most frequent spelling.

        Raises:
            DataError: If the column is ambiguous.
        """
        if self.kind is not ColumnKind.TEXT:
            return self.evaluate(lambda interpretation: list(map(interpretation.values.get, self.spellings)))
        labels = self._get_labels()
        return [labels[key] for key in self.keys]

    def select(self, rows: Sequence[int | None]) -> "TypedColumn":
        """Return the cells at the indices `rows`, with this column's type. An index of `None` gives a missing cell."""
        return TypedColumn(self._schema, [None if row is None else self._raw_cells[row] for row in rows])

    def evaluate[Result](self, operation: Callable[[Interpretation], Result]) -> Result:
        """Apply an operation to every interpretation of the column.

        Args:
            operation: Computes a result from one interpretation.

        Returns:
            The result on which all interpretations agree.

        Raises:
            DataError: If they disagree.
        """
        first, *alternatives = self._schema.interpretations
        result = operation(first)
        for alternative in alternatives:
            if operation(alternative) != result:
                raise self._build_ambiguity_error(first, alternative)
        return result

    def to_numbers(self) -> list[float | None]:
        """Convert the column to numbers, for bins. A date gives its year, as written.

        Returns:
            A number for each cell, or `None` where it is missing.

        Raises:
            DataError: If a cell is neither a number nor a date, or the column is ambiguous.
        """

        def convert(interpretation: Interpretation) -> list[float | None]:
            numbers = {
                spelling: float(value.year if isinstance(value, datetime.date) else value)
                for spelling, value in interpretation.values.items()
            }
            return list(map(numbers.get, ordered.spellings))

        ordered = self.to_ordered()
        return ordered.evaluate(convert)

    def to_ordered(self) -> "TypedColumn":
        """Convert the column to numbers or dates, for operations that need an order.

        A text column qualifies once a filter has removed its other cells. So do zero-padded numbers such as `07`.

        Returns:
            A column with the same rows.

        Raises:
            DataError: If a cell is neither a number nor a date.
        """
        if self.kind is not ColumnKind.TEXT:
            return self
        unpadded = {text: re.sub(r"^0{1,3}(?=[0-9]{1,3}$)", "", text) for text in set(self.spellings)}
        column = infer_column(self.name, [unpadded[spelling] for spelling in self.spellings])
        if column.kind is ColumnKind.TEXT and any(key is not None for key in column.keys):
            raise column._build_order_error()
        return column

    def group_rows(self) -> dict[Any, list[int]]:
        """Group the rows by value, and warn of near-identical values.

        Returns:
            The row indices of each value, in sorted order and under its most frequent spelling in `cells`.
            Missing values come last, under `None`.

        Raises:
            DataError: If the order of the groups is ambiguous.
        """

        def sort_groups(interpretation: Interpretation) -> list[list[int]]:
            rows_by_key = defaultdict(list)
            for row, key in enumerate(map(interpretation.values.get, self.spellings)):
                rows_by_key[key].append(row)
            missing_rows = rows_by_key.pop(None, None)
            groups = [rows_by_key[key] for key in sorted(rows_by_key, key=lambda key: (isinstance(key, str), key))]
            if all(isinstance(self._raw_cells[rows[0]], OrderedLabel) for rows in groups):
                groups.sort(key=lambda rows: self._raw_cells[rows[0]].rank)
            return [*groups, missing_rows] if missing_rows else groups

        self.warn_of_similar_values()
        labels = self._get_labels()
        return {labels[self.keys[rows[0]]]: rows for rows in self.evaluate(sort_groups)}

    def warn_of_similar_values(self) -> None:
        """Log a warning, once, if text values differ only in punctuation, accents or a probable typo."""
        if self.kind is not ColumnKind.TEXT or self._schema.has_warned:
            return
        keys_by_spelling = self._schema.interpretations[0].values
        spellings = {key: spelling.strip() for spelling, key in keys_by_spelling.items() if isinstance(key, str)}
        pairs = list(itertools.islice(_find_similar_pairs(spellings), _MAX_REPORTED_PAIRS))
        self._schema.has_warned = True
        if pairs:
            logger.warning(
                "The column %r has near-identical values, which are treated as different: %s.",
                self.name,
                "; ".join(f"{spellings[first]!r} and {spellings[second]!r}" for first, second in pairs),
            )

    def _get_labels(self) -> dict[Any, Any]:
        """Return the most frequent cell for each key."""
        cells_by_spelling = dict(zip(self.spellings, self.cells, strict=True))
        keys_by_spelling = self._schema.interpretations[0].values
        labels: dict[Any, Any] = {None: None}
        for spelling, _ in Counter(self.spellings).most_common():
            label = cells_by_spelling[spelling]
            if type(label) is str:
                label = " ".join(label.split())
            elif isinstance(label, list):
                label = tuple(label)
            labels.setdefault(keys_by_spelling.get(spelling), label)
        return labels

    def _build_ambiguity_error(self, first: Interpretation, second: Interpretation) -> DataError:
        spelling = next((text for text in first.values if first.values[text] != second.values[text]), self.spellings[0])
        if ColumnKind.DATE in (first.kind, second.kind):
            remedy = "Write dates as YYYY-MM-DD, or rename the column if it holds no dates."
        else:
            remedy = "Write numbers with a decimal point and without thousands separators."
        return DataError(
            f"The column {self.name!r} is ambiguous: {spelling!r} is {first.values.get(spelling)} if it holds "
            f"{first.description}, and {second.values.get(spelling)} if it holds {second.description}. {remedy}"
        )

    def _build_order_error(self) -> DataError:
        spellings = list(self._schema.interpretations[0].values)
        for spelling in spellings[:_MAX_PROBED_CELLS] + [text for text in spellings if not re.search(r"\d", text)]:
            if has_two_digit_year(spelling):
                return DataError(
                    f"The column {self.name!r} is ambiguous: {spelling!r:.40} has a two-digit year. "
                    "Write dates as YYYY-MM-DD."
                )
            if infer_column(self.name, [spelling]).kind not in (ColumnKind.NUMBER, ColumnKind.DATE):
                return DataError(
                    f"The column {self.name!r} holds {spelling!r:.40}, which is neither a number nor a date with a "
                    f'four-digit year. Correct it, or exclude such documents: --where "{self.name}!={spelling:.40}".'
                )
        return DataError(
            f"The column {self.name!r} is ambiguous: no one number or date format fits all its cells, such as "
            f"{spellings[:6]}. Write numbers with a decimal point, and dates as YYYY-MM-DD."
        )


def _find_similar_pairs(keys: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of normalized values that probably denote one category."""
    keys_by_letters: dict[str, str] = {}
    for key in keys:
        letters = re.sub(r"[\s.,;:!?'’\"*_\u0300-\u036f-]", "", unicodedata.normalize("NFD", key))
        if len(letters) > 1 and not re.search(r"\d", letters) and keys_by_letters.setdefault(letters, key) != key:
            yield keys_by_letters[letters], key
    if len(keys_by_letters) <= _MAX_FUZZY_VALUES:
        for first, second in itertools.combinations(keys_by_letters.values(), 2):
            if _differ_by_typo(first.split(), second.split()):
                yield first, second


def _differ_by_typo(first_words: list[str], second_words: list[str]) -> bool:
    if len(first_words) != len(second_words):
        return False
    differences = [(first, second) for first, second in zip(first_words, second_words, strict=True) if first != second]
    if len(differences) != 1:
        return False
    first, second = differences[0]
    return first[0] == second[0] and difflib.SequenceMatcher(None, first, second).ratio() >= _MIN_TYPO_SIMILARITY


def infer_column(name: str, cells: Sequence[Any]) -> TypedColumn:
    """Infer the type of a column from all its cells. Each distinct cell is parsed once, on first use.

    Args:
        name: The name of the column. It appears in errors, and reveals dates that are stored as numbers.
        cells: Strings as they are written in a table, Python values, or `None`.

    Returns:
        The typed column.

    Examples:
        >>> infer_column("toxicity", ["0,25", "NA", "1,5e-3"]).values
        [0.25, None, 0.0015]
        >>> infer_column("date", ["Tue Oct 18 21:53:25 +0100 2011", "1950-03-01"]).to_numbers()
        [2011.0, 1950.0]
    """
    return TypedColumn(_ColumnSchema(name, cells), cells)
