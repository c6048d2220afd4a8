"""Line breaks that end a block in text without markup: those around titles, list items, cells and signatures.

Any other single line break is a space, as in hard-wrapped prose.
"""

import bisect
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from compsem.discourse.common.markup.layout import BlockKind, Layout, list_lines

_SENTENCE_END = re.compile(r"[.!?…:][\"'”’)\]]*$")
_LIST_MARKER = re.compile(r"(?:[-*+•‣◦▪·–]|\(?(?:\d{1,2}|[a-z])[.)])\s+(?=\S)")
_CELL_SEPARATOR = re.compile(r"\t+|\||(?<![.!?\s]) {3,}")
_HORIZONTAL_RULE = re.compile(r"([-=_~*])\1{2,}")
_SALUTATION = re.compile(r"(?:Hi|Hello|Hey|Dear|Thanks|Best|Kind|Regards|Sincerely|Cheers|Yours)\b[\w. ]{0,30},")
_SIGNATURE_START = re.compile(r"--|(?:Thank|Many|Best|Kind|Warm|Regards|Sincerely|Cheers|Yours)[\w ]{0,20},")
_WORD = re.compile(r"[^\W\d_]+")
# Inside a sentence these words are not capitalized, and they do not end a title.
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the a an this that these those he she it they we you his her its their our my your there in on at for of to
        with from by and but or if when while after before as is are was were""",
    )
)
_MAX_TITLE_LENGTH = 100  # characters
_MAX_TITLE_FRACTION = 0.6  # of the longest line of its paragraph, for a title in sentence case
_MIN_LONG_TITLE_WORDS = 3
_MIN_WRAPPED_LENGTH = 50  # characters of a labeled line or a list item that may continue on the next line


class Line(NamedTuple):
    """A non-blank line.

    Attributes:
        start: Character offset of its first character that is not white space.
        text: The line without white space at either end.
        indent: Number of characters before `start`.
        starts_paragraph: Whether a blank line or a block boundary precedes it.
        is_heading: Whether it is a Markdown heading.
        is_list_item: Whether it starts with a list marker, which `text` may omit.
    """

    start: int
    text: str
    indent: int
    starts_paragraph: bool
    is_heading: bool
    is_list_item: bool

    @property
    def end(self) -> int:
        """Character offset of the end of `text`."""
        return self.start + len(self.text)

    @property
    def may_be_wrapped(self) -> bool:
        """Whether the line is long enough to have been broken at a margin."""
        return len(self.text) >= _MIN_WRAPPED_LENGTH


def split_lines(text: str, source: str, layout: Layout) -> list[Line]:
    """Return the non-blank lines of `text`, which is `source` without the markup that is in `layout`."""
    block_starts = sorted(layout.blocks)
    lines = []
    follows_blank_line = True
    for start, end in list_lines(text):
        stripped = text[start:end].strip()
        if stripped:
            content_start = text.index(stripped[0], start)
            block_index = bisect.bisect_right(block_starts, content_start) - 1
            starts_block = block_index >= 0 and block_starts[block_index] >= start
            is_heading = starts_block and layout.blocks[block_starts[block_index]] is BlockKind.HEADING
            indent = content_start - start
            is_list_item = _LIST_MARKER.match(source[start:end].lstrip()) is not None
            starts_paragraph = follows_blank_line or starts_block
            lines.append(Line(content_start, stripped, indent, starts_paragraph, is_heading, is_list_item))
        follows_blank_line = not stripped
    return lines


def ends_sentence(text: str) -> bool:
    """Return whether `text` ends with a colon or with sentence-final punctuation."""
    return _SENTENCE_END.search(text[-10:]) is not None


def _starts_with_capitalized_function_word(text: str) -> bool:
    first_word = text.partition(" ")[0]
    return first_word.istitle() and first_word.lower() in _FUNCTION_WORDS


def is_continuation(line: Line, next_line: Line) -> bool:
    """Return whether `next_line` continues the header field or list item that ends with `line`."""
    if next_line.starts_paragraph or next_line.indent > line.indent or next_line.text[0].islower():
        return True
    return line.may_be_wrapped and not _starts_with_capitalized_function_word(next_line.text)


def _is_title(line: Line, next_line: Line, width: int) -> bool:
    """Test whether a line that starts a sentence is a title. `width` is the longest line of its paragraph."""
    text = line.text
    words = _WORD.findall(text)
    if not words or len(text) > _MAX_TITLE_LENGTH or next_line.text[0].islower():
        return False
    if not (text[-1].isalnum() or text[-1] == ")") or words[-1] in _FUNCTION_WORDS:
        return False
    if _starts_with_capitalized_function_word(next_line.text):
        return True
    capitalized_words = [word for word in words if word[0].isupper()]
    is_title_case = all(word[0].isupper() or word in _FUNCTION_WORDS for word in words)
    is_long_title = is_title_case and (text.isupper() or len(capitalized_words) >= _MIN_LONG_TITLE_WORDS)
    if is_long_title and line.starts_paragraph and ends_sentence(next_line.text):
        return True
    # A wrapped line ends only where the next word does not fit.
    unwrapped_length = len(text) + 1 + len(next_line.text.partition(" ")[0])
    return unwrapped_length <= (width if is_title_case else _MAX_TITLE_FRACTION * width)


def _add_titles(paragraph: list[Line], kind: BlockKind, layout: Layout) -> None:
    width = max(len(line.text) for line in paragraph)
    starts_sentence = True
    for line, next_line in itertools.pairwise(paragraph):
        is_underlined = _HORIZONTAL_RULE.fullmatch(next_line.text) is not None
        if is_underlined:
            layout.hidden.append((next_line.start, next_line.end))
            layout.add_boundary(next_line.end)
        elif starts_sentence and _SALUTATION.fullmatch(line.text) and not next_line.text[0].islower():
            layout.add_boundary(line.start)
            layout.add_boundary(next_line.start)
        elif starts_sentence and _is_title(line, next_line, width):
            layout.blocks.setdefault(line.start, kind)
            layout.add_boundary(next_line.start)
        starts_sentence = ends_sentence(line.text) or next_line.start in layout.blocks


def _is_address_line(line: Line) -> bool:
    """Test whether a short line is complete without punctuation, as a name, a job title or an address is."""
    is_capitalized = not line.text[0].islower() or " " not in line.text
    return is_capitalized and line.text[-1].isalnum() and line.text.rpartition(" ")[2] not in _FUNCTION_WORDS


def _add_signature_lines(paragraph: list[Line], layout: Layout) -> None:
    """Make a block of each line of a signature or an address."""
    first = next((index for index, line in enumerate(paragraph) if _SIGNATURE_START.fullmatch(line.text)), None)
    lines = paragraph[first:]
    if any(line.may_be_wrapped for line in lines) or (first is None and not all(map(_is_address_line, lines))):
        return
    for line in lines:
        layout.add_boundary(line.start)


def _add_list_items(paragraph: list[Line], layout: Layout) -> None:
    markers = {index: match for index, line in enumerate(paragraph) if (match := _LIST_MARKER.match(line.text))}
    is_introduced = any(index > 0 and paragraph[index - 1].text.endswith(":") for index in markers)
    if len(markers) < 2 and not is_introduced:
        return
    for index, marker in markers.items():
        line = paragraph[index]
        layout.add_boundary(line.start)
        layout.hidden.append((line.start, line.start + marker.end()))
        if index + 1 < len(paragraph) and not is_continuation(line, paragraph[index + 1]):
            layout.add_boundary(paragraph[index + 1].start)


def _add_table_cells(paragraph: list[Line], layout: Layout) -> None:
    """Add the cells of consecutive lines that have the same number of separators."""
    rows = [(line, list(_CELL_SEPARATOR.finditer(line.text))) for line in paragraph]
    for separator_count, group in itertools.groupby(rows, lambda row: len(row[1])):
        table = list(group)
        if separator_count == 0 or len(table) < 2:
            continue
        for line, separators in table:
            layout.add_boundary(line.start)
            layout.add_boundary(line.end)
            for separator in separators:
                layout.hidden.append((line.start + separator.start(), line.start + separator.end()))
                layout.add_boundary(line.start + separator.end())


def _iter_paragraphs(lines: list[Line], labeled_indices: set[int]) -> Iterator[list[Line]]:
    """Yield the runs of adjacent lines, without the labeled lines."""
    paragraph: list[Line] = []
    for index, line in enumerate(lines):
        if line.starts_paragraph or index in labeled_indices:
            yield paragraph
            paragraph = []
        if index not in labeled_indices:
            paragraph.append(line)
    yield paragraph


def add_line_blocks(lines: list[Line], labeled_indices: set[int], layout: Layout, *, is_markdown: bool) -> None:
    """Add titles, list items and table cells to `layout`.

    Args:
        lines: The non-blank lines of the text.
        labeled_indices: The indices of the lines that start a turn or a header field.
        layout: The layout, which is changed in place.
        is_markdown: Whether lists and tables are already in `layout`.
    """
    for paragraph in _iter_paragraphs(lines, labeled_indices):
        if len(paragraph) < 2:
            continue
        if not is_markdown:
            _add_list_items(paragraph, layout)
            _add_table_cells(paragraph, layout)
        # A heading would end a speaker's turn, in which a short line without punctuation is rarely a title.
        _add_titles(paragraph, BlockKind.TEXT if labeled_indices else BlockKind.HEADING, layout)
        _add_signature_lines(paragraph, layout)
