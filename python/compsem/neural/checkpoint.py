"""The file from which interrupted training continues."""

import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from compsem import _core
from compsem.errors import StrPath, UsageError
from compsem.neural.data.collation import EncodedExample
from compsem.neural.tasks.metadata import EpochRecord
from compsem.neural.tasks.task_model import TaskModel
from compsem.numerics.arrays import NamedArrays
from compsem.storage import file_kinds
from compsem.storage.atomic_write import resolve_output_path
from compsem.storage.serialization import read_file, translate_content_errors, write_file_atomically
from compsem.storage.work_directory import compute_digest

logger = logging.getLogger("compsem")

_FILE_KIND = "checkpoint"
_BEST_PREFIX = "best/"


@dataclass
class TrainingHistory:
    """The progress of a run.

    Attributes:
        epochs: One record per completed epoch.
        best_weights: The averaged weights of the best epoch.
    """

    epochs: list[EpochRecord] = field(default_factory=list)
    best_weights: NamedArrays = field(default_factory=dict)

    def find_best_epoch(self, metric: str) -> int:
        """Return the number of the first epoch with the highest development `metric`, or 0 if there is none."""
        if not self.epochs:
            return 0
        return int(np.argmax([epoch.dev_scores[metric] for epoch in self.epochs])) + 1


@dataclass(frozen=True)
class Checkpoint:
    """The checkpoint file of one run. It holds weights and scores, and no text or path.

    Attributes:
        path: The file.
        fingerprint: Result of `compute_fingerprint`, which distinguishes this run's file from any other's.
    """

    path: StrPath
    fingerprint: str

    def save(self, model: TaskModel, optimizer_state: Mapping[str, Tensor], history: TrainingHistory) -> None:
        """Replace the file atomically."""
        arrays = {name: tensor.cpu().numpy() for name, tensor in optimizer_state.items()}
        arrays |= model.copy_weights()
        arrays |= {_BEST_PREFIX + name: array for name, array in history.best_weights.items()}
        settings = {"job": self.fingerprint, "epochs": [epoch.to_json() for epoch in history.epochs]}
        write_file_atomically(self.path, _FILE_KIND, settings, arrays)

    def restore(self, model: TaskModel, optimizer_state: Mapping[str, Tensor]) -> TrainingHistory:
        """Load the weights and `optimizer_state` in place, if the file exists and belongs to this run.

        Returns:
            The saved history, or an empty one.

        Raises:
            DataError: If the file is damaged.
        """
        if not os.path.exists(self.path):
            return TrainingHistory()
        saved = read_file(self.path)
        with translate_content_errors(self.path):
            if saved.settings["job"] != self.fingerprint:
                logger.warning("%s is from other data or settings, so training starts from scratch.", self.path)
                return TrainingHistory()
            model.load_weights(saved.arrays)
            for name, tensor in optimizer_state.items():
                tensor.copy_(torch.from_numpy(saved.arrays[name].reshape(tuple(tensor.shape))))
            epochs = [EpochRecord.from_json(record) for record in saved.settings["epochs"]]
        logger.info("Resuming after epoch %d.", len(epochs))
        best_names = [name for name in saved.arrays if name.startswith(_BEST_PREFIX)]
        return TrainingHistory(epochs, {name.removeprefix(_BEST_PREFIX): saved.arrays[name] for name in best_names})


def check_checkpoint_path(path: StrPath) -> None:
    """Check that a checkpoint can be written to `path` without replacing another kind of file.

    Raises:
        UsageError: If `path` exists and is not a checkpoint.
        FileError: If it cannot be written.
    """
    target = resolve_output_path(path)
    if target.exists() and not file_kinds.CHECKPOINT.matches(target):
        raise UsageError(f"{os.fspath(path)} exists and is not a checkpoint. Name another file, or remove it.")


def compute_fingerprint(model: TaskModel, examples: Sequence[EncodedExample]) -> str:
    """Compute a digest of all that determines the course of training an untrained model, except its length."""
    arrays: list[NDArray[Any]] = [
        np.concatenate([tree.parents for example in examples for tree in example.trees]),
        np.concatenate([example.embedding_rows for example in examples]),
        np.concatenate([example.targets for example in examples]),
        model.embeddings.table.cpu().numpy(),
    ]
    if model.word_encoder is not None:
        sentences = [tree.words for example in examples for tree in example.trees]
        arrays.append(
            np.frombuffer(compute_digest([model.word_encoder.spec.fingerprint, sentences]).encode(), np.uint8)
        )
    checksum = 0
    for array in arrays:
        checksum = _core.crc32(array.reshape(-1).view(np.uint8), checksum)
    options = dataclasses.asdict(dataclasses.replace(model.options, epochs=1, patience=1))
    # Checkpoints of release 0.3.0 keep their fingerprints without the options that are not set, and without the
    # supervision, which the targets imply.
    options = {name: value for name, value in options.items() if value is not None}
    metadata = dataclasses.replace(model.metadata, supervision=None)
    return compute_digest([options, metadata.to_json(), checksum])
