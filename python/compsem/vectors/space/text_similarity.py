"""The search score of two texts: a dense cosine of their vectors and a lexical cosine of their words."""

import numpy as np

from compsem.corpus.corpus import Corpus
from compsem.errors import UsageError
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import compute_row_dots
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.space.text_embedder import TextEmbedder
from compsem.vectors.space.text_vectors import EmbeddingSummary, collect_vectors, track_batches

# On the STS development set, shares from 0.5 to 0.65 score within 0.003 of each other.
DENSE_SHARE = 0.5
LEXICAL_SHARE = 1 - DENSE_SHARE


def compute_lexical_scales(bags: CsrBlock, weights: Float32Array) -> Float32Array:
    """Compute the reciprocal norm of each row of `bags` when its cells have `weights`, with NaN for a zero row."""
    norms = np.sqrt(bags.sum_per_row(np.square(weights)))
    inverse_norms = np.full(len(norms), np.nan, np.float32)
    np.divide(1, norms, out=inverse_norms, where=norms > 0)
    return inverse_norms


def score_text_pairs(
    embedder: TextEmbedder, first_texts: list[str], second_texts: list[str], limits: ResourceLimits
) -> Float32Array:
    """Score each pair of texts. `Space.score_text_pairs` documents the arguments."""
    from scipy.sparse import csr_array

    if len(first_texts) != len(second_texts):
        raise UsageError(
            f"first_texts has {len(first_texts):,} texts and second_texts has {len(second_texts):,}. "
            "Pass lists of the same length."
        )
    # A batch has an even number of texts only by chance, so the halves of a pair are matched after reading.
    corpus = Corpus.from_texts([*first_texts, *second_texts])
    batches = list(track_batches(embedder.iter_batches(corpus, limits), EmbeddingSummary()))
    if not batches:
        return np.empty(0, np.float32)
    vectors = collect_vectors(batches, embedder.dim, limits)
    bags = concatenate_bags([batch.texts.bags for batch in batches])
    weights = embedder.get_lexical_weights(bags.indices)
    scales = compute_lexical_scales(bags, weights)
    lexical = csr_array((weights, bags.indices, bags.indptr), shape=(bags.row_count, bags.column_count))
    first = slice(len(first_texts))
    second = slice(len(first_texts), None)
    lexical_cosines = compute_row_dots(lexical[first], lexical[second]) * scales[first] * scales[second]
    scores = DENSE_SHARE * compute_row_dots(vectors[first], vectors[second]) + LEXICAL_SHARE * lexical_cosines
    return scores.clip(-1, 1).astype(np.float32)


def concatenate_bags(blocks: list[CsrBlock]) -> CsrBlock:
    """Concatenate the rows of consecutive batches. The last has the most columns, and every value is 1."""
    indptr = np.cumsum(np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]))
    indices = np.concatenate([block.indices for block in blocks])
    return CsrBlock(indptr, indices, np.broadcast_to(np.True_, len(indices)), blocks[-1].column_count)
