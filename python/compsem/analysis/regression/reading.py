"""Reading a corpus into one token array, with the metadata record of each document."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from compsem import _core
from compsem.analysis.targets import TokenArray
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import EncodedCorpus, start_reading
from compsem.corpus.readers.text_sources import TextSource
from compsem.corpus.summary import Summary
from compsem.errors import TokenLimitExceeded
from compsem.numerics.arrays import IndexArray
from compsem.runtime.memory_estimates import READING_THREAD_BYTES, REGRESSION_BYTES_PER_TOKEN
from compsem.runtime.resources import ResourceLimits

_SKIP_KNOWN_WORDS = 2**62  # makes `Encoder.drain_tokens` return no spellings


@dataclass(frozen=True)
class TokenizedCorpus:
    """A corpus in memory.

    Attributes:
        lexicon: All distinct words, with their counts.
        tokens: The token stream, of shape `(token_count,)`.
        lengths: The token count of each document, of shape `(document_count,)`.
        records: The metadata record of each document, of the same shape.
        summary: Statistics of what was read.
    """

    lexicon: _core.Lexicon
    tokens: TokenArray
    lengths: IndexArray
    records: IndexArray
    summary: Summary

    @cached_property
    def document_starts(self) -> IndexArray:
        """The stream position of each document's first token."""
        return np.cumsum(self.lengths) - self.lengths

    def find_documents(self, positions: IndexArray) -> IndexArray:
        """Return the document of each of the stream `positions`."""
        return np.searchsorted(self.document_starts, positions, "right") - 1

    def to_encoded(self) -> EncodedCorpus:
        """Copy the tokens into the form that counting takes."""
        stream = _core.TokenStream.from_array(self.tokens)
        return EncodedCorpus(self.lexicon, stream, self.lengths.astype(np.uint64), self.summary)


def read_corpus(corpus: Corpus, record_count: int, limits: ResourceLimits) -> TokenizedCorpus:
    """Read a corpus whose metadata has `record_count` rows.

    Raises:
        MemoryBudgetError: If its tokens do not fit in `limits`.
    """
    if corpus.has_whole_records:
        tokenized = _read_sources(corpus, [corpus.text_source], limits)
        if len(tokenized.lengths) == record_count:
            return replace(tokenized, records=np.arange(record_count))
        del tokenized
    # A record has several documents, or none if it is skipped, and only separate reads show how many.
    return _read_sources(corpus, [corpus.text_source.select([record]) for record in range(record_count)], limits)


def _read_sources(corpus: Corpus, text_sources: list[TextSource], limits: ResourceLimits) -> TokenizedCorpus:
    """Read `text_sources` in turn. The record of a document is the index of its source."""
    threads = limits.limit_threads(2 * READING_THREAD_BYTES).threads
    max_tokens = limits.get_available_bytes() // REGRESSION_BYTES_PER_TOKEN
    encoder = _core.Encoder(corpus.tokenizer, threads, max_tokens=max_tokens, record_lengths=True)
    token_chunks = []
    token_count = 0
    lengths: list[int] = []
    document_counts = []
    try:
        with start_reading(threads) as execution:
            for text_source in text_sources:
                list(text_source.feed(encoder, execution, pausing=False))
                _, token_chunk, source_lengths = encoder.drain_tokens(_SKIP_KNOWN_WORDS)
                token_chunks.append(token_chunk)
                token_count += len(token_chunk)
                lengths += source_lengths
                document_counts.append(len(source_lengths))
                if token_count > max_tokens:
                    raise TokenLimitExceeded
    except TokenLimitExceeded:
        limits.raise_memory_error(2 * limits.memory, "Holding the corpus", "select a part of it (--where)")
    lexicon, _, _, totals = encoder.finish()
    tokens = token_chunks[0] if len(token_chunks) == 1 else np.concatenate(token_chunks)
    records = np.repeat(np.arange(len(text_sources)), document_counts)
    return TokenizedCorpus(lexicon, tokens, np.array(lengths, np.int64), records, Summary(**totals))
