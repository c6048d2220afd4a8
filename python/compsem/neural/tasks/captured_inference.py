"""The network of a prediction step as a CUDA graph."""

import dataclasses
import threading
import weakref
from collections import Counter

import torch

from compsem.neural.capture import graphs
from compsem.neural.capture.capacity import derive_capacity
from compsem.neural.capture.padding import PaddedBatch, StaticBatch, pad_batch
from compsem.neural.data.collation import ExampleBatch
from compsem.neural.networks.base import States
from compsem.neural.networks.matmul import get_compute_dtype
from compsem.neural.networks.tree_networks import TreeNetwork
from compsem.neural.tasks.task_module import TaskModule

_WORD_CAPACITIES = (64, 256, 1024, 2048, 4096, 6144)
_EAGER_USE_COUNT = 2  # of one shape. A capture costs several eager steps, so a rare shape is not worth it.

type _Shape = tuple[int, int]  # the capacity in words, and the number of steps


class CapturedInference:
    """The graphs of one module, which is passed to each call so that they do not keep it alive.

    Each new graph is checked against the eager step. After a failure, a warning is logged and no graph runs again.

    Args:
        recorder: Records the graphs.
        arity: The arity of the module's network.
        signature: Identifies the addresses and the precision that the graphs assume.

    Attributes:
        replay_count: Number of batches that a graph has computed.
    """

    def __init__(self, recorder: graphs.GraphRecorder, arity: int | None, signature: object) -> None:
        self._recorder = recorder
        self._capacities = [derive_capacity(word_count, arity) for word_count in _WORD_CAPACITIES]
        self._graphs: dict[_Shape, tuple[StaticBatch, graphs.Graph]] = {}
        self._use_counts: Counter[_Shape] = Counter()
        self._has_failed = False
        self.signature = signature
        self.replay_count = 0

    def compute_states(self, module: TaskModule, batch: ExampleBatch) -> States | None:
        """Compute the h of each node of a batch that is on the CPU, under `torch.inference_mode`.

        Returns:
            States that are valid until the next call, or `None` if the batch must run eagerly.
        """
        padded = None if self._has_failed else self._pad(batch)
        if padded is None:
            return None
        shape = (padded.capacity.leaf_count, padded.step_count)
        self._use_counts[shape] += 1
        if self._use_counts[shape] <= _EAGER_USE_COUNT:
            return None
        if shape not in self._graphs:
            try:
                self._graphs[shape] = self._capture(module, batch, padded)
            except RuntimeError as error:
                graphs.warn_of_fallback("Prediction", error)
                self._has_failed = True
                self._graphs.clear()
                return None
        static_batch, graph = self._graphs[shape]
        static_batch.load(padded)
        self.replay_count += 1
        return _replay(graph, static_batch, batch)

    def _pad(self, batch: ExampleBatch) -> PaddedBatch | None:
        for capacity in self._capacities:
            if len(batch.word_indices) <= capacity.leaf_count:
                return pad_batch(dataclasses.replace(batch, targets=batch.targets[:0]), capacity)
        return None

    def _capture(
        self, module: TaskModule, batch: ExampleBatch, padded: PaddedBatch
    ) -> tuple[StaticBatch, graphs.Graph]:
        # A capture may allocate generator state, which later captures cannot update if it is an inference tensor.
        with torch.inference_mode(False), torch.no_grad():
            static_batch = StaticBatch(padded, module.device)
            graph = self._recorder.record(lambda: module.compute_padded_states(static_batch).by_row)
        actual = _replay(graph, static_batch, batch).nodes
        graphs.check_replay("a node's state", actual, module.compute_states(batch).nodes, module.options.precision)
        return static_batch, graph


def _replay(graph: graphs.Graph, static_batch: StaticBatch, batch: ExampleBatch) -> States:
    graph.replay()
    indices = static_batch.indices
    return States(graph.output, indices.root_rows[: len(batch.trees)], indices.node_rows[: len(batch.trees.rows)])


# Graphs cannot be copied or pickled, so they are not an attribute of the module.
_INFERENCE_BY_MODULE: weakref.WeakKeyDictionary[TaskModule, CapturedInference] = weakref.WeakKeyDictionary()


def get_captured_inference(module: TaskModule) -> CapturedInference | None:
    """Return the graphs of `module`, or `None` unless it has a tree network on a CUDA GPU.

    Only the main thread gets them, since concurrent calls would overwrite each other's static tensors.
    """
    network = module.network
    if not isinstance(network, TreeNetwork) or threading.current_thread() is not threading.main_thread():
        return None
    tensors: list[torch.Tensor] = [*network.parameters(), module.embeddings.table]
    signature = (module.device, get_compute_dtype(network.weight), [tensor.data_ptr() for tensor in tensors])
    inference = _INFERENCE_BY_MODULE.pop(module, None)
    if inference is None or inference.signature != signature:
        recorder = graphs.create_recorder(module.device)
        if recorder is None:
            return None
        inference = CapturedInference(recorder, network.arity, signature)
    _INFERENCE_BY_MODULE[module] = inference
    return inference
