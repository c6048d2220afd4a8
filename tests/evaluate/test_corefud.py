"""CorefUD's mentions and matching criteria, and the variants of CoNLL files."""

import json

import compsem as cs
import pytest
from compsem.cli.app import make_app
from compsem.discourse.coreference.annotations import read_annotated
from typer.testing import CliRunner

WORDS = [("The", 3, "det"), ("old", 3, "amod"), ("man", 4, "nsubj"), ("lost", 0, "root"), ("it", 4, "obj")]


@pytest.fixture
def write_corefud(write_file):
    """Writes one sentence. `brackets` maps node IDs to `Entity` values, and `empty_nodes` maps IDs to dependencies."""

    def write_corefud(name, brackets, *, fields="eid-etype-head", empty_nodes=None):
        columns = {
            number: f"{word}\t_\t_\t_\t_\t{head}\t{label}\t_" for number, (word, head, label) in enumerate(WORDS, 1)
        }
        columns |= {number: "_\t" * 7 + dependencies for number, dependencies in (empty_nodes or {}).items()}
        lines = [f"# global.Entity = {fields}"]
        for number in sorted(columns):
            misc = f"Entity={brackets[number]}" if number in brackets else "_"
            lines.append(f"{number}\t{columns[number]}\t{misc}")
        return write_file(f"{name}.conllu", "\n".join(lines) + "\n\n")

    return write_corefud


@pytest.mark.parametrize(("name", "recall", "precision"), [("discontinuous", 1 / 2, 1 / 3), ("zero_mention", 2 / 3, 1)])
def test_score_chains_counts_discontinuous_and_zero_mentions(cases, name, recall, precision):
    key, response = (cases / f"reported/corefud_{name}.{side}.conllu" for side in ("key", "response"))
    score = cs.evaluate.score_chains(key, response)["mentions"]
    assert score.recall == pytest.approx(recall)
    assert score.precision == pytest.approx(precision)
    assert cs.evaluate.score_chains(key, key)["conll"].f1 == 1


def test_resolver_annotation_keeps_head_part_of_discontinuous_mention(cases):
    (document,) = read_annotated(cases / "reported/corefud_discontinuous.key.conllu")
    assert [[document.text[start:end] for start, end in chain] for chain in document.chains] == [["A man", "he"]]


@pytest.mark.parametrize(
    ("brackets", "expected"),
    [
        ({1: "(e1--3", 3: "e1)"}, {"exact": 1, "head": 1, "partial": 1}),
        ({3: "(e1--1)"}, {"exact": 0, "head": 1, "partial": 1}),
        ({3: "(e1--1", 4: "e1)"}, {"exact": 0, "head": 1, "partial": 0}),
        ({1: "(e1--2", 3: "e1)"}, {"exact": 1, "head": 0, "partial": 1}),
        ({2: "(e1", 3: "e1)"}, {"exact": 0, "head": 1, "partial": 1}),
        ({1: "(e1--2", 2: "e1)"}, {"exact": 0, "head": 0, "partial": 0}),
    ],
    ids=["same", "head only", "wider", "other head", "head from the tree", "without the head"],
)
def test_score_chains_applies_matching_criterion(write_corefud, brackets, expected):
    key = write_corefud("key", {1: "(e1--3", 3: "e1)"})
    response = write_corefud("response", brackets)
    assert {
        match: cs.evaluate.score_chains(key, response, match=match)["mentions"].f1 for match in expected
    } == expected


def test_head_matching_pairs_each_mention_once_by_overlap(write_corefud):
    key = write_corefud("key", {1: "(e1--3", 3: "e1)", 5: "(e1--1)"})
    response = write_corefud("response", {2: "(e1--2", 3: "(e2--1)e1)", 5: "(e1--1)"})
    scores = cs.evaluate.score_chains(key, response, match="head")
    assert scores["mentions"].precision == pytest.approx(2 / 3)
    assert scores["muc"].f1 == 1


