"""Correlation of predicted semantic change with human judgments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from compsem.analysis.contextual import ENCODER_WINDOW, embed_usages, load_usage_encoder
from compsem.analysis.targets import Usage
from compsem.errors import DataError, StrPath, UsageError
from compsem.evaluate.coverage import format_missing, require_variance
from compsem.evaluate.datasets.records import TestSet, describe_source
from compsem.evaluate.datasets.word_usages import read_change_items
from compsem.numerics.arrays import Float32Array
from compsem.numerics.norms import normalize_rows
from compsem.numerics.statistics import compute_spearman_error, spearman
from compsem.runtime.progress import ProgressTask
from compsem.runtime.validation import check_instance
from compsem.vectors.space.frequencies import estimate_frequencies
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space
from compsem.vectors.space.word_sets import find_vector_indices
from compsem.vectors.token_streams import compute_keep_probabilities

_STATIC_WINDOW = 5  # words on each side
_SUBSAMPLE = 1e-4  # frequent context words weigh less, as in `compare`
_MAX_SIDE_CHARACTERS = 1000


@dataclass(frozen=True)
class ChangeScore:
    """The result of `semantic_change`.

    Attributes:
        spearman: Spearman's rank correlation over the scored words.
        standard_error: The standard error of `spearman`.
        scored: The number of words that have a usage with a vector in both periods.
        total: The number of words with a graded score.
        missing: The other words.
        distances: The predicted change of each scored word.
    """

    spearman: float
    standard_error: float
    scored: int
    total: int
    missing: list[str]
    distances: dict[str, float]


def semantic_change(
    directory: TestSet,
    space: Space | None = None,
    *,
    encoder: StrPath | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
    threads: int | None = None,
) -> ChangeScore:
    """Correlate the predicted change of words between two periods with graded scores, as in SemEval-2020 Task 1.

    The prediction is the mean cosine distance between a usage of one period and a usage of the other (Giulianelli, Del
    Tredici and Fernández 2020), after each dimension is standardized over the usages of all words (Timkey and van
    Schijndel 2021). That distance also rises with polysemy, so it is a ranking and not a test of change.

    Args:
        directory: A test set in any language. It has `truth/graded.txt`, and for each word a tab-separated `WORD.csv`
            with the columns `context`, `indexes_target_token` and `grouping`. Or a list of
            `(word, score, usages, later_usages)`, in which a usage is `(text, start, end)`.
        space: Dense word vectors. A usage is then the mean unit vector of the five words on each side, each
            weighted by the probability that subsampling keeps it.
        encoder: Instead of `space`, the name or directory of a transformer. A usage is then the target's state at two
            thirds of the depth, with eight words on each side.
        encoding: The text encoding.
        device: The PyTorch device of `encoder`, or `"auto"`.
        threads: The number of threads for `encoder`. By default all cores.

    Returns:
        The correlation, the coverage and each word's distance.

    Raises:
        UsageError: Unless exactly one of `space` and `encoder` is provided.
        DataError: If the test set is malformed, or fewer than two words that differ can be scored.
        MissingExtraError: If `encoder` cannot be loaded.
    """
    if (space is None) == (encoder is None):
        raise UsageError("Pass exactly one of space and encoder.")
    if space is not None:
        check_instance("space", space, Space)
        if space.is_sparse:
            raise UsageError("space must be dense. Reduce it with svd, or build it with --dim.")
    all_items = read_change_items(directory, encoding)
    items = [item for item in all_items if len(item.usages_by_period) == 2]
    usage_lists = [usages for item in items for usages in item.usages_by_period.values()]
    usages = [usage for usage_list in usage_lists for usage in usage_list]
    if not usages:
        raise DataError(
            f"{describe_source(directory)}: none of the {len(all_items)} words has a file WORD.csv with usages in two "
            "periods." + format_missing([item.word for item in all_items])
        )

    if space is not None:
        vectors = _embed_with_space(space, usages)
    else:
        assert encoder is not None
        vectors = embed_usages(load_usage_encoder(encoder, device), list(map(_crop_usage, usages)), threads)
    period_vectors = np.split(_standardize(vectors), np.cumsum(list(map(len, usage_lists)))[:-1])
    distances = {}
    for item, first, second in zip(items, period_vectors[::2], period_vectors[1::2], strict=True):
        if first.any() and second.any():
            distances[item.word] = _compute_mean_distance(first, second)

    missing_words = [item.word for item in all_items if item.word not in distances]
    expected = np.array([item.score for item in items if item.word in distances])
    predicted = np.array(list(distances.values()))
    coverage = f"{len(distances)} of the {len(all_items)} words have vectors in both periods"
    require_variance(directory, expected, predicted, coverage, missing_words)
    rho = spearman(expected, predicted)
    error = compute_spearman_error(rho, len(distances))
    return ChangeScore(rho, error, len(distances), len(all_items), missing_words, distances)


def _embed_with_space(space: Space, usages: Sequence[Usage]) -> Float32Array:
    """Average the weighted unit vectors of each usage's context words. Without a known word the vector is zero."""
    frequencies = estimate_frequencies(space.vocab).astype(np.int64)
    weights = compute_keep_probabilities(frequencies, int(frequencies.sum()), _SUBSAMPLE)
    vectors = np.zeros((len(usages), space.dim), np.float32)
    with ProgressTask("Embedding", len(usages), "occurrences") as progress:
        for row, usage in enumerate(usages):
            words = space.tokenizer(usage.left)[-_STATIC_WINDOW:] + space.tokenizer(usage.right)[:_STATIC_WINDOW]
            indices = find_vector_indices(space, words)
            indices = indices[indices != NO_INDEX]
            vectors[row] = weights[indices] @ space.index.get_unit_rows(indices) / max(len(indices), 1)
            progress.advance(1)
    return vectors


def _crop_usage(usage: Usage) -> Usage:
    left_chunks = re.findall(r"\S+\s*", usage.left[-_MAX_SIDE_CHARACTERS:])
    right_chunks = re.findall(r"\s*\S+", usage.right[:_MAX_SIDE_CHARACTERS])
    return Usage("".join(left_chunks[-ENCODER_WINDOW:]), usage.target, "".join(right_chunks[:ENCODER_WINDOW]))


def _standardize(vectors: Float32Array) -> Float32Array:
    """Give each dimension zero mean and unit variance over the nonzero rows. Zero rows stay zero."""
    is_nonzero = vectors.any(axis=1)
    standardized = np.zeros_like(vectors)
    if is_nonzero.any():
        centered = vectors[is_nonzero] - vectors[is_nonzero].mean(axis=0)
        standardized[is_nonzero] = centered / centered.std(axis=0).clip(np.finfo(np.float32).eps)
    return standardized


def _compute_mean_distance(first: Float32Array, second: Float32Array) -> float:
    """Average the cosine distance over all pairs of a nonzero row of `first` and one of `second`, in linear time."""
    first_mean, second_mean = (normalize_rows(rows[rows.any(axis=1)]).mean(axis=0) for rows in (first, second))
    return float(1 - first_mean @ second_mean)
