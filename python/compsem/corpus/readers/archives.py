"""ZIP and tar archives, which are extracted to a temporary directory and then read like a directory."""

import logging
import os
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from compsem import _core
from compsem.corpus.readers.sources import ArchiveMember, Source, is_hidden
from compsem.errors import DataError, translate_os_errors
from compsem.runtime.execution import start_execution
from compsem.runtime.resources import ResourceLimits
from compsem.storage.work_directory import WorkDirectory

logger = logging.getLogger("compsem")

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst")
_HEADER_BYTES = 512


class ExtractedArchive:
    """The extracted files of an archive, which exist as long as this object does in the process that extracted them.

    An unpickled copy reads the same files if they still exist, and otherwise extracts the archive again.

    Attributes:
        file: The archive.
        directory: The directory of the extracted files, which are named by numbers.
        members: The path in the archive of each member, and its number, or `None` for a symbolic link.
            It is `None` if the file is not an archive.
    """

    def __init__(self, file: Source, directory: str | None = None) -> None:
        self.file = file
        self.members: list[tuple[str, int | None]] | None = None
        if directory is not None:
            self.directory = directory
            return
        self._work_directory = WorkDirectory(None, "archive")
        with translate_os_errors(self._work_directory.path):
            # The name is unique, so an existing directory of that name is never that of another archive.
            self.directory = tempfile.mkdtemp(dir=self._work_directory.path)
        max_window_bytes = ResourceLimits.from_arguments(1, None).get_available_bytes()
        try:
            with start_execution(1, "Unpacking", unit="bytes") as execution:
                self.members = _core.extract_archive(execution, file.path, file.name, self.directory, max_window_bytes)
        except BaseException:
            self._work_directory.close()
            raise

    @property
    def path(self) -> str:
        """The absolute path of the archive."""
        return self.file.path

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[object, ...]]:
        return _restore_archive, (self.file, self.directory)


# The archives that this process has extracted, by path, size and modification time.
_extracted_archives: "weakref.WeakValueDictionary[tuple[str, int, int], ExtractedArchive]" = (
    weakref.WeakValueDictionary()
)


def _extract_archive(file: Source, existing_directory: str | None = None) -> ExtractedArchive:
    with translate_os_errors(file.name):
        status = os.stat(file.path)
    key = (file.path, status.st_size, status.st_mtime_ns)
    archive = _extracted_archives.get(key)
    if archive is None or not os.path.isdir(archive.directory):
        archive = ExtractedArchive(file, existing_directory)
        if existing_directory is None:
            _extracted_archives[key] = archive
    return archive


def _restore_archive(file: Source, directory: str) -> ExtractedArchive:
    return _extract_archive(file, directory if os.path.isdir(directory) else None)


def _list_members(file: Source, archive: ExtractedArchive) -> tuple[list[Source], int]:
    """Return the visible files of an archive in the order of a directory, and the number of other members."""
    members = archive.members or []
    # As in tar, a later member replaces an earlier one of the same path.
    numbers = {
        tuple(part for part in PurePosixPath(path).parts if part.strip("./")): number for path, number in members
    }
    sources = []
    for parts, number in sorted(numbers.items()):
        if number is not None and parts and not any(map(is_hidden, parts)):
            member = ArchiveMember(archive, os.path.join(*parts))
            path = os.path.join(archive.directory, str(number))
            sources.append(Source(path, "/".join([file.name, *parts]), member=member))
    return sources, len(numbers) - len(sources)


def _may_be_archive(file: Source, inspects_content: bool) -> bool:
    if file.name.endswith(".txt"):
        return False  # the common case, of which there may be a million
    if file.suffix or not inspects_content:
        return file.suffix in _ARCHIVE_SUFFIXES
    with translate_os_errors(file.name), open(file.path, "rb") as stream:
        head = stream.read(_HEADER_BYTES).decode(errors="replace")
    return "\0" in head or "\ufffd" in head


def _is_unpacked(members: Sequence[Source], other_files: Sequence[Source]) -> bool:
    """Check whether each of `members` has the name and size of one of `other_files`."""
    paths_by_name: dict[str, list[str]] = {}
    for file in other_files:
        paths_by_name.setdefault(os.path.basename(file.name), []).append(file.path)
    return bool(members) and all(
        os.path.getsize(member.path) in map(os.path.getsize, paths_by_name.get(os.path.basename(member.name), ()))
        for member in members
    )


def expand_archives(files: Sequence[Source]) -> tuple[list[Source], int]:
    """Replace each archive by its files. An archive whose files are all in the list already is left out.

    Args:
        files: The files of a corpus. An archive is known by its suffix or, as the only file, by its content.

    Returns:
        The files in order, and the number of hidden members and symbolic links that were ignored.

    Raises:
        DataError: If an archive is damaged or expands without bound, or no file remains.
    """
    archive_indices = {index for index, file in enumerate(files) if _may_be_archive(file, len(files) == 1)}
    if not archive_indices:
        return list(files), 0
    other_files = [file for index, file in enumerate(files) if index not in archive_indices]
    sources = []
    hidden_file_count = 0
    for index, file in enumerate(files):
        archive = _extract_archive(file) if index in archive_indices else None
        if archive is None or archive.members is None:
            sources.append(file)
            continue
        members, hidden_member_count = _list_members(file, archive)
        if _is_unpacked(members, other_files):
            logger.warning("Left out %s, since its files are in the corpus already.", file.name)
        else:
            sources += members
            hidden_file_count += hidden_member_count
    if not sources:
        raise DataError(f"The corpus is empty: there are no files in {files[0].name}. Hidden files are left out.")
    return sources, hidden_file_count
