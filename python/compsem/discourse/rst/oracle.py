"""A dynamic oracle for the shift-reduce parser (Goldberg and Nivre 2012)."""

import bisect
import random
from collections import defaultdict
from typing import NamedTuple

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.rst.shift_reduce import SHIFT, predict_actions, run_shift_reduce
from compsem.discourse.rst.span_features import SpanFeaturizer
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.discourse.rst.unit_table import UnitSpan

SAMPLING_EXPONENT = 1.5  # sharpens the exploration policy's distribution


class ActionExample(NamedTuple):
    """The top of a `stack` in the document of `featurizer`, and the correct `action`."""

    featurizer: SpanFeaturizer
    stack: list[UnitSpan]
    action: str


def collect_action_examples(
    tree: RhetoricalTree, featurizer: SpanFeaturizer, policy: ModelComponent | None, rng: random.Random
) -> list[ActionExample]:
    """Parse a document once, and record the correct action in each state.

    The correct action keeps more of the tree's spans reachable. A state where both keep all gives no example.

    Args:
        tree: The annotated tree.
        featurizer: The featurizer of its document.
        policy: An action classifier to sample the actions from, or `None` to follow the correct ones.
        rng: The source of those samples.

    Returns:
        The examples, in the order of the states.
    """
    furthest_stops = {node.first: node.stop for node in tree.nodes}
    nuclearities_by_stop: dict[int, dict[int, str]] = defaultdict(dict)  # then by the first unit, smallest node first
    for node in tree.nodes:
        nuclearities_by_stop[node.stop][node.first] = node.nuclearity
    stack_starts: list[int] = []  # of all the spans on the stack, also below its visible top
    examples: list[ActionExample] = []

    def find_correct_action(top: UnitSpan) -> str:
        for first, nuclearity in nuclearities_by_stop[top.stop].items():
            if first < top.first and stack_starts[bisect.bisect_left(stack_starts, first)] == first:
                return nuclearity
        return SHIFT if furthest_stops.get(top.first, 0) > top.stop else ""

    def select_action(stack: list[UnitSpan], can_shift: bool) -> str:
        left, right = stack[-2:]
        del stack_starts[bisect.bisect_left(stack_starts, left.first) :]
        stack_starts.extend([left.first, right.first])
        correct_action = find_correct_action(right)
        if correct_action and (can_shift or left.first in nuclearities_by_stop[right.stop]):
            examples.append(ActionExample(featurizer, stack, correct_action))
        if policy is None:
            return correct_action
        probabilities = predict_actions(policy, featurizer, stack)
        if not can_shift:
            probabilities.pop(SHIFT, None)
        weights = [probability**SAMPLING_EXPONENT + 1e-12 for probability in probabilities.values()]
        return rng.choices(list(probabilities), weights)[0]

    run_shift_reduce(featurizer.units, select_action)
    return examples
