"""The Rust core. It is private: these signatures may change in any release.

A function that takes `execution` releases the GIL, uses its threads, advances its progress task and raises
`KeyboardInterrupt` on Ctrl-C. Malformed data raises `DataError`, and inconsistent arguments raise `UsageError`.
Arrays must be C-contiguous.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "BLOCK_COUNT",
    "NUMBER_TOKEN",
    "PANEL_WIDTH",
    "PHRASE_KINDS",
    "ROW_ALIGNMENT",
    "VERSION",
    "DocumentReader",
    "Encoder",
    "FileLock",
    "Lexicon",
    "QuantizedIndex",
    "RowSource",
    "SubstitutionTable",
    "TokenRange",
    "TokenStream",
    "apply_dropout",
    "build_bags",
    "build_schedule",
    "check_matrix",
    "collect_phrases",
    "compute_cell_dots",
    "compute_marginals",
    "compute_panel_inner_products",
    "count_ngrams",
    "count_occurrences",
    "count_phrase_contexts",
    "crc32",
    "embed_occurrences",
    "encode_ngrams",
    "encode_phrases",
    "extract_archive",
    "find_collocations",
    "find_top_k",
    "format_csv_rows",
    "get_encoding_name",
    "get_instruction_set",
    "get_stop_list",
    "is_conllu",
    "measure_window_bytes",
    "multiply_panel",
    "multiply_rows",
    "pad_schedule",
    "parse_brackets",
    "predict_transitions",
    "read_column_names",
    "read_head",
    "read_table_metadata",
    "read_text",
    "read_vectors",
    "release_memory",
    "run_ridge_epoch",
    "run_sweep_backward",
    "run_sweep_forward",
    "sample_occurrences",
    "score_passages",
    "simplify_tree",
    "subtract_panel_products",
    "sum_to_block",
    "sum_to_run",
    "sum_weighted_rows",
    "swap_paths",
    "test_groups",
    "tokenize",
    "train_epoch",
    "train_transitions",
    "tree_from_heads",
    "tree_from_transitions",
    "tree_to_brackets",
    "tree_to_transitions",
    "weight_counts",
    "write_vectors",
]

type _Path = str | PathLike[str]
type _U8 = NDArray[np.uint8]
type _U32 = NDArray[np.uint32]
type _U64 = NDArray[np.uint64]
type _I32 = NDArray[np.int32]
type _I64 = NDArray[np.int64]
type _F32 = NDArray[np.float32]
type _F64 = NDArray[np.float64]
# indptr, indices, values, column_count. As an argument, it must have attributes with these names.
type _CsrBlock = tuple[_I64, _U32, NDArray[Any], int]
type _Addend = tuple[_CsrBlock, _U32, _U32]  # matrix, row map, column map
type _TreeFields = tuple[list[str], list[str], _I32, _I32]  # words, labels, parents, word indices
type _Row = list[str]  # the ten columns of a CoNLL-U line
type _Sentence = tuple[list[str], list[_Row], list[tuple[int, _Row]]]  # comments, words, other rows

# Objects whose attributes the bindings read by name, in the structs that derive `FromPyObject`.
type _ExecutionContext = object
type _Tokenizer = object
type _ReadOptions = object
type _Source = object
type _TokenSampling = object
type _PhraseQuery = object
type _CollocationCriteria = object
type _Epoch = object
type _OccurrenceScan = object
type _Design = object
type _Hypothesis = object
type _Tree = object
type _SweepArguments = object

NUMBER_TOKEN: str  # replaces each masked or dropped number
BLOCK_COUNT: int  # the number of blocks into which `test_groups` pools clusters
PANEL_WIDTH: int  # the number of columns of a panel in `multiply_panel`
PHRASE_KINDS: list[str]  # the index of a kind is its bit in `phrase_mask`
ROW_ALIGNMENT: int  # the row length of a skip-gram table must be a multiple of this
VERSION: str

# System

def release_memory() -> None:
    """Return free memory to the operating system."""

def get_instruction_set() -> str:
    """Return the SIMD instruction set in use: `off`, `avx2`, `avx512` or `native`."""

def swap_paths(first: _Path, second: _Path) -> bool:
    """Exchange two paths atomically. Return `False` if that fails or is unsupported."""

def crc32(bytes: _U8, start: int) -> int:
    """Compute the same checksum as `zlib.crc32`."""

@final
class FileLock:
    """An advisory lock that the operating system releases when the process exits."""

    @staticmethod
    def acquire(path: _Path) -> FileLock | None:
        """Create and lock `path`. Return `None` if it is already locked."""
    @property
    def enforced(self) -> bool:
        """Whether the file system supports locks. If not, every acquisition succeeds."""
    def release(self) -> None:
        """Release the lock."""

# Group comparison

def sample_occurrences(
    execution: _ExecutionContext, scan: _OccurrenceScan, slots: _U32, keep_probabilities: _F64, capacities: list[int]
) -> list[tuple[_U32, _U32]]:
    """Return the documents and the flattened context rows of the sampled occurrences of each slot."""

def embed_occurrences(
    execution: _ExecutionContext, context_vectors: _F32, occurrences: list[tuple[_U32, _U32]]
) -> list[tuple[_U32, _U32, _F32]]:
    """Average each pair of cells and context rows by cell, giving the cells, counts and flattened vectors."""

def test_groups(
    execution: _ExecutionContext, design: _Design, hypotheses: Sequence[_Hypothesis], flip_count: int, seed: int
) -> tuple[list[tuple[float, float, float, float, float, _F32, _F32] | None], _F32]:
    """Return each hypothesis's result, and the largest statistic of any of them under each sign flip."""

