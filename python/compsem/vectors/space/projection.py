"""The map from a row of counts to a space's coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from compsem.corpus.vocab import Vocab
from compsem.errors import UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, NamedArrays
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.storage.serialization import get_checked_array
from compsem.vectors.space.subwords import Subwords
from compsem.vectors.space.weighting import Weighting


def compute_dimension_scales(singular_values: Float64Array, exponent: float) -> Float32Array:
    """Compute `singular_values ** exponent`, with 0 for a zero singular value."""
    scales = np.power(singular_values, exponent, out=np.zeros(len(singular_values)), where=singular_values > 0)
    return scales.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Projection:
    """A weighting, and after SVD a basis: `vector = weights @ basis * singular_values ** (power - 1)`.

    The constructor makes the arrays read-only. Imported vectors have the empty projection.

    Attributes:
        columns: The contexts that were counted.
        weighting: The fitted weighting. Skip-gram has none.
        basis: The right singular vectors, or skip-gram's context vectors, of shape `(len(columns), dim)`.
        singular_values: Array of shape `(dim,)`. Skip-gram has none.
        power: Exponent of the singular values in the word vectors.
        subwords: The vectors of character n-grams, which have refined the word vectors.
        unrefined_vectors: The word vectors before that, in a space that needs them to fold in documents.
    """

    columns: Vocab | None = None
    weighting: Weighting | None = None
    basis: Float32Array | None = None
    singular_values: Float64Array | None = None
    power: float = 1.0
    subwords: Subwords | None = None
    unrefined_vectors: Float32Array | None = None

    def __post_init__(self) -> None:
        for array in (self.basis, self.singular_values, self.unrefined_vectors):
            if array is not None:
                array.flags.writeable = False

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # The constructor makes the unpickled arrays read-only.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def project_counts(
        self, execution: ExecutionContext, counts: CsrBlock, scale: int
    ) -> Float32Array | BlockSparseMatrix:
        """Weight and reduce rows of counts. The projection must have a weighting.

        Args:
            execution: Threads and progress.
            counts: Rows over `columns`.
            scale: The value in `counts` that represents one occurrence.

        Returns:
            An array of shape `(counts.row_count, dim)`, or the sparse weights if there is no SVD.
        """
        assert self.weighting
        weights = BlockSparseMatrix([self.weighting.weight_rows(execution, counts, scale)])
        if self.basis is None or self.singular_values is None:
            return weights
        scales = compute_dimension_scales(self.singular_values, self.power - 1)
        return weights.multiply_dense(execution, self.basis) * scales

    def estimate_context_weights(self, vector: Float32Array) -> Float32Array:
        """Estimate the weights that a dense vector represents: its SVD reconstruction, or skip-gram's predictions.

        Args:
            vector: Array of shape `(dim,)`.

        Returns:
            An array of shape `(len(columns),)`.

        Raises:
            UsageError: If the projection has no basis.
        """
        if self.basis is None or self.columns is None:
            raise UsageError("These vectors were imported without their contexts. Use a space that compsem built.")
        if self.singular_values is not None:
            vector = vector * compute_dimension_scales(self.singular_values, 1 - self.power)
        weights: Float32Array = self.basis @ vector
        return weights

    def to_saved(self, rows: Vocab) -> tuple[dict[str, Any], NamedArrays]:
        """Return the header entries and the arrays to save. `columns` is not repeated if it is `rows`."""
        header: dict[str, Any] = {"power": self.power}
        arrays: NamedArrays = {}
        if self.columns is not None:
            header["columns"], column_arrays = self.columns.to_saved("columns", rows)
            arrays |= column_arrays
        if self.weighting is not None:
            header["weighting"], weighting_arrays = self.weighting.to_saved()
            arrays |= weighting_arrays
        if self.basis is not None:
            arrays["basis"] = self.basis
        if self.singular_values is not None:
            arrays["singular_values"] = self.singular_values
        if self.subwords is not None:
            header["subwords"], subword_arrays = self.subwords.to_saved()
            arrays |= subword_arrays
        if self.unrefined_vectors is not None:
            arrays["unrefined_vectors"] = self.unrefined_vectors
        return header, arrays

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: NamedArrays, rows: Vocab) -> Self:
        """Restore the result of `to_saved`.

        Raises:
            ValueError: If an array has the wrong shape or type.
        """
        columns = None
        weighting = None
        if "columns" in header:
            columns = Vocab.from_saved(header["columns"], arrays, "columns", rows)
            if "weighting" in header:
                weighting = Weighting.from_saved(header["weighting"], arrays, (len(rows), len(columns)))
        subwords = Subwords.from_saved(header["subwords"], arrays) if "subwords" in header else None
        if "basis" not in arrays:
            return cls(columns, weighting, subwords=subwords)
        dim = arrays["vectors"].shape[1]
        basis_shape = (len(arrays["basis"]) if columns is None else len(columns), dim)
        basis = get_checked_array(arrays, "basis", np.float32, basis_shape)
        if "singular_values" not in arrays:
            return cls(columns, weighting, basis, subwords=subwords)
        singular_values = arrays["singular_values"].astype(np.float64).reshape(dim)
        unrefined_vectors = None
        if "unrefined_vectors" in arrays:
            unrefined_vectors = get_checked_array(arrays, "unrefined_vectors", np.float32, (len(rows), dim))
        return cls(columns, weighting, basis, singular_values, float(header["power"]), subwords, unrefined_vectors)
