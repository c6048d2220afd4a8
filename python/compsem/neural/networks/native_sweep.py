"""The tree networks in Rust, for float32 tensors on a CPU: an autograd function, and an operator for `torch.compile`.

Every activation that the backward pass reads is a tensor, and every shape follows from the shapes of the arguments.
A compiled graph is therefore valid for any batch.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, override

import torch
from torch import Tensor

from compsem import _core
from compsem.neural.networks.base import check_arity
from compsem.neural.networks.first_order import Gradients, forbid_second_derivatives
from compsem.neural.networks.sweep_threads import acquire_threads
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.syntax.batch import TreeBatch


class Operands(NamedTuple):
    """The differentiable arguments of a sweep. Gates lie side by side as i, o, u and f.

    Attributes:
        inputs: Shape `(input_count, dim)`.
        word_weight: Maps an input to the gates of a node that has it as its word.
        word_bias: The bias of `word_weight`.
        weight: Maps the children's concatenated h to gates, or for Child-Sum one child's h.
        bias: The term of an inner node without a word.
    """

    inputs: Tensor
    word_weight: Tensor
    word_bias: Tensor
    weight: Tensor
    bias: Tensor


class _Forest(NamedTuple):
    edges: Tensor
    children: Tensor
    row_words: Tensor
    word_inputs: Tensor


class SweepArguments(NamedTuple):
    """What both passes of `_core` read. The arrays are flat views of `Operands` and `_Forest`."""

    cell: str
    state_dim: int
    threads: int
    operands: list[Float32Array]
    forest: list[IndexArray]


def _flatten_tensors(tensors: Sequence[Tensor]) -> list[Any]:
    """Return a flat view of each contiguous tensor, and a copy of any other."""
    return [tensor.numpy(force=True).ravel() for tensor in tensors]


def _build_arguments(cell: str, state_dim: int, operands: list[Tensor], forest: list[Tensor]) -> SweepArguments:
    inputs, word_weight, _, weight, _ = operands
    multiplication_count = len(inputs) * word_weight.numel()
    multiplication_count += len(_Forest(*forest).children) * state_dim * weight.shape[1]
    threads = acquire_threads(multiplication_count)
    return SweepArguments(cell, state_dim, threads, _flatten_tensors(operands), _flatten_tensors(forest))


def _allocate_activations(
    cell: str, state_dim: int, needs_gates: bool, operands: list[Tensor], forest: list[Tensor]
) -> list[Tensor]:
    """Return uninitialized tensors for each row's h and c, each input's gates, and the inner rows' gates."""
    inputs, word_weight, _, weight, _ = operands
    _, children, row_words, word_inputs = forest
    row_count = row_words.shape[0]
    if not needs_gates:
        gate_row_count: Any = 0  # symbolic while PyTorch traces
    elif cell == "childsum":
        gate_row_count = children.shape[0]  # An upper bound, since the number of inner rows is not a shape.
    else:
        gate_row_count = torch.sym_max(row_count - word_inputs.shape[0], 0)
    return [
        inputs.new_empty(row_count, state_dim),
        inputs.new_empty(row_count, 0 if cell == "tanh" else state_dim),
        inputs.new_empty(inputs.shape[0], word_weight.shape[1]),
        inputs.new_empty(gate_row_count, weight.shape[1]),
    ]


