"""Categorical features of a pair of an anaphor and a candidate antecedent. Each value is a small integer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.token_table import ROOT
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, Number, Role
from compsem.discourse.coreference.mentions.columns import MentionColumns
from compsem.discourse.coreference.mentions.mention_table import CONNECTIVES_BY_RELATION, MentionTable
from compsem.discourse.coreference.mentions.speaker_attribution import NARRATION
from compsem.discourse.coreference.scoring.constraints import contains_head, has_name, have_same_verb
from compsem.discourse.coreference.scoring.pairs import MentionPairs, count_preceding
from compsem.numerics.arrays import BoolArray, IndexArray

# The number of values of each feature. Saved models depend on these numbers and on their order.
FEATURE_SIZES = {
    "sentence_distance": 10,
    "mention_distance": 16,
    "token_distance": 12,
    "paragraph_distance": 4,
    "gender": 7,
    "numbers": 9,
    "animacies": 25,
    "pronoun_family": 3,
    "semantic_class": 4,
    "string_match": 3,
    "content_overlap": 8,
    "name_overlap": 10,
    "given_name": 3,
    "numerals": 3,
    "acronym": 2,
    "nesting": 3,
    "same_verb": 2,
    "roles": 9,
    "same_governor": 2,
    "candidate_commands": 6,
    "anaphor_commands": 6,
    "predication": 5,
    "subject": 4,
    "clause_path": 8,
    "coherence_relation": 3 * len(CONNECTIVES_BY_RELATION),
    "speaker": 5,
    "turns": 7,
    "compatible_rank": 9,
    "subject_rank": 6,
    "name_rank": 6,
    "match_rank": 6,
}

type _FeatureColumns = dict[str, NDArray[Any]]


def _bucketize(values: IndexArray, *limits: int) -> IndexArray:
    return np.searchsorted(limits, values, "right")


def _encode_first_true(*conditions: BoolArray) -> IndexArray:
    """Return the 1-based index of the first true condition, or 0."""
    return np.select(conditions, range(1, len(conditions) + 1), 0)


def _encode_flags(*flags: BoolArray) -> IndexArray:
    """Pack the flags into an integer, with the first as the lowest bit."""
    codes = np.zeros(len(flags[0]), np.int64)
    for bit, flag in enumerate(flags):
        codes |= flag.astype(np.int64) << bit
    return codes


def _have_same_value(first: IndexArray, second: IndexArray) -> BoolArray:
    """Compare two columns in which 0 is a missing value."""
    return np.logical_and(first > 0, first == second)


def _encode_match(first: IndexArray, second: IndexArray) -> IndexArray:
    """Return 0 where either value is missing, 1 where they differ, and 2 where they are equal."""
    return np.where((first > 0) & (second > 0), 1 + (first == second), 0)


def _encode_overlap(first_bits: IndexArray, second_bits: IndexArray) -> IndexArray:
    is_subset = (first_bits & ~second_bits) == 0
    is_superset = (second_bits & ~first_bits) == 0
    intersects = (first_bits & second_bits) > 0
    return _encode_flags(is_subset, is_superset, intersects)


def _encode_command(upper: MentionColumns, lower: MentionColumns) -> IndexArray:
    """Return 0 unless `upper` c-commands `lower`, and otherwise 1 plus the clipped difference in depth."""
    commands = (upper.command_first <= lower.head) & (lower.head <= upper.command_last)
    return np.where(commands, 1 + (lower.depth - upper.depth).clip(0, 4), 0)


def _have_same_head(anaphor: MentionColumns, candidate: MentionColumns) -> BoolArray:
    return np.logical_and(
        anaphor.lemma_hash == candidate.lemma_hash, anaphor.is_coordination == candidate.is_coordination
    )


def _compute_distance_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    mention_distance = anaphor.indices - candidate.indices
    return {
        "sentence_distance": _bucketize(anaphor.sentence - candidate.sentence, 0, 1, 2, 3, 4, 6, 10, 20, 40),
        "mention_distance": _bucketize(mention_distance, -3, -1, 1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50, 100, 200),
        "token_distance": _bucketize(anaphor.first - candidate.stop, -5, 0, 1, 2, 3, 5, 9, 16, 30, 60, 150),
        "paragraph_distance": (anaphor.paragraph - candidate.paragraph).clip(0, 3),
    }


def _compute_agreement_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    gender_agreement = anaphor.gender * candidate.gender
    # Values 0 to 4 grade the agreement of two known genders. Values 5 and 6 are for an unknown one.
    unknown_gender_code = np.where(candidate.gender == Gender.UNKNOWN, 5, 6)
    return {
        "gender": np.where(gender_agreement == 0, unknown_gender_code, _bucketize(gender_agreement, -1, 0, 2, 4)),
        "numbers": len(Number) * anaphor.number + candidate.number,
        "animacies": len(Animacy) * anaphor.animacy + candidate.animacy,
        "pronoun_family": _encode_match(anaphor.family, candidate.family),
        "semantic_class": _encode_flags(
            _have_same_value(anaphor.noun_class, candidate.noun_class),
            _have_same_value(anaphor.entity_type_hash, candidate.entity_type_hash),
        ),
    }


def _compute_string_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    is_exact_match = anaphor.content_hash == candidate.content_hash
    are_both_names = has_name(anaphor) & has_name(candidate)
    name_overlap = _encode_overlap(anaphor.name_bits, candidate.name_bits)
    is_name_in_content = (anaphor.name_bits & candidate.content_bits) > 0
    return {
        "string_match": np.where(is_exact_match, 2, _have_same_head(anaphor, candidate)),
        "content_overlap": _encode_overlap(anaphor.content_bits, candidate.content_bits),
        "name_overlap": np.where(are_both_names, 2 + name_overlap, is_name_in_content),
        "given_name": _encode_match(anaphor.given_name_hash, candidate.given_name_hash),
        "numerals": _encode_match(anaphor.numeral_bits, candidate.numeral_bits),
        "acronym": (anaphor.initials_hash == candidate.lemma_hash) | (candidate.initials_hash == anaphor.lemma_hash),
    }


def _compute_syntax_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    is_anaphor_dependent = anaphor.governor == candidate.head
    is_candidate_dependent = candidate.governor == anaphor.head
    return {
        "nesting": _encode_first_true(contains_head(candidate, anaphor), contains_head(anaphor, candidate)),
        "same_verb": have_same_verb(anaphor, candidate),
        "roles": len(Role) * anaphor.role + candidate.role,
        "same_governor": anaphor.governor_lemma_hash == candidate.governor_lemma_hash,
        "candidate_commands": _encode_command(candidate, anaphor),
        "anaphor_commands": _encode_command(anaphor, candidate),
        "predication": _encode_first_true(
            is_candidate_dependent & (candidate.role == Role.SUBJECT.code),
            is_anaphor_dependent & (anaphor.role == Role.SUBJECT.code),
            is_anaphor_dependent & (anaphor.is_appositive > 0),
            is_candidate_dependent & (candidate.is_appositive > 0),
        ),
    }


def _compute_clause_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    # Values 0 and 1 are for different sentences, 2 for one clause, and 3 to 7 for the difference in clause depth.
    depth_difference = (anaphor.clause_depth - candidate.clause_depth).clip(-2, 2)
    path_in_sentence = np.where(anaphor.clause == candidate.clause, 2, 5 + depth_difference)
    is_main_subject = candidate.main_subject == candidate.head
    adjacency = _encode_first_true(
        anaphor.parent_clause == candidate.clause,
        (anaphor.sentence == candidate.sentence + 1) & (candidate.parent_clause == ROOT),
    )
    relation = adjacency * len(CONNECTIVES_BY_RELATION) + anaphor.connective_relation
    return {
        "subject": _encode_first_true(
            anaphor.subject == candidate.head,
            anaphor.parent_subject == candidate.head,
            anaphor.main_subject == candidate.head,
        ),
        "clause_path": np.where(anaphor.sentence == candidate.sentence, path_in_sentence, is_main_subject),
        "coherence_relation": np.where(adjacency > 0, relation, 0),
    }


def _compute_speech_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    is_anaphor_quoted = anaphor.turn != NARRATION
    is_candidate_quoted = candidate.turn != NARRATION
    is_candidate_speaker = anaphor.speaker == candidate.indices
    turn_relation = _encode_first_true(
        anaphor.turn == candidate.turn,
        _have_same_value(anaphor.speaker_lemma_hash, candidate.speaker_lemma_hash),
        (anaphor.turn - candidate.turn) % 2 == 0,
    )
    quotation_flags = _encode_flags(is_anaphor_quoted, is_candidate_quoted)
    return {
        "speaker": _encode_first_true(
            is_candidate_speaker & (anaphor.has_explicit_speaker == 0),
            is_candidate_speaker,
            anaphor.addressee == candidate.indices,
            candidate.speaker == anaphor.indices,
        ),
        "turns": quotation_flags + np.where(is_anaphor_quoted & is_candidate_quoted, turn_relation, 0),
    }


def _compute_rank_features(anaphor: MentionColumns, candidate: MentionColumns) -> _FeatureColumns:
    """Count the nearer candidates of each type. A feature's last value is for a candidate of another type."""

    def rank_among(is_competitor: BoolArray) -> IndexArray:
        return np.where(is_competitor, count_preceding(anaphor.indices, is_competitor).clip(0, 4), 5)

    agrees_in_animacy = (anaphor.animacy == Animacy.PERSON.code) == (candidate.animacy == Animacy.PERSON.code)
    agrees_in_animacy |= has_name(candidate) & (candidate.animacy == Animacy.UNKNOWN.code)
    is_compatible = (anaphor.gender * candidate.gender >= 0) & (anaphor.number == candidate.number) & agrees_in_animacy
    compatible_rank = _bucketize(count_preceding(anaphor.indices, is_compatible), 1, 2, 3, 4, 6, 9, 14)
    is_match = _have_same_head(anaphor, candidate) | _have_same_value(anaphor.family, candidate.family)
    return {
        "compatible_rank": np.where(is_compatible, compatible_rank, 8),
        "subject_rank": rank_among(is_compatible & (candidate.role == Role.SUBJECT.code)),
        "name_rank": rank_among(is_compatible & has_name(candidate)),
        "match_rank": rank_among(is_match),
    }


def compute_pair_features(table: MentionTable, pairs: MentionPairs) -> NDArray[np.uint8]:
    """Compute the categorical features of each pair.

    Args:
        table: The document's mentions.
        pairs: The pairs, with each anaphor's nearest candidate first.

    Returns:
        An array of shape `(len(pairs), len(FEATURE_SIZES))`.
    """
    anaphor = table.select_columns(pairs.anaphors)
    candidate = table.select_columns(pairs.antecedents)
    features = {
        **_compute_distance_features(anaphor, candidate),
        **_compute_agreement_features(anaphor, candidate),
        **_compute_string_features(anaphor, candidate),
        **_compute_syntax_features(anaphor, candidate),
        **_compute_clause_features(anaphor, candidate),
        **_compute_speech_features(anaphor, candidate),
        **_compute_rank_features(anaphor, candidate),
    }
    return np.stack([features[name].astype(np.uint8) for name in FEATURE_SIZES], axis=1)
