"""The overwrite rule, which every command applies before it starts its work."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from compsem.errors import StrPath, UsageError
from compsem.storage.atomic_write import resolve_output_path
from compsem.storage.file_kinds import FileKind

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class OutputFile:
    """A path that a command will write, and the kind of file that it will write there."""

    path: str
    kind: FileKind


def check_overwrite(outputs: Sequence[OutputFile], inputs: Iterable[StrPath | int], *, force: bool = False) -> None:
    """Check that writing `outputs` destroys nothing.

    An output never replaces an input or another output. It replaces any other existing file only if that
    file is empty or of the kind being written, or if `force` is set.

    Args:
        outputs: Every file that the command will write.
        inputs: Paths or descriptors of every file that the command will read. They are iterated only if an
            output exists, and those that do not exist are ignored.
        force: Allow an output to replace a file of another kind.

    Raises:
        UsageError: If an output breaks the rule.
        FileError: If an output cannot be written.
    """
    targets: dict[Path, OutputFile] = {}
    for output in outputs:
        if output.path.lower().endswith(_WORKBOOK_SUFFIXES):
            raise UsageError(
                f"{output.path} names a workbook, and compsem writes none. For a table, end the name with .csv."
            )
        target = resolve_output_path(output.path)
        if target in targets:
            raise UsageError(f"{output.path} is named for two outputs. Give each output its own name.")
        targets[target] = output
    existing = {target: output for target, output in targets.items() if target.exists()}
    if not existing:
        return
    input_identities = set(map(_get_file_identity, inputs))
    for target, output in existing.items():
        if _get_file_identity(target) in input_identities:
            raise UsageError(f"{output.path} is also an input. Save under another name.")
        if not (force or _is_empty_file(target) or output.kind.matches(target)):
            raise UsageError(
                f"{output.path} exists and is not {output.kind.description}. "
                "Save under another name, or replace it with --force."
            )


def _get_file_identity(file: StrPath | int) -> tuple[int, int] | None:
    """Return the device and inode numbers, which every link to a file shares, or `None` if it does not exist."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _is_empty_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == 0
