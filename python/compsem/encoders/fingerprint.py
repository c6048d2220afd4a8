"""Fingerprints, which distinguish encoders of the same shape."""

import hashlib
import json
import zlib
from typing import Any

FINGERPRINT_LENGTH = 16  # hexadecimal digits

# The vocabulary alone does not determine the merge rules, the casing or the treatment of leading spaces.
_PROBE_WORDS = [" The", " unhelpfulness", " of", " Tokenizers", "n't", " 1984", "."]

ROBERTA_BASE = "FacebookAI/roberta-base"

# Files saved by 0.3.0 name their encoder without a fingerprint. Entry `n - 1` is that of the first `n` layers.
_ROBERTA_BASE_FINGERPRINTS = (
    "342e8560b1827c60",
    "70b982fb79caa673",
    "fa3157593fbe66db",
    "37178472f94d2a5b",
    "c115cbad85f84a65",
    "1ea7c188591c9fef",
    "ecf4dd9bb1a2ee11",
    "40dacd37275f2eaa",
    "8f1431a32a47d5c2",
    "49d1028949138830",
    "16e5609beb815471",
    "b221afee9311274e",
)
_KNOWN_FINGERPRINTS = {ROBERTA_BASE: _ROBERTA_BASE_FINGERPRINTS, "roberta-base": _ROBERTA_BASE_FINGERPRINTS}


def compute_fingerprint(tokenizer: Any, model: Any) -> str:
    """Compute a digest of an encoder's vocabulary, tokenization and weights.

    It does not depend on the names or the order of the parameters, which vary between releases of transformers.

    Args:
        tokenizer: A tokenizer of transformers.
        model: The model, on the CPU and in float32.

    Returns:
        `FINGERPRINT_LENGTH` hexadecimal digits.
    """
    vocabulary = sorted(tokenizer.get_vocab().items())
    probe_ids = tokenizer(_PROBE_WORDS, add_special_tokens=False)["input_ids"]
    checksums = sorted(zlib.crc32(parameter.detach().contiguous().numpy()) for parameter in model.parameters())
    return hashlib.sha256(json.dumps([vocabulary, probe_ids, checksums]).encode()).hexdigest()[:FINGERPRINT_LENGTH]


def get_known_fingerprint(name: str, layer_count: int) -> str | None:
    """Return the fingerprint of the first `layer_count` layers of the Hub model `name`, or `None` if unknown."""
    return dict(enumerate(_KNOWN_FINGERPRINTS.get(name, ()), 1)).get(layer_count)
