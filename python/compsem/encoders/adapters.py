"""Low-rank adapters (LoRA, Hu et al. 2022) on the linear maps of an encoder's top layers.

The adapter of the map `name` is two weights, `name.down` and `name.up`, and adds `inputs @ down @ up` to its output.
"""

import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from compsem.encoders.encoder import Encoder
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float32Array


def get_top_layers(encoder: Encoder, layer_count: int) -> dict[int, Any]:
    """Return the last `layer_count` layers by their indices.

    Raises:
        UsageError: If the encoder's layers are not laid out as BERT's.
    """
    layers = getattr(getattr(encoder.model, "encoder", None), "layer", ())
    if not layers or not hasattr(layers[0], "feed_forward_chunk"):
        raise UsageError(
            f"adapter_layers needs an encoder with the architecture of BERT or RoBERTa, and {encoder.spec.name} has "
            "another. Set adapter_layers to 0."
        )
    return {index: layers[index] for index in range(len(layers) - layer_count, len(layers))}


def list_linear_maps(encoder: Encoder, layer_count: int) -> dict[str, Any]:
    """Return the linear modules of the last `layer_count` layers, by names that start with the layer's index."""
    import torch

    return {
        f"{index}.{name}": module
        for index, layer in get_top_layers(encoder, layer_count).items()
        for name, module in layer.named_modules()
        if isinstance(module, torch.nn.Linear)
    }


def count_adapted_layers(weight_names: Iterable[str]) -> int:
    """Return the number of layers that have an adapter among `weight_names`."""
    return len({name.partition(".")[0] for name in weight_names})


def _add_adapter_output(down: Any, up: Any, _: Any, inputs: tuple[Any], output: Any) -> Any:
    return output + (inputs[0].float() @ down @ up).to(output.dtype)


@contextmanager
def attach_adapters(linear_maps: Mapping[str, Any], weights: Mapping[str, Any]) -> Iterator[None]:
    """Apply the trainable tensors in `weights` to the result of `list_linear_maps`, inside the block."""
    with ExitStack() as hooks:
        for name, module in linear_maps.items():
            hook = partial(_add_adapter_output, weights[f"{name}.down"], weights[f"{name}.up"])
            hooks.enter_context(module.register_forward_hook(hook))
        yield


def run_layers(layers: Iterable[Any], states: Any, attention_bias: Any) -> tuple[Any, list[Any]]:
    """Run some layers of an encoder, with gradients.

    Args:
        layers: Consecutive layers from `get_top_layers`.
        states: Their input, of shape `(subword, hidden_size)`.
        attention_bias: Added to the attention logits, of shape `(subword, subword)`.

    Returns:
        The output states, and each layer's attention weights of shape `(head, subword, subword)`.
    """
    states = states[None]
    layer_attention = []
    for layer in layers:
        attended, attention = layer.attention(states, attention_bias[None, None])
        states = layer.feed_forward_chunk(attended)
        layer_attention.append(attention[0])
    return states[0], layer_attention


def copy_encoder(encoder: Encoder) -> Encoder:
    """Return an encoder with its own modules, so that `encoder` can still be used. The two share their parameters."""
    shared_parameters = {id(parameter): parameter for parameter in encoder.model.parameters()}
    return dataclasses.replace(encoder, model=copy.deepcopy(encoder.model, shared_parameters))


def merge_adapters(encoder: Encoder, weights: Mapping[str, Float32Array]) -> Encoder:
    """Add adapters to the weights of an encoder, after which they cost no time.

    Args:
        encoder: The encoder that the adapters were trained on. It is not changed.
        weights: The adapters' weights.

    Returns:
        The fine-tuned encoder.

    Raises:
        DataError: If an adapter is missing or has another shape than its linear map.
    """
    import torch

    adapted = copy_encoder(encoder)
    for name, module in list_linear_maps(adapted, count_adapted_layers(weights)).items():
        try:
            update = torch.from_numpy(weights[f"{name}.down"]) @ torch.from_numpy(weights[f"{name}.up"])
            weight = module.weight.float() + update.T.to(module.weight.device)
        except (KeyError, RuntimeError):
            raise DataError(f"The model's adapter {name} does not fit its encoder. Train the model again.") from None
        module.weight = torch.nn.Parameter(weight.to(module.weight.dtype), requires_grad=False)
    return adapted
