"""A few seeded mutations for every fuzz target."""

import random

import pytest
from support import fuzz
from support.mutation import mutate_bytes

MUTATION_COUNT = 150


@pytest.mark.parametrize("name", fuzz.READERS)
def test_reader_accepts_its_samples(name, tmp_path):
    for sample in fuzz.READERS[name].make_samples():
        assert fuzz.is_accepted(name, sample, tmp_path)


@pytest.mark.parametrize("name", fuzz.READERS)
def test_reader_accepts_some_mutations_and_cleanly_rejects_others(name, tmp_path):
    samples = fuzz.READERS[name].make_samples()
    rng = random.Random(name)
    verdicts = {fuzz.is_accepted(name, mutate_bytes(rng.choice(samples), rng), tmp_path) for _ in range(MUTATION_COUNT)}
    assert verdicts == {True, False}
