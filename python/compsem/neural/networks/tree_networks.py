"""Networks that compose word vectors along trees."""

import contextlib
from typing import ClassVar

import torch
from torch import Tensor, nn

from compsem.errors import UsageError
from compsem.neural.networks.base import Network, States
from compsem.neural.networks.cells import Cell, ChildSumCell, NaryCell, TanhCell
from compsem.neural.networks.device_schedule import DeviceSchedule, build_schedule
from compsem.neural.networks.matmul import apply_affine, get_compute_dtype
from compsem.neural.networks.native_sweep import Operands, run_native_sweep
from compsem.neural.networks.tree_autograd import TreeRecurrenceFunction
from compsem.runtime.validation import check_integer
from compsem.syntax.batch import TreeBatch

_MAX_ARITY = 64


def _create_parameter(*shape: int, fan_in: int) -> nn.Parameter:
    bound = fan_in**-0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


class TreeNetwork(Network):
    """A network with a state at every node. It has first derivatives only.

    Weights are applied as `inputs @ weight + bias`, with the gates side by side as i, o, u and f. In float32 on a
    CPU the passes run in Rust. Other devices and dtypes use the PyTorch cells, through `run_schedule`.

    Args:
        dim: Size of a word vector.
        state_dim: Size of a node's state.
        word_gate_count: Number of gates that are computed from a word.
        child_count: Number of child states that `weight` takes, side by side.
        gate_count: Number of gates that `weight` computes.
    """

    cell_type: ClassVar[type[Cell]]
    arity: int | None = None
    bias: Tensor  # Only with a fixed arity.

    def __init__(self, dim: int, state_dim: int, *, word_gate_count: int, child_count: int, gate_count: int) -> None:
        super().__init__(dim, state_dim)
        self.word_weight = _create_parameter(dim, word_gate_count * state_dim, fan_in=dim)
        self.word_bias = _create_parameter(word_gate_count * state_dim, fan_in=dim)
        self.weight = _create_parameter(child_count * state_dim, gate_count * state_dim, fan_in=state_dim)

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        if self._can_run_natively(inputs):
            return self._run_natively(batch, inputs, words)
        return self.run_schedule(build_schedule(batch, inputs.device, self.arity), inputs, words)

    def _trace_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        if self._can_run_natively(inputs):
            return self._run_natively(batch, inputs, words)
        return super()._trace_states(batch, inputs, words)

    def _can_run_natively(self, inputs: Tensor) -> bool:
        weight = self.weight
        return inputs.is_cpu and weight.is_cpu and weight.dtype == get_compute_dtype(weight) == torch.float32

    def _run_natively(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        if words is None:
            words = torch.arange(inputs.shape[0], device="cpu")
        elif not isinstance(words, Tensor) or words.dtype not in (torch.int32, torch.int64):
            raise UsageError(f"words must be a tensor of int32 or int64 indices, not {words!r:.60}.")
        operands = self._get_native_operands(batch, inputs.float())
        hidden, memory = run_native_sweep(self.name, self.state_dim, operands, batch, words.long())
        return States(hidden, torch.from_numpy(batch.roots), torch.from_numpy(batch.rows), memory)

    def _get_native_operands(self, batch: TreeBatch, inputs: Tensor) -> Operands:
        return Operands(inputs, self.word_weight, self.word_bias, self.weight, self.bias)

    def run_schedule(self, schedule: DeviceSchedule, inputs: Tensor, words: Tensor | None = None) -> States:
        """Compute the states with the PyTorch cells, from tensors on the device, without validating them.

        Args:
            schedule: Result of `build_schedule` for this network's `arity`.
            inputs: As in `forward`.
            words: As in `forward`.

        Returns:
            The states.
        """
        row_inputs = schedule.row_words
        if words is not None:
            row_inputs = nn.functional.pad(words, (0, 1), value=len(inputs)).index_select(0, row_inputs)
        leaf_inputs = row_inputs[: schedule.leaf_count]
        inner_inputs = row_inputs[schedule.leaf_count :]

        # Under autocast only the matrix products use the lower precision, and the cell casts their operands itself.
        dtype = get_compute_dtype(self.weight)
        is_autocast = dtype != self.weight.dtype
        with torch.autocast(inputs.device.type, enabled=False) if is_autocast else contextlib.nullcontext():
            inputs = inputs.to(self.weight.dtype)
            word_gates = apply_affine(inputs, self.word_weight, self.word_bias, dtype)
            parameters = self._get_cell_parameters(schedule, word_gates, inputs, inner_inputs, dtype)
            cell = self.cell_type(schedule, self.state_dim, dtype, [tensor.detach() for tensor in parameters])
            hidden, *memory = TreeRecurrenceFunction.apply(cell, word_gates, leaf_inputs, *parameters)
        return States(hidden, schedule.root_rows, schedule.node_rows, *memory)

    def _get_cell_parameters(
        self, schedule: DeviceSchedule, word_gates: Tensor, inputs: Tensor, inner_inputs: Tensor, dtype: torch.dtype
    ) -> list[Tensor]:
        """Return the `parameters` of `cell_type`. `inner_inputs` holds the row of `inputs` for each inner node."""
        return [self.weight, self.bias]


class NaryTreeLSTM(TreeNetwork):
    """The N-ary Tree-LSTM (Tai et al. 2015), for constituency trees.

    The gates i, o, u and an f for each child are computed from the word at a leaf, and elsewhere from the children's
    concatenated h. Then c = i * u + Σ f * c(child), and h = o * tanh(c).

    Args:
        dim: Size of a word vector.
        state_dim: Size of a node's state.
        arity: Maximum number of children of a node, at most 64.

    Raises:
        UsageError: If a size is out of range.

    Examples:
        >>> import compsem as cs
        >>> batch = cs.batch_trees([cs.Tree.from_transitions(["It", "was", "boring"], "SSSRR")])
        >>> states = NaryTreeLSTM(dim=8, state_dim=4)(batch, torch.randn(3, 8))
        >>> states.nodes.shape
        torch.Size([5, 4])
    """

    name = "nary"
    cell_type = NaryCell

    def __init__(self, dim: int = 300, state_dim: int = 150, arity: int = 2) -> None:
        arity = check_integer("arity", arity, high=_MAX_ARITY)
        super().__init__(dim, state_dim, word_gate_count=3, child_count=arity, gate_count=3 + arity)
        self.arity = arity
        self.bias = _create_parameter((3 + arity) * state_dim, fan_in=state_dim)


class RecursiveNetwork(TreeNetwork):
    """The recursive network of Socher et al. (2011), for binary trees.

    It computes h = tanh(W [h(left); h(right)] + b), and h = tanh(V x + a) at a leaf.

    Args:
        dim: Size of a word vector.
        state_dim: Size of a node's state.

    Raises:
        UsageError: If a size is out of range.
    """

    name = "tanh"
    cell_type = TanhCell
    arity = 2

    def __init__(self, dim: int = 300, state_dim: int = 150) -> None:
        super().__init__(dim, state_dim, word_gate_count=1, child_count=2, gate_count=1)
        self.bias = _create_parameter(state_dim, fan_in=state_dim)


class ChildSumTreeLSTM(TreeNetwork):
    """The Child-Sum Tree-LSTM (Tai et al. 2015), for trees of any shape.

    The gates i, o and u are computed from a node's word and the sum of its children's h, and each f from the word
    and one child's h. A node without a word has the input 0.

    Args:
        dim: Size of a word vector.
        state_dim: Size of a node's state.

    Raises:
        UsageError: If a size is out of range.
    """

    name = "childsum"
    cell_type = ChildSumCell

    def __init__(self, dim: int = 300, state_dim: int = 150) -> None:
        super().__init__(dim, state_dim, word_gate_count=3, child_count=1, gate_count=3)
        self.forget_word_weight = _create_parameter(dim, state_dim, fan_in=dim)
        self.forget_weight = _create_parameter(state_dim, state_dim, fan_in=state_dim)
        self.forget_bias = _create_parameter(state_dim, fan_in=state_dim)

    def _get_native_operands(self, batch: TreeBatch, inputs: Tensor) -> Operands:
        # An unused weight gets no gradient, so that optimizers skip it. A compiled graph cannot depend on the trees.
        is_used = torch.compiler.is_compiling() or batch.has_inner_words
        forget_word_weight = self.forget_word_weight if is_used else self.forget_word_weight.detach()
        word_weight = torch.cat([self.word_weight, forget_word_weight], 1)
        weight = torch.cat([self.weight, self.forget_weight], 1)
        bias = torch.cat([self.word_bias, self.forget_bias])
        return Operands(inputs, word_weight, bias, weight, bias)

    def _get_cell_parameters(
        self, schedule: DeviceSchedule, word_gates: Tensor, inputs: Tensor, inner_inputs: Tensor, dtype: torch.dtype
    ) -> list[Tensor]:
        if schedule.has_inner_words:
            # The appended bias is the term of a node without a word.
            forget_gates = apply_affine(inputs, self.forget_word_weight, self.forget_bias, dtype)
            edge_inputs = inner_inputs.index_select(0, schedule.edge_parents)
            gate_terms = torch.cat([word_gates, self.word_bias[None]]).index_select(0, inner_inputs)
            forget_terms = torch.cat([forget_gates, self.forget_bias[None]]).index_select(0, edge_inputs)
        else:
            gate_terms = self.word_bias.expand(len(inner_inputs), -1)
            forget_terms = self.forget_bias.expand(len(schedule.edge_parents), -1)
        return [self.weight, self.forget_weight, gate_terms, forget_terms]
