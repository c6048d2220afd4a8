"""Partial counts on disk (sorted runs), and their merge into blocks of rows.

Every file is named after the range that it covers, and is written atomically. So the listing of a work directory
shows what remains to be done, regardless of the memory and the workers of the previous attempt.
"""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.errors import DataError
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.executors import LocalExecutor
from compsem.runtime.memory_estimates import (
    BLOCK_WRITING_BYTES_PER_CELL,
    choose_block_cells,
    estimate_counting_thread_bytes,
    should_load_counts,
)
from compsem.runtime.threads import fit_thread_count
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock, StoredBlock
from compsem.storage.atomic_write import open_atomic
from compsem.storage.work_directory import WorkDirectory

_MAX_FAN_IN = 32  # runs in one merge, which bounds the memory of a row in it
_RUN_BYTES_PER_EVENT = 2  # approximate; only scales the progress bar
_RUN_NAME = re.compile(r"run-(?P<start>\d+)-(?P<stop>\d+)-(?P<token_count>\d+)")
_BLOCK_NAME = re.compile(r"rows-(?P<start>\d+)-(?P<stop>\d+)\.safetensors")


class RangeFile(NamedTuple):
    """A finished work file.

    Attributes:
        start: First token of a run, or first row of a block.
        stop: End of that range.
        token_count: Tokens that a run counted, after subsampling. 0 for a block.
        path: The file.
    """

    start: int
    stop: int
    token_count: int
    path: Path


def format_run_path(directory: Path, start: int, stop: int, token_count: int) -> Path:
    """Return the path of the run that counted `token_count` of the tokens from `start` to `stop`."""
    return directory / f"run-{start}-{stop}-{token_count}"


def list_runs(directory: Path) -> list[RangeFile]:
    """List the finished runs in order, excluding those that a wider run has superseded."""
    return _list_range_files(directory, _RUN_NAME)


def list_blocks(directory: Path) -> list[RangeFile]:
    """List the finished blocks of rows in order, excluding those that a wider block has superseded."""
    return _list_range_files(directory, _BLOCK_NAME)


def _list_range_files(directory: Path, pattern: re.Pattern[str]) -> list[RangeFile]:
    files = []
    for path in directory.iterdir():
        if match := pattern.fullmatch(path.name):
            token_count = int(match.groupdict().get("token_count", 0))
            files.append(RangeFile(int(match["start"]), int(match["stop"]), token_count, path))
    disjoint_files: list[RangeFile] = []
    for file in sorted(files, key=lambda file: (file.start, -file.stop)):
        if not disjoint_files or file.start >= disjoint_files[-1].stop:
            disjoint_files.append(file)
    return disjoint_files


def find_missing_ranges(files: Sequence[RangeFile], total: int) -> list[range]:
    """Find the subranges of `range(total)` that the ordered `files` do not cover."""
    starts = [0, *(file.stop for file in files)]
    stops = [*(file.start for file in files), total]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def partition_ranges(row_ranges: Sequence[range], row_costs: NDArray[Any], task_count: int) -> list[range]:
    """Split `row_ranges` into about `task_count` ranges whose sums of `row_costs` are equal."""
    pending_costs = np.zeros(len(row_costs))
    for rows in row_ranges:
        pending_costs[rows.start : rows.stop] = row_costs[rows.start : rows.stop]
    cumulative_costs = np.cumsum(pending_costs)
    quantiles = cumulative_costs[-1] * np.arange(1, task_count) / task_count
    split_points = np.unique(np.searchsorted(cumulative_costs, quantiles)).tolist()
    partitions: list[range] = []
    for rows in row_ranges:
        inner_points = [point for point in split_points if rows.start < point < rows.stop]
        partitions.extend(itertools.starmap(range, itertools.pairwise([rows.start, *inner_points, rows.stop])))
    return partitions


def sum_range_events(row_events: NDArray[Any], row_ranges: Sequence[range]) -> list[int]:
    """Sum `row_events` over each range, which gives each task's contribution to the progress bar."""
    return [int(row_events[rows.start : rows.stop].sum()) for rows in row_ranges]


def limit_counting_threads(execution: ExecutionContext, available_bytes: int, column_count: int) -> ExecutionContext:
    """Return a new context whose threads together need at most a third of `available_bytes`."""
    threads = fit_thread_count(execution.threads, available_bytes, estimate_counting_thread_bytes(column_count))
    return replace(execution, threads=threads)


