"""`compsem merge`."""

from typing import Annotated

from typer import Argument

import compsem as cs
from compsem.cli.counting_options import select_work_directory
from compsem.cli.model_summary import save_and_report
from compsem.cli.options import Json, Memory, Threads, WorkDir
from compsem.cli.output_files import CountsOutput
from compsem.errors import DataError


def _load_counts(path: str) -> "cs.Counts":
    counts = cs.load(path, mmap=True)
    if not isinstance(counts, cs.Counts):
        raise DataError(f"{path} holds a space or a model, and only counts can be added. Make them with compsem count.")
    return counts


def merge(
    inputs: Annotated[list[str], Argument(metavar="COUNTS...", help="Counts made with the same settings.")],
    output: CountsOutput,
    threads: Threads = None,
    memory: Memory = None,
    work_dir: WorkDir = None,
    json: Json = False,
) -> None:
    """Add counts, exactly as if their corpora had been counted together.

    Count each shard with --min-count 1, or all with the same --vocabulary.

    \b
    Example:
      compsem merge 2025.counts 2026.counts -o both.counts
    """
    work_dir = select_work_directory(work_dir, output)
    save_and_report(
        output,
        json,
        lambda: cs.merge(list(map(_load_counts, inputs)), threads=threads, memory=memory, work_dir=work_dir),
    )
