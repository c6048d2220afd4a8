"""`RhetoricalTree`: discourse units, joined in pairs as nuclei and satellites (Mann and Thompson 1988)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from compsem.discourse.rst.attachment import UnitSyntax
from compsem.discourse.rst.elements import (
    NON_RELATIONS,
    ROOT_ROLE,
    SATELLITE_NUCLEUS,
    SATELLITE_ROLE,
    SPAN,
    Constituent,
    Cue,
    Node,
    Relation,
    Unit,
    find_child_heads,
    get_relation_class,
    iter_constituents,
)
from compsem.discourse.rst.html import render_tree
from compsem.discourse.rst.summary import summarize
from compsem.display.pages import HtmlResult
from compsem.display.tables import TabularResult
from compsem.runtime.validation import check_float
from compsem.syntax.tree import Tree

MAX_INDENT_DEPTH = 40


@dataclass(frozen=True, repr=False)
class RhetoricalTree(HtmlResult, TabularResult):
    """The rhetorical structure of a document. `str(tree)` shows it indented.

    Attributes:
        text: The document's text.
        units: The elementary discourse units, in order.
        nodes: The inner nodes, each after its children, so that the root is the last. Nodes with the relation
            `"artificial-root"` join what a file left unattached, and are not among `relations`.
        cues: The phrases that connect units, in order.
        name: The document's name.
        syntax: For `summary`, what the dependency parse says about the units. A tree from a file has none.
    """

    text: str
    units: list[Unit]
    nodes: list[Node]
    cues: list[Cue] = field(default_factory=list)
    name: str = ""
    syntax: UnitSyntax | None = field(default=None, compare=False, kw_only=True)

    def __repr__(self) -> str:
        return f"<RhetoricalTree of {len(self.units):,} units>"

    def __str__(self) -> str:
        return "\n".join(map(self._format_constituent, self.parts()))

    def _format_constituent(self, constituent: Constituent) -> str:
        if constituent.role == ROOT_ROLE:
            label = "root"
        elif constituent.role == SATELLITE_ROLE:
            label = f"S {constituent.relation}"
        else:
            label = "N" if constituent.relation == SPAN else f"N {constituent.relation}"
        line = "  " * min(constituent.depth, MAX_INDENT_DEPTH) + label
        if constituent.node is None:
            line += "  " + " ".join(self.units[constituent.first].text.split())
        return line

    @property
    def root(self) -> Node | None:
        """The top node, or `None` for a text of one unit or of none."""
        return self.nodes[-1] if self.nodes else None

    @property
    def transitions(self) -> str:
        """The shift-reduce sequence that builds the tree: S for each unit and R for each node."""
        transitions = []
        shifted_count = 0
        for node in self.nodes:
            transitions.append("S" * (node.stop - shifted_count) + "R")
            shifted_count = node.stop
        return "".join(transitions) or "S" * len(self.units)

    def to_tree(self) -> Tree:
        """Return a `Tree` of the same shape over the units' texts, with labels such as `NS:causal-cause`."""
        transitions = self.transitions
        tree = Tree.from_transitions([unit.text for unit in self.units], transitions)
        labels = (f"{node.nuclearity}:{node.relation}" for node in self.nodes)
        tree.labels[:] = [next(labels) if transition == "R" else "" for transition in transitions]
        return tree

    def parts(self) -> Iterator[Constituent]:
        """Return an iterator over every node and unit, each before its children."""
        return iter_constituents(self.nodes, len(self.units))

    @cached_property
    def relations(self) -> list[Relation]:
        """A flat list in the order of the text, with the cues in the satellite or the second nucleus."""
        unassigned_cues = self._group_cues_by_unit()
        relations_by_split = {}
        for node, heads in zip(self.nodes, find_child_heads(self.nodes), strict=True):
            # Nodes are in post-order, so a cue is assigned to the lowest node that it can signal.
            if node.nuclearity == SATELLITE_NUCLEUS:
                signaling_units = (node.first, heads.left)
            else:
                signaling_units = (node.split, heads.right)
            relation_class = get_relation_class(node.relation)
            cues = []
            for unit_index in signaling_units:
                candidates = unassigned_cues[unit_index]
                cues += [cue for cue in candidates if relation_class in map(get_relation_class, cue.relations)]
                unassigned_cues[unit_index] = [cue for cue in candidates if cue not in cues]
            if node.relation not in NON_RELATIONS:
                relations_by_split[node.split] = Relation(
                    node.relation,
                    node.nuclearity,
                    self.units[heads.left],
                    self.units[heads.right],
                    cues,
                    node.probability,
                )
        return [relations_by_split[split] for split in sorted(relations_by_split)]

    def _group_cues_by_unit(self) -> defaultdict[int, list[Cue]]:
        cues_by_unit = defaultdict(list)
        unit_index = 0
        for cue in self.cues:
            while self.units[unit_index].end <= cue.start:
                unit_index += 1
            cues_by_unit[unit_index].append(cue)
        return cues_by_unit

    def summary(self, share: float = 0.2, *, sentences: bool = True) -> list[Unit]:
        """Extract the most central sentences or units (after Marcu 2000).

        A unit is more central the fewer satellites and later nuclei contain it, and the larger the span that it
        heads. A complement or quotation is never separated from the clause that governs it, nor a clause from its
        condition, so the summary can exceed `share`.

        Args:
            share: Fraction of the text's characters to reach, from 0 to 1.
            sentences: Whether to select whole sentences. `False` selects units, which gives a shorter summary.

        Returns:
            The sentences or units in the order of the text. There is at least one, unless the text is empty.

        Raises:
            UsageError: If `share` is out of range.

        Examples:
            >>> import compsem as cs
            >>> tree = cs.discourse.relations("Police denied that the mayor took a bribe. The inquiry has ended.")
            >>> [sentence.text for sentence in tree.summary(0.3)]
            ['Police denied that the mayor took a bribe.']
        """
        fraction = check_float("share", share, 0, 1)
        return summarize(self.text, self.units, self.nodes, self.syntax, fraction=fraction, whole_sentences=sentences)

    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the title of the HTML page and the fragments of its body."""
        return "Rhetorical structure", render_tree(self.name, self.units, self.parts())

    def rows(self) -> list[dict[str, Any]]:
        """Return a table row for each of `relations`."""
        return [
            {
                "document": self.name,
                **relation._asdict(),
                "first": relation.first.text,
                "second": relation.second.text,
                "cues": ", ".join(cue.text for cue in relation.cues),
            }
            for relation in self.relations
        ]

    def to_json(self) -> dict[str, Any]:
        """Return flat lists, which no depth of tree can overflow. Nodes and relations index the units from 0."""
        unit_indices = {unit.start: index for index, unit in enumerate(self.units)}
        relations = [
            {
                **relation._asdict(),
                "first": unit_indices[relation.first.start],
                "second": unit_indices[relation.second.start],
                "cues": [cue.text for cue in relation.cues],
            }
            for relation in self.relations
        ]
        return {
            "name": self.name,
            "units": [unit._asdict() for unit in self.units],
            "nodes": [node._asdict() for node in self.nodes],
            "cues": [cue._asdict() for cue in self.cues],
            "relations": relations,
        }
