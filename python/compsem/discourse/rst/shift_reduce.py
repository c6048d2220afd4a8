"""The shift-reduce transition system, which gives a tree its shape."""

from collections.abc import Callable
from typing import NamedTuple

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.rst.span_features import SpanFeaturizer, stack_states
from compsem.discourse.rst.unit_table import UnitSpan, UnitTable, merge_spans

SHIFT = "S"  # the other actions reduce, and are named by their nuclearity
VISIBLE_STACK_SIZE = 3


class SpanPair(NamedTuple):
    """The `left` and `right` child of a node."""

    left: UnitSpan
    right: UnitSpan


def run_shift_reduce(units: UnitTable, select_action: Callable[[list[UnitSpan], bool], str]) -> list[SpanPair]:
    """Build a binary tree.

    Args:
        units: The segmented document.
        select_action: Called wherever a reduction is possible, with the top of the stack and whether a shift is
            possible too. It returns `SHIFT` or a nuclearity.

    Returns:
        The children of each node, in post-order.
    """
    stack: list[UnitSpan] = []
    reductions = []
    shifted_count = 0
    while len(stack) > 1 or shifted_count < len(units):
        action = SHIFT if len(stack) < 2 else select_action(stack[-VISIBLE_STACK_SIZE:], shifted_count < len(units))
        if action == SHIFT:
            stack.append(units.leaves[shifted_count])
            shifted_count += 1
        else:
            right = stack.pop()
            left = stack.pop()
            reductions.append(SpanPair(left, right))
            stack.append(merge_spans(left, right, action))
    return reductions


def predict_actions(classifier: ModelComponent, featurizer: SpanFeaturizer, stack: list[UnitSpan]) -> dict[str, float]:
    """Return the probability that `classifier` gives each action, for the top of a `stack`."""
    dense = stack_states([featurizer.gather_states(stack[-2], stack[-1], lookahead=True)])
    (probabilities,) = predict_probabilities(classifier, [featurizer.extract_action_features(stack)], dense)
    return dict(zip(classifier.classes, probabilities.tolist(), strict=True))


def predict_structure(
    classifier: ModelComponent, featurizer: SpanFeaturizer
) -> tuple[list[SpanPair], list[dict[str, float]]]:
    """Build a tree greedily, shifting while that is at least as probable as all reductions together.

    Args:
        classifier: The action classifier.
        featurizer: The featurizer of the document.

    Returns:
        The children of each node in post-order, and each node's probability of each nuclearity.
    """
    nuclearity_probabilities = []

    def select_action(stack: list[UnitSpan], can_shift: bool) -> str:
        probabilities = predict_actions(classifier, featurizer, stack)
        if probabilities.pop(SHIFT, 0) >= 0.5 and can_shift:
            return SHIFT
        nuclearity_probabilities.append(probabilities)
        return max(probabilities, key=probabilities.__getitem__)

    return run_shift_reduce(featurizer.units, select_action), nuclearity_probabilities
