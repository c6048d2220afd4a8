"""Construction of text sources from the arguments of `Corpus`."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from compsem import _core
from compsem.corpus.metadata import Table, TypedTable, convert_frame, convert_text_cell, find_column, is_data_frame
from compsem.corpus.metadata_keys import KeyColumns
from compsem.corpus.readers.archives import expand_archives
from compsem.corpus.readers.file_metadata import MetadataTable, build_metadata, match_file_names
from compsem.corpus.readers.file_source import FileSource, read_table
from compsem.corpus.readers.filename_pattern import FilenamePattern
from compsem.corpus.readers.formats import (
    MARKUP_FORMATS,
    detect_table_format,
    is_conllu,
    open_markup,
    open_table,
    resolve_format,
)
from compsem.corpus.readers.sources import ReadOptions, Source, find_sources, spool_to_file
from compsem.corpus.readers.text_sources import MemorySource
from compsem.corpus.summary import Summary
from compsem.errors import DataError, StrPath, UsageError

logger = logging.getLogger("compsem")

_MAX_LISTED_ELEMENTS = 20


@dataclass(frozen=True)
class FileLayout:
    """The arguments of `Corpus` that say where the text and the metadata of its files are."""

    format: str | None = None
    text_column: str | None = None
    record_element: str | None = None
    filename_pattern: str | None = None
    metadata: Any = None
    key_column: KeyColumns | None = None


@dataclass(frozen=True)
class OpenedFiles:
    """The result of `open_files`.

    Attributes:
        files: The files that hold the text.
        metadata: A row for each record, if a metadata table or a file name pattern was provided.
        input_paths: The absolute paths of those files and of the metadata table.
        summary: The hidden files that were ignored, and the files and metadata rows that were skipped.
    """

    files: FileSource
    metadata: TypedTable | None
    input_paths: list[str]
    summary: Summary


def find_files(source: Any) -> tuple[list[Source], int]:
    """Find the files of a corpus.

    Args:
        source: One or several paths as in `find_sources`, or parsed `Document`s, which are written to a temporary file.

    Returns:
        The files, and the number of hidden entries that were ignored.

    Raises:
        UsageError: If `source` has another type.
        MissingFileError: If a path matches nothing.
        DataError: If there are no files.
    """
    items = _list_items(source)
    if items and all(hasattr(item, "to_conllu") for item in items):
        return [spool_to_file((item.to_conllu().encode() for item in items), "documents.conllu")], 0
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise UsageError(
            "A corpus is a path, a list of paths, a data frame or parsed Documents. "
            "For text in memory, use Corpus.from_texts."
        )
    sources, hidden_file_count = find_sources(items)
    if not sources:
        location = ", ".join(map(str, items)) or "the list"
        raise DataError(f"The corpus is empty: there are no files in {location}. Hidden files are left out.")
    return sources, hidden_file_count


def _list_items(source: Any) -> list[Any]:
    is_single = isinstance(source, str | os.PathLike) or not isinstance(source, Iterable)
    return [source] if is_single else list(source)


def open_files(source: Any, options: ReadOptions, layout: FileLayout) -> OpenedFiles:
    """Find the files of a corpus, detect their formats, and join their metadata.

    Args:
        source: As in `find_files`.
        options: The reading options.
        layout: Where the text and the metadata are.

    Returns:
        The files and their metadata. A metadata table in a corpus directory is not part of the text.

    Raises:
        DataError: If there are no files, only some are CoNLL-U, or the metadata does not match them.
    """
    pattern = None if layout.filename_pattern is None else FilenamePattern(layout.filename_pattern)
    items = _list_items(source)
    sources, hidden_file_count = find_files(items)
    sources = _remove_overlaps(sources, items)
    input_paths = [file.path for file in sources]
    sources, hidden_member_count = expand_archives(sources)
    summary = Summary(hidden_files=hidden_file_count + hidden_member_count)

    table = None
    if isinstance(layout.metadata, str | os.PathLike):
        metadata_file, sources = _separate_metadata_file(layout.metadata, sources)
        input_paths.append(metadata_file.input_path)
        table_format = detect_table_format(metadata_file, options, is_table=True) or "csv"
        _, columns, table_summary = read_table(open_table(metadata_file, table_format, None), options)
        table = MetadataTable(metadata_file.name, columns, layout.key_column)
        summary += table_summary
    elif layout.metadata is not None:
        table = MetadataTable("The metadata", convert_frame(layout.metadata), layout.key_column)

    file_fields: Table = {}
    if pattern is not None:
        sources, file_fields, unmatched_summary = match_file_names(sources, pattern, options.skip_invalid)
        summary += unmatched_summary
    summary.warn_of_skipped()
    if layout.record_element is None:
        files = _resolve_formats(sources, options, layout)
    else:
        files = _open_records(sources, options, layout.record_element, layout)
    metadata = build_metadata(files, file_fields, table) if pattern or table else None
    return OpenedFiles(files, metadata, list(dict.fromkeys(input_paths)), summary)


def _resolve_formats(sources: Sequence[Source], options: ReadOptions, layout: FileLayout) -> FileSource:
    # Only the first of a million plain files is opened here. The core refuses CoNLL-U among the others.
    is_parsed = layout.format is None and layout.text_column is None and is_conllu(sources[0], options)
    resolved = [
        source._replace(format="conllu")
        if is_parsed and is_conllu(source, options)
        else resolve_format(source, layout.format, layout.text_column, options)
        for source in sources
    ]
    _check_parsed_alike(resolved)
    return FileSource(resolved, options)


def _open_records(sources: Sequence[Source], options: ReadOptions, element: str, layout: FileLayout) -> FileSource:
    """Open markup files with `element` as the record, or raise `DataError` if they have no such element."""
    if layout.format not in (None, *MARKUP_FORMATS):
        raise UsageError(f"record_element applies to XML and HTML, not to the format {layout.format!r}.")
    files = FileSource([open_markup(source, layout.format, element, layout.text_column) for source in sources], options)
    if next(files.iter_texts(), None) is None:
        head = _core.read_head(sources[0].path, sources[0].name, options)
        names = list(dict.fromkeys(re.findall(r"<(\w[\w:.-]*)", head)))[:_MAX_LISTED_ELEMENTS]
        raise DataError(
            f"The corpus has no element {element!r}. Set record_element to another: {sources[0].name} has {names}."
        )
    return files


def _remove_overlaps(sources: list[Source], paths: Sequence[StrPath]) -> list[Source]:
    """Keep one entry for a file that several of `paths` include. A path that is itself repeated is deliberate."""
    repeated_paths = [path for path, count in Counter(source.path for source in sources).items() if count > 1]
    if not repeated_paths:
        return sources
    is_deliberate = len({os.fspath(path) for path in paths}) < len(paths)
    outcome = "Their text is counted each time" if is_deliberate else "Each is read once"
    logger.warning(
        "%d files are listed twice or more, such as %s. %s.", len(repeated_paths), repeated_paths[0], outcome
    )
    return sources if is_deliberate else list({source.path: source for source in sources}.values())


def _check_parsed_alike(sources: Sequence[Source]) -> None:
    parsed = next((source for source in sources if source.format == "conllu"), None)
    plain = next((source for source in sources if source.format != "conllu"), None)
    if parsed is not None and plain is not None:
        raise DataError(
            f"{parsed.name} is CoNLL-U and {plain.name} is not. "
            "Give parsed files alone, for example as directory/*.conllu."
        )


def _separate_metadata_file(path: StrPath, sources: Sequence[Source]) -> tuple[Source, list[Source]]:
    """Find the metadata table at `path`, which may name a member of an archive, and remove it from `sources`."""
    file_name = os.path.basename(path)
    copies = [source for source in sources if source.member and os.path.basename(source.name) == file_name]
    suffix = os.sep + os.path.normpath(path).lstrip(os.sep)
    matches = [] if os.path.lexists(path) else [source for source in copies if source.logical_path.endswith(suffix)]
    matches = matches or find_sources([path])[0]
    if len(matches) != 1:
        raise UsageError(f"metadata must be one table, and {path} names {len(matches)} files.")
    excluded_paths = {source.path for source in matches + copies}
    text_sources = [source for source in sources if not {source.path, source.input_path} & excluded_paths]
    if not text_sources:
        raise DataError(f"The corpus is empty: there are no files beside {path}.")
    return matches[0], text_sources


def open_frame(frame: Any, text_column: str | None) -> MemorySource:
    """Read the rows of a data frame.

    Args:
        frame: A data frame of pandas or polars, or an Arrow table.
        text_column: The column that holds the text.

    Returns:
        The texts, with the other columns as their metadata.

    Raises:
        DataError: If `text_column` is `None`, is absent, or does not hold text.
    """
    table = convert_frame(frame)
    if text_column is None:
        raise DataError(
            f"The data frame has the columns {list(table)}. Name the text's: Corpus(frame, text_column=...)."
        )
    column = find_column(text_column, list(table), "The data frame")
    texts = [convert_text_cell(cell, column, "The data frame") for cell in table.pop(column)]
    return MemorySource(texts, table)


def open_texts(texts: Any, metadata: Any) -> MemorySource:
    """Wrap texts in memory, so that they can be read again.

    Args:
        texts: Strings or lists of tokens. Iterators are copied to lists.
        metadata: A data frame or a dict of columns with a row for each text, or `None`.

    Returns:
        The texts and their metadata.

    Raises:
        UsageError: If `texts` is not a collection of documents, or `metadata` has another number of rows.
    """
    if isinstance(texts, str | bytes | Mapping) or is_data_frame(texts) or not isinstance(texts, Iterable):
        raise UsageError(
            f"texts must be a list of documents, not one {type(texts).__name__}. "
            "For a data frame, use Corpus(frame, text_column=...)."
        )
    table = {} if metadata is None else convert_frame(metadata)
    if table or isinstance(texts, Iterator | list):
        texts = [list(text) if isinstance(text, Iterator) else text for text in texts]
        if any(len(cells) != len(texts) for cells in table.values()):
            raise UsageError(f"metadata must have a row for each of the {len(texts):,} texts.")
    return MemorySource(texts, table)
