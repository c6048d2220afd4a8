"""Hidden directories for a job's work files.

A directory's name is derived from the job, and a lock marks it as in use. So a job that was killed finds its
completed files again, and a later job removes whatever is stale.
"""

import hashlib
import json
import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from compsem import _core
from compsem.errors import FileError, translate_os_errors
from compsem.storage.temporary_directory import get_temporary_directory

log = logging.getLogger("compsem")

_MAX_DIRECTORIES_PER_KEY = 10_000
_LOCK_NAME = "lock"
_FINGERPRINT_NAME = "fingerprint"
_INPUT_LIST_NAME = "inputs"


def compute_digest(value: object) -> str:
    """Hash a JSON-serializable value to 24 hexadecimal digits."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _is_owned_by_user(directory: Path) -> bool:
    if not hasattr(os, "getuid") or directory.stat().st_uid == os.getuid():
        return True
    # Network and FAT file systems can report another owner for this user's files.
    with tempfile.TemporaryFile(dir=directory.parent) as probe:
        return os.fstat(probe.fileno()).st_uid == directory.stat().st_uid


def _lock_directory(path: Path) -> _core.FileLock | None:
    """Create and lock `path`. Return `None` if another job or user has it."""
    with suppress(FileExistsError):
        path.mkdir(mode=0o700)
    with suppress(FileNotFoundError):  # the previous holder has just removed it
        # In a shared temporary directory, another user could have taken the name.
        if not path.is_symlink() and _is_owned_by_user(path):
            return _core.FileLock.acquire(path / _LOCK_NAME)
    return None


def _claim_directory(parent: Path, key: object, resumable: bool) -> tuple[Path, _core.FileLock]:
    """Lock the first directory for `key` that no other job holds."""
    for attempt in range(_MAX_DIRECTORIES_PER_KEY):
        path = parent / f".compsem-{compute_digest([key, attempt])}"
        lock = _lock_directory(path)
        if lock is None:
            continue
        if lock.enforced or resumable:
            return path, lock
        # The file system has no locks, so only a random name is exclusive.
        shutil.rmtree(path, ignore_errors=True)
        return Path(tempfile.mkdtemp(prefix=".compsem-", dir=parent)), lock
    raise FileError(f"{parent} has no free name for a work directory. Choose another with work_dir (--work-dir).")


def _remove_directory(path: Path, lock: _core.FileLock, owner_pid: int) -> None:
    if os.getpid() != owner_pid:  # a forked child must not remove its parent's files
        return
    if os.name == "nt":  # Windows cannot move an open file
        lock.release()
    # The rename is atomic, so no job claims a partly removed directory.
    renamed_path = path.with_name(f"{path.name}-removed")
    shutil.rmtree(renamed_path, ignore_errors=True)
    with suppress(OSError):
        path = path.rename(renamed_path)
    shutil.rmtree(path, ignore_errors=True)
    lock.release()


def _remove_if_stale(directory: Path, input_paths: set[str]) -> None:
    if not _is_owned_by_user(directory):
        return
    recorded_paths = (directory / _INPUT_LIST_NAME).read_bytes().split(b"\0")
    if input_paths.isdisjoint(map(os.fsdecode, recorded_paths)):
        return
    lock = _core.FileLock.acquire(directory / _LOCK_NAME)
    if lock and lock.enforced:
        log.info("Removing the parts of an unfinished run that this one cannot use.")
        _remove_directory(directory, lock, os.getpid())


def remove_stale_directories(parent: str | None, input_paths: Sequence[str]) -> None:
    """Remove the unlocked work directories in `parent` of earlier jobs that read any of `input_paths`."""
    if not input_paths:
        return
    with suppress(OSError):
        for input_list in Path(parent or get_temporary_directory()).glob(f".compsem-*/{_INPUT_LIST_NAME}"):
            with suppress(OSError):
                _remove_if_stale(input_list.parent, set(input_paths))


class WorkDirectory:
    """A locked directory that is removed when it is closed or collected, or when the interpreter exits.

    Args:
        parent: Directory in which to create it. `None` is `get_temporary_directory()`.
        key: JSON-serializable value that determines its name.
        fingerprint: JSON-serializable description of the job's input and settings. Files of an earlier job with
            the same `key` stay only if this is equal too. With `None` the job is not resumable.

    Raises:
        FileError: If the directory cannot be created.
    """

    def __init__(self, parent: str | Path | None, key: object, fingerprint: object = None) -> None:
        parent = Path(parent or get_temporary_directory())
        with translate_os_errors(parent):
            self.resumable = fingerprint is not None
            self.path, self._lock = _claim_directory(parent, key, self.resumable)
            self._finalizer = weakref.finalize(self, _remove_directory, self.path, self._lock, os.getpid())
            self._resume_or_reset(compute_digest(fingerprint) if self.resumable else None)

    def _resume_or_reset(self, digest: str | None) -> None:
        fingerprint_file = self.path / _FINGERPRINT_NAME
        if fingerprint_file.exists():
            if fingerprint_file.read_text(errors="replace") == digest:
                log.info("Continuing from the finished parts in %s.", self.path)
                self.remove_entries(lambda name: name.startswith("."))
                return
            log.info("The input or the settings changed since the unfinished run, so it starts again.")
            fingerprint_file.unlink()
        self.remove_entries(lambda name: True)
        if digest:
            fingerprint_file.write_text(digest)

    def record_inputs(self, paths: Sequence[str]) -> None:
        """Record the job's input files, for `remove_stale_directories`."""
        with translate_os_errors(self.path):
            (self.path / _INPUT_LIST_NAME).write_bytes(b"\0".join(map(os.fsencode, paths)))

    def remove_entries(self, predicate: Callable[[str], bool]) -> None:
        """Remove the work files and subdirectories whose names satisfy `predicate`."""
        for entry in list(self.path.iterdir()):
            if entry.name in (_LOCK_NAME, _FINGERPRINT_NAME) or not predicate(entry.name):
                continue
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)
            else:
                entry.unlink(missing_ok=True)

    def close(self) -> None:
        """Remove the directory."""
        self._finalizer()

    def detach(self) -> None:
        """Unlock the directory and keep its files for the next run. If the job is not resumable, remove it."""
        if not self.resumable:
            self.close()
            return
        self._finalizer.detach()
        self._lock.release()
        log.warning("The finished parts stay in %s. Run the same job again to continue.", self.path)
