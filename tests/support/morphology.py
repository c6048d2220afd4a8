"""A small space of stems with suffixes, whose vectors are a stem's plus a suffix's plus noise."""

import functools

import compsem as cs
import numpy as np

DIM = 40  # more than one panel
SUFFIXES = ["", "s", "ed", "ing", "er", "able"]
_generator = np.random.default_rng(0)
STEMS = ["".join(_generator.choice(list("bcdfghklmnprtvwzaiou"), 6)) for _ in range(60)]
_stem_vectors = _generator.normal(size=(len(STEMS), DIM))
_suffix_vectors = 0.4 * _generator.normal(size=(len(SUFFIXES), DIM))
TRUE_VECTORS = {
    stem + suffix: stem_vector + suffix_vector
    for stem, stem_vector in zip(STEMS, _stem_vectors, strict=True)
    for suffix, suffix_vector in zip(SUFFIXES, _suffix_vectors, strict=True)
}
HELD_OUT_WORDS = [stem + "ing" for stem in STEMS[:10]]


@functools.cache
def make_plain_space():
    words = [word for word in TRUE_VECTORS if word not in HELD_OUT_WORDS]
    noise = 0.7 * np.random.default_rng(1).normal(size=(len(words), DIM))
    return cs.Space(words, np.array([TRUE_VECTORS[word] for word in words]) + noise)


@functools.cache
def make_subword_space():
    return make_plain_space().fit_subwords(threads=1)
