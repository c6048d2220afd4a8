"""The antecedent and the confidence of each pronoun."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from compsem.discourse.coreference.calibration import Calibration
from compsem.discourse.coreference.clustering.decoder import Clustering
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.baselines import extract_pairwise_features
from compsem.discourse.coreference.scoring.constraints import Constraint, is_pronoun
from compsem.discourse.coreference.scoring.pairs import ScoredChunk

_MAX_PATH_LENGTH = 51  # links that are followed from a pronoun
_PATH_DECAY = 0.7  # the exponent of each link's probability, relative to that of the link before
_INDIRECT_ANTECEDENT_FACTOR = 0.5  # for a nominal that is in the pronoun's entity, but not on its path
_MAX_MEMBER_CHECKS = 50


class Candidate(NamedTuple):
    """A candidate antecedent of a pronoun, as `explain=True` reports it.

    Attributes:
        mention: The candidate.
        features: The eight features of the pairwise baseline, by name.
        ruled_out: `"gender"`, `"number"`, `"animacy"`, `"person"` or `"binding"`, or `None` if it is allowed.
        score: The model's score, or `None` if the candidate is ruled out.
    """

    mention: Mention
    features: dict[str, Any]
    ruled_out: str | None
    score: float | None


class Link(NamedTuple):
    """A pronoun and what it refers to.

    Attributes:
        pronoun: The pronoun.
        antecedents: One mention, which is not a pronoun if the entity has another; none for a pleonastic or unresolved
            pronoun.
        confidence: The probability that `antecedents` is correct, or 0 if it is empty.
        quoted: Whether the pronoun is inside a quotation.
        candidates: With `explain=True`, the candidates in descending order of score. Otherwise `None`.
    """

    pronoun: Mention
    antecedents: list[Mention]
    confidence: float
    quoted: bool
    candidates: list[Candidate] | None

    @property
    def antecedent(self) -> Mention | None:
        """The antecedent, or `None` if the pronoun is pleonastic or unresolved."""
        return self.antecedents[0] if self.antecedents else None


def _trace_antecedents(clustering: Clustering, pronoun_index: int) -> tuple[list[Mention], float]:
    """Follow a pronoun's links to the nearest nominal, and return it with the probability of that path.

    A later link to an entity corroborates an earlier one, so each link's uncertainty counts less than the last.
    """
    mentions = clustering.clusters.table.mentions
    members = clustering.clusters.entities[pronoun_index].members
    index = pronoun_index
    probability = 1.0
    for step in range(min(len(members), _MAX_PATH_LENGTH)):
        decision = clustering.decisions.get(index)
        if decision is None or decision.antecedent is None:
            break
        probability *= decision.probability ** (_PATH_DECAY**step)
        index = decision.antecedent
        if not mentions[index].pronoun:
            return [mentions[index]], probability

    for member in members[:_MAX_MEMBER_CHECKS]:
        if not mentions[member].pronoun:
            return [mentions[member]], probability * _INDIRECT_ANTECEDENT_FACTOR
    if index == pronoun_index:
        return [], probability
    return [mentions[index]], probability


def explain_pronouns(table: MentionTable, scored_chunks: Iterable[ScoredChunk]) -> dict[int, list[Candidate]]:
    """List the candidates of each pronoun.

    Args:
        table: The document's mentions, with the pleonastic pronouns marked.
        scored_chunks: The scored pairs.

    Returns:
        For the mention index of each referential pronoun, its referential candidates in descending order of score.
    """
    mentions = table.mentions
    candidates_by_pronoun: dict[int, list[Candidate]] = {
        index: [] for index, mention in enumerate(mentions) if mention.pronoun and not mention.pleonastic
    }
    for chunk in scored_chunks:
        is_pronoun_pair = is_pronoun(table.select_columns(chunk.pairs.anaphors))
        pairs = chunk.pairs.select(is_pronoun_pair)
        allowed_scores = iter(chunk.scores[is_pronoun_pair[chunk.pairs.is_allowed]].tolist())
        for anaphor, antecedent, violation, features in zip(
            pairs.anaphors.tolist(),
            pairs.antecedents.tolist(),
            pairs.violations.tolist(),
            extract_pairwise_features(table, pairs),
            strict=True,
        ):
            is_allowed = violation == Constraint.NONE
            score = next(allowed_scores) if is_allowed else None
            ruled_out = None if is_allowed else Constraint(violation).name.lower()
            if not mentions[anaphor].pleonastic and not mentions[antecedent].pleonastic:
                candidates_by_pronoun[anaphor].append(
                    Candidate(mentions[antecedent], features._asdict(), ruled_out, score)
                )
    for candidates in candidates_by_pronoun.values():
        candidates.sort(key=lambda candidate: math.inf if candidate.score is None else -candidate.score)
    return candidates_by_pronoun


def build_links(
    clustering: Clustering, calibration: Calibration, candidates_by_pronoun: Mapping[int, list[Candidate]]
) -> list[Link]:
    """Give each pronoun its antecedents and a calibrated confidence.

    Args:
        clustering: The decoder's output.
        calibration: Maps the probability of a path of links to a confidence.
        candidates_by_pronoun: The result of `explain_pronouns`, or an empty mapping.

    Returns:
        A link for each pronoun, in text order.
    """
    table = clustering.clusters.table
    links = []
    for index, mention in enumerate(table.mentions):
        if mention.pronoun:
            antecedents, probability = _trace_antecedents(clustering, index)
            confidence = calibration.apply(probability, len(table.tokens)) if antecedents else 0.0
            candidates = candidates_by_pronoun.get(index)
            links.append(Link(mention, antecedents, confidence, table.is_quoted(mention), candidates))
    return links
