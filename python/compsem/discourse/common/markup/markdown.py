"""The prose of a Markdown text, located with markdown-it-py."""

import functools
import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from compsem.discourse.common.markup.layout import BlockKind, Layout, list_lines, mask_spans
from compsem.discourse.common.token_table import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

type _InlineRule = Callable[["StateInline", bool], bool]

FRONT_MATTER = re.compile(
    r"\A\ufeff?(?:---|\+\+\+)[ \t]*[\r\n]+(?=#|\[|[\w\"'-][^\r\n]{0,80}[:=])"
    r".*?[\r\n](?:---|\+\+\+|\.\.\.)[ \t]*(?![^\r\n])",
    re.DOTALL,
)
# CommonMark treats these as text: bare URLs, template tags, wiki links, formulas, and HTML code elements.
_OTHER_LITERAL = re.compile(
    r"\b(?:[a-z]{2,10}://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"*_]"
    r"|\{\{.{0,200}?\}\}|\{%.{0,200}?%\}"
    r"|\[\[[^\]\n]{1,200}\]\]|(?<![\w$])\$\$?(?![\s\d])[^$\n]{1,200}(?<!\s)\$\$?(?!\w)"
    r"|<(code|kbd|samp|tt|var|pre)\b[^<>]*>.{0,2000}?</\1>",
    re.DOTALL | re.IGNORECASE,
)
# Footnote markers, attribute lists and the boxes of task lists.
_OTHER_MARKUP = re.compile(r"\[\^[\w-]{1,40}\]:?|\{:? ?[#.][\w-][^{}\n]{0,200}\}|\A\[[ xX]\](?= )")
# Blocks that CommonMark treats as prose: formulas, code elements with a blank line, Python sessions, and directives.
_OTHER_BLOCK = re.compile(
    r"^ {0,3}(?:\$\$\s(?:(?!\n[ \r]*\n).){0,2000}?\$\$"
    r"|<code\b[^<>]*>(?=[^<]{0,2000}</code>)(?=[^<]{0,2000}\n[ \r]*\n)[^<]*</code>"
    r"|>>> [\w.]+(?: = |\()[^\n]*(?:\n[^\S\n]*\S[^\n]*)*"
    r"|(?::::|!!! |\?\?\?\+? )[^\r\n]*)",
    re.DOTALL | re.MULTILINE,
)
_LINE_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)
_DELIMITER_RULES = ("emphasis", "strikethrough")
_RECORDED_RULES = ("backticks", "link", "image", "autolink", "html_inline", *_DELIMITER_RULES)


def _record_link(state: "StateInline", start: int, layout: Layout) -> None:
    end = state.pos
    label_end = state.md.helpers.parseLinkLabel(state, start)
    if state.src[label_end:end] in ("]", "][]"):
        layout.literals.append((start, end))  # the text of such a link is also the name of its target
    else:
        layout.hidden += [(start, start + 1), (label_end, end)]


def _record_match(rule_name: str, state: "StateInline", start: int, layout: Layout) -> None:
    """Add the source from `start` to `state.pos`, which the inline rule `rule_name` has matched, to `layout`."""
    span = (start, state.pos)
    if rule_name == "link":
        _record_link(state, start, layout)
    elif rule_name in ("backticks", "autolink"):
        is_unmatched_backtick = not state.src[start : state.pos].strip("`")
        if not is_unmatched_backtick:
            layout.literals.append(span)
    elif rule_name in _DELIMITER_RULES:
        delimiters = state.scanDelims(start, state.src[start] != "_")
        if delimiters.can_open or delimiters.can_close:
            layout.hidden.append(span)
    else:
        layout.hidden.append(span)
        if _LINE_BREAK_TAG.match(state.src, start):
            layout.add_boundary(state.pos)


def _wrap_rule(rule_name: str, rule: _InlineRule) -> _InlineRule:
    """Make an inline rule record the offsets of its matches, which markdown-it's tokens do not have."""

    def apply_rule(state: "StateInline", silent: bool) -> bool:
        start = state.pos
        is_match = rule(state, silent)
        # An image's description is parsed as another source.
        if is_match and not silent and state.src is state.env["source"]:
            _record_match(rule_name, state, start, state.env["layout"])
        return is_match

    return apply_rule


@functools.cache
def _create_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.core.ruler.disable("inline")
    ruler = parser.inline.ruler
    for rule_name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if rule_name in _RECORDED_RULES:
            ruler.at(rule_name, _wrap_rule(rule_name, rule))
    return parser


def _locate_content(text: str, content: str, lines: list[Span], position: int) -> list[Span]:
    """Return the spans of a block's `content` in its source `lines`, from the offset `position`."""
    spans = []
    for content_line, (line_start, line_end) in zip(content.split("\n"), lines, strict=False):
        stripped = content_line.strip()
        start = text.find(stripped, max(line_start, position), line_end)
        if stripped and start >= 0:
            spans.append((start, start + len(stripped)))
    return spans


def _add_inline_markup(text: str, spans: list[Span], references: object, layout: Layout) -> None:
    """Add the inline markup of the block whose lines are `spans` to `layout`."""
    offset = spans[0][0]
    source = text[offset : spans[0][1]]
    for (_, previous_end), (start, end) in itertools.pairwise(spans):
        source += "\n".ljust(start - previous_end) + text[start:end]
    inline = Layout()
    parser = _create_parser()
    parser.inline.parse(source, parser, {"references": references, "source": source, "layout": inline}, [])
    link_targets = [(start, end) for start, end in inline.hidden if source[start] in "]!"]
    remainder = mask_spans(source, [*inline.literals, *link_targets], " ")
    inline.literals += [match.span() for match in _OTHER_LITERAL.finditer(remainder)]
    inline.hidden += [match.span() for match in _OTHER_MARKUP.finditer(remainder)]
    layout.hidden += [(offset + start, offset + end) for start, end in inline.hidden]
    layout.literals += [(offset + start, offset + end) for start, end in inline.literals]
    for boundary in inline.blocks:
        layout.add_boundary(offset + boundary)


def find_markdown_layout(text: str) -> Layout:
    """Find the blocks of a CommonMark text with tables and front matter, and hide all that is not prose."""
    front_matter = FRONT_MATTER.match(text)
    source = mask_spans(text, [front_matter.span()] if front_matter else [], " ")
    source = source.replace("\0", " ").replace("\ufeff", " ")
    lines = list_lines(source)
    environment: dict[str, object] = {}
    layout = Layout()
    position = 0
    kind = BlockKind.TEXT
    for token in _create_parser().parse(source, environment):
        if token.type != "inline" or token.map is None:
            kind = BlockKind.HEADING if token.type == "heading_open" else BlockKind.TEXT
            continue
        first_line, stop_line = token.map
        spans = _locate_content(source, token.content, lines[first_line:stop_line], position)
        if spans:
            layout.blocks[spans[0][0]] = kind
            _add_inline_markup(source, spans, environment.get("references", {}), layout)
        for start, end in spans:
            layout.hidden.append((position, start))
            position = end
    layout.hidden.append((position, len(text)))
    layout.hidden += [match.span() for match in _OTHER_BLOCK.finditer(source)]
    return layout
