"""Running the parser in worker processes.

A forked worker shares the loaded model and starts at once, but a fork can deadlock if another thread holds a lock.
So only a process without other threads forks. Any other starts new interpreters with loky, which, unlike the `spawn`
and `forkserver` methods, does not import the main script again, so that the script needs no `__main__` guard.
"""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from compsem.errors import MemoryBudgetError
from compsem.runtime.threads import resolve_thread_count
from compsem.runtime.validation import check_integer, import_optional
from compsem.syntax.chunking import Chunk
from compsem.syntax.spacy_adapter import ParsedText, SpacyParser

MAX_PROCESSES = 1024
MIN_BATCHES_TO_FORK = 2
MIN_BATCHES_TO_SPAWN = 16  # unless processes are requested: a new interpreter takes seconds to load the model
PARENT_POLL_SECONDS = 0.2

_worker_parser: SpacyParser  # set in each worker process


def parse_batches(
    batches: Iterator[list[Chunk]], model: Any, entities: bool, processes: int | None
) -> Iterator[tuple[list[Chunk], list[ParsedText]]]:
    """Parse batches of chunks, in several processes if there are enough of them.

    Args:
        batches: The batches, of which a few are read ahead.
        model: As for `SpacyParser`.
        entities: As for `SpacyParser`.
        processes: Number of workers. By default all cores on Linux, and elsewhere one.

    Yields:
        Each batch with the parses of its chunks, in order.

    Raises:
        MemoryBudgetError: If a worker dies.
    """
    parser = SpacyParser(model, entities)
    worker_count = _resolve_worker_count(processes)
    batches, input_batches, lookahead = itertools.tee(batches, 3)
    inputs = ([chunk.parser_input for chunk in batch] for batch in input_batches)
    context = _select_context(lookahead, is_requested=processes is not None) if worker_count > 1 else None
    del lookahead  # `tee` would otherwise retain every batch
    results: Iterator[list[ParsedText]]
    if context is None:
        results = (parser.parse_texts(texts) for texts in inputs)
    else:
        executor = ProcessPoolExecutor(worker_count, context, _start_worker, (model, entities, os.getpid()))
        results = _map_workers(executor, inputs, worker_count)
    for parses, batch in zip(results, batches, strict=True):
        yield batch, parses


def _resolve_worker_count(processes: int | None) -> int:
    if processes is not None:
        return check_integer("processes", processes, high=MAX_PROCESSES)
    if sys.platform != "linux" or multiprocessing.current_process().daemon:  # a daemon cannot have children
        return 1
    return resolve_thread_count(None)


def _select_context(batches: Iterator[list[Chunk]], *, is_requested: bool) -> Any:
    """Return the multiprocessing context for the workers, or `None` if there are too few `batches` to need any."""
    batch_count = len(list(itertools.islice(batches, MIN_BATCHES_TO_SPAWN)))
    if batch_count < MIN_BATCHES_TO_FORK:
        return None
    if _is_fork_safe():
        return multiprocessing.get_context("fork")
    if batch_count < MIN_BATCHES_TO_SPAWN and not is_requested:
        return None
    return import_optional("loky.backend", "text", "Parsing in several processes").get_context("loky")


def _is_fork_safe() -> bool:
    """Return whether this is Linux and the only other threads are those of OpenBLAS, which stops them for a fork."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return False
    from threadpoolctl import ThreadpoolController

    pools = ThreadpoolController().select(internal_api="openblas").info()
    blas_thread_count = sum(pool["num_threads"] - 1 for pool in pools if pool["threading_layer"] == "pthreads")
    try:
        return bool(len(os.listdir("/proc/self/task")) <= 1 + blas_thread_count)
    except OSError:
        return False


def _map_workers(
    executor: ProcessPoolExecutor, inputs: Iterator[list[str]], worker_count: int
) -> Iterator[list[ParsedText]]:
    try:
        yield from executor.map(_parse_in_worker, inputs, buffersize=2 * worker_count)
        executor.shutdown()  # joins the executor's threads, so that the next call can fork
    except BrokenProcessPool:
        raise MemoryBudgetError("A parsing process died, most likely out of memory. Use fewer processes.") from None
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _start_worker(model: Any, entities: bool, parent_id: int) -> None:
    global _worker_parser
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=(parent_id,), daemon=True).start()
    _worker_parser = SpacyParser(model, entities)


def _exit_with_parent(parent_id: int) -> None:
    """Exit once this worker is orphaned. It would otherwise wait for a task forever."""
    parent = multiprocessing.parent_process()
    if sys.platform == "win32" and parent is not None:  # Windows does not reparent an orphan
        parent.join()
    else:  # where loky gives the worker no handle to its parent
        while os.getppid() == parent_id:
            time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


def _parse_in_worker(texts: list[str]) -> list[ParsedText]:
    return _worker_parser.parse_texts(texts)
