import compsem as cs
import numpy as np
import pytest
from compsem.analysis.comparison import contexts, occurrences, tokens, usage
from support.topic_texts import SWAP, compare_texts, generate_documents, get_significant_words


def embed_plainly(comparison, texts, is_match):
    """Return the mean occurrence vector of each text that has a match."""
    vocab = comparison._contexts.vocab
    table = comparison._contexts.vectors
    means = []
    for words in map(str.split, texts):
        vectors = []
        for position in (position for position, word in enumerate(words) if is_match(word)):
            context = words[max(position - 5, 0) : position] + words[position + 1 : position + 6]
            rows = table[[vocab.index(word) for word in context]]
            vectors.append(rows.sum(axis=0) / np.linalg.norm(rows))
        if vectors:
            means.append(np.mean(vectors, axis=0))
    return means


@pytest.fixture(scope="module")
def long_comparison():
    """Its tokens span two tasks of the core's scan, and its vectors one tile and a remainder."""
    texts = generate_documents(700, 0)
    corpora = [cs.Corpus.from_texts(texts[:300]), cs.Corpus.from_texts(texts[300:])]
    return texts, cs.compare(*corpora, words=["t0w1", "t1w1*"], dim=40)


@pytest.mark.parametrize(("label", "forms"), [("t0w1", {"t0w1"}), ("t1w1*", {"t1w1", "t1w10", "t1w11"})])
def test_usage_vectors_equal_a_plain_reference(long_comparison, monkeypatch, label, forms):
    monkeypatch.setattr(occurrences, "_MATCH_BATCH_SIZE", 777)
    texts, comparison = long_comparison
    (batch,) = comparison._evidence.tester.source.iter_batches([label], "")
    np.testing.assert_allclose(batch[label].vectors, embed_plainly(comparison, texts, forms.__contains__), atol=1e-5)


def test_background_equals_mean_over_all_positions(swap_comparison):
    texts = generate_documents(80, 1) + generate_documents(120, 2, SWAP)
    baseline = swap_comparison._evidence.tester.source.measure_baseline()
    np.testing.assert_allclose(baseline.usage.vectors, embed_plainly(swap_comparison, texts, bool), atol=1e-5)


def test_work_file_and_small_batches_give_the_same_shifts(swap_comparison, monkeypatch, tmp_path):
    monkeypatch.setattr(tokens, "_MAX_RESIDENT_TOKENS", 0)
    monkeypatch.setattr(usage, "choose_usage_batch_bytes", lambda *_: 100_000)
    comparison = compare_texts(generate_documents(80, 1), generate_documents(120, 2, SWAP), work_dir=tmp_path)
    assert comparison.shifts == swap_comparison.shifts
    assert list(tmp_path.iterdir())
    del comparison
    assert not list(tmp_path.iterdir())


def test_context_vectors_from_a_sample_find_the_swap(monkeypatch):
    monkeypatch.setattr(contexts, "_MAX_SAMPLE_TOKENS", 12_000)
    comparison = compare_texts(generate_documents(80, 1), generate_documents(120, 2, SWAP))
    assert {"t0w1", "t5w2"} <= get_significant_words(comparison)
