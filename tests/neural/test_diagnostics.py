"""Warnings about training runs whose scores could mislead."""

import compsem as cs
import pytest

pytest.importorskip("torch")

TRAIN = [(f"{adjective} film {index}", adjective) for index in range(20) for adjective in ("fine", "dull")]
HELD_OUT = [("fine play", "fine"), ("dull play", "dull")]


def test_training_warns_of_test_text_in_training_set(caplog):
    cs.neural.train_sentiment(TRAIN, HELD_OUT, [*HELD_OUT, ("Fine  film 3", "fine")], model="bow", epochs=1)
    assert "1 of the 3 test examples are also in the training set (Example 3 is one)" in caplog.text


def test_training_warns_of_accuracy_at_majority_baseline(caplog):
    cs.neural.train_sentiment(TRAIN, [("play", "fine"), ("play", "dull")], model="bow", epochs=1)
    assert "no better than always predicting" in caplog.text


def test_training_on_separate_learnable_sets_logs_no_warning(caplog):
    cs.neural.train_sentiment(TRAIN, HELD_OUT, HELD_OUT, model="bow")
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []
