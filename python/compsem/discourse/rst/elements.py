"""The elements of a rhetorical tree, and traversals of its nodes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Nuclearity: the roles of a node's left and right child. These strings are public, and are saved as class labels.
NUCLEUS_SATELLITE = "NS"
SATELLITE_NUCLEUS = "SN"
MULTINUCLEAR = "NN"

# The values of `Constituent.role`.
ROOT_ROLE = "root"
NUCLEUS_ROLE = "nucleus"
SATELLITE_ROLE = "satellite"

SAME_UNIT = "same-unit"  # joins the fragments of a unit that another interrupts
ARTIFICIAL_ROOT = "artificial-root"  # joins the subtrees that a file leaves without a parent
SPAN = "span"  # the placeholder relation of a satellite's nucleus
NON_RELATIONS = (SAME_UNIT, ARTIFICIAL_ROOT)


class Unit(NamedTuple):
    """An elementary discourse unit.

    Attributes:
        start: Offset of its first character in the document.
        end: Offset after its last character.
        text: The document's text from `start` to `end`.
    """

    start: int
    end: int
    text: str


class Cue(NamedTuple):
    """A word or phrase such as "because", where it connects two units.

    Attributes:
        start: Offset of its first character in the document.
        end: Offset after its last character.
        text: The document's text from `start` to `end`.
        relations: The fraction of its uses in training that signaled each relation, in descending order.
    """

    start: int
    end: int
    text: str
    relations: dict[str, float]


class Node(NamedTuple):
    """An inner node of a binary rhetorical tree.

    Attributes:
        first: Index of the first unit of the left child.
        split: Index of the first unit of the right child.
        stop: Index after the last unit of the right child.
        nuclearity: `"NS"`, `"SN"` or `"NN"`.
        relation: Name of the relation.
        probability: The parser's probability of the relation's class, if it computed one.
    """

    first: int
    split: int
    stop: int
    nuclearity: str
    relation: str
    probability: float | None = None


class Relation(NamedTuple):
    """A node, expressed as a relation between the head unit of each child.

    Attributes:
        relation: Name of the relation.
        nuclearity: `"NS"`, `"SN"` or `"NN"`.
        first: Head unit of the left child.
        second: Head unit of the right child.
        cues: The cues that signal the relation.
        probability: As in `Node`.
    """

    relation: str
    nuclearity: str
    first: Unit
    second: Unit
    cues: list[Cue]
    probability: float | None

    @property
    def nuclei(self) -> list[Unit]:
        """The nucleus, or both units of a multinuclear relation."""
        return [unit for unit, role in zip((self.first, self.second), self.nuclearity, strict=True) if role == "N"]

    @property
    def satellite(self) -> Unit | None:
        """The satellite, or `None` for a multinuclear relation."""
        return {NUCLEUS_SATELLITE: self.second, SATELLITE_NUCLEUS: self.first}.get(self.nuclearity)


class Constituent(NamedTuple):
    """A node or a unit, with its function in its parent.

    Attributes:
        depth: Distance from the root.
        first: Index of its first unit.
        stop: Index after its last unit.
        role: `"nucleus"`, `"satellite"` or `"root"`.
        relation: The parent's relation, but `"span"` for the nucleus of a satellite and `""` for the root.
        node: The node, or `None` for a unit.
    """

    depth: int
    first: int
    stop: int
    role: str
    relation: str
    node: Node | None


class ChildHeads(NamedTuple):
    """The indices of the head units of a node's `left` and `right` child."""

    left: int
    right: int

    def orient(self, nuclearity: str) -> tuple[int, int]:
        """Return the head of a node with this `nuclearity`, and then the head of its other child."""
        return (self.right, self.left) if nuclearity == SATELLITE_NUCLEUS else (self.left, self.right)


def get_relation_class(relation: str) -> str:
    """Return the coarse class of `relation`: `causal` for `causal-cause`."""
    return relation if relation in NON_RELATIONS else relation.partition("-")[0]


def sort_bottom_up(nodes: Sequence[Node]) -> list[Node]:
    """Return `nodes` in post-order: each after its children."""
    return sorted(nodes, key=lambda node: (node.stop, -node.first))


def find_child_heads(nodes: Sequence[Node]) -> list[ChildHeads]:
    """Find the head units of the children of `nodes`, which are in post-order.

    A node's head is that of its nucleus, or of the first of two nuclei.
    """
    heads_by_span: dict[tuple[int, int], int] = {}
    child_heads = []
    for node in nodes:
        left = heads_by_span.get((node.first, node.split), node.first)
        right = heads_by_span.get((node.split, node.stop), node.split)
        child_heads.append(ChildHeads(left, right))
        heads_by_span[node.first, node.stop] = right if node.nuclearity == SATELLITE_NUCLEUS else left
    return child_heads


def iter_constituents(nodes: Sequence[Node], unit_count: int) -> Iterator[Constituent]:
    """Yield the `nodes` and the `unit_count` units of a tree in pre-order, without recursion."""
    if not unit_count:
        return
    nodes_by_span = {(node.first, node.stop): node for node in nodes}
    stack = [Constituent(0, 0, unit_count, ROOT_ROLE, "", nodes[-1] if nodes else None)]
    while stack:
        parent = stack.pop()
        yield parent
        node = parent.node
        if node is None:
            continue
        spans_right_first = [(node.split, node.stop), (node.first, node.split)]
        for letter, span in zip(reversed(node.nuclearity), spans_right_first, strict=True):
            role = NUCLEUS_ROLE if letter == "N" else SATELLITE_ROLE
            relation = SPAN if role == NUCLEUS_ROLE and node.nuclearity != MULTINUCLEAR else node.relation
            stack.append(Constituent(parent.depth + 1, *span, role, relation, nodes_by_span.get(span)))
