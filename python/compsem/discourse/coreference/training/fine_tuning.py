"""Joint training of an encoder's adapters and the pair networks.

The layers below the adapters ran once, when the documents were prepared. A step runs the top layers on a few windows.
An antecedent outside the window keeps the state that it last had.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.classifier import Weights
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.optimization import WeightSpec, run_adamw, torch
from compsem.discourse.coreference.scoring.attention import MentionWindow, compute_pair_attention
from compsem.discourse.coreference.scoring.network import ONE_HOT_WIDTH, NetworkInputs, standardize_attention
from compsem.discourse.coreference.training.documents import Coverage, TrainingDocument
from compsem.discourse.coreference.training.loss import EXCLUDED_LOGIT
from compsem.discourse.coreference.training.pair_batches import (
    FEATURE_DROPOUT,
    Segment,
    collate_segments,
    compute_pair_loss,
)
from compsem.discourse.coreference.training.pair_network import encode_mention_features
from compsem.encoders import Encoder
from compsem.encoders.adapters import attach_adapters, copy_encoder, get_top_layers, list_linear_maps, run_layers
from compsem.encoders.encoder import pool_word_states
from compsem.numerics.arrays import Float32Array

_ADAPTER_RANK = 24
_LEARNING_RATE = 0.0006
_WEIGHT_DECAY = 0.1
# The whole update overfits a hundred documents, so only part of it is kept (Wortsman et al. 2022).
_UPDATE_FRACTION = 0.6
_PACK_SUBWORD_COUNT = 448
_REPEAT_COUNTS = {Coverage.FULL: 2, Coverage.NOISY: 1, Coverage.PARTIAL: 1, Coverage.SINGLE_PRONOUN: 1}
_SINGLE_PRONOUN_WEIGHT = 4  # its gradient would otherwise vanish beside that of a hundred anaphors
_ADAPTER_PREFIX = "adapters/"


class FineTuned(NamedTuple):
    """The `adapters` of an encoder, and the `networks` that were trained with them."""

    adapters: ModelComponent
    networks: list[ModelComponent]


class _Example(NamedTuple):
    """A `window`, the `states` that enter its adapted layers, and the `segment` of its labeled pairs."""

    window: MentionWindow
    states: NDArray[np.float16]
    segment: Segment


def _create_examples(documents: Sequence[TrainingDocument], network: ModelComponent) -> list[_Example]:
    examples = []
    for document, feature_ids in zip(documents, encode_mention_features(documents, network), strict=True):
        assert document.encoder_features is not None
        labeled_rows = document.find_labeled_rows()
        anaphors = document.pairs.anaphors[labeled_rows]
        for window, states in document.encoder_features.adapter_inputs:
            rows = labeled_rows[np.isin(anaphors, window.mentions)]
            if len(rows):
                examples.append(_Example(window, states, Segment(document, feature_ids, rows)))
    return examples


def _pack_examples(examples: Sequence[_Example], rng: np.random.Generator) -> list[list[_Example]]:
    """Return the steps of one epoch. Short windows with the same coverage share a sequence."""
    packs: list[list[_Example]] = []
    for coverage, repeat_count in _REPEAT_COUNTS.items():
        selected = [example for example in examples if example.segment.document.coverage is coverage]
        open_pack: list[_Example] = []
        for index in itertools.chain.from_iterable(rng.permutation(len(selected)) for _ in range(repeat_count)):
            example = selected[index]
            if 2 * len(example.states) > _PACK_SUBWORD_COUNT:
                packs.append([example])
                continue
            if not open_pack or sum(len(entry.states) for entry in [*open_pack, example]) > _PACK_SUBWORD_COUNT:
                open_pack = []
                packs.append(open_pack)
            open_pack.append(example)
    return [packs[index] for index in rng.permutation(len(packs))]


def _replace_encoder_features(
    inputs: NetworkInputs, example: _Example, states: Any, layer_attention: list[Any]
) -> tuple[Any, Any]:
    """Return one example's head states and pair vectors, with the output of the adapted layers written into them."""
    window, _, (document, _, rows) = example
    assert document.encoder_features is not None
    head_states = pool_word_states(states, window.window, document.table.columns.head[window.mentions])
    document.encoder_features.head_states[window.mentions] = head_states.detach().cpu().numpy()
    mention_indices, _, _ = document.pairs.select(rows).index_mentions()
    _, input_rows, window_rows = np.intersect1d(mention_indices, window.mentions, return_indices=True)
    input_states = inputs.head_states.clone()
    input_states[input_rows] = head_states[window_rows]

    pair_vectors = inputs.pair_vectors.clone()
    _, input_rows, window_rows = np.intersect1d(rows, window.rows, return_indices=True)
    if len(input_rows):
        attention = standardize_attention(compute_pair_attention(window, layer_attention)[window_rows])
        # In each direction, the heads of the adapted layers come last.
        attention_columns = pair_vectors[:, ONE_HOT_WIDTH:-1].unflatten(1, (2, -1))
        attention_columns[input_rows, :, -attention.shape[2] :] = attention
    return input_states, pair_vectors


