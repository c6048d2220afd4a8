"""The relation between two sentences: a rating, or a class such as entailment."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, override

import numpy as np
import torch
from torch import Tensor, nn

from compsem.errors import DataError, UsageError
from compsem.neural.config import Settings, Task
from compsem.neural.data.collation import IGNORED_TARGET, EncodedExample, ExampleBatch
from compsem.neural.data.example_reader import ExampleReader
from compsem.neural.data.examples import Example
from compsem.neural.data.frames import is_frame
from compsem.neural.data.labels import find_classes
from compsem.neural.data.tree_builder import TreeBuilder
from compsem.neural.networks.base import States
from compsem.neural.networks.embeddings import Embeddings
from compsem.neural.tasks.inference import run_inference
from compsem.neural.tasks.metadata import ModelMetadata
from compsem.neural.tasks.report import ClassificationReport, Evaluation
from compsem.neural.tasks.task_model import TaskModel
from compsem.numerics.arrays import Float32Array, IndexArray
from compsem.numerics.statistics import pearson, spearman
from compsem.runtime.threads import limit_torch_threads
from compsem.syntax.tree import Tree

_GRADE_COUNT = 5  # Grades are evenly spaced from the lowest training rating to the highest.
_FIXED_POINT_SCALE = 1 << 20  # A rating's position among the grades is an integer, so it is uploaded with the indices.
_HIDDEN_DIM = 50
_PAIRS_EXAMPLE = "[('A dog runs', 'An animal moves')]"


class PairPrediction(NamedTuple):
    """The predicted relation of two sentences.

    Attributes:
        label: The most probable class, or the expected rating.
        probabilities: The probability of each class or grade.
    """

    label: str | float
    probabilities: dict[str, float]


def build_pair_metadata(examples: Sequence[Example], task: Task) -> ModelMetadata:
    """Find the classes of a training set of pairs, or the grades that span its ratings.

    Raises:
        DataError: If a rating is not a number, all ratings are equal, or the number of classes is out of range.
    """
    if task is Task.ENTAILMENT:
        return ModelMetadata(task, len(examples), find_classes(example.get_root_label() for example in examples))
    ratings = [example.parse_rating() for example in examples]
    if min(ratings) == max(ratings):
        raise DataError(f"Every training pair has the rating {ratings[0]:g}. Training needs ratings that differ.")
    grades = np.linspace(min(ratings), max(ratings), _GRADE_COUNT).tolist()
    return ModelMetadata(task, len(examples), tuple(map(str, grades)))


class PairModel(TaskModel):
    """A hidden layer over the product and the distance of two roots' states, and a softmax (Tai et al. 2015).

    A rating is the mean of a distribution over five grades. Classes need not be symmetric, so their features also
    include the difference of the states. Create one with `train_pairs` or `compsem.load`.
    """

    def __init__(
        self, options: Settings, metadata: ModelMetadata, embeddings: Embeddings, tree_builder: TreeBuilder
    ) -> None:
        super().__init__(options, metadata, embeddings, tree_builder)
        self._predicts_ratings = metadata.task is Task.RELATEDNESS
        self._grades = np.array(metadata.classes if self._predicts_ratings else (), np.float64)
        feature_dim = (2 if self._predicts_ratings else 3) * self.network.state_dim
        self.head = nn.Sequential(
            nn.Linear(feature_dim, _HIDDEN_DIM), nn.Sigmoid(), nn.Linear(_HIDDEN_DIM, len(self.classes))
        )

    @override
    def extract_features(self, states: States) -> Tensor:
        first, second = states.root.float().view(-1, 2, self.network.state_dim).unbind(1)
        difference = first - second
        features = [first * second, difference.abs()]
        if not self._predicts_ratings:
            features.append(difference)
        return torch.cat(features, 1)

    @override
    def compute_target_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        if not self._predicts_ratings:
            return super().compute_target_loss(logits, targets)
        # The target distribution divides a rating between the two nearest grades.
        distances = targets[:, None] / _FIXED_POINT_SCALE - torch.arange(_GRADE_COUNT, device=targets.device)
        distributions = (1 - distances.abs()).clamp(0) * (targets != IGNORED_TARGET)[:, None]
        return nn.functional.cross_entropy(logits, distributions, reduction="sum")

    @override
    def compute_metrics(self, examples: Sequence[EncodedExample]) -> Evaluation:
        probabilities = np.array(run_inference(self, examples, self._compute_probabilities))
        gold = np.array([example.gold for example in examples])
        if not self._predicts_ratings:
            report = ClassificationReport.from_indices(self.classes, gold, probabilities.argmax(1))
            return Evaluation.from_report(report)
        ratings = probabilities @ self._grades
        has_variance = np.ptp(ratings) > 0 and np.ptp(gold) > 0
        scores = {
            "pearson": pearson(gold, ratings) if has_variance else 0.0,
            "spearman": spearman(gold, ratings) if has_variance else 0.0,
            "mse": float(np.mean((ratings - gold) ** 2)),
        }
        return Evaluation(scores)

    def _encode_label(self, example: Example) -> tuple[IndexArray, float]:
        if not self._predicts_ratings:
            class_index = self._class_index.get_index(example)
            return np.array([class_index], np.int64), class_index
        rating = example.parse_rating()
        position = np.interp(rating, self._grades, np.arange(_GRADE_COUNT) * _FIXED_POINT_SCALE)
        return np.array([position], np.int64), rating

    def _compute_probabilities(self, states: States, batch: ExampleBatch) -> Float32Array:
        logits: Tensor = self.head(self.extract_features(states))
        return logits.softmax(1).cpu().numpy()

    def predict(
        self, pairs: Iterable[tuple[str | Tree, str | Tree]], *, threads: int | None = None
    ) -> list[PairPrediction]:
        """Rate or label pairs of sentences.

        Args:
            pairs: Pairs of raw sentences or trees, or a data frame whose columns are named as in training.
            threads: Number of PyTorch threads. `None` leaves its setting unchanged.

        Returns:
            A prediction for each pair.

        Raises:
            DataError: If a sentence is empty.
            UsageError: If `pairs` is not a list of pairs.
        """
        if is_frame(pairs):
            pairs = [(first, second) for first, second in ExampleReader().read_frame(pairs, self.metadata.task)]
        if not isinstance(pairs, Iterable):
            raise UsageError(f"pairs must be a list of pairs, such as {_PAIRS_EXAMPLE}, not {type(pairs).__name__}.")
        with limit_torch_threads(threads):
            examples = self._encode_unlabeled([_convert_pair(pair) for pair in pairs])
            outputs = run_inference(self, examples, self._compute_probabilities, "Labeling")
        return [self._build_prediction(probabilities) for probabilities in outputs]

    def _build_prediction(self, probabilities: Float32Array) -> PairPrediction:
        classes = self.metadata.classes
        label = float(probabilities @ self._grades) if self._predicts_ratings else classes[probabilities.argmax()]
        return PairPrediction(label, dict(zip(classes, probabilities.tolist(), strict=True)))


def _convert_pair(pair: object) -> Example:
    if isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(item, str | Tree) for item in pair):
        return Example(tuple(pair))
    raise UsageError(f"pairs must be a list of pairs, such as {_PAIRS_EXAMPLE}, but it holds {pair!r:.60}.")
