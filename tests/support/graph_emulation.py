"""CUDA graphs on a CPU: recorded operators that replay on the same tensors, without the Python that chose them."""

import torch
from compsem.neural.capture.graphs import Graph
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# A capture fails at an operator whose result or shape the host must read, or that takes data from the host.
FORBIDDEN_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape, torch.Tag.nondeterministic_seeded}
FORBIDDEN_OPERATORS = {torch.ops.aten.lift_fresh.default}


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert not FORBIDDEN_TAGS.intersection(operator.tags), operator
        assert operator not in FORBIDDEN_OPERATORS, operator
        result = operator(*args, **kwargs or {})
        if operator.namespace != "profiler":
            self.calls.append((operator, args, kwargs or {}, result))
        return result

    def replay(self):
        with torch.no_grad():
            for operator, args, kwargs, recorded in self.calls:
                result = operator(*args, **kwargs)
                for target, source in zip(tree_leaves(recorded), tree_leaves(result), strict=True):
                    if target is not None and target.data_ptr() != source.data_ptr():
                        target.data.copy_(source)


class EmulatedRecorder:
    """Has the interface of `GraphRecorder`."""

    def record(self, function):
        function()
        with Recording() as recording:
            output = function()
        output.fill_(torch.nan)
        return Graph(recording.replay, output)
