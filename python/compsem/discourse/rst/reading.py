"""Reading rhetorical trees: rstWeb's `.rs3` and `.rs4`, the RST Discourse Treebank's `.dis`, and GUM's `.rsd`."""

import os

from compsem.corpus.readers.sources import format_path, read_lines
from compsem.discourse.rst.formats.dis import read_dis
from compsem.discourse.rst.formats.graph import RstGraph
from compsem.discourse.rst.formats.rs3 import find_declared_encoding, read_rs3
from compsem.discourse.rst.formats.rsd import read_rsd
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import DataError, StrPath, UsageError

_READERS = {"rs3": read_rs3, "rs4": read_rs3, "dis": read_dis, "rsd": read_rsd}
SUFFIXES = tuple(f".{name}" for name in _READERS)


def detect_format(path: StrPath) -> str:
    """Return the format that the suffix of `path` names, without the dot.

    Raises:
        UsageError: If the suffix, before any `.gz`, is not in `SUFFIXES`.
    """
    suffix = os.fspath(path).lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in _READERS:
        raise UsageError(f"The name {os.fspath(path)} does not say its format. End it with {', '.join(SUFFIXES)}.")
    return suffix


def _read_content(path: StrPath, encoding: str) -> str:
    # The declaration is tried last, because an editor that saves the file as UTF-8 leaves it unchanged.
    try:
        return "\n".join(read_lines(path, encoding))
    except DataError:
        declared_encoding = find_declared_encoding("\n".join(read_lines(path, "latin1")))
        if declared_encoding is None:
            raise
    return "\n".join(read_lines(path, declared_encoding))


def read_rst(path: StrPath, *, encoding: str = "utf-8") -> RhetoricalTree:
    """Read a rhetorical tree, and make it binary.

    Of an `.rs4` file's signals only the discourse markers are kept, as `cues`. Its secondary edges are dropped.
    Subtrees without a parent, such as a heading, are joined by nodes with the relation `"artificial-root"`, which
    `write_rst` removes again.

    Args:
        path: An `.rs3`, `.rs4`, `.dis` or `.rsd` file.
        encoding: The file's character encoding. XML that is not valid in it is read in the encoding that it declares.

    Returns:
        The tree. Its text is its units, separated by spaces.

    Raises:
        UsageError: If `path` has another suffix.
        DataError: If the file is empty or malformed. The message gives the line.
        FileError: If the file cannot be read.
    """
    read_format = _READERS[detect_format(path)]
    graph = RstGraph(format_path(os.fspath(path)))
    tree = read_format(_read_content(path, encoding), graph)
    if not tree.units:
        raise DataError(f"{graph.path} holds no unit. Name a file with a tree.")
    return tree
