"""One update of a model: forward, loss, gradients and Adagrad."""

import torch
from torch import Tensor

from compsem.neural.data.collation import ExampleBatch
from compsem.neural.optimization import RowAdagrad
from compsem.neural.tasks.task_module import TaskModule


class TrainingStep:
    """Updates a model with Adagrad, on the network and on the rows of the embeddings.

    Args:
        model: A model that is already on its device.

    Attributes:
        generator: The source of the dropout masks.
        tunes_embeddings: Whether a step changes the word vectors.
    """

    def __init__(self, model: TaskModule) -> None:
        options = model.options
        assert options.rate is not None
        assert options.embedding_rate is not None
        self.model = model
        self.parameters = list(model.parameters())
        fused = True if model.device.type == "cpu" else None
        self.optimizer = torch.optim.Adagrad(self.parameters, options.rate, weight_decay=options.l2, fused=fused)
        self.embedding_optimizer = RowAdagrad(model.embeddings, options.embedding_rate)
        self.tunes_embeddings = options.embedding_rate > 0
        self.generator = torch.Generator("cpu" if model.device.type == "meta" else model.device)

    def run(self, batch: ExampleBatch, example_count: int) -> Tensor:
        """Train on a batch of `example_count` examples, and return the summed loss without synchronizing."""
        model = self.model
        batch = batch.to(model.device)

        word_vectors = model.read_inputs(batch.embedding_rows, batch.word_states)
        logits = model(batch, word_vectors.requires_grad_(self.tunes_embeddings), self.generator)

        loss = model.compute_loss(logits, batch)

        self.update_weights(loss / example_count, batch.embedding_rows, word_vectors)
        return loss.detach()

    def update_weights(self, mean_loss: Tensor, embedding_rows: Tensor, word_vectors: Tensor) -> None:
        """Descend the gradient of `mean_loss`, which was computed from the `word_vectors` of `embedding_rows`."""
        for parameter in self.parameters:
            parameter.grad = None
        mean_loss.backward()
        self.optimizer.step()
        if self.tunes_embeddings:
            self.embedding_optimizer.step(embedding_rows, word_vectors)

    def get_optimizer_state(self) -> dict[str, Tensor]:
        """Return Adagrad's sums of squared gradients, under their names in a checkpoint."""
        sums = [self.optimizer.state[parameter]["sum"] for parameter in self.parameters]
        state = {f"sums/{index}": tensor for index, tensor in enumerate(sums)}
        state["sums/rows"] = self.embedding_optimizer.sums
        return state
