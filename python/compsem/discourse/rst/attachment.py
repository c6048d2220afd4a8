"""Which units a summary must keep together, so that it does not assert what the text only reports or denies.

The evidence is the rhetorical tree, the punctuation and, for a tree that was parsed from text, the dependency parse.
Each can be wrong, so a requirement from any of them holds: an extra unit only lengthens a summary.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from compsem.discourse.common.token_table import ROOT, TokenTable
from compsem.discourse.rst.elements import (
    MULTINUCLEAR,
    SAME_UNIT,
    SATELLITE_ROLE,
    Node,
    Unit,
    find_child_heads,
    iter_constituents,
)

Requirement = tuple[int, int]  # a unit, and another without which it must not appear

# Dependents without which their head is incomplete. `parataxis` attaches a parenthetical reporting clause.
_CORE_RELATIONS = frozenset(["ccomp", "xcomp", "csubj", "nsubj", "obj", "iobj", "parataxis", "aux", "cop"])
_COMPLEMENTIZERS = frozenset(["that", "whether"])
# These open a coordinate, adverbial, relative or parenthetical clause, and not a complement.
_ADJUNCT_OPENERS = frozenset([
    "and", "but", "or", "so", "yet", "because", "since", "although", "though", "while", "whereas", "after", "before",
    "which", "who", "(", "[",
])  # fmt: skip
_TAIL_LENGTH = 9  # characters at the end of a unit that are searched for punctuation
_SENTENCE_END = re.compile(r"[.!?…。][\"'”’)_ ]*$")
_QUOTED_EXCLAMATION = re.compile(r"[!?] ?[\"'”’]$")
_OPENING_QUOTES = ('"', "'", "“", "‘")
_CLOSING_QUOTES = ('"', "'", "”", "’")
_QUOTATION = re.compile(r'“[^“”]*”|"(?:(?!\n\s*\n)[^"])*"')
_WORD_OR_BRACKET = re.compile(r"\w+|[(\[]")


@dataclass(frozen=True)
class UnitSyntax:
    """What the dependency parse says about the units.

    Attributes:
        sentence_starts: Indices of the units that start a sentence.
        requirements: A unit requires those with the heads of its words, and those with their core dependents.
    """

    sentence_starts: frozenset[int]
    requirements: frozenset[Requirement]

    @classmethod
    def from_tokens(cls, tokens: TokenTable, unit_indices: Sequence[int]) -> Self:
        """Project the parse in `tokens` onto units. `unit_indices` has the index of each word's unit."""
        requirements = set()
        for word, head in enumerate(tokens.heads):
            if head == ROOT or unit_indices[word] == unit_indices[head] or tokens.pos[word] == "PUNCT":
                continue
            requirements.add((unit_indices[word], unit_indices[head]))
            relation = tokens.relations[word].partition(":")[0]
            is_noun_complement = relation == "acl" and tokens.find_child(word, "mark") is not None
            if relation in _CORE_RELATIONS or is_noun_complement:
                requirements.add((unit_indices[head], unit_indices[word]))
        sentence_starts = frozenset(unit_indices[word] for word in tokens.sentence_bounds[:-1])
        return cls(sentence_starts, frozenset(requirements))


def assign_sentences(text: str, units: Sequence[Unit], syntax: UnitSyntax | None) -> list[int]:
    """Return the index of the sentence of each of the `units` of `text`, using the `syntax` if there is any."""
    is_uncased = text.islower()

    def starts_sentence(index: int) -> bool:
        previous = units[index - 1]
        unit = units[index]
        line_break_count = text.count("\n", previous.end, unit.start)
        tail = previous.text[-_TAIL_LENGTH:]
        if line_break_count > 1:
            return True
        if _QUOTED_EXCLAMATION.search(tail) and not unit.text.startswith(_OPENING_QUOTES):
            return False  # a reporting clause may follow
        has_final_punctuation = _SENTENCE_END.search(tail) is not None
        if syntax is not None:
            is_new_line = line_break_count > 0 and unit.text[0].isupper()
            return index in syntax.sentence_starts and (has_final_punctuation or is_new_line)
        return has_final_punctuation and (is_uncased or not unit.text[0].islower())

    return list(itertools.accumulate(map(starts_sentence, range(1, len(units))), initial=0))[: len(units)]


