"""Labels for results that users share, which must not contain absolute paths."""

import os
from collections.abc import Sequence
from pathlib import Path


def _is_absolute_path(label: str) -> bool:
    """Return whether `label` starts at an existing top-level directory, which `/r/politics` does not."""
    return os.path.isabs(label) and os.path.exists(os.path.join(*Path(label).parts[:2]))


def shorten_paths(labels: Sequence[str]) -> list[str]:
    """Replace each absolute path by its shortest suffix that keeps the labels distinct.

    Args:
        labels: Distinct labels. Those that are not absolute paths are returned unchanged.

    Returns:
        Distinct labels in the same order.
    """
    path_components = {label: Path(label).parts[1:] for label in labels if _is_absolute_path(label)}
    max_depth = max(map(len, path_components.values()), default=0)
    for depth in range(1, max_depth + 1):
        suffixes = {label: "/".join(components[-depth:]) for label, components in path_components.items()}
        shortened = [suffixes.get(label, label) for label in labels]
        if len(set(shortened)) == len(labels):
            return shortened
    if not path_components:
        return list(labels)
    return [f"{Path(label).name} ({number})" for number, label in enumerate(labels, 1)]
