"""Labels of the points of a Matplotlib scatter plot, positioned so that they do not overlap."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem.display.figures import format_label
from compsem.numerics.arrays import Float64Array

# Lengths are in points.
_PADDING = 1.5
_MARKER_RADIUS = 4
_LINE_HEIGHT = 1.25  # in font sizes
_GAPS = np.arange(4, 400, 5)  # between a point and its label
_ANGLES = np.radians([90, 270, 0, 180, *range(15, 360, 15)])  # in order of preference
_MAX_GAP_WITHOUT_LEADER = 4


class LabelLine(NamedTuple):
    """One line of a label: its `text`, its `color`, its font `size` in points, and its font `weight`."""

    text: str
    color: str
    size: float = 10
    weight: str = "normal"


def draw_labels(axes: Any, points: Float64Array, labels: Sequence[Sequence[LabelLine]]) -> None:
    """Draw each label at the nearest free position to its point, with a leader line if that is far.

    This fixes the layout of the figure, so everything else must have been drawn.

    Args:
        axes: The Matplotlib axes.
        points: Data coordinates, of shape `(len(labels), 2)`.
        labels: The lines of each point's label. Earlier labels get the better positions.
    """
    figure = axes.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    points_per_pixel = 72 / figure.dpi
    anchors = axes.transData.transform(points) * points_per_pixel
    bounds = axes.bbox.extents * points_per_pixel
    occupied_boxes = np.hstack([anchors - _MARKER_RADIUS, anchors + _MARKER_RADIUS])
    for point, anchor, lines in zip(points, anchors, labels, strict=True):
        annotations = [_create_annotation(axes, point, line) for line in lines]
        heights = np.array([_LINE_HEIGHT * line.size for line in lines])
        width = max(annotation.get_window_extent().width for annotation in annotations) * points_per_pixel
        half_size = np.array([width, heights.sum()]) / 2 + _PADDING
        center, gap = _find_free_center(anchor, half_size, occupied_boxes, bounds)
        occupied_boxes = np.vstack([occupied_boxes, [*(center - half_size), *(center + half_size)]])

        offset = center - anchor
        for annotation, line_offset in zip(
            annotations, heights.sum() / 2 - heights.cumsum() + heights / 2, strict=True
        ):
            annotation.set_position((offset[0], offset[1] + line_offset))
        if gap > _MAX_GAP_WITHOUT_LEADER:
            leader_end = np.clip(0, offset - half_size, offset + half_size)
            style = {"arrowstyle": "-", "color": "#999", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 2}
            axes.annotate("", point, leader_end, textcoords="offset points", arrowprops=style, zorder=2)


def _create_annotation(axes: Any, point: Float64Array, line: LabelLine) -> Any:
    return axes.annotate(
        format_label(line.text),
        point,
        (0, 0),
        textcoords="offset points",
        annotation_clip=False,
        color=line.color,
        fontsize=line.size,
        fontweight=line.weight,
        ha="center",
        va="center",
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0},
        zorder=4,
    )


def _find_free_center(
    anchor: Float64Array, half_size: Float64Array, occupied_boxes: Float64Array, bounds: Float64Array
) -> tuple[Float64Array, float]:
    """Return the center of the nearest box within `bounds` that overlaps the fewest `occupied_boxes`, and its gap."""
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    directions /= np.abs(directions).max(axis=1, keepdims=True)
    centers = (anchor + directions * (half_size + _GAPS[:, None, None])).reshape(-1, 2)
    lows = centers - half_size
    highs = centers + half_size
    overlaps = (lows[:, None] < occupied_boxes[:, 2:]) & (highs[:, None] > occupied_boxes[:, :2])
    is_outside = ((lows < bounds[:2]) | (highs > bounds[2:])).any(axis=1)
    best = int(np.argmin(overlaps.all(axis=2).sum(axis=1) + is_outside * len(occupied_boxes)))
    return centers[best], float(_GAPS[best // len(_ANGLES)])