def iter_row_blocks(
    execution: ExecutionContext, row_source: _core.RowSource, rows: range, available_bytes: int
) -> Iterator[CsrBlock]:
    """Compute `rows` in blocks, each small enough to be produced and written within `available_bytes`."""
    max_cells = choose_block_cells(available_bytes, BLOCK_WRITING_BYTES_PER_CELL)
    start = rows.start
    while start < rows.stop:
        block = CsrBlock(*row_source.compute_block(execution, start, rows.stop, max_cells))
        start += block.row_count
        yield block


def write_row_blocks(
    execution: ExecutionContext, row_source: _core.RowSource, rows: range, available_bytes: int, directory: Path
) -> None:
    """Compute `rows` within `available_bytes`, and write them into `directory` as block files."""
    start = rows.start
    for block in iter_row_blocks(execution, row_source, rows, available_bytes):
        block.write_file(directory, start)
        start += block.row_count


def merge_runs(executor: LocalExecutor, work_directory: WorkDirectory, shape: tuple[int, int]) -> BlockSparseMatrix:
    """Sum the runs in a work directory.

    Args:
        executor: Runs the merge tasks.
        work_directory: Holds the runs, and any blocks of a previous attempt. The runs are truncated afterward,
            so that only their names remain.
        shape: Shape of the sum.

    Returns:
        The sum. A small matrix is loaded and its work directory removed. A large one owns the directory.

    Raises:
        DataError: If work files disappeared during the merge.
    """
    directory = work_directory.path
    runs = _reduce_run_count(executor, directory, shape)
    missing_rows = find_missing_ranges(list_blocks(directory), shape[0])
    if missing_rows:
        run_paths = [run.path for run in runs]
        row_events = _core.RowSource.from_runs(run_paths, shape).count_events()
        row_ranges = partition_ranges(missing_rows, row_events, executor.slot_count)
        task_sizes = sum_range_events(row_events, row_ranges)
        with start_execution(executor.limits.threads, "Merging", sum(task_sizes)) as execution:
            executor.map(partial(_merge_into_blocks, shape, run_paths), row_ranges, execution, task_sizes)
    block_files = list_blocks(directory)
    if find_missing_ranges(block_files, shape[0]):
        raise DataError(f"Work files went missing from {directory}. Run the job again.")
    for run in runs:
        os.truncate(run.path, 0)
    matrix = BlockSparseMatrix([StoredBlock.from_file(file.path) for file in block_files], work_directory)
    if should_load_counts(matrix.cell_count, executor.limits.get_available_bytes()):
        matrix = BlockSparseMatrix([matrix.to_block()])
        work_directory.close()
    return matrix


def _reduce_run_count(executor: LocalExecutor, directory: Path, shape: tuple[int, int]) -> list[RangeFile]:
    """Merge groups of runs until at most `_MAX_FAN_IN` remain, and return those."""
    while len(runs := list_runs(directory)) > _MAX_FAN_IN:
        # A last group of one run needs no merge.
        groups = [runs[start : start + _MAX_FAN_IN] for start in range(0, len(runs) - 1, _MAX_FAN_IN)]
        task_sizes = [sum(run.path.stat().st_size for run in group) // _RUN_BYTES_PER_EVENT for group in groups]
        with start_execution(executor.limits.threads, "Merging", sum(task_sizes)) as execution:
            executor.map(partial(_merge_into_run, shape), groups, execution, task_sizes)
    return runs


def _merge_into_run(
    shape: tuple[int, int], execution: ExecutionContext, available_bytes: int, runs: Sequence[RangeFile]
) -> None:
    token_count = sum(run.token_count for run in runs)
    merged_path = format_run_path(runs[0].path.parent, runs[0].start, runs[-1].stop, token_count)
    if not merged_path.exists():
        execution = limit_counting_threads(execution, available_bytes, shape[1])
        with open_atomic(merged_path) as temporary_path:
            _core.RowSource.from_runs([run.path for run in runs], shape).write_run(execution, temporary_path)
    for run in runs:
        run.path.unlink(missing_ok=True)


def _merge_into_blocks(
    shape: tuple[int, int], run_paths: list[Path], execution: ExecutionContext, available_bytes: int, rows: range
) -> None:
    execution = limit_counting_threads(execution, available_bytes, shape[1])
    write_row_blocks(
        execution, _core.RowSource.from_runs(run_paths, shape), rows, available_bytes // 2, run_paths[0].parent
    )
