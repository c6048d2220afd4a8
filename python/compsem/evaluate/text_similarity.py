"""Correlation of the cosines of sentence vectors with human similarity ratings."""

import numpy as np

from compsem.evaluate.coverage import check_space
from compsem.evaluate.datasets.records import TestSet
from compsem.evaluate.datasets.sentence_pairs import read_sentence_pairs
from compsem.evaluate.word_similarity import SimilarityScore, correlate_ratings
from compsem.numerics.norms import compute_row_dots
from compsem.vectors.space.space import Space


def sentence_similarity(
    space: Space,
    path: TestSet,
    *,
    lexical: bool = False,
    column: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> SimilarityScore:
    """Correlate the cosines of `Space.embed_texts` with ratings, such as the STS Benchmark's (Cer et al. 2017).

    Args:
        space: Dense word vectors.
        path: A delimited file with two sentences and a rating in each row, or a list or data frame of
            `(sentence, sentence, rating)`.
        lexical: Use the score of a search instead, which adds the lexical cosine. See `Space.score_text_pairs`.
        column: The name of a file's rating column, if the header is ambiguous.
        encoding: The text encoding.
        threads: The number of threads. `None` uses every available core.

    Returns:
        The correlations and the coverage. `missing` lists the sentences without a vector.

    Raises:
        DataError: If the file is malformed, or fewer than two pairs that differ can be scored.
        UsageError: If `space` is sparse.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["oak", "elm", "cod", "eel"], [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
        >>> pairs = [("An oak and an elm.", "An elm!", 4), ("An oak.", "Cod and eel.", 0), ("An oak.", "A yew.", 4)]
        >>> score = cs.evaluate.sentence_similarity(space, pairs)
        >>> round(score.spearman, 2), score.scored, score.missing
        (1.0, 2, ['A yew.'])
    """
    check_space(space)
    pairs = read_sentence_pairs(path, column, encoding)
    first_texts = [pair.first for pair in pairs]
    second_texts = [pair.second for pair in pairs]
    texts = first_texts + second_texts
    vectors = space.embed_texts(texts, threads=threads)
    has_vector = vectors.any(axis=1)
    if lexical:
        cosines = space.score_text_pairs(first_texts, second_texts, threads=threads)
    else:
        cosines = compute_row_dots(vectors[: len(pairs)], vectors[len(pairs) :])  # the rows have unit norm
        cosines[~has_vector.reshape(2, -1).all(axis=0)] = np.nan
    is_missing = ~has_vector & np.tile(np.isnan(cosines), 2)
    missing_texts = list(dict.fromkeys(texts[index] for index in np.flatnonzero(is_missing)))
    return correlate_ratings(path, pairs, cosines, missing_texts)