def _run_forward(
    cell: str, state_dim: int, needs_gates: bool, operands: list[Tensor], forest: list[Tensor]
) -> list[Tensor]:
    arguments = _build_arguments(cell, state_dim, operands, forest)
    if cell != "childsum":
        edges, _, row_words, _ = arguments.forest
        check_arity(edges, row_words, len(Operands(*operands).weight) // state_dim)
    activations = _allocate_activations(cell, state_dim, needs_gates, operands, forest)
    _core.run_sweep_forward(arguments, _flatten_tensors(activations))
    return activations


def _allocate_gradients(operands: list[Tensor], needs_input_gradient: bool) -> list[Tensor]:
    inputs, *parameters = operands
    input_gradient = inputs.new_empty(inputs.shape if needs_input_gradient else 0)
    return [input_gradient, *(parameter.new_empty(parameter.shape) for parameter in parameters)]


def _run_backward(
    cell: str,
    needs_input_gradient: bool,
    operands: list[Tensor],
    forest: list[Tensor],
    activations: list[Tensor],
    state_gradients: list[Tensor],
) -> list[Tensor]:
    arguments = _build_arguments(cell, activations[0].shape[1], operands, forest)
    gradients = _allocate_gradients(operands, needs_input_gradient)
    _core.run_sweep_backward(arguments, *map(_flatten_tensors, (activations, state_gradients, gradients)))
    return gradients


def _save_context(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.cell, _, _, operands, forest = inputs
    ctx.needs_input_gradient = operands[0].requires_grad
    ctx.save_for_backward(*operands, *forest, *output)
    ctx.set_materialize_grads(False)


def _compute_gradients(
    run_backward: Callable[..., list[Tensor]], ctx: Any, output_gradients: Sequence[Tensor | None]
) -> list[Tensor | None]:
    """Return the gradient of each of `Operands`. Only the first two outputs, h and c, are visible to callers."""
    saved = iter(ctx.saved_tensors)
    operands = [next(saved) for _ in Operands._fields]
    forest = [next(saved) for _ in _Forest._fields]
    state_gradients = [operands[0].new_empty(0) if gradient is None else gradient for gradient in output_gradients[:2]]
    input_gradient, *parameter_gradients = run_backward(
        ctx.cell, ctx.needs_input_gradient, operands, forest, list(saved), state_gradients
    )
    return [input_gradient if ctx.needs_input_gradient else None, *parameter_gradients]


class _SweepFunction(torch.autograd.Function):
    """The sweep outside `torch.compile`. The first call of an operator would import the compiler, for seconds."""

    @staticmethod
    @override
    def forward(ctx: Any, cell: str, state_dim: int, forest: list[Tensor], *operands: Tensor) -> tuple[Tensor, ...]:
        arguments = (cell, state_dim, True, list(operands), forest)
        activations = _run_forward(*arguments)
        _save_context(ctx, arguments, activations)
        return tuple(activations)

    @staticmethod
    @override
    @forbid_second_derivatives
    def backward(ctx: Any, *output_gradients: Tensor | None) -> Gradients:
        return None, None, None, *_compute_gradients(_run_backward, ctx, output_gradients)


_forward_operator = torch.library.custom_op("compsem::tree_sweep", _run_forward, mutates_args=())
_backward_operator = torch.library.custom_op("compsem::tree_sweep_backward", _run_backward, mutates_args=())


def _differentiate_operator(ctx: Any, output_gradients: list[Tensor | None]) -> tuple[Any, ...]:
    gradients = _compute_gradients(_backward_operator, ctx, output_gradients)
    return None, None, None, gradients, [None] * len(_Forest._fields)


_forward_operator.register_fake(_allocate_activations)
_forward_operator.register_autograd(_differentiate_operator, setup_context=_save_context)
_backward_operator.register_fake(
    lambda _cell, needs_input_gradient, operands, *_: _allocate_gradients(operands, needs_input_gradient)
)


def run_native_sweep(
    cell: str, state_dim: int, operands: Operands, batch: TreeBatch, word_inputs: Tensor
) -> tuple[Tensor, Tensor | None]:
    """Compute the states of a batch, on at most `torch.get_num_threads()` threads.

    Args:
        cell: `"nary"`, `"childsum"` or `"tanh"`.
        state_dim: Size of a node's state.
        operands: Float32 tensors on the CPU.
        batch: The trees.
        word_inputs: The int64 row of `operands.inputs` for each word.

    Returns:
        Each row's h and c, with shape `(row_count, state_dim)`. c is `None` for `"tanh"`.

    Raises:
        UsageError: If the cell does not accept the trees, or an index is out of range.
    """
    forest = [torch.from_numpy(batch.edges), torch.from_numpy(batch.children), torch.from_numpy(batch.places)]
    forest.append(word_inputs)
    needs_gradients = torch.is_grad_enabled() and any(operand.requires_grad for operand in operands)
    if torch.compiler.is_compiling():
        hidden, memory, *_ = _forward_operator(cell, state_dim, needs_gradients, list(operands), forest)
    elif needs_gradients:
        hidden, memory, *_ = _SweepFunction.apply(cell, state_dim, forest, *operands)
    else:
        hidden, memory, *_ = _run_forward(cell, state_dim, False, list(operands), forest)
    return hidden, None if cell == "tanh" else memory
