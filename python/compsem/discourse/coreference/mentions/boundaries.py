"""Mention boundaries. Outward from its head, a mention includes dependents until a classifier rejects one."""

import itertools
from collections.abc import Iterator
from enum import StrEnum

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import Span, TokenTable, bucketize
from compsem.discourse.coreference.mentions.dependencies import find_conjuncts, get_entity_type
from compsem.discourse.coreference.mentions.mention import Mention

_EXCLUDED_RELATIONS = ("cop", "nsubj", "nsubj:pass", "csubj", "expl", "aux", "aux:pass", "mark", "cc", "punct")
_CLOSING_MARKS = {"(": ")", "[": "]", "“": "”", '"': '"'}
_MAX_DEPENDENTS_PER_SIDE = 20
_MAX_BRACKET_DISTANCE = 60  # tokens


class BoundaryLabel(StrEnum):
    """The classes of the boundary classifier. The values are saved, and their sorted order gives the columns."""

    EXCLUDE = "leave"
    INCLUDE = "take"


_INCLUDE_COLUMN = sorted(BoundaryLabel).index(BoundaryLabel.INCLUDE)


def _find_left_dependents(tokens: TokenTable, head: int) -> list[int]:
    dependents = []
    for child in reversed(tokens.children[head]):
        relation = tokens.relations[child]
        if child > head or relation == "punct":
            continue
        if relation == "case" or relation in _EXCLUDED_RELATIONS:
            break
        dependents.append(child)
    return dependents[:_MAX_DEPENDENTS_PER_SIDE]


def _find_right_dependents(tokens: TokenTable, mention: Mention) -> list[int]:
    head = mention.head
    dependents = [
        child for child in tokens.children[head] if child > head and tokens.relations[child] not in _EXCLUDED_RELATIONS
    ]
    conjuncts = find_conjuncts(tokens, head)
    if conjuncts and mention.coordinated:
        dependents = [child for child in dependents if child > conjuncts[-1]]
    elif conjuncts:
        dependents = [child for child in dependents if child < conjuncts[0]]
    return dependents[:_MAX_DEPENDENTS_PER_SIDE]


def _find_dependents_by_side(tokens: TokenTable, mention: Mention) -> list[list[int]]:
    """Return the dependents that `mention` could include on each side of its head, nearest first."""
    if mention.pronoun:
        return []
    return [_find_left_dependents(tokens, mention.head), _find_right_dependents(tokens, mention)]


def _extract_features(tokens: TokenTable, mention: Mention, dependent: int) -> Features:
    head = mention.head
    first = tokens.subtree_firsts[dependent]
    last = tokens.subtree_lasts[dependent]
    if dependent < head:
        arc = f"<{tokens.relations[dependent]}"
        inner_neighbor = last + 1
    else:
        arc = f">{tokens.relations[dependent]}"
        inner_neighbor = first - 1
    punctuation = tokens.lower[inner_neighbor] if tokens.get_value(tokens.pos, inner_neighbor) == "PUNCT" else ""
    is_predicate = tokens.find_child(head, "cop") is not None
    return [
        arc,
        f"{arc} gap {punctuation}",
        f"{arc} {mention.form} {bool(punctuation)}",
        f"{arc} pos {tokens.pos[dependent]} {tokens.pos[head]}",
        f"{arc} first {tokens.lower[first]}",
        f"{arc} predicate {is_predicate}",
        f"{arc} size {bucketize(last - first, 1, 3, 6, 12, 24)}",
        f"{arc} under {tokens.relations[head]}",
        f"{arc} entity {get_entity_type(tokens, head)} {tokens.entity_tags[dependent][:1]}",
    ]


def iter_boundary_examples(
    tokens: TokenTable, mention: Mention, gold_span: Span
) -> Iterator[tuple[Features, BoundaryLabel]]:
    """Derive the classifier's training examples from one annotated mention.

    Args:
        tokens: The parsed document.
        mention: A detected mention.
        gold_span: The annotated token range of the mention, end excluded.

    Yields:
        The features and label of each dependent, up to the first excluded one on each side.
    """
    first, stop = gold_span
    for dependents in _find_dependents_by_side(tokens, mention):
        for dependent in dependents:
            features = _extract_features(tokens, mention, dependent)
            if not first <= dependent < stop:
                yield features, BoundaryLabel.EXCLUDE
                break
            yield features, BoundaryLabel.INCLUDE


def _get_minimal_stop(tokens: TokenTable, mention: Mention) -> int:
    if mention.coordinated:
        last_conjunct = find_conjuncts(tokens, mention.head)[-1]
        return tokens.subtree_lasts[last_conjunct] + 1
    return max([mention.head, *mention.name]) + 1


def _strip_punctuation(tokens: TokenTable, head: int, first: int, stop: int) -> Span:
    """Remove punctuation from both ends of a token range, and include a possessive marker after `head`."""
    while first < head and tokens.pos[first] == "PUNCT":
        first += 1
    while stop - 1 > head and tokens.pos[stop - 1] == "PUNCT":
        stop -= 1
    if stop == head + 1 and tokens.get_value(tokens.tags, stop) == "POS":
        stop += 1
    return first, stop


def _balance_brackets(tokens: TokenTable, first: int, stop: int) -> Span:
    """Extend a token range over adjacent brackets and quotation marks that pair with one inside it."""
    words = tokens.lower[max(first, stop - _MAX_BRACKET_DISTANCE) : stop]
    for opening, closing in _CLOSING_MARKS.items():
        closing_count = words.count(closing)
        if opening == closing:
            is_unclosed = is_unopened = closing_count % 2 == 1
        else:
            is_unclosed = words.count(opening) > closing_count
            is_unopened = closing_count % 2 == 1 and opening not in words
        if is_unclosed and tokens.get_value(tokens.lower, stop) == closing:
            stop += 1
        if is_unopened and tokens.get_value(tokens.lower, first - 1) == opening:
            first -= 1
    return first, stop


def _set_span(tokens: TokenTable, mention: Mention, dependents: list[int]) -> None:
    first = mention.head
    stop = _get_minimal_stop(tokens, mention)
    for dependent in dependents:
        first = min(first, tokens.subtree_firsts[dependent])
        stop = max(stop, tokens.subtree_lasts[dependent] + 1)
    first, stop = _strip_punctuation(tokens, mention.head, first, stop)
    mention.set_span(tokens, *_balance_brackets(tokens, first, stop))


def set_boundaries(tokens: TokenTable, mentions: list[Mention], classifier: ModelComponent | None) -> None:
    """Set the token range, character offsets and text of each mention, in place.

    Args:
        tokens: The parsed document.
        mentions: Mentions that span only their heads.
        classifier: Selects the dependents that a mention includes. `None` includes all of them.
    """
    sides_by_mention = [_find_dependents_by_side(tokens, mention) for mention in mentions]
    feature_rows: list[Features] = []
    for mention, sides in zip(mentions, sides_by_mention, strict=True):
        feature_rows += [_extract_features(tokens, mention, dependent) for dependent in itertools.chain(*sides)]
    if classifier is None:
        is_included = [True] * len(feature_rows)
    else:
        is_included = (predict_probabilities(classifier, feature_rows)[:, _INCLUDE_COLUMN] > 0.5).tolist()

    first_row = 0
    for mention, sides in zip(mentions, sides_by_mention, strict=True):
        included_dependents = []
        for dependents in sides:
            for row, dependent in enumerate(dependents, first_row):
                if not is_included[row]:
                    break
                included_dependents.append(dependent)
            first_row += len(dependents)
        _set_span(tokens, mention, included_dependents)
