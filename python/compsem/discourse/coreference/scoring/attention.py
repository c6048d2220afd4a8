"""A transformer's attention between the mentions of each pair, and its states."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.encoder import tokenize_document
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.gender_masking import swap_pronoun_genders
from compsem.discourse.coreference.scoring.pairs import MentionPairs
from compsem.encoders import Encoder
from compsem.encoders.encoder import WindowOutput, pool_word_states
from compsem.encoders.windows import Window, WindowLayout, split_into_windows
from compsem.numerics.arrays import IndexArray

# An antecedent precedes its anaphor, so most of the overlap is on the left.
_WINDOW_LAYOUT = WindowLayout(size=446, left_margin=88, right_margin=16)
_MIN_ATTENTION = 1e-5  # added to a weight before its logarithm is taken
_MAX_MENTION_SUBWORDS = 16  # of a name or a coordination


class MentionWindow(NamedTuple):
    """A window, with the mentions and pairs whose features come from it.

    Attributes:
        window: The words.
        mentions: Indices of the mentions whose heads are in its center.
        rows: Indices of the pairs of such a mention and a candidate in the window.
        subword_ranges: The subword positions of each distinct mention of those pairs, of shape `(count, 2)`.
        anaphors: For each of `rows`, the index of its anaphor in `subword_ranges`.
        antecedents: The same for its antecedent.
    """

    window: Window
    mentions: IndexArray
    rows: IndexArray
    subword_ranges: IndexArray
    anaphors: IndexArray
    antecedents: IndexArray


class EncoderFeatures(NamedTuple):
    """The encoder's output for one document.

    Attributes:
        attention: Quantized log weights from anaphor to antecedent and back, of shape `(pair_count, 2 * head_count)`.
            The row of a pair that no window contains is zero.
        head_states: The last layer's state at each mention's head, of shape `(mention_count, hidden_size)`.
        token_states: The states of the last layer without adapters, of shape `(token_count, hidden_size)`.
        adapter_inputs: For fine-tuning, each window with that layer's output, of shape `(subword, hidden_size)`.
    """

    attention: NDArray[np.uint8]
    head_states: NDArray[np.float16]
    token_states: NDArray[np.float16]
    adapter_inputs: list[tuple[MentionWindow, NDArray[np.float16]]]

    def select_pairs(self, rows: slice | IndexArray) -> "EncoderFeatures":
        """Return the attention of the pairs at `rows`, with all states."""
        return self._replace(attention=self.attention[rows])


def _split_mention_windows(encoder: Encoder, table: MentionTable, pairs: MentionPairs) -> list[MentionWindow]:
    subword_ids = tokenize_document(encoder, table.tokens)
    variant_ids = tokenize_document(encoder, table.tokens, swap_pronoun_genders(table))
    # A mention is represented by its name or head, extended to the end of a coordination.
    firsts = np.array([mention.core_tokens[0] for mention in table.mentions], np.int64)
    stops = np.array(
        [mention.stop if mention.coordinated else mention.core_tokens[-1] + 1 for mention in table.mentions], np.int64
    )
    heads = table.columns.head
    mention_windows = []
    for window in split_into_windows(subword_ids, _WINDOW_LAYOUT, variant_ids):
        mention_bounds = heads.searchsorted([window.center.start, window.center.stop])
        rows = np.arange(*pairs.anaphors.searchsorted(mention_bounds))
        candidate_heads = heads[pairs.antecedents[rows]]
        is_inside = (window.first <= candidate_heads) & (candidate_heads < window.stop)
        for mentions in (pairs.anaphors[rows], pairs.antecedents[rows]):
            is_inside &= (firsts[mentions] < window.stop) & (stops[mentions] > window.first)
        rows = rows[is_inside]
        mentions, anaphors, antecedents = pairs.select(rows).index_mentions()
        subword_starts = window.subword_starts[(firsts[mentions] - window.first).clip(0)]
        subword_stops = window.subword_starts[np.minimum(stops[mentions], window.stop) - window.first]
        subword_starts = np.maximum(subword_starts, subword_stops - _MAX_MENTION_SUBWORDS)
        ranges = np.stack([subword_starts, subword_stops], axis=1)
        mention_windows.append(MentionWindow(window, np.arange(*mention_bounds), rows, ranges, anaphors, antecedents))
    return mention_windows


def compute_pair_attention(window: MentionWindow, layer_attention: Sequence[Any]) -> Any:
    """Average attention weights over the source mention's subwords, and sum them over the target's.

    Args:
        window: The window and its pairs.
        layer_attention: For each layer, a tensor of shape `(head, source subword, target subword)`.

    Returns:
        The log weights, scaled from 1 to 255, as a tensor of shape `(len(window.rows), 2, head_count)`. The second
        axis is from anaphor to antecedent and back.
    """
    import torch

    positions = np.arange(layer_attention[0].shape[1])
    is_member = (window.subword_ranges[:, :1] <= positions) & (positions < window.subword_ranges[:, 1:])
    # Most subwords are in no mention, and are left out of the products.
    subwords = torch.from_numpy(np.flatnonzero(is_member.any(0))).to(layer_attention[0].device)
    membership = layer_attention[0].new_tensor(is_member)[:, subwords]
    averaging = membership / membership.sum(1, keepdim=True)
    mention_count = len(membership)
    forward = window.anaphors * mention_count + window.antecedents
    backward = window.antecedents * mention_count + window.anaphors
    cells = torch.from_numpy(np.stack([forward, backward], axis=1).ravel()).to(subwords.device)
    layer_weights = []
    for attention in layer_attention:
        mention_attention = averaging @ attention.index_select(1, subwords).index_select(2, subwords) @ membership.T
        layer_weights.append(mention_attention.flatten(1).index_select(1, cells))
    weights = torch.cat(layer_weights).T.unflatten(0, (len(window.rows), 2))
    log_weights = (weights.float() + _MIN_ATTENTION).log()
    return (255 - 254 * log_weights / math.log(_MIN_ATTENTION)).clip(1, 255)


def _store_output(
    features: EncoderFeatures, table: MentionTable, window: MentionWindow, output: WindowOutput, frozen_layer_count: int
) -> None:
    center = window.window.center
    words = np.arange(center.start, center.stop)
    heads = table.columns.head[window.mentions]
    token_states = pool_word_states(output.states[frozen_layer_count], window.window, words)
    features.token_states[center] = token_states.cpu().numpy()
    features.head_states[window.mentions] = pool_word_states(output.states[-1], window.window, heads).cpu().numpy()
    if len(window.rows):
        features.attention[window.rows] = compute_pair_attention(window, output.attention).flatten(1).cpu().numpy()


def compute_encoder_features(
    encoder: Encoder,
    documents: Sequence[tuple[MentionTable, MentionPairs]],
    adapted_layer_count: int,
    *,
    keep_adapter_inputs: bool = False,
) -> list[EncoderFeatures]:
    """Run the encoder over documents, whose windows share batches.

    Args:
        encoder: The transformer.
        documents: Each document's mentions, and the pairs whose attention is needed.
        adapted_layer_count: Number of the encoder's top layers that are, or will be, fine-tuned.
        keep_adapter_inputs: Whether to keep what fine-tuning needs.

    Returns:
        The features of each document.
    """
    frozen_layer_count = encoder.spec.layer_count - adapted_layer_count
    document_features = []
    jobs = []
    for table, pairs in documents:
        features = EncoderFeatures(
            attention=np.zeros((len(pairs), 2 * encoder.head_count), np.uint8),
            head_states=np.empty((len(table.mentions), encoder.hidden_size), np.float16),
            token_states=np.empty((len(table.tokens), encoder.hidden_size), np.float16),
            adapter_inputs=[],
        )
        document_features.append(features)
        if table.mentions:
            jobs += [(features, table, window) for window in _split_mention_windows(encoder, table, pairs)]
    for index, output in encoder.run_windows([window.window for _, _, window in jobs], attention=True):
        features, table, window = jobs[index]
        _store_output(features, table, window, output, frozen_layer_count)
        if keep_adapter_inputs:
            features.adapter_inputs.append((window, output.states[frozen_layer_count].half().cpu().numpy()))
    return document_features
