"""Passes that merge entities after the whole text has been decoded."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.clustering.entities import GENDERED_FAMILIES, Entity, EntityClusters
from compsem.discourse.coreference.clustering.entity_ranking import EntityCandidate
from compsem.discourse.coreference.clustering.name_usage import NameOccurrence
from compsem.discourse.coreference.clustering.name_variants import identify_people
from compsem.discourse.coreference.mentions.attributes import Animacy, Number, PronounFamily, Role, are_opposite_genders
from compsem.discourse.coreference.mentions.mention import Mention

_MIN_GROUNDING_ODDS = 1.0  # summed over a chain's pronouns, against having no antecedent
_MAX_SCORE = 30  # keeps the exponential finite
_IMPERSONAL_FAMILIES = (PronounFamily.IT, PronounFamily.THEY)
_MAX_NAMESAKE_CHECKS = 10  # keeps the time linear


def _sum_nominal_odds(
    clusters: EntityClusters, chain: Entity, candidates_by_pronoun: Mapping[int, Sequence[EntityCandidate]]
) -> dict[Entity, float]:
    """Sum the odds that the pronouns of `chain` gave to each compatible entity that has a nominal."""
    odds: dict[Entity, float] = defaultdict(float)
    for pronoun in chain.members:
        for candidate in candidates_by_pronoun.get(pronoun, ()):
            if candidate.antecedent is None:
                continue
            entity = clusters.entities[candidate.antecedent]
            if not entity.has_nominal or are_opposite_genders(chain.gender_score, entity.gender_score):
                continue
            if not clusters.violates_constraints(chain.members[0], candidate.antecedent):
                odds[entity] += math.exp(min(candidate.score, _MAX_SCORE))
    return odds


def ground_pronoun_chains(
    clusters: EntityClusters, candidates_by_pronoun: Mapping[int, Sequence[EntityCandidate]]
) -> None:
    """Merge each chain of only *he* or *she* with the nominal entity that its pronouns scored highest.

    This is how a text that opens with a pronoun is linked to a later name.

    Args:
        clusters: The entities, which are changed in place.
        candidates_by_pronoun: The candidates that were ranked for each such pronoun, by mention index.
    """
    pronoun_chains = [entity for entity in clusters.list_entities() if entity.is_gendered_pronoun_chain]
    for chain in pronoun_chains:
        odds = _sum_nominal_odds(clusters, chain, candidates_by_pronoun)
        if not odds:
            continue
        best_entity = max(odds, key=odds.__getitem__)
        if odds[best_entity] > _MIN_GROUNDING_ODDS:
            clusters.merge(chain.members[0], best_entity.members[0])


def _merge_declared_names(clusters: EntityClusters) -> None:
    """Merge the mentions that have one `declared_name`, whatever constraints that violates."""
    first_index_by_name: dict[str, int] = {}
    for index, mention in enumerate(clusters.table.mentions):
        if mention.declared_name is not None:
            clusters.merge(first_index_by_name.setdefault(mention.declared_name, index), index)


def _may_name_person(mention: Mention) -> bool:
    """Test a name by its form and role as well, since the entity recognizer often takes a person for a company."""
    if mention.number is not Number.SINGULAR:
        return False
    if mention.animacy is Animacy.PERSON:
        return True
    if not mention.text.istitle() or mention.stop - mention.first > len(mention.name):
        return False
    return mention.role is not Role.OTHER and (len(mention.name) == 1 or mention.gender_evidence.is_known)


def _is_nonreferring(tokens: TokenTable, mention: Mention) -> bool:
    """Test whether a name is a predicate, an appositive or a modifier, which chains leave out."""
    return tokens.relations[mention.head] in ("appos", "compound") or tokens.find_child(mention.head, "cop") is not None


def _is_named_person(clusters: EntityClusters, entity: Entity, named_members: list[int]) -> bool:
    if entity.declared_name or entity.recurring_names or not entity.families.isdisjoint(GENDERED_FAMILIES):
        return True
    mentions = [clusters.table.mentions[member] for member in named_members]
    if len(entity.members) == 1 and any(_is_nonreferring(clusters.table.tokens, mention) for mention in mentions):
        return False
    return any(map(_may_name_person, mentions)) and entity.families.isdisjoint(_IMPERSONAL_FAMILIES)


def _collect_person_names(clusters: EntityClusters) -> dict[int, NameOccurrence]:
    """Describe the names of the entities that are people, by mention index."""
    table = clusters.table
    occurrences = {}
    for chain_index, entity in enumerate(clusters.list_entities()):
        names = {member: name for member in entity.members if (name := clusters.person_names[member]) is not None}
        if not _is_named_person(clusters, entity, list(names)):
            continue
        for member, name in names.items():
            mention = table.mentions[member]
            # A single word may be a surname, so its gender as a given name is no evidence.
            gender = entity.certain_gender or (mention.gender_evidence if len(name.words) > 1 else 0)
            occurrences[member] = NameOccurrence(mention, name, chain_index, gender, table.is_quoted(mention))
    return occurrences


def merge_namesakes(clusters: EntityClusters) -> None:
    """Merge the entities whose names denote one person, at any distance, so that a character has one chain.

    Args:
        clusters: The entities, which are changed in place.
    """
    _merge_declared_names(clusters)
    occurrences = _collect_person_names(clusters)
    person_counts: dict[Entity, Counter[int]] = defaultdict(Counter)
    for index, person in zip(occurrences, identify_people(list(occurrences.values())), strict=True):
        person_counts[clusters.entities[index]][person] += 1

    namesakes_by_person: dict[int, list[int]] = defaultdict(list)
    for entity in sorted(person_counts, key=lambda entity: -len(entity.members)):
        counts = person_counts[entity]
        namesakes = namesakes_by_person[max(counts, key=counts.__getitem__)]
        member = entity.members[0]
        for namesake in namesakes[:_MAX_NAMESAKE_CHECKS]:
            if not clusters.violates_constraints(namesake, member):
                clusters.merge(namesake, member)
                break
        else:
            namesakes.append(member)
