"""The background of a regression: how the contexts of a placebo word depend on the covariates.

A change of topic or style moves the contexts of every word, including a placebo at random positions. Each observation
is matched with a pool of documents that have its covariates, and its background is the placebo's mean vector there.
The pool includes documents without the target, since the topics in which a word occurs are part of its meaning.
No cluster contributes to the pools of two clusters, so the observations stay independent after the subtraction.
"""

import numpy as np

from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.context_model import ContextModel
from compsem.analysis.regression.covariates import NO_STRATUM
from compsem.analysis.regression.least_squares import ClusteredDesign, LeastSquaresFit
from compsem.analysis.regression.reading import TokenizedCorpus
from compsem.analysis.targets import Matches
from compsem.numerics.arrays import BoolArray, Float32Array, Float64Array, IndexArray

_NO_POOL = -1
_TOTAL_DRAW_COUNT = 100_000
_MIN_DRAWS_PER_POOL = 4
_MAX_DRAWS_PER_POOL = 400
_MIN_SIGNAL_TO_NOISE = 0.25


def assign_pools(documents: IndexArray, strata: IndexArray, clusters: IndexArray, seed: int) -> IndexArray:
    """Match the documents of the corpus with the observations, by coarsened exact matching.

    Args:
        documents: The document of each observation, of shape `(observation_count,)`.
        strata: The covariate stratum of each document of the corpus, or `NO_STRATUM`.
        clusters: The cluster of each document of the corpus.
        seed: The random seed.

    Returns:
        For each document of the corpus, the index of an observation in its stratum, or -1. The observation is in the
        same cluster if that cluster has any. A cluster without observations is matched in one random stratum.
    """
    keys = strata * (clusters.max() + 1) + clusters
    pools = np.full(len(keys), _NO_POOL)
    pools[documents] = np.arange(len(documents))
    is_unassigned = pools == _NO_POOL
    pools[is_unassigned] = _distribute(keys[documents], keys[is_unassigned])

    rng = np.random.default_rng(seed)
    unobserved = rng.permutation(np.flatnonzero((strata != NO_STRATUM) & ~np.isin(clusters, clusters[documents])))
    _, first_indices, cluster_indices = np.unique(clusters[unobserved], return_index=True, return_inverse=True)
    cluster_strata = strata[unobserved[first_indices]]
    cluster_pools = _distribute(strata[documents], cluster_strata)
    is_matched = strata[unobserved] == cluster_strata[cluster_indices]
    pools[unobserved[is_matched]] = cluster_pools[cluster_indices[is_matched]]
    return pools


def _distribute(observation_keys: IndexArray, keys: IndexArray) -> IndexArray:
    """For each of `keys`, select an observation with that key, in round-robin order."""
    ranks = np.argsort(np.argsort(keys, kind="stable"))  # consecutive among equal keys
    order = np.argsort(observation_keys, kind="stable")
    starts = np.searchsorted(observation_keys[order], keys)
    counts = np.searchsorted(observation_keys[order], keys, "right") - starts
    return np.where(counts > 0, order.take(starts + ranks % counts.clip(1), mode="clip"), _NO_POOL)


