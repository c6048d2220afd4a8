"""The positions of a text's quotations among its narration, sentences and paragraphs."""

import bisect
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from compsem.discourse.common.token_table import Span, TokenTable, bucketize
from compsem.discourse.coreference.mentions.quotation_marks import find_quotation_spans
from compsem.discourse.coreference.mentions.speaker_attribution import SPEECH_VERBS

NARRATION = -1  # the quotation index of an unquoted token

_SENTENCE_END = re.compile(r"[.!?]+\W*")
_FINAL_PUNCTUATION = re.compile(r"(?P<mark>[,;:.!?…—–-])[\s\"'“”‘’»)_]*$")
_PUNCTUATION_CLASSES = {",": ",", ";": ",", ":": ":", ".": ".", "!": "?", "?": "?"}
_CONTEXT_LENGTH = 8  # characters
_MAX_MEAN_PARAGRAPH_QUOTATIONS = 4  # more mean that the text has lost its paragraph breaks
_MAX_SPEECH_VERB_OFFSET = 4  # tokens after a quotation
_MAX_CLOSING_LENGTH = 3  # characters of the final punctuation and the closing mark
_MAX_TAG_LENGTH = 30  # tokens between the parts of one turn, in a text without paragraphs


class QuotationPosition(NamedTuple):
    """A quotation and its surroundings.

    Attributes:
        span: Character offsets, with the marks.
        first: Index of the first token.
        stop: Index after the last token.
        opening: The class of the punctuation before it, and whether it starts in lower case.
        ending: The class of its final punctuation, and what follows it.
        has_tag: Whether its sentence continues in the narration, as with "she said".
        is_question: Whether it ends with a question mark.
        gap: What separates it from the previous quotation.
        turn: Index of its turn: the run of quotations that probably have one speaker.
    """

    span: Span
    first: int
    stop: int
    opening: str
    ending: str
    has_tag: bool
    is_question: bool
    gap: str
    turn: int


def _classify_final_punctuation(text: str, end: int) -> str:
    match = _FINAL_PUNCTUATION.search(text[max(end - _CONTEXT_LENGTH, 0) : end])
    return "word" if match is None else _PUNCTUATION_CLASSES.get(match["mark"], "dash")


class QuotationLayout:
    """The quotations of a document.

    Args:
        tokens: The parsed document.
        paragraph_starts: The character offset of each paragraph after the first.

    Attributes:
        quotations: The quotations in text order.
        quotation_indices: For each token, the index of its quotation, or `NARRATION`.
        turns: The quotation indices of each turn.
    """

    def __init__(self, tokens: TokenTable, paragraph_starts: Sequence[int]) -> None:
        self._tokens = tokens
        text = tokens.document.text
        spans = find_quotation_spans(text, list(paragraph_starts))
        self._paragraph_indices = [bisect.bisect_right(paragraph_starts, word.start) for word in tokens.words]
        quoted_paragraphs = {bisect.bisect_right(paragraph_starts, start) for start, _ in spans}
        self._has_paragraphs = bool(paragraph_starts) and (
            len(spans) <= _MAX_MEAN_PARAGRAPH_QUOTATIONS * len(quoted_paragraphs)
        )
        # The parser's sentence boundaries are unreliable around quotation marks.
        is_sentence_end = (_SENTENCE_END.fullmatch(word) is not None for word in tokens.lower)
        self._sentence_end_counts = list(itertools.accumulate(is_sentence_end, initial=0))

        self.quotations: list[QuotationPosition] = []
        self.quotation_indices = [NARRATION] * len(tokens)
        self.turns: list[list[int]] = []
        for span in spans:
            self._add_quotation(span)

    def count_sentence_ends(self, first: int, stop: int) -> int:
        """Return the number of sentence-final punctuation marks among the tokens in `range(first, stop)`."""
        return max(self._sentence_end_counts[stop] - self._sentence_end_counts[first], 0)

    def describe_paragraph_distance(self, first_token: int, last_token: int) -> str:
        """Return the number of paragraph breaks between two tokens, up to 3, or `"?"` if the text has no paragraphs."""
        if not self._has_paragraphs:
            return "?"
        return str(min(self._paragraph_indices[last_token] - self._paragraph_indices[first_token], 3))

    def _describe_ending(self, end: int, stop: int) -> str:
        text = self._tokens.document.text
        next_character = text[end : end + _CONTEXT_LENGTH].lstrip()[:1]
        following = "lower" if next_character.islower() else "upper" if next_character.isupper() else "mark"
        punctuation = _classify_final_punctuation(text, end)
        if stop == len(self._tokens) or self.describe_paragraph_distance(stop - 1, stop) not in "?0":
            following = "break"
        elif following == "upper" and punctuation != "." and self._starts_with_speech_verb(stop):
            following = "lower"  # "Why?" Tom asked.
        return f"{punctuation} {following}"

    def _starts_with_speech_verb(self, first: int) -> bool:
        lemmas = self._tokens.lemmas[first : first + _MAX_SPEECH_VERB_OFFSET]
        clause_lemmas = list(itertools.takewhile(lambda lemma: lemma[:1].isalpha(), lemmas))
        return not SPEECH_VERBS.isdisjoint(clause_lemmas)

    def _describe_gap(self, first: int, opening: str) -> tuple[str, bool]:
        """Describe what precedes token `first`, and decide whether the previous turn continues."""
        if not self.quotations:
            return "none", False
        previous = self.quotations[-1]
        length = first - previous.stop
        sentence_count = self.count_sentence_ends(previous.stop, first)
        paragraph_distance = self.describe_paragraph_distance(previous.stop - 1, first)
        has_tag = length > 0 and previous.has_tag
        if paragraph_distance == "?":
            continues_turn = has_tag and sentence_count == 0 and length <= _MAX_TAG_LENGTH
        else:
            continues_turn = paragraph_distance == "0"
        narration = f"{bucketize(sentence_count, 1, 2, 3, 6)} {has_tag}" if length > 0 else "adjacent"
        return f"{paragraph_distance} {narration} {opening.startswith(('.', '?'))}", continues_turn

    def _add_quotation(self, span: Span) -> None:
        start, end = span
        text = self._tokens.document.text
        first, stop = self._tokens.find_overlapping_words(start, end)
        if first >= stop:
            return
        starts_lowercase = text[start + 1 : start + _CONTEXT_LENGTH].lstrip("` ")[:1].islower()
        opening = f"{_classify_final_punctuation(text, start)} {starts_lowercase}"
        gap, continues_turn = self._describe_gap(first, opening)
        if not continues_turn:
            self.turns.append([])
        index = len(self.quotations)
        self.turns[-1].append(index)
        self.quotation_indices[first:stop] = [index] * (stop - first)
        ending = self._describe_ending(end, stop)
        has_tag = ending.startswith(",") or ending.endswith("lower")
        is_question = "?" in text[end - _MAX_CLOSING_LENGTH : end]
        turn = len(self.turns) - 1
        self.quotations.append(QuotationPosition(span, first, stop, opening, ending, has_tag, is_question, gap, turn))
