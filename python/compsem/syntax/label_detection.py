"""Whether the first item in each bracket of a tree is a label, or a word as in `(I (loved it))`."""

import enum
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SAMPLE_TREE_COUNT = 20
_SAMPLE_LABEL_COUNT = 40
_SAMPLE_TEXT_LENGTH = 10_000
# Labels repeat, and words mostly do not. These bound the fraction of the items that are distinct.
_MIN_DISTINCT_WORD_FRACTION = 1 / 3
_MAX_DISTINCT_LABEL_FRACTION = 2 / 3
_UPPERCASE_WORDS = ("I", "A")
# The start of a labeled node whose children have no labels, as `str(tree)` writes it: `(good (a) (film))`.
_LABEL_BEFORE_BRACKETED_WORD = re.compile(r"\([^\s()]+ \([^\s()]+\) \(")

# The words, labels, parents and word indices of a tree that was parsed with labels.
type TreeFields = tuple[list[str], list[str], NDArray[np.int32], NDArray[np.int32]]


class LabelKind(enum.Enum):
    """What the items that were parsed as labels seem to be."""

    LABELS = enum.auto()
    WORDS = enum.auto()
    AMBIGUOUS = enum.auto()


class LabelVerdict(NamedTuple):
    """The `kind` of the labels, and an `example` that looks like a word if they may be words."""

    kind: LabelKind
    example: str = ""


def classify_labels(text: str, trees: Sequence[TreeFields]) -> LabelVerdict:
    """Judge the labels of the first `trees` of `text` by their spelling and their position.

    Tags are mostly uppercase or numeric. Lowercase labels also occur, as in dependency trees, but some then stand
    before several brackets. In a binary tree of words, a word never does.
    """
    sample = trees[:_SAMPLE_TREE_COUNT]
    all_labels = (label for _, labels, _, _ in sample for label in labels if any(map(str.isalnum, label)))
    labels = list(itertools.islice(all_labels, _SAMPLE_LABEL_COUNT))
    words = [label for label in labels if _resembles_word(label)]
    if 2 * len(words) <= len(labels) or all(map(_has_root_label, sample)):
        return LabelVerdict(LabelKind.LABELS)
    distinct_fraction = len(set(labels)) / len(labels)
    if distinct_fraction <= _MIN_DISTINCT_WORD_FRACTION and not any(map(_has_unlabeled_branching_root, sample)):
        return LabelVerdict(LabelKind.LABELS)
    is_labeled_shape = any(map(_has_label_before_brackets, sample)) or _LABEL_BEFORE_BRACKETED_WORD.search(
        text, 0, _SAMPLE_TEXT_LENGTH
    )
    # A capitalized word alone is no evidence: textbooks write `(Noun dog)`.
    uncapitalized_word = next((word for word in words if word == word.lower() or word == "I"), None)
    is_single_leaf = all(len(node_labels) == 1 for _, node_labels, _, _ in sample)  # `(positive good)`, `(good film)`
    if uncapitalized_word and not is_labeled_shape and not is_single_leaf:
        return LabelVerdict(LabelKind.WORDS, uncapitalized_word)
    if distinct_fraction > _MAX_DISTINCT_LABEL_FRACTION or not is_labeled_shape:
        return LabelVerdict(LabelKind.AMBIGUOUS, uncapitalized_word or words[0])
    return LabelVerdict(LabelKind.LABELS)


def _resembles_word(label: str) -> bool:
    return label in _UPPERCASE_WORDS or (any(map(str.isalpha, label)) and not label.isupper())


def _has_root_label(tree: TreeFields) -> bool:
    """Check for the label of a dependency tree's root."""
    _, labels, parents, _ = tree
    return labels[parents.argmin()].lower() == "root"


def _has_unlabeled_branching_root(tree: TreeFields) -> bool:
    """A treebank may wrap each tree in a bracket without a label, but that bracket then has one child."""
    _, labels, parents, _ = tree
    root = parents.argmin()
    return not labels[root] and bool(np.count_nonzero(parents == root) > 1)


def _has_label_before_brackets(tree: TreeFields) -> bool:
    """Check whether a labeled node has several children, which are not all bare words."""
    _, labels, parents, word_indices = tree
    child_counts = Counter(parents.tolist())
    for label, parent, word_index in zip(labels, parents.tolist(), word_indices.tolist(), strict=True):
        is_bare_word = word_index >= 0 and not label
        if parent >= 0 and labels[parent] and child_counts[parent] > 1 and not is_bare_word:
            return True
    return False
