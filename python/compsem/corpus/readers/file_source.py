"""The text of a corpus in files: plain text, markup, CoNLL-U or tables."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.metadata import Table, concatenate_tables
from compsem.corpus.readers.formats import MARKUP_FORMATS, TABLE_FORMATS
from compsem.corpus.readers.parquet import ParquetTable, parse_partition
from compsem.corpus.readers.sources import ReadOptions, Source
from compsem.corpus.readers.text_sources import TextSource, feed_texts, sample_evenly
from compsem.corpus.summary import Summary
from compsem.errors import translate_os_errors
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import READING_THREAD_BYTES
from compsem.storage.work_directory import compute_digest

_ALL_BLOCKS = 2**63 - 1
_MIN_SHARD_BYTES = 32 << 20
_MAX_SHARDS = 256
_MIN_PROBED_TEXT_BYTES = 1 << 20
_TEXT_SIZE_MARGIN = 7  # repetitive text can be this much longer than `Source.text_size` estimates
_MIN_WINDOW_BYTES = 16 << 20  # the window of zstd without --long is at most 8 MB


class TableRecords(NamedTuple):
    """The records of one table.

    Attributes:
        lines: The line number on which each starts, of shape `(record_count,)`. In Parquet it is the row index,
            and in a JSON array or in markup the 1-based index.
        columns: The columns other than the text. Only Parquet's cells have types.
        summary: The invalid records that were skipped.
    """

    lines: NDArray[np.uint64]
    columns: Table
    summary: Summary = Summary()


def read_table(source: Source, options: ReadOptions) -> TableRecords:
    """Read a table without its text column.

    Args:
        source: The table.
        options: The reading options.

    Returns:
        The positions and metadata of its selected records.

    Raises:
        DataError: If the table is malformed.
    """
    if source.format == "parquet":
        return TableRecords(
            *ParquetTable(source.path, source.name).read_metadata(source.text_column, source.selected_lines)
        )
    lines, columns, skipped_count, problems = _core.read_table_metadata(ExecutionContext(1), source, options)
    return TableRecords(lines, columns, Summary(skipped=skipped_count, problems=tuple(problems)))


def read_blocks(sources: Sequence[Source], options: ReadOptions) -> Iterator[tuple[list[str], list[Any]]]:
    """Stream files without tokenizing them, and warn of skipped records at the end.

    Args:
        sources: Files in any format but Parquet.
        options: The reading options.

    Yields:
        The texts and the parsed sentences in each block.

    Raises:
        DataError: If a record is invalid, unless `options.skip_invalid` is set.
    """
    reader = _core.DocumentReader(sources, options)
    yield from reader
    skipped_count, problems = reader.get_skipped()
    Summary(skipped=skipped_count, problems=tuple(problems)).warn_of_skipped()


@dataclass(frozen=True, eq=False)
class FileSource(TextSource):
    """Plain files, CoNLL-U files or tables.

    Attributes:
        sources: The files in order, each with its format.
        options: The reading options.
    """

    sources: Sequence[Source]
    options: ReadOptions

    @property
    @override
    def paths(self) -> list[str]:
        return [source.logical_path for source in self.sources]

    @property
    @override
    def input_paths(self) -> list[str]:
        return [source.input_path for source in self.sources]

    @cached_property
    @override
    def text_size(self) -> int:
        sample = sample_evenly(self.sources)
        return sum(source.text_size for source in sample) * len(self.sources) // len(sample)

    @cached_property
    def window_bytes(self) -> int:
        """An estimate of the memory that a decompressor needs. A window is filled only as far as the text reaches."""
        windows = [
            min(_core.measure_window_bytes(source.path), _TEXT_SIZE_MARGIN * text_size)
            for source in sample_evenly(self.sources)
            if (text_size := source.text_size) >= _MIN_PROBED_TEXT_BYTES
        ]
        return max(windows, default=0)

    @property
    def is_parsed(self) -> bool:
        """Whether the files are CoNLL-U."""
        return self.sources[0].format == "conllu"

    @property
    def is_markup(self) -> bool:
        """Whether the first file is known to be XML or HTML."""
        return self.sources[0].format in (*MARKUP_FORMATS, "markup")

    @cached_property
    def has_records(self) -> bool:
        """Whether the records are parts of files, such as table rows, and not whole files."""
        return any(source.format in TABLE_FORMATS or source.record_element for source in self.sources)

    @cached_property
    def _tables(self) -> list[TableRecords]:
        return [read_table(source, self.options) for source in self.sources]

    def get_file_indices(self) -> Sequence[int]:
        """Return the index in `sources` of each record's file."""
        if not self.has_records:
            return range(len(self.sources))
        return [index for index, table in enumerate(self._tables) for _ in range(len(table.lines))]

    def with_unit(self, unit: str) -> "FileSource":
        """Return the same files with `unit` as what one document is."""
        return replace(self, sources=[source._replace(unit=unit) for source in self.sources])

    @override
    def read_metadata(self) -> Table:
        if not self.has_records:
            return {"file": [os.path.basename(source.name) for source in self.sources]}
        row_counts = [len(table.lines) for table in self._tables]
        tables = []
        for source, table in zip(self.sources, self._tables, strict=True):
            file_cells = parse_partition(source.name)
            if source.record_element and len(self.sources) > 1:
                file_cells["file"] = os.path.basename(source.name)
            tables.append({name: [cell] * len(table.lines) for name, cell in file_cells.items()} | table.columns)
        return concatenate_tables(tables, row_counts)

    def _group_by_reader(self) -> Iterator[tuple[bool, list[Source]]]:
        """Yield each run of files, and whether pyarrow reads it in place of the core."""
        for is_parquet, sources in itertools.groupby(self.sources, lambda source: source.format == "parquet"):
            yield is_parquet, list(sources)

    @override
    def feed(self, encoder: _core.Encoder, execution: ExecutionContext, *, pausing: bool) -> Iterator[None]:
        for is_parquet, sources in self._group_by_reader():
            if is_parquet:
                yield from feed_texts(encoder, execution, _iter_parquet_texts(sources), pausing)
            else:
                encoder.open_sources(sources, self.options)
                while encoder.encode_files(execution, 1 if pausing else _ALL_BLOCKS):
                    yield

    @override
    def iter_texts(self) -> Iterator[str]:
        for is_parquet, sources in self._group_by_reader():
            if is_parquet:
                yield from _iter_parquet_texts(sources)
            else:
                for texts, _ in read_blocks(sources, self.options):
                    yield from texts

    @override
    def select(self, records: Sequence[int]) -> "FileSource":
        if not self.has_records:
            return FileSource([self.sources[record] for record in records], self.options)
        indices = np.asarray(records)
        sources = []
        start = 0
        for source_index, source in enumerate(self.sources):
            lines = self._tables[source_index].lines if source.selected_lines is None else source.selected_lines
            local_indices = indices[(indices >= start) & (indices < start + len(lines))] - start
            start += len(lines)
            if len(local_indices):
                sources.append(source._replace(selected_lines=lines[local_indices]))
        return FileSource(sources, self.options)

    @override
    def split_into_shards(self) -> list["FileSource"]:
        target_bytes = max(_MIN_SHARD_BYTES, self.text_size // _MAX_SHARDS)
        shards: list[list[Source]] = []
        shard_bytes = 0
        for source in self.sources:
            if not shards or shard_bytes >= target_bytes:
                shards.append([])
                shard_bytes = 0
            shards[-1].append(source)
            shard_bytes += source.text_size
        return [FileSource(sources, self.options) for sources in shards]

    @override
    def compute_fingerprint(self) -> object:
        if any(source.spool for source in self.sources):
            return None
        return [[_compute_file_fingerprint(source) for source in self.sources], vars(self.options)]


def reserve_window_memory(text_source: TextSource, available_bytes: int) -> tuple[TextSource, int]:
    """Count the window of a decompressor against a memory budget.

    Args:
        text_source: The text.
        available_bytes: The memory that reading may use.

    Returns:
        The text, whose reading raises `MemoryBudgetError` if a window outgrows the budget, and the remaining memory.
    """
    if not isinstance(text_source, FileSource):
        return text_source, available_bytes
    max_window_bytes = max(available_bytes - READING_THREAD_BYTES, _MIN_WINDOW_BYTES)
    limited_source = replace(text_source, options=replace(text_source.options, max_window_bytes=max_window_bytes))
    if text_source.window_bytes <= _MIN_WINDOW_BYTES:  # the estimate for a reading thread includes that much
        return limited_source, available_bytes
    return limited_source, max(available_bytes - text_source.window_bytes, min(available_bytes, READING_THREAD_BYTES))


def _iter_parquet_texts(sources: Iterable[Source]) -> Iterator[str]:
    for source in sources:
        yield from ParquetTable(source.path, source.name).iter_texts(source.text_column, source.selected_lines)


def _compute_file_fingerprint(source: Source) -> list[object]:
    with translate_os_errors(source.name):
        status = os.stat(source.input_path)
    lines_digest = None if source.selected_lines is None else compute_digest(source.selected_lines.tolist())
    version = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    layout = [source.format, source.detects_format, source.unit, source.text_column, source.record_element]
    return [source.logical_path, *version, *layout, lines_digest]
