"""The kinds of file that commands write, and how the content of an existing file shows its kind.

Recognition is strict: a file that could be a user's own text, page, table or image belongs to no kind.
"""

import gzip
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compsem.errors import CompsemError
from compsem.storage.serialization import read_kind

_PREFIX_BYTES = 1 << 16


@dataclass(frozen=True)
class FileKind:
    """A kind of output file.

    Attributes:
        description: Noun phrase for error messages, such as "a saved space".
        matches: Returns whether an existing file or directory is of this kind.
    """

    description: str
    matches: Callable[[Path], bool]


def _read_prefix(path: Path) -> bytes:
    """Read the start of a file, decompressed if its name ends in `.gz`. An unreadable file gives no bytes."""
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rb") as file:
            return bytes(file.read(_PREFIX_BYTES))
    except (OSError, EOFError, zlib.error):
        return b""


def make_pattern_kind(description: str, pattern: bytes) -> FileKind:
    """Make the kind of the files whose start matches the regular expression `pattern`."""
    return FileKind(description, lambda path: re.match(pattern, _read_prefix(path)) is not None)


def make_saved_kind(description: str, kind: str) -> FileKind:
    """Make the kind of the saved files whose header names `kind`."""

    def has_kind(path: Path) -> bool:
        try:
            return read_kind(path) == kind
        except CompsemError:
            return False

    return FileKind(description, has_kind)


def make_table_kind(*header_patterns: str) -> FileKind:
    """Make the kind of the CSV files that `write_csv` wrote, whose header starts with one of `header_patterns`."""
    # A table without rows has no header.
    pattern = f"\ufeff(?:{'|'.join(header_patterns)}|\\Z)"
    return make_pattern_kind("a table that this command wrote", pattern.encode())


SPACE = make_saved_kind("a saved space", "space")
PASSAGE_INDEX = make_saved_kind("a saved index", "index")
COUNTS = make_saved_kind("saved counts", "counts")
COMPARISON = make_saved_kind("a saved comparison", "comparison")
COMPOSITION_MODEL = make_saved_kind("a saved composition model", "composition")
NEURAL_MODEL = make_saved_kind("a saved neural model", "neural")
CHECKPOINT = make_saved_kind("a training checkpoint", "checkpoint")
RESOLVER = make_saved_kind("a saved resolver", "resolver")
RST_PARSER = make_saved_kind("a saved RST parser", "relations")

# Nothing distinguishes a plain text result from a user's own text.
PLAIN_TEXT = FileKind("recognizable as an earlier result", lambda path: False)
PAGE = make_pattern_kind(
    "a page that compsem wrote",
    rb'<!doctype html>\n.*\n<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
    rb"style-src 'unsafe-inline'; script-src 'sha256-",
)
PLOT = make_pattern_kind("a plot", rb"(?s)(?:\x89PNG|<\?xml).{0,2000}Matplotlib")
CONLLU = make_pattern_kind("a CoNLL-U file", rb"(?:#.*\n)*1(?:-\d+)?(?:\t[^\t\n]*){9}\r?\n")
CONLL_2012 = make_pattern_kind("a CoNLL-2012 file", rb"#begin document \(")
RST_TREE = make_pattern_kind("an RST tree file", rb"<rst>\n\t<header>|\( Root \(|1\t[^\t\n]*\t\d+\t_\t_\t_\t")
JSON_LINES = make_pattern_kind(
    "JSON Lines that compsem wrote",
    rb'\{"name": "(?:[^"\\]|\\.)*", "(?:chains": \[|units": \[|summary": \[|score": .*"weakest")|\{"topics": \[',
)
FLOAT32_MATRIX = make_pattern_kind(
    "a float32 matrix", rb"(?s)\x93NUMPY.{4}\{'descr': '<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)"
)
SPARSE_MATRIX = make_pattern_kind("a sparse matrix", rb"(?s)%%MatrixMarket matrix coordinate|PK.{28}indices\.npy")

_FLOAT = rb"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)"
_TEXT_VECTORS = rb"(?:\d+ \d+\n)?\S+(?: %s)+ ?\n(?:\S+(?: %s)+ ?\n|\Z)" % (_FLOAT, _FLOAT)
_BINARY_VECTORS = rb"(\d+) (\d+)\n\S+ "


def _is_vector_file(path: Path) -> bool:
    prefix = _read_prefix(path)
    if re.match(_TEXT_VECTORS, prefix):
        return True
    if not re.match(_BINARY_VECTORS, prefix):
        return False
    # Binary values are almost never valid UTF-8, which text that starts with two numbers is.
    return b"\0" in prefix or "\ufffd" in prefix.decode(errors="replace")[:-1]


VECTORS = FileKind("a vector file", _is_vector_file)
