"""The conventions of the command line: help, errors, exit codes and the terminal."""

import os
import pty
import signal
import subprocess
import sys
import time

import compsem as cs
import pytest
from compsem.cli.app import COMMANDS


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("build absent -o s", 1, "absent: No such file"),
        ("build topics.txt -o s --min-count 99999", 1, "highest count"),
        ("build topics.txt -o s --dim 5000", 1, "limit is 322"),
        ("build topics.txt -o absent/s", 1, "No such directory"),
        ("build topics.txt -o topics.txt", 2, "also an input"),
        ("build -o topics.txt truncated truncated", 2, "is not a saved space"),
        ("build topics.txt -o s --dim 0", 2, "dim must"),
        ("build topics.txt -o s --memory 5", 1, "needs about"),
        ("build topics.txt -o s --encoding klingon", 2, "klingon"),
        ("count topics.txt -o c --side up", 2, "side must"),
        ("neighbors s pianno", 1, "'piano'"),
        ("neighbors truncated piano", 1, "damaged"),
        ("neighbors topics.txt piano", 1, "not a space"),
        ("info .", 1, "directory"),
        ("merge s s -o m", 1, "only counts"),
    ],
)
def test_error_is_one_line_and_changes_no_file(run_cli, corpus_file, write_file, tmp_path, arguments, code, message):
    cs.Space(["piano", "organ"], [[1, 0], [1, 1]]).save(tmp_path / "s")
    space_bytes = (tmp_path / "s").read_bytes()
    corpus_bytes = corpus_file.read_bytes()
    write_file("truncated", space_bytes[:-3])
    result = run_cli(*arguments.split(), code=code)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert (tmp_path / "s").read_bytes() == space_bytes
    assert corpus_file.read_bytes() == corpus_bytes


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_json(call_cli, command):
    help_text = call_cli(command, "--help").stdout
    assert f"  compsem {command}" in help_text
    assert "--json" in help_text
    assert "...}..." not in help_text


def test_control_characters_in_words_are_escaped(run_cli, tmp_path):
    cs.Space(["a", "\x1b[2J[red]\n"], [[1], [1]]).save(tmp_path / "s")
    assert run_cli("neighbors", "s", "a").stdout == "\\x1b[2J[red]\\n\t1.0000\n"


def test_terminal_shows_progress_and_sigint_stops_the_job(write_file, tmp_path):
    path = write_file("long.txt", "some more words to read " * 2_000_000)
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "compsem", "count", *[path] * 2000, "-o", tmp_path / "c", "--memory", "300MB"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        output = b""
        deadline = time.monotonic() + 60
        while b"Reading" not in output and time.monotonic() < deadline:
            output += os.read(controller, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    os.close(controller)
    assert b"Reading" in output
    assert not (tmp_path / "c").exists()
