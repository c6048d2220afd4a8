"""Conversion between spaces and gensim's `KeyedVectors`."""

from typing import Any

from compsem.corpus.vocab import Vocab
from compsem.errors import UsageError
from compsem.runtime.validation import import_optional
from compsem.vectors.space.space import Space
from compsem.vectors.vector_formats import get_dense_vectors


def to_gensim(space: Space) -> Any:
    """Copy a space to gensim.

    Args:
        space: A dense space.

    Returns:
        A `gensim.models.KeyedVectors`, with the words' counts if they are known.

    Raises:
        UsageError: If `space` is sparse.
        MissingExtraError: If gensim is not installed.
    """
    vectors = get_dense_vectors(space, "gensim")
    keyed_vectors = import_optional("gensim.models", None, "to_gensim").KeyedVectors(space.dim)
    keyed_vectors.index_to_key = list(space.words)
    keyed_vectors.key_to_index = {word: index for index, word in enumerate(space.words)}
    keyed_vectors.vectors = vectors.copy()
    keyed_vectors.next_index = len(space)
    if space.vocab.frequencies.any():
        keyed_vectors.expandos["count"] = space.vocab.frequencies.copy()
    return keyed_vectors


def from_gensim(model: Any) -> Space:
    """Copy vectors from gensim.

    Args:
        model: A `gensim.models.KeyedVectors`, or a model that has them as `wv`.

    Returns:
        A dense space, with the words' counts if gensim has them.

    Raises:
        UsageError: If `model` is of another type.
    """
    keyed_vectors = getattr(model, "wv", model)
    if not hasattr(keyed_vectors, "key_to_index"):
        raise UsageError(f"from_gensim takes KeyedVectors or a model, not {type(model).__name__}.")
    # gensim marks a preallocated, unused row with the key `None`.
    indices = [index for index, key in enumerate(keyed_vectors.index_to_key) if key is not None]
    words = [str(keyed_vectors.index_to_key[index]) for index in indices]
    frequencies = keyed_vectors.expandos["count"][indices] if "count" in keyed_vectors.expandos else None
    return Space(Vocab(words, frequencies), keyed_vectors.vectors[indices])
