"""The rows of a regression table."""

import logging
from typing import NamedTuple

import numpy as np

from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.formula import INTERCEPT
from compsem.analysis.regression.least_squares import ClusteredDesign, LeastSquaresFit
from compsem.analysis.regression.norms import ALPHA, compute_corrected_norm, compute_norm_interval
from compsem.runtime.progress import ProgressTask

logger = logging.getLogger("compsem")

_MAX_LISTED_TERMS = 5


class CoefficientEstimate(NamedTuple):
    """The size of one coefficient. All values are `None` if it depends on a single cluster.

    Attributes:
        term: The column of the design matrix, such as `"party[T.Whig]"` or `"year"`.
        norm: The bias-corrected length of the coefficient vector. Word vectors have a length of about 1.
        low: The lower end of the 95% interval of `norm`.
        high: The upper end.
        p_value: The permutation p-value for a zero coefficient, without correction for the number of terms.
        background_norm: The same coefficient's `norm` for a placebo word at random positions: the corpus-wide change.
    """

    term: str
    norm: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    background_norm: float | None = None


def estimate_coefficients(
    terms: list[str],
    design: ClusteredDesign,
    fit: LeastSquaresFit,
    background_fit: LeastSquaresFit,
    config: RegressionConfig,
) -> list[CoefficientEstimate]:
    """Compute the norm, interval and p-value of each of the `terms` other than the intercept."""
    indices = [index for index, term in enumerate(terms) if term != INTERCEPT]
    unreplicated_indices = np.intersect1d(design.find_unreplicated_terms(), indices).astype(int).tolist()
    if unreplicated_indices:
        logger.warning(
            "%d of the %d coefficients depend on a single cluster, so they have no norm or p-value: %s. A category, "
            "and the reference category, must each occur in several clusters.",
            len(unreplicated_indices),
            len(indices),
            ", ".join(terms[index] for index in unreplicated_indices[:_MAX_LISTED_TERMS]),
        )

    def estimate_coefficient(index: int) -> CoefficientEstimate:
        if index in unreplicated_indices:
            return CoefficientEstimate(terms[index])
        coefficient = fit.coefficients[index]
        scores = fit.compute_scores(index)
        p_value = fit.compute_p_value(index, config.permutations, config.seed)
        low, high = compute_norm_interval(coefficient, scores, design.compute_loadings(index), config.seed)
        return CoefficientEstimate(
            term=terms[index],
            norm=compute_corrected_norm(coefficient, scores),
            # Near zero the permutation test is the more reliable of the two, and the table must not contradict itself.
            low=low if p_value <= ALPHA else 0.0,
            high=high,
            p_value=p_value,
            background_norm=compute_corrected_norm(
                background_fit.coefficients[index], background_fit.compute_scores(index)
            ),
        )

    estimates = []
    with ProgressTask("Testing", len(indices), "coefficients") as progress:
        for index in indices:
            estimates.append(estimate_coefficient(index))
            progress.advance(1)
    return estimates
