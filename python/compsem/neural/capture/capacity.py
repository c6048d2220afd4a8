"""The fixed sizes to which batches are padded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from compsem.neural.data.collation import ExampleBatch

MAX_STEP_COUNT = 64
_SIZE_MULTIPLE = 8
_HEADROOM = 1.1  # over the largest of the sampled batches
_EDGES_PER_ROW = 4  # assumed for trees of any shape, where no sample is available


@dataclass(frozen=True)
class Capacity:
    """Upper bounds on the parts of a batch.

    Attributes:
        tree_count: Number of trees.
        input_count: Number of distinct word vectors.
        leaf_count: Number of leaves.
        step_row_counts: Number of inner nodes in each step.
        step_edge_counts: Number of edges in each step.
        arity: The network's number of edges for each inner node, or `None` if that varies.
        has_inner_words: Whether inner nodes may have words.
        step_multiple: A batch uses a multiple of this many steps, which limits the number of distinct shapes.
    """

    tree_count: int
    input_count: int
    leaf_count: int
    step_row_counts: tuple[int, ...]
    step_edge_counts: tuple[int, ...]
    arity: int | None
    has_inner_words: bool
    step_multiple: int


def fit_capacity(batches: Sequence[ExampleBatch], arity: int | None) -> Capacity:
    """Choose a tight capacity for batches that are drawn like the sample `batches`, for a network of `arity`."""
    row_counts = np.ones(MAX_STEP_COUNT, np.int64)
    edge_counts = np.ones(MAX_STEP_COUNT, np.int64)
    for batch in batches:
        level_bounds = batch.trees.levels[1 : MAX_STEP_COUNT + 2]
        steps = slice(len(level_bounds) - 1)
        row_counts[steps] = np.maximum(row_counts[steps], np.diff(level_bounds))
        edge_counts[steps] = np.maximum(edge_counts[steps], np.diff(batch.trees.edges[level_bounds]))
    step_row_counts = tuple(map(_add_headroom, row_counts.tolist()))
    if arity is None:
        step_edge_counts = tuple(map(_add_headroom, edge_counts.tolist()))
    else:
        step_edge_counts = tuple(arity * count for count in step_row_counts)
    return Capacity(
        tree_count=max(len(batch.trees) for batch in batches),
        input_count=_add_headroom(max(len(batch.embedding_rows) for batch in batches)),
        leaf_count=_add_headroom(max(batch.trees.levels[1] for batch in batches)),
        step_row_counts=step_row_counts,
        step_edge_counts=step_edge_counts,
        arity=arity,
        has_inner_words=arity is None and any(batch.trees.has_inner_words for batch in batches),
        step_multiple=2,
    )


def derive_capacity(word_count: int, arity: int | None) -> Capacity:
    """Choose a capacity for any batch of at most `word_count` words, for a network of `arity`."""
    # Without unary chains, the nodes of height h cover disjoint sets of at least h + 1 words.
    step_row_counts = tuple(_round_up(word_count / (height + 1)) for height in range(1, MAX_STEP_COUNT + 1))
    return Capacity(
        tree_count=word_count,
        input_count=word_count,
        leaf_count=word_count,
        step_row_counts=step_row_counts,
        step_edge_counts=tuple((arity or _EDGES_PER_ROW) * count for count in step_row_counts),
        arity=arity,
        has_inner_words=arity is None,
        step_multiple=4,
    )


def _add_headroom(count: int) -> int:
    return _round_up(_HEADROOM * count)


def _round_up(count: float) -> int:
    return _SIZE_MULTIPLE * math.ceil(count / _SIZE_MULTIPLE)
