import functools
import random

import compsem as cs
import pytest

VERB_SENTIMENTS = {"like": 3, "love": 4, "dislike": 1, "hate": 0}
SMALL_MODEL = {"dim": 12, "state_dim": 12, "epochs": 8, "patience": 8, "dropout": 0.1, "device": "cpu", "threads": 1}


def generate_review(rng):
    verb = rng.choice(list(VERB_SENTIMENTS))
    is_negated = rng.random() < 0.5
    label = VERB_SENTIMENTS[verb]
    phrase = f"({label} ({label} {verb}) (2 {rng.choice(['it', 'this', 'them'])}))"
    if is_negated:
        label = 1 if label > 2 else 3
        phrase = f"({label} (2 (2 do) (2 n't)) {phrase})"
    return cs.Tree.from_brackets(f"({label} (2 {rng.choice(['I', 'We'])}) {phrase})")


@pytest.fixture(scope="session")
def reviews():
    """Trees such as "I do n't like it", with a label from 0 to 4 at every node."""
    return [generate_review(random.Random(seed)) for seed in range(400)]


@pytest.fixture(scope="session")
def train_small():
    """`train_sentiment` with defaults that take about a second."""
    pytest.importorskip("torch")
    return functools.partial(cs.neural.train_sentiment, **SMALL_MODEL)


@pytest.fixture(scope="session")
def classifier(train_small, reviews):
    return train_small(reviews, rate=0.2)
