"""Pairing of quotation marks, by the characters around them. The tokenizer often leaves a mark inside a word."""

import bisect
import re
from typing import NamedTuple

from compsem.discourse.common.token_table import Span

_MARK = re.compile(r"``|''|[\"“”«»]|(?<![^\W_])['‘’]|['‘’](?![^\W_])")
_SINGLE_MARKS = ("'", "‘", "’")
_OPENING_MARKS = ("“", "«", "``", "‘")
_CLOSING_MARKS = ("”", "»", "’")
_PUNCTUATION = frozenset(',.;:!?…—–-_)]"”')
_CLITIC = re.compile(r"(?:s|d|m|ll|re|ve|em|tis|twas|\d\ds?)\b")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")
_LINE_BREAK = re.compile(r"(?<=\S)[^\S\n]*\n\s*(?=\S)")
_SENTENCE_END_CHARACTERS = ".!?:…\"”'’»"
_MIN_PARAGRAPH_LINE_FRACTION = 0.7  # of the lines that end a sentence, in a text that is not hard-wrapped
_CONTEXT_LENGTH = 8  # characters that are searched for the neighbor of a mark
_MAX_INNER_MARKS = 200  # per paragraph of a quotation; keeps the time linear
_MAX_UNCLOSED_LENGTH = 1500  # characters
_MAX_EMBEDDED_LENGTH = 80  # characters of a single-quoted phrase that starts or ends without punctuation


class _Mark(NamedTuple):
    """A quotation mark or an apostrophe. A clear mark is beside punctuation, where an apostrophe rarely is."""

    start: int
    end: int
    is_single: bool
    can_open: bool
    can_close: bool
    opens_clearly: bool
    closes_clearly: bool


def find_paragraph_starts(text: str) -> list[int]:
    """Find the paragraphs of a text. Blank lines separate them, and so do line breaks unless the text is hard-wrapped.

    Args:
        text: Any text.

    Returns:
        The offset of the first character of each paragraph after the first.
    """
    starts = []
    line_starts = []
    line_count = 0
    for match in _LINE_BREAK.finditer(text):
        if _BLANK_LINE.search(match[0]):
            starts.append(match.end())
            continue
        line_count += 1
        if text[match.start() - 1] in _SENTENCE_END_CHARACTERS:
            line_starts.append(match.end())
    is_hard_wrapped = len(line_starts) < _MIN_PARAGRAPH_LINE_FRACTION * line_count
    return starts if is_hard_wrapped else sorted(starts + line_starts)


def _classify_mark(text: str, match: re.Match[str]) -> _Mark:
    symbol = match[0]
    before = text[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()]
    after = text[match.end() : match.end() + _CONTEXT_LENGTH]
    has_space_before = not before[-1:].strip()
    has_space_after = not after[:1].strip()
    previous_character = before.rstrip()[-1:]
    next_character = after.lstrip()[:1]
    is_single = symbol in _SINGLE_MARKS
    starts_line = "\n" in before[len(before.rstrip()) :] or not previous_character

    can_open = has_space_before or (not has_space_after and not before[-1].isalnum() and after[0] not in ",.;:!?)")
    can_close = not starts_line and (has_space_after or not has_space_before)
    if symbol in _OPENING_MARKS:
        can_open, can_close = True, False
    elif symbol in _CLOSING_MARKS:
        can_open = False
        can_close = True
    if is_single:
        is_apostrophe = _CLITIC.match(after) or (has_space_after and next_character == symbol)
        can_open = can_open and (symbol == "‘" or not is_apostrophe)
        can_close = can_close and not after[:1].isalnum()
    follows_punctuation = previous_character in _PUNCTUATION
    opens_clearly = can_open and (starts_line or (follows_punctuation and next_character.isupper()))
    opens_clearly = opens_clearly or (can_open and follows_punctuation and not has_space_after)
    closes_clearly = can_close and (follows_punctuation or not is_single)
    return _Mark(match.start(), match.end(), is_single, can_open, can_close, opens_clearly, closes_clearly)


class _MarkPairer:
    """Finds where the quotation that a mark opens ends."""

    def __init__(self, text: str, paragraph_starts: list[int]) -> None:
        self._text = text
        self._paragraph_stops = [*paragraph_starts, len(text)]
        self.marks = [_classify_mark(text, match) for match in _MARK.finditer(text)]
        self._index_by_start = {mark.start: index for index, mark in enumerate(self.marks)}

    def _find_closing_mark(self, index: int, paragraph_stop: int) -> _Mark | None:
        """Return the first clear closing mark in the paragraph, or else the first that may be an apostrophe."""
        opening = self.marks[index]
        unclear_mark = None
        for mark in self.marks[index + 1 : index + 1 + _MAX_INNER_MARKS]:
            if mark.start >= paragraph_stop:
                break
            if mark.is_single != opening.is_single:
                continue
            is_near = mark.start - opening.end <= _MAX_EMBEDDED_LENGTH
            starts_sentence = self._text[opening.end : opening.end + 1].isupper()
            if mark.closes_clearly and (is_near or starts_sentence or opening.opens_clearly or not mark.is_single):
                return mark
            if mark.is_single and mark.opens_clearly and self._text[mark.end : mark.end + 1].isupper():
                break
            if mark.can_close and is_near and unclear_mark is None:
                unclear_mark = mark
        return unclear_mark

    def find_end(self, index: int) -> int | None:
        """Return the end offset of the quotation that the mark at `index` opens, or `None` if it opens none."""
        opening = self.marks[index]
        while True:
            start = self.marks[index].start
            paragraph_stop = self._paragraph_stops[bisect.bisect_right(self._paragraph_stops, start)]
            if (closing := self._find_closing_mark(index, paragraph_stop)) is not None:
                return closing.end
            # Each paragraph of a long speech repeats the opening mark, and only the last is closed.
            next_index = self._index_by_start.get(paragraph_stop)
            next_mark = None if next_index is None else self.marks[next_index]
            is_speech = opening.opens_clearly or not opening.is_single
            if next_index is None or next_mark is None or not is_speech:
                break
            if not next_mark.can_open or next_mark.is_single != opening.is_single:
                break
            index = next_index
        is_continued = start != opening.start
        if not is_continued and (opening.is_single or paragraph_stop - start > _MAX_UNCLOSED_LENGTH):
            return None
        return start + len(self._text[start:paragraph_stop].rstrip())


def find_quotation_spans(text: str, paragraph_starts: list[int]) -> list[Span]:
    """Find the outermost quotations of a text, in straight, curly, single or angle marks.

    Args:
        text: Any text.
        paragraph_starts: The result of `find_paragraph_starts`.

    Returns:
        The character span of each quotation, with its marks. A speech of several paragraphs is one quotation.
    """
    pairer = _MarkPairer(text, paragraph_starts)
    spans = []
    position = 0
    for index, mark in enumerate(pairer.marks):
        if mark.can_open and mark.start >= position and (end := pairer.find_end(index)) is not None:
            position = end
            if any(map(str.isalnum, text[mark.start : end])):
                spans.append((mark.start, end))
    return spans
