"""The networks that ignore tree structure."""

import compsem as cs
import pytest

torch = pytest.importorskip("torch")

DIM = 3


@pytest.mark.parametrize("name", ["bow", "cbow", "deep-cbow", "rnn", "lstm", "bilstm"])
def test_baseline_is_independent_of_batch_and_only_bags_ignore_order(name):
    network = cs.neural.NETWORKS[name](DIM)
    lengths = [2, 5, 1]
    trees = [cs.Tree.from_transitions(["a"] * length, "S" + "SR" * (length - 1)) for length in lengths]
    inputs = torch.randn(sum(lengths), DIM)
    single_roots = []
    for tree, tree_inputs in zip(trees, inputs.split(lengths), strict=True):
        single_roots.append(network(cs.batch_trees([tree]), tree_inputs).root)
    torch.testing.assert_close(network(cs.batch_trees(trees), inputs).root, torch.cat(single_roots))
    reversed_root = network(cs.batch_trees(trees[:1]), inputs[:2].flip(0)).root
    assert torch.allclose(reversed_root, single_roots[0], atol=1e-6) == name.endswith("bow")
