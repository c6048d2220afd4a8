"""Short training texts that are cut from annotated documents."""

import compsem as cs
import pytest
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.training.excerpts import iter_excerpts, iter_it_sentences

pytestmark = pytest.mark.usefixtures("english")
TEXT = "The rain fell. Ann came home. She slept. The wind rose. A door shut. The lamp died. She woke, and it was dark."


def find_span(word, start=0):
    offset = TEXT.index(word, start)
    return offset, offset + len(word)


@pytest.fixture(scope="module")
def annotated():
    chain = [find_span("Ann"), find_span("She"), find_span("She", TEXT.index("lamp"))]
    return AnnotatedDocument("story", TEXT, chains=[chain], pleonastic={find_span("it")}), TokenTable(cs.parse(TEXT))


def test_iter_excerpts_keeps_only_pronouns_with_their_antecedents(annotated):
    (excerpt,) = iter_excerpts(*annotated)
    assert excerpt.text == "Ann came home. She slept."
    assert [[excerpt.text[start:end] for start, end in chain] for chain in excerpt.chains] == [["Ann", "She"]]


def test_iter_it_sentences_shifts_pleonastic_spans(annotated):
    (sentence,) = iter_it_sentences(*annotated)
    assert sentence.text == "She woke, and it was dark."
    assert sentence.pleonastic == {(14, 16)}
