"""The per-word functions of `LexicalFunction` and `Tensor`, stored as low-rank factors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, override

import numpy as np

from compsem.compose.models.full_additive import FullAdditiveState
from compsem.compose.models.operands import LazyRows, group_indices
from compsem.numerics.arrays import Float32Array, IndexArray


class WordFactors(NamedTuple):
    """One word's function in factored form.

    Attributes:
        input_factors: One per argument, of shape `(rank, dim + 1)`. The last column multiplies the constant 1.
        output_factor: Shape `(rank, dim)`.
    """

    input_factors: list[Float32Array]
    output_factor: Float32Array


@dataclass(frozen=True, eq=False)
class LexicalFunctionState(FullAdditiveState):
    """The shared function, and each word's correction to it.

    Attributes:
        function_index: The position of the function word in a phrase.
        function_count: The number of words with a correction.
        strengths: The regularization strength for each argument.
        word_ids: Those words, in ascending order.
        factor_offsets: The first factor row of each word, followed by the total row count.
        input_factors: Shape `(argument_count, total_rank, dim + 1)`.
        output_factor: Shape `(total_rank, dim)`.
    """

    function_index: int
    function_count: int
    strengths: list[float]
    word_ids: IndexArray
    factor_offsets: IndexArray
    input_factors: Float32Array
    output_factor: Float32Array

    @override
    def transform_outputs(self, matrix: Float32Array, shift: Float32Array) -> Self:
        return replace(super().transform_outputs(matrix, shift), output_factor=self.output_factor @ matrix)

    def iterate_factors(self, word_ids: IndexArray) -> Iterator[tuple[IndexArray, WordFactors]]:
        """Yield the indices in `word_ids` and the factors of each distinct word that has a correction."""
        for word_id, indices in group_indices(word_ids).items():
            position = int(self.word_ids.searchsorted(word_id))
            if position < len(self.word_ids) and self.word_ids[position] == word_id:
                rows = slice(self.factor_offsets[position], self.factor_offsets[position + 1])
                yield indices, WordFactors(list(self.input_factors[:, rows]), self.output_factor[rows])

    def add_corrections(
        self, vectors: Float32Array, word_ids: IndexArray, arguments: list[LazyRows], *, with_bias: bool
    ) -> None:
        """Apply each word's correction to its arguments, and add the result to `vectors` in place.

        Args:
            vectors: Shape `(phrase_count, dim)`.
            word_ids: The function word of each phrase.
            arguments: The other operands.
            with_bias: Whether to include the corrections' constant terms.
        """
        for indices, factors in self.iterate_factors(word_ids):
            coefficients: Any = 1
            for argument, factor in zip(arguments, factors.input_factors, strict=True):
                projections = argument.take(indices).to_vectors() @ factor[:, :-1].T
                if with_bias:
                    projections += factor[:, -1]
                coefficients = coefficients * projections
            vectors[indices] += coefficients @ factors.output_factor


def build_lexical_state(
    shared: FullAdditiveState, function_index: int, strengths: list[float], factors_by_word: dict[int, WordFactors]
) -> LexicalFunctionState:
    """Concatenate the factors of all words.

    Args:
        shared: The function that the factors correct.
        function_index: The position of the function word in a phrase.
        strengths: The regularization strength for each argument.
        factors_by_word: The factors of each word id, in ascending order.

    Returns:
        The state of the fitted model.
    """
    word_factors = factors_by_word.values()
    factors_by_argument = zip(*(factors.input_factors for factors in word_factors), strict=True)
    input_factors = [np.concatenate(factors) for factors in factors_by_argument]
    return LexicalFunctionState(
        **vars(shared),
        function_index=function_index,
        function_count=len(word_factors),
        strengths=strengths,
        word_ids=np.array(list(factors_by_word), np.int64),
        factor_offsets=np.cumsum([0, *(len(factors.output_factor) for factors in word_factors)], dtype=np.int64),
        # A single factor gets its leading axis without a copy.
        input_factors=np.stack(input_factors) if len(input_factors) > 1 else input_factors[0][None],
        output_factor=np.concatenate([factors.output_factor for factors in word_factors]),
    )
