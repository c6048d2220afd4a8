"""A guard for autograd functions whose handwritten backward pass is not itself differentiable."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor

from compsem.errors import UsageError

type Gradients = tuple[Tensor | None, ...]


class SecondDerivativeError(UsageError, NotImplementedError):
    """A gradient of a tree network was differentiated."""


class _NonDifferentiable(torch.autograd.Function):
    """Identity on `gradient` that is connected to `dependencies` in the graph, and raises when differentiated."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *dependencies: Tensor) -> Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> NoReturn:
        raise SecondDerivativeError(
            "Tree networks have first derivatives only, so a gradient taken with create_graph=True cannot be "
            "differentiated again. Use finite differences of the gradient, or a sequence network such as LSTM."
        )


def forbid_second_derivatives(backward: Callable[..., Gradients]) -> Callable[..., Gradients]:
    """Make the results of a backward pass raise `SecondDerivativeError` when they are differentiated.

    PyTorch's `once_differentiable` does not connect its error to the function's inputs, so `torch.autograd.grad`
    skips it and returns zeros.

    Args:
        backward: Backward pass of a function that saves all its differentiable inputs with `save_for_backward`.

    Returns:
        The guarded backward pass.
    """

    @functools.wraps(backward)
    def run_backward(ctx: Any, *output_gradients: Tensor | None) -> Gradients:
        if not torch.is_grad_enabled():
            return backward(ctx, *output_gradients)
        with torch.no_grad():
            gradients = backward(ctx, *output_gradients)
        dependencies = [tensor for tensor in (*ctx.saved_tensors, *output_gradients) if tensor is not None]
        return tuple(
            None if gradient is None else _NonDifferentiable.apply(gradient, *dependencies) for gradient in gradients
        )

    return run_backward
