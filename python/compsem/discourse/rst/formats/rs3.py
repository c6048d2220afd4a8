"""rstWeb's XML: `.rs3`, and `.rs4`, which adds signals and secondary edges."""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from compsem.discourse.rst.elements import (
    ARTIFICIAL_ROOT,
    MULTINUCLEAR,
    NON_RELATIONS,
    SATELLITE_NUCLEUS,
    SPAN,
    Cue,
    Node,
)
from compsem.discourse.rst.formats.graph import Attachment, RstGraph, Vertex
from compsem.discourse.rst.tree import RhetoricalTree

_DISCOURSE_MARKER_TYPES = ("dm", "orphan")
_ENCODING_DECLARATION = re.compile(r"""\s*<\?xml[^>]*?\sencoding\s*=\s*["']([\w.:-]+)""")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")


class _Element(NamedTuple):
    line: int
    tag: str
    attributes: dict[str, str]
    text_chunks: list[str]  # up to the next tag


def find_declared_encoding(content: str) -> str | None:
    """Return the encoding in the XML declaration of `content`, if it has one."""
    match = _ENCODING_DECLARATION.match(content)
    return match[1] if match else None


def read_rs3(content: str, graph: RstGraph) -> RhetoricalTree:
    """Read the `content` of an `.rs3` or `.rs4` file into the empty `graph`, and return its tree."""
    elements = _parse_elements(content, graph)
    if elements[0].tag != "rst":
        raise graph.make_error(elements[0].line, "the outermost element is not rst")
    group_types = {
        element.attributes.get("id"): element.attributes.get("type") for element in elements if element.tag == "group"
    }
    relation_types = defaultdict(set)
    relations_by_id = {}
    for line, tag, attributes, text_chunks in elements:
        if tag == "rel":
            relation_types[attributes.get("name")].add(attributes.get("type"))
        elif tag == "secedge":
            relations_by_id[attributes.get("id")] = attributes.get("relname", "")
        elif tag in ("segment", "group"):
            parent = attributes.get("parent") or None
            relation = attributes.get("relname", SPAN)
            if relation == SPAN:
                attachment = Attachment.SPAN
            elif group_types.get(parent) == "multinuc" and relation_types[relation] != {"rst"}:
                attachment = Attachment.MULTINUCLEAR
            else:
                attachment = Attachment.SATELLITE
            text = "".join(text_chunks) if tag == "segment" else None
            graph.add_vertex(attributes.get("id", ""), Vertex(line, parent, attachment, relation, text))
    relations_by_id.update((vertex_id, vertex.relation) for vertex_id, vertex in graph.vertices.items())
    signals = []
    for element in elements:
        if element.tag == "signal" and element.attributes.get("type") in _DISCOURSE_MARKER_TYPES:
            source = element.attributes.get("source", "")
            if source in relations_by_id:
                signals.append((relations_by_id[source], element.attributes.get("tokens", "")))
    tree = graph.build_tree()
    tree.cues.extend(_build_cues(tree.text, signals))
    return tree


def _parse_elements(content: str, graph: RstGraph) -> list[_Element]:
    """List the start tags in order. An end tag gives a nameless element, which collects the text after it."""
    parser = expat.ParserCreate()
    elements: list[_Element] = []

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        elements.append(_Element(parser.CurrentLineNumber, tag, attributes, []))

    def reject_entity(*_: object) -> None:
        raise graph.make_error(parser.CurrentLineNumber, "the file declares an XML entity, which is never expanded")

    parser.StartElementHandler = start_element
    parser.EndElementHandler = lambda _: start_element("", {})
    parser.CharacterDataHandler = lambda chunk: elements[-1].text_chunks.append(chunk)
    parser.EntityDeclHandler = reject_entity
    parser.SkippedEntityHandler = reject_entity
    try:
        # expat accepts no white space before the declaration. Moving it keeps the line numbers.
        parser.Parse(re.sub(r"^(\s*)(<\?xml.*?\?>)", r"\2\1", content), True)
    except expat.ExpatError as error:
        problem = f"this is not XML ({expat.ErrorString(error.code)})"
        if any(map(_BARE_AMPERSAND.search, content.split("\n")[error.lineno - 1 : error.lineno])):
            problem = "this is not XML, in which the character & must be written as &amp;"
        raise graph.make_error(error.lineno, problem) from None
    return elements


