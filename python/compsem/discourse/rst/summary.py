"""Extractive summaries from a rhetorical tree (after Marcu 2000)."""

import math
from collections import defaultdict
from collections.abc import Sequence

from compsem.discourse.rst.attachment import UnitSyntax, assign_sentences, find_requirements
from compsem.discourse.rst.elements import (
    ARTIFICIAL_ROOT,
    SAME_UNIT,
    SATELLITE_ROLE,
    SPAN,
    Node,
    Unit,
    find_child_heads,
    iter_constituents,
)

SATELLITE_PENALTY = 1.0
LATER_NUCLEUS_PENALTY = 0.05
SPAN_SIZE_WEIGHT = 0.3  # per doubling of the number of units that a unit heads


def rank_units(nodes: Sequence[Node], unit_count: int) -> list[int]:
    """Return the indices of the `unit_count` units under `nodes`, the most central first.

    A unit is more central the fewer satellites and later nuclei contain it, and the larger the span that it heads.
    """
    path: list[tuple[float, int]] = []  # each ancestor's penalty, and the size of the span that its head heads
    costs = [0.0] * unit_count
    for constituent in iter_constituents(nodes, unit_count):
        penalty, span_size = path[constituent.depth - 1] if constituent.depth else (0.0, unit_count)
        is_satellite = constituent.role == SATELLITE_ROLE
        if constituent.relation == ARTIFICIAL_ROOT:  # an unattached heading does not head the rest of the text
            span_size = constituent.stop - constituent.first
        elif is_satellite or (constituent.relation not in (SPAN, "", SAME_UNIT) and constituent.first > 0):
            penalty += SATELLITE_PENALTY if is_satellite else LATER_NUCLEUS_PENALTY
            span_size = constituent.stop - constituent.first
        path[constituent.depth :] = [(penalty, span_size)]
        costs[constituent.first] = penalty - SPAN_SIZE_WEIGHT * math.log2(span_size)
    for node, heads in zip(reversed(nodes), reversed(find_child_heads(nodes)), strict=True):
        if node.relation == SAME_UNIT:
            costs[heads.right] = costs[heads.left]
    return sorted(range(unit_count), key=costs.__getitem__)


def summarize(
    text: str,
    units: Sequence[Unit],
    nodes: Sequence[Node],
    syntax: UnitSyntax | None,
    *,
    fraction: float,
    whole_sentences: bool,
) -> list[Unit]:
    """Select the most central passages, each with all those that it requires.

    Args:
        text: The document's text.
        units: Its units.
        nodes: Its nodes in post-order.
        syntax: The projected parse, if there is one.
        fraction: Selection stops once the passages have this fraction of the units' characters.
        whole_sentences: Whether a passage is a sentence, or a unit.

    Returns:
        The passages in the order of the text. There is at least one, unless there are no units.
    """
    sentence_indices = assign_sentences(text, units, syntax)
    required_units = find_requirements(text, units, nodes, sentence_indices, syntax)
    passage_indices = sentence_indices if whole_sentences else range(len(units))
    units_by_passage = defaultdict(list)
    for unit_index, passage_index in enumerate(passage_indices):
        units_by_passage[passage_index].append(unit_index)

    remaining_length = fraction * sum(len(unit.text) for unit in units)
    selected: dict[int, Unit] = {}
    for central_unit in rank_units(nodes, len(units)):
        if selected and remaining_length <= 0:
            break
        pending_units = [central_unit]
        while pending_units:
            passage_index = passage_indices[pending_units.pop()]
            if passage_index in selected:
                continue
            members = units_by_passage[passage_index]
            start = units[members[0]].start
            end = units[members[-1]].end
            selected[passage_index] = Unit(start, end, text[start:end])
            for member in members:
                remaining_length -= len(units[member].text)
                pending_units += required_units.get(member, ())
    return sorted(selected.values())
