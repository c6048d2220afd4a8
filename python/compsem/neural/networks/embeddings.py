"""The table of word vectors that a task model reads."""

import itertools
import logging
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from compsem.errors import UsageError
from compsem.numerics.arrays import IndexArray
from compsem.vectors.space.space import Space

logger = logging.getLogger("compsem")

UNKNOWN_ROW = 0
_EXTRA_WORD_COUNT = 30_000  # The first words of a space are included too, for text that is first seen in prediction.
_PRETRAINED_RMS = 0.4  # Root mean square to which pretrained vectors are scaled. It is close to GloVe's.
_RANDOM_STANDARD_DEVIATION = 0.05


class Embeddings(nn.Module):
    """Word vectors. They are a buffer and not a parameter, because `RowAdagrad` updates only the rows of a batch.

    Args:
        words: The word of each row. Row 0 stands for unknown words.
        table: Shape `(len(words), dim)`.
        trainable_count: Number of leading rows that training may change.
    """

    table: Tensor

    def __init__(self, words: list[str], table: Tensor, trainable_count: int) -> None:
        super().__init__()
        self.words = words
        self.trainable_count = trainable_count
        self._row_by_word = {word: row for row, word in enumerate(words)}
        self.register_buffer("table", table, persistent=False)

    def find_rows(self, words: list[str]) -> IndexArray:
        """Return the row of each word, or else of its lowercase form, or else `UNKNOWN_ROW`."""
        get_row = self._row_by_word.get
        return np.array([get_row(word) or get_row(word.lower(), UNKNOWN_ROW) for word in words], np.int64)

    def forward(self, rows: Tensor) -> Tensor:
        """Return a copy of the vectors in `rows`, with shape `(len(rows), dim)`."""
        return self.table.index_select(0, rows)


def create_random_embeddings(training_words: Iterable[str], dim: int) -> Embeddings:
    """Create a random vector of size `dim` for the lowercase form of each training word."""
    words = ["", *dict.fromkeys(word.lower() for word in training_words)]
    return Embeddings(words, _create_random_table(len(words), dim), len(words))


def create_pretrained_embeddings(training_words: Iterable[str], other_words: Iterable[str], space: Space) -> Embeddings:
    """Initialize embeddings from a space.

    Args:
        training_words: Words that get a trainable row. Those that `space` lacks start at random.
        other_words: Words that get a frozen row if `space` has them, as do its first 30,000 words.
        space: Dense vectors.

    Returns:
        The embeddings.

    Raises:
        UsageError: If `space` is sparse, or has none of the training words.
    """
    if space.is_sparse:
        raise UsageError("vectors is a sparse space, but a network needs dense vectors. Reduce it with svd(300).")

    space_row_by_word: dict[str, int | None] = {"": None}
    space_row_by_word.update(_find_in_space(word, space) for word in dict.fromkeys(training_words))
    trainable_count = len(space_row_by_word)
    covered_count = sum(row is not None for row in space_row_by_word.values())
    if not covered_count:
        raise UsageError("vectors has no word of the training set. Use vectors of its language, without tags.")
    logger.info(
        "%d of the training set's %d words have a vector; the others start at random.",
        covered_count,
        trainable_count - 1,
    )
    if space.settings.get("lemmas"):
        logger.warning("These vectors are of lemmas, so inflected words lack one. Build a space of word forms.")

    frozen_row_by_word = {}
    for word in itertools.chain(dict.fromkeys(other_words), space.words[:_EXTRA_WORD_COUNT]):
        spelling, space_row = _find_in_space(word, space)
        if space_row is not None and spelling not in space_row_by_word:
            frozen_row_by_word[spelling] = space_row
    space_row_by_word.update(frozen_row_by_word)

    table_rows = [index for index, row in enumerate(space_row_by_word.values()) if row is not None]
    space_rows = [row for row in space_row_by_word.values() if row is not None]
    table = _create_random_table(len(space_row_by_word), space.dim)
    pretrained = torch.from_numpy(space.vectors[space_rows])
    table[table_rows] = pretrained * (_PRETRAINED_RMS / pretrained.square().mean().sqrt().clamp(1e-12))
    return Embeddings(list(space_row_by_word), table, trainable_count)


def _find_in_space(word: str, space: Space) -> tuple[str, int | None]:
    """Return the spelling of `word` in the table, lowercase unless `space` distinguishes it, and its row in `space`."""
    lowercase = word.lower()
    row = space.vocab.find(word)
    if row is None:
        return lowercase, space.vocab.find(lowercase)
    if space.vocab[row] == lowercase:
        return lowercase, row
    return word, row


def _create_random_table(row_count: int, dim: int) -> Tensor:
    table = torch.randn(row_count, dim).mul_(_RANDOM_STANDARD_DEVIATION)
    table[UNKNOWN_ROW] = 0
    return table
