"""A network that corrects the boundaries of the mentions in chains, where the parser has misattached a phrase.

It ranks the tokens on each side of a mention's head as its first and its last token (Dobrovolskii 2021).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from compsem.discourse.common.classifier import DenseArray, Weights, identity, sum_embeddings
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.numerics.arrays import IndexArray

MAX_DISTANCE = 45  # tokens from the name or head to a boundary
ROLE_COUNT = 6  # on each side: the token inside the boundary, the one outside, and the head
_FEATURE_SIZE = 8  # the maximum number of values of a candidate's feature
_FEATURE_COUNT = 11
FEATURE_ROW_COUNT = 2 * _FEATURE_COUNT * _FEATURE_SIZE + 1
_STATE_DIVISOR = 8
_BATCH_MENTION_COUNT = 500


class SpanInputs(NamedTuple):
    """Candidate boundaries, as arrays in inference and as tensors in training.

    Attributes:
        token_ids: The features of the tokens in use, of shape `(token_count, feature_count)`.
        token_states: Their encoder states, of shape `(token_count, hidden_size)`.
        role_rows: For each candidate, `ROLE_COUNT * token + role` of its three tokens, of shape `(count, 3)`.
        feature_ids: The features of each candidate, of shape `(count, feature_count)`.
    """

    token_ids: Any
    token_states: Any
    role_rows: Any
    feature_ids: Any


class SpanCandidates(NamedTuple):
    """The `inputs` of each candidate, its `token`, and its `group`: twice its mention's index, plus 1 on the right."""

    inputs: SpanInputs
    tokens: IndexArray
    groups: IndexArray


def extract_token_features(tokens: TokenTable, token: int) -> Features:
    """Return the feature strings of `token`. Saved models depend on them."""
    return [
        f"tag {tokens.tags[token]}",
        f"relation {tokens.relations[token]}",
        f"word {'' if tokens.pos[token] in ('NOUN', 'PROPN', 'VERB', 'ADJ') else tokens.lower[token]}",
        f"entity {tokens.entity_tags[token][:1]}",
    ]


def is_adjustable(mention: Mention) -> bool:
    """Return whether `mention` is a nominal whose boundaries are among the network's candidates."""
    return not mention.pronoun and mention.stop - mention.first <= MAX_DISTANCE


