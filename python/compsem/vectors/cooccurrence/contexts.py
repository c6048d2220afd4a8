"""The kinds of context that can be counted."""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.document_names import get_document_names
from compsem.corpus.encoding import EncodedCorpus, select_vocabulary
from compsem.corpus.syntactic_markers import add_dependency_contexts
from compsem.corpus.tokenizer import Tokenizer
from compsem.corpus.vocab import Vocab, VocabularyFilter
from compsem.errors import DataError, UsageError
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_choice, check_integer
from compsem.vectors.cooccurrence.layout import CountLayout
from compsem.vectors.pipeline_config import ContextKind
from compsem.vectors.token_streams import TokenSampling, compute_document_offsets

_MAX_WINDOW_SIZE = 1000
# The least common multiple of the distances up to this one allows 10^10 tokens in 63 bits.
_MAX_EXACT_DISTANCE = 18


@dataclass(frozen=True)
class Context(ABC):
    """A kind of context. By default the columns are the words themselves.

    Attributes:
        kind: The name in saved settings and on the command line.
        needs_documents: Whether the counts depend on the document unit, so that document offsets are needed.
    """

    kind: ClassVar[str]
    needs_documents: ClassVar[bool] = False

    @property
    def scale(self) -> int:
        """The integer that represents a weight of 1."""
        return 1

    @property
    def symmetric(self) -> bool:
        """Whether the count matrix equals its transpose."""
        return False

    @property
    def leaves_gaps(self) -> bool:
        """Whether a dropped token still occupies its position."""
        return True

    def configure_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with the reading options that this context needs, or raise `UsageError` if it is unfit."""
        if self.needs_documents:
            corpus.require_unit("Counts by document")
        return corpus

    def build_layout(self, corpus: Corpus, encoded: EncodedCorpus, vocabulary_filter: VocabularyFilter) -> CountLayout:
        """Select the rows and columns for `corpus`, all of which has been read into `encoded`."""
        summary = corpus.get_initial_summary() + encoded.summary
        vocab, summary = select_vocabulary(encoded.lexicon, summary, vocabulary_filter, corpus.text_source)
        pruned = vocabulary_filter.drops_any(encoded.lexicon, vocab)
        return CountLayout(vocab, vocab, summary, pruned, summary.tokens, compute_document_offsets(encoded.lengths))

    def estimate_events_per_token(self, layout: CountLayout) -> float:
        """Estimate how many cell increments one counted token causes."""
        return 1

    @abstractmethod
    def build_row_source(
        self, execution: ExecutionContext, sampling: TokenSampling, layout: CountLayout
    ) -> _core.RowSource:
        """Index the sampled tokens, so that any range of rows can then be counted."""

    def to_json(self) -> dict[str, Any]:
        """Return the kind and the constructor's arguments."""
        return {"kind": self.kind, **asdict(self)}


@dataclass(frozen=True)
class Window(Context):
    """The words within a distance of a word. A window never crosses a document boundary.

    Args:
        size: Maximum distance, from 1 to 1000.
        side: `"both"`, `"left"` or `"right"`.
        weighting: A word at distance d counts 1 (`"flat"`), (size - d + 1) / size (`"linear"`, as in word2vec)
            or 1 / d (`"harmonic"`, as in GloVe).
        keep_gaps: Leave the positions of dropped words empty. By default they are removed before distances
            are measured.

    Raises:
        UsageError: If an argument is out of range.
    """

    kind = ContextKind.WINDOW.value
    size: int = 5
    side: str = "both"
    weighting: str = "flat"
    keep_gaps: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", check_integer("window", self.size, high=_MAX_WINDOW_SIZE))
        object.__setattr__(self, "keep_gaps", bool(self.keep_gaps))
        check_choice("side", self.side, ("both", "left", "right"))
        check_choice("weighting", self.weighting, ("flat", "linear", "harmonic"))

    @property
    def scale(self) -> int:
        """The integer that represents a weight of 1."""
        if self.weighting == "harmonic":
            return math.lcm(*range(1, min(self.size, _MAX_EXACT_DISTANCE) + 1))
        return self.size if self.weighting == "linear" else 1

    @property
    def symmetric(self) -> bool:
        """Whether the window covers both sides."""
        return self.side == "both"

    @property
    def leaves_gaps(self) -> bool:
        """The value of `keep_gaps`."""
        return self.keep_gaps

    def estimate_events_per_token(self, layout: CountLayout) -> float:
        """Return the number of positions in the window."""
        return 2 * self.size if self.symmetric else self.size

    def compute_distance_weights(self, token_count: int) -> tuple[list[int], list[int]]:
        """Compute the integer weight of each distance to the left, and of each distance to the right.

        Raises:
            DataError: If the counts of a corpus of `token_count` tokens could overflow.
        """
        if self.weighting == "harmonic":
            weights = [round(self.scale / distance) for distance in range(1, self.size + 1)]
        elif self.weighting == "linear":
            weights = list(range(self.size, 0, -1))
        else:
            weights = [1] * self.size
        left_weights = [] if self.side == "right" else weights
        right_weights = [] if self.side == "left" else weights
        if token_count * sum(left_weights + right_weights) >= 2**63:
            raise DataError(
                f"The counts of {token_count:,} tokens in a {self.weighting} window of {self.size} could exceed 2^63. "
                "Use a smaller window, or flat or linear weights."
            )
        return left_weights, right_weights

    def build_row_source(
        self, execution: ExecutionContext, sampling: TokenSampling, layout: CountLayout
    ) -> _core.RowSource:
        """Index the positions of each word."""
        left_weights, right_weights = self.compute_distance_weights(layout.stream_length)
        return _core.RowSource.from_windows(execution, sampling, len(layout.rows), left_weights, right_weights)


