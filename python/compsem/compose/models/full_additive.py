"""The full additive model: one matrix per word position, shared by all phrases."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, override

from compsem.compose.models.model import Model, TrainingExamples
from compsem.compose.models.operands import LazyRows, Vectors, sum_operands
from compsem.compose.models.regression import fit_affine_map
from compsem.compose.models.state import FittedState, PhraseModelState
from compsem.compose.phrases.observed_vectors import ObservedVectors
from compsem.numerics.arrays import Float32Array
from compsem.numerics.ridge import fit_covariance_map
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.threads import limit_blas_threads
from compsem.vectors.space.space import Space

_MAX_COVARIANCE_EXAMPLES = 6000


@dataclass(frozen=True, eq=False)
class FullAdditiveState(PhraseModelState):
    """The affine function that all phrases share.

    Attributes:
        shared_strength: The selected regularization strength.
        shared_matrix: The stacked transposes of each position's matrix, of shape `(arity * dim, dim)`.
        bias: Shape `(dim,)`.
    """

    shared_strength: float
    shared_matrix: Float32Array
    bias: Float32Array

    @property
    def matrices(self) -> list[Float32Array]:
        """The matrix of each word position, applied as `matrix @ vector`."""
        row_count, dim = self.shared_matrix.shape
        return [self.shared_matrix[start : start + dim].T for start in range(0, row_count, dim)]

    def apply_shared(self, execution: ExecutionContext, operands: list[LazyRows]) -> Float32Array:
        """Return A u + B v + b for each phrase, of shape `(phrase_count, dim)`."""
        terms = [operand.multiply_matrix(matrix.T) for operand, matrix in zip(operands, self.matrices, strict=True)]
        terms.append(LazyRows.from_constant(self.bias, operands[0].phrase_count))
        vectors: Float32Array = sum_operands(execution, terms)
        return vectors

    def transform_outputs(self, matrix: Float32Array, shift: Float32Array) -> Self:
        """Return the state whose outputs are `outputs @ matrix + shift`."""
        return replace(self, shared_matrix=self.shared_matrix @ matrix, bias=self.bias @ matrix + shift)


def fit_shared_function(examples: TrainingExamples) -> FullAdditiveState:
    """Fit the full additive model to `examples`, without the covariance correction."""
    coefficients, strength = fit_affine_map(examples.operands, examples.targets)
    return FullAdditiveState(examples.kind, examples.example_count, strength, coefficients[:-1], coefficients[-1])


class FullAdditive(Model):
    """p = A u + B v + b, with matrices that all phrases share (Guevara 2010; Zanzotto et al. 2010).

    The matrices come from ridge regression that shrinks toward a weighted sum. Three words get three matrices.

    Args:
        space: Dense word vectors of at most 2,000 dimensions.
        spread: Regression draws all phrases toward their mean. If true, a final linear map gives the results the
            covariance of the observed vectors, which separates phrases much better.
        normalize: Whether each word vector and observed vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` is sparse or has too many dimensions.
    """

    name = "full-additive"
    _state_class: ClassVar[type[FittedState]] = FullAdditiveState
    _state: FullAdditiveState | None

    def __init__(self, space: Space, *, spread: bool = True, normalize: bool = True) -> None:
        super().__init__(space, normalize)
        self._require_dense_space()
        self._spread = bool(spread)

    @property
    @override
    def arity(self) -> int:
        return len(self.matrices)

    @property
    def matrices(self) -> list[Float32Array]:
        """The shared matrix of each word position, of shape `(dim, dim)` and applied as `matrix @ vector`."""
        return self._require_fitted(self._state).matrices

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Learn the matrices and the bias.

        Args:
            observed: At least 10 phrases, all of two words or all of three, with their vectors.
            threads: The number of threads. `None` uses every available core.

        Returns:
            The model itself.

        Raises:
            DataError: If there are too few phrases, or their lengths are not as required.
        """
        examples = self._build_examples(observed)
        with limit_blas_threads(threads):
            self._state = fit_shared_function(examples)
            if self._spread:
                self._match_covariance(examples)
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        return self._require_fitted(self._state).apply_shared(execution, operands)

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "spread": self._spread}

    def _match_covariance(self, examples: TrainingExamples) -> None:
        stride = 1 + examples.example_count // _MAX_COVARIANCE_EXAMPLES
        sample = examples.take(slice(None, None, stride))
        matrix, shift = fit_covariance_map(self.combine(ExecutionContext(1), sample.operands), sample.targets)
        self._state = self._require_fitted(self._state).transform_outputs(matrix, shift)
