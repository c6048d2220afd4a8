import compsem as cs
import numpy as np
import pytest
from compsem.corpus import encoding
from compsem.vectors.size_defaults import get_size_defaults


@pytest.fixture(scope="module")
def corpus(topics):
    return cs.Corpus.from_texts(topics[:300])


def test_large_corpus_keeps_standard_defaults():
    defaults = get_size_defaults(10_000_000)
    assert defaults.dim == 300
    assert defaults.subsample == 1e-4
    assert defaults.epochs == 5


@pytest.mark.parametrize("method", ["svd", "skipgram", "hybrid"])
def test_build_records_defaults_of_small_corpus(corpus, method):
    space = cs.build(corpus, method=method)
    assert space.dim == 50
    assert space.settings["subsample"] == 1e-3


def test_build_defaults_equal_explicit_arguments_in_memory_and_on_disk(corpus, monkeypatch):
    expected = cs.build(corpus, 50, subsample=1e-3).vectors
    np.testing.assert_array_equal(cs.build(corpus).vectors, expected)
    monkeypatch.setattr(encoding, "estimate_token_count", lambda text_bytes: 2**62)
    np.testing.assert_allclose(cs.build(corpus).vectors, expected, atol=1e-4)


def test_explicit_arguments_override_size_defaults(corpus):
    space = cs.skipgram(corpus, 300, epochs=5, subsample=1e-4)
    assert space.dim == 300
    assert len(space.losses) == 5
    assert space.settings["subsample"] == 1e-4


def test_skipgram_trains_longer_on_small_corpus(corpus):
    assert len(cs.skipgram(corpus, 8).losses) == 50


def test_default_dim_fits_tiny_vocabulary():
    assert cs.build(cs.Corpus.from_texts(["the red fox saw the hen"] * 5), subsample=None).dim == 5
