"""Training of a linear model that ranks the candidates of each example."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsem.discourse.common.classifier import Weights, sum_embeddings
from compsem.discourse.common.component import Features, ModelComponent, select_frequent_features
from compsem.discourse.common.optimization import WeightSpec, run_adamw, torch
from compsem.discourse.coreference.training.loss import compute_marginal_loss


@dataclass(frozen=True)
class RankerTrainer:
    """The hyperparameters of a ranker, which is trained on all examples at once.

    Attributes:
        min_count: Features that occur less often are treated as unknown.
        step_count: Number of updates.
        learning_rate: Peak learning rate.
        l2_penalty: Factor on the squared feature weights.
    """

    min_count: int
    step_count: int
    learning_rate: float
    l2_penalty: float

    def fit(
        self,
        label: str,
        feature_rows: Sequence[Features],
        example_labels: Sequence[Sequence[bool]],
        seed: int,
        base_scores: Sequence[float] | None = None,
    ) -> ModelComponent:
        """Train a ranker.

        Args:
            label: What is learned, for the progress bar.
            feature_rows: The features of each candidate of each example, in order.
            example_labels: For each example, whether each of its candidates is correct.
            seed: Random seed.
            base_scores: A score for each of `feature_rows`, of which `1 + scale` times is added to the features' sum.

        Returns:
            The weights `wide` and, with `base_scores`, `scale`. Without examples they are zero.
        """
        example_count = len(example_labels)
        ranker = ModelComponent(select_frequent_features(feature_rows, self.min_count), {}, choice_count=example_count)
        weight_specs = {"wide": WeightSpec((len(ranker.features), 1), 0.0)}
        if base_scores is not None:
            weight_specs["scale"] = WeightSpec((1,), 0.0)
        if not example_count:
            zero_weights = {name: np.zeros(spec.shape, np.float32) for name, spec in weight_specs.items()}
            return dataclasses.replace(ranker, weights=zero_weights)

        feature_ids = torch.from_numpy(ranker.encode_features(feature_rows))
        groups = torch.from_numpy(np.repeat(np.arange(example_count), list(map(len, example_labels))))
        is_correct = torch.tensor([entry for labels in example_labels for entry in labels])
        base_tensor = None if base_scores is None else torch.tensor(base_scores)

        def iter_losses(weights: Weights) -> Iterator[Any]:
            while True:
                scores = sum_embeddings(weights["wide"], feature_ids)[:, 0]
                if base_tensor is not None:
                    scores = scores + (1 + weights["scale"]) * base_tensor
                loss = compute_marginal_loss(scores, groups, is_correct, example_count)
                yield (loss + self.l2_penalty * weights["wide"].square().sum()) / example_count

        weights = run_adamw(
            weight_specs,
            iter_losses,
            step_count=self.step_count,
            learning_rate=self.learning_rate,
            weight_decay=0,
            seed=seed,
            label=f"Learning {label}",
        )
        return dataclasses.replace(ranker, weights=weights)
