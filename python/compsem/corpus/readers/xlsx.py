"""Excel workbooks, through openpyxl. A sheet is converted to CSV, so that every table is read by the same rules."""

import csv
import datetime
import io
import itertools
import logging
import re
import statistics
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from compsem.errors import CompsemError, DataError, translate_os_errors
from compsem.runtime.validation import import_optional

logger = logging.getLogger("compsem")

_MAX_UNCOMPRESSED_BYTES = 1 << 30
_MAX_TITLE_ROWS = 50
_MAX_LISTED_CELLS = 5
_EXCEL_CELL_LIMIT = 32_767  # UTF-16 code units
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")


class _Row(NamedTuple):
    number: int  # 1-based, as Excel shows it
    cells: list[str]


def _decode_escapes(match: re.Match[str]) -> str:
    """Decode a run of UTF-16 code units, such as `_x000D_`."""
    return bytes.fromhex(re.sub("[_x]", "", match[0])).decode("utf-16-be", "replace").replace("\0", "")


def _format_cell(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time.min:
        return cell.date().isoformat()
    return _ESCAPES.sub(_decode_escapes, str(cell))


def _iter_rows(sheet: Any) -> Iterator[_Row]:
    """Yield the non-empty rows without trailing empty cells, of which a styled sheet may have a million."""
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        filled_indices = [index for index, cell in enumerate(row) if cell is not None]
        if filled_indices:
            yield _Row(number, list(map(_format_cell, row[: filled_indices[-1] + 1])))


def _has_column(row: _Row, column: str | None) -> bool:
    return bool(column) and (column or "").strip().lower() in (cell.strip().lower() for cell in row.cells)


def _select_sheet(workbook: Any, name: str, text_column: str | None) -> Any:
    """Select the only sheet that has `text_column`, or else the first that is not empty."""
    nonempty_sheets = []
    matching_sheets = []
    for sheet in workbook.worksheets:
        first_rows = list(itertools.islice(_iter_rows(sheet), _MAX_TITLE_ROWS))
        if first_rows:
            nonempty_sheets.append(sheet)
        if any(_has_column(row, text_column) for row in first_rows):
            matching_sheets.append(sheet)
    if len(matching_sheets) > 1:
        titles = [sheet.title for sheet in matching_sheets]
        raise DataError(f"{name} has the column {text_column!r} in the sheets {titles}. Save one sheet by itself.")
    return (matching_sheets or nonempty_sheets or workbook.worksheets)[0]


def _read_rows(path: str, name: str, text_column: str | None) -> list[_Row]:
    openpyxl = import_optional("openpyxl", "tables", f"The workbook {name}")
    with translate_os_errors(name), open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > _MAX_UNCOMPRESSED_BYTES:
                raise DataError(f"{name} unpacks to more than 1 GB. Save it as CSV (UTF-8).")
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return list(_iter_rows(_select_sheet(workbook, name, text_column)))
        except (CompsemError, MemoryError):
            raise
        except Exception as error:  # openpyxl propagates whatever its parsers raise
            raise DataError(f"{name} is not a valid workbook ({error!s:.80}). Save it again, or as CSV.") from None


def _get_table_width(rows: Sequence[_Row], text_column: str | None) -> int:
    """Return the width of the header: the first row with `text_column`, or else the first as wide as most rows."""
    first_rows = rows[:_MAX_TITLE_ROWS]
    if not first_rows:
        return 0
    header_widths = [len(row.cells) for row in first_rows if _has_column(row, text_column)]
    if header_widths:
        return max(header_widths)
    modal_width = statistics.mode([len(row.cells) for row in first_rows if len(row.cells) > 1] or [1])
    return next(len(row.cells) for row in first_rows if len(row.cells) >= modal_width)


def _warn_of_stray_cells(rows: Sequence[_Row], width: int, name: str) -> None:
    get_column_letter = import_optional("openpyxl.utils", "tables", "Reading a workbook").get_column_letter
    references = [
        f"{get_column_letter(column_number)}{row.number}"
        for row in rows
        for column_number, cell in enumerate(row.cells[width:], width + 1)
        if cell.strip()
    ]
    if references:
        examples = ", ".join(references[:_MAX_LISTED_CELLS])
        logger.warning("%s: ignored the cells to the right of the header (%d): %s.", name, len(references), examples)


def _is_truncated(cell: str) -> bool:
    if len(cell) < _EXCEL_CELL_LIMIT // 2:
        return False
    return _EXCEL_CELL_LIMIT in (len(cell), len(cell.encode("utf-16-le", "replace")) // 2)


def _warn_of_truncated_cells(rows: Sequence[_Row], name: str) -> None:
    row_numbers = [str(row.number) for row in rows if any(map(_is_truncated, row.cells))]
    if row_numbers:
        logger.warning(
            "%s: %d rows, such as %s, have a cell of 32,767 characters, which is where Excel truncates text. "
            "Use a row for each paragraph, or text files with the workbook as their metadata (--metadata).",
            name,
            len(row_numbers),
            ", ".join(row_numbers[:_MAX_LISTED_CELLS]),
        )


def convert_to_csv(path: str, name: str, text_column: str | None) -> bytes:
    """Convert one sheet of a workbook to CSV. Formulas are read as their saved values.

    Cells to the right of the header are dropped. They are reported in a warning, as are cells that Excel truncated.

    Args:
        path: The workbook.
        name: Its name in error messages.
        text_column: The column that identifies the sheet. With `None`, the first non-empty sheet is read.

    Returns:
        The CSV file's content, in UTF-8 with a byte order mark.

    Raises:
        MissingExtraError: If openpyxl is not installed.
        DataError: If the workbook is invalid or exceeds 1 GB, or several sheets have `text_column`.
    """
    rows = _read_rows(path, name, text_column)
    width = _get_table_width(rows, text_column)
    _warn_of_stray_cells(rows, width, name)
    _warn_of_truncated_cells(rows, name)
    if width * len(rows) > _MAX_UNCOMPRESSED_BYTES:
        raise DataError(f"{name} has {len(rows):,} rows of {width:,} cells. Clear the cells right of the table.")
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerows(row.cells[:width] + [""] * (width - len(row.cells)) for row in rows)
    return output.getvalue().encode("utf-8-sig", "replace")