@dataclass(frozen=True)
class ByDocument(Context):
    """Term-document counts: a column for each document, including the empty ones.

    Args:
        names: The metadata column that names the documents. By default they are named after their files if each
            file is a document, and otherwise numbered from 0.
    """

    kind = ContextKind.DOCUMENT.value
    needs_documents = True
    names: str | None = None

    def build_layout(self, corpus: Corpus, encoded: EncodedCorpus, vocabulary_filter: VocabularyFilter) -> CountLayout:
        """Select the words as rows, with the documents as columns."""
        layout = super().build_layout(corpus, encoded, vocabulary_filter)
        names = get_document_names(corpus, len(encoded.lengths), self.names)
        return replace(layout, columns=Vocab(names, encoded.lengths, Tokenizer(split="given")))

    def build_row_source(
        self, execution: ExecutionContext, sampling: TokenSampling, layout: CountLayout
    ) -> _core.RowSource:
        """Index the documents of each word."""
        return _core.RowSource.from_documents(execution, sampling, len(layout.rows), layout.document_offsets)


@dataclass(frozen=True)
class SameDocument(Context):
    """Term-term counts: the number of documents that contain both words. The diagonal is the document frequency."""

    kind = ContextKind.SAME_DOCUMENT.value
    needs_documents = True

    @property
    def symmetric(self) -> bool:
        """Always true."""
        return True

    @property
    def leaves_gaps(self) -> bool:
        """Always false, because positions within a document are irrelevant."""
        return False

    def estimate_events_per_token(self, layout: CountLayout) -> float:
        """Estimate the distinct words of a document as half of its length."""
        return min(layout.summary.mean_length, len(layout.rows)) / 2

    def build_row_source(
        self, execution: ExecutionContext, sampling: TokenSampling, layout: CountLayout
    ) -> _core.RowSource:
        """Index the documents of each word, and the words of each document."""
        return _core.RowSource.from_document_cooccurrence(
            execution, sampling, len(layout.rows), layout.document_offsets
        )


@dataclass(frozen=True)
class Dependency(Context):
    """The words that a word is linked to in a parse, with the relation (Lin 1998; Levy and Goldberg 2014).

    A head gets the context `dependent/relation`.

    Args:
        inverse: Also give the dependent the context `head/relation-1`.
        collapse: Fold a preposition into the relation, as in `telescope/prep_with`.
        min_count: Minimum frequency of a context. By default the threshold for words.

    Raises:
        UsageError: If `min_count` is not a positive integer.
    """

    kind = ContextKind.DEPENDENCY.value
    inverse: bool = True
    collapse: bool = True
    min_count: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "inverse", bool(self.inverse))
        object.__setattr__(self, "collapse", bool(self.collapse))
        if self.min_count is not None:
            object.__setattr__(self, "min_count", check_integer("min_count", self.min_count))

    def configure_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with each word followed by its contexts, or raise `UsageError` if it is not parsed."""
        return add_dependency_contexts(corpus, self.inverse, self.collapse)

    def build_layout(self, corpus: Corpus, encoded: EncodedCorpus, vocabulary_filter: VocabularyFilter) -> CountLayout:
        """Select the words and the contexts separately."""
        words, contexts = encoded.lexicon.split_words_and_contexts()
        word_summary = replace(encoded.summary, tokens=int(words.get_counts().sum()))
        layout = super().build_layout(corpus, replace(encoded, lexicon=words, summary=word_summary), vocabulary_filter)
        if len(contexts) == 0:
            raise DataError("No word of the corpus depends on another. Give parses of whole sentences.")
        tokenizer = corpus.tokenizer.without_stop_words()
        min_count = self.min_count or vocabulary_filter.min_count
        context_filter = VocabularyFilter(tokenizer, min_count, None, None, vocabulary_filter.threads)
        columns = context_filter.apply(contexts, "context")
        return replace(
            layout,
            columns=columns,
            pruned=layout.pruned or len(columns) < len(contexts),
            stream_length=encoded.summary.tokens,
            has_inline_contexts=True,
        )

    def estimate_events_per_token(self, layout: CountLayout) -> float:
        """Return the mean number of contexts per word."""
        return layout.stream_length / layout.summary.tokens - 1

    def build_row_source(
        self, execution: ExecutionContext, sampling: TokenSampling, layout: CountLayout
    ) -> _core.RowSource:
        """Index the inline contexts of each word."""
        return _core.RowSource.from_listed_contexts(execution, sampling, layout.shape)


_DEFAULT_CONTEXTS = {context.kind: context for context in (ByDocument(), SameDocument(), Dependency())}


def resolve_context(context: Context | str, default_window: Window) -> Context:
    """Convert a `context` argument to a `Context`.

    Args:
        context: A context, or the name of its kind.
        default_window: The context that `"window"` stands for.

    Returns:
        The context.

    Raises:
        UsageError: If `context` is neither a context nor a known name.
    """
    if isinstance(context, Context):
        return context
    if not isinstance(context, str):
        raise UsageError(f"context must be such as compsem.Window(5) or compsem.ByDocument(), not {context!r}.")
    contexts = {Window.kind: default_window, **_DEFAULT_CONTEXTS}
    return contexts[check_choice("context", context.replace("-", "_"), contexts)]
