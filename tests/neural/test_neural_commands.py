"""`compsem train sentiment`, `train pairs` and `predict`."""

import csv
import json

import compsem as cs
import pytest

pytest.importorskip("torch")


@pytest.fixture
def model_path(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    return tmp_path / "model"


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_train_sentiment_learns_sst(call_cli, run_cli, data):
    trees = data / "sst/dev.txt"
    options = ["--model", "nary", "--train", trees, "--dev", trees, "--test", trees, "--epochs", 3]
    result = json.loads(call_cli("train", "sentiment", *options, "-o", "m", "--json").stdout)
    assert len(result["epochs"]) == 3
    assert min(epoch["seconds"] for epoch in result["epochs"]) > 0
    assert min(epoch["dev_accuracy"] for epoch in result["epochs"]) > 0
    assert result["test_accuracy"] > 0.45
    (scores,) = json.loads(run_cli("evaluate", "m", trees, "--json").stdout)
    assert scores["accuracy"] == result["test_accuracy"]


@pytest.mark.parametrize(("task", "metric"), [("relatedness", "pearson"), ("entailment", "accuracy")])
def test_train_pairs_learns_sick(call_cli, data, english, task, metric):
    trial = data / "sick/SICK_trial.txt"
    options = ["--train", trial, "--dev", trial, "--test", trial, "--task", task, "--epochs", 6, "--state-dim", 50]
    assert json.loads(call_cli("train", "pairs", *options, "-o", "m", "--json").stdout)[f"test_{metric}"] > 0.7
    (result,) = json.loads(call_cli("predict", "m", "A man is walking", "A man is walking", "--json").stdout)
    assert sum(result["probabilities"].values()) == pytest.approx(1)


def test_train_replaces_foreign_checkpoint_only_with_force(call_cli, cases, write_file):
    notes = write_file("m.checkpoint", "my notes")
    command = ["train", "sentiment", "--train", cases / "reported/labels_float.csv", "--model", "bow", "-o", "m"]
    assert "--force" in call_cli(*command, code=2).stderr
    assert notes.read_text() == "my notes"
    assert "Saved m" in call_cli(*command, "--force").stdout
    assert not notes.exists()


def test_predict_prints_phrases_and_escapes_controls(call_cli, model_path, write_file):
    assert len(call_cli("predict", model_path, "I don't like it").stdout.splitlines()) == 9
    (record,) = json.loads(call_cli("predict", model_path, "--json", input="\nGood \x1b[31m fun\n").stdout)
    assert record["phrases"][0]["label"] == record["label"]
    assert record["row"] == 1
    assert "\x1b" not in call_cli("predict", model_path, write_file("a.txt", "Good \x1b[31m fun")).stdout


def test_predict_prints_no_phrases_for_root_model(call_cli, train_small, reviews, tmp_path):
    train_small(reviews, nodes=False, epochs=1).save(tmp_path / "roots")
    assert len(call_cli("predict", "roots", "I don't like it", "--csv", "out.csv").stdout.splitlines()) == 1
    assert len(read_csv(tmp_path / "out.csv")) == 1


def test_predict_detects_tables_and_trees(call_cli, model_path, write_file, tmp_path):
    files = [
        write_file("t.csv", "Sentence,label\nI hate it,love\n"),
        write_file("t.txt", "(4 (4 I) (4 (4 hate) (4 it)))\n"),
        write_file("p.txt", "(I) hate it\n"),
    ]
    lines = call_cli("predict", model_path, *files, "--no-phrases", "--csv", "out.csv").stdout.splitlines()
    assert [line.split("\t")[2] for line in lines] == ["I hate it", "I hate it", "(I) hate it"]
    assert [row["file"] for row in read_csv(tmp_path / "out.csv")] == ["t.csv", "t.txt", "p.txt"]
    assert "no column" in call_cli("predict", model_path, write_file("u.csv", "a,b\nI,it\n"), code=1).stderr


def test_predict_keeps_empty_row_in_every_format(call_cli, model_path, cases, tmp_path):
    command = ["predict", model_path, cases / "reported/predict_empty_row.csv", "--no-phrases", "--csv", "out.csv"]
    lines = [line.split("\t") for line in call_cli(*command, "--html", "out.html").stdout.splitlines()]
    assert [cells[2:] for cells in lines] == [["a fine film", "0", "1"], ["", "1", "2"], ["a dull film", "2", "3"]]

    records = json.loads(call_cli(*command, "--json").stdout)
    assert [record["row"] for record in records] == [0, 1, 2]
    assert [record["id"] for record in records] == ["1", "2", "3"]
    assert [record["label"] is None for record in records] == [False, True, False]

    rows = read_csv(tmp_path / "out.csv")
    assert [row["row"] for row in rows] == ["0", "1", "2"]
    assert [row["id"] for row in rows] == ["1", "2", "3"]
    assert [row["label"] for row in rows] == [record["label"] or "" for record in records]

    assert (tmp_path / "out.html").read_text().count("<bdi>id</bdi>") == 3


def test_predict_keeps_empty_cells_of_other_tables(call_cli, model_path, write_file):
    tables = {
        "quoted.csv": 'text\n""\n"I like\n\nit\n"\n""\n\n',
        "excel.csv": "\ufefftext\r\nI like it\r\n\r\nI hate it\r\n",
        "doubled.csv": 'text\r\r\nI like it\r\r\n""\r\r\nI hate it\r\r\n',
        "lines.jsonl": '{"text": "I like it"}\n{"text": ""}\n{"text": null}\n',
    }
    paths = [write_file(name, text) for name, text in tables.items()]
    records = json.loads(call_cli("predict", model_path, *paths, "--json").stdout)
    assert [record["row"] for record in records] == [0, 1, 2] * 4
    assert [index for index, record in enumerate(records) if record["label"] is None] == [0, 2, 4, 7, 10, 11]


def test_predict_keeps_pair_with_empty_text(call_cli, write_file, tmp_path):
    pairs = [("a dog", "a cat", 1), ("a dog", "a dog", 5)] * 10
    cs.neural.train_pairs(pairs, model="cbow", dim=8, epochs=1).save(tmp_path / "pairs")
    table = write_file("pairs.csv", "pair_ID,sentence_A,sentence_B\n007,,a cat\n008,a dog,\n009,a dog,a cat\n")
    records = json.loads(call_cli("predict", "pairs", table, "--json").stdout)
    assert [record["pair_ID"] for record in records] == ["007", "008", "009"]
    assert [record["label"] is None for record in records] == [True, True, False]
    assert call_cli("predict", "pairs", table).stdout.splitlines()[1] == "\ta dog\t\t1\t008"


def test_evaluate_takes_the_column_options_of_train(call_cli, model_path, write_file):
    table = write_file("rated.csv", "Comment,Stars\nI love it,4\nI hate it,0\n")
    output = call_cli("evaluate", model_path, table, "--text-column", "comment", "--label-column", "stars", "--json")
    assert json.loads(output.stdout)[0]["examples"] == 2
