"""Topic segmentation: the boundaries that best explain the vectors of a text's paragraphs or sentences."""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from compsem.corpus.tokenizer import Tokenizer
from compsem.discourse.common.token_table import Span
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import check_choice, check_float, check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.space.space import Space

BASE_PENALTY = 4.0  # in units of the noise of one passage
MAX_TOPIC_LENGTH = 400  # passages
PROJECTION_DIM = 256  # of a sparse space's vectors
FREQUENCY_SMOOTHING = 1e-4  # a word of probability p has the weight a / (a + p)
KEYWORD_COUNT = 8
MIN_PARAGRAPH_BREAKS = 3  # with fewer, the default unit is the sentence
PENALTY_SEARCH_RANGE = (1e-3, 1e4)
PENALTY_SEARCH_STEPS = 20

_EPSILON = 1e-9
_UNIT_PATTERNS = {
    "line": re.compile(r"\S[^\n]*"),
    "sentence": re.compile(r"\S.*?(?:[.!?。]+[\"'”’)]*(?=\s)|。|\Z)", re.DOTALL),
}


class Topic(NamedTuple):
    """A segment of a text.

    Attributes:
        start: Offset of its first character.
        end: Offset after its last character.
        text: The text from `start` to `end`.
        words: The words that most distinguish it from the other segments.
    """

    start: int
    end: int
    text: str
    words: list[str]


def topics(
    text: str, space: Space, *, unit: str | None = None, count: int | None = None, penalty: float = 1.0
) -> list[Topic]:
    r"""Split a text into segments whose paragraphs or sentences have similar vectors.

    Args:
        text: The text.
        space: Word vectors for its language.
        unit: Where a topic may end: after a `"paragraph"`, `"line"` or `"sentence"`. By default after a paragraph if
            the text has at least four, and otherwise after a sentence.
        count: The requested number of topics. The result has the nearest number that any penalty gives.
        penalty: How much variance a further topic must explain. Higher values give fewer topics.

    Returns:
        The topics in order. A text without words has none.

    Raises:
        UsageError: If an argument has the wrong type or is out of range.
        DataError: If `space` has no word of `text`.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["oak", "elm", "cod", "eel"], [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
        >>> text = "oak elm\n" * 8 + "cod eel\n" * 8
        >>> [topic.words for topic in cs.discourse.topics(text, space, unit="line")]
        [['oak', 'elm'], ['cod', 'eel']]
    """
    if not isinstance(text, str) or not isinstance(space, Space):
        raise UsageError("topics takes a string and a Space. Open a saved one with compsem.load.")
    penalty = check_float("penalty", penalty, 0, 1e9)
    count = None if count is None else check_integer("count", count)
    passages = _split_passages(text, unit)
    if not passages:
        return []
    word_ids, counts = _count_words([text[start:end] for start, end in passages], space)
    weighted_counts = _weight_counts(counts, word_ids, space)
    table = weighted_counts.to_scipy()
    with limit_blas_threads(1):
        vectors = weighted_counts.multiply_dense(ExecutionContext(1), _gather_word_vectors(space, word_ids))
        segmenter = _Segmenter.from_vectors(vectors, np.sqrt(table.sum(axis=1), dtype=np.float64))
        starts = segmenter.find_starts(penalty) if count is None else segmenter.search_starts(penalty, count)
    word_totals = np.asarray(table.sum(axis=0))
    segments = []
    for first, stop in itertools.pairwise([*starts, len(passages)]):
        keyword_ids = word_ids[_select_keywords(table[first:stop], word_totals)].tolist()
        start, _ = passages[first]
        _, end = passages[stop - 1]
        segments.append(Topic(start, end, text[start:end], [space.vocab[word_id] for word_id in keyword_ids]))
    return segments


def _split_passages(text: str, unit: str | None) -> list[Span]:
    """Return the offsets of each paragraph, line or sentence, without surrounding white space."""
    if unit is None:
        unit = "paragraph" if len(re.findall(r"\n\s*\n", text.strip())) >= MIN_PARAGRAPH_BREAKS else "sentence"
    spans: Iterable[Span]
    if check_choice("unit", unit, ("paragraph", *_UNIT_PATTERNS)) == "paragraph":
        spans = itertools.pairwise([0, *(match.end() for match in re.finditer(r"\n[^\S\n]*\n", text)), len(text)])
    else:
        spans = (match.span() for match in _UNIT_PATTERNS[unit].finditer(text))
    return [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in spans
        if text[start:end].strip()
    ]