# Tokenizing

def tokenize(text: str, tokenizer: _Tokenizer) -> list[str]:
    """Split `text` into normalized words, without applying the tokenizer's substitutions."""

def get_stop_list(code: str) -> list[str]:
    """Return the built-in stop list for an ISO 639-1 code, or raise `UsageError` if there is none."""

@final
class SubstitutionTable:
    """Replaces each of `phrases`, whose words are separated by spaces, with its token, and then masks numbers."""

    def __new__(cls, phrases: Sequence[str], tokens: Sequence[str], masks_numbers: bool) -> SubstitutionTable: ...
    def apply(self, words: Sequence[str]) -> tuple[list[str], list[int]]:
        """Return the tokens of one document, and the index in `words` at which each starts."""

@final
class Lexicon:
    """Distinct words with their counts, indexed by id."""

    def __new__(cls, words: Sequence[str], counts: _I64) -> Lexicon: ...
    def __len__(self) -> int: ...
    @staticmethod
    def from_arrays(bytes: _U8, ends: _I64, counts: _I64) -> Lexicon:
        """Restore a lexicon from the results of `get_word_arrays` and `get_counts`."""
    def get_word_arrays(self) -> tuple[_U8, _I64]:
        """Return the concatenated UTF-8 bytes of the words, and the end offset of each word."""
    def get_counts(self) -> _I64:
        """Return a copy of the counts."""
    def estimate_bytes(self) -> int:
        """Estimate the memory usage, including the next resize of the hash table."""
    def get_words(self) -> list[str]:
        """Return all words."""
    def get_word(self, id: int) -> str:
        """Return the word with `id`, or raise `IndexError`."""
    def get_id(self, word: str) -> int | None:
        """Return the id of `word`, or `None` if it is unknown."""
    def map_ids(self, execution: _ExecutionContext, target: Lexicon, contexts: bool) -> _U32:
        """Map each id to the id of the same word in `target`, or to `2**32 - 1`.

        With `contexts`, only context tokens are mapped, and one that `target` lacks maps to `len(target)`.
        """
    def split_words_and_contexts(self) -> tuple[Lexicon, Lexicon]:
        """Separate the words from the context tokens, whose prefix is removed."""
    def merge(self, other: Lexicon) -> None:
        """Add the words and counts of `other`."""
    def select_frequent(
        self, execution: _ExecutionContext, min_count: int, max_size: int, excluded: Lexicon
    ) -> Lexicon:
        """Select the frequent words that are not in `excluded`, by descending count and then spelling."""
    def with_counts_from(self, source: Lexicon) -> Lexicon:
        """Return the same words with their counts in `source`."""

