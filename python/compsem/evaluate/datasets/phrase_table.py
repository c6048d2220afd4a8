"""Tables of phrases with ratings or labels: which columns contain words, and which contain values."""

import re
from collections import Counter
from typing import NamedTuple

from compsem.corpus.readers.table_reader import SAMPLE_ROW_COUNT, TableRow, parse_number, read_rows
from compsem.errors import DataError, StrPath

_KIND_ALIASES = {"adjectivenouns": "adjective_noun", "compoundnouns": "noun_noun", "verbobjects": "verb_object"}
_LABEL_VALUES = {
    **dict.fromkeys(["y", "yes", "true", "metaphorical"], 1.0),
    **dict.fromkeys(["n", "no", "false", "literal"], 0.0),
}
_KIND_COLUMN = "type"
_IGNORED_COLUMN = re.compile(
    r"participant.*|annotator|rater|group|hilo|count|notes?|comments?|(pair.?|item.?|sentence.?)?id|#|index|"
)
_RATING_COLUMN = re.compile(r"input|rating|score|similarity|compositionality")
_NUMBERED_PHRASE_COLUMN = re.compile(r"phrase.?\d")
_PHRASE_SET_KEYWORD = re.compile("metaphor|compositional|landmark|phrase")
_WORD_COLUMN_ORDERS = [
    ("verb", "subject", "object", "landmark"),
    ("verb", "noun", "landmark"),
    ("subject", "verb", "object"),
    ("adjective", "noun"),
]
_POS_SUFFIX = re.compile(r"[-_][jnv]$")

Words = tuple[str, ...]


class PhraseRecord(NamedTuple):
    """One row of a table.

    Attributes:
        words: The words of all word columns, without part-of-speech suffixes.
        values: The ratings, or 1 for a metaphor and 0 for a literal phrase.
        kind: The phrase type, if the table has a `type` column.
        line_number: The 1-based line.
    """

    words: Words
    values: list[float]
    kind: str | None
    line_number: int


class PhraseTable(NamedTuple):
    """A table of phrases.

    Attributes:
        header: The column names in lowercase, or an empty list.
        records: At least one row.
        has_multiword_cells: Whether every row has a cell of several words.
    """

    header: list[str]
    records: list[PhraseRecord]
    has_multiword_cells: bool


def read_phrase_table(path: StrPath, encoding: str) -> PhraseTable:
    """Read the words and values of each row, below any title and header.

    Args:
        path: A delimited file.
        encoding: The text encoding.

    Returns:
        The table.

    Raises:
        DataError: If no row has words and a value, or a row is malformed.
    """
    header, rows = _split_header(read_rows(path, encoding, _is_record), path)
    width = len(rows[0].cells)
    names = header if len(header) == width else ["word"] * width
    word_indices, value_indices = _classify_columns(names, rows)
    records = []
    for line_number, cells in rows:
        if [cell.lower() for cell in cells] == header:
            continue
        values = _parse_values(cells, value_indices) if len(cells) == width else None
        if not values or not all(cells[index] for index in word_indices):
            raise DataError(
                f"{path}, line {line_number}: expected {width} cells with words and a rating or label, but found "
                f"{cells!r:.120}. Fix or remove the line."
            )
        words = tuple(_POS_SUFFIX.sub("", word) for index in word_indices for word in cells[index].split())
        kind = None
        if _KIND_COLUMN in names:
            kind_cell = cells[names.index(_KIND_COLUMN)].lower()
            kind = _KIND_ALIASES.get(kind_cell, kind_cell)
        records.append(PhraseRecord(words, values, kind, line_number))
    has_multiword_cells = all(len(record.words) > len(word_indices) for record in records)
    return PhraseTable(header, records, has_multiword_cells)


def resembles_phrase_table(path: StrPath, encoding: str) -> bool:
    """Check whether a file that `read_phrase_table` rejects was meant to contain phrases rather than word pairs.

    Args:
        path: A delimited file.
        encoding: The text encoding.

    Returns:
        Whether its header names phrases, or its first records all have at least four words.
    """
    rows = [row.cells for row in read_rows(path, encoding, _is_record)[:20]]
    if any(_PHRASE_SET_KEYWORD.search(" ".join(cells).lower()) for cells in rows[:3]):
        return True
    word_counts = [
        sum(len(cell.split()) for cell in cells if parse_number(cell) is None) for cells in filter(_is_record, rows)
    ]
    return min(word_counts, default=0) >= 4


