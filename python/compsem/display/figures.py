"""Creating and saving Matplotlib figures whose labels are users' text."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compsem.errors import StrPath, UsageError
from compsem.runtime.validation import import_optional
from compsem.storage.atomic_write import open_atomic

logger = logging.getLogger("compsem")

ACCENT_COLOR = "#b3401a"
BASE_COLOR = "#35618f"

_MAX_LABEL_LENGTH = 28
# A word such as $x$ is not a formula. SVG text stays text, so that the viewer's fonts draw it.
_RC_PARAMS = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}


def get_plot_format(path: StrPath) -> str:
    """Return `"png"` or `"svg"` by the suffix of `path`.

    Raises:
        UsageError: If the suffix is neither.
    """
    suffix = os.fspath(path).lower().rpartition(".")[2]
    if suffix not in ("png", "svg"):
        raise UsageError(f"A plot is saved as PNG or SVG. End the name {os.fspath(path)} with .png or .svg.")
    return suffix


@contextmanager
def open_figure(size: tuple[float, float], path: StrPath | None) -> Iterator[Any]:
    """Yield a figure of `size` inches to draw in, and then save it to `path` unless that is `None`.

    Raises:
        MissingExtraError: If matplotlib is not installed.
        UsageError: If the suffix of `path` is invalid.
    """
    matplotlib = import_optional("matplotlib", "plot", "A plot")
    from matplotlib.figure import Figure

    file_format = None if path is None else get_plot_format(path)
    with matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always")
        figure = Figure(size, layout="constrained")
        yield figure
        if path is not None:
            with open_atomic(path) as temporary_path:
                figure.savefig(temporary_path, format=file_format, dpi=150)
    if file_format != "svg" and any("missing from" in str(warning.message) for warning in caught_warnings):
        logger.warning("The font lacks some glyphs. Save as SVG, or set matplotlib's font.family to one that has them.")


def format_label(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Replace unprintable characters other than the zero-width joiners, and truncate to `max_length`."""
    label = "".join(char if char.isprintable() or char in "\u200c\u200d" else "\ufffd" for char in text)
    return label if len(label) <= max_length else label[: max_length - 1] + "…"
