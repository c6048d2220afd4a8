"""Encoding of a corpus as word IDs, in one pass through the tokenizer."""

import itertools
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.readers.file_source import FileSource, reserve_window_memory
from compsem.corpus.readers.text_sources import TextSource
from compsem.corpus.summary import Summary
from compsem.corpus.tokenizer import UNLIMITED_TOKENS, WORD_ID_MASK, Tokenizer
from compsem.corpus.vocab import Vocab, VocabularyFilter
from compsem.errors import DataError, LexiconLimitExceeded, MemoryBudgetError, TokenLimitExceeded
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.memory_estimates import (
    PARQUET_READING_BYTES,
    READING_THREAD_BYTES,
    RESIDENT_CORPUS_BYTES_PER_TOKEN,
    compute_max_lexicon_bytes,
    estimate_lexicon_budget,
    estimate_token_count,
)
from compsem.runtime.resources import ResourceLimits, format_size
from compsem.runtime.threads import fit_thread_count
from compsem.storage.atomic_write import open_atomic
from compsem.storage.serialization import read_file, write_file_atomically
from compsem.storage.work_directory import WorkDirectory


@dataclass(frozen=True)
class EncodedCorpus:
    """The distinct words of a corpus, and its text as their IDs.

    Attributes:
        lexicon: All distinct words, with their counts.
        tokens: The word IDs, in memory or in a file.
        lengths: The token count of each document, of shape `(document_count,)`, if it was requested.
        summary: Statistics of what was read.
    """

    lexicon: _core.Lexicon
    tokens: _core.TokenStream
    lengths: NDArray[np.uint64]
    summary: Summary

    @classmethod
    def open(cls, path: Path) -> "EncodedCorpus":
        """Return the shard that `encode_to_file` wrote at `path`."""
        saved = read_file(path)
        summary = Summary(**saved.settings)
        tokens = _core.TokenStream(path.with_suffix(".tokens"), summary.tokens)
        return cls(Vocab.from_arrays(saved.arrays, "words").lexicon, tokens, saved.arrays["lengths"], summary)


def make_lexicon_memory_error(word_count: int, lexicon_bytes: int) -> MemoryBudgetError:
    """Return the error for a lexicon that exceeded its budget at `word_count` words and `lexicon_bytes` bytes."""
    return MemoryBudgetError(
        f"The table of distinct words must fit in memory, and the first {word_count:,} already take "
        f"{format_size(lexicon_bytes)}. Allow at least {format_size(estimate_lexicon_budget(lexicon_bytes))} "
        "(memory= or --memory)."
    )


def start_reading(threads: int) -> AbstractContextManager[ExecutionContext]:
    """Return an execution context with `threads` threads, whose progress bar counts the words read."""
    return start_execution(threads, "Reading", unit="words")


def _encode(
    text_source: TextSource,
    tokenizer: Tokenizer,
    execution: ExecutionContext,
    available_bytes: int,
    *,
    lengths: bool,
    max_tokens: int | None = None,
    token_path: Path | None = None,
) -> EncodedCorpus:
    text_source, available_bytes = reserve_window_memory(text_source, available_bytes)
    threads = fit_thread_count(execution.threads, available_bytes, READING_THREAD_BYTES)
    max_lexicon_bytes = compute_max_lexicon_bytes(available_bytes, max_tokens or 0, threads)
    encoder = _core.Encoder(
        tokenizer,
        threads,
        max_tokens=max_tokens,
        path=token_path,
        max_lexicon_bytes=max_lexicon_bytes,
        record_lengths=lengths,
    )
    try:
        for _ in text_source.feed(encoder, execution, pausing=False):
            pass
    except LexiconLimitExceeded as error:
        raise make_lexicon_memory_error(*error.args) from None
    lexicon, tokens, document_lengths, totals = encoder.finish()
    return EncodedCorpus(lexicon, tokens, document_lengths, Summary(**totals))


def _get_reading_budget(text_source: TextSource, limits: ResourceLimits) -> int:
    if isinstance(text_source, FileSource) and any(source.format == "parquet" for source in text_source.sources):
        limits.require_memory(PARQUET_READING_BYTES, "Reading Parquet")
    return limits.get_available_bytes()


def encode_corpus(
    text_source: TextSource,
    tokenizer: Tokenizer,
    limits: ResourceLimits,
    max_tokens: int | None = None,
    lengths: bool = False,
) -> EncodedCorpus:
    """Read a whole corpus.

    Args:
        text_source: The text.
        tokenizer: The tokenizer settings.
        limits: The threads and memory to use.
        max_tokens: Maximum number of tokens to keep in memory. With `None`, only the words are counted.
        lengths: Whether to record each document's length.

    Returns:
        The encoded corpus.

    Raises:
        TokenLimitExceeded: If the corpus has more than `max_tokens` tokens.
        MemoryBudgetError: If its distinct words do not fit in memory.
    """
    with start_reading(limits.threads) as execution:
        available_bytes = _get_reading_budget(text_source, limits)
        return _encode(text_source, tokenizer, execution, available_bytes, lengths=lengths, max_tokens=max_tokens)


