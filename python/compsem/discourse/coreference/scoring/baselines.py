"""Scores of the two baselines for third-person pronouns: a pair classifier, and salience rules."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import ROOT
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, Number, Role, are_opposite_genders
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.constraints import find_disagreement, has_name
from compsem.discourse.coreference.scoring.pairs import MentionPairs, PairChunk, ScoredChunk, iter_anaphor_ranges
from compsem.numerics.arrays import Float32Array

_SENTENCE_WINDOW = 5
_MAX_CANDIDATES_PER_SIDE = 150  # only a text without sentence boundaries reaches this
_PROBABILITY_FLOOR = 1e-9
_TIE_BREAK_PER_MENTION = 1e-4

_ROLE_SALIENCE = np.array([{Role.SUBJECT: 2.0, Role.OBJECT: 1.0, Role.OTHER: 0.0}[role] for role in Role])
_PARALLEL_ROLE_BONUS = 0.5
_PARALLEL_VERB_BONUS = 2.5
_SENTENCE_DISTANCE_PENALTY = 1.5
_MENTION_DISTANCE_PENALTY = 0.05
_DISAGREEMENT_PENALTY = 5
_NAMED_THING_PENALTY = 2.5
_SAME_GOVERNOR_PENALTY = 2
_CATAPHORA_PENALTY = 4


class Baseline(StrEnum):
    """The values of `model` that select a baseline."""

    PAIRWISE = "pairwise"
    SALIENCE = "salience"


class PairwiseFeatures(NamedTuple):
    """The eight features of the pairwise baseline. The field names are saved, and `explain=True` reports them."""

    cataphoric: bool
    number: bool
    gender: bool
    same_verb: bool
    distance: int
    role: str
    parallel: bool
    form: str

    def to_strings(self) -> Features:
        """Return the classifier's feature strings."""
        return [f"{name} {value}" for name, value in zip(self._fields, self, strict=True)]


def _find_nearby_candidates(table: MentionTable, index: int) -> list[int]:
    sentence = table.mentions[index].sentence
    first, stop = table.columns.sentence.searchsorted([sentence - _SENTENCE_WINDOW, sentence + 1]).tolist()
    earlier = range(max(first, index - _MAX_CANDIDATES_PER_SIDE), index)
    later = range(index + 1, min(stop, index + _MAX_CANDIDATES_PER_SIDE))
    return [*reversed(earlier), *later]


def generate_nearby_pairs(table: MentionTable) -> list[PairChunk]:
    """Pair each third-person pronoun with the mentions of its sentence and of the five before.

    Args:
        table: The document's mentions.

    Returns:
        The pairs in chunks.
    """
    chunks = []
    for anaphor_range in iter_anaphor_ranges(table):
        candidates = {}
        for index in anaphor_range:
            mention = table.mentions[index]
            if mention.pronoun and mention.person == 3:
                candidates[index] = _find_nearby_candidates(table, index)
        chunks.append(PairChunk(anaphor_range, MentionPairs.from_candidates(table, candidates)))
    return chunks


def extract_pairwise_features(table: MentionTable, pairs: MentionPairs) -> list[PairwiseFeatures]:
    """Extract the features of the pairwise baseline.

    Args:
        table: The document's mentions.
        pairs: Pairs whose anaphors are pronouns.

    Returns:
        The features of each pair.
    """
    disagreement = find_disagreement(table.select_columns(pairs.anaphors), table.select_columns(pairs.antecedents))
    agrees_in_number = (~disagreement.number).tolist()
    agrees_in_gender = (~(disagreement.gender | disagreement.animacy)).tolist()
    feature_rows = []
    for row, (anaphor, antecedent) in enumerate(zip(pairs.anaphors.tolist(), pairs.antecedents.tolist(), strict=True)):
        pronoun = table.mentions[anaphor]
        candidate = table.mentions[antecedent]
        has_opposite_gender = are_opposite_genders(pronoun.gender_evidence, candidate.gender_evidence)
        features = PairwiseFeatures(
            cataphoric=antecedent > anaphor,
            number=agrees_in_number[row],
            gender=agrees_in_gender[row] and not has_opposite_gender,
            same_verb=pronoun.verb == candidate.verb != ROOT,
            distance=pronoun.sentence - candidate.sentence,
            role=str(candidate.role),
            parallel=pronoun.role is candidate.role,
            form=str(candidate.form),
        )
        feature_rows.append(features)
    return feature_rows


