"""Constituency and dependency trees, and files of bracketed trees."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.readers.sources import format_path, read_lines
from compsem.corpus.summary import Summary
from compsem.corpus.tokenizer import check_word_list
from compsem.display.tree_drawing import DrawnNode, render_tree
from compsem.errors import DataError, StrPath, UsageError
from compsem.runtime.resources import pause_garbage_collection
from compsem.runtime.validation import check_choice, check_integer
from compsem.storage.atomic_write import write_lines
from compsem.syntax.document import Document, Sentence, Word
from compsem.syntax.label_detection import LabelKind, classify_labels

logger = logging.getLogger("compsem")

_MAX_REPORTED_PROBLEMS = 10
_MAX_DISPLAYED_NODES = 2000


class ParserState(NamedTuple):
    """The stack and the buffer of a shift-reduce parser after `transition`, which is `"S"` or `"R"`."""

    transition: str
    stack: list[str]
    buffer: list[str]

    def __str__(self) -> str:
        return f"{self.transition}  {' '.join(self.stack)}  |  {' '.join(self.buffer)}".rstrip()


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Words, and nodes over them. Create one with `read_trees` or a class method. `str(tree)` gives brackets.

    A constituency tree has its words at the leaves, and numbers each node after its children. In a dependency tree
    node `i` is word `i`. In a notebook, a tree draws itself.

    Attributes:
        words: The words, in order.
        labels: The label of each node, or `""` for none.
        parents: The parent of each node, or -1 for the root.
        places: The index of each node's word, or -1 for none.

    Examples:
        >>> tree = Tree.from_transitions(["It", "was", "boring"], "SSSRR")
        >>> tree.spans()[tree.root]
        (0, 3)
    """

    words: list[str]
    labels: list[str]
    parents: NDArray[np.int32]
    places: NDArray[np.int32]

    @classmethod
    def from_brackets(cls, text: str, *, labelled: bool | None = None) -> "Tree":
        """Parse one bracketed tree.

        Args:
            text: A tree such as `(3 (2 good) (2 film))`.
            labelled: Whether each bracket starts with a label. If false, the text is like `(I (loved it))`.
                By default there are labels, unless they look like words. A warning then says which was assumed.

        Returns:
            A constituency tree.

        Raises:
            DataError: If `text` is malformed, or does not hold exactly one tree.
        """
        trees = _parse_trees(text, "The text", labelled=labelled, skip_errors=False)
        if len(trees) > 1:
            raise DataError(f"The text holds {len(trees)} trees. Pass one, or read a file with read_trees.")
        return trees[0]

    @classmethod
    def from_transitions(cls, words: Iterable[str], transitions: str) -> "Tree":
        """Run a shift-reduce derivation.

        Args:
            words: The words.
            transitions: A string of S (shift) and R (reduce). White space is ignored.

        Returns:
            A binary tree without labels.

        Raises:
            DataError: If a word is empty, or a transition is invalid. The message has its position, from 0.
            UsageError: If an argument has the wrong type.
        """
        if not isinstance(transitions, str):
            raise UsageError(f'transitions must be a string such as "SSR", not {transitions!r:.60}.')
        return cls(*_core.tree_from_transitions(_check_words(words), transitions))

    @classmethod
    def from_heads(
        cls, words: Iterable[str], heads: Iterable[int | None], labels: Iterable[str] | None = None
    ) -> "Tree":
        """Build a dependency tree.

        Args:
            words: The words.
            heads: The index of each word's head, from 0. The root's is `None` or -1.
            labels: The label of each word. By default there are none.

        Returns:
            The tree.

        Raises:
            DataError: If a word is empty, or the heads do not form one tree.
            UsageError: If an argument has the wrong type.
        """
        word_list = _check_words(words)
        parents = [-1 if head is None else check_integer("A head", head, -1, 2**31 - 1) for head in heads]
        label_list = check_word_list("labels", labels or [""] * len(word_list))
        return cls(*_core.tree_from_heads(word_list, parents, label_list))

    @classmethod
    def from_sentences(cls, sentences: Sentence | Sequence[Sentence] | Document) -> "Tree":
        """Build the dependency tree of parsed text.

        Args:
            sentences: One or several sentences. Each later root becomes a dependent of the first.

        Returns:
            The tree, labeled with the dependency relations.

        Raises:
            UsageError: If `sentences` is not parsed text.
        """
        if isinstance(sentences, Document):
            sentences = sentences.sentences
        elif isinstance(sentences, Sentence):
            sentences = [sentences]
        words: list[Word] = []
        heads: list[int | None] = []
        for sentence in sentences:
            if not isinstance(sentence, Sentence):
                raise UsageError(f"sentences must come from compsem.parse, but it holds {sentence!r:.60}.")
            heads += [None if word.head is None else len(words) + word.head for word in sentence]
            words += sentence.words
        roots = [index for index, head in enumerate(heads) if head is None]
        for later_root in roots[1:]:
            heads[later_root] = roots[0]
        return cls.from_heads([word.text for word in words], heads, [word.relation for word in words])

    @property
    def size(self) -> int:
        """The number of nodes."""
        return len(self.labels)

    @cached_property
    def root(self) -> int:
        """The index of the root node."""
        return int(self.parents.argmin())

    @property
    def label(self) -> str:
        """The label of the root."""
        return self.labels[self.root]

    @cached_property
    def transitions(self) -> str:
        """The derivation of the binarized tree: S for each word, and R for each other node."""
        return _core.tree_to_transitions(self)

    def collapsed(self) -> "Tree":
        """Return a constituency tree without unary chains. Each chain keeps its highest label."""
        return Tree(*_core.simplify_tree(self, False))

    def binarized(self) -> "Tree":
        """Return the collapsed tree, with wider nodes split toward the right by unlabeled ones.

        A head combines with its right dependents and then with its left ones, the nearest first.
        """
        return Tree(*_core.simplify_tree(self, True))

    def children(self) -> list[list[int]]:
        """Return the children of each node, from left to right."""
        children: list[list[int]] = [[] for _ in self.labels]
        for node, parent in enumerate(self.parents.tolist()):
            if parent >= 0:
                children[parent].append(node)
        return children

    def traverse_preorder(self) -> list[tuple[int, int]]:
        """Return `(node, depth)` for each node, in depth-first order from the root."""
        children = self.children()
        order = []
        stack = [(self.root, 0)]
        while stack:
            node, depth = stack.pop()
            order.append((node, depth))
            stack.extend((child, depth + 1) for child in reversed(children[node]))
        return order

    def spans(self) -> list[tuple[int, int]]:
        """Return for each node the index of the first word under it, and the index after the last."""
        word_indices = self.places.tolist()
        starts = [index if index >= 0 else len(self.words) for index in word_indices]
        ends = [index + 1 for index in word_indices]
        for node, parent in self._list_edges_bottom_up():
            starts[parent] = min(starts[parent], starts[node])
            ends[parent] = max(ends[parent], ends[node])
        return list(zip(starts, ends, strict=True))

    def trace(self) -> Iterator[ParserState]:
        """Yield the stack and the buffer after each of `transitions`."""
        stack = []
        shifted_count = 0
        for transition in self.transitions:
            if transition == "S":
                stack.append(self.words[shifted_count])
                shifted_count += 1
            else:
                right = stack.pop()
                left = stack.pop()
                stack.append(f"({left} {right})")
            yield ParserState(transition, list(stack), self.words[shifted_count:])

    def to_svg(self) -> str:
        """Draw the tree, with its words in order along the bottom.

        Returns:
            An SVG image, which can be saved to a file or embedded in a page.
        """
        order = self.traverse_preorder()[::-1]
        index_by_node = {node: index for index, (node, _) in enumerate(order)} | {-1: -1}
        parents = self.parents.tolist()
        word_indices = self.places.tolist()
        nodes = [
            DrawnNode(self.labels[node], index_by_node[parents[node]], word_indices[node], depth)
            for node, depth in order
        ]
        return render_tree(self.words, nodes)

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if self.size <= _MAX_DISPLAYED_NODES else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        has_same_shape = np.array_equal(self.parents, other.parents) and np.array_equal(self.places, other.places)
        return has_same_shape and self.words == other.words and self.labels == other.labels

    def __str__(self) -> str:
        return _core.tree_to_brackets(self.binarized() if self._is_nonprojective() else self)

    def __repr__(self) -> str:
        return f"<Tree of {len(self.words):,} words: {self!s:.60}>"

    def _list_edges_bottom_up(self) -> list[tuple[int, int]]:
        """Return `(node, parent)` for each node except the root, after the edges of all its descendants."""
        parents = self.parents.tolist()
        return [(node, parents[node]) for node, _ in reversed(self.traverse_preorder()[1:])]

    def _is_nonprojective(self) -> bool:
        """Return whether this is a dependency tree whose brackets would put the words out of order."""
        if self.size > len(self.words):
            return False
        subtree_sizes = [1] * self.size
        for node, parent in self._list_edges_bottom_up():
            subtree_sizes[parent] += subtree_sizes[node]
        return subtree_sizes != [end - start for start, end in self.spans()]


