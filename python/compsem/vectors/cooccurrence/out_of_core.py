"""Counting on disk, for a corpus larger than memory or on a cluster.

Shards of the corpus are encoded into token files. Ranges of those are counted into sorted runs, and the runs are
merged into blocks of rows. Each step is a set of tasks that write their files atomically, so a job can resume.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import EncodedCorpus, encode_to_file, make_lexicon_memory_error, start_reading
from compsem.errors import ClusterError
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.executors import LocalExecutor
from compsem.runtime.memory_estimates import (
    SORTED_RUN_BYTES_PER_TOKEN,
    WINDOW_RUN_BYTES_PER_TOKEN,
    estimate_token_count,
)
from compsem.storage.atomic_write import open_atomic
from compsem.storage.work_directory import WorkDirectory, remove_stale_directories
from compsem.vectors.cooccurrence.config import CountConfig
from compsem.vectors.cooccurrence.contexts import Window
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.cooccurrence.external_merge import (
    find_missing_ranges,
    format_run_path,
    limit_counting_threads,
    list_blocks,
    list_runs,
    merge_runs,
    partition_ranges,
    sum_range_events,
    write_row_blocks,
)
from compsem.vectors.cooccurrence.layout import CountLayout

_MAX_RUN_TOKENS = 1 << 28  # a few seconds of work, which is the most that an interruption should lose
_MAX_LEXICON_MEMORY_FRACTION = 0.8
# The cost model that balances tasks: a row of n events has about n ** 0.85 cells, and writing a cell costs as much
# as 12 increments.
_CELL_GROWTH_EXPONENT = 0.85
_CELL_WRITE_COST = 12


@contextmanager
def open_work_directory(corpus: Corpus, config: CountConfig, executor: LocalExecutor) -> Iterator[WorkDirectory]:
    """Yield the job's work directory, with the files of an interrupted attempt if its inputs and settings match.

    An interruption or a cluster failure leaves the files for the next attempt. Any other error removes them.
    """
    input_paths = corpus.text_source.paths
    input_fingerprint = corpus.text_source.compute_fingerprint()
    fingerprint = None
    if input_fingerprint:
        settings = [config.pipeline_config.to_json(), config.has_auto_subsample, corpus.tokenizer.to_json()]
        fingerprint = [input_fingerprint, _core.VERSION, *settings]
    work_directory = WorkDirectory(executor.work_dir, input_paths, fingerprint)
    try:
        work_directory.record_inputs(input_paths)
        remove_stale_directories(executor.work_dir, input_paths)
        executor.check_shared_paths([str(work_directory.path)])
        yield work_directory
    except (KeyboardInterrupt, ClusterError):
        work_directory.detach()
        raise
    except BaseException:
        work_directory.close()
        raise


class OutOfCoreCounter:
    """Encodes a corpus into token files on construction, and then counts it once.

    Args:
        corpus: The corpus, configured for the context.
        config: What to count.
        executor: Runs the tasks.
        work_directory: From `open_work_directory`.

    Attributes:
        encoded: The words, document lengths and summary of all shards. `count_contexts` releases it.

    Raises:
        MemoryBudgetError: If the distinct words do not fit in memory.
    """

    def __init__(
        self, corpus: Corpus, config: CountConfig, executor: LocalExecutor, work_directory: WorkDirectory
    ) -> None:
        self._config = config
        self._executor = executor
        self._work_directory = work_directory
        self._shard_paths = _encode_shards(corpus, config, executor, work_directory)
        self.encoded, self._shard_offsets = _join_shards(self._shard_paths, executor.limits.get_available_bytes())

    def count_contexts(self, layout: CountLayout) -> Counts:
        """Count the rows and columns of `layout`, skipping the ranges that a previous attempt finished."""
        del self.encoded
        executor = self._executor
        directory = self._work_directory.path
        tasks = _CountingTasks(self._config, layout, directory, self._shard_paths, self._shard_offsets)
        finished_runs = list_runs(directory)
        max_run_tokens = self._choose_max_run_tokens()
        if not finished_runs and layout.stream_length <= max_run_tokens:
            tasks.count_by_rows(executor)
        else:
            tasks.count_into_runs(executor, find_missing_ranges(finished_runs, layout.stream_length), max_run_tokens)
        self._work_directory.remove_entries(lambda name: name.endswith(".tokens"))
        counted_tokens = sum(run.token_count for run in list_runs(directory))
        matrix = merge_runs(executor, self._work_directory, layout.shape)
        provenance = self._config.build_provenance(layout, counted_tokens, executor.limits)
        return Counts(matrix, layout.rows, layout.columns, provenance)

    def _choose_max_run_tokens(self) -> int:
        """Choose the size of a run, so that its tokens take at most half of a task's memory."""
        is_window = isinstance(self._config.context, Window)
        bytes_per_token = WINDOW_RUN_BYTES_PER_TOKEN if is_window else SORTED_RUN_BYTES_PER_TOKEN
        return min(self._executor.get_available_bytes() // 2 // bytes_per_token, _MAX_RUN_TOKENS)


def _encode_shards(
    corpus: Corpus, config: CountConfig, executor: LocalExecutor, work_directory: WorkDirectory
) -> list[Path]:
    """Encode each shard that has no file yet, and return the paths of all shards."""
    sources = list(corpus.text_source.split_into_shards())
    paths = [work_directory.path / f"part-{index}.words" for index in range(len(sources))]
    pending = [(source, path) for source, path in zip(sources, paths, strict=True) if not path.exists()]
    if not work_directory.resumable:
        # Text in memory or on standard input exists in this process only.
        executor = LocalExecutor(executor.limits)
    executor.check_shared_paths([source.input_paths[0] for source, _ in pending if source.paths])
    task = partial(encode_to_file, corpus.tokenizer, config.context.needs_documents)
    task_sizes = [estimate_token_count(source.text_size) for source, _ in pending]
    with start_reading(executor.limits.threads) as execution:
        executor.map(task, pending, execution, task_sizes)
    return paths


def _join_shards(paths: Sequence[Path], available_bytes: int) -> tuple[EncodedCorpus, list[int]]:
    """Return the words and documents of all shards, and each shard's token offset followed by the total."""
    joined = EncodedCorpus.open(paths[0])
    summary = joined.summary
    document_lengths = [joined.lengths]
    offsets = [0, summary.tokens]
    for path in paths[1:]:
        shard = EncodedCorpus.open(path)
        joined.lexicon.merge(shard.lexicon)
        if joined.lexicon.estimate_bytes() > _MAX_LEXICON_MEMORY_FRACTION * available_bytes:
            raise make_lexicon_memory_error(len(joined.lexicon), joined.lexicon.estimate_bytes())
        summary += shard.summary
        document_lengths.append(shard.lengths)
        offsets.append(summary.tokens)
    return replace(joined, summary=summary, lengths=np.concatenate(document_lengths)), offsets


def _split_range(tokens: range, max_length: int, slot_count: int) -> list[range]:
    """Split `tokens` evenly into a multiple of `slot_count` ranges of at most `max_length`, omitting empty ones."""
    range_count = math.ceil(len(tokens) / (max_length * slot_count)) * slot_count
    boundaries = {tokens.start + len(tokens) * index // range_count for index in range(range_count + 1)}
    return [range(start, stop) for start, stop in itertools.pairwise(sorted(boundaries))]


@dataclass(frozen=True)
class _CountingTasks:
    """The picklable state of the tasks that count a job's token files."""

    config: CountConfig
    layout: CountLayout
    directory: Path
    shard_paths: Sequence[Path]
    shard_offsets: Sequence[int]

    def count_into_runs(self, executor: LocalExecutor, missing_ranges: Sequence[range], max_run_tokens: int) -> None:
        """Count ranges of tokens into runs, with enough runs to occupy every slot of `executor`."""
        token_ranges = []
        for tokens in missing_ranges:
            token_ranges.extend(_split_range(tokens, max_run_tokens, executor.slot_count))
        events_per_token = self.config.estimate_row_events(self.layout).sum() / self.layout.stream_length
        task_sizes = [int(len(tokens) * events_per_token) for tokens in token_ranges]
        with start_execution(executor.limits.threads, "Counting", sum(task_sizes)) as execution:
            executor.map(self._write_run, token_ranges, execution, task_sizes)

    def count_by_rows(self, executor: LocalExecutor) -> None:
        """Count a corpus that fits in one task's memory. Each task finishes its rows, so no merge is needed."""
        row_count, column_count = self.layout.shape
        # If every row is finished, an empty task still has to report the token count.
        missing_rows = find_missing_ranges(list_blocks(self.directory), row_count) or [range(0)]
        row_events = self.config.estimate_row_events(self.layout)
        row_cells = np.minimum(row_events**_CELL_GROWTH_EXPONENT, column_count)
        row_ranges = partition_ranges(missing_rows, row_events + _CELL_WRITE_COST * row_cells, executor.slot_count)
        task_sizes = sum_range_events(row_events, row_ranges)
        with start_execution(executor.limits.threads, "Counting", sum(task_sizes)) as execution:
            token_counts = executor.map(self._write_rows, row_ranges, execution, task_sizes)
        # The name of an empty run records that all tokens have been counted.
        format_run_path(self.directory, 0, self.layout.stream_length, token_counts[0]).touch()

    def _build_row_source(self, execution: ExecutionContext, tokens: range) -> _core.RowSource:
        streams = []
        for path, (offset, end) in zip(self.shard_paths, itertools.pairwise(self.shard_offsets), strict=True):
            start = max(tokens.start, offset) - offset
            stop = min(tokens.stop, end) - offset
            if start < stop:
                streams.append(
                    self.layout.build_stream(EncodedCorpus.open(path), execution.threads, offset, start, stop)
                )
        return self.config.build_row_source(execution, streams, self.layout)

    def _write_run(self, execution: ExecutionContext, available_bytes: int, tokens: range) -> None:
        execution = limit_counting_threads(execution, available_bytes, max(self.layout.shape))
        row_source = self._build_row_source(execution, tokens)
        run_path = format_run_path(self.directory, tokens.start, tokens.stop, row_source.token_count)
        with open_atomic(run_path) as temporary_path:
            row_source.write_run(execution, temporary_path)

    def _write_rows(self, execution: ExecutionContext, available_bytes: int, rows: range) -> int:
        execution = limit_counting_threads(execution, available_bytes, max(self.layout.shape))
        row_source = self._build_row_source(execution, range(self.layout.stream_length))
        # The tokens take up to half of the memory and the threads a third, which leaves a sixth.
        write_row_blocks(execution, row_source, rows, available_bytes // 6, self.directory)
        return row_source.token_count
