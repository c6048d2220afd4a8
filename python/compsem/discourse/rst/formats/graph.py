"""The graph of units and groups that every format describes, and its conversion to a binary tree."""

import enum
import itertools
import os
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from compsem.discourse.rst.elements import (
    ARTIFICIAL_ROOT,
    MULTINUCLEAR,
    NUCLEUS_SATELLITE,
    SATELLITE_NUCLEUS,
    SPAN,
    Node,
    Unit,
    sort_bottom_up,
)
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import DataError


class Attachment(enum.Enum):
    """How a vertex attaches to its parent: as its only nucleus, as one of several nuclei, or as a satellite."""

    SPAN = enum.auto()
    MULTINUCLEAR = enum.auto()
    SATELLITE = enum.auto()


@dataclass
class Vertex:
    """A unit or a group of units.

    Attributes:
        line: Number of the line that defines it.
        parent: Id of its parent, or `None` for a root.
        attachment: How it attaches to that parent.
        relation: Name of the relation.
        text: A unit's text, or `None` for a group.
    """

    line: int
    parent: str | None = None
    attachment: Attachment = Attachment.SPAN
    relation: str = SPAN
    text: str | None = None


class _UnitRange(NamedTuple):
    first: int
    stop: int


class _Subtree(NamedTuple):
    units: _UnitRange
    vertex: Vertex


