"""The reader of CoNLL-2012 and its relatives, which mark chains with brackets in the last column."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from compsem.discourse.coreference.annotations.brackets import AnnotatedToken, BracketLabel, match_brackets
from compsem.discourse.coreference.annotations.detokenization import join_words
from compsem.discourse.coreference.annotations.document import AnnotatedDocument, AnnotatedMention, NodeId
from compsem.errors import DataError

BEGIN_DOCUMENT_PATTERN = re.compile(r"#\s*begin document\s*(.*)", re.IGNORECASE)
_END_DOCUMENT_PATTERN = re.compile(r"#\s*end document", re.IGNORECASE)
_ENTITY_ID = re.compile(r"\d+")
_TOKEN_NUMBER = re.compile(r"\d[\d_.-]*")
_WORD_COLUMN = 3  # after the document, the part and the word's number


class _Row(NamedTuple):
    cells: list[str]
    location: str


def read_conll(path: str, lines: list[str]) -> Iterator[AnnotatedDocument]:
    """Read a file in the format of CoNLL-2012, or a variant with other columns such as SemEval-2010.

    Args:
        path: The file's name, for messages and for documents without a name.
        lines: Its lines.

    Yields:
        Each document, detokenized.

    Raises:
        DataError: If a token is outside a document or has too few columns, or brackets do not match.
    """
    for name, rows in _split_documents(path, lines):
        word_column = _find_word_column(rows)
        tokens = [_parse_token(row, word_column) for row in rows]
        text, spans = join_words(token.word for token in tokens)
        chains = []
        mention_chains = []
        for chain in match_brackets(tokens, _parse_label):
            chains.append([(spans[mention.positions[0]][0], spans[mention.positions[-1]][1]) for mention in chain])
            mention_chains.append([_build_mention(mention.positions) for mention in chain])
        yield AnnotatedDocument(name, text, spans, chains, mention_chains=mention_chains, path=path)


def _split_documents(path: str, lines: list[str]) -> list[tuple[str, list[_Row]]]:
    documents: list[tuple[str, list[_Row]]] = []
    current_rows: list[_Row] | None = None
    for line_number, line in enumerate(map(str.strip, lines), 1):
        if match := BEGIN_DOCUMENT_PATTERN.match(line):
            name = " ".join(match[1].split()) or os.path.basename(path).partition(".")[0]
            current_rows = []
            documents.append((name, current_rows))
        elif _END_DOCUMENT_PATTERN.match(line):
            current_rows = None
        if not line or line.startswith("#"):
            continue
        column_count = len(line.split())
        if current_rows is None and column_count < 3:
            continue  # a title or a note between documents
        location = f"{path}, line {line_number}"
        if current_rows is None or column_count < 2:
            raise DataError(f"{location}: expected a word's columns, below a line with #begin document. Fix the line.")
        # In a tab-separated file, the word may contain spaces.
        cells = line.split("\t") if line.count("\t") >= 2 else line.split()
        current_rows.append(_Row([cell.strip() for cell in cells], location))
    return documents


def _find_word_column(rows: list[_Row]) -> int:
    """Return the first column whose cells vary and are not token numbers, unless the layout is that of CoNLL-2012."""
    columns = list(zip(*(row.cells[:-1] for row in rows), strict=False))[: _WORD_COLUMN + 1]
    is_numeric = [all(map(_TOKEN_NUMBER.fullmatch, column)) for column in columns]
    if len(columns) > _WORD_COLUMN and all(is_numeric[1:_WORD_COLUMN]):
        return _WORD_COLUMN
    # What precedes the token numbers identifies the document or the sentence.
    first_candidate = is_numeric.index(True) + 1 if any(is_numeric[:-1]) else 0
    candidates = range(first_candidate, len(columns))
    return next((index for index in candidates if not is_numeric[index] and len(set(columns[index])) > 1), _WORD_COLUMN)


def _parse_token(row: _Row, word_column: int) -> AnnotatedToken:
    *other_cells, last_cell = row.cells
    has_brackets = len(last_cell) > 1 and re.fullmatch(r"\S*[()]\S*", last_cell)
    word = other_cells[min(word_column, len(other_cells) - 1)]
    return AnnotatedToken(word or "_", last_cell if has_brackets else "", row.location)


def _parse_label(text: str) -> BracketLabel:
    match = _ENTITY_ID.search(text)
    return BracketLabel(match[0] if match else text)


def _build_mention(positions: tuple[int, ...]) -> AnnotatedMention:
    nodes = tuple(map(NodeId, positions))
    return AnnotatedMention(nodes, head=nodes[0] if len(nodes) == 1 else None)
