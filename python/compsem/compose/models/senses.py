"""Word senses, induced by clustering contexts and selected before composing (Kartsaklis and Sadrzadeh 2013)."""

import functools
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, override

import numpy as np

from compsem import _core
from compsem.compose.models.mixtures import Additive
from compsem.compose.models.model import Model
from compsem.compose.models.operands import LazyRows, Vectors, group_indices, sum_operands
from compsem.compose.models.sense_clustering import MIN_SENSE_OCCURRENCES, SenseClusters, cluster_occurrences
from compsem.compose.models.state import FittedState, find_word_rows
from compsem.compose.phrases.counting import PhraseContexts, open_phrase_search
from compsem.compose.phrases.parsing import Phrase, look_up_phrases
from compsem.corpus.tokenizer import check_word_list
from compsem.corpus.vocab import UNKNOWN_ID
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.progress import ProgressTask
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import limit_blas_threads, map_threads
from compsem.runtime.validation import check_float, check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.cooccurrence.contexts import Window
from compsem.vectors.space.space import Space
from compsem.vectors.token_streams import compute_keep_probabilities

log = logging.getLogger("compsem")

_DEFAULT_WORD_COUNT = 1000
_WORD_BATCH_SIZE = 32
_NEIGHBOR_COUNT = 8
_SUBSAMPLE_THRESHOLD = 1e-4
_MAX_TOKENS_WITHOUT_SUBSAMPLING = 10**6
_UNLIMITED_CELLS = 2**62


class Sense(NamedTuple):
    """One sense of a word.

    Attributes:
        vector: Shape `(dim,)`.
        share: The fraction of the word's sampled occurrences that have this sense.
        neighbors: The words nearest to the vector, excluding the word itself.
    """

    vector: Float32Array
    share: float
    neighbors: list[str]


@dataclass(frozen=True, eq=False)
class _SensesState(FittedState):
    word_count: int
    sense_count: int
    word_ids: IndexArray  # the word of each sense, in ascending order
    directions: Float32Array  # shape (sense_count, dim)
    sense_fractions: Float32Array


