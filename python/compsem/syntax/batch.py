"""Batches of trees: a schedule by node height, and the padded matrix of transitions."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.errors import UsageError
from compsem.numerics.arrays import IndexArray
from compsem.runtime.validation import import_optional
from compsem.syntax.tree import Tree

if TYPE_CHECKING:
    import torch


class Transition(IntEnum):
    """An entry of `TreeBatch.transition_matrix`."""

    SHIFT = 0
    REDUCE = 1
    PAD = 2


class BatchTensors(NamedTuple):
    """The indices that a network reads, as int64 tensors on the device of a `TreeBatch`.

    Attributes:
        row_words: The word index of each row, or the number of words for none.
        children: The child row of each edge.
        level_parents: The parent of each edge, relative to the first row of the parent's height.
        inner_parents: The parent of each edge, relative to the first row that is not a leaf.
        roots: The row of each tree's root.
        rows: The row of each node.
    """

    row_words: "torch.Tensor"
    children: "torch.Tensor"
    level_parents: "torch.Tensor"
    inner_parents: "torch.Tensor"
    roots: "torch.Tensor"
    rows: "torch.Tensor"


@dataclass(frozen=True, eq=False, repr=False)
class TreeBatch:
    """Trees as one flat schedule. Create one with `batch_trees`.

    Nodes and words are numbered consecutively through all the trees. Rows are the nodes, sorted by height. The arrays
    are NumPy's, and stay on the CPU.

    Attributes:
        trees: The trees.
        levels: The first row of each height, followed by the number of rows.
        nodes: The node in each row.
        rows: The row of each node.
        places: The word index of each row, or -1 for none.
        children: The child row of each edge. Edges are sorted by parent, and then from left to right.
        parents: The parent row of each edge.
        edges: The first edge of each row, followed by the number of edges.
        roots: The row of each tree's root.
        index_buffer: The storage of `tensors` after `to` or `pin_memory`, and otherwise `None`.
    """

    trees: list[Tree]
    levels: list[int]
    nodes: IndexArray
    rows: IndexArray
    places: IndexArray
    children: IndexArray
    parents: IndexArray
    edges: IndexArray
    roots: IndexArray
    index_buffer: "torch.Tensor | None" = None

    @property
    def words(self) -> list[str]:
        """All the words, in the order in which a network takes their inputs."""
        return [word for tree in self.trees for word in tree.words]

    @property
    def labels(self) -> list[str]:
        """Each node's label, in the order of `States.nodes`."""
        return [label for tree in self.trees for label in tree.labels]

    @property
    def has_inner_words(self) -> bool:
        """Whether any node with children has a word, as in a dependency tree."""
        return bool((self.places[self.levels[1] :] >= 0).any())

    @property
    def tensors(self) -> BatchTensors:
        """The indices as tensors, on `device`."""
        row_count = len(self.rows)
        edge_count = len(self.children)
        lengths = [row_count, edge_count, edge_count, edge_count, len(self.roots), row_count]
        return BatchTensors(*self._get_index_buffer().split(lengths))

    @property
    def device(self) -> "torch.device":
        """The device of `tensors`."""
        return self._get_index_buffer().device

    def to(self, device: "torch.device | str", non_blocking: bool = True) -> "TreeBatch":
        """Upload the indices in one transfer, so that a network on `device` need not do it in each call.

        Args:
            device: A PyTorch device.
            non_blocking: Whether a copy to a CUDA GPU may return before it is complete.

        Returns:
            A batch of the same trees, with its `tensors` on `device`.

        Raises:
            MissingExtraError: If PyTorch is not installed.
        """
        index_buffer = self._get_index_buffer()
        from compsem.runtime.devices import transfer_tensor

        return dataclasses.replace(self, index_buffer=transfer_tensor(index_buffer, device, non_blocking=non_blocking))

    def pin_memory(self) -> "TreeBatch":
        """Return the batch with its `tensors` in page-locked memory. `DataLoader(pin_memory=True)` calls this."""
        return dataclasses.replace(self, index_buffer=self._get_index_buffer().pin_memory())

    def _get_index_buffer(self) -> "torch.Tensor":
        if self.index_buffer is not None:
            return self.index_buffer
        row_words = np.where(self.places < 0, self.places.max() + 1, self.places)
        level_starts = np.repeat(self.levels[:-1], np.diff(self.edges[self.levels]))
        level_parents = self.parents - level_starts
        inner_parents = self.parents - self.levels[1]
        indices = np.concatenate([row_words, self.children, level_parents, inner_parents, self.roots, self.rows])
        index_buffer: torch.Tensor = import_optional("torch", "torch", "A batch of tensors").from_numpy(indices)
        return index_buffer

    def __len__(self) -> int:
        return len(self.trees)

    def __repr__(self) -> str:
        return f"<TreeBatch of {len(self):,} trees, {len(self.rows):,} nodes on {len(self.levels) - 1:,} levels>"

    def transition_matrix(self) -> NDArray[np.int8]:
        """Build the padded matrix that stepwise shift-reduce batching uses.

        Returns:
            An array of shape `(step_count, tree_count)`, with 0 for shift, 1 for reduce and 2 for padding.
        """
        step_count = max(2 * len(tree.words) - 1 for tree in self.trees)
        matrix = np.full((step_count, len(self)), Transition.PAD, np.int8)
        for column, tree in enumerate(self.trees):
            is_reduce = np.frombuffer(tree.transitions.encode(), np.uint8) == ord("R")
            matrix[: len(is_reduce), column] = np.where(is_reduce, Transition.REDUCE, Transition.SHIFT)
        return matrix


def batch_trees(trees: Iterable[Tree]) -> TreeBatch:
    """Compile trees of any shape into one schedule. This function serves as a `DataLoader`'s `collate_fn`.

    Args:
        trees: At least one tree.

    Returns:
        The batch.

    Raises:
        UsageError: If `trees` is empty, or holds something other than trees.

    Examples:
        >>> batch_trees([Tree.from_brackets("(3 (3 good) (2 film))"), Tree.from_brackets("(1 dull)")])
        <TreeBatch of 2 trees, 4 nodes on 2 levels>
    """
    tree_list = list(trees) if isinstance(trees, Iterable) else []
    if not tree_list or not all(isinstance(tree, Tree) for tree in tree_list):
        raise UsageError(f"trees must be a list of at least one Tree, not {trees!r:.60}.")
    parents = np.concatenate([tree.parents for tree in tree_list])
    word_indices = np.concatenate([tree.places for tree in tree_list])
    levels, arrays = _core.build_schedule(parents, word_indices, [len(tree.parents) for tree in tree_list])
    nodes, rows, places, children, parent_rows, edges, roots = arrays
    return TreeBatch(tree_list, levels, nodes, rows, places, children, parent_rows, edges, roots)
