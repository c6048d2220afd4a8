"""Evaluation of a rhetorical parser, and of topic segmentation."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from compsem.discourse.common.encoder import load_model_encoder
from compsem.discourse.common.sources import iter_token_tables
from compsem.discourse.rst.api import BASELINES
from compsem.discourse.rst.elements import ARTIFICIAL_ROOT, get_relation_class
from compsem.discourse.rst.gold_alignment import TreeSources, find_gold_starts, read_gold_trees
from compsem.discourse.rst.parser import RhetoricalParser
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import DataError, StrPath
from compsem.numerics.arrays import BoolArray
from compsem.numerics.statistics import compute_pooled_ratios
from compsem.runtime.threads import limit_blas_threads, limit_torch_threads


def relations(
    files: TreeSources,
    *,
    texts: StrPath | None = None,
    gold_units: bool = False,
    model: RhetoricalParser | StrPath = "fast",
    encoder: StrPath | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
    threads: int | None = None,
) -> dict[str, Any]:
    """Parse the running text of annotated trees, and score units, cues, spans, nuclearity and coarse relations.

    Args:
        files: The gold trees, or their files.
        texts: The source of their running text, as in `discourse.train_relations`.
        gold_units: Whether the parser is given the gold discourse units.
        model: The parser, as in `discourse.relations`.
        encoder: A directory with the model's encoder, which is otherwise loaded by name.
        encoding: The encoding of files without a byte order mark.
        device: The device of the encoder.
        threads: The number of threads. By default all cores.

    Returns:
        The scores of `score_trees`.

    Raises:
        DataError: If a file is malformed, or no tree has a unit.
    """
    gold_trees = read_gold_trees(files, texts, encoding)
    parser = RhetoricalParser.open(model, BASELINES)
    if not gold_trees:
        raise DataError("The files hold no tree with a discourse unit. Give files of annotated trees.")
    token_tables = list(iter_token_tables([tree.text for tree in gold_trees], entities=False, processes=threads))
    loaded_encoder = load_model_encoder(parser.metadata.encoder, encoder, device)
    predicted_trees = []
    with limit_blas_threads(1), limit_torch_threads(threads):
        for tree, tokens in zip(gold_trees, token_tables, strict=True):
            starts = find_gold_starts(tree, tokens) if gold_units else None
            predicted_trees.append(parser.parse(tokens, loaded_encoder, baseline=model in BASELINES, starts=starts))
    return score_trees(gold_trees, predicted_trees)


def score_trees(gold_trees: Sequence[RhetoricalTree], predicted_trees: Iterable[RhetoricalTree]) -> dict[str, Any]:
    """Score predicted trees by the original Parseval, which compares internal nodes and their own labels.

    Args:
        gold_trees: The annotated trees.
        predicted_trees: A tree over the text of each gold tree.

    Returns:
        The micro-averaged F1 of each metric, its standard error from resampling the documents, and `documents`.
        Cues are scored only in documents that annotate them.
    """
    ratios_by_document = []
    for gold_tree, predicted_tree in zip(gold_trees, predicted_trees, strict=True):
        predicted_items = _collect_scored_items(predicted_tree)
        ratios = {}
        for name, expected in _collect_scored_items(gold_tree).items():
            if name == "cue_f1" and not expected:
                continue
            predicted = predicted_items[name]
            ratios[name] = (2 * len(expected & predicted), len(expected) + len(predicted))
        ratios_by_document.append(ratios)
    return compute_pooled_ratios(ratios_by_document) | {"documents": len(gold_trees)}


def pk(gold: Sequence[int], found: Sequence[int], size: int) -> float:
    """Compute the segmentation error Pk (Beeferman et al. 1999).

    Args:
        gold: The index at which each gold segment starts.
        found: The index at which each predicted segment starts.
        size: The number of segmented items, such as paragraphs.

    Returns:
        The probability that two items, half a mean gold segment apart, are wrongly joined or wrongly separated.

    Examples:
        >>> pk([0, 4], [0, 4], 8)
        0.0
    """
    distance = max(round(size / len({0, *gold}) / 2), 1)

    def find_joined_pairs(starts: Sequence[int]) -> BoolArray:
        segments = np.searchsorted(sorted({0, *starts}), np.arange(size), "right")
        return np.asarray(segments[distance:] == segments[:-distance])

    return float(np.mean(find_joined_pairs(gold) != find_joined_pairs(found)))


def _collect_scored_items(tree: RhetoricalTree) -> dict[str, set[Hashable]]:
    """Return the set that each metric compares."""
    nodes = [node for node in tree.nodes if node.relation != ARTIFICIAL_ROOT]
    spans = [(tree.units[node.first].start, tree.units[node.stop - 1].end) for node in nodes]
    labeled_spans = list(zip(spans, nodes, strict=True))
    return {
        "segmentation_f1": {unit.start for unit in tree.units},
        "span_f1": set(spans),
        "nuclearity_f1": {(span, node.nuclearity) for span, node in labeled_spans},
        "relation_f1": {(span, get_relation_class(node.relation)) for span, node in labeled_spans},
        "cue_f1": {(cue.start, cue.end) for cue in tree.cues},
    }
