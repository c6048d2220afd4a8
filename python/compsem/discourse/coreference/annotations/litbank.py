"""The reader of LitBank's stand-off files, which have entity types and speakers (Bamman et al. 2020)."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from compsem.corpus.readers.factory import find_files
from compsem.corpus.readers.sources import read_lines
from compsem.discourse.common.token_table import Span
from compsem.discourse.coreference.annotations.detokenization import join_words
from compsem.discourse.coreference.annotations.document import AnnotatedDocument, AnnotatedQuotation
from compsem.errors import DataError, StrPath

_QUOTATION_DIRECTORY = "quotations/tsv"  # beside `coref`
_FAMILY_NAME = re.compile(r"the .*s", re.IGNORECASE)


class _Row(NamedTuple):
    cells: list[str]
    location: str


class _Mention(NamedTuple):
    words: range
    is_person_name: bool


@contextmanager
def _translate_row_errors(row: _Row) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError):
        raise DataError(
            f"{row.location}: this {row.cells[0]} line lacks a column, or refers to a token or an identifier that "
            "does not exist. Fix the line."
        ) from None


def _read_rows(path: Path, encoding: str) -> dict[str, list[_Row]]:
    """Group the lines of an `.ann` file by their first column."""
    rows = defaultdict(list)
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.strip().split("\t")
        rows[cells[0]].append(_Row(cells, f"{path}, line {line_number}"))
    return rows


def _parse_word_range(row: _Row, sentences: list[range]) -> range:
    first_sentence, first_word, last_sentence, last_word = map(int, row.cells[2:6])
    first = sentences[first_sentence][first_word]
    last = sentences[last_sentence][last_word]
    if first > last:
        raise ValueError
    return range(first, last + 1)


def _parse_mentions(rows: list[_Row], sentences: list[range]) -> dict[str, _Mention]:
    mentions = {}
    for row in rows:
        with _translate_row_errors(row):
            text, entity_type, category = row.cells[6:9]
            is_person_name = entity_type == "PER" and category == "PROP" and not _FAMILY_NAME.fullmatch(text)
            mentions[row.cells[1]] = _Mention(_parse_word_range(row, sentences), is_person_name)
    return mentions


def _read_document(path: Path, encoding: str) -> AnnotatedDocument:
    rows = _read_rows(path, encoding)
    if not rows["MENTION"]:
        raise DataError(f"{path} has no MENTION line. Give the .ann files in LitBank's directory coref/tsv.")
    sentence_words = [line.split() for line in read_lines(path.with_suffix(".txt"), encoding)]
    text, word_spans = join_words(itertools.chain(*sentence_words))
    bounds = itertools.accumulate(map(len, sentence_words), initial=0)
    sentences = [range(first, stop) for first, stop in itertools.pairwise(bounds)]

    def get_span(words: range) -> Span:
        return word_spans[words[0]][0], word_spans[words[-1]][1]

    mentions = _parse_mentions(rows["MENTION"], sentences)
    entity_by_mention = {identifier: identifier for identifier in mentions}  # predicates and appositives are singletons
    for row in rows["COREF"]:
        with _translate_row_errors(row):
            entity_by_mention[row.cells[1]] = row.cells[2]
    entity_by_span = {get_span(mention.words): entity_by_mention[key] for key, mention in mentions.items()}
    chain_by_entity = defaultdict(list)
    for span, entity in sorted(entity_by_span.items()):
        chain_by_entity[entity].append(span)

    # The innermost mention decides whether a word is in a person's name.
    outermost_first = sorted(mentions.values(), key=lambda mention: -len(mention.words))
    is_name_word = {word: mention.is_person_name for mention in outermost_first for word in mention.words}
    person_names = {word_spans[word] for word, is_name in is_name_word.items() if is_name}

    quotations = []
    quotation_path = path.absolute().parent.parent.parent / _QUOTATION_DIRECTORY / path.name
    if quotation_path.is_file():
        chain_indices = {entity: index for index, entity in enumerate(chain_by_entity)}
        quotation_rows = _read_rows(quotation_path, encoding)
        for words, speaker_chain in _parse_quotations(quotation_rows, sentences, chain_indices):
            quotations.append(AnnotatedQuotation(get_span(words), speaker_chain))
    chains = list(chain_by_entity.values())
    return AnnotatedDocument(
        path.stem, text, word_spans, chains, path=str(path), person_names=person_names, quotations=sorted(quotations)
    )


def _parse_quotations(
    rows: dict[str, list[_Row]], sentences: list[range], chain_indices: dict[str, int]
) -> Iterator[tuple[range, int]]:
    """Yield the words of each attributed quotation, and the index of its speaker's chain."""
    words_by_identifier = {}
    for row in rows["QUOTE"]:
        with _translate_row_errors(row):
            words_by_identifier[row.cells[1]] = _parse_word_range(row, sentences)
    for row in rows["ATTRIB"]:
        with _translate_row_errors(row):
            attribution = words_by_identifier[row.cells[1]], chain_indices[row.cells[2]]
        yield attribution


def read_litbank(source: StrPath | Iterable[StrPath], encoding: str = "utf-8") -> list[AnnotatedDocument]:
    """Read LitBank's chains, with singletons, person names and quotations.

    Args:
        source: `.ann` files in LitBank's `coref/tsv`, or that directory. Each has its tokens in the `.txt` file beside
            it, and its quotations, if any, in the file of the same name in `quotations/tsv`.
        encoding: The text encoding.

    Returns:
        The documents, detokenized.

    Raises:
        DataError: If there is no `.ann` file, or one is malformed.
        FileError: If a `.txt` file is missing.
    """
    files, _ = find_files(source)
    paths = [Path(file.path) for file in files if file.path.lower().endswith(".ann")]
    if not paths:
        raise DataError(f"{files[0].name} is not an .ann file. Give the files in LitBank's directory coref/tsv.")
    return [_read_document(path, encoding) for path in paths]
