"""A segmented document as columns over its units."""

import enum
import itertools
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.classifier import DenseArray
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.token_table import ROOT, Span, TokenTable
from compsem.discourse.rst.cues import get_most_frequent_relation, get_phrase
from compsem.discourse.rst.elements import SATELLITE_NUCLEUS, get_relation_class

CONTENT_POS = ("NOUN", "PROPN", "VERB", "ADJ")
MAX_CONTENT_WORDS = 60  # by which a span is represented


class Boundary(enum.IntEnum):
    """The largest break before a unit. The values appear in saved feature strings."""

    CLAUSE = 0
    SENTENCE = 1
    PARAGRAPH = 2
    DOCUMENT = 3


class UnitSpan(NamedTuple):
    """Consecutive units that form a subtree, on the parser's stack.

    Attributes:
        first: Index of the first unit.
        stop: Index after the last unit.
        head: Index of the head unit.
        content_words: Lemmas of content words, collected from the nuclei outward.
        nuclearity: That of the top node, or `""` for a single unit.
    """

    first: int
    stop: int
    head: int
    content_words: frozenset[str]
    nuclearity: str = ""


class UnitTable:
    """Columns with an entry for each unit.

    Args:
        tokens: The document.
        starts: Index of each unit's first word.
        cue_spans: Word ranges of the cues.
        lexicon: The cue lexicon.
        states: Encoder states of shape `(len(tokens), hidden_size)`, or `None`.

    Attributes:
        word_ranges: The words of each unit.
        unit_indices: Index of each word's unit.
        head_words: Index of each unit's syntactic head.
        governors: Index of the unit that this word depends on, or `ROOT`.
        tenses: Tense and aspect of the head.
        subjects: Lemma of its subject, or `""`.
        cue_phrases: Each unit's first cue, or `""`.
        cue_classes: The relation class that this cue most often signals, or `""`.
        leaves: Each unit as a span.
        mean_states: Mean encoder state of each unit, or `None`.
        first_states: Encoder state of each unit's first word, or `None`.
    """

    def __init__(
        self,
        tokens: TokenTable,
        starts: list[int],
        cue_spans: list[Span],
        lexicon: ModelComponent,
        states: DenseArray | None,
    ) -> None:
        self.tokens = tokens
        self.starts = starts
        self.cue_spans = cue_spans
        self.word_ranges = list(itertools.pairwise([*starts, len(tokens)]))
        lengths = np.diff([*starts, len(tokens)])
        self.unit_indices: list[int] = np.repeat(np.arange(len(starts)), lengths).tolist()
        self.head_words = [tokens.find_head(first, stop) for first, stop in self.word_ranges]
        governing_words = [tokens.heads[head] for head in self.head_words]
        self.governors = [ROOT if word == ROOT else self.unit_indices[word] for word in governing_words]
        self.tenses = [_describe_tense(tokens, head) for head in self.head_words]
        subject_words = [tokens.find_child(head, "nsubj", "nsubj:pass") for head in self.head_words]
        self.subjects = [tokens.get_value(tokens.lemmas, word) for word in subject_words]
        self.leaves = [self._build_leaf(unit) for unit in range(len(starts))]
        self._boundaries = [self._classify_boundary(unit) for unit in range(len(starts) + 1)]
        self._index_cues(lexicon)
        self.mean_states: DenseArray | None = None
        self.first_states: DenseArray | None = None
        if states is not None and starts:
            self.mean_states = np.add.reduceat(states.astype(np.float32), starts) / lengths[:, None].astype(np.float32)
            self.first_states = states[starts].astype(np.float32)

    def __len__(self) -> int:
        return len(self.starts)

    def get_boundary(self, unit: int) -> Boundary:
        """Return the break before `unit`, which may be `len(self)` for the end of the document."""
        return self._boundaries[unit]

    def _classify_boundary(self, unit: int) -> Boundary:
        if not 0 < unit < len(self):
            return Boundary.DOCUMENT
        word = self.starts[unit]
        if self.tokens.paragraph_indices[word] != self.tokens.paragraph_indices[word - 1]:
            return Boundary.PARAGRAPH
        if self.tokens.sentence_indices[word] != self.tokens.sentence_indices[word - 1]:
            return Boundary.SENTENCE
        return Boundary.CLAUSE

    def _build_leaf(self, unit: int) -> UnitSpan:
        words = range(*self.word_ranges[unit])
        lemmas = [self.tokens.lemmas[word] for word in words if self.tokens.pos[word] in CONTENT_POS]
        return UnitSpan(unit, unit + 1, unit, frozenset(lemmas[:MAX_CONTENT_WORDS]))

    def _index_cues(self, lexicon: ModelComponent) -> None:
        self.cue_phrases = [""] * len(self)
        self.cue_classes = [""] * len(self)
        for first, stop in reversed(self.cue_spans):
            unit = self.unit_indices[first]
            phrase = get_phrase(self.tokens, (first, stop))
            # "And" is less informative than a cue after it, as in "and then".
            if phrase != "and" or not self.cue_phrases[unit]:
                self.cue_phrases[unit] = phrase
                self.cue_classes[unit] = get_relation_class(get_most_frequent_relation(lexicon, phrase))


def merge_spans(left: UnitSpan, right: UnitSpan, nuclearity: str) -> UnitSpan:
    """Return the span of a node with the children `left` and `right` and this `nuclearity`."""
    nucleus = right if nuclearity == SATELLITE_NUCLEUS else left
    content_words = nucleus.content_words
    if len(content_words) < MAX_CONTENT_WORDS:
        content_words = left.content_words | right.content_words
    return UnitSpan(left.first, right.stop, nucleus.head, content_words, nuclearity)


def _describe_tense(tokens: TokenTable, head: int) -> str:
    auxiliaries = [word for word in tokens.children[head][:10] if tokens.relations[word] in ("aux", "aux:pass", "cop")]
    tense = tokens.tags[auxiliaries[0] if auxiliaries else head]
    if tense == "VBZ":
        tense = "VBP"
    elif tense[0] not in "VM":
        tense = "-"
    if any(tokens.lemmas[word] == "have" for word in auxiliaries):
        tense += " perfect"
    if auxiliaries and tokens.tags[head] == "VBG":
        tense += " going"
    return tense
