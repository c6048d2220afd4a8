"""Transformer encoders: loading, verification, adapters, and contextual states over overlapping windows.

Importing this package imports neither PyTorch nor transformers.
"""

from compsem.encoders.encoder import Encoder
from compsem.encoders.loading import load_encoder, load_matching_encoder
from compsem.encoders.spec import EncoderSpec

__all__ = ["Encoder", "EncoderSpec", "load_encoder", "load_matching_encoder"]
