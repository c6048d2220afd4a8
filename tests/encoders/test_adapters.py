"""Batches of windows, and low-rank adapters."""

import numpy as np
import pytest
from compsem.encoders import load_encoder
from compsem.encoders.adapters import attach_adapters, get_top_layers, list_linear_maps, merge_adapters, run_layers
from compsem.encoders.windows import WindowLayout, split_into_windows
from compsem.errors import DataError

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")
from support.checkpoints import WORDS, save_checkpoint  # noqa: E402


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    encoder = load_encoder(save_checkpoint(tmp_path_factory.mktemp("encoder") / "tiny"), 2, "cpu")
    encoder.model.float()
    return encoder


@pytest.fixture
def adapters(encoder):
    rng = np.random.default_rng(0)
    weights = {}
    for name, module in list_linear_maps(encoder, 1).items():
        weights[f"{name}.down"] = rng.normal(size=(module.in_features, 2)).astype(np.float32)
        weights[f"{name}.up"] = rng.normal(size=(2, module.out_features)).astype(np.float32)
    return weights


def create_window(encoder, words, variant_words=None):
    subword_ids = encoder.tokenize_words(words, [True] * len(words))
    variant_ids = variant_words and encoder.tokenize_words(variant_words, [True] * len(words))
    (window,) = split_into_windows(subword_ids, WindowLayout(), variant_ids)
    return window


def run_window(encoder, window):
    ((_, output),) = encoder.run_windows([window], attention=True)
    return output


def test_run_windows_gives_same_output_alone_and_in_batch(encoder):
    windows = [create_window(encoder, WORDS[:length]) for length in (3, 30, 11)]
    outputs = dict(encoder.run_windows(windows, attention=True))
    expected = [run_window(encoder, window) for window in windows]
    torch.testing.assert_close([outputs[index] for index in range(3)], expected)


def test_run_windows_cannot_tell_word_from_its_variant(encoder):
    words = WORDS[:5]
    variant_words = [WORDS[9], *words[1:]]
    output = run_window(encoder, create_window(encoder, words, variant_words))
    torch.testing.assert_close(output, run_window(encoder, create_window(encoder, variant_words, words)))
    assert not torch.allclose(output.states[-1], run_window(encoder, create_window(encoder, words)).states[-1])


def test_merge_adapters_equals_attached_adapters(encoder, adapters):
    window = create_window(encoder, WORDS[:9])
    inputs = run_window(encoder, window).states[1]
    tensors = {name: torch.from_numpy(weight) for name, weight in adapters.items()}
    with attach_adapters(list_linear_maps(encoder, 1), tensors):
        states, attention = run_layers(get_top_layers(encoder, 1).values(), inputs, torch.zeros(len(inputs), 1))
    merged = run_window(merge_adapters(encoder, adapters), window)
    torch.testing.assert_close([merged.states[-1], merged.attention[-1]], [states, *attention], atol=1e-4, rtol=1e-3)


def test_merge_adapters_leaves_shared_encoder_unchanged(encoder, adapters):
    window = create_window(encoder, WORDS[:9])
    expected = run_window(encoder, window).states[-1]
    assert not torch.allclose(run_window(merge_adapters(encoder, adapters), window).states[-1], expected)
    assert torch.equal(run_window(encoder, window).states[-1], expected)


def test_merge_adapters_rejects_missing_weight(encoder, adapters):
    del adapters["1.output.dense.up"]
    with pytest.raises(DataError, match=r"adapter 1\.output\.dense does not fit"):
        merge_adapters(encoder, adapters)
