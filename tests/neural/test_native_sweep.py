"""The sweep in Rust against the PyTorch cells, and under `torch.compile`."""

import copy
import dataclasses

import compsem as cs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.strategies import binary_trees, dependency_trees, ragged_trees

torch = pytest.importorskip("torch")
from compsem import neural  # noqa: E402
from compsem.neural.networks import sweep_threads  # noqa: E402
from compsem.runtime.threads import limit_torch_threads  # noqa: E402
from torch._dynamo.testing import CompileCounterWithBackend  # noqa: E402

NETWORK_FACTORIES = {
    "nary": neural.NaryTreeLSTM,
    "3-ary": lambda dim, state_dim: neural.NaryTreeLSTM(dim, state_dim, 3),
    "tanh": neural.RecursiveNetwork,
    "childsum": neural.ChildSumTreeLSTM,
}
TREE_STRATEGIES = {
    "nary": binary_trees(),
    "3-ary": binary_trees() | ragged_trees(),
    "tanh": binary_trees(),
    "childsum": binary_trees() | dependency_trees() | ragged_trees(),
}


def create_chain(word_count):
    return cs.Tree.from_transitions(["a"] * word_count, "S" + "SR" * (word_count - 1))


def compute_results(network, batch, inputs, words, output_names=("nodes", "memory")):
    """Return some states, and the gradients of a fixed weighted sum of them."""
    inputs = inputs.to(network.weight.dtype).detach().requires_grad_()
    states = network(batch, inputs, words)
    outputs = torch.cat([getattr(states, name) for name in (["nodes"] if network.name == "tanh" else output_names)])
    weights = torch.randn(outputs.shape, generator=torch.Generator().manual_seed(0))
    gradients = torch.autograd.grad((outputs * weights).sum(), [inputs, *network.parameters()], materialize_grads=True)
    return [tensor.detach().float() for tensor in (outputs, *gradients)]


def create_large_case(name):
    """Return a network and its arguments, with several blocks of inputs and several steps of one height."""
    torch.manual_seed(0)
    trees = [create_chain(2 + index % 5) for index in range(200)]
    trees += [cs.Tree.from_transitions(list("abcd"), "SSRSSRR")] * 20
    if name == "childsum":
        trees += [cs.Tree.from_heads(list("edca"), [1, None, 3, 1])] * 50
    batch = cs.batch_trees(trees)
    return NETWORK_FACTORIES[name](21, 19), batch, torch.randn(400, 21), torch.randint(400, [len(batch.words)])


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
@settings(max_examples=30)
@given(data=st.data())
def test_sweep_matches_cells(name, data):
    torch.manual_seed(0)
    network = NETWORK_FACTORIES[name](data.draw(st.integers(1, 40)), data.draw(st.integers(1, 40)))
    batch = cs.batch_trees(data.draw(st.lists(TREE_STRATEGIES[name], min_size=1, max_size=5)))
    word_count = len(batch.words)
    words = data.draw(st.sampled_from([None, torch.randint(6, [word_count], dtype=torch.int32)]))
    inputs = torch.randn(network.dim, word_count if words is None else 6).t()
    output_names = data.draw(st.sampled_from([["root"], ["memory"], ["nodes", "memory"]]))

    actual = compute_results(network, batch, inputs, words, output_names)
    expected = compute_results(copy.deepcopy(network).double(), batch, inputs, words, output_names)
    torch.testing.assert_close(actual, expected, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_sweep_matches_cells_on_large_batch(name):
    network, *arguments = create_large_case(name)
    expected = compute_results(copy.deepcopy(network).double(), *arguments)
    torch.testing.assert_close(compute_results(network, *arguments), expected, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_sweep_does_not_depend_on_thread_count(name, monkeypatch):
    monkeypatch.setattr(sweep_threads, "_MIN_THREAD_MULTIPLICATIONS", 1)
    case = create_large_case(name)
    with limit_torch_threads(1):
        expected = compute_results(*case)
    with limit_torch_threads(5):
        actual = compute_results(*case)
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_sweep_gives_same_values_with_fewer_gradients(name):
    network, batch, inputs, words = create_large_case(name)
    expected = network(batch, inputs.clone().requires_grad_(), words).nodes
    with torch.inference_mode():
        assert torch.equal(network(batch, inputs, words).nodes, expected)
    actual_gradient = torch.autograd.grad(network(batch, inputs, words).nodes.sum(), network.word_weight)
    torch.testing.assert_close(actual_gradient, torch.autograd.grad(expected.sum(), network.word_weight))


def test_sweep_propagates_nan_within_its_tree_only():
    inputs = torch.ones(4, 3)
    inputs[0, 0] = torch.nan
    roots = neural.NaryTreeLSTM(3, 4)(cs.batch_trees([create_chain(2)] * 2), inputs).root
    assert roots.isnan().tolist() == [[True] * 4, [False] * 4]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (torch.tensor([0, 2]), "words has the index 2, but inputs has 2 rows"),
        (torch.tensor([-1, 0]), "words has the index -1"),
        (torch.tensor([0.0, 1.0]), "int32 or int64"),
        (torch.tensor([0]), "the batch has 2 words"),
    ],
)
def test_sweep_rejects_invalid_words(words, message):
    with pytest.raises(cs.UsageError, match=message):
        neural.NaryTreeLSTM(3, 4)(cs.batch_trees([create_chain(2)]), torch.ones(2, 3), words)


def test_sweep_rejects_damaged_batch_and_parameters():
    batch = cs.batch_trees([create_chain(3)])
    network = neural.NaryTreeLSTM(3, 4)
    with pytest.raises(cs.UsageError, match="batch_trees"):
        network(dataclasses.replace(batch, children=batch.children + 9), torch.ones(3, 3))
    network.bias = torch.nn.Parameter(torch.ones(7))
    with pytest.raises(cs.UsageError, match="shapes of the network's parameters"):
        network(batch, torch.ones(3, 3))


@pytest.mark.parametrize(("name", "dtype"), [("nary", "float32"), ("childsum", "float32"), ("nary", "float64")])
def test_compile_does_not_recompile_for_each_batch(name, dtype):
    torch.compiler.reset()
    network = NETWORK_FACTORIES[name](3, 4).to(getattr(torch, dtype))
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(network, backend=counter, fullgraph=dtype == "float32", dynamic=True)
    frame_counts = []
    for size in (5, 6, 9, 12):
        batch = cs.batch_trees([create_chain(size)] * size)
        arguments = (batch, torch.randn(size**2, 3), None)
        torch.testing.assert_close(compute_results(compiled, *arguments), compute_results(network, *arguments))
        frame_counts.append(counter.frame_count)
    assert frame_counts == [frame_counts[0]] * 4


def test_compile_traces_a_task_model_as_one_graph(classifier, reviews):
    torch.compiler.reset()
    model = copy.deepcopy(classifier).train()
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(model, backend=counter, fullgraph=True)
    examples = model.encode(reviews[:60])
    frame_counts = []
    for size in (2, 30, 45, 60):
        batch = model.collate(examples[:size])
        model.compute_loss(compiled(batch), batch).backward()
        frame_counts.append(counter.frame_count)
    assert frame_counts == [1, 2, 2, 2]
