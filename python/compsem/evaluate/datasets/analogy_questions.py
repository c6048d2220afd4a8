"""Files of analogy questions, in the format of Google's set (Mikolov et al. 2013)."""

import re
from typing import NamedTuple

from compsem.corpus.readers.sources import read_lines
from compsem.corpus.readers.table_reader import SAMPLE_ROW_COUNT
from compsem.errors import DataError, StrPath
from compsem.evaluate.datasets.records import TestSet, is_path, read_records

_PADDING = " \t,;"
_NUMERIC_CELL = re.compile(r"[-\d.,]+")


class AnalogyQuestion(NamedTuple):
    """The words of "a is to b as c is to d", and the name on the last `: section` line above them."""

    section: str
    words: list[str]


def is_analogy_file(path: StrPath, encoding: str = "utf-8") -> bool:
    """Check whether most lines of a file are four words, rather than a pair with a rating.

    Args:
        path: A text file.
        encoding: The text encoding.

    Returns:
        The result for the first 200 lines.
    """
    lines = read_lines(path, encoding)[:SAMPLE_ROW_COUNT]
    rows = [_split_question(line) for line in lines if line.strip(_PADDING)[:1] not in ("", "#", ":")]
    question_count = sum(len(words) == 4 and not any(map(_NUMERIC_CELL.fullmatch, words[2:])) for words in rows)
    return 2 * question_count > len(rows)


def read_questions(path: TestSet, encoding: str = "utf-8") -> list[AnalogyQuestion]:
    """Read a file of questions, `: section` lines and `#` comments.

    Args:
        path: A text file, or a list of `(a, b, c, d)` or `(a, b, c, d, section)`.
        encoding: The text encoding.

    Returns:
        The questions, in file order.

    Raises:
        DataError: If there is no question, or a line does not have four words.
    """
    if not is_path(path):
        records = read_records(path, ["a", "b", "c", "d", "section"], optional_count=1)
        return [
            AnalogyQuestion(record.get_text(4) if len(record.fields) > 4 else "", list(map(record.get_text, range(4))))
            for record in records
        ]
    section = ""
    questions = []
    for line_number, padded_line in enumerate(read_lines(path, encoding), 1):
        line = padded_line.strip(_PADDING)
        if line.lstrip('"').startswith(":"):
            section = line.strip('":' + _PADDING)
        elif line.strip() and not line.startswith("#"):
            words = _split_question(line)
            if len(words) != 4:
                raise DataError(
                    f"{path}, line {line_number}: expected four words, but found {len(words)}. "
                    "Write `a b c d` for a question, `: name` for a section, or `#` before a comment."
                )
            questions.append(AnalogyQuestion(section, words))
    if not questions:
        raise DataError(f"{path} contains no questions. Each line needs four words.")
    return questions


def _split_question(line: str) -> list[str]:
    """Split a line into four cells, or else at whitespace, since a spreadsheet may hold all four words in one cell."""
    cells = line.split("\t") if "\t" in line.strip() else re.split(r"[,;]", line)
    words = [word for cell in cells if (word := cell.strip().strip('"'))]
    if len(words) == 4:
        return words
    return [word.strip('"') for word in line.strip(_PADDING + '"').split()]
