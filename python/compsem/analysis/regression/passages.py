"""The text around an occurrence, as the corpus has it."""

import bisect
import itertools
import re
from typing import Any, NamedTuple

from compsem.corpus.corpus import Corpus
from compsem.corpus.tokenizer import Tokenizer
from compsem.errors import DataError

_CONTEXT_CHARACTERS = 120  # on each side
_CONTEXT_TOKENS = 20  # on each side, in a corpus without running text
_PARTIAL_FIRST_WORD = re.compile(r"^\S{0,30}\s+")
_PARTIAL_LAST_WORD = re.compile(r"\s+\S{0,30}$")


class Passage(NamedTuple):
    """An occurrence of a regression's word.

    Attributes:
        text: The occurrence with the text around it.
        cosine: The cosine of its vector with the predicted vector.
        document: The index of its document in the corpus.
        metadata: The metadata of that document.
    """

    text: str
    cosine: float
    document: int
    metadata: dict[str, Any]


def read_passage_text(corpus: Corpus, record: int, record_offset: int, position: int) -> str:
    """Read the text around the token at `position` in document `record_offset` of a record.

    Raises:
        DataError: If the record no longer has that document.
    """
    record_corpus = corpus.select([record])
    # `position` counts the stop words.
    token_corpus = record_corpus.with_tokenizer(corpus.tokenizer.without_stop_words())
    documents = iter(token_corpus) if corpus.tokenizer.is_pretokenized else record_corpus.texts()
    document = next(itertools.islice(documents, record_offset, None), None)
    if document is None:
        raise DataError("The corpus has changed since the regression. Run the regression again.")
    if isinstance(document, str):
        return _cut_text(document, _find_character_offset(document, position, corpus.tokenizer))
    return " ".join(document[max(position - _CONTEXT_TOKENS, 0) : position + 1 + _CONTEXT_TOKENS])


def _find_character_offset(text: str, position: int, tokenizer: Tokenizer) -> int:
    """Find where the token at `position` starts, by bisection over the token counts of the text's prefixes."""

    def count_tokens(prefix_length: int) -> int:
        return sum(tokenizer.encode([text[:prefix_length]])[2])

    return bisect.bisect_right(range(len(text)), position, key=count_tokens) - 1


def _cut_text(text: str, offset: int) -> str:
    left = text[max(offset - _CONTEXT_CHARACTERS, 0) : offset]
    right = text[offset : offset + _CONTEXT_CHARACTERS]
    if offset > _CONTEXT_CHARACTERS:
        left = "…" + _PARTIAL_FIRST_WORD.sub("", left)
    if offset + _CONTEXT_CHARACTERS < len(text):
        right = _PARTIAL_LAST_WORD.sub("", right) + "…"
    return " ".join((left + right).split())
