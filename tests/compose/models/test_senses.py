"""Sense induction, on a word that two topics share."""

import compsem as cs
import numpy as np
import pytest
from compsem import compose


@pytest.fixture(scope="module")
def senses(topics, tmp_path_factory):
    corpus = cs.Corpus.from_texts([line.replace("t1w3 ", "bank ").replace("t2w3 ", "bank ") for line in topics])
    path = tmp_path_factory.mktemp("senses") / "model"
    compose.Senses(cs.build(corpus, 16, subsample=None)).fit(corpus, ["bank"]).save(path)
    return cs.load(path)


def test_senses_finds_one_sense_per_topic(senses):
    assert sorted(sense.neighbors[0][:2] for sense in senses.of("bank")) == ["t1", "t2"]
    assert sum(sense.share for sense in senses.of("bank")) == pytest.approx(1)


def test_choose_selects_sense_of_context(senses):
    assert senses.choose("bank", "t2w5").neighbors[0][:2] == "t2"


def test_compose_disambiguates_only_words_with_senses(senses):
    additive = compose.Additive(senses.space, normalize=True)
    assert senses.similarity("bank t2w5", "t2w0") > additive.similarity("bank t2w5", "t2w0")
    assert senses.similarity("bank t2w5", "t1w0") < additive.similarity("bank t2w5", "t1w0")
    np.testing.assert_allclose(senses.compose("t3w0 t3w1"), additive.compose("t3w0 t3w1"), atol=1e-6)
