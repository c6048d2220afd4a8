"""The interface that all networks share."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from compsem.errors import UsageError
from compsem.numerics.arrays import IndexArray
from compsem.runtime.validation import check_integer
from compsem.syntax.batch import TreeBatch

MAX_DIM = 1 << 14


@dataclass(frozen=True)
class States:
    """The output of a network for one batch.

    Attributes:
        by_row: Each node's h, in the order of `TreeBatch.nodes`. For a network without node states, each tree's h.
        roots: Row of each tree's root, or `None` without node states.
        rows: Row of each node, or `None` without node states.
        memory_by_row: Each node's c, in the order of `by_row`, or `None` unless the network is a Tree-LSTM.
    """

    by_row: Tensor
    roots: Tensor | None = None
    rows: Tensor | None = None
    memory_by_row: Tensor | None = None

    @property
    def root(self) -> Tensor:
        """Each tree's h, with shape `(tree_count, state_dim)`."""
        return self.by_row if self.roots is None else self.by_row.index_select(0, self.roots)

    @property
    def nodes(self) -> Tensor:
        """Each node's h, one tree after another, with shape `(node_count, state_dim)`.

        Raises:
            UsageError: If the network is not a tree network.
        """
        if self.rows is None:
            raise UsageError("This network ignores the trees, so it has no node states. Use states.root.")
        return self.by_row.index_select(0, self.rows)

    @property
    def memory(self) -> Tensor:
        """Each node's c, one tree after another, with shape `(node_count, state_dim)`.

        Raises:
            UsageError: If the network is not a Tree-LSTM.
        """
        if self.rows is None or self.memory_by_row is None:
            raise UsageError("Only a Tree-LSTM has a memory in each node. Use states.root or states.nodes.")
        return self.memory_by_row.index_select(0, self.rows)


class Network(nn.Module):
    """A module that maps a batch of trees and their word vectors to `States`.

    Args:
        dim: Size of a word vector.
        state_dim: Size of a state.

    Raises:
        UsageError: If a size is not between 1 and 16,384.
    """

    name: ClassVar[str]

    def __init__(self, dim: int, state_dim: int) -> None:
        super().__init__()
        self.dim = check_integer("dim", dim, high=MAX_DIM)
        self.state_dim = check_integer("state_dim", state_dim, high=MAX_DIM)

    def forward(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None = None) -> States:
        """Compute the states of a batch.

        Args:
            batch: Result of `batch_trees`.
            inputs: Shape `(word_count, dim)`, with a row for each of `batch.words`. With `words`, only the distinct
                rows are needed, and each is computed once.
            words: Shape `(word_count,)`: the row of `inputs` for each word.

        Returns:
            The states.

        Raises:
            UsageError: If the inputs do not match the batch, or the network does not accept its trees.
        """
        if not isinstance(batch, TreeBatch):
            raise UsageError(f"batch must be the result of batch_trees, not {type(batch).__name__}.")
        if not isinstance(inputs, Tensor):
            raise UsageError(f"inputs must be a tensor, not {type(inputs).__name__}. Use torch.tensor.")
        if inputs.shape[1:] != (self.dim,):
            raise UsageError(f"inputs has shape {tuple(inputs.shape)}, but each word needs a row of {self.dim} values.")
        if torch.compiler.is_compiling():
            return self._trace_states(batch, inputs, words)
        return self._compute_checked_states(batch, inputs, words)

    def _trace_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        """Compute the states under `torch.compile`, which would unroll the steps and recompile for each batch."""
        states: States = torch.compiler.disable(self._compute_checked_states)(batch, inputs, words)
        return states

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        raise NotImplementedError

    def _compute_checked_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        word_count = int(batch.places.max()) + 1
        if len(inputs if words is None else words) != word_count:
            name, tensor = ("inputs", inputs) if words is None else ("words", words)
            raise UsageError(f"{name} has shape {tuple(tensor.shape)}, but the batch has {word_count} words.")
        return self._compute_states(batch, inputs, words)


def check_arity(edges: IndexArray, row_words: IndexArray, arity: int) -> None:
    """Check that a network with a fixed arity accepts a batch.

    Args:
        edges: `TreeBatch.edges`.
        row_words: `TreeBatch.places`.
        arity: Maximum number of children of a node.

    Raises:
        UsageError: If a node has more children, or an inner node has a word.
    """
    child_counts = edges[1:] - edges[:-1]
    max_children = int(child_counts.max())
    has_inner_words = np.any(child_counts[row_words >= 0])
    if has_inner_words or max_children > arity:
        problem = "are dependency trees" if has_inner_words else f"have a node with {max_children} children"
        raise UsageError(
            f"This network has arity {arity}, but the trees {problem}. Use tree.binarized(), or ChildSumTreeLSTM."
        )
