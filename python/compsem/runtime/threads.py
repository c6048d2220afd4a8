"""Thread counts of a job, and of the BLAS and PyTorch thread pools while it runs."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from compsem.runtime.cgroups import read_cpu_quota
from compsem.runtime.validation import check_integer

MAX_THREADS = 1024


def resolve_thread_count(threads: int | None) -> int:
    """Return `threads`, or for `None` the number of cores that this process may use.

    That is the lower of its CPU affinity and its container's CPU quota.

    Raises:
        UsageError: If `threads` is not an integer from 1 to `MAX_THREADS`.
    """
    if threads is not None:
        return check_integer("threads", threads, high=MAX_THREADS)
    return _get_binding_quota() or _count_visible_cores()


def _count_visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def _get_cpu_quota() -> int | None:
    """The files are read once, since a single query also resolves its thread count."""
    return read_cpu_quota()


def _get_binding_quota() -> int | None:
    """Return the CPU quota if it is below the visible cores, by which BLAS and PyTorch size their pools."""
    quota = _get_cpu_quota()
    return quota if quota is not None and quota < _count_visible_cores() else None


def fit_thread_count(threads: int, available_bytes: int, bytes_per_thread: int) -> int:
    """Lower `threads` until they use at most a third of `available_bytes`, but not below 1."""
    return max(1, min(threads, available_bytes // 3 // bytes_per_thread))


def map_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Apply a function that releases the GIL to `items` on a pool of `threads` threads.

    An error or Ctrl-C cancels the remaining items.

    Yields:
        The results, in the order of `items`.
    """
    if threads == 1:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


class _BlasLimits:
    """The limits that running calls have put on the process-wide BLAS thread count.

    Calls on different threads can end in any order, so none of them may restore the count that it saw at its start.
    """

    def __init__(self) -> None:
        self._create_lock()
        if hasattr(os, "register_at_fork"):  # another thread could hold the lock during a fork
            os.register_at_fork(after_in_child=self._create_lock)
        self._stacks: dict[int, list[int]] = {}  # nested limits by thread identifier
        self._original_counts: dict[str, int] = {}  # by library path

    def _create_lock(self) -> None:
        self._lock = threading.Lock()

    @contextmanager
    def apply(self, threads: int) -> Iterator[None]:
        thread_id = threading.get_ident()
        with self._lock:
            self._stacks.setdefault(thread_id, []).append(threads)
        try:
            self._update_libraries()
            yield
        finally:
            with self._lock:
                self._stacks[thread_id].pop()
                if not self._stacks[thread_id]:
                    del self._stacks[thread_id]
            self._update_libraries()

    def _update_libraries(self) -> None:
        """Apply the lowest of the threads' innermost limits, or restore the original counts if there is none."""
        with self._lock:
            limit = min((stack[-1] for stack in self._stacks.values()), default=None)
            for library in _find_blas_libraries(len(sys.modules)):
                original_count = self._original_counts.setdefault(library.filepath, library.num_threads)
                library.set_num_threads(limit or original_count)
                # threadpoolctl would otherwise ignore every other thread's later calls for OpenBLAS.
                if hasattr(library, "clear_controlling_thread"):
                    library.clear_controlling_thread()
            if limit is None:
                self._original_counts.clear()


_blas_limits = _BlasLimits()


@functools.lru_cache(1)
def _find_blas_libraries(module_count: int) -> Any:
    """The search takes a millisecond, so `module_count` keys a cache that lasts until another module is imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def limit_blas_threads(threads: int | None) -> Iterator[None]:
    """Limit NumPy's matrix products to `threads` threads inside the block. `None` applies only a CPU quota."""
    if threads is None:
        threads = _get_binding_quota()
    if threads is None:
        yield
        return
    with _blas_limits.apply(resolve_thread_count(threads)):
        yield


@contextmanager
def limit_torch_threads(threads: int | None) -> Iterator[None]:
    """Limit PyTorch to `threads` threads inside the block, if it is imported. `None` applies only a CPU quota."""
    torch = sys.modules.get("torch")
    if threads is None and torch is not None and (quota := _get_binding_quota()):
        threads = min(quota, torch.get_num_threads())
    if threads is None or torch is None:
        yield
        return
    original_count = torch.get_num_threads()
    torch.set_num_threads(resolve_thread_count(threads))
    try:
        yield
    finally:
        torch.set_num_threads(original_count)
