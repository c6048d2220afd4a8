"""Least squares and ridge regression, with the statistics that select the regularization strength."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.numerics.norms import compute_row_dots

_GCV_RELATIVE_STRENGTHS = np.logspace(-6, 5, 23)  # in units of the mean squared norm of an input row
_MAX_FLOAT32_CONDITION_NUMBER = 1e4


def append_bias_column(inputs: Float32Array) -> Float32Array:
    """Append a column of ones, so that a linear map of the result is affine in the inputs.

    Args:
        inputs: Shape `(sample_count, dim)`.

    Returns:
        Shape `(sample_count, dim + 1)`.
    """
    return np.concatenate([inputs, np.ones((len(inputs), 1), np.float32)], axis=1)


def fit_sum_weights(terms: Sequence[Any], targets: Any) -> Float64Array:
    """Find the scalar weights whose weighted sum of `terms` has the least squared error.

    Args:
        terms: Arrays or SciPy CSR matrices, each of shape `(sample_count, dim)`.
        targets: The same type and shape as each term.

    Returns:
        The weights, of shape `(len(terms),)`.
    """
    inner_products = np.empty((len(terms), len(terms) + 1))
    for row, term in enumerate(terms):
        inner_products[row] = [compute_row_dots(term, other).sum(dtype=np.float64) for other in [*terms, targets]]
    weights, *_ = np.linalg.lstsq(inner_products[:, :-1], inner_products[:, -1], rcond=None)
    return np.asarray(weights, np.float64)


def solve_ridge_gcv(
    gram: Float64Array, moments: Float64Array, target_squared_norm: float, sample_count: int
) -> tuple[Float64Array, float]:
    """Solve a ridge regression at the strength with the least generalized cross-validation error (Golub et al. 1979).

    Args:
        gram: `X.T @ X`, of shape `(input_dim, input_dim)`.
        moments: `X.T @ Y`, of shape `(input_dim, output_dim)`.
        target_squared_norm: The sum of the squares of `Y`.
        sample_count: The number of rows of `X`.

    Returns:
        The coefficients, of shape `(input_dim, output_dim)`, and the selected strength.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    eigenvalues = eigenvalues.clip(0)
    rotated_moments = eigenvectors.T @ moments
    strengths = _GCV_RELATIVE_STRENGTHS * eigenvalues.sum() / sample_count
    inverses = 1 / (eigenvalues + strengths[:, None])
    explained = (2 * inverses - eigenvalues * inverses**2) @ np.square(rotated_moments).sum(axis=1)
    squared_errors = (target_squared_norm - explained).clip(0)
    degrees_of_freedom = sample_count - (eigenvalues * inverses).sum(axis=1)
    criteria = squared_errors / degrees_of_freedom.clip(1e-9) ** 2
    # With nearly as many parameters as samples, rounding error dominates the criterion.
    best_index = int(np.argmin(np.where(degrees_of_freedom > sample_count / 10, criteria, np.inf)))
    return eigenvectors @ (inverses[best_index, :, None] * rotated_moments), float(strengths[best_index])


