import contextlib
import datetime
import pickle
import random

import compsem as cs
import numpy as np
import pytest
from compsem.storage import serialization
from support.mutation import mutate_saved_file


@pytest.fixture(scope="module")
def index(topic_space, topics):
    return topic_space.build_index([*topics[:300], "", "Zanzibar", "t1w1 zanzibar"])


def score_by_definition(space, query, text):
    def get_weights(words):
        rows = {word: np.array([space.vocab.index(word)]) for word in words.split()}
        return {word: np.linalg.norm(space.text_embedder.get_word_vectors(row)) for word, row in rows.items()}

    query_weights = get_weights(query)
    text_weights = get_weights(text)
    product = sum(weight * text_weights.get(word, 0) for word, weight in query_weights.items())
    norms = [np.linalg.norm(list(weights.values())) for weights in (query_weights, text_weights)]
    return (product / np.prod(norms) + space.embed_texts(query) @ space.embed_texts(text)) / 2


def test_scores_match_their_definition(topic_space, topics, index):
    expected = [score_by_definition(topic_space, topics[0], text) for text in topics[:40]]
    np.testing.assert_allclose(topic_space.score_text_pairs(topics[:1] * 40, topics[:40]), expected, atol=1e-5)
    np.testing.assert_allclose(index.score_passages(topics[0])[:40], expected, atol=0.004)


def test_scores_are_independent_of_other_passages_and_threads(topic_space, topics, index):
    large_index = topic_space.build_index(["t1w1"] * 70_000 + topics[:300])  # more than one task of the core
    scores = large_index.score_passages("t1w1 t2w3", threads=2)
    np.testing.assert_array_equal(scores[70_000:], index.score_passages("t1w1 t2w3", threads=1)[:300])


def test_search_ranks_every_passage_with_words(topics, index):
    hits = index.search(topics[7], k=10_000)
    assert hits[0].text == topics[7]
    assert sorted(hit.document for hit in hits) == [*range(300), 301, 302]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_search_matches_a_word_outside_the_vocabulary(index):
    assert [hit.text for hit in index.search("ZANZIBAR?", 2)] == ["Zanzibar", "t1w1 zanzibar"]


def test_search_rejects_invalid_input(topic_space, index):
    for query in ("", "timbuktu"):
        with pytest.raises(cs.DataError, match="No word of the query"):
            index.search(query)
    with pytest.raises(cs.UsageError, match="query must be a str"):
        index.search(["t1w1"])
    with pytest.raises(cs.DataError, match="corpus is empty"):
        topic_space.build_index(["", "!"])
    with pytest.raises(cs.UsageError, match="same length"):
        topic_space.score_text_pairs(["t1w1"], [])


def test_hits_have_the_metadata_of_their_file(topic_space, write_file, tmp_path):
    write_file("texts/a.txt", "t1w1\n\n***\n\nt2w2, é")
    write_file("texts/b.txt", "")
    write_file("texts/c.txt", "t3w3")
    metadata = {"file": ["a.txt", "b.txt", "c.txt"], "year": [1, 2, 3]}
    index = topic_space.build_index(cs.Corpus(tmp_path / "texts", documents="paragraph", metadata=metadata))
    assert index.search("t2w2", 1)[0].text == "t2w2, é"
    assert [index.search(word, 1)[0].metadata["year"] for word in ("t1w1", "t2w2", "t3w3")] == [1, 1, 3]


def test_hits_quote_token_lists(topic_space):
    assert topic_space.build_index([["t1w1", "t1w2"], ["t2w2"]]).search("t1w1", 1)[0].text == "t1w1 t1w2"


def test_results_keep_metadata_apart_from_their_own_columns(topic_space):
    corpus = cs.Corpus.from_texts(["t1w1 <b>"], metadata={"score": [5]})
    hits = topic_space.build_index(corpus).search("t1w1")
    assert list(hits.to_frame()) == ["document", "score", "text", "metadata_score"]
    assert "t1w1 &lt;b&gt;" in hits._repr_html_()


def test_index_survives_saving_and_pickling(topic_space, tmp_path):
    metadata = {"day": [datetime.date(2020, 1, 2), None], "votes": [1, 2]}
    index = topic_space.fit_subwords().build_index(cs.Corpus.from_texts(["t1w1 oak", "t2w99"], metadata=metadata))
    index.save(tmp_path / "index")
    for copy in (
        cs.load(tmp_path / "index"),
        cs.load(tmp_path / "index", mmap=True),
        pickle.loads(pickle.dumps(index)),
    ):
        assert copy.search("t2w98 oak") == index.search("t2w98 oak")


def test_damaged_index_never_panics(topic_space, tmp_path):
    topic_space.fit_subwords().build_index(["t1w1 oak", "t2w99"]).save(tmp_path / "index")
    original = serialization.read_file(tmp_path / "index")
    rejected_count = 0
    for seed in range(60):
        serialization.write_file(tmp_path / "mutated", "index", *mutate_saved_file(original, random.Random(seed)))
        try:
            loaded = cs.load(tmp_path / "mutated")
        except cs.CompsemError:
            rejected_count += 1
            continue
        with contextlib.suppress(Exception):  # a Rust panic is no `Exception`
            loaded.search("t2w98 oak")
    assert rejected_count > 0


@pytest.mark.parametrize("method", ["lsa", "tfidf"])
def test_document_search_quotes_its_corpus(topics, method):
    corpus = cs.Corpus.from_texts(topics[:100], metadata={"page": range(1, 101)})
    space = cs.build(corpus, 8, method=method, min_count=1)
    names, scores = zip(*space.search(topics[3], 3), strict=True)
    hits = space.search(topics[3], 3, corpus=corpus)
    assert [hit.text for hit in hits] == [topics[int(name)] for name in names]
    assert [hit.metadata for hit in hits] == [{"page": int(name) + 1} for name in names]
    assert [hit.score for hit in hits] == pytest.approx(scores, abs=1e-4)
