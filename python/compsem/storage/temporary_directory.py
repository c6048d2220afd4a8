"""The default location of work files, extracted archives and copies of standard input."""

import os
import tempfile
from pathlib import Path

_MOUNTS_PATH = Path("/proc/self/mounts")
_DISK_DIRECTORY = "/var/tmp"
_MEMORY_FILE_SYSTEMS = ("tmpfs", "ramfs")


def get_temporary_directory() -> str:
    """Return the temporary directory, or `/var/tmp` if the system's default `/tmp` is held in memory.

    Files on such a file system would use memory outside the budget. Any other directory was chosen through `TMPDIR`
    or `tempfile.tempdir`, and is returned as it is.
    """
    directory = tempfile.gettempdir()
    if directory != "/tmp" or not _is_in_memory(directory):
        return directory
    return _DISK_DIRECTORY if os.access(_DISK_DIRECTORY, os.W_OK) and not _is_in_memory(_DISK_DIRECTORY) else directory


def _is_in_memory(directory: str) -> bool:
    try:
        mounts = [line.split() for line in _MOUNTS_PATH.read_text(errors="replace").splitlines()]
    except OSError:  # not Linux
        return False
    file_systems = {mount_point: file_system for _, mount_point, file_system, *_ in mounts}
    ancestors = map(str, [directory, *Path(directory).parents])
    return next((file_systems[path] for path in ancestors if path in file_systems), None) in _MEMORY_FILE_SYSTEMS
