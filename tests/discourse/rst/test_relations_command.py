"""`compsem relations`, and training and evaluating a parser from the command line."""

import json

import pytest
from compsem.discourse import read_rst

pytestmark = pytest.mark.usefixtures("english")

ESSAY = "The bridge is closed because it needs repairs. However, a ferry <runs> every hour & it's free (for now)."


@pytest.fixture
def essay(write_file):
    return write_file("essay.txt", ESSAY)


def test_relations_prints_tree(run_cli, essay):
    assert "S causal-cause  because it needs repairs." in run_cli("relations", essay).stdout


def test_relations_lists_cues(run_cli, essay):
    assert "\tbecause\n" in run_cli("relations", essay, "--flat").stdout


def test_relations_prints_summary(run_cli, essay):
    assert len(run_cli("relations", essay, "--summary", 0.1).stdout.splitlines()) == 1


def test_relations_scores_coherence(run_cli, essay):
    assert 0 < json.loads(run_cli("relations", essay, "--coherence", "--json").stdout)["score"] < 1


def test_relations_splits_topics(run_cli, write_file, topic_space, tmp_path):
    topic_space.save(tmp_path / "space")
    record = json.loads(
        run_cli("relations", write_file("text.txt", "t1w1 t1w2."), "--topics", "space", "--json").stdout
    )
    assert record["topics"][0]["end"] == 10


def test_relations_writes_tree_file(run_cli, essay, tmp_path):
    run_cli("relations", essay, "-o", "essay.rs3")
    assert read_rst(tmp_path / "essay.rs3").text == ESSAY


def test_trained_parser_generalizes(run_cli, extract_archive, gum):
    treebank = extract_archive("discourse/gum-rst.tar.zst", ".dis")
    *training_paths, test_path = sorted(treebank.glob("GUM_news_*.dis"))[:9]
    run_cli("train", "relations", *training_paths, "--texts", gum, "-o", "parser")
    (scores,) = json.loads(run_cli("evaluate", "parser", test_path, "--gold-units", "--json").stdout)
    assert scores["segmentation_f1"] == 1
    assert scores["span_f1"] > 0.35
