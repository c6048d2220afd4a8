import compsem as cs
import numpy as np
import pytest


def test_combined_neighbors_match_gensim(topic_space):
    query = {"positive": ["t1w1", "t2w2", "t2w3"], "negative": ["t1w2"]}
    expected = cs.to_gensim(topic_space).most_similar(**query, topn=50)
    assert dict(topic_space.neighbors(k=50, **query)) == pytest.approx(dict(expected), abs=1e-5)


def test_combined_neighbors_accept_one_word_or_vector(topic_space):
    assert dict(topic_space.neighbors(positive="T1w1")) == pytest.approx(dict(topic_space.neighbors("t1w1")), abs=1e-5)
    assert topic_space.neighbors(positive=topic_space["t1w1"], k=1)[0][0] == "t1w1"


def test_combined_neighbors_reject_invalid_queries(topic_space):
    with pytest.raises(cs.UsageError, match="replace query"):
        topic_space.neighbors("t1w1", negative=["t1w2"])
    with pytest.raises(cs.DataError, match="cancel out"):
        topic_space.neighbors(positive=["t1w1"], negative=["t1w1"])
    with pytest.raises(cs.UnknownWordError):
        topic_space.neighbors(positive=["t1w1", "zebra"])


def test_list_similarity_matches_gensim(topic_space):
    lists = (["t1w1", "the"], ["t1w2", "t3w3", "of"])
    assert topic_space.similarity(*lists) == pytest.approx(cs.to_gensim(topic_space).n_similarity(*lists), abs=1e-6)


def test_similarity_matrix_matches_pairwise_similarity(topic_counts, topic_space):
    words = ["t1w1", "t1w2", "the"]
    for space in (topic_space, topic_counts.ppmi()):
        expected = np.array([[space.similarity(first, second) for second in words] for first in words])
        np.testing.assert_allclose(space.compute_similarity_matrix(words), expected, atol=1e-5)
        np.testing.assert_allclose(space.compute_similarity_matrix(words[:1], words[1:]), expected[:1, 1:], atol=1e-5)
        assert space.compute_similarity_matrix([], words).shape == (0, 3)


def test_to_frame_labels_words_and_contexts(topic_counts, topic_space):
    np.testing.assert_array_equal(topic_space.to_frame().loc["t1w1"], topic_space["t1w1"])
    sparse = topic_counts.ppmi()
    ((context, weight),) = sparse.contexts("t1w1", 1)
    assert sparse.to_frame(["T1w1"]).loc["t1w1", context] == weight


def test_notebook_display_escapes_words():
    page = cs.Space(["<script>"], [[0.5, 1]])._repr_html_()
    assert "&lt;script&gt;</bdi></td><td>0.500" in page