def _count_words(passages: list[str], space: Space) -> tuple[NDArray[np.int64], CsrBlock]:
    """Return the ids in `space` of the words that occur, and a matrix of counts of passages by those words."""
    from scipy.sparse import coo_array

    tokenizer = space.tokenizer
    if tokenizer.split != "words":
        tokenizer = Tokenizer(token_rules=tokenizer.token_rules)
    words, tokens, lengths = tokenizer.encode(passages)
    ids = [space.vocab.find(word) for word in words]
    token_ids = np.array([-1 if word_id is None else word_id for word_id in ids], np.int64)[tokens]
    is_known = token_ids >= 0
    word_ids, columns = np.unique(token_ids[is_known], return_inverse=True)
    if not len(word_ids):
        raise DataError("The space has no word of this text. Use a space of its language.")
    rows = np.repeat(np.arange(len(passages)), lengths)[is_known]
    counts = coo_array((np.ones(len(rows)), (rows, columns)), (len(passages), len(word_ids)))
    return word_ids, CsrBlock.from_scipy(counts, np.float32)


def _weight_counts(counts: CsrBlock, word_ids: NDArray[np.int64], space: Space) -> BlockSparseMatrix:
    """Dampen the counts, and downweight frequent words. Without frequencies in `space`, those of the text are used."""
    frequencies = space.vocab.frequencies
    if frequencies.any():
        probabilities = frequencies[word_ids] / frequencies.sum()
    else:
        totals = np.bincount(counts.indices, counts.values)
        probabilities = (totals - 1) / totals.sum() / 3
    weights = (FREQUENCY_SMOOTHING / (FREQUENCY_SMOOTHING + probabilities)).astype(np.float32)
    return BlockSparseMatrix([counts._replace(values=np.sqrt(counts.values) * weights[counts.indices])])


def _gather_word_vectors(space: Space, word_ids: NDArray[np.int64]) -> Float32Array:
    vectors = space.vectors[word_ids]
    if space.is_sparse:
        vectors = vectors @ np.random.default_rng(0).standard_normal((space.dim, PROJECTION_DIM), np.float32)
    return normalize_rows(vectors)


def _select_keywords(segment_rows: Any, word_totals: Float32Array) -> NDArray[np.int64]:
    """Return the columns whose weight in the segment, times its fraction of their total weight, is largest."""
    columns, positions = np.unique(segment_rows.indices, return_inverse=True)
    weights = np.bincount(positions, segment_rows.data)
    return np.asarray(columns[np.argsort(-weights * weights / word_totals[columns], kind="stable")[:KEYWORD_COUNT]])


@dataclass(frozen=True)
class _Segmenter:
    """Prefix sums over the passages, from which the variance that any segment explains follows in one step."""

    vector_sums: Float64Array
    weight_sums: Float64Array
    penalty_scale: float

    @classmethod
    def from_vectors(cls, vectors: Float32Array, weights: Float64Array) -> Self:
        """Normalize and center the passage `vectors`, and estimate their noise."""
        vectors = vectors / np.linalg.norm(vectors, axis=1).clip(_EPSILON)[:, None]
        vectors -= np.average(vectors, 0, weights + _EPSILON).astype(np.float32)
        vector_sums = np.cumsum(np.vstack([np.zeros_like(vectors[:1]), vectors * weights[:, None]]), axis=0)
        # Half the squared distance between neighbors estimates the variance within a topic.
        squared_steps = np.square(np.diff(vectors, axis=0, prepend=vectors[:1])).sum(axis=1)
        noise = np.average(squared_steps, weights=weights + _EPSILON) / 2
        return cls(vector_sums, np.cumsum([0, *weights]), BASE_PENALTY * noise * weights.mean() + _EPSILON)

    def find_starts(self, penalty: float) -> list[int]:
        """Maximize the explained variance less `penalty` per segment, by dynamic programming."""
        sums = self.vector_sums
        squared_norms = np.einsum("ij,ij->i", sums, sums)
        best_gains = np.zeros(len(sums))
        backpointers = np.zeros(len(sums), np.int64)
        for stop in range(1, len(sums)):
            candidates = slice(max(stop - MAX_TOPIC_LENGTH, 0), stop)
            segment_norms = squared_norms[stop] + squared_norms[candidates] - 2 * sums[candidates] @ sums[stop]
            segment_weights = self.weight_sums[stop] - self.weight_sums[candidates] + _EPSILON
            gains = best_gains[candidates] + segment_norms / segment_weights - penalty * self.penalty_scale
            backpointers[stop] = candidates.start + gains.argmax()
            best_gains[stop] = gains.max()
        starts = [int(backpointers[-1])]
        while starts[-1]:
            starts.append(int(backpointers[starts[-1]]))
        return starts[::-1]

    def search_starts(self, initial_penalty: float, count: int) -> list[int]:
        """Bisect the penalty on a logarithmic scale, for the number of segments nearest to `count`."""
        best_starts = self.find_starts(initial_penalty)
        low, high = PENALTY_SEARCH_RANGE
        for _ in range(PENALTY_SEARCH_STEPS):
            if len(best_starts) == count:
                break
            penalty = math.sqrt(low * high)
            starts = self.find_starts(penalty)
            if len(starts) > count:
                low = penalty
            else:
                high = penalty
            if abs(len(starts) - count) < abs(len(best_starts) - count):
                best_starts = starts
        return best_starts
