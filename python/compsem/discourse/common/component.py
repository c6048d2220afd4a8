"""The unit of learned state in a discourse model: named features and their weights."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem.numerics.arrays import Float32Array

Features = list[str]  # of one example

UNKNOWN_FEATURE = ""  # has index 0, which is also the padding


@dataclass(frozen=True, eq=False)
class ModelComponent:
    """A classifier, scoring network or lexicon. Its feature strings, weight names and class labels are saved.

    Attributes:
        features: The feature strings, in the order of the rows of the weight tables.
        weights: Arrays by name.
        classes: Sorted class labels, in the order of the output columns.
        example_count: Number of training examples of a classifier.
        pair_count: Number of mention pairs that a pair network was trained on.
        choice_count: Number of decisions that an entity ranker was trained on.
    """

    features: list[str]
    weights: dict[str, Float32Array]
    classes: Sequence[str] = ()
    example_count: int | None = None
    pair_count: int | None = None
    choice_count: int | None = None

    @cached_property
    def feature_indices(self) -> dict[str, int]:
        """The index of each feature string."""
        return {feature: index for index, feature in enumerate(self.features)}

    def encode_features(self, feature_rows: Sequence[Features]) -> NDArray[np.int64]:
        """Look up the indices of features.

        Args:
            feature_rows: The features of each example.

        Returns:
            An array of shape `(len(feature_rows), longest row)`, with 0 for unknown features and for padding.
        """
        get_index = self.feature_indices.get
        width = max(map(len, feature_rows), default=0)
        rows = [[get_index(feature, 0) for feature in row] + [0] * (width - len(row)) for row in feature_rows]
        return np.array(rows, np.int64).reshape(len(feature_rows), width)

    def serialize_metadata(self) -> dict[str, Any]:
        """Return the class labels and training counts, under their keys in a saved file."""
        entries = {
            "classes": list(self.classes) or None,
            "examples": self.example_count,
            "pairs": self.pair_count,
            "choices": self.choice_count,
        }
        return {key: value for key, value in entries.items() if value is not None}

    @classmethod
    def from_saved(cls, features: list[str], weights: dict[str, Float32Array], metadata: Mapping[str, Any]) -> Self:
        """Restore a component from its `features`, its `weights` and the `metadata` of `serialize_metadata`."""
        return cls(
            features,
            weights,
            classes=metadata.get("classes", ()),
            example_count=metadata.get("examples"),
            pair_count=metadata.get("pairs"),
            choice_count=metadata.get("choices"),
        )


def select_frequent_features(feature_rows: Iterable[Features], min_count: int) -> list[str]:
    """Return `UNKNOWN_FEATURE`, then the sorted features that occur at least `min_count` times in `feature_rows`."""
    counts = Counter(feature for row in feature_rows for feature in row)
    frequent = (feature for feature, count in counts.items() if count >= min_count and feature != UNKNOWN_FEATURE)
    return [UNKNOWN_FEATURE, *sorted(frequent)]