@final
class TokenStream:
    """A sequence of lexicon ids, in a work file or in memory. The top bit marks the start of a document."""

    def __new__(cls, path: _Path, len: int) -> TokenStream: ...
    @staticmethod
    def from_array(tokens: _U32) -> TokenStream:
        """Copy `tokens` into an in-memory stream."""

# Reading

@final
class Encoder:
    """Encodes text as a lexicon and a token stream.

    Tokens are written to `path`, or else stored in memory up to `max_tokens`, or else discarded.
    Exceeding a limit raises `TokenLimitExceeded` or `LexiconLimitExceeded`.
    """

    def __new__(
        cls,
        tokenizer: _Tokenizer,
        threads: int,
        *,
        max_tokens: int | None = None,
        path: _Path | None = None,
        max_lexicon_bytes: int = ...,
        record_lengths: bool = False,
    ) -> Encoder: ...
    def open_sources(self, sources: Sequence[_Source], options: _ReadOptions) -> None:
        """Set the files that `encode_files` reads."""
    def encode_files(self, execution: _ExecutionContext, max_blocks: int) -> bool:
        """Encode up to `max_blocks` blocks of about 1 MB. Return whether more may remain."""
    def encode_texts(self, execution: _ExecutionContext, texts: Iterable[Any]) -> None:
        """Encode documents, which are all strings or all sequences of tokens."""
    def drain_tokens(self, first_id: int) -> tuple[list[str], _U32, list[int]]:
        """Return the words from `first_id` on, and remove and return the buffered tokens and document lengths."""
    def finish(self) -> tuple[Lexicon, TokenStream, _U64, dict[str, Any]]:
        """Return the lexicon, the tokens, the document lengths and the fields of a `Summary`."""

@final
class DocumentReader:
    """Yields, for each block, the texts of plain files and tables and the sentences of parsed files."""

    def __new__(cls, sources: Sequence[_Source], options: _ReadOptions) -> DocumentReader: ...
    def __iter__(self) -> DocumentReader: ...
    def __next__(self) -> tuple[list[str], list[_Sentence]]: ...
    def get_skipped(self) -> tuple[int, list[str]]:
        """Return the number of dropped records, and the error messages of the first few."""

def get_encoding_name(label: str) -> str | None:
    """Return the canonical name of the encoding with a WHATWG `label`, or `None`."""

def read_head(path: _Path, name: str, options: _ReadOptions) -> str:
    """Read the first 64 KB of a file, with replacement characters for invalid bytes. Messages call it `name`."""

def is_conllu(head: str) -> bool:
    """Return whether `head` starts with a sentence of CoNLL-U or CoNLL-U Plus."""

def measure_window_bytes(path: _Path) -> int:
    """Return the memory that the decompressor of a file needs, or 0 if that is negligible or unknown."""

def extract_archive(
    execution: _ExecutionContext, path: _Path, name: str, directory: _Path, max_window_bytes: int
) -> list[tuple[str, int | None]] | None:
    """Extract a ZIP or tar archive. Return each member's path and file number, or `None` if it is no archive."""

def read_text(path: _Path, name: str, encoding: str) -> str:
    """Read, decompress and decode a text file of at most 256 MB."""

def read_column_names(path: _Path, name: str, options: _ReadOptions) -> list[str]:
    """Read the header of a delimited file."""

def read_table_metadata(
    execution: _ExecutionContext, source: _Source, options: _ReadOptions
) -> tuple[_U64, dict[str, list[Any]], int, list[str]]:
    """Return each selected record's line, the columns but the text, and the skipped records' count and messages."""

