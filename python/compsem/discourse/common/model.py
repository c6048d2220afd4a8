"""The base class of trained discourse models: saving, loading, and the models that ship with the package."""

import functools
import json
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from compsem.discourse.common.component import ModelComponent
from compsem.encoders import EncoderSpec
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import NamedArrays
from compsem.storage.serialization import SavedFile, read_file, translate_content_errors, write_file_atomically

SHIPPED_MODEL_DIRECTORY = Path(__file__).parents[1] / "models"
MAX_FEATURE_BYTES = 1 << 29  # of one component's feature strings, after decompression


@dataclass(frozen=True)
class ModelMetadata:
    """How a model was trained.

    Attributes:
        encoder: The frozen transformer that the model needs, if any.
        document_count: Number of training documents.
        word_count: Number of words in them.
        seed: Random seed.
    """

    encoder: EncoderSpec | None = None
    document_count: int = 0
    word_count: int = 0
    seed: int = 0

    def to_json(self) -> dict[str, Any]:
        """Return the fields under their keys in a saved file."""
        encoder = {"encoder": None, "layers": None} if self.encoder is None else self.encoder.to_json()
        return encoder | {"documents": self.document_count, "words": self.word_count, "seed": self.seed}

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> Self:
        """Restore the metadata from the `entries` that `to_json` wrote."""
        encoder = EncoderSpec.from_json(entries) if entries.get("encoder") else None
        return cls(encoder, entries["documents"], entries["words"], entries["seed"])


@dataclass(frozen=True, repr=False)
class DiscourseModel(ABC):
    """A trained model. Each subclass adds its components as fields.

    Attributes:
        kind: The kind of its saved file.
        metadata: How it was trained.
    """

    kind: ClassVar[str]
    metadata: ModelMetadata

    @abstractmethod
    def collect_components(self) -> dict[str, ModelComponent]:
        """Return the components under their names in a saved file."""

    @classmethod
    @abstractmethod
    def from_components(cls, components: Mapping[str, ModelComponent], saved_metadata: Mapping[str, Any]) -> Self:
        """Build a model from the results of `collect_components` and `serialize_metadata`."""

    def serialize_metadata(self) -> dict[str, Any]:
        """Return the state outside the components, under its keys in a saved file."""
        return self.metadata.to_json()

    @property
    def facts(self) -> dict[str, Any]:
        """The encoder, the size of the training data and the seed, as in `settings["facts"]`."""
        return self.serialize_metadata()

    @property
    def parts(self) -> dict[str, ModelComponent]:
        """The trained components, by the names in `settings["parts"]`."""
        return self.collect_components()

    @property
    def settings(self) -> dict[str, Any]:
        """The JSON description in the saved file: the encoder, the training data and each component's classes."""
        components = {name: component.serialize_metadata() for name, component in self.collect_components().items()}
        return {"model": self.kind, "facts": self.serialize_metadata(), "parts": components}

    def __repr__(self) -> str:
        encoder = self.metadata.encoder
        return f"<{type(self).__name__} with {'no encoder' if encoder is None else encoder.name}>"

    def save(self, path: StrPath) -> None:
        """Write one file for `compsem.load`. Weights are stored in half precision, and features as deflated JSON.

        Args:
            path: The file to create or replace.

        Raises:
            FileError: If `path` cannot be written.
        """
        arrays: NamedArrays = {}
        for name, component in self.collect_components().items():
            compressed_features = zlib.compress(json.dumps(component.features).encode(), 9)
            arrays[f"{name}/"] = np.frombuffer(compressed_features, np.uint8)
            for weight_name, weight in component.weights.items():
                arrays[f"{name}/{weight_name}"] = weight.astype(np.float16).view(np.uint16)
        write_file_atomically(path, self.kind, self.settings, arrays)

    @classmethod
    def from_saved(cls, saved: SavedFile) -> Self:
        """Restore a model from the contents of its file, `saved`."""
        components = {name: _read_component(saved, name) for name in saved.settings["parts"]}
        return cls.from_components(components, saved.settings["facts"])

    @classmethod
    def open(cls, model: "Self | StrPath", others: tuple[str, ...] = ()) -> Self:
        """Resolve a `model` argument.

        Args:
            model: A model, the name `"fast"` or `"accurate"`, or the path of a saved model.
            others: Names of baselines, which use the components of `"fast"`.

        Returns:
            The model. Shipped models are read once.

        Raises:
            UsageError: If `model` is none of these.
            DataError: If the file is damaged or holds something else.
        """
        if isinstance(model, cls):
            return model
        names = ("fast", "accurate", *others)
        if model in names:
            return cls._load_shipped("accurate" if model == "accurate" else "fast")
        if not isinstance(model, str | os.PathLike) or not os.path.exists(model):
            raise UsageError(
                f"model must be one of {', '.join(names)}, or the file of a trained one; not {model!r:.80}."
            )
        return cls._load_file(model)

    @classmethod
    def _load_file(cls, path: StrPath) -> Self:
        saved = read_file(path)
        if saved.kind != cls.kind:
            raise DataError(f"{os.fspath(path)} holds {saved.kind}, not a model from: compsem train {cls.kind}")
        with translate_content_errors(path):
            return cls.from_saved(saved)

    @classmethod
    @functools.cache
    def _load_shipped(cls, name: str) -> Self:
        return cls._load_file(SHIPPED_MODEL_DIRECTORY / f"{cls.kind}-{name}.safetensors")


def _read_component(saved: SavedFile, name: str) -> ModelComponent:
    prefix = f"{name}/"
    try:
        feature_json = zlib.decompressobj().decompress(saved.arrays[prefix].tobytes(), MAX_FEATURE_BYTES)
    except zlib.error as error:
        raise ValueError(error) from None
    weights = {
        key.removeprefix(prefix): array.view(np.float16).astype(np.float32)
        for key, array in saved.arrays.items()
        if key.startswith(prefix) and key != prefix
    }
    return ModelComponent.from_saved(json.loads(feature_json), weights, saved.settings["parts"][name])
