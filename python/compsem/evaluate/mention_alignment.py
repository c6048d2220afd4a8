"""Which mention of a response stands for which mention of the key, as in CorefUD's shared tasks (Novák et al. 2024)."""

import enum
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from compsem.discourse.coreference.annotations.document import AnnotatedDocument, AnnotatedMention, Dependency, NodeId
from compsem.errors import DataError
from compsem.evaluate.chain_metrics import Chains, find_max_matching

_LABELED_DEPENDENCY_WEIGHT = 10  # relative to the same parent with another relation
_IDENTITY_BONUS = 0.01  # breaks ties between zero mentions


class MentionMatch(enum.StrEnum):
    """When two mentions match: with the same tokens, with the same head, or if the key's contains the response's."""

    EXACT = "exact"
    HEAD = "head"
    PARTIAL = "partial"


class _Mention(NamedTuple):
    """An `AnnotatedMention` in the coordinates that the key and the response share."""

    nodes: frozenset[NodeId]
    head: NodeId | None
    dependencies: frozenset[Dependency]


class _Candidate(NamedTuple):
    key_index: int
    response_index: int
    weight: float


type _Mentions = dict[int, _Mention]  # by their index on their side


def align_chains(
    key: AnnotatedDocument, response: AnnotatedDocument, match: MentionMatch, *, singletons: bool
) -> tuple[Chains, Chains]:
    """Number the mentions of two documents, so that a pair of matching mentions has one number.

    Each mention matches at most one other. Zero mentions are paired first, by their dependencies, and then mentions
    with the same tokens. Among the other candidates, the pairs with the most tokens in common are chosen.

    Args:
        key: The gold document.
        response: The predicted document, which may be tokenized differently.
        match: The criterion for mentions that are not zero.
        singletons: Whether to keep chains of one mention.

    Returns:
        The chains of the key and of the response.

    Raises:
        DataError: If the documents differ in text, or `match` needs heads that one of them lacks.
    """
    by_character = _needs_character_offsets(key, response)
    key_chains, key_mentions = _convert_document(key, by_character, singletons)
    response_chains, response_mentions = _convert_document(response, by_character, singletons)
    if match is not MentionMatch.EXACT:
        _require_heads(key, key_mentions, match)
    if match is MentionMatch.HEAD:
        _require_heads(response, response_mentions, match)

    numbers = {index: len(key_mentions) + index for index in response_mentions}
    stages = [_iter_zero_candidates, _iter_identical_candidates]
    if match is MentionMatch.HEAD:
        stages = [_iter_zero_candidates, _iter_identical_head_candidates, _iter_head_candidates]
    elif match is MentionMatch.PARTIAL:
        stages.append(_iter_partial_candidates)
    for iter_candidates in stages:
        for key_index, response_index in _select_pairs(list(iter_candidates(key_mentions, response_mentions))):
            numbers[response_index] = key_index
            del key_mentions[key_index], response_mentions[response_index]
    return key_chains, [[numbers[index] for index in chain] for chain in response_chains]


def _needs_character_offsets(key: AnnotatedDocument, response: AnnotatedDocument) -> bool:
    """Check whether the documents divide the same text into different words."""
    if "".join(key.text.split()) == "".join(response.text.split()):
        return _list_words(key) != _list_words(response)
    if len(key.words) != len(response.words):
        raise DataError(
            f"The document {key.name!r} has {len(key.words):,} words in the key and {len(response.words):,} different "
            "ones in the response. Score a response to this key."
        )
    return False


def _list_words(document: AnnotatedDocument) -> list[str]:
    return [document.text[start:end] for start, end in document.words]


def _convert_document(
    document: AnnotatedDocument, by_character: bool, singletons: bool
) -> tuple[list[list[int]], _Mentions]:
    """Return the chains as indices into the mentions. A node's `word` becomes a character's index if `by_character`."""
    units: Sequence[range] = [range(index, index + 1) for index in range(len(document.words))]
    if by_character:
        counts = np.cumsum([0, *(not character.isspace() for character in document.text)]).tolist()
        units = [range(counts[start], max(counts[end], counts[start] + 1)) for start, end in document.words]

    def convert_node(node: NodeId) -> list[NodeId]:
        word_units = units[node.word]
        return [NodeId(word_units[-1], node.empty_number)] if node.is_empty else list(map(NodeId, word_units))

    def convert_mention(mention: AnnotatedMention) -> _Mention:
        return _Mention(
            frozenset(itertools.chain.from_iterable(map(convert_node, mention.nodes))),
            mention.head and convert_node(mention.head)[-1],
            frozenset(Dependency(parent and convert_node(parent)[-1], name) for parent, name in mention.dependencies),
        )

    chains = []
    mentions: _Mentions = {}
    for chain in document.mention_chains:
        if singletons or len(chain) > 1:
            chains.append(list(range(len(mentions), len(mentions) + len(chain))))
            mentions.update(zip(chains[-1], map(convert_mention, chain), strict=True))
    return chains, mentions