def _build_cues(text: str, signals: list[tuple[str, str]]) -> list[Cue]:
    """Build cues from each marker's relation and word numbers. A discontinuous marker keeps its first run of words."""
    words = list(re.finditer(r"\S+", text))
    cues_by_start: dict[int, Cue] = {}
    for relation, token_list in signals:
        numbers = map(int, re.findall(r"\d{1,9}", token_list))
        indices = sorted(number - 1 for number in numbers if 0 < number <= len(words))
        first_run = [index for offset, index in enumerate(indices) if index == indices[0] + offset]
        if first_run:
            start = words[first_run[0]].start()
            end = words[first_run[-1]].end()
            cues_by_start.setdefault(start, Cue(start, end, text[start:end], {relation: 1.0}))
    return [cues_by_start[start] for start in sorted(cues_by_start)]


def iter_rs3_lines(tree: RhetoricalTree, unit_texts: Sequence[str], *, signals: bool = False) -> Iterator[str]:
    """Yield the lines for `tree`, whose units are spelled as `unit_texts`. With `signals` the format is `.rs4`."""
    ids = {(index, index + 1): index + 1 for index in range(len(tree.units))}
    nodes = [node for node in tree.nodes if node.relation != ARTIFICIAL_ROOT]
    group_ids = itertools.count(len(tree.units) + 1)
    group_types = {}
    link_attributes = {}
    source_ids = {}  # of the child that carries each node's relation, by the node's split
    ungrouped_spans = _find_ungrouped_spans(tree.nodes)
    for node in tree.nodes:
        span = (node.first, node.stop)
        left_id = ids[node.first, node.split]
        right_id = ids[node.split, node.stop]
        nucleus_id, other_id = (right_id, left_id) if node.nuclearity == SATELLITE_NUCLEUS else (left_id, right_id)
        source_ids[node.split] = other_id
        ids[span] = nucleus_id
        if node.relation == ARTIFICIAL_ROOT:
            continue
        if node.nuclearity == MULTINUCLEAR:
            ids[span] = next(group_ids)
            group_types[ids[span]] = "multinuc"
            link_attributes[left_id] = link_attributes[right_id] = _format_link(ids[span], node.relation)
            continue
        link_attributes[other_id] = _format_link(nucleus_id, node.relation)
        if span not in ungrouped_spans:
            ids[span] = next(group_ids)
            group_types[ids[span]] = "span"
            link_attributes[nucleus_id] = _format_link(ids[span], SPAN)
    yield from _iter_header_lines(nodes, signals)
    yield "\t<body>\n"
    for segment_id, text in enumerate(unit_texts, 1):
        yield f'\t\t<segment id="{segment_id}"{link_attributes.get(segment_id, "")}>{escape(text)}</segment>\n'
    for group_id, group_type in group_types.items():
        yield f'\t\t<group id="{group_id}" type="{group_type}"{link_attributes.get(group_id, "")}/>\n'
    if signals:
        yield from _iter_signal_lines(tree, source_ids)
    yield "\t</body>\n</rst>\n"


def _format_link(parent_id: int, relation: str) -> str:
    return f' parent="{parent_id}" relname={quoteattr(relation)}'


def _find_ungrouped_spans(nodes: Sequence[Node]) -> set[tuple[int, int]]:
    """Return the spans of the unattached subtrees, which need no group above their nucleus."""
    spans = set()
    for node in nodes:
        if node.relation == ARTIFICIAL_ROOT:
            spans.add((node.first, node.split))
            if node.nuclearity == MULTINUCLEAR:
                spans.add((node.split, node.stop))
    return spans


def _iter_header_lines(nodes: Sequence[Node], signals: bool) -> Iterator[str]:
    yield "<rst>\n\t<header>\n\t\t<relations>\n"
    declarations = {(node.relation, "multinuc" if node.nuclearity == MULTINUCLEAR else "rst") for node in nodes}
    for name, relation_type in sorted(declarations):
        yield f'\t\t\t<rel name={quoteattr(name)} type="{relation_type}"/>\n'
    yield "\t\t</relations>\n"
    if signals:
        yield '\t\t<sigtypes>\n\t\t\t<sig type="dm" subtypes="dm"/>\n\t\t</sigtypes>\n'
    yield "\t</header>\n"


def _iter_signal_lines(tree: RhetoricalTree, source_ids: dict[int, int]) -> Iterator[str]:
    word_starts = [unit.start + word.start() for unit in tree.units for word in re.finditer(r"\S+", unit.text)]
    splits = sorted(node.split for node in tree.nodes if node.relation not in NON_RELATIONS)
    yield "\t\t<signals>\n"
    for split, relation in zip(splits, tree.relations, strict=True):
        for cue in relation.cues:
            numbers = range(bisect.bisect_right(word_starts, cue.start), bisect.bisect_left(word_starts, cue.end) + 1)
            token_list = ",".join(map(str, numbers))
            yield f'\t\t\t<signal source="{source_ids[split]}" type="dm" subtype="dm" tokens="{token_list}"/>\n'
    yield "\t\t</signals>\n"
