"""Format detection for annotated files."""

import re
from collections.abc import Iterable, Iterator

from compsem.corpus.readers.factory import find_files
from compsem.corpus.readers.sources import read_lines
from compsem.discourse.coreference.annotations.conll import BEGIN_DOCUMENT_PATTERN, read_conll
from compsem.discourse.coreference.annotations.corefud import read_corefud
from compsem.discourse.coreference.annotations.document import AnnotatedDocument
from compsem.discourse.coreference.annotations.pronoun_files import read_gap, read_winobias
from compsem.errors import DataError, StrPath

_SAMPLE_LINE_COUNT = 200
_WINOBIAS_SAMPLE_LINE_COUNT = 3
_CONLLU_COLUMN_COUNT = 10


def _is_first_conllu_word(line: str) -> bool:
    return re.match(r"1\s", line) is not None and len(line.split("\t")) == _CONLLU_COLUMN_COUNT


def _read_file(path: str, name: str, encoding: str) -> Iterator[AnnotatedDocument]:
    lines = read_lines(path, encoding)
    sample = [line.strip().lower() for line in lines[:_SAMPLE_LINE_COUNT]]
    if any(map(BEGIN_DOCUMENT_PATTERN.match, sample)):
        return read_conll(name, lines)
    if gap_header := next((line for line in sample if "pronoun-offset" in line and "a-offset" in line), None):
        return read_gap(name, encoding, gap_header)
    if any(map(_is_first_conllu_word, sample)):
        return read_corefud(name, encoding)
    if any(re.search(r"\[.+\].*\[.+\]", line) for line in sample[:_WINOBIAS_SAMPLE_LINE_COUNT]):
        return read_winobias(name, lines)
    raise DataError(f"{name} is not in the format of CoNLL-2012, CorefUD, GAP or WinoBias. Use a file in one of them.")


def read_annotated(source: StrPath | Iterable[StrPath], encoding: str = "utf-8") -> list[AnnotatedDocument]:
    """Read annotated documents. Each file's format is detected from its content.

    Args:
        source: Files, directories or glob patterns.
        encoding: The text encoding.

    Returns:
        The documents of all files, in order.

    Raises:
        DataError: If a file is malformed, or is in none of the formats CoNLL-2012, CorefUD, GAP and WinoBias.
    """
    files, _ = find_files(source)
    documents: list[AnnotatedDocument] = []
    for file in files:
        documents += _read_file(file.path, file.name, encoding)
    return documents
