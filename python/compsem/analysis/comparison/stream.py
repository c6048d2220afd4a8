"""The groups of a comparison, read once into a single token stream."""

import itertools
import logging
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from compsem import _core
from compsem.analysis.comparison.tokens import TOKEN_FILE_NAME, TokenStore
from compsem.analysis.comparison.units import MIN_UNITS_PER_GROUP, UnitAssignment, UnitKind
from compsem.analysis.text_columns import number_keys
from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import make_lexicon_memory_error, start_reading
from compsem.corpus.readers.file_source import reserve_window_memory
from compsem.corpus.summary import Summary
from compsem.errors import DataError, LexiconLimitExceeded, UsageError
from compsem.numerics.arrays import BoolArray, IndexArray
from compsem.runtime.memory_estimates import READING_THREAD_BYTES, compute_max_lexicon_bytes
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.threads import fit_thread_count
from compsem.storage.work_directory import WorkDirectory

logger = logging.getLogger("compsem")

NO_UNIT = -1  # the unit of an empty document
NO_RECORD = -1  # the record of a document that is not traced to one
# Neighboring paragraphs share their topic, so a single text is resampled in this many runs of documents at most.
_MAX_PASSAGES = 100
_SKIP_KNOWN_WORDS = 2**62  # makes `Encoder.drain_tokens` return no spellings


@dataclass(frozen=True)
class GroupedStream:
    """The tokens of all groups, in group order. Documents and units are numbered across the groups.

    Attributes:
        corpora: The corpus of each group.
        lexicon: All distinct words.
        tokens: Their ids in the text.
        summary: What was read.
        document_lengths: The token count of each document, of shape `(document_count,)`.
        document_groups: The group of each document.
        document_records: The index of each document's record within its group, or `NO_RECORD`.
        document_units: The unit of each document, or `NO_UNIT`.
        unit_groups: The group of each unit, of shape `(unit_count,)`.
        unit_clusters: The cluster of each unit. Units of different groups share one if they share a cluster value.
        unit_kind: What one unit is.
    """

    corpora: dict[str, Corpus]
    lexicon: _core.Lexicon
    tokens: TokenStore
    summary: Summary
    document_lengths: IndexArray
    document_groups: IndexArray
    document_records: IndexArray
    document_units: IndexArray
    unit_groups: IndexArray
    unit_clusters: IndexArray
    unit_kind: UnitKind

    @property
    def unit_counts(self) -> dict[str, int]:
        """The number of non-empty units in each group."""
        counts = np.bincount(self.unit_groups, minlength=len(self.corpora))
        return dict(zip(self.corpora, counts.tolist(), strict=True))

    @property
    def group_token_counts(self) -> IndexArray:
        """The number of tokens in each group."""
        return np.bincount(self.document_groups, self.document_lengths, len(self.corpora)).astype(np.int64)

    @property
    def group_ranges(self) -> list[tuple[int, int]]:
        """The position of each group's first token, and the position after its last."""
        return list(itertools.pairwise([0, *np.cumsum(self.group_token_counts).tolist()]))


def check_corpora(groups: Mapping[str, Corpus]) -> None:
    """Raise `UsageError` unless the corpora in `groups` state their document unit and share one tokenizer."""
    tokenizer = next(iter(groups.values())).tokenizer
    for name, corpus in groups.items():
        corpus.require_unit("Comparisons")
        if corpus.tokenizer != tokenizer:
            raise UsageError(
                f"The corpus of group {name!r} is split into words differently from the first. "
                "Give all corpora the same tokenizer options."
            )


