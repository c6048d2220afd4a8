"""The parts of a structured text, and their marks in a parsed document."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from compsem.discourse.common.token_table import Span
from compsem.runtime.validation import check_choice
from compsem.syntax.document import Sentence, find_comment

BLOCK_COMMENT_KEY = "block"  # of the CoNLL-U comment that holds a sentence's `BlockKind`
QUOTE_DEPTH_COMMENT_KEY = "quote_depth"

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_NON_NEWLINE = re.compile(r"[^\r\n]")


class Markup(StrEnum):
    """The values of `markup=`."""

    AUTO = "auto"
    MARKDOWN = "markdown"
    TRANSCRIPT = "transcript"
    EMAIL = "email"
    PLAIN = "plain"


def parse_markup(markup: object) -> Markup:
    """Convert the argument `markup`. Raise `UsageError` if it is not the value of a `Markup`."""
    return Markup(check_choice("markup", markup, [member.value for member in Markup]))


class BlockKind(StrEnum):
    """The role of a block, which is a part of a text that no sentence crosses."""

    TEXT = "text"
    HEADING = "heading"
    SPEAKER = "speaker"  # the name before a turn, or an email's sender
    ADDRESSEE = "addressee"  # an email's recipient
    UTTERANCE = "utterance"  # continues the paragraph of its speaker's name


def get_block_kind(sentence: Sentence) -> BlockKind:
    """Return the kind of the block that contains `sentence`."""
    value = find_comment(sentence.comments, BLOCK_COMMENT_KEY)
    return BlockKind(value) if value is not None and value in BlockKind else BlockKind.TEXT


def get_quote_depth(sentence: Sentence) -> int:
    """Return the number of quoted replies or block quotes that contain `sentence`."""
    value = find_comment(sentence.comments, QUOTE_DEPTH_COMMENT_KEY)
    return int(value) if value is not None and value.isdecimal() else 0


@dataclass
class Layout:
    """The structure of one text, in character offsets. It is empty for ordinary prose.

    Attributes:
        blocks: The kind of the block that starts at each offset. A block extends to the start of the next.
        hidden: Spans that the parser does not see, such as code blocks and list markers.
        literals: Spans that are each one opaque word of a sentence, such as inline code and URLs.
        quote_depths: The number of nested quoted replies or block quotes, at each offset where it changes.
    """

    blocks: dict[int, BlockKind] = field(default_factory=dict)
    hidden: list[Span] = field(default_factory=list)
    literals: list[Span] = field(default_factory=list)
    quote_depths: dict[int, int] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        """Whether the text is parsed as it is."""
        return not (self.blocks or self.hidden or self.literals)

    def add_boundary(self, offset: int) -> None:
        """Start a block of text at `offset`, unless a block starts there."""
        self.blocks.setdefault(offset, BlockKind.TEXT)


def list_lines(text: str) -> list[Span]:
    """Return the span of each line without its terminator, which is LF, CRLF or CR."""
    return [match.span(1) for match in _LINE.finditer(text)]


def mask_spans(text: str, spans: list[Span], character: str) -> str:
    """Replace each character in `spans`, except line terminators, with `character`. The spans may overlap."""
    fragments = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            fragments.append(text[position:start])
            fragments.append(_NON_NEWLINE.sub(character, text[max(start, position) : end]))
            position = end
    fragments.append(text[position:])
    return "".join(fragments)
