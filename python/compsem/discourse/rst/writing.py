"""Writing rhetorical trees in the formats that `reading` reads."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Sequence

from compsem.discourse.rst.elements import SPAN
from compsem.discourse.rst.formats.dis import iter_dis_lines
from compsem.discourse.rst.formats.rs3 import iter_rs3_lines
from compsem.discourse.rst.formats.rsd import iter_rsd_lines
from compsem.discourse.rst.reading import detect_format
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import StrPath
from compsem.runtime.validation import check_choice, check_instance
from compsem.storage.atomic_write import write_lines

_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PLACEHOLDER = "_"

_WRITERS: dict[str, Callable[[RhetoricalTree, Sequence[str]], Iterator[str]]] = {
    "rs3": iter_rs3_lines,
    "rs4": functools.partial(iter_rs3_lines, signals=True),
    "dis": iter_dis_lines,
    "rsd": iter_rsd_lines,
}


def _sanitize_text(text: str) -> str:
    return " ".join(_ILLEGAL_IN_XML.sub(" ", text).split()) or _PLACEHOLDER


def _sanitize_relation(relation: str) -> str:
    # In these formats "span" marks a nucleus, so it cannot name a relation.
    relation = _sanitize_text(relation)
    return _PLACEHOLDER if relation == SPAN else relation


def iter_rst_lines(tree: RhetoricalTree, format: str) -> Iterator[str]:
    """Return an iterator over the lines of `tree` in the `format` `"rs3"`, `"rs4"`, `"dis"` or `"rsd"`."""
    iter_lines = _WRITERS[check_choice("format", format, _WRITERS)]
    nodes = [node._replace(relation=_sanitize_relation(node.relation)) for node in tree.nodes]
    return iter_lines(dataclasses.replace(tree, nodes=nodes), [_sanitize_text(unit.text) for unit in tree.units])


def write_rst(tree: RhetoricalTree, path: StrPath) -> None:
    """Write a rhetorical tree.

    Args:
        tree: The tree.
        path: A file whose suffix selects the format: `.rs3`, `.rs4` (with the cues), `.dis` or `.rsd`.

    Raises:
        UsageError: If `path` has another suffix.
        FileError: If the file cannot be written.
    """
    check_instance("tree", tree, RhetoricalTree)
    write_lines(iter_rst_lines(tree, detect_format(path)), path)
