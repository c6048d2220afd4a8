"""A vector for each occurrence of a word, from a frozen transformer."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsem.analysis.targets import Usage
from compsem.encoders import Encoder, load_encoder
from compsem.errors import StrPath
from compsem.numerics.arrays import Float32Array
from compsem.runtime.progress import ProgressTask
from compsem.runtime.threads import limit_torch_threads
from compsem.runtime.validation import import_optional

ENCODER_WINDOW = 8  # words on each side of an occurrence

# Word senses separate best in the middle and upper layers, below those that specialize in the training objective.
_DEPTH_FRACTION = 2 / 3
_MAX_SIDE_SUBWORDS = 128  # for each of the left context, the target and the right context
_TOKENIZER_BATCH_SIZE = 4096  # usages
_MODEL_BATCH_SUBWORDS = 1024


class _ModelInput(NamedTuple):
    subword_ids: list[int]
    target: slice


def load_usage_encoder(source: StrPath, device: str = "auto") -> Encoder:
    """Load the lower two thirds of a transformer's layers: 8 of 12, or 4 of 6.

    Args:
        source: Name on the Hugging Face Hub, or a directory.
        device: A PyTorch device, or `"auto"`.

    Returns:
        The encoder.

    Raises:
        MissingExtraError: If PyTorch or transformers is not installed, or the checkpoint is absent or incomplete.
    """
    transformers = import_optional("transformers", "encoder", "A transformer encoder")

    def read_layer_count() -> int:
        config = transformers.AutoConfig.from_pretrained(
            os.fspath(source), local_files_only=True, trust_remote_code=False
        )
        return int(config.num_hidden_layers)

    try:
        layer_count = read_layer_count()
    except Exception:  # transformers raises no narrower class for a damaged file
        load_encoder(source, 1, device)  # downloads the checkpoint, or raises an error that names the cause
        layer_count = read_layer_count()
    return load_encoder(source, max(1, round(layer_count * _DEPTH_FRACTION)), device)


def embed_usages(encoder: Encoder, usages: Sequence[Usage], threads: int | None = None) -> Float32Array:
    """Compute the mean state of each target's subwords, in the encoder's last loaded layer.

    A few dimensions of a transformer have far more variance than the rest, so standardize before taking distances.

    Args:
        encoder: The result of `load_usage_encoder`.
        usages: The occurrences with their contexts.
        threads: The number of threads. By default all cores.

    Returns:
        An array of shape `(len(usages), encoder.hidden_size)`.
    """
    vectors = np.empty((len(usages), encoder.hidden_size), np.float32)
    with limit_torch_threads(threads), ProgressTask("Embedding", len(usages), "occurrences") as progress:
        for start in range(0, len(usages), _TOKENIZER_BATCH_SIZE):
            inputs = _tokenize_usages(encoder, usages[start : start + _TOKENIZER_BATCH_SIZE])
            # Batches of similar lengths need almost no padding.
            order = np.argsort([-len(model_input.subword_ids) for model_input in inputs], kind="stable")
            while len(order) > 0:
                batch_size = max(1, _MODEL_BATCH_SUBWORDS // len(inputs[order[0]].subword_ids))
                batch, order = np.split(order, [batch_size])
                vectors[start + batch] = _embed_batch(encoder, [inputs[index] for index in batch])
                progress.advance(len(batch))
    return vectors


def _tokenize_usages(encoder: Encoder, usages: Sequence[Usage]) -> list[_ModelInput]:
    tokenizer = encoder.tokenizer
    encodings = tokenizer(
        ["".join(usage) for usage in usages], add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )
    inputs = []
    for usage, subword_ids, offsets in zip(usages, encodings["input_ids"], encodings["offset_mapping"], strict=True):
        target_start = sum(end <= len(usage.left) for _, end in offsets)
        target_stop = sum(start < len(usage.left) + len(usage.target) for start, _ in offsets)
        left_ids = [tokenizer.cls_token_id, *subword_ids[:target_start][-_MAX_SIDE_SUBWORDS:]]
        target_ids = subword_ids[target_start:target_stop][:_MAX_SIDE_SUBWORDS] or [tokenizer.unk_token_id]
        right_ids = [*subword_ids[target_stop:][:_MAX_SIDE_SUBWORDS], tokenizer.sep_token_id]
        target = slice(len(left_ids), len(left_ids) + len(target_ids))
        inputs.append(_ModelInput(left_ids + target_ids + right_ids, target))
    return inputs


def _embed_batch(encoder: Encoder, inputs: Sequence[_ModelInput]) -> Float32Array:
    """Embed `inputs`, the first of which is the longest."""
    import torch

    shape = (len(inputs), len(inputs[0].subword_ids))
    subword_ids = np.full(shape, encoder.tokenizer.pad_token_id, np.int64)
    attention_mask = np.zeros(shape, np.int64)
    pooling_weights = np.zeros(shape, np.float32)
    for row, model_input in enumerate(inputs):
        subword_ids[row, : len(model_input.subword_ids)] = model_input.subword_ids
        attention_mask[row, : len(model_input.subword_ids)] = 1
        pooling_weights[row, model_input.target] = 1 / (model_input.target.stop - model_input.target.start)
    device = encoder.model.device
    with torch.inference_mode():
        output = encoder.model(torch.from_numpy(subword_ids).to(device), torch.from_numpy(attention_mask).to(device))
    states = output.last_hidden_state.float().cpu().numpy()
    return np.asarray(np.einsum("rs,rsd->rd", pooling_weights, states))
