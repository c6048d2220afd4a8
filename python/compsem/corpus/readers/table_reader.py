"""Readers of small tables that are not corpora: test sets, labels and annotations.

`read_columns` reads a table that has a header, with the reader that corpora use. `read_rows` reads the published test
sets that this reader rejects: those without a header, with ragged rows, or with spaces between the cells.
"""

import csv
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from compsem.corpus.metadata import find_column
from compsem.corpus.readers.file_source import FileSource, read_table
from compsem.corpus.readers.formats import detect_table_format, open_table
from compsem.corpus.readers.sources import (
    ReadOptions,
    find_sources,
    read_lines,
    resolve_encoding,
)
from compsem.errors import DataError, StrPath, UsageError

NUMBER_PATTERN = re.compile(r"[-+−]?(\d+([.,．]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
SAMPLE_ROW_COUNT = 200  # rows from which a table's delimiter and column types are inferred

# In order of preference, since a comma may also be a decimal mark. `None` splits at runs of whitespace.
_DELIMITERS = ("\t", ";", "|", ",", None)
_PADDING = ' \t,;|"'
_TO_ASCII_NUMBER = str.maketrans(",．−", "..-")

type RecordPredicate = Callable[[list[str]], bool]


class TableRow(NamedTuple):
    """A row of a delimited file: its 1-based line number, and its trimmed cells without trailing empty ones."""

    line_number: int
    cells: list[str]


@dataclass(frozen=True)
class ColumnTable:
    """The records of a table with a header, by column.

    Attributes:
        name: The file name, for error messages.
        text_column: The entry of `text_columns` that the header contains.
        texts: The cells of that column, untrimmed.
        columns: The cells of every other column. Those of a delimited file are trimmed strings.
        line_numbers: The 1-based line on which each record starts, or its row index in a Parquet file.
    """

    name: str
    text_column: str
    texts: list[str]
    columns: dict[str, list[Any]]
    line_numbers: list[int]

    def get_column(self, column: str) -> list[Any]:
        """Get the cells of a column other than the text column.

        Args:
            column: The column name. Letter case and padding are ignored.

        Returns:
            One cell per record.

        Raises:
            DataError: If the table has no such column.
        """
        return self.columns[find_column(column, list(self.columns), self.name)]


def read_columns(
    path: StrPath, text_columns: Sequence[str], *, encoding: str = "utf-8", quoting: bool = True
) -> ColumnTable:
    """Read a CSV, TSV, JSON Lines, Parquet or Excel table that has a header.

    Args:
        path: One file, which may be compressed. An unknown suffix is resolved from the content.
        text_columns: Candidate names of the text column, in order of preference. The header is the row that contains
            one of them, below any title.
        encoding: The text encoding.
        quoting: Whether a double quote encloses a cell. If false, it is an ordinary character.

    Returns:
        The table, without blank rows and repeated headers.

    Raises:
        DataError: If no candidate column exists, or a record is malformed.
        UsageError: If `path` matches several files.
    """
    options = ReadOptions(resolve_encoding(encoding), quoting=quoting)
    sources, _ = find_sources([path])
    if len(sources) != 1:
        raise UsageError(f"path must name one table, but {os.fspath(path)} matches {len(sources)} files.")
    file_format = detect_table_format(sources[0], options, is_table=True) or "csv"
    errors = []
    for text_column in text_columns:
        try:
            source = open_table(sources[0], file_format, text_column)
            texts = list(FileSource([source], options).iter_texts())
            line_numbers, columns, _ = read_table(source, options)
        except DataError as error:
            errors.append(error)
        else:
            return ColumnTable(source.name, text_column, texts, columns, line_numbers.tolist())
    # A malformed record under an existing column is more informative than another candidate's absence.
    raise next((error for error in errors if "no column" not in str(error)), errors[0])


def read_rows(path: StrPath, encoding: str, is_record: RecordPredicate) -> list[TableRow]:
    """Read a delimited file whose header is optional, with one row per line.

    The delimiter is the first of tab, semicolon, bar, comma and whitespace that yields at least half as many records
    as the best one. A statistical sniffer cannot decide this, since `cup;mug;7,5` is equally regular with a comma.

    Args:
        path: The file, which may be compressed.
        encoding: The text encoding.
        is_record: Whether a row's cells are a valid record of the expected table.

    Returns:
        All rows, including any title and header, except blank rows and `#` comments.

    Raises:
        DataError: If the file cannot be decoded.
    """
    lines = {number: line for number, line in enumerate(read_lines(path, encoding), 1) if line.strip(_PADDING)}
    delimiter = _select_delimiter(list(lines.values())[:SAMPLE_ROW_COUNT], is_record)
    rows = (TableRow(line_number, split_cells(line, delimiter)) for line_number, line in lines.items())
    return [row for row in rows if row.cells and not _is_comment(row.cells, is_record)]


def split_cells(line: str, delimiter: str | None) -> list[str]:
    """Split one line into cells.

    Args:
        line: The line. Double quotes enclose a cell that contains the delimiter.
        delimiter: One character, or `None` for runs of whitespace.

    Returns:
        The trimmed cells, without trailing empty ones.
    """
    if delimiter is None:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        cells = [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def parse_number(cell: str) -> float | None:
    """Parse a number that may have a decimal comma or full-width digits.

    Args:
        cell: A trimmed cell.

    Returns:
        The value, or `None` if the cell is not a finite number.
    """
    if not NUMBER_PATTERN.fullmatch(cell):
        return None
    value = float(cell.translate(_TO_ASCII_NUMBER))
    return value if math.isfinite(value) else None


def _select_delimiter(lines: list[str], is_record: RecordPredicate) -> str | None:
    record_counts = {
        delimiter: sum(is_record(split_cells(line, delimiter)) for line in lines) for delimiter in _DELIMITERS
    }
    best_count = max(record_counts.values())
    return next(delimiter for delimiter, count in record_counts.items() if 2 * count >= best_count)


def _is_comment(cells: list[str], is_record: RecordPredicate) -> bool:
    """Tell a comment such as `# word1 word2 score` from a record that starts with a hashtag such as `#metoo`."""
    if not cells[0].startswith("#"):
        return False
    is_hashtag = bool(cells[0][1:2].strip())
    return not (is_hashtag and is_record(cells))