def read_trees(
    path: StrPath, *, labelled: bool | None = None, encoding: str = "utf-8", on_error: str = "error"
) -> list[Tree]:
    r"""Read a file of bracketed trees, each on one line or several.

    Empty elements are dropped, and escapes such as `-LRB-` and `\/` become the characters that they stand for.

    Args:
        path: The file, which may be compressed.
        labelled: Whether each bracket starts with a label. If false, brackets hold only words and other brackets.
            By default this is detected, as in `Tree.from_brackets`.
        encoding: Text encoding.
        on_error: `"error"`, or `"skip"` to drop and report malformed trees.

    Returns:
        The trees as they are written, without binarization.

    Raises:
        DataError: If a tree is malformed, or the file has none.
        FileError: If the file cannot be read.
    """
    skip_errors = check_choice("on_error", on_error, ("error", "skip")) == "skip"
    with pause_garbage_collection():
        text = "\n".join(read_lines(path, encoding))
        return _parse_trees(text, format_path(os.fspath(path)), labelled=labelled, skip_errors=skip_errors)


def write_trees(trees: Iterable[Tree], path: StrPath) -> None:
    """Write each tree in brackets, on one line.

    Args:
        trees: The trees. A dependency tree becomes a constituency tree, with each head among its dependents.
        path: The file, which is replaced atomically.

    Raises:
        FileError: If the file cannot be written.
    """
    write_lines((f"{tree}\n" for tree in trees), path)


