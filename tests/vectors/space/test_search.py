import pickle

import compsem as cs
import numpy as np
import pytest
import scipy.sparse
from compsem.vectors.space import search
from hypothesis import given, settings
from hypothesis import strategies as st


def make_random_space(words, dim, seed, sparse):
    vectors = np.random.default_rng(seed).standard_normal((words, dim))
    space = cs.Space([f"w{row}" for row in range(words)], scipy.sparse.csr_array(vectors) if sparse else vectors)
    return space, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def assert_ranks(ranking, scores, excluded, k):
    """Assert that `ranking` holds the best `k` scores, up to ties within rounding."""
    best = np.sort(np.delete(scores, excluded))[::-1][:k]
    ids = [int(word[1:]) for word, _ in ranking]
    np.testing.assert_allclose([score for _, score in ranking], best, rtol=2e-3, atol=1e-5)
    np.testing.assert_allclose(scores[ids], best, rtol=2e-3, atol=1e-5)
    assert len(set(ids) - set(excluded)) == len(ids)


@settings(max_examples=60)
@given(st.integers(4, 400), st.integers(3, 40), st.integers(0, 999), st.booleans(), st.integers(1, 500))
def test_search_matches_brute_force(words, dim, seed, sparse, k):
    space, unit = make_random_space(words, dim, seed, sparse)
    cosines = unit @ unit[:3].T
    assert_ranks(space.neighbors("w1", k), cosines[:, 1], [1], k)
    assert_ranks(space.neighbors(7 * unit[2], k), cosines[:, 2], [], k)
    assert_ranks(space.neighbors("w2", k, top=3), cosines[:3, 2], [2], k)
    vectors = space[space.words]
    distances = np.linalg.norm(vectors - vectors[1], axis=1)
    assert_ranks(
        [(word, -distance) for word, distance in space.neighbors("w1", k, metric="euclidean")], -distances, [1], k
    )
    assert space.distance("w1", vectors[3]) == pytest.approx(distances[3], rel=1e-5)
    assert space.similarity("w0", "w3") == pytest.approx(cosines[3, 0], abs=1e-6)
    target = unit[1] - unit[0] + unit[2]
    assert_ranks(space.analogy("w0", "w1", "w2", k), unit @ target / np.linalg.norm(target), [0, 1, 2], k)
    a, b, c = (cosines.T + 1) / 2
    assert_ranks(space.analogy("w0", "w1", "w2", k, method="mul"), b * c / (a + 0.001), [0, 1, 2], k)


def test_neighbors_batch_equals_single_queries(monkeypatch):
    monkeypatch.setattr(search, "_BATCH_CELLS", 1)
    space, _ = make_random_space(150, 8, 0, False)

    def get_words(rankings):
        return [[word for word, _ in ranking] for ranking in rankings]

    assert get_words(space.neighbors(space.words, 3)) == get_words(space.neighbors(word, 3) for word in space)
    assert get_words(space.neighbors(space.vectors, 1)) == [[word] for word in space]
    assert space.neighbors([]) == []


@settings(max_examples=60)
@given(
    st.integers(2, 20_000),
    st.integers(1, 200),
    st.integers(1, 40),
    st.sampled_from([1, 0.01, 0]),
    st.integers(1, 30_000),
)
def test_quantized_index_misses_no_neighbor(monkeypatch, words, dim, k, spread, top):
    monkeypatch.setattr(search, "_QUERIES_BEFORE_QUANTIZING", 0)
    rng = np.random.default_rng(words)
    vectors = rng.standard_normal(dim) + spread * rng.standard_normal((words, dim))
    vectors[6::7] = 0
    space = cs.Space([f"w{row}" for row in range(words)], vectors)
    single = space.neighbors("w0", k, top=top)
    batch = space.neighbors(["w0", "w1"], k, top=top)[0]
    assert [cosine for _, cosine in single] == pytest.approx([cosine for _, cosine in batch], abs=2e-6)
    assert "w0" not in dict(single)
    assert {word: space.similarity("w0", word) for word, _ in single} == pytest.approx(dict(single), abs=2e-6)
    assert len(pickle.loads(pickle.dumps(space))) == words


def test_neighbors_break_ties_by_frequency():
    space = cs.Space([f"w{row}" for row in range(200)], np.ones((200, 2)))
    assert [word for word, _ in space.neighbors("w1", 3)] == ["w0", "w2", "w3"]