# Counting

@final
class TokenRange:
    """The tokens `start:stop` of a stream that follows `offset` corpus tokens. `id_map` gives vocabulary ids."""

    def __new__(cls, tokens: TokenStream, id_map: _U32, offset: int, start: int, stop: int) -> TokenRange: ...

@final
class RowSource:
    """A count matrix whose rows are computed on demand."""

    @property
    def token_count(self) -> int:
        """The number of corpus tokens that are counted."""
    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
    @staticmethod
    def from_windows(
        execution: _ExecutionContext, sampling: _TokenSampling, word_count: int, left: list[int], right: list[int]
    ) -> RowSource:
        """Count words within a window. `left` and `right` are the weights by distance, nearest first."""
    @staticmethod
    def from_documents(
        execution: _ExecutionContext, sampling: _TokenSampling, word_count: int, document_bounds: _U64
    ) -> RowSource:
        """Count words by document. `document_bounds` lists each document's start, then the corpus length."""
    @staticmethod
    def from_document_cooccurrence(
        execution: _ExecutionContext, sampling: _TokenSampling, word_count: int, document_bounds: _U64
    ) -> RowSource:
        """Count the documents that contain both words of each pair."""
    @staticmethod
    def from_listed_contexts(
        execution: _ExecutionContext, sampling: _TokenSampling, shape: tuple[int, int]
    ) -> RowSource:
        """Count words by the dependency contexts that follow them in the stream."""
    @staticmethod
    def from_runs(paths: Sequence[_Path], shape: tuple[int, int]) -> RowSource:
        """Sum the sorted runs at `paths`."""
    def count_events(self) -> _U64:
        """Return an upper bound on the additions in each row. Progress is measured in these units."""
    def compute_block(self, execution: _ExecutionContext, start: int, stop: int, max_cells: int) -> _CsrBlock:
        """Compute the longest prefix of the rows `start:stop` that has about `max_cells` cells, and at least one."""
    def write_run(self, execution: _ExecutionContext, path: _Path) -> None:
        """Write all rows to a sorted run."""

def sum_to_block(execution: _ExecutionContext, addends: Sequence[_Addend], shape: tuple[int, int]) -> _CsrBlock:
    """Sum count matrices after remapping their rows and columns. A column that maps out of range is dropped."""

def sum_to_run(execution: _ExecutionContext, addends: Sequence[_Addend], shape: tuple[int, int], path: _Path) -> None:
    """Write the result of `sum_to_block` to a sorted run."""

def find_collocations(
    execution: _ExecutionContext, tokens: TokenStream, lexicon: Lexicon, criteria: _CollocationCriteria, max_bytes: int
) -> list[tuple[list[str], int, float]]:
    """Return the tokens, count and normalized PMI of each pair that meets `criteria`, in arbitrary order."""

def count_occurrences(
    execution: _ExecutionContext, tokens: TokenStream, lexicon: Lexicon, phrases: Sequence[str]
) -> list[int]:
    """Count each of the distinct `phrases`, whose words are separated by spaces."""

def collect_phrases(
    execution: _ExecutionContext, sampling: _TokenSampling, lexicon: Lexicon, min_count: int
) -> tuple[_U32, _I64]:
    """Return the concatenated keys of the frequent marked phrases, and their counts.

    A key has four elements: the kind, then the lexicon ids of the words, padded with `2**32 - 1`.
    """

def count_phrase_contexts(
    execution: _ExecutionContext, sampling: _TokenSampling, lexicon: Lexicon, query: _PhraseQuery, column_count: int
) -> tuple[RowSource, _I64]:
    """Return the context counts and the frequency of each phrase of `query`."""

def encode_phrases(lexicon: Lexicon, phrases: list[Any]) -> tuple[_I64, _I64]:
    """Return the concatenated word ids and the length of each phrase, which is 0 if any word is not in `lexicon`."""

