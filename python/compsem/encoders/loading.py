"""Loading an encoder from the Hugging Face Hub or a directory, and verifying it.

transformers accepts incomplete checkpoints: it makes up a tokenizer of special tokens when the files are absent, and
initializes missing weights at random. Either would give wrong answers without an error.
"""

import functools
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compsem.encoders.encoder import Encoder
from compsem.encoders.fingerprint import ROBERTA_BASE, compute_fingerprint, get_known_fingerprint
from compsem.encoders.spec import EncoderSpec, anonymize_directory
from compsem.errors import DataError, MissingExtraError, StrPath, UsageError
from compsem.runtime.validation import import_optional

MIN_VOCABULARY_FRACTION = 0.5  # of the embedding rows; some models pad their embedding matrix

_logger = logging.getLogger("compsem")


class _CheckpointError(Exception):
    """A checkpoint is unreadable or incomplete. The message gives the cause."""


def load_encoder(source: StrPath, layer_count: int | None, device: str = "auto") -> Encoder:
    """Load and verify an encoder. The two most recently used stay in memory.

    Args:
        source: Name on the Hugging Face Hub, or a directory. Only files that are not cached are downloaded.
        layer_count: Number of layers to keep, counted from the input. `None` keeps all.
        device: A PyTorch device, or `"auto"`.

    Returns:
        The encoder.

    Raises:
        MissingExtraError: If PyTorch or transformers is not installed, or the checkpoint is absent or incomplete.
        DataError: If the checkpoint has fewer than `layer_count` layers.
        UsageError: If `device` is not available.
    """
    source = os.fspath(source)
    directory = os.path.abspath(source) if os.path.isdir(source) else None
    return _load_encoder_cached(source, directory, layer_count, device)


def load_matching_encoder(spec: EncoderSpec, source: StrPath | None = None, device: str = "auto") -> Encoder:
    """Load the encoder that a model was trained with, and verify its shape and fingerprint.

    Args:
        spec: The model's description of its encoder.
        source: Name or directory of a copy. By default the encoder is loaded by `spec.name`.
        device: A PyTorch device, or `"auto"`.

    Returns:
        The encoder.

    Raises:
        DataError: If `source` is a different encoder.
        UsageError: If the model was trained with a local directory that is not found, and `source` is `None`.
        MissingExtraError: As for `load_encoder`.
    """
    default_source = spec.directory or spec.name
    if source is None and spec.is_local and not os.path.isdir(default_source):
        raise UsageError(
            f"This model was trained with the encoder in a local directory, {spec.name!r}. "
            "Pass the path of that directory as encoder (--encoder)."
        )
    source = default_source if source is None else os.fspath(source)
    encoder = load_encoder(source, spec.layer_count, device)
    expected_fingerprint = spec.fingerprint or get_known_fingerprint(spec.name, spec.layer_count)
    if (encoder.head_count, encoder.hidden_size) != (spec.head_count, spec.hidden_size):
        difference = (
            f"it has {encoder.head_count} attention heads and {encoder.hidden_size} dimensions, "
            f"expected {spec.head_count} and {spec.hidden_size}"
        )
    elif expected_fingerprint not in (None, encoder.spec.fingerprint):
        difference = (
            f"its tokenizer and weights have the fingerprint {encoder.spec.fingerprint}, "
            f"expected {expected_fingerprint}"
        )
    else:
        if expected_fingerprint is None and source != default_source:
            _logger.warning(
                f"This model saved no fingerprint of its encoder, {spec.name}, so only the shape of {source} "
                "was verified. Train the model again to save one."
            )
        return encoder
    raise DataError(
        f"This model was trained with {spec.name}, and {source} is another encoder: {difference}. "
        f"Pass a directory with an unmodified copy of {spec.name} as encoder (--encoder)."
    )


