"""`relations` on text files and tree files, and summaries of its result."""

from pathlib import Path

import compsem as cs
import pytest
from compsem.discourse import relations

pytestmark = pytest.mark.usefixtures("english")
STORY = "Mary Hill sold her boat.\n\nShe gave the money to Tom, and he thanked her because he was poor. The end came."


def test_relations_reads_file_as_one_text(write_file):
    assert relations(write_file("story.txt", "\ufeff" + STORY)).units == relations(STORY).units


def test_command_reads_tree_file_as_tree(write_file, run_cli):
    run_cli("relations", write_file("story.txt", STORY), "-o", "story.rs3")
    run_cli("relations", "story.rs3", "-o", "story.dis")
    assert run_cli("relations", "story.dis").stdout == run_cli("relations", "story.txt").stdout


def test_command_rejects_flat_tree_file(write_file, run_cli):
    assert (
        "whole tree" in run_cli("relations", write_file("story.txt", STORY), "--flat", "-o", "flat.rs3", code=2).stderr
    )


def test_command_rejects_empty_tree_file(write_file, run_cli):
    assert "holds no unit" in run_cli("relations", write_file("empty.dis", "\n"), code=1).stderr


def test_write_rst_rejects_swapped_arguments():
    with pytest.raises(cs.UsageError, match="order of the arguments"):
        cs.discourse.write_rst(Path("story.rs3"), relations(STORY))


def test_summary_selects_whole_sentences():
    sentences = [sentence.text for sentence in cs.parse(STORY).sentences]
    assert [unit.text for unit in relations(STORY).summary(1, sentences=True)] == sentences
    (most_central,) = relations(STORY).summary(0, sentences=True)
    assert most_central.text in sentences
