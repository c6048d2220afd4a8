"""The rhetorical parser: segment into units, find cues, build the structure, and label the relations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from compsem.discourse.common.classifier import DenseArray, predict_probabilities
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.encoder import compute_scaled_states
from compsem.discourse.common.model import DiscourseModel, ModelMetadata
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.rst.attachment import UnitSyntax
from compsem.discourse.rst.baseline import CueBaseline
from compsem.discourse.rst.cues import compute_relation_frequencies, find_cues, get_phrase
from compsem.discourse.rst.elements import Cue, Node, Unit, get_relation_class
from compsem.discourse.rst.segmentation import find_unit_starts
from compsem.discourse.rst.shift_reduce import SpanPair, predict_structure
from compsem.discourse.rst.span_features import SpanFeaturizer, stack_states
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.discourse.rst.unit_table import UnitTable
from compsem.encoders import Encoder
from compsem.numerics.arrays import Float32Array

PROBABILITY_FLOOR = 1e-9
CUE_SMOOTHING = 0.02  # added to a cue's relative frequency of each relation
CUE_EXPONENT = 0.5  # weight of the cue against the classifiers

_FIELDS_BY_SAVED_NAME = {
    "cue phrases": "cue_lexicon",
    "cue uses": "cue_classifier",
    "relations": "relation_classifier",
    "actions": "action_classifier",
    "segments": "segmenter",
    "coherence": "coherence_classifier",
}


class RelationLabel(NamedTuple):
    """A class of the relation classifier, which is saved as its `nuclearity`, a space and its `relation`."""

    nuclearity: str
    relation: str


@dataclass(frozen=True, repr=False)
class RhetoricalParser(DiscourseModel):
    """A trained parser. Pass it, or its file, as `model` to `relations`.

    Attributes:
        cue_lexicon: How often each cue phrase signaled each relation.
        cue_classifier: Decides whether an occurrence of such a phrase connects units.
        relation_classifier: Labels a pair of spans with a nuclearity and a relation.
        action_classifier: Selects shift-reduce transitions.
        segmenter: Decides whether a word starts a unit.
        coherence_classifier: Scores sentence transitions, for `coherence`.
        baseline: The statistics of the `"cues"` baseline.
    """

    kind = "relations"

    cue_lexicon: ModelComponent
    cue_classifier: ModelComponent
    relation_classifier: ModelComponent
    action_classifier: ModelComponent
    segmenter: ModelComponent
    coherence_classifier: ModelComponent
    baseline: CueBaseline

    def collect_components(self) -> dict[str, ModelComponent]:
        """Return the components under their names in a saved file."""
        return {name: getattr(self, field_name) for name, field_name in _FIELDS_BY_SAVED_NAME.items()}

    def serialize_metadata(self) -> dict[str, Any]:
        """Return the state outside the components, under its keys in a saved file."""
        return super().serialize_metadata() | self.baseline.to_json()

    @classmethod
    def from_components(cls, components: Mapping[str, ModelComponent], saved_metadata: Mapping[str, Any]) -> Self:
        """Build a parser from the results of `collect_components` and `serialize_metadata`."""
        fields = {field_name: components[name] for name, field_name in _FIELDS_BY_SAVED_NAME.items()}
        return cls(ModelMetadata.from_json(saved_metadata), baseline=CueBaseline.from_json(saved_metadata), **fields)

    @cached_property
    def labels(self) -> list[RelationLabel]:
        """The classes of the relation classifier, in the order of its columns."""
        return [RelationLabel(*name.split(" ", 1)) for name in self.relation_classifier.classes]

    def parse(
        self, text: TokenTable, encoder: Encoder | None, baseline: bool = False, starts: list[int] | None = None
    ) -> RhetoricalTree:
        """Parse one document.

        Args:
            text: The document.
            encoder: The encoder that the parser was trained with, if any.
            baseline: Whether to build the tree with the `"cues"` baseline.
            starts: Index of each unit's first word. By default the segmenter finds them.

        Returns:
            The tree.
        """
        states = None if encoder is None else compute_scaled_states(encoder, text)
        if starts is None:
            starts = find_unit_starts(self.segmenter, text, states)
        units = build_unit_table(text, starts, states, self.cue_lexicon, self.cue_classifier)
        nodes = self.baseline.build_nodes(units, self.cue_lexicon) if baseline else self._predict_nodes(units)
        cues = []
        for span in units.cue_spans:
            frequencies = compute_relation_frequencies(self.cue_lexicon, get_phrase(text, span))
            cues.append(Cue(*text.get_offsets(*span), text.get_text(*span), frequencies))
        return RhetoricalTree(
            text.document.text,
            [Unit(*text.get_offsets(*span), text.get_text(*span)) for span in units.word_ranges],
            nodes,
            cues,
            text.document.name,
            syntax=UnitSyntax.from_tokens(text, units.unit_indices),
        )

    def predict_labels(
        self, featurizer: SpanFeaturizer, pairs: Sequence[SpanPair], nuclearity_priors: Sequence[Mapping[str, float]]
    ) -> Float32Array:
        """Combine the relation classifier, the action classifier and any cue.

        Args:
            featurizer: The featurizer of the document.
            pairs: The children of each node.
            nuclearity_priors: For each node, the action classifier's probability of each nuclearity. May be empty.

        Returns:
            Probabilities of shape `(len(pairs), len(self.labels))`.
        """
        feature_rows = [featurizer.extract_pair_features(left, right) for left, right in pairs]
        dense = stack_states([featurizer.gather_states(left, right, lookahead=False) for left, right in pairs])
        probabilities = predict_probabilities(self.relation_classifier, feature_rows, dense) + PROBABILITY_FLOOR
        for row, pair, prior in zip(probabilities, pairs, nuclearity_priors, strict=True):
            row *= [prior.get(label.nuclearity, 1) + PROBABILITY_FLOOR for label in self.labels]
            cue_phrase = featurizer.units.cue_phrases[pair.right.first]
            if cue_phrase and pair.right.head == pair.right.first:
                frequencies = compute_relation_frequencies(self.cue_lexicon, cue_phrase)
                row *= [(frequencies.get(label.relation, 0) + CUE_SMOOTHING) ** CUE_EXPONENT for label in self.labels]
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def _predict_nodes(self, units: UnitTable) -> list[Node]:
        """Give each node the most probable label within the most probable relation class."""
        featurizer = SpanFeaturizer(units)
        pairs, nuclearity_priors = predict_structure(self.action_classifier, featurizer)
        probabilities = self.predict_labels(featurizer, pairs, nuclearity_priors)
        label_classes = [get_relation_class(label.relation) for label in self.labels]
        class_names, class_indices = np.unique(label_classes, return_inverse=True)
        class_probabilities = probabilities @ np.eye(len(class_names), dtype=np.float32)[class_indices]
        in_best_class = class_indices == class_probabilities.argmax(1)[:, None]
        label_indices = np.where(in_best_class, probabilities, -1).argmax(1).tolist()
        best_labels: list[RelationLabel] = [self.labels[index] for index in label_indices]
        best_probabilities = class_probabilities.max(1).tolist()
        return [
            Node(left.first, right.first, right.stop, label.nuclearity, label.relation, probability)
            for (left, right), label, probability in zip(pairs, best_labels, best_probabilities, strict=True)
        ]


def build_unit_table(
    tokens: TokenTable,
    starts: list[int],
    states: DenseArray | None,
    cue_lexicon: ModelComponent,
    cue_classifier: ModelComponent,
) -> UnitTable:
    """Find the cues in `tokens`, and return the table of the units at `starts`. See `UnitTable` for the arguments."""
    cue_spans = find_cues(tokens, set(starts), cue_lexicon, cue_classifier)
    return UnitTable(tokens, starts, cue_spans, cue_lexicon, states)
