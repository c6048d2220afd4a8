"""Metadata in file names, described by a pattern such as `"{country}_{year}.txt"`."""

import os
import re
import unicodedata
from collections.abc import Sequence

from compsem.corpus.metadata import Table
from compsem.corpus.readers.sources import format_path, remove_compression_suffix
from compsem.errors import DataError, UsageError

_PLACEHOLDER = re.compile(r"\{(?P<name>[^{}:]*)(?::(?P<constraint>(?:[^{}]|\{[\d,]+\})*))?\}|\*")
_INTEGER_CONSTRAINT = re.compile(r"0?(\d*)d")
_NUMBER_OR_DATE = re.compile(r"[0-9]+([-.][0-9]+)*")
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")
_EXAMPLE = '"{country}_{year}.txt"'


class FilenamePattern:
    """A pattern that matches the last components of a path.

    Args:
        pattern: Literal text with placeholders. `{name}` is a field, `{name:d}` and `{name:4d}` a field of digits,
            `{name:REGEX}` a field that matches a regular expression, and `*` or `{}` text that is ignored.
            Letter case is ignored in the literal text. The file's suffix is optional.

    Attributes:
        pattern: The argument.
        fields: The distinct field names, in order.

    Raises:
        UsageError: If `pattern` has no field, an unmatched brace or an invalid regular expression.

    Examples:
        >>> FilenamePattern("{city}_{year}.txt").parse("/texts/new_york_1990.txt.gz")
        {'city': 'new_york', 'year': '1990'}
    """

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise UsageError(f"filename_pattern must be a string such as {_EXAMPLE}, not {type(pattern).__name__}.")
        self.pattern = pattern
        template = unicodedata.normalize("NFC", pattern)
        placeholders = [match for match in _PLACEHOLDER.finditer(template) if match["name"]]
        self.fields = list(dict.fromkeys(match["name"] for match in placeholders))
        if not self.fields or re.search(r"[{}]", _PLACEHOLDER.sub("", template)):
            raise UsageError(f"filename_pattern is {pattern!r}, expected field names in braces, as in {_EXAMPLE}.")
        self._integer_fields = {
            match["name"] for match in placeholders if _INTEGER_CONSTRAINT.fullmatch(match["constraint"] or "")
        }
        suffix = _SUFFIX.search(remove_compression_suffix(template))
        self._suffix = suffix[0].lower() if suffix else ""
        try:
            self._expressions = [self._compile(template, quantifier) for quantifier in ("+", "+?")]
        except re.error as error:
            raise UsageError(f"filename_pattern {pattern!r} has an invalid regular expression: {error.msg}.") from None

    def _compile(self, template: str, quantifier: str) -> re.Pattern[str]:
        def escape_literal(text: str) -> str:
            return "(?i:" + re.escape(text.replace("\\", "/")) + ")"

        expression = "(?:^|/)"
        literal_start = 0
        defined_fields = set()
        for match in _PLACEHOLDER.finditer(template):
            expression += escape_literal(template[literal_start : match.start()])
            literal_start = match.end()
            name = match["name"]
            if not name:
                expression += "[^/]*?"
            elif name in defined_fields:
                expression += f"(?P=field{self.fields.index(name)})"
            else:
                constraint = match["constraint"] or f"[^/]{quantifier}"
                if digits := _INTEGER_CONSTRAINT.fullmatch(constraint):
                    constraint = f"[0-9]{{{digits[1]}}}" if digits[1] else f"[0-9]{quantifier}"
                expression += f"(?P<field{self.fields.index(name)}>{constraint})"
                defined_fields.add(name)
        return re.compile(expression + escape_literal(template[literal_start:]) + r"\Z")

    def accepts_suffix(self, path: str) -> bool:
        """Return whether `path` has the suffix that the pattern ends with, if it ends with one."""
        return remove_compression_suffix(path).lower().endswith(self._suffix)

    def parse(self, path: str) -> dict[str, str] | None:
        """Extract the fields from a path.

        Args:
            path: The file's path.

        Returns:
            The text of each field, or `None` if the path does not match. If a field can contain the separator,
            the division with the most numeric fields is used.

        Raises:
            DataError: If two divisions are equally plausible.
        """
        full_path = unicodedata.normalize("NFC", format_path(path)).replace(os.sep, "/")
        uncompressed_path = remove_compression_suffix(full_path)
        candidates = [uncompressed_path, full_path]
        if not self._suffix:
            candidates.insert(0, _SUFFIX.sub("", uncompressed_path))
        for candidate in candidates:
            matches = [match for expression in self._expressions if (match := expression.search(candidate))]
            if matches:
                return self._select_division(matches, os.path.basename(full_path))
        return None

    def _select_division(self, matches: Sequence[re.Match[str]], file_name: str) -> dict[str, str]:
        def count_numeric_fields(division: dict[str, str]) -> int:
            return sum(_NUMBER_OR_DATE.fullmatch(text) is not None for text in division.values())

        greedy, lazy = ({name: match[f"field{index}"] for index, name in enumerate(self.fields)} for match in matches)
        if greedy == lazy:
            return greedy
        if count_numeric_fields(greedy) == count_numeric_fields(lazy):
            raise DataError(
                f"{file_name}: filename_pattern {self.pattern!r} is ambiguous: it gives {lazy} or {greedy}. "
                f"Constrain a field, as in {{{self.fields[0]}:[^_]+}} or {{year:4d}}."
            )
        return max(greedy, lazy, key=count_numeric_fields)

    def build_table(self, rows: Sequence[dict[str, str]]) -> Table:
        """Return a column for each field of `rows`, which are results of `parse`. `01` is the number 1."""
        table = {name: [row[name] for row in rows] for name in self.fields}
        for name, cells in table.items():
            if name in self._integer_fields or all(re.fullmatch(r"[0-9]{1,2}|[1-9][0-9]+", cell) for cell in cells):
                table[name] = [cell.lstrip("0") or "0" for cell in cells]
        return table
