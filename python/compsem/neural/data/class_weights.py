"""The weight of each class in the loss."""

from collections.abc import Mapping, Sequence

import numpy as np

from compsem.errors import UsageError
from compsem.neural.data.collation import IGNORED_TARGET, EncodedExample
from compsem.neural.data.labels import ClassIndex


def compute_class_weights(
    class_weight: str | Mapping[str, float], classes: Sequence[str], examples: Sequence[EncodedExample]
) -> tuple[float, ...]:
    """Resolve the option `class_weight`.

    Args:
        class_weight: A weight for some labels, which leaves the others at 1. Or `"balanced"`, which gives a class
            `target_count / (class_count * count)`, where `count` is its number of targets.
        classes: The classes.
        examples: The training set.

    Returns:
        The weight of each of `classes`.

    Raises:
        UsageError: If a label is not among `classes`.
    """
    if isinstance(class_weight, str):
        targets = np.concatenate([example.targets for example in examples])
        counts = np.bincount(targets[targets != IGNORED_TARGET], minlength=len(classes))
        return tuple((counts.sum() / (len(classes) * counts.clip(1))).tolist())
    class_index = ClassIndex(classes)
    weights = [1.0] * len(classes)
    for label, weight in class_weight.items():
        index = class_index.find_index(label)
        if index is None:
            raise UsageError(
                f"class_weight (--class-weight) has the label {label!r:.40}, but the classes are {list(classes[:12])}."
            )
        weights[index] = weight
    return tuple(weights)