def _require_heads(document: AnnotatedDocument, mentions: _Mentions, match: MentionMatch) -> None:
    if any(mention.head is None for mention in mentions.values()):
        raise DataError(
            f"{document.path} does not mark the heads of its mentions, which match={match.value!r} needs. "
            "Give a CorefUD file with heads or dependency trees, or use match='exact' (--match exact)."
        )


def _select_pairs(candidates: list[_Candidate]) -> list[tuple[int, int]]:
    if not candidates:
        return []
    key_indices, response_indices, weights = map(np.array, zip(*candidates, strict=True))
    edges = find_max_matching(key_indices, response_indices, weights.astype(np.float64))
    return list(zip(key_indices[edges].tolist(), response_indices[edges].tolist(), strict=True))


def _compute_f1[Item](first: frozenset[Item], second: frozenset[Item]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))


def _list_parents(mention: _Mention) -> frozenset[NodeId]:
    return frozenset(parent for parent, _ in mention.dependencies if parent is not None)


def _iter_zero_candidates(key: _Mentions, response: _Mentions) -> Iterator[_Candidate]:
    """An empty node's position is arbitrary, so zero mentions match if they depend on the same word."""
    key_indices_by_parent = defaultdict(set)
    for key_index, mention in key.items():
        for parent in _list_parents(mention):
            key_indices_by_parent[parent].add(key_index)
    for response_index, mention in response.items():
        parents = _list_parents(mention)
        for key_index in sorted(set().union(*(key_indices_by_parent[parent] for parent in parents))):
            key_mention = key[key_index]
            weight = _LABELED_DEPENDENCY_WEIGHT * _compute_f1(key_mention.dependencies, mention.dependencies)
            weight += _compute_f1(_list_parents(key_mention), parents)
            yield _Candidate(key_index, response_index, weight + _IDENTITY_BONUS * (key_mention == mention))


def _iter_identical_candidates(key: _Mentions, response: _Mentions) -> Iterator[_Candidate]:
    key_index_by_nodes = {mention.nodes: key_index for key_index, mention in key.items()}
    for response_index, mention in response.items():
        if mention.nodes in key_index_by_nodes:
            yield _Candidate(key_index_by_nodes[mention.nodes], response_index, 1)


def _iter_identical_head_candidates(key: _Mentions, response: _Mentions) -> Iterator[_Candidate]:
    for candidate in _iter_identical_candidates(key, response):
        if key[candidate.key_index].head == response[candidate.response_index].head:
            yield candidate


def _group_by_head(mentions: _Mentions) -> defaultdict[NodeId | None, list[int]]:
    indices_by_head = defaultdict(list)
    for index, mention in mentions.items():
        indices_by_head[mention.head].append(index)
    return indices_by_head


def _iter_head_candidates(key: _Mentions, response: _Mentions) -> Iterator[_Candidate]:
    key_indices_by_head = _group_by_head(key)
    for response_index, mention in response.items():
        for key_index in key_indices_by_head[mention.head]:
            key_nodes = key[key_index].nodes
            yield _Candidate(key_index, response_index, len(key_nodes & mention.nodes) / len(key_nodes))


def _iter_partial_candidates(key: _Mentions, response: _Mentions) -> Iterator[_Candidate]:
    """A response mention matches a key mention if it lies within it and contains its head."""
    key_indices_by_head = _group_by_head(key)
    for response_index, mention in response.items():
        for key_index in sorted(index for node in mention.nodes for index in key_indices_by_head.get(node, ())):
            key_nodes = key[key_index].nodes
            if mention.nodes <= key_nodes:
                yield _Candidate(key_index, response_index, len(mention.nodes) / len(key_nodes))
