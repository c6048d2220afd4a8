"""Dictionary expansion: the words that are nearest to a list of seed words."""

from collections.abc import Iterable

from compsem.corpus.tokenizer import check_word_list
from compsem.errors import DataError
from compsem.runtime.validation import check_integer
from compsem.vectors.space.keyed_vectors import KeyedVectors, Ranking
from compsem.vectors.space.word_sets import find_vector_indices, look_up_word_set, select_distinct_indices


def expand_dictionary(
    space: KeyedVectors,
    seed_words: Iterable[str],
    k: int = 50,
    *,
    exclude: Iterable[str] = (),
    top: int | None = None,
) -> Ranking:
    """Rank words by their cosine with the seeds' mean unit vector. `Space.expand_dictionary` has the arguments."""
    k = check_integer("k", k)
    seed_indices = select_distinct_indices(look_up_word_set(space, "seed_words", seed_words)[0])
    excluded_indices = select_distinct_indices(find_vector_indices(space, check_word_list("exclude", exclude)))
    centroid = space.index.get_unit_rows(seed_indices).mean(axis=0)
    if not centroid.any():
        raise DataError("The vectors of seed_words cancel out. Pass seed words with related meanings.")
    omitted_words = {space.vocab[index] for index in (*seed_indices, *excluded_indices)}
    ranking = space.neighbors(centroid, min(k + len(omitted_words), len(space)), top=top)
    return [(word, cosine) for word, cosine in ranking if word not in omitted_words][:k]
