"""The description of an encoder that a trained model saves."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class EncoderSpec:
    """Identifies the encoder that a model was trained with.

    Attributes:
        name: Name on the Hugging Face Hub, or of a local directory. It is never an absolute path.
        layer_count: Number of transformer layers in use.
        head_count: Number of attention heads, summed over those layers.
        hidden_size: Dimension of the states.
        fingerprint: Digest of the tokenizer and weights. Files saved by compsem 0.3.0 have none.
        is_local: Whether `name` is a directory, which must not be looked up on the Hub.
        directory: Absolute path of that directory, if it is known. It is not saved.
    """

    name: str
    layer_count: int
    head_count: int
    hidden_size: int
    fingerprint: str | None = None
    is_local: bool = False
    directory: str | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        """Return the entries that describe the encoder in a saved file."""
        entries: dict[str, Any] = {
            "encoder": self.name,
            "layers": self.layer_count,
            "encoder_shape": [self.head_count, self.hidden_size],
        }
        if self.fingerprint is not None:
            entries["encoder_fingerprint"] = self.fingerprint
        if self.is_local:
            entries["encoder_is_local"] = True
        return entries

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> Self:
        """Restore a description from `entries`, which `to_json` or compsem 0.3.0 wrote."""
        name = entries["encoder"]
        directory = name if os.path.isabs(name) else None  # 0.3.0 saved the path as it was passed
        head_count, hidden_size = entries["encoder_shape"]
        return cls(
            name=name if directory is None else anonymize_directory(directory),
            layer_count=entries["layers"],
            head_count=head_count,
            hidden_size=hidden_size,
            fingerprint=entries.get("encoder_fingerprint"),
            is_local=directory is not None or entries.get("encoder_is_local", False),
            directory=directory,
        )


def anonymize_directory(directory: str) -> str:
    """Return `directory` if it is a relative path inside the working directory, and otherwise its last component."""
    path = Path(directory)
    if path.is_absolute() or os.pardir in path.parts:
        return Path(os.path.abspath(path)).name or os.curdir
    return path.as_posix()