class Senses(Model):
    """Composition with another model, after each word gets the sense that best fits the rest of the phrase.

    An occurrence is the mean vector of the words around it, and a sense is a cluster of occurrences.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        model: The model that composes the senses. By default, addition of unit vectors.
        max_senses: The maximum number of senses per word, from 2 to 100.
        window: The number of context words on each side of an occurrence.
        samples: The maximum number of occurrences per word that are clustered, from 10 to 10,000.
        weight: A sense's vector is the word's, moved by `weight` times its norm in the direction that distinguishes
            the cluster.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions, or `model` belongs to another space.
    """

    name = "senses"
    _state_class = _SensesState
    _state: _SensesState | None
    _submodels: Mapping[str, Model]

    def __init__(
        self,
        space: Space,
        model: Model | None = None,
        *,
        max_senses: int = 6,
        window: int = 10,
        samples: int = 1000,
        weight: float = 0.5,
    ) -> None:
        super().__init__(space, normalize=False)
        self._max_senses = check_integer("max_senses", max_senses, 2, 100)
        self._window = Window(window)
        self._sample_count = check_integer("samples", samples, 2 * MIN_SENSE_OCCURRENCES, 10_000)
        self._weight = check_float("weight", weight, 0, 100)
        self._require_dense_space()
        model = model or Additive(space, normalize=True)
        if not isinstance(model, Model):
            raise UsageError(f"model must be a composition model, not {model!r:.60}.")
        model.require_space(space)
        self._submodels = {"model": model}

    @property
    @override
    def arity(self) -> int | None:
        return self._base_model.arity

    def fit(
        self,
        observed: Any,
        words: Iterable[str] | None = None,
        *,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Self:
        """Induce word senses from a corpus.

        Args:
            observed: A `Corpus` or its paths.
            words: The words to split into senses. By default the first 1,000 of the vocabulary.
            threads: The number of threads. `None` uses every available core.
            memory: The memory budget, in bytes or as a size such as `"4GB"`.

        Returns:
            The model itself.

        Raises:
            UnknownWordError: If one of `words` is not in the vocabulary.
            DataError: If no word has two senses.
        """
        limits = ResourceLimits.from_arguments(threads, memory)
        if words is None:
            word_ids = list(range(min(len(self.space), _DEFAULT_WORD_COUNT)))
        else:
            word_ids = sorted({self.space.vocab.index(word) for word in check_word_list("words", words)})
        occurrences = self._sample_occurrences(observed, word_ids, limits)
        senses_by_word = self._cluster_words(occurrences, word_ids, limits.threads)
        if not senses_by_word:
            raise DataError(
                f"None of the words has two senses of {MIN_SENSE_OCCURRENCES} occurrences each. Use a larger corpus."
            )
        if rare_count := len(word_ids) - len(senses_by_word):
            log.warning("%d of the %d words are too rare to be split into senses.", rare_count, len(word_ids))
        sense_counts = [len(senses.fractions) for senses in senses_by_word.values()]
        self._state = _SensesState(
            word_count=len(senses_by_word),
            sense_count=sum(sense_counts),
            word_ids=np.repeat(np.array(list(senses_by_word), np.int64), sense_counts),
            directions=np.concatenate([senses.directions for senses in senses_by_word.values()]),
            sense_fractions=np.concatenate([senses.fractions for senses in senses_by_word.values()]),
        )
        return self

    def of(self, word: str) -> list[Sense]:
        """List the senses of a word.

        Args:
            word: A word that `fit` split into senses.

        Returns:
            The senses, the most frequent first.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
            DataError: If `word` has no senses.
        """
        word_id = self.space.vocab.index(word)
        clusters = self._get_clusters(word_id)
        if len(clusters.directions) == 0:
            raise DataError(f"{word!r} has no senses. Include it in the words of fit, or use a larger corpus.")
        vectors = self._compute_sense_vectors(word_id, clusters)
        rankings = self.space.neighbors(vectors, _NEIGHBOR_COUNT + 1)
        senses = []
        for vector, fraction, ranking in zip(vectors, clusters.fractions.tolist(), rankings, strict=True):
            neighbors = [neighbor for neighbor, _ in ranking if neighbor != self.space.vocab[word_id]]
            senses.append(Sense(vector, fraction, neighbors[:_NEIGHBOR_COUNT]))
        return senses

    def choose(self, word: str, context: Phrase) -> Sense:
        """Select the sense of a word that best fits a context.

        Args:
            word: A word that `fit` split into senses.
            context: The other words, as a string or a sequence.

        Returns:
            The sense whose direction has the largest product with the sum of the context's unit vectors.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If `word` has no senses.
        """
        senses = self.of(word)
        (group,) = look_up_phrases(self.space, [context], strict=True).groups
        context_vector = LazyRows.from_words(self.space, group.word_ids[0], normalize=True).to_vectors().sum(axis=0)
        directions = self._get_clusters(self.space.vocab.index(word)).directions
        return senses[int(np.argmax(directions @ context_vector))]

    @override
    def select_for_kind(self, kind: str) -> Model | None:
        return self if self._base_model.select_for_kind(kind) is self._base_model else None

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        unit_operands = [
            LazyRows.from_vectors(operand.word_ids, operand.to_vectors(), normalize=True) for operand in operands
        ]
        disambiguated = []
        for position, operand in enumerate(operands):
            context_vectors = sum_operands(execution, unit_operands[:position] + unit_operands[position + 1 :])
            vectors = operand.to_vectors()
            for word_id, indices in group_indices(operand.word_ids).items():
                clusters = self._get_clusters(word_id)
                if len(clusters.directions):
                    best_senses = np.argmax(context_vectors[indices] @ clusters.directions.T, axis=1)
                    offsets = self._compute_sense_vectors(word_id, clusters) - self.space.vectors[word_id]
                    vectors[indices] += offsets[best_senses]
            disambiguated.append(LazyRows.from_vectors(operand.word_ids, vectors, self._base_model.normalize))
        return self._base_model.combine(execution, disambiguated)

    @property
    def _base_model(self) -> Model:
        return self._submodels["model"]

    def _get_options(self) -> dict[str, Any]:
        return {
            "max_senses": self._max_senses,
            "window": self._window.size,
            "samples": self._sample_count,
            "weight": self._weight,
        }

    def _sample_occurrences(self, corpus: Any, word_ids: list[int], limits: ResourceLimits) -> _core.RowSource:
        """Count the contexts of single occurrences, with `samples` rows per word."""
        vocab = self.space.vocab
        token_count = int(vocab.frequencies.sum())
        subsample = _SUBSAMPLE_THRESHOLD if token_count > _MAX_TOKENS_WITHOUT_SUBSAMPLING else None
        keep_probabilities = compute_keep_probabilities(vocab.frequencies, token_count, subsample)
        contexts = PhraseContexts(self._window, vocab, keep_probabilities)
        with open_phrase_search(corpus, self.space, contexts, [], limits) as search:
            lexicon_ids = (search.encoded.lexicon.get_id(vocab[word_id]) for word_id in word_ids)
            keys = np.array([UNKNOWN_ID if key is None else key for key in lexicon_ids], np.uint32)
            rows, _ = search.count_rows(keys, np.ones(len(word_ids), np.int64), self._sample_count)
        return rows

    def _cluster_words(
        self, occurrences: _core.RowSource, word_ids: list[int], threads: int
    ) -> dict[int, SenseClusters]:
        """Cluster each word's occurrences. A word without two senses is omitted."""
        unit_vectors = normalize_rows(np.asarray(self.space.vectors))
        execution = ExecutionContext(threads)
        cluster_word = functools.partial(cluster_occurrences, max_senses=self._max_senses)
        results: list[SenseClusters | None] = []
        with limit_blas_threads(1), ProgressTask("Clustering", len(word_ids)) as progress:
            for start in range(0, len(word_ids), _WORD_BATCH_SIZE):
                start_row = start * self._sample_count
                stop_row = (start + _WORD_BATCH_SIZE) * self._sample_count
                block = CsrBlock(*occurrences.compute_block(execution, start_row, stop_row, _UNLIMITED_CELLS))
                counts = BlockSparseMatrix([block._replace(values=block.values.astype(np.float32))])
                context_sums = counts.multiply_dense(execution, unit_vectors).reshape(
                    -1, self._sample_count, self.space.dim
                )
                results += map_threads(cluster_word, list(context_sums), threads)
                progress.advance(len(context_sums))
        return {word_id: senses for word_id, senses in zip(word_ids, results, strict=True) if senses is not None}

    def _get_clusters(self, word_id: int) -> SenseClusters:
        state = self._require_fitted(self._state)
        rows = find_word_rows(state.word_ids, word_id)
        return SenseClusters(state.directions[rows], state.sense_fractions[rows])

    def _compute_sense_vectors(self, word_id: int, clusters: SenseClusters) -> Float32Array:
        distance = np.float32(self._weight * self.space.index.norms[word_id])
        vectors: Float32Array = self.space.vectors[word_id] + distance * clusters.directions
        return vectors
