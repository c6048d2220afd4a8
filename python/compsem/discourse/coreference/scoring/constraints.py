"""Agreement and binding constraints, which rule out candidate antecedents."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.token_table import ROOT
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, Number, PronounFamily, Role
from compsem.discourse.coreference.mentions.columns import MentionColumns
from compsem.discourse.coreference.mentions.lexicon import GIVEN_NAME_CLASS
from compsem.numerics.arrays import BoolArray, IndexArray


class Constraint(IntEnum):
    """The constraint that a pair violates. Results report the lower-case name."""

    NONE = 0
    GENDER = 1
    NUMBER = 2
    ANIMACY = 3
    PERSON = 4
    BINDING = 5


class Disagreement(NamedTuple):
    """For each agreement feature, a mask of shape `(pair_count,)` of the pairs that disagree in it."""

    gender: BoolArray
    number: BoolArray
    animacy: BoolArray
    person: BoolArray


def is_pronoun(mentions: MentionColumns) -> BoolArray:
    """Return the mask of the `mentions` that are personal pronouns."""
    return np.not_equal(mentions.family, PronounFamily.NONE.code)


def has_name(mentions: MentionColumns) -> BoolArray:
    """Return the mask of the `mentions` that have a proper name."""
    return mentions.name_bits > 0


def have_same_verb(anaphor: MentionColumns, candidate: MentionColumns) -> BoolArray:
    """Return the mask of the pairs in which `anaphor` and `candidate` are arguments of one verb."""
    return np.logical_and(anaphor.verb == candidate.verb, anaphor.verb != ROOT)


def contains_head(outer: MentionColumns, inner: MentionColumns) -> BoolArray:
    """Return the mask of the pairs in which the head of `inner` lies within `outer`."""
    return (outer.first <= inner.head) & (inner.head < outer.stop)


def find_disagreement(pronoun: MentionColumns, candidate: MentionColumns) -> Disagreement:
    """Find the pairs that cannot agree. A group can be *they*, and so can a person of unknown gender.

    Args:
        pronoun: The columns of each pair's pronoun.
        candidate: The columns of each pair's candidate antecedent.

    Returns:
        A mask for each agreement feature.
    """
    is_common = ~has_name(candidate)
    is_candidate_pronoun = is_pronoun(candidate)
    has_certain_gender = abs(candidate.gender) == abs(Gender.MASCULINE)
    is_thing = (candidate.animacy == Animacy.THING.code) & is_common
    is_certain_person = (candidate.animacy == Animacy.PERSON.code) & (
        has_certain_gender | is_candidate_pronoun | (candidate.noun_class == GIVEN_NAME_CLASS)
    )
    is_certain_plural = (candidate.number == Number.PLURAL.code) & (is_common | (candidate.is_coordination > 0))
    is_certain_singular = (candidate.number == Number.SINGULAR.code) & (
        has_certain_gender | (is_thing & ~is_candidate_pronoun) | (candidate.is_conjunct > 0)
    )
    differs_in_person = (pronoun.person == 3) != (candidate.person == 3)
    return Disagreement(
        gender=pronoun.gender * candidate.gender == Gender.MASCULINE * Gender.FEMININE,
        number=((pronoun.number == Number.SINGULAR.code) & is_certain_plural)
        | ((pronoun.number == Number.PLURAL.code) & is_certain_singular),
        animacy=((pronoun.animacy == Animacy.PERSON.code) & is_thing)
        | ((pronoun.family == PronounFamily.IT.code) & is_certain_person)
        | ((pronoun.is_identifying > 0) & is_thing),
        person=is_candidate_pronoun & differs_in_person & (pronoun.turn == candidate.turn),
    )


def _find_binding_violations(pronoun: MentionColumns, candidate: MentionColumns, agrees: BoolArray) -> BoolArray:
    """A reflexive refers to an earlier argument of its verb if one agrees. Any other pronoun refers to none."""
    is_coargument = have_same_verb(pronoun, candidate) & (pronoun.head != candidate.head)
    is_binder = is_coargument & agrees & (candidate.indices < pronoun.indices)
    # Counting from the chunk's first pronoun keeps the array of `bincount` small.
    groups = pronoun.indices - pronoun.indices[:1].sum()
    has_binder = np.bincount(groups, is_binder)[groups] > 0
    violates_reflexive = has_binder & ~is_coargument

    are_subject_and_object = (
        (pronoun.role != Role.OTHER.code) & (candidate.role != Role.OTHER.code) & (pronoun.role != candidate.role)
    )
    violates_nonreflexive = is_coargument & are_subject_and_object & (candidate.is_reflexive == 0)
    violates_nonreflexive |= pronoun.disjoint_mention == candidate.indices

    is_nested = contains_head(candidate, pronoun) & (
        (pronoun.governor == candidate.head) | (candidate.is_coordination > 0)
    )
    # A predicate of a person, as in "Kim is a singer", is not an antecedent of "he" or "she".
    is_person_predicate = (
        (candidate.is_predicative > 0)
        & ~is_pronoun(candidate)
        & (candidate.animacy == Animacy.PERSON.code)
        & (candidate.gender == Gender.UNKNOWN)
        & (pronoun.gender != Gender.UNKNOWN)
    )
    violations: BoolArray = np.where(pronoun.is_reflexive > 0, violates_reflexive, violates_nonreflexive)
    violations |= is_nested | is_person_predicate
    return violations


def _select_first_violation(violations: dict[Constraint, BoolArray]) -> IndexArray:
    return np.select(list(violations.values()), list(violations), Constraint.NONE)


def find_violated_constraints(anaphor: MentionColumns, candidate: MentionColumns) -> IndexArray:
    """Find the first constraint that each pair violates.

    Args:
        anaphor: The columns of each pair's anaphor, sorted by mention index.
        candidate: The columns of each pair's candidate antecedent.

    Returns:
        `Constraint` values of shape `(pair_count,)`.
    """
    disagreement = find_disagreement(anaphor, candidate)
    agrees = ~np.any(disagreement, axis=0)
    pronoun_violations = {
        Constraint.GENDER: disagreement.gender,
        Constraint.NUMBER: disagreement.number,
        Constraint.ANIMACY: disagreement.animacy,
        Constraint.PERSON: disagreement.person,
        Constraint.BINDING: _find_binding_violations(anaphor, candidate, agrees),
    }
    # A nominal excludes only the opposite gender, distant pronouns, and its own coordination.
    nominal_violations = {
        Constraint.GENDER: disagreement.gender,
        Constraint.PERSON: is_pronoun(candidate) & (anaphor.sentence - candidate.sentence > 1),
        Constraint.BINDING: anaphor.head == candidate.head,
    }
    return np.where(
        is_pronoun(anaphor), _select_first_violation(pronoun_violations), _select_first_violation(nominal_violations)
    )
