"""A whole training step as a CUDA graph. Eagerly, a GPU spends most of a step waiting for hundreds of launches."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from compsem.neural.capture import graphs
from compsem.neural.capture.capacity import Capacity, fit_capacity
from compsem.neural.capture.padding import PaddedBatch, StaticBatch, pad_batch
from compsem.neural.data.collation import EncodedExample, ExampleBatch
from compsem.neural.networks.embeddings import UNKNOWN_ROW
from compsem.neural.networks.tree_networks import TreeNetwork
from compsem.neural.training_step import TrainingStep

_SAMPLED_BATCH_COUNT = 32


class _StepInputs(NamedTuple):
    """The static tensors that a graph reads. The mask is drawn outside the graph, which so needs no random state."""

    batch: StaticBatch
    dropout_mask: Tensor
    example_count: Tensor


class CapturedTraining:
    """Replays a training step over padded batches, with a graph for each number of steps in their schedules.

    Each new graph is checked against the eager step. After a failure, a warning is logged and no graph runs again.

    Args:
        step: The eager step, whose model and optimizers the graphs update.
        capacity: The sizes to which batches are padded.
        recorder: Records the graphs.

    Attributes:
        replay_count: Number of batches that were trained on by a graph.
    """

    def __init__(self, step: TrainingStep, capacity: Capacity, recorder: graphs.GraphRecorder) -> None:
        self._step = step
        self._model = step.model
        self._capacity = capacity
        self._recorder = recorder
        self._graphs: dict[int, tuple[_StepInputs, graphs.Graph]] = {}
        self._has_failed = False
        self.replay_count = 0

    def run(self, batch: ExampleBatch, example_count: int) -> Tensor | None:
        """Train on a batch that is on the CPU, like `TrainingStep.run`.

        Returns:
            The summed loss, or `None` if nothing was changed and the batch must run eagerly.
        """
        # Padding repeats the row of unknown words, and those copies would overwrite a real update of that row.
        if self._has_failed or (self._step.tunes_embeddings and batch.embedding_rows.numpy()[0] == UNKNOWN_ROW):
            return None
        padded = pad_batch(batch, self._capacity, has_node_targets=self._model.collate.has_node_targets)
        if padded is None:
            return None
        if padded.step_count not in self._graphs:
            try:
                self._graphs[padded.step_count] = self._capture(batch, padded, example_count)
            except RuntimeError as error:
                graphs.warn_of_fallback("Training", error)
                self._has_failed = True
                self._graphs.clear()
                return None

        inputs, graph = self._graphs[padded.step_count]
        inputs.batch.load(padded)
        inputs.example_count.fill_(example_count)
        if self._model.dropout_probability:
            keep_probability = 1 - self._model.dropout_probability
            inputs.dropout_mask.bernoulli_(keep_probability, generator=self._step.generator).div_(keep_probability)
        graph.replay()
        self.replay_count += 1
        return graph.output.clone()

    def _capture(
        self, batch: ExampleBatch, padded: PaddedBatch, example_count: int
    ) -> tuple[_StepInputs, graphs.Graph]:
        """Record and check the graph for the shape of `padded`. The weights and the optimizer are unchanged."""
        model = self._model
        static_batch = StaticBatch(padded, model.device)
        with torch.no_grad():
            features = model.extract_features(model.compute_padded_states(static_batch))
        inputs = _StepInputs(static_batch, torch.ones_like(features), features.new_full((), example_count))

        sums = self._step.get_optimizer_state()
        state = model.get_weights() | sums
        with _restore_on_exit(state):
            # From sums of 0, Adagrad moves a weight by the sign of its gradient, which rounding can flip.
            for tensor in sums.values():
                tensor.fill_(1)
            with _restore_on_exit(state):
                graph = self._recorder.record(functools.partial(self._run_padded, inputs))
            with _restore_on_exit(state):
                expected_loss = self._run_without_dropout(batch, example_count)
                expected_state = _clone_tensors(state)
            with _restore_on_exit(state) as initial_state:
                graph.replay()
                graphs.check_replay("the loss", graph.output, expected_loss, model.options.precision)
                for name, tensor in state.items():
                    graphs.check_replay(
                        name, tensor, expected_state[name], model.options.precision, initial_state[name]
                    )
        return inputs, graph

    def _run_padded(self, inputs: _StepInputs) -> Tensor:
        model = self._model
        indices = inputs.batch.indices
        word_vectors = model.read_inputs(indices.embedding_rows, inputs.batch.word_states)
        states = model.compute_padded_states(inputs.batch, word_vectors.requires_grad_(self._step.tunes_embeddings))
        logits = model.head(model.extract_features(states) * inputs.dropout_mask)
        loss = model.compute_target_loss(logits, indices.targets)
        self._step.update_weights(loss / inputs.example_count, indices.embedding_rows, word_vectors)
        return loss.detach()

    def _run_without_dropout(self, batch: ExampleBatch, example_count: int) -> Tensor:
        was_training = self._model.training
        self._model.eval()
        try:
            return self._step.run(batch, example_count)
        finally:
            self._model.train(was_training)


def create_captured_training(step: TrainingStep, examples: Sequence[EncodedExample]) -> CapturedTraining | None:
    """Prepare graphs for random batches of `examples`. Return `None` unless a tree network is on a CUDA GPU."""
    model = step.model
    if not isinstance(model.network, TreeNetwork):
        return None
    recorder = graphs.create_recorder(model.device)
    if recorder is None:
        return None
    rng = np.random.default_rng(0)
    batch_size = min(model.options.batch_size, len(examples))
    batches = []
    for _ in range(_SAMPLED_BATCH_COUNT):
        indices = rng.choice(len(examples), batch_size, replace=False)
        batches.append(model.collate([examples[index] for index in indices.tolist()]))
    return CapturedTraining(step, fit_capacity(batches, model.network.arity), recorder)


def _clone_tensors(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in tensors.items()}


@contextmanager
def _restore_on_exit(tensors: Mapping[str, Tensor]) -> Iterator[dict[str, Tensor]]:
    """Yield copies of `tensors`, and write them back in place on exit."""
    copies = _clone_tensors(tensors)
    try:
        yield copies
    finally:
        for name, tensor in tensors.items():
            tensor.copy_(copies[name])
