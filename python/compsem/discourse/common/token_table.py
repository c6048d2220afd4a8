"""A parsed document as columns over all its words, which is the input of the discourse models."""

import bisect
import itertools
from functools import cached_property

from compsem.errors import DataError
from compsem.syntax.document import Document, find_comment

ROOT = -1
Span = tuple[int, int]  # the end is excluded


class TokenTable:
    """Columns with an entry for each word. Words are indexed through the whole document.

    Args:
        document: A parsed document.

    Attributes:
        document: That document.
        words: Its words.
        lower: Lower-cased forms, with straight apostrophes.
        lemmas: Lower-cased lemmas.
        pos: Universal parts of speech.
        tags: Penn Treebank tags.
        relations: Dependency relations.
        entity_tags: Named entity tags such as `B-PERSON`, or `""`.
        heads: Index of each word's head, or `ROOT`.
        children: Indices of each word's dependents.
        depths: Distance of each word from its root.
        subtree_firsts: Index of the first word of each word's subtree.
        subtree_lasts: Index of its last word.
        sentence_indices: Index of each word's sentence.
        paragraph_indices: Index of each word's paragraph.
        sentence_bounds: Index of each sentence's first word, then the number of words.

    Raises:
        DataError: If a word has no dependency relation.
    """

    def __init__(self, document: Document) -> None:
        self.document = document
        self.words = document.words
        self.lower = [word.text.lower().replace("’", "'") for word in self.words]
        self.lemmas = [
            lower if word.lemma == "_" else word.lemma.lower()
            for word, lower in zip(self.words, self.lower, strict=True)
        ]
        self.pos = [word.pos for word in self.words]
        self.tags = [word.tag for word in self.words]
        self.relations = [word.relation for word in self.words]
        if "_" in self.relations:
            raise DataError("This document has words without a head. Give its text, or parse it first.")
        self.entity_tags = [word.misc.partition("NE=")[2].partition("|")[0] for word in self.words]
        self._index_sentences()
        self._index_subtrees()

    def _index_sentences(self) -> None:
        self.sentence_bounds = [0, *itertools.accumulate(map(len, self.document.sentences))]
        self.heads: list[int] = []
        self.sentence_indices: list[int] = []
        self.paragraph_indices: list[int] = []
        paragraph_index = 0
        for sentence_index, sentence in enumerate(self.document.sentences):
            if sentence_index > 0 and find_comment(sentence.comments, "newpar") is not None:
                paragraph_index += 1
            first = self.sentence_bounds[sentence_index]
            self.heads += [ROOT if word.head is None else first + word.head for word in sentence]
            self.sentence_indices += [sentence_index] * len(sentence)
            self.paragraph_indices += [paragraph_index] * len(sentence)

    def _index_subtrees(self) -> None:
        self.children: list[list[int]] = [[] for _ in self.words]
        breadth_first_order = []
        for word, head in enumerate(self.heads):
            if head == ROOT:
                breadth_first_order.append(word)
            else:
                self.children[head].append(word)
        self.depths = [0] * len(self)
        for head in breadth_first_order:  # the list grows during the iteration
            breadth_first_order += self.children[head]
            for child in self.children[head]:
                self.depths[child] = self.depths[head] + 1
        self.subtree_firsts = list(range(len(self)))
        self.subtree_lasts = list(range(len(self)))
        for word in reversed(breadth_first_order):
            head = self.heads[word]
            if head != ROOT:
                self.subtree_firsts[head] = min(self.subtree_firsts[head], self.subtree_firsts[word])
                self.subtree_lasts[head] = max(self.subtree_lasts[head], self.subtree_lasts[word])

    def __len__(self) -> int:
        return len(self.words)

    def get_value(self, column: list[str], word: int | None) -> str:
        """Return `column[word]`, or `""` if `word` is `None`, `ROOT` or out of range."""
        return column[word] if word is not None and 0 <= word < len(column) else ""

    def find_child(self, word: int, *relations: str) -> int | None:
        """Return the first dependent of `word` that has one of `relations`, or `None`."""
        for child in self.children[word]:
            if self.relations[child] in relations:
                return child
        return None

    def find_head(self, first: int, stop: int) -> int:
        """Return the word in `range(first, stop)` that is closest to its root, punctuation aside."""
        return min(range(first, stop), key=lambda word: (self.pos[word] == "PUNCT", self.depths[word]))

    def get_offsets(self, first: int, stop: int) -> Span:
        """Return the character offsets of the words in `range(first, stop)`."""
        return self.words[first].start, self.words[stop - 1].end

    def get_text(self, first: int, stop: int) -> str:
        """Return the document's text for the words in `range(first, stop)`."""
        start, end = self.get_offsets(first, stop)
        return self.document.text[start:end]

    def find_overlapping_words(self, start: int, end: int) -> Span:
        """Return the range of words that overlap the characters from `start` to `end`."""
        return bisect.bisect_right(self._word_ends, start), bisect.bisect_left(self._word_starts, end)

    @cached_property
    def _word_starts(self) -> list[int]:
        return [word.start for word in self.words]

    @cached_property
    def _word_ends(self) -> list[int]:
        return [word.end for word in self.words]


def bucketize(value: int, *boundaries: int) -> int:
    """Return the number of ascending `boundaries` that are at most `value`."""
    return bisect.bisect_right(boundaries, value)
