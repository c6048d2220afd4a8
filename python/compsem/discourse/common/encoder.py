"""The use of a transformer by the discourse models."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.token_table import TokenTable
from compsem.encoders import Encoder, EncoderSpec, load_matching_encoder, loading
from compsem.encoders.windows import SubwordIds
from compsem.errors import StrPath, UsageError
from compsem.runtime.validation import check_integer

DEFAULT_LAYER_COUNT = 9
MAX_LAYER_COUNT = 48
STATE_SCALE = 0.3  # unscaled, hundreds of dense inputs would outweigh a classifier's sparse features


def load_training_encoder(source: StrPath | None, layers: int, device: str) -> Encoder | None:
    """Load the encoder for a new model.

    Args:
        source: Name or directory of the encoder.
        layers: Number of its layers to use.
        device: A PyTorch device, or `"auto"`.

    Returns:
        The encoder, or `None` if `source` is `None`.

    Raises:
        UsageError: If `layers` is out of range.
    """
    if not source:
        return None
    return loading.load_encoder(source, check_integer("layers", layers, high=MAX_LAYER_COUNT), device)


def load_model_encoder(spec: EncoderSpec | None, source: StrPath | None, device: str) -> Encoder | None:
    """Load the encoder of a trained model.

    Args:
        spec: The model's description of its encoder.
        source: Name or directory of a copy of that encoder, or `None` to load it by its own name.
        device: A PyTorch device, or `"auto"`.

    Returns:
        The verified encoder, or `None` if the model uses none.

    Raises:
        UsageError: If `source` is passed for a model without an encoder.
        DataError: If `source` is a different encoder.
    """
    if spec is not None:
        return load_matching_encoder(spec, source, device)
    if source is not None:
        raise UsageError('This model uses no encoder. Leave encoder out, or choose the model "accurate".')
    return None


def tokenize_document(encoder: Encoder, tokens: TokenTable, forms: Sequence[str] | None = None) -> SubwordIds:
    """Return the subword ids of each word of `tokens`, or of the `forms` that replace them."""
    words = tokens.words
    space_before = [index == 0 or word.start > words[index - 1].end for index, word in enumerate(words)]
    return encoder.tokenize_words([word.text for word in words] if forms is None else forms, space_before)


def compute_scaled_states(encoder: Encoder, tokens: TokenTable) -> NDArray[np.float16]:
    """Return dense classifier inputs of shape `(len(tokens), encoder.hidden_size)`."""
    (states,) = encoder.compute_word_states([tokenize_document(encoder, tokens)])
    return np.asarray(states * STATE_SCALE, np.float16)
