"""Reading examples, and typing their labels."""

import compsem as cs
import pytest

pytest.importorskip("torch")
from compsem.neural.config import Task
from compsem.neural.data.example_reader import ExampleReader
from compsem.neural.data.labels import ClassIndex


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,text,label\n1,"good, warm",pos\n2,(very) bad,neg\n'),
        ("a.csv", "\ufeffMy reviews;\r\n\r\nLabel;Sentence\r\npos;good, warm\r\nneg ;(very) bad\r\n;\r\n"),
        ("a.txt", "text\tsentiment\ngood, warm\tpos\n(very) bad\tneg"),
        ("a.jsonl", '{"text": "good, warm", "label": "pos"}\n{"text": "(very) bad", "label": "neg"}'),
    ],
)
def test_read_examples_accepts_table_variants(write_file, name, text):
    examples = ExampleReader().read_examples(write_file(name, text), Task.SENTIMENT)
    assert [example.sentences for example in examples] == [("good, warm",), ("(very) bad",)]
    assert [example.label for example in examples] == ["pos", "neg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\ngood,pos\nbad,\n", "a.csv, line 3"),
        ("text,label\ngood,1\nbad,NA\n", "a.csv, line 3: the label 'NA' is a missing value"),
        ("text,stars\ngood,5\n", "--label-column"),
    ],
)
def test_train_sentiment_locates_table_errors(write_file, train_small, text, message):
    with pytest.raises(cs.DataError, match=message):
        train_small(write_file("a.csv", text))


def test_labels_in_table_use_typed_values(cases, train_small):
    table = cases / "reported/labels_float.csv"
    model = train_small(table, table, model="bow")
    assert model.classes == ["0", "1"]
    assert model.score([("a good film", 1.0), ("a dull film", "0.0")])["accuracy"] == 1


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1.0, 1, 0], ["0", "1"]),
        (["0,5", "0,50", "1,0"], ["0.5", "1"]),
        (["True", "TRUE", "false"], ["false", "True"]),
        (["NONE", "none", "Favor"], ["Favor", "NONE"]),
    ],
)
def test_labels_in_list_use_typed_values(train_small, labels, expected):
    rows = [("a film", label) for label in labels]
    assert train_small(rows, rows, model="bow", epochs=1).classes == expected


def test_labels_in_trees_use_typed_values(train_small):
    trees = [cs.Tree.from_brackets(text) for text in ("(1 (1.0 good) (0 film))", "(0 (0.0 dull) (0 film))")]
    assert train_small(trees, trees, epochs=1).classes == ["0", "1"]


def test_class_index_matches_classes_saved_as_floats():
    assert ClassIndex(["0.0", "1.0", "other"]).find_index("1") == 1