def embed_background(
    tokenized: TokenizedCorpus,
    matches: Matches,
    pools: IndexArray,
    design_matrix: Float64Array,
    model: ContextModel,
    config: RegressionConfig,
) -> Float64Array:
    """Embed a placebo with the target's frequency at random positions in each pool.

    The target and its own context words are masked, since they would make a real effect part of the background.

    Args:
        tokenized: The corpus.
        matches: The occurrences of the target.
        pools: The result of `assign_pools`.
        design_matrix: The terms of the observations, which impute the vector of a pool without unmasked words.
        model: The à la carte embedding.
        config: The window and the seed.

    Returns:
        Centered vectors of shape `(observation_count, dim)`.
    """
    observation_count = len(design_matrix)
    draw_count = np.clip(_TOTAL_DRAW_COUNT // observation_count, _MIN_DRAWS_PER_POOL, _MAX_DRAWS_PER_POOL)
    observations = np.repeat(np.arange(observation_count), draw_count)
    rate = len(matches.starts) / len(tokenized.tokens)
    positions = _draw_positions(tokenized, pools, observations, rate, config.seed)

    context_rows = model.get_context_rows(tokenized, Matches(positions, positions + 1), config.window)
    is_masked = _find_target_windows(tokenized, matches, config.window)
    for column, offset in enumerate([*range(-config.window, 0), *range(1, config.window + 1)]):
        context_rows[is_masked.take(positions + offset, mode="clip"), column] = len(model.space)
    has_context = model.has_context(context_rows)
    if not has_context.any():
        return np.zeros((observation_count, model.space.dim))

    embedded = model.embed_documents(context_rows[has_context], observations[has_context])
    centered_vectors = embedded.vectors - embedded.vectors.mean(axis=0, dtype=np.float64)
    vectors = design_matrix @ np.linalg.lstsq(design_matrix[embedded.documents], centered_vectors)[0]
    vectors[embedded.documents] = centered_vectors
    return np.asarray(vectors, np.float64)


def _draw_positions(
    tokenized: TokenizedCorpus, pools: IndexArray, observations: IndexArray, rate: float, seed: int
) -> IndexArray:
    """Draw a stream position from the pool of each of `observations`.

    A document is weighted by the probability that it contains a word with `rate` occurrences per token.
    """
    documents = np.flatnonzero((pools != _NO_POOL) & (tokenized.lengths > 0))
    documents = documents[np.argsort(pools[documents], kind="stable")]
    cumulative_weights = np.cumulative_sum(-np.expm1(-rate * tokenized.lengths[documents]), include_initial=True)
    starts = np.searchsorted(pools[documents], observations)
    stops = np.searchsorted(pools[documents], observations, "right")
    rng = np.random.default_rng(seed)
    draws = rng.uniform(cumulative_weights[starts], cumulative_weights[stops])
    drawn_documents = documents[(np.searchsorted(cumulative_weights, draws, "right") - 1).clip(starts, stops - 1)]
    return np.asarray(tokenized.document_starts[drawn_documents] + rng.integers(tokenized.lengths[drawn_documents]))


def _find_target_windows(tokenized: TokenizedCorpus, matches: Matches, window: int) -> BoolArray:
    """Return whether each token is in one of `matches`, or within `window` tokens of it in the same document."""
    documents = tokenized.find_documents(matches.starts)
    document_starts = tokenized.document_starts[documents]
    starts = np.maximum(matches.starts - window, document_starts)
    stops = np.minimum(matches.stops + window, document_starts + tokenized.lengths[documents])
    is_in_window = np.zeros(len(tokenized.tokens), np.bool_)
    for offset in range((stops - starts).max()):
        is_in_window[np.minimum(starts + offset, stops - 1)] = True
    return is_in_window


def estimate_background_weight(design: ClusteredDesign, vectors: Float32Array, background: Float64Array) -> float:
    """Estimate the multiple of the background, from 0 to 1, that explains the word's fitted vectors.

    A placebo receives all of a corpus-wide change, and a word with fixed contexts receives none. Always subtracting
    the whole change would create an effect for the latter. The weight is the slope of the word's fitted vectors on
    those of the background, with both moments corrected for estimation error, which would attenuate it.

    Args:
        design: The design.
        vectors: The word's vector in each observation.
        background: The result of `embed_background`.

    Returns:
        The weight. It is 0 if the covariates hardly explain the background, since subtracting noise reduces power.
    """

    def compute_moments(outcomes: Float64Array) -> tuple[float, float]:
        """Return the explained sum of squares without its expected noise, and that noise."""
        explained, noise = LeastSquaresFit(design, outcomes).compute_explained_squares()
        return explained - noise, noise

    background_signal, background_noise = compute_moments(background)
    if background_signal <= _MIN_SIGNAL_TO_NOISE * background_noise:
        return 0.0
    covariance = (compute_moments(vectors + background)[0] - compute_moments(vectors - background)[0]) / 4
    return float(np.clip(covariance / background_signal, 0, 1))
