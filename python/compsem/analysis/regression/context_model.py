"""À la carte embeddings (Khodak et al. 2018): a linear transform of the mean vector of an occurrence's context."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.reading import TokenizedCorpus
from compsem.analysis.targets import NO_CONTEXT, Matches, get_context_ids
from compsem.corpus.corpus import Corpus
from compsem.corpus.summary import Summary
from compsem.corpus.vocab import UNKNOWN_ID, Vocab, VocabularyFilter
from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array, Float64Array, IndexArray
from compsem.numerics.norms import normalize_rows
from compsem.numerics.ridge import solve_ridge_gcv
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.resources import ResourceLimits
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.cooccurrence.config import CountConfig
from compsem.vectors.cooccurrence.contexts import Window
from compsem.vectors.cooccurrence.counting import count_encoded_corpus
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space
from compsem.vectors.space.word_sets import find_vector_indices
from compsem.vectors.token_streams import compute_keep_probabilities

_MIN_VOCABULARY_SIZE = 10
_FREQUENT_WORD_COUNT = 2_000
_MAX_ADDED_CONTEXT_WORDS = 1_000  # less frequent words that occur around the target
_MAX_ADDED_PRETRAINED_WORDS = 50_000
# Words with a higher count are subsampled. The counted pairs, and so the time of the SVD, then hardly grow with the
# corpus, and a small corpus loses few tokens. At 4M tokens this is the usual threshold of 1e-4.
_SUBSAMPLED_COUNT = 400
_SVD_EFFORT = 0.1
_BATCH_CELLS = 1 << 21

type ContextRows = NDArray[np.uint32]  # vocabulary indices of shape (occurrence_count, 2 * window)


class DocumentVectors(NamedTuple):
    """The `documents` in ascending order, their `occurrence_counts`, and the mean of their occurrences' `vectors`."""

    documents: IndexArray
    occurrence_counts: IndexArray
    vectors: Float32Array


@dataclass(frozen=True)
class ContextModel:
    """Embeds occurrences in the coordinates of a space.

    Attributes:
        space: The centered unit vectors of the context words.
        summary: What was read, and how much of it is out of the vocabulary.
        lexicon_rows: For each lexicon id and finally for `NO_CONTEXT`, its row in `space` or else `len(space)`.
        weights: The weight of each row in a context, and a final 0. Frequent words weigh less, as in subsampling.
        transformed_vectors: The vectors of `space` after the transform and a final zero row.
    """

    space: Space
    summary: Summary
    lexicon_rows: NDArray[np.uint32]
    weights: Float32Array
    transformed_vectors: Float32Array

    def get_context_rows(self, tokenized: TokenizedCorpus, matches: Matches, window: int) -> ContextRows:
        """Return the context words of each of `matches`, as rows of `space`."""
        batches = [self.lexicon_rows[context_ids] for context_ids in _iter_context_ids(tokenized, matches, window)]
        return np.concatenate(batches)

    def has_context(self, context_rows: ContextRows) -> NDArray[np.bool_]:
        """Return whether each occurrence has a context word with a vector."""
        return np.asarray((self.weights[context_rows] > 0).any(axis=1))

    def embed_documents(self, context_rows: ContextRows, documents: IndexArray) -> DocumentVectors:
        """Average the vectors of the occurrences in each document.

        Args:
            context_rows: The contexts of occurrences for which `has_context` is true.
            documents: The document of each occurrence, in ascending order.
        """
        distinct_documents, starts, occurrence_counts = np.unique(documents, return_index=True, return_counts=True)
        cell_weights = self.weights[context_rows]
        cell_weights /= (cell_weights.sum(axis=1) * np.repeat(occurrence_counts, occurrence_counts))[:, None]
        row_starts = np.append(starts, len(documents)) * context_rows.shape[1]
        block = CsrBlock(row_starts, context_rows.ravel(), cell_weights.ravel(), len(self.weights))
        vectors = BlockSparseMatrix([block]).multiply_dense(ExecutionContext(1), self.transformed_vectors)
        return DocumentVectors(distinct_documents, occurrence_counts, vectors)


