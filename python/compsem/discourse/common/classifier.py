"""The classifier of the discourse models: a linear model over sparse features, plus an optional hidden layer.

Each formula is written once, in operations that NumPy and PyTorch share. Only training needs PyTorch.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.component import Features, ModelComponent
from compsem.numerics.arrays import Float32Array

DenseArray = NDArray[np.floating[Any]]  # encoder states
Weights = Mapping[str, Any]  # arrays, or tensors during training

BATCH_SIZE = 2048


def identity(values: Any) -> Any:
    """Return `values` unchanged. It replaces dropout outside training."""
    return values


def sum_embeddings(table: Any, feature_ids: Any) -> Any:
    """Sum the embeddings of each example's features.

    Args:
        table: Array or tensor of shape `(feature_count, dim)`, whose row 0 is zero.
        feature_ids: Row indices of shape `(example_count, width)`.

    Returns:
        The sums, of shape `(example_count, dim)`.
    """
    if isinstance(table, np.ndarray):
        return table[feature_ids].sum(1)
    from torch.nn.functional import embedding_bag

    return embedding_bag(feature_ids, table, mode="sum", padding_idx=0)


def compute_logits(weights: Weights, feature_ids: Any, dense: Any, dropout: Callable[[Any], Any] = identity) -> Any:
    """Compute class scores.

    Args:
        weights: `wide` and `bias`; with a hidden layer also `deep`, `hidden_bias`, `out` and optionally `dense`.
        feature_ids: Feature indices of shape `(example_count, width)`.
        dense: Encoder states of shape `(example_count, dim)`, if `weights` has `dense`.
        dropout: Applied to the dense inputs and to the hidden layer.

    Returns:
        Logits of shape `(example_count, class_count)`.
    """
    logits = sum_embeddings(weights["wide"], feature_ids) + weights["bias"]
    if "deep" not in weights:
        return logits
    hidden = sum_embeddings(weights["deep"], feature_ids) + weights["hidden_bias"]
    if "dense" in weights:
        hidden = hidden + dropout(dense) @ weights["dense"]
    return logits + dropout(hidden.clip(0)) @ weights["out"]


def softmax(logits: Float32Array) -> Float32Array:
    """Return the softmax of `logits` over the last axis."""
    exponentials: Float32Array = np.exp(logits - logits.max(axis=-1, keepdims=True))
    exponentials /= exponentials.sum(axis=-1, keepdims=True)
    return exponentials


def predict_probabilities(
    component: ModelComponent, feature_rows: Sequence[Features], dense: DenseArray | None = None
) -> Float32Array:
    """Compute class probabilities.

    Args:
        component: A trained classifier.
        feature_rows: The features of each example.
        dense: Encoder states of shape `(len(feature_rows), dim)`, if the classifier was trained with them.

    Returns:
        An array of shape `(len(feature_rows), class_count)`, with columns ordered as `component.classes`.
    """
    predictions = np.empty((len(feature_rows), len(component.weights["bias"])), np.float32)
    for start in range(0, len(feature_rows), BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        feature_ids = component.encode_features(feature_rows[batch])
        dense_batch = None if dense is None else dense[batch]
        predictions[batch] = softmax(compute_logits(component.weights, feature_ids, dense_batch))
    return predictions
