"""Encoded examples, and their collation into a batch of tensors."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from compsem.encoders.sentences import WordStates
from compsem.neural.networks.embeddings import UNKNOWN_ROW
from compsem.numerics.arrays import IndexArray
from compsem.runtime.devices import transfer_tensor
from compsem.syntax.batch import TreeBatch, batch_trees
from compsem.syntax.tree import Tree

IGNORED_TARGET = -100
NO_TARGETS = np.empty(0, np.int64)


class EncodedExample(NamedTuple):
    """An example as indices. A list of these serves as a `DataLoader`'s data set.

    Attributes:
        trees: One tree, or two for a pair.
        embedding_rows: Row of the embeddings for each word of the trees.
        targets: Integer targets of the loss: one per node, or one for the example. Empty without a label.
        gold: Class index or rating of the whole example, for evaluation.
        word_states: An encoder's state of each word, which replaces its embedding. `None` without an encoder.
    """

    trees: tuple[Tree, ...]
    embedding_rows: IndexArray
    targets: IndexArray = NO_TARGETS
    gold: float = 0
    word_states: WordStates | None = None

    def find_unknown_words(self) -> list[int]:
        """Return the indices of the words without a vector. An encoder has one for every word."""
        return np.flatnonzero(self.embedding_rows == UNKNOWN_ROW).tolist() if self.word_states is None else []


@dataclass(frozen=True)
class ExampleBatch:
    """The input of a task model's `forward`.

    Attributes:
        trees: The trees of all examples, in order.
        embedding_rows: The distinct rows of the embeddings that the batch uses, with shape `(distinct_count,)`.
        word_indices: Index into `embedding_rows` for each of `trees.words`, with shape `(word_count,)`.
        targets: Target for each row of the model's logits. -100 marks a node without a label.
        word_states: An encoder's states, which replace the vectors of `embedding_rows`. `None` without an encoder.
    """

    trees: TreeBatch
    embedding_rows: Tensor
    word_indices: Tensor
    targets: Tensor
    word_states: Tensor | None = None

    def to(self, device: torch.device | str, non_blocking: bool = True) -> "ExampleBatch":
        """Return the batch on `device`. With `non_blocking`, copies to a CUDA GPU do not synchronize."""
        if self.targets.device == torch.device(device):
            return self
        transfer = functools.partial(transfer_tensor, device=device, non_blocking=non_blocking)
        return self._convert_tensors(self.trees.to(device, non_blocking), transfer)

    def pin_memory(self) -> "ExampleBatch":
        """Return the batch in page-locked memory. `DataLoader(pin_memory=True)` calls this."""
        return self._convert_tensors(self.trees.pin_memory(), Tensor.pin_memory)

    def _convert_tensors(self, trees: TreeBatch, convert: Callable[[Tensor], Tensor]) -> "ExampleBatch":
        return ExampleBatch(
            trees=trees,
            embedding_rows=convert(self.embedding_rows),
            word_indices=convert(self.word_indices),
            targets=convert(self.targets),
            word_states=None if self.word_states is None else convert(self.word_states),
        )


@dataclass(frozen=True)
class Collator:
    """A picklable `collate_fn` from encoded examples to an `ExampleBatch` on the CPU.

    Attributes:
        has_node_targets: Whether there is a target per node. These are reordered to the rows of the schedule.
    """

    has_node_targets: bool = False

    def __call__(self, examples: Sequence[EncodedExample]) -> ExampleBatch:
        """Collate at least one example."""
        trees = batch_trees([tree for example in examples for tree in example.trees])
        word_rows = np.concatenate([example.embedding_rows for example in examples])
        targets = np.concatenate([example.targets for example in examples])
        if self.has_node_targets and len(targets):
            targets = targets[trees.nodes]
        example_states = [example.word_states for example in examples if example.word_states is not None]
        if example_states:
            input_rows, word_indices = word_rows, np.arange(len(word_rows))
        else:
            input_rows, word_indices = np.unique(word_rows, return_inverse=True)
        return ExampleBatch(
            trees=trees,
            embedding_rows=torch.from_numpy(input_rows),
            word_indices=torch.from_numpy(word_indices),
            targets=torch.from_numpy(targets),
            word_states=torch.from_numpy(np.concatenate(example_states)) if example_states else None,
        )
