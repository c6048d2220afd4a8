"""Co-composition: each word keeps the component of its meaning that its neighbor selects (Tsubaki et al. 2013)."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, override

import numpy as np

from compsem.compose.models.model import Model
from compsem.compose.models.operands import LazyRows, Vectors, group_indices
from compsem.compose.models.state import PhraseModelState, find_word_rows
from compsem.compose.phrases.observed_vectors import ObservedVectors
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Space


@dataclass(frozen=True, eq=False)
class _CoCompositionState(PhraseModelState):
    """The prototypes of the words on each side of each link, which is a pair of adjacent word positions.

    Attributes:
        phrase_length: The number of words in a phrase.
        prototypes: For each link, the tables of its left words and of its right words. A table has shape
            `(2, pair_count)`: ascending word ids, and under each the id of one prototype.
    """

    phrase_length: int
    prototypes: list[tuple[IndexArray, IndexArray]]

    @classmethod
    @override
    def from_saved(cls, values: Mapping[str, Any]) -> Self:
        links = range(values["words"] - 1)
        prototypes = [(values[f"partners {link} 0"], values[f"partners {link} 1"]) for link in links]
        return super().from_saved({**values, "prototypes": prototypes})

    @override
    def _get_saved_values(self) -> dict[str, Any]:
        values = super()._get_saved_values()
        for link, tables in enumerate(values.pop("prototypes")):
            values |= {f"partners {link} {side}": table for side, table in enumerate(tables)}
        return values


class CoComposition(Model):
    """The sum of the words' projections onto the subspaces that their neighbors select.

    In "run company", *run* is projected onto the verbs that take *company*, and *company* onto the objects of *run*.
    The principal directions of a word's prototypes span its subspace. A word without prototypes leaves its neighbor
    unchanged.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        prototypes: The number of most frequent co-occurring words that define a word's subspace, at most 1,000.
        normalize: Whether each word vector and each projection is scaled to unit norm.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions.
    """

    name = "cocomposition"
    _state_class = _CoCompositionState
    _state: _CoCompositionState | None

    def __init__(self, space: Space, *, prototypes: int = 20, normalize: bool = True) -> None:
        super().__init__(space, normalize)
        self._prototype_count = check_integer("prototypes", prototypes, high=1000)
        self._require_dense_space()

    @property
    @override
    def arity(self) -> int:
        return self._require_fitted(self._state).phrase_length

    def fit(
        self, observed: ObservedVectors, objects: ObservedVectors | None = None, *, threads: int | None = None
    ) -> Self:
        """Record the prototypes of each word.

        Args:
            observed: Phrases of two or three words, the most frequent first. With `objects`, subject-verb phrases.
            objects: Verb-object phrases. If provided, the model composes a subject, a verb and an object.
            threads: Unused.

        Returns:
            The model itself.

        Raises:
            DataError: If there are fewer than 10 phrases, or their lengths are not as required.
        """
        if objects is None:
            example_sets = [self._build_examples(observed)]
            kind = example_sets[0].kind
        else:
            example_sets = [self._build_examples(observed, 2), self._build_examples(objects, 2)]
            kind = "subject_verb_object"
        prototypes = [
            (self._select_prototypes(left, right), self._select_prototypes(right, left))
            for examples in example_sets
            for left, right in itertools.pairwise(examples.operands)
        ]
        example_count = sum(examples.example_count for examples in example_sets)
        self._state = _CoCompositionState(kind, example_count, len(prototypes) + 1, prototypes)
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        state = self._require_fitted(self._state)
        vectors = np.zeros((operands[0].phrase_count, self.space.dim), np.float32)
        for link, (left, right) in enumerate(itertools.pairwise(operands)):
            left_prototypes, right_prototypes = state.prototypes[link]
            vectors += self._project_operand(left, right, right_prototypes)
            vectors += self._project_operand(right, left, left_prototypes)
        return vectors

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "prototypes": self._prototype_count}

    def _select_prototypes(self, words: LazyRows, neighbors: LazyRows) -> IndexArray:
        """Pair each word with its first distinct neighbors, which are the most frequent."""
        pairs = []
        for word_id, indices in group_indices(words.word_ids).items():
            neighbor_ids = list(dict.fromkeys(neighbors.word_ids[indices].tolist()))
            pairs += [(word_id, neighbor_id) for neighbor_id in neighbor_ids[: self._prototype_count]]
        return np.array(pairs, np.int64).T

    def _project_operand(self, operand: LazyRows, neighbor: LazyRows, neighbor_prototypes: IndexArray) -> Float32Array:
        """Project each vector onto the leading four fifths of the principal directions of its neighbor's prototypes."""
        vectors: Float32Array = operand.to_vectors()
        word_ids, all_prototype_ids = neighbor_prototypes
        for word_id, indices in group_indices(neighbor.word_ids).items():
            prototype_ids = all_prototype_ids[find_word_rows(word_ids, word_id)]
            if len(prototype_ids):
                svd = np.linalg.svd(normalize_rows(self.space.vectors[prototype_ids]), full_matrices=False)
                directions = svd.Vh[: math.ceil(4 * len(prototype_ids) / 5)]
                vectors[indices] = vectors[indices] @ directions.T @ directions
        return normalize_rows(vectors) if self.normalize else vectors