def find_requirements(
    text: str, units: Sequence[Unit], nodes: Sequence[Node], sentence_indices: Sequence[int], syntax: UnitSyntax | None
) -> dict[int, set[int]]:
    """Find the units that each unit directly requires.

    Args:
        text: The document's text.
        units: Its units.
        nodes: Its nodes in post-order.
        sentence_indices: The result of `assign_sentences`.
        syntax: The projected parse, or `None` for a tree that was read from a file.

    Returns:
        A mapping from a unit's index to the indices of the units that it requires.
    """
    required_units = defaultdict(set)
    for unit, required_unit in itertools.chain(
        _iter_relation_requirements(nodes, sentence_indices),
        _iter_attribution_requirements(nodes, len(units)),
        _iter_boundary_requirements(units, sentence_indices, has_parse=syntax is not None),
        _iter_quotation_requirements(text, units),
        () if syntax is None else syntax.requirements,
    ):
        required_units[unit].add(required_unit)
    return required_units


def _is_attribution(node: Node) -> bool:
    return node.relation.lower().startswith("attribution")


def _iter_relation_requirements(nodes: Sequence[Node], sentence_indices: Sequence[int]) -> Iterator[Requirement]:
    """Within a sentence a dependent requires its head. An attribution, a condition or a fragment is also required."""
    for node, heads in zip(nodes, find_child_heads(nodes), strict=True):
        head, dependent = heads.orient(node.nuclearity)
        relation = node.relation.lower()
        in_same_sentence = sentence_indices[head] == sentence_indices[dependent]
        is_mutual = relation == SAME_UNIT or _is_attribution(node) or (in_same_sentence and "condition" in relation)
        if is_mutual or in_same_sentence:
            yield dependent, head
        if is_mutual:
            yield head, dependent


def _iter_attribution_requirements(nodes: Sequence[Node], unit_count: int) -> Iterator[Requirement]:
    """Every unit of attributed content requires the innermost attribution above it."""
    heads_by_node = dict(zip(nodes, find_child_heads(nodes), strict=True))
    path: list[tuple[Node | None, int | None]] = []  # each ancestor, with the attribution that governs it
    for constituent in iter_constituents(nodes, unit_count):
        parent, source = path[constituent.depth - 1] if constituent.depth else (None, None)
        is_attributed = parent is not None and parent.nuclearity != MULTINUCLEAR and _is_attribution(parent)
        if parent is not None and is_attributed and constituent.role != SATELLITE_ROLE:
            _, source = heads_by_node[parent].orient(parent.nuclearity)
        path[constituent.depth :] = [(constituent.node, source)]
        if constituent.node is None and source is not None:
            yield constituent.first, source


def _iter_boundary_requirements(
    units: Sequence[Unit], sentence_indices: Sequence[int], *, has_parse: bool
) -> Iterator[Requirement]:
    """Bind a unit to the next after a colon, and within a sentence wherever one may be the complement of the other."""
    for index, (previous, unit) in enumerate(itertools.pairwise(units), 1):
        in_same_sentence = sentence_indices[index - 1] == sentence_indices[index]
        if previous.text.endswith(":") or (in_same_sentence and _may_join_complement(previous, unit, has_parse)):
            yield index, index - 1
            yield index - 1, index


def _may_join_complement(previous: Unit, unit: Unit, has_parse: bool) -> bool:
    first_word = _get_first_word(unit)
    if first_word in _COMPLEMENTIZERS:
        return True
    if first_word in _ADJUNCT_OPENERS:
        return False
    if previous.text.endswith(_CLOSING_QUOTES) or (previous.text[-1].isalnum() and unit.text[0].isalnum()):
        return True
    # Only the parse distinguishes a reporting clause after a comma from an optional clause.
    return not has_parse and _get_first_word(previous) not in _ADJUNCT_OPENERS


def _get_first_word(unit: Unit) -> str:
    """Return the first word or opening bracket in lower case, or `""`."""
    match = _WORD_OR_BRACKET.search(unit.text)
    return match[0].lower() if match else ""


def _iter_quotation_requirements(text: str, units: Sequence[Unit]) -> Iterator[Requirement]:
    """A unit inside a quotation requires both of its ends, which its reporting clause adjoins."""
    unit_starts = [unit.start for unit in units]
    for quotation in _QUOTATION.finditer(text):
        first = max(bisect.bisect_right(unit_starts, quotation.start()) - 1, 0)
        last = bisect.bisect_left(unit_starts, quotation.end()) - 1
        for index in range(first, last + 1):
            yield index, first
            yield index, last
