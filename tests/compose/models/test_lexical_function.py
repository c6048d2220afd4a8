"""Learned matrices and tensors."""

import numpy as np
from compsem import compose
from hypothesis import given, settings
from hypothesis import strategies as st
from support.composition import DIM, PAIRS, SPACE, TRIPLES, WORDS, make_random_vectors

SEED = st.integers(0, 2**32)


@settings(max_examples=20)
@given(SEED)
def test_lexical_function_recovers_true_matrices(seed):
    matrices = dict(zip(WORDS[:3], np.random.default_rng(seed).normal(size=(3, DIM, DIM)), strict=True))
    observed = {(word, noun): matrices[word] @ SPACE[noun] for word, noun in PAIRS}
    model = compose.LexicalFunction(SPACE, normalize=False).fit(observed)
    for word, matrix in matrices.items():
        np.testing.assert_allclose(model.matrix(word), matrix, atol=1e-2)
        np.testing.assert_allclose(model.compose(word, "w39"), matrix @ SPACE["w39"], atol=1e-2)


@settings(max_examples=20)
@given(SEED)
def test_tensor_recovers_true_tensors(seed):
    tensors = dict(zip(WORDS[:2], np.random.default_rng(seed).normal(size=(2, DIM, DIM, DIM)), strict=True))
    observed = {
        (subject, verb, object_): tensors[verb] @ SPACE[object_] @ SPACE[subject] for subject, verb, object_ in TRIPLES
    }
    model = compose.Tensor(SPACE, normalize=False).fit(observed)
    for verb, tensor in tensors.items():
        np.testing.assert_allclose(model.tensor(verb), tensor, atol=5e-2)
        np.testing.assert_allclose(model.compose("w30", verb, "w31"), tensor @ SPACE["w31"] @ SPACE["w30"], atol=0.1)


def test_lexical_function_uses_shared_function_for_unseen_word():
    left_matrix, right_matrix = np.random.default_rng(2).normal(size=(2, DIM, DIM))

    def compute_expected(left, right):
        return left_matrix @ SPACE[left] + right_matrix @ SPACE[right]

    observed = {(left, right): compute_expected(left, right) for left in WORDS[:12] for right in WORDS[12:24]}
    model = compose.LexicalFunction(SPACE, normalize=False).fit(observed)
    assert "w39" not in model.functions
    np.testing.assert_allclose(model.compose("w39", "w38"), compute_expected("w39", "w38"), atol=1e-2)


def test_matrix_and_bias_reproduce_compose(caplog):
    model = compose.LexicalFunction(SPACE, normalize=False).fit(make_random_vectors(PAIRS))
    np.testing.assert_allclose(model.matrix("w1") @ SPACE["w9"] + model.bias("w1"), model.compose("w1 w9"), atol=1e-4)
    assert not caplog.text


def test_matrix_warns_for_word_without_examples(caplog):
    compose.LexicalFunction(SPACE, normalize=False).fit(make_random_vectors(PAIRS)).matrix("w20")
    assert "'w20' had no examples" in caplog.text
