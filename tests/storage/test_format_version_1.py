"""Files that release 0.3.0 saved still load and give the same answers."""

import gzip

import compsem as cs
import numpy as np
import pytest


@pytest.fixture
def load_fixture(cases, write_file):
    def load_fixture(name):
        path = cases / "version-1" / name
        if path.suffix == ".gz":
            path = write_file(path.stem, gzip.decompress(path.read_bytes()))
        return cs.load(path)

    return load_fixture


@pytest.mark.parametrize("name", ["window.counts", "blocks.counts"])
def test_counts_have_their_cells(load_fixture, name):
    counts = load_fixture(name)
    assert counts["red", "fox"] == 2
    assert counts["fox", "hen"] == 1.5
    assert counts.summary.tokens == 7


def test_sparse_space_gives_its_similarity(load_fixture):
    assert load_fixture("sparse.space").similarity("fox", "hen") == pytest.approx(0.3788, abs=1e-4)


def test_dense_space_projects_counts(load_fixture):
    space = load_fixture("dense.space")
    np.testing.assert_allclose(space.project({"red": 2, "hen": 1.5}), space["Fox"], atol=1e-6)


def test_lexical_function_composes(load_fixture):
    vector = load_fixture("lexical.model.gz").compose("w0 w1")
    np.testing.assert_allclose(vector, [0.13454, 0.46802, 0.48465, 0.72396], atol=1e-4)


def test_sentiment_model_predicts(load_fixture):
    prediction = load_fixture("sentiment.model.gz").predict("I don't like it")
    assert str(prediction.tree) == "(1 (2 I) (1 (2 (2 do) (2 n't)) (3 (3 like) (2 it))))"


def test_resolver_links_a_pronoun(load_fixture, english):
    (link,) = cs.discourse.resolve("Mary met Tom, and he left.", model=load_fixture("own.resolver.gz")).pronouns
    assert link.antecedent.text == "Tom"


def test_rst_parser_builds_its_tree(load_fixture, english):
    text = "Max fell because John pushed him. He was hurt, but he got up. If it rains, we will stay at home."
    tree = cs.discourse.relations(text, model=load_fixture("own.relations.gz"))
    assert [unit.text for unit in tree.units] == [
        "Max",
        "fell",
        "because John pushed",
        "him.",
        "He was hurt,",
        "but he got",
        "up.",
        "If it rains,",
        "we",
        "will",
        "stay",
        "at",
        "home.",
    ]
    assert [(node.nuclearity, node.relation) for node in tree.nodes] == [
        ("NS", "elaboration-attribute"),
        ("SN", "attribution-positive"),
        ("NS", "causal-cause"),
        ("SN", "adversative-concession"),
        ("SN", "attribution-positive"),
        ("SN", "explanation-evidence"),
        ("SN", "explanation-justify"),
        ("SN", "explanation-justify"),
        ("SN", "explanation-justify"),
        ("SN", "attribution-positive"),
        ("SN", "explanation-justify"),
        ("SN", "explanation-evidence"),
    ]
