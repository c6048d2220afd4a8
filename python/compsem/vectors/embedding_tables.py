"""Text vectors as tables with the corpus's metadata: in memory, or streamed to a NumPy, CSV or Parquet file."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.metadata import Table
from compsem.display.tables import format_csv_cells, rename_duplicate_columns
from compsem.errors import StrPath, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import PARQUET_READING_BYTES
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_instance, import_optional
from compsem.storage.atomic_write import open_atomic, write_lines
from compsem.vectors.space.space import Space
from compsem.vectors.space.text_embedder import EmbeddedBatch, as_text_corpus
from compsem.vectors.space.text_vectors import EmbeddingSummary, collect_vectors, track_batches

LEADING_COLUMNS = ("document", "token_count", "unknown_count")

_CSV_BATCH_VALUES = 1 << 18  # formatted at a time, in about 7 MB


@dataclass(frozen=True, eq=False)
class TextEmbeddings:
    """The result of `embed_corpus`, with a row for each text.

    Attributes:
        vectors: The result of `Space.embed_texts`, of shape `(text_count, dim)`.
        token_counts: Number of tokens in each text, without stop words.
        unknown_counts: How many of those are outside the vocabulary.
        metadata: Columns with a cell for each text. The lines or paragraphs of a file repeat the file's metadata.
        summary: The totals.
    """

    vectors: Float32Array
    token_counts: IndexArray
    unknown_counts: IndexArray
    metadata: Table
    summary: EmbeddingSummary

    def __repr__(self) -> str:
        return f"<TextEmbeddings of {len(self.vectors):,} texts in {self.vectors.shape[1]:,} dimensions>"

    def to_frame(self) -> Any:
        """Convert to a data frame with the columns that `export_embeddings` writes.

        Returns:
            A `pandas.DataFrame`.

        Raises:
            MissingExtraError: If pandas is not installed.
        """
        pandas = import_optional("pandas", None, "A data frame")
        names = _name_columns(self.metadata, self.vectors.shape[1])
        columns = [np.arange(len(self.vectors)), self.token_counts, self.unknown_counts, *self.metadata.values()]
        return pandas.DataFrame(dict(zip(names, [*columns, *self.vectors.T], strict=True)))


def embed_corpus(
    space: Space, corpus: Corpus | Iterable[Any], *, threads: int | None = None, memory: int | str | None = None
) -> TextEmbeddings:
    """Compute `space.embed_texts(corpus)`, together with each text's metadata and its count of unknown words.

    Args:
        space: A dense space.
        corpus: A corpus, or an iterable of strings or token lists.
        threads: Number of threads. `None` uses all cores.
        memory: Limit for the whole process, in bytes or such as `"4GB"`.

    Returns:
        The vectors, the counts and the metadata, which convert to a data frame.

    Raises:
        UsageError: If `space` is sparse.
        DataError: If a record of the corpus is invalid.
        MemoryBudgetError: If the result does not fit in `memory`.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["oak", "cod"], [[1, 0], [0, 1]])
        >>> cs.embed_corpus(space, ["Oak", "A cod"]).unknown_counts.tolist()
        [0, 1]
    """
    check_instance("space", space, Space)
    corpus = as_text_corpus(corpus)
    limits = ResourceLimits.from_arguments(threads, memory)
    summary = EmbeddingSummary()
    statistics = [np.empty((3, 0), np.int64)]

    def record_statistics(batch: EmbeddedBatch) -> EmbeddedBatch:
        statistics.append(np.stack([batch.texts.token_counts, batch.texts.unknown_counts, batch.texts.records]))
        return batch

    batches = track_batches(space.text_embedder.iter_batches(corpus, limits), summary)
    vectors = collect_vectors(map(record_statistics, batches), space.dim, limits)
    token_counts, unknown_counts, records = np.hstack(statistics)
    return TextEmbeddings(vectors, token_counts, unknown_counts, _select_records(corpus.metadata, records), summary)


def export_embeddings(
    space: Space,
    corpus: Corpus | Iterable[Any],
    path: StrPath,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
) -> EmbeddingSummary:
    """Stream `space.embed_texts(corpus)` to a file, which may be larger than memory.

    Args:
        space: A dense space.
        corpus: A corpus, or an iterable of strings or token lists.
        path: The output, which is replaced atomically. A `.npy` file holds the float32 array. A `.csv`, `.csv.gz` or
            `.parquet` file has the columns `document`, `token_count`, `unknown_count`, the metadata, and `dim_0` on.
        threads: Number of threads. `None` uses all cores.
        memory: Limit for the whole process, in bytes or such as `"4GB"`.

    Returns:
        The numbers of texts, tokens and unknown words.

    Raises:
        UsageError: If `space` is sparse, or `path` has another suffix.
        DataError: If a record of the corpus is invalid.
        FileError: If `path` cannot be written.
        MemoryBudgetError: If the space, the distinct words or one document do not fit in `memory`.
        MissingExtraError: For Parquet, if pyarrow is not installed.
    """
    check_instance("space", space, Space)
    write_file = _select_writer(path)
    corpus = as_text_corpus(corpus)
    limits = ResourceLimits.from_arguments(threads, memory)
    if write_file is _write_parquet:
        import_optional("pyarrow.parquet", "tables", "Writing Parquet")
        limits.require_memory(PARQUET_READING_BYTES, "Writing Parquet")
    metadata = {} if write_file is _write_array else corpus.metadata
    summary = EmbeddingSummary()
    if write_file is _write_csv:
        write_file = partial(_write_csv, threads=limits.threads)
    write_file(track_batches(space.text_embedder.iter_batches(corpus, limits), summary), metadata, space.dim, path)
    return summary


def _select_writer(path: StrPath) -> Callable[[Iterable[EmbeddedBatch], Table, int, StrPath], None]:
    writers = {".npy": _write_array, ".csv": _write_csv, ".csv.gz": _write_csv, ".parquet": _write_parquet}
    if isinstance(path, str | os.PathLike):
        for suffix, writer in writers.items():
            if Path(path).name.lower().endswith(suffix):
                return writer
    raise UsageError(f"path must name a file that ends in {', '.join(writers)}, not {path!r:.80}.")


def _name_columns(metadata: Table, dim: int) -> list[str]:
    dimension_names = [f"dim_{index}" for index in range(dim)]
    metadata_names = rename_duplicate_columns(metadata, [*LEADING_COLUMNS, *dimension_names])
    return [*LEADING_COLUMNS, *metadata_names, *dimension_names]


def _select_records(metadata: Table, records: IndexArray) -> Table:
    record_list = records.tolist()
    return {name: [cells[record] for record in record_list] for name, cells in metadata.items()}


def _iter_leading_columns(batches: Iterable[EmbeddedBatch]) -> Iterator[tuple[EmbeddedBatch, list[IndexArray]]]:
    start = 0
    for batch in batches:
        stop = start + len(batch.vectors)
        yield batch, [np.arange(start, stop), batch.texts.token_counts, batch.texts.unknown_counts]
        start = stop


def _write_array(batches: Iterable[EmbeddedBatch], metadata: Table, dim: int, path: StrPath) -> None:
    with open_atomic(path) as temporary, open(temporary, "wb") as file:
        # NumPy pads its header, so that the final row count fits in the same number of bytes.
        header = np.lib.format.header_data_from_array_1_0(np.empty((0, dim), np.float32))
        np.lib.format.write_array_header_1_0(file, header)
        row_count = 0
        for batch in batches:
            file.write(batch.vectors.data)
            row_count += len(batch.vectors)
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (row_count, dim)})


def _write_csv(batches: Iterable[EmbeddedBatch], metadata: Table, dim: int, path: StrPath, threads: int = 1) -> None:
    def iter_vector_cells(vectors: Float32Array) -> Iterator[str]:
        batch_size = max(1, _CSV_BATCH_VALUES // dim)
        for start in range(0, len(vectors), batch_size):
            yield from _core.format_csv_rows(ExecutionContext(threads), vectors[start : start + batch_size])

    def iter_lines() -> Iterator[str]:
        yield "\ufeff" + format_csv_cells(_name_columns(metadata, dim)) + "\r\n"
        for batch, leading_columns in _iter_leading_columns(batches):
            columns = [
                *map(np.ndarray.tolist, leading_columns),
                *_select_records(metadata, batch.texts.records).values(),
            ]
            for vector_cells, *cells in zip(iter_vector_cells(batch.vectors), *columns, strict=True):
                yield f"{format_csv_cells(cells)}{vector_cells}\r\n"

    write_lines(iter_lines(), path)


def _write_parquet(batches: Iterable[EmbeddedBatch], metadata: Table, dim: int, path: StrPath) -> None:
    import pyarrow
    import pyarrow.parquet

    def convert_column(cells: list[Any]) -> Any:
        try:
            return pyarrow.array(cells)
        except (pyarrow.ArrowException, OverflowError):  # mixed types, or integers beyond 64 bits
            return pyarrow.array([None if cell is None else str(cell) for cell in cells], pyarrow.string())

    metadata_columns = list(map(convert_column, metadata.values()))
    types = [pyarrow.int64()] * len(LEADING_COLUMNS) + [column.type for column in metadata_columns]
    schema = pyarrow.schema(zip(_name_columns(metadata, dim), types + [pyarrow.float32()] * dim, strict=True))
    with open_atomic(path) as temporary, pyarrow.parquet.ParquetWriter(temporary, schema, use_dictionary=False) as file:
        for batch, leading_columns in _iter_leading_columns(batches):
            columns = [*leading_columns, *(column.take(batch.texts.records) for column in metadata_columns)]
            file.write_batch(pyarrow.record_batch([*columns, *np.ascontiguousarray(batch.vectors.T)], schema=schema))
