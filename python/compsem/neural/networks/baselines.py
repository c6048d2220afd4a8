"""Networks that ignore tree structure and read only the words."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from compsem.neural.networks.base import Network, States
from compsem.neural.networks.device_schedule import upload_indices
from compsem.numerics.arrays import IndexArray
from compsem.syntax.batch import TreeBatch


def _count_words(batch: TreeBatch) -> IndexArray:
    return np.array([len(tree.words) for tree in batch.trees], np.int64)


def _sum_inputs(batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> Tensor:
    """Return the sum of each tree's word vectors, with shape `(tree_count, dim)`."""
    (tree_indices,) = upload_indices([np.repeat(np.arange(len(batch)), _count_words(batch))], inputs.device)
    word_vectors = inputs if words is None else inputs.index_select(0, words)
    return inputs.new_zeros(len(batch), inputs.shape[1]).index_add(0, tree_indices, word_vectors)


class CBOW(Network):
    """Continuous bag of words: the sum of the inputs.

    Args:
        dim: Size of a word vector, and of the state.
    """

    name = "cbow"

    def __init__(self, dim: int = 300) -> None:
        super().__init__(dim, dim)

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        return States(_sum_inputs(batch, inputs, words))


class BOW(CBOW):
    """Bag of words: the sum of inputs that hold a score for each class, plus a bias. Its state is the logits.

    Args:
        dim: Number of classes.
    """

    name = "bow"

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.bias = nn.Parameter(torch.zeros(dim))

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        return States(_sum_inputs(batch, inputs, words) + self.bias)


class DeepCBOW(Network):
    """Two tanh layers over the sum of the inputs.

    Args:
        dim: Size of a word vector.
        state_dim: Size of both layers.
    """

    name = "deep-cbow"

    def __init__(self, dim: int = 300, state_dim: int = 150) -> None:
        super().__init__(dim, state_dim)
        self.layers = nn.Sequential(nn.Linear(dim, state_dim), nn.Tanh(), nn.Linear(state_dim, state_dim), nn.Tanh())

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        return States(self.layers(_sum_inputs(batch, inputs, words)))


class _RecurrentNetwork(Network):
    layer_type: ClassVar[type[nn.RNN | nn.LSTM]]
    direction_count: ClassVar[int] = 1

    def __init__(self, dim: int = 300, state_dim: int = 150) -> None:
        super().__init__(dim, self.direction_count * state_dim)
        self.layers = nn.ModuleList(self.layer_type(dim, state_dim) for _ in range(self.direction_count))

    def _compute_states(self, batch: TreeBatch, inputs: Tensor, words: Tensor | None) -> States:
        lengths = _count_words(batch)
        ends = np.cumsum(lengths)
        # A short sentence is padded with its last word, and its state is read before that. Packing would be slower.
        positions = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)  # (max_length, tree_count)
        word_orders = [(ends - lengths + positions).ravel()]
        if self.direction_count == 2:
            word_orders.append((ends - 1 - positions).ravel())
        final_indices = (lengths - 1) * len(batch) + np.arange(len(batch))
        final_rows, *direction_words = upload_indices([final_indices, *word_orders], inputs.device)

        final_states = []
        for layer, word_indices in zip(self.layers, direction_words, strict=True):
            input_rows = word_indices if words is None else words.index_select(0, word_indices)
            outputs, _ = layer(inputs.index_select(0, input_rows).view(-1, len(batch), self.dim))
            final_states.append(outputs.flatten(0, 1).index_select(0, final_rows))
        return States(torch.cat(final_states, 1))


class ElmanRNN(_RecurrentNetwork):
    """The state h = tanh(W x + U h + b) after the last word (Elman 1990).

    Args:
        dim: Size of a word vector.
        state_dim: Size of the state.
    """

    name = "rnn"
    layer_type = nn.RNN


class LSTM(_RecurrentNetwork):
    """The h of an LSTM after the last word (Hochreiter and Schmidhuber 1997).

    Args:
        dim: Size of a word vector.
        state_dim: Size of the state.
    """

    name = "lstm"
    layer_type = nn.LSTM


class BiLSTM(_RecurrentNetwork):
    """The final h of a forward and a backward LSTM, concatenated.

    Args:
        dim: Size of a word vector.
        state_dim: Size of each direction's state. The output has twice this size.
    """

    name = "bilstm"
    layer_type = nn.LSTM
    direction_count = 2
