"""Recording of a function's kernels as a CUDA graph, which launches them all in one call."""

import logging
import os
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from compsem.runtime.resources import pause_garbage_collection

logger = logging.getLogger("compsem")

SWITCH_VARIABLE = "COMPSEM_CUDA_GRAPHS"
_WARMUP_COUNT = 2
_RELATIVE_TOLERANCES = {"fp32": 0.01, "bf16": 0.05}  # fp32 products may run as TF32
_ROUNDING_TOLERANCE = 1e-6


class GraphMismatchError(RuntimeError):
    """A replayed step differs from the eager one."""


class Graph(NamedTuple):
    """A recorded function.

    Attributes:
        replay: Launches its kernels again, on the current contents of the tensors that it read.
        output: Receives its result. The replay of any graph of the same recorder may overwrite it.
    """

    replay: Callable[[], None]
    output: Tensor


class GraphRecorder:
    """Records graphs that share one memory pool, and so must not run concurrently.

    Args:
        device: A CUDA device.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()

    def record(self, function: Callable[[], Tensor]) -> Graph:
        """Run `function` a few times, and then record it.

        Args:
            function: It must not synchronize with the device, upload data or draw random numbers. The caller keeps
                the tensors that it reads alive.

        Returns:
            The graph, whose `output` is undefined until the first replay.

        Raises:
            RuntimeError: If CUDA cannot capture one of the operations.
        """
        main_stream = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(main_stream)
        try:
            # The collector could destroy an old graph, which invalidates a capture in progress.
            with torch.cuda.stream(self._stream), pause_garbage_collection():
                # cuBLAS creates its handles and each stream's workspace on first use, which a capture forbids.
                for _ in range(_WARMUP_COUNT):
                    function()
                graph = torch.cuda.CUDAGraph()
                # By default, a CUDA call in any other thread, such as a DataLoader's, would fail during the capture.
                with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
                    output = function()
        finally:
            main_stream.wait_stream(self._stream)
        return Graph(graph.replay, output)


def create_recorder(device: torch.device) -> GraphRecorder | None:
    """Return a recorder, or `None` if `device` is not a CUDA GPU or `COMPSEM_CUDA_GRAPHS` is 0."""
    if device.type != "cuda" or os.environ.get(SWITCH_VARIABLE) == "0":
        return None
    return GraphRecorder(device)


def check_replay(name: str, actual: Tensor, expected: Tensor, precision: str, initial: Tensor | None = None) -> None:
    """Compare a result of a replay with that of the eager step, by the norm of their difference.

    Args:
        name: The name of the result, for the error message.
        actual: The result of the replay.
        expected: The result of the eager step.
        precision: The precision of the matrix products, `"fp32"` or `"bf16"`.
        initial: The value before the step, if the step updates it. The tolerance is then relative to the update.

    Raises:
        GraphMismatchError: If they differ by more than rounding explains, or either is not finite.
    """
    scale = (expected if initial is None else expected - initial).norm()
    limit = float(_RELATIVE_TOLERANCES[precision] * scale + _ROUNDING_TOLERANCE * expected.norm())
    error = float((actual - expected).norm())
    if not error <= limit:
        raise GraphMismatchError(f"{name} differs from the eager result by {error:.3g}, and the limit is {limit:.3g}")


def warn_of_fallback(activity: str, error: RuntimeError) -> None:
    """Log that `activity` continues without CUDA graphs, because of `error`."""
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    logger.warning("%s continues without CUDA graphs, which is slower: %s.", activity, cause)