def encode_in_memory(
    text_source: TextSource, tokenizer: Tokenizer, limits: ResourceLimits, bytes_per_token: int, lengths: bool
) -> EncodedCorpus | None:
    """Read a whole corpus into memory, if it fits.

    Args:
        text_source: The text.
        tokenizer: The tokenizer settings.
        limits: The threads and memory to use.
        bytes_per_token: The memory that the caller needs for each token.
        lengths: Whether to record each document's length.

    Returns:
        The encoded corpus, or `None` if its tokens do not fit.

    Raises:
        MemoryBudgetError: If its distinct words do not fit in memory.
    """
    _, available_bytes = reserve_window_memory(text_source, _get_reading_budget(text_source, limits))
    max_tokens = available_bytes // bytes_per_token
    if estimate_token_count(text_source.text_size) > max_tokens:
        return None
    try:
        return encode_corpus(text_source, tokenizer, limits, max_tokens, lengths)
    except TokenLimitExceeded:
        return None


@contextmanager
def encode_within_budget(
    text_source: TextSource, tokenizer: Tokenizer, limits: ResourceLimits
) -> Iterator[EncodedCorpus]:
    """Read a whole corpus, into a work file if its tokens would take more than a sixth of the available memory.

    Args:
        text_source: The text.
        tokenizer: The tokenizer settings.
        limits: The threads, memory and work directory to use.

    Yields:
        The encoded corpus, without document lengths. Its work file is removed on exit.

    Raises:
        MemoryBudgetError: If its distinct words do not fit in memory.
    """
    if encoded := encode_in_memory(text_source, tokenizer, limits, RESIDENT_CORPUS_BYTES_PER_TOKEN, lengths=False):
        yield encoded
        return
    with closing(WorkDirectory(limits.work_dir, "tokens")) as work_directory:
        token_path = work_directory.path / "tokens"
        with start_reading(limits.threads) as execution:
            available_bytes = limits.get_available_bytes()
            encoded = _encode(text_source, tokenizer, execution, available_bytes, lengths=False, token_path=token_path)
        yield encoded


def encode_to_file(
    tokenizer: Tokenizer,
    lengths: bool,
    execution: ExecutionContext,
    available_bytes: int,
    shard: tuple[TextSource, Path],
) -> None:
    """Encode one shard of a corpus into two files, as a task of an executor.

    Args:
        tokenizer: The tokenizer settings.
        lengths: Whether to record each document's length.
        execution: The task's threads and progress.
        available_bytes: The task's memory.
        shard: The text, and the path for `EncodedCorpus.open`. That file is written after the token file,
            so its existence shows that both are complete.
    """
    text_source, path = shard
    with open_atomic(path.with_suffix(".tokens")) as token_path:
        encoded = _encode(text_source, tokenizer, execution, available_bytes, lengths=lengths, token_path=token_path)
    arrays = {**Vocab(encoded.lexicon).to_arrays("words"), "lengths": encoded.lengths}
    write_file_atomically(path, "shard", encoded.summary.to_json(), arrays)


def iter_documents(text_source: TextSource, tokenizer: Tokenizer) -> Iterator[list[str]]:
    """Stream a corpus, a few megabytes at a time.

    Args:
        text_source: The text.
        tokenizer: The tokenizer settings.

    Yields:
        The words of each document, without the stop words.
    """
    encoder = _core.Encoder(tokenizer, 1, max_tokens=UNLIMITED_TOKENS, record_lengths=True)
    words: list[str] = []
    pending_tokens: list[str] = []  # a document may continue in the next batch
    batches = text_source.feed(encoder, ExecutionContext(1), pausing=True)
    for _ in itertools.chain(batches, [None]):  # one more iteration drains the last batch
        new_words, token_ids, lengths = encoder.drain_tokens(len(words))
        words += new_words
        pending_tokens += map(words.__getitem__, (token_ids & WORD_ID_MASK).tolist())
        start = 0
        for length in lengths:
            yield [word for word in pending_tokens[start : start + length] if word not in tokenizer.stop_words]
            start += length
        del pending_tokens[:start]
    *_, totals = encoder.finish()
    Summary(**totals).warn_of_skipped()


def check_not_empty(summary: Summary, text_source: TextSource) -> None:
    """Raise `DataError` if `summary` shows that `text_source` has no tokens."""
    if summary.tokens == 0:
        subject = os.path.basename(text_source.paths[0]) if len(text_source.paths) == 1 else "it"
        raise DataError(f"The corpus is empty: {subject} holds no words. Give files or texts that have some.")


def select_vocabulary(
    lexicon: _core.Lexicon, summary: Summary, vocabulary_filter: VocabularyFilter, text_source: TextSource
) -> tuple[Vocab, Summary]:
    """Select the vocabulary of an encoded corpus, and warn of skipped records.

    Args:
        lexicon: All words of the corpus.
        summary: Statistics of what was read.
        vocabulary_filter: The selection rule.
        text_source: The text, for error messages.

    Returns:
        The vocabulary, and `summary` with `types` and `out_of_vocabulary` set.

    Raises:
        DataError: If the corpus or the vocabulary is empty.
    """
    summary.warn_of_skipped()
    check_not_empty(summary, text_source)
    vocab = vocabulary_filter.apply(lexicon)
    out_of_vocabulary = summary.tokens - int(vocab.frequencies.sum())
    return vocab, replace(summary, types=len(lexicon), out_of_vocabulary=out_of_vocabulary)