def read_groups(
    groups: dict[str, Corpus], assignment: UnitAssignment, limits: ResourceLimits, has_controls: bool = False
) -> GroupedStream:
    """Read the groups, and drop those that are too small to resample.

    Args:
        groups: The corpus of each group, accepted by `check_corpora`.
        assignment: The resampling units.
        limits: The memory budget, thread count and work directory.
        has_controls: Whether every document must be traced to its record, even if it is not clustered.

    Returns:
        The stream of the groups with at least `MIN_UNITS_PER_GROUP` non-empty units.

    Raises:
        DataError: If dropping the small groups would leave fewer than two.
        MemoryBudgetError: If the distinct words do not fit in memory.
    """
    try:
        stream = _encode_groups(groups, assignment, limits, has_controls)
    except LexiconLimitExceeded as error:
        raise make_lexicon_memory_error(*error.args) from None
    small_groups = {name: count for name, count in stream.unit_counts.items() if count < MIN_UNITS_PER_GROUP}
    if not small_groups:
        return stream

    unit_name = "texts" if stream.unit_kind is UnitKind.TEXT else stream.unit_kind.plural
    sizes = ", ".join(f"{name!r} has {count} {unit_name}" for name, count in small_groups.items())
    problem = f"Resampling needs at least {MIN_UNITS_PER_GROUP} non-empty {unit_name} in a group, and {sizes}"
    if len(groups) - len(small_groups) >= 2:
        logger.warning("%s. Only the other groups are compared.", problem)
        return _select_groups(stream, np.array([name not in small_groups for name in groups]), limits)
    remedy = f"Add more {unit_name}, or for years choose wider bins (--bins)."
    if stream.unit_kind is UnitKind.TEXT:
        remedy = (
            "The documents of one file, or rows that agree in every other column, form one text and are not "
            f"independent. {remedy} If they are independent, or to compare these particular texts without "
            'generalizing to their groups, set cluster="none" (--cluster none).'
        )
    raise DataError(f"{problem}. {remedy}")


def _split_into_records(corpus: Corpus, record_count: int | None) -> Iterator[tuple[Corpus, int | None]]:
    """Yield corpora to read in turn, each with its record if that holds all its documents."""
    if record_count is None or corpus.has_whole_records:
        yield corpus, None
        return
    for record in range(record_count):
        yield corpus.select([record]), record


def _trace_records(record: int | None, record_count: int | None, document_count: int) -> Sequence[int]:
    """Return the record of each of the `document_count` documents of a corpus from `_split_into_records`."""
    if record_count is None or record is not None:
        return [NO_RECORD if record is None else record] * document_count
    if record_count != document_count:
        raise DataError(
            f"Only {document_count:,} of {record_count:,} records were read, so their clusters and controls are "
            'unknown. Fix the skipped records, or set cluster="none" (--cluster none) and no controls.'
        )
    return range(document_count)


