"""Trees, their transitions and their files."""

import pickle

import compsem as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import binary_trees, dependency_trees


def find_error_position(transitions, word_count):
    """Return the position at which a derivation fails, or `None` if it is valid."""
    stack_size = 0
    buffer_size = word_count
    for position, transition in enumerate(transitions):
        if transition == "S":
            stack_size += 1
            buffer_size -= 1
        else:
            stack_size -= 1
        if stack_size < 1 or buffer_size < 0:
            return position
    return None if stack_size == 1 and buffer_size == 0 else len(transitions)


def add_bom_comment_and_crlf(text):
    return "\ufeff# notes\r\n" + text.replace("\n", "\r\n")


@given(binary_trees(st.text(min_size=1)))
def test_tree_round_trips_through_transitions_brackets_and_pickle(tree):
    assert tree.transitions.count("S") == len(tree.words)
    assert tree.transitions.count("R") == len(tree.words) - 1
    assert cs.Tree.from_transitions(tree.words, tree.transitions) == tree
    assert tree.binarized() == tree
    assert cs.Tree.from_brackets(str(tree)) == tree
    assert pickle.loads(pickle.dumps(tree)) == tree


@given(st.text("SR", max_size=9), st.integers(0, 5))
def test_from_transitions_reports_position_of_invalid_sequence(transitions, word_count):
    words = ["w"] * word_count
    position = find_error_position(transitions, word_count)
    if position is None:
        assert cs.Tree.from_transitions(words, transitions).transitions == transitions
    else:
        with pytest.raises(cs.DataError, match=f"Position {position}:"):
            cs.Tree.from_transitions(words, transitions)


@given(dependency_trees())
def test_binarized_keeps_words_and_root_label(tree):
    binary = tree.binarized()
    assert binary.words == tree.words
    assert binary.size == 2 * len(tree.words) - 1
    assert binary.label == tree.label


@given(dependency_trees())
def test_str_keeps_word_order(tree):
    assert cs.Tree.from_brackets(str(tree)).words == tree.words


def test_trace_shows_stack_and_buffer():
    states = list(cs.Tree.from_brackets("(It (was boring))", labelled=False).trace())
    assert states[0] == ("S", ["It"], ["was", "boring"])
    assert states[3] == ("R", ["It", "(was boring)"], [])


def test_from_heads_attaches_right_dependents_first():
    tree = cs.Tree.from_heads(["the", "dog", "bit", "him", "hard"], [1, 2, None, 2, 2])
    assert list(tree.trace())[-1].stack == ["((the dog) ((bit him) hard))"]
    assert tree.spans()[1] == (0, 2)


@pytest.mark.parametrize(
    ("heads", "message"), [([1, 0, None], "cycle"), ([7, None, 1], "head 7"), ([None, None, 0], "2 words have no")]
)
def test_from_heads_rejects_invalid_heads(heads, message):
    with pytest.raises(cs.DataError, match=message):
        cs.Tree.from_heads(["a", "b", "c"], heads)


@pytest.mark.parametrize("transform", [str, add_bom_comment_and_crlf])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("multiline.mrg", {"Geese left .": "SSSRR", "Shut the gate": "SSSRR", "Hush": "S"}),
        ("sentiment.txt", {"Splendid": "S", "3\xa01/2 hours drag": "SSRSR", "a film 4": "SSRSR"}),
        ("brackets.txt", {"tea ( green )": "SSSSRRR", "thanks :)": "SSR"}),
    ],
)
def test_read_trees_parses_cases_and_round_trips(cases, write_file, tmp_path, name, expected, transform):
    trees = cs.read_trees(write_file("trees", transform((cases / f"trees_{name}").read_text())))
    assert {" ".join(tree.words): tree.transitions for tree in trees} == expected
    cs.write_trees(trees, tmp_path / "written")
    assert cs.read_trees(tmp_path / "written") == trees


@pytest.mark.parametrize("transform", [str, add_bom_comment_and_crlf])
def test_read_trees_separates_labels_from_numeric_words(cases, write_file, transform):
    trees = cs.read_trees(write_file("trees", transform((cases / "trees_sentiment.txt").read_text())))
    assert [tree.label for tree in trees] == ["4", "1", "2"]
    assert [len(tree.words) for tree in trees] == [1, 3, 3]


