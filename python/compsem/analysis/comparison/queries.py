"""The methods of a comparison that describe single words."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from compsem.analysis.comparison.config import check_names
from compsem.analysis.comparison.contexts import ContextVectors
from compsem.analysis.comparison.details import UsageExamples, WordDetails
from compsem.analysis.comparison.evidence import Evidence
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.inference import GroupMeans
from compsem.analysis.comparison.neighbors import MAX_NEIGHBORS, Neighbor, find_neighbors
from compsem.analysis.comparison.records import (
    AxisPosition,
    ConcordanceRow,
    Contrast,
    NeighborRow,
    TrajectoryPoint,
    TrajectoryRow,
)
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.analysis.comparison.tables import iter_axis_positions, iter_contrasts, iter_trajectory
from compsem.display.tables import Table
from compsem.errors import DataError
from compsem.runtime.validation import check_instance, check_integer
from compsem.vectors.space.axis import Axis
from compsem.vectors.space.space import Space


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class WordQueries:
    """The base class of `Comparison`.

    A `words` argument is one word or several. Each is a target of the comparison or a word of its vocabulary, and any
    other raises `UnknownWordError`. A group in which a word is too rare to test has missing values.
    """

    _setup: ComparisonSetup
    _frequencies: FrequencyTable
    _contexts: ContextVectors
    _evidence: Evidence

    @property
    def groups(self) -> list[str]:
        """The names of the groups, in order."""
        return self._setup.groups

    @property
    def spaces(self) -> dict[str, Space]:
        """A space of each group's frequent words and targets, all in the same coordinates."""
        spaces = zip(self.groups, self._evidence.spaces, strict=True)
        return {group: space for group, space in spaces if space is not None}

    @cached_property
    def context_space(self) -> Space:
        """The context vectors that all groups share, in which an axis for `project_word` can be built."""
        return self._contexts.to_space()

    def find_label(self, word: str) -> str:
        """Return the spelling of a word or a target in the results, or raise `UnknownWordError`."""
        return self._frequencies.find_label(word)

    def get_trajectories(self, words: str | Iterable[str]) -> Table[TrajectoryRow]:
        """Measure each word's distance from its use in the reference group, beyond the corpus-wide change.

        Args:
            words: The words.

        Returns:
            A row for each word and group, with the frequency, the score, its 95% interval and its effect size.
        """
        labels = self._find_labels(words)
        rows: list[TrajectoryRow] = []
        for label, contrasts in zip(labels, self._evidence.get_contrasts(labels), strict=True):
            rows += iter_trajectory(label, contrasts, self._frequencies, self._setup)
        return Table(TrajectoryRow._fields, rows)

    def get_contrasts(self, word: str | Iterable[str]) -> Table[Contrast]:
        """Test a word's use in each group against its use in the reference group.

        Args:
            word: A word, or several.

        Returns:
            A row for each word and each group but the reference. A p-value is adjusted for that word's contrasts.
        """
        labels = self._find_labels(word)
        rows: list[Contrast] = []
        for label, contrasts in zip(labels, self._evidence.get_contrasts(labels), strict=True):
            rows += [row for row in iter_contrasts(label, contrasts, self._setup) if row.group != row.reference]
        return Table(Contrast._fields, rows)

    def get_neighbors(self, words: str | Iterable[str], k: int = 10) -> Table[NeighborRow]:
        """Find the nearest of each group's frequent words.

        Args:
            words: The words.
            k: The maximum number of neighbors per word and group.

        Returns:
            A row for each word, group and neighbor.
        """
        k = check_integer("k", k, high=MAX_NEIGHBORS)
        rows = []
        for label, (group, space) in itertools.product(self._find_labels(words), self.spaces.items()):
            for rank, (neighbor, cosine) in enumerate(find_neighbors(space, label, k, self._frequencies), 1):
                rows.append(NeighborRow(label, group, rank, neighbor, cosine))
        return Table(NeighborRow._fields, rows)

    def get_concordances(self, words: str | Iterable[str], lines: int = 3) -> Table[ConcordanceRow]:
        """Find occurrences in documents spread evenly over each group. This reads the corpus again.

        Args:
            words: The words.
            lines: The maximum number of lines per word and group.

        Returns:
            A row for each line.
        """
        rows = []
        for label, examples in self._find_examples(words, 1, lines).items():
            for group, (_, group_lines) in zip(self.groups, examples, strict=True):
                for line in group_lines:
                    rows.append(ConcordanceRow(label, group, line.document, line.source, *line[1:]))
        return Table(ConcordanceRow._fields, rows)

    def project_word(self, word: str, axis: Axis) -> Table[AxisPosition]:
        """Follow a word through the groups on a semantic axis (Kozlowski, Taddy and Evans 2019).

        The score is the mean projection of the word's occurrence vectors, whose norm is about 1, on the axis. The
        controls are held fixed, and the corpus-wide change is removed. 0 is the position of a random context.

        Args:
            word: A word that is frequent in at least two groups.
            axis: An axis in any space of the corpus's language, such as `context_space`.

        Returns:
            A row for each group, with a 95% interval over the units.

        Raises:
            DataError: If the word is too rare, or the space of `axis` lacks the corpus's words.
        """
        check_instance("axis", axis, Axis)
        label = self.find_label(word)
        direction = self._contexts.fit_direction(axis)
        positions = iter_axis_positions(label, self.get_group_means(word, with_deviations=True), direction, self._setup)
        return Table(AxisPosition._fields, positions)

    def get_group_means(self, word: str, with_deviations: bool = False) -> GroupMeans:
        """Return a word's adjusted mean in each group, in the coordinates of `context_space`.

        Raises:
            DataError: If the word is not frequent in two groups.
        """
        label = self.find_label(word)
        (group_means,) = self._evidence.get_means([label], with_deviations)
        if group_means is None:
            raise DataError(self._setup.explain_untested(label, self._frequencies))
        return group_means

    def details(self, words: str | Iterable[str], k: int = 8, lines: int = 3) -> dict[str, dict[str, WordDetails]]:
        """Describe the use of some words in each group.

        Args:
            words: The words.
            k: The maximum number of neighbors, and of contexts, per group.
            lines: The maximum number of concordance lines per group. Finding them reads the corpus again.

        Returns:
            The details by word, and then by group name.
        """
        details: dict[str, dict[str, WordDetails]] = {}
        for label, examples in self._find_examples(words, k, lines).items():
            frequencies = self._frequencies.get_frequencies(label).tolist()
            rates = self._frequencies.compute_per_million(label).tolist()
            details[label] = {}
            for group, (name, space) in enumerate(zip(self.groups, self._evidence.spaces, strict=True)):
                neighbors = find_neighbors(space, label, k, self._frequencies)
                details[label][name] = WordDetails(frequencies[group], rates[group], neighbors, *examples[group])
        return details

    def trajectory(self, word: str) -> list[TrajectoryPoint]:
        """Return the group, score and interval of each row of `get_trajectories(word)`."""
        return [TrajectoryPoint(row.group, row.score, row.low, row.high) for row in self.get_trajectories([word])]

    def stability(self, word: str, k: int = 10) -> dict[str, list[Neighbor]]:
        """Find a word's neighbors in each group, with how often each survives resampling.

        Args:
            word: The word.
            k: The maximum number of neighbors per group.

        Returns:
            The neighbors by group name, the nearest first.

        Raises:
            UsageError: If the comparison was loaded from a file.
        """
        label = self.find_label(word)
        return {name: self._evidence.find_stable_neighbors(group, label, k) for group, name in enumerate(self.groups)}

    def _find_labels(self, words: str | Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.find_label, check_names("words", words))))

    def _find_examples(self, words: str | Iterable[str], k: int, lines: int) -> dict[str, list[UsageExamples]]:
        labels = self._find_labels(words)
        examples = self._evidence.get_examples(labels, check_integer("k", k), check_integer("lines", lines, 0))
        no_examples = [UsageExamples([], []) for _ in self.groups]
        return {label: label_examples or no_examples for label, label_examples in zip(labels, examples, strict=True)}
