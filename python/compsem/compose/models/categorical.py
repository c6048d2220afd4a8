"""Transitive verbs as matrices that are constructed, not learned (Grefenstette and Sadrzadeh 2011).

A sentence is the matrix V * (subject ⊗ object). Similarities are those of these matrices, which are never formed.
`compose` gives the matrix's row sums plus its column sums, which lie in the word space (Kartsaklis et al. 2012).
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, override

import numpy as np

from compsem.compose.models.mixtures import require_non_negative_space
from compsem.compose.models.model import Model
from compsem.compose.models.operands import LazyRows, Vectors, group_indices
from compsem.compose.models.state import PhraseModelState, find_word_rows
from compsem.compose.phrases.observed_vectors import ObservedVectors, check_observed
from compsem.compose.phrases.parsing import look_up_phrases
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Space

_MAX_BATCH_CELLS = 1 << 22  # of the densified subject or object vectors
_MAX_EXAMPLES_PER_VERB = 256


class _FactoredMatrix(NamedTuple):
    """The matrix `left.T @ right`."""

    left: Float32Array
    right: Float32Array

    def compute_inner_product(self, other: "_FactoredMatrix") -> float:
        return float(((self.left @ other.left.T).astype(np.float64) * (self.right @ other.right.T)).sum())


class _CategoricalModel(Model):
    def __init__(self, space: Space, contexts: int | None, normalize: bool) -> None:
        self._context_count = None if contexts is None else check_integer("contexts", contexts)
        super().__init__(space, normalize)
        require_non_negative_space(self)

    @property
    @override
    def arity(self) -> int:
        return 3

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        from scipy import sparse

        subject_ids, verb_ids, object_ids = (operand.word_ids for operand in operands)
        index_batches = []
        vector_batches = []
        for verb_id, indices in group_indices(verb_ids).items():
            left, right = self._build_verb_matrix(verb_id)
            for batch in np.array_split(indices, 1 + len(indices) * left.shape[1] // _MAX_BATCH_CELLS):
                subjects = self._gather_vectors(subject_ids[batch])
                objects = self._gather_vectors(object_ids[batch])
                row_sums = subjects * (objects @ right.T @ left)
                column_sums = objects * (subjects @ left.T @ right)
                index_batches.append(batch)
                vector_batches.append(sparse.csr_array(row_sums + column_sums))
        vectors = sparse.csr_array(sparse.vstack(vector_batches, "csr"))[np.argsort(np.concatenate(index_batches))]
        vectors.resize(vectors.shape[0], self.space.dim)
        return vectors if self.space.is_sparse else vectors.toarray()

    @override
    def compute_similarities(
        self, first: list[Any], second: list[Any], strict: bool = False
    ) -> tuple[Float32Array, list[str]]:
        lookup = look_up_phrases(self.space, first + second, strict=strict)
        word_ids_by_phrase: dict[int, IndexArray] = {}
        for group in lookup.groups:
            if group.phrase_length != 3:
                raise UsageError(
                    f"The {self.name} model compares phrases of a subject, a verb and an object, "
                    f"not of {group.phrase_length} words."
                )
            word_ids_by_phrase.update(zip(group.phrase_indices.tolist(), group.word_ids, strict=True))
        pair_count = len(first)
        cosines = np.full(pair_count, np.nan, np.float32)
        for index in range(pair_count):
            if index in word_ids_by_phrase and index + pair_count in word_ids_by_phrase:
                first_matrix = self._build_sentence_matrix(word_ids_by_phrase[index])
                second_matrix = self._build_sentence_matrix(word_ids_by_phrase[index + pair_count])
                cosines[index] = _compute_matrix_cosine(first_matrix, second_matrix)
        return cosines, lookup.missing_words

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "contexts": self._context_count}

    @cached_property
    def _truncated_vectors(self) -> Vectors:
        if self._context_count is None:
            return self.space.vectors
        return self.space.vectors[:, : self._context_count]

    def _gather_vectors(self, word_ids: IndexArray) -> Float32Array:
        rows = self._truncated_vectors[word_ids]
        vectors: Float32Array = rows if isinstance(rows, np.ndarray) else rows.toarray()
        return vectors / self.space.index.norms[word_ids, None] if self.normalize else vectors

    @abstractmethod
    def _build_verb_matrix(self, verb_id: int) -> _FactoredMatrix: ...

    def _build_sentence_matrix(self, word_ids: IndexArray) -> _FactoredMatrix:
        subject_id, verb_id, object_id = word_ids.tolist()
        verb_matrix = self._build_verb_matrix(verb_id)
        subject_vector, object_vector = self._gather_vectors(np.array([subject_id, object_id]))
        return _FactoredMatrix(verb_matrix.left * subject_vector, verb_matrix.right * object_vector)


def _compute_matrix_cosine(first: _FactoredMatrix, second: _FactoredMatrix) -> float:
    """Compute the cosine under the Frobenius inner product, or NaN if either matrix is zero."""
    norm_product = float(np.sqrt(first.compute_inner_product(first) * second.compute_inner_product(second)))
    if norm_product == 0:
        return np.nan
    return min(first.compute_inner_product(second) / norm_product, 1)


class Kronecker(_CategoricalModel):
    """The categorical model with V = verb ⊗ verb.

    Args:
        space: Non-negative word vectors.
        contexts: Use only this many leading dimensions of the space. `None` uses all.
        normalize: Whether each word vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` has a negative coordinate.
    """

    name = "kronecker"

    def __init__(self, space: Space, *, contexts: int | None = None, normalize: bool = True) -> None:
        super().__init__(space, contexts, normalize)

    @override
    def _build_verb_matrix(self, verb_id: int) -> _FactoredMatrix:
        vector = self._gather_vectors(np.array([verb_id]))
        return _FactoredMatrix(vector, vector)


@dataclass(frozen=True, eq=False)
class _RelationalState(PhraseModelState):
    word_ids: IndexArray  # the verb of each example, in ascending order
    argument_ids: IndexArray  # its subject and object, of shape (example_count, 2)


class Relational(_CategoricalModel):
    """The categorical model with V = Σ subject ⊗ object over the verb's 256 most frequent observed phrases.

    A verb without any phrase gets verb ⊗ verb.

    Args:
        space: Non-negative word vectors.
        contexts: Use only this many leading dimensions of the space, which are its most frequent contexts.
        normalize: Whether each word vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` has a negative coordinate.
    """

    name = "relational"
    _state_class = _RelationalState
    _state: _RelationalState | None

    def __init__(self, space: Space, *, contexts: int = 2000, normalize: bool = True) -> None:
        super().__init__(space, contexts, normalize)

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Record the subjects and objects of each verb.

        Args:
            observed: Subject-verb-object phrases, the most frequent first. Their vectors are not used.
            threads: Unused.

        Returns:
            The model itself.

        Raises:
            DataError: If a phrase does not have three words.
        """
        phrases = check_observed(observed, self.space)
        groups = look_up_phrases(self.space, list(phrases.words), strict=True).groups
        lengths = [group.phrase_length for group in groups]
        if lengths != [3]:
            raise DataError(
                "The relational model learns from phrases of a subject, a verb and an object, but these have "
                f"{lengths} words."
            )
        word_ids = groups[0].word_ids
        verb_ids = word_ids[:, 1]
        selected = np.concatenate([indices[:_MAX_EXAMPLES_PER_VERB] for indices in group_indices(verb_ids).values()])
        self._state = _RelationalState(
            kind="subject_verb_object",
            example_count=len(selected),
            word_ids=verb_ids[selected],
            argument_ids=word_ids[selected, ::2],
        )
        return self

    @override
    def _build_verb_matrix(self, verb_id: int) -> _FactoredMatrix:
        state = self._require_fitted(self._state)
        argument_ids = state.argument_ids[find_word_rows(state.word_ids, verb_id)]
        if len(argument_ids) == 0:
            argument_ids = np.array([[verb_id, verb_id]])
        subject_ids, object_ids = argument_ids.T
        return _FactoredMatrix(self._gather_vectors(subject_ids), self._gather_vectors(object_ids))
