"""Implied verbs."""

import compsem as cs
import pytest
from compsem import compose

CLAUSE = "1 {} _ NOUN _ _ 2 nsubj _ _\n2 {} _ VERB _ _ 0 root _ _\n3 {} _ ADV _ _ 2 advmod _ _\n\n"


@pytest.fixture
def counts(write_file):
    clauses = ["plane fly fast"] * 3 + ["plane land slowly"] * 5 + ["dog run fast"] * 6 + ["plane run well"] * 2
    path = write_file("clauses.conllu", "".join(CLAUSE.format(*clause.split()) for clause in clauses))
    return cs.count(path, cs.Dependency(), min_count=1)


def test_implied_verbs_matches_formula(counts):
    assert compose.implied_verbs(counts, "fast", "plane") == [("fly", "subject", 2 / 3), ("run", "subject", 1 / 3)]


def test_implied_verbs_derives_adverb_from_adjective(counts):
    assert compose.implied_verbs(counts, "slow", "plane")[0].verb == "land"


def test_implied_verbs_raises_without_common_verb(counts):
    with pytest.raises(cs.DataError, match="No verb"):
        compose.implied_verbs(counts, "slow", "dog")
