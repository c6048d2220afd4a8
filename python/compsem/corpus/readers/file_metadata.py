"""The metadata of a corpus of files: its own columns, the fields of its file names, and a joined table."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compsem.corpus.metadata import Table, TypedTable
from compsem.corpus.metadata_join import FileNameJoin
from compsem.corpus.metadata_keys import ColumnJoin, KeyColumns, have_same_name, parse_key_columns
from compsem.corpus.readers.file_source import FileSource
from compsem.corpus.readers.filename_pattern import FilenamePattern
from compsem.corpus.readers.sources import Source
from compsem.corpus.summary import Summary
from compsem.errors import DataError

logger = logging.getLogger("compsem")


class MatchedFiles(NamedTuple):
    """The files that match a pattern, a row of fields for each, and a summary of the files that were skipped."""

    sources: list[Source]
    fields: Table
    summary: Summary


@dataclass(frozen=True)
class MetadataTable:
    """A table to join.

    Attributes:
        name: Its name in messages.
        columns: Its cells.
        key_column: The argument of `Corpus`.
    """

    name: str
    columns: Table
    key_column: KeyColumns | None


def match_file_names(sources: Sequence[Source], pattern: FilenamePattern, skip_invalid: bool) -> MatchedFiles:
    """Parse the name of each file. Files without the pattern's suffix are left out, with a warning.

    Args:
        sources: The files.
        pattern: The pattern.
        skip_invalid: Whether to drop and report any other file whose name does not match.

    Returns:
        The matching files and their fields.

    Raises:
        DataError: If no file matches, or one does not and `skip_invalid` is false.
    """
    matched_sources = []
    rows = []
    problems = []
    other_names = []
    for source in sources:
        if not pattern.accepts_suffix(source.logical_path):
            other_names.append(source.name)
        elif (row := pattern.parse(source.logical_path)) is not None:
            matched_sources.append(source)
            rows.append(row)
        else:
            problems.append(f"{source.name}: the name does not match filename_pattern")
    if not rows:
        example = os.path.basename(sources[0].name)
        raise DataError(f"No file name matches filename_pattern {pattern.pattern!r}. The first is {example!r}.")
    if problems and not skip_invalid:
        raise DataError(
            f"{problems[0]} {pattern.pattern!r}. Correct the pattern, "
            'or drop such files with on_error="skip" (--on-error skip).'
        )
    if other_names:
        message = "Left out %d files without the suffix of filename_pattern, such as %s."
        logger.warning(message, len(other_names), other_names[0])
    summary = Summary(skipped=len(problems), problems=tuple(problems))
    return MatchedFiles(matched_sources, pattern.build_table(rows), summary)


def build_metadata(files: FileSource, file_fields: Table, table: MetadataTable | None) -> TypedTable:
    """Combine all metadata of a corpus.

    Args:
        files: The files.
        file_fields: A row for each file, or no columns.
        table: The table to join, if there is one.

    Returns:
        A row for each record. A column whose name is taken gets the suffix `_file` or `_metadata`.

    Raises:
        DataError: If `table` has no key that matches the corpus.
    """
    file_indices = files.get_file_indices()
    fields = dict(files.read_metadata()) if files.has_records else {}
    for name, cells in file_fields.items():
        fields[f"{name}_file" if name in fields else name] = [cells[index] for index in file_indices]
    record_columns = TypedTable.from_table(fields).columns
    columns = {} if files.has_records else TypedTable.from_table(files.read_metadata()).columns
    if table is None:
        return TypedTable(columns | record_columns)

    joined, keys = _join_table(files, file_indices, fields, table)
    joined_columns = {}
    for name, column in joined.columns.items():
        field = next((field for field in keys if keys[field] == name and have_same_name(field, name)), None)
        if field is not None:
            joined_columns[name] = record_columns[field]  # it has a value even for a record without a row
        else:
            joined_columns[f"{name}_metadata" if name in record_columns else name] = column
    return TypedTable(columns | record_columns | joined_columns)


def _join_table(
    files: FileSource, file_indices: Sequence[int], fields: Table, table: MetadataTable
) -> tuple[TypedTable, dict[str, str]]:
    """Return the row of each record, and the column of each key field. There are none in a join on file names."""
    requested_keys = None
    name_columns = list(table.columns)
    if table.key_column is not None:
        requested_keys = parse_key_columns(table.key_column, list(table.columns), table.name)
        name_columns = [column for field, column in requested_keys if field is None and len(requested_keys) == 1]
    name_join = FileNameJoin(files.paths, table.columns, name_columns, table.name)

    if fields and 2 * name_join.match_count <= len(files.sources):
        column_join = ColumnJoin(fields, table.columns, table.name)
        if requested_keys is None:
            keys = column_join.detect_keys({})
        else:
            keys = {} if name_join.match_count else column_join.resolve_keys(requested_keys)
        if keys:
            return column_join.join(keys), keys
        if not name_join.match_count:
            raise DataError(
                f"{table.name}: no column of {list(table.columns)} holds the file names or the values of "
                f"{list(fields)}. Choose the keys with key_column (--key-column FIELD=COLUMN)."
            )
    if not name_columns and requested_keys:
        raise DataError(
            f"{table.name}: key_column names fields or several columns, but the files have no fields. "
            'Take them from the file names, as in filename_pattern="{country}_{year}.txt".'
        )
    return name_join.join(files.options.skip_invalid).select(file_indices), {}
