"""Mini-batch training, with early stopping and checkpoints."""

import dataclasses
import logging
import math
import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from compsem.errors import DataError
from compsem.neural.captured_training import CapturedTraining, create_captured_training
from compsem.neural.checkpoint import Checkpoint, TrainingHistory
from compsem.neural.data.collation import EncodedExample
from compsem.neural.optimization import WeightAverager
from compsem.neural.seeding import derive_dropout_seed
from compsem.neural.tasks.metadata import EpochRecord
from compsem.neural.tasks.task_model import TaskModel
from compsem.neural.training_step import TrainingStep
from compsem.runtime.progress import ProgressTask

logger = logging.getLogger("compsem")

_AVERAGING_INTERVAL = 8  # steps


class Trainer:
    """Trains a model. On a CUDA GPU, the steps of an epoch of a tree network replay CUDA graphs.

    Args:
        model: A model that is already on its device. It is put in training mode.

    Attributes:
        captured: The graphs, which the first epoch prepares. `None` if there are none.
    """

    def __init__(self, model: TaskModel) -> None:
        self.model = model.train()
        self.step = TrainingStep(model)
        self.averager = WeightAverager(self.step.parameters)
        self.captured: CapturedTraining | None = None

    def train_step(self, examples: Sequence[EncodedExample]) -> Tensor:
        """Train on one batch, without synchronizing with the device.

        Args:
            examples: The examples of the batch.

        Returns:
            The summed loss, as a scalar on the device.
        """
        batch = self.model.collate(examples)
        loss = self.captured.run(batch, len(examples)) if self.captured else None
        return self.step.run(batch, len(examples)) if loss is None else loss

    def train_epoch(self, examples: Sequence[EncodedExample], epoch: int) -> float:
        """Train on all examples once, and average the weights over the second half of the steps.

        Args:
            examples: The training set.
            epoch: Number of the epoch. With the seed, it alone determines the order and the dropout.

        Returns:
            The mean loss per example.
        """
        options = self.model.options
        order = np.random.default_rng([options.seed, epoch]).permutation(len(examples)).tolist()
        self.captured = self.captured or create_captured_training(self.step, examples)
        self.step.generator.manual_seed(derive_dropout_seed(options.seed, epoch))
        self.averager.reset()
        batch_starts = range(0, len(order), options.batch_size)
        losses = []
        with ProgressTask(f"Epoch {epoch}", len(order)) as progress:
            for step, start in enumerate(batch_starts, 1):
                batch_examples = [examples[index] for index in order[start : start + options.batch_size]]
                losses.append(self.train_step(batch_examples))
                progress.advance(len(batch_examples))
                remaining_steps = len(batch_starts) - step
                if remaining_steps < step and remaining_steps % _AVERAGING_INTERVAL == 0:
                    self.averager.add_sample()
        return float(torch.stack(losses).sum()) / len(order)

    def fit(
        self, train: Sequence[EncodedExample], dev: Sequence[EncodedExample], checkpoint: Checkpoint | None = None
    ) -> None:
        """Train until `epochs` or `patience` is reached, and leave the model at its best epoch, in evaluation mode.

        Args:
            train: The training set.
            dev: The development set, which selects the epoch.
            checkpoint: Read at the start, and written after each epoch.

        Raises:
            DataError: If the loss is not finite, or the checkpoint is damaged.
        """
        model = self.model
        metric = model.options.select_metric(model.metadata.task)
        history = checkpoint.restore(model, self.step.get_optimizer_state()) if checkpoint else TrainingHistory()

        for epoch in range(len(history.epochs) + 1, model.options.epochs + 1):
            if len(history.epochs) - history.find_best_epoch(metric) >= model.options.patience:
                break
            start_time = time.perf_counter()
            loss = self.train_epoch(train, epoch)
            seconds = time.perf_counter() - start_time
            if not math.isfinite(loss):
                raise DataError(f"Training diverged in epoch {epoch} at rate {model.options.rate:g}. Lower --rate.")

            with self.averager.apply_means():
                scores = model.compute_metrics(dev).scores
                history.epochs.append(EpochRecord(epoch, seconds, loss, scores))
                if history.find_best_epoch(metric) == epoch:
                    history.best_weights = model.copy_weights()
            logger.info("Epoch %d: loss %.3f, dev_%s %.4f, %.1f s", epoch, loss, metric, scores[metric], seconds)
            if checkpoint:
                checkpoint.save(model, self.step.get_optimizer_state(), history)

        model.load_weights(history.best_weights)
        best_epoch = history.find_best_epoch(metric)
        dev_report = model.compute_metrics(dev).report
        model.metadata = dataclasses.replace(
            model.metadata, epochs=tuple(history.epochs), best_epoch=best_epoch, dev_report=dev_report
        )
        model.eval()
