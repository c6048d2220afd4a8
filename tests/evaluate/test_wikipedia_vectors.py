"""Scores of the default vectors on published test sets."""

import compsem as cs
import pytest


@pytest.fixture(scope="module")
def space(data):
    return cs.build(data / "corpus/enwiki-00.txt.zst")


def test_similarity_on_men_exceeds_threshold(space, data):
    assert cs.evaluate.similarity(space, data / "lexical/men/MEN_dataset_lemma_form.dev").spearman > 0.68


def test_analogies_matches_gensim(space, data):
    pytest.importorskip("gensim")
    path = data / "lexical/questions-words.txt"
    score = cs.evaluate.analogies(space, path, top=5000)
    expected_accuracy, sections = cs.to_gensim(space).evaluate_word_analogies(path, restrict_vocab=5000)
    assert score.total == 19_544
    assert score.scored == len(sections[-1]["correct"]) + len(sections[-1]["incorrect"])
    assert score.accuracy == pytest.approx(expected_accuracy, abs=0.002)
