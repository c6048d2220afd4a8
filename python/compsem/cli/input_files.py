"""Loading of the spaces, models and word lists that commands name."""

import os
import re
import sys
from typing import Any

import compsem as cs
from compsem.errors import DataError, UsageError
from compsem.storage.serialization import is_saved_file


def read_list_entries(path: str, encoding: str) -> list[str]:
    """Read the lines of a list, without empty ones and the quotes and separators that a spreadsheet adds."""
    from compsem.corpus.readers.sources import read_lines

    entries = (line.strip(' \t,;"') for line in read_lines(path, encoding))
    return [entry for entry in entries if entry]


def read_word_list(path: str | None, encoding: str) -> "cs.Vocab | list[str] | None":
    """Read the words of a saved file, or of a text file with one word on each line or all on one line."""
    if path is None:
        return None
    if is_saved_file(path):
        artifact = load_file(path)
        return artifact.rows if isinstance(artifact, cs.Counts) else extract_space(artifact, path).vocab
    words = [entry for entry in read_list_entries(path, encoding) if not entry.startswith("# ")]
    return re.split(r"[\s,;]+", words[0]) if len(words) == 1 else words


def load_file(path: str, encoding: str = "utf-8") -> Any:
    """Load anything that compsem saved, or another tool's vector file."""
    if is_saved_file(path):
        return cs.load(path, mmap=sys.platform != "win32")  # Windows cannot replace a file that is mapped
    return cs.read_vectors(path, encoding=encoding)


def extract_space(artifact: Any, path: str) -> "cs.Space":
    """Return the space that `artifact`, loaded from `path`, is or contains. Raise `DataError` if there is none."""
    if isinstance(artifact, cs.Counts):
        raise DataError(f"{path} holds counts, not vectors. Make a space with: compsem build {path} -o NAME.space")
    space = getattr(artifact, "space", artifact)
    if not isinstance(space, cs.Space):
        raise DataError(f"{path} holds a model without a space of words. Name a space.")
    return space


def load_space(path: str, encoding: str = "utf-8") -> "cs.Space":
    """Load a space, a vector file, or the space of a composition model."""
    return extract_space(load_file(path, encoding), path)


def load_composition_models(artifact: Any, path: str, names: list[str]) -> "list[cs.compose.Model]":
    """Load composition models in the space of `artifact`.

    Args:
        artifact: A space or a composition model.
        path: The file that `artifact` was loaded from.
        names: Names or files of models. Without any, the result is `artifact` itself or the additive model.

    Raises:
        UsageError: If a name is not that of a composition model.
    """
    from compsem.compose import MODELS, Additive, Model

    space = extract_space(artifact, path)

    def check_model(name: str, model: object) -> Model:
        if not isinstance(model, Model):
            raise UsageError(f"{name} is not a model that composes phrases. Name one that does.")
        model.require_space(space)
        return model

    models = []
    for name in names:
        if name not in MODELS and not os.path.exists(name):
            raise UsageError(f"--model takes a model's file, or one of {', '.join(MODELS)}; not {name!r}.")
        models.append(check_model(name, MODELS[name](space) if name in MODELS else load_file(name)))
    return models or [check_model(path, Additive(space) if artifact is space else artifact)]