def test_read_trees_raises_or_skips_unbalanced_tree(cases, caplog):
    with pytest.raises(cs.DataError, match=r"trees_unbalanced.txt, line 2: .* not closed"):
        cs.read_trees(cases / "trees_unbalanced.txt")
    trees = cs.read_trees(cases / "trees_unbalanced.txt", on_error="skip")
    assert [tree.words[0] for tree in trees] == ["fine", "warm"]
    assert "line 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(1 (2 a) (2 b)\n(3 (2 c) (2 d)))\n(1 e)", "line 1: .* not closed"),
        ("(1 a)\n(1 (2 :)) (2 b))", "line 2: .* ends too soon"),
        ("(1 a)\nTitle", "line 2: .* outside"),
        ("(1 a)\n\n()", "line 3: .* no word"),
        ("\n", "no tree"),
        ("(1 a)\n(NP (NN salt) (HYPH ) (NN mine))", "line 2: a label has no word"),
        ("( NP ( NN salt ) ( HYPH ) )", "line 1: a label has no word"),
        ("(NP (NN tea) (PUNCT () (JJ green) (PUNCT )))", "line 1: a bracket has no word"),
        ("(NP (NN friend(s)))", "line 1: a word contains a parenthesis"),
    ],
)
def test_read_trees_locates_errors(write_file, text, message):
    with pytest.raises(cs.DataError, match=message):
        cs.read_trees(write_file("malformed", text))


def test_read_trees_accepts_unindented_lines(write_file):
    assert len(cs.read_trees(write_file("unindented", "(S\n(N dogs)\n(V bark))\n(S\n(N cats)\n(V purr))"))) == 2


def test_tree_depth_is_unlimited(cases):
    (tree,) = cs.read_trees(cases / "trees_deep.txt")
    assert tree.size == 3999
    assert tree.transitions == "S" * 2000 + "R" * 1999
    deeper = cs.Tree.from_transitions(["w"] * 200_000, "S" * 200_000 + "R" * 199_999)
    assert cs.Tree.from_brackets(str(deeper)) == deeper
    assert len(cs.batch_trees([tree, deeper]).levels) == 200_001


def test_from_brackets_warns_when_labels_look_like_words(caplog):
    cs.Tree.from_brackets("( (S (NP (DT the) (NN film)) (VP (VBD ran))))")
    assert not caplog.text
    cs.Tree.from_brackets("((the film) (was good))")
    assert "labelled=False" in caplog.text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unescaped_parentheses", "tea ( green )"),
        ("semicolon_comment", "Geese left"),
        ("backslash_leaf", "either \\ or"),
    ],
)
@pytest.mark.parametrize("transform", [str, add_bom_comment_and_crlf])
def test_read_trees_reads_conventions_of_other_treebanks(cases, write_file, name, expected, transform):
    (tree,) = cs.read_trees(write_file("trees", transform((cases / f"reported/trees_{name}.mrg").read_text())))
    assert tree.words == expected.split()
    assert cs.Tree.from_brackets(str(tree)) == tree


def test_read_trees_keeps_semicolon_words_among_comments(write_file):
    (tree,) = cs.read_trees(write_file("trees", "  ; a (note\n(S (: ;)\n;; another) note\n  (NN\n;))\n"))
    assert tree.words == [";", ";"]


@pytest.mark.parametrize(
    "text",
    [
        "(I (loved (this movie)))",
        "(I (loved (it)))",
        "(I ((really loved) (this movie)))",
        "(It (was boring))",
        "(the big dog)",
        "( ( the film ) ( was good ) )",
        "(我 (喜欢 电影))",
    ],
)
def test_from_brackets_keeps_words_of_unlabeled_tree(text):
    assert cs.Tree.from_brackets(text).words == text.replace("(", " ").replace(")", " ").split()


@pytest.mark.parametrize("text", ["(I (gave (the dog) (a bone)))", "(Dogs bark)", "(good movie)"])
def test_from_brackets_warns_of_ambiguous_labels(caplog, text):
    cs.Tree.from_brackets(text)
    assert "labelled=False" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP (Det the) (Noun dog)) (VP (V ran)))",
        "(positive (neutral the) (positive film))",
        "(root (nsubj I) (loved) (obj it))",
        "(root Hello)",
        "(3 good)",
    ],
)
def test_from_brackets_reads_labels_without_warning(caplog, text):
    assert str(cs.Tree.from_brackets(text)) == text
    assert not caplog.text


def test_from_brackets_obeys_explicit_labelled():
    assert cs.Tree.from_brackets("(np (nn dog))", labelled=True).words == ["dog"]


def test_read_trees_takes_repeated_lowercase_items_as_labels(write_file):
    trees = cs.read_trees(write_file("trees", "(pos good film)\n(neg dull film)\n" * 3))
    assert [tree.label for tree in trees] == ["pos", "neg"] * 3
