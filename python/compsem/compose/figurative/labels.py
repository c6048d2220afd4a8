"""Labels of phrases as metaphorical or literal."""

from collections.abc import Iterable, Mapping
from typing import Any

from compsem.errors import UsageError

Labels = Mapping[Any, bool] | Iterable[tuple[Any, bool]]  # whether each phrase is metaphorical


def check_labels(labels: Labels) -> list[tuple[Any, bool]]:
    """Validate a `labels` argument.

    Args:
        labels: A mapping from phrase to label, or `(phrase, label)` pairs.

    Returns:
        The pairs.

    Raises:
        UsageError: If `labels` has another structure, or a label is not Boolean.
    """
    expected = "labels must be a dict from each phrase to True if it is metaphorical, or else False"
    if not isinstance(labels, Iterable):
        raise UsageError(f"{expected}, not {labels!r:.60}.")
    pairs = list(labels.items() if isinstance(labels, Mapping) else labels)
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2 or pair[1] not in (True, False):
            raise UsageError(f"{expected}, but it contains {pair!r:.60}.")
    return [(phrase, bool(label)) for phrase, label in pairs]
