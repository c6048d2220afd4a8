"""Statistics of what a job read and dropped."""

import logging
import re
from dataclasses import asdict, dataclass, fields, replace
from pathlib import PureWindowsPath
from typing import Any

logger = logging.getLogger("compsem")

_MAX_PROBLEMS = 10
_LOCATED_PROBLEM = re.compile(r"(.*?)(, line \d+(?: \(byte offset \d+\))?): (.*)", re.DOTALL)
# A reader's message may quote the record, so it is replaced by the first fixed cause whose pattern it matches.
_CAUSES = {
    r"\bfilename_pattern\b": "the name does not match filename_pattern",
    r"\bXML\b": "malformed XML",
    r"\bsentence\b": "malformed CoNLL-U sentence",
    r"\bJSON object": "not a valid JSON object",
    r"\bfield\b": "the text field is missing or invalid",
    r"\bNUL\b": "the text holds a NUL byte",
    r"\bbinary file": "binary file",
    r"\bencoding\b": "the text is not valid in its encoding",
    r"\bquote\b": "unclosed quote",
    r"\bcells\b": "the row has the wrong number of cells",
}
_DEFAULT_CAUSE = "invalid record"


class _RedactedProblem(str):
    """A problem without private details. The reader's full `message` is for the log, and is never serialized."""

    message: str

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def _redact_problem(message: str) -> _RedactedProblem:
    """Reduce a reader's message to a file name, a position and a fixed cause."""
    if isinstance(message, _RedactedProblem):
        return message
    if match := _LOCATED_PROBLEM.fullmatch(message):
        file_name, position, description = match.groups()
    else:
        file_name, _, description = message.rpartition(": ")
        position = ""
    path = PureWindowsPath(file_name)  # splits at both kinds of separator
    if path.root or ".." in path.parts:
        file_name = path.name
    # Quoted text comes from the record, and must not select the cause.
    description = re.sub(r'"(\\.|[^"\\])*"', "", description)
    cause = next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, description)), _DEFAULT_CAUSE)
    problem = _RedactedProblem(f"{file_name}{position}: {cause}")
    problem.message = message
    return problem


@dataclass(frozen=True)
class Summary:
    """Statistics of what a job read. Every token is out of the vocabulary, subsampled, or counted.

    The field names are keys in saved files.

    Attributes:
        unit: What one document is: a line, sentence, paragraph, document, file, row or text.
        files: Number of files read.
        hidden_files: Number of hidden directory entries, and of assets beside Markdown files, that were ignored.
        documents: Number of documents, including empty ones.
        empty_documents: Number of documents without tokens.
        tokens: Number of tokens read.
        types: Number of distinct words, before any was dropped.
        out_of_vocabulary: Number of tokens of rare, unlisted and stop words, and of dropped numbers.
        subsampled: Number of tokens that subsampling dropped.
        urls: Number of URLs that were dropped. They are not tokens.
        emails: Number of e-mail addresses that were dropped. They are not tokens.
        skipped: Number of invalid records and files that `on_error="skip"` dropped.
        problems: File, line and cause of the first ten. They hold no absolute path and no text of a record.
        unwrapped_files: Number of hard-wrapped files, whose lines were joined into paragraphs.
    """

    unit: str = ""
    files: int = 0
    hidden_files: int = 0
    documents: int = 0
    empty_documents: int = 0
    tokens: int = 0
    types: int = 0
    out_of_vocabulary: int = 0
    subsampled: int = 0
    skipped: int = 0
    problems: tuple[str, ...] = ()
    urls: int = 0
    emails: int = 0
    unwrapped_files: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "problems", tuple(map(_redact_problem, self.problems[:_MAX_PROBLEMS])))

    @property
    def mean_length(self) -> float:
        """The mean number of tokens in a non-empty document."""
        return self.tokens / max(self.documents - self.empty_documents, 1)

    def __add__(self, other: "Summary") -> "Summary":
        """Return the totals of two corpora. `types` is not additive, so it is 0 until the caller sets it."""
        totals = {field.name: getattr(self, field.name) + getattr(other, field.name) for field in fields(self)}
        return replace(Summary(**totals), unit=self.unit or other.unit, types=0)

    def warn_of_skipped(self) -> None:
        """Log the readers' full messages, if any record was skipped."""
        if self.skipped:
            messages = "".join(f"\n  {getattr(problem, 'message', problem)}" for problem in self.problems)
            logger.warning("Skipped %d bad records or files:%s", self.skipped, messages)

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dictionary that JSON can represent."""
        return asdict(self)
