"""Training of the classifiers for mention boundaries, pleonastic *it* and the pairwise baseline."""

from collections.abc import Iterable

import numpy as np

from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.optimization import ClassifierTrainer
from compsem.discourse.coreference.mentions.boundaries import BoundaryLabel, iter_boundary_examples
from compsem.discourse.coreference.mentions.detection import detect_mentions
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.mentions.pleonastic import (
    PleonasticLabel,
    extract_pleonastic_features,
    select_it_pronouns,
)
from compsem.discourse.coreference.scoring.baselines import extract_pairwise_features, generate_nearby_pairs
from compsem.discourse.coreference.training.documents import Coverage, ParsedDocument, TrainingDocument
from compsem.discourse.coreference.training.gold_alignment import align_annotation

_MIN_CLASS_EXAMPLES = 10
_BOUNDARY_TRAINER = ClassifierTrainer(epochs=8, learning_rate=0.03)
_PLEONASTIC_TRAINER = ClassifierTrainer(hidden_size=32, epochs=12, learning_rate=0.003, dropout=0.5)
_PAIRWISE_TRAINER = ClassifierTrainer(hidden_size=16, epochs=1, batch_size=256, feature_dropout=0, dropout=0)


def fit_boundary_classifier(documents: Iterable[ParsedDocument], lexicon: Lexicon, seed: int) -> ModelComponent | None:
    """Train the classifier of mention boundaries.

    Args:
        documents: The training data, of which the fully annotated documents are used.
        lexicon: Given names and common nouns.
        seed: Random seed.

    Returns:
        The classifier, or `None` if the annotation excludes too few dependents from their mentions.
    """
    feature_rows = []
    labels = []
    for document in documents:
        if document.coverage is not Coverage.FULL:
            continue
        mentions = detect_mentions(document.tokens, lexicon, boundary_classifier=None)
        gold = align_annotation(document.annotation, document.tokens, mentions)
        for index, token_range in gold.token_ranges.items():
            for features, label in iter_boundary_examples(document.tokens, mentions[index], token_range):
                feature_rows.append(features)
                labels.append(str(label))
    if labels.count(BoundaryLabel.EXCLUDE) < _MIN_CLASS_EXAMPLES:
        return None
    return _BOUNDARY_TRAINER.fit("mention boundaries", feature_rows, labels, seed=seed)


def fit_pleonastic_classifier(documents: Iterable[TrainingDocument], seed: int) -> ModelComponent | None:
    """Train the classifier of pleonastic *it*.

    Args:
        documents: The training data, of which the documents that annotate pleonastic pronouns are used.
        seed: Random seed.

    Returns:
        The classifier, or `None` if either class has too few examples.
    """
    feature_rows = []
    labels = []
    states = []
    for document in documents:
        pleonastic_spans = document.annotation.pleonastic
        if pleonastic_spans is None:
            continue
        tokens = document.table.tokens
        for pronoun in select_it_pronouns(tokens, document.table.mentions):
            is_pleonastic = (pronoun.start, pronoun.end) in pleonastic_spans
            feature_rows.append(extract_pleonastic_features(tokens, pronoun.head))
            labels.append(str(PleonasticLabel.PLEONASTIC if is_pleonastic else PleonasticLabel.REFERENTIAL))
            if document.encoder_features is not None:
                states.append(document.encoder_features.token_states[pronoun.head])
    if any(labels.count(label) < _MIN_CLASS_EXAMPLES for label in PleonasticLabel):
        return None
    dense = np.array(states) if states else None
    return _PLEONASTIC_TRAINER.fit("pleonastic it", feature_rows, labels, dense, seed=seed)


def fit_pairwise_classifier(documents: Iterable[TrainingDocument], seed: int) -> ModelComponent:
    """Train the pairwise baseline.

    Args:
        documents: The training data.
        seed: Random seed.

    Returns:
        The classifier, with the classes `"False"` and `"True"`.

    Raises:
        DataError: If the pairs are all coreferent, or none is.
    """
    feature_rows: list[Features] = []
    labels: list[str] = []
    for document in documents:
        for chunk in generate_nearby_pairs(document.table):
            pairs = chunk.pairs.select_allowed()
            pairs = pairs.select(document.gold.are_labeled(pairs.anaphors, pairs.antecedents))
            feature_rows += [features.to_strings() for features in extract_pairwise_features(document.table, pairs)]
            labels += map(str, document.gold.are_coreferent(pairs.anaphors, pairs.antecedents).tolist())
    return _PAIRWISE_TRAINER.fit("the pairwise baseline", feature_rows, labels, seed=seed)
