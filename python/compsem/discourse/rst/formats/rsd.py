"""GUM's `.rsd` dependency format. Column 3 is the rank in which a unit attaches to its head."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compsem.discourse.rst.elements import ARTIFICIAL_ROOT, MULTINUCLEAR, find_child_heads
from compsem.discourse.rst.formats.graph import Attachment, RstGraph, Vertex
from compsem.discourse.rst.tree import RhetoricalTree

_ROOT_ID = "0"
_MULTINUCLEAR_SUFFIX = "_m"
_SATELLITE_SUFFIX = "_r"
_MIN_COLUMN_COUNT = 8
_MAX_DIGITS = 9


class _Dependent(NamedTuple):
    """A unit under its head. Dependents sort in the order in which they attach."""

    rank: int
    precedes_head: bool
    distance: int
    line: int
    unit_id: str
    label: str


def read_rsd(content: str, graph: RstGraph) -> RhetoricalTree:
    """Read the `content` of an `.rsd` file into the empty `graph`, and return its tree.

    Each satellite, and each set of further nuclei of one rank, forms a new group with what its head has so far.
    """
    dependents_by_head = _read_units(content, graph)
    dependents_by_head.pop(_ROOT_ID, None)
    top_ids = {unit_id: unit_id for unit_id in graph.vertices}  # of the largest group that each unit heads
    links = []
    for head_id, dependents in dependents_by_head.items():
        if head_id not in top_ids:
            raise graph.make_error(dependents[0].line, f"there is no unit {head_id}")
        for _, group in itertools.groupby(sorted(dependents), _get_group_key):
            members = list(group)
            group_id = f"group {members[0].line}"
            relation = re.sub(r"_[rm]$", "", members[0].label)
            is_multinuclear = members[0].label.endswith(_MULTINUCLEAR_SUFFIX)
            nucleus = graph.vertices[top_ids[head_id]]
            nucleus.parent = group_id
            nucleus.attachment = Attachment.MULTINUCLEAR if is_multinuclear else Attachment.SPAN
            nucleus.relation = relation
            graph.add_vertex(group_id, Vertex(members[0].line))
            top_ids[head_id] = group_id
            attachment = Attachment.MULTINUCLEAR if is_multinuclear else Attachment.SATELLITE
            links += [(member.unit_id, group_id, attachment, relation) for member in members]
    for unit_id, group_id, attachment, relation in links:
        top = graph.vertices[top_ids[unit_id]]
        top.parent = group_id
        top.attachment = attachment
        top.relation = relation
    return graph.build_tree()


def _read_units(content: str, graph: RstGraph) -> dict[str, list[_Dependent]]:
    """Add the units to `graph`, and return the dependents of each head."""
    dependents_by_head = defaultdict(list)
    for line, row in enumerate(content.split("\n"), 1):
        if not row.strip() or row.startswith("#"):
            continue
        cells = row.rstrip("\r").split("\t")
        if len(cells) < _MIN_COLUMN_COUNT or not (cells[0].isdecimal() and cells[6].isdecimal()):
            problem = "expected an id, a text, and in columns 7 and 8 a head and a relation, separated by tabs"
            raise graph.make_error(line, problem)
        unit_id, text, rank_cell, _, _, _, head_id, label = cells[:_MIN_COLUMN_COUNT]
        graph.add_vertex(unit_id, Vertex(line, text=text))
        rank = int(rank_cell[:_MAX_DIGITS]) if rank_cell.isdecimal() else 0
        offset = int(unit_id[:_MAX_DIGITS]) - int(head_id[:_MAX_DIGITS])
        dependents_by_head[head_id].append(_Dependent(rank, offset < 0, abs(offset), line, unit_id, label))
    return dependents_by_head


def _get_group_key(dependent: _Dependent) -> object:
    return (dependent.rank, dependent.label) if dependent.label.endswith(_MULTINUCLEAR_SUFFIX) else dependent.line


def iter_rsd_lines(tree: RhetoricalTree, unit_texts: Sequence[str]) -> Iterator[str]:
    """Yield the lines for `tree`, whose units are spelled as `unit_texts`."""
    links = {}
    dependent_counts = Counter[int]()
    for node, heads in zip(tree.nodes, find_child_heads(tree.nodes), strict=True):
        if node.relation == ARTIFICIAL_ROOT:
            continue
        head, dependent = heads.orient(node.nuclearity)
        suffix = _MULTINUCLEAR_SUFFIX if node.nuclearity == MULTINUCLEAR else _SATELLITE_SUFFIX
        links[dependent] = (dependent_counts[head], head + 1, node.relation + suffix)
        dependent_counts[head] += 1
    for index, text in enumerate(unit_texts):
        rank, head_id, label = links.get(index, (0, _ROOT_ID, "ROOT"))
        yield f"{index + 1}\t{text}\t{rank}\t_\t_\t_\t{head_id}\t{label}\t_\t_\n"
