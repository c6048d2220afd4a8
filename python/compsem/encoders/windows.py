"""Overlapping windows, in which an encoder reads a text of any length."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from compsem.numerics.arrays import IndexArray

SubwordIds = list[list[int]]  # for each word


class WindowLayout(NamedTuple):
    """The size of a window in subwords, and its margins, for which an adjacent window has more context."""

    size: int = 320
    left_margin: int = 48
    right_margin: int = 48


class Window(NamedTuple):
    """Consecutive words that the encoder reads together.

    Attributes:
        first: Index of the first word.
        stop: Index after the last word.
        center: The words for which this window has the most context. The centers partition the text.
        subword_starts: Position of each word's first subword in the encoder's output, then the end of the last word.
        ids: The subword ids, without special tokens.
        variant_ids: Another id for each subword. The encoder reads the mean of the two embeddings.
    """

    first: int
    stop: int
    center: slice
    subword_starts: IndexArray
    ids: list[int]
    variant_ids: list[int]

    def find_subwords(self, words: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return the positions of the first and of the last subword of `words`, which are indices into the text."""
        return self.subword_starts[words - self.first], self.subword_starts[words - self.first + 1] - 1


def split_into_windows(
    subword_ids: SubwordIds, layout: WindowLayout, variant_ids: SubwordIds | None = None
) -> list[Window]:
    """Split a text into windows.

    Args:
        subword_ids: The result of `Encoder.tokenize_words`.
        layout: The size and margins of a window.
        variant_ids: The same text with some words replaced. A replacement with another number of subwords is ignored.

    Returns:
        The windows in text order.
    """
    aligned_variant_ids = [
        variant if len(variant) == len(original) else original
        for original, variant in zip(subword_ids, variant_ids or subword_ids, strict=True)
    ]
    word_count = len(subword_ids)
    starts = np.cumsum([0, *map(len, subword_ids)])
    windows = []
    first = 0
    center_start = 0
    while center_start < word_count:
        stop = int(starts.searchsorted(starts[first] + layout.size, "right")) - 1
        center_stop = stop if stop == word_count else int(starts.searchsorted(starts[stop] - layout.right_margin))
        window = Window(
            first,
            stop,
            center=slice(center_start, center_stop),
            subword_starts=starts[first : stop + 1] - starts[first] + 1,  # position 0 is the CLS token
            ids=list(itertools.chain.from_iterable(subword_ids[first:stop])),
            variant_ids=list(itertools.chain.from_iterable(aligned_variant_ids[first:stop])),
        )
        windows.append(window)
        first = int(starts.searchsorted(starts[center_stop] - layout.left_margin))
        center_start = center_stop
    return windows


def group_by_length(lengths: Sequence[int], max_subword_count: int) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, the longest first, of `max_subword_count` subwords with padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        batch_size = max(max_subword_count // max(lengths[order[start]], 1), 1)
        yield order[start : start + batch_size]
        start += batch_size
