"""Training of each component of the rhetorical parser. Importing this module imports PyTorch."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.classifier import DenseArray
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.optimization import ClassifierTrainer
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.rst.baseline import CueBaseline
from compsem.discourse.rst.cues import (
    DISCOURSE_USE,
    OTHER_USE,
    build_cue_lexicon,
    extract_cue_features,
    get_phrase,
    iter_cue_candidates,
)
from compsem.discourse.rst.elements import ARTIFICIAL_ROOT
from compsem.discourse.rst.oracle import ActionExample, collect_action_examples
from compsem.discourse.rst.segmentation import extract_boundary_features, gather_boundary_states
from compsem.discourse.rst.span_features import SpanFeaturizer, stack_states
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.discourse.rst.unit_table import Boundary, merge_spans
from compsem.errors import DataError

MIN_CUE_EXAMPLES = 20  # of each class
MIN_RELATION_EXAMPLES = 20
MIN_FOLD_EXAMPLES = 200  # with no more than this, an exploration policy trains on both folds
EXPLORATION_ROUNDS = 3

_CUE_TRAINER = ClassifierTrainer(epochs=10, learning_rate=0.02)
_POLICY_TRAINER = ClassifierTrainer(epochs=8, learning_rate=0.005, min_count=10)
_ACTION_TRAINER = ClassifierTrainer(
    hidden_size=64, epochs=3, learning_rate=0.002, min_count=25, feature_dropout=0.3, dropout=0.5
)
_RELATION_TRAINER = ClassifierTrainer(
    hidden_size=64, epochs=15, learning_rate=0.003, min_count=3, feature_dropout=0.3, dropout=0.5
)
_SEGMENTER_TRAINER = ClassifierTrainer(
    hidden_size=48, epochs=6, batch_size=256, learning_rate=0.005, min_count=10, feature_dropout=0.3
)

FeaturizedTree = tuple[RhetoricalTree, SpanFeaturizer]


class TrainingDocument(NamedTuple):
    """An annotated `tree`, its parsed `tokens`, each unit's first word in `unit_starts`, and any encoder `states`."""

    tree: RhetoricalTree
    tokens: TokenTable
    unit_starts: list[int]
    states: DenseArray | None


def fit_segmenter(documents: Sequence[TrainingDocument], seed: int) -> ModelComponent:
    """Train the boundary classifier on every word of `documents` but the first."""
    feature_rows = []
    targets = []
    dense_blocks = []
    for document in documents:
        words = range(1, len(document.tokens))
        unit_starts = set(document.unit_starts)
        feature_rows += [extract_boundary_features(document.tokens, word) for word in words]
        targets += [str(word in unit_starts) for word in words]
        if document.states is not None:
            dense_blocks.append(gather_boundary_states(document.states, words))
    dense = np.concatenate(dense_blocks) if dense_blocks else None
    return _SEGMENTER_TRAINER.fit("units", feature_rows, targets, dense, seed)


def fit_cues(documents: Sequence[TrainingDocument], seed: int) -> tuple[ModelComponent, ModelComponent] | None:
    """Return the cue lexicon and the cue classifier, or `None` if `documents` mark too few signals."""
    annotated = []
    for document in documents:
        relations_by_span = {
            document.tokens.find_overlapping_words(cue.start, cue.end): next(iter(cue.relations))
            for cue in document.tree.cues
        }
        if relations_by_span:
            annotated.append((document, relations_by_span))
    lexicon = build_cue_lexicon(
        (get_phrase(document.tokens, span), relation)
        for document, relations_by_span in annotated
        for span, relation in relations_by_span.items()
    )
    feature_rows = []
    targets = []
    for document, relations_by_span in annotated:
        unit_starts = set(document.unit_starts)
        for span in iter_cue_candidates(document.tokens, lexicon):
            feature_rows.append(extract_cue_features(document.tokens, span, unit_starts))
            targets.append(DISCOURSE_USE if span in relations_by_span else OTHER_USE)
    if min(targets.count(DISCOURSE_USE), targets.count(OTHER_USE)) < MIN_CUE_EXAMPLES:
        return None
    return lexicon, _CUE_TRAINER.fit("cues", feature_rows, targets, seed=seed)


