"""Transitive verbs as learned third-order tensors."""

from typing import override

import numpy as np

from compsem.compose.models.lexical_function import LexicalFunction
from compsem.compose.models.model import TrainingExamples
from compsem.compose.models.operands import LazyRows
from compsem.compose.models.word_factors import WordFactors
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.ridge import append_bias_column, invert_regularized, promote_if_ill_conditioned

_MAX_EXAMPLES_PER_VERB = 2000  # observed phrases are ordered by descending frequency


class Tensor(LexicalFunction):
    """p = T_verb(subject, object), by multi-step regression (Grefenstette et al. 2013).

    A matrix is learned for each verb and object from their subjects, and then the tensor from those matrices. It
    shrinks toward the full additive model, and is stored as a sum with one term per example. The parameters are those
    of `LexicalFunction`.
    """

    name = "tensor"
    _argument_count = 2

    def tensor(self, verb: str) -> Float32Array:
        """Form a verb's tensor, without its linear and constant terms.

        Args:
            verb: A transitive verb. One without examples gets a zero tensor, with a warning.

        Returns:
            Shape `(dim, dim, dim)`, indexed as `[output, subject, object]`.

        Raises:
            UnknownWordError: If `verb` is not in the vocabulary.
        """
        return self._build_affine_tensor(verb)[:, :-1, :-1]

    @override
    def _fit_word(self, residuals: TrainingExamples, strengths: list[float]) -> WordFactors:
        residuals = residuals.take(slice(_MAX_EXAMPLES_PER_VERB))
        subjects, objects = residuals.operands
        subject_strength, object_strength = strengths
        subject_inputs = append_bias_column(subjects.to_vectors())
        output_factor = _fit_subject_step(subject_inputs, objects.word_ids, residuals.targets, subject_strength)
        return WordFactors([subject_inputs, _fit_object_step(objects, object_strength)], output_factor)

    @override
    def _compute_validation_errors(self, residuals: TrainingExamples, grid: Float64Array) -> Float64Array:
        """Compute the error on a fifth of the examples, indexed as `[subject strength, object strength]`."""
        order = np.random.default_rng(0).permutation(residuals.example_count)
        held_out, training = np.split(order, [max(len(order) // 5, 1)])
        subjects, objects = residuals.operands
        subject_inputs = append_bias_column(subjects.to_vectors())
        object_inputs = append_bias_column(objects.to_vectors())
        training_objects = objects.take(training)

        subject_kernel = subject_inputs[held_out] @ subject_inputs[training].T
        coefficient_grid = [
            subject_kernel * (object_inputs[held_out] @ _fit_object_step(training_objects, strength).T)
            for strength in grid
        ]
        errors = np.empty((len(grid), len(grid)))
        for row, strength in enumerate(grid):
            output_factor = _fit_subject_step(
                subject_inputs[training], training_objects.word_ids, residuals.targets[training], strength
            )
            for column, coefficients in enumerate(coefficient_grid):
                errors[row, column] = np.square(coefficients @ output_factor - residuals.targets[held_out]).sum()
        return errors


def _fit_subject_step(
    subject_inputs: Float32Array, object_ids: IndexArray, targets: Float32Array, strength: float
) -> Float32Array:
    """Compute the dual coefficients of every object's matrix at once. Examples with different objects are decoupled."""
    inputs = promote_if_ill_conditioned(subject_inputs, strength)
    gram = (inputs @ inputs.T) * (object_ids[:, None] == object_ids)
    return np.asarray(invert_regularized(gram, strength) @ targets, np.float32)


def _fit_object_step(objects: LazyRows, strength: float) -> Float32Array:
    """Compute, for each example, the row whose product with a new object weights the matrix of the example's object."""
    _, first_indices, object_indices = np.unique(objects.word_ids, return_index=True, return_inverse=True)
    inputs = promote_if_ill_conditioned(append_bias_column(objects.take(first_indices).to_vectors()), strength)
    factor: Float32Array = (invert_regularized(inputs @ inputs.T, strength) @ inputs).astype(np.float32, copy=False)
    return factor[object_indices]