@dataclass
class RstGraph:
    """The contents of a file while it is read.

    Attributes:
        path: The file's name, for error messages.
        vertices: The units and groups by id. Units are in the order of the text.
    """

    path: str
    vertices: dict[str, Vertex] = field(default_factory=dict)
    _nodes: list[Node] = field(default_factory=list)
    # The units of the finished subtrees that have no parent, by the index after their last unit.
    _unattached: dict[int, _UnitRange] = field(default_factory=dict)

    def make_error(self, line: int, problem: str) -> DataError:
        """Return the error for a `problem` on this `line` of the file."""
        return DataError(f"{self.path}, line {line}: {problem}. Fix the tree.")

    def add_vertex(self, vertex_id: str, vertex: Vertex) -> None:
        """Add `vertex` under `vertex_id`.

        Raises:
            DataError: If the id is taken, or the vertex is a unit without text.
        """
        if vertex_id in self.vertices:
            raise self.make_error(vertex.line, f"the id {vertex_id!r:.40} is used twice")
        if vertex.text is not None and not vertex.text.strip():
            raise self.make_error(vertex.line, "a unit has no text")
        self.vertices[vertex_id] = vertex

    def build_tree(self) -> RhetoricalTree:
        """Binarize the graph. If several vertices have no parent, artificial nodes join their subtrees.

        Returns:
            A tree whose text is its units, separated by spaces.

        Raises:
            DataError: If the graph has a cycle, or relates units that are not adjacent.
        """
        children = self._index_children()
        units: list[Unit] = []
        leaves = {}
        for vertex_id, vertex in self.vertices.items():
            if vertex.text is not None:
                leaves[vertex_id] = _UnitRange(len(units), len(units) + 1)
                text = " ".join(vertex.text.split())
                start = units[-1].end + 1 if units else 0
                units.append(Unit(start, start + len(text), text))
        subtrees: dict[str, _Subtree] = {}
        for component in self._sort_components(children, leaves):
            for vertex_id in reversed(component):
                vertex = self.vertices[vertex_id]
                child_subtrees = [subtrees[child_id] for child_id in children[vertex_id]]
                nucleus = self._join_nuclei(vertex, leaves.get(vertex_id), child_subtrees)
                subtrees[vertex_id] = _Subtree(self._attach_satellites(nucleus, child_subtrees), vertex)
            root_units = subtrees[component[0]].units
            self._unattached[root_units.stop] = root_units
        for left in sorted(self._unattached.values(), reverse=True)[1:]:
            self._nodes.append(Node(left.first, left.stop, len(units), MULTINUCLEAR, ARTIFICIAL_ROOT))
        name = os.path.basename(self.path).partition(".")[0]
        return RhetoricalTree(" ".join(unit.text for unit in units), units, sort_bottom_up(self._nodes), [], name)

    def _index_children(self) -> defaultdict[str | None, list[str]]:
        children = defaultdict(list)
        for vertex_id, vertex in self.vertices.items():
            if vertex.parent is not None and vertex.parent not in self.vertices:
                raise self.make_error(vertex.line, f"there is no parent {vertex.parent!r:.40}")
            children[vertex.parent].append(vertex_id)
        return children

    def _sort_components(
        self, children: defaultdict[str | None, list[str]], leaves: dict[str, _UnitRange]
    ) -> list[list[str]]:
        """List the ids under each root, top-down. A component that lies inside another precedes it."""
        components = [[root_id] for root_id in children[None]]
        for component in components:
            for vertex_id in component:  # the list grows during the iteration
                component.extend(children[vertex_id])
        if unreachable := self.vertices.keys() - set(itertools.chain.from_iterable(components)):
            line = min(self.vertices[vertex_id].line for vertex_id in unreachable)
            raise self.make_error(line, "the parents form a cycle")

        def find_first_unit(component: list[str]) -> int:
            return min((leaves[vertex_id].first for vertex_id in component if vertex_id in leaves), default=0)

        return sorted(components, key=find_first_unit, reverse=True)

    def _join_nuclei(self, vertex: Vertex, leaf: _UnitRange | None, children: list[_Subtree]) -> _UnitRange:
        """Join the nuclei of `vertex`, branching to the right. `leaf` is its own unit, if it is one."""
        nuclei = [child for child in children if child.vertex.attachment is not Attachment.SATELLITE]
        has_span_child = any(nucleus.vertex.attachment is Attachment.SPAN for nucleus in nuclei)
        if leaf is not None:
            nuclei.append(_Subtree(leaf, vertex))
        if not nuclei:
            raise self.make_error(vertex.line, "a group has no nucleus")
        if len(nuclei) > 1 and has_span_child:
            raise self.make_error(vertex.line, "a span has more than one nucleus")
        nuclei.sort(key=lambda nucleus: nucleus.units)
        joined, right_vertex = nuclei.pop()
        for left in reversed(nuclei):
            # The relation of `vertex` itself is to its parent, so a child names this one.
            relation_source = left.vertex if right_vertex is vertex else right_vertex
            joined = self._add_node(left.units, joined, MULTINUCLEAR, relation_source)
            right_vertex = left.vertex
        return joined

    def _attach_satellites(self, nucleus: _UnitRange, children: list[_Subtree]) -> _UnitRange:
        """Attach the satellites on the right before those on the left, and the nearest first."""
        satellites = [child for child in children if child.vertex.attachment is Attachment.SATELLITE]
        satellites.sort(key=lambda satellite: (satellite.units < nucleus, abs(satellite.units.first - nucleus.first)))
        joined = nucleus
        for satellite in satellites:
            joined = self._add_node(joined, satellite.units, NUCLEUS_SATELLITE, satellite.vertex)
        return joined

    def _add_node(self, left: _UnitRange, right: _UnitRange, nuclearity: str, vertex: Vertex) -> _UnitRange:
        if right < left:
            return self._add_node(right, left, nuclearity[::-1], vertex)
        # An unattached subheading between two related spans goes with the text that follows it.
        while left.stop < right.first and (gap := self._unattached.pop(right.first, None)):
            self._nodes.append(Node(gap.first, gap.stop, right.stop, SATELLITE_NUCLEUS, ARTIFICIAL_ROOT))
            right = _UnitRange(gap.first, right.stop)
        if left.stop != right.first:
            problem = f"units {left.stop} and {right.first + 1} are related, and others lie between them"
            raise self.make_error(vertex.line, problem)
        self._nodes.append(Node(left.first, left.stop, right.stop, nuclearity, vertex.relation))
        return _UnitRange(left.first, right.stop)