def test_zero_mentions_match_by_dependency_at_any_position(write_corefud):
    key = write_corefud(
        "key", {3: "(e1)", 3.1: "(e1)", 3.2: "(e2)", 5: "(e2)"}, empty_nodes={3.1: "4:nsubj", 3.2: "4:iobj"}
    )
    response = write_corefud(
        "response", {0.1: "(e2)", 3: "(e1)", 4.1: "(e1)", 5: "(e2)"}, empty_nodes={0.1: "4:iobj", 4.1: "4:nsubj"}
    )
    assert cs.evaluate.score_chains(key, response)["conll"].f1 == 1


@pytest.mark.parametrize(
    ("fields", "brackets"),
    [
        ("etype-eid-head", {1: "(thing-e1-3", 3: "e1)", 4: "(thing-e2-1)", 5: "(person-e1-1)"}),
        ("entity-GRP-identity", {1: "(thing-1", 3: "thing-1)", 4: "(thing-2)", 5: "(thing-1-Name)"}),
    ],
)
def test_reader_follows_declared_field_order(write_corefud, fields, brackets):
    key = write_corefud("key", {1: "(e1--3", 3: "e1)", 4: "(e2--1)", 5: "(e1--1)"})
    response = write_corefud("response", brackets, fields=fields)
    assert cs.evaluate.score_chains(key, response, match="head")["conll"].f1 == 1


@pytest.mark.parametrize(
    ("brackets", "message"), [({1: "(e1[1/2])"}, "lacks its last part"), ({1: "(e1[2/2])"}, "has no part 1")]
)
def test_reader_rejects_incomplete_discontinuous_mention(write_corefud, brackets, message):
    with pytest.raises(cs.DataError, match=f"sentence 1: .* {message}"):
        read_annotated(write_corefud("key", brackets))


def test_head_matching_requires_heads(write_file):
    path = write_file("key.conll", "#begin document a\n1\tThe\t(1\n2\tman\t1)\n")
    with pytest.raises(cs.DataError, match="does not mark the heads"):
        cs.evaluate.score_chains(path, path, match="head")


def test_score_chains_aligns_different_tokenization(write_file):
    key = write_file("key.conll", "#begin document a\n1\tNew\t(1\n2\tYork\t1)\n3\tit\t(1)\n")
    response = write_file("response.conll", "#begin document a\n1\tNew York\t(4)\n2\tit\t(4)\n")
    assert cs.evaluate.score_chains(key, response)["conll"].f1 == 1


def test_score_command_takes_matching_criterion(write_corefud):
    paths = [write_corefud("key", {1: "(e1--3", 3: "e1)"}), write_corefud("response", {3: "(e1--1)"})]
    result = CliRunner().invoke(make_app(["score"]), ["score", *map(str, paths), "--match", "head", "--json"])
    assert json.loads(result.stdout)["mentions"]["f1"] == 1


@pytest.mark.parametrize(
    "row", ["{0}\t{1}\t_\t_\t-", "d {0} {1} -", "d 0 {0} {1} NN -", "{1} _ _ _ -", "{0} {1} x{1} NN -"]
)
def test_reader_finds_word_column(write_file, row):
    rows = [row.format(*numbered) for numbered in enumerate(["Mary", "sold", "2"], 1)]
    (document,) = read_annotated(write_file("chains", "\n".join(["#begin document d", *rows])))
    assert document.text == "Mary sold 2"


def test_score_chains_pairs_equally_named_documents_by_file(cases, write_file, tmp_path):
    key_directory = cases / "reported/chains_same_name"
    write_file("response/b.out", (key_directory / "b.conll").read_text())
    assert cs.evaluate.score_chains(key_directory, key_directory)["conll"].f1 == 1
    assert cs.evaluate.score_chains(key_directory, tmp_path / "response")["muc"].recall == 0.5


def test_score_chains_rejects_equal_names_in_one_file(cases, write_file):
    path = write_file("twice.conll", (cases / "reported/chains_word_in_column_2.conll").read_text() * 2)
    with pytest.raises(cs.DataError, match=r"twice\.conll has two documents"):
        cs.evaluate.score_chains(path, path)
