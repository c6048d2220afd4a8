"""Conditions on typed metadata columns."""

import datetime
import difflib
import functools
import logging
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from compsem.corpus.cell_parsers import MISSING_MARKERS, has_day_order, parse_date, parse_number
from compsem.corpus.column_types import TypedColumn, infer_column
from compsem.corpus.type_inference import ColumnKind, Interpretation
from compsem.errors import UsageError

logger = logging.getLogger("compsem")

_ORDER_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_BOOLEAN_OPERANDS = {
    **dict.fromkeys(["true", "t", "yes", "1"], True),
    **dict.fromkeys(["false", "f", "no", "0"], False),
}
_MAX_YEAR = 9999
_MAX_SUGGESTION_CANDIDATES = 10_000

# Reduces a cell's value to the precision of an operand, such as a date to its year.
type _Projection = Callable[[Any], Any]


@dataclass(frozen=True)
class ComparisonFilter:
    """A condition with one of the operators `!=`, `<`, `<=`, `>` and `>=`.

    Attributes:
        operator: The operator.
        operand: Its right-hand side. Dates are compared at its precision: by year, month, day or time.
    """

    operator: str
    operand: str

    def __repr__(self) -> str:
        return f"{self.operator}{self.operand}"


def parse_conditions(expressions: Iterable[str]) -> list[dict[str, object]]:
    """Parse expressions such as `party=Whig` and `date>=1945`.

    Args:
        expressions: The values of `--where`. Several `=` for one column are alternatives.

    Returns:
        Arguments for successive calls of `Corpus.filter`. Exclusions precede bounds, so that an excluded cell
        need not be a number or a date.

    Raises:
        UsageError: If an expression has no column or operator.
    """
    equalities: dict[str, list[str]] = {}
    exclusions: list[dict[str, object]] = []
    bounds: list[dict[str, object]] = []
    for expression in expressions:
        match = re.fullmatch(r"(.+?)([!<>]=|[=<>])(.*)", expression, re.DOTALL)
        if match is None:
            raise UsageError(f"--where takes COLUMN=VALUE, or the same with !=, <, <=, > or >=; not {expression!r}.")
        column_name, symbol, operand = match.groups()
        if symbol == "=":
            equalities.setdefault(column_name, []).append(operand)
        elif symbol == "!=":
            exclusions.append({column_name: ComparisonFilter(symbol, operand)})
        else:
            bounds.append({column_name: ComparisonFilter(symbol, operand)})
    return [dict(equalities), *exclusions, *bounds]


def _identity(value: Any) -> Any:
    return value


_get_year = operator.attrgetter("year")
_get_month = operator.attrgetter("year", "month")
_get_day = operator.attrgetter("year", "month", "day")


def _get_local_time(value: datetime.date) -> datetime.datetime:
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    return datetime.datetime.combine(value, datetime.time.min)


def _get_instant(value: datetime.date) -> datetime.datetime:
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value
    return _get_local_time(value).replace(tzinfo=datetime.UTC)


def _parse_date_in_any_format(text: str, interpretation: Interpretation) -> datetime.datetime:
    """Parse an operand in the column's format, or in another one that is unambiguous by itself."""
    if not has_day_order(text) or any(map(has_day_order, interpretation.values)):
        for parse in (interpretation.parse, parse_date):
            with suppress(ValueError):
                date: datetime.datetime = parse(text)
                return date
    column = infer_column("operand", [text])
    if column.kind is not ColumnKind.DATE:
        raise ValueError(f"{text!r} is not a date")
    return _get_local_time(column.values[0])  # an ambiguous operand raises DataError, which is a ValueError


def _parse_date_operand(text: str, interpretation: Interpretation) -> tuple[_Projection, Any]:
    with suppress(ValueError):
        if (year := parse_number(text)) <= _MAX_YEAR:
            return _get_year, year
    date = _parse_date_in_any_format(text, interpretation)
    if date.tzinfo:
        projection: _Projection = _get_instant
    elif ":" in text or date.time() != datetime.time.min:
        projection = _get_local_time
    elif re.fullmatch(r"[0-9]{4}[/-]?[0-9]{1,2}|([0-9]{1,2}|[A-Za-z]+)[ ,./-]+[0-9]{4}", text):
        projection = _get_month
    else:
        projection = _get_day
    return projection, projection(date)


