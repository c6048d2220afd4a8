"""`plot`: a word's neighborhood in a space, or its path through the groups of a comparison."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from compsem.analysis.comparison.records import AxisPosition, TrajectoryRow
from compsem.analysis.comparison.result import Comparison
from compsem.display.figures import ACCENT_COLOR, BASE_COLOR, format_label, open_figure
from compsem.display.labels import LabelLine, draw_labels
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float64Array
from compsem.numerics.norms import normalize_rows
from compsem.runtime.validation import check_integer
from compsem.vectors.space.axis import Axis
from compsem.vectors.space.space import Space

_MAX_NEIGHBORS = 200
_MAX_NEIGHBORS_PER_GROUP = 15
_LABELS_PER_FIGURE = 60  # a figure with more labels grows
_MAX_SLANTED_TICKS = 16
_MAX_HORIZONTAL_TICK_CHARACTERS = 40
_MAP_MARGIN = 0.3  # as a fraction of the extent of the points
_GUIDE_COLOR = "#ccc"


def plot(
    source: Space | Comparison, word: str, path: StrPath | None = None, *, k: int = 20, axis: Axis | None = None
) -> Any:
    """Draw a word's neighbors in a space, or its path through the groups of a comparison.

    A comparison gives a map beside each group's score against the reference group. On the map, the distance from the
    reference is exact, and the directions are a projection. Only ordered groups are joined by a line.

    Args:
        source: A space or a comparison.
        word: The word to draw.
        path: Where to save the figure, as PNG or SVG by its suffix. With `None` it is not saved.
        k: The number of neighbors, at most 200. The groups of a comparison share them equally, with up to 15 each.
        axis: Draw the word's position on this semantic axis in each group of a comparison instead.

    Returns:
        The `matplotlib.figure.Figure`.

    Raises:
        MissingExtraError: If matplotlib is not installed.
        UsageError: If `source`, `k` or the suffix of `path` is invalid.
        UnknownWordError: If the word is not in the vocabulary.
        DataError: If the word has no neighbors, or is too rare in the comparison or in its reference group.
    """
    if not isinstance(source, Space | Comparison):
        raise UsageError(f"source must be a Space or a Comparison, not {type(source).__name__}.")
    k = check_integer("k", k, high=_MAX_NEIGHBORS)
    if isinstance(source, Space):
        if axis is not None:
            raise UsageError("axis needs a comparison. To score the words of a space, use axis.score_words.")
        scale = _compute_scale(k)
        with open_figure((8 * scale, 6 * scale), path) as figure:
            _draw_neighborhood(figure.subplots(), source, word, k)
    elif axis is not None:
        with open_figure((max(7, len(source.groups) / 4), 4.5), path) as figure:
            _draw_axis_positions(figure.subplots(), source, word, axis)
    else:
        scale = _compute_scale(k + 2 * len(source.groups))
        with open_figure((12 * scale, 6 * scale), path) as figure:
            map_axes, score_axes = figure.subplots(1, 2, width_ratios=[3, 2])
            _draw_trajectory(map_axes, score_axes, source, word, k)
    return figure


def _compute_scale(label_count: int) -> float:
    return math.sqrt(max(label_count / _LABELS_PER_FIGURE, 1))


def _draw_neighborhood(axes: Any, space: Space, word: str, k: int) -> None:
    spelling = space.vocab[space.vocab.index(word)]
    neighbors = [neighbor for neighbor, _ in space.neighbors(word, k)]
    if not neighbors:
        raise DataError(f"{word!r} has no neighbor to draw. Use a larger space.")
    unit_vectors = normalize_rows(space[[spelling, *neighbors]]).astype(np.float64)
    points, fractions = _project_to_plane(unit_vectors - unit_vectors.mean(axis=0))
    axes.scatter(*points.T, s=18, c=[ACCENT_COLOR] + [BASE_COLOR] * len(neighbors), zorder=3)
    axes.set(
        title=f"The neighbors of {format_label(spelling)}",
        xticks=[],
        yticks=[],
        xlabel=f"First principal component ({fractions[0]:.0%} of the variance)",
        ylabel=f"Second principal component ({fractions[1]:.0%})",
    )
    axes.margins(0.16)
    labels = [LabelLine(spelling, ACCENT_COLOR, weight="bold"), *(LabelLine(word, BASE_COLOR) for word in neighbors)]
    draw_labels(axes, points, [[label] for label in labels])


def _draw_axis_positions(axes: Any, comparison: Comparison, word: str, axis: Axis) -> None:
    rows = list(comparison.project_word(word, axis))
    _draw_estimates(axes, comparison, rows)
    negative_word = format_label(axis.negative_words[0])
    positive_word = format_label(axis.positive_words[0])
    axes.set(
        title=f"The contexts of {format_label(rows[0].word)}, with 95% intervals",
        ylabel=f"Position from {negative_word} (low) to {positive_word} (high)",
    )


def _draw_estimates(axes: Any, comparison: Comparison, rows: Sequence[TrajectoryRow | AxisPosition]) -> None:
    """Draw the score and interval of each group."""
    settings = comparison.settings
    scores, lows, highs = np.array([(row.score, row.low, row.high) for row in rows], np.float64).T
    positions = np.arange(len(rows))
    axes.vlines(positions, lows, highs, color=ACCENT_COLOR, alpha=0.4, linewidth=5)
    axes.plot(positions, scores, marker="o", linestyle="-" if settings["ordered"] else "none", color=ACCENT_COLOR)
    for position in positions[np.isnan(scores)]:
        style = {"rotation": 90, "ha": "center", "color": "#777", "fontsize": 9}
        axes.text(position, 0.03, "too rare", transform=axes.get_xaxis_transform(), **style)

    names = [format_label(row.group) for row in rows]
    if len(names) * max(map(len, names)) <= _MAX_HORIZONTAL_TICK_CHARACTERS:
        axes.set_xticks(positions, names)
    else:
        rotation = 45 if len(names) <= _MAX_SLANTED_TICKS else 90
        axes.set_xticks(positions, names, rotation=rotation, rotation_mode="anchor", ha="right", va="center")
    axes.set(xlabel=format_label(settings["by"] or "Group"), xlim=(-0.5, len(rows) - 0.5))


def _draw_trajectory(map_axes: Any, score_axes: Any, comparison: Comparison, word: str, k: int) -> None:
    means = comparison.get_group_means(word).means.astype(np.float64)
    rows = list(comparison.get_trajectories([word]))
    label = format_label(rows[0].word)
    groups = [group for group, row in enumerate(rows) if row.score is not None]
    if rows[0].reference is None or len(groups) < 2:
        raise DataError(f"{word!r} is too rare in the reference group {rows[0].reference!r}. Choose another reference.")
    reference = format_label(rows[0].reference)
    _draw_estimates(score_axes, comparison, rows)
    score_axes.set(title="Scores with 95% intervals", ylabel=f"Score against {reference}")
    score_axes.set_ylim(bottom=-0.02 * score_axes.get_ylim()[1])

    # A score is half a squared distance. Each point is moved along its projected direction to that exact distance.
    scores = np.array([rows[group].score for group in groups], np.float64)
    radii = np.sqrt(2 * scores)[:, None]
    differences = means[groups] - means[comparison.groups.index(rows[0].reference)]
    directions, _ = _project_to_plane(radii * differences / np.linalg.norm(differences, axis=1)[:, None].clip(1e-12))
    angles = np.arctan2(directions[:, 1], directions[:, 0])
    points = radii * np.column_stack([np.cos(angles), np.sin(angles)])

    map_axes.scatter(*points.T, s=30, color=ACCENT_COLOR, zorder=3)
    if comparison.settings["ordered"]:
        map_axes.plot(*points.T, color=ACCENT_COLOR, alpha=0.5)
    map_axes.set(
        title=f"The use of {label} in each group, with its nearest neighbors",
        xlabel=f"Main direction of change; circles mark the score against {reference}",
        ylabel="Second direction of change",
        yticks=[],
    )
    max_high = max(rows[group].high or 0 for group in groups)
    _draw_circles(map_axes, points, min_extent=math.sqrt(max_high) or 1)

    labels = {rows[group].group: [LabelLine(rows[group].group, ACCENT_COLOR, weight="bold")] for group in groups}
    for row in comparison.get_neighbors([word], min(max(k // len(groups), 1), _MAX_NEIGHBORS_PER_GROUP)):
        labels.get(row.group, []).append(LabelLine(row.neighbor, BASE_COLOR, size=9))
    draw_labels(map_axes, points, list(labels.values()))


def _draw_circles(axes: Any, points: Float64Array, min_extent: float) -> None:
    """Frame `points` at equal scales, and draw circles of round scores around the origin."""
    from matplotlib.patches import Circle
    from matplotlib.ticker import MaxNLocator

    axes.figure.draw_without_rendering()
    shape = np.array([1, axes.bbox.height / axes.bbox.width])
    extent = max((np.ptp(points, axis=0) / shape).max(), min_extent) * (1 + 2 * _MAP_MARGIN)
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    lows = center - extent * shape / 2
    highs = center + extent * shape / 2

    max_score = max(np.square(points).sum(axis=1).max(), min_extent**2) / 2
    scores = [score for score in MaxNLocator(4).tick_values(0, max_score) if math.sqrt(2 * abs(score)) < highs[0]]
    radii = np.sqrt(2 * np.abs(scores))
    for radius in radii[1:]:
        axes.add_artist(Circle((0, 0), radius, fill=False, color=_GUIDE_COLOR, linewidth=0.7, in_layout=False))
    axes.set_xticks(radii, [f"{abs(score):.3g}" for score in scores])
    axes.set(xlim=(lows[0], highs[0]), ylim=(lows[1], highs[1]), aspect="equal")


def _project_to_plane(vectors: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Return the coordinates along the first two singular directions, and their fractions of the sum of squares."""
    left_vectors, singular_values, _ = np.linalg.svd(vectors, full_matrices=False)
    points = np.pad(left_vectors * singular_values, ((0, 0), (0, 1)))[:, :2]
    points *= np.where(points.sum(axis=0) < 0, -1, 1)
    squares = np.append(np.square(singular_values), 0)
    return points, squares[:2] / max(squares.sum(), 1e-12)
