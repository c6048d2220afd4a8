"""Semantic axes: the direction from one list of words to another (Kozlowski, Taddy and Evans 2019)."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compsem.corpus.corpus import Corpus
from compsem.corpus.document_names import get_document_names
from compsem.corpus.tokenizer import check_word_list
from compsem.display.tables import TabularResult
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import compute_inverse_norms, normalize_rows
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_choice, check_integer
from compsem.vectors.space.keyed_vectors import KeyedVectors, copy_finite_array
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.text_embedder import as_text_corpus
from compsem.vectors.space.text_queries import TextQueries
from compsem.vectors.space.text_sums import iter_text_sums
from compsem.vectors.space.word_sets import find_vector_indices, look_up_word_set

logger = logging.getLogger("compsem")

_BATCH_CELLS = 1 << 22
_MIN_DIRECTION_NORM = 1e-6
_UPPER_QUANTILE = 0.975


class AxisScore(NamedTuple):
    """The position of a word or a text on an axis.

    Attributes:
        label: The word, or the name of the text.
        score: Its cosine with the axis, or `None` if it has no vector.
        low: The lower end of its 95% interval, or `None` if a pole has a single word.
        high: The upper end.
    """

    label: str
    score: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class AxisScores(TabularResult):
    """Scores on an axis, with intervals that show how much they depend on the choice of the poles' words.

    Attributes:
        scores: A score for each word or text, in the order of the input.
        label_column: The name of the first column of `rows`: `"word"` or `"text"`.
    """

    scores: list[AxisScore]
    label_column: str

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each word or text, with its label, `score`, `low` and `high`."""
        columns = (self.label_column, *AxisScore._fields[1:])
        return [dict(zip(columns, score, strict=True)) for score in self.scores]