def _parse_operand(operand: object, interpretation: Interpretation) -> tuple[_Projection, Any]:
    """Convert an operand to a column's type, or raise `ValueError`."""
    text = str(operand).strip()
    if interpretation.kind is ColumnKind.DATE:
        return _parse_date_operand(text, interpretation)
    if interpretation.kind is ColumnKind.BOOLEAN and text.lower() in _BOOLEAN_OPERANDS:
        return _identity, _BOOLEAN_OPERANDS[text.lower()]
    if interpretation.kind is ColumnKind.NUMBER:
        # A decimal point is a decimal point, whatever the column's convention is.
        parsers = [interpretation.parse] if "," in text else []
        for parse in [*parsers, int, float]:
            with suppress(ValueError):
                return _identity, parse(text)
        return _identity, parse_number(text, decimal_mark=",")
    return _identity, interpretation.parse(text)


def _match_bound(column: TypedColumn, bound: ComparisonFilter) -> list[bool]:
    ordered = column.to_ordered()
    compare = _ORDER_OPERATORS[bound.operator]

    def match(interpretation: Interpretation) -> list[bool] | None:
        try:
            projection, limit = _parse_operand(bound.operand, interpretation)
        except ValueError:
            return None
        matches = {text for text, value in interpretation.values.items() if compare(projection(value), limit)}
        return [spelling in matches for spelling in ordered.spellings]

    mask = ordered.evaluate(match)
    if mask is None:
        expected = "a year or an unambiguous date such as 1945-05-08" if ordered.kind is ColumnKind.DATE else "a number"
        raise UsageError(f"{column.name}{bound} needs {expected}, because the column holds {ordered.kind.value}s.")
    return mask


def _find_equal_spellings(
    spellings: set[str], operands: Iterable[object], interpretation: Interpretation
) -> Iterator[Collection[str]]:
    """Yield the spellings that equal each operand."""
    missing_spellings = {spelling for spelling in spellings if spelling not in interpretation.values}

    @functools.cache
    def build_index(projection: _Projection) -> dict[Any, list[str]]:
        index: dict[Any, list[str]] = {}
        for spelling in spellings - missing_spellings:
            index.setdefault(projection(interpretation.values[spelling]), []).append(spelling)
        return index

    for operand in operands:
        text = "" if operand is None else str(operand).strip()
        # NA is a value among country codes, even if no cell has it.
        if text in missing_spellings or (text in MISSING_MARKERS and text != "NA"):
            yield missing_spellings
            continue
        try:
            projection, value = _parse_operand(text, interpretation)
        except ValueError:
            yield ()
        else:
            yield build_index(projection).get(value, ())


def _warn_of_unmatched(column: TypedColumn, operands: Iterable[object]) -> None:
    """Warn of operands that match nothing, since a typo would silently drop documents."""
    spellings = {key: text for key, text in zip(column.keys, column.spellings, strict=True) if isinstance(key, str)}
    candidates = list(spellings)[:_MAX_SUGGESTION_CANDIDATES]
    for operand in operands:
        if isinstance(operand, str) and operand and infer_column(column.name, [operand]).kind is not ColumnKind.NUMBER:
            similar = difflib.get_close_matches(operand.casefold(), candidates, n=1, cutoff=0.8)
            suggestion = f" Did you mean {spellings[similar[0]]!r}?" if similar else ""
            logger.warning("No document has %s=%s.%s", column.name, operand, suggestion)


def evaluate_condition(column: TypedColumn, condition: object) -> list[bool]:
    """Test each cell of a column against a condition.

    Args:
        column: The column.
        condition: A value, a collection of values, a `ComparisonFilter`, or a predicate. A predicate receives
            the typed values, and is not called for missing ones.

    Returns:
        Whether each cell meets the condition.

    Raises:
        DataError: If the result depends on an ambiguous cell, or a bound meets a cell that has no order.
        UsageError: If a bound does not have the column's type.
    """
    if callable(condition):
        values = column.cells if column.kind is ColumnKind.TEXT else column.values
        return [key is not None and bool(condition(value)) for key, value in zip(column.keys, values, strict=True)]
    is_exclusion = False
    if isinstance(condition, ComparisonFilter):
        if condition.operator in _ORDER_OPERATORS:
            return _match_bound(column, condition)
        is_exclusion = True
        condition = condition.operand
    operands = condition if isinstance(condition, Collection) and not isinstance(condition, str) else [condition]
    spellings = set(column.spellings)
    matches = column.evaluate(lambda interpretation: list(_find_equal_spellings(spellings, operands, interpretation)))
    equal_spellings = set[str]().union(*matches)
    mask = [(spelling in equal_spellings) != is_exclusion for spelling in column.spellings]
    column.warn_of_similar_values()
    unmatched_operands = [operand for operand, equal in zip(operands, matches, strict=True) if not equal]
    if unmatched_operands and any(mask):
        _warn_of_unmatched(column, unmatched_operands)
    return mask
