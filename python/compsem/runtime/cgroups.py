"""The limits that a container or a batch scheduler puts on this process, through Linux control groups."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
_HIERARCHY_ROOT = Path("/sys/fs/cgroup")
# Above `memory.high` the kernel does not kill a process, but throttles it almost to a halt.
_MEMORY_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")


def read_cgroup_limits(membership: Path = _MEMBERSHIP_PATH, root: Path = _HIERARCHY_ROOT) -> list[int]:
    """Read the memory limits, in bytes, of this process's control groups (version 1 or 2) and their ancestors."""
    limits = []
    for directory in _iter_group_directories("memory", membership, root):
        for file_name in _MEMORY_LIMIT_FILES:
            with suppress(OSError, ValueError):  # "max" is no limit
                limits.append(int((directory / file_name).read_text()))
    return limits


def read_cpu_quota(membership: Path = _MEMBERSHIP_PATH, root: Path = _HIERARCHY_ROOT) -> int | None:
    """Read the lowest CPU quota of those groups as a number of cores, rounded up. Return `None` if there is none."""
    core_counts = []
    for directory in _iter_group_directories("cpu", membership, root):
        with suppress(OSError, ValueError):  # "max" is no limit
            quota, period = _read_quota_and_period(directory)
            if quota > 0 and period > 0:
                core_counts.append(math.ceil(quota / period))
    return min(core_counts, default=None)


def _read_quota_and_period(directory: Path) -> list[int]:
    if (directory / "cpu.max").exists():
        return list(map(int, (directory / "cpu.max").read_text().split()))
    return [int((directory / name).read_text()) for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")]


def _iter_group_directories(controller: str, membership: Path, root: Path) -> Iterator[Path]:
    """Yield the directory of each group that `controller` manages for this process, and those of its ancestors."""
    try:
        lines = membership.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        # Version 2 has one hierarchy, and lists no controllers.
        if controllers and controller not in controllers.split(","):
            continue
        hierarchy = root / controller if controllers else root
        group_path = Path(group.lstrip("/"))
        for level in (group_path, *group_path.parents):
            yield hierarchy / level
