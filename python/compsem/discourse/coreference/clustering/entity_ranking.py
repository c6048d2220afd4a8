"""Ranking of the entities that a mention may join. Saved models depend on the feature strings."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import bucketize
from compsem.discourse.coreference.clustering.entities import Entity, EntityClusters
from compsem.discourse.coreference.mentions.attributes import Animacy, Number
from compsem.discourse.coreference.mentions.columns import NO_MENTION
from compsem.discourse.coreference.mentions.dependencies import find_predicated_subject
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.pairs import ScoredMention

_MAX_CANDIDATES = 5
_PRUNING_MARGIN = 7.0  # a candidate this far below the best score, or below having no antecedent, is not ranked
_RECENCY_WINDOW = 40  # mentions
_MAX_RECENCY_CHECKS = 8


class EntityCandidate(NamedTuple):
    """An entity that a mention may join.

    Attributes:
        antecedent: Index of the entity's best-scoring mention, or `None` for having no antecedent.
        score: The log-sum-exp of its mentions' log odds against having no antecedent.
        features: The ranker's feature strings.
    """

    antecedent: int | None
    score: float
    features: Features


class _NameMatch(StrEnum):
    EXACT = "same"
    UNNAMED = "open"
    SURNAME_ONLY = "kin"
    PARTIAL = "part"
    DIFFERENT = "other"


def _classify_anaphor(mention: Mention) -> str:
    if mention.pronoun:
        return mention.pronoun.family.mask_gender()
    return "name" if mention.name else "noun"


def _match_name(name: tuple[str, ...], entity_names: set[tuple[str, ...]]) -> _NameMatch:
    if not name or not entity_names:
        return _NameMatch.UNNAMED
    if name in entity_names:
        return _NameMatch.EXACT
    if len(name) > 1 and any(
        len(other) > 1 and name[0] != other[0] and name[-1] == other[-1] for other in entity_names
    ):
        return _NameMatch.SURNAME_ONLY
    if any(not set(name).isdisjoint(other) for other in entity_names):
        return _NameMatch.PARTIAL
    return _NameMatch.DIFFERENT


def _contains_mention(clusters: EntityClusters, entity: Entity, index: int) -> bool:
    return index != NO_MENTION and clusters.entities[index] is entity


def _extract_entity_features(clusters: EntityClusters, anaphor: int, antecedent: int, rank: int) -> Features:
    table = clusters.table
    mention = table.mentions[anaphor]
    family = mention.pronoun_family
    entity = clusters.entities[antecedent]
    recent_count = sum(0 < anaphor - member < _RECENCY_WINDOW for member in entity.members[-_MAX_RECENCY_CHECKS:])
    gender_agreement = max(-1, min(clusters.entities[anaphor].gender_score * entity.gender_score, 1))
    is_speaker = _contains_mention(clusters, entity, table.columns.speaker.item(anaphor))
    is_addressee = _contains_mention(clusters, entity, table.columns.addressee.item(anaphor))
    is_same_turn = table.turn_indices[mention.head] == table.turn_indices[table.mentions[antecedent].head]
    is_person = mention.animacy is Animacy.PERSON
    name_match = _match_name(table.names[anaphor], entity.names)
    is_personal_entity = entity.certain_gender.is_known or Animacy.PERSON in entity.animacies
    is_pronoun_link = bool(table.mentions[antecedent].pronoun)
    features = (
        f"size {bucketize(len(entity.members), 2, 3, 5, 10)}",
        f"recent {bucketize(recent_count, 1, 2, 3, 5)}",
        f"rank {rank}",
        f"sex {gender_agreement} {entity.certain_gender.is_known}",
        f"family {family in entity.families} {min(len(entity.families - {family}), 1)}",
        f"name {name_match}",
        f"name {name_match} {is_personal_entity} {is_pronoun_link}",
        f"opening {is_pronoun_link} {entity.has_nominal} {antecedent > anaphor} {is_personal_entity}",
        f"named {bool(entity.names)} {entity.has_nominal}",
        f"number {mention.number} {Number.SINGULAR in entity.numbers} {Number.PLURAL in entity.numbers}",
        f"person {is_person} {Animacy.PERSON in entity.animacies} {Animacy.THING in entity.animacies}",
        f"bound {mention.verb in entity.verbs} {mention.is_reflexive}",
        f"speaks {is_speaker} {is_addressee}",
        f"turn {table.is_quoted(mention)} {is_same_turn}",
    )
    anaphor_type = _classify_anaphor(mention)
    return [f"{anaphor_type} {feature}" for feature in features]


def _replace_predicate(table: MentionTable, scored: ScoredMention, candidate: int) -> int:
    """Return the subject for a pronoun's candidate that is its predicate. Both describe one entity."""
    if not table.columns.is_predicative[candidate] or not table.mentions[scored.anaphor].pronoun:
        return candidate
    subject = table.get_index_by_head(find_predicated_subject(table.tokens, table.mentions[candidate].head))
    is_nominal = subject in scored.candidates and table.tokens.pos[table.mentions[subject].head] != "PRON"
    return subject if is_nominal else candidate


