"""The header fields of an email, and the lines that attribute its quoted replies."""

import bisect
import itertools
import re

from compsem.discourse.common.markup.label_syntax import Label, add_name_block
from compsem.discourse.common.markup.layout import BlockKind, Layout
from compsem.discourse.common.markup.lines import Line

_WORD = r"[^\W\d_][\w.'’-]{0,30}"
_ADDRESS = r"[\w.+-]{1,64}@[\w.-]{1,100}"
_ADDRESS_SUFFIX = r"(?:\s?\([^()]{0,60}\))?(?:\s{0,9}(?:<[^<>]{0,200}>|\[[^\[\]]{0,200}\]))?"
_INVERTED_NAME = rf"{_WORD}, {_WORD}(?: {_WORD})?"
_CORRESPONDENT_FORMS = [
    re.compile(rf"[\"']?(?P<name>{_WORD}(?: [\w.'’-]{{1,30}}){{0,3}}?)[\"']?{_ADDRESS_SUFFIX}"),
    re.compile(rf"\"?(?P<name>{_INVERTED_NAME})\"?{_ADDRESS_SUFFIX}"),
    re.compile(rf"<?(?P<name>{_ADDRESS})>?"),
]
_KIND_BY_FIELD = {"from": BlockKind.SPEAKER, "to": BlockKind.ADDRESSEE}
# "On 3 March 2025 at 10:00 AM, Mark Davis <mark@example.org> wrote:". The name follows the date's last digit.
_ATTRIBUTION = re.compile(
    r"(?:On\s[^<>]{0,60}\d(?:\s?[AaPp][Mm])?(?:\s[A-Z]{3,4})?,?\s|On\s\w{1,12},\s)?"
    rf"\"?(?P<name>{_ADDRESS}|{_WORD}(?: {_WORD}){{0,3}}?)\"?{_ADDRESS_SUFFIX}\s{{1,9}}(?:wrote|writes):"
)
_SEPARATOR = re.compile(rf"-{{2,}} ?(?:Original|Forwarded) [Mm]essage ?-{{2,}}|From {_ADDRESS} .{{10,40}}\d{{4}}")


def _add_correspondent(line: Line, field: Label, layout: Layout) -> None:
    """Make the value of `From:` or `To:` a name block, if it names one person."""
    kind = _KIND_BY_FIELD.get(field.name.lower())
    value = line.text[field.value_start - line.start :]
    match = next(filter(None, (form.fullmatch(value) for form in _CORRESPONDENT_FORMS)), None)
    if kind is None or match is None:
        return
    may_be_list = kind is BlockKind.ADDRESSEE and "," in value and match["name"] == value
    if not may_be_list:
        add_name_block(layout, line.start, field.value_start + match.start("name"), match["name"], line.end, kind)


def find_field_end(lines: list[Line], field: Label) -> int:
    """Return the offset of the end of a header field, which continues only on indented lines (RFC 5322, 2.2.3)."""
    first_line = lines[field.line_index]
    index = field.line_index + 1
    while index < len(lines) and not lines[index].starts_paragraph and lines[index].indent > first_line.indent:
        index += 1
    return lines[index - 1].end


def add_header_field(lines: list[Line], field: Label, layout: Layout) -> None:
    """Add a `field` of an email's header to `layout`. Its name is hidden, and so is all of a technical field."""
    line = lines[field.line_index]
    end = find_field_end(lines, field)
    layout.hidden.append((line.start, end if field.is_technical_header else field.value_start))
    if end == line.end:
        _add_correspondent(line, field, layout)
    for offset in (line.start, field.value_start, end):
        layout.add_boundary(offset)


def add_reply_attributions(text: str, lines: list[Line], layout: Layout) -> None:
    """Make the name in "... Mark wrote:" the speaker of the quote after it, and hide the separators of messages.

    Args:
        text: The text that `lines` are from.
        lines: Its non-blank lines.
        layout: The layout, which has the quote depths and is changed in place.
    """
    offsets = sorted(layout.quote_depths)

    def get_depth(line: Line) -> int:
        index = bisect.bisect_right(offsets, line.start) - 1
        return layout.quote_depths[offsets[index]] if index >= 0 else 0

    for index, (line, next_line) in enumerate(itertools.pairwise(lines)):
        if _SEPARATOR.fullmatch(line.text):
            layout.hidden.append((line.start, line.end))
        if not line.text.endswith(("wrote:", "writes:")) or get_depth(next_line) <= get_depth(line):
            continue
        # A long attribution is wrapped.
        starts = [line.start] if line.starts_paragraph else [lines[index - 1].start, line.start]
        match = next(filter(None, (_ATTRIBUTION.fullmatch(text, start, line.end) for start in starts)), None)
        if match is not None:
            add_name_block(layout, match.start(), match.start("name"), match["name"], line.end, BlockKind.SPEAKER)
            layout.quote_depths[match.start()] = get_depth(next_line)
