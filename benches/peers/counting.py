"""Vocabularies and co-occurrence counts with pyarrow, tokenizers and SciPy.

The pyarrow tokenizer is cruder than compsem's: it splits at ASCII punctuation and does not normalize.
"""

import json
import string
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from support.timing import THREADS

pa.set_cpu_count(THREADS)

_PUNCTUATION = string.punctuation.replace("'", "")
_FOLDING_TABLE = bytes.maketrans(
    (string.ascii_uppercase + _PUNCTUATION).encode(), (string.ascii_lowercase + " " * len(_PUNCTUATION)).encode()
)


class ArrowVocabulary(NamedTuple):
    words: pa.Array  # by decreasing frequency
    word_ids: np.ndarray  # the dictionary ID of each of `words`
    token_ids: np.ndarray  # the dictionary ID of each token
    line_offsets: np.ndarray  # into `token_ids`


def tokenize_lines(text):
    """Return the words of each line of the bytes `text`. Only ASCII is lowercased, which favors the peer."""
    folded = pa.array([text.translate(_FOLDING_TABLE)], pa.large_binary()).view(pa.large_string())
    lines = pc.ascii_trim_whitespace(pc.split_pattern(folded, "\n").values)
    return pc.ascii_split_whitespace(lines)


def build_arrow_vocabulary(text, min_count=5):
    lines = tokenize_lines(text)
    encoded = lines.values.dictionary_encode()
    token_ids = encoded.indices.to_numpy()
    counts = np.bincount(token_ids)
    counts[pc.equal(encoded.dictionary, "").to_numpy(zero_copy_only=False)] = 0
    word_ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    return ArrowVocabulary(encoded.dictionary.take(word_ids), word_ids, token_ids, lines.offsets.to_numpy())


def create_tokenizers_encoder(words):
    """Return a function that encodes the file at a path. It receives its vocabulary, so it does not count."""
    from tokenizers import Tokenizer

    word_ids = {word: word_id for word_id, word in enumerate(["[UNK]", *words])}
    config = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": word_ids, "unk_token": "[UNK]"},
    }
    tokenizer = Tokenizer.from_str(json.dumps(config))
    # `compile` is new in version 1 and faster, but transformers may require an older version.
    if hasattr(tokenizer, "compile"):
        tokenizer = tokenizer.compile()
    return lambda path: len(tokenizer.encode_batch(path.read_text(encoding="utf-8").split("\n")))


def compute_scipy_ppmi(text, window=5):
    """Sum one COO matrix for each offset, symmetrize the sum, and weight it with PPMI in place."""
    words, word_ids, token_ids, line_offsets = build_arrow_vocabulary(text)
    shape = (len(words), len(words))
    ranks = np.full(token_ids.max() + 1, -1, np.int32)
    ranks[word_ids] = np.arange(len(words))
    token_ids = ranks[token_ids]
    line_ids = np.repeat(np.arange(len(line_offsets) - 1, dtype=np.int32), np.diff(line_offsets))[token_ids >= 0]
    token_ids = token_ids[token_ids >= 0]

    counts = scipy.sparse.csr_array(shape, dtype=np.float32)
    for offset in range(1, window + 1):
        is_same_line = line_ids[offset:] == line_ids[:-offset]
        values = np.ones(np.count_nonzero(is_same_line), np.float32)
        coordinates = (token_ids[:-offset][is_same_line], token_ids[offset:][is_same_line])
        counts += scipy.sparse.coo_array((values, coordinates), shape).tocsr()
    counts += counts.T

    marginals = np.maximum(counts.sum(axis=1), 1)
    counts.data *= np.repeat(marginals.sum() / marginals, np.diff(counts.indptr))
    counts.data /= marginals[counts.indices]
    np.log2(counts.data, out=counts.data)
    np.maximum(counts.data, 0, out=counts.data)
    counts.eliminate_zeros()
    return counts
