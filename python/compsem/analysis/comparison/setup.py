"""What a comparison compared, and how that is described to its reader."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from compsem.analysis.comparison.background import MAX_TOLERATED_EFFECT_SIZE
from compsem.analysis.comparison.config import ComparisonConfig
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.records import Estimate, NewWord, Shift
from compsem.analysis.comparison.units import UnitKind

_LISTED_NEW_WORDS = 5


@dataclass(frozen=True, kw_only=True)
class ComparisonSetup:
    """The groups and settings of a comparison.

    Attributes:
        config: The parameters of `compare`.
        unit_counts: The number of units in each group, by group name.
        unit_kind: What one unit is.
        is_ordered: Whether the groups form a sequence.
        reference: The index of the reference group, or `None` for the first group in which a word is frequent.
        unrelated_score: The mean score between two different words, which is the unit of effect sizes.
        unbalanced_columns: The metadata columns that differ strongly between the groups and are not controlled.
        vectors: The origin of the tested vectors: `"corpus"`, `"space"`, or the name of the encoder.
    """

    config: ComparisonConfig
    unit_counts: dict[str, int]
    unit_kind: UnitKind
    is_ordered: bool
    reference: int | None
    unrelated_score: float
    unbalanced_columns: list[str]
    vectors: str

    @property
    def groups(self) -> list[str]:
        """The names of the groups, in order."""
        return list(self.unit_counts)

    @property
    def min_units(self) -> int:
        """The number of units of a group that must contain a word."""
        return self.config.resolve_min_documents(min(self.unit_counts.values()))

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dictionary that JSON can represent."""
        return asdict(self) | {"unit_kind": self.unit_kind.name}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "ComparisonSetup":
        """Restore the result of `to_json`."""
        parameters: dict[str, Any] = {
            name: tuple(value) if type(value) is list else value for name, value in fields["config"].items()
        }
        return cls(**{**fields, "config": ComparisonConfig(**parameters), "unit_kind": UnitKind[fields["unit_kind"]]})

    def explain_untested(self, label: str, frequencies: FrequencyTable) -> str:
        """Explain why the word or target `label` has no shift."""
        counts = dict(zip(self.groups, frequencies.get_frequencies(label).tolist(), strict=True))
        problem = f"{label!r} was not tested. Its frequencies are {counts}."
        if sum(count >= self.config.min_count for count in counts.values()) >= 2:
            if self.config.words is None:
                problem += (
                    f" Only the max_size={self.config.max_size} most frequent words are tested, without numerals."
                )
            problem += " Any word can be named in words (--words)."
        return (
            f"{problem} A word needs min_count={self.config.min_count} occurrences in min_documents={self.min_units} "
            f"{self.unit_kind.plural} of two groups. Lower --min-count or --min-documents, or use fewer groups."
        )

    def describe_findings(self, shifts: Sequence[Shift], new_words: Sequence[NewWord], change: Estimate) -> list[str]:
        """Return the paragraphs that the verdict and the page share. `change` is the corpus-wide change."""
        config = self.config
        significant_count = sum(shift.significant for shift in shifts)
        condition = f", with {' and '.join(config.controls)} held fixed" if config.controls else ""
        paragraphs = [
            f"{significant_count:,} of {len(shifts):,} words differ significantly{condition}, with a probability of at "
            f"most {100 * config.alpha:g}% of any false positive. p is adjusted for all tested words and the "
            "intervals are not, so the other scores may be due to chance.",
            f"The corpus-wide change of topic and style scores {change.score:.4f} (95% interval {change.low:.4f} to "
            f"{change.high:.4f}; effect size {change.score / self.unrelated_score:.3f}), "
            + self._describe_removal(change),
        ]
        if config.min_score:
            paragraphs.append(f"A word is significant only if its score exceeds min_score={config.min_score:g}.")
        if new_words:
            words = list(dict.fromkeys(word.word for word in sorted(new_words, key=lambda word: -word.frequency)))
            paragraphs.append(
                f"Words that are new in a group: {len(words):,} ({', '.join(words[:_LISTED_NEW_WORDS])})."
            )
        if self.unbalanced_columns:
            paragraphs.append(
                f"Also unbalanced across the groups, and not held fixed: {', '.join(self.unbalanced_columns)}."
            )
        if self.unit_kind is UnitKind.PASSAGE:
            paragraphs.append(
                "Each group is a single text, so its passages were resampled. This can show that these particular "
                "texts differ. It cannot show that their authors, parties or periods differ, which takes several "
                "independent texts in each group."
            )
        elif config.cluster == "none":
            paragraphs.append(
                "Every document was treated as independent. If some are parts of one text, the result describes these "
                "particular texts and cannot be generalized to their groups."
            )
        return paragraphs

    def _describe_removal(self, change: Estimate) -> str:
        if change.low == 0:
            return "which chance explains."
        if self.config.min_score is not None:
            return "and has been removed from each word's score."
        is_large = change.score > MAX_TOLERATED_EFFECT_SIZE * self.unrelated_score
        limit = f"an effect size of about {MAX_TOLERATED_EFFECT_SIZE}" if is_large else "that change"
        return f"and has been removed from each word's score. A word is significant only if the rest exceeds {limit}."
