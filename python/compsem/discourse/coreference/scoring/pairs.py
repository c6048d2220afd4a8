"""Pairs of an anaphor and a candidate antecedent, and their scores."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.constraints import Constraint, find_violated_constraints
from compsem.numerics.arrays import BoolArray, Float32Array, IndexArray

_ANAPHOR_CHUNK_SIZE = 1500


@dataclass(frozen=True)
class MentionPairs:
    """Candidate pairs, sorted by anaphor. Each array has shape `(pair_count,)`.

    Attributes:
        anaphors: Mention indices of the anaphors.
        antecedents: Mention indices of the candidate antecedents.
        violations: The `Constraint` that rules out each pair, or `Constraint.NONE`.
    """

    anaphors: IndexArray
    antecedents: IndexArray
    violations: IndexArray

    @classmethod
    def from_candidates(cls, table: MentionTable, candidates: Mapping[int, list[int]]) -> Self:
        """Build pairs and check their constraints.

        Args:
            table: The document's mentions.
            candidates: The candidates of each anaphor, as mention indices. The keys are in ascending order.

        Returns:
            One pair for each candidate.
        """
        candidate_counts = [len(indices) for indices in candidates.values()]
        anaphors = np.repeat(np.array(list(candidates), np.int64), candidate_counts)
        antecedents = np.fromiter(itertools.chain.from_iterable(candidates.values()), np.int64)
        violations = find_violated_constraints(table.select_columns(anaphors), table.select_columns(antecedents))
        return cls(anaphors, antecedents, violations)

    def __len__(self) -> int:
        return len(self.anaphors)

    @property
    def is_allowed(self) -> BoolArray:
        """The mask of the pairs that violate no constraint."""
        return np.equal(self.violations, Constraint.NONE)

    def select(self, rows: BoolArray | IndexArray) -> "MentionPairs":
        """Return the pairs that the mask or indices `rows` select."""
        return MentionPairs(self.anaphors[rows], self.antecedents[rows], self.violations[rows])

    def select_allowed(self) -> "MentionPairs":
        """Return the pairs that violate no constraint."""
        return self.select(self.is_allowed)

    def index_mentions(self) -> tuple[IndexArray, IndexArray, IndexArray]:
        """Renumber the mentions that occur in the pairs.

        Returns:
            The distinct mention indices, then each pair's anaphor and antecedent as indices into that array.
        """
        mention_indices, inverse = np.unique(np.concatenate([self.anaphors, self.antecedents]), return_inverse=True)
        return mention_indices, inverse[: len(self)], inverse[len(self) :]


class PairChunk(NamedTuple):
    """All pairs of a range of anaphors. Chunks bound the memory that a long document needs."""

    anaphor_range: range
    pairs: MentionPairs


class ScoredChunk(NamedTuple):
    """A chunk with a score for each allowed pair: its log odds against having no antecedent."""

    anaphor_range: range
    pairs: MentionPairs
    scores: Float32Array


class ScoredMention(NamedTuple):
    """A mention with its allowed candidate antecedents, as mention indices, and their scores."""

    anaphor: int
    candidates: list[int]
    scores: list[float]


def iter_anaphor_ranges(table: MentionTable) -> Iterator[range]:
    """Yield the mention indices of `table` as consecutive ranges, one for each chunk."""
    mention_count = len(table.mentions)
    for start in range(0, mention_count, _ANAPHOR_CHUNK_SIZE):
        yield range(start, min(start + _ANAPHOR_CHUNK_SIZE, mention_count))


def concatenate_allowed_pairs(chunks: Sequence[PairChunk]) -> MentionPairs:
    """Return the allowed pairs of `chunks`, in order."""
    no_indices = np.empty(0, np.int64)
    allowed = [MentionPairs(no_indices, no_indices, no_indices), *(chunk.pairs.select_allowed() for chunk in chunks)]
    return MentionPairs(
        np.concatenate([pairs.anaphors for pairs in allowed]),
        np.concatenate([pairs.antecedents for pairs in allowed]),
        np.concatenate([pairs.violations for pairs in allowed]),
    )


def count_preceding(groups: IndexArray, is_counted: BoolArray) -> IndexArray:
    """Rank pairs within their groups.

    Args:
        groups: The sorted group of each pair, of shape `(pair_count,)`.
        is_counted: The mask of the pairs to count.

    Returns:
        For each pair, the number of counted pairs before it in its group.
    """
    cumulative_counts = np.cumsum(is_counted) - is_counted
    group_starts = np.searchsorted(groups, groups)
    counts: IndexArray = cumulative_counts - cumulative_counts[group_starts]
    return counts


def iter_scored_mentions(table: MentionTable, chunks: Iterable[ScoredChunk]) -> Iterator[ScoredMention]:
    """Group scored pairs by anaphor.

    Args:
        table: The document's mentions, with the pleonastic pronouns marked.
        chunks: The scored pairs.

    Yields:
        Each mention in order. Pleonastic pronouns are omitted, both as anaphors and as candidates.
    """
    is_referential = np.array([not mention.pleonastic for mention in table.mentions], bool)
    for chunk in chunks:
        allowed = chunk.pairs.select_allowed()
        rows = is_referential[allowed.antecedents]
        candidates = allowed.antecedents[rows].tolist()
        scores = chunk.scores[rows].tolist()
        bounds = allowed.anaphors[rows].searchsorted([*chunk.anaphor_range, chunk.anaphor_range.stop]).tolist()
        for anaphor, (start, stop) in zip(chunk.anaphor_range, itertools.pairwise(bounds), strict=True):
            if is_referential[anaphor]:
                yield ScoredMention(anaphor, candidates[start:stop], scores[start:stop])
