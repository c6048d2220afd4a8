"""Multivariate least squares with clustered errors: CR2 scores, and a sign-flip test for each coefficient.

Coefficient j is `influence[:, j] @ outcomes`. Its error is the sum of independent cluster scores, each the sum of
influence times residual over the cluster's documents.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from compsem.numerics.arrays import Float64Array, IndexArray

_BATCH_CELLS = 1 << 21
_LEVERAGE_TOLERANCE = 1e-8
_TIE_TOLERANCE = 1e-6
_VARIANCE_FLOOR = 1e-7  # relative to the outcomes' variance; less is the rounding error of float32 vectors


class ClusteredDesign:
    """A design matrix with its rows sorted by cluster.

    Args:
        matrix: An array of shape `(document_count, term_count)` with full column rank.
        clusters: The cluster of each document, numbered consecutively from 0.

    Attributes:
        order: The document of each sorted row.
        sizes: The number of documents in each cluster.
        basis: An orthonormal basis of the sorted matrix's columns.
        coordinates: The matrix of shape `(term_count, term_count)` for which `influence` is `basis @ coordinates.T`.
        influence: The weight of each sorted row in each coefficient, of shape `(document_count, term_count)`.
    """

    def __init__(self, matrix: Float64Array, clusters: IndexArray) -> None:
        self.order = np.argsort(clusters, kind="stable")
        self.sizes = np.bincount(clusters)
        self._starts = np.cumsum(self.sizes) - self.sizes
        self.basis, triangle = np.linalg.qr(matrix[self.order])
        self.coordinates = np.linalg.inv(triangle)
        self.influence = self.basis @ self.coordinates.T

    def sum_clusters(self, values: Float64Array) -> Float64Array:
        """Sum the sorted rows of `values` within each cluster."""
        return values if len(self.sizes) == len(values) else np.add.reduceat(values, self._starts)

    def compute_loadings(self, term: int) -> Float64Array:
        """Project each cluster's influence on a coefficient onto `basis`, giving `(cluster_count, term_count)`."""
        return self.sum_clusters(self.influence[:, term, None] * self.basis)

    def iter_cluster_rows(self, cells_per_cluster: int) -> Iterator[IndexArray]:
        """Yield the rows of batches of equally large clusters, each of shape `(cluster_count, size)`."""
        batch_size = max(1, _BATCH_CELLS // cells_per_cluster)
        for size in np.unique(self.sizes):
            starts = self._starts[self.sizes == size]
            for first in range(0, len(starts), batch_size):
                yield starts[first : first + batch_size, None] + np.arange(size)

    @cached_property
    def _leverages(self) -> list[tuple[IndexArray, Float64Array, Float64Array]]:
        """For each batch of clusters: its rows, and the eigenvectors and eigenvalues of its hat matrix blocks."""
        decompositions = []
        for rows in self.iter_cluster_rows(self.basis.shape[1]):
            vectors, singular_values, _ = np.linalg.svd(self.basis[rows], full_matrices=False)
            decompositions.append((rows, vectors, np.square(singular_values)))
        return decompositions

    def adjust_residuals(self, residuals: Float64Array) -> Float64Array:
        """Multiply each cluster's residuals by `(I - H) ** -0.5`: the CR2 correction of Bell and McCaffrey (2002)."""
        adjusted = residuals.copy()
        for rows, vectors, leverages in self._leverages:
            # Residuals have no component in a direction that is fitted exactly, as by a cluster's fixed effect.
            factors = np.where(leverages < 1 - _LEVERAGE_TOLERANCE, 1 - leverages, 1) ** -0.5 - 1
            adjusted[rows] += vectors @ (factors[:, :, None] * (vectors.mT @ residuals[rows]))
        return adjusted

    def find_unreplicated_terms(self) -> list[int]:
        """Find the coefficients that have no estimate without one of the clusters, and thus no standard error."""
        exact_influence = np.zeros(self.basis.shape[1])
        for rows, vectors, leverages in self._leverages:
            components = (vectors.mT @ self.influence[rows])[leverages >= 1 - _LEVERAGE_TOLERANCE]
            exact_influence += np.square(components).sum(axis=0)
        total_influence = np.square(self.influence).sum(axis=0)
        return np.flatnonzero(exact_influence > _LEVERAGE_TOLERANCE * total_influence).tolist()


class LeastSquaresFit:
    """The regression of each column of `outcomes`, of shape `(document_count, dim)`, on `design`.

    Attributes:
        coefficients: An array of shape `(term_count, dim)`.
    """

    def __init__(self, design: ClusteredDesign, outcomes: Float64Array) -> None:
        self._design = design
        sorted_outcomes = outcomes[design.order]
        self.coefficients: Float64Array = design.influence.T @ sorted_outcomes
        self._projections = design.basis.T @ sorted_outcomes
        self._residuals = sorted_outcomes - design.basis @ self._projections
        self._adjusted_residuals = design.adjust_residuals(self._residuals)
        self._variance_floor = _VARIANCE_FLOOR * outcomes.var(axis=0).sum() + np.finfo(np.float32).tiny

    def compute_scores(self, term: int) -> Float64Array:
        """Compute the CR2 scores `S`, of shape `(cluster_count, dim)`. The coefficient's covariance is `S.T @ S`."""
        return self._design.sum_clusters(self._design.influence[:, term, None] * self._adjusted_residuals)

    def compute_explained_squares(self) -> tuple[float, float]:
        """Compute the sum of squares of the centered fitted values, and the CR2 estimate of its part due to noise."""
        centered_basis = self._design.basis - self._design.basis.mean(axis=0)
        gram = centered_basis.T @ centered_basis
        return float(np.vdot(self._projections, gram @ self._projections)), float(np.vdot(gram, self._residual_gram))

    def compute_p_value(self, term: int, permutations: int, seed: int) -> float:
        """Test whether a coefficient is zero, by flipping the signs of the clusters' scores at random.

        The scores are those of the model without the term, which holds the other covariates fixed (Hemerik, Goeman
        and Finos 2020). Fitting those covariates shrinks the flipped sums but not the observed one, so each squared
        norm is divided by its own variance (De Santis et al. 2025), here estimated from the CR2 residuals.
        """
        design = self._design
        influence = design.influence[:, term, None]
        influence_norm = float(np.vdot(influence, influence))
        coefficient = self.coefficients[term]
        # Removing the term returns its fitted values to the residuals.
        returned_fit = influence / influence_norm * coefficient
        null_scores = design.sum_clusters(influence * (self._residuals + returned_fit))
        null_residuals = self._adjusted_residuals + returned_fit
        adjusted_scores = design.sum_clusters(influence * null_residuals)

        # With signs w, the sum is `(w * influence - basis @ shift) @ errors`, where shift is `w @ nuisance_loadings`.
        # Its variance is therefore a quadratic function of shift.
        loadings = design.compute_loadings(term)
        direction = design.coordinates[term]
        nuisance_loadings = loadings - np.outer(loadings @ direction, direction) / influence_norm
        score_products = np.einsum("id,id->i", null_residuals, np.repeat(adjusted_scores, design.sizes, axis=0))
        linear_weights = design.sum_clusters(design.basis * score_products[:, None])
        quadratic_weights = self._compute_null_gram(coefficient, loadings / influence_norm)
        constant = np.vdot(adjusted_scores, adjusted_scores) + self._variance_floor * influence_norm

        def compute_statistics(signs: Float64Array) -> Float64Array:
            shifts = signs @ nuisance_loadings
            variances = constant + (shifts * (shifts @ quadratic_weights - 2 * signs @ linear_weights)).sum(axis=1)
            return np.asarray(np.square(signs @ null_scores).sum(axis=1) / variances)

        cluster_count = len(design.sizes)
        threshold = compute_statistics(np.ones((1, cluster_count)))[0] - _TIE_TOLERANCE
        extreme_count = 0
        for signs in _iter_signs(permutations, cluster_count, seed):
            extreme_count += int(np.count_nonzero(compute_statistics(signs) >= threshold))
        return (1 + extreme_count) / (1 + permutations)

    @cached_property
    def _residual_gram(self) -> Float64Array:
        """The sum over clusters of `Z @ Z.T`, where Z is the cluster's `basis.T @ adjusted_residuals`."""
        basis = self._design.basis
        term_count = basis.shape[1]
        gram = np.zeros((term_count, term_count))
        for rows in self._design.iter_cluster_rows(term_count * self.coefficients.shape[1]):
            products = basis[rows].mT @ self._adjusted_residuals[rows]
            gram += np.tensordot(products, products, ([0, 2], [0, 2]))
        return gram

    def _compute_null_gram(self, coefficient: Float64Array, loadings: Float64Array) -> Float64Array:
        """Update `_residual_gram` for the addition of `outer(loadings[cluster], coefficient)` to each cluster's Z."""
        projections = self._design.sum_clusters(self._design.basis * (self._adjusted_residuals @ coefficient)[:, None])
        cross_terms = loadings.T @ projections
        return np.asarray(
            self._residual_gram + cross_terms + cross_terms.T + (coefficient @ coefficient) * (loadings.T @ loadings)
        )


def _iter_signs(permutations: int, cluster_count: int, seed: int) -> Iterator[Float64Array]:
    """Yield `permutations` rows of random signs, in batches of shape `(row_count, cluster_count)`."""
    rng = np.random.default_rng(seed)
    batch_size = max(1, _BATCH_CELLS // cluster_count)
    for start in range(0, permutations, batch_size):
        is_positive = rng.integers(2, size=(min(batch_size, permutations - start), cluster_count), dtype=np.bool_)
        signs = is_positive.astype(np.float64)
        signs *= 2
        signs -= 1
        yield signs
