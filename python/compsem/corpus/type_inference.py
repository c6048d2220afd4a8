"""Inference of a column's type from its distinct cells."""

import datetime
import enum
import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from compsem.corpus.cell_parsers import (
    MISSING_MARKERS,
    PLACEHOLDERS,
    has_region_codes,
    parse_date,
    parse_day_count,
    parse_number,
)

_EXCEL_EPOCH = datetime.datetime(1899, 12, 30)
_UNIX_EPOCH = datetime.datetime(1970, 1, 1)
_DATE_WORDS = frozenset({"date", "datum", "fecha", "day", "when", "datetime", "created", "published", "posted"})
_TIMESTAMP_WORDS = _DATE_WORDS | {"time", "timestamp", "utc", "epoch"}
_MAX_YEAR = 2200
# R, SAS and Stata count days from 1970 or 1960. Above this value they would denote dates after 2041.
_MAX_AMBIGUOUS_SERIAL = 30_000
_MAX_EXCEL_SERIAL = 80_000
_MIN_COMPACT_DATE = 10_000_000
# Unix timestamps between 1973 and 2128, in seconds.
_MIN_TIMESTAMP = 1e8
_MAX_TIMESTAMP = 5e9
_MAX_EXACT_INTEGER = 2**53
_FINAL_PUNCTUATION = re.compile(r"(?<=[^\W\d_]) ?[.,;]$")  # after a letter, so that the tags "." and "," differ
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class ColumnKind(enum.Enum):
    """The type of a column's values."""

    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "Boolean"
    TEXT = "text"


@dataclass(frozen=True)
class Interpretation:
    """One consistent way to parse every cell of a column.

    Attributes:
        kind: The type of the values.
        description: The name of the format in error messages.
        parse: Parses one cell, or raises `ValueError`.
        values: The value of each distinct spelling. Spellings of missing values are absent.
    """

    kind: ColumnKind
    description: str
    parse: Callable[[str], Any]
    values: dict[str, Any]


def _parse_text(text: str) -> str | float:
    """Remove differences of letter case, width, spacing and final punctuation. A plain number sorts as a number."""
    normalized = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return float(normalized) if _PLAIN_NUMBER.fullmatch(normalized) else _FINAL_PUNCTUATION.sub("", normalized)


def _parse_boolean(text: str) -> bool:
    lowercase = text.lower()
    if lowercase not in ("true", "false"):
        raise ValueError(f"{text!r} is not a Boolean")
    return lowercase == "true"


def _try_format(
    kind: ColumnKind, description: str, parse: Callable[[str], Any], spellings: Iterable[str]
) -> list[Interpretation]:
    """Parse all `spellings` in one format. The result is empty if any of them fails."""
    values = {}
    for spelling in spellings:
        text = spelling.strip()
        if text not in MISSING_MARKERS and text not in PLACEHOLDERS:
            try:
                values[spelling] = parse(text)
            except ValueError:
                return []
    return [Interpretation(kind, description, parse, values)] if values else []


def _unify_numbers(interpretation: Interpretation) -> Interpretation:
    """Convert all values to `int` if each is integral, and otherwise to `float`."""
    floats = [value for value in interpretation.values.values() if isinstance(value, float)]
    if not floats:
        return interpretation
    is_integral = all(value.is_integer() and abs(value) < _MAX_EXACT_INTEGER for value in floats)
    convert = int if is_integral else float
    return replace(interpretation, values={text: convert(value) for text, value in interpretation.values.items()})


def _unify_dates(interpretation: Interpretation) -> Interpretation:
    """Make all values comparable: dates if none has a time, and timezone-aware if any is."""
    values = interpretation.values
    if any(value.tzinfo for value in values.values()):
        values = {text: value if value.tzinfo else value.replace(tzinfo=datetime.UTC) for text, value in values.items()}
    elif all(value.time() == datetime.time.min for value in values.values()):
        values = {text: value.date() for text, value in values.items()}
    return replace(interpretation, values=values)


def _may_have_decimal_comma(spellings: Collection[str]) -> bool:
    """Check for a comma, or for a point that may separate thousands, as in `950` and `1.234`."""
    if any("," in spelling for spelling in spellings):
        return True
    has_point = any("." in spelling for spelling in spellings)
    return has_point and any(len(spelling) == 3 and spelling.isdigit() for spelling in spellings)


def infer_scalars(spellings: Collection[str]) -> list[Interpretation]:
    """Interpret a column as numbers or Booleans.

    Args:
        spellings: The distinct cells.

    Returns:
        No interpretation if the column is of another type, and two if it is ambiguous, as `1,234` is.
    """
    candidates = _try_format(ColumnKind.NUMBER, "numbers with a decimal point", parse_number, spellings)
    if not candidates or _may_have_decimal_comma(spellings):
        parse = functools.partial(parse_number, decimal_mark=",")
        candidates += _try_format(ColumnKind.NUMBER, "numbers with a decimal comma", parse, spellings)
    if len(candidates) == 2 and candidates[0].values == candidates[1].values:
        candidates.pop()
    if candidates:
        return [_unify_numbers(candidate) for candidate in candidates]
    return _try_format(ColumnKind.BOOLEAN, "Booleans", _parse_boolean, spellings)


