"""The join of a metadata table to records that have columns already, such as the fields of their file names."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from compsem.corpus.metadata import Table, TypedTable, find_column
from compsem.errors import DataError, UsageError

logger = logging.getLogger("compsem")

type KeyColumns = str | Sequence[str] | Mapping[str, str]
type _Key = tuple[str | None, ...]

_INTEGER = re.compile(r"0*([0-9]+?)(\.0+)?")
# Small integers occur in unrelated columns, so they identify a column only if this fraction of the records match.
_MIN_NUMERIC_COVERAGE = 0.5


def _normalize_cells(cells: Sequence[object]) -> list[str | None]:
    """Remove differences of letter case, width, padding and number format. An empty cell is `None`."""

    @cache
    def normalize_text(text: str) -> str | None:
        normalized = unicodedata.normalize("NFKC", text).strip().casefold()
        integer = _INTEGER.fullmatch(normalized)
        return integer[1] if integer else normalized or None

    return [None if cell is None else normalize_text(str(cell)) for cell in cells]


def have_same_name(field: str, column: str) -> bool:
    """Return whether two column names are equal apart from letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", field).casefold() == re.sub(r"[\W_]", "", column).casefold()


def parse_key_columns(key_column: KeyColumns, columns: Sequence[str], table_name: str) -> list[tuple[str | None, str]]:
    """Parse the argument `key_column`.

    Args:
        key_column: Column names, `"FIELD=COLUMN"` strings, or a mapping from fields to columns.
        columns: The names of the table's columns.
        table_name: The table's name in messages.

    Returns:
        Each key's field, or `None` if it is to be detected, and its entry of `columns`.

    Raises:
        UsageError: If `key_column` is empty or has another type.
        DataError: If a column does not exist.
    """
    if isinstance(key_column, Mapping):
        return [(field, find_column(column, columns, table_name)) for field, column in key_column.items()]
    entries = [key_column] if isinstance(key_column, str) else key_column
    if not isinstance(entries, Sequence) or not entries:
        raise UsageError(f"key_column is {key_column!r}, expected a column name, a list of names or a dict.")
    keys: list[tuple[str | None, str]] = []
    for entry in entries:
        if isinstance(entry, str) and "=" in entry and entry not in columns:
            field, _, column = entry.partition("=")
            keys.append((field, find_column(column, columns, table_name)))
        else:
            keys.append((None, find_column(entry, columns, table_name)))
    return keys


