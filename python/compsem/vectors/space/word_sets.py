"""Lookup of the word lists that define an axis, an association test or a dictionary."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from compsem.corpus.tokenizer import check_word_list
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import IndexArray
from compsem.vectors.space.keyed_vectors import KeyedVectors
from compsem.vectors.space.search import NO_INDEX

logger = logging.getLogger("compsem")


def find_vector_indices(space: KeyedVectors, words: Sequence[str]) -> IndexArray:
    """Return the row of each of `words`, or `NO_INDEX` if it is unknown or its vector is zero."""
    indices = np.array([NO_INDEX if index is None else index for index in map(space.vocab.find, words)], np.int64)
    indices[space.index.norms[indices] == 0] = NO_INDEX
    return indices


def look_up_word_set(space: KeyedVectors, name: str, words: Iterable[str]) -> tuple[IndexArray, list[str]]:
    """Look up a list of words, and warn of those that have no vector.

    Args:
        space: The space.
        name: The parameter's name, for messages.
        words: The argument.

    Returns:
        The row of each word or `NO_INDEX`, and the distinct words that have no vector.

    Raises:
        UsageError: If `words` is empty, or not a collection of strings.
        DataError: If no word has a vector.
    """
    word_list = check_word_list(name, words)
    if not word_list:
        raise UsageError(f"{name} is empty. Pass at least one word.")
    indices = find_vector_indices(space, word_list)
    missing_words = list(dict.fromkeys(word_list[position] for position in np.flatnonzero(indices == NO_INDEX)))
    missing_text = ", ".join(map(repr, missing_words))
    if (indices == NO_INDEX).all():
        raise DataError(
            f"No word of {name} has a vector in this space: {missing_text:.200}. "
            "Check the spelling; a rare word needs a lower min_count."
        )
    if missing_words:
        logger.warning("These words of %s have no vector and are ignored: %s.", name, missing_text)
    return indices, missing_words


def select_distinct_indices(indices: IndexArray) -> IndexArray:
    """Return `indices` in order, without repetitions and without `NO_INDEX`."""
    return np.array(list(dict.fromkeys(indices[indices != NO_INDEX].tolist())), np.int64)
