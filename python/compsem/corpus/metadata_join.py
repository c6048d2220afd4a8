"""The join of a metadata table to the files that it describes."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from compsem.corpus.metadata import Table, TypedTable
from compsem.corpus.metadata_keys import select_consistent_cells
from compsem.errors import DataError

logger = logging.getLogger("compsem")


def _normalize_file_name(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().replace("\\", "/").removeprefix("./").lower()


def _list_file_keys(path: str) -> list[str]:
    """List the keys by which a table may name a file, the most specific first."""
    components = _normalize_file_name(path).split("/")
    subpaths = ["/".join(components[start:]) for start in range(len(components))]
    stems = [os.path.splitext(subpath)[0] for subpath in subpaths]
    uncompressed_stems = [os.path.splitext(stem)[0] for stem in stems if stem.endswith(".txt")]
    return subpaths + stems + uncompressed_stems


def _match_rows(file_keys: Sequence[list[str]], cells: Sequence[object]) -> list[list[int]]:
    """Find the rows that name each file, the most specific first."""
    rows_by_key = defaultdict(list)
    for row, cell in enumerate(cells):
        if cell is not None:
            rows_by_key[_normalize_file_name(cell)].append(row)
    matches = [[key for key in dict.fromkeys(keys) if key in rows_by_key] for keys in file_keys]
    # A less specific key is a second listing of a file only if it is no other file's best match.
    best_keys = {keys[0] for keys in matches if keys}
    return [
        [row for key in keys if key == keys[0] or key not in best_keys for row in rows_by_key[key]] for keys in matches
    ]


class FileNameJoin:
    """A left join of files with a table that names them, with or without their directory and suffix.

    Args:
        paths: The files of the corpus.
        table: The metadata.
        candidates: The columns that may hold file names.
        table_name: The table's name in messages.

    Attributes:
        match_count: Number of files that the best candidate names.
    """

    def __init__(self, paths: Sequence[str], table: Table, candidates: Sequence[str], table_name: str) -> None:
        self._paths = paths
        self._table = table
        self._table_name = table_name
        file_keys = [_list_file_keys(path) for path in paths]
        self._matches = {column: _match_rows(file_keys, table[column]) for column in candidates}
        self._match_counts = {
            column: len({rows[0] for rows in matches if rows}) for column, matches in self._matches.items()
        }
        self.match_count = max(self._match_counts.values(), default=0)

    def _select_key_column(self) -> str:
        if self.match_count == 0:
            example = os.path.basename(self._paths[0])
            raise DataError(
                f"{self._table_name}: no column of {list(self._matches)} holds the file names, such as {example!r}. "
                'To join on parts of the names, describe them, as in filename_pattern="{country}_{year}.txt" '
                "(--filename-pattern)."
            )
        columns = [column for column, count in self._match_counts.items() if count == self.match_count]
        first_rows = [[rows[:1] for rows in self._matches[column]] for column in columns]
        if any(rows != first_rows[0] for rows in first_rows):
            raise DataError(f"{self._table_name}: each of {columns} could name the files. Choose with key_column.")
        return columns[0]

    def join(self, skip_invalid: bool) -> TypedTable:
        """Find each file's row, and warn of files with no row or several.

        Args:
            skip_invalid: Whether the cells in which two rows of one file name differ become missing values.

        Returns:
            A row for each file, typed by the whole table.

        Raises:
            DataError: If no column names the files, several do so differently, or a file has conflicting rows
                and `skip_invalid` is false.
        """
        key_column = self._select_key_column()
        keys = self._table[key_column]
        matches = self._matches[key_column]
        same_name_matches = [
            [row for row in rows if _normalize_file_name(keys[row]) == _normalize_file_name(keys[rows[0]])]
            for rows in matches
        ]
        other_columns = {name: cells for name, cells in self._table.items() if name != key_column}
        joined, conflicts = select_consistent_cells(other_columns, same_name_matches)
        if conflicts:
            file_name = keys[matches[conflicts[0]][0]]
            cause = f"{self._table_name}: the file {file_name!r} is listed twice, and the two rows differ."
            if not skip_invalid:
                raise DataError(f"{cause} Keep one of them.")
            logger.warning("%s The cells that differ are missing for %d files.", cause, len(conflicts))
        elif duplicates := [rows for rows in matches if len(rows) > 1]:
            first_row, second_row = duplicates[0][:2]
            message = "%s lists %d files twice, such as %r and %r. The first of these rows is used."
            logger.warning(message, self._table_name, len(duplicates), keys[first_row], keys[second_row])
        if unmatched_paths := [path for path, rows in zip(self._paths, matches, strict=True) if not rows]:
            message = "%s has no row for %d files, such as %s."
            logger.warning(message, self._table_name, len(unmatched_paths), unmatched_paths[0])
        first_rows = TypedTable.from_table(self._table).select([rows[0] if rows else None for rows in matches])
        return TypedTable(first_rows.columns | joined.columns)
