"""The pairwise baseline and its explanations, on a fixed parse."""

import compsem as cs
import pytest
from compsem.discourse import resolve

FERGUSON = """\
1 Niall Niall PROPN NNP _ 2 compound _ NE=B-PERSON
2 Ferguson Ferguson PROPN NNP _ 4 nsubj _ NE=I-PERSON
3 is be AUX VBZ _ 4 cop _ _
4 prolific prolific ADJ JJ _ 0 root _ _

1 Stephen Stephen PROPN NNP _ 2 compound _ NE=B-PERSON
2 Moss Moss PROPN NNP _ 3 nsubj _ NE=I-PERSON
3 hated hate VERB VBD _ 0 root _ _
4 him he PRON PRP _ 3 obj _ _
5 until until SCONJ IN _ 7 mark _ _
6 he he PRON PRP _ 7 nsubj _ _
7 spent spend VERB VBD _ 3 advcl _ _
8 an a DET DT _ 9 det _ _
9 hour hour NOUN NN _ 7 obj _ _
"""


@pytest.fixture
def links(write_file):
    (document,) = cs.read_conllu(write_file("fixed.conllu", FERGUSON))
    return {link.pronoun.text: link for link in resolve(document, model="pairwise", explain=True).pronouns}


@pytest.fixture
def candidates(links):
    return {
        (pronoun, candidate.mention.text): candidate for pronoun, link in links.items() for candidate in link.candidates
    }


def test_explain_reports_pairwise_features(candidates):
    features = {
        (pronoun, text): list(candidate.features.values())
        for (pronoun, text), candidate in candidates.items()
        if text != "an hour"
    }
    assert features == {
        ("him", "Niall Ferguson"): [False, True, True, False, 1, "subject", False, "proper"],
        ("him", "Stephen Moss"): [False, True, True, True, 0, "subject", False, "proper"],
        ("him", "he"): [True, True, True, False, 0, "subject", False, "pronoun"],
        ("he", "Niall Ferguson"): [False, True, True, False, 1, "subject", True, "proper"],
        ("he", "Stephen Moss"): [False, True, True, False, 0, "subject", True, "proper"],
        ("he", "him"): [False, True, True, False, 0, "object", False, "pronoun"],
    }


def test_explain_reports_violated_constraints(candidates):
    assert candidates["him", "Stephen Moss"].ruled_out == "binding"
    assert candidates["he", "an hour"].ruled_out == "animacy"


def test_pairwise_links_object_to_previous_subject(links):
    assert links["him"].antecedent.text == "Niall Ferguson"


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="the pairwise baseline selects Niall Ferguson")
def test_pairwise_links_subject_to_main_clause_subject(links):
    assert links["he"].antecedent.text == "Stephen Moss"
