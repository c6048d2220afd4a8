"""Executors of a job's tasks: sequentially in this process, or on Dask workers."""

import os
import pickle
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from compsem import _core
from compsem.errors import ClusterError, UsageError
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.resources import ResourceLimits, get_resident_bytes
from compsem.runtime.validation import import_optional

# A task takes its execution context, its memory budget in bytes, and one item.
type Task[Item, Result] = Callable[[ExecutionContext, int, Item], Result]

_WORKER_TIMEOUT_SECONDS = 600  # for the first worker, which may wait in a batch queue
_LOST_WORKERS_TIMEOUT_SECONDS = 60  # for a replacement of the last worker
_POLL_SECONDS = 0.5
_WORKER_MEMORY_FRACTION = 0.7  # Dask pauses a worker at 0.8 of its limit
_MIN_TASK_BYTES = 1 << 24


class LocalExecutor:
    """Runs tasks one after another in this process, each on all threads.

    Attributes:
        limits: The resource limits of the job.
        slot_count: Number of tasks that run at the same time.
    """

    slot_count = 1

    def __init__(self, limits: ResourceLimits) -> None:
        self.limits = limits

    @property
    def work_dir(self) -> str | None:
        """The directory for work files, or `None` for the temporary directory."""
        return self.limits.work_dir

    def get_available_bytes(self) -> int:
        """Return the memory budget of one task."""
        return self.limits.get_available_bytes()

    def check_shared_paths(self, paths: Sequence[str]) -> None:
        """Raise `ClusterError` if a task could not access one of `paths`. A local task always can."""

    def map[Item, Result](
        self, task: Task[Item, Result], items: Sequence[Item], execution: ExecutionContext, sizes: Sequence[int]
    ) -> list[Result]:
        """Run `task` on each item, and return the results in order. `sizes` are the items' units of progress."""
        return [task(execution, self.get_available_bytes(), item) for item in items]


def _measure_worker_memory(dask_worker: Any) -> int:
    limit = dask_worker.memory_manager.memory_limit or ResourceLimits.from_arguments().memory
    return int(_WORKER_MEMORY_FRACTION * limit - get_resident_bytes())


def _find_missing_paths(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if not os.path.exists(path)]


def _make_version_error(worker: str, worker_version: str | None, version: str) -> ClusterError:
    installed = "no compsem" if worker_version is None else f"compsem {worker_version}"
    return ClusterError(f"{worker} has {installed}, and this process has {version}. Install {version} on every worker.")


def _check_worker_versions(client: Any) -> None:
    """Raise `ClusterError` if a worker has another version of compsem, which could tokenize or count differently."""

    # Dask sends a nested function by value, so it also runs on a worker that lacks this module.
    def get_version() -> str | None:
        try:
            from compsem import _core
        except ImportError:
            return None
        return _core.VERSION

    for worker, version in client.run(get_version, on_error="ignore").items():
        if version != _core.VERSION:
            raise _make_version_error(f"The worker {worker}", version, _core.VERSION)


def _run_pickled_task(version: str, task: bytes, available_bytes: int, item: bytes) -> Any:
    if version != _core.VERSION:
        raise _make_version_error("A worker that joined later", _core.VERSION, version)
    # Dask's serialization leaves arrays unaligned, which the core rejects.
    return pickle.loads(task)(ExecutionContext(1), available_bytes, pickle.loads(item))


