"""Reading of examples from files of trees, from tables, or from data frames and other Python objects."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from compsem import _core
from compsem.corpus.readers.sources import ReadOptions, format_path, resolve_encoding
from compsem.corpus.readers.table_reader import ColumnTable, read_columns
from compsem.errors import DataError, StrPath, UsageError
from compsem.neural.config import Task
from compsem.neural.data.examples import Example
from compsem.neural.data.frames import FRAME_NAME, is_frame, list_columns, read_column
from compsem.neural.data.labels import convert_to_polarity, normalize_labels
from compsem.syntax.tree import Tree, read_trees
from compsem.vectors.space.space import Space

_BINARY_TABLE_SUFFIXES = (".parquet", ".pq", ".xlsx")
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", *_BINARY_TABLE_SUFFIXES)
_TEXT_COLUMNS = (("text",), ("sentence",), ("review",))
_PAIR_COLUMNS = (
    ("sentence_A", "sentence_B"),
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("text1", "text2"),
)
_LABEL_COLUMNS = {
    Task.SENTIMENT: ("label", "sentiment", "class", "category"),
    Task.RELATEDNESS: ("relatedness_score", "score", "similarity", "relatedness", "label"),
    Task.ENTAILMENT: ("entailment_judgment", "label", "gold_label", "entailment"),
}
# Prose may start with a bracket too, but not with one that holds only a label and another bracket.
_TREE_START_PATTERN = re.compile(r"\s*\(\S*\s*\([^\s()]+\s")

type ExampleSource = StrPath | Iterable[Any]


@dataclass(frozen=True)
class ExampleReader:
    """The options for reading files. A column that is not named is found by its conventional names.

    Attributes:
        text_column: Column of text, or two columns for pairs.
        label_column: Column of labels.
        encoding: Text encoding.
        quoting: Whether a double quote encloses a cell.
    """

    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    encoding: str = "utf-8"
    quoting: bool = True

    def read_examples(self, source: ExampleSource, task: Task, *, binary: bool = False) -> list[Example]:
        """Read labeled examples.

        Args:
            source: A file of labeled trees, a table, a data frame, or an iterable of trees or of tuples that end with
                a label.
            task: Determines the number of sentences in an example, and the type of its label.
            binary: Convert the labels to those of SST-2.

        Returns:
            At least one example.

        Raises:
            DataError: If a file is malformed, a text or label is missing, or there is no example.
            UsageError: If `source` or one of its items has the wrong type.
        """
        if isinstance(source, Space):
            raise UsageError("The first arguments are examples. Pass a space by keyword: vectors=space.")
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            examples = self._read_file(name, task)
        elif is_frame(source):
            name = FRAME_NAME
            examples = self._read_labeled_frame(source, task)
        else:
            name = "The list"
            examples = [_convert_item(item, task, f"Example {number}") for number, item in enumerate(source, 1)]
        if not examples:
            raise DataError(f"{name} holds no examples.")
        if task is not Task.RELATEDNESS:
            examples = normalize_labels(examples)
        return convert_to_polarity(examples) if binary else examples

    def is_table(self, path: str) -> bool:
        """Return whether a file of unlabeled input is a table."""
        return bool(self.text_column) or path.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)

    def starts_with_tree(self, path: str) -> bool:
        """Return whether a file of unlabeled input holds bracketed trees, and not prose."""
        return any(_TREE_START_PATTERN.match(line) for line in self._read_first_lines(path))

    def read_table(self, path: str, task: Task) -> tuple[ColumnTable, list[tuple[str, ...]]]:
        """Read a table and select its text.

        Args:
            path: The file.
            task: Determines the number of text columns.

        Returns:
            The table, and the sentence or pair in each of its rows. An empty cell gives `""`.

        Raises:
            DataError: If the table is malformed, or lacks a text column.
            UsageError: If `text_column` names the wrong number of columns.
        """
        other_columns = {first: others for first, *others in self._list_text_columns(task)}
        table = read_columns(path, list(other_columns), encoding=self.encoding, quoting=self.quoting)
        columns = [table.texts]
        for name in other_columns[table.text_column]:
            columns.append([_format_cell(cell) for cell in table.get_column(name)])
        return table, list(zip(*columns, strict=True))

    def read_frame(self, frame: Any, task: Task) -> list[tuple[Tree | str, ...]]:
        """Select the text of a data frame.

        Args:
            frame: A pandas or Polars data frame, or an Arrow table.
            task: Determines the number of text columns.

        Returns:
            The sentence or pair in each row, as texts or trees. A missing value gives `""`.

        Raises:
            DataError: If the frame lacks a text column.
            UsageError: If `text_column` names the wrong number of columns.
        """
        present = {column.strip().lower() for column in list_columns(frame)}
        candidates = self._list_text_columns(task)
        names = next((names for names in candidates if names[0].lower() in present), None)
        if names is None and self.text_column is None:
            raise DataError(
                f"{FRAME_NAME} has no column {candidates[0][0]!r}, but {list_columns(frame)}. "
                "Name the text with text_column or, in prediction, pass the texts themselves."
            )
        columns = [map(_convert_sentence, read_column(frame, name)) for name in names or candidates[0]]
        return list(zip(*columns, strict=True))

    def _read_file(self, path: str, task: Task) -> list[Example]:
        if task is Task.SENTIMENT and self._has_labeled_trees(path):
            trees = read_trees(path, encoding=self.encoding)
            return [Example((tree,), None, f"{path}, tree {number}") for number, tree in enumerate(trees, 1)]

        table, rows = self.read_table(path, task)
        label_cells = table.get_column(self.label_column or _find_label_column(table.name, list(table.columns), task))
        return _build_examples((f"{path}, line {number}" for number in table.line_numbers), rows, label_cells)

    def _read_labeled_frame(self, frame: Any, task: Task) -> list[Example]:
        rows = self.read_frame(frame, task)
        label_column = (
            _find_label_column(FRAME_NAME, list_columns(frame), task)
            if self.label_column is None
            else self.label_column
        )
        locations = (f"{FRAME_NAME}, row {index}" for index in range(len(rows)))
        return _build_examples(locations, rows, read_column(frame, str(label_column)))

    def _list_text_columns(self, task: Task) -> Sequence[Sequence[str]]:
        """Return the candidate names of the text columns, in order of preference."""
        if self.text_column is None:
            return _TEXT_COLUMNS if task is Task.SENTIMENT else _PAIR_COLUMNS
        names = [self.text_column] if isinstance(self.text_column, str | int) else self.text_column
        if len(names) != task.sentence_count:
            expected = "1 column" if task is Task.SENTIMENT else "2 columns"
            raise UsageError(f"text_column (--text-column) must name {expected} here, not {len(names)}.")
        return [list(map(str, names))]

    def _has_labeled_trees(self, path: str) -> bool:
        if self.text_column or path.lower().endswith(_BINARY_TABLE_SUFFIXES):
            return False
        lines = (line.strip() for line in self._read_first_lines(path))
        return any(line.startswith("(") and not line.endswith((",", ";", '"')) for line in lines)

    def _read_first_lines(self, path: str) -> list[str]:
        """Return the first line that is not a comment, and the second if it ends like a tree below a title."""
        head = _core.read_head(path, format_path(path), ReadOptions(resolve_encoding(self.encoding)))
        lines = [line for line in head.splitlines() if line.strip() and not line.startswith(("#", "*"))]
        if len(lines) > 1 and lines[1].rstrip().endswith("))"):
            return lines[:2]
        return lines[:1]


def _format_cell(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _convert_sentence(cell: object) -> Tree | str:
    return cell if isinstance(cell, Tree) else _format_cell(cell)


def _build_examples(
    locations: Iterable[str], rows: Sequence[Sequence[Tree | str]], label_cells: Sequence[object]
) -> list[Example]:
    """Combine the rows of a table with their labels, and drop those that are wholly empty."""
    examples = []
    for location, row, label_cell in zip(locations, rows, label_cells, strict=True):
        sentences = tuple(map(_convert_sentence, row))
        label = _format_cell(label_cell)
        if label and all(sentences):
            examples.append(Example(sentences, label, location))
        elif label or any(sentences):
            raise DataError(f"{location}: a text or the label is empty. Fill it in, or remove the row.")
    return examples


def _find_label_column(table_name: str, columns: list[str], task: Task) -> str:
    present = {column.strip().lower() for column in columns}
    for column in _LABEL_COLUMNS[task]:
        if column in present:
            return column
    raise DataError(f"{table_name}: name the column of labels with label_column (--label-column). It has {columns}.")


def _convert_item(item: Any, task: Task, location: str) -> Example:
    if task is Task.SENTIMENT and isinstance(item, Tree):
        return Example((item,), None, location)
    if isinstance(item, tuple | list) and len(item) == task.sentence_count + 1:
        *sentences, label = item
        is_missing = label is None or label != label  # NaN
        if not is_missing and all(isinstance(sentence, Tree | str) for sentence in sentences):
            return Example(tuple(sentences), str(label).strip(), location)
    expected = "a Tree, or a text and its label" if task is Task.SENTIMENT else "two texts or trees, and their label"
    raise UsageError(f"{location} must be {expected}, not {item!r:.60}.")
