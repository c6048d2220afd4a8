"""The regression design that all words share, and the test of a group difference under it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.analysis.comparison.controls import Covariate, build_control_matrix
from compsem.analysis.comparison.stream import NO_UNIT, GroupedStream
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import estimate_design_bytes
from compsem.runtime.resources import ResourceLimits

# A sign flip that leaves every sign equal gives the observed statistic up to rounding, and must count as a tie.
_TIE_TOLERANCE = 1e-3


class UsageVectors(NamedTuple):
    """One word in each cell that contains it.

    Attributes:
        cells: The cells in ascending order, of shape `(cell_count,)`.
        counts: The number of occurrences in each cell.
        vectors: The mean of those occurrences' vectors, of shape `(cell_count, dim)`.
    """

    cells: NDArray[np.uint32]
    counts: NDArray[np.uint32]
    vectors: Float32Array


class Hypothesis(NamedTuple):
    """The null hypothesis that one word's use is the same in some groups. The core reads the fields by name.

    Attributes:
        usage: The word's usage vectors.
        keep_probabilities: The fraction of each group's occurrences that gives equal rates. 0 excludes a group.
        background: The corpus-wide change, of shape `(group_count, dim)`. Up to all of it is removed.
        min_score: The score that the hypothesis allows.
        background_tolerance: It also allows this multiple of the score of `background`.
        with_deviations: Whether to compute `GroupTest.deviations`.
    """

    usage: UsageVectors
    keep_probabilities: Float64Array
    background: Float32Array
    min_score: float = 0.0
    background_tolerance: float = 0.0
    with_deviations: bool = False


class GroupTest(NamedTuple):
    """The result of a `Hypothesis`.

    Attributes:
        score: Half the squared distance between group means, at least 0.
        low: Lower bound of its 95% interval.
        high: Upper bound of that interval.
        background_score: The score of the background, with the same weights of the groups.
        statistic: The test statistic, which is approximately standard normal under the hypothesis.
        means: The adjusted group means, of shape `(group_count, dim)`.
        deviations: Independent contributions to their error, of shape `(block_count, group_count, dim)`.
    """

    score: float
    low: float
    high: float
    background_score: float
    statistic: float
    means: Float32Array
    deviations: Float32Array


@dataclass(frozen=True)
class Design:
    """The cells of a comparison. A cell holds the documents of one unit that have the same controls.

    Attributes:
        document_cells: The cell of each document, which is arbitrary for an empty one.
        cell_groups: The group of each cell, of shape `(cell_count,)`.
        cell_units: The unit of each cell, in ascending order.
        cell_blocks: The block of each cell. Clusters are pooled into blocks, whose signs are flipped together.
        controls: The columns of the controls, with a row for each cell.
        required_control_count: The number of leading columns that every word uses.
        group_count: The number of groups.
    """

    document_cells: NDArray[np.uint32]
    cell_groups: IndexArray
    cell_units: IndexArray
    cell_blocks: IndexArray
    controls: Float32Array
    required_control_count: int
    group_count: int

    @classmethod
    def from_stream(cls, stream: GroupedStream, controls: Sequence[Covariate], limits: ResourceLimits) -> "Design":
        """Form the cells of `stream`, or raise `MemoryBudgetError` if their `controls` do not fit in `limits`."""
        is_nonempty = stream.document_units != NO_UNIT
        keys = np.empty((len(is_nonempty), 1 + len(controls)), np.int64)
        keys[:, 0] = stream.document_units
        for group, name in enumerate(stream.corpora):
            in_group = stream.document_groups == group
            for column, control in enumerate(controls, 1):
                keys[in_group, column] = control.group_codes[name][stream.document_records[in_group]]
        cell_keys, cells = np.unique(keys[is_nonempty], axis=0, return_inverse=True)
        document_cells = np.zeros(len(keys), np.uint32)
        document_cells[is_nonempty] = cells

        design_bytes = estimate_design_bytes(len(cell_keys), sum(control.column_count for control in controls))
        limits.require_memory(design_bytes, "Holding the controls", "use fewer controls")
        control_matrix, required_count = build_control_matrix(controls, cell_keys[:, 1:])
        cell_units = np.ascontiguousarray(cell_keys[:, 0])
        # Consecutive clusters go to different blocks, so even a small group spans as many as it can.
        _, unit_clusters = np.unique(stream.unit_clusters, return_inverse=True)
        return cls(
            document_cells=document_cells,
            cell_groups=stream.unit_groups[cell_units],
            cell_units=cell_units,
            cell_blocks=unit_clusters[cell_units] % _core.BLOCK_COUNT,
            controls=control_matrix,
            required_control_count=required_count,
            group_count=len(stream.corpora),
        )

    def count_units(self, usage: UsageVectors) -> IndexArray:
        """Count the units of each group that contain a word."""
        cells = usage.cells
        if len(self.cell_units) > self.cell_units[-1] + 1:
            cells = cells[np.diff(self.cell_units[cells], prepend=NO_UNIT) > 0]
        return np.bincount(self.cell_groups[cells], minlength=self.group_count)

    def compute_unit_shares(self, usage: UsageVectors) -> Float64Array:
        """Compute each cell's share of the word's occurrences in its unit."""
        _, units = np.unique(self.cell_units[usage.cells], return_inverse=True)
        return np.asarray(usage.counts / np.bincount(units, usage.counts)[units])

    def test_hypotheses(
        self, hypotheses: Sequence[Hypothesis], threads: int, flip_count: int = 0, seed: int = 0
    ) -> tuple[list[GroupTest | None], Float32Array]:
        """Estimate and test group differences.

        Args:
            hypotheses: The hypotheses.
            threads: The number of threads, which does not affect the result.
            flip_count: The number of random sign flips, which all hypotheses share.
            seed: The seed of the flips.

        Returns:
            For each hypothesis its result, or `None` if the controls leave nothing to test. Then the largest statistic
            of any hypothesis under each flip, of shape `(flip_count,)`.
        """
        results, maxima = _core.test_groups(ExecutionContext(threads), self, hypotheses, flip_count, seed)
        tests: list[GroupTest | None] = []
        for hypothesis, result in zip(hypotheses, results, strict=True):
            if result is None:
                tests.append(None)
                continue
            shape = hypothesis.background.shape
            tests.append(GroupTest(*result[:5], result[5].reshape(shape), result[6].reshape(-1, *shape)))
        return tests, maxima


def adjust_p_values(statistics: Sequence[float], null_maxima: Float32Array) -> list[float]:
    """Compute p-values that control the family-wise error rate (single-step max-T; Westfall and Young 1993).

    Args:
        statistics: The observed statistic of each hypothesis.
        null_maxima: The largest statistic of any hypothesis in each resample.

    Returns:
        For each hypothesis, the fraction of resamples whose maximum is at least its statistic. The observed sample
        counts as one of them.
    """
    smaller_counts = np.searchsorted(np.sort(null_maxima), np.array(statistics) - _TIE_TOLERANCE)
    return list((1 - smaller_counts / (len(null_maxima) + 1)).round(9).tolist())
