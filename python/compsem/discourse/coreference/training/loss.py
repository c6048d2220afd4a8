"""The ranking losses of the pair network and the entity ranker: softmax within each group of candidates."""

from typing import Any

EXCLUDED_LOGIT = -1e4  # gives a candidate a probability of zero


def _compute_log_softmax(scores: Any, groups: Any, group_count: int) -> Any:
    max_scores = scores.new_zeros(group_count).scatter_reduce(0, groups, scores.detach(), "amax", include_self=False)
    shifted = scores - max_scores[groups]
    total_weights = scores.new_zeros(group_count).index_add(0, groups, shifted.exp())
    return shifted - total_weights[groups].log()


def compute_cross_entropy(scores: Any, target_logits: Any, groups: Any, group_count: int) -> Any:
    """Compute the cross-entropy between a target distribution and the predicted one, within each group.

    Args:
        scores: Tensor of shape `(candidate_count,)`.
        target_logits: Tensor of the same shape. A group whose logits are all excluded adds nothing.
        groups: Tensor of the same shape, with each candidate's group index.
        group_count: Number of groups.

    Returns:
        The sum over the groups, as a scalar tensor.
    """
    is_possible = target_logits > EXCLUDED_LOGIT / 2
    targets = _compute_log_softmax(target_logits, groups, group_count).exp() * is_possible
    return -(targets * _compute_log_softmax(scores, groups, group_count)).sum()


def compute_marginal_loss(scores: Any, groups: Any, is_correct: Any, group_count: int) -> Any:
    """Compute a loss with the gradient of the negative marginal log-likelihood of the correct candidates.

    Args:
        scores: Tensor of shape `(candidate_count,)`.
        groups: Tensor of the same shape, with each candidate's group index.
        is_correct: Boolean tensor of the same shape.
        group_count: Number of groups.

    Returns:
        The sum over the groups, as a scalar tensor.
    """
    return compute_cross_entropy(scores, scores.detach().where(is_correct, EXCLUDED_LOGIT), groups, group_count)
