"""Hypothesis strategies for trees."""

import compsem as cs
from hypothesis import strategies as st

WORDS = st.sampled_from("abcde")


def _join_derivations(left, right):
    left_words, left_transitions = left
    right_words, right_transitions = right
    return left_words + right_words, left_transitions + right_transitions + "R"


def binary_trees(words=WORDS):
    """Unlabeled binary trees with up to nine leaves."""
    leaves = words.map(lambda word: ([word], "S"))
    derivations = st.recursive(leaves, lambda subtree: st.builds(_join_derivations, subtree, subtree), max_leaves=9)
    return derivations.map(lambda derivation: cs.Tree.from_transitions(*derivation))


def ragged_trees():
    """Constituency trees whose inner nodes have one to three children."""
    texts = st.sampled_from(["(a (b c d) (e))", "((a b) ((c)) d)"])
    return texts.map(lambda text: cs.Tree.from_brackets(text, labelled=False))


@st.composite
def dependency_trees(draw):
    """Dependency trees with up to eight words, possibly nonprojective. Each node's label is its word."""
    words = draw(st.lists(WORDS, min_size=1, max_size=8))
    attachment_order = draw(st.permutations(range(len(words))))
    heads = [None] * len(words)
    for attached_count, word_index in enumerate(attachment_order[1:], 1):
        heads[word_index] = attachment_order[draw(st.integers(0, attached_count - 1))]
    return cs.Tree.from_heads(words, heads, words)
