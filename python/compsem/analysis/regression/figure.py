"""The figure of a regression's coefficients."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from compsem.analysis.regression.estimates import CoefficientEstimate
from compsem.display.figures import ACCENT_COLOR, format_label, open_figure
from compsem.errors import DataError, StrPath
from compsem.numerics.arrays import Float64Array

_BACKGROUND_COLOR = "#777777"
_MAX_TERM_LENGTH = 48
_MAX_TITLE_LENGTH = 52
_MAX_TERMS = 200
_WIDTH_INCHES = 8
_FRAME_INCHES = 1.9
_ROW_INCHES = 0.42
_BACKGROUND_OFFSET = 0.22  # in rows
_TREATMENT_LEVEL = re.compile(r"\[T\.(.*?)\](?=:|$)")


def plot_coefficients(
    word: str,
    estimates: Sequence[CoefficientEstimate],
    columns: Mapping[str, Float64Array],
    reference: Mapping[str, str],
    path: StrPath | None,
) -> Any:
    """Draw the estimates that have a norm, and return the figure.

    Args:
        word: The target.
        estimates: The rows of the table.
        columns: The column of the design matrix for each term.
        reference: The reference category of each text column.
        path: Where to save the figure, or `None`.

    Raises:
        DataError: If there is no such estimate, or too many for one figure.
    """
    estimates = [estimate for estimate in estimates if estimate.norm is not None]
    if not 0 < len(estimates) <= _MAX_TERMS:
        raise DataError(f"A figure shows 1 to {_MAX_TERMS} coefficients with a norm, and there are {len(estimates)}.")
    labels = []
    scales = []
    for estimate in estimates:
        label = format_label(_TREATMENT_LEVEL.sub(r" = \1", estimate.term), _MAX_TERM_LENGTH)
        column = columns[estimate.term]
        is_numeric = not np.isin(column, (-1, 0, 1)).all()
        scales.append(column.std() if is_numeric else 1)
        labels.append(f"{label}\n(per SD, {scales[-1]:.3g})" if is_numeric else label)
    values = np.array([(row.norm, row.low, row.high, row.background_norm) for row in estimates])
    norms, lows, highs, background_norms = values.T * scales
    title = f"Embedding regression of “{format_label(word)}”"
    if reference:
        categories = ", ".join(f"{column} = {category}" for column, category in reference.items())
        title += f"\nrelative to {format_label(categories, _MAX_TITLE_LENGTH)}"
    positions = np.arange(len(estimates))

    with open_figure((_WIDTH_INCHES, _FRAME_INCHES + _ROW_INCHES * len(estimates)), path) as figure:
        axes = figure.subplots()
        axes.hlines(positions, lows, highs, color=ACCENT_COLOR)
        word_label = f"{format_label(word)}, with its 95% interval"
        axes.plot(norms, positions, "o", color=ACCENT_COLOR, clip_on=False, label=word_label)
        axes.plot(
            background_norms,
            positions + _BACKGROUND_OFFSET,
            "x",
            color=_BACKGROUND_COLOR,
            clip_on=False,
            label="corpus-wide change (random positions)",
        )
        axes.set_yticks(positions, labels)
        axes.set(
            title=title,
            xlabel="Bias-corrected norm of the coefficient",
            ylabel="Term",
            xlim=(0, None),
            ylim=(len(estimates) - 0.4, -0.6),
        )
        p_value_axis = axes.secondary_yaxis("right")
        p_value_axis.set_yticks(positions, [f"p = {estimate.p_value:.2g}" for estimate in estimates])
        p_value_axis.tick_params(length=0)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
