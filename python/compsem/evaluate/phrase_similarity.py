"""Correlation of composed phrase vectors with human ratings."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from compsem import compose
from compsem.compose.phrases.observed_vectors import observe_listed
from compsem.errors import UsageError
from compsem.evaluate.coverage import require_variance
from compsem.evaluate.datasets.phrase_sets import RatedPair, read_compounds, read_pairs
from compsem.evaluate.datasets.phrase_table import Words
from compsem.evaluate.datasets.records import TestSet, describe_source
from compsem.numerics.arrays import Float64Array, IndexArray
from compsem.numerics.statistics import compute_bootstrap_error, compute_spearman_error, spearman
from compsem.vectors.space.space import Space


@dataclass(frozen=True)
class PhraseScore:
    """The result of `phrases` for one phrase type, or of `compositionality`.

    Attributes:
        kind: The phrase type, `"compound"`, or `None` if the file states none.
        spearman: Spearman's rank correlation over the scored items.
        standard_error: The standard error of `spearman`.
        scored: The number of distinct pairs or compounds that have vectors.
        total: The number of distinct pairs or compounds in the file.
        missing: The words without a vector, or the compounds that do not occur.
    """

    kind: str | None
    spearman: float
    standard_error: float
    scored: int
    total: int
    missing: list[str]


class IndexedPairs(NamedTuple):
    """Ratings of pairs that may repeat.

    Attributes:
        first: The first phrase of each distinct pair.
        second: The second phrase of each distinct pair.
        pair_indices: The pair of each rating, of shape `(rating_count,)`.
        ratings: Shape `(rating_count,)`.
    """

    first: list[Words]
    second: list[Words]
    pair_indices: IndexArray
    ratings: Float64Array


def index_pairs(pairs: list[RatedPair]) -> IndexedPairs:
    """Return the distinct pairs of phrases in `pairs`, in order of first occurrence, with all their ratings."""
    index_by_pair: dict[tuple[Words, Words], int] = {}
    pair_indices = [index_by_pair.setdefault((pair.first, pair.second), len(index_by_pair)) for pair in pairs]
    return IndexedPairs(
        first=[first for first, _ in index_by_pair],
        second=[second for _, second in index_by_pair],
        pair_indices=np.array(pair_indices),
        ratings=np.array([pair.rating for pair in pairs]),
    )


def phrases(
    model: compose.Model | Space, path: TestSet, *, layout: str | None = None, encoding: str = "utf-8"
) -> list[PhraseScore]:
    """Correlate the cosines of phrase pairs with every individual rating.

    The standard error comes from resampling the pairs, each with all its ratings.

    Args:
        model: A composition model, or a space for the additive model.
        path: A delimited file of rated pairs, or a list of `(phrase, phrase, rating)`, optionally with a phrase type
            such as `"adjective_noun"` as a fourth field.
        layout: `"pairs"` or `"landmarks"`, if the file is ambiguous.
        encoding: The text encoding.

    Returns:
        A score for each phrase type that the model can compose.

    Raises:
        DataError: If the file is malformed, or fewer than two pairs that differ can be scored.
        UsageError: If the model can compose none of the file's phrase types.
    """
    model = _resolve_model(model)
    pairs_by_kind = read_pairs(path, layout, encoding)
    scores = []
    for kind, pairs in pairs_by_kind.items():
        kind_model = model.select_for_kind(kind) if kind in compose.KINDS else model
        if kind_model is not None:
            scores.append(_score_pairs(kind_model, index_pairs(pairs), kind, path))
    if not scores:
        kinds = " and ".join(map(str, pairs_by_kind))
        raise UsageError(
            f"{describe_source(path)} rates {kinds} phrases, which this {model.name} model cannot compose."
        )
    return scores


def compositionality(
    model: compose.Model | Space, path: TestSet, corpus: Any, *, encoding: str = "utf-8", threads: int | None = None
) -> PhraseScore:
    """Correlate `compose.compositionality` with the mean ratings of compounds.

    Args:
        model: A composition model, or a space for the additive model.
        path: A delimited file of compounds, with the rating in the last column, or a list of `(compound, rating)`.
        corpus: The `Corpus` or paths in which the compounds are observed. In a dependency space a compound must be
            parsed as a noun and its modifier, and otherwise its words must be adjacent.
        encoding: The text encoding of `path`.
        threads: The number of threads. `None` uses every available core.

    Returns:
        The correlation and the coverage.

    Raises:
        DataError: If the file is malformed, or fewer than two compounds that differ can be scored.
    """
    model = _resolve_model(model)
    mean_ratings = read_compounds(path, encoding)
    observed = observe_listed(corpus, model.space, list(mean_ratings), ["adjective_noun", "noun_noun"], threads)
    compound_model = model.select_for_kind("noun_noun") or model
    cosine_by_name = compose.compositionality(compound_model, observed) if observed else {}
    names = [" ".join(map(model.space.tokenizer.normalize, words)) for words in mean_ratings]
    missing = [name for name in names if name not in cosine_by_name]
    all_cosines = np.array([cosine_by_name.get(name, np.nan) for name in names])
    is_scored = ~np.isnan(all_cosines)
    cosines = all_cosines[is_scored]
    ratings = np.array(list(mean_ratings.values()))[is_scored]
    require_variance(path, ratings, cosines, f"{len(ratings)} of the {len(names)} compounds can be scored", missing)
    rho = spearman(ratings, cosines)
    return PhraseScore("compound", rho, compute_spearman_error(rho, len(ratings)), len(ratings), len(names), missing)


def _resolve_model(model: compose.Model | Space) -> compose.Model:
    if isinstance(model, Space):
        return compose.Additive(model)
    if not isinstance(model, compose.Model):
        raise UsageError(f"model must be a composition model or a Space, not {type(model).__name__}.")
    return model


def _score_pairs(model: compose.Model, pairs: IndexedPairs, kind: str | None, path: TestSet) -> PhraseScore:
    pair_cosines, missing_words = model.compute_similarities(pairs.first, pairs.second)
    is_scored = ~np.isnan(pair_cosines[pairs.pair_indices])
    pair_indices = pairs.pair_indices[is_scored]
    ratings = pairs.ratings[is_scored]
    cosines = pair_cosines[pair_indices]
    scored_count = len(set(pair_indices))
    total_count = len(pairs.first)
    require_variance(path, ratings, cosines, f"{scored_count} of the {total_count} pairs can be scored", missing_words)
    standard_error = compute_bootstrap_error(spearman, pair_indices, ratings, cosines)
    return PhraseScore(kind, spearman(ratings, cosines), standard_error, scored_count, total_count, missing_words)
