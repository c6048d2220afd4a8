"""The word embedding association test, WEAT (Caliskan, Bryson and Narayanan 2017)."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsem.display.tables import TabularResult
from compsem.errors import DataError
from compsem.numerics.arrays import Float64Array, IndexArray
from compsem.runtime.progress import ProgressTask
from compsem.runtime.validation import check_instance, check_integer
from compsem.vectors.space.space import Space
from compsem.vectors.space.word_sets import look_up_word_set, select_distinct_indices

_BATCH_CELLS = 1 << 20
_MAX_PERMUTATIONS = 10**9
_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Association(TabularResult):
    """The result of `measure_association`. Its table has a row for each target word.

    Attributes:
        effect_size: The difference between the mean associations of `targets_x` and `targets_y`, divided by the sample
            standard deviation of all targets' associations. It is positive if `targets_x` are nearer `attributes_a`.
        p_value: The fraction of the partitions of the targets whose statistic is at least the observed one. It is
            one-sided, as in the paper.
        statistic: The sum of the associations of `targets_x`, minus that of `targets_y`.
        permutations: The number of partitions that were evaluated.
        is_exact: Whether those are all partitions, and not a random sample.
        associations_x: For each of `targets_x`, its mean cosine with `attributes_a` minus that with `attributes_b`.
        associations_y: The same for `targets_y`.
        missing_words: The words of all four lists that have no vector, and were ignored.
    """

    effect_size: float
    p_value: float
    statistic: float
    permutations: int
    is_exact: bool
    associations_x: dict[str, float]
    associations_y: dict[str, float]
    missing_words: list[str]

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each target, with its `word`, its list `targets` (`"x"` or `"y"`) and its `association`."""
        rows = []
        for name, associations in (("x", self.associations_x), ("y", self.associations_y)):
            rows += [{"word": word, "targets": name, "association": value} for word, value in associations.items()]
        return rows


def measure_association(
    space: Space,
    targets_x: Iterable[str],
    targets_y: Iterable[str],
    attributes_a: Iterable[str],
    attributes_b: Iterable[str],
    *,
    permutations: int = 200_000,
    seed: int = 0,
) -> Association:
    """Test whether one list of targets is nearer to one list of attributes than the other is (Caliskan et al. 2017).

    A word without a vector is ignored, and named in a warning and in the result. A repeated word counts once.

    Args:
        space: The word vectors.
        targets_x: The first targets, such as the names of flowers.
        targets_y: The second targets, such as the names of insects.
        attributes_a: The first attributes, such as pleasant words.
        attributes_b: The second attributes, such as unpleasant words.
        permutations: The number of random partitions of the targets. If there are no more partitions than this, all
            are evaluated and the test is exact.
        seed: The seed of the random partitions.

    Returns:
        The effect size, the p-value, and the association of each target.

    Raises:
        UsageError: If an argument is not a list of words.
        DataError: If a list has no known word, a word is in both lists of targets, or all associations are equal.

    Examples:
        >>> import compsem as cs
        >>> words = ["rose", "lily", "wasp", "flea", "good", "bad"]
        >>> space = cs.Space(words, [[4, 1], [3, 1], [1, 2], [1, 5], [1, 0], [0, 1]])
        >>> association = cs.measure_association(space, ["rose", "lily"], ["wasp", "flea"], ["good"], ["bad"])
        >>> round(association.effect_size, 2), round(association.p_value, 2)
        (1.7, 0.17)
    """
    check_instance("space", space, Space)
    permutations = check_integer("permutations", permutations, high=_MAX_PERMUTATIONS)
    seed = check_integer("seed", seed, 0)
    missing_words: list[str] = []

    def find_indices(name: str, words: Iterable[str]) -> IndexArray:
        indices, missing = look_up_word_set(space, name, words)
        missing_words.extend(word for word in missing if word not in missing_words)
        return select_distinct_indices(indices)

    x_indices = find_indices("targets_x", targets_x)
    y_indices = find_indices("targets_y", targets_y)
    a_vectors = _get_unit_vectors(space, find_indices("attributes_a", attributes_a))
    b_vectors = _get_unit_vectors(space, find_indices("attributes_b", attributes_b))
    if shared_words := [space.vocab[index] for index in np.intersect1d(x_indices, y_indices).tolist()]:
        raise DataError(f"targets_x and targets_y both contain {shared_words}. Remove those words from one list.")
    target_indices = np.concatenate([x_indices, y_indices])
    associations = _get_unit_vectors(space, target_indices) @ (a_vectors.mean(axis=0) - b_vectors.mean(axis=0))
    standard_deviation = associations.std(ddof=1)
    if standard_deviation < _TIE_TOLERANCE:
        raise DataError("All targets have the same association. Check that attributes_a and attributes_b differ.")

    x_count = len(x_indices)
    x_associations, y_associations = np.split(associations, [x_count])
    partition_count = math.comb(len(associations), x_count)
    is_exact = partition_count <= permutations
    evaluated_count = min(partition_count, permutations)
    # A partition is determined by its smaller part. The sum of X is high when that of Y is low.
    signed_associations = associations if x_count <= len(y_indices) else -associations
    smaller_part = min(np.split(signed_associations, [x_count]), key=len)
    partitions = _iter_partitions(len(associations), len(smaller_part), None if is_exact else permutations, seed)
    extreme_count = 0
    with ProgressTask("Permuting", evaluated_count) as progress:
        for batch in partitions:
            sums = signed_associations[batch].sum(axis=1)
            extreme_count += int(np.count_nonzero(sums >= smaller_part.sum() - _TIE_TOLERANCE))
            progress.advance(len(batch))

    def label_associations(indices: IndexArray, values: Float64Array) -> dict[str, float]:
        return {space.vocab[index]: value for index, value in zip(indices, values.tolist(), strict=True)}

    return Association(
        effect_size=float((x_associations.mean() - y_associations.mean()) / standard_deviation),
        p_value=extreme_count / partition_count if is_exact else (extreme_count + 1) / (permutations + 1),
        statistic=float(x_associations.sum() - y_associations.sum()),
        permutations=evaluated_count,
        is_exact=is_exact,
        associations_x=label_associations(x_indices, x_associations),
        associations_y=label_associations(y_indices, y_associations),
        missing_words=missing_words,
    )


def _get_unit_vectors(space: Space, indices: IndexArray) -> Float64Array:
    vectors = space.index.get_rows(indices).astype(np.float64)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _iter_partitions(word_count: int, subset_size: int, sample_size: int | None, seed: int) -> Iterator[IndexArray]:
    """Yield batches of subsets of `subset_size` of the words: `sample_size` random ones, or with `None` all of them."""
    batch_size = max(1, _BATCH_CELLS // word_count)
    if sample_size is None:
        yield from map(np.array, itertools.batched(itertools.combinations(range(word_count), subset_size), batch_size))
        return
    rng = np.random.default_rng(seed)
    # Each column is a permutation. A partial Fisher-Yates shuffle draws a uniform subset from any initial order.
    orders = np.repeat(np.arange(word_count)[:, None], min(batch_size, sample_size), axis=1)
    flat_orders = orders.reshape(-1)
    column_count = orders.shape[1]
    for start in range(0, sample_size, column_count):
        for position in range(subset_size):
            cells = rng.integers(position, word_count, column_count) * column_count + np.arange(column_count)
            drawn = flat_orders[cells]
            flat_orders[cells] = orders[position]
            orders[position] = drawn
        yield orders[:subset_size, : sample_size - start].T.copy()
