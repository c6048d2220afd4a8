"""The tests of a comparison: each word across all groups, and each group against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compsem.analysis.comparison.background import Background
from compsem.analysis.comparison.config import ComparisonConfig
from compsem.analysis.comparison.design import Design, GroupTest, Hypothesis, UsageVectors, adjust_p_values
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.usage import UsageBatch, UsageSource
from compsem.numerics.arrays import BoolArray, Float32Array, Float64Array, IndexArray
from compsem.runtime.threads import map_threads

NO_GROUP = -1


class WordTest(NamedTuple):
    """The `test` of one word across its `group_count` groups, without the means, and its adjusted `p_value`."""

    test: GroupTest
    group_count: int
    p_value: float


class Contrasts(NamedTuple):
    """One word's distances from a reference group.

    Attributes:
        reference: The index of that group, or `NO_GROUP` if the word is too rare in every group.
        values: The score, low, high and p-value of each group, of shape `(group_count, 4)`, with NaN where missing.
    """

    reference: int
    values: Float64Array


class GroupMeans(NamedTuple):
    """One word's mean usage vector in each group, with the controls held fixed and the corpus-wide change removed.

    Attributes:
        unit_counts: The number of units that contain the word in each group, or 0 where it is not tested.
        means: An array of shape `(group_count, dim)`.
        deviations: Independent contributions to its error, of shape `(block_count, group_count, dim)`. It is empty
            if they were not requested.
    """

    unit_counts: IndexArray
    means: Float32Array
    deviations: Float32Array


@dataclass(frozen=True)
class Tester:
    """Tests words on the usage vectors of one source.

    Attributes:
        source: Embeds the occurrences.
        background: The corpus-wide change in the coordinates of `source`.
        design: The cells.
        frequencies: The frequencies of the words.
        config: The parameters of the comparison.
        min_units: The number of units of a group that must contain a word.
        threads: The number of threads.
    """

    source: UsageSource
    background: Background
    design: Design
    frequencies: FrequencyTable
    config: ComparisonConfig
    min_units: int
    threads: int

    def find_frequent_groups(self, label: str, usage: UsageVectors) -> BoolArray:
        """Return whether a word has enough occurrences and units in each group to be tested there."""
        has_enough_occurrences = self.frequencies.get_frequencies(label) >= self.config.min_count
        return np.asarray(has_enough_occurrences & (self.design.count_units(usage) >= self.min_units))

    def test_words(self, labels: Sequence[str]) -> dict[str, WordTest]:
        """Test each of `labels` that is frequent in at least two groups, and adjust the p-values for all of them."""
        tests: dict[str, tuple[GroupTest, int]] = {}
        null_maxima = np.full(self.config.permutations, -np.inf, np.float32)

        def test_batch(batch: UsageBatch) -> None:
            hypotheses = self._create_hypotheses(batch)
            results, maxima = self._resample(list(hypotheses.values()), self.threads)
            np.maximum(null_maxima, maxima, out=null_maxima)
            for (label, hypothesis), test in zip(hypotheses.items(), results, strict=True):
                if test is not None:
                    group_count = int(np.count_nonzero(hypothesis.keep_probabilities))
                    tests[label] = (test._replace(means=test.deviations), group_count)

        list(map(test_batch, self.source.iter_batches(labels, "Resampling")))
        p_values = adjust_p_values([test.statistic for test, _ in tests.values()], null_maxima)
        return {label: WordTest(*tests[label], p_value) for label, p_value in zip(tests, p_values, strict=True)}

    def test_contrasts(self, labels: Sequence[str], reference: int | None) -> list[Contrasts]:
        """Test each group against `reference`, or with `None` against the first group in which a word is frequent."""

        def test_word(entry: tuple[str, UsageVectors]) -> Contrasts:
            label, usage = entry
            values = np.full((self.design.group_count, 4), np.nan)
            groups = np.flatnonzero(self.find_frequent_groups(label, usage)).tolist()
            word_reference = next(iter(groups), NO_GROUP) if reference is None else reference
            if word_reference not in groups:
                return Contrasts(word_reference, values)
            groups.remove(word_reference)
            values[word_reference, :3] = 0
            hypotheses = [self._create_hypothesis(label, usage, [word_reference, group]) for group in groups]
            tests, null_maxima = self._resample(hypotheses, 1)
            for group, test in zip(groups, tests, strict=True):
                if test is not None:
                    values[group] = (test.score, test.low, test.high, *adjust_p_values([test.statistic], null_maxima))
            return Contrasts(word_reference, values)

        def test_batch(batch: UsageBatch) -> list[Contrasts]:
            return list(map_threads(test_word, batch.items(), self.threads))

        return [result for batch in map(test_batch, self.source.iter_batches(labels, "Contrasts")) for result in batch]

    def estimate_means(self, labels: Sequence[str], with_deviations: bool) -> list[GroupMeans | None]:
        """Estimate the group means of each of `labels`. A word that cannot be tested gives `None`."""
        means_by_label = {}

        def estimate_batch(batch: UsageBatch) -> None:
            hypotheses = self._create_hypotheses(batch)
            requests = [hypothesis._replace(with_deviations=with_deviations) for hypothesis in hypotheses.values()]
            tests, _ = self.design.test_hypotheses(requests, self.threads)
            for label, request, test in zip(hypotheses, requests, tests, strict=True):
                if test is not None:
                    unit_counts = np.where(request.keep_probabilities > 0, self.design.count_units(request.usage), 0)
                    means_by_label[label] = GroupMeans(unit_counts, test.means, test.deviations)

        list(map(estimate_batch, self.source.iter_batches(labels, "Embedding")))
        return [means_by_label.get(label) for label in labels]

    def _resample(self, hypotheses: list[Hypothesis], threads: int) -> tuple[list[GroupTest | None], Float32Array]:
        # The core samples occurrences with `seed`, so the sign flips take another.
        return self.design.test_hypotheses(hypotheses, threads, self.config.permutations, self.config.seed + 2**63)

    def _create_hypotheses(self, batch: UsageBatch) -> dict[str, Hypothesis]:
        hypotheses = {}
        for label, usage in batch.items():
            groups = np.flatnonzero(self.find_frequent_groups(label, usage))
            if len(groups) >= 2:
                hypotheses[label] = self._create_hypothesis(label, usage, groups)
        return hypotheses

    def _create_hypothesis(self, label: str, usage: UsageVectors, groups: Sequence[int] | IndexArray) -> Hypothesis:
        sample_sizes = np.minimum(self.frequencies.get_frequencies(label), self.source.max_occurrences)
        rates = (sample_sizes / self.frequencies.token_counts)[groups]
        matched_rate = float(rates.min())
        keep_probabilities = np.zeros(self.design.group_count)
        keep_probabilities[groups] = matched_rate / rates
        background = self.background.get_group_means(matched_rate)
        if self.config.min_score is None:
            return Hypothesis(usage, keep_probabilities, background, background_tolerance=self.background.tolerance)
        return Hypothesis(usage, keep_probabilities, background, min_score=self.config.min_score)
