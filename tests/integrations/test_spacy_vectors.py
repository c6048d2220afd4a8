import compsem as cs
import numpy as np
import pytest
import spacy


def test_spacy_vectors_round_trip(topic_space, tmp_path):
    cs.to_spacy(topic_space, spacy.blank("en")).to_disk(tmp_path / "pipeline")
    nlp = spacy.load(tmp_path / "pipeline")
    np.testing.assert_array_equal(nlp("The")[0].vector, topic_space["the"])
    restored = cs.from_spacy(nlp)
    assert restored.words == topic_space.words
    np.testing.assert_array_equal(restored.vectors, topic_space.vectors)
    with pytest.raises(cs.DataError, match="vectors"):
        cs.from_spacy(spacy.blank("en"))
