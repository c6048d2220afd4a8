"""The vectors that a model combines. They are gathered lazily, so that work on a repeated word is done once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem import _core
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import compute_inverse_norms, compute_row_dots
from compsem.runtime.execution import ExecutionContext
from compsem.vectors.space.space import Space

Vectors = Any  # shape (phrase_count, dim): an array, or SciPy CSR in a sparse space


class LazyRows(NamedTuple):
    """One operand of a batch of phrases, such as all their adjectives. Its vectors are `table[rows] * weights`.

    Attributes:
        word_ids: Each phrase's word at this position, or the head of the constituent there. Shape `(phrase_count,)`.
        table: Shape `(row_count, dim)`.
        rows: Indices into `table`, of shape `(phrase_count,)`.
        weights: Shape `(phrase_count,)`.
    """

    word_ids: IndexArray
    table: Vectors
    rows: IndexArray
    weights: Float32Array

    @classmethod
    def from_words(cls, space: Space, word_ids: IndexArray, normalize: bool) -> "LazyRows":
        """Refer to word vectors.

        Args:
            space: The word vectors.
            word_ids: Rows of `space` with nonzero vectors.
            normalize: Whether to scale each vector to unit norm.

        Returns:
            One row per word id.
        """
        word_ids = np.ascontiguousarray(word_ids)
        weights = np.reciprocal(space.index.norms[word_ids]) if normalize else np.ones(len(word_ids), np.float32)
        return cls(word_ids, space.vectors, word_ids, weights)

    @classmethod
    def from_vectors(cls, word_ids: IndexArray, vectors: Vectors, normalize: bool) -> "LazyRows":
        """Refer to computed vectors.

        Args:
            word_ids: The head word of each vector.
            vectors: Shape `(len(word_ids), dim)`.
            normalize: Whether to scale each nonzero vector to unit norm.

        Returns:
            One row per vector.
        """
        weights = compute_inverse_norms(vectors) if normalize else np.ones(len(word_ids), np.float32)
        return cls(word_ids, vectors, np.arange(len(word_ids)), weights)

    @classmethod
    def from_constant(cls, vector: Float32Array, phrase_count: int) -> "LazyRows":
        """Repeat one vector.

        Args:
            vector: Shape `(dim,)`.
            phrase_count: The number of repetitions.

        Returns:
            `phrase_count` equal rows, whose word ids have no meaning.
        """
        zeros = np.zeros(phrase_count, np.int64)
        return cls(zeros, vector.reshape(1, -1), zeros, np.ones(phrase_count, np.float32))

    @property
    def phrase_count(self) -> int:
        """The number of phrases in the batch."""
        return len(self.rows)

    def take(self, indices: IndexArray | slice) -> "LazyRows":
        """Return the phrases at `indices`, over the same table."""
        rows = np.ascontiguousarray(self.rows[indices])
        weights = np.ascontiguousarray(self.weights[indices])
        return LazyRows(self.word_ids[indices], self.table, rows, weights)

    def scale_rows(self, factors: float | Float32Array) -> "LazyRows":
        """Return the vectors times `factors`: a scalar, or one value per phrase."""
        return self._replace(weights=(self.weights * factors).astype(np.float32, copy=False))

    def compact_table(self) -> "LazyRows":
        """Return the same vectors, over a table of only the rows in use."""
        used_rows, rows = np.unique(self.rows, return_inverse=True)
        return self._replace(table=self.table[used_rows], rows=rows)

    def multiply_matrix(self, matrix: Float32Array) -> "LazyRows":
        """Return `vectors @ matrix`, with one product per distinct row."""
        compacted = self.compact_table()
        return compacted._replace(table=compacted.table @ matrix)

    def to_vectors(self) -> Vectors:
        """Return a new matrix of shape `(phrase_count, dim)`."""
        return sum_operands(ExecutionContext(1), [self])


def sum_operands(execution: ExecutionContext, operands: Sequence[LazyRows]) -> Vectors:
    """Add the operands of each phrase.

    Args:
        execution: The thread count.
        operands: At least one, all dense or all sparse.

    Returns:
        A new matrix of shape `(phrase_count, dim)`.
    """
    first = operands[0]
    if not isinstance(first.table, np.ndarray):
        terms = [operand.table[operand.rows] * operand.weights[:, None] for operand in operands]
        return sum(terms[1:], terms[0]).tocsr()
    sums = np.empty((first.phrase_count, first.table.shape[1]), np.float32)
    _core.sum_weighted_rows(execution, [(operand.table, operand.rows, operand.weights) for operand in operands], sums)
    return sums


def compute_row_cosines(first: Vectors, second: Vectors) -> Float32Array:
    """Compute the cosine of each row of `first` with the same row of `second`.

    Args:
        first: Shape `(row_count, dim)`.
        second: The same type and shape.

    Returns:
        Shape `(row_count,)`, with NaN where either row is zero.
    """
    scales = compute_inverse_norms(first) * compute_inverse_norms(second)
    return np.where(scales > 0, compute_row_dots(first, second) * scales, np.nan).clip(-1, 1)


def group_indices(keys: IndexArray) -> dict[int, IndexArray]:
    """Map each distinct value of `keys`, in ascending order, to the ascending indices at which it occurs."""
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return {int(keys[group[0]]): group for group in groups if len(group)}
