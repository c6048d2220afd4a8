"""Whole sentences, with functions learned from GUM."""

import compsem as cs
import numpy as np
import pytest
from compsem import compose


@pytest.fixture(scope="module")
def model(gum, english):
    corpus = cs.Corpus(gum, lemmas=True)
    return compose.Syntactic(cs.build(corpus, 50, min_count=2, subsample=1e-3)).fit(corpus, min_count=1)


def test_similarity_depends_on_structure(model):
    assert model.similarity("The dog chased the president.", "The president chased the dog.") < 0.995
    assert model.similarity("people on dogs", "people and dogs") < 0.99
    assert model.similarity("some dogs", "the dogs") < 0.99


def test_similarity_ignores_passive_raising_and_pleonastic_it(model):
    assert model.similarity("The dog chased the cat.", "The cat was chased by the dog.") > 0.999
    assert model.similarity("John seems to sleep.", "It seems that John sleeps.") > 0.999
    np.testing.assert_allclose(model.compose("It is raining."), model.compose(["rain"]), atol=1e-6)
    assert model.similarity("It sleeps.", ["sleep"]) < 0.99


def test_compose_batch_equals_single_sentences(model, gum):
    sentences = cs.read_conllu(sorted(gum.iterdir())[0])[0].sentences[3:25]
    np.testing.assert_allclose(model.compose_batch(sentences), list(map(model.compose, sentences)), atol=1e-3)
    np.testing.assert_allclose(
        model.compose("Students wrote books"), model.compose("student", "write", "book"), atol=1e-4
    )


def test_compose_accepts_deep_parse(model, write_file):
    lines = (f"{index + 1} dog dog NOUN _ _ {index} {'nmod' if index else 'root'} _ _\n" for index in range(3000))
    assert model.similarity(cs.read_conllu(write_file("deep.conllu", "".join(lines)))[0], ["dog"]) > 0.999


def test_with_rules_applies_and_validates_custom_rule(model, tmp_path):
    custom_model = model.with_rules({"amod": lambda head, dependent, *words: head})
    np.testing.assert_allclose(custom_model.compose("big dogs"), model.compose("dogs"))
    assert model.similarity("big dogs", "dogs") < 0.99
    with pytest.raises(cs.UsageError, match="Rules are code"):
        custom_model.save(tmp_path / "model")
    with pytest.raises(cs.UsageError, match="50 finite numbers"):
        model.with_rules({"amod": lambda *_: [1]}).compose("big dogs")


def test_compose_reports_unknown_words(model, caplog):
    assert model.compose("The dog chased the zorblat.").any()
    assert "'zorblat'" in caplog.text
    with pytest.raises(cs.UnknownWordError):
        model.compose("Zorblat")


def test_fit_rejects_space_as_corpus(topic_space):
    with pytest.raises(cs.UsageError, match="parsed corpus itself"):
        compose.Syntactic(topic_space).fit(topic_space)


def test_with_rules_warns_of_unknown_relation(model, caplog):
    model.with_rules({"nmod:poss": max, "adjective": max})
    assert [record.args for record in caplog.records] == [("adjective",)]
