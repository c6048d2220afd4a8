"""Compositionality scores."""

import compsem as cs
import pytest
from compsem import compose


def test_compositionality_is_lower_for_idiom(topics, topic_space):
    idiom_lines = [f"t5w1 t5w0 t1w2 t1w3 t5w2 t5w{number % 9}" for number in range(400)]
    observed = compose.observe(cs.Corpus.from_texts(topics + idiom_lines), topic_space, ["t1w2 t1w3", "t1w0 t1w1"])
    scores = compose.compositionality(compose.Additive(topic_space), observed)
    assert scores["t1w2 t1w3"] < 0.3
    assert scores["t1w0 t1w1"] > 0.8


def test_compositionality_rejects_swapped_arguments(topic_space):
    with pytest.raises(cs.UsageError, match="order of the arguments"):
        compose.compositionality(topic_space, compose.Additive(topic_space))
