"""The threads of the native sweep, which share the cores with PyTorch's."""

import ctypes
import functools
from collections.abc import Callable

import torch

_MIN_THREAD_MULTIPLICATIONS = 20_000_000  # About half a millisecond, which pays for starting a thread.
_OMP_PAUSE_SOFT = 1


@functools.cache
def _find_pause_function() -> Callable[[int], int] | None:
    """Return `omp_pause_resource_all` of the OpenMP 5 runtime that PyTorch links, or `None` without one."""
    return getattr(ctypes.CDLL(torch._C.__file__), "omp_pause_resource_all", None)


def acquire_threads(multiplication_count: int) -> int:
    """Choose the thread count of one pass, and free the cores for it.

    After each parallel operator PyTorch's OpenMP threads spin for milliseconds, which is as long as a pass over a small
    batch. They are paused here, and PyTorch's next parallel operator resumes them.

    Args:
        multiplication_count: The approximate work of the forward pass.

    Returns:
        A count from 1 to `torch.get_num_threads()`.
    """
    threads = min(torch.get_num_threads(), max(multiplication_count // _MIN_THREAD_MULTIPLICATIONS, 1))
    if threads > 1 and (pause_openmp := _find_pause_function()):
        pause_openmp(_OMP_PAUSE_SOFT)
    return threads
