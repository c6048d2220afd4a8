"""The output of an unfinished parse, from which the next attempt continues.

Each batch appends a segment to the output and a checkpoint to the journal. A checkpoint has checksums of the batch
and of its segment, so an attempt reuses exactly the leading batches that are unchanged and were written whole.
"""

import gzip
import itertools
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple, Self

from compsem import _core
from compsem.errors import StrPath, translate_os_errors
from compsem.runtime.progress import ProgressTask
from compsem.storage.atomic_write import GZIP_LEVEL, is_gzip_output, open_atomic, resolve_output_path
from compsem.storage.work_directory import WorkDirectory, compute_digest
from compsem.syntax.chunking import Chunk

_MARGIN_LENGTH = 1000  # characters on each side of a chunk, whose white space the output records


class ParseState(NamedTuple):
    """The counts so far. `document_sentences` is the number of sentences in the last document."""

    documents: int = 0
    sentences: int = 0
    words: int = 0
    document_sentences: int = 0


class _Checkpoint(NamedTuple):
    batch_digest: str
    segment_size: int
    segment_checksum: int
    state: ParseState


def _compute_batch_digest(batch: list[Chunk]) -> str:
    descriptions = []
    for chunk in batch:
        text = chunk.document_text[max(chunk.start - _MARGIN_LENGTH, 0) : chunk.stop + _MARGIN_LENGTH]
        descriptions.append([chunk.document_index, chunk.document_name, chunk.start, chunk.stop, text])
    return compute_digest(descriptions)


def _parse_checkpoint(line: bytes) -> _Checkpoint | None:
    """Return `None` for a line that a crash left incomplete."""
    try:
        batch_digest, segment_size, segment_checksum, state = json.loads(line)
    except ValueError:
        return None
    return _Checkpoint(batch_digest, segment_size, segment_checksum, ParseState(*state)) if line[-1:] == b"\n" else None


class ParseJournal:
    """A context manager that writes CoNLL-U to a work directory beside `path`, and keeps it there after a failure.

    Args:
        path: The final file, which is compressed if its name ends with `.gz`.
        parser_fingerprint: A JSON-serializable description of the parser. With `None` nothing is kept or reused.

    Attributes:
        state: The counts of what has been written.

    Raises:
        UsageError: If `path` is not a path, or names another compression.
        FileError: If `path` cannot be written.
    """

    def __init__(self, path: StrPath, parser_fingerprint: object) -> None:
        self.state = ParseState()
        self._path = path
        self._is_compressed = is_gzip_output(path)
        target = resolve_output_path(path)
        fingerprint = None if parser_fingerprint is None else [_core.VERSION, parser_fingerprint, self._is_compressed]
        self._directory = WorkDirectory(target.parent, ["parsing", target.name], fingerprint)
        with translate_os_errors(path), ExitStack() as files:
            self._output = files.enter_context(open(self._directory.path / "output", "a+b"))
            self._journal = files.enter_context(open(self._directory.path / "journal", "a+b"))
            self._files = files.pop_all()
        self._is_obsolete = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        has_output = not self._is_obsolete and os.fstat(self._journal.fileno()).st_size > 0
        if has_output:
            self._directory.detach()
        try:
            with translate_os_errors(self._path):
                self._files.close()
        finally:
            if not has_output:
                self._directory.close()

    def skip_finished(self, batches: Iterator[list[Chunk]], progress: ProgressTask) -> Iterator[list[Chunk]]:
        """Consume the leading `batches` that an earlier attempt finished, and return the others."""
        self._output.seek(0)
        self._journal.seek(0)
        output_size = 0
        journal_size = 0
        for line in self._journal:
            checkpoint = _parse_checkpoint(line)
            if checkpoint is None or (batch := next(batches, None)) is None:
                break
            is_intact = zlib.crc32(self._output.read(checkpoint.segment_size)) == checkpoint.segment_checksum
            if not is_intact or _compute_batch_digest(batch) != checkpoint.batch_digest:
                batches = itertools.chain([batch], batches)
                break
            output_size += checkpoint.segment_size
            journal_size += len(line)
            self.state = checkpoint.state
            progress.advance(sum(chunk.stop - chunk.start for chunk in batch))
        with translate_os_errors(self._path):
            for file, size in ((self._journal, journal_size), (self._output, output_size)):
                file.seek(size)
                file.truncate()
        return batches

    def append_batch(self, batch: list[Chunk], conllu: str, state: ParseState) -> None:
        """Write the `conllu` of `batch`, after which the counts are `state`."""
        segment = conllu.encode(errors="replace")
        if self._is_compressed:
            segment = gzip.compress(segment, GZIP_LEVEL, mtime=0)  # concatenated members are one gzip file
        checkpoint = _Checkpoint(_compute_batch_digest(batch), len(segment), zlib.crc32(segment), state)
        with translate_os_errors(self._path):
            self._output.write(segment)
            self._output.flush()
            self._journal.write(json.dumps(checkpoint).encode() + b"\n")
            self._journal.flush()
        self.state = state

    def commit(self) -> None:
        """Move the output to its final path."""
        with open_atomic(self._path) as temporary_path:
            self._output.close()
            os.replace(self._directory.path / "output", temporary_path)
        self.discard()

    def discard(self) -> None:
        """Have the work directory removed on exit."""
        self._is_obsolete = True
