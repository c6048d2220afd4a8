import compsem as cs
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer


@pytest.mark.parametrize("ngram_range", [(1, 2), (2, 3)])
def test_ngram_range_matches_scikit_learn(topics, ngram_range):
    options = {"ngram_range": ngram_range, "stop_words": ["the"]}
    vectorizer = cs.Vectorizer(**options)
    peer = TfidfVectorizer(**options)
    training_rows = vectorizer.fit_transform(topics[:100])
    peer_training_rows = peer.fit_transform(topics[:100])
    order = np.argsort(vectorizer.get_feature_names_out())
    assert vectorizer.get_feature_names_out()[order].tolist() == peer.get_feature_names_out().tolist()
    np.testing.assert_allclose(training_rows.toarray()[:, order], peer_training_rows.toarray(), atol=1e-6)
    texts = [text.upper() for text in topics[90:120]]
    np.testing.assert_allclose(
        vectorizer.transform(texts).toarray()[:, order], peer.transform(texts).toarray(), atol=1e-6
    )


def test_embedding_method_uses_a_space_or_its_file(topics, topic_space, tmp_path):
    topic_space.save(tmp_path / "space")
    for space in (topic_space, tmp_path / "space"):
        vectorizer = clone(cs.Vectorizer(method="embedding", space=space))
        np.testing.assert_array_equal(vectorizer.fit_transform(iter(topics[:5])), topic_space.embed_texts(topics[:5]))
        assert vectorizer.get_feature_names_out()[-1] == "embedding15"


def test_embedding_method_builds_a_space_with_subwords(topics):
    vectors = cs.Vectorizer(8, method="embedding").fit(topics[:500]).transform(["t1w99"])
    assert vectors.shape == (1, 8)
    assert vectors.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "bert"}, "method must be"),
        ({"ngram_range": 2}, "a pair"),
        ({"ngram_range": (2, 1)}, "at least 2"),
        ({"method": "embedding", "ngram_range": (1, 2)}, "no effect"),
        ({"space": "wiki.space"}, "needs method"),
    ],
)
def test_vectorizer_rejects_invalid_parameters(options, message):
    with pytest.raises(cs.UsageError, match=message):
        cs.Vectorizer(**options).fit(["red fox"])
