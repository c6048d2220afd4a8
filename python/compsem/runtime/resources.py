"""The memory budget of a job, and the thread count that fits in it."""

import gc
import logging
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NoReturn, Self

from compsem import _core
from compsem.errors import MemoryBudgetError, StrPath, UsageError
from compsem.runtime.cgroups import read_cgroup_limits
from compsem.runtime.threads import fit_thread_count, resolve_thread_count
from compsem.runtime.validation import check_integer

log = logging.getLogger("compsem")

MB = 10**6
_INTERPRETER_BYTES = 50 * MB  # Python with NumPy and compsem imported
_RESERVED_BYTES = 30 * MB  # stacks, small objects and the allocator's caches
_MIN_WORKING_BYTES = 64 * MB
_DEFAULT_BUDGET_FRACTION = 0.9

# The command line sets this. A user's process can hold data that the budget was not meant to cover.
owns_process = False


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Disable the cyclic collector, which would repeatedly traverse the millions of objects that a block creates."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_size(size: float | str) -> int:
    """Convert a number of bytes, or text such as `500MB`, `4G` or `1.5 GiB`, to bytes.

    Raises:
        UsageError: If `size` is neither.
    """
    if isinstance(size, float) and size.is_integer():
        size = int(size)
    if not isinstance(size, str):
        return check_integer("memory", size)
    match = re.fullmatch(r"(?P<number>\d+(?:\.\d+)?) *(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?", size.strip().lower())
    if not match:
        raise UsageError(f"memory must be a size such as '500MB' or '4GB', not {size!r}.")
    base = 1024 if match["binary"] else 1000
    exponent = "kmgt".index(match["prefix"]) + 1 if match["prefix"] else 0
    return int(float(match["number"]) * base**exponent)


def format_size(size: float) -> str:
    """Format a number of bytes, rounded up, as text that `parse_size` reads."""
    if size >= 1e9:
        return f"{math.ceil(size / 1e8) / 10:g}GB"
    return f"{math.ceil(size / MB)}MB"


def get_resident_bytes() -> int:
    """Return the resident set size of this process."""
    import psutil

    return int(psutil.Process().memory_info().rss)


def _compute_default_budget() -> int:
    import psutil

    system_limit = get_resident_bytes() + psutil.virtual_memory().available
    return int(_DEFAULT_BUDGET_FRACTION * min([system_limit, *read_cgroup_limits()]))


@dataclass(frozen=True)
class ResourceLimits:
    """The resources that one job may use.

    Attributes:
        threads: Maximum number of threads.
        memory: Bound in bytes on the whole process, as a batch scheduler measures it.
        work_dir: Absolute path of the directory for work files, or `None` for the default.
        requested_memory: The bound that the user gave, if any.
        exempt_bytes: Memory that the process held before the job, and that does not count against `memory`.
    """

    threads: int
    memory: int
    work_dir: str | None = None
    requested_memory: int | None = None
    exempt_bytes: int = 0

    @classmethod
    def from_arguments(
        cls,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: StrPath | None = None,
        job_started: bool = False,
    ) -> Self:
        """Validate a user's arguments and fill in the defaults.

        Args:
            threads: Number of threads. `None` uses all cores.
            memory: Bytes, or a size such as `"4GB"`. `None` uses most of the available memory.
            work_dir: Directory for work files.
            job_started: Whether an earlier step of the same job has already passed the minimum-budget check.

        Raises:
            UsageError: If `threads` or `memory` is invalid.
            MemoryBudgetError: If `memory` is too small for any job.
        """
        requested_memory = None if memory is None else parse_size(memory)
        budget = _compute_default_budget() if requested_memory is None else requested_memory
        resident_bytes = get_resident_bytes()
        base_bytes = max(resident_bytes, _INTERPRETER_BYTES) if owns_process else _INTERPRETER_BYTES
        min_budget = base_bytes + _RESERVED_BYTES + _MIN_WORKING_BYTES
        exempt_bytes = 0
        if min_budget <= budget < resident_bytes + _RESERVED_BYTES + _MIN_WORKING_BYTES:
            exempt_bytes = resident_bytes - _INTERPRETER_BYTES
            log.warning(
                "This process already holds %s, so memory=%s bounds only what compsem adds.",
                format_size(resident_bytes),
                format_size(budget),
            )
        work_directory = None if work_dir is None else os.path.abspath(work_dir)
        limits = cls(resolve_thread_count(threads), budget, work_directory, requested_memory, exempt_bytes)
        if budget < min_budget and not (owns_process and job_started):
            limits.raise_memory_error(min_budget, "Even the smallest job")
        return limits

    def with_overrides(
        self, threads: int | None, memory: int | str | None, work_dir: StrPath | None
    ) -> "ResourceLimits":
        """Return the limits of a later step of the job. An argument that is `None` keeps this step's value."""
        return ResourceLimits.from_arguments(
            self.threads if threads is None else threads,
            self.requested_memory if memory is None else memory,
            self.work_dir if work_dir is None else work_dir,
            job_started=True,
        )

    def with_exempt_bytes(self, size: int) -> Self:
        """Return these limits with `size` more resident bytes that do not count against the budget."""
        return replace(self, exempt_bytes=self.exempt_bytes + size)

    def _measure_free_bytes(self) -> int:
        if get_resident_bytes() > self.memory // 8:
            _core.release_memory()
        return self.memory + self.exempt_bytes - get_resident_bytes() - _RESERVED_BYTES

    def get_available_bytes(self) -> int:
        """Return the bytes that may still be allocated. A step that works in chunks sizes them by this."""
        return max(self._measure_free_bytes(), _MIN_WORKING_BYTES // 4)

    def limit_threads(self, bytes_per_thread: int) -> Self:
        """Return these limits with only as many threads as the available memory allows."""
        return replace(self, threads=fit_thread_count(self.threads, self.get_available_bytes(), bytes_per_thread))

    def require_memory(self, size: int, subject: str, remedy: str = "") -> None:
        """Check that `size` more bytes fit in the budget. See `raise_memory_error` for the other arguments."""
        free_bytes = self._measure_free_bytes()
        if size > free_bytes:
            self.raise_memory_error(self.memory - free_bytes + size + _RESERVED_BYTES, subject, remedy)

    def raise_memory_error(self, required_bytes: int, subject: str, remedy: str = "") -> NoReturn:
        """Report a step that cannot fit.

        Args:
            required_bytes: The budget that would suffice.
            subject: The step, as the subject of the message.
            remedy: An imperative clause with an alternative to a larger budget.

        Raises:
            MemoryBudgetError: Always.
        """
        limit = "the budget is" if self.requested_memory is not None else "this process can have"
        alternative = f", or {remedy}" if remedy else ""
        raise MemoryBudgetError(
            f"{subject} needs about {format_size(required_bytes)} of memory, and {limit} {format_size(self.memory)}. "
            f"Allow more (memory= or --memory){alternative}."
        )
