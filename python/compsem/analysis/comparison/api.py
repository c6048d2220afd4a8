"""`compare` and `stability`: which words are used differently, and how certain that is."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from compsem.analysis.comparison.background import Background
from compsem.analysis.comparison.config import ComparisonConfig, check_names
from compsem.analysis.comparison.contexts import select_context_vectors
from compsem.analysis.comparison.controls import find_unbalanced_columns, read_controls
from compsem.analysis.comparison.design import Design
from compsem.analysis.comparison.evidence import CorpusEvidence
from compsem.analysis.comparison.groups import split_groups
from compsem.analysis.comparison.inference import Tester
from compsem.analysis.comparison.neighbors import GroupEmbedder, Neighbor
from compsem.analysis.comparison.occurrences import OccurrenceSampler
from compsem.analysis.comparison.ranking import (
    check_tested_words,
    find_new_words,
    rank_shifts,
    select_frequent,
    select_words,
)
from compsem.analysis.comparison.records import NewWord
from compsem.analysis.comparison.result import Comparison
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.analysis.comparison.stream import check_corpora, read_groups
from compsem.analysis.comparison.units import assign_units
from compsem.analysis.comparison.usage import ContextUsage, UsageSource
from compsem.corpus.corpus import as_corpus
from compsem.display.tables import Table
from compsem.errors import DataError, StrPath, UsageError
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_instance
from compsem.vectors.space.space import Space

logger = logging.getLogger("compsem")


def compare(
    corpus: Any,
    other: Any = None,
    *,
    by: str | None = None,
    bins: int | Sequence[float] | None = None,
    cluster: str | None = None,
    controls: str | Iterable[str] | None = None,
    words: str | Iterable[str] | None = None,
    reference: object = None,
    space: Space | None = None,
    encoder: StrPath | None = None,
    numerals: bool = False,
    min_count: int = 20,
    min_documents: int | None = None,
    min_score: float | None = None,
    max_size: int = 10_000,
    window: int = 5,
    dim: int = 64,
    permutations: int = 999,
    resamples: int = 200,
    alpha: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
) -> Comparison:
    """Rank the words whose use differs most between groups of documents, or test chosen terms.

    A change of topic or style that affects the whole corpus is removed from each word, and reported once as
    `Comparison.corpus_shift`.

    Args:
        corpus: A corpus to split with `by`, the first of two corpora, or a dict from group names to corpora.
        other: The second of two corpora.
        by: The metadata column that groups the documents.
        bins: For numbers or dates, the width of a bin, such as 10 for decades, or a list of edges. A single edge
            gives the two groups below it and from it on.
        cluster: A column whose documents are resampled together, such as the speaker. By default it is a column that
            is nested in the groups as speakers are in parties. Without one, the documents of one file form a cluster,
            as do rows that agree in every other column. With `"none"`, every document is independent.
        controls: Metadata columns to hold fixed. The effect of a number or a date need not be linear.
        words: Test only these words, phrases and patterns such as `"terroris*"`, and adjust the p-values for them
            alone. By default every frequent word is tested.
        reference: The group with which trajectories and contrasts compare the others, or a number within its bin. By
            default it is the first group in which a word is frequent.
        space: Take the context vectors from this dense space, and do not learn them from the corpus.
        encoder: The name or directory of a transformer, whose states are then tested. It requires `words`.
        numerals: Whether to rank numerals too, and to use numbers as contexts.
        min_count: The number of occurrences that a word needs in a group to be tested there.
        min_documents: The number of the group's documents or clusters that must contain it. By default 10, or half of
            the smallest group if that is fewer.
        min_score: A word is significant if its score exceeds this. By default it must exceed the corpus-wide change,
            or an effect size of 0.1 if that is less.
        max_size: Without `words`, test at most this many of the most frequent words.
        window: The number of context words on each side.
        dim: The dimension of the context vectors that are learned from the corpus.
        permutations: The number of random sign flips, for the p-values.
        resamples: The number of bootstrap resamples, for the stability of neighbors.
        alpha: The probability of any false positive among all tested words.
        seed: The random seed.
        threads: The number of threads, which does not affect the result. By default all cores.
        memory: The memory budget of the process, in bytes or such as `"4GB"`.
        work_dir: The parent directory of the work files, which hold 4 bytes for each token of a large corpus.

    Returns:
        The score, interval and p-value of each tested word, with methods for details.

    Raises:
        UsageError: If a parameter is invalid, or the inputs are spaces.
        DataError: If fewer than two groups have six independent units, the controls determine the groups, or too few
            words can be tested.
        MemoryBudgetError: If the distinct words do not fit in `memory`.

    Examples:
        >>> import random
        >>> import compsem as cs
        >>> rng = random.Random(0)
        >>> river = "water fish boat reed mud flood".split()
        >>> money = "loan cash debt rate fund coin".split()
        >>> def create_corpus(*topics):
        ...     texts = [" ".join(rng.choices(topic, k=20)) for topic in topics for _ in range(30)]
        ...     return cs.Corpus.from_texts(texts)
        >>> comparison = cs.compare(create_corpus([*river, "bank"], money), create_corpus(river, [*money, "bank"]))
        >>> comparison.shifts[0].word, comparison["bank"].significant
        ('bank', True)
    """
    # Validate the arguments.
    _check_vector_sources(corpus, other, space, encoder, has_targets=words is not None)
    config = ComparisonConfig(
        by=by,
        cluster=cluster,
        controls=() if controls is None else check_names("controls", controls),
        words=None if words is None else check_names("words", words),
        numerals=numerals,
        min_count=min_count,
        min_documents=min_documents,
        min_score=min_score,
        max_size=max_size,
        window=window,
        dim=dim,
        permutations=permutations,
        resamples=resamples,
        alpha=alpha,
        seed=seed,
    )
    limits = ResourceLimits.from_arguments(threads, memory, work_dir)

    # Form the groups and the units.
    grouping = split_groups(corpus, other, by, bins)
    check_corpora(grouping.corpora)
    groups, covariates = read_controls(grouping.corpora, config.controls, by)
    assignment = assign_units(groups, cluster, by, is_binned=bins is not None)
    config = replace(config, cluster=assignment.inferred_column or cluster)
    used_columns = [name for name in (by, config.cluster, *config.controls) if name not in (None, "none")]
    unbalanced_columns = find_unbalanced_columns(groups, assignment, used_columns, is_binned=bins is not None)
    if unbalanced_columns and not config.controls:
        logger.warning(
            "The groups are strongly unbalanced in %s, which can explain their differences. To hold a column fixed, "
            "name it in controls (--controls).",
            ", ".join(unbalanced_columns),
        )

    # Read the text.
    stream = read_groups(groups, assignment, limits, has_controls=bool(covariates))
    group_names = list(stream.corpora)
    reference_index = None if reference is None else group_names.index(grouping.find_group(reference, group_names))
    design = Design.from_stream(stream, covariates, limits)

    # Prepare the vectors, and measure the corpus-wide change.
    contexts, summary = select_context_vectors(stream, space, config, limits)
    sampler = OccurrenceSampler(stream, contexts.vocab, config.words or (), config.window, config.seed, limits.threads)
    context_usage = ContextUsage(sampler, contexts, design, limits)
    source: UsageSource = context_usage
    vector_origin = "corpus" if space is None else "space"
    if encoder is not None:
        from compsem.analysis.comparison.encoder_usage import EncoderUsage

        source = encoder_usage = EncoderUsage(encoder, sampler, design, limits.threads)
        vector_origin = encoder_usage.name
    background = Background(source.measure_baseline(), stream, design)
    setup = ComparisonSetup(
        config=config,
        unit_counts=stream.unit_counts,
        unit_kind=stream.unit_kind,
        is_ordered=grouping.is_ordered,
        reference=reference_index,
        unrelated_score=background.unrelated_score,
        unbalanced_columns=unbalanced_columns,
        vectors=vector_origin,
    )

    # Test the words.
    frequencies = sampler.frequencies
    tester = Tester(source, background, design, frequencies, config, setup.min_units, limits.threads)
    labels = sampler.target_labels or select_words(frequencies, config)
    tests = tester.test_words(select_frequent(labels, frequencies, config.min_count))
    check_tested_words(labels, tests, frequencies, setup)
    new_words = find_new_words(labels, tester, setup)
    embedder = GroupEmbedder(context_usage, design, frequencies, config, setup.min_units)
    return Comparison(
        shifts=rank_shifts(tests, new_words, frequencies, setup),
        new_words=Table(NewWord._fields, new_words),
        corpus_shift=background.shift,
        summary=summary,
        _target_labels=sampler.target_labels,
        _setup=setup,
        _frequencies=frequencies,
        _contexts=contexts,
        _evidence=CorpusEvidence(tester, embedder, sampler, setup, list(tests)),
    )


def _check_vector_sources(corpus: Any, other: Any, space: Any, encoder: StrPath | None, has_targets: bool) -> None:
    if isinstance(corpus, Space) or isinstance(other, Space):
        raise UsageError(
            "Spaces that were built separately have different coordinates, so their vectors are not comparable. "
            "Align them with compsem.align (--align), or compare their corpora, which also gives intervals."
        )
    if space is not None:
        check_instance("space", space, Space)
        if space.is_sparse:
            raise UsageError("space is sparse, and context vectors must be dense. Reduce it with space.svd(dim).")
    if encoder is not None and not has_targets:
        raise UsageError("encoder is too slow to test every word. Name the targets in words (--words).")


def stability(
    corpus: Any,
    word: str,
    k: int = 10,
    *,
    cluster: str | None = None,
    max_size: int = 10_000,
    resamples: int = 200,
    seed: int = 0,
    threads: int | None = None,
) -> list[Neighbor]:
    """Find a word's neighbors in one corpus, as `compare` does, with how often each survives resampling.

    Args:
        corpus: The corpus.
        word: The query word.
        k: The maximum number of neighbors.
        cluster: The documents to resample together, as in `compare`.
        max_size: Search this many of the most frequent words.
        resamples: The number of bootstrap resamples.
        seed: The random seed.
        threads: The number of threads. By default all cores.

    Returns:
        The neighbors, the nearest first.

    Raises:
        UnknownWordError: If the word occurs less than twice.
        DataError: If the corpus or the word has too few documents to resample.
    """
    config = ComparisonConfig(cluster=cluster, min_count=1, max_size=max_size, resamples=resamples, seed=seed)
    limits = ResourceLimits.from_arguments(threads)
    groups = {"all": as_corpus(corpus)}
    check_corpora(groups)
    stream = read_groups(groups, assign_units(groups, cluster, by=None, is_binned=False), limits)
    design = Design.from_stream(stream, [], limits)
    contexts, _ = select_context_vectors(stream, None, config, limits)
    sampler = OccurrenceSampler(stream, contexts.vocab, (), config.window, config.seed, limits.threads)

    label = sampler.frequencies.find_label(word)
    min_units = config.resolve_min_documents(len(stream.unit_groups))
    source = ContextUsage(sampler, contexts, design, limits)
    embedder = GroupEmbedder(source, design, sampler.frequencies, config, min_units)
    (space,) = embedder.build_spaces([label])
    if space is None or label not in space:
        (batch,) = source.iter_batches([label], "")
        raise DataError(
            f"{word!r} and at least one other word must occur in {min_units} {stream.unit_kind.plural} to be "
            f"resampled, and {word!r} occurs in {design.count_units(batch[label]).sum()}. Add more text."
        )
    return embedder.find_stable_neighbors(0, space, label, k)
