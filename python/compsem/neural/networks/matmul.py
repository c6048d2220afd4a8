"""The matrix products of the PyTorch cells, whose operands may have a lower precision than their results."""

from typing import Any

import torch
from torch import Tensor

from compsem.neural.networks.first_order import Gradients, forbid_second_derivatives


def get_compute_dtype(weight: Tensor) -> torch.dtype:
    """Return the dtype of products with `weight`: that of `torch.autocast` where enabled, otherwise its own."""
    device_type = weight.device.type
    if torch.amp.is_autocast_available(device_type) and torch.is_autocast_enabled(device_type):
        return torch.get_autocast_dtype(device_type)
    return weight.dtype


def multiply_matrices(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute `inputs @ weight + bias` in the dtype of `weight`, outside autograd.

    Args:
        inputs: Shape `(row_count, input_dim)`.
        weight: Shape `(input_dim, output_dim)`.
        bias: Shape `(output_dim,)`, or `None`.

    Returns:
        A tensor of shape `(row_count, output_dim)` with the dtype of `inputs`.
    """
    if weight.dtype != inputs.dtype:
        result = (inputs.to(weight.dtype) @ weight).to(inputs.dtype)
        return result if bias is None else result.add_(bias)
    return inputs @ weight if bias is None else torch.addmm(bias, inputs, weight)


def compute_weight_gradient(inputs: Tensor, gradient: Tensor, dtype: torch.dtype) -> Tensor:
    """Compute `inputs.T @ gradient`.

    Args:
        inputs: Shape `(row_count, input_dim)`.
        gradient: Shape `(row_count, output_dim)`.
        dtype: Dtype in which the product is computed.

    Returns:
        A tensor of shape `(input_dim, output_dim)` with the dtype of `inputs`.
    """
    return multiply_matrices(inputs.t(), gradient.to(dtype))


class _AffineFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
        ctx.save_for_backward(inputs, weight, bias)
        ctx.dtype = dtype
        return multiply_matrices(inputs, weight.to(dtype), bias)

    @staticmethod
    @forbid_second_derivatives
    def backward(ctx: Any, gradient: Tensor) -> Gradients:
        inputs, weight, _ = ctx.saved_tensors
        gradient = gradient.contiguous()
        input_gradient = None
        if ctx.needs_input_grad[0]:
            input_gradient = multiply_matrices(gradient, weight.to(ctx.dtype).t())
        return input_gradient, compute_weight_gradient(inputs, gradient, ctx.dtype), gradient.sum(0), None


def apply_affine(inputs: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
    """Compute `multiply_matrices(inputs, weight.to(dtype), bias)` with first derivatives."""
    result: Tensor = _AffineFunction.apply(inputs.contiguous(), weight, bias, dtype)
    return result
