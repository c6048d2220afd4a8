"""Tokenization by a treebank's conventions."""

import pytest

pytest.importorskip("torch")
from compsem.neural.data.treebank_tokenizer import TreebankTokenizer


@pytest.mark.parametrize(
    ("treebank", "text", "expected"),
    [
        (
            "do n't Mr. `` good-bad",
            'Mr. X won’t see "so-so" (3.5), U.S. films...',
            "Mr. X wo n't see `` so-so '' ( 3.5 ) , U.S. films ...",
        ),
        ("don't it's \" - -", 'I don\'t see "so-so" films.', 'I don\'t see " so - so " films .'),
        ("no no no. n't", "I cannot say no.", "I can not say no ."),
    ],
)
def test_tokenize_follows_treebank_conventions(treebank, text, expected):
    assert TreebankTokenizer.from_words(treebank.split()).tokenize(text) == expected.split()
