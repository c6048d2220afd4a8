"""`PassageIndex`: search over the documents of a corpus by meaning and by wording."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, StrPath
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.norms import compute_inverse_norms
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import POSTING_BYTES_PER_CELL
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import resolve_thread_count
from compsem.runtime.validation import check_instance, check_integer
from compsem.sparse.csr_block import CsrBlock
from compsem.storage.serialization import SavedFile, get_checked_array, write_file_atomically
from compsem.vectors.pipeline_config import PipelineConfig
from compsem.vectors.space.passages import Passages, SearchResults
from compsem.vectors.space.search import NO_INDEX, select_top_scores
from compsem.vectors.space.subwords import Subwords
from compsem.vectors.space.text_embedder import EmbeddedBatch, TextEmbedder
from compsem.vectors.space.text_similarity import DENSE_SHARE, LEXICAL_SHARE, compute_lexical_scales, concatenate_bags
from compsem.vectors.space.text_vectors import EmbeddingSummary, RowBuffer, track_batches
from compsem.vectors.space.whitening import Whitening

_CODE_ALIGNMENT = 32  # rows of codes are padded to whole vector registers
_MAX_CODE = 127
# An unknown word builds the lazy hash tables, which would otherwise double the time of the first query.
_WARM_UP_QUERY = "compsemwarmup"
_MEMORY_REMEDY = "index fewer passages"


@dataclass(frozen=True, eq=False)
class _Postings:
    """The passages that contain each word.

    Attributes:
        unknown_words: The passages' words outside the space's vocabulary, whose rows follow the vocabulary's.
        offsets: The start of each word's row in `passages`, followed by the length of `passages`.
        passages: Passage indices, ascending within a row.
        scales: The reciprocal norm of each passage's lexical weights, or NaN if it has no word.
    """

    unknown_words: Vocab
    offsets: IndexArray
    passages: NDArray[np.uint32]
    scales: Float32Array


class PassageIndex:
    """The documents of a corpus, ready for search. `Space.build_index` returns one, and `compsem.load` restores it.

    A passage's score is the mean of two cosines with the query: that of their `Space.embed_texts` vectors, and that
    of their weighted sets of words. It does not depend on the other passages. Every passage is scored, from vectors
    of one byte per dimension, which changes a score by about 0.001.

    Attributes:
        summary: The statistics of the indexed texts.

    Examples:
        >>> import compsem as cs
        >>> space = cs.Space(["oak", "elm", "cod", "eel"], [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
        >>> index = space.build_index(cs.Corpus.from_texts(["An elm.", "An eel."], metadata={"page": [7, 9]}))
        >>> [(hit.text, hit.metadata) for hit in index.search("cod", k=1)]
        [('An eel.', {'page': 9})]
    """

    def __init__(
        self,
        embedder: TextEmbedder,
        passages: Passages,
        codes: NDArray[np.int8],
        code_scales: Float32Array,
        postings: _Postings,
        summary: EmbeddingSummary,
    ) -> None:
        self._embedder = embedder
        self._passages = passages
        self._codes = codes
        self._code_scales = code_scales  # the dense share divided by the norm of each row of codes
        self._postings = postings
        self.summary = summary

    def __len__(self) -> int:
        return len(self._passages)

    def __repr__(self) -> str:
        return f"<PassageIndex of {len(self):,} passages in {self._embedder.dim:,} dimensions>"

    @property
    def settings(self) -> dict[str, Any]:
        """The options of each step that produced the index's space, as a new dictionary."""
        return self._embedder.config.to_json()

    def search(self, query: str, k: int = 10, *, threads: int | None = None) -> SearchResults:
        """Find the passages that are most similar to a text.

        Args:
            query: The text.
            k: Maximum number of passages. A passage without words is never returned.
            threads: Number of threads. `None` uses all cores.

        Returns:
            A list of hits with `text`, `score` and `metadata`, best first. Ties go to the earlier passage.

        Raises:
            DataError: If no word of `query` has a vector or occurs in a passage.
        """
        k = min(check_integer("k", k), len(self))
        result = select_top_scores(self.score_passages(query, threads=threads), k)
        is_hit = result.indices != NO_INDEX
        return self._passages.build_results(result.indices[is_hit].tolist(), result.scores[is_hit].tolist())

    def score_passages(self, query: str, *, threads: int | None = None) -> Float32Array:
        """Score every passage against a text.

        Args:
            query: The text.
            threads: Number of threads. `None` uses all cores.

        Returns:
            An array of shape `(len(self),)`, with values up to 1, and NaN for a passage without words.

        Raises:
            DataError: If no word of `query` has a vector or occurs in a passage.
        """
        check_instance("query", query, str)
        embedded = self._embedder.embed_query(query)
        postings = self._find_postings(embedded)
        if not postings and not embedded.vectors.any():
            raise DataError(f"No word of the query {query!r:.80} has a vector or occurs in a passage. Rephrase it.")
        unit_query = np.zeros(self._codes.shape[1], np.float32)
        unit_query[: self._embedder.dim] = embedded.vectors[0]
        execution = ExecutionContext(resolve_thread_count(threads))
        scores = _core.score_passages(
            execution, self._codes, self._code_scales, self._postings.scales, unit_query, postings
        )
        return np.minimum(scores, 1, out=scores)

    def _find_postings(self, query: EmbeddedBatch) -> list[tuple[NDArray[np.uint32], float]]:
        """Return the passages that contain each word of `query`, with the word's term in the lexical score."""
        bag = query.texts.bags
        word_count = len(self._embedder.vocab)
        weights = self._embedder.get_lexical_weights(bag.indices)
        terms = LEXICAL_SHARE * np.square(weights) * compute_lexical_scales(bag, weights)
        postings = []
        for row, term in zip(bag.indices.tolist(), terms.tolist(), strict=True):
            if row >= word_count:
                index = self._postings.unknown_words.lexicon.get_id(query.texts.unknown_words[row - word_count])
                if index is None:
                    continue
                row = word_count + index
            start, stop = self._postings.offsets[row : row + 2]
            if term > 0 and stop > start:
                postings.append((self._postings.passages[start:stop], term))
        return postings

    def save(self, path: StrPath) -> None:
        """Save the index for `compsem.load`. The file holds the passages' text and metadata, and the word vectors.

        Args:
            path: Output path. An existing file is replaced atomically, so a failure leaves it intact.

        Raises:
            FileError: If `path` cannot be written.
        """
        embedder = self._embedder
        vocab_header, arrays = embedder.vocab.to_saved("rows")
        header = {"settings": self.settings, "rows": vocab_header, "summary": vars(self.summary)}
        if embedder.subwords is not None:
            header["subwords"], subword_arrays = embedder.subwords.to_saved()
            arrays |= subword_arrays
        arrays |= embedder.whitening.to_arrays()
        arrays |= self._passages.to_arrays()
        arrays |= self._postings.unknown_words.to_arrays("unknown")
        arrays |= {
            "vectors": embedder.vectors,
            "codes": self._codes.view(np.uint8),
            "code_scales": self._code_scales,
            "postings.offsets": self._postings.offsets,
            "postings.passages": self._postings.passages,
            "postings.scales": self._postings.scales,
        }
        write_file_atomically(path, "index", header, arrays)

    @classmethod
    def from_saved(cls, saved: SavedFile) -> Self:
        """Restore what `save` wrote.

        Raises:
            ValueError: If the arrays do not match the header.
        """
        header = saved.settings
        arrays = saved.arrays
        vocab = Vocab.from_saved(header["rows"], arrays, "rows")
        dim = arrays["vectors"].shape[1]
        embedder = TextEmbedder(
            vocab,
            get_checked_array(arrays, "vectors", np.float32, (len(vocab), dim)),
            Subwords.from_saved(header["subwords"], arrays) if "subwords" in header else None,
            PipelineConfig.from_json(header["settings"]),
            Whitening.from_arrays(arrays, dim),
        )
        passages = Passages.from_arrays(arrays)
        unknown_words = Vocab.from_arrays(arrays, "unknown")
        offsets = get_checked_array(arrays, "postings.offsets", np.int64, (len(vocab) + len(unknown_words) + 1,))
        postings = _Postings(
            unknown_words,
            offsets,
            get_checked_array(arrays, "postings.passages", np.uint32, (int(offsets[-1]),)),
            get_checked_array(arrays, "postings.scales", np.float32, (len(passages),)),
        )
        codes = get_checked_array(arrays, "codes", np.uint8, (len(passages), _get_code_width(dim))).view(np.int8)
        code_scales = get_checked_array(arrays, "code_scales", np.float32, (len(passages),))
        index = cls(embedder, passages, codes, code_scales, postings, EmbeddingSummary(**header["summary"]))
        index._find_postings(embedder.embed_query(_WARM_UP_QUERY))
        return index


def build_index(embedder: TextEmbedder, corpus: Corpus, limits: ResourceLimits) -> PassageIndex:
    """Index the documents of `corpus`. `Space.build_index` documents the result and the errors."""
    corpus = embedder.prepare_corpus(corpus)
    passages = Passages.read(corpus, limits)
    summary = EmbeddingSummary()
    codes = RowBuffer(_get_code_width(embedder.dim), np.int8, limits, "Indexing the next passages", _MEMORY_REMEDY)
    code_scales = []
    lexical_scales = []
    bag_blocks = []
    unknown_words: list[str] = []
    for batch in track_batches(embedder.iter_batches(passages.as_corpus(corpus), limits), summary):
        bags = batch.texts.bags
        levels = _quantize_rows(batch.vectors)
        codes.append(np.pad(levels.astype(np.int8), ((0, 0), (0, codes.array.shape[1] - embedder.dim))))
        code_scales.append(DENSE_SHARE * compute_inverse_norms(levels))
        lexical_scales.append(compute_lexical_scales(bags, embedder.get_lexical_weights(bags.indices)))
        bag_blocks.append(bags._replace(values=np.empty(0)))
        unknown_words = batch.texts.unknown_words
    if summary.tokens == 0:
        raise DataError("The corpus is empty: it holds no words to index. Give files or texts that have some.")
    cell_count = sum(block.cell_count for block in bag_blocks)
    limits.require_memory(POSTING_BYTES_PER_CELL * cell_count, "Indexing the passages' words", _MEMORY_REMEDY)
    offsets, passage_indices = _transpose_bags(concatenate_bags(bag_blocks))
    postings = _Postings(Vocab(unknown_words), offsets, passage_indices, np.concatenate(lexical_scales))
    return PassageIndex(embedder, passages, codes.array, np.concatenate(code_scales), postings, summary)


def _get_code_width(dim: int) -> int:
    return dim + -dim % _CODE_ALIGNMENT


def _quantize_rows(vectors: Float32Array) -> Float32Array:
    """Scale each nonzero row until its largest magnitude is `_MAX_CODE`, and round it."""
    magnitudes = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    levels: Float32Array = vectors * (_MAX_CODE / magnitudes.clip(1e-20))[:, None]
    return np.rint(levels, out=levels)


def _transpose_bags(bags: CsrBlock) -> tuple[IndexArray, NDArray[np.uint32]]:
    """Return the offsets and the ascending row indices of each column."""
    from scipy.sparse import csr_array

    index_type = np.int32 if bags.cell_count < 2**31 else np.int64
    pattern = (bags.values, bags.indices.astype(index_type), bags.indptr.astype(index_type))
    columns = csr_array(pattern, shape=(bags.row_count, bags.column_count)).tocsc()
    return columns.indptr.astype(np.int64), columns.indices.astype(np.uint32)
