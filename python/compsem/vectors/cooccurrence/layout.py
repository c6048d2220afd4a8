"""The rows and columns of a count matrix, and the mapping of a corpus's tokens onto them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.encoding import EncodedCorpus
from compsem.corpus.summary import Summary
from compsem.corpus.vocab import UNKNOWN_ID, Vocab
from compsem.numerics.arrays import Float64Array
from compsem.vectors.token_streams import TokenSampling, compute_keep_probabilities


@dataclass(frozen=True, eq=False)
class CountLayout:
    """The outcome of vocabulary selection.

    Attributes:
        rows: The words.
        columns: The contexts.
        summary: What was read and dropped.
        pruned: Whether any word or context other than a stop word was dropped.
        stream_length: Number of tokens in the encoded corpus, including inline contexts.
        document_offsets: Position of each document's first token, followed by the end, if the context needs them.
        has_inline_contexts: Whether the stream lists each word's contexts after the word.
    """

    rows: Vocab
    columns: Vocab
    summary: Summary
    pruned: bool
    stream_length: int
    document_offsets: NDArray[np.uint64]
    has_inline_contexts: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """Number of words and number of contexts."""
        return len(self.rows), len(self.columns)

    def build_stream(
        self, shard: EncodedCorpus, threads: int, offset: int = 0, start: int = 0, stop: int | None = None
    ) -> _core.TokenRange:
        """Map a range of tokens to row indices. Inline contexts are numbered after the rows.

        Args:
            shard: The encoded corpus, or one shard of it.
            threads: Number of threads.
            offset: Number of tokens that precede `shard` in the corpus.
            start: Position of the range's first token within `shard`.
            stop: End of the range. `None` is the end of `shard`.

        Returns:
            The stream.
        """
        indices = self.rows.find_indices(shard.lexicon, threads)
        if self.has_inline_contexts:
            context_indices = self.columns.find_indices(shard.lexicon, threads, contexts=True)
            indices = np.where(context_indices == UNKNOWN_ID, indices, context_indices + np.uint32(len(self.rows)))
        return _core.TokenRange(shard.tokens, indices, offset, start, shard.summary.tokens if stop is None else stop)

    def compute_keep_probabilities(self, subsample: float | None) -> Float64Array:
        """Compute the probability that subsampling keeps each word, of shape `(len(rows),)`."""
        return compute_keep_probabilities(self.rows.frequencies, self.summary.tokens, subsample)

    def build_sampling(
        self, streams: list[_core.TokenRange], subsample: float | None, seed: int, leaves_gaps: bool
    ) -> TokenSampling:
        """Attach the subsampling probabilities to `streams`. Inline contexts are never subsampled."""
        probabilities = self.compute_keep_probabilities(subsample)
        if self.has_inline_contexts:
            # The additional index represents a context outside `columns`.
            probabilities = np.concatenate([probabilities, np.ones(len(self.columns) + 1)])
        return TokenSampling(streams, probabilities, seed, leaves_gaps)
