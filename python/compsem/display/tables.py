"""Export of results as CSV files and data frames."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from compsem.display.pages import isolate_text
from compsem.errors import StrPath
from compsem.runtime.validation import import_optional
from compsem.storage.atomic_write import write_lines

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if isinstance(cell, str) and (cell.startswith(_FORMULA_PREFIXES) or cell.lstrip().startswith(_FORMULA_PREFIXES)):
        return f"'{cell}"
    return cell


class TabularResult(ABC):
    """A result that converts to a table."""

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """Return the table's rows, each as a mapping from column name to value."""

    def to_frame(self) -> Any:
        """Convert the rows to a data frame.

        Returns:
            A `pandas.DataFrame`.

        Raises:
            MissingExtraError: If pandas is not installed.
        """
        return import_optional("pandas", None, "A data frame").DataFrame(self.rows())

    def to_csv(self, path: StrPath) -> None:
        """Write the rows as CSV, in which no cell is a spreadsheet formula.

        Args:
            path: The file to write.

        Raises:
            FileError: If `path` cannot be written.
        """
        write_csv(self.rows(), path)


class Table[Record: tuple[Any, ...]](TabularResult):
    """Rows in long format. Iterating and indexing give named tuples, in which a missing value is `None`.

    Args:
        columns: The field names of the records.
        records: The rows.

    Attributes:
        columns: The names of the columns.
    """

    def __init__(self, columns: Sequence[str], records: Iterable[Record]) -> None:
        self.columns = list(columns)
        self._records = list(records)

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records)

    def __getitem__(self, index: int) -> Record:
        return self._records[index]

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows, each as a mapping from column name to value."""
        return [dict(zip(self.columns, record, strict=True)) for record in self._records]

    def to_frame(self) -> Any:
        """Convert the rows to a `pandas.DataFrame`, which has the columns even if there is no row.

        Raises:
            MissingExtraError: If pandas is not installed.
        """
        return super().to_frame().reindex(columns=self.columns)


def write_csv(rows: list[dict[str, Any]], path: StrPath) -> None:
    """Write `rows` under a header, as UTF-8 with the byte order mark that Excel needs."""
    text = io.StringIO()
    writer = csv.writer(text)
    if rows:
        writer.writerow(map(_escape_formula, rows[0].keys()))
    for row in rows:
        writer.writerow(map(_escape_formula, row.values()))
    write_lines(["\ufeff", text.getvalue()], path)


def format_csv_cells(cells: Iterable[object]) -> str:
    """Format `cells` as one CSV row without its terminator, in which no cell is a spreadsheet formula."""
    text = io.StringIO()
    csv.writer(text).writerow(map(_escape_formula, cells))
    return text.getvalue().removesuffix("\r\n")


def rename_duplicate_columns(names: Iterable[str], reserved_names: Iterable[str]) -> list[str]:
    """Return a user's column `names`, with the prefix `metadata_` on those that are among `reserved_names`."""
    original_names = list(names)
    reserved = set(reserved_names)
    used_names = reserved.union(original_names)
    new_names = []
    for original_name in original_names:
        name = original_name
        while original_name in reserved and name in used_names:
            name = f"metadata_{name}"
        used_names.add(name)
        new_names.append(name)
    return new_names


def render_table(caption: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Render a plain HTML table for a notebook. All text is escaped, and floats have three decimals."""

    def render_row(tag: str, cells: Iterable[object]) -> str:
        texts = (f"{cell:.3f}" if isinstance(cell, float) else isolate_text(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(render_row("td", row) for row in rows)
    head = render_row("th", header)
    return f"<table><caption>{isolate_text(caption)}</caption><thead>{head}</thead><tbody>{body}</tbody></table>"
