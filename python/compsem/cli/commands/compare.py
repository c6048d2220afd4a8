"""The `compare` command."""

import logging
import os
import re
from typing import Annotated

from typer import Argument, Option

import compsem as cs
from compsem import _core
from compsem.cli.comparison_options import ComparisonOptions, is_saved_comparison
from compsem.cli.comparison_tables import TABLE_NAMES, build_table, print_shifts
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.input_files import load_space, read_word_list
from compsem.cli.options import Json
from compsem.cli.output_files import CSV_OPTION, OUTPUT_OPTION, Html, Writes
from compsem.cli.printing import escape_controls, print_json, print_result, print_rows
from compsem.errors import UnknownWordError, UsageError
from compsem.runtime.validation import check_choice
from compsem.storage import file_kinds, serialization

logger = logging.getLogger("compsem")

_VECTOR_LINE_PATTERN = r"\S+(?:\s+-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?){2,}\s*"
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".pq", ".xlsx")
_CSV_HEADERS = ("word,score", "word,cosine", "word,group,(?:reference|frequency|rank|document|score),")
_MAX_UNSHARED_WORDS = 5


def compare(
    inputs: Annotated[
        list[str], Argument(metavar="CORPUS...", help="One corpus with --by, several corpora, or a saved comparison.")
    ],
    *,
    comparison_options: ComparisonOptions,
    k: Annotated[int, Option("-k", "--k", min=1, help="Words to show.")] = 20,
    word: Annotated[
        list[str] | None,
        Option(metavar="WORD", help="Show this word's contexts, lines, and neighbors with their stability."),
    ] = None,
    table: Annotated[
        str,
        Option(
            metavar="NAME",
            help=f"The table to print and to write with --csv: {', '.join(TABLE_NAMES)}. "
            "Those after new-words describe each --word, or else the first -k words.",
        ),
    ] = "shifts",
    align: Annotated[bool, Option("--align", help="The inputs are two spaces, to be aligned by a rotation.")] = False,
    anchors: Annotated[str | None, Option(metavar="FILE", help="The words to align on.  [default: all shared]")] = None,
    output: Annotated[str | None, OUTPUT_OPTION, Writes(file_kinds.COMPARISON)] = None,
    html: Html = None,
    csv: Annotated[str | None, CSV_OPTION, Writes(file_kinds.make_table_kind(*_CSV_HEADERS))] = None,
    corpus_options: CorpusOptions,
    json: Json = False,
) -> None:
    """Rank the words whose use differs most between groups, with intervals and significance.

    \b
    Examples:
      compsem compare talks.csv --text-column text --by party --cluster speaker --controls year --html parties.html
      compsem compare talks.xlsx --text-column text --by party --words "human rights,terroris*" --table contrasts
      compsem compare speeches/ --documents file --metadata speeches.csv --by year --bins 50 -o periods.comparison
      compsem compare periods.comparison --word nation --table trajectories --csv nation.csv
      compsem compare old/ new/ --documents file --csv shifts.csv
      compsem compare old.vec new.vec --align
    """
    if align or anchors:
        if html or word or output or table != "shifts" or comparison_options.by or comparison_options.words:
            raise UsageError(
                "--html, --word, --words, --table, -o and --by need corpora, and have no effect with --align. "
                "Remove them."
            )
        _align_spaces(inputs, anchors, corpus_options.encoding, k, csv, json)
        return
    is_saved = is_saved_comparison(inputs)
    if not is_saved and any(map(_is_vector_file, inputs[:2])):
        raise UsageError("Spaces that were built separately have different coordinates. Add --align to compare them.")
    if comparison_options.has_axis != (check_choice("--table", table, TABLE_NAMES) == "axis"):
        raise UsageError("--table axis and the options --positive-words and --negative-words need each other.")

    comparison = comparison_options.open_comparison(inputs, corpus_options)
    logger.info("%s", comparison.verdict)
    labels, errors = _find_labels(comparison, word or [])
    if output:
        comparison.save(output, words=labels)
    if html:
        comparison.to_html(html, words=labels)
    if csv and table == "shifts":
        comparison.to_csv(csv)
    # An unknown word is a warning, or an error if no requested word is known.
    for error in errors if labels else errors[1:]:
        logger.warning("%s", error)
    if errors and not labels:
        raise errors[0]

    if table == "shifts":
        print_shifts(comparison, labels, k, json, with_stability=not is_saved)
        return
    labels = labels or [shift.word for shift in comparison.shifts[:k]]
    axis = comparison_options.build_axis(comparison, corpus_options.encoding) if table == "axis" else None
    result = build_table(comparison, table, labels, axis)
    if csv:
        result.to_csv(csv)
    cells = (["" if cell is None else cell for cell in record] for record in result)
    print_result(json, result.rows(), [result.columns, *cells])


def _find_labels(comparison: "cs.Comparison", words: list[str]) -> tuple[list[str], list[UnknownWordError]]:
    """Return the labels of those `words` that the comparison knows, and an error for each other one."""
    labels = []
    errors = []
    for word in words:
        try:
            labels.append(comparison.find_label(word))
        except UnknownWordError as error:
            errors.append(error)
    return list(dict.fromkeys(labels)), errors


def _is_vector_file(path: str) -> bool:
    from compsem.corpus.readers.sources import ReadOptions

    if not os.path.isfile(path) or path.lower().endswith(_TABLE_SUFFIXES):
        return False
    if serialization.is_saved_file(path) or path.lower().endswith((".bin", ".vec")):
        return True
    # The first line can be a header.
    lines = _core.read_head(path, path, ReadOptions("windows-1252")).splitlines()[1:3]
    return len(lines) == 2 and all(re.fullmatch(_VECTOR_LINE_PATTERN, line) for line in lines)


def _align_spaces(
    inputs: list[str], anchors: str | None, encoding: str, k: int, csv_path: str | None, as_json: bool
) -> None:
    if len(inputs) != 2:
        raise UsageError(f"--align takes two spaces or vector files, not {len(inputs)}.")
    first, second = (load_space(path, encoding) for path in inputs)
    alignment = cs.align(first, second, read_word_list(anchors, encoding))
    if csv_path:
        alignment.to_csv(csv_path)
    if as_json:
        print_json({"anchors": alignment.anchors, "cosines": alignment.cosines, "unshared": alignment.unshared})
        return

    from compsem.analysis.comparison.labels import shorten_paths

    print_rows([("word", "cosine"), *list(alignment.cosines.items())[:k]])
    for label, words in zip(shorten_paths(inputs), alignment.unshared, strict=True):
        if not words:
            continue
        message = f"Only in {label}: {', '.join(words[:_MAX_UNSHARED_WORDS])}"
        if len(words) > _MAX_UNSHARED_WORDS:
            message += f" and {len(words) - _MAX_UNSHARED_WORDS:,} more"
        print(escape_controls(message))