@functools.lru_cache(2)
def _load_encoder_cached(source: str, directory: str | None, layer_count: int | None, device: str) -> Encoder:
    torch = import_optional("torch", "encoder", "A transformer encoder")
    transformers = import_optional("transformers", "encoder", "A transformer encoder")
    from compsem.runtime.devices import select_device

    torch_device = select_device(device)
    try:
        with _silence_transformers(transformers):
            try:
                tokenizer, model = _read_checkpoint(transformers, source, layer_count, local_files_only=True)
            except _CheckpointError:
                if directory is not None:
                    raise
                tokenizer, model = _read_checkpoint(transformers, source, layer_count, local_files_only=False)
    except _CheckpointError as error:
        remedy = "Connect to huggingface.co once, or pass" if directory is None else "Pass"
        raise MissingExtraError(
            f"The encoder {source!r} cannot be loaded: {error}. {remedy} a directory with its config.json, "
            "model.safetensors and tokenizer files as encoder (--encoder)."
        ) from None
    spec = _describe_encoder(source, directory, tokenizer, model)
    # Without hardware support, bfloat16 is far slower than float32.
    supports_bfloat16 = torch_device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    model = model.to(torch_device, torch.bfloat16 if supports_bfloat16 else torch.float32)
    return Encoder(spec, tokenizer, model.eval().requires_grad_(False))


def _describe_encoder(source: str, directory: str | None, tokenizer: Any, model: Any) -> EncoderSpec:
    layer_count = model.config.num_hidden_layers
    fingerprint = compute_fingerprint(tokenizer, model)
    name = source
    is_local = False
    if directory is not None:
        # A model that was trained on a copy of a published encoder can load it by name on any machine.
        is_local = fingerprint != get_known_fingerprint(ROBERTA_BASE, layer_count)
        name = anonymize_directory(source) if is_local else ROBERTA_BASE
    head_count = layer_count * model.config.num_attention_heads
    return EncoderSpec(name, layer_count, head_count, model.config.hidden_size, fingerprint, is_local, directory)


@contextmanager
def _silence_transformers(transformers: Any) -> Iterator[None]:
    """Hide the load report and the "Loading weights" bar. Download bars belong to huggingface_hub, and stay."""

    def create_hidden_bar(factory: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return factory(*args, **kwargs | {"disable": True})

    previous_verbosity = transformers.logging.get_verbosity()
    previous_hook = transformers.logging.set_tqdm_hook(create_hidden_bar)
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(previous_verbosity)
        transformers.logging.set_tqdm_hook(previous_hook)


def _read_checkpoint(
    transformers: Any, source: str, layer_count: int | None, *, local_files_only: bool
) -> tuple[Any, Any]:
    """Return the verified tokenizer, and the model in float32 on the CPU."""

    def read_pretrained(auto_class: Any, **options: Any) -> Any:
        try:
            return auto_class.from_pretrained(
                source, local_files_only=local_files_only, trust_remote_code=False, **options
            )
        except Exception as error:  # tokenizers and safetensors raise no narrower class for a damaged file
            raise _CheckpointError(str(error).strip().partition("\n")[0][:200].rstrip(".")) from None

    config = read_pretrained(transformers.AutoConfig)
    available_layer_count = getattr(config, "num_hidden_layers", 0)
    layer_count = layer_count or max(available_layer_count, 1)
    if available_layer_count < layer_count:
        raise DataError(
            f"The encoder {source!r} has {available_layer_count} layers, and {layer_count} are required. "
            "Pass the encoder that the model was trained with or, in training, reduce layers (--layers)."
        )
    tokenizer = read_pretrained(transformers.AutoTokenizer)
    _check_tokenizer(tokenizer, getattr(config, "vocab_size", 0))
    model, loading_info = read_pretrained(
        transformers.AutoModel,
        num_hidden_layers=layer_count,
        attn_implementation="eager",  # the fused implementations return no attention weights
        dtype="float32",
        use_safetensors=True,
        output_loading_info=True,
    )
    # The pooler is unused, and checkpoints of masked language models have no weights for it.
    if hasattr(model, "pooler"):
        model.pooler = None
    missing_keys = sorted(key for key in loading_info["missing_keys"] if not key.startswith("pooler."))
    if missing_keys:
        raise _CheckpointError(f"its checkpoint lacks {len(missing_keys)} weight tensors, such as {missing_keys[0]}")
    return tokenizer, model


def _check_tokenizer(tokenizer: Any, embedding_count: int) -> None:
    if not MIN_VOCABULARY_FRACTION * embedding_count <= len(tokenizer) <= embedding_count:
        raise _CheckpointError(
            f"its tokenizer has {len(tokenizer):,} tokens and its model {embedding_count:,}, "
            "so the tokenizer files are missing or belong to another model"
        )
    for token_name in ("cls_token", "sep_token", "pad_token"):
        if getattr(tokenizer, token_name) is None:
            raise _CheckpointError(f"its tokenizer has no {token_name}, which a BERT-style encoder has")
