"""Vectors of texts in the coordinates of a space's words, which the whitened vectors of `embed_texts` are not in."""

from collections.abc import Iterator

import numpy as np

from compsem.corpus.corpus import Corpus
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.vectors.space.bags import BagBatch, BagReader
from compsem.vectors.space.frequencies import estimate_frequencies
from compsem.vectors.space.text_embedder import EmbeddedBatch, apply_space_tokenizer
from compsem.vectors.space.text_queries import TextQueries
from compsem.vectors.space.text_vectors import EmbeddingSummary, track_batches
from compsem.vectors.space.whitening import compute_information


def iter_text_sums(space: TextQueries, corpus: Corpus, limits: ResourceLimits) -> Iterator[Float32Array]:
    """Sum the unit vectors of each text's distinct words, each times `-log(frequency)`, and log the unknown words.

    Args:
        space: A dense space.
        corpus: The texts, which the space's tokenizer reads.
        limits: The memory budget.

    Yields:
        Batches of shape `(text_count, space.dim)` with unit rows, or a zero row for a text without a known word.
    """
    space._require_dense_vectors("Text vectors")
    corpus = apply_space_tokenizer(corpus, space.vocab.tokenizer, space.provenance.config)
    frequencies = estimate_frequencies(space.vocab)
    weights = compute_information(frequencies, frequencies.sum())
    reader = BagReader(space.vocab, corpus.tokenizer, limits)
    with start_execution(1, "Scoring", unit="words") as execution:

        def embed_batch(batch: BagBatch) -> EmbeddedBatch:
            columns, indices = np.unique(batch.bags.indices, return_inverse=True)
            known_columns = columns[columns < len(space)].astype(np.int64)  # they precede the unknown words
            terms = np.zeros((len(columns) + 1, space.dim), np.float32)
            terms[: len(known_columns)] = normalize_rows(space.index.get_rows(known_columns))
            terms[: len(known_columns)] *= weights[known_columns, None]
            bags = batch.bags._replace(indices=indices.astype(np.uint32), column_count=len(terms))
            sums = BlockSparseMatrix([bags]).multiply_dense(ExecutionContext(1), terms)
            return EmbeddedBatch(batch, normalize_rows(sums), inferred_count=0)

        for batch in track_batches(map(embed_batch, reader.iter_batches(corpus, execution)), EmbeddingSummary()):
            yield batch.vectors
