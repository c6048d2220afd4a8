"""The per-word results that a comparison computes on request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from compsem.analysis.comparison.background import Background
from compsem.analysis.comparison.details import UsageExamples, find_examples
from compsem.analysis.comparison.inference import Contrasts, GroupMeans, Tester
from compsem.analysis.comparison.neighbors import GroupEmbedder, Neighbor
from compsem.analysis.comparison.occurrences import OccurrenceSampler
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.vectors.space.space import Space


class Evidence(Protocol):
    """The source of a comparison's details: the corpus, or a saved file. Each `labels` argument is distinct."""

    @property
    def spaces(self) -> list[Space | None]:
        """The space of each group, or `None` for a group with fewer than two frequent words."""

    def get_contrasts(self, labels: Sequence[str]) -> list[Contrasts]:
        """Return the distances of each word from the reference group."""

    def get_means(self, labels: Sequence[str], with_deviations: bool) -> list[GroupMeans | None]:
        """Return the group means of each word in the context vectors, or `None` if it cannot be tested."""

    def get_examples(self, labels: Sequence[str], k: int, line_count: int) -> list[list[UsageExamples] | None]:
        """Return up to `k` contexts and `line_count` lines of each word in each group, or `None` if not saved."""

    def find_stable_neighbors(self, group: int, label: str, k: int) -> list[Neighbor]:
        """Find up to `k` neighbors of a word in one group, with their stability."""


@dataclass(frozen=True)
class CorpusEvidence:
    """The `Evidence` of a comparison that holds its token stream.

    Attributes:
        tester: Tests the words.
        embedder: Embeds them within each group, always with the context vectors.
        sampler: Finds their occurrences.
        setup: The groups and settings.
        tested_labels: The words and targets that have a shift.
    """

    tester: Tester
    embedder: GroupEmbedder
    sampler: OccurrenceSampler
    setup: ComparisonSetup
    tested_labels: list[str]

    @cached_property
    def spaces(self) -> list[Space | None]:
        """The space of each group."""
        return self.embedder.build_spaces([*self.tested_labels, *self.sampler.target_labels])

    def get_contrasts(self, labels: Sequence[str]) -> list[Contrasts]:
        """Test each word in each group against the reference group."""
        return self.tester.test_contrasts(labels, self.setup.reference)

    def get_means(self, labels: Sequence[str], with_deviations: bool) -> list[GroupMeans | None]:
        """Estimate the group means of each word in the context vectors."""
        return self._context_tester.estimate_means(labels, with_deviations)

    def get_examples(self, labels: Sequence[str], k: int, line_count: int) -> list[list[UsageExamples] | None]:
        """Find the contexts and lines of each word in each group."""
        return list(find_examples(self.sampler, labels, k, line_count))

    def find_stable_neighbors(self, group: int, label: str, k: int) -> list[Neighbor]:
        """Find up to `k` neighbors of a word in one group, with their stability."""
        return self.embedder.find_stable_neighbors(group, self.spaces[group], label, k)

    @cached_property
    def _context_tester(self) -> Tester:
        """The tester on the context vectors, which differs from `tester` if that uses an encoder."""
        source = self.embedder.source
        if self.tester.source is source:
            return self.tester
        background = Background(source.measure_baseline(), self.sampler.stream, self.tester.design)
        return replace(self.tester, source=source, background=background)
