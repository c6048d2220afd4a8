"""Ridge regression of word vectors on character n-grams, which needs no corpus and no second training."""

import itertools

import numpy as np

from compsem import _core
from compsem.corpus.vocab import Vocab, build_lexicon
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import compute_inverse_norms
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import estimate_subword_bytes, estimate_subword_thread_bytes
from compsem.runtime.progress import ProgressTask
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import map_threads
from compsem.sparse.block_matrix import PANEL_WIDTH, allocate_panel
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.pipeline_config import SubwordConfig
from compsem.vectors.space.derivation import compute_derivation_scores
from compsem.vectors.space.frequencies import estimate_frequencies
from compsem.vectors.space.subwords import RIDGE_PENALTY, NgramEncoder, Subwords, compute_reliabilities

_EPOCH_COUNT = 4  # more epochs raise the cosine of a held-out word with its prediction by under 1%
_SHUFFLE_BLOCK_SIZE = 64
_REFINEMENT_BATCH_SIZE = 1024  # rows, so that the temporary arrays stay in cache
_NGRAMS_PER_WORD = 1.5  # an estimate for the memory check that precedes counting
_UNLIMITED_SIZE = 2**62


def check_subword_memory(
    shape: tuple[int, int], limits: ResourceLimits, reserved_bytes: int = 0, ngram_count: int | None = None
) -> None:
    """Check that subwords can be fitted to vectors of `shape`, while `reserved_bytes` more are in use.

    Raises:
        MemoryBudgetError: If they cannot. Without `ngram_count`, the number of n-grams is estimated.
    """
    word_count, dim = shape
    if ngram_count is None:
        ngram_count = int(_NGRAMS_PER_WORD * word_count)
    required_bytes = estimate_subword_bytes(word_count, ngram_count, dim) + reserved_bytes
    limits.require_memory(required_bytes, "Fitting subwords", "use fewer words (max_size) or dimensions (dim)")


def fit_subwords(
    vocab: Vocab, vectors: Float32Array, config: SubwordConfig, limits: ResourceLimits
) -> tuple[Subwords, Float32Array]:
    """Fit n-gram vectors to the words of a dense space. The result does not depend on the thread count.

    Args:
        vocab: The words.
        vectors: Their vectors, of shape `(len(vocab), dim)`. Zero rows are ignored, and stay zero.
        config: Which n-grams to use.
        limits: The threads and memory to use.

    Returns:
        The n-gram vectors, and the word vectors that they refine.

    Raises:
        MemoryBudgetError: If the fit does not fit in memory.
    """
    execution = ExecutionContext(limits.threads)
    ngrams = _core.count_ngrams(execution, vocab.lexicon, config.min_length, config.max_length)
    ngrams = ngrams.select_frequent(execution, config.min_words, _UNLIMITED_SIZE, build_lexicon([]))
    check_subword_memory(vectors.shape, limits, ngram_count=len(ngrams))
    threads = limits.limit_threads(estimate_subword_thread_bytes(len(vocab), len(ngrams))).threads

    encoder = NgramEncoder(config, Vocab(ngrams), len(vocab))
    features = encoder.encode_words(execution, vocab.lexicon)
    frequencies = estimate_frequencies(vocab)
    inverse_norms = compute_inverse_norms(vectors)
    norms = 1 / inverse_norms[inverse_norms > 0]
    unit_sum = np.einsum("i,ij->j", inverse_norms, vectors, dtype=np.float64)
    mean = (unit_sum / max(len(norms), 1)).astype(np.float32)
    derivation_scores = compute_derivation_scores(vocab.words, vectors, inverse_norms)
    orders = _draw_orders(vocab.words, np.flatnonzero(inverse_norms))
    ngram_vectors = _solve_ridge(features, vectors, inverse_norms, mean, frequencies, orders, threads)
    typical_norm = float(np.median(norms)) if len(norms) else 0.0
    subwords = Subwords(encoder, ngram_vectors, mean, typical_norm, derivation_scores)

    refined = np.empty_like(vectors)

    def refine_batch(start: int) -> int:
        rows = slice(start, min(start + _REFINEMENT_BATCH_SIZE, len(vectors)))
        batch_features = features.slice_rows(rows.start, rows.stop)
        refined[rows] = subwords.refine_vectors(
            ExecutionContext(1), vectors[rows], batch_features, frequencies[rows], derivation_scores[rows]
        )
        return batch_features.row_count

    with ProgressTask("Refining vectors", len(vectors)) as progress:
        for row_count in map_threads(refine_batch, range(0, len(vectors), _REFINEMENT_BATCH_SIZE), threads):
            progress.advance(row_count)
    return subwords, refined


