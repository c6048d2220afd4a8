"""Files of word pairs with similarity ratings, as they are published and as spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from compsem.corpus.metadata import find_column
from compsem.corpus.readers.table_reader import NUMBER_PATTERN, SAMPLE_ROW_COUNT, TableRow, parse_number, read_rows
from compsem.errors import DataError, StrPath
from compsem.evaluate.datasets.records import TestSet, is_path, read_records, reject_file_options

_RATING_COLUMN = re.compile(
    r"sim(lex\d*|ilarity)?|(mean |average |gold |human )?(score|rating)|mean|average|human.*|gold|rel.*ness"
)
_INDEX_COLUMN = re.compile(r"#|no\.?|nr\.?|n|row|index|(pair.?|item.?)?id|item|pair|unnamed: 0")
_WORD_COLUMN = re.compile(r"(word|w|term)[ _]?[12ab]")
_POS_SUFFIX = re.compile(r"-[nvj]$")
_MISSING_VALUES = {"na", "n/a", "nan", "null", "inf", "-", "?", "#n/a", "#div/0!", "#value!", "#ref!"}


class Rating(NamedTuple):
    """Two words or sentences, and their rated similarity."""

    first: str
    second: str
    value: float


def read_listed_ratings(items: Iterable[Any], field_name: str) -> list[Rating]:
    """Convert `items` of two strings and a number. Error messages call each string `field_name`."""
    records = read_records(items, [field_name, field_name, "rating"])
    return [Rating(record.get_text(0), record.get_text(1), record.get_rating(2)) for record in records]


def read_ratings(path: TestSet, column: str | None = None, encoding: str = "utf-8") -> list[Rating]:
    """Read two words and a number from each row, below any comments, title and header.

    Args:
        path: A delimited file, or a list of `(word, word, rating)`.
        column: The name of the rating column. By default it is inferred from the header and the cells.
        encoding: The text encoding.

    Returns:
        One rating per row. Part-of-speech suffixes such as `-n` are removed if every word has one.

    Raises:
        DataError: If there is no rating, the rating column is ambiguous, or a row is malformed.
    """
    if not is_path(path):
        reject_file_options(column=column)
        return read_listed_ratings(path, "word")
    header, rows = _split_header(read_rows(path, encoding, _is_rated_pair), path)
    column_indices = _select_columns(header, rows, column, path)
    ratings = []
    for line_number, cells in rows:
        if cells == header:
            continue
        first, second, rating_cell = (get_cell(cells, index) for index in column_indices)
        value = parse_number(rating_cell)
        # A decimal comma in a comma-separated file leaves a number to the right of the last column.
        has_extra_number = len(header) >= 3 and any(map(NUMBER_PATTERN.fullmatch, cells[len(header) :]))
        if value is None or not first or not second or has_extra_number:
            raise DataError(
                f"{path}, line {line_number}: expected two words and a rating, but found {cells!r:.120}. "
                "Fix or remove the line."
            )
        ratings.append(Rating(first, second, value))
    if all(_POS_SUFFIX.search(rating.first) and _POS_SUFFIX.search(rating.second) for rating in ratings):
        return [Rating(first[:-2], second[:-2], value) for first, second, value in ratings]
    return ratings


def _is_rated_pair(cells: list[str]) -> bool:
    return len(cells) >= 3 and any(map(NUMBER_PATTERN.fullmatch, [cells[0], *cells[2:]]))


def _is_data_row(cells: list[str]) -> bool:
    """Tell data from a title or a header, which can contain numbers too: WordSim-353 numbers its raters."""
    if len(cells) < 3:
        return False
    if cells[2].lower() in _MISSING_VALUES:
        return True
    numbers = [cell for cell in cells if NUMBER_PATTERN.fullmatch(cell)]
    is_enumeration = numbers == [str(rater) for rater in range(1, len(numbers) + 1)]
    is_rater_header = is_enumeration and (len(numbers) > 2 or cells[0].lower() == "word")
    return 0 < len(numbers) < len(cells) and not is_rater_header


def _split_header(rows: list[TableRow], path: StrPath) -> tuple[list[str], list[TableRow]]:
    """Return the header, which is empty if there is none, and the rows below it."""
    data_start = next((index for index, row in enumerate(rows) if _is_data_row(row.cells)), None)
    if data_start is None:
        raise DataError(f"{path} contains no ratings. Each line needs two words and a number.")
    if data_start == 0:
        return [], rows
    # Every row below the first one of full width is data, even if its rating is invalid.
    width = len(rows[data_start].cells)
    header_index = next((index for index in range(data_start) if len(rows[index].cells) == width), data_start - 1)
    return rows[header_index].cells, rows[header_index + 1 :]


def get_cell(cells: list[str], index: int) -> str:
    """Return the cell at `index`, or `""` if the row ends before it."""
    return cells[index] if index < len(cells) else ""


def _select_columns(header: list[str], rows: list[TableRow], column: str | None, path: StrPath) -> tuple[int, int, int]:
    """Return the column indices of the two words and of the rating."""
    sample = [row.cells for row in rows[:SAMPLE_ROW_COUNT]]
    ((width, _),) = Counter(map(len, sample)).most_common(1)
    names = [get_cell(header, index).lower() for index in range(width)]
    numeric_indices = []
    text_indices = []
    for index, name in enumerate(names):
        number_count = sum(parse_number(get_cell(cells, index)) is not None for cells in sample)
        if 2 * number_count > len(sample):
            numeric_indices.append(index)
        elif not _INDEX_COLUMN.fullmatch(name):
            text_indices.append(index)

    word_indices = [index for index in text_indices if _WORD_COLUMN.fullmatch(names[index])]
    if len(word_indices) != 2:
        word_indices = text_indices[:2] if len(text_indices) >= 2 else [0, 1]
    first_index, second_index = word_indices
    if column is not None:
        return first_index, second_index, header.index(find_column(column, header, str(path)))
    for index in numeric_indices:
        if _RATING_COLUMN.fullmatch(names[index]):
            return first_index, second_index, index

    candidates = [index for index in numeric_indices if index > second_index]
    if not candidates:
        candidates = [index for index in numeric_indices if index not in word_indices]
    if len(candidates) > 1:
        raise DataError(
            f"{path}, line {rows[0].line_number}: several columns could be the rating. Name one with column "
            "(--column), under a header. If the file has commas between cells and as decimal marks, save it with "
            "semicolons or tabs."
        )
    return first_index, second_index, candidates[0] if candidates else 2
