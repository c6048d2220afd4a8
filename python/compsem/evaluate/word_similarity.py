"""Correlation of word cosines with human similarity ratings."""

from dataclasses import dataclass

import numpy as np

from compsem.evaluate.coverage import look_up_words, require_variance
from compsem.evaluate.datasets.ratings import Rating, read_ratings
from compsem.evaluate.datasets.records import TestSet
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import compute_row_dots
from compsem.numerics.statistics import compute_spearman_error, pearson, spearman
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space


@dataclass(frozen=True)
class SimilarityScore:
    """The result of `similarity` or `sentence_similarity`.

    Attributes:
        spearman: Spearman's rank correlation over the scored pairs.
        pearson: Pearson's correlation over the scored pairs.
        standard_error: The standard error of `spearman`.
        scored: The number of pairs whose words or sentences both have vectors.
        total: The number of pairs in the test set.
        missing: The words that are unknown or have a zero vector, or the sentences without a vector.
    """

    spearman: float
    pearson: float
    standard_error: float
    scored: int
    total: int
    missing: list[str]


def similarity(
    space: Space, path: TestSet, *, infer: bool = False, column: str | None = None, encoding: str = "utf-8"
) -> SimilarityScore:
    """Correlate cosines with ratings, such as those of WordSim-353, SimLex-999 or MEN.

    Args:
        space: The word vectors.
        path: A delimited file with two words and a rating in each row, or a list or data frame of
            `(word, word, rating)`.
        infer: Score unknown words too, with `Space.infer_vector`, which needs subwords.
        column: The name of a file's rating column, if the header is ambiguous.
        encoding: The text encoding.

    Returns:
        The correlations and the coverage.

    Raises:
        DataError: If the file is malformed, or fewer than two pairs that differ can be scored.
        UsageError: If `infer` is set for an unknown word, and `space` has no subwords.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["cup", "mug", "hat"], [[1, 0], [4, 1], [0, 1]])
        >>> score = cs.evaluate.similarity(space, [("cup", "mug", 9), ("cup", "hat", 1), ("cup", "jug", 7)])
        >>> round(score.spearman, 2), score.scored, score.missing
        (1.0, 2, ['jug'])
    """
    pairs = read_ratings(path, column, encoding)
    word_ids, missing_words = look_up_words(space, (word for pair in pairs for word in (pair.first, pair.second)))
    pair_ids = word_ids.reshape(-1, 2)
    is_scored = (pair_ids != NO_INDEX).all(axis=1)
    cosines = np.full(len(pairs), np.nan, np.float32)
    cosines[is_scored] = space.index.compute_pair_cosines(pair_ids[is_scored, 0], pair_ids[is_scored, 1])
    if infer and missing_words:
        cosines[~is_scored] = _infer_cosines(space, [pairs[index] for index in np.flatnonzero(~is_scored)])
        missing_words = []
    return correlate_ratings(path, pairs, cosines, missing_words)


def _infer_cosines(space: Space, pairs: list[Rating]) -> Float32Array:
    words = dict.fromkeys(word for pair in pairs for word in (pair.first, pair.second))
    vectors = {word: space.infer_vector(word) for word in words}
    first = np.array([vectors[pair.first] for pair in pairs])
    second = np.array([vectors[pair.second] for pair in pairs])
    norms: Float32Array = np.sqrt(compute_row_dots(first, first) * compute_row_dots(second, second))
    return compute_row_dots(first, second) / norms


def correlate_ratings(path: TestSet, pairs: list[Rating], cosines: Float32Array, missing: list[str]) -> SimilarityScore:
    """Correlate the ratings of `pairs` from `path` with their `cosines`, which are NaN for unscored pairs."""
    is_scored = ~np.isnan(cosines)
    ratings = np.array([pair.value for pair in pairs])[is_scored]
    cosines = cosines[is_scored]
    require_variance(path, ratings, cosines, f"the space covers {len(ratings)} of the {len(pairs)} pairs", missing)
    rho = spearman(ratings, cosines)
    return SimilarityScore(
        spearman=rho,
        pearson=pearson(ratings, cosines),
        standard_error=compute_spearman_error(rho, len(ratings)),
        scored=len(ratings),
        total=len(pairs),
        missing=missing,
    )
