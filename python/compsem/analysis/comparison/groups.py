"""Splitting the input of a comparison into one corpus per group."""

import bisect
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from compsem.analysis.comparison.labels import shorten_paths
from compsem.corpus.column_types import ColumnKind, OrderedLabel
from compsem.corpus.corpus import Corpus, as_corpus
from compsem.errors import DataError, UsageError
from compsem.runtime.validation import check_float, check_integer

logger = logging.getLogger("compsem")

type Bins = int | Sequence[float]
type _Binning = Callable[[float], tuple[float, float] | None]  # finds the edges around a number

_MAX_GROUPS = 50
_MAX_BIN_EDGE = 1e18


@dataclass(frozen=True)
class Grouping:
    """The groups of a comparison.

    Attributes:
        corpora: The corpora by group name, in display order. No name is an absolute path.
        is_ordered: Whether the groups form a sequence, as numbers, dates and bins do.
        bin_ranges: For bins, the edges of each group. The second is excluded.
    """

    corpora: dict[str, Corpus]
    is_ordered: bool
    bin_ranges: Mapping[str, tuple[float, float]]

    def find_group(self, value: object, names: Sequence[str]) -> str:
        """Return the group among `names` that `value` names, in any letter case, or whose bin contains it.

        Raises:
            UsageError: If there is none.
        """
        text = " ".join(str(value).split())
        if text in names:
            return text
        for name in names:
            if _fold_name(name) in (_fold_name(text), _fold_name(shorten_paths([text])[0])):
                return name
        with suppress(ValueError):
            number = float(text.partition("–")[0])
            for name in names:
                if name in self.bin_ranges and self.bin_ranges[name][0] <= number < self.bin_ranges[name][1]:
                    return name
        raise UsageError(f"reference={value!r} is not one of the compared groups: {', '.join(map(repr, names))}.")


def _fold_name(name: str) -> str:
    return name.casefold().replace("–", "-")


def split_groups(source: Any, other: Any, by: str | None, bins: Bins | None) -> Grouping:
    """Create the corpus of each group.

    Args:
        source: A corpus, or a mapping from group names to corpora.
        other: A second corpus, or `None`.
        by: The metadata column of `source` that defines the groups, or `None`.
        bins: The width or the edges of the bins of `by`, or `None`.

    Returns:
        The groups.

    Raises:
        UsageError: If the arguments do not describe exactly one way to form groups.
        DataError: If there are fewer than 2 or more than 50 groups.
    """
    has_several_corpora = other is not None or isinstance(source, Mapping)
    if has_several_corpora == (by is not None) or (bins is not None and by is None):
        raise UsageError("Pass either one corpus with by (--by) and optionally bins (--bins), or several corpora.")
    if by is not None:
        corpus = as_corpus(source)
        grouping = _split_by_value(corpus, by) if bins is None else _split_by_bin(corpus, by, bins)
    elif isinstance(source, Mapping):
        corpora = {str(name): as_corpus(corpus) for name, corpus in source.items()}
        is_ordered = all(map(str.isdecimal, corpora)) and list(corpora) == sorted(corpora, key=int)
        grouping = Grouping(corpora, is_ordered, {})
    else:
        grouping = Grouping({"first": as_corpus(source), "second": as_corpus(other)}, False, {})
    names = list(grouping.corpora)
    if not 2 <= len(names) <= _MAX_GROUPS:
        raise DataError(
            f"There are {len(names):,} groups, such as {names[:3]}, and a comparison takes from 2 to "
            f"{_MAX_GROUPS}. Check the column and any --where, or merge years with bins (--bins)."
        )
    corpora = dict(zip(shorten_paths(names), grouping.corpora.values(), strict=True))
    return Grouping(corpora, grouping.is_ordered, grouping.bin_ranges)


def _split_by_value(corpus: Corpus, by: str) -> Grouping:
    column = corpus.get_typed_column(by)
    records_by_label = column.group_rows()
    if unlabeled_records := records_by_label.pop(None, []):
        logger.warning("%d documents have no %s, and were left out.", len(unlabeled_records), by)
    has_ordered_labels = all(isinstance(label, OrderedLabel) for label in records_by_label)
    is_ordered = has_ordered_labels or column.kind in (ColumnKind.NUMBER, ColumnKind.DATE)
    return Grouping({str(label): corpus.select(records) for label, records in records_by_label.items()}, is_ordered, {})


def _split_by_bin(corpus: Corpus, by: str, bins: Bins) -> Grouping:
    numbers = corpus.get_typed_column(by).to_numbers()
    find_range = _create_edge_binning(bins) if isinstance(bins, Iterable) else _create_width_binning(bins)
    records_by_range = defaultdict(list)
    numbers_by_range = defaultdict(list)
    for record, number in enumerate(numbers):
        if number is not None and (bin_range := find_range(number)) is not None:
            records_by_range[bin_range].append(record)
            numbers_by_range[bin_range].append(number)
    if unlabeled_count := len(numbers) - sum(map(len, records_by_range.values())):
        logger.warning("%d documents have no %s within the bins, and were left out.", unlabeled_count, by)

    # Integers such as years name a bin by the values that it holds. Other numbers name it by its edges.
    are_integers = all(number is None or number % 1 == 0 for number in numbers)
    bin_ranges = {}
    for bin_range, bin_numbers in sorted(numbers_by_range.items()):
        is_open = any(map(math.isinf, bin_range))
        ends = (min(bin_numbers), max(bin_numbers)) if are_integers or is_open else bin_range
        bin_ranges["–".join(f"{end:.15g}" for end in dict.fromkeys(ends))] = bin_range
    corpora = {name: corpus.select(records_by_range[bin_range]) for name, bin_range in bin_ranges.items()}
    return Grouping(corpora, True, bin_ranges)


def _create_width_binning(bins: int) -> _Binning:
    width = check_integer("bins", bins)

    def find_range(number: float) -> tuple[float, float]:
        start = number // width * width
        return start, start + width

    return find_range


def _create_edge_binning(bins: Iterable[float]) -> _Binning:
    edges = sorted({check_float("An edge of bins", edge, -_MAX_BIN_EDGE, _MAX_BIN_EDGE) for edge in bins})
    if len(edges) == 1:
        edges = [-math.inf, *edges, math.inf]
    if len(edges) < 3:
        raise UsageError(
            f"bins must be a width, one cut point, or at least three edges, such as 1800, 1900 and 2000, not {edges}."
        )

    def find_range(number: float) -> tuple[float, float] | None:
        index = bisect.bisect(edges, number)
        return (edges[index - 1], edges[index]) if 0 < index < len(edges) else None

    return find_range
