"""Readers of the formats that annotate one pronoun in each text: GAP and WinoBias."""

import itertools
import re
from collections.abc import Iterator, Mapping

from compsem.corpus.readers.table_reader import parse_number, read_columns
from compsem.discourse.common.token_table import Span
from compsem.discourse.coreference.annotations.document import AnnotatedDocument, LabeledSpan, PronounAnnotation
from compsem.errors import DataError

_GAP_COLUMNS = ("Pronoun", "Pronoun-offset", "A", "A-offset", "A-coref", "B", "B-offset", "B-coref")
_GAP_LABELS = {"true": True, "false": False}


def _parse_gap_span(record: Mapping[str, str], column: str, location: str) -> Span:
    offset = record[f"{column}-offset"]
    number = parse_number(offset)
    if number is None or not number.is_integer():
        raise DataError(f"{location}: {column}-offset must be an integer, not {offset!r:.40}.")
    start = int(number)
    return start, start + len(record[column])


def _parse_gap_candidate(record: Mapping[str, str], column: str, location: str) -> LabeledSpan:
    label = record[f"{column}-coref"]
    if label.lower() not in _GAP_LABELS:
        raise DataError(f"{location}: {column}-coref must be TRUE or FALSE, not {label!r:.40}.")
    return LabeledSpan(_parse_gap_span(record, column, location), _GAP_LABELS[label.lower()])


def _select_gap_text(cell: str, pronoun: str, pronoun_span: Span, location: str) -> str:
    """Return the text in which the pronoun's offset is valid. A spreadsheet quotes a cell that contains quotes."""
    start, end = pronoun_span
    for text in (cell, cell[1:-1].replace('""', '"')):
        if pronoun and text[start:end] == pronoun:
            return text
    raise DataError(
        f"{location}: Text has {cell[start:end]!r:.40} at Pronoun-offset {start}, not {pronoun!r:.40}. Fix the offsets."
    )


def read_gap(path: str, encoding: str, header: str) -> Iterator[AnnotatedDocument]:
    """Read a table in the format of GAP (Webster et al. 2018).

    Args:
        path: The file.
        encoding: Its text encoding.
        header: Its header line.

    Yields:
        A document for each record.

    Raises:
        DataError: If a column is missing, a label is not a Boolean, or the pronoun is not at its offset.
    """
    # The published files are tab-separated, and use the double quote as an ordinary character.
    is_quoted = '"' in header or "\t" not in header
    table = read_columns(path, ["text"], encoding=encoding, quoting=is_quoted)
    columns = {column: table.get_column(column) for column in _GAP_COLUMNS}
    has_ids = any(column.strip().lower() == "id" for column in table.columns)
    names = table.get_column("id") if has_ids else table.line_numbers
    for row, line_number in enumerate(table.line_numbers):
        location = f"{path}, line {line_number}"
        record = {column: str(cells[row]).strip('"') for column, cells in columns.items()}
        pronoun_span = _parse_gap_span(record, "Pronoun", location)
        text = _select_gap_text(table.texts[row], record["Pronoun"], pronoun_span, location)
        candidates = [_parse_gap_candidate(record, column, location) for column in ("A", "B")]
        yield AnnotatedDocument(str(names[row]), text, pronoun_annotation=PronounAnnotation(pronoun_span, candidates))


def read_winobias(path: str, lines: list[str]) -> Iterator[AnnotatedDocument]:
    """Read sentences in the format of WinoBias (Zhao et al. 2018).

    Args:
        path: The file's name, for messages.
        lines: Its lines, each with an antecedent and then a pronoun in square brackets.

    Yields:
        A document for each nonblank line, named by its line number.

    Raises:
        DataError: If a line has fewer than two bracketed phrases.
    """
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        sentence = re.sub(r"^\d+\s+", "", line.strip())
        # Segments alternate between plain and bracketed text.
        segments = re.split(r"[\[\]]", sentence)
        if len(segments) < 5 or len(segments) % 2 == 0:
            raise DataError(f"{path}, line {line_number}: expected a noun phrase and a pronoun in square brackets.")
        segment_spans = list(itertools.pairwise(itertools.accumulate(map(len, segments), initial=0)))
        antecedent, pronoun, *_ = segment_spans[1::2]
        annotation = PronounAnnotation(pronoun, [LabeledSpan(antecedent, is_coreferent=True)])
        yield AnnotatedDocument(str(line_number), "".join(segments), pronoun_annotation=annotation)