class DaskExecutor(LocalExecutor):
    """Runs each task on one thread of a Dask worker. Tasks only add complete files, so Dask may run one twice.

    Raises:
        UsageError: If `client` is not a `dask.distributed.Client`.
        ClusterError: If the cluster has no worker, or one without this version of compsem.
    """

    def __init__(self, limits: ResourceLimits, client: Any) -> None:
        super().__init__(limits)
        self._distributed = import_optional("distributed", "dask", "A cluster")
        if not isinstance(client, self._distributed.Client):
            raise UsageError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
        self._client = client
        try:
            client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
            _check_worker_versions(client)
            threads_by_worker = client.nthreads()
            bytes_by_worker = client.run(_measure_worker_memory, on_error="ignore")
        except ClusterError:
            raise
        except (OSError, RuntimeError) as error:
            raise ClusterError(f"The cluster cannot be used ({error}). Start workers that have compsem.") from None
        if not bytes_by_worker:
            raise ClusterError("No worker could run compsem. Install the same version on every worker.")
        self.slot_count = sum(threads_by_worker.values())
        max_bytes = limits.get_available_bytes() if limits.requested_memory else max(bytes_by_worker.values())
        task_bytes = min(
            min(worker_bytes, max_bytes) // threads_by_worker.get(worker, 1)
            for worker, worker_bytes in bytes_by_worker.items()
        )
        self._task_bytes = int(max(task_bytes, _MIN_TASK_BYTES))

    @property
    def work_dir(self) -> str:
        """The directory for work files. The temporary directory is no default, since each node has its own."""
        return self.limits.work_dir or os.getcwd()

    def get_available_bytes(self) -> int:
        """Return the memory budget of one task, which the smallest worker determines."""
        return self._task_bytes

    def check_shared_paths(self, paths: Sequence[str]) -> None:
        """Raise `ClusterError` if one of `paths` does not exist on some worker."""
        for worker, missing_paths in self._client.run(_find_missing_paths, list(paths), on_error="ignore").items():
            if missing_paths:
                raise ClusterError(
                    f"The worker {worker} cannot see {missing_paths[0]}. "
                    "Put the corpus and work_dir (--work-dir) on a file system that all workers share."
                )

    def map[Item, Result](
        self, task: Task[Item, Result], items: Sequence[Item], execution: ExecutionContext, sizes: Sequence[int]
    ) -> list[Result]:
        """Run `task` on each item, and return the results in order. `sizes` are the items' units of progress.

        Raises:
            ClusterError: If the cluster loses a task or all its workers, or gains a worker with another version.
        """
        # As a future's result, the task is sent once to each worker, and survives the loss of any of them.
        task_future = self._client.submit(bytes, pickle.dumps(task), pure=False)
        futures = [
            self._client.submit(
                _run_pickled_task, _core.VERSION, task_future, self._task_bytes, pickle.dumps(item), pure=False
            )
            for item in items
        ]
        sizes_by_future = dict(zip(futures, sizes, strict=True))
        try:
            for future in self._iter_completed(futures):
                future.result()
                execution.progress.advance(sizes_by_future[future])
            return list(self._client.gather(futures))
        except (
            self._distributed.KilledWorker,
            self._distributed.CancelledError,
            self._distributed.comm.CommClosedError,
        ) as error:
            raise ClusterError(f"The cluster lost a task ({error}). Run the job again to continue.") from None
        finally:
            if unfinished := [future for future in futures if not future.done()]:
                self._client.cancel(unfinished)

    def _iter_completed(self, futures: list[Any]) -> Iterator[Any]:
        """Yield `futures` as they complete. Dask itself would wait forever for a worker."""
        completed: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(completed.put)
        pending_count = len(futures)
        last_worker_time = time.monotonic()
        while pending_count:
            try:
                future = completed.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if self._client.nthreads():
                    last_worker_time = time.monotonic()
                elif time.monotonic() - last_worker_time > _LOST_WORKERS_TIMEOUT_SECONDS:
                    raise ClusterError(
                        f"The cluster has had no worker for {_LOST_WORKERS_TIMEOUT_SECONDS} seconds. "
                        "Start workers, and run the job again to continue."
                    ) from None
            else:
                pending_count -= 1
                last_worker_time = time.monotonic()
                yield future


def create_executor(limits: ResourceLimits, client: Any) -> LocalExecutor:
    """Create the executor for a Dask `client`, or a local one if that is `None`."""
    return LocalExecutor(limits) if client is None else DaskExecutor(limits, client)
