"""The forms of a label at the start of a line, such as `[00:01] Anna:` or `Subject:`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from compsem.discourse.common.markup.layout import BlockKind, Layout, Markup
from compsem.discourse.common.markup.lines import Line, ends_sentence

NAME_PARTICLES = frozenset(["van", "von", "de", "der", "den", "del", "da", "di", "du", "la", "le", "bin", "al"])
HEADER_FIELDS = frozenset(["from", "to", "cc", "bcc", "subject", "date", "sent", "reply-to", "re", "attachments"])

_TIME = r"(?:\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp][Mm]|Z|[+-]\d\d:\d\d)?|\d{1,5}\.\d{1,3}s?)"
TIMESTAMP = rf"(?:[\[(]?(?:[\d/.-]{{6,10}}(?:,? |T))?{_TIME}(?: *(?:--?>|[-–]) *{_TIME})?[\])]?)"
_SPACE = r"\s{0,9}"
_LINE_MARKER = r"(?:>>|[-*•–—]\s|\d{1,5}[.)]?\s)"  # of captions, lists and numbered lines
_PREFIX = rf"{_LINE_MARKER}?{_SPACE}(?:{TIMESTAMP}{_SPACE}(?:[-–|]\s)?)?{_SPACE}"
_FIRST_WORD = r"[^\W\d_][\w.'’-]{0,30}"
_NAME = rf"(?P<name>{_FIRST_WORD}(?:,? [\w#][\w.'’-]{{0,30}}){{0,6}}?)"
_ANNOTATION = rf"(?:{TIMESTAMP}|\([^()]{{1,40}}\)|\[[^\[\]]{{1,40}}\]|[^\w\s\x00-\u2190：]{{1,8}})"  # or emoji
_VALUE_TIMESTAMP = rf"(?:{TIMESTAMP}(?<=[\])])\s*)?"
_COLON = r"(?::[*_]{0,2}(?:\s+|$|(?=[^\W\d_]))|：\s*)"
_DECORATED_NAME = rf"[*_\[]{{0,2}}{_NAME}[*_\]]{{0,2}}(?:{_SPACE}{_ANNOTATION}){{0,2}}"
_FORMS_WITH_COLON = (
    re.compile(rf"{TIMESTAMP}\s{{1,9}}From {_NAME} [Tt]o [^:]{{1,60}}:\s*"),  # a meeting's chat
    re.compile(rf"{_PREFIX}{_DECORATED_NAME}{_SPACE}{_COLON}{_VALUE_TIMESTAMP}"),
)
_FORMS_WITHOUT_COLON = (
    re.compile(rf"<v(?:\.\w+)* {_NAME}>\s*"),  # WebVTT
    re.compile(rf"{_PREFIX}(?:<|\[(?![a-z])){_NAME}[>\]]\s+"),
    re.compile(rf"{_NAME}(?:\s{{2,9}}|\t|\s(?=[\[(])){TIMESTAMP}$"),  # the turn starts on the next line
)
_INLINE_LABEL = re.compile(r"(?<=[\w\"”)]{3}[.!?])(?<!Mrs\.)(?<!Prof\.) +(?=[A-Z]\w{0,30}(?: [A-Z\d]\w{0,30})?: \S)")
_TECHNICAL_HEADER = re.compile(
    r"(?:x|content|mime|dkim|arc|list|thread|accept)-[\w-]+|message-id|return-path|in-reply-to|delivered-to"
    r"|received(?:-spf)?|references|user-agent|authentication-results|importance|priority"
)
# Labels that are common in documents, and name no speaker.
_DOCUMENT_LABELS = HEADER_FIELDS | frozenset(
    re.findall(
        r"\S+",
        """note notes warning caution important tip hint example examples step figure table chapter section part source
        sources title summary abstract update edit usage returns parameters arguments input output pros cons problem
        solution result results error status description location time attendees participants agenda topic ps p.s.
        name role phone tel fax mobile email e-mail address website type version tags keywords category duration
        applause laughter music inaudible crosstalk silence pause""",
    )
)
_MAX_KNOWN_NAMES = 10  # preceding labels that a label in mid-sentence is compared with


class Label(NamedTuple):
    """The `name` at `name_start` in the line at `line_index`, and the offset of the text after it."""

    line_index: int
    name: str
    name_start: int
    value_start: int

    @property
    def is_header_field(self) -> bool:
        """Whether it names a field of an email's header that readers see."""
        return self.name.lower() in HEADER_FIELDS

    @property
    def is_technical_header(self) -> bool:
        """Whether it names a field of an email's header that has no prose."""
        return _TECHNICAL_HEADER.fullmatch(self.name.lower()) is not None

    @property
    def is_document_label(self) -> bool:
        """Whether it names a part of a document, and so no speaker."""
        return self.name.lower().split()[0] in _DOCUMENT_LABELS or self.is_technical_header


