"""The batched tree networks against plain recursive ones."""

import compsem as cs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.strategies import binary_trees, dependency_trees, ragged_trees

torch = pytest.importorskip("torch")
from compsem import neural  # noqa: E402

DIM = 3
STATE_DIM = 4
VOCABULARY = "abcde"
NETWORK_FACTORIES = {
    "nary": lambda: neural.NaryTreeLSTM(DIM, STATE_DIM),
    "3-ary": lambda: neural.NaryTreeLSTM(DIM, STATE_DIM, 3),
    "tanh": lambda: neural.RecursiveNetwork(DIM, STATE_DIM),
    "childsum": lambda: neural.ChildSumTreeLSTM(DIM, STATE_DIM),
}
TREE_STRATEGIES = {
    "nary": binary_trees(),
    "3-ary": binary_trees() | ragged_trees(),
    "tanh": binary_trees(),
    "childsum": binary_trees() | dependency_trees() | ragged_trees(),
}
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def compute_reference_node(network, word_vector, child_states):
    """Compute one node's h and c as the papers write them."""
    x = word_vector if word_vector is not None else network.weight.new_zeros(network.dim)
    zero = x.new_zeros(network.state_dim)
    child_hidden = [hidden for hidden, _ in child_states]
    gates = x @ network.word_weight + network.word_bias
    forget_gates = []
    if network.name == "childsum":
        gates = gates + sum(child_hidden, zero) @ network.weight
        word_term = x @ network.forget_word_weight + network.forget_bias
        forget_gates = [word_term + hidden @ network.forget_weight for hidden in child_hidden]
    elif child_states:
        padding = [zero] * (network.arity - len(child_states))
        gates = torch.cat(child_hidden + padding) @ network.weight + network.bias
        forget_gates = gates.split(network.state_dim)[3:]
    if network.name == "tanh":
        return gates.tanh(), zero
    i, o, u = gates.split(network.state_dim)[:3]
    memory = i.sigmoid() * u.tanh()
    for forget_gate, (_, child_memory) in zip(forget_gates, child_states, strict=False):
        memory = memory + forget_gate.sigmoid() * child_memory
    return o.sigmoid() * memory.tanh(), memory


def compute_reference_tree(network, tree, inputs):
    children = tree.children()
    states = [None] * tree.size

    def visit_node(node):
        word_vector = inputs[tree.places[node]] if tree.places[node] >= 0 else None
        states[node] = compute_reference_node(network, word_vector, [visit_node(child) for child in children[node]])
        return states[node]

    visit_node(tree.root)
    return states


def get_word_rows(words):
    return [VOCABULARY.index(word) for word in words]


