"""Atomic replacement of a file or a directory, so that a failure leaves the previous one intact."""

import errno
import gzip
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from compsem import _core
from compsem.errors import FileError, StrPath, UsageError, make_file_error, translate_os_errors
from compsem.storage.work_directory import WorkDirectory

MANIFEST_NAME = "manifest.safetensors"
_BLOCK_NAME_PATTERN = re.compile(r"rows-\d+-\d+\.safetensors")
GZIP_LEVEL = 3


def _is_saved_directory(path: Path) -> bool:
    names = set(os.listdir(path))
    return MANIFEST_NAME in names and all(map(_BLOCK_NAME_PATTERN.fullmatch, names - {MANIFEST_NAME}))


def resolve_output_path(path: StrPath) -> Path:
    """Resolve the symbolic links in an output path.

    Raises:
        FileError: If the parent directory is missing or read-only, or if `path` is a special file or a
            directory that compsem did not save.
    """
    target = Path(os.path.realpath(path))
    with translate_os_errors(path):
        if not target.parent.is_dir():
            raise make_file_error(Path(path).parent, FileNotFoundError(errno.ENOENT, "No such directory"))
        if target.is_dir():
            if not _is_saved_directory(target):
                raise FileError(f"{path} is a directory that compsem did not write. Name a file inside it.")
        elif target.exists() and not target.is_file():
            raise FileError(f"{path} is not a regular file. Name a file.")
        if not os.access(target.parent, os.W_OK):
            raise PermissionError(errno.EACCES, "Its directory is not writable")
    return target


def _sync_to_disk(path: Path) -> None:
    if path.is_file() or os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def open_atomic(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path at which to create a file or a directory. On success it is synced and replaces `path`.

    Raises:
        FileError: If `path` cannot be written.
    """
    target = resolve_output_path(path)
    with translate_os_errors(path), closing(WorkDirectory(target.parent, ["saving", target.name])) as work_directory:
        temporary = work_directory.path / "new"
        try:
            yield temporary
        except FileError as error:
            if error.errno and str(temporary) in str(error):  # report it under its final name
                raise make_file_error(path, OSError(error.errno, os.strerror(error.errno))) from None
            raise
        for written_path in [*temporary.glob("*"), temporary]:
            _sync_to_disk(written_path)
        if target.is_file() and temporary.is_file():
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            os.replace(temporary, target)
        elif target.exists():
            _swap_paths(temporary, target, work_directory.path / "old")
        else:
            os.replace(temporary, target)
        with suppress(OSError):  # some network file systems cannot sync a directory
            _sync_to_disk(target.parent)


def _swap_paths(source: Path, target: Path, backup: Path) -> None:
    """Replace `target` where a rename cannot: by an atomic exchange, or else after moving it to `backup`."""
    if _core.swap_paths(source, target):
        return
    try:
        os.replace(target, backup)
        os.replace(source, target)
    finally:
        if not target.exists():
            os.replace(backup, target)


def is_gzip_output(path: StrPath) -> bool:
    """Return whether text is compressed when it is written to `path`.

    Raises:
        UsageError: If `path` is not a path, or ends in `.zst`.
    """
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"path must name a file, not {path!r:.60}. Check the order of the arguments.")
    name = os.fspath(path).lower()
    if name.endswith(".zst"):
        raise UsageError(f"{path} ends in .zst, and this output is written plain or as .gz. Choose one of those names.")
    return name.endswith(".gz")


def write_lines(chunks: Iterable[str], path: StrPath) -> None:
    """Write text atomically as UTF-8, compressed if `path` ends in `.gz`.

    Raises:
        UsageError: If `path` is not a path, or ends in `.zst`.
        FileError: If `path` cannot be written.
    """
    is_compressed = is_gzip_output(path)
    with (
        open_atomic(path) as temporary,
        gzip.open(temporary, "wb", GZIP_LEVEL) if is_compressed else open(temporary, "wb") as file,
    ):
        for chunk in chunks:
            file.write(chunk.encode(errors="replace"))
