"""Training of the network that corrects mention boundaries."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem.discourse.common.classifier import Weights
from compsem.discourse.common.component import ModelComponent, select_frequent_features
from compsem.discourse.common.optimization import WeightSpec, make_dropout, run_adamw, torch
from compsem.discourse.coreference.mentions.span_network import (
    FEATURE_ROW_COUNT,
    ROLE_COUNT,
    SpanCandidateBuilder,
    SpanInputs,
    extract_token_features,
    is_adjustable,
    score_boundaries,
)
from compsem.discourse.coreference.training.documents import Coverage, TrainingDocument
from compsem.discourse.coreference.training.loss import compute_marginal_loss

_HIDDEN_SIZE = 64
_MIN_FEATURE_COUNT = 10
_MIN_MENTION_COUNT = 2000  # with fewer, the parser's boundaries are better
_BATCH_MENTION_COUNT = 24
_EPOCHS = 8
_LEARNING_RATE = 0.003
_WEIGHT_DECAY = 0.2
_DROPOUT = 0.3


class _Batch(NamedTuple):
    inputs: SpanInputs
    groups: Any
    is_correct: Any


def _iter_batches(document: TrainingDocument, network: ModelComponent) -> Iterator[_Batch]:
    assert document.encoder_features is not None
    builder = SpanCandidateBuilder(document.table.tokens, document.encoder_features.token_states, network)
    mentions = document.table.mentions
    indices = [index for index in sorted(document.gold.token_ranges) if is_adjustable(mentions[index])]
    for start in range(0, len(indices), _BATCH_MENTION_COUNT):
        batch = indices[start : start + _BATCH_MENTION_COUNT]
        candidates = builder.build([mentions[index] for index in batch])
        gold_tokens = np.array([document.gold.token_ranges[index] for index in batch]) - [0, 1]
        is_correct = candidates.tokens == gold_tokens.ravel()[candidates.groups]
        inputs = SpanInputs(*map(torch.from_numpy, candidates.inputs))
        yield _Batch(inputs, torch.from_numpy(candidates.groups), torch.from_numpy(is_correct))


def fit_span_network(documents: Sequence[TrainingDocument], seed: int) -> ModelComponent | None:
    """Train the network of mention boundaries.

    Args:
        documents: The training data, of which the fully annotated documents with an encoder's states are used.
        seed: Random seed.

    Returns:
        The network, or `None` if there are too few annotated mentions.
    """
    documents = [entry for entry in documents if entry.coverage is Coverage.FULL and entry.encoder_features]
    if sum(len(document.gold.token_ranges) for document in documents) < _MIN_MENTION_COUNT:
        return None
    token_tables = [document.table.tokens for document in documents]
    feature_rows = (extract_token_features(tokens, token) for tokens in token_tables for token in range(len(tokens)))
    network = ModelComponent(select_frequent_features(feature_rows, _MIN_FEATURE_COUNT), {})
    batches = [batch for document in documents for batch in _iter_batches(document, network)]
    dropout = make_dropout(_DROPOUT)

    def iter_losses(weights: Weights) -> Iterator[Any]:
        while True:
            for index in torch.randperm(len(batches)):
                inputs, groups, is_correct = batches[index]
                scores = score_boundaries(weights, inputs, dropout)
                yield compute_marginal_loss(scores, groups, is_correct, 2 * _BATCH_MENTION_COUNT)

    width = ROLE_COUNT * _HIDDEN_SIZE
    specs = {
        "words": WeightSpec((len(network.features), width), 0.05),
        "states": WeightSpec((batches[0].inputs.token_states.shape[1], width), 0.02),
        "deep": WeightSpec((FEATURE_ROW_COUNT, _HIDDEN_SIZE), 0.1),
        "out": WeightSpec((_HIDDEN_SIZE,), 0.2),
    }
    weights = run_adamw(
        specs,
        iter_losses,
        step_count=_EPOCHS * len(batches),
        learning_rate=_LEARNING_RATE,
        weight_decay=_WEIGHT_DECAY,
        seed=seed,
        label="Learning mention spans",
    )
    return dataclasses.replace(network, weights=weights)
