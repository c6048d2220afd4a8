"""Exceptions. Each derives from `CompsemError` and from the built-in that a caller would expect."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

StrPath = str | os.PathLike[str]


class CompsemError(Exception):
    """The base of every error that compsem raises."""


class DataError(CompsemError, ValueError):
    """Input is malformed, or insufficient for the requested computation."""


class UsageError(CompsemError, ValueError):
    """An argument is out of range, or incompatible with another argument."""


class UnknownWordError(CompsemError, KeyError):
    """A word is not in the vocabulary."""

    def __str__(self) -> str:
        # KeyError would show the message in quotes.
        return str(self.args[0])


class FileError(CompsemError, OSError):
    """A file cannot be read or written."""

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class MissingFileError(FileError, FileNotFoundError):
    """A path does not exist."""


class MemoryBudgetError(CompsemError, MemoryError):
    """The job cannot fit in the memory allowed. The message gives the size needed."""


class MissingExtraError(CompsemError, ImportError):
    """An optional dependency is not installed. The message gives the command."""


class ClusterError(CompsemError, RuntimeError):
    """A Dask cluster cannot be reached or used."""


class TokenLimitExceeded(CompsemError):
    """Internal: the token stream exceeded the memory budget, so the job restarts on disk."""


class LexiconLimitExceeded(CompsemError):
    """Internal: the lexicon exceeded the memory budget. The arguments are its word count and size in bytes."""


_REMEDIES: dict[int | None, str] = {
    errno.ENOENT: "Check the path.",
    errno.EACCES: "Check its permissions.",
    errno.ENOSPC: "Free some space, or put the output and work_dir (--work-dir) on another disk.",
    errno.EISDIR: "Name a file.",
}


def make_file_error(path: StrPath, cause: OSError) -> FileError:
    """Convert an `OSError` on `path` to a `FileError` whose message gives a remedy."""
    error_class = MissingFileError if isinstance(cause, FileNotFoundError) else FileError
    message = f"{os.fspath(path)}: {cause.strerror or cause}. {_REMEDIES.get(cause.errno, '')}"
    return error_class(cause.errno, message.strip())


@contextmanager
def translate_os_errors(path: StrPath) -> Iterator[None]:
    """Raise any `OSError` of the block as a `FileError` that names `path`."""
    try:
        yield
    except CompsemError:
        raise
    except OSError as cause:
        raise make_file_error(path, cause) from None
