"""The context vectors, in which all groups share one set of coordinates."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from compsem.analysis.comparison.config import ComparisonConfig
from compsem.analysis.comparison.numerals import is_number
from compsem.analysis.comparison.stream import GroupedStream
from compsem.analysis.comparison.tokens import TokenStore
from compsem.analysis.targets import TokenArray
from compsem.corpus.encoding import EncodedCorpus, select_vocabulary
from compsem.corpus.summary import Summary
from compsem.corpus.tokenizer import WORD_ID_MASK
from compsem.corpus.vocab import Vocab, VocabularyFilter
from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import normalize_rows
from compsem.runtime.resources import ResourceLimits
from compsem.vectors.cooccurrence.config import CountConfig
from compsem.vectors.cooccurrence.contexts import Window
from compsem.vectors.cooccurrence.counting import count_encoded_corpus
from compsem.vectors.space.axis import Axis
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space
from compsem.vectors.space.word_sets import find_vector_indices
from compsem.vectors.token_streams import compute_keep_probabilities

logger = logging.getLogger("compsem")

_MIN_VOCABULARY_SIZE = 10
_CONTEXT_VOCABULARY_SIZE = 20_000
_CONTEXT_MIN_COUNT = 2
_SUBSAMPLE = 1e-4
_MAX_SAMPLE_TOKENS = 8_000_000  # from which context vectors are learned, which bounds the time and the memory
_PASSAGE_LENGTH = 1 << 10
_MIN_COVERAGE = 0.8  # of the tokens by a given space, below which there is a warning


@dataclass(frozen=True)
class ContextVectors:
    """A vector for each context word.

    Attributes:
        vocab: The most frequent words of the corpus.
        vectors: Their unit vectors, centered and multiplied by `weights`, of shape `(len(vocab) + 1, dim)`. The last
            row is zero, and stands for any other word.
        weights: The weight of each word, which is lower for a frequent word and 0 for one without a vector.
    """

    vocab: Vocab
    vectors: Float32Array
    weights: Float32Array

    def to_space(self) -> Space:
        """Return the unweighted vectors of the words that have one."""
        rows = np.flatnonzero(self.weights)
        vocab = Vocab([self.vocab[row] for row in rows.tolist()], self.vocab.frequencies[rows], self.vocab.tokenizer)
        return Space(vocab, self.vectors[rows] / self.weights[rows, None])

    def fit_direction(self, axis: Axis) -> Float32Array:
        """Find the unit vector in these coordinates that best predicts the context words' scores on `axis`.

        It is the direction of `axis` itself if the context vectors come from its space.

        Raises:
            DataError: If the axis scores too few of the context words.
        """
        scores = axis.score_words(self.vocab.words, on_unknown="nan")
        rows = np.flatnonzero(np.isfinite(scores) & (self.weights > 0))
        if len(rows) < _MIN_VOCABULARY_SIZE:
            raise DataError(
                f"The space of the axis has only {len(rows)} of the comparison's context words, and needs "
                f"{_MIN_VOCABULARY_SIZE}. Build the axis in a space of the same language, such as context_space."
            )
        predictors = np.column_stack([self.vectors[rows] / self.weights[rows, None], np.ones(len(rows))])
        root_weights = np.sqrt(self.weights[rows] * self.vocab.frequencies[rows])
        coefficients, *_ = np.linalg.lstsq(predictors * root_weights[:, None], scores[rows] * root_weights, rcond=1e-6)
        return np.asarray(normalize_rows(coefficients[None, :-1].astype(np.float32))[0])


def select_context_vectors(
    stream: GroupedStream, space: Space | None, config: ComparisonConfig, limits: ResourceLimits
) -> tuple[ContextVectors, Summary]:
    """Take the context vectors from `space`, or learn them from all groups together.

    Returns:
        The vectors, and what was read and dropped.

    Raises:
        DataError: If too few words have a vector.
    """
    corpus = next(iter(stream.corpora.values()))
    max_size = max(config.max_size, _CONTEXT_VOCABULARY_SIZE)
    min_count = _CONTEXT_MIN_COUNT if space is None else 1
    vocabulary_filter = VocabularyFilter.from_arguments(corpus.tokenizer, min_count, max_size, None)
    vocab, summary = select_vocabulary(stream.lexicon, stream.summary, vocabulary_filter, corpus.text_source)
    if space is None and len(vocab) < _MIN_VOCABULARY_SIZE:
        raise DataError(
            f"Only {len(vocab)} words occur twice, and a comparison needs {_MIN_VOCABULARY_SIZE}. Add more text."
        )
    source = _learn_space(stream, max_size, config, limits) if space is None else space

    source_rows = find_vector_indices(source, vocab.words)
    has_vector = source_rows != NO_INDEX
    if space is not None:
        _check_coverage(int(has_vector.sum()), vocab.frequencies[has_vector].sum() / vocab.frequencies.sum())
    # Page, paragraph and session numbers would mark the edition of a text, and not the use of a word.
    is_context = has_vector & ~np.array([not config.numerals and is_number(word) for word in vocab])
    if is_context.sum() < _MIN_VOCABULARY_SIZE:
        is_context = has_vector

    # Weight a context by the fraction that subsampling would keep, and center on the mean context.
    weights = np.where(is_context, compute_keep_probabilities(vocab.frequencies, summary.tokens, _SUBSAMPLE), 0)
    rows = np.flatnonzero(is_context)
    unit_vectors = normalize_rows(source.index.get_rows(source_rows[rows]))
    masses = (weights * vocab.frequencies)[rows].astype(np.float32)
    unit_vectors -= np.einsum("w,wd->d", masses / masses.sum(), unit_vectors)
    vectors = np.zeros((len(vocab) + 1, source.dim), np.float32)
    vectors[rows] = unit_vectors * weights[rows, None].astype(np.float32)
    return ContextVectors(vocab, vectors, weights.astype(np.float32)), summary


def _check_coverage(word_count: int, token_fraction: float) -> None:
    remedy = "Use a space of the same language, built with the same tokenizer options."
    if word_count < _MIN_VOCABULARY_SIZE:
        raise DataError(
            f"space has only {word_count} of the corpus's words, and needs {_MIN_VOCABULARY_SIZE}. {remedy}"
        )
    if token_fraction < _MIN_COVERAGE:
        logger.warning("space has vectors for only %.0f%% of the tokens. %s", 100 * token_fraction, remedy)


def _iter_sample_passages(tokens: TokenStore) -> Iterator[TokenArray]:
    """Yield evenly spaced passages with `_MAX_SAMPLE_TOKENS` tokens in all. Each becomes the start of a document."""
    fraction = _MAX_SAMPLE_TOKENS / len(tokens)
    first_passage = 0
    for batch in tokens.iter_batches(0, len(tokens)):
        passages = batch[: len(batch) - len(batch) % _PASSAGE_LENGTH].reshape(-1, _PASSAGE_LENGTH)
        quotas = np.floor(np.arange(first_passage, first_passage + len(passages) + 1) * fraction)
        first_passage += len(passages)
        sample = passages[np.diff(quotas) > 0]
        sample[:, 0] |= WORD_ID_MASK + 1
        yield sample.ravel()


def _learn_space(stream: GroupedStream, max_size: int, config: ComparisonConfig, limits: ResourceLimits) -> Space:
    tokens = stream.tokens
    lexicon = stream.lexicon
    if len(tokens) > _MAX_SAMPLE_TOKENS:
        tokens = TokenStore.from_batches(_iter_sample_passages(tokens), limits.work_dir)
        lexicon = tokens.recount_words(lexicon)
    encoded = EncodedCorpus(lexicon, tokens.stream, np.zeros(0, np.uint64), Summary(tokens=len(tokens)))
    corpus = next(iter(stream.corpora.values()))
    window = Window(config.window, weighting="linear")
    count_config = CountConfig.from_arguments(
        corpus, window, _CONTEXT_MIN_COUNT, max_size, None, _SUBSAMPLE, config.seed
    )
    weighted_space = count_encoded_corpus(corpus, encoded, count_config, limits).smooth_pmi()
    return weighted_space.svd(min(config.dim, len(weighted_space) // 2), seed=config.seed)
