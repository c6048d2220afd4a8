"""Alignment of annotations with the mentions that the resolver detects."""

import operator
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument, PronounAnnotation
from compsem.discourse.coreference.links import Link
from compsem.discourse.coreference.mentions.attributes import Animacy
from compsem.discourse.coreference.mentions.dependencies import find_conjuncts
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.resolution import Resolution
from compsem.numerics.arrays import BoolArray, IndexArray

# In an array of chain indices:
NO_CHAIN = -1  # the mention is in no chain
UNKNOWN_CHAIN = -2  # the annotation does not say
_PRONOUN_CHAIN = 0  # the only chain of a `PronounAnnotation`

_MAX_HEAD_DISTANCE = 60  # tokens from the start of an annotated span
_MAX_SHORT_SPAN_LENGTH = 4  # tokens


class GoldAlignment(NamedTuple):
    """The annotation of detected mentions.

    Attributes:
        chains: The chain index of each mention, or `NO_CHAIN` or `UNKNOWN_CHAIN`, of shape `(mention_count,)`.
        is_supervised: The mask of the mentions whose antecedents are known.
        token_ranges: The annotated token range of each matched mention, by mention index.
    """

    chains: IndexArray
    is_supervised: BoolArray
    token_ranges: dict[int, Span]

    def are_coreferent(self, anaphors: IndexArray, antecedents: IndexArray) -> BoolArray:
        """Return the mask of the pairs of mention indices that are in one chain."""
        return np.logical_and(self.chains[anaphors] == self.chains[antecedents], self.chains[anaphors] >= 0)

    def are_labeled(self, anaphors: IndexArray, antecedents: IndexArray) -> BoolArray:
        """Return the mask of the pairs of mention indices for which the annotation decides coreference."""
        return np.logical_and(self.is_supervised[anaphors], self.chains[antecedents] != UNKNOWN_CHAIN)


def _match_mention(tokens: TokenTable, index_by_head: dict[tuple[int, bool], int], first: int, stop: int) -> int | None:
    """Return the index of the mention with the same head as a token range, which is a coordination if the range is."""
    heads = [token for token in range(first, min(stop, first + _MAX_HEAD_DISTANCE)) if (token, False) in index_by_head]
    if not heads:
        return None
    head = min(heads, key=tokens.depths.__getitem__)
    # A noun deep inside an annotated clause is a different mention.
    depth_tolerance = 1 if stop - first <= _MAX_SHORT_SPAN_LENGTH else 0
    if tokens.depths[head] > tokens.depths[tokens.find_head(first, stop)] + depth_tolerance:
        return None
    is_coordination = any(conjunct < stop for conjunct in find_conjuncts(tokens, head))
    return index_by_head[head, is_coordination]


def overlaps_span(mention: Mention, tokens: TokenTable, span: Span) -> bool:
    """Test whether a mention's name or head overlaps a character span.

    Args:
        mention: A detected mention. A coordination overlaps nothing.
        tokens: The parsed document.
        span: Character offsets, with the end excluded.

    Returns:
        Whether they overlap.
    """
    if mention.coordinated:
        return False
    start, end = span
    return any(tokens.words[token].start < end and start < tokens.words[token].end for token in mention.core_tokens)


def _infer_pronoun_chain(
    tokens: TokenTable, mention: Mention, annotation: PronounAnnotation, candidate_words: list[set[str]]
) -> int:
    """Return the chain of a mention other than the annotated pronoun. A name has its label wherever it recurs."""
    candidates = annotation.candidates
    labels = {candidate.is_coreferent for candidate in candidates if overlaps_span(mention, tokens, candidate.span)}
    if labels:
        return _PRONOUN_CHAIN if any(labels) else NO_CHAIN

    name = {tokens.lower[token] for token in mention.name}
    for candidate, words in zip(candidates, candidate_words, strict=True):
        if name and (name <= words or words <= name):
            labels.add(candidate.is_coreferent)
    if len(labels) == 1:
        return _PRONOUN_CHAIN if any(labels) else NO_CHAIN
    if labels or mention.pronoun:
        return UNKNOWN_CHAIN

    # If no candidate is the antecedent, one of the other people is.
    has_antecedent = any(candidate.is_coreferent for candidate in candidates)
    if not has_antecedent and (name or mention.animacy is Animacy.PERSON):
        return _PRONOUN_CHAIN
    return NO_CHAIN


