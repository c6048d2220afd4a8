"""The spans that rewriting makes self-contained."""

import bisect
import itertools
import operator
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from compsem.discourse.common.markup.layout import BlockKind, get_block_kind
from compsem.discourse.common.markup.markdown import FRONT_MATTER
from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.mentions.quotation_marks import find_paragraph_starts
from compsem.errors import UsageError
from compsem.runtime.validation import check_choice

_PREFIX_BLOCKS = (BlockKind.HEADING, BlockKind.SPEAKER, BlockKind.ADDRESSEE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_CONTENT_CHARACTER = re.compile(r"[^\s\ufeff]")
_UP_TO_LAST_NEWLINE = re.compile(r".*[\r\n]", re.DOTALL)
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


class Scope(StrEnum):
    """The values of `scope=`."""

    SENTENCE = "sentence"
    PARAGRAPH = "paragraph"


def parse_scope(scope: object) -> Scope:
    """Convert the argument `scope`. Raise `UsageError` if it is not the value of a `Scope`."""
    return Scope(check_choice("scope", scope, [member.value for member in Scope]))


def check_span(span: Any, text_length: int, description: str) -> Span:
    """Return `span` as two integers. Raise `UsageError` if it is not a range within a text of `text_length`."""
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise UsageError(f"{description} is {span!r:.60}, expected a pair of integers (start, end).") from None
    if not 0 <= start <= end <= text_length:
        raise UsageError(
            f"{description} is ({start}, {end}), expected character offsets with 0 <= start <= end <= {text_length}."
        )
    return start, end


def check_spans(spans: object, text_length: int) -> list[Span]:
    """Apply `check_span` to each item of the argument `spans`."""
    if not isinstance(spans, Iterable):
        raise UsageError(f"spans is {spans!r:.60}, expected (start, end) pairs, 'sentence' or 'paragraph'.")
    return [check_span(span, text_length, f"spans[{index}]") for index, span in enumerate(spans)]


def _find_line_paragraph_starts(tokens: TokenTable) -> list[int]:
    """Return the offsets of the lines of a text that has a paragraph on each line, and otherwise an empty list."""
    text = tokens.document.text
    if _BLANK_LINE.search(text.strip()):
        return []
    starts = find_paragraph_starts(text)
    has_sentence_lines = len(starts) + 1 >= len(tokens.document.sentences)
    return [] if has_sentence_lines else starts


def _list_first_tokens(tokens: TokenTable, scope: Scope) -> list[int]:
    sentence_firsts = tokens.sentence_bounds[:-1]
    if scope is Scope.SENTENCE:
        return sentence_firsts
    line_starts = _find_line_paragraph_starts(tokens)

    def get_paragraph(token: int) -> tuple[int, int]:
        return tokens.paragraph_indices[token], bisect.bisect_right(line_starts, tokens.words[token].start)

    return [next(group) for _, group in itertools.groupby(sentence_firsts, get_paragraph)]


def list_scope_spans(tokens: TokenTable, scope: Scope) -> list[Span]:
    """Return the character offsets of each sentence or paragraph, from its first word to its last."""
    bounds = [*_list_first_tokens(tokens, scope), len(tokens)]
    return [tokens.get_offsets(first, stop) for first, stop in itertools.pairwise(bounds)]


def _find_chunk_start(tokens: TokenTable, first: int) -> int:
    """Return the offset of the token `first`, or of the markup before it in its line, such as a list marker."""
    text = tokens.document.text
    gap_start = tokens.words[first - 1].end
    gap_end = tokens.words[first].start
    separator = _UP_TO_LAST_NEWLINE.match(text, gap_start, gap_end)
    if separator is None:
        separator = _UP_TO_LAST_SPACE.match(text, gap_start, gap_end)
    start = separator.end() if separator else gap_start
    return gap_end - len(text[start:gap_end].lstrip())


def _starts_chunk(tokens: TokenTable, first: int, scope: Scope) -> bool:
    """Test that a unit does not follow a heading or a speaker's label, and is not a later cell of a table's row."""
    if get_block_kind(tokens.document.sentences[tokens.sentence_indices[first - 1]]) in _PREFIX_BLOCKS:
        return False
    gap = tokens.document.text[tokens.words[first - 1].end : tokens.words[first].start]
    return scope is Scope.SENTENCE or "\n" in gap or "\r" in gap


def list_chunk_spans(tokens: TokenTable, scope: Scope) -> list[Span]:
    """Split a text at its sentences or paragraphs.

    Args:
        tokens: The parsed document.
        scope: The unit of a chunk.

    Returns:
        Character offsets. A chunk includes its markup, the heading or speaker's label before it, and the code blocks
        after it, and no white space at either end. Only front matter is in no chunk.
    """
    text = tokens.document.text
    front_matter = FRONT_MATTER.match(text)
    is_hidden = front_matter is not None and (not tokens.words or tokens.words[0].start >= front_matter.end())
    content = _CONTENT_CHARACTER.search(text, front_matter.end() if front_matter and is_hidden else 0)
    if content is None:
        return []
    first_tokens = _list_first_tokens(tokens, scope)[1:]
    starts = [content.start()]
    starts += [_find_chunk_start(tokens, first) for first in first_tokens if _starts_chunk(tokens, first, scope)]
    return [(start, start + len(text[start:end].rstrip())) for start, end in itertools.pairwise([*starts, len(text)])]
