"""Synthetic corpora in which the context of `target` depends on known covariates."""

import compsem as cs
import numpy as np

TOPIC_SIZE = 12
PARTY_TOPIC = 0
YEAR_TOPIC = 1
TOPIC_NAMES = ["union", "modern", "farm", "ship", "court", "school"]


def write_sentence(rng, topic, center):
    words = [f"{TOPIC_NAMES[topic]}{letter}" for letter in rng.choice(list("abcdefghijkl"), TOPIC_SIZE)]
    return " ".join([*words[: TOPIC_SIZE // 2], center, *words[TOPIC_SIZE // 2 :]])


def simulate_speeches(seed, party_effect=0.0, speaker_count=40):
    """Return texts and their metadata.

    A quarter of the speakers are of the party Left, and speak later than the others. Speakers differ in their number
    of speeches and in their topics. The context of `target` depends on the year, and by `party_effect` on the party.
    """
    rng = np.random.default_rng(seed)
    texts = []
    metadata = {"speaker": [], "party": [], "year": []}
    for speaker in range(speaker_count):
        is_left = speaker < speaker_count // 4
        habits = rng.dirichlet(np.full(len(TOPIC_NAMES), 2.0))
        for _ in range(rng.integers(2, 10)):
            year = int(rng.integers(50)) + 50 * (rng.random() < (0.85 if is_left else 0.25))
            probabilities = 0.3 * habits
            probabilities[YEAR_TOPIC] += 0.4 * year / 100
            probabilities[PARTY_TOPIC] += party_effect * is_left
            probabilities[-1] += 1 - probabilities.sum()
            topics = rng.choice(len(TOPIC_NAMES), rng.integers(1, 6), p=probabilities)
            sentences = [write_sentence(rng, topic, "target") for topic in topics]
            sentences += [write_sentence(rng, rng.integers(len(TOPIC_NAMES)), "other") for _ in range(2)]
            texts.append(". ".join(sentences))
            for column, value in zip(
                metadata.values(), (f"s{speaker}", "Left" if is_left else "Right", 1900 + year), strict=True
            ):
                column.append(value)
    return texts, metadata


def simulate_corpus(seed, party_effect=0.0, speaker_count=40):
    texts, metadata = simulate_speeches(seed, party_effect, speaker_count)
    return cs.Corpus.from_texts(texts, metadata=metadata)


def simulate_placebo_corpus(seed, party_effect=0.3, rate=0.08):
    """Return speeches that differ by party, with `placebo` at random positions. The contexts of `other` do not."""
    texts, metadata = simulate_speeches(seed, party_effect)
    rng = np.random.default_rng(seed)
    word_lists = [[f"placebo {word}" if rng.random() < rate else word for word in text.split()] for text in texts]
    return cs.Corpus.from_texts(map(" ".join, word_lists), metadata=metadata)
