"""Batches of labeled pairs, and the pair network's loss on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem.discourse.common.classifier import Weights
from compsem.discourse.common.optimization import make_dropout, torch
from compsem.discourse.coreference.scoring.network import NetworkInputs, NullColumn, run_network
from compsem.discourse.coreference.training.documents import TrainingDocument
from compsem.discourse.coreference.training.loss import EXCLUDED_LOGIT, compute_cross_entropy
from compsem.numerics.arrays import IndexArray

FEATURE_DROPOUT = 0.25
_DROPOUT = 0.2
_LOSS_DIVISOR = 200  # a constant, so that every anaphor has the same weight in batches of any size


class Segment(NamedTuple):
    """The labeled pairs of consecutive anaphors in one document. Batches are shuffled in these units."""

    document: TrainingDocument
    feature_ids: IndexArray  # of all the document's mentions
    rows: IndexArray  # indices into `document.pairs`


class PairLabels(NamedTuple):
    """Tensors with an entry for each pair of a batch.

    Attributes:
        logits: A teacher's log odds; or 0 for an annotated link, and `EXCLUDED_LOGIT` for any other pair.
        is_annotated: Whether the logit comes from an annotation.
        null_columns: The `NullColumn` of the anaphor.
    """

    logits: Any
    is_annotated: Any
    null_columns: Any


def _get_labels(document: TrainingDocument, rows: IndexArray) -> PairLabels:
    pairs = document.pairs.select(rows)
    if document.teacher_scores is None:
        is_coreferent = document.gold.are_coreferent(pairs.anaphors, pairs.antecedents)
        logits = np.where(is_coreferent, 0, EXCLUDED_LOGIT).astype(np.float32)
    else:
        logits = document.teacher_scores[rows]
    null_column = NullColumn.FULL_ANNOTATION if document.coverage.is_full else NullColumn.PARTIAL_ANNOTATION
    return PairLabels(
        logits,
        is_annotated=np.full(len(rows), document.teacher_scores is None),
        null_columns=np.full(len(rows), null_column, np.int64),
    )


def _concatenate_fields(records: Sequence[tuple[Any, ...]], device: Any) -> list[Any]:
    fields = []
    for arrays in zip(*records, strict=True):
        fields.append(None if arrays[0] is None else torch.from_numpy(np.concatenate(arrays)).to(device))
    return fields


def collate_segments(segments: Sequence[Segment], device: Any = "cpu") -> tuple[NetworkInputs, PairLabels]:
    """Return the inputs and labels of `segments`, in order, as tensors on `device`."""
    segment_inputs = []
    mention_count = 0
    for document, feature_ids, rows in segments:
        inputs = document.build_inputs(feature_ids, rows)
        segment_inputs.append(
            inputs._replace(anaphors=inputs.anaphors + mention_count, antecedents=inputs.antecedents + mention_count)
        )
        mention_count += len(inputs.feature_ids)
    labels = [_get_labels(segment.document, segment.rows) for segment in segments]
    return NetworkInputs(*_concatenate_fields(segment_inputs, device)), PairLabels(*_concatenate_fields(labels, device))


def compute_pair_loss(weights: Weights, inputs: NetworkInputs, labels: PairLabels) -> Any:
    """Run the network with dropout, and compute the loss of each anaphor's ranking of its candidates and of none.

    Args:
        weights: The parameters of a pair network.
        inputs: A batch of pairs.
        labels: Their labels.

    Returns:
        A scalar tensor.
    """
    is_dropped = torch.rand(inputs.feature_ids.shape, device=inputs.feature_ids.device) < FEATURE_DROPOUT
    inputs = inputs._replace(feature_ids=inputs.feature_ids.masked_fill(is_dropped, 0))
    pair_scores, null_scores = run_network(weights, inputs, make_dropout(_DROPOUT))
    log_odds = pair_scores - null_scores[inputs.anaphors, labels.null_columns]

    anaphors, pair_groups = inputs.anaphors.unique(return_inverse=True)
    group_count = len(anaphors)
    zeros = log_odds.new_zeros(group_count)
    is_link = labels.is_annotated & (labels.logits == 0)
    has_antecedent = zeros.index_add(0, pair_groups, is_link.float()) > 0
    # Among several annotated antecedents, the network's own scores decide, which maximizes their marginal likelihood.
    pair_targets = labels.logits + labels.is_annotated * log_odds.detach()

    scores = torch.cat([log_odds, zeros])
    targets = torch.cat([pair_targets, has_antecedent * EXCLUDED_LOGIT])
    groups = torch.cat([pair_groups, torch.arange(group_count, device=zeros.device)])
    return compute_cross_entropy(scores, targets, groups, group_count) / _LOSS_DIVISOR
