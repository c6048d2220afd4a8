"""Reading of `--aliases`."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from compsem.errors import DataError, UsageError

_SEPARATOR = re.compile(r"[=:,;\t]")
_HEADER_CELLS = ("name", "character", "person")


def _parse_json(text: str, source: str) -> Iterator[tuple[str, Any]]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{source} is not valid JSON: {error}.") from None
    if not isinstance(entries, dict):
        raise DataError(f'{source} must be a JSON object such as {{"Louisa": ["Mrs. Bounderby"]}}.')
    for name, other_names in entries.items():
        yield name, other_names if isinstance(other_names, list) else [other_names]


def _parse_lines(lines: list[str]) -> list[tuple[str, list[str]]]:
    entries: list[tuple[str, list[str]]] = []
    for line in lines:
        cells = [name for cell in _SEPARATOR.split(line) if (name := cell.strip().strip('"').strip())]
        if not cells or cells[0].startswith("#") or line.startswith("sep="):
            continue
        if cells[0].lower() not in _HEADER_CELLS:
            entries.append((cells[0], cells[1:]))
        elif not any(other_names for _, other_names in entries):
            entries.clear()  # the lines above a header are its title
    return entries


def read_aliases(values: list[str] | None, encoding: str) -> dict[str, list[str]] | None:
    """Combine the values of `--aliases`.

    Args:
        values: Each is a file or its content: a JSON object, or lines that list a person's name and then the aliases.
        encoding: The encoding of files without a byte order mark.

    Returns:
        The other names of each person, or `None` without values.

    Raises:
        DataError: If JSON is malformed, or a file lists no name.
        UsageError: If a value is neither a file nor a declaration.
    """
    from compsem.corpus.readers.sources import read_lines

    if not values:
        return None
    aliases: dict[str, list[str]] = defaultdict(list)
    for value in values:
        is_file = os.path.exists(value)
        if not is_file and "=" not in value and not value.lstrip().startswith("{"):
            raise UsageError(f"--aliases {value!r:.80} is not a file. Give one, or NAME=ALIAS,ALIAS.")
        lines = read_lines(value, encoding) if is_file else [value]
        text = "\n".join(lines).strip()
        source = value if is_file else "--aliases"
        entries = list(_parse_json(text, source) if text.startswith(("{", "[")) else _parse_lines(lines))
        if not entries:
            raise DataError(f"{source} lists no name. Write a line such as: Louisa, Mrs. Bounderby")
        for name, other_names in entries:
            aliases[name] += other_names
    return dict(aliases)
