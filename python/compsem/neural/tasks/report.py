"""The evaluation of a model: its scores and, for a classifier, its errors by class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from compsem.display.tables import TabularResult


class ClassScores(NamedTuple):
    """The scores of one class.

    Attributes:
        label: The class.
        precision: The fraction of its predictions that are correct, or 0 if it was never predicted.
        recall: The fraction of its examples that were found, or 0 if it has none.
        f1: The harmonic mean of `precision` and `recall`.
        support: The number of its examples.
    """

    label: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class ClassificationReport(TabularResult):
    """A confusion matrix, and the scores that follow from it. `to_frame` and `to_csv` give a row for each class.

    Attributes:
        classes: The classes that are the true or the predicted label of some example.
        confusion: `confusion[i][j]` is the number of examples of `classes[i]` that were labeled `classes[j]`.

    Examples:
        >>> report = ClassificationReport(("no", "yes"), ((8, 0), (1, 1)))
        >>> report.accuracy, report.majority_accuracy, report.class_scores[1].recall
        (0.9, 0.8, 0.5)
    """

    classes: tuple[str, ...]
    confusion: tuple[tuple[int, ...], ...]

    @classmethod
    def from_indices(cls, classes: Sequence[str], gold: ArrayLike, predicted: ArrayLike) -> "ClassificationReport":
        """Count the pairs of `gold` and `predicted`, which hold an index into `classes` for each example."""
        class_indices, pairs = np.unique(np.array([gold, predicted], np.int64), return_inverse=True)
        confusion = np.zeros((len(class_indices), len(class_indices)), np.int64)
        np.add.at(confusion, tuple(pairs), 1)
        return cls(tuple(classes[index] for index in class_indices.tolist()), tuple(map(tuple, confusion.tolist())))

    @property
    def class_scores(self) -> list[ClassScores]:
        """The scores of each of `classes`."""
        predicted_counts = list(map(sum, zip(*self.confusion, strict=True)))
        scores = []
        for index, label in enumerate(self.classes):
            correct_count = self.confusion[index][index]
            support = sum(self.confusion[index])
            precision = correct_count / max(predicted_counts[index], 1)
            recall = correct_count / max(support, 1)
            f1 = 2 * correct_count / max(support + predicted_counts[index], 1)
            scores.append(ClassScores(label, precision, recall, f1, support))
        return scores

    @property
    def example_count(self) -> int:
        """The number of examples."""
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        """The fraction of the examples that got their true label."""
        return sum(row[index] for index, row in enumerate(self.confusion)) / self.example_count

    @property
    def majority_accuracy(self) -> float:
        """The baseline: the accuracy of giving every example the most frequent true label."""
        return max(map(sum, self.confusion)) / self.example_count

    @property
    def macro_f1(self) -> float:
        """The mean F1 of `classes`."""
        return float(np.mean([scores.f1 for scores in self.class_scores]))

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have examples."""
        return float(np.mean([scores.recall for scores in self.class_scores if scores.support]))

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each class, with its scores and its row of `confusion` under `predicted_CLASS`."""
        columns = [f"predicted_{label}" for label in self.classes]
        return [
            scores._asdict() | dict(zip(columns, counts, strict=True))
            for scores, counts in zip(self.class_scores, self.confusion, strict=True)
        ]

    def to_json(self) -> dict[str, Any]:
        """Return the `classes`, the `confusion` matrix, and the scores of each class under `per_class`."""
        return {
            "classes": list(self.classes),
            "confusion": list(map(list, self.confusion)),
            "per_class": [scores._asdict() for scores in self.class_scores],
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "ClassificationReport":
        """Restore the result of `to_json`."""
        return cls(tuple(record["classes"]), tuple(map(tuple, record["confusion"])))

    def __str__(self) -> str:
        rows = self.rows()
        table = [list(rows[0])]
        table += [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row.values()] for row in rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in table)


@dataclass(frozen=True)
class Evaluation:
    """The result of a model on labeled examples.

    Attributes:
        scores: The value of each metric.
        report: The errors by class, or `None` for a model of ratings.
    """

    scores: dict[str, float]
    report: ClassificationReport | None = None

    @classmethod
    def from_report(cls, report: ClassificationReport) -> "Evaluation":
        """Collect the scores of a classifier from its `report`."""
        scores = {
            "accuracy": report.accuracy,
            "macro_f1": report.macro_f1,
            "balanced_accuracy": report.balanced_accuracy,
            "majority_accuracy": report.majority_accuracy,
        }
        return cls(scores, report)
