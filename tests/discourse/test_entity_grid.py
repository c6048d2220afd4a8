"""Coherence."""

import compsem as cs
import pytest
from compsem.discourse import RhetoricalParser, coherence
from compsem.discourse.coherence_training import train_coherence

pytestmark = pytest.mark.usefixtures("english")

TEXT = "Ann bought a red car. The car was fast. She drove the car to Leeds. Bananas grow in Peru."


def test_coherence_finds_unrelated_sentence():
    result = coherence(TEXT)
    assert result.weakest.after.text == "Bananas grow in Peru."
    assert result.grid()[1] == ("a red car", "OSO-")


def test_coherence_prefers_connected_text():
    assert coherence(TEXT).score > coherence("Ann bought a car. Bananas grow in Peru. It snowed. Taxes are high.").score


def test_coherence_rejects_single_sentence():
    with pytest.raises(cs.DataError, match="fewer than two"):
        coherence("One.")


def test_train_coherence_learns_sentence_order():
    parser = train_coherence(RhetoricalParser.open("fast"), cs.parse([TEXT] * 12), threads=1)
    assert parser.coherence_classifier.example_count == 2 * 12 * 3
    assert coherence(TEXT, model=parser).score > 0.5
