"""The learned state of a model, and its mapping to the keys of a saved file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from compsem.numerics.arrays import IndexArray, NamedArrays

# The key of each field whose name differs from its key in format version 1. Saved files depend on these keys.
_SAVED_KEYS = {
    "argument_ids": "arguments",
    "example_count": "examples",
    "factor_offsets": "starts",
    "function_count": "functions",
    "function_index": "function_place",
    "input_factors": "inputs",
    "output_factor": "outputs",
    "phrase_length": "words",
    "sense_count": "senses",
    "sense_fractions": "shares",
    "shared_matrix": "shared",
    "unknown_count": "unknown",
    "unobserved_count": "unobserved",
    "word_count": "words",
    "word_ids": "owners",
}


@dataclass(frozen=True, eq=False)
class FittedState:
    """What `fit` learned. Array fields are saved as tensors, and the other fields as JSON."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields that are not arrays, by saved key."""
        return {key: value for key, value in self._get_saved_values().items() if not isinstance(value, np.ndarray)}

    def to_arrays(self) -> NamedArrays:
        """Return the array fields, by saved key."""
        return {key: value for key, value in self._get_saved_values().items() if isinstance(value, np.ndarray)}

    @classmethod
    def from_saved(cls, values: Mapping[str, Any]) -> Self:
        """Restore a state.

        Args:
            values: The union of the results of `to_json` and `to_arrays`.

        Returns:
            The state.

        Raises:
            KeyError: If a field's key is missing.
        """
        return cls(**{field.name: values[_SAVED_KEYS.get(field.name, field.name)] for field in fields(cls)})

    def _get_saved_values(self) -> dict[str, Any]:
        return {_SAVED_KEYS.get(field.name, field.name): getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class PhraseModelState(FittedState):
    """The state of a model that was fitted to one type of phrase.

    Attributes:
        kind: The phrase type, or `None` if the training phrases did not record one.
        example_count: The number of training phrases.
    """

    kind: str | None
    example_count: int


def find_word_rows(sorted_word_ids: IndexArray, word_id: int) -> slice:
    """Find the rows of a learned array that belong to one word.

    Args:
        sorted_word_ids: The word id of each row, in ascending order.
        word_id: The word to find.

    Returns:
        The range of rows, which is empty if the word has none.
    """
    start, stop = sorted_word_ids.searchsorted([word_id, word_id + 1])
    return slice(start, stop)
