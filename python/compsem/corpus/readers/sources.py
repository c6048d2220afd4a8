"""Discovery of the files at the paths that a user provides."""

import codecs
import errno
import glob
import operator
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.errors import DataError, MissingFileError, StrPath, UsageError, translate_os_errors
from compsem.storage.work_directory import WorkDirectory

COMPRESSION_SUFFIXES = (".gz", ".zst", ".zstd", ".bz2", ".xz")
_COMPRESSION_RATIO = 3
# Written by file managers, and by Spark and Dask beside the parts of a data set.
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "_metadata", "_common_metadata", "_success", "_temporary"}
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".rmd", ".qmd")
_ASSET_NAME = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|mp4|webm|woff2?|ttf|s?css|js|ya?ml|toml)$", re.IGNORECASE
)
_HIDDEN_PREFIXES = (".", "~$", "_started_", "_committed_")
_MAX_PATH_LENGTH = 4096
_STREAM_CHUNK_BYTES = 1 << 20
_WHATWG_LABELS = {
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "mac-roman": "macintosh",
    "cp932": "ms932",
    "cp949": "euc-kr",
}


def resolve_encoding(encoding: str) -> str:
    """Find the core's name for an encoding.

    Args:
        encoding: A WHATWG label or a Python codec name.

    Returns:
        The canonical WHATWG name.

    Raises:
        UsageError: If the encoding is not supported.
    """
    labels = [encoding]
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        pass
    else:
        labels += [codec, codec.replace("_", "-"), codec.replace("-", "", 2).removesuffix("sig")]
        labels.append(_WHATWG_LABELS.get(codec, codec))
    for label in labels:
        if name := _core.get_encoding_name(label):
            return name
    raise UsageError(f"The encoding {encoding!r} is not supported. Use one such as 'utf-8', 'cp1252' or 'shift_jis'.")


@dataclass(frozen=True)
class ReadOptions:
    """Options that apply to every file of a corpus. The core reads the fields by name.

    Attributes:
        encoding: A result of `resolve_encoding`.
        skip_invalid: Whether invalid records are dropped and reported.
        quoting: Whether a double quote encloses a cell of a delimited file.
        lemmas: In CoNLL-U, whether to read lemmas in place of word forms.
        tags: In CoNLL-U, whether to append each word's universal tag.
        dependencies: In CoNLL-U, whether each word is followed by its dependency contexts.
        inverse: Whether a word's head is one of those contexts.
        collapse: Whether prepositions are merged into dependency relations.
        phrase_mask: In CoNLL-U, a bit for each of `_core.PHRASE_KINDS` to mark.
        max_window_bytes: The memory that a decompressor may use, or `None` for no limit.
    """

    encoding: str = "UTF-8"
    skip_invalid: bool = False
    quoting: bool = True
    lemmas: bool = False
    tags: bool = False
    dependencies: bool = False
    inverse: bool = False
    collapse: bool = False
    phrase_mask: int = 0
    max_window_bytes: int | None = None


class Archive(Protocol):
    """An archive whose files exist in `directory` as long as this object does."""

    @property
    def path(self) -> str:
        """The absolute path of the archive."""

    @property
    def directory(self) -> str:
        """The directory of the extracted files."""


class ArchiveMember(NamedTuple):
    """The origin of an extracted file: its archive, and its relative path there."""

    archive: Archive
    path: str


class Source(NamedTuple):
    """One file of a corpus. The core reads the fields by name.

    Attributes:
        path: The absolute path.
        name: The file's name in messages.
        format: One of `formats.FORMATS`, or `"markup"` for XML or HTML that is told apart by its content.
        unit: What one document of a plain or parsed file is. `"automatic"` is a paragraph in a hard-wrapped file,
            and otherwise a line or sentence.
        text_column: The text column of a table, or the element of a markup record that holds the text.
        selected_lines: The `TableRecords.lines` of the selected records. `None` is all.
        record_element: The element of a markup file that is one record.
        detects_format: Whether content that contradicts `format` is recognized, such as markup in a text file.
        member: The origin of a file that was extracted from an archive.
        spool: The directory that holds the copy of a stream. This reference keeps it from being removed.
    """

    path: str
    name: str
    format: str = "text"
    unit: str = "automatic"
    text_column: str = ""
    selected_lines: NDArray[np.uint64] | None = None
    record_element: str = ""
    detects_format: bool = True
    member: ArchiveMember | None = None
    spool: WorkDirectory | None = None

    def __reduce__(self) -> tuple[Callable[..., "Source"], tuple[object, ...]]:
        return _restore_source, self[:-1]  # the spool stays with the process that owns it

    @property
    def is_extracted(self) -> bool:
        """Whether the file comes from an archive. It is then decompressed already."""
        return self.member is not None

    @property
    def suffix(self) -> str:
        """The lower-case suffix, before any compression suffix."""
        return os.path.splitext(remove_compression_suffix(self.name.lower()))[1]

    @property
    def logical_path(self) -> str:
        """The absolute path that identifies the file to the user. That of a member continues its archive's path."""
        return self.path if self.member is None else self.member.archive.path + os.sep + self.member.path

    @property
    def input_path(self) -> str:
        """The absolute path of the file, or of its archive."""
        return self.path if self.member is None else self.member.archive.path

    @property
    def text_size(self) -> int:
        """An estimate of the uncompressed text, in bytes."""
        with translate_os_errors(self.name):
            file_size = os.path.getsize(self.path)
        is_compressed = self.name.lower().endswith(COMPRESSION_SUFFIXES) and not self.is_extracted
        return file_size * _COMPRESSION_RATIO if is_compressed or self.format == "parquet" else file_size