def train_epoch(
    execution: _ExecutionContext, sampling: _TokenSampling, epoch: _Epoch, inputs: _F32, outputs: _F32
) -> tuple[float, int, int]:
    """Train skip-gram tables in place. Return the summed loss, its number of pairs and the number of tokens."""

# Linear algebra

def check_matrix(indptr: _I64, indices: _U32, column_count: int) -> None:
    """Raise `DataError` unless the arrays are a CSR pattern with ascending column indices."""

def compute_marginals(execution: _ExecutionContext, counts: _CsrBlock, with_columns: bool) -> tuple[_I64, _I64]:
    """Return the row sums and the column sums. The column sums are empty unless `with_columns`."""

def weight_counts(
    execution: _ExecutionContext, counts: _CsrBlock, row_factors: _F64, column_factors: _F64, function: str
) -> _CsrBlock:
    """Apply `linear`, `log`, `positive_log` or `smooth_log` to each count times its factors, dropping zeros."""

def multiply_panel(
    execution: _ExecutionContext, matrix: _CsrBlock, panel: _F32, output: _F32, transposed: bool
) -> None:
    """Compute `output = matrix @ panel`, or `output += matrix.T @ panel` if `transposed`."""

def compute_panel_inner_products(execution: _ExecutionContext, basis: _F32, panel: _F32) -> _F64:
    """Return `np.hstack(basis).T @ panel`, flattened. `basis` has the shape `(panel_count, *panel.shape)`."""

def subtract_panel_products(execution: _ExecutionContext, basis: _F32, coefficients: _F32, output: _F32) -> None:
    """Compute `output -= np.hstack(basis) @ coefficients`. `basis` has the shape `(panel_count, *output.shape)`."""

def sum_weighted_rows(execution: _ExecutionContext, terms: Sequence[tuple[_F32, _I64, _F32]], output: _F32) -> None:
    """Set `output` to the sum of `table[rows] * weights[:, None]` over the `(table, rows, weights)` in `terms`."""

def multiply_rows(
    execution: _ExecutionContext, matrix: _CsrBlock, tables: tuple[_F32, _F32], normalize: bool, output: _F32
) -> None:
    """Set `output` to `matrix @ np.concatenate(tables)`. If `normalize`, scale each nonzero row to unit norm."""

def compute_cell_dots(matrix: _CsrBlock, left: _F32, right: _F32) -> _F32:
    """Return the entries of `left @ right.T` at the cells of `matrix`."""

def run_ridge_epoch(features: _CsrBlock, order: _I64, penalty: float, fitted: _F32, weights: _F32) -> None:
    """Update two panels by dual coordinate ascent on the rows in `order`. They start as the targets and as zeros."""

# Embedding

def count_ngrams(execution: _ExecutionContext, words: Lexicon, min_length: int, max_length: int) -> Lexicon:
    """Return the character n-grams of `words`, each with the number of words that contain it."""

def encode_ngrams(
    execution: _ExecutionContext, words: Lexicon, ngrams: Lexicon, min_length: int, max_length: int
) -> _CsrBlock:
    """Build the binary matrix of `words` by `ngrams`, which must be the most frequent results of `count_ngrams`."""

def build_bags(tokens: _U32, lengths: _I64, column_count: int) -> _CsrBlock:
    """Build the binary matrix of texts by words, with columns in order of occurrence. `2**32 - 1` is skipped."""

# Search

@final
class QuantizedIndex:
    """An 8-bit copy of `vectors` that prefilters the neighbors of a single query."""

    def __new__(cls, execution: _ExecutionContext, vectors: _F32, norms: _F32) -> QuantizedIndex: ...
    def find_candidates(self, execution: _ExecutionContext, unit_vector: _F32, k: int, limit: int) -> _I64:
        """Return a superset of the `k` rows below `limit` that are nearest to `unit_vector`, in ascending order."""

def find_top_k(
    execution: _ExecutionContext, cosines: _F32, queries: _I64, excluded: _I64, objective: str, k: int
) -> tuple[_I64, _F32]:
    """Return the flattened `(query_count, k)` best words and scores, padded with -1 and NaN.

    `queries` has three row indices of `cosines` per query, and `excluded` has three words per query, padded
    with -1. `objective` is `cosine`, `add` or `mul`.
    """

