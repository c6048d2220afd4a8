import logging

import compsem as cs
import numpy as np
import pandas as pd
import pytest
from compsem.runtime.resources import get_resident_bytes
from compsem.vectors.space import bags
from hypothesis import given, settings
from hypothesis import strategies as st
from support.morphology import HELD_OUT_WORDS, STEMS, make_plain_space, make_subword_space


def embed_by_definition(space, texts):
    counts = space.vocab.frequencies
    unit_vectors = space.vectors / np.linalg.norm(space.vectors, axis=1, keepdims=True)
    mean = np.average(unit_vectors, axis=0, weights=counts)
    covariance = np.cov(unit_vectors.T, aweights=counts, bias=True)
    variances, axes = np.linalg.eigh(covariance + np.trace(covariance) / len(space) * np.eye(space.dim))
    matrix = axes @ np.diag(variances**-0.5) @ axes.T
    rows = np.zeros((len(texts), space.dim))
    for row, text in zip(rows, texts, strict=True):
        for word in set(cs.tokenize(text)):
            vector = space.infer_vector(word)
            count = space.vocab.frequency(word) if word in space else 0
            row += (vector / np.linalg.norm(vector) - mean) @ matrix * np.log1p(counts.sum() / (count + 5))
        row /= np.linalg.norm(row) or 1
    return rows


@pytest.fixture(scope="module")
def subword_space(topic_space):
    return topic_space.fit_subwords()


@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(["the", "T1w1", "t1w2,", "t5w9", "t5w99", "t2w77", "!"])).map(" ".join)))
def test_embed_texts_matches_its_definition(subword_space, texts):
    vectors = subword_space.embed_texts(texts)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, embed_by_definition(subword_space, texts), atol=1e-4)


def test_embed_texts_is_independent_of_batches_and_threads(subword_space, topics, monkeypatch):
    texts = [f"{text} t{index % 8}w{100 + index}" for index, text in enumerate(topics[:1500])]
    expected = subword_space.embed_texts(texts, threads=1)
    monkeypatch.setattr(bags, "BAG_BATCH_TEXTS", 333)
    np.testing.assert_array_equal(subword_space.embed_texts(texts[::-1], threads=3)[::-1], expected)
    np.testing.assert_array_equal(subword_space.embed_texts(texts[700]), expected[700])


def test_embed_texts_joins_a_document_that_spans_blocks(topic_space, write_file, monkeypatch):
    monkeypatch.setattr(bags, "BAG_BATCH_TOKENS", 100_000)
    corpus = cs.Corpus(write_file("long.txt", "t1w1\nt2w2 " + "t3w3 " * 300_000 + "t4w4\n\nt5w5"), documents="line")
    expected = topic_space.embed_texts(["t1w1", "t2w2 t3w3 t4w4", "", "t5w5"])
    np.testing.assert_array_equal(topic_space.embed_texts(corpus), expected)


def test_embed_texts_reports_unknown_words_and_keeps_rows(topic_space, caplog):
    with caplog.at_level(logging.INFO, "compsem"):
        vectors = topic_space.embed_texts(["t1w1 zebra", "zebra zebra", "", "t1w1"])
    assert vectors.any(axis=1).tolist() == [True, False, False, True]
    np.testing.assert_array_equal(vectors[0], vectors[3])
    assert "3 of the 5 tokens are outside the vocabulary: 0 inferred from subwords, 3 skipped" in caplog.text
    assert "2 of the 4 texts have no known word, such as those at the indices [1, 2]" in caplog.text


def test_embed_texts_counts_inferred_and_skipped_tokens():
    result = cs.embed_corpus(make_subword_space(), [f"{STEMS[0]} {HELD_OUT_WORDS[0]} 語", HELD_OUT_WORDS[0]])
    assert result.summary == cs.EmbeddingSummary(2, 4, 2, 1, 1, [1])
    assert result.vectors[1].any()


def test_embed_texts_does_not_infer_stop_words(topics):
    corpus = cs.Corpus.from_texts(topics[:500], stop_words=["t1w1"], numbers="drop")
    result = cs.embed_corpus(cs.build(corpus, 8, subwords=True), ["t2w2 t1w1 1984", "t2w2"])
    np.testing.assert_array_equal(result.vectors[0], result.vectors[1])
    assert result.token_counts.tolist() == [1, 1]


def test_embed_texts_splits_punctuation_and_tries_both_cases_in_imported_vectors():
    space = cs.Space(["apple", "Apple", "pie", "inc"], np.eye(4))
    result = cs.embed_corpus(space, ["Apple!", "apple", "(APPLE)"])
    assert result.unknown_counts.tolist() == [0, 0, 0]
    assert result.vectors[0] @ result.vectors[1] < 0.5
    np.testing.assert_array_equal(result.vectors[1], result.vectors[2])


def test_embed_texts_accepts_token_lists_generators_and_columns(topic_space):
    expected = topic_space.embed_texts(["t1w1 t2w2", ""])
    for texts in ([["T1w1", "t2w2"], []], iter(["t1w1 t2w2", ""]), pd.Series(["t1w1 t2w2", None])):
        np.testing.assert_array_equal(topic_space.embed_texts(texts), expected)


def test_embed_texts_rejects_invalid_input(topic_counts):
    with pytest.raises(cs.UsageError, match="dense space"):
        topic_counts.ppmi().embed_texts(["the"])
    with pytest.raises(cs.DataError, match="Document 1"):
        make_plain_space().embed_texts(["the", None])


def test_embed_texts_refuses_a_result_beyond_the_budget():
    space = cs.Space(["oak", "elm"], np.eye(2, 256))
    with pytest.raises(cs.MemoryBudgetError, match="export_embeddings"):
        space.embed_texts([""] * 1_000_000, memory=get_resident_bytes() + 150_000_000)
