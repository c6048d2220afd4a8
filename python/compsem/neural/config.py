"""The options of a model and of its training."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from compsem.errors import UsageError
from compsem.neural.networks.base import MAX_DIM, Network
from compsem.neural.networks.baselines import BOW, CBOW, LSTM, BiLSTM, DeepCBOW, ElmanRNN
from compsem.neural.networks.tree_networks import ChildSumTreeLSTM, NaryTreeLSTM, RecursiveNetwork, TreeNetwork
from compsem.runtime.validation import check_choice, check_float, check_integer

_NETWORK_TYPES = (NaryTreeLSTM, ChildSumTreeLSTM, RecursiveNetwork, BOW, CBOW, DeepCBOW, ElmanRNN, LSTM, BiLSTM)
NETWORKS: dict[str, type[Network]] = {network_type.name: network_type for network_type in _NETWORK_TYPES}

_DEFAULT_RATE = 0.05
_ENCODER_RATE = 0.02  # chosen on SST's development set
# Adagrad's first steps move every weight by the whole rate, which saturates a network without gates.
_UNGATED_RATE = 0.01
_UNGATED_MODELS = ("tanh", "rnn", "deep-cbow", "cbow")
_MAX_COUNT = 10**6
_MAX_CLASS_WEIGHT = 1e6
_BALANCED = "balanced"


class Task(StrEnum):
    """What a model predicts: the class of a sentence, the rating of a pair, or the class of a pair."""

    SENTIMENT = "sentiment"
    RELATEDNESS = "relatedness"
    ENTAILMENT = "entailment"

    @property
    def sentence_count(self) -> int:
        """The number of sentences in one example."""
        return 1 if self is Task.SENTIMENT else 2

    @property
    def primary_metric(self) -> str:
        """The metric that is usually reported."""
        return self.metrics[0]

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that can select the best epoch."""
        return ("pearson", "spearman") if self is Task.RELATEDNESS else ("accuracy", "macro_f1", "balanced_accuracy")


@dataclass(frozen=True)
class Settings:
    """The hyperparameters of a model. The defaults are those of Tai et al. (2015).

    Attributes:
        model: A key of `NETWORKS`.
        dim: Size of random word vectors. Pretrained vectors have their own size.
        state_dim: Size of a state.
        epochs: Maximum number of epochs.
        patience: Training stops after this many epochs without a better development score.
        batch_size: Number of examples in one step.
        rate: Adagrad's learning rate. By default 0.05, and 0.01 for networks without gates.
        embedding_rate: Learning rate of the word vectors. By default 0.3 for pretrained vectors and 1 for random
            ones. 0 freezes them.
        l2: Weight decay.
        dropout: Dropout probability of the states, before the classifier.
        nodes: Whether every labeled node has a loss, or only the root.
        binary: Drop the sentences labeled 2, and merge the labels 0 with 1 and 3 with 4, as in SST-2.
        precision: Precision of the matrix products, `"fp32"` or `"bf16"`.
        seed: Seed of the initial weights, the held-out set, the order of examples and dropout.
        class_weight: The weight of each class in the loss: `"balanced"`, a weight for some labels, or `None` for 1.
        metric: The development score that selects the epoch. `None` is the default of `select_metric`.

    Raises:
        UsageError: If a value is out of range.
    """

    model: str = "nary"
    dim: int = 300
    state_dim: int = 150
    epochs: int = 10
    patience: int = 3
    batch_size: int = 25
    rate: float | None = None
    embedding_rate: float | None = None
    l2: float = 1e-4
    dropout: float = 0.5
    nodes: bool = True
    binary: bool = False
    precision: str = "fp32"
    seed: int = 0
    class_weight: str | Mapping[Any, float] | None = None
    metric: str | None = None

    def __post_init__(self) -> None:
        check_choice("model", self.model, NETWORKS)
        check_choice("precision", self.precision, ("fp32", "bf16"))
        rate = select_rate(self.rate, self.model, has_encoder=False)
        validated: dict[str, object] = {
            "dim": check_integer("dim", self.dim, high=MAX_DIM),
            "state_dim": check_integer("state_dim", self.state_dim, high=MAX_DIM),
            "epochs": check_integer("epochs", self.epochs, high=_MAX_COUNT),
            "patience": check_integer("patience", self.patience, high=_MAX_COUNT),
            "batch_size": check_integer("batch_size", self.batch_size, high=_MAX_COUNT),
            "seed": check_integer("seed", self.seed, 0, 2**40),
            "rate": check_float("rate", rate, 1e-9, 100),
            "l2": check_float("l2", self.l2, 0, 1),
            "dropout": check_float("dropout", self.dropout, 0, 0.99),
            "class_weight": _check_class_weight(self.class_weight),
        }
        if self.embedding_rate is not None:
            validated["embedding_rate"] = check_float("embedding_rate", self.embedding_rate, 0, 100)
        for name, value in validated.items():
            object.__setattr__(self, name, value)

    @property
    def has_node_states(self) -> bool:
        """Whether the network computes a state at every node of a tree."""
        return issubclass(NETWORKS[self.model], TreeNetwork)

    @property
    def has_node_targets(self) -> bool:
        """Whether a sentence's loss covers all its labeled nodes."""
        return self.has_node_states and self.nodes

    @property
    def needs_binary_trees(self) -> bool:
        """Whether trees must be binarized for the network."""
        return self.model in (NaryTreeLSTM.name, RecursiveNetwork.name)

    def select_metric(self, task: Task) -> str:
        """Return `metric`, or by default macro-F1 with `class_weight`, and otherwise the primary metric of `task`.

        Raises:
            UsageError: If `metric` or `class_weight` does not apply to `task`.
        """
        if self.class_weight is not None and task is Task.RELATEDNESS:
            raise UsageError("class_weight (--class-weight) needs classes, but the task relatedness has ratings.")
        if self.metric is not None:
            return check_choice("metric", self.metric, task.metrics)
        return task.primary_metric if self.class_weight is None else "macro_f1"

    def network(self, dim: int) -> Network:
        """Create an untrained network.

        Args:
            dim: Size of a word vector.

        Returns:
            An instance of `NETWORKS[model]`.
        """
        network_type = NETWORKS[self.model]
        if issubclass(network_type, CBOW):
            return network_type(dim)
        return network_type(dim, self.state_dim)


def select_rate(rate: float | None, model: str, *, has_encoder: bool) -> float:
    """Return `rate`, or for `None` the default learning rate of the network `model`."""
    if rate is not None:
        return rate
    if model in _UNGATED_MODELS:
        return _UNGATED_RATE
    return _ENCODER_RATE if has_encoder else _DEFAULT_RATE


def _check_class_weight(class_weight: object) -> str | dict[str, float] | None:
    """Return `class_weight` as plain data, with its labels as strings."""
    if class_weight is None:
        return None
    if isinstance(class_weight, str) and class_weight == _BALANCED:
        return _BALANCED
    if not isinstance(class_weight, Mapping):
        raise UsageError(f'class_weight must be "balanced" or a dict such as {{"spam": 3}}, not {class_weight!r:.60}.')
    return {
        str(label).strip(): check_float(f"class_weight[{label!r:.40}]", weight, 0, _MAX_CLASS_WEIGHT)
        for label, weight in class_weight.items()
    }