def _draw_orders(words: list[str], rows: IndexArray) -> list[IndexArray]:
    """Shuffle `rows` for each epoch, in blocks of alphabetical neighbors.

    The words of a block share n-grams, which stay in cache. Convergence is as fast as in a fully random order.
    """
    alphabetical_rows = np.array(sorted(rows.tolist(), key=words.__getitem__), np.int64)
    generator = np.random.default_rng(0)
    orders = []
    for _ in range(_EPOCH_COUNT):
        blocks = (np.arange(len(rows)) + generator.integers(_SHUFFLE_BLOCK_SIZE)) // _SHUFFLE_BLOCK_SIZE
        block_ranks = generator.permutation(blocks.max(initial=0) + 1)
        orders.append(alphabetical_rows[np.argsort(block_ranks[blocks] + generator.random(len(rows)))])
    return orders


def _solve_ridge(
    features: CsrBlock,
    vectors: Float32Array,
    inverse_norms: Float32Array,
    mean: Float32Array,
    frequencies: Float64Array,
    orders: list[IndexArray],
    threads: int,
) -> Float32Array:
    """Regress the centered unit vectors on `features`, one panel of dimensions per task."""
    row_scales = np.sqrt(compute_reliabilities(frequencies))
    weighted_features = features._replace(values=features.values * features.repeat_per_cell(row_scales))
    ngram_vectors = np.empty((features.column_count, len(mean)), np.float32)

    def solve_panel(start: int) -> int:
        columns = slice(start, start + PANEL_WIDTH)
        width = len(mean[columns])
        fitted = allocate_panel(len(vectors))
        targets = np.multiply(vectors[:, columns], inverse_norms[:, None], out=fitted[:, :width])
        targets -= mean[columns]
        targets *= row_scales[:, None]
        weights = allocate_panel(features.column_count)
        for order in orders:
            _core.run_ridge_epoch(weighted_features, order, RIDGE_PENALTY, fitted, weights)
        ngram_vectors[:, columns] = weights[:, :width]
        return width

    with ProgressTask("Fitting subwords", len(mean)) as progress:
        for width in map_threads(solve_panel, range(0, len(mean), PANEL_WIDTH), threads):
            progress.advance(width)
    return ngram_vectors


def refine_projected_vectors(vectors: Float32Array, names: Vocab, vocab: Vocab, subwords: Subwords) -> Float32Array:
    """Refine vectors that were projected from counts, as the vectors of `vocab` were refined.

    A phrase is left unchanged: its observed vector is the evidence against which composition is judged, and must
    not be composed of its words.

    Args:
        vectors: Array of shape `(len(names), dim)`.
        names: The word or phrase of each row, with its count. The count in `vocab` takes precedence.
        vocab: The words of the space.
        subwords: Its n-gram vectors.

    Returns:
        New vectors of the same shape.
    """
    indices = list(map(vocab.find, names))
    rows = [row for row, name in enumerate(names) if indices[row] is not None or len(name.split()) == 1]
    frequencies = names.frequencies.astype(np.float64)
    known_rows = [row for row in rows if indices[row] is not None]
    known_indices = np.array([indices[row] for row in known_rows], np.int64)
    frequencies[known_rows] = estimate_frequencies(vocab)[known_indices]
    derivation_scores = np.full(len(names), subwords.derivation_scores.mean())
    derivation_scores[known_rows] = subwords.derivation_scores[known_indices]
    execution = ExecutionContext(1)
    refined = vectors.copy()
    for batch in map(list, itertools.batched(rows, _REFINEMENT_BATCH_SIZE)):
        features = subwords.encoder.encode_words(execution, build_lexicon([names[row] for row in batch]))
        refined[batch] = subwords.refine_vectors(
            execution, vectors[batch], features, frequencies[batch], derivation_scores[batch]
        )
    return refined
