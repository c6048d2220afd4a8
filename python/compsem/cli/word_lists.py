"""Options that take a list of words, either inline or as a file."""

import os
import re
from typing import Any

from typer import Option

from compsem.cli.input_files import read_list_entries


def make_word_list_option(description: str) -> Any:
    """Declare an option whose values `parse_word_lists` reads."""
    return Option(metavar="WORDS|FILE", help=f"{description}: separated by commas, or a file with one on each line.")


def parse_word_lists(values: list[str] | None, encoding: str) -> list[str]:
    """Concatenate the words of `values`. A value is a file if one exists and its name has a suffix or a directory."""
    words: list[str] = []
    for value in values or []:
        if ("." in value or os.sep in value) and os.path.exists(value):
            entries = [entry for entry in read_list_entries(value, encoding) if not entry.startswith("# ")]
        else:
            entries = [value]
        for entry in entries:
            words += filter(None, (word.strip(' "') for word in re.split(r"[,;\t]", entry)))
    return words
