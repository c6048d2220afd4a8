"""Word frequencies for weighting, which are estimated where a vocabulary has none."""

import numpy as np

from compsem.corpus.vocab import Vocab
from compsem.numerics.arrays import Float64Array

_ASSUMED_MIN_COUNT = 10.0


def estimate_frequencies(vocab: Vocab) -> Float64Array:
    """Return the count of each word, of shape `(len(vocab),)`.

    Vector files have no counts, but list frequent words first, so Zipf's law gives an estimate from the rank.
    An alphabetical list has no such information, and its words get equal counts.
    """
    if vocab.frequencies.any():
        return vocab.frequencies.astype(np.float64)
    word_count = len(vocab)
    if vocab.words == sorted(vocab.words):
        return np.full(word_count, _ASSUMED_MIN_COUNT * np.log1p(word_count))
    return _ASSUMED_MIN_COUNT * word_count / np.arange(1, word_count + 1)
