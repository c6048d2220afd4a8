"""Splitting texts of any length into chunks and batches for the parser."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compsem.errors import DataError, UsageError

MAX_CHUNK_LENGTH = 10_000  # characters that the parser sees at once; its memory grows with them
BATCH_LENGTH = 16_000  # characters in one task. Larger batches fall out of the CPU cache, and are slower

BLANK_LINE = re.compile(r"(?:\r\n|\n|\r(?!\n))[^\S\r\n]*[\r\n]")

# Where to split a long paragraph, in order of preference. Each pattern matches up to the last such position.
_SPLIT_PATTERNS = [
    re.compile(r".*[.!?。]['\"’”)]*\n", re.DOTALL),  # a sentence that ends a line
    re.compile(r".*[a-z)]{2}[.!?]['\"’”)]*\s(?=\s*[^a-z])|.*。", re.DOTALL),  # any sentence end
    re.compile(r".*\n", re.DOTALL),
    re.compile(r".*\s", re.DOTALL),
]


class Chunk(NamedTuple):
    """A paragraph, or a section of a long one. No sentence crosses its ends.

    Attributes:
        document_index: Position of its document in the input.
        document_name: Name of that document.
        document_text: The whole text of that document.
        start: Offset of the chunk's first character.
        stop: Offset after its last character.
    """

    document_index: int
    document_name: str
    document_text: str
    start: int
    stop: int

    @property
    def parser_input(self) -> str:
        """The chunk's text with normalized white space."""
        return normalize_whitespace(self.document_text[self.start : self.stop])


def normalize_whitespace(text: str) -> str:
    """Collapse the white space in `text`. spaCy makes tokens of line breaks and runs of spaces, which mislead it."""
    return " ".join(text.replace("\0", " ").replace("\ufeff", " ").split())


def iter_chunks(document_index: int, name: str, text: str) -> Iterator[Chunk]:
    """Split one document.

    Args:
        document_index: Its position in the input.
        name: Its name.
        text: Its text.

    Yields:
        At least one chunk, so that an empty document is not lost.

    Raises:
        UsageError: If `text` is not a string.
        DataError: If `text` contains a lone surrogate.
    """
    if not isinstance(text, str):
        raise UsageError(f"Text {document_index} is of type {type(text).__name__}. parse takes strings.")
    if re.search("[\ud800-\udfff]", text):
        raise DataError(
            f"Text {document_index} holds a lone surrogate, which is not text. Decode it with the right encoding."
        )
    start = 0
    for paragraph_stop in [*(match.end() for match in BLANK_LINE.finditer(text)), len(text)]:
        while paragraph_stop - start > MAX_CHUNK_LENGTH:
            stop = _find_split(text, start + MAX_CHUNK_LENGTH // 2, start + MAX_CHUNK_LENGTH)
            yield Chunk(document_index, name, text, start, stop)
            start = stop
        yield Chunk(document_index, name, text, start, paragraph_stop)
        start = paragraph_stop


def _find_split(text: str, min_offset: int, max_offset: int) -> int:
    for pattern in _SPLIT_PATTERNS:
        if match := pattern.match(text, min_offset, max_offset):
            return match.end()
    return max_offset


def iter_batches(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Group `chunks` into batches of about `BATCH_LENGTH` characters."""
    batch = []
    length = 0
    for chunk in chunks:
        batch.append(chunk)
        length += chunk.stop - chunk.start + 1
        if length >= BATCH_LENGTH:
            yield batch
            batch = []
            length = 0
    if batch:
        yield batch
