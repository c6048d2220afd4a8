"""Trees in a classroom: their drawings, and transitions as they are typed."""

from xml.etree import ElementTree

import compsem as cs
import pytest
from hypothesis import given
from support.strategies import binary_trees, dependency_trees


def read_texts(tree):
    """Return each text of the drawing with its position, as `(text, x, y)`."""
    elements = ElementTree.fromstring(tree._repr_svg_()).findall("{*}text")
    return [(element.text, int(element.get("x")), int(element.get("y"))) for element in elements]


@given(binary_trees() | dependency_trees())
def test_drawing_has_the_words_in_order_below_the_labels(tree):
    texts = read_texts(tree)
    bottom = max(y for _, _, y in texts)
    assert [text for text, _, y in sorted(texts, key=lambda item: item[1]) if y == bottom] == tree.words
    assert sorted(text for text, _, y in texts if y < bottom) == sorted(filter(None, tree.labels))


def test_drawing_has_a_parent_between_and_above_its_children():
    positions = {text: (x, y) for text, x, y in read_texts(cs.Tree.from_brackets("(S (N I) (V ran))"))}
    assert positions["N"][0] < positions["S"][0] < positions["V"][0]
    assert positions["S"][1] < positions["N"][1]


def test_drawing_keeps_markup_as_text():
    tree = cs.Tree.from_heads(["<script>", "a\f&\uffff"], [None, 0], ['"/><b>', ""])
    assert [text for text, _, _ in read_texts(tree)] == ['"/><b>', "<script>", "a\ufffd&\ufffd"]


def test_large_tree_is_drawn_only_on_request():
    tree = cs.Tree.from_transitions(["a"] * 1500, "S" + "SR" * 1499)
    assert tree._repr_svg_() is None
    assert tree.to_svg().count("<text") == 1500


def test_from_transitions_ignores_white_space():
    words = ["It", "was", "boring"]
    assert cs.Tree.from_transitions(words, " S S S\tR R\n") == cs.Tree.from_transitions(words, "SSSRR")
    with pytest.raises(cs.DataError, match="Position 2: R needs two nodes"):
        cs.Tree.from_transitions(words, "S R S S R")
