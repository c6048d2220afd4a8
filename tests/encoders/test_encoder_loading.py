import contextlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from compsem.encoders import EncoderSpec, load_encoder, load_matching_encoder
from compsem.encoders.windows import WindowLayout, split_into_windows
from compsem.errors import DataError, MissingExtraError, UsageError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
from support.checkpoints import WORDS, save_checkpoint  # noqa: E402


def round_trip(spec):
    return EncoderSpec.from_json(json.loads(json.dumps(spec.to_json())))


@pytest.fixture
def checkpoint(tmp_path):
    return save_checkpoint(tmp_path / "tiny")


def test_load_encoder_rejects_missing_tokenizer_files(checkpoint):
    for path in checkpoint.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(MissingExtraError, match="tokenizer has 5 tokens and its model 65"):
        load_encoder(checkpoint, 2)


def test_load_encoder_rejects_cache_with_only_config(checkpoint, tmp_path):
    repository = tmp_path / "cache" / "models--example--tiny"
    revision = "0" * 40
    (repository / "snapshots" / revision).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision)
    shutil.copy(checkpoint / "config.json", repository / "snapshots" / revision)
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    script = "from compsem.encoders import load_encoder; load_encoder('example/tiny', 2)"
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "MissingExtraError: The encoder 'example/tiny' cannot be loaded: its tokenizer has 5" in process.stderr


def test_load_encoder_rejects_too_few_layers(checkpoint):
    with pytest.raises(DataError, match="has 2 layers, and 3 are required"):
        load_encoder(checkpoint, 3)


def test_load_encoder_rejects_weights_with_fewer_layers_than_config(checkpoint):
    config = json.loads((checkpoint / "config.json").read_text())
    (checkpoint / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 3}))
    with pytest.raises(MissingExtraError, match=r"lacks 16 weight tensors, such as encoder\.layer\.2\."):
        load_encoder(checkpoint, 3)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_load_encoder_rejects_truncated_file(checkpoint, name):
    content = (checkpoint / name).read_bytes()
    (checkpoint / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(MissingExtraError, match="cannot be loaded"):
        load_encoder(checkpoint, 2)


@pytest.mark.parametrize("layer_count", [2, 3])
def test_load_encoder_restores_transformers_settings(checkpoint, capsys, layer_count):
    verbosity = transformers.logging.get_verbosity()
    capsys.readouterr()
    with contextlib.suppress(DataError):
        load_encoder(checkpoint, layer_count)
    assert capsys.readouterr().err == ""
    assert transformers.logging.get_verbosity() == verbosity
    assert transformers.logging.is_progress_bar_enabled()
    assert transformers.logging.set_tqdm_hook(None) is None


def test_load_matching_encoder_accepts_copy(checkpoint, tmp_path):
    spec = round_trip(load_encoder(checkpoint, 2).spec)
    copy = shutil.copytree(checkpoint, tmp_path / "copy")
    assert load_matching_encoder(spec, copy).spec.fingerprint == spec.fingerprint


@pytest.mark.parametrize("options", [{"seed": 1}, {"words": WORDS[::-1]}], ids=["weights", "vocabulary"])
def test_load_matching_encoder_rejects_other_encoder_of_same_shape(checkpoint, tmp_path, options):
    spec = round_trip(load_encoder(checkpoint, 2).spec)
    with pytest.raises(DataError, match=f"is another encoder.*expected {spec.fingerprint}"):
        load_matching_encoder(spec, save_checkpoint(tmp_path / "other", **options))


def test_load_matching_encoder_uses_known_fingerprint_for_old_file(checkpoint):
    spec = EncoderSpec.from_json({"encoder": "FacebookAI/roberta-base", "layers": 2, "encoder_shape": [4, 8]})
    with pytest.raises(DataError, match=r"trained with FacebookAI/roberta-base.*fingerprint"):
        load_matching_encoder(spec, checkpoint)


def test_load_matching_encoder_warns_without_any_fingerprint(checkpoint, caplog):
    spec = EncoderSpec.from_json({"encoder": "example/tiny", "layers": 2, "encoder_shape": [4, 8]})
    load_matching_encoder(spec, checkpoint)
    assert "saved no fingerprint" in caplog.text
    with pytest.raises(DataError, match="8 dimensions, expected 4 and 16"):
        load_matching_encoder(replace(spec, hidden_size=16), checkpoint)


def test_spec_saves_no_absolute_path(checkpoint):
    spec = load_encoder(checkpoint, 2).spec
    assert spec.to_json()["encoder"] == "tiny"
    assert str(checkpoint.parent) not in json.dumps(spec.to_json())
    assert load_matching_encoder(spec).spec == spec
    with pytest.raises(UsageError, match="local directory, 'tiny'"):
        load_matching_encoder(round_trip(spec))


def test_spec_uses_absolute_path_of_old_file_without_saving_it(checkpoint):
    spec = EncoderSpec.from_json({"encoder": str(checkpoint), "layers": 2, "encoder_shape": [4, 8]})
    assert load_matching_encoder(spec).hidden_size == 8
    assert spec.to_json()["encoder"] == "tiny"


def test_window_centers_partition_long_text(checkpoint):
    encoder = load_encoder(checkpoint, 2)
    words = WORDS * 15
    subword_ids = encoder.tokenize_words(words, [True] * len(words))
    windows = split_into_windows(subword_ids, WindowLayout())
    assert len(windows) == 4
    assert [index for window in windows for index in range(len(words))[window.center]] == list(range(len(words)))
    (states,) = encoder.compute_word_states([subword_ids])
    assert states.shape == (len(words), 8)
    assert np.isfinite(states).all()
