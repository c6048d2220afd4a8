"""Reading of the options that name a list of stop words, connectors or phrases."""

import os
import re
from collections.abc import Iterable

from compsem.cli.input_files import read_word_list

_PHRASE_COLUMN = "phrase"
_TABLE_HEADER = re.compile(rf'(^|[,;|\t])[ "]*{_PHRASE_COLUMN}[ "]*($|[,;|\t])', re.IGNORECASE)
_MAX_HEADER_LINE = 10
_BINARY_TABLE_SUFFIXES = (".xlsx", ".parquet")


def read_word_list_option(value: str | None, encoding: str) -> Iterable[str] | str | None:
    """Read the file `value`, or return `value` itself if there is no such file and it names a language."""
    from compsem.corpus.languages import find_language_code

    if value is not None and not os.path.isfile(value) and find_language_code(value):
        return value
    return read_word_list(value, encoding)


def read_phrase_list(path: str, encoding: str) -> list[str]:
    """Read the `phrase` column of a table, or else the first cell of each line."""
    from compsem.corpus.readers.sources import read_lines
    from compsem.corpus.readers.table_reader import read_columns

    is_binary = path.lower().endswith(_BINARY_TABLE_SUFFIXES)
    lines = [] if is_binary else read_lines(path, encoding)
    if is_binary or any(map(_TABLE_HEADER.search, lines[:_MAX_HEADER_LINE])):
        cells = read_columns(path, [_PHRASE_COLUMN], encoding=encoding).texts
    else:
        separator = r"[\t,;]" if path.lower().endswith(".csv") else r"\t"
        cells = [re.split(separator, line.strip())[0] for line in lines if not line.startswith("# ")]
    # `write_csv` puts an apostrophe before text that a spreadsheet would evaluate.
    phrases = [re.sub(r"^'(?=[=+@-])", "", cell.strip(' ,;"')) for cell in cells]
    return [phrase for phrase in phrases if phrase]
