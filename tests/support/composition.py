"""A small random space and phrases over it, for tests of composition."""

import itertools

import compsem as cs
import numpy as np

DIM = 4
WORDS = [f"w{number}" for number in range(40)]
_VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), DIM))
SPACE = cs.Space(WORDS, _VECTORS)
NON_NEGATIVE_SPACE = cs.Space(WORDS, np.abs(_VECTORS))
PAIRS = list(itertools.product(WORDS[:3], WORDS[3:33]))
TRIPLES = list(itertools.product(WORDS[2:12], WORDS[:2], WORDS[12:22]))


def make_random_vectors(phrases):
    return dict(zip(phrases, np.abs(np.random.default_rng(1).normal(size=(len(phrases), DIM))), strict=True))
