"""Training of model components. Importing this module imports PyTorch."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from compsem.discourse.common.classifier import DenseArray, Weights, compute_logits, identity
from compsem.discourse.common.component import Features, ModelComponent, select_frequent_features
from compsem.errors import DataError
from compsem.numerics.arrays import Float32Array
from compsem.runtime.progress import ProgressTask
from compsem.runtime.validation import import_optional

torch: Any = import_optional("torch", "torch", "Training")

WARMUP_FRACTION = 0.03
MIN_CLASSIFIER_STEPS = 100


class WeightSpec(NamedTuple):
    """The `shape` of a weight array, and the standard deviation `std` of its normal initialization."""

    shape: tuple[int, ...]
    std: float


def make_dropout(probability: float) -> Callable[[Any], Any]:
    """Return a function that zeroes each value of a tensor with this `probability`, and rescales the others."""
    if not probability:
        return identity
    return lambda values: values * torch.rand_like(values).ge_(probability).div_(1 - probability)


def _initialize_weight(spec: WeightSpec | Float32Array) -> Any:
    return torch.randn(spec.shape) * spec.std if isinstance(spec, WeightSpec) else torch.tensor(spec)


def run_adamw(
    weight_specs: Mapping[str, WeightSpec | Float32Array],
    iter_losses: Callable[[Weights], Iterator[Any]],
    *,
    step_count: int,
    learning_rate: float,
    weight_decay: float,
    seed: int,
    label: str,
    device: Any = "cpu",
) -> dict[str, Float32Array]:
    """Minimize a loss with AdamW. The learning rate warms up, then decays linearly to zero.

    Args:
        weight_specs: The weights to create, in the order in which they are initialized, or their initial values.
        iter_losses: Takes the weights, and yields the loss of one batch after another.
        step_count: Number of updates.
        learning_rate: Peak learning rate.
        weight_decay: AdamW's decoupled weight decay.
        seed: Seeds PyTorch's generator, whose state is restored afterwards.
        label: Label of the progress bar.
        device: The PyTorch device of the weights.

    Returns:
        The trained weights by name.
    """
    with torch.random.fork_rng([]), ProgressTask(label, step_count) as progress:
        torch.default_generator.manual_seed(seed)
        weights = {name: _initialize_weight(spec).to(device) for name, spec in weight_specs.items()}
        for name in {"deep", "words"} & set(weights):
            weights[name][0] = 0  # the row of unknown features
        parameters = [weight.requires_grad_() for weight in weights.values()]
        optimizer = torch.optim.AdamW(parameters, weight_decay=weight_decay, fused=True)
        for step, loss in zip(range(step_count), iter_losses(weights), strict=False):
            decay = 1 - step / step_count
            warmup = (step + 1) / (WARMUP_FRACTION * step_count + 1)
            optimizer.param_groups[0]["lr"] = learning_rate * min(decay, warmup)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            progress.advance(1)
    return {name: weight.detach().cpu().numpy() for name, weight in weights.items()}


@dataclass(frozen=True)
class ClassifierTrainer:
    """The hyperparameters of a classifier.

    Attributes:
        hidden_size: Size of the hidden layer. With 0 the classifier is linear.
        epochs: Passes over the examples.
        batch_size: Examples per update.
        learning_rate: Peak learning rate.
        weight_decay: AdamW's decoupled weight decay.
        min_count: Features that occur less often are treated as unknown.
        feature_dropout: Fraction of an example's sparse features that each step leaves out.
        dropout: Dropout probability of the dense inputs and the hidden layer.
    """

    hidden_size: int = 0
    epochs: int = 10
    batch_size: int = 64
    learning_rate: float = 0.01
    weight_decay: float = 0.05
    min_count: int = 2
    feature_dropout: float = 0.2
    dropout: float = 0.3

    def fit(
        self,
        label: str,
        feature_rows: Sequence[Features],
        targets: Sequence[str],
        dense: DenseArray | None = None,
        seed: int = 0,
    ) -> ModelComponent:
        """Train a classifier.

        Args:
            label: What is learned, for the progress bar and error messages.
            feature_rows: The features of each example.
            targets: The class label of each example.
            dense: Encoder states of shape `(len(feature_rows), dim)`, which feed the hidden layer.
            seed: Random seed.

        Returns:
            The classifier, with its classes in sorted order.

        Raises:
            DataError: If `targets` has fewer than two classes.
        """
        classes = sorted(set(targets))
        if len(classes) < 2:
            raise DataError(f"There are too few examples to learn {label}: all are {classes}. Give more documents.")
        features = select_frequent_features(feature_rows, self.min_count)
        component = ModelComponent(features, {}, classes, example_count=len(feature_rows))
        feature_ids = torch.from_numpy(component.encode_features(feature_rows))
        target_ids = torch.from_numpy(np.searchsorted(classes, targets))
        dense_inputs = None if dense is None else torch.from_numpy(dense)
        apply_dropout = make_dropout(self.dropout)

        def iter_losses(weights: Weights) -> Iterator[Any]:
            while True:
                for batch in torch.randperm(len(feature_ids)).split(self.batch_size):
                    keep_mask = torch.rand(len(batch), feature_ids.shape[1]) >= self.feature_dropout
                    dense_batch = None if dense_inputs is None else dense_inputs[batch].float()
                    logits = compute_logits(weights, feature_ids[batch] * keep_mask, dense_batch, apply_dropout)
                    yield torch.nn.functional.cross_entropy(logits, target_ids[batch])

        weights = run_adamw(
            self._build_weight_specs(len(features), len(classes), dense),
            iter_losses,
            step_count=max(self.epochs * math.ceil(len(feature_rows) / self.batch_size), MIN_CLASSIFIER_STEPS),
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            seed=seed,
            label=f"Learning {label}",
        )
        for name in {"wide", "deep"} & set(weights):
            weights[name] *= 1 - self.feature_dropout  # inference sees all the features
        return replace(component, weights=weights)

    def _build_weight_specs(
        self, feature_count: int, class_count: int, dense: DenseArray | None
    ) -> dict[str, WeightSpec]:
        specs = {"wide": WeightSpec((feature_count, class_count), 0), "bias": WeightSpec((class_count,), 0)}
        if self.hidden_size:
            specs["deep"] = WeightSpec((feature_count, self.hidden_size), 0.03)
            specs["hidden_bias"] = WeightSpec((self.hidden_size,), 0)
            specs["out"] = WeightSpec((self.hidden_size, class_count), self.hidden_size**-0.5)
            if dense is not None:
                specs["dense"] = WeightSpec((dense.shape[1], self.hidden_size), 0.02)
        return specs
