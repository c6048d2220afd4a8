"""`Space`: a vector for each word, with the projection and the provenance that produced it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import BLOCK_STREAMING_BYTES
from compsem.runtime.threads import resolve_thread_count
from compsem.runtime.validation import check_float, check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.sparse.matrix_file import load_matrix, save_with_matrix
from compsem.sparse.svd import DEFAULT_EFFORT, check_power, check_svd_size, compute_truncated_svd
from compsem.storage import serialization
from compsem.vectors.count_conversion import convert_rows, is_single_row
from compsem.vectors.count_matrix import CountMatrix
from compsem.vectors.pipeline_config import SubwordConfig, SvdConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.keyed_vectors import Ranking as Ranking
from compsem.vectors.space.keyed_vectors import copy_finite_array
from compsem.vectors.space.projection import Projection, compute_dimension_scales
from compsem.vectors.space.search import NeighborIndex
from compsem.vectors.space.subword_fitting import fit_subwords, refine_projected_vectors
from compsem.vectors.space.text_queries import TextQueries
from compsem.vectors.space.word_lists import WordListQueries

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Space(TextQueries, WordListQueries):
    """Words with their vectors, dense or sparse. A space is immutable.

    Args:
        words: The distinct words.
        vectors: Array or SciPy matrix of shape `(len(words), dim)`. It is copied as float32.

    Raises:
        UsageError: If `vectors` does not have a row for each word.
        DataError: If a word is repeated, or a value is not finite.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["oak", "elm"], [[3, 4], [0, 1]])
        >>> space["Oak"]
        array([3., 4.], dtype=float32)
        >>> space.similarity("oak", "elm")
        0.8
    """

    _has_documents: ClassVar[bool] = False  # whether the columns have vectors too, which must be exact

    def __init__(self, words: Iterable[str], vectors: "ArrayLike | csr_array") -> None:
        vocab = words if isinstance(words, Vocab) else Vocab(words)
        if not hasattr(vectors, "tocsr"):
            vectors = copy_finite_array("vectors", vectors)
        shape = np.shape(vectors)
        if len(shape) != 2 or shape[0] != len(vocab) or 0 in shape:
            raise UsageError(f"vectors must have a row for each of the {len(vocab):,} words, but has shape {shape}.")
        if isinstance(vectors, np.ndarray):
            self._initialize(vocab, vectors, Projection(), Provenance())
        else:
            block = CsrBlock.from_scipy(vectors, np.float32)
            block = block._replace(values=copy_finite_array("vectors", block.values))
            self._initialize(vocab, BlockSparseMatrix([block]), Projection(), Provenance())

    def _initialize(
        self, vocab: Vocab, vectors: Float32Array | BlockSparseMatrix, projection: Projection, provenance: Provenance
    ) -> None:
        if isinstance(vectors, np.ndarray):
            vectors.flags.writeable = False
        self.vocab = vocab
        self.index = NeighborIndex(vectors)
        self.projection = projection
        self.provenance = provenance

    @classmethod
    def from_components(
        cls, vocab: Vocab, vectors: Float32Array | BlockSparseMatrix, projection: Projection, provenance: Provenance
    ) -> Self:
        """Create a space that takes ownership of `vectors` and makes it read-only, without copying or checking it."""
        space = cls.__new__(cls)
        space._initialize(vocab, vectors, projection, provenance)
        return space

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        # Unpickled arrays are writable, so the space is constructed again, without its caches.
        return self.from_components, (self.vocab, self.index.vectors, self.projection, self.provenance)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        # A space is immutable, and scikit-learn copies an estimator's parameters for each fold.
        return self

    def __repr__(self) -> str:
        dimensions = "sparse dimensions" if self.is_sparse else "dimensions"
        return f"<Space of {len(self):,} words in {self.dim:,} {dimensions}>"

    @property
    def singular_values(self) -> Float64Array | None:
        """The singular values of the matrix that was reduced, before any power. `None` without an SVD."""
        return self.projection.singular_values

    @property
    def losses(self) -> list[float]:
        """Skip-gram's mean loss per (word, context) pair in each epoch. Empty for other spaces."""
        training_run = self.provenance.config.skipgram
        return list(training_run.losses) if training_run else []

    @property
    def columns(self) -> Vocab | None:
        """The contexts that were counted, which are a sparse space's dimensions."""
        return self.projection.columns

    def _get_dimension_names(self, count: int) -> list[Any]:
        if self.is_sparse and self.columns is not None:
            return [self.columns[index] for index in range(count)]
        return super()._get_dimension_names(count)

    def _format_zero_vector_error(self, word: str) -> str:
        message = super()._format_zero_vector_error(word)
        return message if self.columns is None else f"{message} It has no contexts with nonzero weight in this space."

    def get_context_weights(self, word: str) -> Float32Array:
        """Return a word's weight for each context: exact in a sparse space, and estimated in a dense one.

        Args:
            word: A word of the vocabulary.

        Returns:
            An array of shape `(len(columns),)`.

        Raises:
            UsageError: If the vectors were imported, and so have no contexts.
        """
        vector: Float32Array = self.index.get_rows(self._get_nonzero_indices([word]))[0]
        if self.is_sparse and self.columns is not None:
            return vector
        return self.projection.estimate_context_weights(vector)

    def contexts(self, word: str, k: int = 10) -> Ranking:
        """Find a word's strongest contexts, which are its first-order associates.

        Args:
            word: A word of the vocabulary.
            k: Maximum number of contexts.

        Returns:
            A list of `(context, weight)` pairs with positive weights, strongest first.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
            UsageError: If the vectors were imported, and so have no contexts.
        """
        weights = self.get_context_weights(word)
        assert self.columns is not None
        top_indices = np.argsort(-weights, kind="stable")[: check_integer("k", k)]
        return [(self.columns[index], float(weights[index])) for index in top_indices if weights[index] > 0]

    def svd(
        self,
        dim: int,
        *,
        power: float | None = None,
        seed: int = 0,
        effort: float = DEFAULT_EFFORT,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Self:
        """Reduce a sparse space to the dense vectors `U * S ** power` by truncated SVD.

        Args:
            dim: Number of singular vectors.
            power: Exponent of the singular values. By default 1 for tf-idf and raw counts, and otherwise 0.5.
            seed: Seed of the Lanczos iteration.
            effort: Scales the work: 1 captures over 99% of what an exact SVD does, and 3 matches it.
            threads: Number of threads. By default that of the previous step.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the previous step.

        Returns:
            A dense space with the same words.

        Raises:
            UsageError: If this space is dense.
            DataError: If `dim` exceeds the number of words or contexts, or every weight is zero.
            MemoryBudgetError: If the decomposition does not fit in `memory`.
        """
        matrix = self.index.vectors
        if not isinstance(matrix, BlockSparseMatrix):
            raise UsageError("This space is dense already. Call svd on the sparse space that it was reduced from.")
        if power is None:
            weighting = self.projection.weighting
            power = 1.0 if weighting and not weighting.config.is_pmi else 0.5
        config = SvdConfig(
            dim=check_integer("dim", dim),
            power=check_power(power),
            seed=check_integer("seed", seed, 0),
            effort=check_float("effort", effort, 0.1, 100),
        )
        limits = self.provenance.resolve_limits(threads, memory)
        streaming_bytes = BLOCK_STREAMING_BYTES if matrix.on_disk else 0
        check_svd_size(matrix.shape, config.dim, config.effort, limits, streaming_bytes)
        factors = compute_truncated_svd(
            matrix,
            config.dim,
            effort=config.effort,
            seed=config.seed,
            threads=limits.threads,
            symmetric=bool(self.provenance.config.symmetric),
            exact_columns=self._has_documents,
        )
        vectors = factors.scores
        vectors *= compute_dimension_scales(factors.singular_values, config.power - 1)
        projection = replace(
            self.projection, basis=factors.basis, singular_values=factors.singular_values, power=config.power
        )
        return self.from_components(self.vocab, vectors, projection, self.provenance.add_step(limits, svd=config))

    def fit_subwords(self, *, threads: int | None = None, memory: int | str | None = None) -> Self:
        """Fit character n-gram vectors to a dense space by ridge regression. It needs no corpus.

        Args:
            threads: Number of threads. By default that of the previous step.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the previous step.

        Returns:
            A space that can `infer_vector`. Its word vectors are refined by their spellings, and keep their norms.

        Raises:
            UsageError: If this space is sparse, or has subwords already.
            MemoryBudgetError: If the fit does not fit in `memory`.
        """
        vectors = self._require_dense_vectors("Subwords")
        if self.subwords is not None:
            raise UsageError("This space has subwords already. Use it as it is.")
        config = SubwordConfig()
        limits = self.provenance.resolve_limits(threads, memory)
        subwords, refined_vectors = fit_subwords(self.vocab, vectors, config, limits)
        projection = replace(self.projection, subwords=subwords)
        if self._has_documents:
            projection = replace(projection, unrefined_vectors=vectors)
        provenance = self.provenance.add_step(limits, subwords=config)
        return self.from_components(self.vocab, refined_vectors, projection, provenance)

    def project(
        self, rows: Any, *, words: Iterable[str] | None = None, threads: int | None = None
    ) -> "Float32Array | csr_array":
        """Weight and reduce new rows of counts in the same way as this space's words.

        Args:
            rows: `Counts`, whose contexts are matched by name; a dict from context to count, or a list of
                those; or an array or SciPy matrix over `columns`.
            words: The word of each row, whose spelling refines its vector in a space with subwords. By default the
                rows of `Counts`. Other rows are not refined.
            threads: Number of threads. `None` uses all cores.

        Returns:
            An array of shape `(dim,)` for one dict or a one-dimensional array. Otherwise a matrix of shape
            `(row_count, dim)`, which is SciPy CSR in a sparse space.

        Raises:
            UsageError: If this space was imported or trained by skip-gram, or `words` has another length than `rows`.
            DataError: If a single row has no context with nonzero weight.
        """
        if self.projection.weighting is None or self.columns is None:
            raise UsageError("This space is not a weighting of counts or its SVD, so it cannot project counts.")
        counts = convert_rows(rows, self.columns)
        execution = ExecutionContext(resolve_thread_count(threads))
        vectors = self.projection.project_counts(execution, counts.block, counts.scale)
        names = rows.rows if isinstance(rows, CountMatrix) else None
        if words is not None:
            names = Vocab(words)
            if len(names) != counts.block.row_count:
                raise UsageError(f"words has {len(names):,} entries, expected {counts.block.row_count:,}, one per row.")
        if names is not None and self.subwords is not None and isinstance(vectors, np.ndarray):
            vectors = refine_projected_vectors(vectors, names, self.vocab, self.subwords)
        if not is_single_row(rows):
            return vectors.to_scipy() if isinstance(vectors, BlockSparseMatrix) else vectors
        vector: Float32Array = NeighborIndex(vectors).get_rows([0])[0]
        if not vector.any():
            raise DataError("No context in rows has a nonzero weight in this space, so the row has no vector.")
        return vector

    def save(self, path: StrPath) -> None:
        """Save the space for `compsem.load`.

        Args:
            path: Output path. An existing file is replaced atomically, so a failure leaves it intact.

        Raises:
            FileError: If `path` cannot be written.
        """
        projection_header, projection_arrays = self.projection.to_saved(self.vocab)
        vocab_header, vocab_arrays = self.vocab.to_saved("rows")
        header = {**self.provenance.to_json(), "rows": vocab_header, "dim": self.dim, "projection": projection_header}
        arrays = vocab_arrays | projection_arrays
        matrix = self.index.vectors
        if isinstance(matrix, BlockSparseMatrix):
            save_with_matrix(path, "space", header, arrays, matrix)
        else:
            serialization.write_file_atomically(path, "space", header, arrays | {"vectors": matrix})

    @classmethod
    def from_saved(cls, saved: serialization.SavedFile) -> Self:
        """Restore what `save` wrote.

        Raises:
            ValueError: If the arrays do not match the header.
        """
        vocab = Vocab.from_saved(saved.settings["rows"], saved.arrays, "rows")
        shape = (len(vocab), int(saved.settings["dim"]))
        vectors: Float32Array | BlockSparseMatrix
        if "vectors" in saved.arrays:
            vectors = serialization.get_checked_array(saved.arrays, "vectors", np.float32, shape)
        else:
            vectors = load_matrix(saved, shape, np.float32)
        projection = Projection.from_saved(saved.settings["projection"], saved.arrays, vocab)
        return cls.from_components(vocab, vectors, projection, Provenance.from_json(saved.settings))
