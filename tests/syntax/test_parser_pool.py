"""Worker processes, from scripts without a `__main__` guard."""

import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.usefixtures("english"),
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
]

SCRIPT = """
import os, sys, threading
import compsem as cs

print("started", flush=True)
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
if sys.argv[1] == "threaded":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
texts = ["The dog chased the cat." + " " * 4000] * 12
expected = cs.parse(texts, processes=1)
for _ in range(int(sys.argv[2])):
    assert cs.parse(texts, processes=2) == expected
print("forks", len(forks))
"""


def run_script(path, *arguments):
    process = subprocess.run([sys.executable, path, *arguments], capture_output=True, text=True, timeout=300)
    assert process.stderr == ""
    return process.stdout.splitlines()


def test_parse_does_not_fork_threaded_process_or_rerun_script(write_file):
    assert run_script(write_file("script.py", SCRIPT), "threaded", "1") == ["started", "forks 0"]


def test_parse_forks_single_threaded_process_in_every_call(write_file):
    assert run_script(write_file("script.py", SCRIPT), "single", "2") == ["started", "forks 4"]
