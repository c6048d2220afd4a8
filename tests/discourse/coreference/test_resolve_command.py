"""`compsem resolve`, and the formats that it writes."""

import csv
import json

import compsem as cs
import pytest
from compsem.discourse import resolve
from compsem.discourse.coreference.annotations import read_annotated

pytestmark = pytest.mark.usefixtures("english")
STORY = "Mary Hill sold her boat.\n\nShe gave the money to Tom, and he thanked her because he was poor. The end came."


def test_rewrite_preserves_offsets_and_bytes(cases, run_cli, tmp_path):
    path = cases / "pronouns_offsets.txt"
    text = path.read_bytes().decode()
    assert [(mention.start, mention.end) for mention in resolve(text).chains[0]] == [(2, 11), (21, 23)]
    run_cli("resolve", path, "--rewrite", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_bytes().decode() == text[:21] + text[2:11] + text[23:]


@pytest.mark.parametrize("format_option", ["--conll", "--corefud"])
def test_written_chains_round_trip(run_cli, write_file, format_option, tmp_path):
    story = "Mary Hill sold her boat. She gave the money to her brother, and he thanked her."
    paths = [write_file("story.txt", story), write_file("second.txt", "Tom and his dog left. They ran.")]
    run_cli("resolve", *paths, format_option, "-o", "out")
    expected = [[(mention.start, mention.end) for mention in chain] for chain in resolve(story).chains]
    assert read_annotated(tmp_path / "out")[0].chains == expected
    assert cs.evaluate.score_chains(tmp_path / "out", tmp_path / "out")["conll"].f1 == 1


def test_command_removes_control_characters(run_cli, write_file):
    output = run_cli("resolve", write_file("a.txt", "Mary \x1b[2J sold her boat."), "--explain").stdout
    assert "\x1b" not in output
    assert "[her]1" in output


def test_command_prints_a_json_record_for_each_row(run_cli, write_file):
    table = write_file("a.csv", "id,text\n1,Mary sold her boat.\n2,\n")
    records = run_cli("resolve", table, "--text-column", "text", "--json", "--rewrite").stdout.splitlines()
    assert [json.loads(record)["rewritten"] for record in records] == ["Mary sold Mary's boat.", ""]


def test_command_rejects_unknown_model(run_cli, write_file):
    assert "fast, accurate" in run_cli("resolve", write_file("a.txt", STORY), "--model", "best", code=2).stderr


def test_command_rejects_directory_without_encoder(run_cli, write_file):
    process = run_cli("resolve", write_file("a.txt", STORY), "--model", "accurate", "--encoder", ".", code=1)
    assert "cannot be loaded" in process.stderr


def test_command_lists_characters(write_file, run_cli):
    output = run_cli("resolve", write_file("story.txt", STORY), "--characters").stdout
    assert output == "Mary Hill\t4\t0\tfeminine\t\nTom\t3\t48\tmasculine\t\n"


def test_command_writes_replacements_as_csv(write_file, run_cli, tmp_path):
    process = run_cli("resolve", write_file("story.txt", STORY), "--rewrite", "--threshold", 0, "--csv", "changes.csv")
    assert "Replaced 5 of 5" in process.stderr
    rows = list(csv.DictReader((tmp_path / "changes.csv").read_text("utf-8-sig").splitlines(keepends=True)))
    assert [row["old"] for row in rows[:2]] == ["her", "She"]
    assert [row["new"] for row in rows[:2]] == ["Mary Hill's", "Mary Hill"]


def test_command_rejects_csv_as_text_output(write_file, run_cli):
    assert "--csv" in run_cli("resolve", write_file("story.txt", STORY), "-o", "chains.csv", code=2).stderr


def test_the_command_leaves_torch_unloaded(write_file, run_cli, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = run_cli("resolve", write_file("story.txt", STORY)).stderr
    assert "spacy.language" in imports
    assert "torch.nn" not in imports


def test_command_applies_scope(run_cli, write_file):
    path = write_file("a.txt", "Tom lost his hat. He left.")
    output = run_cli("resolve", path, "--rewrite", "--scope", "sentence", "--threshold", "0").stdout
    assert output == "Tom lost his hat. Tom left."


def test_command_prints_chunks_of_markdown_directory(run_cli, write_file):
    write_file("a.md", "Tom Hill came.\n\n    He left.\n\nHe sang.\n")
    write_file("mkdocs.yml", "site_name: Manual\n")
    directory = write_file("b.md", "Rain fell.\n").parent
    lines = run_cli("resolve", directory, "--chunks", "--threshold", "0").stdout.splitlines()
    assert [(record["document"], record["start"], record["text"]) for record in map(json.loads, lines)] == [
        ("a.md", 0, "Tom Hill came.\n\n    He left."),
        ("a.md", 30, "Tom Hill sang."),
        ("b.md", 0, "Rain fell."),
    ]
