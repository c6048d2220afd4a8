"""The schedule of a `TreeBatch` as index tensors on a device."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from compsem.neural.networks.base import check_arity
from compsem.numerics.arrays import IndexArray
from compsem.runtime.devices import transfer_tensor
from compsem.syntax.batch import TreeBatch

_MAX_CPU_STEP_ROWS = 128  # Keeps the gates of one step in cache.


def upload_indices(arrays: Sequence[IndexArray], device: torch.device) -> tuple[Tensor, ...]:
    """Copy index arrays to a device in one transfer that does not synchronize with it.

    Args:
        arrays: One-dimensional int64 arrays.
        device: Target device.

    Returns:
        One tensor per array, each a view of the same buffer.
    """
    buffer = transfer_tensor(torch.from_numpy(np.concatenate(arrays)), device)
    return tuple(buffer.split([len(array) for array in arrays]))


@dataclass(frozen=True)
class DeviceSchedule:
    """The evaluation order of a batch: the leaves first, then steps of inner rows that have the same height.

    Attributes:
        leaf_count: Number of leaf rows.
        step_row_counts: Number of rows in each step.
        step_edge_counts: Number of edges from the rows of each step to their children.
        row_words: Word index of each row. The number of words denotes a row without a word.
        step_children: For each step, the child row of each edge. The number of rows denotes a missing child.
        step_parents: For each step, the parent of each edge, relative to the step's first row. Unused if the
            arity is fixed.
        edge_parents: Parent of every edge, relative to the first inner row.
        root_rows: Row of each tree's root.
        node_rows: Row of each node.
        has_inner_words: Whether any inner node has a word, as in a dependency tree.
    """

    leaf_count: int
    step_row_counts: list[int]
    step_edge_counts: list[int]
    row_words: Tensor
    step_children: tuple[Tensor, ...]
    step_parents: tuple[Tensor, ...]
    edge_parents: Tensor
    root_rows: Tensor
    node_rows: Tensor
    has_inner_words: bool


def build_schedule(batch: TreeBatch, device: torch.device, arity: int | None) -> DeviceSchedule:
    """Divide a batch into steps and upload its indices.

    Args:
        batch: The trees.
        device: Device that will hold the indices.
        arity: If set, every inner row is padded to exactly this many edges.

    Returns:
        The schedule on `device`.

    Raises:
        UsageError: If `arity` is set and a node has more children, or an inner node has a word.
    """
    leaf_count = batch.levels[1]
    has_inner_words = batch.has_inner_words
    step_bounds = _find_step_bounds(batch, device)
    row_counts = np.diff(step_bounds)
    tensors = batch.to(device).tensors
    children = tensors.children
    step_parents: tuple[Tensor, ...] = ()
    if arity is None:
        edge_counts = np.diff(batch.edges[step_bounds]).tolist()
        parents = tensors.level_parents % _MAX_CPU_STEP_ROWS if device.type == "cpu" else tensors.level_parents
        step_parents = parents.split(edge_counts)
    else:
        check_arity(batch.edges, batch.places, arity)
        edge_counts = (row_counts * arity).tolist()
        if len(children) < sum(edge_counts):
            (children,) = upload_indices([_pad_children(batch, arity)], device)
    return DeviceSchedule(
        leaf_count=leaf_count,
        step_row_counts=row_counts.tolist(),
        step_edge_counts=edge_counts,
        row_words=tensors.row_words,
        step_children=children.split(edge_counts),
        step_parents=step_parents,
        edge_parents=tensors.inner_parents,
        root_rows=tensors.roots,
        node_rows=tensors.rows,
        has_inner_words=has_inner_words,
    )


def _find_step_bounds(batch: TreeBatch, device: torch.device) -> IndexArray:
    """Return the first row of each step, followed by the number of rows."""
    row_count = len(batch.rows)
    max_step_rows = _MAX_CPU_STEP_ROWS if device.type == "cpu" else row_count
    bounds: list[int] = []
    for level_start, level_end in itertools.pairwise(batch.levels[1:]):
        bounds.extend(range(level_start, level_end, max_step_rows))
    return np.array([*bounds, row_count])


def _pad_children(batch: TreeBatch, arity: int) -> IndexArray:
    """Return `arity` child rows per inner row, with the number of rows for each missing child."""
    leaf_count = batch.levels[1]
    row_count = len(batch.rows)
    slot_count = arity * (row_count - leaf_count)
    sibling_indices = np.arange(len(batch.parents)) - batch.edges[batch.parents]
    children = np.full(slot_count, row_count)
    children[arity * (batch.parents - leaf_count) + sibling_indices] = batch.children
    return children
