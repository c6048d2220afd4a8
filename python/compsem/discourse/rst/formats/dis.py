"""The bracketed `.dis` format of the RST Discourse Treebank."""

import re
from collections.abc import Iterator, Sequence

from compsem.discourse.rst.elements import NUCLEUS_ROLE, ROOT_ROLE, SATELLITE_ROLE, SPAN
from compsem.discourse.rst.formats.graph import Attachment, RstGraph, Vertex
from compsem.discourse.rst.tree import RhetoricalTree

MAX_INDENT_DEPTH = 60

_TOKEN = re.compile(
    r"""
      \(\s*text\s+_!(?P<text>.*?)_!(?://TT_ERR)?\s*\)(?=\s*\))
    | \(\s*(?:span|leaf)\s[^()]*\)
    | \(\s*rel2par\s+(?P<relation>[^()\s]+)\s*\)
    | \(\s*(?P<role>\w+)
    | (?P<close>\))
    | (?P<unexpected>\S)
    """,
    re.DOTALL | re.VERBOSE,
)


def read_dis(content: str, graph: RstGraph) -> RhetoricalTree:
    """Read the `content` of a `.dis` file into the empty `graph`, and return its tree."""
    open_ids: list[str] = []
    line = 1
    previous_start = 0
    for token in _TOKEN.finditer(content):
        line += content.count("\n", previous_start, token.start())
        previous_start = token.start()
        role = (token["role"] or "").lower()
        if role in (ROOT_ROLE, NUCLEUS_ROLE, SATELLITE_ROLE):
            parent = open_ids[-1] if open_ids else None
            if parent is None and graph.vertices and role != ROOT_ROLE:
                raise graph.make_error(line, f"a {role} follows the end of the tree")
            attachment = Attachment.SATELLITE if role == SATELLITE_ROLE else Attachment.SPAN
            open_ids.append(str(len(graph.vertices)))
            graph.add_vertex(open_ids[-1], Vertex(line, parent, attachment))
        elif not open_ids or role or token["unexpected"]:
            raise graph.make_error(line, f"{token[0]!r:.40} is out of place")
        elif token["close"]:
            open_ids.pop()
        elif token["text"] is not None:
            graph.vertices[open_ids[-1]].text = token["text"].replace("<P>", " ").strip() or None
        elif token["relation"] not in (None, SPAN):
            vertex = graph.vertices[open_ids[-1]]
            vertex.relation = token["relation"]
            if vertex.attachment is Attachment.SPAN:
                vertex.attachment = Attachment.MULTINUCLEAR
    if open_ids:
        raise graph.make_error(graph.vertices[open_ids[-1]].line, "the bracket that opens here is never closed")
    return graph.build_tree()


def iter_dis_lines(tree: RhetoricalTree, unit_texts: Sequence[str]) -> Iterator[str]:
    """Yield the lines for `tree`, whose units are spelled as `unit_texts`."""
    open_count = 0
    for constituent in tree.parts():
        yield from _iter_closing_lines(open_count, constituent.depth)
        opening = f"{_make_indent(constituent.depth)}( {constituent.role.capitalize()}"
        relation = f" (rel2par {re.sub(r'[() ]+', '_', constituent.relation)})" if constituent.depth else ""
        if constituent.node is None:
            open_count = constituent.depth
            text = unit_texts[constituent.first].replace("_!", "_ !")
            yield f"{opening} (leaf {constituent.stop}){relation} (text _!{text}_!) )\n"
        else:
            open_count = constituent.depth + 1
            yield f"{opening} (span {constituent.first + 1} {constituent.stop}){relation}\n"
    yield from _iter_closing_lines(open_count, 0)


def _make_indent(depth: int) -> str:
    return "  " * min(depth, MAX_INDENT_DEPTH)


def _iter_closing_lines(open_count: int, target_depth: int) -> Iterator[str]:
    for depth in reversed(range(target_depth, open_count)):
        yield _make_indent(depth) + ")\n"