def _infer_dates(spellings: Collection[str]) -> list[Interpretation]:
    candidates = _try_format(ColumnKind.DATE, "dates with the month first", parse_date, spellings)
    short_prefixes = (re.match(r"\s*[0-9]{1,2}([./-]) ?[0-9]{1,2}\1", spelling) for spelling in spellings)
    separators = {match[1] for match in short_prefixes if match}
    if separators:
        parse = functools.partial(parse_date, day_first=True)
        day_first = _try_format(ColumnKind.DATE, "dates with the day first", parse, spellings)
        # No locale writes the month first with dots.
        if day_first and separators == {"."}:
            candidates = day_first
        elif day_first and (not candidates or candidates[0].values != day_first[0].values):
            candidates += day_first
    return [_unify_dates(candidate) for candidate in candidates]


def _parse_year_month(text: str) -> datetime.datetime:
    if not re.fullmatch(r"(1[5-9]|20)[0-9]{4}", text):
        raise ValueError(f"{text!r} is not a year and month")
    return datetime.datetime(int(text[:4]), int(text[4:]), 1)


def _infer_encoded_dates(column_name: str, numbers: Interpretation) -> list[Interpretation]:
    """Reinterpret numbers that encode dates. Except for `19390112`, only the column's name reveals them."""
    minimum = min(numbers.values.values())
    maximum = max(numbers.values.values())
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", column_name)}

    def try_dates(description: str, parse: Callable[[str], Any]) -> list[Interpretation]:
        return [_unify_dates(dates) for dates in _try_format(ColumnKind.DATE, description, parse, numbers.values)]

    def try_day_counts(description: str, epoch: datetime.datetime, units_per_day: int = 1) -> list[Interpretation]:
        return try_dates(description, functools.partial(parse_day_count, epoch=epoch, units_per_day=units_per_day))

    if maximum <= _MAX_YEAR:
        return [numbers]
    has_date_name = not words.isdisjoint(_DATE_WORDS)
    may_be_compact = minimum >= _MIN_COMPACT_DATE or (has_date_name and maximum >= _MIN_COMPACT_DATE)
    if may_be_compact and (dates := try_dates("compact dates", _parse_compact_date)):
        return dates
    if words & (_DATE_WORDS | {"month", "yearmonth", "period"}) and (dates := try_dates("months", _parse_year_month)):
        return dates
    if words & _TIMESTAMP_WORDS:
        for units_per_second in (1, 1000):
            if minimum / units_per_second >= _MIN_TIMESTAMP and maximum / units_per_second <= _MAX_TIMESTAMP:
                return try_day_counts("Unix timestamps", _UNIX_EPOCH, 86_400 * units_per_second) or [numbers]
    if has_date_name and maximum > _MAX_EXCEL_SERIAL:
        # An invalid or unknown format, such as 19390100 or 390112, must not be compared with a year as a number.
        return [_infer_text(column_name, [*numbers.values])]
    if has_date_name:
        serials = try_day_counts("Excel serial dates", _EXCEL_EPOCH)
        if serials and maximum > _MAX_AMBIGUOUS_SERIAL:
            return serials
        return [numbers, *serials, *try_day_counts("days since 1970", _UNIX_EPOCH)]
    return [numbers]


def _parse_compact_date(text: str) -> datetime.datetime:
    """Parse `19390112`, which pandas writes as `19390112.0` in a column with missing values."""
    return parse_date(text.removesuffix(".0"))


def find_missing_text(column_name: str, spellings: Collection[str]) -> set[str]:
    """Find the markers of missing values in a column of text.

    Args:
        column_name: The name of the column.
        spellings: Its distinct cells.

    Returns:
        The missing spellings. `NA` is not among them if the column holds country codes.
    """
    missing = {spelling for spelling in spellings if spelling.strip() in MISSING_MARKERS}
    na_spellings = {spelling for spelling in missing if spelling.strip() == "NA"}
    if na_spellings and has_region_codes(column_name, [text.strip() for text in spellings if text not in missing]):
        return missing - na_spellings
    return missing


def _infer_text(column_name: str, spellings: Collection[str]) -> Interpretation:
    missing = find_missing_text(column_name, spellings)
    values = {spelling: _parse_text(spelling) for spelling in spellings if spelling not in missing}
    return Interpretation(ColumnKind.TEXT, "text", _parse_text, values)


def infer_interpretations(
    column_name: str, spellings: Collection[str], scalars: list[Interpretation]
) -> list[Interpretation]:
    """Find every plausible interpretation of a column.

    Args:
        column_name: The name of the column.
        spellings: Its distinct cells.
        scalars: The result of `infer_scalars(spellings)`.

    Returns:
        One interpretation, or several if the column is ambiguous.
    """
    if len(scalars) == 1 and scalars[0].kind is ColumnKind.NUMBER:
        return _infer_encoded_dates(column_name, scalars[0])
    return scalars or _infer_dates(spellings) or [_infer_text(column_name, spellings)]
