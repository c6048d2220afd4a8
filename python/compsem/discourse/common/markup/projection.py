"""The parser's input for a structured text, and the mapping of its parse back to the source."""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from compsem.discourse.common.markup.layout import BLOCK_COMMENT_KEY, QUOTE_DEPTH_COMMENT_KEY, BlockKind, Layout
from compsem.syntax.chunking import normalize_whitespace
from compsem.syntax.document import Document, Sentence, Word

_PLACEHOLDER = "Foo"  # stands for a literal. The parser takes it for a noun, and the tokenizer does not split it
_NAME_BLOCKS = (BlockKind.SPEAKER, BlockKind.ADDRESSEE)


class _Segment(NamedTuple):
    """The `text` that the parser sees for the source from `start` to `end`."""

    text: str
    start: int
    end: int
    is_literal: bool = False


def _iter_segments(source: str, layout: Layout) -> Iterator[_Segment]:
    """Yield the segments in order. Of overlapping spans, the one that starts first applies, or else the longer one."""
    edits = [_Segment("\n\n", offset, offset) for offset in layout.blocks]
    edits += [_Segment(_PLACEHOLDER, start, end, is_literal=True) for start, end in layout.literals]
    for start, end in layout.hidden:
        if start < end:
            edits.append(_Segment(" " if any(map(str.isspace, source[start:end])) else "", start, end))
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.start < edit.end, -edit.end)):
        if position < edit.start:
            yield _Segment(source[position : edit.start], position, edit.start)
        if position <= edit.start or not edit.is_literal:
            yield edit
        position = max(position, edit.end)
    yield _Segment(source[position:], position, len(source))


def _remove_entity_tag(misc: str) -> list[str]:
    return [entry for entry in misc.split("|") if entry != "_" and not entry.startswith("NE=")]


def _annotate_name(words: list[Word]) -> list[Word]:
    """Annotate `words` as one person's name, which the parser does not reliably do without a context."""
    head = len(words) - 1
    return [
        word._replace(
            lemma=word.text,
            pos="PROPN",
            tag="NNP",
            features="Number=Sing",
            head=None if index == head else head,
            relation="root" if index == head else "compound",
            misc="|".join([*_remove_entity_tag(word.misc), "NE=I-PERSON" if index else "NE=B-PERSON"]),
        )
        for index, word in enumerate(words)
    ]


class Projection:
    """The prose of a text: its blocks are paragraphs, its markup is removed, and its literals are placeholders.

    Args:
        source: The text as it was given.
        layout: Its structure.

    Attributes:
        text: The input for the parser.
    """

    def __init__(self, source: str, layout: Layout) -> None:
        self._source = source
        self._layout = layout
        self._block_starts = sorted(layout.blocks)
        self._quote_starts = sorted(layout.quote_depths)
        self._segments = [segment for segment in _iter_segments(source, layout) if segment.text]
        self._offsets = [0, *itertools.accumulate(len(segment.text) for segment in self._segments)]
        self.text = "".join(segment.text for segment in self._segments)

    def _restore_word(self, word: Word) -> Word:
        first = bisect.bisect_right(self._offsets, word.start) - 1
        last = bisect.bisect_left(self._offsets, word.end) - 1
        segments = self._segments[first : last + 1]
        start = segments[0].start + (0 if segments[0].is_literal else word.start - self._offsets[first])
        end = segments[-1].end - (0 if segments[-1].is_literal else self._offsets[last + 1] - word.end)
        if not any(segment.is_literal for segment in segments):
            return word._replace(start=start, end=end)
        text = normalize_whitespace(self._source[start:end])
        misc = "|".join(_remove_entity_tag(word.misc)) or "_"
        # A symbol heads no mention. Inline code as a subject is a name, which a later "it" often refers to.
        is_name = text.startswith("`") and word.relation.startswith("nsubj")
        pos, tag = ("PROPN", "NNP") if is_name else ("SYM", "SYM")
        return word._replace(text=text, lemma=text, pos=pos, tag=tag, features="_", misc=misc, start=start, end=end)

    def _restore_sentence(self, sentence: Sentence) -> Sentence:
        words = [self._restore_word(word) for word in sentence.words]
        forms = [words[0].text]
        for (previous, current), word in zip(itertools.pairwise(sentence.words), words[1:], strict=True):
            forms.append(word.text if previous.end == current.start else f" {word.text}")
        comments = [comment for comment in sentence.comments if not comment.startswith("# text")]
        comments.append(f"# text = {''.join(forms)}")
        return Sentence(self._source[words[0].start : words[-1].end], words, comments)

    def _find_block(self, sentence: Sentence) -> int | None:
        index = bisect.bisect_right(self._block_starts, sentence.start) - 1
        return self._block_starts[index] if index >= 0 else None

    def _mark_block(self, sentences: list[Sentence], kind: BlockKind) -> list[Sentence]:
        first = sentences[0]
        if kind is BlockKind.UTTERANCE:
            comments = [comment for comment in first.comments if comment != "# newpar"]
            return [Sentence(first.text, first.words, comments), *sentences[1:]]
        if kind in _NAME_BLOCKS:
            words = _annotate_name([word for sentence in sentences for word in sentence.words])
            text = self._source[words[0].start : words[-1].end]
            comments = [*first.comments[:-1], f"# text = {normalize_whitespace(text)}"]
            sentences = [Sentence(text, words, comments)]
        if kind is not BlockKind.TEXT:
            for sentence in sentences:
                sentence.comments.append(f"# {BLOCK_COMMENT_KEY} = {kind}")
        return sentences

    def _mark_quote_depth(self, sentence: Sentence) -> None:
        index = bisect.bisect_right(self._quote_starts, sentence.start) - 1
        if index >= 0 and (depth := self._layout.quote_depths[self._quote_starts[index]]):
            sentence.comments.append(f"# {QUOTE_DEPTH_COMMENT_KEY} = {depth}")

    def restore(self, parsed: Document) -> Document:
        """Convert the parse of `text` to a document whose text and offsets are those of the source."""
        sentences = []
        for block_start, group in itertools.groupby(map(self._restore_sentence, parsed.sentences), self._find_block):
            kind = BlockKind.TEXT if block_start is None else self._layout.blocks[block_start]
            sentences += self._mark_block(list(group), kind)
        for sentence in sentences:
            self._mark_quote_depth(sentence)
        return Document(self._source, sentences, parsed.name)
