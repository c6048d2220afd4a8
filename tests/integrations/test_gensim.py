import compsem as cs
import numpy as np
import pytest


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove"])
def test_vector_files_round_trip_through_gensim(tmp_path, format):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
    space = cs.Space([f"wörd{row}" for row in range(9000)], np.random.default_rng(0).standard_normal((9000, 50)))
    binary = format.endswith("binary")
    header = format != "glove"
    cs.export(space, tmp_path / "ours", format)
    keyed_vectors = KeyedVectors.load_word2vec_format(str(tmp_path / "ours"), binary=binary, no_header=not header)
    keyed_vectors.save_word2vec_format(str(tmp_path / "theirs"), binary=binary, write_header=header)
    restored = cs.read_vectors(tmp_path / "theirs")
    assert keyed_vectors.index_to_key == space.words
    assert restored.words == space.words
    np.testing.assert_array_equal(keyed_vectors.vectors, space.vectors)
    np.testing.assert_array_equal(restored.vectors, space.vectors)


def test_keyed_vectors_round_trip(topic_space):
    pytest.importorskip("gensim")
    keyed_vectors = cs.to_gensim(topic_space)
    assert [word for word, _ in keyed_vectors.most_similar("t3w3")] == [
        word for word, _ in topic_space.neighbors("t3w3")
    ]
    restored = cs.from_gensim(keyed_vectors)
    assert restored.vocab == topic_space.vocab
    np.testing.assert_array_equal(restored.vectors, topic_space.vectors)
