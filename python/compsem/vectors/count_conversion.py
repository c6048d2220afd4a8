"""Conversion of user-supplied counts to blocks of integers."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem import _core
from compsem.corpus.vocab import UNKNOWN_ID, Vocab
from compsem.errors import DataError, UsageError
from compsem.runtime.execution import ExecutionContext
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.count_matrix import CountMatrix

logger = logging.getLogger("compsem")

_MAX_TOTAL_COUNT = 2**62
_FLOAT64_MANTISSA_BITS = 52


class ScaledCounts(NamedTuple):
    """Counts in fixed point.

    Attributes:
        block: Rows of int64 values.
        scale: The value that represents one occurrence.
    """

    block: CsrBlock
    scale: int


def convert_matrix(matrix: Any) -> ScaledCounts:
    """Convert a two-dimensional array or SciPy matrix to integers. Fractions are scaled by a power of two.

    Raises:
        UsageError: If `matrix` is not a two-dimensional matrix of numbers.
        DataError: If a count is negative or not finite, or the total is at least 2^62.
    """
    try:
        if not hasattr(matrix, "tocsr"):
            matrix = np.asarray(matrix)
        has_integer_dtype = matrix.dtype.kind in "iub"
        block = CsrBlock.from_scipy(matrix, np.int64 if has_integer_dtype else np.float64)
    except (TypeError, ValueError, IndexError):
        raise UsageError("Counts must be a two-dimensional array or SciPy matrix of numbers.") from None
    total = float(block.values.sum(dtype=np.float64))
    if not total < _MAX_TOTAL_COUNT or (block.values < 0).any():
        raise DataError(
            "Counts must be finite and non-negative, with a total below 2^62. "
            f"The minimum is {block.values.min():g} and the total is {total:g}."
        )
    if has_integer_dtype or (block.values == np.rint(block.values)).all():
        return ScaledCounts(block._replace(values=block.values.astype(np.int64, copy=False)), 1)
    spare_bits = np.log2(2**_FLOAT64_MANTISSA_BITS / total)
    scale = 2 ** int(np.clip(spare_bits, 0, _FLOAT64_MANTISSA_BITS))
    return ScaledCounts(block._replace(values=np.ceil(block.values * scale).astype(np.int64)), scale)


def is_single_row(rows: Any) -> bool:
    """Whether the argument of `Space.project` is one row: a mapping or a one-dimensional array."""
    if isinstance(rows, Mapping):
        return True
    return not isinstance(rows, CountMatrix) and not _is_mapping_list(rows) and np.ndim(rows) == 1


def convert_rows(rows: Any, columns: Vocab) -> ScaledCounts:
    """Convert the argument of `Space.project` to integer rows over `columns`. Unknown contexts are logged and dropped.

    Raises:
        UsageError: If an array does not have a column for each of `columns`.
        DataError: If a count is negative or not finite.
    """
    if isinstance(rows, CountMatrix):
        return ScaledCounts(_remap_columns(rows, columns), rows.scale)
    if isinstance(rows, Mapping):
        return _convert_mappings([rows], columns)
    if _is_mapping_list(rows):
        return _convert_mappings(rows, columns)
    if is_single_row(rows):
        row = rows if hasattr(rows, "reshape") else np.asarray(rows)
        rows = row.reshape(1, -1)
    counts = convert_matrix(rows)
    if counts.block.column_count != len(columns):
        raise UsageError(
            f"rows must have a count for each of the {len(columns):,} contexts, not {counts.block.column_count:,}."
        )
    return counts


def _is_mapping_list(rows: Any) -> bool:
    return isinstance(rows, list | tuple) and len(rows) > 0 and all(isinstance(row, Mapping) for row in rows)


def _log_unknown_contexts(names: list[str]) -> None:
    if names:
        logger.warning("%d contexts are not in this space and were ignored, such as %r.", len(names), names[0])


def _convert_mappings(rows: Sequence[Mapping[str, float]], columns: Vocab) -> ScaledCounts:
    from scipy.sparse import coo_array

    row_indices = []
    column_indices = []
    values = []
    unknown_contexts = []
    for row_index, row in enumerate(rows):
        for context, count in row.items():
            column_index = columns.find(context)
            if column_index is None:
                unknown_contexts.append(context)
                continue
            row_indices.append(row_index)
            column_indices.append(column_index)
            values.append(count)
    _log_unknown_contexts(list(dict.fromkeys(unknown_contexts)))
    coordinates = (np.array(row_indices, np.int64), np.array(column_indices, np.int64))
    return convert_matrix(coo_array((np.array(values), coordinates), (len(rows), len(columns))))


def _remap_columns(counts: CountMatrix, columns: Vocab) -> CsrBlock:
    column_indices = columns.find_indices(counts.columns.lexicon)
    _log_unknown_contexts([counts.columns[int(index)] for index in np.flatnonzero(column_indices == UNKNOWN_ID)])
    row_count = counts.shape[0]
    addend = (counts.block_matrix.to_block(), np.arange(row_count, dtype=np.uint32), column_indices)
    return CsrBlock(*_core.sum_to_block(ExecutionContext(1), [addend], (row_count, len(columns))))
