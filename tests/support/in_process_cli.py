"""The command line without a new process, which would import PyTorch or spaCy again."""

import contextlib
import io
import logging
import subprocess
import sys
from unittest import mock

from compsem.cli import app


@contextlib.contextmanager
def _log_to_stream(stream):
    logger = logging.getLogger("compsem")
    handler = app.create_log_handler(stream)
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)


def run_in_process(*arguments, code=0, input=""):
    """Run a command, check that it exits with `code`, and return its output as a `CompletedProcess`."""
    argv = ["compsem", *map(str, arguments)]
    stdin = io.TextIOWrapper(io.BytesIO(input.encode()), encoding="utf-8")
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    stderr = io.StringIO()
    with mock.patch.multiple(sys, argv=argv, stdin=stdin, stdout=stdout, stderr=stderr), _log_to_stream(stderr):
        exit_code = app.run_command()
    assert exit_code == code, stderr.getvalue()
    return subprocess.CompletedProcess(argv, exit_code, stdout.buffer.getvalue().decode(), stderr.getvalue())


def invoke_cli(*arguments):
    """Run a command that must succeed, and return its standard output."""
    return run_in_process(*arguments).stdout
