"""The vectors of a whole corpus, with the statistics of its unknown words."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import find_zero_rows
from compsem.runtime.memory_estimates import EMBEDDING_BUFFER_BYTES
from compsem.runtime.resources import ResourceLimits
from compsem.vectors.space.text_embedder import EmbeddedBatch

logger = logging.getLogger("compsem")

_MAX_EXAMPLES = 10


@dataclass
class EmbeddingSummary:
    """Statistics of embedded texts.

    Attributes:
        texts: Number of texts, each of which has a row.
        tokens: Number of tokens, without stop words.
        inferred_tokens: Number of tokens outside the vocabulary that got a vector from subwords.
        skipped_tokens: Number of other tokens outside the vocabulary.
        unknown_texts: Number of texts with no known word. Their rows are zero, or inferred from spelling alone.
        unknown_text_indices: The indices of the first ten of those.
    """

    texts: int = 0
    tokens: int = 0
    inferred_tokens: int = 0
    skipped_tokens: int = 0
    unknown_texts: int = 0
    unknown_text_indices: list[int] = field(default_factory=list)


def track_batches(batches: Iterable[EmbeddedBatch], summary: EmbeddingSummary) -> Iterator[EmbeddedBatch]:
    """Yield `batches` while adding their statistics to `summary`, and log those at the end."""
    for batch in batches:
        texts = batch.texts
        is_unknown = texts.token_counts == texts.unknown_counts
        is_unknown[find_zero_rows(batch.vectors)] = True
        unknown_indices = summary.texts + np.flatnonzero(is_unknown)
        summary.unknown_text_indices += unknown_indices[: _MAX_EXAMPLES - len(summary.unknown_text_indices)].tolist()
        summary.unknown_texts += len(unknown_indices)
        summary.texts += len(batch.vectors)
        summary.tokens += int(texts.token_counts.sum())
        summary.inferred_tokens += batch.inferred_count
        summary.skipped_tokens += len(texts.unknown_tokens) - batch.inferred_count
        yield batch
    _log_summary(summary)


def _log_summary(summary: EmbeddingSummary) -> None:
    if summary.inferred_tokens or summary.skipped_tokens:
        logger.info(
            "%d of the %d tokens are outside the vocabulary: %d inferred from subwords, %d skipped.",
            summary.inferred_tokens + summary.skipped_tokens,
            summary.tokens,
            summary.inferred_tokens,
            summary.skipped_tokens,
        )
    if summary.unknown_texts:
        logger.warning(
            "%d of the %d texts have no known word, such as those at the indices %s. Their vectors are zero%s.",
            summary.unknown_texts,
            summary.texts,
            summary.unknown_text_indices,
            ", or inferred from spelling alone" if summary.inferred_tokens else "",
        )


class RowBuffer:
    """An array that grows in place within a memory budget. Concatenating batches would take twice its size.

    Args:
        width: Number of columns.
        dtype: Type of the values.
        limits: The memory budget.
        subject: What the rows are, as the subject of a `MemoryBudgetError`.
        remedy: The alternative to more memory in that error.

    Attributes:
        array: The rows so far. No view of it may outlive the next `append`.
    """

    def __init__(self, width: int, dtype: type, limits: ResourceLimits, subject: str, remedy: str) -> None:
        self.array: NDArray[Any] = np.empty((0, width), dtype)
        self._limits = limits
        self._subject = subject
        self._remedy = remedy
        self._unchecked_bytes = 0

    def append(self, rows: NDArray[Any]) -> None:
        """Copy `rows` to the end, or raise `MemoryBudgetError`."""
        self._unchecked_bytes += rows.nbytes
        if self._unchecked_bytes > EMBEDDING_BUFFER_BYTES:
            self._limits.require_memory(2 * EMBEDDING_BUFFER_BYTES, self._subject, self._remedy)
            self._unchecked_bytes = 0
        start = len(self.array)
        self.array.resize((start + len(rows), self.array.shape[1]), refcheck=False)
        self.array[start:] = rows


def collect_vectors(batches: Iterable[EmbeddedBatch], dim: int, limits: ResourceLimits) -> Float32Array:
    """Return the vectors of all `batches`, of shape `(text_count, dim)`, or raise `MemoryBudgetError`."""
    remedy = "stream the vectors to a file (export_embeddings, or compsem embed)"
    vectors = RowBuffer(dim, np.float32, limits, "Holding the next text vectors", remedy)
    for batch in batches:
        vectors.append(batch.vectors)
    return vectors.array
