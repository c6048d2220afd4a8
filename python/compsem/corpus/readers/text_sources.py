"""The interface of a corpus's text, and its implementation for Python objects.

A text source is a sequence of records, each a table row, a plain file or one of the user's texts.
Metadata and filters apply to records.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, override

from compsem import _core
from compsem.corpus.metadata import Table
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import TEXT_BYTES_PER_TOKEN

_TEXT_BATCH_SIZE = 1000
_SIZE_SAMPLE_COUNT = 1000


class TextSource(Protocol):
    """A restartable sequence of records."""

    @property
    def paths(self) -> list[str]:
        """The absolute paths that identify the files, if there are any. A member continues its archive's path."""

    @property
    def input_paths(self) -> list[str]:
        """The absolute path of each file, or of its archive."""

    @property
    def text_size(self) -> int:
        """An estimate of the text in bytes, or 0 if it is unknown."""

    def read_metadata(self) -> Table:
        """Return the untyped columns, each with a cell for each record."""

    def feed(self, encoder: _core.Encoder, execution: ExecutionContext, *, pausing: bool) -> Iterator[None]:
        """Pass the text to `encoder` as the result is iterated. If `pausing`, yield after every few megabytes."""

    def iter_texts(self) -> Iterator[str]:
        """Iterate over the documents as they are written."""

    def select(self, records: Sequence[int]) -> "TextSource":
        """Return the text of the records at the ascending indices `records`. The caller selects their metadata."""

    def split_into_shards(self) -> Sequence["TextSource"]:
        """Return consecutive shards that can be read independently."""

    def compute_fingerprint(self) -> object:
        """Return a value that changes when the text does, or `None` if there is none."""


def feed_texts(
    encoder: _core.Encoder, execution: ExecutionContext, texts: Iterable[Any], pausing: bool
) -> Iterator[None]:
    """Implement `TextSource.feed` for `texts` in memory."""
    remaining_texts = iter(texts)
    batch_size = _TEXT_BATCH_SIZE if pausing else None
    for first_text in remaining_texts:
        encoder.encode_texts(execution, itertools.chain([first_text], itertools.islice(remaining_texts, batch_size)))
        yield


def sample_evenly[Item](items: Sequence[Item]) -> Sequence[Item]:
    """Return evenly spaced `items`, enough to estimate their total size."""
    return items[:: len(items) // _SIZE_SAMPLE_COUNT + 1]


@dataclass(frozen=True, eq=False)
class MemorySource(TextSource):
    """Strings or lists of tokens, from a restartable iterable.

    Attributes:
        texts: The documents. They are a list whenever there is metadata.
        metadata: A row for each document, or no columns.
    """

    texts: Iterable[Any]
    metadata: Table = field(default_factory=dict)

    @property
    @override
    def paths(self) -> list[str]:
        return []

    @property
    @override
    def input_paths(self) -> list[str]:
        return []

    @cached_property
    @override
    def text_size(self) -> int:
        if not isinstance(self.texts, list | tuple):
            return 0
        sample = sample_evenly(self.texts)
        sample_bytes = 0
        for text in sample:
            if isinstance(text, str):
                sample_bytes += len(text)
            elif isinstance(text, Sized):
                sample_bytes += TEXT_BYTES_PER_TOKEN * len(text)
        return sample_bytes * len(self.texts) // max(len(sample), 1)

    @override
    def read_metadata(self) -> Table:
        return self.metadata

    @override
    def feed(self, encoder: _core.Encoder, execution: ExecutionContext, *, pausing: bool) -> Iterator[None]:
        return feed_texts(encoder, execution, self.texts, pausing)

    @override
    def iter_texts(self) -> Iterator[str]:
        return iter(self.texts)

    @override
    def select(self, records: Sequence[int]) -> "MemorySource":
        assert isinstance(self.texts, list)
        return MemorySource([self.texts[record] for record in records])

    @override
    def split_into_shards(self) -> list["MemorySource"]:
        return [self]

    @override
    def compute_fingerprint(self) -> None:
        return None
