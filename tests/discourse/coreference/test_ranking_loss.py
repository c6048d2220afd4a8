"""The grouped losses, against their plain definitions."""

import pytest

torch = pytest.importorskip("torch")
from compsem.discourse.coreference.training.loss import compute_cross_entropy, compute_marginal_loss  # noqa: E402

GROUPS = torch.tensor([0, 1, 0, 1, 0, 2])


@pytest.fixture
def scores():
    return torch.tensor([0.5, -200.0, 2.0, -201.0, -1.0, 3.0], requires_grad=True)


def test_marginal_loss_has_gradient_of_marginal_likelihood(scores):
    is_correct = torch.tensor([True, False, False, True, True, False])
    masks = [group == GROUPS for group in (0, 1)]  # the last group has no correct candidate
    expected = sum(scores[mask].logsumexp(0) - scores[mask & is_correct].logsumexp(0) for mask in masks)
    actual = compute_marginal_loss(scores, GROUPS, is_correct, 3)
    torch.testing.assert_close(torch.autograd.grad(actual, scores), torch.autograd.grad(expected, scores))


def test_cross_entropy_equals_sum_over_groups(scores):
    teacher_scores = torch.tensor([1.0, 0.0, -2.0, 4.0, 0.0, 1.0])
    masks = [group == GROUPS for group in range(3)]
    expected = sum(torch.nn.functional.cross_entropy(scores[mask], teacher_scores[mask].softmax(0)) for mask in masks)
    torch.testing.assert_close(compute_cross_entropy(scores, teacher_scores, GROUPS, 3), expected)
