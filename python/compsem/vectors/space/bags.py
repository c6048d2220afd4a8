"""Streaming conversion of a corpus to bags of distinct words, over a space's vocabulary and its unknown words."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import make_lexicon_memory_error
from compsem.corpus.readers.text_sources import TextSource
from compsem.corpus.summary import Summary
from compsem.corpus.tokenizer import UNLIMITED_TOKENS, WORD_ID_MASK, Tokenizer
from compsem.corpus.vocab import UNKNOWN_ID, Vocab
from compsem.errors import LexiconLimitExceeded
from compsem.numerics.arrays import IndexArray
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import (
    BAG_BATCH_TEXTS,
    BAG_BATCH_TOKENS,
    BAG_BYTES_PER_TOKEN,
    compute_max_bag_lexicon_bytes,
)
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.csr_block import CsrBlock

_STOP_WORD = UNKNOWN_ID  # the column of a token that the core skips


@dataclass(frozen=True)
class BagBatch:
    """Consecutive texts. A column is a vocabulary index, or `len(vocab)` plus an index into `unknown_words`.

    Attributes:
        bags: A binary row for each text, whose columns are in order of first occurrence.
        unknown_words: The words outside the vocabulary that have been read so far. The list grows with later batches.
        unknown_tokens: The column of each token of those words in this batch.
        token_counts: Number of tokens in each text, without stop words.
        unknown_counts: How many of those are outside the vocabulary.
        records: For each text, the index of its row in the corpus's metadata.
    """

    bags: CsrBlock
    unknown_words: list[str]
    unknown_tokens: NDArray[np.uint32]
    token_counts: IndexArray
    unknown_counts: IndexArray
    records: IndexArray


def iter_record_sources(corpus: Corpus) -> Iterator[tuple[int | None, TextSource]]:
    """Yield each file with its record index, or the whole text with `None` if each document is a record."""
    if corpus.has_whole_records:
        yield None, corpus.text_source
        return
    for record in range(len(corpus.text_source.paths)):
        yield record, corpus.text_source.select([record])


@dataclass
class _ColumnMap:
    """The column of each word of the encoder's lexicon."""

    vocab: Vocab
    folds_case: bool
    columns: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))
    unknown_words: list[str] = field(default_factory=list)
    _unknown_columns: dict[str, int] = field(default_factory=dict)

    def add_words(self, words: list[str]) -> None:
        if words:
            self.columns = np.append(self.columns, np.fromiter(map(self._find_column, words), np.uint32, len(words)))

    def _find_column(self, word: str) -> int:
        index = self.vocab.lexicon.get_id(word)
        if index is None and self.folds_case:
            word = word.lower()
            index = self.vocab.lexicon.get_id(word)
        if index is not None:
            return index
        if word in self.vocab.tokenizer.stop_words:
            return _STOP_WORD
        if word not in self._unknown_columns:
            self._unknown_columns[word] = len(self.vocab) + len(self.unknown_words)
            self.unknown_words.append(word)
        return self._unknown_columns[word]


class BagReader:
    """Reads one corpus in batches of bounded size.

    Args:
        vocab: The space's words. Its stop words are skipped.
        tokenizer: The tokenizer that the text is read with.
        limits: The memory budget. `None` skips the checks, which take longer than a short query.
    """

    def __init__(self, vocab: Vocab, tokenizer: Tokenizer, limits: ResourceLimits | None) -> None:
        max_bytes = UNLIMITED_TOKENS if limits is None else compute_max_bag_lexicon_bytes(limits.get_available_bytes())
        self._limits = limits
        self._encoder = _core.Encoder(
            tokenizer, 1, max_tokens=UNLIMITED_TOKENS, max_lexicon_bytes=max_bytes, record_lengths=True
        )
        self._column_map = _ColumnMap(vocab, folds_case=vocab.tokenizer.lowercase and not tokenizer.lowercase)
        self._text_count = 0
        # What is read but not yet in a batch. The last tokens may belong to a text whose length is not yet known.
        self._token_chunks: list[NDArray[np.uint32]] = []
        self._token_count = 0
        self._lengths: list[int] = []
        self._records: list[int] = []

    def iter_batches(self, corpus: Corpus, execution: ExecutionContext) -> Iterator[BagBatch]:
        """Yield the documents of `corpus` in order, with the empty ones. Progress advances by one per token.

        Raises:
            DataError: If a record is invalid.
            MemoryBudgetError: If the distinct words, or the tokens of one document, do not fit in memory.
        """
        try:
            for record, text_source in iter_record_sources(corpus):
                # One more iteration drains the last block.
                for _ in itertools.chain(text_source.feed(self._encoder, execution, pausing=True), [None]):
                    self._drain_encoder(record)
                    if len(self._lengths) >= BAG_BATCH_TEXTS or self._token_count >= BAG_BATCH_TOKENS:
                        yield from self._flush_texts()
        except LexiconLimitExceeded as error:
            raise make_lexicon_memory_error(*error.args) from None
        yield from self._flush_texts()
        *_, totals = self._encoder.finish()
        Summary(**totals).warn_of_skipped()

    def _drain_encoder(self, record: int | None) -> None:
        new_words, tokens, lengths = self._encoder.drain_tokens(len(self._column_map.columns))
        self._column_map.add_words(new_words)
        self._token_chunks.append(self._column_map.columns[tokens & WORD_ID_MASK])
        self._token_count += len(tokens)
        self._lengths += lengths
        text_indices = range(self._text_count, self._text_count + len(lengths))
        self._records += text_indices if record is None else [record] * len(lengths)
        self._text_count = text_indices.stop
        if self._limits is not None and self._token_count > 4 * BAG_BATCH_TOKENS:
            required_bytes = BAG_BYTES_PER_TOKEN * self._token_count
            self._limits.require_memory(required_bytes, "A long document", "read smaller ones (documents)")

    def _flush_texts(self) -> Iterator[BagBatch]:
        if not self._lengths:
            return
        tokens = np.concatenate(self._token_chunks)
        offsets = np.cumsum([0, *self._lengths])
        records = np.array(self._records, np.int64)
        self._token_chunks = [tokens[offsets[-1] :].copy()]
        self._token_count = len(self._token_chunks[0])
        self._lengths = []
        self._records = []
        for start in range(0, len(records), BAG_BATCH_TEXTS):
            bounds = offsets[start : start + BAG_BATCH_TEXTS + 1]
            batch_tokens = tokens[bounds[0] : bounds[-1]]
            yield self._build_batch(batch_tokens, bounds - bounds[0], records[start : start + BAG_BATCH_TEXTS])

    def _build_batch(self, tokens: NDArray[np.uint32], offsets: IndexArray, records: IndexArray) -> BagBatch:
        word_count = len(self._column_map.vocab)
        unknown_words = self._column_map.unknown_words
        lengths = np.diff(offsets)
        outside_positions = np.flatnonzero(tokens >= word_count)
        unknown_positions = outside_positions[tokens[outside_positions] != _STOP_WORD]
        unknown_counts = np.diff(np.searchsorted(unknown_positions, offsets))
        stop_word_counts = np.diff(np.searchsorted(outside_positions, offsets)) - unknown_counts
        return BagBatch(
            bags=CsrBlock(*_core.build_bags(tokens, lengths, word_count + len(unknown_words))),
            unknown_words=unknown_words,
            unknown_tokens=tokens[unknown_positions],
            token_counts=lengths - stop_word_counts,
            unknown_counts=unknown_counts,
            records=records,
        )