def _is_name(name: str) -> bool:
    """Test for capitalized words, or a single word such as a user name."""
    words = name.split()
    if len(words) == 1:
        return True
    is_inverted = "," in name
    if words[0][0].islower() or (is_inverted and (len(words) > 3 or not words[0].endswith(","))):
        return False
    return all(not word[0].islower() or word in NAME_PARTICLES or word in ("of", "the") for word in words)


def _match_label(line: Line, line_index: int, forms: Sequence[re.Pattern[str]], markup: Markup) -> Label | None:
    for form in forms:
        match = form.match(line.text)
        if match and (_is_name(match["name"]) or (markup is Markup.TRANSCRIPT and match["name"].count(" ") == 1)):
            return Label(line_index, match["name"], line.start + match.start("name"), line.start + match.end())
    return None


def _find_labels(lines: list[Line], forms: Sequence[re.Pattern[str]], markup: Markup) -> list[Label]:
    labels: list[Label] = []
    for index, line in enumerate(lines):
        label = None if line.is_heading else _match_label(line, index, forms, markup)
        if label is None:
            continue
        # In hard-wrapped prose, a name and a colon can start a line in the middle of a sentence.
        follows_label = bool(labels) and labels[-1].line_index == index - 1
        is_mid_sentence = not (line.starts_paragraph or follows_label or ends_sentence(lines[index - 1].text))
        is_known_name = any(previous.name == label.name for previous in labels[-_MAX_KNOWN_NAMES:])
        may_be_prose = label.name.islower() or lines[index - 1].may_be_wrapped
        if markup is Markup.TRANSCRIPT or is_known_name or not is_mid_sentence or not may_be_prose:
            labels.append(label)
    return labels


def find_labels(lines: list[Line], markup: Markup) -> list[Label]:
    """Return the labels that start any of `lines`, in a text of the stated kind `markup`."""
    labels = _find_labels(lines, _FORMS_WITH_COLON, markup)
    # Beside labels with a colon, a word in brackets is a stage direction.
    other_labels = _find_labels(lines, _FORMS_WITHOUT_COLON, markup)
    return other_labels if len(other_labels) > len(labels) else labels


def split_inline_turns(lines: list[Line], markup: Markup) -> list[Line]:
    """Split a text of one line that starts with a label at its other labels, as for a transcript in a table's cell."""
    label = _match_label(lines[0], 0, _FORMS_WITH_COLON, markup) if len(lines) == 1 else None
    if label is None or label.is_document_label:
        return lines
    (line,) = lines
    parts = []
    start = 0
    for match in _INLINE_LABEL.finditer(line.text, label.value_start - line.start):
        parts.append(line._replace(start=line.start + start, text=line.text[start : match.start()]))
        start = match.end()
    return [*parts, line._replace(start=line.start + start, text=line.text[start:])]


def add_name_block(layout: Layout, start: int, name_start: int, name: str, end: int, kind: BlockKind) -> None:
    """Make the `name` at `name_start` a block of `kind` in `layout`, and hide the other text from `start` to `end`."""
    layout.add_boundary(start)
    layout.blocks[name_start] = kind
    layout.hidden += [(start, name_start), (name_start + len(name), end)]
