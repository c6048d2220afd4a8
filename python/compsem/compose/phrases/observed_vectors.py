"""Observed phrase vectors: the projection of a phrase's context counts into a word space."""

import logging
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from compsem import _core
from compsem.compose.phrases.counting import PhraseContexts, count_phrases, open_phrase_search
from compsem.compose.phrases.parsing import Phrase, join_phrase, look_up_phrases
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array
from compsem.runtime.execution import start_execution
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_integer
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.sparse.csr_block import CsrBlock
from compsem.vectors.cooccurrence.contexts import Dependency
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.search import NeighborIndex
from compsem.vectors.space.space import Space
from compsem.vectors.space.subword_fitting import refine_projected_vectors

log = logging.getLogger("compsem")

ObservedVectors = Space | Mapping[Any, ArrayLike]  # a vector for each phrase

_fingerprint_cache: weakref.WeakKeyDictionary[Space, int] = weakref.WeakKeyDictionary()


def iterate_value_arrays(space: Space) -> Iterator[NDArray[Any]]:
    """Yield the stored coordinates of `space`: its dense matrix, or the values of each sparse block."""
    vectors = space.index.vectors
    if isinstance(vectors, BlockSparseMatrix):
        yield from (block.values for _, block in vectors.iter_blocks())
    else:
        yield vectors


def compute_fingerprint(space: Space) -> int:
    """Return a cached CRC-32 of the words and vectors of `space`. Saved observed phrases contain this value."""
    if space not in _fingerprint_cache:
        word_bytes, _ = space.vocab.lexicon.get_word_arrays()
        checksum = 0
        for array in (word_bytes, *iterate_value_arrays(space)):
            checksum = _core.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8), checksum)
        _fingerprint_cache[space] = checksum
    return _fingerprint_cache[space]


def check_observed(observed: ObservedVectors, space: Space) -> Space:
    """Validate an `observed` argument.

    Args:
        observed: The result of `observe`, or a dict from phrase to vector.
        space: The word space with which the vectors must be comparable.

    Returns:
        The phrases as a space.

    Raises:
        DataError: If `observed` is empty.
        UsageError: If it has another type, or its vectors belong to another space.
    """
    if isinstance(observed, Mapping):
        if not observed:
            raise DataError("There are no observed phrases to learn from.")
        vocab = Vocab(map(join_phrase, observed), tokenizer=space.tokenizer.with_split("parsed").without_stop_words())
        observed = Space(vocab, list(observed.values()))
    if not isinstance(observed, Space):
        raise UsageError(
            f"observed must be the result of compose.observe or a dict of vectors, not {type(observed).__name__}."
        )
    fingerprint = (observed.provenance.config.phrases or {}).get("space")
    if fingerprint is None and observed.dim != space.dim:
        raise UsageError(
            f"observed has {observed.dim} dimensions, expected {space.dim}. Its vectors belong to another space."
        )
    if fingerprint is not None and fingerprint != compute_fingerprint(space):
        raise UsageError("These phrases were observed in another space. Observe them again in the model's space.")
    return observed


def get_phrase_kind(observed: Space) -> str | None:
    """Return the `kind` with which the phrases in `observed` were collected, if any."""
    kind: str | None = (observed.provenance.config.phrases or {}).get("kind")
    return kind


def _project_counts(counts: Counts, space: Space, min_count: int) -> Space | None:
    """Project the phrases that occur `min_count` times and get a nonzero vector. Return `None` if there are none."""
    limits = counts.provenance.resolve_limits()
    with start_execution(limits.threads, "Projecting") as execution:
        blocks: list[Any] = [
            space.projection.project_counts(execution, block, counts.scale)
            for _, block in counts.block_matrix.iter_blocks()
        ]
    vectors: Any = (
        BlockSparseMatrix([block.to_block() for block in blocks]) if space.is_sparse else np.concatenate(blocks)
    )
    if space.subwords is not None:
        vectors = refine_projected_vectors(vectors, counts.rows, space.vocab, space.subwords)
    frequencies = counts.rows.frequencies
    selected = np.flatnonzero((frequencies >= min_count) & (NeighborIndex(vectors).norms > 0))
    if len(selected) == 0:
        return None
    dropped_count = len(frequencies) - len(selected)
    if dropped_count and space.is_sparse:
        vectors = BlockSparseMatrix([CsrBlock.from_scipy(vectors.to_scipy()[selected], np.float32)])
    elif dropped_count:
        vectors = vectors[selected]
    vocab = Vocab([counts.rows.words[row] for row in selected.tolist()], frequencies[selected], counts.rows.tokenizer)
    phrase_settings = {**counts.settings["phrases"], "space": compute_fingerprint(space), "left_out": dropped_count}
    provenance = counts.provenance.add_step(limits, phrases=phrase_settings)
    return Space.from_components(vocab, vectors, Projection(), provenance)


