"""Dropout with an explicit generator."""

from typing import Any, override

import torch
from torch import Tensor

from compsem import _core


class _SeededDropout(torch.autograd.Function):
    """Dropout of a float32 tensor on the CPU. It is linear and self-adjoint, so it is its own backward pass."""

    @staticmethod
    @override
    def forward(ctx: Any, values: Tensor, probability: float, seed: int) -> Tensor:
        ctx.probability = probability
        ctx.seed = seed
        output = values.new_empty(values.shape)
        _core.apply_dropout(values.numpy(force=True).ravel(), probability, seed, output.numpy().ravel())
        return output

    @staticmethod
    @override
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _SeededDropout.apply(gradient, ctx.probability, ctx.seed), None, None


def apply_dropout(values: Tensor, probability: float, generator: torch.Generator | None) -> Tensor:
    """Apply inverted dropout. On a CPU, PyTorch's implementation would take a tenth of a training step.

    Args:
        values: Tensor of any shape.
        probability: Probability of zeroing a value. On a CPU it is rounded to a multiple of 2**-16.
        generator: Source of random numbers on the device of `values`. `None` uses PyTorch's global generator.

    Returns:
        A float32 tensor with the shape of `values`.
    """
    values = values.float()
    if not probability:
        return values
    if values.is_cpu and not torch.compiler.is_compiling():
        seed = int(torch.randint(2**63 - 1, (), generator=generator, device="cpu"))
        output: Tensor = _SeededDropout.apply(values, probability, seed)
        return output
    mask = torch.empty_like(values).bernoulli_(1 - probability, generator=generator)
    return values * mask.div_(1 - probability)
