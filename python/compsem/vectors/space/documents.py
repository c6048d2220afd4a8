"""Spaces from term-document counts: tf-idf, and latent semantic analysis (Deerwester et al. 1990)."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import encode_corpus
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.storage.serialization import SavedFile
from compsem.vectors.pipeline_config import ContextKind, PipelineConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.passages import Passages, SearchResults
from compsem.vectors.space.projection import Projection, compute_dimension_scales
from compsem.vectors.space.search import NeighborIndex
from compsem.vectors.space.space import Space
from compsem.vectors.space.text_embedder import as_text_corpus
from compsem.vectors.token_streams import TokenSampling, compute_document_offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array

logger = logging.getLogger("compsem")

_UNLIMITED = 2**62


class DocumentSpace(Space):
    """A space of terms that also holds its documents, and can embed new text among them.

    `Counts.tfidf` and `compsem.build(method="lsa")` return one.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["red fox", "red hen", "grey owl"])
        >>> space = cs.build(corpus, method="tfidf", min_count=1)
        >>> [name for name, cosine in space.search("an owl", 1)]
        ['2']
    """

    _has_documents = True

    @cached_property
    def documents(self) -> Space:
        """The documents as a space, whose `words` are their names. After SVD its vectors are `V * S ** power`."""
        assert self.columns is not None
        provenance = replace(self.provenance, limits=None)
        term_vectors = self.index.vectors
        if isinstance(term_vectors, BlockSparseMatrix):
            weights = _transpose_matrix(term_vectors)
            return Space.from_components(self.columns, weights, Projection(self.vocab), provenance)
        assert self.projection.basis is not None
        assert self.singular_values is not None
        vectors = self.projection.basis * compute_dimension_scales(self.singular_values, self.projection.power)
        return Space.from_components(self.columns, vectors, Projection(), provenance)

    def fold_in(self, texts: str | Iterable[Any] | Corpus, *, threads: int | None = None) -> "Float32Array | csr_array":
        """Compute the vectors that new documents would have in `documents`, with the idf of the original corpus.

        Unknown words are dropped and logged.

        Args:
            texts: One string, an iterable of strings or token lists, or a corpus.
            threads: Number of threads. By default that of the step that built this space.

        Returns:
            An array of shape `(documents.dim,)` for one string. Otherwise a matrix with a row for each text, which
            is SciPy CSR in a sparse space. A text with no known word gets a row of zeros.

        Raises:
            DataError: If `texts` is one string and none of its words has a nonzero weight.
        """
        if not isinstance(texts, str):
            corpus = texts if isinstance(texts, Corpus) else Corpus.from_texts(texts)
            vectors = self._embed_corpus(corpus, threads)
            return vectors.to_scipy().copy() if isinstance(vectors, BlockSparseMatrix) else vectors
        vector: Float32Array = NeighborIndex(self._embed_corpus(Corpus.from_texts([texts]), threads)).get_rows([0])[0]
        if not vector.any():
            raise DataError(
                f"No word of {texts!r:.80} has a nonzero weight in this space: each is unknown, or in every document."
            )
        return vector

    def search(
        self,
        query: str | Iterable[str],
        k: int = 10,
        *,
        metric: str = "cosine",
        corpus: Corpus | Iterable[Any] | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Any:
        """Find the documents nearest to a text.

        Args:
            query: One text, or a list of texts.
            k: Maximum number of documents per text.
            metric: `"cosine"`, or `"euclidean"` to rank by distance and return distances.
            corpus: The documents to search and to quote, which are folded in. It is usually the corpus that this
                space was built from, whose text a space does not hold.
            threads: Number of threads. By default that of the step that built this space.
            memory: Limit for the whole process while `corpus` is read. By default that of the same step.

        Returns:
            A list of `(name, score)` pairs, nearest first, or one such list per text. With `corpus`, each list has
            hits with `text`, `score` and `metadata` in place of pairs.

        Raises:
            DataError: If no word of a text has a nonzero weight.
        """
        texts = [query] if isinstance(query, str) else query
        vectors = [self.fold_in(text) for text in texts]
        if corpus is None:
            rankings = self.documents.neighbors(vectors, k, metric=metric, threads=threads)
        else:
            limits = self.provenance.resolve_limits(threads, memory)
            rankings = self._search_corpus(as_text_corpus(corpus), vectors, k, metric, limits)
        return rankings[0] if isinstance(query, str) else rankings

    def _search_corpus(
        self, corpus: Corpus, query_vectors: list[Any], k: int, metric: str, limits: ResourceLimits
    ) -> list[SearchResults]:
        corpus = corpus.with_settings(self.tokenizer, self.settings)
        passages = Passages.read(corpus, limits)
        if len(passages) == 0:
            raise DataError("The corpus is empty: it holds no documents to search. Give files or texts that have some.")
        vectors = self._embed_corpus(passages.as_corpus(corpus), limits.threads)
        names = Vocab(map(str, range(len(passages))))
        documents = Space.from_components(names, vectors, Projection(), Provenance())
        return [
            passages.build_results([int(name) for name, _ in ranking], [score for _, score in ranking])
            for ranking in documents.neighbors(query_vectors, k, metric=metric, threads=limits.threads)
        ]

    def _embed_corpus(self, corpus: Corpus, threads: int | None) -> Float32Array | BlockSparseMatrix:
        corpus = corpus.with_settings(self.tokenizer, self.settings)
        limits = self.provenance.resolve_limits(threads)
        execution = ExecutionContext(limits.threads)
        assert self.projection.weighting
        weights = self.projection.weighting.weight_new_columns(execution, self._count_terms(corpus, limits))
        document_weights = _transpose_matrix(BlockSparseMatrix([weights]))
        term_vectors = self.index.vectors
        if isinstance(term_vectors, BlockSparseMatrix) or self.singular_values is None:
            return document_weights
        if self.projection.unrefined_vectors is not None:
            term_vectors = self.projection.unrefined_vectors
        scales = compute_dimension_scales(self.singular_values, -1)
        return document_weights.multiply_dense(execution, term_vectors) * scales

    def _count_terms(self, corpus: Corpus, limits: ResourceLimits) -> CsrBlock:
        """Count this space's words in each document, as a block of shape `(len(self), document_count)`."""
        corpus.require_unit("Document vectors")
        encoded = encode_corpus(corpus.text_source, corpus.tokenizer, limits, _UNLIMITED, lengths=True)
        encoded.summary.warn_of_skipped()
        token_count = encoded.summary.tokens
        stream = _core.TokenRange(encoded.tokens, self.vocab.find_indices(encoded.lexicon), 0, 0, token_count)
        sampling = TokenSampling([stream], np.ones(len(self)), seed=0, keep_gaps=True)
        execution = ExecutionContext(limits.threads)
        rows = _core.RowSource.from_documents(execution, sampling, len(self), compute_document_offsets(encoded.lengths))
        if rows.token_count < token_count:
            logger.info(
                "%d of the %d new tokens are outside the vocabulary.", token_count - rows.token_count, token_count
            )
        return CsrBlock(*rows.compute_block(execution, 0, len(self), _UNLIMITED))


def get_space_class(config: PipelineConfig) -> type[Space]:
    """Return `DocumentSpace` for tf-idf of any counts and for raw counts by document, and otherwise `Space`."""
    if config.weighting is None:
        return Space
    is_raw_term_document = config.weighting.kind == "none" and config.context_kind == ContextKind.DOCUMENT
    return DocumentSpace if config.weighting.is_tfidf or is_raw_term_document else Space


def load_space(saved: SavedFile) -> Space:
    """Restore a saved space as the class that its settings call for."""
    config = PipelineConfig.from_json(saved.settings["settings"])
    return get_space_class(config).from_saved(saved)


def _transpose_matrix(matrix: BlockSparseMatrix) -> BlockSparseMatrix:
    transposed = matrix.to_scipy().T.tocsr()
    indptr = transposed.indptr.astype(np.int64)
    indices = transposed.indices.astype(np.uint32)
    return BlockSparseMatrix([CsrBlock(indptr, indices, transposed.data, matrix.shape[0])])
