"""Batched inference."""

from collections.abc import Callable, Iterable, Sequence

import torch

from compsem.neural.data.collation import EncodedExample, ExampleBatch
from compsem.neural.networks.base import States
from compsem.neural.tasks.captured_inference import get_captured_inference
from compsem.neural.tasks.task_module import TaskModule
from compsem.numerics.arrays import Float32Array
from compsem.runtime.progress import ProgressTask

_MAX_BATCH_WORDS = 6000  # Every example counts as the longest of its batch.


def run_inference(
    module: TaskModule,
    examples: Sequence[EncodedExample],
    read_outputs: Callable[[States, ExampleBatch], Iterable[Float32Array]],
    progress_label: str = "",
) -> list[Float32Array]:
    """Run the network without gradients or dropout, on batches of examples of similar length.

    Args:
        module: The model.
        examples: The inputs.
        read_outputs: Computes one array per example from the states of a batch.
        progress_label: Label of the progress bar. Without one, there is no bar.

    Returns:
        The array of each example, in the order of `examples`.
    """
    lengths = [len(example.embedding_rows) for example in examples]
    order = sorted(range(len(examples)), key=lengths.__getitem__, reverse=True)
    outputs: dict[int, Float32Array] = {}
    captured = get_captured_inference(module)
    with torch.inference_mode(), ProgressTask(progress_label, len(examples)) as progress:
        start = 0
        while start < len(order):
            batch_size = max(_MAX_BATCH_WORDS // lengths[order[start]], 1)
            indices = order[start : start + batch_size]
            batch = module.collate([examples[index] for index in indices])
            states = captured.compute_states(module, batch) if captured else None
            if states is None:
                states = module.compute_states(batch)
            outputs.update(zip(indices, read_outputs(states, batch), strict=True))
            start += len(indices)
            progress.advance(len(indices))
    return [outputs[index] for index in range(len(examples))]
