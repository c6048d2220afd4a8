"""The base class of everything that is fitted in a space: its options, its state and its file."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from compsem.compose.models.state import FittedState
from compsem.compose.phrases.observed_vectors import compute_fingerprint
from compsem.errors import StrPath, UsageError
from compsem.numerics.arrays import NamedArrays
from compsem.sparse.block_matrix import BlockSparseMatrix
from compsem.storage.serialization import SavedFile, write_file_atomically
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.space import Space

_FILE_KIND = "composition"
_ARRAY_PREFIX = "model/"
_MAX_DENSE_DIM = 2000  # of a space in which matrices are learned


class BaseEstimator:
    """An estimator over the word vectors of one space.

    A subclass lists its constructor arguments in `_get_options`. Its `fit` sets `_state` to an instance of
    `_state_class`, and may set `_submodels`. All three are saved.

    Args:
        space: The word vectors.

    Attributes:
        name: The model's name in saved files and on the command line.

    Raises:
        UsageError: If `space` is not a `Space`.
    """

    name: ClassVar[str]
    _state_class: ClassVar[type[FittedState]] = FittedState

    def __init__(self, space: Space) -> None:
        if not isinstance(space, Space):
            raise UsageError(f"A model needs a Space, not {type(space).__name__}. Create one with compsem.build.")
        self.space = space
        self._state: FittedState | None = None
        self._submodels: Mapping[str, BaseEstimator] = {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {len(self.space):,} words in {self.space.dim:,} dimensions>"

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name, its `options`, what fitting selected and read (`facts`), and any submodels (`parts`)."""
        settings = {
            "model": self.name,
            "options": self._get_options(),
            "facts": {} if self._state is None else self._state.to_json(),
        }
        if self._submodels:
            settings["parts"] = {name: submodel.settings for name, submodel in self._submodels.items()}
        return settings

    def require_space(self, space: Space) -> None:
        """Check that a space is the model's space, or a copy of it.

        Args:
            space: The space to check.

        Raises:
            UsageError: If its words or vectors differ.
        """
        if space is not self.space and compute_fingerprint(space) != compute_fingerprint(self.space):
            raise UsageError(
                f"This {self.name} model was created in another space, whose dimensions are not comparable. "
                "Use that space, or train the model in this one."
            )

    def save(self, path: StrPath) -> None:
        """Write one file for `compsem.load`, which contains the word vectors too.

        Args:
            path: The output file. An existing file is replaced atomically.
        """
        space = self.space
        vocab_settings, vocab_arrays = space.vocab.to_saved("rows")
        projection_settings, projection_arrays = Projection(subwords=space.subwords).to_saved(space.vocab)
        settings = {
            **space.provenance.to_json(),
            "rows": vocab_settings,
            "dim": space.dim,
            "projection": projection_settings,
            "model": self.settings,
        }
        vectors = space.index.vectors
        vector_arrays = (
            vectors.to_block().to_arrays() if isinstance(vectors, BlockSparseMatrix) else {"vectors": vectors}
        )
        arrays = vocab_arrays | projection_arrays | vector_arrays | self._collect_arrays(_ARRAY_PREFIX)
        write_file_atomically(path, _FILE_KIND, settings, arrays)

    def _get_options(self) -> dict[str, Any]:
        """Return the keyword arguments that recreate the unfitted model. Saved files depend on their names."""
        return {}

    def _require_dense_space(self) -> None:
        if self.space.is_sparse or self.space.dim > _MAX_DENSE_DIM:
            layout = "sparse" if self.space.is_sparse else "dense"
            raise UsageError(
                f"The {self.name} model needs dense vectors of at most {_MAX_DENSE_DIM:,} dimensions, but space is "
                f"{layout} with {self.space.dim:,}. Reduce it with svd(300), or build it with the default method."
            )

    def _require_fitted[State](self, state: State | None) -> State:
        """Return `self._state` without its `None` case. It is an argument so that the subclass's type is kept."""
        if state is None:
            raise UsageError(f"The {self.name} model is not fitted. Call fit first, or run: compsem train {self.name}")
        return state

    def _collect_arrays(self, prefix: str) -> NamedArrays:
        state_arrays = {} if self._state is None else self._state.to_arrays()
        arrays = {prefix + name: array for name, array in state_arrays.items()}
        for name, submodel in self._submodels.items():
            arrays |= submodel._collect_arrays(f"{prefix}{name}/")
        return arrays


def restore_estimator(saved: SavedFile, classes: Mapping[str, type[BaseEstimator]]) -> BaseEstimator:
    """Restore an estimator with its space and submodels.

    Args:
        saved: The contents of a file that `BaseEstimator.save` wrote.
        classes: The class for each model name.

    Returns:
        The estimator.

    Raises:
        KeyError: If a setting or an array is missing.
        ValueError: If a word id is outside the vocabulary.
    """
    space = Space.from_saved(saved)

    def restore_model(settings: Mapping[str, Any], prefix: str) -> BaseEstimator:
        estimator = classes[settings["model"]](space, **settings["options"])
        arrays = {name.removeprefix(prefix): array for name, array in saved.arrays.items() if name.startswith(prefix)}
        word_ids = arrays.get("owners")
        if word_ids is not None and not np.all((word_ids >= 0) & (word_ids < len(space))):
            raise ValueError(f"{prefix}owners has word ids outside the vocabulary of {len(space):,} words")
        if settings["facts"]:
            estimator._state = estimator._state_class.from_saved({**settings["facts"], **arrays})
        estimator._submodels = {
            name: restore_model(submodel_settings, f"{prefix}{name}/")
            for name, submodel_settings in settings.get("parts", {}).items()
        }
        return estimator

    return restore_model(saved.settings["model"], _ARRAY_PREFIX)
