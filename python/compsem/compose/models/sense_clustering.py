"""Clustering of one word's occurrences into senses."""

from typing import NamedTuple

import numpy as np

from compsem.compose.models.operands import group_indices
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import normalize_rows

MIN_SENSE_OCCURRENCES = 5


class SenseClusters(NamedTuple):
    """The senses of one word, the most frequent first.

    Attributes:
        directions: The unit direction that distinguishes each sense, of shape `(sense_count, dim)`.
        fractions: The fraction of the occurrences in each sense.
    """

    directions: Float32Array
    fractions: Float32Array


def cluster_occurrences(context_sums: Float32Array, max_senses: int) -> SenseClusters | None:
    """Cluster the occurrences of one word.

    Args:
        context_sums: The sum of the context vectors of each occurrence, of shape `(sample_count, dim)`. Zero rows are
            ignored.
        max_senses: The maximum number of clusters.

    Returns:
        The senses, or `None` if there are not two with `MIN_SENSE_OCCURRENCES` occurrences each.
    """
    points = normalize_rows(context_sums[context_sums.any(axis=1)])
    if len(points) < 2 * MIN_SENSE_OCCURRENCES:
        return None
    points = normalize_rows(points - points.mean(axis=0))
    clusters = sorted(group_indices(_assign_clusters(points, max_senses)).values(), key=len, reverse=True)
    if len(clusters) < 2:
        return None
    centroids = np.array([points[indices].mean(axis=0) for indices in clusters])
    fractions = np.array([len(indices) / len(points) for indices in clusters], np.float32)
    return SenseClusters(normalize_rows(centroids), fractions)


def _assign_clusters(points: Float32Array, max_clusters: int) -> IndexArray:
    """Label unit vectors by Ward's clustering, cut at the highest variance ratio (Caliński and Harabasz 1974)."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    point_count = len(points)
    distances = squareform(np.sqrt((2 - 2 * points @ points.T).clip(0)), checks=False)
    merges = linkage(distances, "ward")
    squared_errors = np.cumsum(merges[:, 2] ** 2)[::-1]  # twice the squared error of 1, 2, ... clusters
    best_ratio = 0.0
    best_labels = np.zeros(point_count, np.int64)
    for cluster_count in range(2, min(max_clusters, point_count // MIN_SENSE_OCCURRENCES) + 1):
        squared_error = squared_errors[cluster_count - 1]
        between_variance = (squared_errors[0] - squared_error) / (cluster_count - 1)
        within_variance = max(squared_error / (point_count - cluster_count), 1e-12)
        ratio = between_variance / within_variance
        labels = fcluster(merges, cluster_count, "maxclust").astype(np.int64) - 1
        if ratio > best_ratio and np.bincount(labels).min() >= MIN_SENSE_OCCURRENCES:
            best_ratio = ratio
            best_labels = labels
    return best_labels
