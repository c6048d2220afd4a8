"""Ridge regression against scikit-learn."""

import numpy as np
import pytest
from compsem.numerics.ridge import compute_leave_one_out_errors, fit_ridge_factors
from sklearn.linear_model import RidgeCV


@pytest.mark.parametrize("sample_count", [3, 20])
def test_ridge_matches_scikit_learn(sample_count):
    inputs, targets = np.random.default_rng(3).normal(size=(2, sample_count, 6)).astype(np.float32)
    strengths = np.array([0.1, 1, 10])
    reference = RidgeCV(strengths, fit_intercept=False, store_cv_results=True).fit(inputs.astype(float), targets)
    errors = compute_leave_one_out_errors(inputs, targets, strengths)
    np.testing.assert_allclose(errors, reference.cv_results_.sum(axis=(0, 1)), rtol=1e-5)
    input_factor, output_factor = fit_ridge_factors(inputs, targets, reference.alpha_)
    np.testing.assert_allclose(input_factor.T @ output_factor, reference.coef_.T, atol=1e-4)
