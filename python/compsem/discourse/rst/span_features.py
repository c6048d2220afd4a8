"""Features of adjacent spans. The feature strings are saved in models and must not change."""

from collections.abc import Sequence

import numpy as np

from compsem.discourse.common.classifier import DenseArray
from compsem.discourse.common.component import Features
from compsem.discourse.common.token_table import ROOT, bucketize
from compsem.discourse.rst.unit_table import Boundary, UnitSpan, UnitTable

_ANAPHORS = frozenset(
    ["it", "they", "he", "she", "this", "that", "these", "those", "its", "their", "his", "her", "such"]
)
_LEXICALIZED_SUBJECTS = _ANAPHORS | {"i", "we", "you", ""}

# Selections from the list that `_describe_unit` builds.
_FIRST_WORD_AND_RELATION = slice(0, 4, 3)
_EDGES_AND_RELATION = slice(0, 4)
_LAST_WORD_AND_RELATION = slice(2, 4)


class SpanFeaturizer:
    """Computes the inputs of the action and relation classifiers for one document.

    Args:
        units: The segmented document.
    """

    def __init__(self, units: UnitTable) -> None:
        self.units = units
        self._unit_features: dict[tuple[str, int], Features] = {}

    def extract_pair_features(self, left: UnitSpan, right: UnitSpan) -> Features:
        """Return the features of the adjacent spans `left` and `right`."""
        units = self.units
        tokens = units.tokens
        boundary = units.get_boundary(right.first)
        boundaries = f"{units.get_boundary(left.first)}{boundary}{units.get_boundary(right.stop)}"
        link = self._describe_link(left, right)
        left_extent = self._describe_extent(left)
        right_extent = self._describe_extent(right)
        sizes = [bucketize(span.stop - span.first, 2, 3, 5, 9, 20, 50) for span in (left, right)]
        left_head_word = units.head_words[left.head]
        right_head_word = units.head_words[right.head]
        split_word = units.starts[right.first]
        punctuation = tokens.lower[split_word - 1] if tokens.pos[split_word - 1] == "PUNCT" else ""
        right_subject = units.subjects[right.head]
        has_same_subject = units.subjects[left.head] == right_subject != ""
        has_same_start = tokens.lower[units.starts[left.head]] == tokens.lower[units.starts[right.head]]
        has_same_head = tokens.lemmas[left_head_word] == tokens.lemmas[right_head_word]
        return [
            f"gaps {boundaries}",
            f"link {link}",
            f"link {link} {boundaries}",
            f"link {link} {units.cue_phrases[right.head]}|{units.cue_phrases[left.head]}",
            f"link {link} first {tokens.lower[split_word]}",
            f"left {left_extent}",
            f"right {right_extent}",
            f"extents {left_extent} {right_extent}",
            f"sizes {sizes}",
            f"left size {sizes[0]} {boundary}",
            f"right size {sizes[1]} {boundary}",
            f"mark {punctuation} {boundary}",
            f"cue {boundary} {units.cue_phrases[right.first]}",
            f"cue class {boundary} {units.cue_classes[right.first] or units.cue_classes[right.head]}",
            f"tenses {boundary != Boundary.CLAUSE} {units.tenses[left.head]}|{units.tenses[right.head]}",
            f"overlap {boundary} {_measure_overlap(left, right)}",
            f"heads overlap {boundary} {_measure_overlap(units.leaves[left.head], units.leaves[right.head])}",
            f"subjects {boundary} {has_same_subject} {right_subject in _ANAPHORS}",
            f"shapes {left.nuclearity} {right.nuclearity} {boundary}",
            f"place {bucketize(left.first, 1, 2, 4)} {boundary}",
            f"same start {boundary} {has_same_start} {has_same_head}",
            f"relations {boundary} {tokens.relations[left_head_word]} {tokens.relations[right_head_word]}",
            *self._get_unit_features("a", left.head),
            *self._get_unit_features("b", right.head),
            *self._get_unit_features("a first", left.first)[_FIRST_WORD_AND_RELATION],
            *self._get_unit_features("b first", right.first)[_EDGES_AND_RELATION],
            *self._get_unit_features("a last", left.stop - 1)[_LAST_WORD_AND_RELATION],
        ]

    def extract_action_features(self, stack: Sequence[UnitSpan]) -> Features:
        """Return the features of a `stack` of at least two spans, and of the unit that could be shifted."""
        *lower_spans, left, right = stack
        features = self.extract_pair_features(left, right)
        if lower_spans:
            features += [
                f"below {self._describe_extent(lower_spans[-1])}",
                f"below link {self._describe_link(lower_spans[-1], left)}",
                f"below overlap {_measure_overlap(lower_spans[-1], left)}",
            ]
        if right.stop < len(self.units):
            features += self._extract_lookahead_features(left, right)
        return features

    def gather_states(self, left: UnitSpan, right: UnitSpan, *, lookahead: bool) -> DenseArray | None:
        """Concatenate the encoder states of the head units of `left` and `right`, and of the first word of `right`.

        With `lookahead` that of the next unit follows. The result is `None` without an encoder.
        """
        mean_states = self.units.mean_states
        if mean_states is None or self.units.first_states is None:
            return None
        states = [mean_states[left.head], mean_states[right.head], self.units.first_states[right.first]]
        if lookahead:
            states.append(mean_states[right.stop] if right.stop < len(self.units) else np.zeros_like(states[0]))
        return np.concatenate(states)

    def _extract_lookahead_features(self, left: UnitSpan, right: UnitSpan) -> Features:
        units = self.units
        next_unit = units.leaves[right.stop]
        boundaries = f"{units.get_boundary(right.first)}{units.get_boundary(right.stop)}"
        link = self._describe_link(right, next_unit)
        governor = units.governors[next_unit.head]
        if governor > next_unit.head:
            governor_position = "later"
        elif left.first <= governor < left.stop:
            governor_position = "left"
        else:
            governor_position = "other"
        return [
            f"next link {link}",
            f"next link {link} {self._describe_link(left, right)}",
            f"next reach {governor_position} {boundaries}",
            f"next overlap {boundaries} {_measure_overlap(right, next_unit)} {_measure_overlap(left, next_unit)}",
            f"next cue {boundaries} {units.cue_classes[next_unit.head]}",
            f"waits {units.governors[right.head] >= right.stop} {boundaries}",
            *self._get_unit_features("next", next_unit.head),
        ]

    def _get_unit_features(self, prefix: str, unit: int) -> Features:
        if (prefix, unit) not in self._unit_features:
            self._unit_features[prefix, unit] = [f"{prefix} {feature}" for feature in self._describe_unit(unit)]
        return self._unit_features[prefix, unit]

    def _describe_unit(self, unit: int) -> Features:
        units = self.units
        tokens = units.tokens
        head = units.head_words[unit]
        first, stop = units.word_ranges[unit]
        return [
            f"first {tokens.lower[first]}",
            f"tags {tokens.tags[first]} {tokens.get_value(tokens.tags, first + 1)}",
            f"last {tokens.lower[stop - 1] if tokens.pos[stop - 1] == 'PUNCT' else tokens.pos[stop - 1]}",
            f"relation {tokens.relations[head]} {tokens.pos[head]}",
            f"lemma {tokens.lemmas[head]}",
            f"tense {units.tenses[unit]}",
            f"cue {units.cue_phrases[unit]}",
            f"cue class {units.cue_classes[unit]}",
            f"length {bucketize(stop - first, 3, 5, 8, 14)}",
            f"subject {units.subjects[unit] if units.subjects[unit] in _LEXICALIZED_SUBJECTS else 'noun'}",
        ]

    def _describe_extent(self, span: UnitSpan) -> str:
        """Describe how many sentences and paragraphs `span` has, and whether it fills them."""
        units = self.units
        tokens = units.tokens
        first_word = units.starts[span.first]
        last_word = units.starts[span.stop - 1]
        sentence_bucket = bucketize(tokens.sentence_indices[last_word] - tokens.sentence_indices[first_word], 1, 2, 4)
        paragraph_bucket = bucketize(tokens.paragraph_indices[last_word] - tokens.paragraph_indices[first_word], 1, 3)
        before = min(units.get_boundary(span.first), Boundary.PARAGRAPH)
        after = min(units.get_boundary(span.stop), Boundary.PARAGRAPH)
        return f"({sentence_bucket}, {paragraph_bucket}) {before}{after}"

    def _describe_link(self, left: UnitSpan, right: UnitSpan) -> str:
        """Describe how the dependency parse connects the head units of two spans."""
        units = self.units
        for direction, dependent, governing_span in ((">", right, left), ("<", left, right)):
            governor = units.governors[dependent.head]
            if governing_span.first <= governor < governing_span.stop:
                relation = units.tokens.relations[units.head_words[dependent.head]]
                return f"{direction}{relation} {governor == governing_span.head}"
        return f"sisters {units.governors[left.head] == units.governors[right.head] != ROOT}"


def stack_states(rows: Sequence[DenseArray | None]) -> DenseArray | None:
    """Stack `rows` from `gather_states` into a float16 matrix, or return `None` if there are no states."""
    return None if not rows or rows[0] is None else np.array(rows, np.float16)


def _measure_overlap(left: UnitSpan, right: UnitSpan) -> int:
    """Return the bucket of the cosine between the content words of two spans."""
    shared_count = len(left.content_words & right.content_words)
    norm = (len(left.content_words) * len(right.content_words) + 1) ** 0.5
    return bucketize(int(100 * shared_count / norm), 1, 8, 15, 25, 40)
