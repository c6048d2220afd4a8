"""The Kronecker and relational models against explicit matrices."""

import numpy as np
import pytest
from compsem import compose
from support.composition import NON_NEGATIVE_SPACE, TRIPLES, make_random_vectors


def build_sentence_matrix(model_class, subject, verb, object_):
    if model_class is compose.Relational:
        argument_pairs = [(left, right) for left, middle, right in TRIPLES if middle == verb]
    else:
        argument_pairs = [(verb, verb)]
    verb_matrix = sum(np.outer(*NON_NEGATIVE_SPACE[pair]) for pair in argument_pairs)
    return verb_matrix * np.outer(NON_NEGATIVE_SPACE[subject], NON_NEGATIVE_SPACE[object_])


@pytest.mark.parametrize("model_class", [compose.Kronecker, compose.Relational])
def test_categorical_model_matches_explicit_matrices(model_class):
    model = model_class(NON_NEGATIVE_SPACE, normalize=False).fit(make_random_vectors(TRIPLES))
    first_phrase = ("w5", "w0", "w30")
    second_phrase = ("w30", "w1", "w6")
    first = build_sentence_matrix(model_class, *first_phrase)
    second = build_sentence_matrix(model_class, *second_phrase)
    expected_cosine = (first * second).sum() / np.linalg.norm(first) / np.linalg.norm(second)
    assert model.similarity(first_phrase, second_phrase) == pytest.approx(expected_cosine)
    np.testing.assert_allclose(model.compose(*first_phrase), first.sum(axis=0) + first.sum(axis=1), rtol=1e-5)
