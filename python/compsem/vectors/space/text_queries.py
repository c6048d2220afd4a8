"""`TextQueries`: the methods of a space that take any string, and not only the words of its vocabulary."""

import logging
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from compsem.corpus.corpus import Corpus
from compsem.corpus.tokenizer import check_word_list
from compsem.corpus.vocab import build_lexicon
from compsem.errors import UsageError
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import normalize_rows
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_instance
from compsem.vectors.provenance import ProvenanceMixin
from compsem.vectors.space.keyed_vectors import KeyedVectors
from compsem.vectors.space.passage_index import PassageIndex, build_index
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.subwords import Subwords
from compsem.vectors.space.text_embedder import TextEmbedder, as_text_corpus
from compsem.vectors.space.text_similarity import score_text_pairs
from compsem.vectors.space.text_vectors import EmbeddingSummary, collect_vectors, track_batches

logger = logging.getLogger("compsem")


class TextQueries(KeyedVectors, ProvenanceMixin):
    """The vectors of unknown words and of texts, and search, on which `Space` builds."""

    projection: Projection

    @property
    def subwords(self) -> Subwords | None:
        """The vectors of character n-grams, or `None` if none were fitted."""
        return self.projection.subwords

    @cached_property
    def text_embedder(self) -> TextEmbedder:
        """The whitened vectors that `embed_texts` sums. It raises `UsageError` in a sparse space."""
        vectors = self._require_dense_vectors("Text vectors")
        return TextEmbedder(self.vocab, vectors, self.subwords, self.provenance.config)

    def infer_vector(self, word: str) -> Float32Array:
        """Return a vector for any string, from its character n-grams if it is not in the vocabulary.

        Args:
            word: A word. A string of several tokens gets the mean direction of their vectors.

        Returns:
            An array of shape `(dim,)`, which is `self[word]` for a known word. A string that has no n-gram in common
            with the vocabulary gets the vocabulary's mean direction, with a warning.

        Raises:
            UsageError: If `word` is unknown and this space has no subwords.
        """
        check_instance("word", word, str)
        word = word.encode(errors="replace").decode()  # the core rejects a lone surrogate
        if (index := self.vocab.find(word)) is not None and (self.index.norms[index] > 0 or self.subwords is None):
            return self[word]
        if self.subwords is None:
            raise UsageError(
                f"{word!r:.80} is not in the vocabulary, and this space has no subwords to infer it from. "
                "Build it with subwords=True (--subwords), or call fit_subwords."
            )
        tokens = list(dict.fromkeys(self.tokenizer(word))) or [word]
        directions = self.subwords.predict_directions(ExecutionContext(1), build_lexicon(tokens))
        for position, index in enumerate(map(self.vocab.find, tokens)):
            if index is not None and self.index.norms[index] > 0:
                directions[position] = self[tokens[position]] / self.index.norms[index]
        direction = directions.sum(axis=0)
        if not direction.any():
            logger.warning("%.80r has no character n-gram of the vocabulary, so it gets the mean vector.", word)
            direction = self.subwords.mean
        vector: Float32Array = normalize_rows(direction[None])[0] * np.float32(self.subwords.typical_norm)
        return vector

    def embed_texts(
        self, texts: str | Iterable[Any] | Corpus, *, threads: int | None = None, memory: int | str | None = None
    ) -> Float32Array:
        """Compute a vector for each sentence or document.

        The unit word vectors are centered and whitened, with each word weighted by its frequency (Yokoi et al. 2024).
        A text is the normalized sum over its distinct words of that vector times `-log(frequency)`. So compare the
        result with other texts, and not with `self[word]`. Unknown words are inferred if the space has subwords, and
        are otherwise skipped. Both are counted in the log.

        Args:
            texts: A corpus, an iterable of strings or token lists, or one string. This space's tokenizer reads it.
            threads: Number of threads. `None` uses all cores.
            memory: Limit for the whole process, in bytes or such as `"4GB"`.

        Returns:
            An array of shape `(text_count, dim)`, or `(dim,)` for one string. Rows have unit norm. A text in which no
            word has a vector keeps its row, which is zero, and is reported in a warning.

        Raises:
            UsageError: If this space is sparse.
            DataError: If a text is not a string, or a record of the corpus is invalid.
            MemoryBudgetError: If the result does not fit in `memory`. `compsem.export_embeddings` streams it.

        Examples:
            >>> import compsem as cs
            >>> space = cs.Space(["oak", "elm", "cod", "eel"], [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
            >>> trees, more_trees, fish = space.embed_texts(["Oak and elm.", "An elm!", "Cod, eel"])
            >>> bool(trees @ more_trees > trees @ fish)
            True
        """
        corpus = as_text_corpus([texts] if isinstance(texts, str) else texts)
        limits = ResourceLimits.from_arguments(threads, memory)
        batches = track_batches(self.text_embedder.iter_batches(corpus, limits), EmbeddingSummary())
        vectors = collect_vectors(batches, self.dim, limits)
        return vectors[0] if isinstance(texts, str) else vectors

    def score_text_pairs(
        self, first_texts: Iterable[str], second_texts: Iterable[str], *, threads: int | None = None
    ) -> Float32Array:
        """Compute the similarity of pairs of texts as a search does, from a dense and a lexical cosine.

        Args:
            first_texts: The first text of each pair.
            second_texts: The second text of each pair.
            threads: Number of threads. `None` uses all cores.

        Returns:
            An array of shape `(pair_count,)`, with values up to 1, and NaN where a text has no words.

        Raises:
            UsageError: If this space is sparse, or the lists differ in length.
        """
        first_list = check_word_list("first_texts", first_texts)
        second_list = check_word_list("second_texts", second_texts)
        return score_text_pairs(self.text_embedder, first_list, second_list, ResourceLimits.from_arguments(threads))

    def build_index(
        self, corpus: Corpus | Iterable[Any], *, threads: int | None = None, memory: int | str | None = None
    ) -> PassageIndex:
        """Index the documents of a corpus for search.

        Args:
            corpus: A corpus, or an iterable of strings or token lists. Each document is one passage.
            threads: Number of threads. `None` uses all cores.
            memory: Limit for the whole process, in bytes or such as `"4GB"`.

        Returns:
            An index that holds the passages' text and metadata, and can be saved.

        Raises:
            UsageError: If this space is sparse.
            DataError: If the corpus has no words, or a record is invalid.
            MemoryBudgetError: If the index does not fit in `memory`.
        """
        limits = ResourceLimits.from_arguments(threads, memory)
        return build_index(self.text_embedder, as_text_corpus(corpus), limits)

    def _require_dense_vectors(self, purpose: str) -> Float32Array:
        vectors = self.index.vectors
        if not isinstance(vectors, np.ndarray):
            raise UsageError(
                f"{purpose} need a dense space, and this one is sparse. "
                "Reduce it with svd(300), or build it with the default method."
            )
        return vectors
