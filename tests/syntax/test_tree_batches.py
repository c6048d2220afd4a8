"""Batches of trees."""

import compsem as cs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import binary_trees, dependency_trees


@given(st.lists(binary_trees() | dependency_trees(), min_size=1, max_size=5))
def test_batch_trees_schedules_children_before_parents(trees):
    expected_edges = []
    expected_roots = []
    node_count = 0
    for tree in trees:
        for node, parent in enumerate(tree.parents):
            if parent >= 0:
                expected_edges.append((node_count + node, node_count + parent))
        expected_roots.append(node_count + tree.root)
        node_count += tree.size

    batch = cs.batch_trees(trees)
    assert sorted(zip(batch.nodes[batch.children], batch.nodes[batch.parents], strict=True)) == expected_edges
    assert batch.nodes[batch.roots].tolist() == expected_roots
    row_levels = np.searchsorted(batch.levels, np.arange(node_count), "right")
    assert (row_levels[batch.children] < row_levels[batch.parents]).all()


def test_transition_matrix_pads_shorter_trees():
    trees = [cs.Tree.from_brackets(text, labelled=False) for text in ("(I (loved (this movie)))", "(It (was boring))")]
    assert [tree.transitions for tree in trees] == ["SSSSRRR", "SSSRR"]
    assert cs.batch_trees(trees).transition_matrix().T.tolist() == [[0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 2, 2]]


def test_tree_batch_moves_its_tensors_and_keeps_its_arrays():
    pytest.importorskip("torch")
    batch = cs.batch_trees([cs.Tree.from_transitions(["a", "b", "c"], "SSSRR"), cs.Tree.from_heads(["d"], [None])])
    assert batch.device.type == "cpu"
    assert batch.tensors.children.tolist() == batch.children.tolist()
    assert batch.tensors.row_words.tolist() == [0, 1, 2, 3, 4, 4]
    moved = batch.to("meta")
    assert all(tensor.is_meta for tensor in moved.tensors)
    assert moved.roots is batch.roots
    assert moved.to("meta").index_buffer is moved.index_buffer


def test_data_loader_pins_a_tree_batch(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor.to("meta"))
    batch = cs.batch_trees([cs.Tree.from_transitions(["a", "b"], "SSR")])
    assert torch.utils.data._utils.pin_memory.pin_memory(batch).device.type == "meta"