def _get_cluster_keys(assignment: UnitAssignment, group: str, records: Sequence[int]) -> Sequence[Hashable]:
    """Return a key for each document of one group, which is equal for the documents of one cluster."""
    keys = assignment.cluster_keys.get(group)
    if assignment.kind is UnitKind.PASSAGE:
        return [document * _MAX_PASSAGES // len(records) for document in range(len(records))]
    return range(len(records)) if keys is None else [keys[record] for record in records]


def _summarize_files(groups: Mapping[str, Corpus]) -> Summary:
    """Add the statistics that are known before reading. Groups can share a table or a directory."""
    summaries = [corpus.get_initial_summary() for corpus in groups.values()]
    file_count = len({path for corpus in groups.values() for path in corpus.text_source.paths})
    hidden_count = max(summary.hidden_files for summary in summaries)
    return replace(sum(summaries, Summary()), files=file_count, hidden_files=hidden_count)


def _encode_groups(
    groups: dict[str, Corpus], assignment: UnitAssignment, limits: ResourceLimits, has_controls: bool
) -> GroupedStream:
    budget = limits.get_available_bytes()
    available_bytes = min(reserve_window_memory(corpus.text_source, budget)[1] for corpus in groups.values())
    threads = fit_thread_count(limits.threads, available_bytes, READING_THREAD_BYTES)
    directory = WorkDirectory(limits.work_dir, "comparison")
    encoder = _core.Encoder(
        next(iter(groups.values())).tokenizer,
        threads,
        path=directory.path / TOKEN_FILE_NAME,
        max_lexicon_bytes=compute_max_lexicon_bytes(available_bytes, 0, threads),
        record_lengths=True,
    )
    lengths: list[int] = []
    records_by_group: dict[str, list[int]] = {name: [] for name in groups}
    with start_reading(threads) as execution:
        for name, group_corpus in groups.items():
            record_count = None
            if has_controls or name in assignment.cluster_keys:
                record_count = len(assignment.cluster_keys.get(name) or next(iter(group_corpus.metadata.values())))
            for corpus, record in _split_into_records(group_corpus, record_count):
                text_source, _ = reserve_window_memory(corpus.text_source, budget)
                list(text_source.feed(encoder, execution, pausing=False))
                _, _, new_lengths = encoder.drain_tokens(_SKIP_KNOWN_WORDS)
                lengths += new_lengths
                records_by_group[name] += _trace_records(record, record_count, len(new_lengths))
    lexicon, _, _, totals = encoder.finish()

    document_lengths = np.array(lengths, np.int64)
    document_groups = np.repeat(np.arange(len(groups)), [len(records) for records in records_by_group.values()])
    group_keys = [_get_cluster_keys(assignment, name, records) for name, records in records_by_group.items()]
    if assignment.kind is UnitKind.CLUSTER:
        clusters = number_keys(list(itertools.chain.from_iterable(group_keys)))
    else:
        clusters = np.concatenate([number_keys(keys) for keys in group_keys]) + document_groups * len(lengths)
    is_nonempty = document_lengths > 0
    key_count = len(groups) * max(len(lengths), 1)
    unit_keys, units = np.unique((document_groups * key_count + clusters)[is_nonempty], return_inverse=True)
    document_units = np.full(len(lengths), NO_UNIT)
    document_units[is_nonempty] = units
    return GroupedStream(
        corpora=groups,
        lexicon=lexicon,
        tokens=TokenStore(directory, totals["tokens"]),
        summary=_summarize_files(groups) + Summary(**totals),
        document_lengths=document_lengths,
        document_groups=document_groups,
        document_records=np.fromiter(itertools.chain.from_iterable(records_by_group.values()), np.int64),
        document_units=document_units,
        unit_groups=unit_keys // key_count,
        unit_clusters=unit_keys % key_count,
        unit_kind=assignment.kind,
    )


def _select_groups(stream: GroupedStream, group_mask: BoolArray, limits: ResourceLimits) -> GroupedStream:
    """Keep the groups in `group_mask`, with renumbered groups and units and recounted words."""
    document_mask = group_mask[stream.document_groups]
    unit_mask = group_mask[stream.unit_groups]
    new_groups = np.cumsum(group_mask) - 1
    new_units = np.cumsum(unit_mask) - 1
    old_units = stream.document_units[document_mask]

    ranges = itertools.compress(stream.group_ranges, group_mask)
    batches = itertools.chain.from_iterable(itertools.starmap(stream.tokens.iter_batches, ranges))
    tokens = TokenStore.from_batches(batches, limits.work_dir)
    lengths = stream.document_lengths[document_mask]
    empty_count = int((lengths == 0).sum())
    return GroupedStream(
        corpora=dict(itertools.compress(stream.corpora.items(), group_mask)),
        lexicon=tokens.recount_words(stream.lexicon),
        tokens=tokens,
        summary=replace(stream.summary, documents=len(lengths), empty_documents=empty_count, tokens=len(tokens)),
        document_lengths=lengths,
        document_groups=new_groups[stream.document_groups[document_mask]],
        document_records=stream.document_records[document_mask],
        document_units=np.where(old_units == NO_UNIT, NO_UNIT, new_units[old_units]),
        unit_groups=new_groups[stream.unit_groups[unit_mask]],
        unit_clusters=stream.unit_clusters[unit_mask],
        unit_kind=stream.unit_kind,
    )