def _align_pronoun(tokens: TokenTable, mentions: list[Mention], annotation: PronounAnnotation) -> GoldAlignment:
    candidate_words = []
    for candidate in annotation.candidates:
        first, stop = tokens.find_overlapping_words(*candidate.span)
        candidate_words.append(set(tokens.lower[first:stop]))
    pronoun_start, _ = annotation.pronoun
    chains = np.full(len(mentions), _PRONOUN_CHAIN)
    is_supervised = np.zeros(len(mentions), bool)
    for index, mention in enumerate(mentions):
        if mention.pronoun and mention.start == pronoun_start:
            is_supervised[index] = True
        else:
            chains[index] = _infer_pronoun_chain(tokens, mention, annotation, candidate_words)
    has_detected_antecedent = np.count_nonzero(chains == _PRONOUN_CHAIN) > 1
    return GoldAlignment(chains, is_supervised & has_detected_antecedent, {})


def align_annotation(
    document: AnnotatedDocument, tokens: TokenTable, mentions: list[Mention], *, is_partial: bool = False
) -> GoldAlignment:
    """Assign detected mentions to annotated chains by their heads.

    Args:
        document: The annotation.
        tokens: The parse of its text.
        mentions: The mentions detected in that parse.
        is_partial: Whether only some entities are annotated, so that a mention in no chain may have an antecedent.

    Returns:
        The annotation of each mention.
    """
    if document.pronoun_annotation is not None:
        return _align_pronoun(tokens, mentions, document.pronoun_annotation)
    index_by_head = {(mention.head, mention.coordinated): index for index, mention in enumerate(mentions)}
    annotated_spans = [
        (end - start, start, chain_index) for chain_index, chain in enumerate(document.chains) for start, end in chain
    ]
    chains = np.full(len(mentions), NO_CHAIN)
    token_ranges = {}
    # The longest of several spans with one head is matched.
    for length, start, chain_index in sorted(annotated_spans, key=operator.itemgetter(0), reverse=True):
        first, stop = tokens.find_overlapping_words(start, start + length)
        index = _match_mention(tokens, index_by_head, first, stop)
        if index is not None and index not in token_ranges:
            chains[index] = chain_index
            token_ranges[index] = (first, stop)
    is_supervised = chains != NO_CHAIN if is_partial else np.ones(len(mentions), bool)
    return GoldAlignment(chains, is_supervised, token_ranges)


def _find_gold_chains(document: AnnotatedDocument, resolution: Resolution) -> dict[Mention, int]:
    gold = align_annotation(document, resolution.tokens, resolution.mentions)
    return dict(zip(resolution.mentions, gold.chains.tolist(), strict=True))


def evaluate_replacements(document: AnnotatedDocument, resolution: Resolution) -> dict[Mention, bool]:
    """Return, for each pronoun that `resolution` replaces, whether its phrase is in its chain in `document`."""
    chain_by_mention = _find_gold_chains(document, resolution)
    is_correct = {}
    for replacement in resolution.replacements():
        chain_index = chain_by_mention[replacement.pronoun]
        inserted_chains = [chain_by_mention[antecedent] for antecedent in replacement.antecedents]
        is_correct[replacement.pronoun] = chain_index >= 0 and inserted_chains == [chain_index]
    return is_correct


def evaluate_links(document: AnnotatedDocument, resolution: Resolution) -> list[tuple[Link, bool]]:
    """Compare the links of third-person pronouns with an annotation.

    Args:
        document: The annotation.
        resolution: The resolution of its text.

    Returns:
        The link of each such pronoun that is in an annotated chain or was linked, and whether its antecedent is in
        the same chain.
    """
    chain_by_mention = _find_gold_chains(document, resolution)
    results = []
    for link in resolution.pronouns:
        chain_index = chain_by_mention[link.pronoun]
        is_in_chain = chain_index >= 0
        if link.pronoun.person == 3 and (link.antecedents or is_in_chain):
            is_correct = (
                is_in_chain and link.antecedent is not None and chain_by_mention[link.antecedent] == chain_index
            )
            results.append((link, is_correct))
    return results
