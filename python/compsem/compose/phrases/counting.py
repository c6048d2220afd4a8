"""Context counts of phrases, collected in the same way as those of a space's words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.compose.phrases.parsing import KINDS, Phrase, tokenize_phrases
from compsem.corpus.corpus import Corpus, as_corpus
from compsem.corpus.encoding import EncodedCorpus, encode_within_budget
from compsem.corpus.syntactic_markers import add_phrase_markers
from compsem.corpus.vocab import UNKNOWN_ID, Vocab
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float64Array, IndexArray
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import estimate_phrase_search_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_choice, check_instance, check_integer
from compsem.vectors.cooccurrence.contexts import Dependency, Window
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.cooccurrence.in_memory import collect_rows
from compsem.vectors.pipeline_config import ContextKind, PipelineConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.space import Space
from compsem.vectors.token_streams import TokenSampling, compute_keep_probabilities

type _KeyArray = NDArray[np.uint32]

_KEY_WIDTH = 4  # of a syntactic phrase: its type, and up to three lexicon ids


class _CoreQuery(NamedTuple):
    """The argument of `_core.count_phrase_contexts`, which reads the fields by name."""

    ids: _KeyArray  # the flattened `PhraseQuery.keys`
    lengths: IndexArray | None
    window: tuple[list[int], list[int]] | None  # `None` for dependency contexts
    keep_gaps: bool
    sample_count: int


class PhraseQuery(NamedTuple):
    """Phrases to find in an encoded corpus.

    Attributes:
        names: The text of each phrase.
        keys: For syntactic phrases, shape `(phrase_count, 4)`: the type, then lexicon ids padded with `UNKNOWN_ID`.
            For adjacent words, their concatenated lexicon ids.
        lengths: The number of words in each phrase of adjacent words, or `None` for syntactic phrases.
        kind: The type of syntactic phrases, or `None` for adjacent words.
    """

    names: list[str]
    keys: _KeyArray
    lengths: IndexArray | None
    kind: str | None


@dataclass(frozen=True)
class PhraseContexts:
    """Which contexts are counted, and how.

    Attributes:
        context: The context definition.
        columns: The context vocabulary.
        keep_probabilities: The probability that subsampling keeps a token of each column.
    """

    context: Window | Dependency
    columns: Vocab
    keep_probabilities: Float64Array

    @classmethod
    def from_space(cls, space: Space) -> "PhraseContexts":
        """Recover the configuration with which a space was counted.

        Args:
            space: The space.

        Returns:
            Its configuration.

        Raises:
            UsageError: If the space was not built from window or dependency counts.
        """
        check_instance("space", space, Space)
        config = space.provenance.config
        context: Window | Dependency | None = None
        subsample = None
        if config.context is not None and config.context.kind == ContextKind.WINDOW:
            context = Window(**config.context.parameters)
            subsample = config.sampling.subsample if config.sampling else None
        elif config.context is not None and config.context.kind == ContextKind.DEPENDENCY:
            context = Dependency(**config.context.parameters)
        if context is None or space.columns is None or space.projection.weighting is None:
            raise UsageError(
                "Phrases can be observed only in a space that compsem counted by window or dependency, "
                'with method "svd" or "ppmi". Build one from the corpus.'
            )
        keep_probabilities = compute_keep_probabilities(space.columns.frequencies, space.summary.tokens, subsample)
        return cls(context, space.columns, keep_probabilities)


@dataclass(frozen=True)
class PhraseSearch:
    """An encoded corpus in which phrases can be found and counted. `open_phrase_search` creates one."""

    space: Space
    contexts: PhraseContexts
    corpus: Corpus
    encoded: EncodedCorpus
    sampling: TokenSampling
    limits: ResourceLimits

    def find_frequent_phrases(self, kinds: list[str], min_count: int, max_size: int) -> dict[str, PhraseQuery]:
        """Find the most frequent syntactic phrases whose words all have vectors.

        Args:
            kinds: The phrase types.
            min_count: The minimum frequency.
            max_size: The maximum number of phrases per type.

        Returns:
            A possibly empty query per type, ordered by descending frequency and then by word ids.
        """
        lexicon = self.encoded.lexicon
        vocab = self.space.vocab
        execution = ExecutionContext(self.limits.threads)
        flat_keys, frequencies = _core.collect_phrases(execution, self.sampling, lexicon, min_count)
        keys = flat_keys.reshape(-1, _KEY_WIDTH)
        words = vocab.words
        is_usable = (self.space.index.norms > 0) & np.array([" " not in word for word in words])
        lexicon_to_vocab = vocab.find_indices(lexicon, self.limits.threads)
        queries = {}
        for kind in kinds:
            rows = np.flatnonzero(keys[:, 0] == _core.PHRASE_KINDS.index(kind))
            word_ids = lexicon_to_vocab[keys[rows, 1 : 1 + KINDS[kind].word_count]]
            is_complete = ((word_ids != UNKNOWN_ID) & is_usable.take(word_ids, mode="clip")).all(axis=1)
            rows = rows[is_complete]
            word_ids = word_ids[is_complete]
            order = np.lexsort((*word_ids.T[::-1], -frequencies[rows]))[:max_size]
            names = [" ".join(map(words.__getitem__, phrase_ids)) for phrase_ids in word_ids[order].tolist()]
            queries[kind] = PhraseQuery(names, keys[rows[order]], None, kind)
        return queries

    def build_query(self, phrases: Iterable[Phrase], kind: str | None) -> PhraseQuery:
        """Encode a list of phrases.

        Args:
            phrases: Strings or sequences of words.
            kind: Their syntactic type, or `None` for adjacent words.

        Returns:
            A query for the distinct phrases.

        Raises:
            DataError: If a phrase has no word, or not the number of words of `kind`.
        """
        tokenized = tokenize_phrases(phrases, self.corpus.tokenizer)
        lexicon_ids = Vocab(self.encoded.lexicon).find_indices(tokenized.lexicon)[tokenized.token_ids]
        if kind is None:
            return PhraseQuery(tokenized.names, lexicon_ids, tokenized.lengths, None)
        word_count = KINDS[kind].word_count
        invalid_indices = np.flatnonzero(tokenized.lengths != word_count)
        if len(invalid_indices):
            name = tokenized.names[invalid_indices[0]]
            raise DataError(f"{name!r} does not have the {word_count} words that kind={kind!r} requires.")
        keys = np.full((len(tokenized.names), _KEY_WIDTH), UNKNOWN_ID, np.uint32)
        keys[:, 0] = _core.PHRASE_KINDS.index(kind)
        keys[:, 1 : 1 + word_count] = lexicon_ids.reshape(-1, word_count)
        return PhraseQuery(tokenized.names, keys, None, kind)

    def count_rows(
        self, keys: _KeyArray, lengths: IndexArray | None, sample_count: int = 0
    ) -> tuple[_core.RowSource, IndexArray]:
        """Count the contexts of encoded phrases.

        Args:
            keys: As in `PhraseQuery`.
            lengths: As in `PhraseQuery`.
            sample_count: If positive, each phrase gets this many rows of one occurrence each, instead of one row.

        Returns:
            The rows of counts, and the frequency of each phrase.
        """
        context = self.contexts.context
        window = context.compute_distance_weights(self.encoded.summary.tokens) if isinstance(context, Window) else None
        query = _CoreQuery(keys.reshape(-1), lengths, window, context.leaves_gaps, sample_count)
        execution = ExecutionContext(self.limits.threads)
        return _core.count_phrase_contexts(
            execution, self.sampling, self.encoded.lexicon, query, len(self.contexts.columns)
        )

    def count_contexts(self, query: PhraseQuery) -> Counts:
        """Return the context counts of the phrases in `query`, with one row per phrase."""
        rows, frequencies = self.count_rows(query.keys, query.lengths)
        context = self.contexts.context
        pipeline_config = replace(
            PipelineConfig.from_json({"context": context.to_json(), **self.corpus.to_json()}),
            scale=context.scale,
            symmetric=False,
            pruned=True,
            phrases={"kind": query.kind},
        )
        vocab = Vocab(query.names, frequencies, self.corpus.tokenizer.with_split("parsed"))
        summary = self.corpus.get_initial_summary() + self.encoded.summary
        if query.kind is not None:
            # Phrase markers and dependency contexts lengthen the token stream, but are not words.
            word_lexicon, _ = self.encoded.lexicon.split_words_and_contexts()
            summary = replace(summary, tokens=int(word_lexicon.get_counts().sum()))
        provenance = Provenance(pipeline_config, summary, self.limits)
        return Counts(collect_rows(rows, self.limits), vocab, self.contexts.columns, provenance)


@contextmanager
def open_phrase_search(
    source: Any, space: Space, contexts: PhraseContexts, kinds: list[str], limits: ResourceLimits
) -> Iterator[PhraseSearch]:
    """Encode a corpus as the corpus of `space` was encoded, with markers for syntactic phrases.

    Args:
        source: A `Corpus` or its paths.
        space: The space whose tokenizer and settings apply.
        contexts: The contexts to count.
        kinds: The phrase types to mark. If empty, only adjacent words can be found.
        limits: The thread count and memory budget.

    Yields:
        The search, which is valid until the context exits.

    Raises:
        UsageError: If the space needs parsed text or a phrase type, and does not get it.
        MemoryBudgetError: If the corpus does not fit in the budget.
    """
    corpus = as_corpus(source)
    config = space.provenance.config
    if not corpus.is_parsed and (config.lemmas or config.tags):
        raise UsageError("This space contains lemmas or tags, which plain text lacks. Use the output of compsem parse.")
    is_dependency = isinstance(contexts.context, Dependency)
    if is_dependency and not kinds:
        raise UsageError("In a dependency space a phrase is a syntactic relation. Select one with kind (--kind).")
    corpus = contexts.context.configure_corpus(corpus.with_settings(space.tokenizer, space.settings))
    if kinds:
        corpus = add_phrase_markers(corpus, (check_choice("kind", kind, KINDS) for kind in kinds))
    with encode_within_budget(corpus.text_source, corpus.tokenizer, limits) as encoded:
        encoded.summary.warn_of_skipped()
        token_count = encoded.summary.tokens
        limits.require_memory(
            estimate_phrase_search_bytes(token_count), "Finding phrases", "use a subset of the corpus"
        )
        column_ids = contexts.columns.find_indices(encoded.lexicon, limits.threads, contexts=is_dependency)
        stream = _core.TokenRange(encoded.tokens, column_ids, 0, 0, token_count)
        seed = config.sampling.seed if config.sampling else 0
        sampling = TokenSampling([stream], contexts.keep_probabilities, seed, keep_gaps=True)
        yield PhraseSearch(space, contexts, corpus, encoded, sampling, limits)


def count_phrases(
    corpus: Any,
    space: Space,
    phrases: Iterable[Phrase] | None = None,
    *,
    kind: str | None = None,
    min_count: int = 5,
    max_size: int = 200_000,
    threads: int | None = None,
    memory: int | str | None = None,
) -> Counts:
    """Count the contexts of phrases, as those of the words of `space` were counted.

    Args:
        corpus: A `Corpus` or its paths, usually the one that `space` was built from.
        space: A space built from window or dependency counts.
        phrases: The phrases to find. Each gets a row, which is empty if the phrase never occurs.
        kind: A key of `KINDS`, for syntactic phrases in parsed text. Without it, a phrase's words must be adjacent.
        min_count: Without `phrases`, collect the phrases that occur at least this often.
        max_size: Without `phrases`, collect at most this many.
        threads: The number of threads. `None` uses every available core.
        memory: The memory budget, in bytes or as a size such as `"4GB"`.

    Returns:
        Counts with one row per phrase, and the columns of `space`.

    Raises:
        UsageError: If neither `phrases` nor `kind` is provided, or `space` and `corpus` do not support the search.
        DataError: If a listed phrase is invalid, or no phrase of `kind` is frequent enough.
    """
    if phrases is None and kind is None:
        raise UsageError("phrases and kind are both None. List phrases, or name the kind to collect from parsed text.")
    min_count = check_integer("min_count", min_count)
    max_size = check_integer("max_size", max_size)
    limits = ResourceLimits.from_arguments(threads, memory)
    kinds = [] if kind is None else [kind]
    with open_phrase_search(corpus, space, PhraseContexts.from_space(space), kinds, limits) as search:
        if phrases is not None:
            return search.count_contexts(search.build_query(phrases, kind))
        (query,) = search.find_frequent_phrases(kinds, min_count, max_size).values()
        if not query.names:
            raise DataError(
                f"No {kind} phrase of the space's words occurs {min_count} times. "
                "Lower min_count (--min-count), or use a larger corpus."
            )
        return search.count_contexts(query)
