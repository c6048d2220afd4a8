"""Batches that are padded to a capacity, and the static tensors into which they are copied.

Padding changes no result. A padding row is no node's child and has no target, so its gradient is zero. A padding edge
leads to the row of zeros. A padding input is the vector of unknown words, which no real row reads.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from compsem import _core
from compsem.neural.capture.capacity import Capacity
from compsem.neural.data.collation import IGNORED_TARGET, ExampleBatch
from compsem.neural.networks.device_schedule import DeviceSchedule
from compsem.neural.networks.embeddings import UNKNOWN_ROW
from compsem.numerics.arrays import IndexArray


class PaddedIndices[Array](NamedTuple):
    """The indices of a padded batch. They mean the same as in `DeviceSchedule` and `ExampleBatch`."""

    row_inputs: Array
    children: Array
    step_parents: Array
    inner_parents: Array
    root_rows: Array
    node_rows: Array
    embedding_rows: Array
    targets: Array


@dataclass(frozen=True)
class PaddedBatch:
    """A batch whose shapes depend only on `capacity` and `step_count`.

    Attributes:
        capacity: The fixed sizes.
        step_count: Number of the capacity's steps in use.
        indices: The indices, on the CPU.
        word_states: As in `ExampleBatch`, without padding.
    """

    capacity: Capacity
    step_count: int
    indices: PaddedIndices[IndexArray]
    word_states: Tensor | None


def pad_batch(batch: ExampleBatch, capacity: Capacity, *, has_node_targets: bool = False) -> PaddedBatch | None:
    """Pad a batch to a capacity.

    Args:
        batch: A batch on the CPU.
        capacity: The fixed sizes.
        has_node_targets: Whether `batch` has a target for each row. Otherwise it has one for each example, or none.

    Returns:
        The padded batch, or `None` if `batch` exceeds `capacity`.
    """
    trees = batch.trees
    if len(trees) > capacity.tree_count or len(batch.embedding_rows) > capacity.input_count:
        return None
    if trees.has_inner_words and not capacity.has_inner_words:
        return None
    schedule = _core.pad_schedule(capacity, trees.levels[1], trees.children, trees.edges)
    if schedule is None:
        return None
    step_count, (rows, children, step_parents, inner_parents) = schedule
    row_count = capacity.leaf_count + sum(capacity.step_row_counts[:step_count])

    # The word index -1 selects the appended value, which denotes a row without a word.
    word_inputs = np.append(batch.word_indices.numpy(), capacity.input_count)
    row_inputs = np.zeros(row_count, np.int64)
    row_inputs[rows] = word_inputs[trees.places]

    if has_node_targets:
        targets = np.full(row_count, IGNORED_TARGET)
        targets[rows] = batch.targets.numpy()
    else:
        target_count = len(batch.targets) * capacity.tree_count // len(trees)
        targets = _extend(batch.targets.numpy(), target_count, IGNORED_TARGET)

    indices = PaddedIndices(
        row_inputs=row_inputs,
        children=children,
        step_parents=step_parents,
        inner_parents=inner_parents,
        root_rows=_extend(rows[trees.roots], capacity.tree_count, 0),
        node_rows=_extend(rows[trees.rows], row_count, 0),
        embedding_rows=_extend(batch.embedding_rows.numpy(), capacity.input_count, UNKNOWN_ROW),
        targets=targets,
    )
    return PaddedBatch(capacity, step_count, indices, batch.word_states)


def _extend(values: IndexArray, length: int, fill_value: int) -> IndexArray:
    extended = np.full(length, fill_value)
    extended[: len(values)] = values
    return extended


class StaticBatch:
    """Tensors whose addresses never change, as a CUDA graph requires. They hold one padded batch at a time.

    Args:
        batch: The first batch. All later ones must have its `capacity` and `step_count`.
        device: The device of the tensors.

    Attributes:
        indices: The indices of the current batch, as views of one buffer.
        schedule: The schedule over `indices`. Its `row_words` are rows of the inputs.
        word_states: The encoder's states, or `None` for a model without an encoder.
    """

    def __init__(self, batch: PaddedBatch, device: torch.device) -> None:
        capacity = batch.capacity
        lengths = [len(array) for array in batch.indices]
        self._buffer = torch.empty(sum(lengths), dtype=torch.int64, device=device)
        self.indices = PaddedIndices(*self._buffer.split(lengths))
        self.word_states = None
        if batch.word_states is not None:
            shape = (capacity.input_count, batch.word_states.shape[1])
            self.word_states = batch.word_states.new_zeros(shape, device=device)
        edge_counts = list(capacity.step_edge_counts[: batch.step_count])
        self.schedule = DeviceSchedule(
            leaf_count=capacity.leaf_count,
            step_row_counts=list(capacity.step_row_counts[: batch.step_count]),
            step_edge_counts=edge_counts,
            row_words=self.indices.row_inputs,
            step_children=self.indices.children.split(edge_counts),
            step_parents=self.indices.step_parents.split(edge_counts),
            edge_parents=self.indices.inner_parents,
            root_rows=self.indices.root_rows,
            node_rows=self.indices.node_rows,
            has_inner_words=capacity.has_inner_words,
        )
        self.load(batch)

    def load(self, batch: PaddedBatch) -> None:
        """Replace the contents with `batch`, without synchronizing with the device."""
        _upload(torch.from_numpy(np.concatenate(batch.indices)), self._buffer)
        if self.word_states is not None and batch.word_states is not None:
            _upload(batch.word_states, self.word_states[: len(batch.word_states)])


def _upload(source: Tensor, target: Tensor) -> None:
    # The CPU runs several batches ahead. The pinned allocator reuses a block only after the copy from it has run.
    target.copy_(source.pin_memory() if target.is_cuda else source, non_blocking=target.is_cuda)
