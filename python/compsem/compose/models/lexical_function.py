"""The lexical function model: a learned matrix for each function word."""

import logging
import math
from typing import Any, ClassVar, Self, override

import numpy as np

from compsem.compose.models.full_additive import FullAdditive, FullAdditiveState, fit_shared_function
from compsem.compose.models.model import TrainingExamples
from compsem.compose.models.operands import LazyRows, Vectors, group_indices
from compsem.compose.models.word_factors import LexicalFunctionState, WordFactors, build_lexical_state
from compsem.compose.phrases.observed_vectors import ObservedVectors
from compsem.compose.phrases.parsing import KINDS
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import compute_row_dots
from compsem.numerics.ridge import append_bias_column, compute_leave_one_out_errors, fit_ridge_factors
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.progress import ProgressTask
from compsem.runtime.threads import limit_blas_threads, map_threads, resolve_thread_count
from compsem.runtime.validation import check_float, check_integer
from compsem.vectors.space.space import Space

log = logging.getLogger("compsem")

_RELATIVE_STRENGTHS = np.logspace(-6, 3, 19)  # in units of the mean squared norm of an argument

# The sample on which the regularization strength is cross-validated.
_VALIDATION_WORD_COUNT = 24
_MIN_EXAMPLES_PER_WORD = 4
_MAX_VALIDATION_EXAMPLES_PER_WORD = 128


class LexicalFunction(FullAdditive):
    """p = M_u v + b_u: a matrix for each adjective or verb (Baroni and Zamparelli 2010).

    Each matrix shrinks toward the full additive model, which a word without examples falls back on. The matrices are
    stored as two factors, which take no more memory than the examples.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        function: The position of the function word. By default the verb's, or else the first.
        strength: The ridge penalty. By default the one with the least leave-one-out error on a sample of the words.
        spread: Whether a final linear map gives the results the covariance of the observed vectors.
        normalize: Whether each word vector and observed vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions, or an option is out of range.

    Examples:
        >>> import compsem as cs
        >>> nouns = {f"noun{index}": [index, index**2 % 7] for index in range(1, 13)}
        >>> space = cs.Space(["former", *nouns], [[1, 1], *nouns.values()])
        >>> observed = {("former", noun): vector[::-1] for noun, vector in nouns.items()}
        >>> model = cs.compose.LexicalFunction(space, normalize=False).fit(observed)
        >>> model.matrix("former").round().astype(int).tolist()
        [[0, 1], [1, 0]]
    """

    name = "lexical"
    _argument_count: ClassVar[int] = 1
    _state_class = LexicalFunctionState
    _state: LexicalFunctionState | None

    def __init__(
        self,
        space: Space,
        *,
        function: int | None = None,
        strength: float | None = None,
        spread: bool = True,
        normalize: bool = True,
    ) -> None:
        super().__init__(space, spread=spread, normalize=normalize)
        self._function = None if function is None else check_integer("function", function, 0, self._argument_count)
        self._strength = None if strength is None else check_float("strength", strength, 1e-9, 1e12)

    @property
    def function_ids(self) -> IndexArray:
        """The vocabulary indices of `functions`, in ascending order."""
        return self._require_fitted(self._state).word_ids

    @property
    def functions(self) -> list[str]:
        """The words that had examples, and so have a function other than the shared one."""
        return [self.space.vocab[word_id] for word_id in self.function_ids.tolist()]

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Learn the shared function, and a function for each word that has examples.

        Args:
            observed: At least 10 phrases with their vectors: of two words, or of three for `Tensor`.
            threads: The number of threads. `None` uses every available core.

        Returns:
            The model itself.

        Raises:
            DataError: If there are too few phrases, or their lengths are not as required.
        """
        examples = self._build_examples(observed, self._argument_count + 1)
        thread_count = resolve_thread_count(threads)
        function_index = self._resolve_function_index(examples.kind)
        groups = group_indices(examples.operands[function_index].word_ids)
        # BLAS threads would spin between the many small products, and stall the workers.
        with limit_blas_threads(1), ProgressTask("Fitting", len(groups)) as progress:
            strengths = self._select_strengths(examples, function_index, groups, thread_count)
            shared = fit_shared_function(examples)
            residuals = _compute_residuals(shared, examples, function_index)

            def fit_group(indices: IndexArray) -> WordFactors:
                return self._fit_word(residuals.take(indices), strengths)

            word_factors = []
            for factors in map_threads(fit_group, list(groups.values()), thread_count):
                word_factors.append(factors)
                progress.advance(1)
        self._state = build_lexical_state(
            shared, function_index, strengths, dict(zip(groups, word_factors, strict=True))
        )
        if self._spread:
            with limit_blas_threads(threads):
                self._match_covariance(examples)
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        state = self._require_fitted(self._state)
        vectors = state.apply_shared(execution, operands)
        arguments = _get_arguments(operands, state.function_index)
        state.add_corrections(vectors, operands[state.function_index].word_ids, arguments, with_bias=True)
        return vectors

    def apply_matrices(self, word_ids: IndexArray, argument: LazyRows) -> Float32Array:
        """Multiply each word's `matrix` by its argument, without the constant term.

        Args:
            word_ids: The function word of each phrase.
            argument: The argument of each phrase.

        Returns:
            Shape `(phrase_count, dim)`.
        """
        state = self._require_fitted(self._state)
        vectors: Float32Array = argument.multiply_matrix(state.matrices[1 - state.function_index].T).to_vectors()
        state.add_corrections(vectors, word_ids, [argument], with_bias=False)
        return vectors

    def matrix(self, word: str) -> Float32Array:
        """Form a word's matrix, without its constant term.

        Args:
            word: A function word. One without examples gets the shared matrix, with a warning.

        Returns:
            Shape `(dim, dim)`, applied as `matrix @ vector`.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
        """
        return self._build_affine_tensor(word)[:, :-1]

    def bias(self, word: str) -> Float32Array:
        """Form the constant term of a word's function.

        Args:
            word: A function word. One without examples gets the shared function's term, with a warning.

        Returns:
            Shape `(dim,)`.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
        """
        return self._build_affine_tensor(word).reshape(self.space.dim, -1)[:, -1]

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "function": self._function, "strength": self._strength}

    def _resolve_function_index(self, kind: str | None) -> int:
        if self._function is not None:
            return self._function
        return KINDS[kind].function_index if kind else self._argument_count - 1

    def _select_strengths(
        self, examples: TrainingExamples, function_index: int, groups: dict[int, IndexArray], thread_count: int
    ) -> list[float]:
        """Return the requested strength for each argument, or else those with the least held-out error."""
        if self._strength is not None:
            return [self._strength] * self._argument_count
        samples = _sample_validation_examples(groups)
        if not samples:
            return [1.0] * self._argument_count
        # A shared function fitted to the sample would leave residuals that cancel, hiding what they have in common.
        held_out = np.concatenate(samples)
        shared = fit_shared_function(examples.take(np.delete(np.arange(examples.example_count), held_out)))
        residuals = _compute_residuals(shared, examples.take(held_out), function_index)
        vectors = residuals.operands[0].to_vectors()
        grid = _RELATIVE_STRENGTHS[:: self._argument_count] * float(compute_row_dots(vectors, vectors).mean())

        def validate_word(indices: IndexArray) -> Float64Array:
            return self._compute_validation_errors(residuals.take(indices), grid)

        boundaries = np.cumsum([len(sample) for sample in samples[:-1]], dtype=np.int64)
        indices_by_word = np.split(np.arange(len(held_out)), boundaries)
        errors = np.sum(list(map_threads(validate_word, indices_by_word, thread_count)), axis=0)
        return [float(grid[index]) for index in np.unravel_index(np.argmin(errors), errors.shape)]

    def _compute_validation_errors(self, residuals: TrainingExamples, grid: Float64Array) -> Float64Array:
        """Compute one word's held-out errors, with one axis of length `len(grid)` per argument."""
        inputs = append_bias_column(residuals.operands[0].to_vectors())
        return compute_leave_one_out_errors(inputs, residuals.targets, grid)

    def _fit_word(self, residuals: TrainingExamples, strengths: list[float]) -> WordFactors:
        inputs = append_bias_column(residuals.operands[0].to_vectors())
        input_factor, output_factor = fit_ridge_factors(inputs, residuals.targets, strengths[0])
        return WordFactors([input_factor], output_factor)

    def _build_affine_tensor(self, word: str) -> Float32Array:
        """Form a word's function: an output axis, then one axis per argument whose last index is the constant 1."""
        state = self._require_fitted(self._state)
        dim = self.space.dim
        word_ids = np.array([self.space.vocab.index(word)])
        word_vector = LazyRows.from_words(self.space, word_ids, self.normalize).to_vectors()[0]
        argument_matrices = state.matrices
        function_matrix = argument_matrices.pop(state.function_index)

        tensor = np.zeros((dim, *[dim + 1] * self._argument_count), np.float32)
        constant_index: tuple[Any, ...] = (slice(None), *[-1] * self._argument_count)
        tensor[constant_index] = function_matrix @ word_vector + state.bias
        for axis, matrix in enumerate(argument_matrices, 1):
            tensor[(*constant_index[:axis], slice(-1), *constant_index[axis + 1 :])] = matrix
        if word_ids[0] not in state.word_ids:
            log.warning("%r had no examples, so this is the function that all such words share.", word)
        subscripts = "rp,rs->ps" if self._argument_count == 1 else "rp,rs,ro->pso"
        for _, factors in state.iterate_factors(word_ids):
            tensor += np.einsum(subscripts, factors.output_factor, *factors.input_factors, optimize=True)
        return tensor


