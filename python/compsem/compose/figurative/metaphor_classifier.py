"""Metaphor detection from word vectors alone, by logistic regression."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem.compose.figurative.labels import Labels, check_labels
from compsem.compose.models.base_estimator import BaseEstimator
from compsem.compose.models.model import MIN_EXAMPLES
from compsem.compose.models.state import FittedState
from compsem.compose.phrases.parsing import check_phrase_list, find_usable_word, split_phrase
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import check_float
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space

_STRENGTH_GRID = (3.0, 1.0, 0.3, 0.1, 0.03)
_FOLD_COUNT = 3
_OMITTED_WORD_ID = -2  # for `None` in a phrase


def assign_group_folds(groups: NDArray[Any], fold_count: int, seed: int = 0) -> IndexArray:
    """Assign items to cross-validation folds at random, keeping each group in one fold.

    Args:
        groups: The group of each item, of shape `(item_count,)`.
        fold_count: The number of folds.
        seed: The random seed.

    Returns:
        The fold of each item, of shape `(item_count,)`.
    """
    distinct_groups, group_indices = np.unique(groups, return_inverse=True)
    group_folds: IndexArray = np.random.default_rng(seed).permutation(len(distinct_groups)) % fold_count
    return group_folds[group_indices]


@dataclass(frozen=True, eq=False)
class _ClassifierState(FittedState):
    phrase_length: int
    example_count: int
    unknown_count: int  # labeled phrases with a word that has no vector
    strength: float
    weights: Float32Array


class MetaphorClassifier(BaseEstimator):
    """Logistic regression on a phrase's word vectors, their elementwise products and their cosines.

    A phrase has two words, or three of which any may be `None`.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        strength: The L2 penalty. By default it is selected by cross-validation, with folds split by the adjective or
            verb.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions.
    """

    name = "metaphor-classifier"
    _state_class = _ClassifierState
    _state: _ClassifierState | None

    def __init__(self, space: Space, *, strength: float | None = None) -> None:
        super().__init__(space)
        self._strength = None if strength is None else check_float("strength", strength, 1e-9, 1e9)
        self._require_dense_space()

    def fit(self, labels: Labels) -> Self:
        """Learn from labeled phrases. Those with a word that has no vector are omitted, and counted in `settings`.

        Args:
            labels: A dict from phrase to whether it is metaphorical.

        Returns:
            The classifier itself.

        Raises:
            DataError: If either label has fewer than 10 phrases of known words.
            UsageError: If the phrases do not all have two words, or all three.
        """
        labels = check_labels(labels)
        self._state = None
        word_ids = self.encode_phrases([phrase for phrase, _ in labels]) if labels else np.empty((0, 2), np.int64)
        is_known = (word_ids != NO_INDEX).all(axis=1)
        word_ids = word_ids[is_known]
        signs = np.array([1 if label else -1 for _, label in labels], np.float32)[is_known]
        metaphorical_count = np.sum(signs > 0)
        literal_count = np.sum(signs < 0)
        if min(metaphorical_count, literal_count) < MIN_EXAMPLES:
            raise DataError(
                f"The classifier needs {MIN_EXAMPLES} metaphorical and {MIN_EXAMPLES} literal phrases of known words, "
                f"but labels has {metaphorical_count} and {literal_count}. Use more labels, or a larger space."
            )
        features = self._compute_features(word_ids)
        strength = self._strength or _select_strength(features, signs, groups=word_ids[:, -2])
        self._state = _ClassifierState(
            phrase_length=word_ids.shape[1],
            example_count=len(signs),
            unknown_count=len(labels) - len(signs),
            strength=strength,
            weights=_fit_logistic_regression(features, signs, strength, np.zeros(features.shape[1], np.float32)),
        )
        return self

    def probabilities(self, phrases: Iterable[Any]) -> Float32Array:
        """Compute the probability that each phrase is metaphorical.

        Args:
            phrases: Strings or sequences of words, as long as the training phrases.

        Returns:
            Shape `(phrase_count,)`.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If a word's vector is zero.
            UsageError: If the classifier is not fitted, or a phrase has another length.
        """
        state = self._require_fitted(self._state)
        phrases = check_phrase_list(phrases)
        word_ids = self.encode_phrases(phrases, strict=True)
        invalid_indices = np.flatnonzero((word_ids == NO_INDEX).any(axis=1))
        if len(invalid_indices):
            phrase = phrases[invalid_indices[0]]
            raise DataError(f"A word of {phrase!r:.60} has a zero vector, so the phrase cannot be classified.")
        positive_signs = np.ones(len(word_ids), np.float32)
        return np.exp(-_compute_log_losses(self._compute_features(word_ids), positive_signs, state.weights))

    def encode_phrases(self, phrases: Iterable[Any], *, strict: bool = False) -> IndexArray:
        """Convert phrases to word ids.

        Args:
            phrases: Strings or sequences of words.
            strict: Whether an unknown word is an error.

        Returns:
            Shape `(phrase_count, phrase_length)`, with `NO_INDEX` for a word that has no vector.

        Raises:
            UsageError: If the phrases, with any training phrases, do not all have two words or all three.
        """
        word_lists = [
            split_phrase(phrase, self.space) if isinstance(phrase, str) else phrase
            for phrase in check_phrase_list(phrases)
        ]
        lengths = set(map(len, word_lists))
        if self._state is not None:
            lengths.add(self._state.phrase_length)
        if lengths not in ({2}, {3}):
            raise UsageError(f"The classifier's phrases must all have 2 words, or all 3. These have {sorted(lengths)}.")
        word_ids = [self._encode_word(word, strict) for words in word_lists for word in words]
        return np.array(word_ids, np.int64).reshape(-1, lengths.pop())

    def _get_options(self) -> dict[str, Any]:
        return {"strength": self._strength}

    def _encode_word(self, word: str | None, strict: bool) -> int:
        if word is None:
            return _OMITTED_WORD_ID
        word_id = find_usable_word(self.space, word)
        if strict and word_id == NO_INDEX:
            self.space.vocab.index(word)  # raises an error with near spellings, unless the vector is merely zero
        return word_id

    def _compute_features(self, word_ids: IndexArray) -> Float32Array:
        vectors = []
        for column in word_ids.T:
            is_present = column != _OMITTED_WORD_ID
            vectors.append(normalize_rows(self.space.index.get_rows(column.clip(0))) * is_present[:, None])
        products = [first * second for first, second in itertools.pairwise(vectors)]
        # A product's coordinates are smaller than a vector's by about this factor.
        product_scale = np.sqrt(self.space.dim) / 2
        scaled_products = [product_scale * product for product in products]
        cosines = [product.sum(axis=1, keepdims=True) for product in products]
        bias = np.ones((len(word_ids), 1))
        return np.concatenate([*vectors, *scaled_products, *cosines, bias], axis=1, dtype=np.float32)


def _compute_log_losses(features: Float32Array, signs: Float32Array, weights: Float32Array) -> Float32Array:
    losses: Float32Array = np.logaddexp(0, -signs * (features @ weights))
    return losses


def _fit_logistic_regression(
    features: Float32Array, signs: Float32Array, strength: float, initial_weights: Float32Array
) -> Float32Array:
    from scipy.optimize import minimize

    def compute_objective(weights: Float64Array) -> tuple[float, Float64Array]:
        losses = _compute_log_losses(features, signs, weights.astype(np.float32))
        gradient = (signs * np.expm1(-losses)) @ features
        return float(losses.sum(dtype=np.float64) + strength / 2 * weights @ weights), gradient + strength * weights

    # NumPy's and SciPy's BLAS libraries alternate here, and the threads of each would spin while the other runs.
    with limit_blas_threads(1):
        options = {"maxiter": 200, "ftol": 1e-6}
        result = minimize(compute_objective, initial_weights, jac=True, method="L-BFGS-B", options=options)
    return np.asarray(result.x, np.float32)


def _select_strength(features: Float32Array, signs: Float32Array, groups: IndexArray) -> float:
    """Select the strength with the least held-out log loss. With too few groups, folds are split by phrase."""
    if len(np.unique(groups)) < _FOLD_COUNT:
        groups = np.arange(len(groups))
    folds = assign_group_folds(groups, _FOLD_COUNT)
    losses = np.zeros(len(_STRENGTH_GRID))
    for fold in range(_FOLD_COUNT):
        is_held_out = folds == fold
        training_features = features[~is_held_out]
        weights = np.zeros(features.shape[1], np.float32)
        for index, strength in enumerate(_STRENGTH_GRID):
            weights = _fit_logistic_regression(training_features, signs[~is_held_out], strength, weights)
            losses[index] += _compute_log_losses(features[is_held_out], signs[is_held_out], weights).sum()
    return _STRENGTH_GRID[int(np.argmin(losses))]