def _iter_context_ids(tokenized: TokenizedCorpus, matches: Matches, window: int) -> Iterator[IndexArray]:
    batch_size = max(1, _BATCH_CELLS // (2 * window))
    for start in range(0, len(matches.starts), batch_size):
        yield get_context_ids(tokenized.tokens, matches.select(slice(start, start + batch_size)), window)


def fit_context_model(
    corpus: Corpus,
    tokenized: TokenizedCorpus,
    matches: Matches,
    pretrained: Space | None,
    config: RegressionConfig,
    limits: ResourceLimits,
) -> ContextModel:
    """Learn the à la carte transform from a corpus, and word vectors unless they are provided.

    Args:
        corpus: The corpus.
        tokenized: Its tokens.
        matches: The occurrences of the target, whose context words join the vocabulary.
        pretrained: Dense word vectors, or `None` to factorize the corpus's PMI matrix.
        config: The window, the dimension and the seed.
        limits: The threads and memory.

    Raises:
        DataError: If the vocabulary is too small.
    """
    vocabulary = _select_vocabulary(corpus, tokenized, matches, pretrained, config.window)
    subsample = min(_SUBSAMPLED_COUNT / len(tokenized.tokens), 1)
    window = Window(config.window, keep_gaps=True)
    count_config = CountConfig.from_arguments(corpus, window, 1, None, vocabulary, subsample, config.seed)
    counts = count_encoded_corpus(corpus, tokenized.to_encoded(), count_config, limits)
    vocab = counts.rows
    if pretrained is None:
        dim = min(config.dim, len(vocab) // 2)
        vectors = normalize_rows(counts.smooth_pmi().svd(dim, seed=config.seed, effort=_SVD_EFFORT).vectors)
    else:
        vectors = normalize_rows(pretrained[vocab.words])

    weights = compute_keep_probabilities(vocab.frequencies, len(tokenized.tokens), subsample)
    vectors -= np.average(vectors, 0, weights * vocab.frequencies).astype(np.float32)
    transformed_vectors = vectors @ _fit_transform(counts, vectors, limits)
    lexicon_rows = vocab.find_indices(tokenized.lexicon).clip(max=len(vocab))
    return ContextModel(
        space=Space(vocab, vectors),
        summary=counts.summary,
        lexicon_rows=np.pad(lexicon_rows, (0, 1), constant_values=len(vocab)),
        weights=np.pad(weights.astype(np.float32), (0, 1)),
        transformed_vectors=np.pad(transformed_vectors.astype(np.float32), ((0, 1), (0, 0))),
    )


def _select_vocabulary(
    corpus: Corpus, tokenized: TokenizedCorpus, matches: Matches, pretrained: Space | None, window: int
) -> Vocab:
    """Select the most frequent words of the corpus, and the most frequent other words around the target."""
    lexicon = tokenized.lexicon
    min_count = 2 if pretrained is None else 1
    frequent = VocabularyFilter(corpus.tokenizer, 1, _FREQUENT_WORD_COUNT, None).apply(lexicon)
    words = [word for word, count in zip(frequent.words, frequent.frequencies, strict=True) if count >= min_count]

    context_counts = np.zeros(len(lexicon), np.int64)
    for context_ids in _iter_context_ids(tokenized, matches, window):
        context_counts += np.bincount(context_ids[context_ids != NO_CONTEXT], minlength=len(lexicon))
    is_added = (context_counts >= min_count) & (frequent.find_indices(lexicon) == UNKNOWN_ID)
    counts_by_word = {
        lexicon.get_word(word_id): context_counts[word_id] for word_id in np.flatnonzero(is_added).tolist()
    }
    added_words = sorted(counts_by_word.keys() - corpus.tokenizer.stop_words)
    added_words.sort(key=lambda word: -counts_by_word[word])
    words += added_words[: _MAX_ADDED_CONTEXT_WORDS if pretrained is None else _MAX_ADDED_PRETRAINED_WORDS]

    requirement = "occur twice. Add more text"
    if pretrained is not None:
        words = [
            word for word, row in zip(words, find_vector_indices(pretrained, words), strict=True) if row != NO_INDEX
        ]
        requirement = "have a vector in space. Pass a space of the corpus's language"
    if len(words) < _MIN_VOCABULARY_SIZE:
        raise DataError(
            f"A regression needs {_MIN_VOCABULARY_SIZE} context words, and only {len(words)} {requirement}."
        )
    return Vocab(words, tokenizer=corpus.tokenizer)


def _fit_transform(counts: Counts, vectors: Float32Array, limits: ResourceLimits) -> Float64Array:
    """Regress each word's vector on its mean context vector, with the logarithm of its frequency as its weight.

    A ridge penalty shrinks the transform toward a multiple of the identity, so that a small corpus suffices.
    """
    context_sums = np.empty_like(vectors)
    for rows, block in counts.block_matrix.iter_blocks():
        matrix = BlockSparseMatrix([block._replace(values=block.values.astype(np.float32))])
        context_sums[rows] = matrix.multiply_dense(ExecutionContext(limits.threads), vectors)

    scales = np.sqrt(np.log1p(counts.rows.frequencies))[:, None]
    inputs = scales * context_sums / counts.row_sums.clip(1)[:, None]
    targets = scales * vectors
    gram = inputs.T @ inputs
    identity = np.eye(len(gram))
    if not gram.any():
        return identity
    factor = np.abs(np.vdot(inputs, targets)) / np.trace(gram)
    residuals = targets - factor * inputs
    correction, _ = solve_ridge_gcv(gram, inputs.T @ residuals, float(np.vdot(residuals, residuals)), len(inputs))
    return np.asarray(factor * identity + correction)
