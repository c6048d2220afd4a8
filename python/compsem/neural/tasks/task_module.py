"""The differentiable computation of a task model: embeddings, network, output layer and loss."""

import contextlib
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from compsem.errors import UsageError
from compsem.neural.capture.padding import StaticBatch
from compsem.neural.config import Settings
from compsem.neural.data.collation import IGNORED_TARGET, Collator, ExampleBatch
from compsem.neural.networks.base import States
from compsem.neural.networks.dropout import apply_dropout
from compsem.neural.networks.embeddings import Embeddings
from compsem.neural.networks.tree_networks import TreeNetwork
from compsem.numerics.arrays import NamedArrays

STATE_SCALE = 0.4  # of an encoder's states, whose spread is about 1


class TaskModule(nn.Module, ABC):
    """A module from a collated batch to logits. It reads no text and no file.

    Args:
        options: The hyperparameters.
        embeddings: The word vectors.

    Attributes:
        network: Maps trees and word vectors to states.
        head: Maps features of the states to logits.
        collate: The `collate_fn` that makes this module's batches.
        class_weights: The weight of each class in the loss, or `None` if all are 1.
    """

    head: nn.Module
    class_weights: Tensor | None

    def __init__(self, options: Settings, embeddings: Embeddings) -> None:
        super().__init__()
        self.options = options
        self.embeddings = embeddings
        self.network = options.network(embeddings.table.shape[1])
        self.collate = Collator()
        self.register_buffer("class_weights", None, persistent=False)

    @property
    def device(self) -> torch.device:
        """The device that holds the weights."""
        return self.embeddings.table.device

    def forward(
        self, batch: ExampleBatch, word_vectors: Tensor | None = None, generator: torch.Generator | None = None
    ) -> Tensor:
        """Compute the logits of a batch, with dropout in training mode.

        Args:
            batch: Result of `collate`, on any device.
            word_vectors: Vector of each of `batch.embedding_rows`. By default `read_inputs` reads them, without a
                gradient.
            generator: Source of the dropout mask. By default PyTorch's global generator.

        Returns:
            Logits with a column per class, and a row for each of `batch.targets`: a row per node for a sentence
            model with a loss on every node, and otherwise a row per example.

        Raises:
            UsageError: If `batch` is not an `ExampleBatch`.
        """
        features = self.extract_features(self.compute_states(batch, word_vectors))
        if self.training:
            features = apply_dropout(features, self.dropout_probability, generator)
        logits: Tensor = self.head(features.float())
        return logits

    def compute_states(self, batch: ExampleBatch, word_vectors: Tensor | None = None) -> States:
        """Run the network, at the precision of `options`. The arguments are those of `forward`."""
        if not isinstance(batch, ExampleBatch):
            raise UsageError(
                f"batch must be the result of model.collate, not {type(batch).__name__}. For raw text use predict "
                "or vectors, and for a TreeBatch model.network(batch, model.inputs(batch))."
            )
        batch = batch.to(self.device)
        if word_vectors is None:
            word_vectors = self.read_inputs(batch.embedding_rows, batch.word_states)
        with self._use_precision():
            states: States = self.network(batch.trees, word_vectors, batch.word_indices)
        return states

    def compute_padded_states(self, batch: StaticBatch, word_vectors: Tensor | None = None) -> States:
        """Run a tree network like `compute_states`, on a padded batch that is on its device."""
        assert isinstance(self.network, TreeNetwork)
        if word_vectors is None:
            word_vectors = self.read_inputs(batch.indices.embedding_rows, batch.word_states)
        with self._use_precision():
            return self.network.run_schedule(batch.schedule, word_vectors)

    def _use_precision(self) -> contextlib.AbstractContextManager[object]:
        if self.options.precision == "bf16":
            return torch.autocast(self.device.type, torch.bfloat16)
        return contextlib.nullcontext()

    def read_inputs(self, embedding_rows: Tensor, word_states: Tensor | None) -> Tensor:
        """Return a new tensor of word vectors: an encoder's `word_states`, or else those of `embedding_rows`."""
        vectors: Tensor = self.embeddings(embedding_rows) if word_states is None else word_states.float() * STATE_SCALE
        return vectors

    @property
    def dropout_probability(self) -> float:
        """The dropout probability of the input of `head`."""
        return self.options.dropout

    @abstractmethod
    def extract_features(self, states: States) -> Tensor:
        """Return the input of `head`, with a row for each target."""

    def compute_loss(self, logits: Tensor, batch: ExampleBatch) -> Tensor:
        """Return the cross-entropy of the result of `forward`, summed over the batch, as a scalar tensor."""
        return self.compute_target_loss(logits, batch.targets.to(logits.device))

    def compute_target_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the summed loss of the rows of `logits` whose entry in `targets` is not `IGNORED_TARGET`."""
        return nn.functional.cross_entropy(
            logits, targets, self.class_weights, reduction="sum", ignore_index=IGNORED_TARGET
        )

    def get_weights(self) -> dict[str, Tensor]:
        """Return views of all that training changes: `state_dict`, and the trainable rows as `table`."""
        return {**self.state_dict(), "table": self.embeddings.table[: self.embeddings.trainable_count]}

    def copy_weights(self) -> NamedArrays:
        """Return CPU copies of the result of `get_weights`."""
        return {name: tensor.to("cpu", copy=True).numpy() for name, tensor in self.get_weights().items()}

    def load_weights(self, arrays: NamedArrays) -> None:
        """Restore a result of `copy_weights`. Its `table` may have any number of leading rows."""
        tensors = {**self.state_dict(), "table": self.embeddings.table[: len(arrays["table"])]}
        for name, tensor in tensors.items():
            tensor.copy_(torch.tensor(arrays[name].reshape(tuple(tensor.shape))))
