"""Exact nearest-neighbor and analogy search over dense or sparse vectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import compute_row_dots
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.block_matrix import BlockSparseMatrix

NO_INDEX = -1  # marks an unknown word or an absent result

# Building the quantized index takes about as long as this many single queries.
_QUERIES_BEFORE_QUANTIZING = 15
_BATCH_CELLS = 1 << 24  # cosines in memory at once
_MIN_BATCH_SIZE = 32
_WORDS_PER_QUESTION = 3  # the core takes this many score rows and excluded indices per query, as an analogy needs
_MAX_QUESTIONS_PER_WORD = 100


class SearchResult(NamedTuple):
    """The best rows for each query, best first.

    Attributes:
        indices: Row indices of shape `(query_count, k)`, padded with `NO_INDEX`.
        scores: Their scores, of the same shape.
    """

    indices: IndexArray
    scores: Float32Array


class NeighborIndex:
    """Vectors with their cached norms. A zero row has no direction, so no search returns it.

    Args:
        vectors: Dense or sparse matrix of shape `(row_count, dim)`. It is not copied.
    """

    def __init__(self, vectors: Float32Array | BlockSparseMatrix) -> None:
        self.vectors = vectors
        self._single_query_count = 0

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return NeighborIndex, (self.vectors,)

    @cached_property
    def norms(self) -> Float32Array:
        """The read-only L2 norm of each row, of shape `(row_count,)`."""
        norms: Float32Array
        if isinstance(self.vectors, BlockSparseMatrix):
            norms = np.sqrt(self.vectors.compute_squared_norms()).astype(np.float32)
        else:
            norms = np.sqrt(compute_row_dots(self.vectors, self.vectors))
        norms.flags.writeable = False
        return norms

    @cached_property
    def _inverse_norms(self) -> Float32Array:
        """NaN for a zero row, which the ranking skips."""
        return np.divide(1, self.norms, out=np.full(len(self.norms), np.nan, np.float32), where=self.norms > 0)

    @cached_property
    def _quantized_index(self) -> _core.QuantizedIndex:
        assert isinstance(self.vectors, np.ndarray)
        return _core.QuantizedIndex(ExecutionContext(1), self.vectors, self.norms)

    def get_rows(self, indices: Sequence[int] | IndexArray) -> Float32Array:
        """Return a dense copy of the selected rows, of shape `(len(indices), dim)`."""
        if isinstance(self.vectors, BlockSparseMatrix):
            return self.vectors.get_dense_rows(indices)
        return self.vectors[np.asarray(indices, np.int64)]

    def get_unit_rows(self, indices: IndexArray) -> Float32Array:
        """Return the selected rows scaled to unit norm. A zero row becomes NaN."""
        return self.get_rows(indices) * self._inverse_norms[indices, None]

    def compute_pair_cosines(self, first_indices: IndexArray, second_indices: IndexArray) -> Float64Array:
        """Compute the cosine of each pair of rows in float64, as an array of shape `(len(first_indices),)`."""
        batch_size = max(1, _BATCH_CELLS // 4 // self.vectors.shape[1])
        cosines = np.empty(len(first_indices))
        for start in range(0, len(first_indices), batch_size):
            batch = slice(start, start + batch_size)
            first = self.get_rows(first_indices[batch]).astype(np.float64)
            second = self.get_rows(second_indices[batch]).astype(np.float64)
            norm_products = np.sqrt((first * first).sum(1) * (second * second).sum(1))
            cosines[batch] = compute_row_dots(first, second) / norm_products
        return cosines.clip(-1, 1)

    def compute_cosine_matrix(self, row_indices: IndexArray, column_indices: IndexArray) -> Float32Array:
        """Compute the cosines of all pairs of nonzero rows, of shape `(len(row_indices), len(column_indices))`."""
        if isinstance(self.vectors, BlockSparseMatrix):
            rows = self.vectors.select_rows(row_indices).to_scipy()
            columns = self.vectors.select_rows(column_indices).to_scipy()
            cosines: Float32Array = (rows @ columns.T).toarray()
        else:
            cosines = self.get_rows(row_indices) @ self.get_rows(column_indices).T
        cosines *= self._inverse_norms[row_indices, None]
        cosines *= self._inverse_norms[column_indices]
        return cosines.clip(-1, 1, out=cosines)

    def find_neighbors(
        self, execution: ExecutionContext, queries: Float32Array | IndexArray, k: int, limit: int, metric: str
    ) -> SearchResult:
        """Find the nearest rows to each query.

        Args:
            execution: Threads, and progress that advances by one per query.
            queries: Vectors of shape `(query_count, dim)`, or row indices of shape `(query_count,)`.
                A row is excluded from its own results.
            k: Number of results per query.
            limit: Search only the first `limit` rows.
            metric: `"cosine"` or `"euclidean"`.

        Returns:
            The rows with their cosines or distances.
        """
        search_batch = self._search_by_distance if metric == "euclidean" else self._search_by_cosine
        result = _allocate_result(len(queries), k)
        batch_size = self._choose_batch_size(limit)
        for start in range(0, len(queries), batch_size):
            batch = slice(start, start + batch_size)
            batch_queries: NDArray[Any] = queries[batch]
            excluded = _allocate_exclusions(len(batch_queries))
            if batch_queries.ndim == 1:
                excluded[:, 0] = batch_queries
                batch_queries = self.get_rows(batch_queries)
            batch_result = search_batch(execution, batch_queries, excluded, k, limit)
            result.indices[batch] = batch_result.indices
            result.scores[batch] = batch_result.scores
        return result

    def solve_analogies(
        self, execution: ExecutionContext, questions: IndexArray, method: str, k: int, limit: int
    ) -> SearchResult:
        """Find the best answers to analogy questions, excluding each question's three words.

        Questions have many words in common, so each word's cosines are computed once per batch and then combined.

        Args:
            execution: Threads, and progress that advances by one per question.
            questions: Row indices (a, b, c), of shape `(question_count, 3)`.
            method: `"add"` for 3CosAdd, or `"mul"` for 3CosMul.
            k: Number of answers per question.
            limit: Search only the first `limit` rows.

        Returns:
            The answers with their scores.
        """
        result = _allocate_result(len(questions), k)
        max_word_count = self._choose_batch_size(limit)
        start = 0
        while start < len(questions):
            batch = slice(start, start + _count_batch_questions(questions[start:], max_word_count))
            words, score_rows = np.unique(questions[batch], return_inverse=True)
            score_rows = score_rows.reshape(-1, _WORDS_PER_QUESTION)
            cosines = self._compute_cosines(execution, self.get_unit_rows(words), limit)
            batch_result = _rank_questions(execution, cosines, score_rows, questions[batch], method, k)
            result.indices[batch] = batch_result.indices
            result.scores[batch] = batch_result.scores
            start = batch.stop
        return result

    def _choose_batch_size(self, limit: int) -> int:
        return max(_BATCH_CELLS // max(limit, self.vectors.shape[1]), _MIN_BATCH_SIZE)

    def _compute_dots(self, execution: ExecutionContext, queries: Float32Array, limit: int) -> Float32Array:
        """Compute the products with the first `limit` rows, of shape `(query_count, limit)`."""
        if isinstance(self.vectors, BlockSparseMatrix):
            products = self.vectors.multiply_dense(ExecutionContext(execution.threads), queries.T)
            return np.ascontiguousarray(products[:limit].T)
        dots: Float32Array = queries @ self.vectors[:limit].T
        return dots

    def _compute_cosines(self, execution: ExecutionContext, unit_queries: Float32Array, limit: int) -> Float32Array:
        cosines = self._compute_dots(execution, unit_queries, limit)
        cosines *= self._inverse_norms[:limit]
        return cosines

    def _search_by_cosine(
        self, execution: ExecutionContext, queries: Float32Array, excluded: IndexArray, k: int, limit: int
    ) -> SearchResult:
        query_norms = np.linalg.norm(queries.astype(np.float64), axis=1, keepdims=True)
        unit_queries = (queries / query_norms).astype(np.float32)
        is_single_query = len(queries) == 1
        if is_single_query:
            self._single_query_count += 1
        is_dense = isinstance(self.vectors, np.ndarray)
        if is_single_query and is_dense and self._single_query_count > _QUERIES_BEFORE_QUANTIZING:
            result = self._search_quantized(execution, unit_queries, int(excluded[0, 0]), k, limit)
        else:
            result = _select_top_k(execution, self._compute_cosines(execution, unit_queries, limit), excluded, k)
        return SearchResult(result.indices, result.scores.clip(-1, 1))

    def _search_quantized(
        self, execution: ExecutionContext, unit_query: Float32Array, excluded_index: int, k: int, limit: int
    ) -> SearchResult:
        """Rank only the rows that the quantized index cannot rule out, for one query of shape `(1, dim)`."""
        candidates = self._quantized_index.find_candidates(
            ExecutionContext(execution.threads), unit_query[0], k + 1, limit
        )
        candidates = candidates[candidates != excluded_index]
        cosines = np.einsum("qd,rd->qr", unit_query, self.get_rows(candidates)) * self._inverse_norms[candidates]
        result = _select_top_k(execution, cosines, _allocate_exclusions(1), k)
        # `NO_INDEX` is -1, so it selects the appended element and maps to itself.
        return SearchResult(np.append(candidates, NO_INDEX)[result.indices], result.scores)

    def _search_by_distance(
        self, execution: ExecutionContext, queries: Float32Array, excluded: IndexArray, k: int, limit: int
    ) -> SearchResult:
        # Maximizing q·v - |v|²/2 minimizes |q - v|.
        scores = self._compute_dots(execution, queries, limit)
        scores -= np.where(self.norms > 0, np.square(self.norms) / 2, np.nan)[:limit]
        indices = _select_top_k(execution, scores, excluded, k).indices
        # A small distance derived from the products would be mostly rounding error, so it is recomputed.
        distances = np.empty(indices.shape, np.float32)
        for query_index, query in enumerate(queries):
            distances[query_index] = np.linalg.norm(self.get_rows(indices[query_index].clip(0)) - query, axis=1)
        order = np.argsort(np.where(indices == NO_INDEX, np.inf, distances), axis=1, kind="stable")
        return SearchResult(np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1))


def select_top_scores(scores: Float32Array, k: int) -> SearchResult:
    """Select the `k` highest of one-dimensional `scores` other than NaN. The result's arrays have shape `(k,)`."""
    result = _select_top_k(ExecutionContext(1), scores[None], _allocate_exclusions(1), k)
    return SearchResult(result.indices[0], result.scores[0])


