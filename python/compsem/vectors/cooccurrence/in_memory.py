"""Counting a corpus whose tokens fit in memory."""

from collections.abc import Iterator

from compsem import _core
from compsem.corpus.encoding import EncodedCorpus
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.memory_estimates import COUNT_CELL_BYTES, estimate_counting_thread_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.block_matrix import BlockSparseMatrix, collect_blocks
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.cooccurrence.config import CountConfig
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.cooccurrence.external_merge import iter_row_blocks
from compsem.vectors.cooccurrence.layout import CountLayout


class InMemoryCounter:
    """Counts an encoded corpus once.

    Args:
        encoded: The corpus. `count_contexts` releases this reference, so that the tokens can be freed.
        config: What to count.
        limits: Threads and memory.
    """

    def __init__(self, encoded: EncodedCorpus, config: CountConfig, limits: ResourceLimits) -> None:
        self.encoded = encoded
        self._config = config
        self._limits = limits

    def count_contexts(self, layout: CountLayout) -> Counts:
        """Count the rows and columns of `layout`. Rows that do not fit in memory are written to disk."""
        threads = self._limits.limit_threads(estimate_counting_thread_bytes(max(layout.shape))).threads
        streams = [layout.build_stream(self.encoded, threads)]
        row_source = self._config.build_row_source(ExecutionContext(threads), streams, layout)
        del self.encoded, streams  # `row_source` has its own copy of the sampled tokens
        matrix = collect_rows(row_source, self._limits)
        provenance = self._config.build_provenance(layout, row_source.token_count, self._limits)
        return Counts(matrix, layout.rows, layout.columns, provenance)


def collect_rows(row_source: _core.RowSource, limits: ResourceLimits) -> BlockSparseMatrix:
    """Compute every row of `row_source`. Rows that do not fit in `limits` are written to a work directory."""
    thread_bytes = estimate_counting_thread_bytes(max(row_source.shape))
    threads = limits.limit_threads(thread_bytes).threads
    available_bytes = max(limits.get_available_bytes() - threads * thread_bytes, 0)
    # Three quarters of the memory hold finished rows, and the rest buffers those that are written to disk.
    resident_bytes = available_bytes * 3 // 4
    buffer_bytes = available_bytes // 4
    with start_execution(threads, "Counting", int(row_source.count_events().sum())) as execution:
        blocks = _iter_blocks(execution, row_source, resident_bytes, buffer_bytes)
        return collect_blocks(blocks, resident_bytes, limits.work_dir)


def _iter_blocks(
    execution: ExecutionContext, row_source: _core.RowSource, resident_bytes: int, buffer_bytes: int
) -> Iterator[CsrBlock]:
    """Yield one block with as many rows as fit in `resident_bytes`, and then any other rows in small blocks."""
    row_count = row_source.shape[0]
    first_block = CsrBlock(*row_source.compute_block(execution, 0, row_count, resident_bytes // COUNT_CELL_BYTES))
    yield first_block
    yield from iter_row_blocks(execution, row_source, range(first_block.row_count, row_count), buffer_bytes)
