"""Parsers for the text of one table cell: numbers, dates and markers of missing values."""

import datetime
import functools
import re
from collections.abc import Collection

MISSING_MARKERS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "#NULL!", "<NA>", "NaN", "nan", "NaT", "NULL", "null"})
# These are legitimate categories in a column of text, and missing values in any other column.
PLACEHOLDERS = frozenset({"None", "none", "na", ".", "..", "-", "–", "—", "?", "#DIV/0!", "#NUM!", "#VALUE!"})

# ISO 3166-1 alpha-2, followed by common withdrawn and reserved codes and the continent code OC.
_REGION_CODES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA CC CD
CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF
GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN
KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA
NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI
SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI
VN VU WF WS YE YT ZA ZM ZW AN CS DD EL EU SU UK XK YU ZR OC
"""
_MIN_REGION_FRACTION = 0.9

# Leading zeros and very long digit strings mark identifiers, which stay text.
_INTEGER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})")
_NUMBER_TEMPLATE = (
    r"[+-]?(?:(?:0|[1-9][0-9]{{0,17}}|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,5}}|(?={mark}[0-9]))"
    r"(?:{mark}[0-9]+)?(?:[eE][+-]?[0-9]{{1,3}})?|[Ii]nf)"
)
_GROUP_SEPARATORS = " \u00a0\u202f\u2009'’"
_NUMBER_PATTERNS = {
    ".": re.compile(_NUMBER_TEMPLATE.format(mark=r"\.", group="," + _GROUP_SEPARATORS)),
    ",": re.compile(_NUMBER_TEMPLATE.format(mark=",", group="." + _GROUP_SEPARATORS)),
}
_TO_ASCII_DIGITS = str.maketrans("０１２３４５６７８９．，－\u2212", "0123456789.,--")
_NUMBER_TRANSLATIONS = {
    ".": str.maketrans("", "", "," + _GROUP_SEPARATORS),
    ",": str.maketrans(",", ".", "." + _GROUP_SEPARATORS),
}

_TIME = re.compile(
    r"(?:T|(?<=/[0-9]{4}):|(?<![0-9]))([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AaPp]\.?[Mm]\b\.?)?)"
    r" ?(Z|UTC|GMT|[A-Z]{1,3}T\b)? ?([+-][0-9]{2}(?::?[0-9]{2})?)?(?: \([A-Za-z ]+\))?"
)
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2,
}  # fmt: skip
_FULL_YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
_QUARTER = re.compile(r"([12][0-9]{3})[ /-]?Q([1-4])|Q([1-4])[ /-]?([12][0-9]{3})", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"([0-9]{1,2})([./-]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})\b")
_COMPACT_DATE = re.compile(r"(1[5-9]|20)[0-9]{6}(T?[0-9]{4}([0-9]{2})?Z?)?")
_DECIMAL_FRACTION = re.compile(r"[+-]?[0-9]+[.,][0-9]+")
_MAX_DATE_LENGTH = 80
_CACHE_SIZE = 1 << 17


def has_region_codes(column_name: str, spellings: Collection[str]) -> bool:
    """Check whether a column holds two-letter country or continent codes, in which `NA` is a value.

    Args:
        column_name: The name of the column.
        spellings: Its distinct cells, without the markers of missing values.

    Returns:
        Whether `NA` means Namibia or North America.
    """
    if not all(len(spelling) == 2 and spelling.isalpha() for spelling in spellings):
        return False
    if re.search(r"countr|iso|nation|continent", column_name, re.IGNORECASE):
        return True
    codes = set(_REGION_CODES.split())
    match_count = sum(spelling.upper() in codes for spelling in spellings)
    return match_count > 0 and match_count >= _MIN_REGION_FRACTION * len(spellings)


def parse_number(text: str, decimal_mark: str = ".") -> int | float:
    """Parse a number with an optional exponent and thousands separators.

    Args:
        text: The cell, without padding.
        decimal_mark: `"."` or `","`. The other character may separate thousands.

    Returns:
        An `int` if `text` has only digits, and otherwise a `float`.

    Raises:
        ValueError: If `text` is not a number, or is an identifier such as `007`.
    """
    if _INTEGER.fullmatch(text):
        return int(text)
    if not text.isascii():
        text = text.translate(_TO_ASCII_DIGITS)
    if not _NUMBER_PATTERNS[decimal_mark].fullmatch(text):
        raise ValueError(f"{text!r} is not a number")
    return float(text.translate(_NUMBER_TRANSLATIONS[decimal_mark]))


def parse_date(text: str, day_first: bool = False) -> datetime.datetime:
    """Parse a date with a four-digit year, and an optional time and UTC offset.

    Args:
        text: The cell, without padding. A year, month or quarter gives its first day.
        day_first: Whether `01/02/2024` is in February.

    Returns:
        The date and time, which is timezone-aware if `text` has an offset.

    Raises:
        ValueError: If `text` is not such a date.
    """
    if len(text) > _MAX_DATE_LENGTH:
        raise ValueError("The text is too long for a date")
    if _COMPACT_DATE.fullmatch(text):
        time_digits = text[8:].removeprefix("T")
        return datetime.datetime.fromisoformat(f"{text[:8]}T{time_digits or '00'}")
    if text[4:5] == "-":
        try:
            return datetime.datetime.fromisoformat(text)
        except ValueError:
            pass
    # dateutil takes about 50 µs for a cell. Days and times repeat, so they are parsed and cached separately.
    time_match = _TIME.search(text)
    if time_match is None:
        return _parse_day(text, day_first)
    day = _parse_day(f"{text[: time_match.start()]} {text[time_match.end() :]}".strip(), day_first)
    clock, zone_name, offset = time_match.groups()
    return datetime.datetime.combine(day, _parse_clock(clock), _parse_zone(zone_name, offset))


def has_day_order(text: str) -> bool:
    """Return whether `text` starts with a date such as `01/02/2024`, whose day may be first or second."""
    return _NUMERIC_DATE.match(text.strip()) is not None


def has_two_digit_year(text: str) -> bool:
    """Return whether `text` starts with a date such as `3/4/45`, whose century is unknown."""
    return re.match(r"[0-9]{1,2}([./-])([0-9]{1,2}|[A-Za-z]{3})\1[0-9]{2}\b", text) is not None


def _parse_with_dateutil(text: str, day_first: bool) -> datetime.datetime:
    from dateutil import parser

    try:
        # The default supplies the omitted month and day.
        parsed: datetime.datetime = parser.parse(
            text, default=datetime.datetime(1, 1, 1), dayfirst=day_first, ignoretz=True
        )
    except (ArithmeticError, IndexError, TypeError) as error:
        raise ValueError(str(error)) from None
    return parsed


@functools.lru_cache(_CACHE_SIZE)
def _parse_day(text: str, day_first: bool) -> datetime.datetime:
    if quarter := _QUARTER.fullmatch(text):
        year = int(quarter[1] or quarter[4])
        return datetime.datetime(year, 3 * int(quarter[2] or quarter[3]) - 2, 1)
    years = _FULL_YEAR.findall(text)
    if len(years) != 1 or _DECIMAL_FRACTION.fullmatch(text):
        raise ValueError(f"{text!r} is not a date with one four-digit year")
    numeric_date = _NUMERIC_DATE.match(text)
    parsed = _parse_with_dateutil(text, day_first and numeric_date is not None)
    # dateutil swaps an impossible day and month, but a column has one order.
    is_swapped = numeric_date is not None and int(numeric_date[1]) != (parsed.day if day_first else parsed.month)
    if is_swapped or parsed.year != int(years[0]):
        raise ValueError(f"{text!r} is not a date with day_first={day_first}")
    return parsed


@functools.lru_cache(_CACHE_SIZE)
def _parse_clock(text: str) -> datetime.time:
    try:
        return datetime.time.fromisoformat(text)
    except ValueError:
        return _parse_with_dateutil(text, day_first=False).time()


@functools.lru_cache(_CACHE_SIZE)
def _parse_zone(name: str | None, offset: str | None) -> datetime.tzinfo | None:
    if offset is not None:
        return datetime.time.fromisoformat(f"00:00{offset}").tzinfo
    if name is None:
        return None
    return datetime.timezone(datetime.timedelta(hours=_ZONE_HOURS.get(name, 0)))


def parse_day_count(text: str, epoch: datetime.datetime, units_per_day: int) -> datetime.datetime:
    """Parse a date that is stored as a number, such as an Excel serial or a Unix timestamp.

    Args:
        text: The number.
        epoch: The date that 0 denotes.
        units_per_day: 1 for days, or 86,400 for seconds.

    Returns:
        The date and time.

    Raises:
        ValueError: If `text` is not a number, or the date is out of range.
    """
    try:
        seconds = float(text.replace(",", ".")) * 86_400 / units_per_day
        return epoch + datetime.timedelta(seconds=round(seconds, 3))
    except OverflowError as error:
        raise ValueError(str(error)) from None
