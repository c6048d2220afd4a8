"""Updates that PyTorch's optimizers lack: Adagrad on rows of a table, and weight averaging."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from compsem.neural.networks.embeddings import Embeddings


class RowAdagrad:
    """Adagrad with one sum of squared gradients for each row of the embeddings.

    The sums start at 1, so a rare word takes plain gradient steps.

    Args:
        embeddings: The vectors to update in place.
        rate: The learning rate.
    """

    def __init__(self, embeddings: Embeddings, rate: float) -> None:
        self.table = embeddings.table
        self.rate = rate
        self.sums = embeddings.table.new_ones(embeddings.trainable_count)

    def step(self, rows: Tensor, vectors: Tensor) -> None:
        """Update the distinct `rows` of the table from `vectors`, a copy of them that has a gradient."""
        assert vectors.grad is not None
        sums = self.sums.index_select(0, rows).add_(torch.linalg.vector_norm(vectors.grad, dim=1).square_())
        self.sums.index_copy_(0, rows, sums)
        updated = torch.addcmul(vectors.detach(), vectors.grad, sums.rsqrt_()[:, None], value=-self.rate)
        self.table.index_copy_(0, rows, updated)


class WeightAverager:
    """The running mean of some parameters, which scores better than their values at any one step.

    Args:
        parameters: The parameters to average.
    """

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self._weights = [parameter.detach() for parameter in parameters]
        self._means = [weight.clone() for weight in self._weights]
        self._sample_count = 0

    def reset(self) -> None:
        """Start a new mean with the next sample."""
        self._sample_count = 0

    def add_sample(self) -> None:
        """Include the current values in the mean."""
        self._sample_count += 1
        for mean, weight in zip(self._means, self._weights, strict=True):
            if self._sample_count == 1:
                mean.copy_(weight)
            else:
                mean.lerp_(weight, 1 / self._sample_count)

    @contextmanager
    def apply_means(self) -> Iterator[None]:
        """Set the parameters to their means, and restore their values on exit."""
        originals = [weight.clone() for weight in self._weights]
        self._assign(self._means)
        try:
            yield
        finally:
            self._assign(originals)

    def _assign(self, values: Sequence[Tensor]) -> None:
        for weight, value in zip(self._weights, values, strict=True):
            weight.copy_(value)
