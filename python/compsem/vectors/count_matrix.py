"""`CountMatrix`: the data of `Counts`, without the operations that produce spaces."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.tokenizer import check_word_list
from compsem.corpus.vocab import Vocab
from compsem.display.tables import render_table
from compsem.errors import UsageError
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import MARGINAL_BYTES_PER_COLUMN
from compsem.runtime.validation import import_optional
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.vectors.provenance import Provenance, ProvenanceMixin

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PREVIEW_SIZE = 10  # rows and columns that a notebook shows


class _Marginals(NamedTuple):
    row_sums: NDArray[np.int64]
    column_sums: NDArray[np.int64]


def _find_indices(vocab: Vocab, parameter_name: str, words: Iterable[str] | None) -> Sequence[int]:
    return range(len(vocab)) if words is None else list(map(vocab.index, check_word_list(parameter_name, words)))


class CountMatrix(ProvenanceMixin):
    """An immutable matrix of words by contexts, stored as integers in memory or on disk.

    Args:
        block_matrix: The counts multiplied by `scale`, of shape `(len(rows), len(columns))`.
        rows: The words.
        columns: The contexts.
        provenance: How the counts were produced.
    """

    def __init__(self, block_matrix: BlockSparseMatrix, rows: Vocab, columns: Vocab, provenance: Provenance) -> None:
        self.block_matrix = block_matrix
        self.rows = rows
        self.columns = columns
        self.provenance = provenance

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Cached arrays are not pickled, because their copies would be writable.
        return type(self), (self.block_matrix, self.rows, self.columns, self.provenance)

    @property
    def kind(self) -> str:
        """The kind of context, or `""` for counts from `Counts.from_matrix`."""
        return self.provenance.config.context_kind

    @property
    def shape(self) -> tuple[int, int]:
        """Number of words and number of contexts."""
        return self.block_matrix.shape

    @property
    def cells(self) -> int:
        """Number of nonzero cells."""
        return self.block_matrix.cell_count

    @property
    def scale(self) -> int:
        """The stored integer that represents one occurrence."""
        return self.provenance.config.scale or 1

    @cached_property
    def matrix(self) -> "csr_array":
        """Read-only SciPy CSR: int64, or float64 for weighted windows. Counts on disk are loaded if they fit."""
        return self.block_matrix.to_scipy(self.scale)

    @property
    def row_sums(self) -> NDArray[Any]:
        """Total count of each word, of shape `(len(rows),)`."""
        return np.array(self._remove_scale(self._marginals.row_sums))

    @property
    def column_sums(self) -> NDArray[Any]:
        """Total count of each context, of shape `(len(columns),)`."""
        return np.array(self._remove_scale(self._marginals.column_sums))

    @property
    def total(self) -> float:
        """Sum of all cells."""
        total: float = self._remove_scale(int(self._marginals.row_sums.sum()))
        return total

    def __getitem__(self, cell: tuple[str, str | int]) -> float:
        """Look up `counts[word, context]`. A context may also be given by its column index."""
        if not isinstance(cell, tuple) or len(cell) != 2:
            raise UsageError(f"Look up one cell, as in counts[word, context], not counts[{cell!r:.60}].")
        word, context = cell
        columns, values = self.block_matrix.get_row(self.rows.index(word))
        column = self.columns.index(context) if isinstance(context, str) else range(self.shape[1])[context]
        count: float = self._remove_scale(int(values[columns == column].sum()))
        return count

    def to_frame(self, words: Iterable[str] | None = None, contexts: Iterable[str] | None = None) -> Any:
        """Copy counts to a dense data frame, with a row for each word and a column for each context.

        Args:
            words: The words to include. By default all.
            contexts: The contexts or documents to include. By default all.

        Returns:
            A `pandas.DataFrame` of int64 values, or of float64 values for weighted windows.

        Raises:
            UnknownWordError: If a word or a context was not counted.
            MemoryBudgetError: If the table does not fit in memory. `matrix` is sparse.
            MissingExtraError: If pandas is not installed.

        Examples:
            >>> import compsem as cs
            >>> counts = cs.Counts.from_matrix([[0, 2], [2, 1]], ["fox", "hen"])
            >>> counts.to_frame(["hen"]).to_dict("index")
            {'hen': {'fox': 2, 'hen': 1}}
        """
        pandas = import_optional("pandas", None, "A data frame")
        rows = _find_indices(self.rows, "words", words)
        columns = _find_indices(self.columns, "contexts", contexts)
        table_bytes = len(rows) * len(columns) * np.dtype(np.int64).itemsize
        self.provenance.resolve_limits().require_memory(table_bytes, "The data frame", "select words= or contexts=")
        index = pandas.Index([self.rows[row] for row in rows], name="word")
        names = [self.columns[column] for column in columns]
        return pandas.DataFrame(self._gather_cells(rows, columns), index, names, copy=False)

    def _repr_html_(self) -> str:
        rows, columns = (range(min(size, _PREVIEW_SIZE)) for size in self.shape)
        cells = self._gather_cells(rows, columns).tolist()
        header = ["word", *(self.columns[column] for column in columns)]
        return render_table(repr(self).strip("<>"), header, [[self.rows[row], *cells[row]] for row in rows])

    def _gather_cells(self, rows: Sequence[int], columns: Sequence[int]) -> NDArray[Any]:
        """Return a dense array of shape `(len(rows), len(columns))`. Of counts on disk, only `rows` are read."""
        cells = np.zeros((len(rows), len(columns)), np.int64 if self.scale == 1 else np.float64)
        column_indices = np.array(columns, np.int64)
        dense_row = np.zeros(self.shape[1], np.int64)
        for position, row in enumerate(rows):
            nonzero_columns, values = self.block_matrix.get_row(row)
            dense_row[nonzero_columns] = values
            cells[position] = self._remove_scale(dense_row[column_indices])
            dense_row[nonzero_columns] = 0
        return cells

    @cached_property
    def _marginals(self) -> _Marginals:
        """The sums of the stored integers."""
        row_count, column_count = self.shape
        is_symmetric = self.provenance.config.symmetric
        limits = self.provenance.resolve_limits().limit_threads(MARGINAL_BYTES_PER_COLUMN * column_count)
        execution = ExecutionContext(limits.threads)
        row_sums = np.zeros(row_count, np.int64)
        column_sums = np.zeros(column_count, np.int64)
        for rows, block in self.block_matrix.iter_blocks():
            block_row_sums, block_column_sums = _core.compute_marginals(execution, block, not is_symmetric)
            row_sums[rows] = block_row_sums
            if not is_symmetric:
                column_sums += block_column_sums
        return _Marginals(row_sums, row_sums if is_symmetric else column_sums)

    def _remove_scale(self, values: Any) -> Any:
        return values if self.scale == 1 else values / self.scale
