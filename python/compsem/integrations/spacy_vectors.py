"""Conversion between spaces and the vector tables of spaCy pipelines."""

from typing import Any

import numpy as np

from compsem.errors import DataError
from compsem.runtime.validation import import_optional
from compsem.vectors.space.space import Space
from compsem.vectors.vector_formats import get_dense_vectors


def to_spacy(space: Space, nlp: Any = None) -> Any:
    """Copy a space into a spaCy pipeline, replacing its vectors.

    Args:
        space: A dense space.
        nlp: The pipeline to modify. By default a new, blank multilingual one.

    Returns:
        The pipeline.

    Raises:
        UsageError: If `space` is sparse.
        MissingExtraError: If spaCy is not installed.
    """
    vectors = get_dense_vectors(space, "spaCy")
    spacy = import_optional("spacy", None, "to_spacy")
    if nlp is None:
        nlp = spacy.blank("xx")
    keys = [nlp.vocab.strings.add(word) for word in space.words]
    table = spacy.vectors.Vectors(strings=nlp.vocab.strings, data=vectors.copy(), keys=keys, name="compsem")
    # A lowercased space must also match "Paris". spaCy can look up by LOWER, but does not save that setting.
    if space.tokenizer.lowercase and all(word == word.lower() for word in space.words):
        for row, word in enumerate(space.words):
            for variant in {word.capitalize(), word.upper()} - {word}:
                if variant.lower() == word:
                    table.add(nlp.vocab.strings.add(variant), row=row)
    nlp.vocab.vectors = table
    return nlp


def from_spacy(nlp: Any) -> Space:
    """Copy the vectors of a spaCy pipeline.

    Args:
        nlp: A pipeline with a table of word vectors.

    Returns:
        A dense space. Words that map to the same row in spaCy get a row each.

    Raises:
        DataError: If `nlp` has no vector table.
    """
    table = getattr(getattr(nlp, "vocab", None), "vectors", None)
    if table is None or not getattr(table, "key2row", None):
        raise DataError("nlp is not a spaCy pipeline with a table of word vectors. Use one such as en_core_web_lg.")
    # The keys are ordered by frequency, and the rows need not be.
    row_by_word = {nlp.vocab.strings[key]: row for key, row in table.key2row.items()}
    # Lookup falls back to lowercase, so a case variant with the same row as its lowercase form is redundant.
    words = [word for word, row in row_by_word.items() if word == word.lower() or row_by_word.get(word.lower()) != row]
    rows = [row_by_word[word] for word in words]
    return Space(words, np.asarray(table.data)[rows])
