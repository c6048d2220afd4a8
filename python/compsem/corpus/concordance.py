"""Concordances: occurrences of words with the text around them."""

import bisect
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.tokenizer import Tokenizer
from compsem.runtime.progress import ProgressTask

_CONTEXT_CHARACTERS = 70  # on each side
_CONTEXT_CHUNKS = 30
# Text is split at whitespace, and in scripts without spaces also after each full stop and comma.
_CHUNK = re.compile(r"[^\s。、，]+[。、，]*")


class ConcordanceQuery(NamedTuple):
    """The occurrences to find.

    Attributes:
        word: The word or phrase, as the corpus's tokenizer spells it.
        near: A word that must occur in the same document.
        within: Maximum distance to `near`, in tokens.
        document: The index of the only document to search.
    """

    word: str
    near: str | None = None
    within: int | None = None
    document: int | None = None


class ConcordanceLine(NamedTuple):
    """One occurrence of a word.

    Attributes:
        document: The index of its document.
        left: The text before it.
        word: The word as it is written, with any adjacent punctuation.
        right: The text after it.
    """

    document: int
    left: str
    word: str
    right: str


class _ChunkedDocument(NamedTuple):
    document_index: int
    chunks: list[str]  # as written
    tokens: list[str]
    token_starts: Sequence[int]  # the index of each token's first word
    token_ends: Sequence[int]  # the index after its last word
    chunk_ends: Sequence[int]  # the index after each chunk's last word

    def build_line(self, position: int) -> ConcordanceLine:
        first = bisect.bisect_right(self.chunk_ends, self.token_starts[position])
        last = bisect.bisect_left(self.chunk_ends, self.token_ends[position])
        left = " ".join(self.chunks[max(first - _CONTEXT_CHUNKS, 0) : first])
        right = " ".join(self.chunks[last + 1 : last + 1 + _CONTEXT_CHUNKS])
        word = " ".join(self.chunks[first : last + 1])[: 2 * _CONTEXT_CHARACTERS]
        return ConcordanceLine(self.document_index, left[-_CONTEXT_CHARACTERS:], word, right[:_CONTEXT_CHARACTERS])


def _iter_candidate_documents(
    corpus: Corpus, queries: Sequence[ConcordanceQuery], progress: ProgressTask
) -> Iterator[_ChunkedDocument]:
    """Yield the documents that may match a query. A substring search avoids tokenizing the others."""
    words = {query.word for query in queries}
    if corpus.tokenizer.is_pretokenized:
        for index, tokens in enumerate(corpus):
            progress.advance(1)
            if not words.isdisjoint(tokens):
                ends = range(1, len(tokens) + 1)
                yield _ChunkedDocument(index, tokens, tokens, range(len(tokens)), ends, ends)
        return

    requested_documents = {query.document for query in queries}
    searches_all = None in requested_documents
    substrings = _select_substrings(words, corpus.tokenizer)
    for index, text in enumerate(corpus.texts()):
        progress.advance(1)
        if index in requested_documents or (searches_all and any(map(_fold_case(text).__contains__, substrings))):
            yield _locate_tokens(index, _CHUNK.findall(text), corpus.tokenizer)


def _fold_case(text: str) -> str:
    """Fold the case of `text`, and unify the dotted and dotless forms of i."""
    folded = text.casefold()
    return folded if folded.isascii() else folded.replace("i\u0307", "i").replace("ı", "i")


def _select_substrings(words: set[str], tokenizer: Tokenizer) -> set[str]:
    """Return strings of which the folded text of a document has at least one if the document has one of `words`."""
    if tokenizer.numbers == "mask" and _core.NUMBER_TOKEN in words:
        return {""}
    substrings = {max(re.split(r"[\W_]", _fold_case(word)), key=len) for word in words}
    if not all(map(str.isascii, substrings)):
        substrings.add("&")  # a character reference may spell a letter
    return substrings | {unicodedata.normalize("NFD", substring) for substring in substrings}


def _locate_tokens(document_index: int, chunks: list[str], tokenizer: Tokenizer) -> _ChunkedDocument:
    """Join phrases and drop stop words. Few tokens are quoted, so a token's chunks are looked up on demand."""
    words, word_counts = tokenizer.split_texts(chunks)
    chunk_ends = list(itertools.accumulate(word_counts))
    tokens, starts = tokenizer.substitute(words)
    ends = [*starts[1:], len(words)]
    if tokenizer.stop_words:
        is_retained = [token not in tokenizer.stop_words for token in tokens]
        tokens = list(itertools.compress(tokens, is_retained))
        starts = list(itertools.compress(starts, is_retained))
        ends = list(itertools.compress(ends, is_retained))
    return _ChunkedDocument(document_index, chunks, tokens, starts, ends, chunk_ends)


def _iter_matches(query: ConcordanceQuery, positions_by_word: dict[str, list[int]]) -> Iterator[int]:
    """Yield the token positions in one document that match `query`."""
    positions = positions_by_word.get(query.word, [])
    if query.near is None:
        yield from positions
        return
    near_positions = positions_by_word.get(query.near, [])
    for position in positions:
        index = bisect.bisect_left(near_positions, position)
        closest_positions = near_positions[max(index - 1, 0) : index + 2]
        distances = [abs(other - position) for other in closest_positions if other != position]
        if distances and (not query.within or min(distances) <= query.within):
            yield position


def find_concordances(
    corpus: Corpus, queries: Sequence[ConcordanceQuery], max_lines: int
) -> dict[ConcordanceQuery, list[ConcordanceLine]]:
    """Find the first occurrences that match each query. Reading stops once every query has `max_lines`.

    Args:
        corpus: The corpus to search.
        queries: The queries.
        max_lines: Maximum number of lines per query.

    Returns:
        The lines of each query, in corpus order.
    """
    lines_by_query: dict[ConcordanceQuery, list[ConcordanceLine]] = {query: [] for query in queries}
    query_words = {word for query in queries for word in (query.word, query.near)}
    with ProgressTask("Searching", unit="documents") as progress:
        for document in _iter_candidate_documents(corpus, queries, progress):
            positions_by_word: dict[str, list[int]] = {}
            for position, token in enumerate(document.tokens):
                if token in query_words:
                    positions_by_word.setdefault(token, []).append(position)
            for query, lines in lines_by_query.items():
                if query.document in (None, document.document_index):
                    matches = itertools.islice(_iter_matches(query, positions_by_word), max_lines - len(lines))
                    lines += map(document.build_line, matches)
            if all(len(lines) == max_lines for lines in lines_by_query.values()):
                break
    return lines_by_query