def fit_covariance_map(predicted: Float32Array, observed: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Find the affine map that gives the predictions the mean and covariance of the observations.

    Args:
        predicted: Shape `(sample_count, dim)`.
        observed: Shape `(sample_count, dim)`.

    Returns:
        A matrix of shape `(dim, dim)` and a shift of shape `(dim,)`, applied as `predicted @ matrix + shift`.
    """
    sample_count, dim = observed.shape
    centered_predicted = predicted - predicted.mean(axis=0)
    centered_observed = observed - observed.mean(axis=0)
    # The floor leaves unchanged the directions that the samples barely determine.
    mean_eigenvalue = float(np.vdot(centered_observed, centered_observed)) / dim
    eigenvalue_floor = mean_eigenvalue * (0.002 + 0.05 * dim / sample_count) + 1e-20
    matrix = np.eye(dim)
    for rows, exponent in ((centered_predicted, -0.5), (centered_observed, 0.5)):  # whiten, then color
        eigenvalues, eigenvectors = np.linalg.eigh((rows.T @ rows).astype(np.float64))
        matrix = matrix @ (eigenvectors * (eigenvalues.clip(0) + eigenvalue_floor) ** exponent) @ eigenvectors.T
    shift = observed.mean(axis=0) - predicted.mean(axis=0) @ matrix
    return matrix.astype(np.float32), shift.astype(np.float32)


def compute_leave_one_out_errors(inputs: Float32Array, targets: Float32Array, strengths: Float64Array) -> Float64Array:
    """Compute the total squared leave-one-out error of ridge regression at each strength.

    Args:
        inputs: Shape `(sample_count, input_dim)`.
        targets: Shape `(sample_count, output_dim)`.
        strengths: Positive regularization strengths.

    Returns:
        Shape `(len(strengths),)`.
    """
    inputs_float64 = inputs.astype(np.float64)
    eigenvalues, eigenvectors = np.linalg.eigh(inputs_float64 @ inputs_float64.T)
    rotated_targets = eigenvectors.T @ targets.astype(np.float64)
    target_gram = rotated_targets @ rotated_targets.T
    errors = np.empty(len(strengths))
    for index, strength in enumerate(strengths):
        scaled = eigenvectors / (eigenvalues.clip(0) + strength)
        dual_squared_norms = ((scaled @ target_gram) * scaled).sum(axis=1)
        inverse_diagonal = (scaled * eigenvectors).sum(axis=1)
        errors[index] = (dual_squared_norms / inverse_diagonal**2).sum()
    return errors


def invert_regularized(gram: NDArray[Any], strength: float) -> NDArray[Any]:
    """Invert `gram + strength * I` by Cholesky factorization.

    Args:
        gram: A symmetric positive semidefinite matrix.
        strength: The value added to the diagonal.

    Returns:
        The inverse, with the shape and dtype of `gram`.

    Raises:
        numpy.linalg.LinAlgError: If the sum is not positive definite at this precision.
    """
    from scipy.linalg import get_lapack_funcs

    gram = gram + np.diag(np.full(len(gram), strength, gram.dtype))
    factorize, invert_triangular = get_lapack_funcs(("potrf", "trtri"), (gram,))
    factor, status = factorize(gram.T, lower=True, overwrite_a=True)
    if status != 0:
        raise np.linalg.LinAlgError(f"strength={strength:g} is too small for {gram.dtype} precision")
    inverse_factor, _ = invert_triangular(factor, lower=True, overwrite_c=True)
    inverse: NDArray[Any] = inverse_factor.T @ inverse_factor
    return inverse


def promote_if_ill_conditioned(inputs: Float32Array, strength: float) -> NDArray[Any]:
    """Convert inputs to float64 if their ridge system may be too ill-conditioned for float32.

    Args:
        inputs: Shape `(sample_count, input_dim)`.
        strength: The regularization strength.

    Returns:
        `inputs` itself, or a float64 copy.
    """
    if float(np.vdot(inputs, inputs)) < _MAX_FLOAT32_CONDITION_NUMBER * strength:
        return inputs
    return inputs.astype(np.float64)


def fit_ridge_factors(
    inputs: Float32Array, targets: Float32Array, strength: float
) -> tuple[Float32Array, Float32Array]:
    """Fit a ridge regression as two factors of rank `min(sample_count, input_dim)`.

    Args:
        inputs: Shape `(sample_count, input_dim)`.
        targets: Shape `(sample_count, output_dim)`.
        strength: The regularization strength.

    Returns:
        `input_factor` of shape `(rank, input_dim)` and `output_factor` of shape `(rank, output_dim)`. The prediction
        for `x` is `(x @ input_factor.T) @ output_factor`.
    """
    sample_count, input_dim = inputs.shape
    promoted = promote_if_ill_conditioned(inputs, strength)
    if sample_count <= input_dim:
        dual_coefficients = invert_regularized(promoted @ promoted.T, strength) @ targets
        return inputs, dual_coefficients.astype(np.float32, copy=False)
    inverse = invert_regularized(promoted.T @ promoted, strength)
    moments = promoted.T @ targets
    return inverse.astype(np.float32, copy=False), moments.astype(np.float32, copy=False)
