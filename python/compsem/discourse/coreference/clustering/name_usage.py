"""How a text uses each variant of a name: how often, where, and with which gender."""

import bisect
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compsem.discourse.coreference.clustering.person_names import PersonName
from compsem.discourse.coreference.mentions.mention import Mention

_MIN_HABITUAL_COUNT = 3  # occurrences outside quotations
_MIN_NARRATION_FRACTION = 1 / 3  # a name that is quoted more often is a form of address
_MIN_CONTRAST_FRACTION = 0.04  # of the rarer variant's sentences
_MAX_EARLY_FRACTION = 0.05  # of a short name's occurrences, before the full name
_MAX_NEIGHBOR_DISTANCE = 400  # tokens
_MAX_SAMPLE_SIZE = 200  # occurrences; keeps the time linear


class NameOccurrence(NamedTuple):
    """A mention that names a person.

    Attributes:
        mention: The mention.
        name: Its parsed name.
        chain: An identifier of its coreference chain.
        gender_score: Positive if its pronouns or its given name are masculine, negative if feminine, or 0.
        is_quoted: Whether the mention is inside a quotation.
    """

    mention: Mention
    name: PersonName
    chain: int
    gender_score: int
    is_quoted: bool


@dataclass(eq=False)
class NameVariant:
    """The occurrences of one name with one title.

    Attributes:
        name: The name.
        declared_name: The key of `aliases` that it was declared for, or `None`.
        indices: The indices of its occurrences, in text order.
        positions: Their token indices.
        chain_counts: The number of occurrences in each chain.
        gender_votes: The number of masculine (`True`) and feminine (`False`) occurrences.
        narration_sentences: The indices of the sentences that have it outside a quotation.
    """

    name: PersonName
    declared_name: str | None
    indices: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    chain_counts: Counter[int] = field(default_factory=Counter)
    gender_votes: Counter[bool] = field(default_factory=Counter)
    narration_sentences: set[int] = field(default_factory=set)

    @property
    def gender_score(self) -> int:
        """The title's gender, or the gender of over three quarters of the votes, or 0."""
        margin = self.gender_votes[True] - self.gender_votes[False]
        return self.name.title_gender or (margin if 2 * abs(margin) > self.gender_votes.total() else 0)

    @property
    def is_form_of_address(self) -> bool:
        """Whether the variant is mostly used inside quotations."""
        return len(self.narration_sentences) < _MIN_NARRATION_FRACTION * len(self.indices)

    @property
    def is_habitual(self) -> bool:
        """Whether the narrator uses the variant regularly."""
        return len(self.narration_sentences) >= _MIN_HABITUAL_COUNT and not self.is_form_of_address

    def contrasts_with(self, other: "NameVariant", min_count: int = 1) -> bool:
        """Return whether the narrator uses both variants in one sentence, which is rare for one person."""
        shared_count = len(self.narration_sentences & other.narration_sentences)
        rarer_count = min(len(self.narration_sentences), len(other.narration_sentences))
        return shared_count >= max(min_count, _MIN_CONTRAST_FRACTION * rarer_count)

    def is_interleaved_with(self, other: "NameVariant") -> bool:
        """Return whether one variant recurs, and most occurrences of the rarer one are near the other."""
        rarer, commoner = sorted((self.positions, other.positions), key=len)
        sample = rarer[:_MAX_SAMPLE_SIZE]
        near_count = sum(
            _find_next(commoner, position - _MAX_NEIGHBOR_DISTANCE) <= position + _MAX_NEIGHBOR_DISTANCE
            for position in sample
        )
        return len(commoner) >= _MIN_HABITUAL_COUNT and 2 * near_count >= len(sample)

    def is_introduced_before(self, short: "NameVariant") -> bool:
        """Return whether this variant first occurs before nearly all occurrences of `short`."""
        earlier_count = bisect.bisect_left(short.positions, self.positions[0])
        return earlier_count <= 1 + _MAX_EARLY_FRACTION * len(short.positions)

    def score_shortening(self, short: "NameVariant") -> float:
        """Count the occurrences that are followed by `short`, discounted by those that are followed by this variant.

        A full name that is repeated sets its bearer apart from the usual bearer of `short`.
        """
        shortened_count = 0
        repeated_count = 0
        for position in self.positions[:_MAX_SAMPLE_SIZE]:
            next_short = _find_next(short.positions, position)
            next_full = _find_next(self.positions, position)
            if min(next_short, next_full) <= position + _MAX_NEIGHBOR_DISTANCE:
                shortened_count += next_short < next_full
                repeated_count += next_full <= next_short
        return shortened_count * (shortened_count / (shortened_count + repeated_count + 1)) ** 2


def _find_next(positions: list[int], position: int) -> float:
    index = bisect.bisect_right(positions, position)
    return positions[index] if index < len(positions) else math.inf


def collect_variants(occurrences: Sequence[NameOccurrence]) -> list[NameVariant]:
    """Return the variants: the declared ones, then the longest, then the titled, then the most frequent."""
    variants: dict[tuple[PersonName, str | None], NameVariant] = {}
    for index, occurrence in sorted(enumerate(occurrences), key=lambda entry: entry[1].mention.head):
        mention = occurrence.mention
        key = (occurrence.name, mention.declared_name)
        if key not in variants:
            variants[key] = NameVariant(*key)
        variant = variants[key]
        variant.indices.append(index)
        variant.positions.append(mention.head)
        variant.chain_counts[occurrence.chain] += 1
        if occurrence.gender_score:
            variant.gender_votes[occurrence.gender_score > 0] += 1
        if not occurrence.is_quoted:
            variant.narration_sentences.add(mention.sentence)
    return sorted(
        variants.values(),
        key=lambda variant: (
            variant.declared_name is None,
            -len(variant.name.words),
            not variant.name.title,
            -len(variant.indices),
        ),
    )
