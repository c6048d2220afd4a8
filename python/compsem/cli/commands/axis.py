"""`compsem axis`."""

import re
from typing import Annotated

from typer import Argument, Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.input_files import load_space, read_list_entries
from compsem.cli.options import Json, SpacePath
from compsem.cli.output_files import CSV_OPTION, Writes
from compsem.cli.printing import print_result
from compsem.cli.word_lists import make_word_list_option, parse_word_lists
from compsem.errors import DataError, UsageError
from compsem.storage import file_kinds


def axis(
    space: SpacePath,
    words: Annotated[
        list[str] | None,
        Argument(metavar="WORD|FILE...", help="The words to score.  [default: the words at both ends of the axis]"),
    ] = None,
    *,
    positive_words: Annotated[list[str] | None, make_word_list_option("The words of the positive pole")] = None,
    negative_words: Annotated[list[str] | None, make_word_list_option("The words of the negative pole")] = None,
    paired: Annotated[bool, Option("--paired", help="The two lists are antonym pairs.")] = False,
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="Antonym pairs instead of the two lists, as lines such as rich,poor.")
    ] = None,
    texts: Annotated[
        list[str] | None, Option(metavar="CORPUS", help="Score the documents of this corpus instead of words.")
    ] = None,
    k: Annotated[int, Option("-k", "--k", min=1, help="Words to show at each end, if none are named.")] = 10,
    top: Annotated[int, Option(min=1, help="Search only this many of the most frequent words.")] = 10_000,
    csv: Annotated[str | None, CSV_OPTION, Writes(file_kinds.make_table_kind("(?:word|text),score,low,high\r"))] = None,
    reading_options: ReadingOptions,
    json: Json = False,
) -> None:
    """Score words or texts on a semantic axis, with intervals.

    \b
    Examples:
      compsem axis wiki.space nurse engineer --positive-words man,he,his --negative-words woman,she,her
      compsem axis wiki.space sports.txt --pairs affluence.csv --csv scores.csv
      compsem axis wiki.space --pairs affluence.csv --texts talks.csv --text-column text
    """
    if words and texts:
        raise UsageError("Name words or --texts, not both.")
    if bool(pairs) == bool(positive_words) or bool(positive_words) != bool(negative_words):
        raise UsageError("Define the axis with both --positive-words and --negative-words, or else with --pairs.")
    encoding = reading_options.encoding
    if pairs:
        poles = _read_pairs(pairs, encoding)
    else:
        poles = (parse_word_lists(positive_words, encoding), parse_word_lists(negative_words, encoding))
    semantic_axis = load_space(space, encoding).build_axis(*poles, paired=paired or bool(pairs))
    if texts:
        scores = semantic_axis.estimate_texts(reading_options.open(texts))
    else:
        word_list = parse_word_lists(words, encoding) if words else semantic_axis.find_extreme_words(k, top=top)
        scores = semantic_axis.estimate_words(word_list, on_unknown="nan")
    if csv:
        scores.to_csv(csv)
    result = {
        "positive_words": semantic_axis.positive_words,
        "negative_words": semantic_axis.negative_words,
        "missing_words": semantic_axis.missing_words,
        "scores": scores.rows(),
    }
    rows = [["" if cell is None else cell for cell in score] for score in scores.scores]
    print_result(json, result, [[scores.label_column, *cs.AxisScore._fields[1:]], *rows])


def _read_pairs(path: str, encoding: str) -> tuple[list[str], list[str]]:
    positive_words = []
    negative_words = []
    for entry in read_list_entries(path, encoding):
        cells = re.split(r"[,;\t]", entry) if re.search(r"[,;\t]", entry) else entry.split()
        if len(cells) != 2:
            raise DataError(f"{path}: the line {entry!r:.60} is not a pair. Write two words on a line, as rich,poor.")
        positive_words.append(cells[0].strip(' "'))
        negative_words.append(cells[1].strip(' "'))
    if not positive_words:
        raise DataError(f"{path} has no pairs. Write two words on each line, as rich,poor.")
    return positive_words, negative_words
