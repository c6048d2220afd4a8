import math

import compsem as cs
import numpy as np
import pytest
from compsem.corpus import encoding


@pytest.fixture(scope="module")
def corpus(topics):
    return cs.Corpus.from_texts(topics)


def compute_purity(space):
    """Compute the fraction of words whose nearest neighbor has the same topic."""
    words = [word for word in space if word[1].isdigit()]
    neighbors = [neighbor for [(neighbor, _)] in space.neighbors(words, 1)]
    return np.mean([neighbor[:2] == word[:2] for word, neighbor in zip(words, neighbors, strict=True)])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threads": 4},
        {"negatives": 1},
        {"negatives": 12, "window": 30},
        {"dim": 33},
        {"method": "hybrid"},
        {"deterministic": True},
        {"deterministic": True, "negatives": 12, "window": 30},
    ],
    ids=str,
)
def test_skipgram_learns_topics(corpus, options):
    space = cs.build(corpus, **{"dim": 16, "method": "skipgram", "subsample": 1e-2, "epochs": 5, **options})
    assert compute_purity(space) > 0.98
    assert len(space.losses) == 5
    assert 0 < space.losses[-1] < space.losses[0]
    assert space.vectors.shape == (322, options.get("dim", 16))


def test_skipgram_initial_loss_is_at_chance(corpus):
    (loss,) = cs.skipgram(corpus, 8, epochs=1, rate=1e-4, negatives=7).losses
    # A negative that is the true context is skipped, which here happens about once in 200 draws.
    assert loss == pytest.approx(8 * math.log(2), rel=0.02)


def test_skipgram_is_deterministic_on_one_thread(corpus, monkeypatch):
    def train_vectors(seed):
        return cs.skipgram(corpus, 10, epochs=2, seed=seed, threads=1).vectors.tobytes()

    first = train_vectors(1)
    assert train_vectors(1) == first
    assert train_vectors(2) != first
    monkeypatch.setattr(encoding, "estimate_token_count", lambda text_bytes: 2**62)  # the tokens go to disk
    assert train_vectors(1) == first


@pytest.mark.parametrize(("method", "threads"), [("skipgram", 2), ("skipgram", 7), ("hybrid", 2)])
def test_deterministic_training_is_independent_of_threads(corpus, monkeypatch, method, threads):
    def train_vectors(threads, seed=1):
        space = cs.build(corpus, 10, method=method, epochs=2, seed=seed, threads=threads, deterministic=True)
        return space.vectors.tobytes()

    expected = train_vectors(1)
    assert train_vectors(threads) == expected
    assert train_vectors(1, seed=2) != expected
    monkeypatch.setattr(encoding, "estimate_token_count", lambda text_bytes: 2**62)  # the tokens go to disk
    assert train_vectors(threads) == expected


def test_deterministic_training_handles_tiny_vocabulary(cases, write_file):
    path = write_file("text.txt", (cases / "reported/skipgram_seed_threads.txt").read_text() * 30_000)
    first, second = (cs.skipgram(path, 8, epochs=2, threads=2, deterministic=True) for _ in range(2))
    assert first.vectors.tobytes() == second.vectors.tobytes()
    assert first.settings["skipgram"]["deterministic"]


def test_deterministic_training_uses_every_token(corpus):
    space = cs.skipgram(corpus, 8, epochs=1, rate=1e-4, subsample=None, min_count=1, deterministic=True)
    assert space.settings["skipgram"]["tokens"] == space.summary.tokens
    assert space.vectors.any(axis=1).all()


def test_skipgram_does_not_truncate_long_documents(cases):
    space = cs.skipgram(cases / "text_long_line.txt", 8, epochs=3, min_count=1, subsample=None)
    assert space.settings["skipgram"]["tokens"] == 3 * 10_004
    assert space["lantern"].any()


def test_skipgram_window_stops_at_document_boundary(cases):
    space = cs.skipgram(cases / "counts_window.txt", 4, epochs=20, min_count=1, subsample=None)
    with pytest.raises(cs.DataError, match="no contexts"):
        space.neighbors("owl")
    with pytest.raises(cs.DataError, match="No word had a context"):
        cs.skipgram(cs.Corpus.from_texts(["a", "b"] * 9), subsample=None)


def test_skipgram_reports_divergence(corpus):
    with pytest.raises(cs.DataError, match="rate"):
        cs.skipgram(corpus, 16, rate=1, subsample=None, window=20)


@pytest.mark.parametrize(("method", "deterministic"), [("skipgram", False), ("hybrid", False), ("skipgram", True)])
def test_skipgram_trains_on_dependency_contexts(gum, method, deterministic):
    space = cs.build(
        gum, 50, method=method, context="dependency", epochs=10, subsample=None, deterministic=deterministic
    )
    assert {"she", "they"} & {word for word, _ in space.neighbors("he", 3)}
    assert "/" in space.contexts("he")[0][0]
