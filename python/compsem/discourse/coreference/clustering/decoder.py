"""The greedy left-to-right decoder that clusters mentions, in both training and inference."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from compsem.discourse.coreference.clustering.entities import EntityClusters
from compsem.discourse.coreference.clustering.entity_ranking import (
    EntityCandidate,
    EntityRanker,
    find_entity_candidates,
)
from compsem.discourse.coreference.clustering.merging import ground_pronoun_chains, merge_namesakes
from compsem.discourse.coreference.clustering.speech_participants import find_speech_participant
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.pairs import ScoredChunk, ScoredMention, iter_scored_mentions

# These were tuned on OntoGUM's development set.
_LINK_BIAS = 2.5  # a mention is linked unless having no antecedent is this many times as probable
_UNCERTAIN_LINK_BIAS = 0.5  # the same, for less reliable types of link
_SPEECH_PARTICIPANT_PROBABILITY = 0.9

type RankingObserver = Callable[[EntityClusters, int, list[EntityCandidate]], None]


class LinkDecision(NamedTuple):
    """The mention index of the selected `antecedent`, or `None`, and the `probability` of that decision."""

    antecedent: int | None
    probability: float


class Clustering(NamedTuple):
    """The final `clusters`, and the `decisions` for all mentions that are not pleonastic, by mention index."""

    clusters: EntityClusters
    decisions: dict[int, LinkDecision]


def _get_link_bias(table: MentionTable, anaphor: int, antecedent: int | None) -> float:
    """Return the factor on a candidate's probability.

    It is low for a link between different nouns, and for a forward link from *it* or *they*.
    """
    if antecedent is None:
        return 1.0
    mention = table.mentions[anaphor]
    if not mention.pronoun:
        is_reliable = bool(mention.name) or table.lemmas[anaphor] == table.lemmas[antecedent]
        return _LINK_BIAS if is_reliable else _UNCERTAIN_LINK_BIAS
    if antecedent > anaphor:
        return _LINK_BIAS if mention.is_gendered_pronoun else _UNCERTAIN_LINK_BIAS
    return _LINK_BIAS


def _select_link(
    table: MentionTable, scored: ScoredMention, candidates: list[EntityCandidate], ranker: EntityRanker
) -> LinkDecision:
    probabilities = ranker.predict_probabilities(candidates)
    biased_probabilities = [
        probability * _get_link_bias(table, scored.anaphor, candidate.antecedent)
        for candidate, probability in zip(candidates, probabilities, strict=True)
    ]
    best_index = biased_probabilities.index(max(biased_probabilities))
    return LinkDecision(candidates[best_index].antecedent, probabilities[best_index])


def cluster_mentions(
    table: MentionTable,
    scored_chunks: Sequence[ScoredChunk],
    ranker: EntityRanker,
    observer: RankingObserver | None = None,
) -> Clustering:
    """Link each mention in turn to one of the entities built so far, or to none.

    Args:
        table: The document's mentions, with the pleonastic pronouns marked.
        scored_chunks: The scored candidate pairs.
        ranker: Assigns a probability to each candidate entity.
        observer: Called before each ranking with the current clusters, the anaphor's index and its candidates.
            Training uses it to collect examples.

    Returns:
        The entities and each mention's decision.
    """
    clusters = EntityClusters(table, iter_scored_mentions(table, scored_chunks))
    decisions = {}
    candidates_by_pronoun = {}
    for scored in iter_scored_mentions(table, scored_chunks):
        anaphor = scored.anaphor
        participant = find_speech_participant(clusters, anaphor)
        if participant is not None:
            decision = LinkDecision(participant, _SPEECH_PARTICIPANT_PROBABILITY)
        else:
            candidates = find_entity_candidates(clusters, scored)
            if observer is not None:
                observer(clusters, anaphor, candidates)
            if clusters.entities[anaphor].is_gendered_pronoun_chain:
                # The features are dropped to save memory.
                candidates_by_pronoun[anaphor] = [candidate._replace(features=[]) for candidate in candidates]
            decision = _select_link(table, scored, candidates, ranker)
        decisions[anaphor] = decision
        if decision.antecedent is not None:
            clusters.merge(anaphor, decision.antecedent)
    ground_pronoun_chains(clusters, candidates_by_pronoun)
    merge_namesakes(clusters)
    return Clustering(clusters, decisions)
