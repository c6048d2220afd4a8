import tempfile

import pytest
from compsem.storage import temporary_directory


@pytest.mark.parametrize(
    ("directory", "mounts", "uses_fallback"),
    [
        ("/tmp", "/dev/sda / ext4 rw 0 0\ntmpfs /tmp tmpfs rw 0 0\n", True),
        ("/tmp", "/dev/sda / ext4 rw 0 0\n", False),
        ("/tmp", "tmpfs / tmpfs rw 0 0\n", False),
        ("/scratch", "/dev/sda / ext4 rw 0 0\ntmpfs /scratch tmpfs rw 0 0\n", False),
    ],
    ids=["in memory", "on disk", "no disk", "chosen by the user"],
)
def test_get_temporary_directory_avoids_memory(write_file, monkeypatch, directory, mounts, uses_fallback):
    monkeypatch.setattr(temporary_directory, "_MOUNTS_PATH", write_file("mounts", mounts))
    monkeypatch.setattr(temporary_directory.os, "access", lambda path, mode: True)
    monkeypatch.setattr(tempfile, "tempdir", directory)
    assert temporary_directory.get_temporary_directory() == ("/var/tmp" if uses_fallback else directory)
