"""`Document`: text with its sentences, words and dependency trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Word(NamedTuple):
    """One line of CoNLL-U, with its offsets in the text. `"_"` marks an unknown value.

    Attributes:
        text: The form.
        lemma: The lemma.
        pos: The universal part of speech.
        tag: The treebank's own tag.
        features: The morphological features.
        head: Index of the head in the sentence's words, from 0, or `None` for the root.
        relation: The dependency relation to the head.
        enhanced: The enhanced dependencies.
        misc: Other annotations.
        start: Offset of the first character, in code points of the document's text.
        end: Offset after the last character.
    """

    text: str
    lemma: str
    pos: str
    tag: str
    features: str
    head: int | None
    relation: str
    enhanced: str
    misc: str
    start: int
    end: int

    def to_conllu(self, number: int) -> str:
        """Return the word's line without a line break. `number` is its id in the sentence, from 1."""
        head_id = "_" if self.relation == "_" else "0"
        if self.head is not None:
            head_id = str(self.head + 1)
        return (
            f"{number}\t{self.text}\t{self.lemma}\t{self.pos}\t{self.tag}\t{self.features}"
            f"\t{head_id}\t{self.relation}\t{self.enhanced}\t{self.misc}"
        )


@dataclass(frozen=True)
class Sentence:
    """A sequence of words with a dependency tree.

    Attributes:
        text: The document's text from the first word to the last.
        words: The words.
        comments: The CoNLL-U comment lines before it.
        other_lines: The lines of multiword tokens and empty nodes, each with the number of words before it.
    """

    text: str
    words: list[Word]
    comments: list[str] = field(default_factory=list)
    other_lines: list[tuple[int, str]] = field(default_factory=list)

    @property
    def start(self) -> int:
        """Offset of the first character in the document's text."""
        return self.words[0].start

    @property
    def end(self) -> int:
        """Offset after the last character."""
        return self.words[-1].end

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __getitem__(self, index: int) -> Word:
        return self.words[index]

    def children(self) -> list[list[int]]:
        """Return the indices of each word's dependents, from left to right."""
        children: list[list[int]] = [[] for _ in self.words]
        for index, word in enumerate(self.words):
            if word.head is not None:
                children[word.head].append(index)
        return children

    def top_down(self) -> list[int]:
        """Return the indices of the words in breadth-first order, each after its head."""
        children = self.children()
        order = [index for index, word in enumerate(self.words) if word.head is None]
        for head in order:  # the list grows during the iteration
            order += children[head]
        return order

    def to_conllu(self) -> str:
        """Return the comments and the words in CoNLL-U, followed by a blank line."""
        lines = [word.to_conllu(number) for number, word in enumerate(self.words, 1)]
        for index, line in reversed(self.other_lines):
            lines.insert(index, line)
        return "\n".join([*self.comments, *lines, "\n"])


@dataclass(frozen=True, repr=False)
class Document:
    """A parsed text. Its trees follow Universal Dependencies.

    Attributes:
        text: The text. `text[word.start : word.end]` is each word as it is written.
        sentences: The sentences.
        name: The document's id.
    """

    text: str
    sentences: list[Sentence]
    name: str = ""

    @property
    def words(self) -> list[Word]:
        """The words of all the sentences."""
        return [word for sentence in self.sentences for word in sentence.words]

    def __repr__(self) -> str:
        return f"<Document of {len(self.sentences):,} sentences: {self.text!r:.50}>"

    def to_conllu(self) -> str:
        """Return the sentences in CoNLL-U, under a `# newdoc` line that separates them from other documents."""
        content = "".join(map(Sentence.to_conllu, self.sentences))
        if self.sentences and find_comment(self.sentences[0].comments, "newdoc") is None:
            return f"{format_newdoc_comment(self.name)}\n{content}"
        return content


def find_comment(comments: list[str], key: str) -> str | None:
    """Return what follows the `=` in the first of `comments` that starts with `key`, or `None` if there is none."""
    for line in comments:
        if line[1:].split(None, 1)[:1] == [key]:
            return line.partition("=")[2].strip()
    return None


def format_newdoc_comment(name: str) -> str:
    """Return the comment that starts the document `name`."""
    return f"# newdoc id = {' '.join(name.split())}" if name.strip() else "# newdoc"