def fit_action_classifier(trees: Sequence[FeaturizedTree], seed: int) -> ModelComponent:
    """Train on the correct derivations of `trees`, and on the states that imperfect parsers reach.

    The trees form two folds. Each is explored by a linear policy that was trained on the other.
    """

    def fit_classifier(trainer: ClassifierTrainer, examples: list[ActionExample]) -> ModelComponent:
        feature_rows = [example.featurizer.extract_action_features(example.stack) for example in examples]
        dense = None
        if trainer.hidden_size:
            dense = stack_states(
                [example.featurizer.gather_states(*example.stack[-2:], lookahead=True) for example in examples]
            )
        return trainer.fit("transitions", feature_rows, [example.action for example in examples], dense, seed)

    rng = random.Random(seed)
    derivations = [collect_action_examples(tree, featurizer, None, rng) for tree, featurizer in trees]
    examples = list(itertools.chain.from_iterable(derivations))
    policies = []
    for training_fold in (1, 0):
        fold_examples = list(itertools.chain.from_iterable(derivations[training_fold::2]))
        policy_examples = fold_examples if len(fold_examples) > MIN_FOLD_EXAMPLES else examples
        policies.append(fit_classifier(_POLICY_TRAINER, policy_examples))
    for _ in range(EXPLORATION_ROUNDS):
        for index, (tree, featurizer) in enumerate(trees):
            examples += collect_action_examples(tree, featurizer, policies[index % 2], rng)
    return fit_classifier(_ACTION_TRAINER, examples)


def fit_relation_classifier(trees: Sequence[FeaturizedTree], seed: int) -> ModelComponent:
    """Train the classifier of nuclearity and relation on every node of `trees`.

    Raises:
        DataError: If there are fewer than `MIN_RELATION_EXAMPLES` nodes.
    """
    feature_rows = []
    dense_rows = []
    targets = []
    for tree, featurizer in trees:
        spans = {(leaf.first, leaf.stop): leaf for leaf in featurizer.units.leaves}
        for node in tree.nodes:
            left = spans[node.first, node.split]
            right = spans[node.split, node.stop]
            spans[node.first, node.stop] = merge_spans(left, right, node.nuclearity)
            if node.relation == ARTIFICIAL_ROOT:
                continue
            feature_rows.append(featurizer.extract_pair_features(left, right))
            dense_rows.append(featurizer.gather_states(left, right, lookahead=False))
            targets.append(f"{node.nuclearity} {node.relation}")
    if len(targets) < MIN_RELATION_EXAMPLES:
        raise DataError(
            f"The trees have {len(targets)} relations, and training needs at least {MIN_RELATION_EXAMPLES}. "
            "Give more trees."
        )
    return _RELATION_TRAINER.fit("relations", feature_rows, targets, stack_states(dense_rows), seed)


def fit_baseline(trees: Sequence[FeaturizedTree]) -> CueBaseline:
    """Count each relation's nuclearities in `trees`, and the relations that have no cue."""
    nuclearity_counts = defaultdict[str, Counter[str]](Counter)
    intra_sentence_counts = Counter[str]()
    inter_sentence_counts = Counter[str]()
    for tree, featurizer in trees:
        for node in tree.nodes:
            if node.relation == ARTIFICIAL_ROOT:
                continue
            nuclearity_counts[node.relation][node.nuclearity] += 1
            if featurizer.units.cue_phrases[node.split]:
                continue
            if featurizer.units.get_boundary(node.split) == Boundary.CLAUSE:
                intra_sentence_counts[node.relation] += 1
            else:
                inter_sentence_counts[node.relation] += 1
    return CueBaseline(
        {relation: max(counts, key=counts.__getitem__) for relation, counts in nuclearity_counts.items()},
        max(nuclearity_counts, key=intra_sentence_counts.__getitem__),
        max(nuclearity_counts, key=inter_sentence_counts.__getitem__),
    )
