"""Best-first clustering for the baselines, which have no entity ranker."""

import math
from collections.abc import Sequence

import numpy as np

from compsem.discourse.common.classifier import softmax
from compsem.discourse.coreference.clustering.decoder import Clustering, LinkDecision
from compsem.discourse.coreference.clustering.entities import EntityClusters
from compsem.discourse.coreference.clustering.merging import merge_namesakes
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.baselines import Baseline
from compsem.discourse.coreference.scoring.pairs import ScoredChunk, ScoredMention, iter_scored_mentions

_REPETITION_BONUS = 0.8  # the salience for each doubling of an entity's mentions, tuned on OntoGUM's development set
_MAX_DOUBLINGS = 3


def _add_repetition_bonus(clusters: EntityClusters, scored: ScoredMention) -> ScoredMention:
    scores = []
    for candidate, score in zip(scored.candidates, scored.scores, strict=True):
        doublings = math.log2(len(clusters.entities[candidate].members))
        scores.append(score + _REPETITION_BONUS * min(doublings, _MAX_DOUBLINGS))
    return scored._replace(scores=scores)


def _select_best_candidate(clusters: EntityClusters, scored: ScoredMention) -> LinkDecision:
    """Select the best linkable candidate, with the total probability of its entity."""
    candidates = []
    scores = []
    for candidate, score in zip(scored.candidates, scored.scores, strict=True):
        if clusters.is_linkable(scored.anaphor, candidate):
            candidates.append(candidate)
            scores.append(score)
    if not candidates:
        return LinkDecision(None, 1.0)
    probabilities = softmax(np.array(scores, np.float32))
    antecedent = candidates[int(probabilities.argmax())]
    is_same_entity = [clusters.entities[candidate] is clusters.entities[antecedent] for candidate in candidates]
    return LinkDecision(antecedent, min(float(probabilities[is_same_entity].sum()), 1.0))


def cluster_best_first(table: MentionTable, scored_chunks: Sequence[ScoredChunk], baseline: Baseline) -> Clustering:
    """Link each pronoun to its best candidate. The salience baseline also links identical names.

    Args:
        table: The document's mentions, with the pleonastic pronouns marked.
        scored_chunks: The baseline's scored pairs.
        baseline: The baseline that scored them.

    Returns:
        The entities and each mention's decision.
    """
    clusters = EntityClusters(table)
    decisions = {}
    first_index_by_name: dict[tuple[str, ...], int] = {}
    for scored in iter_scored_mentions(table, scored_chunks):
        anaphor = scored.anaphor
        if baseline is Baseline.PAIRWISE:
            decision = _select_best_candidate(clusters, scored)
        elif name := table.names[anaphor]:
            decision = LinkDecision(first_index_by_name.get(name), 1.0)
            first_index_by_name.setdefault(name, anaphor)
        else:
            decision = _select_best_candidate(clusters, _add_repetition_bonus(clusters, scored))
        decisions[anaphor] = decision
        if decision.antecedent is not None:
            clusters.merge(anaphor, decision.antecedent)
    merge_namesakes(clusters)
    return Clustering(clusters, decisions)
