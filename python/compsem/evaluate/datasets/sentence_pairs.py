"""Sentence pairs with similarity ratings, as in the STS Benchmark and SICK."""

import csv
import re
import statistics
from typing import NamedTuple

from compsem.corpus.metadata import find_column
from compsem.corpus.readers.sources import read_lines
from compsem.corpus.readers.table_reader import SAMPLE_ROW_COUNT, TableRow, parse_number
from compsem.errors import DataError, StrPath
from compsem.evaluate.datasets.ratings import Rating, get_cell, read_listed_ratings
from compsem.evaluate.datasets.records import TestSet, is_path, reject_file_options

_DELIMITERS = ("\t", ";", "|", ",")  # in order of preference, since sentences contain commas
_MAX_PHRASE_WORDS = 3
_SENTENCE_COLUMN = re.compile(r"(sentence|sent|text|s)[ _]?[12ab]")
_RATING_COLUMN = re.compile(r"(.*[ _])?(score|rating|similarity)|sim|label|gold|relatedness")
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_CELL_WITH_QUOTED_TABS = re.compile(r'( *"(?:[^"]|"")*" *|[^\t]*)\t')


class _Table(NamedTuple):
    header: list[str]
    rows: list[TableRow]

    def get_sample(self, index: int) -> list[str]:
        """Return the first cells of the column at `index`."""
        return [get_cell(row.cells, index) for row in self.rows[:SAMPLE_ROW_COUNT]]

    def list_columns(self, *, numeric: bool) -> list[int]:
        """Return the indices of the columns that mostly contain numbers, or of the other non-empty ones."""
        width = statistics.median_low(len(row.cells) for row in self.rows[:SAMPLE_ROW_COUNT])
        return [index for index in range(width) if any(self.get_sample(index)) and self._is_numeric(index) == numeric]

    def _is_numeric(self, index: int) -> bool:
        sample = self.get_sample(index)
        return 2 * sum(parse_number(cell) is not None for cell in sample) > len(sample)


def is_sentence_file(path: StrPath, encoding: str) -> bool:
    """Check whether a file rates pairs of texts that are mostly longer than a phrase."""
    table = _read_table(path, encoding)
    sentence_indices = _find_sentence_columns(table) if table.rows else []
    word_counts = [statistics.median(len(cell.split()) for cell in table.get_sample(i)) for i in sentence_indices]
    return len(word_counts) == 2 and min(word_counts) > 1 and max(word_counts) > _MAX_PHRASE_WORDS


def read_sentence_pairs(source: TestSet, column: str | None = None, encoding: str = "utf-8") -> list[Rating]:
    """Read two sentences and a number from each row, below any title and header.

    Args:
        source: A delimited file, or a list of `(sentence, sentence, rating)`.
        column: The name of the rating column. By default it is inferred from the header and the cells.
        encoding: The text encoding.

    Returns:
        One rating per row.

    Raises:
        DataError: If there is no rating, the rating column is ambiguous, or a row is malformed.
    """
    if not is_path(source):
        reject_file_options(column=column)
        return read_listed_ratings(source, "sentence")
    table = _read_table(source, encoding)
    sentence_indices = _find_sentence_columns(table) if table.rows else []
    if len(sentence_indices) < 2:
        raise DataError(f"{source} contains no rated sentences. Each row needs two sentences and a number.")
    rating_index = _find_rating_column(table, sentence_indices, column, source)
    ratings = []
    for line_number, cells in table.rows:
        first, second = (get_cell(cells, index) for index in sentence_indices)
        value = parse_number(get_cell(cells, rating_index))
        # An unquoted delimiter inside a sentence leaves a cell to the right of the last column.
        if value is None or not first or not second or (table.header and any(cells[len(table.header) :])):
            raise DataError(
                f"{source}, line {line_number}: expected two sentences and a rating, but found {cells!r:.120}. "
                "Fix or remove the line."
            )
        ratings.append(Rating(first, second, value))
    return ratings


def _is_rated_pair(cells: list[str]) -> bool:
    number_count = sum(parse_number(cell) is not None for cell in cells)
    return number_count >= 1 and sum(map(bool, cells)) - number_count >= 2


