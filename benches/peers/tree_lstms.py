"""The Child-Sum Tree-LSTM in another library, which trains on or labels one batch of prepared trees.

It has 300-d inputs, 150-d states, dropout before a softmax on every node, Adagrad, and sparse updates of the
embeddings. Whatever can be prepared once per tree is prepared outside the timing.
"""

import numpy as np
import torch
from torch import nn

DIM = 300
STATE_DIM = 150
CLASS_COUNT = 5


class PytorchTreeLstm(nn.Module):
    """The Child-Sum network of the package pytorch-tree-lstm."""

    def __init__(self, word_count):
        import treelstm

        super().__init__()
        self.library = treelstm
        self.table = nn.Embedding(word_count, DIM, sparse=True)
        self.head = nn.Linear(STATE_DIM, CLASS_COUNT)
        self.network = treelstm.TreeLSTM(DIM, STATE_DIM)
        self.optimizer = torch.optim.Adagrad(self.parameters(), 0.05)

    def prepare_tree(self, tree, words, labels):
        edges = sorted((int(parent), node) for node, parent in enumerate(tree.parents) if parent >= 0)
        node_order, edge_order = self.library.calculate_evaluation_orders(edges, tree.size)
        node_words = [words[index] if index >= 0 else -1 for index in tree.places]
        return {
            "node_order": torch.tensor(node_order),
            "edge_order": torch.tensor(edge_order),
            "adjacency_list": torch.tensor(edges),
            "features": torch.tensor(list(zip(node_words, labels, strict=True))),
            "root": tree.root,
        }

    def forward(self, batch):
        """Return the states of all nodes, their labels, and the indices of the roots."""
        merged = self.library.batch_tree_input(batch)
        words, labels = merged["features"].unbind(1)
        leaves = (words >= 0).nonzero()[:, 0]
        inputs = torch.zeros(len(words), DIM).index_copy(0, leaves, self.table(words[leaves]))
        states, _ = self.network(inputs, merged["node_order"], merged["adjacency_list"], merged["edge_order"])
        roots = np.cumsum([0, *merged["tree_sizes"][:-1]]) + [tree["root"] for tree in batch]
        return states, labels, roots

    def train_batch(self, batch):
        states, labels, _ = self(batch)
        self.optimizer.zero_grad()
        logits = self.head(nn.functional.dropout(states, 0.5))
        (nn.functional.cross_entropy(logits, labels, reduction="sum") / len(batch)).backward()
        self.optimizer.step()

    @torch.no_grad()
    def predict_batch(self, batch):
        states, _, roots = self(batch)
        return self.head(states[roots]).numpy()