def _allocate_result(query_count: int, k: int) -> SearchResult:
    return SearchResult(np.empty((query_count, k), np.int64), np.empty((query_count, k), np.float32))


def _allocate_exclusions(query_count: int) -> IndexArray:
    return np.full((query_count, _WORDS_PER_QUESTION), NO_INDEX)


def _count_batch_questions(questions: IndexArray, max_word_count: int) -> int:
    """Count the leading questions that together have at most `max_word_count` distinct words."""
    max_question_count = _MAX_QUESTIONS_PER_WORD * max_word_count
    _, first_positions = np.unique(questions[:max_question_count], return_index=True)
    if len(first_positions) <= max_word_count:
        return max_question_count
    return int(np.sort(first_positions)[max_word_count]) // _WORDS_PER_QUESTION


def _select_top_k(execution: ExecutionContext, scores: Float32Array, excluded: IndexArray, k: int) -> SearchResult:
    """Select the `k` highest entries in each row of `scores`."""
    score_rows = np.repeat(np.arange(len(scores)), _WORDS_PER_QUESTION).reshape(-1, _WORDS_PER_QUESTION)
    return _rank_questions(execution, scores, score_rows, excluded, "cosine", k)


def _rank_questions(
    execution: ExecutionContext,
    scores: Float32Array,
    score_rows: IndexArray,
    excluded: IndexArray,
    objective: str,
    k: int,
) -> SearchResult:
    """Combine each question's three `score_rows` of `scores` by `objective`, and select the `k` highest entries."""
    excluded = np.ascontiguousarray(excluded)
    indices, top_scores = _core.find_top_k(
        ExecutionContext(execution.threads), scores, score_rows, excluded, objective, k
    )
    execution.progress.advance(len(score_rows))
    return SearchResult(indices.reshape(-1, k), top_scores.reshape(-1, k))
