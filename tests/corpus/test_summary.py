import pickle

import compsem as cs
import pytest
from compsem.corpus.document_names import get_file_names
from compsem.storage.serialization import read_file, write_file_atomically

SECRET = "confidential"
VALID_RECORD = '{"text": "salt tax wool tax"}\n'
VALID_SENTENCE = "1\tsalt\t_\tNOUN\t_\t_\t0\troot\t_\t_\n2\ttax\t_\tNOUN\t_\t_\t1\tnmod\t_\t_\n\n"


@pytest.mark.parametrize(
    ("file_name", "content", "expected"),
    [
        ("t.jsonl", f'{VALID_RECORD}"{SECRET}, line 9: a. b"\n', "t.jsonl, line 2: not a valid JSON object"),
        ("t.jsonl", f'{VALID_RECORD}{{"{SECRET}": 1}}\n', "t.jsonl, line 2: the text field is missing or invalid"),
        ("t.conllu", f"{VALID_SENTENCE}{SECRET}" + "\t_" * 9 + "\n", "t.conllu, line 4: malformed CoNLL-U sentence"),
        ("t.conllu", f"{VALID_SENTENCE}1\ta\t_\t_\t_\t_\t{SECRET}\t_\t_\t_\n", "t.conllu, line 4: malformed CoNLL-U"),
    ],
)
def test_saved_counts_omit_path_and_record(write_file, tmp_path, caplog, file_name, content, expected):
    text_column = "text" if file_name.endswith("jsonl") else None
    counts = cs.count(cs.Corpus(write_file(file_name, content), text_column=text_column, on_error="skip"), min_count=1)
    counts.save(tmp_path / "saved")
    for serialized in ((tmp_path / "saved").read_bytes(), pickle.dumps(counts.summary), repr(counts.summary).encode()):
        assert SECRET.encode() not in serialized
        assert str(tmp_path).encode() not in serialized
    assert counts.summary.problems[0].startswith(expected)
    assert cs.load(tmp_path / "saved").summary == counts.summary
    assert SECRET in caplog.text
    assert str(tmp_path) in caplog.text


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("/home/ann/a: b.png: this is a binary file, not text", "a: b.png: binary file"),
        (r"C:\Users\ann\t.csv, line 3: the header has 2 cells", "t.csv, line 3: the row has the wrong number of cells"),
        ("../ann/t.csv, line 3: a cell opens a quote", "t.csv, line 3: unclosed quote"),
        ("a/t.txt, line 1 (byte offset 4): a NUL byte", "a/t.txt, line 1 (byte offset 4): the text holds a NUL byte"),
        (f"t.txt, line 1: {SECRET}", "t.txt, line 1: invalid record"),
    ],
)
def test_summary_redacts_problems_idempotently(message, expected):
    assert cs.Summary(problems=[message]).problems == (expected,)
    assert cs.Summary(problems=[expected]).problems == (expected,)


def test_resaving_old_file_removes_path_and_record(cases, tmp_path):
    saved = read_file(cases / "version-1" / "window.counts")
    problem = f'/home/ann/t.jsonl, line 2: this is not one whole JSON object (invalid type: string "{SECRET}")'
    settings = {**saved.settings, "summary": {**saved.settings["summary"], "skipped": 1, "problems": [problem]}}
    write_file_atomically(tmp_path / "old", saved.kind, settings, saved.arrays)
    assert SECRET.encode() in (tmp_path / "old").read_bytes()
    cs.load(tmp_path / "old").save(tmp_path / "new")
    assert SECRET.encode() not in (tmp_path / "new").read_bytes()
    assert b"/home/ann" not in (tmp_path / "new").read_bytes()


def test_file_names_are_not_relative_to_root():
    assert get_file_names(["/home/ann/x/a.txt", "/srv/data/y/a.txt"]) == ["x/a.txt", "y/a.txt"]
