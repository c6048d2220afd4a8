"""Printing of results to standard output."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str, *, lines: bool = False) -> str:
    """Escape control characters, so that a corpus cannot send commands to the terminal. `lines` keeps newlines."""

    def escape(match: re.Match[str]) -> str:
        character = match[0]
        return character if lines and character == "\n" else repr(character)[1:-1]

    return _CONTROL_CHARACTERS.sub(escape, text)


def print_json(value: Any) -> None:
    """Print `value` as indented JSON."""
    print(json.dumps(value, indent=2), flush=True)


def _format_cell(cell: object) -> str:
    return f"{cell:.4f}" if isinstance(cell, float) else escape_controls(str(cell))


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns on a terminal, and tab-separated columns into a pipe."""
    table = [list(map(_format_cell, row)) for row in rows]
    if sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        sys.stdout.writelines("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in table)
    else:
        sys.stdout.writelines("\t".join(row) + "\n" for row in table)
    sys.stdout.flush()


def print_records(name: str, records: Sequence[Mapping[str, object]]) -> None:
    """Print a blank line, and a table under a header of the keys of `records`. Each row starts with `name`."""
    print()
    print_rows([[name, *records[0]], *([name, *record.values()] for record in records)])


def print_result(as_json: bool, value: Any, rows: Iterable[Sequence[object]]) -> None:
    """Print `value` as JSON if `as_json` is set, and otherwise print `rows`."""
    if as_json:
        print_json(value)
    else:
        print_rows(rows)


def get_score_name(metric: str) -> str:
    """Return the JSON key of the scores that `metric` gives."""
    return "distance" if metric == "euclidean" else "cosine"


def print_rankings(
    rankings: Mapping[str, Sequence[tuple[str, float]]], as_json: bool = False, score_name: str = "cosine"
) -> None:
    """Print each query's words and scores. With several queries, each row starts with its query."""
    records = {}
    rows = []
    for query, ranking in rankings.items():
        records[query] = [{"word": word, score_name: score} for word, score in ranking]
        prefix = [query] if len(rankings) > 1 else []
        rows += [[*prefix, word, score] for word, score in ranking]
    print_result(as_json, records, rows)