def assert_matches_reference(network, trees, table, tolerance):
    batch = cs.batch_trees(trees)
    states = network(batch, table, torch.tensor(get_word_rows(batch.words), device=table.device))
    node_states = []
    for tree in trees:
        node_states += compute_reference_tree(network, tree, table[get_word_rows(tree.words)])
    expected = torch.stack([torch.stack(column) for column in zip(*node_states, strict=True)])
    if network.name == "tanh":
        actual = states.nodes[None]
        expected = expected[:1]
    else:
        actual = torch.stack([states.nodes, states.memory])
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)

    weights = torch.randn_like(actual)
    variables = [table, *network.parameters()]
    actual_gradients = torch.autograd.grad((actual * weights).sum(), variables, materialize_grads=True)
    expected_gradients = torch.autograd.grad((expected * weights).sum(), variables, materialize_grads=True)
    torch.testing.assert_close(actual_gradients, expected_gradients, atol=tolerance, rtol=tolerance)
    return states


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", NETWORK_FACTORIES)
@settings(max_examples=30)
@given(data=st.data())
def test_forward_matches_recursion_and_single_trees(name, device, data):
    network = NETWORK_FACTORIES[name]().to(device, torch.float64)
    trees = data.draw(st.lists(TREE_STRATEGIES[name], min_size=1, max_size=4))
    table = torch.randn(5, DIM, dtype=torch.float64, device=device, requires_grad=True)
    states = assert_matches_reference(network, trees, table, 1e-9)
    for tree, root in zip(trees, states.root, strict=True):
        single = network(cs.batch_trees([tree]), table[get_word_rows(tree.words)])
        torch.testing.assert_close(single.root[0], root)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_forward_matches_recursion_on_wide_levels(name, dtype):
    trees = [cs.Tree.from_transitions(list("abcde"), "SSRSSRSRR")] * 75
    if name == "childsum":
        trees += [cs.Tree.from_heads(list("edca"), [1, None, 3, 1])] * 70
    network = NETWORK_FACTORIES[name]().to(dtype)
    table = torch.randn(5, DIM, dtype=dtype, requires_grad=True)
    assert_matches_reference(network, trees, table, 2e-3)


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_backward_passes_gradcheck_after_two_forward_passes(name):
    network = NETWORK_FACTORIES[name]().double()
    first_batch = cs.batch_trees([cs.Tree.from_transitions(list("abc"), "SSSRR")])
    dependency_tree = cs.Tree.from_heads(list("abc"), [1, None, 1])
    second_batch = cs.batch_trees([dependency_tree if name == "childsum" else dependency_tree.binarized()])
    names, weights = zip(*network.named_parameters(), strict=True)

    def multiply_roots(inputs, *weights):
        parameters = dict(zip(names, weights, strict=True))
        first = torch.func.functional_call(network, parameters, (first_batch, inputs))
        second = torch.func.functional_call(network, parameters, (second_batch, inputs))
        return first.root * second.root

    inputs = torch.randn(3, DIM, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(multiply_roots, [inputs, *weights])


@pytest.mark.parametrize("name", NETWORK_FACTORIES)
def test_second_derivatives_raise(name):
    network = NETWORK_FACTORIES[name]()
    batch = cs.batch_trees([cs.Tree.from_transitions(list("abc"), "SSSRR")])
    inputs = torch.randn(3, DIM, requires_grad=True)

    def compute_output(inputs):
        return network(batch, inputs).root.sum()

    with pytest.raises(cs.UsageError, match="first derivatives only"):
        torch.autograd.functional.hessian(compute_output, inputs)
    variables = [inputs, network.word_bias, network.weight]
    gradients = torch.autograd.grad(compute_output(inputs), variables, create_graph=True)
    torch.testing.assert_close(gradients, torch.autograd.grad(compute_output(inputs), variables))
    for gradient in gradients:
        for variable in variables:
            with pytest.raises(cs.UsageError, match="first derivatives only"):
                torch.autograd.grad(gradient.square().sum(), variable, allow_unused=True, retain_graph=True)


@pytest.mark.parametrize("name", ["nary", "childsum"])
def test_autocast_bf16_is_close_to_float32(name):
    network = NETWORK_FACTORIES[name]()
    batch = cs.batch_trees([cs.Tree.from_transitions(list("abc"), "SSRSR")] * 40)
    inputs = torch.randn(120, DIM)
    expected = network(batch, inputs).root
    with torch.autocast("cpu", torch.bfloat16):
        actual = network(batch, inputs).root
    assert not torch.equal(actual, expected)
    torch.testing.assert_close(actual, expected, atol=0.01, rtol=0.02)
    actual_gradient = torch.autograd.grad(actual.mean(), network.weight)
    expected_gradient = torch.autograd.grad(expected.mean(), network.weight)
    torch.testing.assert_close(actual_gradient, expected_gradient, atol=0.01, rtol=0.02)


def test_forward_accepts_deep_trees_from_forked_workers(cases):
    trees = cs.read_trees(cases / "trees_deep.txt") + cs.read_trees(cases / "trees_sentiment.txt")
    network = neural.NaryTreeLSTM(DIM, STATE_DIM)
    loader = torch.utils.data.DataLoader(
        [tree.binarized() for tree in trees],
        2,
        collate_fn=cs.batch_trees,
        num_workers=2,
        multiprocessing_context="fork",
    )
    roots = torch.cat([network(batch, torch.ones(len(batch.words), DIM)).root for batch in loader])
    roots.sum().backward()
    assert roots.shape == (4, STATE_DIM)
    assert network.weight.grad.isfinite().all()


def test_forward_rejects_mismatched_trees_and_inputs():
    batch = cs.batch_trees([cs.Tree.from_heads(["a", "b"], [None, 0])])
    with pytest.raises(cs.UsageError, match="binarized"):
        neural.NaryTreeLSTM(DIM, STATE_DIM)(batch, torch.ones(2, DIM))
    with pytest.raises(cs.UsageError, match="2 words"):
        neural.ChildSumTreeLSTM(DIM, STATE_DIM)(batch, torch.ones(3, DIM))
    with pytest.raises(cs.UsageError, match="must be a tensor"):
        neural.ChildSumTreeLSTM(DIM, STATE_DIM)(batch, torch.ones(2, DIM).numpy())
