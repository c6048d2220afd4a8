"""Class labels. Spellings with the same typed value, such as `1` and `1.0` or `Good` and `good`, are one class."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from compsem.corpus.column_types import ColumnKind, infer_column
from compsem.errors import DataError
from compsem.neural.data.examples import Example

_MAX_CLASS_COUNT = 1000
_NEUTRAL = "neutral"
_POLARITIES = {"0": "negative", "1": "negative", "2": _NEUTRAL, "3": "positive", "4": "positive", "": ""}


def normalize_labels(examples: Sequence[Example]) -> list[Example]:
    """Type the labels of one data set as a whole column, and give each number its canonical spelling.

    Raises:
        DataError: If a label is a missing value such as `NA`, or the column is ambiguous.
    """
    spellings = list(dict.fromkeys(example.label for example in examples if example.label is not None))
    if not spellings:
        return list(examples)
    column = infer_column("label", spellings)
    is_numeric = column.kind is ColumnKind.NUMBER
    value_by_spelling = dict(zip(spellings, column.values if is_numeric else column.keys, strict=True))
    normalized = []
    for example in examples:
        if example.label is not None:
            value = value_by_spelling[example.label]
            if value is None:
                raise DataError(
                    f"{example.location}: the label {example.label!r:.40} is a missing value. "
                    "Fill it in, rename the class, or remove the example."
                )
            if is_numeric:
                example = dataclasses.replace(example, label=_format_number(value))
        normalized.append(example)
    return normalized


def _format_number(value: float) -> str:
    return str(int(value)) if value == int(value) else str(value)


def compute_label_keys(labels: Sequence[str]) -> list[Any]:
    """Return a hashable key for each label, which is equal for labels of the same class."""
    keys = infer_column("label", labels).keys
    return [label.casefold() if key is None else key for label, key in zip(labels, keys, strict=True)]


def find_classes(labels: Iterable[str]) -> tuple[str, ...]:
    """Return the sorted classes of the non-empty `labels`, each in its first spelling.

    Raises:
        DataError: If there are fewer than 2 or more than 1,000.
    """
    spellings = [label for label in dict.fromkeys(labels) if label]
    class_by_key: dict[Any, str] = {}
    for key, spelling in zip(compute_label_keys(spellings), spellings, strict=True):
        class_by_key.setdefault(key, spelling)
    classes = list(class_by_key.values())
    if not 2 <= len(classes) <= _MAX_CLASS_COUNT:
        raise DataError(
            f"The training set has {len(classes):,} distinct labels, such as {classes[:3]}, and needs from 2 to "
            f"{_MAX_CLASS_COUNT:,}. Check label_column (--label-column), or the order of text and label."
        )
    return tuple(sorted(classes, key=str.casefold))


class ClassIndex:
    """Maps any spelling of a label to the index of its class.

    Args:
        classes: The class names.
    """

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = list(classes)
        self._index_by_spelling: dict[str, int | None] = {name.casefold(): index for index, name in enumerate(classes)}
        self._index_by_spelling[""] = None
        self._index_by_key: dict[Any, int] = {}

    def find_index(self, label: str) -> int | None:
        """Return the index of the class of `label`, or `None` if there is no such class."""
        spelling = label.casefold()
        if spelling not in self._index_by_spelling:
            # Labels are typed singly here, because another data set's column may have another type.
            if not self._index_by_key:
                self._index_by_key = {compute_label_keys([name])[0]: index for index, name in enumerate(self._classes)}
            (key,) = compute_label_keys([label])
            self._index_by_spelling[spelling] = self._index_by_key.get(key)
        return self._index_by_spelling[spelling]

    def get_index(self, example: Example) -> int:
        """Return the index of the class of a whole example.

        Raises:
            DataError: If its label is missing, or is not among the classes.
        """
        label = example.get_root_label()
        index = self.find_index(label)
        if index is None:
            raise DataError(
                f"{example.location}: the label {label!r:.40} is not among the training set's, {self._classes[:12]}."
            )
        return index


def convert_to_polarity(examples: Sequence[Example]) -> list[Example]:
    """Convert the labels 0 to 4 to those of SST-2, and drop the neutral sentences.

    Raises:
        DataError: If there is another label, or every sentence is neutral.
    """
    converted = []
    for example in examples:
        if example.label is None:
            (tree,) = example.trees
            labels = [_get_polarity(label, example.location) for label in tree.labels]
            example = dataclasses.replace(example, sentences=(dataclasses.replace(tree, labels=labels),))
        else:
            example = dataclasses.replace(example, label=_get_polarity(example.label, example.location))
        if example.get_root_label() != _NEUTRAL:
            converted.append(example)
    if not converted:
        raise DataError("Every sentence is neutral, so binary (--binary) leaves no example.")
    return converted


def _get_polarity(label: str, location: str) -> str:
    if label not in _POLARITIES:
        raise DataError(f"{location}: binary (--binary) needs the labels 0 to 4, not {label!r:.40}.")
    return _POLARITIES[label]