def find_entity_candidates(clusters: EntityClusters, scored: ScoredMention) -> list[EntityCandidate]:
    """Pool a mention's candidate antecedents by entity.

    Args:
        clusters: The current entities.
        scored: The mention, with its candidates' log odds against having no antecedent.

    Returns:
        The null candidate, followed by the best entities in descending order of score.
    """
    anaphor = scored.anaphor
    min_score = max([0.0, *scored.scores]) - _PRUNING_MARGIN
    scores_by_entity: dict[Entity, list[tuple[float, int]]] = {}
    for candidate, score in zip(scored.candidates, scored.scores, strict=True):
        if score <= min_score:
            continue
        antecedent = _replace_predicate(clusters.table, scored, candidate)
        if clusters.is_linkable(anaphor, antecedent):
            scores_by_entity.setdefault(clusters.entities[antecedent], []).append((score, antecedent))

    pooled_scores = []
    for member_scores in scores_by_entity.values():
        best_score, antecedent = max(member_scores)
        total_weight = sum(math.exp(score - best_score) for score, _ in member_scores)
        pooled_scores.append((best_score + math.log(total_weight), antecedent))
    pooled_scores.sort(reverse=True)

    null_feature = f"{_classify_anaphor(clusters.table.mentions[anaphor])} none"
    count_feature = f"{null_feature} among {bucketize(len(scored.candidates), 3, 10)}"
    candidates = [EntityCandidate(None, 0.0, [null_feature, count_feature])]
    for rank, (score, antecedent) in enumerate(pooled_scores[:_MAX_CANDIDATES]):
        features = _extract_entity_features(clusters, anaphor, antecedent, rank)
        candidates.append(EntityCandidate(antecedent, score, features))
    return candidates


class EntityRanker:
    """A linear model that adds a weight for each feature to a multiple of the pooled pair score.

    Args:
        component: The trained weights. `None` ranks by the pooled score alone.
    """

    def __init__(self, component: ModelComponent | None) -> None:
        self._feature_weights: dict[str, float] = {}
        self._score_scale = 1.0
        if component is not None:
            self._feature_weights = dict(zip(component.features, component.weights["wide"][:, 0].tolist(), strict=True))
            self._score_scale += float(component.weights["scale"][0])

    def predict_probabilities(self, candidates: Sequence[EntityCandidate]) -> list[float]:
        """Return the probability of each of the `candidates`. They sum to 1."""
        # The lists are too short for NumPy to be faster.
        logits = []
        for candidate in candidates:
            feature_score = sum([self._feature_weights.get(feature, 0.0) for feature in candidate.features])
            logits.append(self._score_scale * candidate.score + feature_score)
        max_logit = max(logits)
        weights = [math.exp(logit - max_logit) for logit in logits]
        total_weight = sum(weights)
        return [weight / total_weight for weight in weights]
