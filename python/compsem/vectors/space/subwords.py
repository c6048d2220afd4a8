"""Vectors of character n-grams, which predict a word's vector from its spelling."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from compsem import _core
from compsem.corpus.vocab import Vocab
from compsem.numerics.arrays import Float32Array, Float64Array, NamedArrays
from compsem.numerics.norms import compute_inverse_norms, compute_row_dots, normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.csr_block import CsrBlock
from compsem.storage.serialization import get_checked_array
from compsem.vectors.pipeline_config import SubwordConfig

# docs/reference/benchmarks.md describes the development data on which these were chosen.
RIDGE_PENALTY = 0.6
_HALF_RELIABLE_COUNT = 10
_STEM_WEIGHT = 3.0
_AFFIX_WEIGHT = 10.0
_HALF_AFFIX_SHARE = 0.02  # an n-gram in this share of the words counts half as a stem and half as an affix
_MIN_AFFIX_WORDS = 100  # the least number of words that this share stands for
_SELF_DISCOUNT = 0.5  # the share of a word's contribution to an n-gram that does not count as agreement
_MIN_GATE_OFFSET = 0.35
_UNRELIABLE_GATE_OFFSET = 0.25  # added in proportion to a word's unreliability


def compute_reliabilities(frequencies: Float64Array) -> Float32Array:
    """Compute the weight in the regression, from 0 to 1, of vectors that were estimated from these counts."""
    return ((frequencies + 1) / (frequencies + 1 + _HALF_RELIABLE_COUNT)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NgramEncoder:
    """Converts words to rows of n-gram features.

    Attributes:
        config: The lengths of the n-grams.
        ngrams: The n-grams, each with the number of vocabulary words that contain it. A space marks a word's end.
        word_count: Size of that vocabulary.
    """

    config: SubwordConfig
    ngrams: Vocab
    word_count: int

    @cached_property
    def _idf(self) -> Float32Array:
        return np.log1p(self.word_count / self.ngrams.frequencies.clip(1)).astype(np.float32)

    def encode_words(self, execution: ExecutionContext, words: _core.Lexicon) -> CsrBlock:
        """Return a row of idf weights for each word. It has unit norm, or is empty if no n-gram is known."""
        lengths = (self.config.min_length, self.config.max_length)
        features = CsrBlock(*_core.encode_ngrams(execution, words, self.ngrams.lexicon, *lengths))
        values = self._idf[features.indices]
        values /= features.repeat_per_cell(np.sqrt(features.sum_per_row(np.square(values))))
        return features._replace(values=values)


@dataclass(frozen=True, eq=False)
class Subwords:
    """Character n-gram vectors that were fitted to a space. The constructor makes the arrays read-only.

    The weighted sum of a word's n-gram vectors predicts the deviation of its unit vector from `mean`.

    Attributes:
        encoder: The n-grams.
        vectors: Array of shape `(len(encoder.ngrams), dim)`.
        mean: The mean unit vector of the vocabulary, of shape `(dim,)`.
        typical_norm: The median norm of the word vectors, which inferred vectors are given.
        derivation_scores: The result of `compute_derivation_scores` for the vocabulary.
    """

    encoder: NgramEncoder
    vectors: Float32Array
    mean: Float32Array
    typical_norm: float
    derivation_scores: Float32Array

    def __post_init__(self) -> None:
        for array in (self.vectors, self.mean, self.derivation_scores):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.encoder, self.vectors, self.mean, self.typical_norm, self.derivation_scores)

    def __repr__(self) -> str:
        return f"<Subwords of {len(self.vectors):,} character n-grams>"

    def predict_directions(self, execution: ExecutionContext, words: _core.Lexicon) -> Float32Array:
        """Predict unit vectors of shape `(len(words), dim)`. A word without a known n-gram gets a zero row."""
        features = self.encoder.encode_words(execution, words)
        directions = normalize_rows(self._sum_ngrams(execution, features))
        # The words' own vectors are at about this distance from the mean.
        directions *= np.sqrt(max(1 - float(self.mean @ self.mean), 0))
        directions += self.mean
        directions[np.diff(features.indptr) == 0] = 0
        return normalize_rows(directions)

    def refine_vectors(
        self,
        execution: ExecutionContext,
        vectors: Float32Array,
        features: CsrBlock,
        frequencies: Float64Array,
        derivation_scores: Float32Array,
    ) -> Float32Array:
        """Combine vectors that were estimated from contexts with the predictions from their words' spellings.

        An n-gram of few words counts to the extent that the others agree with this word's vector, so words that only
        look alike stay apart. An n-gram of many words is an affix, whose grammatical meaning counts in a derived word.

        Args:
            execution: Threads.
            vectors: Array of shape `(word_count, dim)`.
            features: The words, as `encoder` encodes them.
            frequencies: Their counts, of shape `(word_count,)`. The spelling of a rare word has more weight.
            derivation_scores: For each word, the evidence from 0 to 1 that it has an affix.

        Returns:
            New vectors with the same norms.
        """
        deviations = normalize_rows(vectors) - self.mean
        directions = normalize_rows(deviations)
        deviation_norms = _compute_norms(deviations)
        reliabilities = compute_reliabilities(frequencies)

        # Through the regression, a word added its feature value times its scaled residual to each of its n-grams.
        dots = _core.compute_cell_dots(features, directions, self.vectors)
        residuals = deviation_norms[:, 0] - features.sum_per_row(features.values * dots)
        dots -= features.values * features.repeat_per_cell(_SELF_DISCOUNT * reliabilities / RIDGE_PENALTY * residuals)
        gates = dots * self._inverse_norms[features.indices]
        gates += features.repeat_per_cell(_MIN_GATE_OFFSET + _UNRELIABLE_GATE_OFFSET * (1 - reliabilities))
        affix_shares = self._affix_shares[features.indices]
        affix_weights = features.repeat_per_cell(_AFFIX_WEIGHT * derivation_scores)
        weights = (1 - affix_shares) * _STEM_WEIGHT * gates.clip(0) + affix_shares * affix_weights

        directions += self._sum_ngrams(execution, features._replace(values=features.values * weights))
        refined = normalize_rows(normalize_rows(directions) * deviation_norms + self.mean)
        refined *= _compute_norms(vectors)
        return refined

    @cached_property
    def _inverse_norms(self) -> Float32Array:
        return compute_inverse_norms(self.vectors)

    @cached_property
    def _affix_shares(self) -> Float32Array:
        word_counts = self.encoder.ngrams.frequencies
        half_count = max(_HALF_AFFIX_SHARE * self.encoder.word_count, _MIN_AFFIX_WORDS)
        return (word_counts / (word_counts + half_count)).astype(np.float32)

    def _sum_ngrams(self, execution: ExecutionContext, features: CsrBlock) -> Float32Array:
        sums = np.empty((features.row_count, len(self.mean)), np.float32)
        _core.multiply_rows(execution, features, (self.vectors, self.vectors[:0]), False, sums)
        return sums

    def to_saved(self) -> tuple[dict[str, Any], NamedArrays]:
        """Return the header entries and the arrays to save."""
        header = {"config": asdict(self.encoder.config), "typical_norm": self.typical_norm}
        arrays = {"ngrams.vectors": self.vectors, "ngrams.mean": self.mean, "ngrams.derivation": self.derivation_scores}
        return header, arrays | self.encoder.ngrams.to_arrays("ngrams")

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: NamedArrays) -> Self:
        """Restore the result of `to_saved`. `arrays` must also hold the word vectors, as `"vectors"`.

        Raises:
            ValueError: If an array has the wrong shape or type.
        """
        word_count, dim = arrays["vectors"].shape
        encoder = NgramEncoder(SubwordConfig(**header["config"]), Vocab.from_arrays(arrays, "ngrams"), word_count)
        vectors = get_checked_array(arrays, "ngrams.vectors", np.float32, (len(encoder.ngrams), dim))
        mean = get_checked_array(arrays, "ngrams.mean", np.float32, (dim,))
        derivation_scores = get_checked_array(arrays, "ngrams.derivation", np.float32, (word_count,))
        return cls(encoder, vectors, mean, float(header["typical_norm"]), derivation_scores)


def _compute_norms(vectors: Float32Array) -> Float32Array:
    """Return the norm of each row, in an array of shape `(row_count, 1)`."""
    return np.sqrt(compute_row_dots(vectors, vectors))[:, None]
