"""Accuracy on analogy questions."""

import compsem as cs
import numpy as np
import pytest
from compsem.vectors.space import search


@pytest.mark.parametrize("method", ["add", "mul"])
def test_analogies_equals_single_questions(topic_space, write_file, method, monkeypatch):
    monkeypatch.setattr(search, "_BATCH_CELLS", 1)
    rng = np.random.default_rng(0)
    correct_lines = []
    incorrect_lines = []
    for _ in range(60):
        words = list(rng.choice(topic_space.words[:200], 3, replace=False))
        (best_answer, _), (second_answer, _) = topic_space.analogy(*words, 2, method=method, top=200)
        correct_lines.append(" ".join([*words, best_answer]))
        incorrect_lines.append(" ".join([*words, second_answer]))
    rare_word = topic_space.words[250]
    lines = [
        ": right",
        *correct_lines,
        "the of t1w1 Zebra",
        ": wrong",
        *incorrect_lines[:20],
        f"the of t1w1 {rare_word}",
    ]

    score = cs.evaluate.analogies(topic_space, write_file("questions", "\n".join(lines)), method=method, top=200)
    assert score.accuracy == 0.75
    assert score.scored == 80
    assert score.total == 82
    assert score.missing == ["Zebra", rare_word]
    assert score.sections["right"] == {"correct": 60, "scored": 60, "total": 61}


def test_analogies_reports_line_of_malformed_question(topic_space, write_file):
    with pytest.raises(cs.DataError, match="line 2"):
        cs.evaluate.analogies(topic_space, write_file("questions", ": a\nthe of the\n"))
