"""Topic segmentation."""

import random

import compsem as cs
import pytest
from compsem.discourse import topics as split_topics


@pytest.fixture(params=["dense", "sparse"])
def space(request, topic_counts, topic_space):
    return topic_space if request.param == "dense" else topic_counts.ppmi()


@pytest.fixture
def segments():
    rng = random.Random(0)

    def generate_sentence(topic):
        return " ".join(f"t{topic}w{rng.randrange(40)}" for _ in range(8)) + "."

    return [" ".join(generate_sentence(topic) for _ in range(length)) for topic, length in [(1, 12), (5, 20), (2, 9)]]


def test_topics_recovers_segments(space, segments):
    topics = split_topics(" ".join(segments), space)
    assert [topic.text for topic in topics] == segments
    assert [topic.words[0][:2] for topic in topics] == ["t1", "t5", "t2"]


def test_topics_returns_requested_count(space, segments):
    assert len(split_topics(" ".join(segments), space, count=2)) == 2


def test_topics_handles_tiny_texts(space):
    assert split_topics(" ", space) == []
    assert len(split_topics("t1w1", space)) == 1


def test_pk_matches_definition():
    assert cs.evaluate.pk([0, 4], [0, 4], 8) == 0
    assert cs.evaluate.pk([0, 4], [0], 8) == pytest.approx(2 / 6)