def _check_words(words: Iterable[str]) -> list[str]:
    word_list = check_word_list("words", words)
    if not all(word_list):
        raise DataError(f"Word {word_list.index('')} is empty. Remove it.")
    return word_list


def _parse_trees(text: str, name: str, *, labelled: bool | None, skip_errors: bool) -> list[Tree]:
    tree_fields, problems = _core.parse_brackets(text, labelled is None or labelled)
    if labelled is None:
        kind, example = classify_labels(text, tree_fields)
        if kind is LabelKind.WORDS:
            message = (
                "%s is read with labelled=False, since %r looks like a word. If it is a label, pass labelled=True."
            )
            logger.warning(message, name, example)
            tree_fields, problems = _core.parse_brackets(text, False)
        elif kind is LabelKind.AMBIGUOUS:
            logger.warning("%s has labels such as %r. If those are words, read it with labelled=False.", name, example)
    if problems and not skip_errors:
        line, problem = problems[0]
        raise DataError(f"{name}, line {line}: {problem}.")
    causes = tuple(
        f"{name}, line {line}: {problem.partition('. ')[0]}" for line, problem in problems[:_MAX_REPORTED_PROBLEMS]
    )
    Summary(skipped=len(problems), problems=causes).warn_of_skipped()
    if not tree_fields:
        raise DataError(f"{name} holds no tree. Write each in brackets, such as (3 (2 good) (2 film)).")
    return [Tree(*fields) for fields in tree_fields]
