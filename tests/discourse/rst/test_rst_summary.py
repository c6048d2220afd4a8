"""Summaries never assert what the text only reports or denies."""

import dataclasses

import pytest
from compsem.discourse import read_rst, relations, write_rst

pytestmark = pytest.mark.usefixtures("english")

FRACTIONS = [step / 20 for step in range(21)]

# A text, and two phrases of which the first must not appear without the second.
GOVERNED_CLAUSES = [
    ("Police denied that the mayor took a bribe. The inquiry has ended.", "took a bribe", "Police denied"),
    ("Nobody believes the vaccine causes harm. Sales rose.", "causes harm", "Nobody believes"),
    ("The firm is bankrupt, its rivals falsely claimed. Shares fell.", "is bankrupt", "falsely claimed"),
    ("The minister, critics allege, stole the money. He resigned.", "stole the money", "critics allege"),
    ("It is not true that the bridge collapsed. Traffic is moving.", "bridge collapsed", "not true"),
    ("The rumor that the king has died is false. He spoke today.", "has died", "is false"),
    ("She asked whether the plant was safe. Nobody answered.", "was safe", "She asked"),
    ("He denied that he took the money and fled to Spain. The trial goes on.", "fled to Spain", "He denied"),
    ("They doubt that prices rose because demand grew. Data is scarce.", "prices rose", "They doubt"),
    ("He denied, however, that the dam had failed. Rain continued.", "had failed", "He denied"),
    ('"The moon is cheese!" Tom joked. Ann laughed.', "moon is cheese", "Tom joked"),
    ('He lied: "I am rich. I own a bank. I never lose." Nobody listened.', "own a bank", "He lied"),
    ('"I am rich. I own a bank," he lied. Nobody listened.', "am rich", "he lied"),
    ("If the river rises, the town will flood. Sandbags are ready.", "will flood", "river rises"),
]


def join_summary(tree, fraction, **options):
    return " ".join(passage.text for passage in tree.summary(fraction, **options))


@pytest.fixture
def reported_path(cases):
    return cases / "reported" / "summary_attribution.txt"


def test_summary_defaults_to_whole_sentences(reported_path):
    tree = relations(reported_path)
    assert [sentence.text for sentence in tree.summary(0.3)] == ["Police denied that the mayor took a bribe."]
    assert [sentence.text for sentence in tree.summary(1)][1:] == ["The inquiry, which began in May, has ended."]


@pytest.mark.parametrize("sentences", [True, False])
@pytest.mark.parametrize("model", ["fast", "cues"])
@pytest.mark.parametrize(("text", "complement", "governor"), GOVERNED_CLAUSES)
def test_summary_keeps_governing_clause(tmp_path, text, complement, governor, model, sentences):
    trees = [relations(text, model=model)]
    if model == "fast":
        write_rst(trees[0], tmp_path / "tree.rs3")
        trees.append(read_rst(tmp_path / "tree.rs3"))
    for tree in trees:
        summaries = [join_summary(tree, fraction, sentences=sentences) for fraction in FRACTIONS]
        assert complement in summaries[-1]
        assert [summary for summary in summaries if complement in summary and governor not in summary] == []


def test_summary_uses_parse_where_relation_is_mislabeled():
    tree = relations("The firm is bankrupt, its rivals falsely claimed.")
    (node,) = tree.nodes
    mislabeled = dataclasses.replace(tree, nodes=[node._replace(nuclearity="NS", relation="elaboration-additional")])
    assert mislabeled.summary(0, sentences=False) == tree.units


def test_summary_keeps_attribution_of_several_sentences(write_file):
    rows = [
        "1\tThe hoax went like this.\t0\t_\t_\t_\t3\tattribution-negative_r",
        "2\tAliens landed.\t0\t_\t_\t_\t3\tcontext-background_r",
        "3\tThey took the mayor.\t0\t_\t_\t_\t0\tROOT",
    ]
    tree = read_rst(write_file("hoax.rsd", "\n".join(rows)))
    assert join_summary(tree, 0) == "The hoax went like this. They took the mayor."


def test_summary_of_units_drops_optional_clause():
    assert join_summary(relations("Max fell because John pushed him."), 0, sentences=False) == "Max fell"


def test_summary_command_keeps_governing_clause(run_cli, reported_path):
    assert (
        run_cli("relations", reported_path, "--summary", 0.3).stdout == "Police denied that the mayor took a bribe.\n"
    )
    clauses = run_cli("relations", reported_path, "--summary", 0.3, "--no-sentences").stdout
    assert clauses == "Police denied\nthat the mayor took a bribe.\n"
    assert "only to --summary" in run_cli("relations", reported_path, "--no-sentences", code=2).stderr
