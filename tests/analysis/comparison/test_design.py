import itertools

import numpy as np
import pytest
from compsem.analysis.comparison.design import Design, Hypothesis, UsageVectors, adjust_p_values
from hypothesis import given, settings
from hypothesis import strategies as st


def run_test(groups, vectors, controls=None, clusters=None, background=None, flip_count=0):
    """Test a word that occurs once in each unit. Return its result and its statistics under the sign flips."""
    cells = np.arange(len(groups))
    group_count = groups.max() + 1
    controls = np.zeros((len(groups), 0)) if controls is None else controls
    blocks = (cells if clusters is None else clusters) % 64
    design = Design(cells, groups, cells, blocks, controls.astype(np.float32), controls.shape[1], group_count)
    usage = UsageVectors(cells.astype(np.uint32), np.ones(len(groups), np.uint32), vectors.astype(np.float32))
    background = np.zeros((group_count, vectors.shape[1])) if background is None else background
    hypothesis = Hypothesis(usage, np.ones(group_count), background.astype(np.float32), with_deviations=True)
    (test,), null_statistics = design.test_hypotheses([hypothesis], 1, flip_count)
    return test, null_statistics


def test_score_is_the_mean_over_pairs_of_different_units():
    groups = np.arange(12) // 6
    vectors = np.random.default_rng(0).normal(size=(12, 4)) + groups[:, None]
    products = vectors @ vectors.T
    within_means = [
        np.mean([products[pair] for pair in itertools.permutations(units, 2)]) for units in (range(6), range(6, 12))
    ]
    test, _ = run_test(groups, vectors)
    assert test.score == pytest.approx(np.mean(within_means) - products[:6, 6:].mean(), abs=1e-5)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.integers(8, 60), min_size=2, max_size=5), st.integers(0, 3), st.integers(1, 70))
def test_means_equal_those_of_least_squares(sizes, control_count, dim):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    controls = rng.normal(size=(len(groups), control_count)) + groups[:, None] / 2
    vectors = rng.normal(size=(len(groups), dim)) + controls.sum(axis=1, keepdims=True)
    predictors = np.column_stack([np.eye(len(sizes))[groups], controls - controls.mean(axis=0)])
    expected, *_ = np.linalg.lstsq(predictors, vectors)
    test, _ = run_test(groups, vectors, controls)
    np.testing.assert_allclose(test.means, expected[: len(sizes)], atol=2e-4)


def test_deviations_give_the_standard_error_of_a_mean():
    groups = np.arange(40) // 20
    vectors = np.random.default_rng(0).normal(size=(40, 3))
    test, _ = run_test(groups, vectors)
    expected = vectors.reshape(2, 20, 3).std(axis=1, ddof=1) / np.sqrt(20)
    np.testing.assert_allclose(np.linalg.norm(test.deviations, axis=0), expected, rtol=1e-4)


@pytest.mark.parametrize(("multiple", "expected"), [(0.5, 0), (1, 0), (3, 2), (-1, 0.5)])
def test_background_is_removed_at_most_once(multiple, expected):
    groups = np.arange(20) // 10
    background = np.array([[0.0], [1.0]])
    test, _ = run_test(groups, multiple * background[groups], background=background)
    assert test.score == pytest.approx(expected, abs=1e-5)


def test_control_that_determines_the_groups_leaves_no_test():
    groups = np.arange(20) // 10
    test, _ = run_test(groups, np.random.default_rng(0).normal(size=(20, 3)), controls=groups[:, None])
    assert test is None


@pytest.mark.parametrize(("sizes", "dim"), [((6, 6), 30), ((12, 60), 30), ((20, 30), 1), ((10, 20, 40), 8)])
def test_null_p_values_and_intervals_are_calibrated(sizes, dim):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    results = [run_test(groups, rng.normal(size=(len(groups), dim)), flip_count=99) for _ in range(500)]
    p_values = [adjust_p_values([test.statistic], null_statistics)[0] for test, null_statistics in results]
    assert 0.02 <= np.mean(np.array(p_values) <= 0.05) <= 0.08
    assert 0.92 <= np.mean([test.low == 0 for test, _ in results]) <= 0.98


def test_cluster_in_both_groups_is_its_own_control():
    rng = np.random.default_rng(0)
    groups, clusters = np.divmod(np.arange(60), 30)
    vectors = 10 * rng.normal(size=(30, 4))[clusters] + rng.normal(size=(60, 4)) + groups[:, None]
    paired_test, _ = run_test(groups, vectors, clusters=clusters)
    unpaired_test, _ = run_test(groups, vectors)
    assert paired_test.low > 0
    assert unpaired_test.low == 0


def test_adjust_p_values_counts_maxima_at_least_as_large():
    assert adjust_p_values([4.0, 2.0, 0.0], np.array([1.0, 3.0, 2.0])) == [0.25, 0.75, 1]


def test_adjust_p_values_counts_rounding_differences_as_ties():
    assert adjust_p_values([4.0], np.array([3.99999, 1.0, 2.0])) == [0.5]
