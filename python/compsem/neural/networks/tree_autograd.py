"""The recurrence over a batch of trees, and its backward pass, as one autograd function."""

from collections.abc import Sequence
from typing import Any, override

import torch
from torch import Tensor

from compsem.neural.networks.cells import Cell
from compsem.neural.networks.device_schedule import DeviceSchedule
from compsem.neural.networks.first_order import Gradients, forbid_second_derivatives


def _split_by_step(states: Sequence[Tensor], schedule: DeviceSchedule) -> list[tuple[Tensor, ...]]:
    """Return views of all `states` for the leaves, for each step, and for the final row of zeros."""
    sizes = [schedule.leaf_count, *schedule.step_row_counts, 1]
    return list(zip(*(state.split(sizes) for state in states), strict=True))


class TreeRecurrenceFunction(torch.autograd.Function):
    """Computes each state of every row, with shape `(row_count, state_dim)`.

    `word_gates` has a row for each distinct input, and `leaf_inputs` gives the input of each leaf, so repeated words
    are computed once. `parameters` are those of `cell`, and are passed again only to receive their gradients.
    """

    @staticmethod
    @override
    def forward(
        ctx: Any, cell: Cell, word_gates: Tensor, leaf_inputs: Tensor, *parameters: Tensor
    ) -> tuple[Tensor, ...]:
        row_count = cell.schedule.leaf_count + cell.inner_count
        states = [cell.new_empty(row_count + 1, cell.state_dim) for _ in range(cell.state_count)]
        leaf_states, *step_states, padding_states = _split_by_step(states, cell.schedule)
        for padding in padding_states:
            padding.zero_()

        word_states, ctx.leaf_activations = cell.forward_leaves(word_gates.clone())
        for word_state, leaf_state in zip(word_states, leaf_states, strict=True):
            torch.index_select(word_state, 0, leaf_inputs, out=leaf_state)

        # Without gradients no activations are retained, so that each step reuses the memory of the previous one.
        needs_gradients = any(ctx.needs_input_grad)
        ctx.step_activations = []
        for step, outputs in enumerate(step_states):
            activations = cell.forward_step(step, states, outputs)
            if needs_gradients:
                ctx.step_activations.append(activations)

        ctx.cell = cell
        ctx.save_for_backward(word_gates, leaf_inputs, *parameters)
        ctx.set_materialize_grads(False)
        return tuple(state[:-1] for state in states)

    @staticmethod
    @override
    @forbid_second_derivatives
    def backward(ctx: Any, *output_gradients: Tensor | None) -> Gradients:
        cell: Cell = ctx.cell
        word_gates, leaf_inputs, *_ = ctx.saved_tensors
        row_count = cell.schedule.leaf_count + cell.inner_count
        state_gradients = []
        for gradient in output_gradients:
            if gradient is None:
                state_gradients.append(word_gates.new_zeros(row_count + 1, cell.state_dim))
            else:
                state_gradients.append(torch.nn.functional.pad(gradient, (0, 0, 0, 1)))
        leaf_gradients, *step_gradients, _ = _split_by_step(state_gradients, cell.schedule)

        cell.allocate_gradients()
        for step in reversed(range(len(step_gradients))):
            cell.backward_step(step, step_gradients[step], ctx.step_activations[step], state_gradients)

        word_gradients = [
            word_gates.new_zeros(len(word_gates), cell.state_dim).index_add_(0, leaf_inputs, gradient)
            for gradient in leaf_gradients
        ]
        gate_gradient = cell.backward_leaves(word_gradients, ctx.leaf_activations)
        return None, gate_gradient, None, *cell.compute_parameter_gradients()
