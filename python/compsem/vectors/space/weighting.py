"""Conversion of counts to association weights: `weight = function(count * row_factor * column_factor)`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.numerics.arrays import Float64Array, NamedArrays
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.executors import LocalExecutor
from compsem.runtime.memory_estimates import (
    WEIGHT_CELL_BYTES,
    WEIGHTING_BATCH_BYTES_PER_CELL,
    WEIGHTING_BUFFER_BYTES,
    WEIGHTING_THREAD_BYTES,
    choose_block_cells,
)
from compsem.sparse.block_matrix import BlockSparseMatrix, collect_blocks
from compsem.sparse.csr_block import CsrBlock, RowBlock, StoredBlock
from compsem.storage.work_directory import WorkDirectory
from compsem.vectors.pipeline_config import WeightingConfig

# The name of each PMI variant's function in the Rust core. The other weightings are linear.
_PMI_FUNCTIONS = {"smooth_pmi": "smooth_log", "ppmi": "positive_log", "pmi": "log"}
_NORM_BATCH_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class Weighting:
    """A scheme fitted to counts. A space retains it, so that new rows and columns are weighted identically.

    Attributes:
        config: The scheme.
        column_factors: Read-only factor of each context, of shape `(column_count,)`.
        term_factors: Read-only idf of each word, of shape `(row_count,)`. Empty for PMI.
    """

    config: WeightingConfig
    column_factors: Float64Array
    term_factors: Float64Array

    def __post_init__(self) -> None:
        self.column_factors.flags.writeable = False
        self.term_factors.flags.writeable = False

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # The constructor makes the unpickled arrays read-only.
        return type(self), (self.config, self.column_factors, self.term_factors)

    @classmethod
    def fit_pmi(cls, config: WeightingConfig, column_sums: NDArray[np.int64]) -> Self:
        """Fit a function of P(c | w) / (shift * P(c)), with P(c) proportional to `column_sums ** smoothing`."""
        smoothed_sums = np.where(column_sums > 0, column_sums.astype(np.float64) ** config.smoothing, 0.0)
        column_factors = _compute_reciprocals(smoothed_sums) * (smoothed_sums.sum() / config.shift)
        return cls(config, column_factors, np.empty(0))

    @classmethod
    def fit_linear(cls, config: WeightingConfig, counts: BlockSparseMatrix, scale: int) -> Self:
        """Fit tf-idf or the identity to `counts`, in which `scale` represents one occurrence."""
        term_factors = np.concatenate(
            [_compute_term_factors(config, block, scale) for _, block in counts.iter_blocks()]
        )
        return cls(config, _compute_document_factors(config, counts, term_factors), term_factors)

    def weight_rows(
        self, execution: ExecutionContext, counts: CsrBlock, scale: int, row_sums: NDArray[np.int64] | None = None
    ) -> CsrBlock:
        """Weight rows of counts over the fitted contexts. A row's factor depends only on that row, so it may be new.

        PMI needs `row_sums`, and computes them if they are not given.
        """
        if self.config.is_pmi:
            if row_sums is None:
                row_sums, _ = _core.compute_marginals(ExecutionContext(execution.threads), counts, False)
            row_factors = _compute_reciprocals(row_sums)
        else:
            row_factors = _compute_term_factors(self.config, counts, scale)
        function = _PMI_FUNCTIONS.get(self.config.kind, "linear")
        return CsrBlock(*_core.weight_counts(execution, counts, row_factors, self.column_factors, function))

    def weight_new_columns(self, execution: ExecutionContext, counts: CsrBlock) -> CsrBlock:
        """Weight the counts of the fitted words in new documents, with the fitted idf."""
        document_factors = _compute_document_factors(self.config, BlockSparseMatrix([counts]), self.term_factors)
        return CsrBlock(*_core.weight_counts(execution, counts, self.term_factors, document_factors, "linear"))

    def weight_matrix(
        self,
        counts: BlockSparseMatrix,
        scale: int,
        executor: LocalExecutor,
        reserved_bytes: int = 0,
        row_sums: NDArray[np.int64] | None = None,
    ) -> BlockSparseMatrix:
        """Weight a whole matrix.

        Args:
            counts: The counts that this weighting was fitted to.
            scale: The value in `counts` that represents one occurrence.
            executor: Provides the limits. On a cluster, it weights blocks that are on disk in parallel.
            reserved_bytes: Memory to leave free for the next stage.
            row_sums: The sum of each row of `counts`, if it is known.

        Returns:
            The weights. Blocks that do not fit in memory are on disk.
        """
        limits = executor.limits
        threads = limits.limit_threads(WEIGHTING_THREAD_BYTES).threads
        with start_execution(threads, "Weighting", counts.cell_count) as execution:
            is_all_on_disk = all(isinstance(block, StoredBlock) for block in counts.row_blocks)
            if executor.slot_count > 1 and counts.work_directory and is_all_on_disk:
                return self._weight_on_cluster(execution, counts, scale, executor)
            available_bytes = limits.get_available_bytes() - reserved_bytes - threads * WEIGHTING_THREAD_BYTES
            if not counts.on_disk and counts.cell_count * WEIGHT_CELL_BYTES <= available_bytes:
                blocks = []
                for rows, block in counts.iter_blocks():
                    block_sums = None if row_sums is None else row_sums[rows]
                    blocks.append(self.weight_rows(execution, block, scale, block_sums))
                return BlockSparseMatrix(blocks)
            batch_cells = choose_block_cells(limits.get_available_bytes(), WEIGHTING_BATCH_BYTES_PER_CELL)
            batches = self._iter_weighted_batches(execution, counts, scale, batch_cells)
            return collect_blocks(batches, available_bytes - WEIGHTING_BUFFER_BYTES, limits.work_dir)

    def _iter_weighted_batches(
        self, execution: ExecutionContext, counts: BlockSparseMatrix, scale: int, batch_cells: int
    ) -> Iterator[CsrBlock]:
        for _, block in counts.iter_blocks():
            for batch in block.split_rows(batch_cells):
                yield self.weight_rows(execution, batch, scale)

    def _weight_on_cluster(
        self, execution: ExecutionContext, counts: BlockSparseMatrix, scale: int, executor: LocalExecutor
    ) -> BlockSparseMatrix:
        work_directory = WorkDirectory(executor.work_dir, "rows")
        task = partial(self._write_weighted_block, scale, work_directory.path)
        items = list(zip(counts.row_offsets, counts.row_blocks, strict=False))
        cell_counts = [block.cell_count for block in counts.row_blocks]
        return BlockSparseMatrix(executor.map(task, items, execution, cell_counts), work_directory)

    def _write_weighted_block(
        self, scale: int, directory: Path, execution: ExecutionContext, available_bytes: int, item: tuple[int, RowBlock]
    ) -> StoredBlock:
        first_row, block = item
        return self.weight_rows(execution, block.load(), scale).write_file(directory, first_row)

    def to_saved(self) -> tuple[dict[str, Any], NamedArrays]:
        """Return the header entries and the arrays to save."""
        return asdict(self.config), {"column_factors": self.column_factors, "term_factors": self.term_factors}

    @classmethod
    def from_saved(cls, header: Mapping[str, Any], arrays: NamedArrays, shape: tuple[int, int]) -> Self:
        """Restore the result of `to_saved` for a matrix of `shape`. Arrays of another size raise `ValueError`."""
        config = WeightingConfig(**header)
        row_count, column_count = shape
        column_factors = arrays["column_factors"].astype(np.float64).reshape(column_count)
        term_factors = arrays["term_factors"].astype(np.float64).reshape(0 if config.is_pmi else row_count)
        return cls(config, column_factors, term_factors)


def _compute_reciprocals(values: NDArray[Any]) -> Float64Array:
    """Compute `1 / values`, with 0 for an empty row or column."""
    reciprocals: Float64Array = np.divide(1.0, values, out=np.zeros(len(values)), where=values > 0)
    return reciprocals


def _compute_term_factors(config: WeightingConfig, counts: CsrBlock, scale: int) -> Float64Array:
    """Compute each row's idf, or 1 without tf-idf, divided by `scale`."""
    document_frequencies = np.diff(counts.indptr)
    if config.kind == "tfidf":
        document_count = counts.column_count - config.blank_lines
        idf = np.log10(document_count / np.maximum(document_frequencies, 1))
        return np.where(document_frequencies > 0, idf, 0) / scale
    if config.kind == "tfidf_sklearn":
        idf = np.log((1 + counts.column_count) / (1 + document_frequencies)) + 1
        return np.asarray(idf / scale)
    return np.full(counts.row_count, 1 / scale)


def _compute_document_factors(
    config: WeightingConfig, counts: BlockSparseMatrix, term_factors: Float64Array
) -> Float64Array:
    """Compute each column's factor. Only scikit-learn's tf-idf has one, which scales the document to unit norm."""
    column_count = counts.shape[1]
    if config.kind != "tfidf_sklearn":
        return np.ones(column_count)
    squared_norms = np.zeros(column_count)
    for rows, block in counts.iter_blocks():
        start = rows.start
        for batch in block.split_rows(_NORM_BATCH_CELLS):
            weights = np.repeat(term_factors[start : start + batch.row_count], np.diff(batch.indptr)) * batch.values
            squared_norms += np.bincount(batch.indices, np.square(weights, out=weights), column_count)
            start += batch.row_count
    return _compute_reciprocals(np.sqrt(squared_norms))