def score_passages(
    execution: _ExecutionContext,
    codes: NDArray[np.int8],
    dense_scales: _F32,
    lexical_scales: _F32,
    unit_query: _F32,
    postings: Sequence[tuple[_U32, float]],
) -> _F32:
    """Return `codes @ unit_query * dense_scales`, plus `lexical_scales` times each passage's sum of weights.

    Each element of `postings` has ascending passage indices, and the weight that those passages receive.
    """

# Vector files

def read_vectors(
    execution: _ExecutionContext, path: _Path, encoding: str, limit: int
) -> tuple[Lexicon, _F32, tuple[list[tuple[str, int]], list[int], str]]:
    """Return the words, the flattened vectors, and the duplicates, the skipped positions and a position's unit."""

def format_csv_rows(execution: _ExecutionContext, vectors: _F32) -> list[str]:
    """Format each row as CSV cells with a comma before each, in the shortest decimals that round-trip."""

def write_vectors(execution: _ExecutionContext, path: _Path, words: Lexicon, vectors: _F32, format: str) -> None:
    """Write vectors in the `text`, `headless` (GloVe) or `binary` format."""

# Trees

def parse_brackets(text: str, labeled: bool) -> tuple[list[_TreeFields], list[tuple[int, str]]]:
    """Return the valid bracketed trees, and the line and error message of each invalid one."""

def tree_from_transitions(words: list[str], transitions: str) -> _TreeFields:
    """Build a binary tree from a string of `S` and `R`."""

def tree_from_heads(words: list[str], heads: list[int], labels: list[str]) -> _TreeFields:
    """Build a dependency tree from 0-based `heads`, with -1 for the root."""

def simplify_tree(tree: _Tree, binary: bool) -> _TreeFields:
    """Convert to a constituency tree without unary chains, and binarize it if `binary`."""

def tree_to_transitions(tree: _Tree) -> str:
    """Return the `S` and `R` transitions of the binarized tree."""

def tree_to_brackets(tree: _Tree) -> str:
    """Format a tree in brackets, on one line."""

def build_schedule(parents: _I32, word_indices: _I32, node_counts: list[int]) -> tuple[list[int], list[_I64]]:
    """Sort the nodes of concatenated trees by height.

    Return the first row of each height, and the arrays `nodes`, `rows`, `words`, `children`, `parents`, `edges`
    and `roots`.
    """

def pad_schedule(capacity: object, leaf_count: int, children: _I64, edges: _I64) -> tuple[int, list[_I64]] | None:
    """Fit a schedule into the steps of a `Capacity`, or return `None` if it exceeds them.

    Return the number of steps in use, and the arrays `rows`, `children`, `step_parents` and `inner_parents`.
    """

def train_transitions(
    execution: _ExecutionContext, examples: list[tuple[list[str], str]], epochs: int, seed: int
) -> _F32:
    """Train the shift-reduce parser on `(words, transitions)` pairs, and return its weights."""

def predict_transitions(execution: _ExecutionContext, weights: _F32, sentences: list[list[str]]) -> list[str]:
    """Predict the transitions of each sentence."""

# Tree networks. These release the GIL, and take flat arrays.

def run_sweep_forward(arguments: _SweepArguments, activations: list[_F32]) -> None:
    """Fill each row's h and c, each input's gates, and the inner rows' gates unless that array is empty."""

def run_sweep_backward(
    arguments: _SweepArguments, activations: list[_F32], output_gradients: list[_F32], gradients: list[_F32]
) -> None:
    """Fill the gradient of each operand from those of h and c, where an empty array stands for zeros."""

def apply_dropout(values: _F32, probability: float, seed: int, output: _F32) -> None:
    """Write `values` to `output` with inverted dropout. The mask depends only on `seed` and the index."""
