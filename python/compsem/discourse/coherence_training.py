"""Training of the coherence classifier, which the shipped parsers carry. It needs running text and no annotation."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from compsem.discourse.coreference.api import resolve_batch
from compsem.discourse.entity_grid import REAL_ORDER, SHUFFLED_ORDER, extract_transition_features
from compsem.discourse.rst.parser import RhetoricalParser
from compsem.syntax.document import Document


def join_sentences(document: Document, shuffle_seed: int | None = None) -> str:
    """Return the sentences of `document`, each as a paragraph. With a `shuffle_seed` their order is random."""
    sentences = [sentence.text for sentence in document.sentences]
    if shuffle_seed is not None:
        sentences = [sentences[index] for index in np.random.default_rng(shuffle_seed).permutation(len(sentences))]
    return "\n\n".join(sentences)


def train_coherence(
    parser: RhetoricalParser, documents: Sequence[Document], *, seed: int = 0, threads: int | None = None
) -> RhetoricalParser:
    """Learn to distinguish the transitions of documents from those of their shuffled sentences.

    Args:
        parser: The parser that is to carry the classifier.
        documents: Parsed documents, which the resolver `"fast"` reads.
        seed: Random seed.
        threads: Number of cores to use. By default all.

    Returns:
        A copy of `parser` with the new classifier.
    """
    from compsem.discourse.common.optimization import ClassifierTrainer  # imports PyTorch

    feature_rows = []
    targets = []
    for label, shuffle_seed in ((REAL_ORDER, None), (SHUFFLED_ORDER, seed)):
        texts = [join_sentences(document, shuffle_seed) for document in documents]
        for resolution in resolve_batch(texts, threads=threads):
            transition_rows = extract_transition_features(resolution)
            feature_rows += transition_rows
            targets += [label] * len(transition_rows)
    trainer = ClassifierTrainer(epochs=15, learning_rate=0.01, min_count=10, feature_dropout=0.05)
    return dataclasses.replace(parser, coherence_classifier=trainer.fit("coherence", feature_rows, targets, seed=seed))
