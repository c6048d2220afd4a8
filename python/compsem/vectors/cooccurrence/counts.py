"""`Counts`: how often each word occurred with each context."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np

from compsem.corpus.vocab import Vocab
from compsem.errors import StrPath, UsageError
from compsem.runtime.executors import create_executor
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_choice, check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.matrix_file import load_matrix, save_with_matrix
from compsem.sparse.svd import DEFAULT_EFFORT
from compsem.storage.serialization import SavedFile
from compsem.vectors.cooccurrence.merging import sum_counts
from compsem.vectors.count_conversion import convert_matrix
from compsem.vectors.count_matrix import CountMatrix
from compsem.vectors.pipeline_config import ContextKind, PipelineConfig, WeightingConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.documents import DocumentSpace, get_space_class
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.space import Space
from compsem.vectors.space.weighting import Weighting

_TFIDF_PRESETS = {"classic": "tfidf", "sklearn": "tfidf_sklearn"}


class Counts(CountMatrix):
    """An exact matrix of words (`rows`) by contexts (`columns`), in memory or on disk.

    Create one with `compsem.count`, `compsem.load` or `Counts.from_matrix`.

    Examples:
        >>> import compsem as cs
        >>> counts = cs.Counts.from_matrix([[0, 2], [2, 0]], ["fox", "hen"])
        >>> counts["fox", "hen"]
        2
        >>> counts.ppmi()["fox"]
        array([0., 1.], dtype=float32)
    """

    @classmethod
    def from_matrix(cls, matrix: Any, rows: Iterable[str], columns: Iterable[str] | None = None) -> Self:
        """Copy counts that were made elsewhere.

        Args:
            matrix: Array or SciPy matrix of non-negative numbers, of shape `(len(rows), len(columns))`.
            rows: The words.
            columns: The contexts. By default the same as `rows`.

        Returns:
            The counts.

        Raises:
            UsageError: If the shape of `matrix` does not match `rows` and `columns`.
            DataError: If a count is negative or not finite.
        """
        counts = convert_matrix(matrix)
        block_matrix = BlockSparseMatrix([counts.block])
        words = _as_vocab(rows)
        contexts = words if columns is None else _as_vocab(columns)
        if block_matrix.shape != (len(words), len(contexts)) or 0 in block_matrix.shape:
            raise UsageError(
                f"matrix is {counts.block.row_count:,} by {counts.block.column_count:,}, "
                f"but rows has {len(words):,} words "
                f"and columns has {len(contexts):,}. The sizes must match and be positive."
            )
        return cls(block_matrix, words, contexts, Provenance(PipelineConfig(scale=counts.scale, symmetric=False)))

    def __repr__(self) -> str:
        return f"<Counts of {self.shape[0]:,} words by {self.shape[1]:,} contexts, {self.cells:,} cells>"

    def __add__(self, other: "Counts") -> "Counts":
        return merge([self, other]) if isinstance(other, Counts) else NotImplemented

    def __radd__(self, other: int) -> "Counts":
        """Accept the initial 0 of `sum`."""
        return self if other == 0 else NotImplemented

    def pmi(
        self,
        *,
        smoothing: float = 1.0,
        shift: float = 1.0,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: StrPath | None = None,
    ) -> Space:
        """Weight by log2(P(w, c) / (shift P(w) P(c))) (Church and Hanks 1990). Unseen pairs stay 0.

        Args:
            smoothing: P(c) is proportional to `count(c) ** smoothing`. From 0 to 1.
            shift: Divides the probability ratio, as the number of negative samples does in skip-gram.
            threads: Number of threads. By default that of the count.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the count.
            work_dir: Parent directory for weights that do not fit in `memory`. By default that of the count.

        Returns:
            A sparse space with a dimension for each context.

        Raises:
            UsageError: If an argument is out of range.
        """
        config = WeightingConfig("pmi", smoothing, shift)
        return self.apply_weighting(config, self.provenance.resolve_limits(threads, memory, work_dir))

    def ppmi(
        self,
        *,
        smoothing: float = 1.0,
        shift: float = 1.0,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: StrPath | None = None,
    ) -> Space:
        """Weight by positive PMI: max(0, PMI - log2(shift)) (Levy et al. 2015).

        Args:
            smoothing: P(c) is proportional to `count(c) ** smoothing`. From 0 to 1.
            shift: Divides the probability ratio, as the number of negative samples does in skip-gram.
            threads: Number of threads. By default that of the count.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the count.
            work_dir: Parent directory for weights that do not fit in `memory`. By default that of the count.

        Returns:
            A sparse space with a dimension for each context.

        Raises:
            UsageError: If an argument is out of range.
        """
        config = WeightingConfig("ppmi", smoothing, shift)
        return self.apply_weighting(config, self.provenance.resolve_limits(threads, memory, work_dir))

    def smooth_pmi(
        self,
        *,
        smoothing: float = 1.0,
        shift: float = 1.0,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: StrPath | None = None,
    ) -> Space:
        """Weight by log2(1 + P(w, c) / (shift P(w) P(c))), which follows PPMI without its corner at zero.

        Args:
            smoothing: P(c) is proportional to `count(c) ** smoothing`. From 0 to 1.
            shift: Divides the probability ratio, as the number of negative samples does in skip-gram.
            threads: Number of threads. By default that of the count.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the count.
            work_dir: Parent directory for weights that do not fit in `memory`. By default that of the count.

        Returns:
            A sparse space with a dimension for each context.

        Raises:
            UsageError: If an argument is out of range.
        """
        config = WeightingConfig("smooth_pmi", smoothing, shift)
        return self.apply_weighting(config, self.provenance.resolve_limits(threads, memory, work_dir))

    def tfidf(
        self,
        preset: str = "classic",
        *,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: StrPath | None = None,
    ) -> DocumentSpace:
        """Weight by tf-idf, treating each column as a document.

        Args:
            preset: For a word that is in df of the N documents, `"classic"` is count * log10(N / df), where a file's
                blank lines are not in N. `"sklearn"` is count * (ln((1 + N) / (1 + df)) + 1), with each column
                scaled to unit norm.
            threads: Number of threads. By default that of the count.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the count.
            work_dir: Parent directory for weights that do not fit in `memory`. By default that of the count.

        Returns:
            A sparse space with a dimension for each document.

        Raises:
            UsageError: If `preset` is unknown.
        """
        config = WeightingConfig(_TFIDF_PRESETS[check_choice("preset", preset, _TFIDF_PRESETS)])
        limits = self.provenance.resolve_limits(threads, memory, work_dir)
        return cast(DocumentSpace, self.apply_weighting(config, limits))

    def unweighted(
        self, *, threads: int | None = None, memory: int | str | None = None, work_dir: StrPath | None = None
    ) -> Space:
        """Convert the raw counts to a space.

        Args:
            threads: Number of threads. By default that of the count.
            memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the count.
            work_dir: Parent directory for weights that do not fit in `memory`. By default that of the count.

        Returns:
            A sparse space with a dimension for each context.
        """
        return self.apply_weighting(WeightingConfig("none"), self.provenance.resolve_limits(threads, memory, work_dir))

    def svd(
        self,
        dim: int,
        *,
        power: float | None = None,
        seed: int = 0,
        effort: float = DEFAULT_EFFORT,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Space:
        """Reduce the raw counts by truncated SVD. The arguments, result and errors are those of `Space.svd`."""
        return self.unweighted().svd(dim, power=power, seed=seed, effort=effort, threads=threads, memory=memory)

    def apply_weighting(
        self, config: WeightingConfig, limits: ResourceLimits, client: Any = None, reserved_bytes: int = 0
    ) -> Space:
        """Fit a weighting scheme to these counts, and apply it.

        Args:
            config: The scheme.
            limits: Threads, memory and the parent of the work directory.
            client: A Dask client, or `None`.
            reserved_bytes: Memory to leave free for the next stage.

        Returns:
            A sparse space with a dimension for each context.
        """
        count_config = self.provenance.config
        if config.kind == "tfidf" and self.kind == ContextKind.DOCUMENT and count_config.documents == "line":
            config = replace(config, blank_lines=self.summary.empty_documents)
        row_sums = None
        if config.is_pmi:
            row_sums = self._marginals.row_sums
            weighting = Weighting.fit_pmi(config, self._marginals.column_sums)
        else:
            weighting = Weighting.fit_linear(config, self.block_matrix, self.scale)
        weights = weighting.weight_matrix(
            self.block_matrix, self.scale, create_executor(limits, client), reserved_bytes, row_sums
        )
        is_symmetric = bool(count_config.symmetric) and config.preserves_symmetry
        provenance = self.provenance.add_step(limits, weighting=config, symmetric=is_symmetric)
        space_class = get_space_class(provenance.config)
        return space_class.from_components(self.rows, weights, Projection(self.columns, weighting), provenance)

    def save(self, path: StrPath) -> None:
        """Save the counts for `compsem.load`, as one file, or as a directory if they are on disk.

        Args:
            path: Output path. An existing file is replaced atomically, so a failure leaves it intact.

        Raises:
            FileError: If `path` cannot be written.
        """
        row_header, row_arrays = self.rows.to_saved("rows")
        column_header, column_arrays = self.columns.to_saved("columns", self.rows)
        header = {**self.provenance.to_json(), "rows": row_header, "columns": column_header}
        save_with_matrix(path, "counts", header, row_arrays | column_arrays, self.block_matrix)

    @classmethod
    def from_saved(cls, saved: SavedFile) -> Self:
        """Restore what `save` wrote.

        Raises:
            ValueError: If the arrays do not match the header.
        """
        rows = Vocab.from_saved(saved.settings["rows"], saved.arrays, "rows")
        columns = Vocab.from_saved(saved.settings["columns"], saved.arrays, "columns", rows)
        shape = (len(rows), len(columns))
        provenance = Provenance.from_json(saved.settings)
        check_integer("scale", provenance.config.scale)
        if provenance.config.symmetric and len(rows) != len(columns):
            raise ValueError(f"matrix is marked as symmetric, but has shape {shape}")
        return cls(load_matrix(saved, shape, np.int64), rows, columns, provenance)


def merge(
    parts: Iterable[Counts],
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
) -> Counts:
    """Add the counts of several corpora, exactly as if they had been counted as one.

    Args:
        parts: Counts with the same settings and no subsampling. Either none has dropped a word, or all have the
            same fixed vocabulary.
        threads: Number of threads. By default that of the first count.
        memory: Limit for the whole process, in bytes or such as `"4GB"`. By default that of the first count.
        work_dir: Parent directory of the work files. By default that of the first count.

    Returns:
        The sum. Counts by document keep a column for every document of every corpus.

    Raises:
        UsageError: If `parts` is empty, or holds anything but `Counts`.
        DataError: If the settings differ, or the sum would be inexact or overflow.
    """
    addends = list(parts)
    if not addends or not all(isinstance(addend, Counts) for addend in addends):
        raise UsageError(f"parts must be a non-empty list of Counts, not {addends!r:.80}. Spaces cannot be added.")
    total = sum_counts(addends, addends[0].provenance.resolve_limits(threads, memory, work_dir))
    return Counts(total.block_matrix, total.rows, total.columns, total.provenance)


def _as_vocab(words: Iterable[str]) -> Vocab:
    return words if isinstance(words, Vocab) else Vocab(words)
