"""Dropout on the CPU."""

import pytest

torch = pytest.importorskip("torch")
from compsem.neural.networks.dropout import apply_dropout  # noqa: E402


@pytest.mark.parametrize("probability", [0.1, 0.5, 0.99])
def test_apply_dropout_zeroes_independent_values_and_scales_the_rest(probability):
    output = apply_dropout(torch.ones(400, 257), probability, torch.Generator().manual_seed(0))
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - probability)], rel=1e-5)
    is_dropped = (output == 0).flatten()
    assert is_dropped.float().mean() == pytest.approx(probability, abs=0.005)
    for lag in (1, 4, 256):
        assert (is_dropped[lag:] & is_dropped[:-lag]).float().mean() == pytest.approx(probability**2, abs=0.008)


def test_apply_dropout_follows_the_generator():
    generator = torch.Generator().manual_seed(0)
    first, second = (apply_dropout(torch.ones(99), 0.5, generator) for _ in range(2))
    assert not torch.equal(first, second)
    assert torch.equal(apply_dropout(torch.ones(99), 0.5, generator.manual_seed(0)), first)


def test_apply_dropout_has_the_same_mask_in_its_gradient():
    values = torch.ones(7, 50, requires_grad=True)
    output = apply_dropout(values.t(), 0.5, None)
    assert torch.equal(torch.autograd.grad(output.sum(), values)[0].t(), output)
