"""Entities: a partition of the mentions that is merged as the text is read, and the constraints on merging."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from compsem.discourse.common.token_table import ROOT
from compsem.discourse.coreference.clustering.person_names import (
    PersonName,
    are_disjoint_names,
    have_conflicting_titles,
    infer_name_genders,
    parse_person_name,
)
from compsem.discourse.coreference.mentions.attributes import (
    Animacy,
    Gender,
    Number,
    PronounFamily,
    are_opposite_genders,
)
from compsem.discourse.coreference.mentions.columns import NO_MENTION
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.pairs import ScoredMention

GENDERED_FAMILIES = frozenset([PronounFamily.HE, PronounFamily.SHE])
# These limits keep the cost of a comparison constant in a long text.
_MAX_NAMES = 20
_MAX_DISJOINT_CHECKS = 8


@dataclass(eq=False, slots=True)
class Entity:
    """A cluster of coreferent mentions, with a summary of their attributes.

    Attributes:
        members: Mention indices, in the order in which they were merged.
        gender_score: The sum of the members' `Gender` values.
        certain_gender: The gender of a member whose gender is certain, or `Gender.UNKNOWN`.
        has_nominal: Whether any member is not a pronoun.
        families: The families of the pronouns.
        numbers: The numbers of the nominal members.
        animacies: The animacies of the nominal members.
        names: The lower-case names of the members.
        titled_names: The names that have a title.
        recurring_names: The names that recur with pronouns of one gender, and the declared names.
        declared_name: The name that the user declared for a member, or `None`.
        verbs: Token indices of the verbs that the members are arguments of.
        disjoint_mentions: Indices of the mentions that binding forbids as antecedents of its members.
    """

    members: list[int]
    gender_score: int = 0
    certain_gender: Gender = Gender.UNKNOWN
    has_nominal: bool = False
    families: set[PronounFamily] = field(default_factory=set)
    numbers: set[Number] = field(default_factory=set)
    animacies: set[Animacy] = field(default_factory=set)
    names: set[tuple[str, ...]] = field(default_factory=set)
    titled_names: set[PersonName] = field(default_factory=set)
    recurring_names: set[PersonName] = field(default_factory=set)
    declared_name: str | None = None
    verbs: set[int] = field(default_factory=set)
    disjoint_mentions: list[int] = field(default_factory=list)

    @property
    def is_gendered_pronoun_chain(self) -> bool:
        """Whether all members are pronouns, and one is a form of *he* or *she*."""
        return not self.has_nominal and self.certain_gender.is_known

    def extend(self, other: "Entity") -> None:
        """Add the members and attributes of `other` to this entity."""
        self.members += other.members
        self.gender_score += other.gender_score
        if not self.certain_gender.is_known:
            self.certain_gender = other.certain_gender
        self.has_nominal |= other.has_nominal
        self.families |= other.families
        self.numbers |= other.numbers
        self.animacies |= other.animacies
        if len(self.names) < _MAX_NAMES:
            self.names |= other.names
        if len(self.titled_names) < _MAX_NAMES:
            self.titled_names |= other.titled_names
        self.recurring_names |= other.recurring_names
        self.declared_name = self.declared_name or other.declared_name
        self.verbs |= other.verbs
        self.disjoint_mentions += other.disjoint_mentions

    def contradicts(self, other: "Entity") -> bool:
        """Return whether `other` differs from this entity in title, name, gender or animacy."""
        if self.declared_name and other.declared_name:
            return self.declared_name != other.declared_name
        if are_opposite_genders(self.certain_gender, other.certain_gender):
            return True
        if self.titled_names and have_conflicting_titles(self.titled_names, other.titled_names):
            return True
        if self.recurring_names and are_disjoint_names(self.recurring_names, other.recurring_names):
            return True
        # Mrs Charles is not Charles.
        is_titled_namesake = (self.titled_names or other.titled_names) and not self.names.isdisjoint(other.names)
        if is_titled_namesake and are_opposite_genders(self.gender_score, other.gender_score):
            return True
        families = self.families | other.families
        return PronounFamily.IT in families and not families.isdisjoint(GENDERED_FAMILIES)


class EntityClusters:
    """A partition of a document's mentions into entities. Each mention starts as a singleton.

    Args:
        table: The document's mentions.
        scored_mentions: The candidates of each anaphor, from which the genders of recurring names are inferred.

    Attributes:
        person_names: The name of each mention, or `None`.
        entities: The current entity of each mention.
    """

    def __init__(self, table: MentionTable, scored_mentions: Iterable[ScoredMention] = ()) -> None:
        self.table = table
        self.person_names = [parse_person_name(table.tokens, mention) for mention in table.mentions]
        name_genders = infer_name_genders(self.person_names, table.mentions, scored_mentions)
        self.entities = [self._create_singleton(index, name_genders) for index in range(len(table.mentions))]

    def _create_singleton(self, index: int, name_genders: dict[PersonName, Gender]) -> Entity:
        mention = self.table.mentions[index]
        entity = Entity([index], gender_score=int(mention.gender_evidence), declared_name=mention.declared_name)
        if mention.pronoun:
            entity.families.add(mention.pronoun.family)
        else:
            entity.has_nominal = True
            entity.numbers.add(mention.number)
            entity.animacies.add(mention.animacy)
        if mention.name:
            entity.names.add(self.table.names[index])
        if (name := self.person_names[index]) is not None:
            if name.title:
                entity.titled_names.add(name)
            if name in name_genders:
                entity.recurring_names.add(name)
                entity.certain_gender = name_genders[name]
            elif mention.declared_name:
                entity.recurring_names.add(name)
        if mention.gender_evidence.is_certain:
            entity.certain_gender = mention.gender_evidence
        if mention.verb != ROOT:
            entity.verbs.add(mention.verb)
        if (disjoint_mention := self.table.find_disjoint_mention(mention, across_conjuncts=True)) != NO_MENTION:
            entity.disjoint_mentions.append(disjoint_mention)
        entity.disjoint_mentions += self.table.participants.disjoint_mentions.get(index, ())
        return entity

    def merge(self, first_index: int, second_index: int) -> None:
        """Merge the entities of the mentions at `first_index` and `second_index`. The larger one is extended."""
        smaller = self.entities[first_index]
        larger = self.entities[second_index]
        if smaller is larger:
            return
        if smaller.declared_name and larger.declared_name and smaller.declared_name != larger.declared_name:
            return  # also for the links that are made without a test of the constraints
        if len(smaller.members) > len(larger.members):
            smaller, larger = larger, smaller
        for member in smaller.members:
            self.entities[member] = larger
        larger.extend(smaller)

    def _violates_binding(self, entity: Entity, other: Entity) -> bool:
        recent_disjoint = entity.disjoint_mentions[-_MAX_DISJOINT_CHECKS:]
        return bool(recent_disjoint) and any(self.entities[index] is other for index in recent_disjoint)

    def violates_constraints(self, first_index: int, second_index: int) -> bool:
        """Return whether binding or a contradiction forbids merging the entities of two mentions."""
        first = self.entities[first_index]
        second = self.entities[second_index]
        return (
            self._violates_binding(first, second) or self._violates_binding(second, first) or first.contradicts(second)
        )

    def is_linkable(self, anaphor: int, candidate: int) -> bool:
        """Return whether the mentions `anaphor` and `candidate` are in different entities that may be merged."""
        return self.entities[anaphor] is not self.entities[candidate] and not self.violates_constraints(
            anaphor, candidate
        )

    def list_entities(self) -> list[Entity]:
        """Return the distinct entities, in the order of their first mentions."""
        return list(dict.fromkeys(self.entities))

    def build_chains(self) -> list[list[Mention]]:
        """Return the mentions of each entity that has at least two, in text order."""
        chains = []
        for entity in self.list_entities():
            if len(entity.members) > 1:
                chains.append([self.table.mentions[member] for member in sorted(entity.members)])
        return chains
