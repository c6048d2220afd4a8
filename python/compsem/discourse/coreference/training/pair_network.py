"""Training of the network that scores pairs of mentions."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from compsem.discourse.common.classifier import Weights
from compsem.discourse.common.component import ModelComponent, select_frequent_features
from compsem.discourse.common.optimization import WeightSpec, run_adamw
from compsem.discourse.coreference.scoring.mention_features import CONTEXT_WORD_PREFIX
from compsem.discourse.coreference.scoring.network import NullColumn, get_input_width
from compsem.discourse.coreference.training.documents import REPEAT_COUNTS, TrainingDocument
from compsem.discourse.coreference.training.pair_batches import (
    FEATURE_DROPOUT,
    Segment,
    collate_segments,
    compute_pair_loss,
)
from compsem.encoders import Encoder
from compsem.errors import DataError
from compsem.numerics.arrays import IndexArray

_EMBEDDING_SIZE = 48
_HIDDEN_SIZE = 96
_MIN_FEATURE_COUNT = 20
_BATCH_PAIR_COUNT = 4000
_SEGMENT_PAIR_COUNT = 500
_MIN_STEP_COUNT = 50
_LEARNING_RATE = 0.004
_WEIGHT_DECAY = 0.3


def _create_weight_specs(feature_count: int, encoder: Encoder | None) -> dict[str, WeightSpec]:
    """Return the weights under their saved names. Their order determines the random initialization."""
    input_width = get_input_width(None if encoder is None else 2 * encoder.head_count)
    projection = WeightSpec((_EMBEDDING_SIZE, _HIDDEN_SIZE), 0.08)
    specs = {
        "words": WeightSpec((feature_count, _EMBEDDING_SIZE), 0.05),
        "pair": WeightSpec((input_width, _HIDDEN_SIZE), 0.05),
        "anaphor": projection,
        "antecedent": projection,
        "product": projection,
        "alone": projection,
        "bias": WeightSpec((_HIDDEN_SIZE,), 0),
        "alone_bias": WeightSpec((_HIDDEN_SIZE,), 0),
        "alone_out": WeightSpec((_HIDDEN_SIZE, len(NullColumn)), 0.05),
        "second": WeightSpec((_HIDDEN_SIZE, _EMBEDDING_SIZE), 0.1),
        "second_bias": WeightSpec((_EMBEDDING_SIZE,), 0),
        "out": WeightSpec((_EMBEDDING_SIZE,), 0.1),
    }
    if encoder is not None:
        specs["states"] = WeightSpec((encoder.hidden_size, _EMBEDDING_SIZE), 0.02)
        specs["cosine"] = WeightSpec((_HIDDEN_SIZE,), 0.1)
    return specs


def _split_labeled_rows(document: TrainingDocument) -> list[IndexArray]:
    """Split the labeled pairs into runs of similar size, without separating the pairs of one anaphor."""
    rows = document.find_labeled_rows()
    anaphors = document.pairs.anaphors[rows]
    split_points = anaphors.searchsorted(anaphors[_SEGMENT_PAIR_COUNT::_SEGMENT_PAIR_COUNT])
    return [run for run in np.split(rows, split_points) if len(run)]


def encode_mention_features(documents: Sequence[TrainingDocument], network: ModelComponent) -> list[IndexArray]:
    """Return the feature indices of each document's mentions in `network`, padded to one width."""
    max_feature_count = max(len(features) for document in documents for features in document.mention_features)
    document_ids = [network.encode_features(document.mention_features) for document in documents]
    return [np.pad(ids, ((0, 0), (0, max_feature_count - ids.shape[1]))) for ids in document_ids]


def _create_segments(documents: Sequence[TrainingDocument], network: ModelComponent) -> list[Segment]:
    """Return the segments of one epoch."""
    segments: list[Segment] = []
    for document, feature_ids in zip(documents, encode_mention_features(documents, network), strict=True):
        document_segments = [Segment(document, feature_ids, rows) for rows in _split_labeled_rows(document)]
        for _ in range(REPEAT_COUNTS[document.coverage]):
            segments += document_segments
    return segments


def fit_pair_network(
    documents: Sequence[TrainingDocument], encoder: Encoder | None, epochs: int, seed: int
) -> ModelComponent:
    """Train one pair network.

    Args:
        documents: The training data.
        encoder: The encoder that computed the documents' `encoder_features`, or `None`.
        epochs: Number of passes over the data.
        seed: Random seed.

    Returns:
        The network.

    Raises:
        DataError: If no annotated mention has a candidate antecedent.
    """
    pair_count = sum(len(document.find_labeled_rows()) for document in documents)
    if not pair_count:
        raise DataError("No annotated mention has a candidate, so there is nothing to learn. Add more documents.")
    feature_rows = (features for document in documents for features in document.mention_features)
    features = select_frequent_features(feature_rows, _MIN_FEATURE_COUNT)
    if encoder is not None:
        features = [feature for feature in features if not feature.startswith(CONTEXT_WORD_PREFIX)]
    network = ModelComponent(features, {}, pair_count=pair_count)
    segments = _create_segments(documents, network)
    epoch_pair_count = sum(len(segment.rows) for segment in segments)
    batch_count = math.ceil(epoch_pair_count / _BATCH_PAIR_COUNT)
    rng = np.random.default_rng(seed)

    def iter_losses(weights: Weights) -> Iterator[Any]:
        while True:
            for indices in np.array_split(rng.permutation(len(segments)), batch_count):
                inputs, labels = collate_segments([segments[index] for index in indices])
                yield compute_pair_loss(weights, inputs, labels)

    weights = run_adamw(
        _create_weight_specs(len(network.features), encoder),
        iter_losses,
        step_count=max(epochs * epoch_pair_count // _BATCH_PAIR_COUNT, _MIN_STEP_COUNT),
        learning_rate=_LEARNING_RATE,
        weight_decay=_WEIGHT_DECAY,
        seed=seed,
        label="Learning pairs",
    )
    # Inference drops no features, so the embeddings are scaled to keep the expectation of their sum.
    weights["words"] *= 1 - FEATURE_DROPOUT
    return dataclasses.replace(network, weights=weights)
