"""Training of the entity ranker, on the entities that the decoder itself builds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.coreference.clustering.decoder import cluster_mentions
from compsem.discourse.coreference.clustering.entities import EntityClusters
from compsem.discourse.coreference.clustering.entity_ranking import EntityCandidate, EntityRanker
from compsem.discourse.coreference.mentions.pleonastic import mark_pleonastic
from compsem.discourse.coreference.scoring.network import NullColumn, compute_log_odds
from compsem.discourse.coreference.scoring.pairs import ScoredChunk
from compsem.discourse.coreference.training.documents import REPEAT_COUNTS, Coverage, TrainingDocument
from compsem.discourse.coreference.training.gold_alignment import UNKNOWN_CHAIN
from compsem.discourse.coreference.training.linear_ranker import RankerTrainer
from compsem.runtime.progress import ProgressTask

_MAX_LABEL_MEMBERS = 10  # the most recently merged mentions of an entity decide its label
_RANKER_TRAINER = RankerTrainer(min_count=30, step_count=50, learning_rate=0.08, l2_penalty=10)


class _LabeledCandidate(NamedTuple):
    candidate: EntityCandidate
    is_correct: bool


type _RankingExample = list[_LabeledCandidate]


def _is_correct_entity(
    document: TrainingDocument, clusters: EntityClusters, anaphor: int, antecedent: int
) -> bool | None:
    """Return whether the antecedent or most of its entity is in the anaphor's chain, or `None` if that is unknown."""
    chains = document.gold.chains
    member_chains = chains[[antecedent, *clusters.entities[antecedent].members[-_MAX_LABEL_MEMBERS:]]]
    member_chains = member_chains[member_chains != UNKNOWN_CHAIN]
    if not len(member_chains):
        return None
    if chains[anaphor] < 0:
        return False
    is_match = member_chains == chains[anaphor]
    return bool(is_match[0] or is_match.mean() > 0.5)


def _label_candidates(
    document: TrainingDocument, clusters: EntityClusters, anaphor: int, candidates: list[EntityCandidate]
) -> _RankingExample | None:
    """Label the candidates for which the annotation decides, or return `None` if none is known to be correct."""
    null_candidate, *entity_candidates = candidates
    labeled = []
    for candidate in entity_candidates:
        assert candidate.antecedent is not None
        is_correct = _is_correct_entity(document, clusters, anaphor, candidate.antecedent)
        if is_correct is not None:
            labeled.append(_LabeledCandidate(candidate, is_correct))
    has_antecedent = any(entry.is_correct for entry in labeled)
    if not has_antecedent and document.coverage is Coverage.SINGLE_PRONOUN:
        return None
    if document.coverage is not Coverage.FULL:
        # How often a mention has no antecedent depends on the coverage, so each has its own features.
        features = [f"{feature} {document.coverage}" for feature in null_candidate.features]
        null_candidate = null_candidate._replace(features=features)
    return [_LabeledCandidate(null_candidate, not has_antecedent), *labeled]


def _collect_examples(
    document: TrainingDocument, network: ModelComponent, pleonastic_classifier: ModelComponent
) -> list[_RankingExample]:
    """Decode a document with the pair scores alone, and label each ranking that the decoder performs."""
    table = document.table
    inputs = document.build_inputs(network.encode_features(document.mention_features), np.arange(len(document.pairs)))
    is_partial = document.coverage is Coverage.PARTIAL
    scores = compute_log_odds(
        network, inputs, NullColumn.PARTIAL_ANNOTATION if is_partial else NullColumn.FULL_ANNOTATION
    )
    token_states = document.encoder_features.token_states if document.encoder_features else None
    mark_pleonastic(table.tokens, table.mentions, pleonastic_classifier, token_states)

    examples = []

    def record_example(clusters: EntityClusters, anaphor: int, candidates: list[EntityCandidate]) -> None:
        if document.gold.is_supervised[anaphor] and len(candidates) > 1:
            example = _label_candidates(document, clusters, anaphor, candidates)
            if example is not None:
                examples.append(example)

    chunk = ScoredChunk(range(len(table.mentions)), document.pairs, scores)
    cluster_mentions(table, [chunk], EntityRanker(None), record_example)
    return examples


def _fit_weights(examples: list[_RankingExample], seed: int) -> ModelComponent:
    entries = [entry for example in examples for entry in example]
    feature_rows = [entry.candidate.features for entry in entries]
    example_labels = [[entry.is_correct for entry in example] for example in examples]
    pair_scores = [entry.candidate.score for entry in entries]
    return _RANKER_TRAINER.fit("entities", feature_rows, example_labels, seed, pair_scores)


def fit_entity_ranker(
    documents: Sequence[TrainingDocument],
    fold_networks: Sequence[ModelComponent],
    pleonastic_classifier: ModelComponent,
    seed: int,
) -> ModelComponent:
    """Train the entity ranker.

    Args:
        documents: The training data.
        fold_networks: Pair networks for cross-validation. Network `i % len(fold_networks)` was not trained on
            document `i`; its scores would otherwise be overconfident.
        pleonastic_classifier: Detects the pronouns that are not linked.
        seed: Random seed.

    Returns:
        The ranker's weights.
    """
    examples = []
    with ProgressTask("Building entities", len(documents)) as progress:
        for index, document in enumerate(documents):
            network = fold_networks[index % len(fold_networks)]
            for example in _collect_examples(document, network, pleonastic_classifier):
                examples += [example] * REPEAT_COUNTS[document.coverage]
            progress.advance(1)
    return _fit_weights(examples, seed)
