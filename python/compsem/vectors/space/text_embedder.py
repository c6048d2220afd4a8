"""Vectors of texts: the normalized sum of the distinct words' whitened vectors, weighted by their information."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.tokenizer import Tokenizer
from compsem.corpus.vocab import Vocab, build_lexicon
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.memory_estimates import EMBEDDING_BUFFER_BYTES, FLOAT32_BYTES, estimate_embedding_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import limit_blas_threads, map_threads
from compsem.storage.serialization import is_memory_mapped
from compsem.vectors.pipeline_config import PipelineConfig
from compsem.vectors.space.bags import BagBatch, BagReader
from compsem.vectors.space.frequencies import estimate_frequencies
from compsem.vectors.space.subwords import Subwords
from compsem.vectors.space.whitening import Whitening, compute_information

_BLOCK_ROWS = 256
_RARE_WORD_SAMPLE_SIZE = 1000


def as_text_corpus(texts: Iterable[Any] | Corpus) -> Corpus:
    """Return a corpus unchanged, and wrap strings or token lists. A missing value in a pandas column is empty text."""
    if isinstance(texts, Corpus):
        return texts
    if hasattr(texts, "fillna") and np.ndim(texts) == 1:  # type: ignore[arg-type]
        texts = texts.astype(object).fillna("").tolist()  # type: ignore[union-attr]
    return Corpus.from_texts(texts)


def apply_space_tokenizer(corpus: Corpus, tokenizer: Tokenizer, config: PipelineConfig) -> Corpus:
    """Return `corpus` with the `tokenizer` of a space whose corpus was read with `config`."""
    if config.documents is None and tokenizer.split == "whitespace":
        # Imported vectors have only a tokenizer for single words, which would leave punctuation attached.
        tokenizer = Tokenizer(lowercase=False)
    return corpus.with_settings(tokenizer, {"lemmas": bool(config.lemmas), "tags": bool(config.tags)})


@dataclass(frozen=True)
class EmbeddedBatch:
    """Consecutive texts with their vectors.

    Attributes:
        texts: The words of the texts.
        vectors: Unit or zero rows, of shape `(text_count, dim)`.
        inferred_count: Number of tokens outside the vocabulary that got a vector from subwords.
    """

    texts: BagBatch
    vectors: Float32Array
    inferred_count: int


class TextEmbedder:
    """Embeds texts in a dense space. Word vectors are whitened when they are first needed, and then cached.

    Args:
        vocab: The words.
        vectors: Their vectors, of shape `(len(vocab), dim)`.
        subwords: Infers the vectors of other words. Without it they are skipped.
        config: How the space's corpus was read.
        whitening: A saved result of `Whitening.fit`.
    """

    def __init__(
        self,
        vocab: Vocab,
        vectors: Float32Array,
        subwords: Subwords | None,
        config: PipelineConfig,
        whitening: Whitening | None = None,
    ) -> None:
        frequencies = estimate_frequencies(vocab)
        self.vocab = vocab
        self.vectors = vectors
        self.subwords = subwords
        self.config = config
        self.whitening = whitening or Whitening.fit(vectors, frequencies)
        self._information = compute_information(frequencies, frequencies.sum())
        self._unknown_information = compute_information(np.zeros(1), frequencies.sum())[0]
        self._table = np.zeros(vectors.shape, np.float32)  # takes memory only where it is written
        self._norms = np.full(len(vocab), np.nan, np.float32)  # of the rows of `_table`; NaN until a row is written

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.vocab, self.vectors, self.subwords, self.config, self.whitening)

    @property
    def dim(self) -> int:
        """Number of dimensions."""
        return int(self.vectors.shape[1])

    def get_word_vectors(self, indices: IndexArray) -> Float32Array:
        """Return the terms that the words at `indices` add to a text's sum, of shape `(len(indices), dim)`."""
        self._cache_words(indices, 1)
        return self._table[indices]

    def get_lexical_weights(self, columns: NDArray[np.integer[Any]]) -> Float32Array:
        """Return the weight of each column of a bag in the lexical cosine, which is the norm of its term."""
        is_known = columns < len(self.vocab)
        known_columns = columns[is_known]
        self._cache_words(known_columns, 1)
        weights = np.full(len(columns), self._unknown_weight, np.float32)
        weights[is_known] = self._norms[known_columns]
        return weights

    def prepare_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with the space's tokenizer. What one document is does not change."""
        return apply_space_tokenizer(corpus, self.vocab.tokenizer, self.config)

    def iter_batches(self, corpus: Corpus, limits: ResourceLimits) -> Iterator[EmbeddedBatch]:
        """Embed the documents of `corpus` in order, in batches of bounded size.

        Raises:
            DataError: If a record is invalid.
            MemoryBudgetError: If the word vectors, the distinct words or one document do not fit in memory.
        """
        corpus = self.prepare_corpus(corpus)
        limits.require_memory(self._estimate_bytes(corpus), "Embedding texts", "use a space with fewer words")
        reader = BagReader(self.vocab, corpus.tokenizer, limits)
        with start_execution(1, "Embedding", unit="words") as execution:
            for batch in reader.iter_batches(corpus, execution):
                unknown_bytes = FLOAT32_BYTES * self.dim * len(np.unique(batch.unknown_tokens))
                if self.subwords is not None and unknown_bytes > EMBEDDING_BUFFER_BYTES:
                    limits.require_memory(unknown_bytes, "Inferring unknown words", "read smaller documents")
                yield self._embed_batch(batch, limits.threads)

    def embed_query(self, query: str) -> EmbeddedBatch:
        """Embed one short text, without progress or memory checks."""
        corpus = self.prepare_corpus(Corpus.from_texts([query]))
        (batch,) = BagReader(self.vocab, corpus.tokenizer, None).iter_batches(corpus, ExecutionContext(1))
        return self._embed_batch(batch, 1)

    def _estimate_bytes(self, corpus: Corpus) -> int:
        """Estimate what a pass adds to the process. A short text touches only a few rows of each table."""
        tables = [self.vectors] if self.subwords is None else [self.vectors, self.subwords.vectors]
        uncached_bytes = FLOAT32_BYTES * self.dim * int(np.isnan(self._norms).sum())
        table_bytes = uncached_bytes + sum(table.nbytes for table in tables if is_memory_mapped(table))
        return estimate_embedding_bytes(table_bytes, corpus.text_source.text_size, self.dim)

    @cached_property
    def _unknown_weight(self) -> float:
        """The same for every unknown word, so that an index needs no subwords to match one."""
        rare_rows = np.argsort(self._information, kind="stable")[-_RARE_WORD_SAMPLE_SIZE:]
        self._cache_words(rare_rows, 1)
        whitened_norms = self._norms[rare_rows] / self._information[rare_rows]
        return float(np.median(whitened_norms) * self._unknown_information) or 1.0

    def _cache_words(self, indices: NDArray[np.integer[Any]], threads: int) -> None:
        missing_rows = np.unique(indices[np.isnan(self._norms[indices])])

        def cache_block(block: slice) -> None:
            rows = missing_rows[block]
            terms = self.whitening.transform_vectors(self.vectors[rows]) * self._information[rows, None]
            self._table[rows] = terms
            self._norms[rows] = np.linalg.norm(terms, axis=1)

        _run_blocks(cache_block, len(missing_rows), threads)

    def _infer_terms(self, words: list[str], threads: int) -> Float32Array:
        terms = np.empty((len(words), self.dim), np.float32)

        def infer_block(block: slice) -> None:
            assert self.subwords is not None
            directions = self.subwords.predict_directions(ExecutionContext(1), build_lexicon(words[block]))
            terms[block] = self.whitening.transform_vectors(directions) * self._unknown_information

        _run_blocks(infer_block, len(words), threads)
        return terms

    def _embed_batch(self, batch: BagBatch, threads: int) -> EmbeddedBatch:
        word_count = len(self.vocab)
        columns = batch.bags.indices.copy()
        is_unknown = columns >= word_count
        self._cache_words(columns[~is_unknown], threads)
        if self.subwords is None:
            unknown_terms = np.zeros((1, self.dim), np.float32)
            columns[is_unknown] = word_count
            inferred_count = 0
        else:
            unknown_columns, token_counts = np.unique(batch.unknown_tokens, return_counts=True)
            words = [batch.unknown_words[column - word_count] for column in unknown_columns.tolist()]
            unknown_terms = self._infer_terms(words, threads)
            columns[is_unknown] = word_count + np.searchsorted(unknown_columns, columns[is_unknown])
            inferred_count = int(token_counts[unknown_terms.any(axis=1)].sum())
        bags = batch.bags._replace(indices=columns, column_count=word_count + len(unknown_terms))
        vectors = np.empty((bags.row_count, self.dim), np.float32)
        _core.multiply_rows(ExecutionContext(threads), bags, (self._table, unknown_terms), True, vectors)
        return EmbeddedBatch(batch, vectors, inferred_count)


def _run_blocks(function: Callable[[slice], None], row_count: int, threads: int) -> None:
    """Call `function` on each block of `_BLOCK_ROWS` rows, with one BLAS thread per call."""
    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, row_count, _BLOCK_ROWS)]
    if blocks:
        with limit_blas_threads(1):
            list(map_threads(function, blocks, min(threads, len(blocks))))
