"""The inputs of the Rust core's counting and training: token streams, subsampling and document offsets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.numerics.arrays import Float64Array


class TokenSampling(NamedTuple):
    """Token streams, and how they are subsampled. The Rust core reads the fields by name.

    Attributes:
        token_ranges: Consecutive ranges of the corpus.
        keep_probabilities: Probability of keeping a token, for each vocabulary index.
        seed: Seed of the random choice.
        keep_gaps: Whether a dropped token still occupies its position.
    """

    token_ranges: list[_core.TokenRange]
    keep_probabilities: Float64Array
    seed: int
    keep_gaps: bool


def compute_keep_probabilities(
    frequencies: NDArray[np.int64], token_count: int, subsample: float | None
) -> Float64Array:
    """Compute the probability that subsampling keeps each word (Mikolov et al. 2013).

    Args:
        frequencies: Count of each word, of shape `(word_count,)`.
        token_count: Number of tokens in the corpus.
        subsample: The threshold t. `None` or 0 keeps every token.

    Returns:
        `min(1, sqrt(t / f))` for each relative frequency f, of shape `(word_count,)`.
    """
    if not subsample:
        return np.ones(len(frequencies))
    return np.minimum(np.sqrt(subsample * token_count / np.maximum(frequencies, 1)), 1.0)


def compute_document_offsets(lengths: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return the position of each document's first token, followed by the total of `lengths`."""
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(lengths, dtype=np.uint64)])