def _compute_pairwise_scores(classifier: ModelComponent, table: MentionTable, pairs: MentionPairs) -> Float32Array:
    """Return each pair's log odds. Ties are broken in favor of the nearer candidate."""
    feature_rows = [features.to_strings() for features in extract_pairwise_features(table, pairs)]
    # The sorted classes are "False" and "True".
    negative, positive = (predict_probabilities(classifier, feature_rows) + _PROBABILITY_FLOOR).T
    mention_distance = abs(pairs.anaphors - pairs.antecedents)
    return np.asarray(np.log(positive / negative) - _TIE_BREAK_PER_MENTION * mention_distance, np.float32)


def _compute_salience_scores(table: MentionTable, pairs: MentionPairs) -> Float32Array:
    """Score recency, grammatical role, parallelism and agreement. The decoder adds a bonus for repeated mention."""
    pronoun = table.select_columns(pairs.anaphors)
    candidate = table.select_columns(pairs.antecedents)
    sentence_distance = pronoun.sentence - candidate.sentence
    has_parallel_verb = (pronoun.governor_lemma_hash == candidate.governor_lemma_hash) & (sentence_distance > 0)
    parallelism = np.where(has_parallel_verb, _PARALLEL_ROLE_BONUS + _PARALLEL_VERB_BONUS, _PARALLEL_ROLE_BONUS)
    is_it = pronoun.animacy == Animacy.THING.code

    disagrees = pronoun.gender * candidate.gender < 0
    disagrees |= (pronoun.number != candidate.number) & (candidate.number != Number.UNKNOWN.code)
    disagrees |= (pronoun.animacy == Animacy.PERSON.code) & (candidate.animacy == Animacy.GROUP.code)
    disagrees |= is_it & ((candidate.animacy == Animacy.PERSON.code) | (candidate.gender != Gender.UNKNOWN))

    scores = _ROLE_SALIENCE[candidate.role] + np.where(pronoun.role == candidate.role, parallelism, 0)
    scores -= _SENTENCE_DISTANCE_PENALTY * sentence_distance
    scores -= _MENTION_DISTANCE_PENALTY * abs(pairs.anaphors - pairs.antecedents)
    scores[disagrees] -= _DISAGREEMENT_PENALTY
    scores[is_it & has_name(candidate)] -= _NAMED_THING_PENALTY
    # Binding allows "Kim took it with him", but two dependents of one word seldom corefer.
    scores[(pronoun.governor == candidate.governor) & (pronoun.is_reflexive == 0)] -= _SAME_GOVERNOR_PENALTY
    scores[pairs.antecedents > pairs.anaphors] -= _CATAPHORA_PENALTY
    return np.asarray(scores, np.float32)


def score_baseline_pairs(
    baseline: Baseline, pairwise_classifier: ModelComponent | None, table: MentionTable
) -> list[ScoredChunk]:
    """Score the nearby candidates of each third-person pronoun.

    Args:
        baseline: The scoring method.
        pairwise_classifier: The classifier, which only `Baseline.PAIRWISE` needs.
        table: The document's mentions.

    Returns:
        The pairs in chunks, with a score for each allowed pair.
    """
    scored_chunks = []
    for chunk in generate_nearby_pairs(table):
        pairs = chunk.pairs.select_allowed()
        if baseline is Baseline.PAIRWISE:
            assert pairwise_classifier is not None
            scores = _compute_pairwise_scores(pairwise_classifier, table, pairs)
        else:
            scores = _compute_salience_scores(table, pairs)
        scored_chunks.append(ScoredChunk(chunk.anaphor_range, chunk.pairs, scores))
    return scored_chunks
