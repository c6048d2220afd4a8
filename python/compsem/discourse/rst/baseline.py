"""The `"cues"` baseline: sentences, paragraphs and the document branch to the right, and cues name the relations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.rst.cues import get_most_frequent_relation
from compsem.discourse.rst.elements import MULTINUCLEAR, NUCLEUS_SATELLITE, SATELLITE_NUCLEUS, Node, sort_bottom_up
from compsem.discourse.rst.unit_table import Boundary, UnitTable


@dataclass(frozen=True)
class CueBaseline:
    """The training statistics that the baseline uses.

    Attributes:
        nuclearities: The most frequent nuclearity of each relation.
        intra_sentence_relation: The most frequent relation without a cue within a sentence.
        inter_sentence_relation: The same between sentences.
    """

    nuclearities: Mapping[str, str]
    intra_sentence_relation: str
    inter_sentence_relation: str

    def to_json(self) -> dict[str, Any]:
        """Return the fields under their keys in a saved file."""
        relations = [self.intra_sentence_relation, self.inter_sentence_relation]
        return {"nuclearities": dict(self.nuclearities), "commonest": relations}

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> Self:
        """Restore the statistics from the `entries` that `to_json` wrote."""
        return cls(entries["nuclearities"], *entries["commonest"])

    def build_nodes(self, units: UnitTable, lexicon: ModelComponent) -> list[Node]:
        """Return the nodes of a tree over `units` in post-order, with relations from the cue `lexicon`."""
        nodes = []
        spans = [(unit, unit + 1) for unit in range(len(units))]
        for boundary in (Boundary.CLAUSE, Boundary.SENTENCE, Boundary.PARAGRAPH):
            merged_spans: list[tuple[int, int]] = []
            for first, split in reversed(spans):
                stop = split
                if merged_spans and units.get_boundary(split) == boundary:
                    _, stop = merged_spans.pop()
                    nodes.append(Node(first, split, stop, *self._select_label(units, lexicon, first, split)))
                merged_spans.append((first, stop))
            spans = merged_spans[::-1]
        return sort_bottom_up(nodes)

    def _select_label(self, units: UnitTable, lexicon: ModelComponent, first: int, split: int) -> tuple[str, str]:
        """Return the nuclearity and relation of the node whose children start at `first` and `split`."""
        within_sentence = units.get_boundary(split) == Boundary.CLAUSE
        nuclearity = NUCLEUS_SATELLITE
        if units.cue_phrases[split]:
            relation = get_most_frequent_relation(lexicon, units.cue_phrases[split])
        elif within_sentence and split - first == 1 and units.cue_phrases[first]:
            relation = get_most_frequent_relation(lexicon, units.cue_phrases[first])
            nuclearity = SATELLITE_NUCLEUS
        else:
            relation = self.intra_sentence_relation if within_sentence else self.inter_sentence_relation
        if self.nuclearities.get(relation) == MULTINUCLEAR:
            nuclearity = MULTINUCLEAR
        return nuclearity, relation
