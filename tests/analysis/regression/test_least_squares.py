import numpy as np
import pytest
from compsem.analysis.regression import least_squares
from compsem.analysis.regression.least_squares import ClusteredDesign, LeastSquaresFit
from compsem.analysis.regression.norms import compute_corrected_norm, compute_norm_interval
from hypothesis import given, settings
from hypothesis import strategies as st

DIM = 16


def simulate_data(rng, cluster_count, effect=0.0):
    """Return a design with a confounded, clustered and unbalanced second column, its outcomes, and its clusters."""
    clusters = rng.permutation(np.repeat(np.arange(cluster_count), rng.integers(1, 7, cluster_count)))
    is_treated = clusters < cluster_count // 3
    confounder = is_treated + rng.normal(size=len(clusters))
    errors = rng.normal(size=(cluster_count, DIM))[clusters] + rng.normal(size=(len(clusters), DIM))
    outcomes = errors * (1 + is_treated[:, None] / 2) + (confounder + is_treated * effect / np.sqrt(DIM))[:, None]
    return np.column_stack([np.ones(len(clusters)), is_treated, confounder]), outcomes, clusters


def compute_plain_adjusted_residuals(matrix, outcomes, clusters):
    annihilator = np.eye(len(matrix)) - matrix @ np.linalg.pinv(matrix)
    eigenvalues, eigenvectors = np.linalg.eigh(annihilator * (clusters[:, None] == clusters))
    return (eigenvectors / np.sqrt(eigenvalues)) @ eigenvectors.T @ annihilator @ outcomes


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(9, 14), st.integers(0, 2))
def test_compute_scores_equals_plain_cr2(seed, cluster_count, term):
    matrix, outcomes, clusters = simulate_data(np.random.default_rng(seed), cluster_count)
    contributions = np.linalg.pinv(matrix)[term, :, None] * compute_plain_adjusted_residuals(matrix, outcomes, clusters)
    expected = [contributions[clusters == cluster].sum(axis=0) for cluster in range(cluster_count)]
    scores = LeastSquaresFit(ClusteredDesign(matrix, clusters), outcomes).compute_scores(term)
    np.testing.assert_allclose(scores, expected, atol=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(9, 14))
def test_compute_p_value_equals_plain_sign_flips(seed, cluster_count):
    matrix, outcomes, clusters = simulate_data(np.random.default_rng(seed), cluster_count)
    influence = np.linalg.pinv(matrix)[1]
    nuisance = matrix[:, [0, 2]]
    annihilator = np.eye(len(matrix)) - nuisance @ np.linalg.pinv(nuisance)
    residuals = outcomes - matrix @ np.linalg.pinv(matrix) @ outcomes
    errors = annihilator @ outcomes - residuals + compute_plain_adjusted_residuals(matrix, outcomes, clusters)
    membership = np.arange(cluster_count)[:, None] == clusters

    def compute_statistic(signs):
        weights = annihilator @ (signs[clusters] * influence)
        return np.square(weights @ outcomes).sum() / np.square(membership * weights @ errors).sum()

    (sign_rows,) = least_squares._iter_signs(99, cluster_count, seed)
    observed = compute_statistic(np.ones(cluster_count))
    expected = (1 + sum(compute_statistic(signs) >= observed - 1e-6 for signs in sign_rows)) / 100
    assert LeastSquaresFit(ClusteredDesign(matrix, clusters), outcomes).compute_p_value(1, 99, seed) == expected


def test_find_unreplicated_terms_finds_fixed_effects_but_not_a_slope():
    clusters = np.repeat(np.arange(4), 3)
    matrix = np.column_stack([np.eye(4)[clusters], np.arange(12) ** 2])
    assert ClusteredDesign(matrix, clusters).find_unreplicated_terms() == [0, 1, 2, 3]


@pytest.mark.parametrize("effect", [0, 2.5])
def test_inference_is_calibrated_with_confounding_and_clusters(effect):
    rng = np.random.default_rng(0)
    p_values = []
    squared_norms = []
    is_covered = []
    for seed in range(200):
        matrix, outcomes, clusters = simulate_data(rng, 45, effect)
        design = ClusteredDesign(matrix, clusters)
        fit = LeastSquaresFit(design, outcomes)
        scores = fit.compute_scores(1)
        low, high = compute_norm_interval(fit.coefficients[1], scores, design.compute_loadings(1), seed)
        is_covered.append(low <= effect <= high)
        squared_norms.append(compute_corrected_norm(fit.coefficients[1], scores) ** 2)
        p_values.append(fit.compute_p_value(1, 199, seed))
    assert 0.92 <= np.mean(is_covered) <= 0.98
    if effect:
        assert np.mean(squared_norms) == pytest.approx(effect**2, rel=0.1)
    else:
        assert np.mean(np.array(p_values) <= 0.05) == pytest.approx(0.05, abs=2 * np.sqrt(0.05 * 0.95 / 200))
