"""What a model records about its training."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from compsem.neural.config import Task
from compsem.neural.tasks.report import ClassificationReport

_DEV_PREFIX = "dev_"


class Supervision(StrEnum):
    """Which nodes of the training sentences had a loss."""

    ROOTS = "roots"
    PHRASES = "phrases"


@dataclass(frozen=True)
class EpochRecord:
    """The result of one epoch.

    Attributes:
        epoch: Its number, from 1.
        seconds: Training time, without evaluation.
        loss: Mean loss per example.
        dev_scores: Value of each metric on the development set.
    """

    epoch: int
    seconds: float
    loss: float
    dev_scores: Mapping[str, float]

    def to_json(self) -> dict[str, Any]:
        """Return the record as it is saved, with each metric under `dev_` and its name."""
        scores = {_DEV_PREFIX + name: value for name, value in self.dev_scores.items()}
        return {"epoch": self.epoch, "seconds": self.seconds, "loss": self.loss, **scores}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "EpochRecord":
        """Restore the result of `to_json`."""
        scores = {key.removeprefix(_DEV_PREFIX): value for key, value in record.items() if key.startswith(_DEV_PREFIX)}
        return cls(record["epoch"], record["seconds"], record["loss"], scores)


@dataclass(frozen=True)
class ModelMetadata:
    """The task, classes and training history of a model.

    Attributes:
        task: What the model predicts.
        example_count: Number of training examples.
        classes: Name of each output. For ratings, the value of each grade.
        root_classes: The classes that occurred at roots. `None` for pairs.
        supervision: Which nodes had a loss. `None` for pairs, and in files of release 0.3.0.
        epochs: One record per completed epoch.
        best_epoch: Number of the epoch whose weights the model has, or 0 before training.
        test_scores: Result on the test set, if there was one.
        class_weights: The weight of each of `classes` in the loss, or `None` if all are 1.
        dev_report: A classifier's errors on the development set, at the best epoch.
        test_report: A classifier's errors on the test set, if there was one.
    """

    task: Task
    example_count: int
    classes: tuple[str, ...]
    root_classes: tuple[str, ...] | None = None
    supervision: Supervision | None = None
    epochs: tuple[EpochRecord, ...] = ()
    best_epoch: int = 0
    test_scores: Mapping[str, float] | None = None
    class_weights: tuple[float, ...] | None = None
    dev_report: ClassificationReport | None = None
    test_report: ClassificationReport | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the metadata as it is saved, without the fields that are not set."""
        record: dict[str, Any] = {"task": self.task.value, "examples": self.example_count}
        record["classes"] = list(self.classes)
        if self.root_classes is not None:
            record["root_classes"] = list(self.root_classes)
        if self.supervision is not None:
            record["supervision"] = self.supervision.value
        if self.epochs:
            record["epochs"] = [epoch.to_json() for epoch in self.epochs]
            record["best_epoch"] = self.best_epoch
        if self.test_scores is not None:
            record["test"] = dict(self.test_scores)
        if self.class_weights is not None:
            record["class_weights"] = list(self.class_weights)
        if self.dev_report is not None:
            record["dev_report"] = self.dev_report.to_json()
        if self.test_report is not None:
            record["test_report"] = self.test_report.to_json()
        return record

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "ModelMetadata":
        """Restore the result of `to_json`."""
        task = Task(record["task"])
        return cls(
            task=task,
            example_count=record["examples"],
            classes=tuple(record["classes"]),
            root_classes=tuple(record["root_classes"]) if task is Task.SENTIMENT else None,
            supervision=Supervision(record["supervision"]) if "supervision" in record else None,
            epochs=tuple(map(EpochRecord.from_json, record.get("epochs", ()))),
            best_epoch=record.get("best_epoch", 0),
            test_scores=record.get("test"),
            class_weights=tuple(record["class_weights"]) if "class_weights" in record else None,
            dev_report=ClassificationReport.from_json(record["dev_report"]) if "dev_report" in record else None,
            test_report=ClassificationReport.from_json(record["test_report"]) if "test_report" in record else None,
        )
