"""Progress bars for long calls, on a terminal or in a notebook. `COMPSEM_PROGRESS=0` hides them."""

import math
import os
import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_INITIAL_DELAY_SECONDS = 0.25  # a faster step shows nothing, and does not import rich
_REFRESH_INTERVAL_SECONDS = 0.1


def is_progress_enabled() -> bool:
    """Return whether progress bars are shown."""
    if os.environ.get("COMPSEM_PROGRESS") == "0":
        return False
    in_notebook = "ipykernel" in sys.modules
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


class ProgressTask:
    """The progress of one step of a job. As a context manager, it removes its bar on exit.

    Args:
        label: Text before the bar. A task without a label shows no bar.
        total: Number of units in the step, if known.
        unit: Plural noun to show with the number of completed units.
    """

    def __init__(self, label: str = "", total: int | None = None, unit: str = "") -> None:
        self._label = label
        self._total = total
        self._unit = unit
        self._completed = 0
        self._bar: Progress | None = None
        is_visible = bool(label) and is_progress_enabled()
        self._next_refresh_time = time.monotonic() + _INITIAL_DELAY_SECONDS if is_visible else math.inf

    def advance(self, units: int) -> None:
        """Record `units` more completed units, and redraw the bar if a refresh is due."""
        self._completed += units
        if time.monotonic() < self._next_refresh_time:
            return
        self._next_refresh_time = time.monotonic() + _REFRESH_INTERVAL_SECONDS
        if self._bar is None:
            self._bar = self._start_bar()
        count = f"{self._completed:,} {self._unit}" if self._unit else ""
        self._bar.update(self._bar.task_ids[0], completed=self._completed, count=count, refresh=True)

    def _start_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        # A refresh thread would not survive a fork, and redirection would capture the user's output.
        bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            "{task.fields[count]}",
            progress.TimeRemainingColumn() if self._total else progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self._label, total=self._total, count="")
        bar.start()
        return bar

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
