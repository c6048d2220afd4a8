"""The entry point: selection of the command, logging, and exit codes."""

import importlib
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated, TextIO

import typer

from compsem import __version__
from compsem.cli.command import add_command
from compsem.cli.printing import escape_controls
from compsem.cli.spacy_import import import_spacy_without_torch
from compsem.errors import CompsemError, UsageError
from compsem.runtime import resources

COMMANDS = (
    "build",
    "count",
    "merge",
    "collocations",
    "info",
    "neighbors",
    "analogy",
    "explain",
    "axis",
    "associate",
    "expand",
    "embed",
    "search",
    "export",
    "evaluate",
    "compose",
    "train",
    "predict",
    "parse",
    "resolve",
    "score",
    "relations",
    "compare",
    "regress",
    "plot",
    "demo",
)
_BAD_DATA_EXIT_CODE = 1
_BAD_USAGE_EXIT_CODE = 2


class _LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        return escape_controls(prefix + record.getMessage(), lines=True)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"compsem {__version__}")
        raise typer.Exit


def _declare_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Meaning from your own text: words, phrases and discourse.

    \b
    Examples:
      compsem build speeches/ -o speeches.space
      compsem neighbors speeches.space war
    """


def import_command(name: str) -> Callable[..., None] | typer.Typer:
    """Import the function of a command, or the application of one that has subcommands."""
    command: Callable[..., None] = getattr(importlib.import_module(f"compsem.cli.commands.{name}"), name)
    return command


def make_app(arguments: list[str]) -> typer.Typer:
    """Make the application. If `arguments` start with a command, only that is added, which saves start-up time."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_declare_root_options)
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS
    for name in names:
        add_command(app, name, import_command(name))
    return app


def create_log_handler(stream: TextIO) -> logging.Handler:
    """Create the handler that writes progress messages and warnings to `stream`."""
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_LogFormatter())
    return handler


def _configure_process() -> None:
    resources.owns_process = True
    import_spacy_without_torch(enabled=True)
    logger = logging.getLogger("compsem")
    logger.addHandler(create_log_handler(sys.stderr))
    logger.setLevel(logging.INFO)
    # A scheduler's SIGTERM then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


def run_command() -> int | str | None:
    """Run the command in `sys.argv`, and return its exit code: 0, 1 for bad data, or 2 for bad usage."""
    try:
        make_app(sys.argv[1:])(prog_name="compsem")
    except SystemExit as exit_request:
        return exit_request.code
    except CompsemError as error:
        print(f"error: {escape_controls(str(error), lines=True)}", file=sys.stderr)
        return _BAD_USAGE_EXIT_CODE if isinstance(error, UsageError) else _BAD_DATA_EXIT_CODE
    return 0


def main() -> None:
    """Configure the process, run the command, and exit with its exit code."""
    _configure_process()
    try:
        sys.exit(run_command())
    except MemoryError:
        sys.exit("error: Out of memory. Set this job's memory budget with --memory.")
    except OSError as error:
        # Python would fail again when it flushes standard output at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"error: {error}")
