"""Vector mixture models (Mitchell and Lapata 2008, 2010)."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, override

import numpy as np

from compsem.compose.models.model import Model
from compsem.compose.models.operands import LazyRows, Vectors, sum_operands
from compsem.compose.models.state import PhraseModelState
from compsem.compose.phrases.observed_vectors import ObservedVectors, iterate_value_arrays
from compsem.errors import DataError, UsageError
from compsem.numerics.norms import compute_row_dots
from compsem.numerics.ridge import fit_sum_weights
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_float
from compsem.vectors.space.space import Space

_MAX_COEFFICIENT = 1e9


def require_non_negative_space(model: Model) -> None:
    """Check the space of a model that multiplies coordinates.

    Args:
        model: The model.

    Raises:
        UsageError: If any coordinate is negative.
    """
    if any(values.min(initial=0) < 0 for values in iterate_value_arrays(model.space)):
        raise UsageError(
            f"The {model.name} model multiplies coordinates, which needs non-negative vectors: the signs of SVD and "
            'skip-gram coordinates are arbitrary. Build the space with method="ppmi" (--method ppmi), or use the '
            "additive model."
        )


class Additive(Model):
    """The sum of the word vectors: p = u + v.

    Args:
        space: The word vectors.
        normalize: Whether each word vector is scaled to unit norm first.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["old", "dog"], [[1, 2], [3, 0]])
        >>> cs.compose.Additive(space).compose("old dog").tolist()
        [4.0, 2.0]
    """

    name = "additive"

    def __init__(self, space: Space, *, normalize: bool = False) -> None:
        super().__init__(space, normalize)

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        return sum_operands(execution, operands)


@dataclass(frozen=True, eq=False)
class _WeightedAdditiveState(PhraseModelState):
    weights: list[float]


class WeightedAdditive(Model):
    """A weighted sum, with one weight per word position: p = a u + b v.

    Args:
        space: The word vectors.
        weights: The weights to use until `fit` replaces them.
        normalize: Whether each word vector is scaled to unit norm first.

    Raises:
        UsageError: If `weights` is not a sequence of at least two finite numbers.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["old", "dog"], [[1, 2], [3, 0]])
        >>> cs.compose.WeightedAdditive(space, (2, 1)).compose("old dog").tolist()
        [5.0, 4.0]
    """

    name = "weighted"
    _state_class = _WeightedAdditiveState
    _state: _WeightedAdditiveState | None

    def __init__(self, space: Space, weights: Sequence[float] = (0.5, 0.5), *, normalize: bool = False) -> None:
        if not isinstance(weights, Sequence | np.ndarray) or len(weights) < 2:
            raise UsageError(f"weights must have a number for each word, such as (0.4, 0.6), not {weights!r:.60}.")
        super().__init__(space, normalize)
        self._initial_weights = [
            check_float(f"weights[{index}]", weight, -_MAX_COEFFICIENT, _MAX_COEFFICIENT)
            for index, weight in enumerate(weights)
        ]

    @property
    def weights(self) -> list[float]:
        """The fitted weights, or the constructor's before `fit`."""
        return list(self._initial_weights if self._state is None else self._state.weights)

    @property
    @override
    def arity(self) -> int:
        return len(self.weights)

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Find the weights by least squares.

        Args:
            observed: At least 10 phrases, all of two words or all of three, with their vectors.
            threads: Unused.

        Returns:
            The model itself.

        Raises:
            DataError: If there are too few phrases, or their lengths are not as required.
        """
        examples = self._build_examples(observed)
        weights = fit_sum_weights([operand.to_vectors() for operand in examples.operands], examples.targets)
        self._state = _WeightedAdditiveState(examples.kind, examples.example_count, weights.tolist())
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        terms = [operand.scale_rows(weight) for operand, weight in zip(operands, self.weights, strict=True)]
        return sum_operands(execution, terms)

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "weights": list(self._initial_weights)}


class Multiplicative(Model):
    """The elementwise product, which keeps the contexts that the words have in common: p = u * v.

    Args:
        space: Non-negative word vectors, such as those of `method="ppmi"`.
        normalize: Whether each word vector is scaled to unit norm first.

    Raises:
        UsageError: If `space` has a negative coordinate.
    """

    name = "multiplicative"

    def __init__(self, space: Space, *, normalize: bool = False) -> None:
        super().__init__(space, normalize)
        require_non_negative_space(self)

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        return functools.reduce(operator.mul, (sum_operands(execution, [operand]) for operand in operands))


@dataclass(frozen=True, eq=False)
class _DilationState(PhraseModelState):
    factor: float


class Dilation(Model):
    """The second vector, stretched along the first: p = (u·u) v + (factor - 1) (u·v) u.

    Args:
        space: The word vectors.
        factor: The stretch factor to use until `fit` replaces it.
        normalize: Whether each word vector is scaled to unit norm first.
    """

    name = "dilation"
    _state_class = _DilationState
    _state: _DilationState | None

    def __init__(self, space: Space, factor: float = 2.0, *, normalize: bool = False) -> None:
        super().__init__(space, normalize)
        self._initial_factor = check_float("factor", factor, -_MAX_COEFFICIENT, _MAX_COEFFICIENT)

    @property
    def factor(self) -> float:
        """The fitted factor, or the constructor's before `fit`."""
        return self._initial_factor if self._state is None else self._state.factor

    @property
    @override
    def arity(self) -> int:
        return 2

    def fit(self, observed: ObservedVectors, *, threads: int | None = None) -> Self:
        """Find the factor by least squares.

        Args:
            observed: At least 10 phrases of two words, with their vectors.
            threads: Unused.

        Returns:
            The model itself.

        Raises:
            DataError: If there are too few phrases, they do not have two words, or no dilation fits them.
        """
        examples = self._build_examples(observed, 2)
        terms = [term.to_vectors() for term in _compute_dilation_terms(*examples.operands)]
        base_weight, parallel_weight = fit_sum_weights(terms, examples.targets)
        if base_weight <= 0:
            raise DataError(
                f"No dilation fits these phrases: their second words get the weight {base_weight:.3g}, which must be "
                "positive. Use another model."
            )
        self._state = _DilationState(examples.kind, examples.example_count, float(1 + parallel_weight / base_weight))
        return self

    @override
    def combine(self, execution: ExecutionContext, operands: list[LazyRows]) -> Vectors:
        base_term, parallel_term = _compute_dilation_terms(*operands)
        return sum_operands(execution, [base_term, parallel_term.scale_rows(self.factor - 1)])

    def _get_options(self) -> dict[str, Any]:
        return {**super()._get_options(), "factor": self._initial_factor}


def _compute_dilation_terms(first: LazyRows, second: LazyRows) -> tuple[LazyRows, LazyRows]:
    """Compute (u·u) v and (u·v) u."""
    u = first.to_vectors()
    v = second.to_vectors()
    return second.scale_rows(compute_row_dots(u, u)), first.scale_rows(compute_row_dots(u, v))
