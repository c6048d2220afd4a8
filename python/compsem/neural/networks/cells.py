"""Forward and backward computations of the tree networks, one step of a schedule at a time.

Autograd would record a dozen operations for every step. A cell instead writes each step into buffers, computes its
own gradients, and obtains those of its weights from one product at the end. Symbols follow Tai et al. (2015): h is
the hidden state, c the memory, i, o and f the input, output and forget gates, and u the candidate memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, override

import torch
from torch import Tensor

from compsem.neural.networks.device_schedule import DeviceSchedule
from compsem.neural.networks.matmul import compute_weight_gradient, multiply_matrices

_sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
_tanh_backward = torch.ops.aten.tanh_backward.default

# Indices into a sequence of state tensors, or of their gradients.
HIDDEN = 0
MEMORY = 1


class Cell(ABC):
    """The buffers and arithmetic of one pass over one batch.

    Each state tensor has shape `(row_count + 1, state_dim)`. Its last row is zero, and stands for a missing child.

    Args:
        schedule: Evaluation order of the batch.
        state_dim: Size of a node's state.
        dtype: Dtype of the matrix products.
        parameters: The tensors that the subclass documents, detached from autograd.
    """

    state_count: ClassVar[int]  # 1 for h alone, 2 for h and c

    def __init__(
        self, schedule: DeviceSchedule, state_dim: int, dtype: torch.dtype, parameters: Sequence[Tensor]
    ) -> None:
        self.schedule = schedule
        self.state_dim = state_dim
        self.dtype = dtype
        self.new_empty = parameters[0].new_empty
        self.inner_count = sum(schedule.step_row_counts)
        self.edge_count = sum(schedule.step_edge_counts)
        self.child_hidden = self.new_empty(self.edge_count, state_dim)
        self.step_child_hidden = self.child_hidden.split(schedule.step_edge_counts)

    def gather_children(self, step: int, hidden: Tensor) -> Tensor:
        """Return the h of each child in `step`, and retain it for the weight gradients."""
        return torch.index_select(hidden, 0, self.schedule.step_children[step], out=self.step_child_hidden[step])

    @abstractmethod
    def forward_leaves(self, gates: Tensor) -> tuple[list[Tensor], Any]:
        """Return the states of the leaves and the activations for `backward_leaves`. May overwrite `gates`."""

    @abstractmethod
    def forward_step(self, step: int, states: Sequence[Tensor], outputs: Sequence[Tensor]) -> Any:
        """Fill `outputs`, the rows of `states` in `step`, and return the activations for `backward_step`."""

    @abstractmethod
    def allocate_gradients(self) -> None:
        """Allocate the buffers of one backward pass."""

    @abstractmethod
    def backward_step(
        self, step: int, output_gradients: Sequence[Tensor], activations: Any, state_gradients: Sequence[Tensor]
    ) -> None:
        """Propagate the gradients of the rows in `step` to their children's rows in `state_gradients`."""

    @abstractmethod
    def backward_leaves(self, output_gradients: Sequence[Tensor], activations: Any) -> Tensor:
        """Return the gradient of the gates that were passed to `forward_leaves`."""

    @abstractmethod
    def compute_parameter_gradients(self) -> tuple[Tensor, ...]:
        """Return the gradient of each of `parameters`, after the last `backward_step`."""


class _FixedArityCell(Cell):
    """A cell whose gates are an affine map of its children's concatenated h. `parameters` are a weight and a bias."""

    def __init__(
        self, schedule: DeviceSchedule, state_dim: int, dtype: torch.dtype, parameters: Sequence[Tensor]
    ) -> None:
        super().__init__(schedule, state_dim, dtype, parameters)
        weight, self.bias = parameters
        self.weight = weight.to(dtype)
        self.transposed_weight = self.weight.t()
        self.input_dim, self.gate_dim = weight.shape

    def compute_gates(self, step: int, hidden: Tensor) -> Tensor:
        children = self.gather_children(step, hidden)
        return multiply_matrices(children.view(-1, self.input_dim), self.weight, self.bias)

    def allocate_gradients(self) -> None:
        self.gate_gradient = self.new_empty(self.inner_count, self.gate_dim)
        self.step_gate_gradients = self.gate_gradient.split(self.schedule.step_row_counts)

    def propagate_to_children(self, step: int, gate_gradient: Tensor, hidden_gradient: Tensor) -> None:
        child_gradient = multiply_matrices(gate_gradient, self.transposed_weight).view(-1, self.state_dim)
        hidden_gradient.index_add_(0, self.schedule.step_children[step], child_gradient)

    def compute_parameter_gradients(self) -> tuple[Tensor, ...]:
        inputs = self.child_hidden.view(-1, self.input_dim)
        return compute_weight_gradient(inputs, self.gate_gradient, self.dtype), self.gate_gradient.sum(0)


