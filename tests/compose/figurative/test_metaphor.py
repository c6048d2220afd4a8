"""Metaphorical functions and the metaphor classifier."""

import compsem as cs
import numpy as np
import pytest
from compsem import compose
from support.composition import DIM, PAIRS, SPACE, WORDS, make_random_vectors


def test_metaphors_recovers_mapping_labels_and_paraphrase():
    rng = np.random.default_rng(4)
    literal_matrices = dict(zip(WORDS[:3], rng.normal(size=(3, DIM, DIM)), strict=True))
    mapping = rng.normal(size=(DIM, DIM))
    literal_matrices["w2"] = mapping @ literal_matrices["w0"]
    labels = {(adjective, noun): adjective != "w2" and int(noun[1:]) % 2 == 0 for adjective, noun in PAIRS}
    observed = {}
    for (adjective, noun), is_metaphorical in labels.items():
        literal_vector = literal_matrices[adjective] @ SPACE[noun]
        observed[adjective, noun] = mapping @ literal_vector if is_metaphorical else literal_vector

    model = compose.Metaphors(SPACE, normalize=False).fit(observed, labels)
    np.testing.assert_allclose(model.mapping, mapping, atol=0.05)
    assert [score > 0 for score in model.identify(observed).values()] == list(labels.values())
    paraphrase, cosine = model.paraphrases("w0 w39")[0]
    assert paraphrase == "w2 w39"
    assert cosine == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(model.compose("w2 w39"), mapping @ literal_matrices["w2"] @ SPACE["w39"], atol=0.1)


def test_metaphors_requires_both_labels():
    with pytest.raises(cs.DataError, match="labeled literal"):
        compose.Metaphors(SPACE).fit(make_random_vectors(PAIRS), {PAIRS[0]: True})


def label_cross_topic_phrases(word_numbers):
    labels = {}
    for topic in range(8):
        for other_topic in (topic, (topic + 3) % 8):
            for number in word_numbers:
                labels[f"t{topic}w{number}", f"t{other_topic}w{number + 1}"] = topic != other_topic
    return labels


def test_metaphor_classifier_detects_cross_topic_phrases(topic_space, tmp_path):
    training_labels = label_cross_topic_phrases(range(10)) | {("t1w1", "unicorn"): True}
    classifier = compose.MetaphorClassifier(topic_space).fit(training_labels)
    classifier.save(tmp_path / "model")
    test_labels = label_cross_topic_phrases(range(12, 16))
    assert (cs.load(tmp_path / "model").probabilities(test_labels) > 0.5).tolist() == list(test_labels.values())
    assert classifier.settings["facts"]["unknown"] == 1
