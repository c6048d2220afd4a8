"""Which test items a space can score, and whether they suffice for a correlation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.compose.phrases.parsing import find_usable_word
from compsem.errors import DataError, UsageError
from compsem.evaluate.datasets.records import TestSet, describe_source
from compsem.numerics.arrays import IndexArray
from compsem.runtime.validation import check_integer
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space

_MISSING_EXAMPLE_COUNT = 5


def check_space(space: object) -> None:
    """Raise `UsageError` unless `space` is a `Space`."""
    if not isinstance(space, Space):
        raise UsageError(f"space must be a Space, not {type(space).__name__}. Weight counts with ppmi() first.")


def look_up_words(space: Space, words: Iterable[str], top: int | None = None) -> tuple[IndexArray, list[str]]:
    """Convert words to rows of a space.

    Args:
        space: The word vectors.
        words: The words, with repetitions.
        top: Accept only the first `top` vocabulary entries. `None` accepts all entries.

    Returns:
        The row of each word, or `NO_INDEX` if it is unknown, has a zero vector or is beyond `top`; and the distinct
        words that got `NO_INDEX`.

    Raises:
        UsageError: If `space` is not a `Space`.
    """
    check_space(space)
    words = list(words)
    limit = len(space) if top is None else check_integer("top", top)
    ids_by_word = {}
    for word in dict.fromkeys(words):
        word_id = find_usable_word(space, word)
        ids_by_word[word] = word_id if word_id < limit else NO_INDEX
    missing_words = [word for word, word_id in ids_by_word.items() if word_id == NO_INDEX]
    return np.array([ids_by_word[word] for word in words], np.int64), missing_words


def format_missing(missing: list[str]) -> str:
    """Return a sentence with a leading space that lists the first `missing` entries, or `""` if there are none."""
    return f" Missing entries include {missing[:_MISSING_EXAMPLE_COUNT]}." if missing else ""


def require_variance(
    path: TestSet, ratings: NDArray[Any], cosines: NDArray[Any], coverage: str, missing: list[str]
) -> None:
    """Check that a correlation is defined.

    Args:
        path: The test set.
        ratings: The ratings of the scored items.
        cosines: Their cosines.
        coverage: A clause that states how many items were scored.
        missing: The words or compounds without a vector.

    Raises:
        DataError: If the ratings or the cosines have fewer than two distinct values.
    """
    if len(set(ratings)) < 2 or len(set(cosines)) < 2:
        raise DataError(
            f"{describe_source(path)}: {coverage}, and a correlation needs at least two that differ in rating and in "
            f"cosine.{format_missing(missing)}"
        )