def observe(
    corpus: Any,
    space: Space,
    phrases: Iterable[Phrase] | None = None,
    *,
    kind: str | None = None,
    min_count: int | None = None,
    max_size: int = 200_000,
    threads: int | None = None,
    memory: int | str | None = None,
) -> Space:
    """Compute the vectors of phrases from their contexts in a corpus, comparable with the word vectors of `space`.

    A phrase's contexts are the window around it, or in a dependency space its words' relations to other words.

    Args:
        corpus: A `Corpus` or its paths, usually the one that `space` was built from.
        space: A space built from window or dependency counts.
        phrases: The phrases to find. Without `kind`, their words must be adjacent, and the text need not be parsed.
        kind: A key of `KINDS`, for syntactic phrases in parsed text. Without `phrases`, the frequent ones are
            collected.
        min_count: Keep the phrases that occur at least this often. By default 5, or 1 with `phrases`.
        max_size: Without `phrases`, collect at most this many.
        threads: The number of threads. `None` uses every available core.
        memory: The memory budget, in bytes or as a size such as `"4GB"`.

    Returns:
        A space whose words are phrases, such as `"old dog"`. Listed phrases that are too rare are omitted with a
        warning.

    Raises:
        UsageError: If neither `phrases` nor `kind` is provided, or `space` and `corpus` do not support the search.
        DataError: If no phrase is frequent enough.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["the old dog barks", "an old dog sleeps", "the young cat sleeps"])
        >>> space = cs.count(corpus, min_count=1).ppmi()
        >>> cs.compose.observe(corpus, space, ["old dog"]).vocab.frequency("old dog")
        2
    """
    if min_count is None:
        min_count = 5 if phrases is None else 1
    min_count = check_integer("min_count", min_count)
    counts = count_phrases(
        corpus, space, phrases, kind=kind, min_count=min_count, max_size=max_size, threads=threads, memory=memory
    )
    phrase_count = len(counts.rows)
    observed = _project_counts(counts, space, min_count)
    if observed is None:
        raise DataError(
            f"None of the {phrase_count:,} phrases occurs {min_count} times with a context. Use a larger corpus."
        )
    if phrases is not None and len(observed) < phrase_count:
        log.warning(
            "%d of the %d phrases are too rare to have a vector, such as %r.%s",
            phrase_count - len(observed),
            phrase_count,
            next(name for name in counts.rows if name not in observed),
            " This space contains lemmas." if space.provenance.config.lemmas else "",
        )
    return observed


def observe_listed(
    corpus: Any, space: Space, phrases: list[Any], kinds: list[str], threads: int | None
) -> dict[str, Float32Array]:
    """Observe the phrases of a test set, omitting those that have an unknown word or do not occur.

    Args:
        corpus: A `Corpus` or its paths.
        space: A space built from window or dependency counts.
        phrases: Strings or sequences of words.
        kinds: In a dependency space, each phrase is observed as the most frequent of these types. In a window space
            its words must be adjacent.
        threads: The number of threads. `None` uses every available core.

    Returns:
        The vector of each phrase, of shape `(dim,)`.
    """
    contexts = PhraseContexts.from_space(space)
    groups = look_up_phrases(space, phrases, strict=False).groups
    known_phrases = [phrases[index] for group in groups for index in group.phrase_indices]
    if not known_phrases:
        return {}
    marked_kinds = kinds if isinstance(contexts.context, Dependency) else []
    query_kinds: list[str | None] = [*marked_kinds] or [None]
    candidates: list[tuple[str, Space]] = []
    with open_phrase_search(corpus, space, contexts, marked_kinds, ResourceLimits.from_arguments(threads)) as search:
        for kind in query_kinds:
            counts = search.count_contexts(search.build_query(known_phrases, kind))
            observed = _project_counts(counts, space, min_count=1)
            if observed is not None:
                candidates += [(name, observed) for name in observed]
    # In ascending order of frequency, so that the most frequent type overwrites the others.
    frequencies = [observed.vocab.frequency(name) for name, observed in candidates]
    ordered = [candidates[index] for index in np.argsort(frequencies, kind="stable")]
    return {name: observed[name] for name, observed in ordered}


def observe_kinds(
    corpus: Any, space: Space, kinds: list[str], min_count: int, max_size: int, limits: ResourceLimits
) -> dict[str, Space]:
    """Observe the frequent phrases of several types in one pass over a corpus.

    Args:
        corpus: A parsed `Corpus` or its paths.
        space: A space built from window or dependency counts.
        kinds: Keys of `KINDS`.
        min_count: The minimum frequency of a phrase.
        max_size: The maximum number of phrases per type.
        limits: The thread count and memory budget.

    Returns:
        The phrases of each type that has any.
    """
    observed_by_kind = {}
    with open_phrase_search(corpus, space, PhraseContexts.from_space(space), kinds, limits) as search:
        for kind, query in search.find_frequent_phrases(kinds, min_count, max_size).items():
            observed = _project_counts(search.count_contexts(query), space, min_count) if query.names else None
            if observed is not None:
                observed_by_kind[kind] = observed
    return observed_by_kind
