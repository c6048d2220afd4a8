"""The network that scores each candidate antecedent, and the absence of an antecedent.

The forward pass uses only operations that NumPy and PyTorch share, so inference needs no PyTorch.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.classifier import Weights, identity, sum_embeddings
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.attention import EncoderFeatures
from compsem.discourse.coreference.scoring.mention_features import extract_mention_features
from compsem.discourse.coreference.scoring.pair_features import FEATURE_SIZES, compute_pair_features
from compsem.discourse.coreference.scoring.pairs import MentionPairs, PairChunk, ScoredChunk
from compsem.numerics.arrays import Float32Array, IndexArray

ONE_HOT_WIDTH = sum(FEATURE_SIZES.values())
_ONE_HOT_OFFSETS = np.cumsum([0, *FEATURE_SIZES.values()])[:-1]
# These standardize the quantized attention.
_ATTENTION_MEAN = np.float32(110)
_ATTENTION_STD = np.float32(48)
_STATE_DIVISOR = 4
_COSINE_SCALE = 5
_MIN_SQUARED_NORM = 1e-6


class NullColumn(IntEnum):
    """The columns of the no-antecedent score. Its prior depends on whether all entities were annotated."""

    FULL_ANNOTATION = 0
    PARTIAL_ANNOTATION = 1


class NetworkInputs(NamedTuple):
    """A batch of pairs, as arrays in inference and as tensors in training.

    Attributes:
        feature_ids: Mention features of shape `(mention_count, max_feature_count)`.
        head_states: Encoder states of shape `(mention_count, hidden_size)`, or `None` without an encoder.
        anaphors: The mention row of each pair's anaphor, of shape `(pair_count,)`.
        antecedents: The mention row of each pair's antecedent, of shape `(pair_count,)`.
        pair_vectors: Pair features of shape `(pair_count, input_width)`.
    """

    feature_ids: Any
    head_states: Any
    anaphors: Any
    antecedents: Any
    pair_vectors: Any


def get_input_width(attention_width: int | None) -> int:
    """Return the width of a pair vector with `attention_width` attention values, or with `None` for no encoder."""
    return ONE_HOT_WIDTH if attention_width is None else ONE_HOT_WIDTH + attention_width + 1


def standardize_attention(attention: Any) -> Any:
    """Map an array or tensor of attention, scaled from 1 to 255, to a mean of about 0 and a spread of about 1."""
    return (attention - _ATTENTION_MEAN) / _ATTENTION_STD


def _build_pair_vectors(pair_features: NDArray[np.uint8], attention: NDArray[np.uint8] | None) -> Float32Array:
    """Concatenate the one-hot features, any standardized attention, and a flag for the presence of attention."""
    pair_count = len(pair_features)
    width = get_input_width(None if attention is None else attention.shape[1])
    vectors = np.zeros((pair_count, width), np.float32)
    vectors[np.arange(pair_count)[:, None], pair_features + _ONE_HOT_OFFSETS] = 1
    if attention is not None:
        has_attention = attention[:, 0] > 0
        np.multiply(standardize_attention(attention), has_attention[:, None], out=vectors[:, ONE_HOT_WIDTH:-1])
        vectors[:, -1] = has_attention
    return vectors


def build_network_inputs(
    feature_ids: IndexArray,
    pairs: MentionPairs,
    pair_features: NDArray[np.uint8],
    encoder_features: EncoderFeatures | None,
) -> NetworkInputs:
    """Gather the network's inputs for some pairs of one document.

    Args:
        feature_ids: The features of all its mentions, of shape `(mention_count, max_feature_count)`.
        pairs: The pairs to score.
        pair_features: Their categorical features, of shape `(len(pairs), len(FEATURE_SIZES))`.
        encoder_features: The attention of exactly these pairs and the states of all mentions, or `None`.

    Returns:
        NumPy inputs that contain only the mentions in `pairs`.
    """
    mention_indices, anaphors, antecedents = pairs.index_mentions()
    head_states = None
    attention = None
    if encoder_features is not None:
        head_states = encoder_features.head_states[mention_indices].astype(np.float32)
        attention = encoder_features.attention
    pair_vectors = _build_pair_vectors(pair_features, attention)
    return NetworkInputs(feature_ids[mention_indices], head_states, anaphors, antecedents, pair_vectors)


def _compute_cosines(inputs: NetworkInputs) -> Any:
    """Return the cosine of the head states of each pair."""
    norms = ((inputs.head_states**2).sum(1) + _MIN_SQUARED_NORM) ** 0.5
    unit_states = inputs.head_states / norms[:, None]
    return _COSINE_SCALE * (unit_states @ unit_states.T)[inputs.anaphors, inputs.antecedents]


def run_network(weights: Weights, inputs: NetworkInputs, dropout: Callable[[Any], Any] = identity) -> tuple[Any, Any]:
    """Run the forward pass.

    Args:
        weights: The parameters, under their saved names.
        inputs: A batch of pairs.
        dropout: Applied to the encoder states and the mention embeddings in training.

    Returns:
        Pair scores of shape `(pair_count,)`, and no-antecedent scores of shape `(mention_count, len(NullColumn))`.
    """
    embeddings = sum_embeddings(weights["words"], inputs.feature_ids)
    if "states" in weights:
        embeddings = embeddings + dropout(inputs.head_states) @ weights["states"] / _STATE_DIVISOR
    embeddings = dropout(embeddings)

    hidden = (embeddings @ weights["anaphor"] + weights["bias"])[inputs.anaphors]
    hidden = hidden + (embeddings @ weights["antecedent"])[inputs.antecedents]
    hidden = hidden + inputs.pair_vectors @ weights["pair"]
    hidden = hidden + (embeddings[inputs.anaphors] * embeddings[inputs.antecedents]) @ weights["product"]
    if "cosine" in weights:
        hidden = hidden + _compute_cosines(inputs)[:, None] * weights["cosine"]
    hidden = hidden.clip(0) @ weights["second"] + weights["second_bias"]
    pair_scores = hidden.clip(0) @ weights["out"]

    null_hidden = embeddings @ weights["alone"] + weights["alone_bias"]
    null_scores = null_hidden.clip(0) @ weights["alone_out"]
    return pair_scores, null_scores


def compute_log_odds(
    network: ModelComponent, inputs: NetworkInputs, null_column: NullColumn = NullColumn.FULL_ANNOTATION
) -> Float32Array:
    """Score pairs against their anaphors' having no antecedent.

    Args:
        network: A trained network.
        inputs: A batch of pairs, as arrays.
        null_column: The no-antecedent score to subtract.

    Returns:
        Log odds of shape `(pair_count,)`.
    """
    pair_scores, null_scores = run_network(network.weights, inputs)
    log_odds: Float32Array = pair_scores - null_scores[inputs.anaphors, null_column]
    return log_odds


def score_pairs(
    networks: Sequence[ModelComponent],
    table: MentionTable,
    chunks: Sequence[PairChunk],
    encoder_features: EncoderFeatures | None,
) -> list[ScoredChunk]:
    """Score the allowed pairs of a document with an ensemble.

    Args:
        networks: Networks that differ only in their training seed, and so have the same features.
        table: The document's mentions.
        chunks: The candidate pairs.
        encoder_features: The encoder's output for the allowed pairs of all `chunks`, or `None` without an encoder.

    Returns:
        Each chunk with the mean log odds of its allowed pairs.
    """
    feature_ids = networks[0].encode_features(extract_mention_features(table))
    scored_chunks = []
    first_row = 0
    for chunk in chunks:
        pairs = chunk.pairs.select_allowed()
        rows = slice(first_row, first_row + len(pairs))
        first_row = rows.stop
        chunk_features = encoder_features.select_pairs(rows) if encoder_features else None
        inputs = build_network_inputs(feature_ids, pairs, compute_pair_features(table, pairs), chunk_features)
        scores = np.mean([compute_log_odds(network, inputs) for network in networks], axis=0)
        scored_chunks.append(ScoredChunk(chunk.anaphor_range, chunk.pairs, scores))
    return scored_chunks
