"""Selection of a device."""

from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")
from compsem.runtime.devices import select_device  # noqa: E402


@pytest.mark.parametrize(
    ("reported", "working", "expected"),
    [
        ({"cuda", "mps"}, {"cuda", "mps"}, "cuda"),
        ({"mps"}, {"mps"}, "mps"),
        ({"mps"}, set(), "cpu"),
        (set(), set(), "cpu"),
    ],
)
def test_select_device_takes_the_first_that_works(monkeypatch, reported, working, expected):
    def allocate(size, device):
        if device not in working:
            raise RuntimeError("out of memory")
        return SimpleNamespace(device=torch.device(device))

    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in reported)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in reported)
    monkeypatch.setattr(torch, "empty", allocate)
    assert select_device("auto").type == expected
