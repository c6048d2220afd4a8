"""Coreference metrics, as the CoNLL reference scorer defines them (Pradhan et al. 2014)."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from compsem.numerics.arrays import BoolArray, Float64Array, IndexArray

type Chains = Sequence[Sequence[Hashable]]

_METRIC_NAMES = ("mentions", "muc", "bcub", "ceafm", "ceafe", "lea", "links", "non-links")
_BLANC_COMPONENTS = ("links", "non-links")
_CONLL_COMPONENTS = ("muc", "bcub", "ceafe")


class Score(NamedTuple):
    """The `recall`, `precision` and `f1` of one metric, each from 0 to 1."""

    recall: float
    precision: float
    f1: float


class _MetricCounts(NamedTuple):
    recall_numerator: float
    recall_denominator: float
    precision_numerator: float
    precision_denominator: float

    def compute_score(self) -> Score:
        recall = self.recall_numerator / self.recall_denominator if self.recall_denominator else 0.0
        precision = self.precision_numerator / self.precision_denominator if self.precision_denominator else 0.0
        f1 = 2 * recall * precision / (recall + precision) if recall + precision else 0.0
        return Score(recall, precision, f1)


def drop_singletons(chains: Chains) -> Chains:
    """Return the chains that have several mentions."""
    return [chain for chain in chains if len(chain) > 1]


def count_chain_matches(key: Chains, response: Chains) -> Float64Array:
    """Compute the sufficient statistics of all metrics for one document. They can be summed over documents.

    Args:
        key: The gold chains, each a sequence of hashable mentions.
        response: The predicted chains.

    Returns:
        An array of shape `(metric_count, 4)`: the numerator and denominator of recall, then those of precision.
    """
    response_chain_by_mention = {mention: index for index, chain in enumerate(response) for mention in chain}
    overlaps: Counter[tuple[int, int]] = Counter()
    for key_index, chain in enumerate(key):
        for mention in chain:
            if mention in response_chain_by_mention:
                overlaps[key_index, response_chain_by_mention[mention]] += 1
    key_indices, response_indices = np.array(list(overlaps), np.int64).reshape(-1, 2).T
    overlap_sizes = np.array(list(overlaps.values()), np.int64)
    key_sizes = [len(chain) for chain in key]
    response_sizes = [len(chain) for chain in response]
    key_total = sum(key_sizes)
    response_total = sum(response_sizes)
    shared_total = int(overlap_sizes.sum())

    recall_counts = _count_directed_metrics(
        key_sizes, response_sizes, zip(key_indices, response_indices, overlap_sizes, strict=True)
    )
    precision_counts = _count_directed_metrics(
        response_sizes, key_sizes, zip(response_indices, key_indices, overlap_sizes, strict=True)
    )
    muc, bcub, lea = np.hstack([recall_counts, precision_counts])

    combined_sizes = np.array(key_sizes)[key_indices] + np.array(response_sizes)[response_indices]
    ceafm, ceafe = (
        float(weights[find_max_matching(key_indices, response_indices, weights)].sum())
        for weights in (overlap_sizes.astype(np.float64), 2 * overlap_sizes / combined_sizes)
    )

    key_links = _count_links(key_sizes)
    response_links = _count_links(response_sizes)
    shared_links = _count_links(overlap_sizes)
    # By inclusion and exclusion: the pairs of shared mentions that neither side links.
    shared_non_links = (
        _count_pairs(shared_total)
        - _count_links(np.bincount(key_indices, overlap_sizes))
        - _count_links(np.bincount(response_indices, overlap_sizes))
        + shared_links
    )
    key_non_links = _count_pairs(key_total) - key_links
    response_non_links = _count_pairs(response_total) - response_links

    counts = {
        "mentions": (shared_total, key_total, shared_total, response_total),
        "muc": muc,
        "bcub": bcub,
        "ceafm": (ceafm, key_total, ceafm, response_total),
        "ceafe": (ceafe, len(key), ceafe, len(response)),
        "lea": lea,
        "links": (shared_links, key_links, shared_links, response_links),
        "non-links": (shared_non_links, key_non_links, shared_non_links, response_non_links),
    }
    return np.array([counts[name] for name in _METRIC_NAMES], np.float64)


def compute_chain_scores(total_counts: Float64Array) -> dict[str, Score]:
    """Compute each metric from its counts.

    Args:
        total_counts: The result of `count_chain_matches`, or the sum of several.

    Returns:
        The scores by name: `mentions`, `muc`, `bcub`, `ceafm`, `ceafe`, `lea`, `blanc`, and `conll`, which is the mean
        of MUC, B³ and CEAF-e.
    """
    counts = {name: _MetricCounts(*row) for name, row in zip(_METRIC_NAMES, total_counts.tolist(), strict=True)}
    scores = {name: counts[name].compute_score() for name in _METRIC_NAMES if name not in _BLANC_COMPONENTS}
    # BLANC averages only the components that occur in the key (Luo et al. 2014).
    blanc_scores = [counts[name].compute_score() for name in _BLANC_COMPONENTS if counts[name].recall_denominator]
    scores["blanc"] = _average_scores(blanc_scores or [Score(0, 0, 0)])
    scores["conll"] = _average_scores([scores[name] for name in _CONLL_COMPONENTS])
    return scores


def _average_scores(scores: Sequence[Score]) -> Score:
    return Score(*np.mean(scores, axis=0).tolist())


def _count_pairs(size: float) -> float:
    return size * (size - 1) / 2


def _count_links(chain_sizes: Iterable[float]) -> float:
    return sum(map(_count_pairs, chain_sizes))


def _count_directed_metrics(
    sizes: list[int], other_sizes: list[int], overlaps: Iterable[tuple[int, int, int]]
) -> Float64Array:
    """Count the recall of MUC, B³ and LEA, or their precision if the sides are swapped.

    Args:
        sizes: The size of each chain on the side to be recalled.
        other_sizes: The size of each chain on the other side.
        overlaps: A chain index on each side, and the number of mentions that those chains share.

    Returns:
        The numerator and denominator of each metric, of shape `(3, 2)`.
    """
    muc = bcub = lea = 0.0
    for index, other_index, overlap_size in overlaps:
        size = sizes[index]
        # In LEA a singleton has one link, to itself (Moosavi and Strube 2016).
        resolution = _count_pairs(overlap_size) / _count_pairs(size) if size > 1 else other_sizes[other_index] == 1
        muc += overlap_size - 1
        bcub += overlap_size**2 / size
        lea += size * resolution
    mention_count = sum(sizes)
    return np.array([[muc, mention_count - len(sizes)], [bcub, mention_count], [lea, mention_count]], np.float64)


def find_max_matching(rows: IndexArray, columns: IndexArray, weights: Float64Array) -> BoolArray:
    """Select a maximum-weight matching among the distinct edges `(rows, columns, weights)` of a bipartite graph."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(rows):
        return np.zeros(0, bool)
    # SciPy minimizes cost over full matchings, so each row also gets a dummy column of weight 0.
    all_rows = np.arange(rows.max() + 1)
    dummy_columns = columns.max() + 1 + all_rows
    max_cost = weights.max() + 1
    edge_rows = np.concatenate([rows, all_rows]).astype(np.int32)
    edge_columns = np.concatenate([columns, dummy_columns]).astype(np.int32)
    edge_costs = np.concatenate([max_cost - weights, np.full(len(all_rows), max_cost)])
    costs = csr_array((edge_costs, (edge_rows, edge_columns)))
    _, column_by_row = min_weight_full_bipartite_matching(costs)
    return np.asarray(column_by_row[rows] == columns)