class TanhCell(_FixedArityCell):
    """The cell of `RecursiveNetwork`. Its activations are the output h."""

    state_count = 1

    @override
    def forward_leaves(self, gates: Tensor) -> tuple[list[Tensor], Tensor]:
        hidden = gates.tanh_()
        return [hidden], hidden

    @override
    def forward_step(self, step: int, states: Sequence[Tensor], outputs: Sequence[Tensor]) -> Tensor:
        return torch.tanh(self.compute_gates(step, states[HIDDEN]), out=outputs[HIDDEN])

    @override
    def backward_step(
        self, step: int, output_gradients: Sequence[Tensor], activations: Tensor, state_gradients: Sequence[Tensor]
    ) -> None:
        gate_gradient = self.step_gate_gradients[step]
        gate_gradient.copy_(_tanh_backward(output_gradients[HIDDEN], activations))
        self.propagate_to_children(step, gate_gradient, state_gradients[HIDDEN])

    @override
    def backward_leaves(self, output_gradients: Sequence[Tensor], activations: Tensor) -> Tensor:
        gate_gradient: Tensor = _tanh_backward(output_gradients[HIDDEN], activations)
        return gate_gradient


class _Gates(NamedTuple):
    """Activated gates. `values` holds the sigmoid of all of them, side by side."""

    values: Tensor
    input: Tensor
    output: Tensor
    candidate: Tensor
    forget: list[Tensor]


class _LstmActivations(NamedTuple):
    gates: _Gates
    memory_tanh: Tensor


class _LstmCell(Cell):
    """Gates lie side by side as i, o, u and any f. Since tanh(x) = 2 σ(2x) - 1, one sigmoid activates them all."""

    state_count = 2

    def __init__(
        self, schedule: DeviceSchedule, state_dim: int, dtype: torch.dtype, parameters: Sequence[Tensor]
    ) -> None:
        super().__init__(schedule, state_dim, dtype, parameters)
        self.zero = parameters[0].new_zeros(())
        self.minus_one = parameters[0].new_full((), -1)

    def activate_gates(self, values: Tensor) -> _Gates:
        """Apply the nonlinearities to `values` in place."""
        input_gate, output_gate, candidate, *forget_gates = values.view(len(values), -1, self.state_dim).unbind(1)
        candidate.add_(candidate)
        values.sigmoid_()
        candidate = torch.add(self.minus_one, candidate, alpha=2)
        return _Gates(values, input_gate, output_gate, candidate, forget_gates)

    def compute_hidden(self, gates: _Gates, memory: Tensor, out: Tensor | None) -> tuple[Tensor, _LstmActivations]:
        """Compute h = o * tanh(c)."""
        memory_tanh = torch.add(self.minus_one, torch.add(memory, memory).sigmoid_(), alpha=2)
        return torch.mul(gates.output, memory_tanh, out=out), _LstmActivations(gates, memory_tanh)

    def backward_gates(self, output_gradients: Sequence[Tensor], activations: _LstmActivations, out: Tensor) -> None:
        """Complete the gradient of c in place, and write those of the sigmoid outputs for i, o and u to `out`."""
        hidden_gradient, memory_gradient = output_gradients
        gates, memory_tanh = activations
        input_gradient, output_gradient, candidate_gradient, *_ = out.view(len(out), -1, self.state_dim).unbind(1)
        memory_gradient.add_(_tanh_backward(hidden_gradient * gates.output, memory_tanh))
        torch.mul(memory_gradient, gates.candidate, out=input_gradient)
        torch.mul(hidden_gradient, memory_tanh, out=output_gradient)
        # u = 2 σ(2x) - 1 contributes both factors of 2.
        torch.addcmul(self.zero, memory_gradient, gates.input, value=4, out=candidate_gradient)

    def forward_leaves(self, gates: Tensor) -> tuple[list[Tensor], _LstmActivations]:
        activated = self.activate_gates(gates)
        memory = activated.input * activated.candidate
        hidden, activations = self.compute_hidden(activated, memory, None)
        return [hidden, memory], activations

    def backward_leaves(self, output_gradients: Sequence[Tensor], activations: _LstmActivations) -> Tensor:
        gate_gradient = torch.empty_like(activations.gates.values)
        self.backward_gates(output_gradients, activations, gate_gradient)
        _sigmoid_backward(gate_gradient, activations.gates.values, grad_input=gate_gradient)
        return gate_gradient


class _NaryActivations(NamedTuple):
    lstm: _LstmActivations
    child_memory: Tensor  # (row_count, arity, state_dim)


