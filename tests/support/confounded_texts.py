"""Synthetic speeches in which the party is confounded with the year, and each speaker has habits.

Each target has two senses, which are two topics of context words. `t3w7` is word 7 of topic 3.
"""

import compsem as cs
import numpy as np

TOPIC_COUNT = 6
CONFOUNDED = ["drift0", "drift1", "drift2"]  # their sense depends on the year
STABLE = ["stable0", "stable1"]
PLANTED = "planted"  # its sense can depend on the party
TARGETS = [*CONFOUNDED, *STABLE, PLANTED]

_TOPIC_WORDS = np.array([[f"t{topic}w{word}" for word in range(10)] for topic in range(TOPIC_COUNT)], object)
_SIDE_LENGTH = 5
_USES_PER_TARGET = 2  # in each speech


def generate_speeches(seed, speaker_counts=(15, 35), party_effect=0.0, speeches_per_speaker=4):
    """Generate a corpus with the columns `party`, `year` and `speaker`. Party b tends to speak later than party a."""
    rng = np.random.default_rng(seed)
    speakers = np.repeat(np.arange(sum(speaker_counts)), speeches_per_speaker)
    is_second_party = speakers >= speaker_counts[0]
    career_centers = rng.normal(0, 12, sum(speaker_counts))[speakers] + 20 * is_second_party
    years = np.round(1950 + career_centers + rng.normal(0, 8, len(speakers))).astype(int)

    # The probability of the second sense, of shape (speech_count, target_count).
    probabilities = 0.4 + rng.uniform(-0.12, 0.12, (sum(speaker_counts), len(TARGETS)))[speakers]
    probabilities[:, : len(CONFOUNDED)] += ((years - 1955) / 80)[:, None]
    probabilities[:, -1] += party_effect * is_second_party
    targets = np.tile(np.arange(len(TARGETS)), _USES_PER_TARGET)
    has_second_sense = rng.random((len(speakers), len(targets))) < probabilities[:, targets]
    topics = (targets + has_second_sense * (TOPIC_COUNT // 2)) % TOPIC_COUNT

    shape = (*topics.shape, 2 * _SIDE_LENGTH + 1)
    is_off_topic = rng.random(shape) < 0.3
    word_topics = np.where(is_off_topic, rng.integers(TOPIC_COUNT, size=shape), topics[..., None])
    words = _TOPIC_WORDS[word_topics, rng.integers(_TOPIC_WORDS.shape[1], size=shape)]
    words[:, :, _SIDE_LENGTH] = np.array(TARGETS, object)[targets]
    metadata = {
        "party": np.where(is_second_party, "b", "a").tolist(),
        "year": years.tolist(),
        "speaker": speakers.tolist(),
    }
    return cs.Corpus.from_texts([" ".join(speech.ravel()) for speech in words], metadata=metadata)


def create_topic_space():
    """Create context vectors that are the same for every simulated corpus."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(TOPIC_COUNT, 1, 16)) + 0.7 * rng.normal(size=(*_TOPIC_WORDS.shape, 16))
    return cs.Space(_TOPIC_WORDS.ravel().tolist(), vectors.reshape(-1, 16))