def _split_tab_rows(lines: list[str]) -> list[TableRow]:
    """Split at tabs, except at those inside quotation marks in a row that would otherwise be too wide.

    The published files do not quote, and have sentences that start or end with an unmatched quotation mark.
    """
    quoted_rows = [_CELL_WITH_QUOTED_TABS.findall(f"{line}\t") for line in lines]
    width = statistics.median_high([len(cells) for cells in quoted_rows if len(cells) > 1] or [1])
    rows = []
    for line_number, (line, quoted_cells) in enumerate(zip(lines, quoted_rows, strict=True), 1):
        is_quoted = len(quoted_cells) == width and _is_rated_pair(list(map(_remove_quotes, quoted_cells)))
        cells = map(str.strip, quoted_cells if is_quoted else line.split("\t"))
        rows.append(TableRow(line_number, list(map(_remove_quotes, cells))))
    return rows


def _remove_quotes(cell: str) -> str:
    match = _QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _split_rows(lines: list[str], delimiter: str) -> list[TableRow]:
    if delimiter == "\t":
        return _split_tab_rows(lines)
    rows = []
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            rows.append(TableRow(reader.line_num, [cell.strip() for cell in cells]))
    except csv.Error:  # an unclosed quote, which the caller reports as a malformed row
        rows.append(TableRow(reader.line_num, ['"']))
    return rows


def _read_table(path: StrPath, encoding: str) -> _Table:
    lines = read_lines(path, encoding)
    record_counts = {
        delimiter: sum(_is_rated_pair(row.cells) for row in _split_rows(lines[:SAMPLE_ROW_COUNT], delimiter))
        for delimiter in _DELIMITERS
    }
    delimiter = next(key for key, count in record_counts.items() if 2 * count >= max(record_counts.values()))
    rows = [row for row in _split_rows(lines, delimiter) if any(row.cells)]
    rows = [row for row in rows if _is_rated_pair(row.cells) or not row.cells[0].startswith("#")]
    data_start = next((index for index, row in enumerate(rows) if _is_rated_pair(row.cells)), len(rows))
    # Every row below the first one with three cells is data, even if its rating is invalid.
    header_index = next((index for index in range(data_start) if sum(map(bool, rows[index].cells)) >= 3), None)
    if header_index is None or data_start == len(rows):
        return _Table([], rows[data_start:])
    header = rows[header_index].cells
    return _Table(header, [row for row in rows[header_index + 1 :] if row.cells != header])


def _find_sentence_columns(table: _Table) -> list[int]:
    """Return the two columns that the header names, or else the two with the most text."""
    indices = [index for index, name in enumerate(table.header) if _SENTENCE_COLUMN.fullmatch(name.lower())]
    if len(indices) == 2:
        return indices
    indices = table.list_columns(numeric=False)
    return sorted(sorted(indices, key=lambda index: sum(map(len, table.get_sample(index))))[-2:])


def _find_rating_column(table: _Table, sentence_indices: list[int], column: str | None, path: StrPath) -> int:
    if column is not None:
        return table.header.index(find_column(column, table.header, str(path)))
    candidates = table.list_columns(numeric=True)
    named = [index for index in candidates if _RATING_COLUMN.fullmatch(get_cell(table.header, index).lower())]
    nonempty = sorted({*candidates, *sentence_indices, *table.list_columns(numeric=False)})
    adjacent_positions = (nonempty.index(sentence_indices[0]) - 1, nonempty.index(sentence_indices[1]) + 1)
    adjacent = [index for index in candidates if nonempty.index(index) in adjacent_positions]
    candidates = named or adjacent or candidates
    has_empty_column = len(nonempty) < len(table.rows[0].cells)  # which may be that of the ratings
    if len(candidates) > 1 or (has_empty_column and not named):
        candidates = [index for index in candidates if not _is_row_number(table.get_sample(index))]
    if len(candidates) != 1:
        raise DataError(
            f"{path}, line {table.rows[0].line_number}: it is not clear which column is the rating. "
            "Name it with column (--column), under a header."
        )
    return candidates[0]


def _is_row_number(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
