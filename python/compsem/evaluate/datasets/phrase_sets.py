"""The published phrase sets: rated pairs, rated compounds, and phrases labeled as metaphors."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from compsem.corpus.readers.sources import read_lines
from compsem.corpus.readers.table_reader import NUMBER_PATTERN
from compsem.errors import DataError, StrPath
from compsem.evaluate.datasets.phrase_table import PhraseRecord, PhraseTable, Words, read_phrase_table
from compsem.evaluate.datasets.records import Record, TestSet, is_path, read_records, reject_file_options
from compsem.runtime.validation import check_choice

LAYOUTS = ("pairs", "landmarks", "compounds", "metaphors")

# The files of metaphorical and of literal phrases in each subset of Tsvetkov et al. (2014).
_TSVETKOV_FILES = {
    "training": ("training_adj_noun_met_en.txt", "training_adj_noun_nonmet_en.txt"),
    "adjective_noun": ("an_mets.txt", "an_nonmets.txt"),
    "subject_verb_object": ("svo_mets.txt", "svo_nonmets.txt"),
}


class RatedPair(NamedTuple):
    """Two phrases and one rating of their similarity."""

    first: Words
    second: Words
    rating: float


class LabeledPhrase(NamedTuple):
    """A phrase and its label. An omitted subject or object is `None`."""

    words: tuple[str | None, ...]
    is_metaphorical: bool


def is_tsvetkov_path(path: StrPath) -> bool:
    """Return whether `path` is a directory, or has the name of a file in the data set of Tsvetkov et al."""
    return os.path.isdir(path) or any(os.path.basename(path) in names for names in _TSVETKOV_FILES.values())


def detect_layout(table: PhraseTable, path: StrPath, requested: str | None = None) -> str | None:
    """Determine which kind of test set a table is.

    Args:
        table: The table.
        path: Its file, for error messages.
        requested: The layout that the user specified, if any.

    Returns:
        One of `LAYOUTS`, or `None` if the table rates pairs of single words.

    Raises:
        DataError: If the layout is ambiguous.
        UsageError: If `requested` is not in `LAYOUTS`.
    """
    if requested is not None:
        return check_choice("layout", requested, LAYOUTS)
    header = " ".join(table.header)
    word_count = len(table.records[0].words)
    value_count = len(table.records[0].values)
    if "metaphor" in header:
        return "metaphors"
    if "compositional" in header or (not header and word_count == 2 and value_count == 3):
        return "compounds"
    if "landmark" in header:
        return "landmarks"
    if word_count == 4 and not header and not table.has_multiword_cells:
        if _has_landmarks(table):
            return "landmarks"
        raise DataError(
            f"{path} has four words per line and no header, which could be two phrases, or a verb, subject, object and "
            "landmark. Specify layout (--layout): pairs or landmarks."
        )
    has_phrase_columns = any(name.startswith(("phrase", "subject", "sentence")) for name in table.header)
    if word_count in (4, 6) and (has_phrase_columns or table.has_multiword_cells or not header):
        return "pairs"
    return None


def _has_landmarks(table: PhraseTable) -> bool:
    """Check whether most phrases of the first three words recur with another fourth, as in disambiguation tests."""
    landmarks_by_phrase = defaultdict(set)
    for record in table.records:
        landmarks_by_phrase[record.words[:3]].add(record.words[3:])
    return 2 * sum(len(landmarks) > 1 for landmarks in landmarks_by_phrase.values()) > len(landmarks_by_phrase)


def read_pairs(path: TestSet, layout: str | None = None, encoding: str = "utf-8") -> dict[str | None, list[RatedPair]]:
    """Read rated pairs of phrases.

    Args:
        path: A delimited file, or a list of `(phrase, phrase, rating)` or `(phrase, phrase, rating, kind)`.
        layout: `"pairs"` for two phrases of two or three words, or `"landmarks"` for a verb, a subject, optionally an
            object, and a landmark verb. By default it is detected.
        encoding: The text encoding.

    Returns:
        For each phrase type, or `None` if the file states none, one pair per individual rating.

    Raises:
        DataError: If the layout is ambiguous, or a row does not fit it.
    """
    pairs_by_kind = defaultdict(list)
    if not is_path(path):
        reject_file_options(layout=layout)
        for kind, pair in map(_parse_listed_pair, read_records(path, ["phrase", "phrase", "rating", "kind"], 1)):
            pairs_by_kind[kind].append(pair)
        return dict(pairs_by_kind)
    table = read_phrase_table(path, encoding)
    layout = detect_layout(table, path, layout)
    for record in table.records:
        if layout == "landmarks" and len(record.words) in (3, 4):
            kind, pair = _parse_landmark_record(record)
        elif layout == "pairs" and len(record.words) in (4, 6):
            kind, pair = _parse_pair_record(record, table.header)
        else:
            raise DataError(
                f"{path}, line {record.line_number}: {' '.join(record.words)!r:.80} is not two phrases of two words "
                "each, or of three. Fix or remove the line."
            )
        pairs_by_kind[kind].append(pair)
    return dict(pairs_by_kind)


def _parse_listed_pair(record: Record) -> tuple[str | None, RatedPair]:
    pair = RatedPair(record.get_words(0), record.get_words(1), record.get_rating(2))
    if len(record.fields) > 3:
        return record.get_text(3), pair
    return "subject_verb_object" if len(pair.first) == len(pair.second) == 3 else None, pair


def _parse_landmark_record(record: PhraseRecord) -> tuple[str | None, RatedPair]:
    verb, subject, *objects, landmark = record.words
    kind = "subject_verb_object" if objects else "subject_verb"
    return kind, RatedPair((subject, verb, *objects), (subject, landmark, *objects), record.values[-1])


def _parse_pair_record(record: PhraseRecord, header: list[str]) -> tuple[str | None, RatedPair]:
    phrase_length = len(record.words) // 2
    first = record.words[:phrase_length]
    second = record.words[phrase_length:]
    kind = "subject_verb_object" if phrase_length == 3 else record.kind
    # Mitchell and Lapata's original file, whose column names are uninformative, has the object first.
    if kind == "verb_object" and "input" in header:
        return kind, RatedPair(first[::-1], second[::-1], record.values[-1])
    return kind, RatedPair(first, second, record.values[-1])


def read_compounds(path: TestSet, encoding: str = "utf-8") -> dict[Words, float]:
    """Read compositionality ratings.

    Args:
        path: A delimited file, with the rating in the last value column, or a list of `(compound, rating)`.
        encoding: The text encoding.

    Returns:
        The mean rating of each compound.

    Raises:
        DataError: If there is no rating, or a row is malformed.
    """
    ratings_by_compound = defaultdict(list)
    if is_path(path):
        for record in read_phrase_table(path, encoding).records:
            ratings_by_compound[record.words].append(record.values[-1])
    else:
        for item in read_records(path, ["compound", "rating"]):
            ratings_by_compound[item.get_words(0)].append(item.get_rating(1))
    return {words: sum(ratings) / len(ratings) for words, ratings in ratings_by_compound.items()}


def read_labels(path: TestSet, encoding: str = "utf-8") -> dict[str, list[LabeledPhrase]]:
    """Read phrases that are labeled as metaphorical or literal.

    Args:
        path: A delimited file, or the directory of the data set of Tsvetkov et al., or a file in it; or a list
            of `(phrase, is_metaphorical)`.
        encoding: The text encoding.

    Returns:
        The phrases of each subset in the directory, or those of a table under the key `"all"`.

    Raises:
        DataError: If there is no labeled phrase, or a row is malformed.
    """
    if not is_path(path):
        return {"all": list(map(_parse_listed_label, read_records(path, ["phrase", "is_metaphorical"])))}
    if is_tsvetkov_path(path):
        return _read_tsvetkov_directory(Path(path) if os.path.isdir(path) else Path(path).parent, encoding)
    phrases = []
    for record in read_phrase_table(path, encoding).records:
        label = record.values[0]
        if label not in (0, 1):
            raise DataError(f"{path}, line {record.line_number}: the label is {label:g}. Use y and n, or 1 and 0.")
        phrases.append(LabeledPhrase(record.words, bool(label)))
    return {"all": phrases}


def _parse_listed_label(record: Record) -> LabeledPhrase:
    if record.fields[1] not in (0, 1):
        raise record.make_error("expected True or False as the label")
    return LabeledPhrase(record.get_words(0), bool(record.fields[1]))


def _read_tsvetkov_directory(directory: Path, encoding: str) -> dict[str, list[LabeledPhrase]]:
    subsets = {}
    for subset, names in _TSVETKOV_FILES.items():
        if not any((directory / name).exists() for name in names):
            continue
        phrase_length = 3 if subset == "subject_verb_object" else 2
        subsets[subset] = [
            LabeledPhrase(words, label)
            for name, label in zip(names, (True, False), strict=True)
            for words in _read_tsvetkov_file(directory / name, phrase_length, encoding)
        ]
    if not subsets:
        raise DataError(
            f"{directory} contains no metaphor sets, such as an_mets.txt beside an_nonmets.txt. Name a file."
        )
    return subsets


def _read_tsvetkov_file(path: Path, phrase_length: int, encoding: str) -> list[tuple[str | None, ...]]:
    phrases = []
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        words = line.split()
        if not words:
            continue
        if len(words) != phrase_length or any(map(NUMBER_PATTERN.fullmatch, words)):
            raise DataError(f"{path}, line {line_number}: expected {phrase_length} words. Fix or remove the line.")
        phrases.append(tuple(None if word.startswith("*") else word for word in words))
    return phrases
