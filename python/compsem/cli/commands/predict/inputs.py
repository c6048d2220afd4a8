"""The sentences and pairs that `compsem predict` reads from its arguments."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import compsem as cs
from compsem.corpus.readers.sources import read_lines
from compsem.corpus.readers.table_reader import ColumnTable
from compsem.errors import DataError

if TYPE_CHECKING:
    from compsem.neural.config import Task
    from compsem.neural.data.example_reader import ExampleReader

_FILE_SUFFIXES = (".txt", ".tsv", ".csv", ".xlsx")
_ID_COLUMN_PATTERN = re.compile(r"(?i:(.*[ _.-])?id|idx|index)|.*[a-z](Id|ID)")
_NONDELIMITED_SUFFIXES = (".jsonl", ".parquet", ".pq", ".xlsx")
_EMPTY_CELL_PATTERN = re.compile(r'\s*("\s*"\s*)?')
_NO_INPUT_MESSAGE = "There is no sentence to label. Pass sentences, or a file with one on each line."


@dataclass(frozen=True, slots=True)
class InputRow:
    """A sentence or pair, with what identifies it in its source.

    Attributes:
        sentences: Raw texts or trees.
        index: Its index, from 0, among the rows, lines or trees of its file, or among the arguments.
        identifiers: The cells of its table's ID columns, and the `file` name if there are several files.
        is_from_table: Whether it is a row of a table.
    """

    sentences: "tuple[str | cs.Tree, ...]"
    index: int
    identifiers: Mapping[str, Any] = field(default_factory=dict)
    is_from_table: bool = False

    @property
    def texts(self) -> list[str]:
        """The text of each sentence."""
        return [sentence if isinstance(sentence, str) else " ".join(sentence.words) for sentence in self.sentences]

    @property
    def keys(self) -> dict[str, Any]:
        """The `row` index and the identifiers, under their names in the output."""
        return {"row": self.index, **self.identifiers}


def read_phrases(arguments: Sequence[str], encoding: str) -> list[str]:
    """Read the non-blank lines of each file, and take any other argument as a phrase.

    Raises:
        DataError: If there is none.
    """
    phrases: list[str] = []
    for argument in arguments:
        if _is_file(argument):
            phrases += _read_lines(argument, encoding).values()
        else:
            phrases.append(argument)
    if not phrases:
        raise DataError(_NO_INPUT_MESSAGE)
    return phrases


def read_input_rows(arguments: Sequence[str], task: "Task", reader: "ExampleReader", trees: bool) -> list[InputRow]:
    """Read the inputs of a neural model. A table's row is included even if its text is empty.

    Args:
        arguments: Sentences, paths, or `-` for standard input.
        task: Determines whether the inputs are sentences or pairs.
        reader: The options for reading files.
        trees: Whether every argument is a file of bracketed trees.

    Returns:
        At least one row.

    Raises:
        DataError: If a file is malformed, or there is no input.
    """
    trees = trees and task.sentence_count == 1
    file_count = sum(map(_is_file, arguments))
    if task.sentence_count == len(arguments) == 2 and not file_count and "\t" not in "".join(arguments):
        return [InputRow(tuple(arguments), 0)]

    rows = []
    for index, argument in enumerate(arguments):
        if not (trees or _is_file(argument)):
            rows.append(InputRow(_split_line(argument, task), index))
            continue
        file_rows = _read_file(argument, task, reader, trees)
        if file_count > 1:
            name = os.path.basename(argument)
            file_rows = [replace(row, identifiers={**row.identifiers, "file": name}) for row in file_rows]
        rows += file_rows
    if not rows:
        raise DataError(_NO_INPUT_MESSAGE)
    for number, row in enumerate(rows, 1):
        if len(row.sentences) != task.sentence_count:
            raise DataError(f"Pair {number} is not two sentences. Pass two, or lines with a tab between them.")
    return rows


def _is_file(argument: str) -> bool:
    """Return whether `argument` names a file or standard input. One that only looks like a file name is an error."""
    if argument == "-" or os.path.isfile(argument):
        return True
    if len(argument.split()) == 1 and argument.lower().endswith(_FILE_SUFFIXES):
        raise cs.MissingFileError(2, f"{argument}: No such file. Check the path.")
    return False


def _read_file(path: str, task: "Task", reader: "ExampleReader", trees: bool) -> list[InputRow]:
    is_single = task.sentence_count == 1
    if path != "-" and not trees:
        if reader.is_table(path):
            try:
                return _read_table(path, task, reader)
            except DataError:
                # Pairs may also be tab-separated lines without a header.
                if is_single or reader.text_column or not path.lower().endswith(".tsv"):
                    raise
        else:
            trees = is_single and reader.starts_with_tree(path)
    if trees:
        return [InputRow((tree,), index) for index, tree in enumerate(cs.read_trees(path, encoding=reader.encoding))]
    return [InputRow(_split_line(line, task), index) for index, line in _read_lines(path, reader.encoding).items()]


def _read_table(path: str, task: "Task", reader: "ExampleReader") -> list[InputRow]:
    table, sentence_rows = reader.read_table(path, task)
    if not table.columns and not path.lower().removesuffix(".gz").endswith(_NONDELIMITED_SUFFIXES):
        sentence_rows = _restore_empty_cells(table, read_lines(path, reader.encoding))
    id_columns = {name: cells for name, cells in table.columns.items() if _ID_COLUMN_PATTERN.fullmatch(name.strip())}
    rows = []
    for index, sentences in enumerate(sentence_rows):
        identifiers = {name: _format_identifier(cells[index]) for name, cells in id_columns.items()}
        rows.append(InputRow(sentences, index, identifiers, is_from_table=True))
    return rows


def _restore_empty_cells(table: ColumnTable, lines: Sequence[str]) -> list[tuple[str, ...]]:
    """Return all rows of a delimited table with one column, whose empty cells the reader skips as blank rows.

    An empty cell is a blank line or `""`. Blank lines are not rows at the end of the file, or if one precedes every
    record, as with the line ending CR CR LF.
    """
    last_line_number = max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)
    is_double_spaced = not any(lines[number - 2].strip() for number in table.line_numbers)
    rows: list[tuple[str, ...]] = []
    for line_number, text in zip([*table.line_numbers, last_line_number + 1], [*table.texts, None], strict=True):
        previous_index = line_number - 2
        while previous_index >= 0 and _EMPTY_CELL_PATTERN.fullmatch(lines[previous_index]):
            if lines[previous_index].strip() or not is_double_spaced:
                rows.append(("",))
            previous_index -= 1
        if text is not None:
            rows.append((text,))
    return rows


def _format_identifier(cell: object) -> int | str | None:
    """Convert a cell to a JSON value. Text stays as it is written, so that `007` is not `7`."""
    return cell if cell is None or isinstance(cell, int | str) else str(cell)


def _read_lines(path: str, encoding: str) -> dict[int, str]:
    """Return the non-blank lines of a file by their indices."""
    lines = cs.Corpus(path, encoding=encoding, format="text").texts()
    return {index: line for index, line in enumerate(lines) if line.strip()}


def _split_line(line: str, task: "Task") -> tuple[str, ...]:
    return (line,) if task.sentence_count == 1 else tuple(line.split("\t"))