class ColumnJoin:
    """A left join of the records' fields with a table.

    Args:
        fields: The columns that the records have.
        table: The metadata table.
        table_name: Its name in messages.
    """

    def __init__(self, fields: Table, table: Table, table_name: str) -> None:
        self._table = table
        self._table_name = table_name
        self._written_fields = fields
        self._fields = {name: _normalize_cells(cells) for name, cells in fields.items()}
        self._columns = {name: _normalize_cells(cells) for name, cells in table.items()}
        self._values = {name: set(cells) - {None} for name, cells in self._columns.items()}

    def _compute_coverage(self, field: str, column: str) -> float:
        """Compute the fraction of records whose `field` occurs in `column`."""
        cells = self._fields[field]
        return sum(map(self._values[column].__contains__, cells)) / max(len(cells), 1)

    def _select_pair(self, pairs: Sequence[tuple[str, str]]) -> tuple[str, str] | None:
        """Select the (field, column) pair with the most common values. Equal names break a tie."""
        scores = {pair: (self._compute_coverage(*pair), have_same_name(*pair)) for pair in pairs}
        best_score = max(scores.values(), default=(0, False))
        if best_score[0] == 0:
            return None
        first, *others = (pair for pair in pairs if scores[pair] == best_score)
        for field, column in others:
            if self._fields[field] != self._fields[first[0]] or self._columns[column] != self._columns[first[1]]:
                raise DataError(
                    f"{self._table_name}: the key could be {'='.join(first)} or {field}={column}. "
                    "Choose with key_column (--key-column FIELD=COLUMN)."
                )
        return first

    def _index_rows(self, columns: Sequence[str]) -> dict[_Key, list[int]]:
        rows_by_key = defaultdict(list)
        for row, key in enumerate(zip(*(self._columns[column] for column in columns), strict=True)):
            if None not in key:
                rows_by_key[key].append(row)
        return rows_by_key

    def _format_key(self, fields: Iterable[str], record: int) -> str:
        """Return the values of `fields` in `record` as they are written, for a message."""
        return repr(tuple(self._written_fields[field][record] for field in fields))

    def _is_numeric(self, field: str) -> bool:
        return all(cell is None or cell.isdigit() for cell in self._fields[field])

    def detect_keys(self, known_keys: Mapping[str, str]) -> dict[str, str]:
        """Find the column that holds the values of each field, until the keys identify the table's rows.

        Args:
            known_keys: The column of each field that is already known to be a key.

        Returns:
            A column for each key field. It is empty if no column holds the values of any.

        Raises:
            DataError: If several columns fit a field equally well.
        """

        def get_priority(field: str) -> tuple[bool, bool]:
            return not any(have_same_name(field, column) for column in self._columns), self._is_numeric(field)

        keys = dict(known_keys)
        for field in sorted((field for field in self._fields if field not in keys), key=get_priority):
            is_unique = bool(keys) and all(len(rows) == 1 for rows in self._index_rows(list(keys.values())).values())
            columns = [column for column in self._columns if column not in keys.values()]
            named_columns = [column for column in columns if have_same_name(field, column)]
            if is_unique and known_keys:
                break
            if is_unique or (named_columns and self._is_numeric(field)):
                columns = named_columns
            if pair := self._select_pair([(field, column) for column in columns]):
                is_doubtful = self._is_numeric(field) and self._compute_coverage(*pair) < _MIN_NUMERIC_COVERAGE
                if named_columns or not is_doubtful:
                    keys[field] = pair[1]
        return keys

    def resolve_keys(self, requested_keys: Sequence[tuple[str | None, str]]) -> dict[str, str]:
        """Complete the result of `parse_key_columns` with the field that each column holds.

        Args:
            requested_keys: Each key's field or `None`, and its column.

        Returns:
            A column for each key field. Further keys are detected if these do not identify the table's rows.

        Raises:
            DataError: If a field does not exist, or a column holds the values of no field or of several.
        """
        keys: dict[str, str] = {}
        for field, column in requested_keys:
            if field is None:
                pair = self._select_pair([(name, column) for name in self._fields if name not in keys])
                if pair is None:
                    raise DataError(
                        f"{self._table_name}: the key_column {column!r} holds neither the file names "
                        f"nor the values of one of the fields {list(self._fields)}."
                    )
                field = pair[0]
            keys[find_column(field, list(self._fields), "key_column")] = column
        return self.detect_keys(keys)

    def join(self, keys: Mapping[str, str]) -> TypedTable:
        """Find each record's row, and warn of records with no row or several.

        Args:
            keys: A column for each key field.

        Returns:
            A row for each record. Where the rows of one key conflict, the cell is missing.

        Raises:
            DataError: If no record has a row.
        """
        description = ", ".join(f"{field}={column}" for field, column in keys.items())
        logger.info("%s is joined on %s.", self._table_name, description)
        rows_by_key = self._index_rows(list(keys.values()))
        record_keys = list(zip(*(self._fields[field] for field in keys), strict=True))
        unmatched_records = [record for record, key in enumerate(record_keys) if key not in rows_by_key]
        if len(unmatched_records) == len(record_keys):
            raise DataError(
                f"{self._table_name}: no row matches the corpus on {description}. "
                "Choose the keys with key_column (--key-column FIELD=COLUMN)."
            )
        if unmatched_records:
            message = "%s has no row for %d records, such as %s (joined on %s)."
            example = self._format_key(keys, unmatched_records[0])
            logger.warning(message, self._table_name, len(unmatched_records), example, description)
        matches = [rows_by_key.get(key, []) for key in record_keys]
        joined, conflicts = select_consistent_cells(self._table, matches)
        if conflicts:
            logger.warning(
                "%s has conflicting rows for %d records, such as %s (joined on %s). The cells that differ are missing.",
                self._table_name,
                len(conflicts),
                self._format_key(keys, conflicts[0]),
                description,
            )
        return joined


def select_consistent_cells(table: Table, matches: Sequence[Sequence[int]]) -> tuple[TypedTable, list[int]]:
    """Select a row of a table for each record.

    Args:
        table: The table.
        matches: The indices of each record's rows.

    Returns:
        The cells on which each record's rows agree, typed by the whole of `table`, and the indices of the records
        whose rows conflict.
    """
    first_rows = [rows[0] if rows else None for rows in matches]
    records_by_first_row = defaultdict(list)
    for record, rows in enumerate(matches):
        if len(rows) > 1:
            records_by_first_row[rows[0]].append(record)
    conflicts = set()
    columns = {}
    for name, column in TypedTable.from_table(table).columns.items():
        selected_rows = first_rows.copy()
        for records in records_by_first_row.values():
            if len(set(_normalize_cells([table[name][row] for row in matches[records[0]]]))) > 1:
                conflicts.update(records)
                for record in records:
                    selected_rows[record] = None
        columns[name] = column.select(selected_rows)
    return TypedTable(columns), sorted(conflicts)