class SpanCandidateBuilder:
    """The columns of one document from which candidates are built.

    Args:
        tokens: The parsed document.
        token_states: Encoder states of shape `(len(tokens), hidden_size)`.
        network: The network, whose features are looked up.
    """

    def __init__(self, tokens: TokenTable, token_states: DenseArray, network: ModelComponent) -> None:
        self._token_states = token_states
        self._token_ids = network.encode_features(
            [extract_token_features(tokens, token) for token in range(len(tokens))]
        )
        self._sentence_bounds = np.array(tokens.sentence_bounds)
        self._subtree_edges = np.array([tokens.subtree_firsts, tokens.subtree_lasts])
        self._children = tokens.children
        tags = np.array(tokens.tags)
        self._cumulative_counts = [
            np.cumsum(tags == ","),
            np.cumsum(tags == "CC"),
            np.cumsum(np.isin(tags, ["VBD", "VBP", "VBZ", "MD"])),
            np.cumsum(np.isin(tags, ["-LRB-", "``"])) - np.cumsum(np.isin(tags, ["-RRB-", "''"])),
        ]

    def _build_side(self, mention: Mention, side: int) -> tuple[IndexArray, IndexArray]:
        """Return the candidate tokens on the left (0) or right (1) of `mention`, nearest first, and their features."""
        direction = 2 * side - 1
        core_tokens = [mention.head, *mention.name]
        core = max(core_tokens) if side else min(core_tokens)
        sentence_edge = self._sentence_bounds[mention.sentence + side] - side
        distances = np.arange(min(abs(int(sentence_edge) - core), MAX_DISTANCE) + 1)
        candidates = core + direction * distances
        current = mention.stop - 1 if side else mention.first
        subtree_edges = self._subtree_edges[side]
        counted_until = (candidates - 1 + side).clip(0)
        features: list[Any] = [
            np.searchsorted([1, 2, 3, 5, 8, 13, 21], distances, "right"),
            (direction * (candidates - current)).clip(-3, 3) + 3,
            np.sign(direction * (candidates - subtree_edges[mention.head])) + 1,
            (candidates[:, None] == subtree_edges[self._children[mention.head]]).any(1),
            candidates == sentence_edge,
            np.full(len(candidates), mention.coordinated),
            np.full(len(candidates), bool(mention.name)),
            *(abs(counts[counted_until] - counts[core]).clip(0, 2) for counts in self._cumulative_counts),
        ]
        offsets = 1 + _FEATURE_SIZE * (side * _FEATURE_COUNT + np.arange(_FEATURE_COUNT))
        return candidates, np.stack(features, axis=1) + offsets

    def build(self, mentions: Sequence[Mention]) -> SpanCandidates:
        """Return the candidate boundaries of one or more `mentions`."""
        sides = [self._build_side(mention, side) for mention in mentions for side in (0, 1)]
        groups = np.repeat(np.arange(len(sides)), [len(candidates) for candidates, _ in sides])
        inside = np.concatenate([candidates for candidates, _ in sides])
        outside = (inside + 2 * (groups % 2) - 1).clip(0, len(self._token_ids) - 1)
        heads = np.array([mention.head for mention in mentions])[groups // 2]
        used_tokens, token_rows = np.unique(np.stack([inside, outside, heads], axis=1), return_inverse=True)
        roles = 3 * (groups[:, None] % 2) + np.arange(3)
        inputs = SpanInputs(
            self._token_ids[used_tokens],
            self._token_states[used_tokens].astype(np.float32),
            ROLE_COUNT * token_rows + roles,
            np.concatenate([features for _, features in sides]),
        )
        return SpanCandidates(inputs, inside, groups)


def score_boundaries(weights: Weights, inputs: SpanInputs, dropout: Callable[[Any], Any] = identity) -> Any:
    """Run the forward pass.

    Args:
        weights: The parameters, under their saved names.
        inputs: Candidate boundaries.
        dropout: Applied to the encoder states and the hidden layer in training.

    Returns:
        A score for each candidate.
    """
    token_vectors = sum_embeddings(weights["words"], inputs.token_ids)
    token_vectors = token_vectors + dropout(inputs.token_states) @ weights["states"] / _STATE_DIVISOR
    role_vectors = token_vectors.reshape(-1, len(weights["out"]))
    hidden = role_vectors[inputs.role_rows].sum(1) + sum_embeddings(weights["deep"], inputs.feature_ids)
    return dropout(hidden.clip(0)) @ weights["out"]


def adjust_spans(
    tokens: TokenTable, chains: list[list[Mention]], network: ModelComponent, token_states: DenseArray
) -> None:
    """Move the boundaries of the nominal mentions in chains, in place. No two mentions get the same span.

    Args:
        tokens: The parsed document.
        chains: Its chains.
        network: The trained network.
        token_states: Encoder states of shape `(len(tokens), hidden_size)`.
    """
    used_spans = {(mention.first, mention.stop) for chain in chains for mention in chain}
    mentions = sorted(filter(is_adjustable, (mention for chain in chains for mention in chain)), key=lambda m: m.head)
    if not mentions:
        return
    builder = SpanCandidateBuilder(tokens, token_states, network)
    for start in range(0, len(mentions), _BATCH_MENTION_COUNT):
        batch = mentions[start : start + _BATCH_MENTION_COUNT]
        candidates = builder.build(batch)
        order = np.lexsort([-score_boundaries(network.weights, candidates.inputs), candidates.groups])
        best_rows = order[candidates.groups.searchsorted(np.arange(2 * len(batch)))]
        for mention, (first, last) in zip(batch, candidates.tokens[best_rows].reshape(-1, 2).tolist(), strict=True):
            if (first, last + 1) not in used_spans:
                used_spans.add((first, last + 1))
                mention.set_span(tokens, first, last + 1)
