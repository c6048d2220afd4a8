"""`Model`: the interface of every composition model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from compsem.compose.models.base_estimator import BaseEstimator
from compsem.compose.models.operands import LazyRows, Vectors, compute_row_cosines
from compsem.compose.models.state import PhraseModelState
from compsem.compose.phrases.observed_vectors import ObservedVectors, check_observed, get_phrase_kind
from compsem.compose.phrases.parsing import KINDS, Phrase, check_phrase_list, join_phrase, look_up_phrases, split_phrase
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import find_zero_rows
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.threads import limit_blas_threads, resolve_thread_count
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Ranking, Space

MIN_EXAMPLES = 10
_PHRASE_BATCH_SIZE = 1 << 17  # phrases between two progress updates


class TrainingExamples(NamedTuple):
    """Phrases with their observed vectors.

    Attributes:
        operands: One per word position.
        targets: Shape `(example_count, dim)`.
        kind: The phrase type, if it is known.
    """

    operands: list[LazyRows]
    targets: Vectors
    kind: str | None

    @property
    def example_count(self) -> int:
        """The number of phrases."""
        return int(self.targets.shape[0])

    def take(self, indices: IndexArray | slice) -> "TrainingExamples":
        """Return the examples at `indices`."""
        operands = [operand.take(indices) for operand in self.operands]
        return TrainingExamples(operands, self.targets[indices], self.kind)


class Model(BaseEstimator, ABC):
    """A function from the vectors of a phrase's words to the phrase's vector.

    Args:
        space: The word vectors.
        normalize: Whether each word vector is scaled to unit norm first.
    """

    def __init__(self, space: Space, normalize: bool) -> None:
        super().__init__(space)
        self.normalize = bool(normalize)

    @property
    def arity(self) -> int | None:
        """The number of words that the model combines at once, or `None` for any number."""
        return None

    @abstractmethod
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        """Compose a batch of phrases of `arity` words. This is the method that a subclass implements.

        Args:
            execution: The thread count.
            operands: One per word position.

        Returns:
            Shape `(phrase_count, dim)`.
        """

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Learn from observed phrases. A model without parameters only validates them.

        Args:
            observed: The result of `observe`, or a dict from phrase to vector.
            threads: The number of threads. `None` uses every available core.

        Returns:
            The model itself.

        Raises:
            UsageError: If the phrases were observed in another space.
        """
        check_observed(observed, self.space)
        return self

    def compose(self, *words: Any) -> Float32Array:
        """Compose one phrase, as in `compose("old", "dog")` or `compose("old dog")`.

        Args:
            *words: The words, or one phrase. A model of two words associates to the right, as in big(old(dog)).

        Returns:
            A dense vector of shape `(dim,)`.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If the vector of a word or of the phrase is zero.
            UsageError: If the model is not fitted, or cannot compose this number of words.
        """
        vectors = self.compose_batch([words[0] if len(words) == 1 else words])
        dense_vectors = vectors if isinstance(vectors, np.ndarray) else vectors.toarray()
        vector: Float32Array = dense_vectors[0]
        return vector

    def compose_batch(self, phrases: Iterable[Phrase], *, threads: int | None = None) -> Vectors:
        """Compose many phrases, much faster than a loop over `compose`.

        Args:
            phrases: Strings or sequences of words.
            threads: The number of threads. `None` uses every available core.

        Returns:
            Shape `(phrase_count, dim)`: an array, or SciPy CSR in a sparse space.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If the vector of a word or of a phrase is zero.
            UsageError: If the model is not fitted, or cannot compose a phrase's number of words.
        """
        phrases = check_phrase_list(phrases)
        with (
            limit_blas_threads(threads),
            start_execution(resolve_thread_count(threads), "Composing", len(phrases)) as execution,
        ):
            vectors, _ = self._compose_phrases(execution, phrases, strict=True)
        zero_rows = find_zero_rows(vectors)
        if len(zero_rows):
            raise self._make_zero_vector_error(phrases[zero_rows[0]])
        return vectors

    def similarity(self, first: Phrase, second: Phrase) -> float:
        """Compute the cosine of two phrases.

        Args:
            first: A string or a sequence of words.
            second: Another phrase.

        Returns:
            A value from -1 to 1.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If the vector of a word or of a phrase is zero.
        """
        cosines, _ = self.compute_similarities([first], [second], strict=True)
        if np.isnan(cosines[0]):
            self.compose_batch([first, second])  # raises an error that names the phrase with the zero vector
            raise self._make_zero_vector_error(first)
        return float(cosines[0])

    def compute_similarities(
        self, first: list[Any], second: list[Any], strict: bool = False
    ) -> tuple[Float32Array, list[str]]:
        """Compute the cosine of each pair of phrases.

        Args:
            first: The first phrase of each pair.
            second: The second phrase of each pair.
            strict: Whether a word without a vector is an error.

        Returns:
            The cosines, of shape `(len(first),)` with NaN where a phrase has no vector, and the words without a vector.
        """
        execution = ExecutionContext(resolve_thread_count(None))
        vectors, missing_words = self._compose_phrases(execution, first + second, strict)
        return compute_row_cosines(vectors[: len(first)], vectors[len(first) :]), missing_words

    def neighbors(self, phrase: Phrase, k: int = 10, *, top: int | None = None) -> Ranking:
        """Find the words nearest to a phrase, excluding the words of the phrase.

        Args:
            phrase: A string or a sequence of words.
            k: The maximum number of neighbors.
            top: Search only the first `top` vocabulary entries. `None` searches all entries.

        Returns:
            `(word, cosine)` pairs, the nearest first.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If the vector of a word or of the phrase is zero.
        """
        vector = self.compose(phrase)
        vocab = self.space.vocab
        excluded_ids = {vocab.find(word) for word in self._get_phrase_words(phrase)}
        candidate_count = check_integer("k", k, high=2**31) + len(excluded_ids)
        candidates = self.space.neighbors(vector, candidate_count, top=top)
        return [(word, cosine) for word, cosine in candidates if vocab.find(word) not in excluded_ids][:k]

    def select_for_kind(self, kind: str) -> "Model | None":
        """Select the model that composes one type of phrase.

        Args:
            kind: A key of `KINDS`.

        Returns:
            This model or a submodel, or `None` if it was fitted to another type or needs more words.
        """
        if isinstance(self._state, PhraseModelState) and self._state.kind not in (None, kind):
            return None
        if self.arity is not None and self.arity > KINDS[kind].word_count:
            return None
        return self

    def _get_options(self) -> dict[str, Any]:
        return {"normalize": self.normalize}

    def _get_phrase_words(self, phrase: Any) -> list[str]:
        return split_phrase(phrase, self.space)

    def _build_examples(self, observed: ObservedVectors, phrase_length: int | None = None) -> TrainingExamples:
        """Validate the training phrases. They must all have `phrase_length` words, by default either 2 or 3."""
        phrases = check_observed(observed, self.space)
        groups = look_up_phrases(self.space, list(phrases.words), strict=True).groups
        lengths = [group.phrase_length for group in groups]
        allowed_lengths = [2, 3] if phrase_length is None else [phrase_length]
        if len(lengths) > 1 or lengths[0] not in allowed_lengths:
            expected = " or ".join(f"all of {length}" for length in allowed_lengths)
            raise DataError(f"The {self.name} model learns from phrases {expected} words, but these have {lengths}.")
        if len(phrases) < MIN_EXAMPLES:
            raise DataError(
                f"The {self.name} model needs at least {MIN_EXAMPLES} phrases to learn from, but observed has "
                f"{len(phrases)}. Lower min_count (--min-count), or use a larger corpus."
            )
        (group,) = groups
        targets = LazyRows.from_vectors(group.phrase_indices, phrases.vectors, self.normalize).to_vectors()
        return TrainingExamples(self._build_operands(group.word_ids), targets, get_phrase_kind(phrases))

    def _build_operands(self, word_ids: IndexArray) -> list[LazyRows]:
        return [LazyRows.from_words(self.space, column, self.normalize) for column in word_ids.T]

    def _fold_operands(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        """Compose phrases of any length. A model of two words folds from the right, and one word is its own vector."""
        if len(operands) == 1:
            return operands[0].to_vectors()
        while self.arity == 2 and len(operands) > 2:
            inner_vectors = self.combine(execution, operands[-2:])
            operands = [*operands[:-2], LazyRows.from_vectors(operands[-1].word_ids, inner_vectors, self.normalize)]
        if self.arity not in (None, len(operands)):
            raise UsageError(f"This {self.name} model composes {self.arity} words, not {len(operands)}.")
        return self.combine(execution, operands)

    def _compose_phrases(
        self, execution: ExecutionContext, phrases: list[Any], strict: bool
    ) -> tuple[Vectors, list[str]]:
        """Return a row for each phrase, and the words without a vector, whose phrases get a zero row."""
        lookup = look_up_phrases(self.space, phrases, strict=strict)
        index_batches = []
        vector_batches = []
        for group in lookup.groups:
            for start in range(0, len(group.phrase_indices), _PHRASE_BATCH_SIZE):
                batch = slice(start, start + _PHRASE_BATCH_SIZE)
                index_batches.append(group.phrase_indices[batch])
                vector_batches.append(self._fold_operands(execution, self._build_operands(group.word_ids[batch])))
                execution.progress.advance(len(index_batches[-1]))
        return self._scatter_rows(index_batches, vector_batches, len(phrases)), lookup.missing_words

    def _scatter_rows(self, index_batches: list[IndexArray], vector_batches: list[Vectors], row_count: int) -> Vectors:
        """Put each batch's vectors at its row indices. The other rows are zero."""
        if len(index_batches) == 1 and len(index_batches[0]) == row_count:
            return vector_batches[0]
        if not self.space.is_sparse:
            vectors = np.zeros((row_count, self.space.dim), np.float32)
            for indices, batch in zip(index_batches, vector_batches, strict=True):
                vectors[indices] = batch
            return vectors
        from scipy import sparse

        zero_row = sparse.csr_array((1, self.space.dim), dtype=np.float32)
        stacked = sparse.csr_array(sparse.vstack([zero_row, *vector_batches], "csr"))
        composed_indices = np.concatenate([np.empty(0, np.int64), *index_batches])
        source_rows = np.zeros(row_count, np.int64)
        source_rows[composed_indices] = 1 + np.arange(len(composed_indices))
        return stacked[source_rows]

    def _make_zero_vector_error(self, phrase: Any) -> DataError:
        return DataError(
            f"The {self.name} model gives {join_phrase(phrase)!r:.80} a zero vector: its words cancel, or share no "
            "context. Use another model, or a space from a larger corpus."
        )
