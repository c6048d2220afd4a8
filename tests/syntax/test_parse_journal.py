"""Continuing an interrupted `parse_to_conllu`."""

import os

import compsem as cs
import pytest
from compsem.syntax import chunking
from compsem.syntax.spacy_adapter import SpacyParser

pytestmark = pytest.mark.usefixtures("english")

# Each paragraph is one batch.
TEXTS = ["Dogs bark.", "Cats purr.\n\nBirds sing.\n\nFish swim.", "Cows graze."]
BATCH_COUNT = 5
FINISHED_BATCH_COUNT = 3


@pytest.fixture
def parse_texts(monkeypatch):
    """Parses to a file, and returns the number of batches that reached the parser."""
    monkeypatch.setattr(chunking, "BATCH_LENGTH", 1)
    parse_batch = SpacyParser.parse_texts

    def parse_texts(path, texts=TEXTS, *, interrupt=False, **options):
        batches = []

        def count_and_parse(parser, batch):
            if interrupt and len(batches) == FINISHED_BATCH_COUNT:
                raise KeyboardInterrupt
            batches.append(batch)
            return parse_batch(parser, batch)

        monkeypatch.setattr(SpacyParser, "parse_texts", count_and_parse)
        if interrupt:
            with pytest.raises(KeyboardInterrupt):
                cs.parse_to_conllu(texts, path, processes=1)
        else:
            totals = cs.parse_to_conllu(texts, path, processes=1, **options)
            assert totals.sentences == BATCH_COUNT
        return len(batches)

    return parse_texts


@pytest.mark.parametrize("suffix", ["conllu", "conllu.gz"])
def test_resumed_parse_equals_uninterrupted_parse(parse_texts, tmp_path, suffix):
    path = tmp_path / f"resumed.{suffix}"
    parse_texts(path, interrupt=True)
    assert not path.exists()
    assert parse_texts(path) == BATCH_COUNT - FINISHED_BATCH_COUNT
    assert os.listdir(tmp_path) == [path.name]
    parse_texts(tmp_path / f"whole.{suffix}")
    assert path.read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
    assert [document.text for document in cs.read_conllu(path)] == TEXTS


def test_resumed_parse_repeats_changed_text(parse_texts, tmp_path):
    parse_texts(tmp_path / "out", interrupt=True)
    changed_texts = [TEXTS[0], TEXTS[1].replace("Cats", "Rats"), TEXTS[2]]
    assert parse_texts(tmp_path / "out", changed_texts) == BATCH_COUNT - 1
    assert [document.text for document in cs.read_conllu(tmp_path / "out")] == changed_texts


def test_resumed_parse_starts_again_with_other_options(parse_texts, tmp_path):
    parse_texts(tmp_path / "out", interrupt=True)
    assert parse_texts(tmp_path / "out", entities=True) == BATCH_COUNT


@pytest.mark.parametrize("name", ["output", "journal"])
def test_resumed_parse_repeats_incomplete_batch(parse_texts, tmp_path, name):
    parse_texts(tmp_path / "out", interrupt=True)
    (work_file,) = tmp_path.glob(f".compsem-*/{name}")
    work_file.write_bytes(work_file.read_bytes()[:-5])
    assert parse_texts(tmp_path / "out") == BATCH_COUNT - FINISHED_BATCH_COUNT + 1
    assert [document.text for document in cs.read_conllu(tmp_path / "out")] == TEXTS


def test_empty_corpus_leaves_no_work_files(tmp_path):
    with pytest.raises(cs.DataError, match="empty"):
        cs.parse_to_conllu([" "], tmp_path / "out")
    assert os.listdir(tmp_path) == []
