"""Detection of a file's format, from its suffix or content."""

import csv
import json
import re
from contextlib import suppress

from compsem import _core
from compsem.corpus.readers.parquet import ParquetTable, import_parquet
from compsem.corpus.readers.sources import ReadOptions, Source, spool_to_file
from compsem.corpus.readers.xlsx import convert_to_csv
from compsem.errors import CompsemError, DataError

TEXT_FORMATS = ("text", "conllu")
TABLE_FORMATS = ("csv", "jsonl", "parquet")
MARKUP_FORMATS = ("xml", "html")
FORMATS = TEXT_FORMATS + TABLE_FORMATS + MARKUP_FORMATS

# The format of each table suffix. A workbook is converted to CSV when it is opened.
TABLE_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
}
CONLLU_SUFFIXES = (".conllu", ".conll", ".conllx", ".conllup", ".cupt")
_MARKUP_SUFFIXES = {
    ".xml": "xml",
    ".tei": "xml",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".sgml": "markup",
    ".sgm": "markup",
}
_UNSUPPORTED_SPREADSHEET_SUFFIXES = (".xls", ".ods")

_COLUMN_NAME = re.compile(r"(\w+([ .-]\w+)?)?")
_SAMPLE_ROW_COUNT = 20
_MAX_LISTED_FIELDS = 30


def detect_table_format(source: Source, options: ReadOptions, *, is_table: bool) -> str | None:
    """Detect the format of a file that may be a table.

    Args:
        source: The file.
        options: The reading options.
        is_table: Whether it is known to be a table. If not, content is inspected only for a stream.

    Returns:
        A value of `TABLE_SUFFIXES`, or `None` if the file is not a table.

    Raises:
        DataError: If it is a spreadsheet in an unsupported format.
    """
    is_unsupported = source.suffix in _UNSUPPORTED_SPREADSHEET_SUFFIXES
    suffix_format = TABLE_SUFFIXES.get(source.suffix)
    if (is_unsupported or suffix_format == "xlsx") and options.skip_invalid and not is_table:
        return None  # it is then skipped as a binary file
    if is_unsupported:
        raise DataError(f"{source.name} is a spreadsheet. Save it as .xlsx or CSV, and name its text_column.")
    if suffix_format or not (is_table or source.spool):
        return suffix_format
    head = _core.read_head(source.path, source.name, options)
    if head.startswith("PAR1") and "\0" in head:
        return "parquet"
    if re.match(r'\s*(\[\s*)?\{\s*"', head):
        return "jsonl"
    return "csv" if is_table or _looks_delimited(head) else None


def is_conllu(source: Source, options: ReadOptions) -> bool:
    """Return whether a file is CoNLL-U, by its suffix or else by its content."""
    if source.suffix in CONLLU_SUFFIXES:
        return True
    with suppress(CompsemError):  # reading reports an unreadable file
        return _core.is_conllu(_core.read_head(source.path, source.name, options))
    return False


def _looks_delimited(head: str) -> bool:
    """Check whether short names head two or more columns, and the following rows have as many cells."""
    lines = head.splitlines(keepends=True)
    for delimiter in ",;\t":
        try:
            rows = [row for row in csv.reader(lines, delimiter=delimiter) if row][:_SAMPLE_ROW_COUNT]
        except csv.Error:
            continue
        if len(rows) < 2:
            continue
        header, *records = rows
        if len(header) > 1 and all(map(_COLUMN_NAME.fullmatch, header)):
            complete_records = records[:-1] or records  # the last may be truncated
            return all(len(record) == len(header) for record in complete_records)
    return False


def _read_column_names(source: Source, options: ReadOptions) -> list[str]:
    """Read the columns of a table, or the fields of its first JSON record."""
    if source.format == "parquet":
        return ParquetTable(source.path, source.name).columns
    if source.format == "csv":
        return _core.read_column_names(source.path, source.name, options)
    head = _core.read_head(source.path, source.name, options).lstrip("[ \t\r\n")
    try:
        record, _ = json.JSONDecoder().raw_decode(head)
        return list(dict(record))
    except (ValueError, TypeError, RecursionError):
        return list(dict.fromkeys(re.findall(r'[{,]\s*"([^"\\]+)"\s*:', head)))[:_MAX_LISTED_FIELDS]


def open_table(source: Source, table_format: str, text_column: str | None) -> Source:
    """Prepare a file to be read as a table.

    Args:
        source: The file.
        table_format: A value of `TABLE_SUFFIXES`.
        text_column: The column that holds the text, if there is one.

    Returns:
        The source with its format and column. That of a workbook is a temporary CSV file.

    Raises:
        MissingExtraError: If the format needs a library that is not installed.
        DataError: If a workbook is invalid.
    """
    if table_format == "parquet":
        import_parquet()  # now, so that a memory budget accounts for it
    elif table_format == "xlsx":
        source = spool_to_file([convert_to_csv(source.path, source.name, text_column)], source.name)
        table_format = "csv"
    return source._replace(format=table_format, text_column=text_column or "")


def open_markup(source: Source, format: str | None, record_element: str, text_element: str | None) -> Source:
    """Prepare a file to be read as XML or HTML.

    Args:
        source: The file.
        format: One of `MARKUP_FORMATS`, or `None` to detect it.
        record_element: The element that is one record, or `""`.
        text_element: The element in a record that holds its text, or `None` if all of it is text.

    Returns:
        The source with its format and elements.
    """
    return source._replace(
        format=format or _MARKUP_SUFFIXES.get(source.suffix, "markup"),
        detects_format=format is None,
        record_element=record_element,
        text_column=text_element or "",
    )


def resolve_format(source: Source, format: str | None, text_column: str | None, options: ReadOptions) -> Source:
    """Decide how a file is read. A table is never read as plain text unless `format` requests it.

    The core recognizes markup in a file that this function leaves as plain text.

    Args:
        source: The file.
        format: One of `FORMATS`, or `None` to detect it.
        text_column: The column that holds the text, if the file is a table.
        options: The reading options.

    Returns:
        The source with its format and column.

    Raises:
        DataError: If the file is a table and `text_column` is `None`.
    """
    if format is None and text_column is None and source.name.endswith(".txt") and not source.spool:
        return source  # the common case, of which there may be a million
    if format in TEXT_FORMATS:
        return source._replace(format=format, detects_format=False)
    if format is None and text_column is None and source.suffix in CONLLU_SUFFIXES:
        return source._replace(format="conllu")
    if format in MARKUP_FORMATS or (format is None and source.suffix in _MARKUP_SUFFIXES):
        if text_column is not None:
            raise DataError(
                f"{source.name} is markup, not a table. Name the element that is one document with record_element "
                "(--record-element); text_column then names the element inside it that holds the text."
            )
        return open_markup(source, format, "", None)
    table_format = format or detect_table_format(source, options, is_table=text_column is not None)
    if table_format is None:
        return source
    source = open_table(source, table_format, text_column)
    if text_column is None:
        raise DataError(
            f"{source.name} is a table with the columns {_read_column_names(source, options)}. Name the one that "
            "holds the text: Corpus(path, text_column=...) or --text-column. If it describes the other files, pass it "
            'as metadata; if it is plain text, pass format="text".'
        )
    return source
