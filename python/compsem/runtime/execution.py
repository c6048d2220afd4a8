"""The context in which a call to the Rust core runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from compsem.runtime.progress import ProgressTask


@dataclass
class ExecutionContext:
    """The first argument of every long-running function of `_core`, which reads both fields by name.

    Attributes:
        threads: Number of threads that the call may use.
        progress: Task that the call advances. The default shows no bar.
    """

    threads: int
    progress: ProgressTask = field(default_factory=ProgressTask)


@contextmanager
def start_execution(threads: int, label: str, total: int | None = None, unit: str = "") -> Iterator[ExecutionContext]:
    """Yield a context whose progress bar closes on exit. `label`, `total` and `unit` are those of `ProgressTask`."""
    with ProgressTask(label, total, unit) as progress:
        yield ExecutionContext(threads, progress)
