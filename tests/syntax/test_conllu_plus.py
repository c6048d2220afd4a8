import io
from pathlib import Path

import compsem as cs
import pytest

REPORTED = Path(__file__).parents[1] / "cases" / "reported"


@pytest.mark.parametrize("name", ["conllu_plus.conllup", "conllu_counted_as_text.cupt", "conllu_without_newdoc.conllu"])
def test_conllu_is_recognized_under_any_suffix(write_file, name):
    assert list(cs.Corpus(REPORTED / name)) == [["geese", "fly"]]
    assert list(cs.Corpus(write_file("a.txt", (REPORTED / name).read_bytes()))) == [["geese", "fly"]]


@pytest.mark.parametrize("name", ["conllu_plus.conllup", "conllu_without_newdoc.conllu"])
def test_documents_are_equal_after_writing(tmp_path, name):
    documents = cs.read_conllu(REPORTED / name)
    cs.write_conllu(documents, tmp_path / "copy.conllu")
    assert cs.read_conllu(tmp_path / "copy.conllu") == documents


def test_conllu_on_standard_input_is_not_table(monkeypatch):
    lines = (REPORTED / "conllu_without_newdoc.conllu").read_bytes().splitlines(keepends=True)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"".join(lines[2:]))))
    assert list(cs.Corpus("-")) == [["geese", "fly"]]


def test_declared_columns_may_be_reordered_or_absent(write_file):
    path = write_file("a.conllup", "# global.columns = NER HEAD FORM\nB\t2\tGeese\nO\t0\tfly\n")
    (document,) = cs.read_conllu(path)
    assert [(word.text, word.head, word.lemma) for word in document.words] == [("Geese", 1, "_"), ("fly", None, "_")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# global.columns = ID LEMMA\n1\ta\n", "line 1: .* no FORM"),
        ("# global.columns = ID FORM\n1\ta\tb\n", "line 2: .* 3 columns, expected 2"),
        ("# global.columns = ID FORM\n1\ta\n\n# global.columns = FORM ID\n1\t1\n", "line 4: .* changes"),
    ],
)
def test_invalid_declaration_is_refused(write_file, content, message):
    with pytest.raises(cs.DataError, match=message):
        cs.read_conllu(write_file("a.conllup", content))


@pytest.mark.parametrize("parsed_name", ["a.txt", "c.txt"])
def test_conllu_among_plain_files_is_refused(write_file, tmp_path, parsed_name):
    write_file("texts/b.txt", "geese fly")
    write_file(f"texts/{parsed_name}", (REPORTED / "conllu_without_newdoc.conllu").read_bytes())
    with pytest.raises(cs.DataError, match=f"{parsed_name} is CoNLL-U"):
        list(cs.Corpus(tmp_path / "texts"))
