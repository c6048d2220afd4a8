"""Groups of options that `count` and `build` share. A group's docstring is its title in the command reference."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli.input_files import read_word_list
from compsem.cli.options import Memory, Threads, WorkDir
from compsem.errors import ClusterError, UsageError
from compsem.runtime.validation import check_choice, import_optional

type AnyContext = cs.Window | cs.ByDocument | cs.SameDocument | cs.Dependency

_SCHEDULER_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class ContextOptions:
    """Contexts."""

    context: Annotated[
        str | None, Option(metavar="window|document|same-document|dependency", help="The kind of context.")
    ] = None
    window: Annotated[int, Option(help="Context window size, on each side.")] = 5
    side: Annotated[str, Option(metavar="both|left|right", help="The sides that the window covers.")] = "both"
    window_weighting: Annotated[
        str | None,
        Option(
            metavar="flat|linear|harmonic",
            help="How weight decays with distance.  [default: flat in count, linear in build]",
        ),
    ] = None
    keep_gaps: Annotated[bool, Option("--keep-gaps", help="Dropped tokens keep their positions in the window.")] = False
    names: Annotated[str | None, Option(metavar="COLUMN", help="The metadata column that names the documents.")] = None
    inverse: Annotated[bool, Option(help="Whether a word's head is one of its dependency contexts.")] = True
    collapse: Annotated[bool, Option(help="Whether prepositions become part of dependency relations.")] = True
    context_min_count: Annotated[
        int | None, Option(help="Keep dependency contexts that occur this often.  [default: --min-count]")
    ] = None

    def create_context(self, default_kind: str, default_weighting: str) -> AnyContext:
        """Create the selected context.

        Raises:
            UsageError: If an option belongs to another kind of context.
        """
        requested = self._create_each_context(default_weighting)
        defaults = ContextOptions()._create_each_context(default_weighting)
        kind = check_choice("--context", (self.context or default_kind).replace("_", "-"), requested)
        for other_kind, context in requested.items():
            if other_kind != kind and context != defaults[other_kind]:
                raise UsageError(f"Options for --context {other_kind} have no effect on {kind} contexts. Remove them.")
        return requested[kind]

    def _create_each_context(self, default_weighting: str) -> dict[str, AnyContext]:
        return {
            "window": cs.Window(self.window, self.side, self.window_weighting or default_weighting, self.keep_gaps),
            "document": cs.ByDocument(self.names),
            "same-document": cs.SameDocument(),
            "dependency": cs.Dependency(self.inverse, self.collapse, self.context_min_count),
        }


@dataclass(frozen=True)
class VocabOptions:
    """The vocabulary."""

    min_count: Annotated[int, Option(help="Keep words that occur at least this often.")] = 5
    max_size: Annotated[int | None, Option(help="Keep at most this many words.")] = None
    vocabulary: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Keep exactly these words: one on each line, or those of a saved space or counts.",
        ),
    ] = None

    def get_arguments(self, encoding: str) -> dict[str, Any]:
        """Return the keyword arguments of `count` and `build`, with the vocabulary read from its file."""
        return dataclasses.asdict(self) | {"vocabulary": read_word_list(self.vocabulary, encoding)}


@dataclass(frozen=True)
class JobOptions:
    """Large jobs."""

    threads: Threads = None
    memory: Memory = None
    work_dir: WorkDir = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Count on the Dask cluster with this scheduler.")
    ] = None

    @contextmanager
    def connect(self, output: str) -> Iterator[dict[str, Any]]:
        """Yield the keyword arguments of `count` and `build`, with a client that is connected to any scheduler.

        Raises:
            ClusterError: If the scheduler does not answer.
        """
        work_dir = select_work_directory(self.work_dir, output)
        arguments = {"threads": self.threads, "memory": self.memory, "work_dir": work_dir}
        if self.scheduler is None:
            yield arguments
            return
        distributed = import_optional("distributed", "dask", "--scheduler")
        try:
            client = distributed.Client(self.scheduler, timeout=_SCHEDULER_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"No scheduler answers at {self.scheduler} ({error}). Start one with: dask scheduler"
            ) from None
        with client:
            yield arguments | {"client": client}


def select_work_directory(work_dir: str | None, output: str) -> str:
    """Return `work_dir`, or else the output's directory: the temporary directory is often small or in memory."""
    return work_dir or os.path.dirname(os.path.realpath(output))