@dataclass(frozen=True, eq=False)
class Axis:
    """A direction in a space, as `Space.build_axis` returns it.

    The direction is the mean unit vector of the positive words minus that of the negative words. A score is a cosine
    with it, from -1 to 1.

    Attributes:
        space: The space.
        positive_words: The words of the positive pole that are in use, as the space spells them.
        negative_words: Those of the negative pole.
        missing_words: The requested words that have no vector.
        paired: Whether the two lists form antonym pairs.
    """

    space: KeyedVectors = field(repr=False)
    positive_words: list[str]
    negative_words: list[str]
    missing_words: list[str]
    paired: bool

    @property
    def label(self) -> str:
        """The first negative and the first positive word, as in `"poor to rich"`."""
        return f"{self.negative_words[0]} to {self.positive_words[0]}"

    @cached_property
    def direction(self) -> Float32Array:
        """The read-only unit vector of the axis, of shape `(space.dim,)`."""
        direction: Float32Array = self._directions[0]
        direction.flags.writeable = False
        return direction

    def score_vectors(self, vectors: ArrayLike) -> Float32Array:
        """Compute the cosines of vectors with the axis.

        Args:
            vectors: An array of shape `(vector_count, space.dim)`, in the coordinates of the space's word vectors.

        Returns:
            An array of shape `(vector_count,)`, with NaN for a zero vector.

        Raises:
            UsageError: If `vectors` has another shape.
        """
        matrix = copy_finite_array("vectors", vectors)
        if matrix.ndim != 2 or matrix.shape[1] != self.space.dim:
            raise UsageError(f"vectors has shape {matrix.shape}, expected (vector_count, {self.space.dim}).")
        return _compute_cosines(matrix, self.direction[None])[:, 0]

    def score_words(self, words: Iterable[str], *, on_unknown: str = "error") -> Float32Array:
        """Compute the cosines of words with the axis.

        Args:
            words: The words.
            on_unknown: `"error"`, or `"nan"` to score a word that is not in the vocabulary as NaN.

        Returns:
            An array of shape `(len(words),)`. A word whose vector is zero has NaN.

        Raises:
            UnknownWordError: If a word is not in the vocabulary, and `on_unknown` is `"error"`.
        """
        return self._score_words(check_word_list("words", words), self.direction[None], on_unknown)[:, 0]

    def estimate_words(self, words: Iterable[str], *, on_unknown: str = "error") -> AxisScores:
        """Score words, with 95% jackknife intervals over the words of the poles.

        Args:
            words: The words.
            on_unknown: `"error"`, or `"nan"` to give a word that is not in the vocabulary a missing score.

        Returns:
            A table with the columns `word`, `score`, `low` and `high`.

        Raises:
            UnknownWordError: If a word is not in the vocabulary, and `on_unknown` is `"error"`.
        """
        word_list = check_word_list("words", words)
        cosines = self._score_words(word_list, self._directions, on_unknown)
        if missing_words := [word for word, cosine in zip(word_list, cosines[:, 0], strict=True) if np.isnan(cosine)]:
            logger.warning("These words have no vector, and thus no score: %s.", ", ".join(map(repr, missing_words)))
        return AxisScores(self._build_scores(word_list, cosines), "word")

    def find_extreme_words(self, k: int = 10, *, top: int | None = 10_000) -> list[str]:
        """Find the words at both ends of the axis, other than those of its poles.

        Args:
            k: The maximum number of words at each end.
            top: Search only the first `top` vocabulary entries. `None` searches all entries.

        Returns:
            The words by descending score.
        """
        k = check_integer("k", k)
        pole_words = {*self.positive_words, *self.negative_words}
        candidates = self.space.words[: None if top is None else check_integer("top", top)]
        words = [word for word in candidates if word not in pole_words]
        scores = self.score_words(words)
        ranking = [words[index] for index in np.argsort(-scores, kind="stable") if not np.isnan(scores[index])]
        return ranking[:k] + ranking[k:][-k:]

    def score_texts(self, texts: Iterable[Any] | Corpus, *, memory: int | str | None = None) -> Float32Array:
        """Compute the cosines of texts with the axis, on the same scale as those of words.

        A text is the sum of the unit vectors of its distinct words, each times `-log(frequency)`. Unknown words are
        skipped, and counted in the log.

        Args:
            texts: A corpus, or an iterable of strings or token lists. The space's tokenizer reads it.
            memory: Limit for the whole process, in bytes or such as `"4GB"`.

        Returns:
            An array of shape `(text_count,)`, with NaN for a text without a known word.

        Raises:
            UsageError: If the space is sparse, or `texts` is a single string.
        """
        return self._score_texts(as_text_corpus(texts), self.direction[None], memory)[:, 0]

    def estimate_texts(self, texts: Iterable[Any] | Corpus, *, memory: int | str | None = None) -> AxisScores:
        """Score texts as `score_texts` does, with 95% jackknife intervals over the words of the poles.

        Args:
            texts: A corpus, or an iterable of strings or token lists.
            memory: Limit for the whole process, in bytes or such as `"4GB"`.

        Returns:
            A table with the columns `text` (a file name, or else an index from 0), `score`, `low` and `high`.

        Raises:
            UsageError: If the space is sparse, or `texts` is a single string.
        """
        corpus = as_text_corpus(texts)
        cosines = self._score_texts(corpus, self._directions, memory)
        names = get_document_names(corpus, len(cosines), None)
        if len(names) != len(cosines):  # some files were skipped
            names = list(map(str, range(len(cosines))))
        return AxisScores(self._build_scores(names, cosines), "text")

    def _score_texts(self, corpus: Corpus, directions: Float32Array, memory: int | str | None) -> Float32Array:
        assert isinstance(self.space, TextQueries)
        batches = iter_text_sums(self.space, corpus, ResourceLimits.from_arguments(1, memory))
        cosines = [_compute_cosines(vectors, directions) for vectors in batches]
        return np.vstack([np.empty((0, len(directions)), np.float32), *cosines])

    def _score_words(self, words: Sequence[str], directions: Float32Array, on_unknown: str) -> Float32Array:
        if check_choice("on_unknown", on_unknown, ("error", "nan")) == "error":
            indices = np.array([self.space.vocab.index(word) for word in words], np.int64)
        else:
            indices = find_vector_indices(self.space, words)
        cosines = np.full((len(words), len(directions)), np.nan, np.float32)
        known_positions = np.flatnonzero(indices != NO_INDEX)
        batch_size = max(1, _BATCH_CELLS // self.space.dim)
        for start in range(0, len(known_positions), batch_size):
            positions = known_positions[start : start + batch_size]
            cosines[positions] = _compute_cosines(self.space.index.get_rows(indices[positions]), directions)
        return cosines

    @cached_property
    def _jackknife_strata(self) -> list[Float64Array]:
        """For each independent sample (the pairs, or each pole), the pole words' weights without each of its items."""
        positive_count = len(self.positive_words)
        negative_count = len(self.negative_words)
        if min(positive_count, negative_count) < 2:
            return []
        without_positive = (1 - np.eye(positive_count)) / (positive_count - 1)
        without_negative = (np.eye(negative_count) - 1) / (negative_count - 1)
        if self.paired:
            return [np.hstack([without_positive, without_negative])]
        return [
            np.hstack([without_positive, np.full((positive_count, negative_count), -1 / negative_count)]),
            np.hstack([np.full((negative_count, positive_count), 1 / positive_count), without_negative]),
        ]

    @cached_property
    def _directions(self) -> Float32Array:
        """Unit vectors: the direction of the axis, followed by its jackknife replicates."""
        pole_vectors = self.space[self.positive_words + self.negative_words]
        counts = [len(self.positive_words), len(self.negative_words)]
        weights = np.vstack([np.repeat([1 / counts[0], -1 / counts[1]], counts), *self._jackknife_strata])
        directions = (weights @ normalize_rows(pole_vectors)).astype(np.float32)
        if np.linalg.norm(directions[0]) < _MIN_DIRECTION_NORM:
            raise DataError("positive_words and negative_words have the same mean vector, so they define no axis.")
        return normalize_rows(directions)

    def _build_scores(self, labels: Sequence[str], cosines: Float32Array) -> list[AxisScore]:
        """Convert the cosines with `_directions` to scores with intervals."""
        from scipy.special import stdtrit

        scores = cosines[:, 0].astype(np.float64)
        margins = np.full(len(scores), np.nan)
        if sizes := [len(stratum) for stratum in self._jackknife_strata]:
            strata = np.split(cosines[:, 1:].astype(np.float64), np.cumsum(sizes)[:-1], axis=1)
            variances = sum((stratum.shape[1] - 1) * stratum.var(axis=1) for stratum in strata)
            margins = stdtrit(min(sizes) - 1, _UPPER_QUANTILE) * np.sqrt(variances)
        table = np.column_stack([scores, scores - margins, scores + margins]).clip(-1, 1)
        cells = table.astype(object)
        cells[np.isnan(table)] = None
        rows = cells.tolist()
        return [AxisScore(label, *row) for label, row in zip(labels, rows, strict=True)]


def _compute_cosines(vectors: Float32Array, directions: Float32Array) -> Float32Array:
    inverse_norms = compute_inverse_norms(vectors)
    inverse_norms[inverse_norms == 0] = np.nan
    return np.asarray((vectors @ directions.T * inverse_norms[:, None]).clip(-1, 1))


def build_axis(
    space: KeyedVectors, positive_words: Iterable[str], negative_words: Iterable[str], *, paired: bool = False
) -> Axis:
    """Build the axis from `negative_words` to `positive_words`. `Space.build_axis` documents the arguments."""
    positive_indices, missing_positive = look_up_word_set(space, "positive_words", positive_words)
    negative_indices, missing_negative = look_up_word_set(space, "negative_words", negative_words)
    if paired:
        if len(positive_indices) != len(negative_indices):
            raise UsageError(
                "With paired=True both lists must have the same length, but positive_words has "
                f"{len(positive_indices)} words and negative_words has {len(negative_indices)}."
            )
        is_complete = (positive_indices != NO_INDEX) & (negative_indices != NO_INDEX)
        if not is_complete.any():
            raise DataError("No pair has a vector for both of its words. Add pairs, or set paired=False.")
        positive_indices = positive_indices[is_complete]
        negative_indices = negative_indices[is_complete]

    def spell_words(indices: IndexArray) -> list[str]:
        return [space.vocab[index] for index in indices[indices != NO_INDEX]]

    missing_words = list(dict.fromkeys(missing_positive + missing_negative))
    axis = Axis(space, spell_words(positive_indices), spell_words(negative_indices), missing_words, bool(paired))
    _ = axis.direction  # raises if the poles coincide
    return axis
