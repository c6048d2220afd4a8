import compsem as cs
import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays


def make_sparse_space(matrix):
    return cs.Space([f"w{row}" for row in range(matrix.shape[0])], scipy.sparse.csr_array(matrix))


def assert_matches_lapack(matrix, dim, tolerance, **options):
    space = make_sparse_space(matrix).svd(dim, power=1, **options)
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(space.singular_values, values[:dim], atol=tolerance * values[0])
    scores = space.vectors.astype(float)
    # Singular vectors are free within a repeated value, but the product with the matrix is not.
    np.testing.assert_allclose(
        matrix @ (matrix.T @ scores),
        scores * values[:dim] ** 2,
        atol=10 * tolerance * values[0] ** 3 / len(left) ** 0.5,
    )
    np.testing.assert_allclose(scores.T @ scores, np.diag(values[:dim] ** 2), atol=3 * tolerance * values[0] ** 2)
    assert (scores.max(0) >= -scores.min(0) * 0.999).all()
    return space


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 9)), st.integers(1, 12))
def test_svd_matches_lapack_on_small_matrices(matrix, dim):
    assume(matrix.any())
    assert_matches_lapack(matrix, min(dim, *matrix.shape), 1e-5)


@settings(max_examples=15)
@given(
    st.integers(500, 900),
    st.integers(500, 900),
    st.integers(1, 40),
    st.integers(0, 99),
    st.sampled_from([1e-9, 1, 1e12]),
)
def test_lanczos_matches_lapack(rows, columns, dim, seed, size):
    rng = np.random.default_rng(seed)
    matrix = rng.random((rows, columns)) * (rng.random((rows, columns)) < 0.05) / np.arange(1, rows + 1)[:, None] ** 0.5
    assert_matches_lapack(matrix * size, dim, 1e-4, seed=seed)


@pytest.mark.parametrize("shape", [(30_000, 150), (150, 30_000)])
def test_svd_matches_lapack_on_tall_and_wide_matrices(shape):
    rng = np.random.default_rng(0)
    assert_matches_lapack(rng.random(shape) * (rng.random(shape) < 0.02), 150, 1e-4)


@pytest.mark.parametrize("rank", [1, 5, 40, 100])
@pytest.mark.parametrize("filled", [700, 120])
def test_svd_zeroes_dimensions_beyond_rank(rank, filled, caplog):
    rng = np.random.default_rng(rank)
    matrix = np.zeros((700, 800))
    matrix[:filled, :filled] = rng.integers(-3, 4, (filled, rank)) @ rng.integers(-3, 4, (rank, filled))
    space = assert_matches_lapack(matrix, 60, 1e-4)
    assert np.count_nonzero(space.singular_values) == min(rank, 60)
    assert (f"rank {rank}" in caplog.text) == (rank < 60)
    assert np.isfinite(make_sparse_space(matrix).svd(60, power=0).vectors).all()


def test_svd_handles_repeated_singular_value():
    assert_matches_lapack(np.eye(700), 100, 1e-4)


def test_svd_rejects_dim_above_matrix_size():
    counts = cs.Counts.from_matrix([[1, 1, 1, 1], [0, 1, 1, 1], [2, 0, 0, 0], [0, 0, 0, 1]], list("abcd"))
    assert counts.svd(4).singular_values[-1] == 0
    with pytest.raises(cs.DataError, match=r"10 dimensions.*limit is 4"):
        counts.svd(10)


@pytest.fixture(scope="module")
def zipf_counts():
    rng = np.random.default_rng(0)
    return cs.count(cs.Corpus.from_texts([" ".join(map(str, rng.zipf(1.3, 200_000) % 1500))]))


@pytest.mark.parametrize("smoothing", [1, 0.75])
def test_svd_is_independent_of_thread_count(zipf_counts, smoothing):
    space = zipf_counts.ppmi(smoothing=smoothing)
    single_threaded = space.svd(20, threads=1, effort=2)
    multithreaded = space.svd(20, threads=5, effort=2)
    np.testing.assert_allclose(single_threaded.vectors, multithreaded.vectors, atol=1e-5)
    exact = np.linalg.svd(space.vectors.toarray().astype(float), compute_uv=False)[:20]
    np.testing.assert_allclose(single_threaded.singular_values, exact, rtol=1e-4)


def test_svd_applies_power_and_is_deterministic(topic_counts):
    space = topic_counts.ppmi()
    full = space.svd(5, power=1)
    root = space.svd(5, power=0.5)
    np.testing.assert_array_equal(full.singular_values, root.singular_values)
    np.testing.assert_allclose(root.vectors * root.singular_values**0.5, full.vectors, atol=1e-5)
    np.testing.assert_array_equal(space.svd(5, power=1).vectors, full.vectors)


def test_svd_zeroes_word_outside_retained_dimensions():
    space = make_sparse_space(np.array([[5.0, 4, 0], [4, 5, 0], [0, 0, 0.1]])).svd(2)
    with pytest.raises(cs.DataError, match="zero"):
        space.neighbors("w2")


def test_svd_rejects_zero_matrix():
    with pytest.raises(cs.DataError, match="documents"):
        cs.build(cs.Corpus.from_texts(["a", "b"] * 5), 1)
