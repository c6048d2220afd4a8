"""Evidence that a word is a stem with a suffix, as `teacher` is and `corner` is not."""

import itertools

import numpy as np

from compsem import _core
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.space.search import NO_INDEX

_MIN_STEM_LENGTH = 3
_MAX_SUFFIX_LENGTH = 4
_CERTAIN_COSINE = 0.4


def compute_derivation_scores(words: list[str], vectors: Float32Array, inverse_norms: Float32Array) -> Float32Array:
    """Score each word from 0 to 1 by its highest cosine with a shorter word that could be its stem.

    Args:
        words: The vocabulary, most frequent first.
        vectors: Array of shape `(len(words), dim)`.
        inverse_norms: The reciprocal norm of each vector, or 0 for a zero vector.

    Returns:
        An array of shape `(len(words),)`.
    """
    stems = _find_stems(words)
    rows, slots = np.nonzero(stems != NO_INDEX)
    columns = stems[rows, slots]
    indptr = np.searchsorted(rows, np.arange(len(words) + 1))
    pairs = CsrBlock(indptr, columns.astype(np.uint32), np.ones(len(columns), np.float32), len(words))
    cosines = np.zeros(stems.shape, np.float32)
    cosines[rows, slots] = (
        _core.compute_cell_dots(pairs, vectors, vectors) * inverse_norms[rows] * inverse_norms[columns]
    )
    scores: Float32Array = (cosines.max(axis=1) / _CERTAIN_COSINE).clip(0, 1)
    return scores


def _find_stems(words: list[str]) -> IndexArray:
    """Return a row of candidate stems for each word, padded with `NO_INDEX`.

    A stem may lose its last letter, as `dance` does in `dancing`.
    """
    index_by_word = {word: index for index, word in enumerate(words) if len(word) >= _MIN_STEM_LENGTH}
    # In reverse order, so that the most frequent word prevails.
    index_by_prefix = {word[:-1]: index for word, index in reversed(index_by_word.items()) if word[_MIN_STEM_LENGTH:]}
    candidates = []
    for suffix_length in range(1, _MAX_SUFFIX_LENGTH + 1):
        prefixes = [word[:-suffix_length] for word in words]
        for table in [index_by_word] if suffix_length == 1 else [index_by_word, index_by_prefix]:
            candidates.append(np.fromiter(map(table.get, prefixes, itertools.repeat(NO_INDEX)), np.int64, len(words)))
    return np.column_stack(candidates)
