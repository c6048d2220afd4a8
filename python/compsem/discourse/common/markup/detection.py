"""Detection of the kind of a text, and of its layout."""

import re

from compsem.corpus.readers.sources import MARKDOWN_SUFFIXES
from compsem.discourse.common.markup.emails import add_reply_attributions
from compsem.discourse.common.markup.label_syntax import split_inline_turns
from compsem.discourse.common.markup.labels import add_labeled_lines
from compsem.discourse.common.markup.layout import Layout, Markup, mask_spans
from compsem.discourse.common.markup.lines import add_line_blocks, split_lines
from compsem.discourse.common.markup.markdown import FRONT_MATTER, find_markdown_layout
from compsem.discourse.common.markup.quoted_replies import add_quoted_replies

_CODE_FENCE = re.compile(r"^[ \t>]*(?:```[^`'\n]*|~~~[\w \t\r]*)$", re.MULTILINE)
# In `quoted' and ``quoted'' text, a backtick is followed by a word, so it does not close inline code.
_INLINE_CODE = re.compile(
    r"(?<![`\w])(?:"
    r"(?:`[^`\n]{1,200}(?:\n[^`\n]{1,200})?(?<!\s)`|` [^`'\n]{1,80} `|(`{2,4})(?:(?!'')[^\n]){1,80}?\1)(?![`\w])"
    r"|`[^`'\s]{1,80}`(?!`))"
)
_MARKDOWN_SYNTAX = re.compile(
    r"^\ufeff?#{1,6} \S"  # a heading
    r"|\]\([^\s()]+[ )]|^\[[^\]\n]{1,80}\]: \S+\r?$|<https?://"  # a link
    r"|\*\*\w[^*\n]{0,80}\*\*"  # bold text
    r"|^[ |:]*-{3,}[ :]*\|"  # a table's delimiter row
    r"|</(?:a|b|i|p|em|strong|span|div|code|pre|kbd|sub|sup|details|script|style|li|td|h\d)>|<img |<!--"  # HTML
    r"|^\$\$\r?$|^>>> [\w.]+(?: = |\()|^::: ?\w"  # a formula, a Python session, a directive
    # Indented code, unlike indented prose, has operators or options, or does not start like a sentence.
    r"|\S[ \r]*\n[ \r]*\n(?: {4}|\t)[ \t]*"
    r"(?:[$#>%] |//|[a-z@<]|[A-Z]{3,} [^\n]{0,80}[a-z][^\n]{0,80};|[^\n]{0,80}(?: = |\w=\S|\w\(|\{| --[a-z]))",
    re.MULTILINE,
)
_SPECIAL_SPACE = re.compile("[\ufeff\u00a0\u202f]")  # a byte order mark, and no-break spaces
# The patterns for names match letters, which the marks of a decomposed accent are not.
_COMBINING_MARK = re.compile("[\u0300-\u036f]")
_CASELESS_LETTER = "\u01c3"
_MAX_CHARACTERS_PER_MATCH = 10_000  # so that a stray match does not make a book Markdown


def _is_frequent(match_count: int, text: str) -> bool:
    return match_count > 0 and match_count * _MAX_CHARACTERS_PER_MATCH >= len(text)


def has_markdown_code(text: str) -> bool:
    """Return whether `text` has a code fence or inline code."""
    return ("`" in text or "~~~" in text) and bool(_INLINE_CODE.search(text) or _CODE_FENCE.search(text))


def _is_markdown(text: str) -> bool:
    if FRONT_MATTER.match(text) or has_markdown_code(text):
        return True
    return _is_frequent(len(_MARKDOWN_SYNTAX.findall(text)), text)


def find_layout(text: str, markup: Markup, file_name: str = "") -> Layout:
    """Find the structure of a text.

    Args:
        text: The text.
        markup: Its stated kind.
        file_name: The name of its file, whose suffix may show that it is Markdown.

    Returns:
        The layout, which is empty for ordinary prose.
    """
    if markup is Markup.PLAIN:
        return Layout()
    is_markdown = markup is Markup.MARKDOWN
    if markup in (Markup.AUTO, Markup.TRANSCRIPT):
        is_markdown = file_name.lower().endswith(MARKDOWN_SUFFIXES) or _is_markdown(text)
    layout = find_markdown_layout(text) if is_markdown else Layout()
    add_quoted_replies(text, layout, is_markdown=is_markdown)
    # The angle brackets of an address separate it from the name before it.
    literals = [(start + 1, end - 1) if text[start] == "<" else (start, end) for start, end in layout.literals]
    prose = mask_spans(mask_spans(text, layout.hidden, " "), literals, "x")
    prose = _COMBINING_MARK.sub(_CASELESS_LETTER, _SPECIAL_SPACE.sub(" ", prose))
    lines = split_inline_turns(split_lines(prose, text, layout), markup)
    add_reply_attributions(prose, lines, layout)
    labeled_indices = add_labeled_lines(lines, markup, layout)
    add_line_blocks(lines, labeled_indices, layout, is_markdown=is_markdown)
    return layout