def _get_arguments(operands: list[LazyRows], function_index: int) -> list[LazyRows]:
    return operands[:function_index] + operands[function_index + 1 :]


def _compute_residuals(shared: FullAdditiveState, examples: TrainingExamples, function_index: int) -> TrainingExamples:
    """Return the arguments as operands, with the shared function's residuals as targets."""
    predictions = shared.apply_shared(ExecutionContext(1), examples.operands)
    residuals = np.subtract(examples.targets, predictions, out=predictions)
    return TrainingExamples(_get_arguments(examples.operands, function_index), residuals, examples.kind)


def _sample_validation_examples(groups: dict[int, IndexArray]) -> list[IndexArray]:
    """Select up to half the examples of some typical words: those at even quantiles of the example count."""
    eligible = sorted((indices for indices in groups.values() if len(indices) >= _MIN_EXAMPLES_PER_WORD), key=len)
    if not eligible:
        return []
    cumulative_counts = np.cumsum([0, *map(len, eligible)])
    quantiles = (np.arange(_VALIDATION_WORD_COUNT) + 0.5) / _VALIDATION_WORD_COUNT * cumulative_counts[-1]
    samples = []
    for position in np.unique(np.searchsorted(cumulative_counts, quantiles) - 1):
        indices = eligible[position]
        stride = max(math.ceil(len(indices) / _MAX_VALIDATION_EXAMPLES_PER_WORD), 2)
        samples.append(indices[::stride])
    return samples
