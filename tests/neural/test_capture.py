"""Padded batches against plain ones, and captured steps against eager ones."""

import copy
import dataclasses
from concurrent.futures import ThreadPoolExecutor

import compsem as cs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.strategies import binary_trees, dependency_trees

torch = pytest.importorskip("torch")
from compsem.neural.capture import graphs  # noqa: E402
from compsem.neural.capture.capacity import Capacity, derive_capacity, fit_capacity  # noqa: E402
from compsem.neural.capture.padding import StaticBatch, pad_batch  # noqa: E402
from compsem.neural.config import Settings, Task  # noqa: E402
from compsem.neural.data.collation import Collator, EncodedExample  # noqa: E402
from compsem.neural.data.example_reader import ExampleReader  # noqa: E402
from compsem.neural.preparation import prepare_model  # noqa: E402
from compsem.neural.tasks.captured_inference import get_captured_inference  # noqa: E402
from compsem.neural.trainer import Trainer  # noqa: E402
from support.graph_emulation import EmulatedRecorder  # noqa: E402

UNARY_TREES = st.just(cs.Tree.from_brackets("((a b) ((c)))", labelled=False))
TREE_STRATEGIES = {
    "nary": binary_trees() | UNARY_TREES,
    "tanh": binary_trees(),
    "childsum": binary_trees() | dependency_trees() | UNARY_TREES,
}


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request, monkeypatch):
    """A device with graphs. On the CPU they are emulated."""
    if request.param == "cpu":
        monkeypatch.setattr(graphs, "create_recorder", lambda device: EmulatedRecorder())
    return request.param


def collate_trees(trees):
    examples = []
    for tree in trees:
        embedding_rows = np.array(["_abcde".index(word) for word in tree.words])
        examples.append(EncodedExample((tree,), embedding_rows, np.arange(tree.size) % 3))
    return Collator(has_node_targets=True)(examples)


def prepare_untrained(rows, device, task=Task.SENTIMENT, **options):
    options = {"dim": 6, "state_dim": 4, "batch_size": 8, "dropout": 0} | options
    examples = ExampleReader().read_examples(rows, task)
    model, (encoded,) = prepare_model(task, [examples], Settings(**options), device=device)
    return model, encoded


def build_chain(word_count, word="it"):
    tree = cs.Tree.from_transitions([word] * word_count, "S" + "SR" * (word_count - 1))
    return dataclasses.replace(tree, labels=["3"] * tree.size)


def train_eagerly(model, examples):
    trainer = Trainer(model)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graphs, "create_recorder", lambda device: None)
        return trainer.train_epoch(examples, 1)