def _compute_pack_loss(pack: list[_Example], layers: list[Any], network_weights: list[Weights]) -> Any:
    parameter = next(layers[0].parameters())
    lengths = [len(example.states) for example in pack]
    states = torch.from_numpy(np.concatenate([example.states for example in pack])).to(parameter)
    owners = torch.repeat_interleave(torch.tensor(lengths))
    attention_bias = ((owners[:, None] != owners) * EXCLUDED_LOGIT).to(parameter)
    states, layer_attention = run_layers(layers, states, attention_bias)

    head_states = []
    pair_vectors = []
    bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    for example, (start, stop) in zip(pack, bounds, strict=True):
        cached_inputs, _ = collate_segments([example.segment], parameter.device)
        attention = [weights[:, start:stop, start:stop] for weights in layer_attention]
        example_states, example_vectors = _replace_encoder_features(
            cached_inputs, example, states[start:stop], attention
        )
        head_states.append(example_states)
        pair_vectors.append(example_vectors)
    inputs, labels = collate_segments([example.segment for example in pack], parameter.device)
    inputs = inputs._replace(head_states=torch.cat(head_states), pair_vectors=torch.cat(pair_vectors))
    loss = sum(compute_pair_loss(weights, inputs, labels) for weights in network_weights)
    is_single_pronoun = pack[0].segment.document.coverage is Coverage.SINGLE_PRONOUN
    return _SINGLE_PRONOUN_WEIGHT * loss if is_single_pronoun else loss


def _select_weights(weights: Weights, prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}


def _interpolate_network(network: ModelComponent, trained_weights: dict[str, Float32Array]) -> ModelComponent:
    trained_weights["words"] *= 1 - FEATURE_DROPOUT
    weights = {
        name: weight + _UPDATE_FRACTION * (trained_weights[name] - weight) for name, weight in network.weights.items()
    }
    return dataclasses.replace(network, weights=weights)


def fine_tune_encoder(
    documents: Sequence[TrainingDocument],
    encoder: Encoder,
    layer_count: int,
    networks: Sequence[ModelComponent],
    seed: int,
) -> FineTuned:
    """Train adapters on the top layers of an encoder, together with pair networks.

    Args:
        documents: The training data, with `adapter_inputs`. Their `head_states` are overwritten.
        encoder: The encoder that computed their features. It is not changed.
        layer_count: Number of layers to adapt.
        networks: Pair networks that were trained on the frozen encoder's features.
        seed: Random seed.

    Returns:
        The adapters and the updated networks.
    """
    encoder = copy_encoder(encoder)
    layers = list(get_top_layers(encoder, layer_count).values())
    linear_maps = list_linear_maps(encoder, layer_count)
    specs: dict[str, WeightSpec | Float32Array] = {}
    for name, module in linear_maps.items():
        down_std = module.in_features**-0.5
        specs[f"{_ADAPTER_PREFIX}{name}.down"] = WeightSpec((module.in_features, _ADAPTER_RANK), down_std)
        specs[f"{_ADAPTER_PREFIX}{name}.up"] = WeightSpec((_ADAPTER_RANK, module.out_features), 0)
    prefixes = [f"{index}/" for index in range(len(networks))]
    for prefix, network in zip(prefixes, networks, strict=True):
        specs |= {prefix + name: weight for name, weight in network.weights.items()}
        specs[f"{prefix}words"] = network.weights["words"] / (1 - FEATURE_DROPOUT)
    packs = _pack_examples(_create_examples(documents, networks[0]), np.random.default_rng(seed))

    def iter_losses(weights: Weights) -> Iterator[Any]:
        network_weights: list[Weights] = [_select_weights(weights, prefix) for prefix in prefixes]
        with attach_adapters(linear_maps, _select_weights(weights, _ADAPTER_PREFIX)):
            for pack in packs:
                yield _compute_pack_loss(pack, layers, network_weights)

    weights = run_adamw(
        specs,
        iter_losses,
        step_count=len(packs),
        learning_rate=_LEARNING_RATE,
        weight_decay=_WEIGHT_DECAY,
        seed=seed,
        label="Fine-tuning the encoder",
        device=encoder.model.device,
    )
    adapter_weights = _select_weights(weights, _ADAPTER_PREFIX)
    for name in linear_maps:
        adapter_weights[f"{name}.up"] *= _UPDATE_FRACTION
    updated_networks = [
        _interpolate_network(network, _select_weights(weights, prefix))
        for prefix, network in zip(prefixes, networks, strict=True)
    ]
    return FineTuned(ModelComponent([], adapter_weights), updated_networks)
