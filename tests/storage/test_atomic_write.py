"""A save replaces its target in one step, and nothing else."""

import os
import resource
import signal
import stat

import compsem as cs
import pytest
from compsem.storage import atomic_write


@pytest.fixture
def previous_file(tmp_path):
    path = tmp_path / "previous.space"
    cs.Space(["old"], [[1.0]]).save(path)
    return path


def test_failed_save_leaves_the_previous_file(topic_space, previous_file, tmp_path):
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, original_limits[1]))
    try:
        for save in (topic_space.save, lambda path: cs.export(topic_space, path, "glove")):
            with pytest.raises(cs.FileError, match=r"previous\.space: File too large"):
                save(previous_file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert cs.load(previous_file).words == ["old"]
    assert os.listdir(tmp_path) == ["previous.space"]


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_killed_save_leaves_the_previous_file(topic_space, previous_file, tmp_path):
    child_pid = os.fork()
    if child_pid == 0:
        atomic_write._sync_to_disk = lambda path: os.kill(os.getpid(), signal.SIGKILL)
        topic_space.save(previous_file)
        os._exit(0)
    _, status = os.waitpid(child_pid, 0)
    assert os.WIFSIGNALED(status)
    assert cs.load(previous_file).words == ["old"]
    topic_space.save(previous_file)
    assert os.listdir(tmp_path) == ["previous.space"]


@pytest.mark.parametrize("name", ["notes", "pipe", "absent/file"])
def test_save_rejects_a_target_that_is_not_a_file(topic_space, write_file, tmp_path, name):
    write_file("notes/note.txt", "text")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(cs.FileError, match=name.split("/")[0]):
        topic_space.save(tmp_path / name)


def test_save_follows_a_link_and_preserves_permissions(topic_space, write_file, tmp_path):
    private = write_file("private", "")
    private.chmod(0o600)
    (tmp_path / "link").symlink_to(private)
    topic_space.save(tmp_path / "link")
    assert len(cs.load(private)) == len(topic_space)
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_save_gives_a_new_file_the_default_permissions(topic_space, write_file, tmp_path):
    topic_space.save(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == write_file("reference", "").stat().st_mode