def assert_same_weights(actual, expected):
    torch.testing.assert_close(actual.get_weights(), expected.get_weights(), atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("name", TREE_STRATEGIES)
@settings(max_examples=25, deadline=None)
@given(data=st.data())
def test_padded_batch_has_the_states_and_gradients_of_the_plain_one(name, data):
    network = Settings(name, state_dim=3).network(3).double()
    table = torch.randn(6, 3, dtype=torch.float64, requires_grad=True)
    batch = collate_trees(data.draw(st.lists(TREE_STRATEGIES[name], min_size=1, max_size=4)))
    # Narrow steps make rows wait for later ones.
    row_counts = tuple(data.draw(st.lists(st.integers(1, 4), min_size=4, max_size=4))) * 10
    edge_counts = tuple(network.arity * count if network.arity else 7 + count for count in row_counts)
    capacity = Capacity(5, 7, 36, row_counts, edge_counts, network.arity, network.arity is None, step_multiple=3)
    static_batch = StaticBatch(pad_batch(batch, capacity, has_node_targets=True), torch.device("cpu"))

    def compute_gradients(states, targets):
        loss = torch.nn.functional.cross_entropy(states.by_row, targets, reduction="sum")
        return torch.autograd.grad(loss, [table, *network.parameters()], materialize_grads=True)

    expected = network(batch.trees, table[batch.embedding_rows], batch.word_indices)
    actual = network.run_schedule(static_batch.schedule, table[static_batch.indices.embedding_rows])
    torch.testing.assert_close(actual.nodes[: len(expected.nodes)], expected.nodes)
    torch.testing.assert_close(actual.root[: len(expected.root)], expected.root)
    actual_gradients = compute_gradients(actual, static_batch.indices.targets)
    torch.testing.assert_close(actual_gradients, compute_gradients(expected, batch.targets))


@given(st.lists(binary_trees(), min_size=1, max_size=7))
def test_fitted_and_derived_capacities_hold_the_batch(trees):
    batch = collate_trees(trees)
    assert pad_batch(batch, fit_capacity([batch], 2), has_node_targets=True) is not None
    assert pad_batch(batch, derive_capacity(len(batch.word_indices), 2), has_node_targets=True) is not None


@pytest.mark.parametrize(
    "change",
    [
        {"tree_count": 1},
        {"input_count": 1},
        {"leaf_count": 5},
        {"step_row_counts": (8,), "step_edge_counts": (16,)},
        {"arity": 1},
    ],
)
def test_pad_batch_returns_none_beyond_capacity(change):
    batch = collate_trees([build_chain(3, "a"), build_chain(3, "b")])
    assert pad_batch(batch, dataclasses.replace(fit_capacity([batch], 2), **change), has_node_targets=True) is None


@pytest.mark.parametrize(
    "options",
    [
        {"model": "nary"},
        {"model": "childsum", "class_weight": "balanced"},
        {"model": "tanh", "nodes": False, "embedding_rate": 0},
    ],
)
def test_captured_epoch_equals_eager_epoch(reviews, device, options):
    # The last batch is smaller, and the long chain needs a second graph.
    model, examples = prepare_untrained([*reviews[:28], build_chain(7)], device, **options)
    eager_model = copy.deepcopy(model)
    trainer = Trainer(model)
    assert trainer.train_epoch(examples, 1) == pytest.approx(train_eagerly(eager_model, examples), 1e-4)
    assert trainer.captured.replay_count == 4
    assert_same_weights(model, eager_model)


def test_captured_epoch_of_rated_pairs_equals_eager_epoch(reviews, device):
    pairs = [(reviews[index], reviews[index + 1], index % 5) for index in range(11)]
    model, examples = prepare_untrained(pairs, device, Task.RELATEDNESS)
    eager_model = copy.deepcopy(model)
    trainer = Trainer(model)
    assert trainer.train_epoch(examples, 1) == pytest.approx(train_eagerly(eager_model, examples), 1e-4)
    assert trainer.captured.replay_count == 2
    assert_same_weights(model, eager_model)


def test_batch_beyond_capacity_trains_eagerly(reviews, device):
    model, examples = prepare_untrained([*reviews[:15], build_chain(70)], device)
    eager_model = copy.deepcopy(model)
    trainer = Trainer(model)
    trainer.train_epoch(examples, 1)
    train_eagerly(eager_model, examples)
    assert trainer.captured.replay_count == 1
    assert_same_weights(model, eager_model)


def test_captured_dropout_changes_with_each_step_and_follows_the_seed(reviews, device):
    model, examples = prepare_untrained(reviews[:8], device, dropout=0.5, rate=1e-9, embedding_rate=0)
    trainer = Trainer(model)
    trainer.train_epoch(examples, 1)

    def compute_losses():
        trainer.step.generator.manual_seed(1)
        return [float(trainer.train_step(examples)) for _ in range(2)]

    losses = compute_losses()
    assert losses[0] != pytest.approx(losses[1])
    assert compute_losses() == pytest.approx(losses)
    assert trainer.captured.replay_count == 5


class TruncatingRecorder(EmulatedRecorder):
    """Its graphs omit the second half of their operators."""

    def record(self, function):
        graph = super().record(function)
        calls = graph.replay.__self__.calls
        del calls[len(calls) // 2 :]
        return graph


class FailingRecorder:
    def record(self, function):
        function()
        raise RuntimeError("CUDA error: operation not permitted when stream is capturing")


@pytest.mark.parametrize("recorder", [TruncatingRecorder(), FailingRecorder()])
def test_faulty_graph_warns_once_and_changes_no_result(reviews, recorder, monkeypatch, caplog):
    model, examples = prepare_untrained(reviews[:24], "cpu")
    eager_model = copy.deepcopy(model)
    train_eagerly(eager_model, examples)
    expected_vectors = eager_model.vectors(reviews[:3])
    monkeypatch.setattr(graphs, "create_recorder", lambda device: recorder)
    Trainer(model).train_epoch(examples, 1)
    np.testing.assert_equal(model.copy_weights(), eager_model.copy_weights())
    for _ in range(4):
        np.testing.assert_equal(model.vectors(reviews[:3]), expected_vectors)
    assert caplog.text.count("Training continues without CUDA graphs") == 1
    assert caplog.text.count("Prediction continues without CUDA graphs") == 1


@pytest.mark.parametrize("name", ["nary", "childsum"])
def test_captured_prediction_follows_the_batch_and_the_weights(reviews, device, name):
    model, _ = prepare_untrained(reviews[:20], device, model=name)
    for start in range(0, 20, 4):
        trees = reviews[start : start + start % 3 + 1]
        with torch.no_grad():
            model.network.weight.mul_(1.5)
        # Another thread runs eagerly.
        with ThreadPoolExecutor(1) as executor:
            expected = executor.submit(model.predict, trees).result()
        for prediction, expected_prediction in zip(model.predict(trees), expected, strict=True):
            assert prediction.confidences == pytest.approx(expected_prediction.confidences, abs=1e-5)
    assert get_captured_inference(model).replay_count == 3


def test_captured_prediction_is_dropped_when_weights_move(reviews, device):
    model, _ = prepare_untrained(reviews[:20], device)
    inference = get_captured_inference(model)
    assert get_captured_inference(model) is inference
    model.network.weight = torch.nn.Parameter(model.network.weight.detach().clone())
    assert get_captured_inference(model) is not inference
