"""`KeyedVectors`: lookup and similarity queries, which do not depend on how the vectors were produced."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from compsem.corpus.tokenizer import Tokenizer
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.threads import limit_blas_threads, resolve_thread_count
from compsem.runtime.validation import check_choice, check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.vectors.space.search import NO_INDEX, NeighborIndex, SearchResult

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ranking = list[tuple[str, float]]
Operand = str | Iterable[str] | ArrayLike

_SIGNS = {"positive": 1, "negative": -1}
_MIN_COMBINED_NORM = 1e-6


def copy_finite_array(name: str, values: Any) -> Float32Array:
    """Copy the argument `name`, an array-like or SciPy matrix, to a C-contiguous float32 array.

    Raises:
        UsageError: If `values` is not an array of numbers.
        DataError: If a value is NaN or infinite in float32.
    """
    try:
        with np.errstate(over="ignore"):
            array = np.array(values.toarray() if hasattr(values, "toarray") else values, np.float32, order="C")
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be an array of numbers, not {values!r:.60}.") from None
    if not np.isfinite(array).all():
        raise DataError(f"{name} must hold only finite numbers, but has NaN or infinite values.")
    return array


def _is_word_list(query: Any) -> bool:
    is_flat = isinstance(query, list) or (getattr(query, "ndim", 0) == 1 and not hasattr(query, "toarray"))
    return is_flat and len(query) > 0 and all(isinstance(word, str) for word in query)


def _list_signed_terms(positive: Any, negative: Any) -> list[tuple[str, Any]]:
    """Pair each word or vector with the name of its parameter. One word or vector stands for a list of it."""
    terms = []
    for name, argument in zip(_SIGNS, (positive, negative), strict=True):
        is_vector = isinstance(argument, np.ndarray) and argument.ndim == 1 and argument.dtype.kind == "f"
        is_single = is_vector or isinstance(argument, str) or not isinstance(argument, Iterable)
        terms += [(name, term) for term in ([argument] if is_single else argument) if term is not None]
    return terms


class KeyedVectors:
    """The read-only mapping from words to vectors on which `Space` builds.

    Attributes:
        vocab: The words, in row order.
        index: The vectors, with their search structures.
    """

    vocab: Vocab
    index: NeighborIndex

    @property
    def words(self) -> list[str]:
        """The words, in the order of the rows of `vectors`."""
        return self.vocab.words

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokenizer that normalizes queries."""
        return self.vocab.tokenizer

    @property
    def dim(self) -> int:
        """Number of dimensions."""
        return int(self.index.vectors.shape[1])

    @property
    def is_sparse(self) -> bool:
        """Whether the vectors are stored as a sparse matrix."""
        return isinstance(self.index.vectors, BlockSparseMatrix)

    @cached_property
    def vectors(self) -> "Float32Array | csr_array":
        """A read-only float32 array of shape `(len(words), dim)`, or SciPy CSR in a sparse space."""
        matrix = self.index.vectors
        return matrix.to_scipy() if isinstance(matrix, BlockSparseMatrix) else matrix

    def __len__(self) -> int:
        return len(self.vocab)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocab)

    def __contains__(self, word: object) -> bool:
        return word in self.vocab

    def __getitem__(self, words: str | Iterable[str]) -> Float32Array:
        """Return a copy of one word's vector, of shape `(dim,)`, or of several, of shape `(len(words), dim)`."""
        if isinstance(words, str) or not isinstance(words, Iterable):
            return self[[words]].reshape(-1)
        return self.index.get_rows([self.vocab.index(word) for word in words])

    @overload
    def neighbors(
        self, query: str, k: int = 10, *, metric: str = "cosine", top: int | None = None, threads: int | None = None
    ) -> Ranking: ...
    @overload
    def neighbors(
        self,
        query: Any = None,
        k: int = 10,
        *,
        positive: Iterable[Any] = (),
        negative: Iterable[Any] = (),
        metric: str = "cosine",
        top: int | None = None,
        threads: int | None = None,
    ) -> Any: ...

    def neighbors(
        self,
        query: Any = None,
        k: int = 10,
        *,
        positive: Iterable[Any] = (),
        negative: Iterable[Any] = (),
        metric: str = "cosine",
        top: int | None = None,
        threads: int | None = None,
    ) -> Any:
        """Find the nearest neighbors of one query or a batch of queries. A batch is much faster than a loop.

        Args:
            query: A word, a vector of shape `(dim,)`, a list of words, or an array of shape `(query_count, dim)`.
            k: Maximum number of neighbors per query. A query word is excluded from its own results.
            positive: In place of `query`, words or vectors whose unit vectors are added to form one query, as in
                gensim's `most_similar`. The words are excluded from the results.
            negative: Words or vectors whose unit vectors are subtracted from that query, and which are excluded too.
            metric: `"cosine"`, or `"euclidean"` to rank by distance and return distances.
            top: Search only the first `top` vocabulary entries. `None` searches all entries.
            threads: Number of threads. `None` uses all cores.

        Returns:
            A list of `(word, score)` pairs, nearest first, or one such list per query for a batch.

        Raises:
            UnknownWordError: If a query word is not in the vocabulary.
            DataError: If a query's vector is zero or not finite.
            UsageError: If a vector does not have `dim` values, or both `query` and `positive` or `negative` are set.

        Examples:
            >>> import compsem as cs
            >>> space = cs.Space(["oak", "elm", "cod"], [[1, 0], [2, 0], [0, 1]])
            >>> space.neighbors("oak", 2)
            [('elm', 1.0), ('cod', 0.0)]
            >>> [word for word, _ in space.neighbors(positive=["oak"], negative=["cod"])]
            ['elm']
        """
        terms = _list_signed_terms(positive, negative)
        if terms:
            if query is not None or metric != "cosine":
                raise UsageError('positive and negative replace query, and need metric="cosine". Omit the others.')
            return self._find_combined_neighbors(terms, check_integer("k", k), top, threads)
        queries, is_batch = self._resolve_queries(query)
        limit = self._resolve_search_limit(top)
        metric = check_choice("metric", metric, ("cosine", "euclidean"))
        k = min(check_integer("k", k), limit)
        with (
            limit_blas_threads(threads),
            start_execution(resolve_thread_count(threads), "Searching", len(queries)) as execution,
        ):
            rankings = self._build_rankings(self.index.find_neighbors(execution, queries, k, limit, metric))
        return rankings if is_batch else rankings[0]

    def similarity(self, first: Operand, second: Operand) -> float:
        """Compute the cosine similarity of two words, vectors or lists of words.

        Args:
            first: A word, a vector of shape `(dim,)`, or a list of words, which stands for their mean vector as in
                gensim's `n_similarity`.
            second: The same.

        Returns:
            The cosine, from -1 to 1.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If a vector is zero or not finite.
        """
        first_vector = self._resolve_vector("first", first)
        second_vector = self._resolve_vector("second", second)
        norm_product = np.sqrt((first_vector @ first_vector) * (second_vector @ second_vector))
        return float(np.clip(first_vector @ second_vector / norm_product, -1, 1))

    def distance(self, first: Operand, second: Operand) -> float:
        """Compute the Euclidean distance between two words or vectors.

        Args:
            first: A word, or a vector of shape `(dim,)`.
            second: A word, or a vector of shape `(dim,)`.

        Returns:
            The distance.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If a vector is zero or not finite.
        """
        return float(np.linalg.norm(self._resolve_vector("first", first) - self._resolve_vector("second", second)))

    def analogy(self, a: str, b: str, c: str, k: int = 10, *, method: str = "add", top: int | None = None) -> Ranking:
        """Find the best answers to "a is to b as c is to what?", excluding those three words.

        Args:
            a: First word of the example pair.
            b: Second word of the example pair.
            c: The word to find a counterpart for.
            k: Maximum number of answers.
            method: `"add"` is 3CosAdd (Mikolov et al. 2013), scored by the cosine with b - a + c over unit
                vectors. `"mul"` is 3CosMul (Levy and Goldberg 2014).
            top: Search only the first `top` vocabulary entries. `None` searches all entries.

        Returns:
            A list of `(word, score)` pairs, best first.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
            DataError: If a word's vector is zero.
        """
        question = self._get_nonzero_indices([a, b, c])
        limit = self._resolve_search_limit(top)
        method = check_choice("method", method, ("add", "mul"))
        k = min(check_integer("k", k), limit)
        result = self.index.solve_analogies(ExecutionContext(1), question[None], method, k, limit)
        if method == "add":
            target = np.array([-1, 1, 1]) @ self.index.get_unit_rows(question)
            result = result._replace(scores=result.scores / max(float(np.linalg.norm(target)), 1e-12))
        return self._build_rankings(result)[0]

    def _format_zero_vector_error(self, word: str) -> str:
        return f"The vector of {word!r} is zero, so its similarity to other words is undefined."

    def _get_nonzero_indices(self, words: Iterable[str]) -> IndexArray:
        """Return the row indices of `words`, or raise `DataError` if a vector is zero."""
        indices = np.array([self.vocab.index(word) for word in words], np.int64)
        zero_indices = indices[self.index.norms[indices] == 0]
        if len(zero_indices) > 0:
            raise DataError(self._format_zero_vector_error(self.vocab[zero_indices[0]]))
        return indices

    def _check_query_vectors(self, name: str, query: Any) -> Float32Array:
        vectors = copy_finite_array(name, query)
        if vectors.ndim not in (1, 2) or vectors.shape[-1] != self.dim:
            raise UsageError(f"{name} must have {self.dim} values per vector, but has shape {vectors.shape}.")
        if not vectors.any(axis=-1).all():
            raise DataError(f"A vector in {name} is zero, so its similarity to other vectors is undefined.")
        return vectors

    def _resolve_queries(self, query: Any) -> tuple[Float32Array | IndexArray, bool]:
        """Convert the argument of `neighbors` to row indices or a matrix, and tell whether it is a batch."""
        if isinstance(query, str):
            return self._get_nonzero_indices([query]), False
        if isinstance(query, Iterable) and not hasattr(query, "toarray"):
            if not hasattr(query, "shape"):
                query = list(query)
            if all(isinstance(word, str) for word in query):
                return self._get_nonzero_indices(query), True
        vectors = self._check_query_vectors("query", query)
        return vectors.reshape(-1, self.dim), vectors.ndim == 2

    def _resolve_vector(self, name: str, query: Any) -> Float64Array:
        if isinstance(query, str):
            query = [query]
        elif isinstance(query, Iterable) and not hasattr(query, "shape"):
            query = list(query)
        if _is_word_list(query):
            vectors = self.index.get_rows(self._get_nonzero_indices(query)).mean(axis=0)
            if not vectors.any():
                raise DataError(f"The vectors of the words in {name} cancel out, so their mean has no direction.")
        else:
            vectors = self._check_query_vectors(name, query)
        if vectors.size != self.dim:
            raise UsageError(f"{name} must be one word or one vector, but has shape {vectors.shape}.")
        return vectors.reshape(-1).astype(np.float64)

    def _find_combined_neighbors(
        self, terms: list[tuple[str, Any]], k: int, top: int | None, threads: int | None
    ) -> Ranking:
        target = np.zeros(self.dim)
        for name, term in terms:
            vector = self._resolve_vector(name, term)
            target += _SIGNS[name] * vector / np.linalg.norm(vector)
        if np.linalg.norm(target) < _MIN_COMBINED_NORM:
            raise DataError("The vectors of positive and negative cancel out. Pass different words.")
        query_words = {self.vocab[self.vocab.index(term)] for _, term in terms if isinstance(term, str)}
        ranking = self.neighbors(target, min(k, len(self)) + len(query_words), top=top, threads=threads)
        return [(word, cosine) for word, cosine in ranking if word not in query_words][:k]

    def _resolve_search_limit(self, top: int | None) -> int:
        return len(self) if top is None else min(check_integer("top", top), len(self))

    def _build_rankings(self, result: SearchResult) -> list[Ranking]:
        get_word = self.vocab.lexicon.get_word
        rankings = []
        for indices, scores in zip(result.indices.tolist(), result.scores.tolist(), strict=True):
            matches = zip(indices, scores, strict=True)
            rankings.append([(get_word(index), score) for index, score in matches if index != NO_INDEX])
        return rankings