def _parse_value(cell: str) -> float | None:
    if cell.lower() in _LABEL_VALUES:
        return _LABEL_VALUES[cell.lower()]
    return parse_number(cell)


def _parse_values(cells: list[str], indices: list[int]) -> list[float] | None:
    """Parse the cells at `indices`, or return `None` if any is invalid."""
    values = [value for index in indices if (value := _parse_value(cells[index])) is not None]
    return values if len(values) == len(indices) else None


def _is_record(cells: list[str]) -> bool:
    # A cell such as "old dog 2" means that a decimal comma was taken for the delimiter.
    has_split_number = any(re.search(r"\s\d+$", cell) for cell in cells)
    return len(cells) >= 2 and not has_split_number and any(_parse_value(cell) is not None for cell in cells)


def _split_header(rows: list[TableRow], path: StrPath) -> tuple[list[str], list[TableRow]]:
    """Return the lowercase header, or an empty list, and the rows from the first record of the most common width."""
    record_widths = {index: len(row.cells) for index, row in enumerate(rows) if _is_record(row.cells)}
    if not record_widths:
        raise DataError(f"{path} contains no rated phrases. Each line needs their words, and a number or a label.")
    ((width, _),) = Counter(record_widths.values()).most_common(1)
    data_start = next(index for index, record_width in record_widths.items() if record_width == width)
    if _is_label_header(rows[data_start], rows[data_start + 1 :], width):
        return [cell.lower() for cell in rows[data_start].cells], rows[data_start + 1 :]
    previous_cells = [cell.lower() for cell in rows[data_start - 1].cells] if data_start else []
    is_header = len(previous_cells) == width or "compositionality" in previous_cells
    return previous_cells if is_header else [], rows[data_start:]


def _is_label_header(row: TableRow, later_rows: list[TableRow], width: int) -> bool:
    """Check whether `metaphorical` in a row is a column name. It is a label only if other rows spell labels so too."""
    cells = [cell.lower() for cell in row.cells]
    if "metaphorical" not in cells or not later_rows or len(later_rows[0].cells) != width:
        return False
    index = cells.index("metaphorical")
    later_labels = {later.cells[index].lower() for later in later_rows if len(later.cells) == width}
    return "literal" not in later_labels and later_rows[0].cells[index].lower() != "metaphorical"


def _classify_columns(names: list[str], rows: list[TableRow]) -> tuple[list[int], list[int]]:
    """Return the indices of the word columns, in phrase order, and of the value columns."""
    sample = [row.cells for row in rows[:SAMPLE_ROW_COUNT] if len(row.cells) == len(names)]
    word_indices = []
    value_indices = []
    for index, name in enumerate(names):
        column = [cells[index] for cells in sample]
        if _IGNORED_COLUMN.fullmatch(name) or name == _KIND_COLUMN or not any(column):
            continue
        if 2 * sum(_parse_value(cell) is not None for cell in column) > len(column):
            value_indices.append(index)
        else:
            word_indices.append(index)
    rating_indices = [index for index in value_indices if _RATING_COLUMN.fullmatch(names[index])]
    return _order_word_columns(word_indices, names), rating_indices or value_indices


def _order_word_columns(word_indices: list[int], names: list[str]) -> list[int]:
    """Select and order the word columns by their names, if those are informative."""
    index_by_name = {names[index]: index for index in word_indices}
    numbered_names = sorted(filter(_NUMBERED_PHRASE_COLUMN.match, index_by_name))
    if numbered_names:
        are_unique = all(names.count(name) == 1 for name in numbered_names)
        if are_unique and len(numbered_names) > 1:
            return [index_by_name[name] for name in numbered_names]
        return word_indices
    for order in _WORD_COLUMN_ORDERS:
        if all(name in index_by_name for name in order):
            return [index_by_name[name] for name in order]
    return word_indices
