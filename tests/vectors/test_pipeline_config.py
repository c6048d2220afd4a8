import json

import compsem as cs
import pytest
from compsem.vectors.pipeline_config import PipelineConfig

HYBRID_SETTINGS = {
    "context": {"kind": "window", "size": 5, "side": "both", "weighting": "linear", "keep_gaps": False},
    "documents": "line",
    "min_count": 5,
    "max_size": None,
    "vocabulary": None,
    "subsample": None,
    "seed": 0,
    "scale": 5,
    "symmetric": True,
    "pruned": False,
    "weighting": {"kind": "smooth_pmi", "smoothing": 1.0, "shift": 1.0, "blank_lines": 0},
    "svd": {"dim": 3, "power": 0.5, "seed": 0, "effort": 1.0},
    "skipgram": {"dim": 4, "epochs": 1, "negatives": 5, "rate": 0.035, "losses": [2.5], "tokens": 100},
}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        HYBRID_SETTINGS,
        {"imported": {"repeated_words": 0}},
        {"lemmas": False, "scale": 1, "symmetric": False, "phrases": {"kind": None}},
        {"seed": 3, "unknown": [1]},
    ],
)
def test_pipeline_config_round_trips_keys_and_order(settings):
    assert json.dumps(PipelineConfig.from_json(settings).to_json()) == json.dumps(settings)


def test_settings_property_returns_a_copy():
    counts = cs.count(cs.Corpus.from_texts(["a b"]), min_count=1)
    counts.settings["context"]["size"] = 0
    assert counts.settings["context"]["size"] == 5