def _restore_source(*fields: Any) -> Source:
    source = Source(*fields)
    if source.member is None:
        return source
    return source._replace(path=os.path.join(source.member.archive.directory, os.path.basename(source.path)))


def find_sources(paths: Sequence[StrPath]) -> tuple[list[Source], int]:
    """Find the files at some paths. Standard input and pipes are consumed and copied to temporary files.

    Args:
        paths: Files, directories, glob patterns, or `"-"` for standard input.

    Returns:
        The files in order, with each directory sorted by name, and the number of hidden entries that were ignored.

    Raises:
        MissingFileError: If a path matches nothing.
        DataError: If a directory contains a broken link or a special file.
    """
    sources: list[Source] = []
    hidden_paths: list[str] = []
    for path in [os.fspath(path) for path in paths]:
        if path == "-":
            sources.append(spool_to_file(_iter_chunks(sys.stdin.buffer), "standard input"))
            continue
        for match in _expand_pattern(os.path.expanduser(path)):
            with translate_os_errors(match):
                if os.path.isdir(match):
                    files = list(_walk_directory(match, os.path.abspath(match), hidden_paths, set()))
                    sources += _remove_markdown_assets(files, hidden_paths)
                elif os.path.isfile(match):
                    sources.append(Source(os.path.abspath(match), format_path(match)))
                else:
                    with open(match, "rb") as stream:
                        sources.append(spool_to_file(_iter_chunks(stream), format_path(match)))
    return sources, len(hidden_paths)


def is_hidden(file_name: str) -> bool:
    """Return whether a directory entry is a hidden file or a system file."""
    return file_name.startswith(_HIDDEN_PREFIXES) or file_name.lower() in _SYSTEM_FILES


def remove_compression_suffix(path: str) -> str:
    """Return `path` without a final suffix such as `.gz`."""
    return path.rpartition(".")[0] if path.lower().endswith(COMPRESSION_SUFFIXES) else path


def format_path(path: str) -> str:
    """Return `path` as valid Unicode, which a file name need not be."""
    return path if path.isascii() else path.encode("utf-8", "replace").decode()


def _expand_pattern(pattern: str) -> list[str]:
    if os.path.lexists(pattern):
        return [pattern]
    if len(pattern) < _MAX_PATH_LENGTH and (matches := sorted(glob.glob(pattern, recursive=True))):
        return matches
    remedy = "For text in memory, use Corpus.from_texts." if pattern.count(" ") > 1 else "Check the path."
    raise MissingFileError(errno.ENOENT, f"{pattern:.200}: No such file or directory. {remedy}")


def _remove_markdown_assets(files: list[Source], hidden_paths: list[str]) -> list[Source]:
    """If any of a directory's `files` is Markdown, move its images and site configuration to `hidden_paths`."""
    if not any(file.path.lower().endswith(MARKDOWN_SUFFIXES) for file in files):
        return files
    hidden_paths += [file.path for file in files if _ASSET_NAME.search(file.path)]
    return [file for file in files if not _ASSET_NAME.search(file.path)]


def _walk_directory(directory: str, absolute_path: str, hidden_paths: list[str], visited: set[str]) -> Iterator[Source]:
    real_path = os.path.realpath(directory)
    if real_path in visited:  # a symbolic link back into the tree
        return
    visited.add(real_path)
    with translate_os_errors(directory):
        entries = sorted(os.scandir(directory), key=operator.attrgetter("name"))
    for entry in entries:
        entry_path = absolute_path + os.sep + entry.name
        if is_hidden(entry.name):
            hidden_paths.append(entry.path)
        elif entry.is_dir():
            yield from _walk_directory(entry.path, entry_path, hidden_paths, visited)
        elif entry.is_file():
            yield Source(entry_path, format_path(entry.path))
        else:
            raise DataError(f"{entry.path} is a broken link or a special file. Move it out of the directory.")


def _iter_chunks(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_STREAM_CHUNK_BYTES), b"")


def spool_to_file(chunks: Iterable[bytes], name: str) -> Source:
    """Copy a stream to a temporary file, so that it can be read again.

    Args:
        chunks: The content.
        name: The stream's name in messages.

    Returns:
        The file, which exists as long as the result does.
    """
    work_directory = WorkDirectory(None, "stream")
    path = work_directory.path / "text"
    with translate_os_errors(path), open(path, "wb") as file:
        file.writelines(chunks)
    return Source(str(path), name, spool=work_directory)


def read_lines(path: StrPath, encoding: str = "utf-8") -> list[str]:
    """Read a small file, decompressed and decoded as a corpus would be.

    Args:
        path: The file.
        encoding: Its encoding, unless it has a byte order mark.

    Returns:
        The lines without their terminators. A final line break gives an empty last line.

    Raises:
        FileError: If the file cannot be read.
        DataError: If it is binary, not valid in its encoding, or larger than 256 MB.
    """
    return _core.read_text(path, format_path(os.fspath(path)), resolve_encoding(encoding)).split("\n")
