"""Estimates of the memory that each stage needs, in bytes.

A stage compares its estimate with `ResourceLimits` to refuse a job early, to size its batches, or to choose
between memory and disk. The functions here only do arithmetic.
"""

from typing import Any

from compsem import _core

MB = 10**6
FLOAT32_BYTES = 4

# Reading

TEXT_BYTES_PER_TOKEN = 6
TOKEN_ID_BYTES = 4
READING_THREAD_BYTES = 56 * MB  # one thread's span cache and its blocks in flight
PARQUET_READING_BYTES = 60 * MB + READING_THREAD_BYTES  # pyarrow's buffers, and one thread
# A corpus stays in memory if its token IDs take at most a sixth of the available bytes.
RESIDENT_CORPUS_BYTES_PER_TOKEN = 6 * TOKEN_ID_BYTES
_MIN_LEXICON_DIVISOR = 4  # the lexicon may always use a quarter of the available bytes
_LEXICON_GROWTH_FACTOR = 3
_PROCESS_BASE_BYTES = 200 * MB


def estimate_token_count(text_bytes: int) -> int:
    """Estimate the number of tokens in `text_bytes` bytes of text."""
    return text_bytes // TEXT_BYTES_PER_TOKEN


def compute_max_lexicon_bytes(available_bytes: int, token_count: int, threads: int) -> int:
    """Compute the bytes left for distinct words while `threads` threads read `token_count` tokens into memory."""
    remaining_bytes = available_bytes - TOKEN_ID_BYTES * token_count - READING_THREAD_BYTES * threads
    return max(remaining_bytes, available_bytes // _MIN_LEXICON_DIVISOR)


def estimate_lexicon_budget(lexicon_bytes: int) -> int:
    """Estimate a memory budget that suffices for a lexicon that outgrew its limit at `lexicon_bytes`."""
    return _LEXICON_GROWTH_FACTOR * lexicon_bytes + _PROCESS_BASE_BYTES


# Sparse matrices

COUNT_CELL_BYTES = 12  # a uint32 column index and an int64 count
WEIGHT_CELL_BYTES = 8  # a uint32 column index and a float32 weight
# Maximum cells in a block file, so that a job with little memory can stream what another job wrote.
BLOCK_CELLS = 1 << 22
BLOCK_STREAMING_BYTES = COUNT_CELL_BYTES * BLOCK_CELLS  # to read one block file
_MIN_BLOCK_CELLS = 1 << 16


def choose_block_cells(available_bytes: int, bytes_per_cell: int) -> int:
    """Choose the number of cells in a block that must be processed within `available_bytes`."""
    return max(min(available_bytes // bytes_per_cell, BLOCK_CELLS), _MIN_BLOCK_CELLS)


# Counting

# In memory, a token takes 12 bytes with its index, and its cells take at least about as much again.
COUNTING_BYTES_PER_TOKEN = 32
# In a sorted run, a token and its position take 8 bytes. Other contexts need twice that during the sort.
WINDOW_RUN_BYTES_PER_TOKEN = 8
SORTED_RUN_BYTES_PER_TOKEN = 16
BLOCK_WRITING_BYTES_PER_CELL = 3 * COUNT_CELL_BYTES  # a block is produced, narrowed and serialized
MARGINAL_BYTES_PER_COLUMN = 8  # each thread has its own int64 column sums
_COUNTING_THREAD_BASE_BYTES = 16 * MB  # rows in flight
_COUNTING_THREAD_BYTES_PER_COLUMN = 48  # accumulator and index
_MERGE_COPY_COUNT = 3  # copies of each cell while columns are remapped, sorted and summed
_LOADED_COUNTS_HEADROOM = 3  # counts are loaded only if they fit this many times
_MAX_LOADED_BLOCKS = 3


def estimate_counting_thread_bytes(column_count: int) -> int:
    """Estimate the memory of one thread that counts or merges rows of `column_count` columns."""
    return _COUNTING_THREAD_BASE_BYTES + _COUNTING_THREAD_BYTES_PER_COLUMN * column_count


def estimate_merge_bytes(cell_count: int, on_disk_cell_count: int) -> int:
    """Estimate the memory to add count matrices in memory.

    Args:
        cell_count: Total nonzero cells of the addends.
        on_disk_cell_count: How many of those must first be read from disk.
    """
    return (_MERGE_COPY_COUNT * cell_count + on_disk_cell_count) * COUNT_CELL_BYTES


def should_load_counts(cell_count: int, available_bytes: int) -> bool:
    """Decide whether counts that were merged on disk are small enough to keep in memory instead."""
    max_bytes = min(available_bytes // _LOADED_COUNTS_HEADROOM, _MAX_LOADED_BLOCKS * BLOCK_CELLS * COUNT_CELL_BYTES)
    return cell_count * COUNT_CELL_BYTES <= max_bytes


# Weighting and SVD

WEIGHTING_THREAD_BYTES = 8 * MB
WEIGHTING_BATCH_BYTES_PER_CELL = 100  # leaves most of the memory to the finished weights
WEIGHTING_BUFFER_BYTES = 32 * BLOCK_CELLS  # the blocks in flight while weights are streamed
_VOCABULARY_BYTES_PER_WORD = 100
_DENSE_SVD_BYTES_PER_CELL = 64  # float64 copies of the matrix, and LAPACK's workspace
_PROJECTED_MATRIX_BYTES_PER_CELL = 40  # the float64 projected matrix, and LAPACK's workspace
_SHORT_PANEL_COUNT = 4
_LONG_PANEL_COUNT = 2


def estimate_weight_matrix_bytes(shape: tuple[int, int]) -> int:
    """Estimate the least that a weight matrix and its vocabulary take, which is when it is streamed from disk."""
    row_count, column_count = shape
    matrix_bytes = min(2 * BLOCK_STREAMING_BYTES, COUNT_CELL_BYTES * row_count * column_count)
    return matrix_bytes + _VOCABULARY_BYTES_PER_WORD * row_count


def estimate_dense_svd_bytes(shape: tuple[int, int]) -> int:
    """Estimate the memory to decompose a matrix with LAPACK."""
    row_count, column_count = shape
    return _DENSE_SVD_BYTES_PER_CELL * row_count * column_count


def estimate_lanczos_bytes(shape: tuple[int, int], dim: int, basis_size: int) -> int:
    """Estimate the working memory to compute `dim` singular vectors from `basis_size` Lanczos vectors."""
    short_side, long_side = sorted(shape)
    iteration_values = short_side * (basis_size + dim)
    result_values = (short_side + long_side) * dim
    panel_values = _core.PANEL_WIDTH * (_SHORT_PANEL_COUNT * short_side + _LONG_PANEL_COUNT * long_side)
    array_bytes = FLOAT32_BYTES * (max(iteration_values, result_values) + panel_values)
    return array_bytes + _PROJECTED_MATRIX_BYTES_PER_CELL * basis_size**2


def estimate_svd_result_bytes(shape: tuple[int, int], dim: int) -> int:
    """Estimate the memory of the word vectors and the context basis that an SVD returns."""
    return FLOAT32_BYTES * dim * sum(shape)


# Skip-gram

SKIPGRAM_THREAD_BYTES = 4 * MB
SKIPGRAM_GRID_BYTES = 80 * MB  # the pairs that deterministic training groups into blocks at a time
_SKIPGRAM_BASE_BYTES = 20 * MB
_SKIPGRAM_SAMPLER_BYTES_PER_WORD = 40  # subsampling and negative sampling tables


def estimate_skipgram_bytes(shape: tuple[int, int], dim: int) -> int:
    """Estimate the memory of both padded embedding tables, and of the copy that removes the larger one's padding."""
    table_bytes = FLOAT32_BYTES * (dim + _core.ROW_ALIGNMENT) * (sum(shape) + max(shape))
    return table_bytes + _SKIPGRAM_SAMPLER_BYTES_PER_WORD * sum(shape) + _SKIPGRAM_BASE_BYTES


# Subwords

_NGRAM_FEATURE_BYTES_PER_WORD = 400  # about 20 cells, with their weighted copy and the temporary arrays


def estimate_subword_thread_bytes(word_count: int, ngram_count: int) -> int:
    """Estimate the memory of one thread's panels of targets and weights, and of its batch of refined vectors."""
    return FLOAT32_BYTES * _core.PANEL_WIDTH * (word_count + ngram_count) + 8 * MB


def estimate_subword_bytes(word_count: int, ngram_count: int, dim: int) -> int:
    """Estimate the memory to fit n-gram vectors and to refine the word vectors on one thread."""
    table_bytes = FLOAT32_BYTES * dim * (word_count + ngram_count)
    feature_bytes = _NGRAM_FEATURE_BYTES_PER_WORD * word_count
    return table_bytes + feature_bytes + estimate_subword_thread_bytes(word_count, ngram_count)


# Text vectors

BAG_BATCH_TEXTS = 8192
BAG_BATCH_TOKENS = 1 << 18
BAG_BYTES_PER_TOKEN = 32  # the tokens, their copy, and the cells of their bags
EMBEDDING_BUFFER_BYTES = 24 * MB  # one batch of vectors and its words; also the interval between memory checks
POSTING_BYTES_PER_CELL = 20  # the bags' column indices and their transpose, each with a converted copy
_BAG_LEXICON_DIVISOR = 6  # each distinct word is also a Python string in a list and a dictionary


def compute_max_bag_lexicon_bytes(available_bytes: int) -> int:
    """Compute the bytes that the encoder's distinct words may take while texts are embedded."""
    return available_bytes // _BAG_LEXICON_DIVISOR


def estimate_embedding_bytes(table_bytes: int, text_bytes: int, dim: int) -> int:
    """Estimate the memory to embed `text_bytes` of text (0 if unknown) with tables of `table_bytes` yet to load."""
    touched_bytes = FLOAT32_BYTES * dim * text_bytes if text_bytes else table_bytes
    return min(table_bytes, touched_bytes) + 2 * EMBEDDING_BUFFER_BYTES


# Phrases

PHRASE_SEARCH_BYTES_PER_TOKEN = 8


def estimate_phrase_search_bytes(token_count: int) -> int:
    """Estimate the memory for finding phrase occurrences in an encoded corpus of `token_count` tokens."""
    return PHRASE_SEARCH_BYTES_PER_TOKEN * token_count


# Group comparison

_MIN_USAGE_BATCH_BYTES = 96 * MB
_USAGE_BATCH_BYTES_PER_TOKEN = 6  # each batch is one pass over the corpus, so a large corpus takes large batches


def estimate_design_bytes(cell_count: int, control_column_count: int) -> int:
    """Estimate the memory of the control matrix of `cell_count` cells, and of its columns while it is built."""
    return 2 * FLOAT32_BYTES * cell_count * control_column_count


def estimate_usage_bytes(occurrence_counts: Any, cell_counts: Any, window: int, dim: int) -> Any:
    """Estimate the memory of the contexts and usage vectors of each word, from arrays with an element for each."""
    return TOKEN_ID_BYTES * (2 * window + 2) * occurrence_counts + FLOAT32_BYTES * (dim + 2) * cell_counts


def choose_usage_batch_bytes(available_bytes: int, token_count: int) -> int:
    """Choose the size of a batch of words that one pass over `token_count` tokens embeds."""
    return min(available_bytes // 2, max(_MIN_USAGE_BATCH_BYTES, _USAGE_BATCH_BYTES_PER_TOKEN * token_count))


# Embedding regression

# The token stream, its copy for counting, and the subsampled tokens with their index.
REGRESSION_BYTES_PER_TOKEN = 16
_REGRESSION_BYTES_PER_CONTEXT_WORD = 20  # a vocabulary index and a weight, with temporary copies
_REGRESSION_BYTES_PER_CELL = 80  # float64 copies of the design matrix, or of the vectors and their residuals


def estimate_context_bytes(occurrence_count: int, window: int) -> int:
    """Return the bytes that embedding `occurrence_count` occurrences of a word needs."""
    return _REGRESSION_BYTES_PER_CONTEXT_WORD * occurrence_count * 2 * window


def estimate_least_squares_bytes(document_count: int, term_count: int, dim: int) -> int:
    """Return the bytes that regressing `document_count` vectors on `term_count` terms needs."""
    return _REGRESSION_BYTES_PER_CELL * document_count * (term_count + dim)
