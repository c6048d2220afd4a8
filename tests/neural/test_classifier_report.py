"""The report of a classifier, class weights, the choice of metric, and data frames."""

import json

import compsem as cs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.in_process_cli import invoke_cli

pytest.importorskip("torch")
from compsem.neural import ClassificationReport

# A quarter of the texts "maybe" are spam, and there is no other spam.
UNBALANCED = [("hello", "ham")] * 24 + [("maybe", "ham")] * 12 + [("maybe", "spam")] * 4
OPTIONS = {"model": "bow", "epochs": 4}


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=20))
def test_report_equals_scikit_learn(pairs):
    metrics = pytest.importorskip("sklearn.metrics")
    gold, predicted = zip(*pairs, strict=True)
    report = ClassificationReport.from_indices("abcd", gold, predicted)
    expected_scores = metrics.precision_recall_fscore_support(gold, predicted, average=None, zero_division=0)
    np.testing.assert_allclose([scores[1:] for scores in report.class_scores], np.transpose(expected_scores))
    np.testing.assert_equal(np.array(report.confusion), metrics.confusion_matrix(gold, predicted))
    assert report.macro_f1 == pytest.approx(expected_scores[2].mean())
    assert report.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(gold, predicted))


def test_report_shows_recall_that_accuracy_hides(train_small, tmp_path):
    train_small(UNBALANCED, UNBALANCED, UNBALANCED, **OPTIONS).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert model.facts["test"]["accuracy"] == 0.9
    assert model.facts["test"]["majority_accuracy"] == 0.9
    assert model.metadata.test_report == ClassificationReport(("ham", "spam"), ((36, 0), (4, 0)))
    assert model.evaluate(UNBALANCED).report == model.metadata.dev_report


@pytest.mark.parametrize("class_weight", ["balanced", {"Spam": 9}])
def test_class_weight_raises_recall_and_is_saved(train_small, class_weight, tmp_path):
    train_small(UNBALANCED, UNBALANCED, class_weight=class_weight, **OPTIONS).save(tmp_path / "model")
    model = cs.load(tmp_path / "model")
    assert model.metadata.dev_report.confusion == ((24, 12), (0, 4))
    assert float(model.class_weights[1] / model.class_weights[0]) == pytest.approx(9)


@pytest.mark.parametrize(
    ("options", "expected_epoch"),
    [({}, 1), ({"metric": "balanced_accuracy"}, 2), ({"class_weight": {"ham": 1}}, 3)],
)
def test_metric_selects_the_epoch(train_small, monkeypatch, options, expected_epoch):
    confusions = iter([((36, 0), (4, 0)), ((24, 12), (0, 4)), ((33, 3), (2, 2)), ((36, 0), (4, 0))])

    def compute_metrics(model, examples):
        return cs.neural.Evaluation.from_report(ClassificationReport(("ham", "spam"), next(confusions)))

    monkeypatch.setattr(cs.neural.SentenceClassifier, "compute_metrics", compute_metrics)
    assert train_small(UNBALANCED, model="bow", epochs=3, **options).facts["best_epoch"] == expected_epoch


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": {"eggs": 2}}, "the label 'eggs'"),
        ({"class_weight": {"spam": -1}}, r"class_weight\['spam'\]"),
        ({"class_weight": [1, 2]}, '"balanced" or a dict'),
        ({"metric": "pearson"}, "macro_f1"),
    ],
)
def test_train_sentiment_rejects_bad_weight_or_metric(train_small, options, message):
    with pytest.raises(cs.UsageError, match=message):
        train_small(UNBALANCED, **OPTIONS, **options)


def test_commands_print_the_report(write_file, tmp_path):
    table = write_file("mail.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in UNBALANCED))
    options = ["--train", table, "--dev", table, "--model", "bow", "--class-weight", "spam=9"]
    lines = invoke_cli("train", "sentiment", *options, "-o", tmp_path / "model").splitlines()
    assert "dev_majority_accuracy\t0.9000" in lines
    assert "dev\tspam\t0.2500\t1.0000\t0.4000\t4\t0\t4" in lines
    (result,) = json.loads(invoke_cli("evaluate", tmp_path / "model", table, "--json"))
    assert result["report"]["confusion"] == [[24, 12], [0, 4]]
    assert "\tspam\t0.2500\t1.0000" in invoke_cli("evaluate", tmp_path / "model", table)


@pytest.mark.parametrize(("library", "constructor"), [("pandas", "DataFrame"), ("pyarrow", "table")])
def test_data_frame_equals_list(train_small, library, constructor):
    texts, labels = zip(*UNBALANCED, strict=True)
    frame = getattr(pytest.importorskip(library), constructor)({"kind": list(labels), "Text": list(texts)})
    model = train_small(frame, label_column="kind", **OPTIONS)
    np.testing.assert_equal(model.copy_weights(), train_small(UNBALANCED, **OPTIONS).copy_weights())
    assert model.predict(frame) == model.predict(texts)
    assert model.score(frame, label_column="kind") == model.score(UNBALANCED)


def test_data_frame_of_pairs_is_read_by_column_names():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"score": [1.0, 5.0] * 10, "sentence1": "a dog", "sentence2": ["a cat", "a dog"] * 10})
    model = cs.neural.train_pairs(frame, model="cbow", dim=4, epochs=1, metric="spearman")
    assert model.predict(frame[:1]) == model.predict([("a dog", "a cat")])


def test_data_frame_errors_name_the_row_or_columns(train_small):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["a", "b"], "label": pandas.array([1, None], "Int64")})
    with pytest.raises(cs.DataError, match="The data frame, row 1: a text or the label is empty"):
        train_small(frame)
    with pytest.raises(cs.DataError, match=r"no column 'text', but \['tweet', 'label'\]"):
        train_small(frame.rename(columns={"text": "tweet"}))
