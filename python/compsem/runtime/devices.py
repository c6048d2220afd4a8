"""Selection of a PyTorch device, and transfers to it. Importing this module imports PyTorch."""

import contextlib

import torch
from torch import Tensor

from compsem.errors import UsageError


def select_device(device: str | torch.device) -> torch.device:
    """Resolve a device name. `"auto"` selects the first that works of CUDA, Apple's MPS and the CPU.

    Raises:
        UsageError: If PyTorch cannot allocate a tensor on `device`.
    """
    if device == "auto":
        return _find_default_device()
    try:
        return torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError, TypeError):
        raise UsageError(
            f"PyTorch cannot use the device {device!r} here. Use auto, cpu, mps, cuda or cuda:N."
        ) from None


def _find_default_device() -> torch.device:
    if torch.cuda.is_available():
        return select_device("cuda")
    if torch.backends.mps.is_available():
        with contextlib.suppress(UsageError):  # a virtual machine can report MPS, and fail to allocate on it
            return select_device("mps")
    return torch.device("cpu")


def transfer_tensor(tensor: Tensor, device: torch.device | str, *, non_blocking: bool = True) -> Tensor:
    """Return `tensor` on `device`. With `non_blocking`, a copy from the CPU to a CUDA GPU does not synchronize."""
    # Only CUDA's pinned allocator keeps the source of an asynchronous copy alive until the copy has run.
    if non_blocking and tensor.is_cpu and torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