class NaryCell(_LstmCell, _FixedArityCell):
    """The cell of `NaryTreeLSTM`."""

    @override
    def forward_step(self, step: int, states: Sequence[Tensor], outputs: Sequence[Tensor]) -> _NaryActivations:
        gates = self.activate_gates(self.compute_gates(step, states[HIDDEN]))
        memory = torch.mul(gates.input, gates.candidate, out=outputs[MEMORY])
        child_memory = states[MEMORY].index_select(0, self.schedule.step_children[step])
        child_memory = child_memory.view(len(memory), -1, self.state_dim)
        for forget_gate, child in zip(gates.forget, child_memory.unbind(1), strict=True):
            memory.addcmul_(forget_gate, child)
        _, activations = self.compute_hidden(gates, memory, outputs[HIDDEN])
        return _NaryActivations(activations, child_memory)

    @override
    def backward_step(
        self,
        step: int,
        output_gradients: Sequence[Tensor],
        activations: _NaryActivations,
        state_gradients: Sequence[Tensor],
    ) -> None:
        gate_values = activations.lstm.gates.values
        child_memory = activations.child_memory
        gate_gradient = self.step_gate_gradients[step]
        self.backward_gates(output_gradients, activations.lstm, gate_gradient)

        forget_start = 3 * self.state_dim
        memory_gradient = output_gradients[MEMORY].unsqueeze(1)
        torch.mul(memory_gradient, child_memory, out=gate_gradient[:, forget_start:].view_as(child_memory))
        child_gradient = memory_gradient * gate_values[:, forget_start:].view_as(child_memory)
        child_rows = self.schedule.step_children[step]
        state_gradients[MEMORY].index_add_(0, child_rows, child_gradient.view(-1, self.state_dim))

        _sigmoid_backward(gate_gradient, gate_values, grad_input=gate_gradient)
        self.propagate_to_children(step, gate_gradient, state_gradients[HIDDEN])


class _ChildSumActivations(NamedTuple):
    lstm: _LstmActivations
    forget_gate: Tensor  # (edge_count, state_dim)
    child_memory: Tensor  # (edge_count, state_dim)


class ChildSumCell(_LstmCell):
    """The cell of `ChildSumTreeLSTM`.

    Its `parameters` are the weight of i, o and u; the weight of f; the word's term of i, o and u for each inner row;
    and the word's term of f for each edge.
    """

    def __init__(
        self, schedule: DeviceSchedule, state_dim: int, dtype: torch.dtype, parameters: Sequence[Tensor]
    ) -> None:
        super().__init__(schedule, state_dim, dtype, parameters)
        gate_weight, forget_weight, gate_terms, forget_terms = parameters
        self.gate_weight = gate_weight.to(dtype)
        self.forget_weight = forget_weight.to(dtype)
        self.step_gate_terms = gate_terms.split(schedule.step_row_counts)
        self.step_forget_terms = forget_terms.split(schedule.step_edge_counts)
        self.child_sums = gate_weight.new_zeros(self.inner_count, state_dim)
        self.step_child_sums = self.child_sums.split(schedule.step_row_counts)

    @override
    def forward_step(self, step: int, states: Sequence[Tensor], outputs: Sequence[Tensor]) -> _ChildSumActivations:
        parents = self.schedule.step_parents[step]
        children = self.gather_children(step, states[HIDDEN])
        child_sums = self.step_child_sums[step].index_add_(0, parents, children)
        gates = self.activate_gates(multiply_matrices(child_sums, self.gate_weight).add_(self.step_gate_terms[step]))
        forget_gate = multiply_matrices(children, self.forget_weight).add_(self.step_forget_terms[step]).sigmoid_()

        child_memory = states[MEMORY].index_select(0, self.schedule.step_children[step])
        memory = torch.mul(gates.input, gates.candidate, out=outputs[MEMORY])
        memory.index_add_(0, parents, forget_gate * child_memory)
        _, activations = self.compute_hidden(gates, memory, outputs[HIDDEN])
        return _ChildSumActivations(activations, forget_gate, child_memory)

    @override
    def allocate_gradients(self) -> None:
        self.gate_gradient = self.new_empty(self.inner_count, 3 * self.state_dim)
        self.forget_gradient = self.new_empty(self.edge_count, self.state_dim)
        self.step_gate_gradients = self.gate_gradient.split(self.schedule.step_row_counts)
        self.step_forget_gradients = self.forget_gradient.split(self.schedule.step_edge_counts)

    @override
    def backward_step(
        self,
        step: int,
        output_gradients: Sequence[Tensor],
        activations: _ChildSumActivations,
        state_gradients: Sequence[Tensor],
    ) -> None:
        child_rows = self.schedule.step_children[step]
        parents = self.schedule.step_parents[step]
        gate_gradient = self.step_gate_gradients[step]
        self.backward_gates(output_gradients, activations.lstm, gate_gradient)
        _sigmoid_backward(gate_gradient, activations.lstm.gates.values, grad_input=gate_gradient)

        forget_gate = activations.forget_gate
        forget_gradient = self.step_forget_gradients[step]
        memory_gradient = output_gradients[MEMORY].index_select(0, parents)
        _sigmoid_backward(memory_gradient * activations.child_memory, forget_gate, grad_input=forget_gradient)
        state_gradients[MEMORY].index_add_(0, child_rows, memory_gradient.mul_(forget_gate))

        child_gradient = multiply_matrices(gate_gradient, self.gate_weight.t()).index_select(0, parents)
        child_gradient.add_(multiply_matrices(forget_gradient, self.forget_weight.t()))
        state_gradients[HIDDEN].index_add_(0, child_rows, child_gradient)

    @override
    def compute_parameter_gradients(self) -> tuple[Tensor, ...]:
        return (
            compute_weight_gradient(self.child_sums, self.gate_gradient, self.dtype),
            compute_weight_gradient(self.child_hidden, self.forget_gradient, self.dtype),
            self.gate_gradient,
            self.forget_gradient,
        )
