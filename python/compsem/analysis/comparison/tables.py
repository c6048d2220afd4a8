"""Conversion of a comparison's per-word arrays to rows."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from compsem import _core
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.inference import NO_GROUP, Contrasts, GroupMeans
from compsem.analysis.comparison.records import AxisPosition, Contrast, TrajectoryRow
from compsem.analysis.comparison.saved import SAVE_REMEDY
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.numerics.arrays import Float32Array

logger = logging.getLogger("compsem")

_UPPER_QUANTILE = 0.975


def iter_contrasts(label: str, contrasts: Contrasts, setup: ComparisonSetup) -> Iterator[Contrast]:
    """Yield a row for each group, the reference group included."""
    reference = None if contrasts.reference == NO_GROUP else setup.groups[contrasts.reference]
    for group, values in zip(setup.groups, contrasts.values.tolist(), strict=True):
        score, low, high, p_value = (None if math.isnan(value) else value for value in values)
        effect_size = None if score is None else score / setup.unrelated_score
        significant = None if p_value is None else p_value <= setup.config.alpha
        yield Contrast(label, group, reference, score, low, high, effect_size, p_value, significant)


def iter_trajectory(
    label: str, contrasts: Contrasts, frequencies: FrequencyTable, setup: ComparisonSetup
) -> Iterator[TrajectoryRow]:
    """Yield a row for each group."""
    counts = frequencies.get_frequencies(label).tolist()
    rates = frequencies.compute_per_million(label).tolist()
    for row, frequency, per_million in zip(iter_contrasts(label, contrasts, setup), counts, rates, strict=True):
        yield TrajectoryRow(
            label, row.group, row.reference, frequency, per_million, row.score, row.low, row.high, row.effect_size
        )


def iter_axis_positions(
    label: str, group_means: GroupMeans, direction: Float32Array, setup: ComparisonSetup
) -> Iterator[AxisPosition]:
    """Project the group means on the unit vector `direction`, with cluster-robust t intervals."""
    from scipy.special import stdtrit

    has_intervals = len(group_means.deviations) > 0
    if not has_intervals:
        logger.warning("The file has no intervals on axes for %r. %s", label, SAVE_REMEDY)
    scores = (group_means.means * direction).sum(axis=1).tolist()
    errors = np.linalg.norm((group_means.deviations * direction).sum(axis=2), axis=0).tolist()
    for group, unit_count, score, error in zip(setup.groups, group_means.unit_counts, scores, errors, strict=True):
        if unit_count == 0:
            yield AxisPosition(label, group, None, None, None)
        elif not has_intervals:
            yield AxisPosition(label, group, score, None, None)
        else:
            margin = error * float(stdtrit(min(unit_count, _core.BLOCK_COUNT) - 1, _UPPER_QUANTILE))
            yield AxisPosition(label, group, score, score - margin, score + margin)
