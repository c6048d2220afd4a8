"""The corpus-wide change: how the context of a random position differs between the groups.

A change of topic or style moves the contexts of every word, including a placebo word inserted at random positions.
A word receives between none of that change (its contexts are fixed) and all of it (its contexts are a random sample of
the text). So the multiple from 0 to 1 that best explains a word's group means is removed from them. Always subtracting
the whole change would instead create a difference for the words whose contexts did not change.
"""

import math

import numpy as np

from compsem.analysis.comparison.design import Design, Hypothesis
from compsem.analysis.comparison.records import Estimate
from compsem.analysis.comparison.stream import NO_UNIT, GroupedStream
from compsem.analysis.comparison.usage import Baseline
from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array, Float64Array

# The change differs from topic to topic, so some of it remains in a word that follows a topic. For such placebos in the
# UN speeches, the remainder is at most as large as the corpus-wide change, and below this effect size.
MAX_TOLERATED_EFFECT_SIZE = 0.1

_RATE_STEPS_PER_OCTAVE = 4  # resolution of the cache of group means


class Background:
    """The expected group means of a placebo word.

    Args:
        baseline: The usage vectors of random positions.
        stream: The documents.
        design: The cells.

    Attributes:
        shift: The score of the corpus-wide change.
        unrelated_score: The mean score between two different words.
        tolerance: The multiple of the corpus-wide change that a word's score must exceed by default.

    Raises:
        DataError: If the controls leave no difference between the groups to test.
    """

    def __init__(self, baseline: Baseline, stream: GroupedStream, design: Design) -> None:
        usage = baseline.usage
        self.unrelated_score = baseline.unrelated_score
        self._no_change = np.zeros((design.group_count, usage.vectors.shape[1]), np.float32)
        (test,), _ = design.test_hypotheses([Hypothesis(usage, np.ones(design.group_count), self._no_change)], 1)
        if test is None:
            cause = "The controls determine the groups, or" if design.controls.size else "The groups"
            raise DataError(
                f"{cause} have too few independent {stream.unit_kind.plural} with contexts, so no difference can be "
                "tested. A control must have values that occur in more than one group, and a column that is nested in "
                "the groups, such as the speaker, belongs in cluster (--cluster)."
            )
        self.shift = Estimate(test.score, test.low, test.high)
        max_tolerated_score = MAX_TOLERATED_EFFECT_SIZE * self.unrelated_score
        self.tolerance = max_tolerated_score / max(test.score, max_tolerated_score)

        is_nonempty = stream.document_units != NO_UNIT
        unit_lengths = np.bincount(stream.document_units[is_nonempty], stream.document_lengths[is_nonempty])
        groups = design.cell_groups[usage.cells]
        self._vectors = usage.vectors
        self._group_starts = np.searchsorted(groups, np.arange(design.group_count + 1))
        self._unit_lengths = unit_lengths[design.cell_units[usage.cells]]
        shares = design.compute_unit_shares(usage)
        inclusion_probabilities = 1 - (1 - baseline.keep_probabilities[groups]) ** self._unit_lengths
        self._weights = shares / inclusion_probabilities
        self._control_adjustments = test.means - self._average_by_group(shares)
        self._group_means_by_step: dict[int, Float32Array] = {}

    def get_group_means(self, rate: float) -> Float32Array:
        """Return the expected means, of shape `(group_count, dim)`, of a placebo with `rate` occurrences per token.

        Each unit is weighted by the probability that it contains the placebo: by its length for a rare word, and
        equally for a frequent one. The two differ wherever long and short documents differ in topic. Without evidence
        of a corpus-wide change the means are zero, since removing its noise would make every test conservative.
        """
        if self.shift.low == 0:
            return self._no_change
        step = round(_RATE_STEPS_PER_OCTAVE * math.log2(rate))
        if step not in self._group_means_by_step:
            probabilities = -np.expm1(-(2 ** (step / _RATE_STEPS_PER_OCTAVE)) * self._unit_lengths)
            means = self._average_by_group(probabilities * self._weights) + self._control_adjustments
            self._group_means_by_step[step] = means
        return self._group_means_by_step[step]

    def _average_by_group(self, weights: Float64Array) -> Float32Array:
        means = np.zeros_like(self._no_change)
        for group in np.flatnonzero(np.diff(self._group_starts)):
            rows = slice(self._group_starts[group], self._group_starts[group + 1])
            shares = (weights[rows] / weights[rows].sum()).astype(np.float32)
            means[group] = np.einsum("c,cd->d", shares, self._vectors[rows])
        return means
