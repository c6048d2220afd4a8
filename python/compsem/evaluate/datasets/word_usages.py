"""Test sets of semantic change: usages of words in two periods, in the layout of DWUG, and graded change scores."""

import logging
import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from compsem.analysis.targets import Usage
from compsem.corpus.metadata import find_column
from compsem.corpus.readers.sources import read_lines
from compsem.errors import DataError, StrPath, translate_os_errors
from compsem.evaluate.datasets.records import Record, TestSet, is_path, read_records

logger = logging.getLogger("compsem")

_SCORE_FILE_NAME = "graded.txt"
_USAGE_SUFFIXES = (".csv", ".tsv")
_USAGE_COLUMNS = ("context", "indexes_target_token", "grouping")
_SPAN = re.compile(r"\s*([0-9]{1,9}):([0-9]{1,9})")


class ChangeItem(NamedTuple):
    """One word of a test set.

    Attributes:
        word: The word as the file of scores spells it.
        score: Its graded change.
        usages_by_period: Its usages under each value of `grouping`. It is empty if the word has no file.
    """

    word: str
    score: float
    usages_by_period: dict[str, list[Usage]]


def find_score_files(directory: StrPath) -> list[Path]:
    """Find the files of graded change scores in `directory` and up to two levels below it."""
    return sorted(path for depth in range(3) for path in Path(directory).glob("*/" * depth + _SCORE_FILE_NAME))


def read_change_items(directory: TestSet, encoding: str) -> list[ChangeItem]:
    """Read `truth/graded.txt`, and the usages of each of its words from `WORD.csv` or `WORD/uses.csv`.

    `directory` may instead be a list, as in `semantic_change`.

    Raises:
        FileError: If `directory` cannot be read.
        DataError: If it does not have exactly one file of scores, or a file is malformed.
    """
    if not is_path(directory):
        return list(map(_parse_listed_item, read_records(directory, ["word", "score", "usages", "later usages"])))
    with translate_os_errors(directory):
        next(Path(directory).iterdir(), None)  # raises unless it is a readable directory
    score_paths = find_score_files(directory)
    if len(score_paths) != 1:
        raise DataError(
            f"{directory}: expected one file named {_SCORE_FILE_NAME}, and there are {len(score_paths)}. Name the "
            f"directory of one test set, with truth/{_SCORE_FILE_NAME} and a file WORD.csv for each word."
        )
    usage_paths: dict[str, Path] = {}
    for path in sorted(Path(directory).rglob("*")):
        if path.suffix in _USAGE_SUFFIXES and path.is_file():
            usage_paths.setdefault(_normalize(path.parent.name if path.stem == "uses" else path.stem), path)

    items = []
    for word, score in _read_scores(score_paths[0], encoding).items():
        usages_by_period = _read_usages(usage_paths[word], encoding) if word in usage_paths else {}
        items.append(ChangeItem(word, score, usages_by_period))
    return items


def _parse_listed_item(record: Record) -> ChangeItem:
    usages_by_period: dict[str, list[Usage]] = {}
    for period, listed_usages in zip("12", record.fields[2:], strict=True):
        try:
            usages = [Usage(text[:start], text[start:end], text[end:]) for text, start, end in listed_usages]
            has_targets = all(target.strip() for _, target, _ in usages)
        except (TypeError, ValueError, AttributeError):
            has_targets = False
        if not has_targets:
            raise record.make_error("expected each usage to be (text, start, end), with the word at those offsets")
        if usages:
            usages_by_period[period] = usages
    return ChangeItem(record.get_text(0), record.get_rating(1), usages_by_period)


def _normalize(word: str) -> str:
    """File systems differ in whether they decompose the accented letters of a name."""
    return unicodedata.normalize("NFC", word)


def _read_scores(path: Path, encoding: str) -> dict[str, float]:
    scores = {}
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            word, score_text = line.strip().rsplit(maxsplit=1)
            score = float(score_text)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise DataError(f"{path}, line {line_number}: expected a word, a tab and a number. Correct the line.")
        if _normalize(word) in scores:
            raise DataError(f"{path}, line {line_number}: {word!r:.60} has a second score. Remove one of them.")
        scores[_normalize(word)] = score
    return scores


def _read_usages(path: Path, encoding: str) -> dict[str, list[Usage]]:
    header, *lines = (line.removesuffix("\r") for line in read_lines(path, encoding))
    column_names = header.split("\t")
    indices = [column_names.index(find_column(name, column_names, str(path))) for name in _USAGE_COLUMNS]
    usages_by_period: dict[str, list[Usage]] = {}
    skipped_line_numbers = []
    for line_number, line in enumerate(lines, 2):
        if not line.strip():
            continue
        cells = line.split("\t")
        if len(cells) <= max(indices):
            raise DataError(
                f"{path}, line {line_number}: the row has {len(cells)} cells, expected {len(column_names)}. "
                "Write each usage on one line, with tabs between its cells."
            )
        context, span_text, period = (cells[index] for index in indices)
        start, stop = map(int, span.groups()) if (span := _SPAN.match(span_text)) else (0, 0)
        if context[start:stop].strip() and period.strip():
            usage = Usage(context[:start], context[start:stop], context[stop:])
            usages_by_period.setdefault(period.strip(), []).append(usage)
        else:
            skipped_line_numbers.append(line_number)
    if skipped_line_numbers:
        logger.warning(
            "%s: skipped %d usages without a grouping or a target at indexes_target_token, the first on line %d.",
            path,
            len(skipped_line_numbers),
            skipped_line_numbers[0],
        )
    if len(usages_by_period) > 2:
        raise DataError(f"{path}: grouping has {len(usages_by_period)} values, expected 2. Keep two periods.")
    return usages_by_period
