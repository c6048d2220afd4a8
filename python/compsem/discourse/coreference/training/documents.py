"""Annotated documents with everything that training reads precomputed."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from compsem.discourse.common.component import Features
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.attention import EncoderFeatures
from compsem.discourse.coreference.scoring.candidates import generate_candidate_pairs
from compsem.discourse.coreference.scoring.mention_features import extract_mention_features
from compsem.discourse.coreference.scoring.network import NetworkInputs, build_network_inputs
from compsem.discourse.coreference.scoring.pair_features import compute_pair_features
from compsem.discourse.coreference.scoring.pairs import MentionPairs, concatenate_allowed_pairs
from compsem.discourse.coreference.training.gold_alignment import GoldAlignment, align_annotation
from compsem.numerics.arrays import Float32Array, IndexArray


class Coverage(StrEnum):
    """How much of a document is annotated. The values appear in the entity ranker's feature strings."""

    FULL = "full"
    NOISY = "noisy"  # all entity types, with less reliable links and boundaries
    PARTIAL = "partial"
    SINGLE_PRONOUN = "question"
    MODEL_LABELED = "teacher"

    @property
    def is_full(self) -> bool:
        """Whether a mention without a labeled antecedent has none."""
        return self in (Coverage.FULL, Coverage.NOISY, Coverage.MODEL_LABELED)


# The number of times that a document is used in each epoch. Full annotation is the scarcest.
REPEAT_COUNTS = {
    Coverage.FULL: 2,
    Coverage.NOISY: 1,
    Coverage.PARTIAL: 1,
    Coverage.SINGLE_PRONOUN: 2,
    Coverage.MODEL_LABELED: 1,
}


class ParsedDocument(NamedTuple):
    """An `annotation`, its `coverage`, and the `tokens` of its parsed text."""

    annotation: AnnotatedDocument
    coverage: Coverage
    tokens: TokenTable


@dataclass(frozen=True)
class TrainingDocument:
    """One annotated document with its detected mentions, candidate pairs and features.

    Attributes:
        annotation: The annotation.
        coverage: How much of the document is annotated.
        table: The detected mentions.
        gold: The annotation of those mentions.
        mention_features: The feature strings of each mention.
        pairs: The allowed candidate pairs.
        pair_features: Their features, of shape `(len(pairs), len(FEATURE_SIZES))`.
        encoder_features: The encoder's output, or `None` without an encoder.
        teacher_scores: Another resolver's log odds for the pairs, which replace the annotation as labels.
    """

    annotation: AnnotatedDocument
    coverage: Coverage
    table: MentionTable
    gold: GoldAlignment
    mention_features: list[Features]
    pairs: MentionPairs
    pair_features: NDArray[np.uint8]
    encoder_features: EncoderFeatures | None = None
    teacher_scores: Float32Array | None = None

    @classmethod
    def from_table(cls, annotation: AnnotatedDocument, coverage: Coverage, table: MentionTable) -> Self:
        """Compute the pairs, features and labels of a document.

        Args:
            annotation: The annotation.
            coverage: How much of the document is annotated.
            table: Its detected mentions, of which there is at least one.

        Returns:
            The training document, without an encoder's output.
        """
        pairs = concatenate_allowed_pairs(generate_candidate_pairs(table))
        mention_features = extract_mention_features(table)
        if coverage is Coverage.NOISY:
            # This feature absorbs the annotator's own conventions (Daumé 2007), and is absent in inference.
            mention_features = [[*features, str(coverage)] for features in mention_features]
        return cls(
            annotation=annotation,
            coverage=coverage,
            table=table,
            gold=align_annotation(annotation, table.tokens, table.mentions, is_partial=not coverage.is_full),
            mention_features=mention_features,
            pairs=pairs,
            pair_features=compute_pair_features(table, pairs),
        )

    def find_labeled_rows(self) -> IndexArray:
        """Return the indices of the `pairs` for which the annotation decides coreference."""
        return np.flatnonzero(self.gold.are_labeled(self.pairs.anaphors, self.pairs.antecedents))

    def build_inputs(self, feature_ids: IndexArray, rows: IndexArray) -> NetworkInputs:
        """Gather the pair network's inputs.

        Args:
            feature_ids: The encoded `mention_features`, of shape `(mention_count, max_feature_count)`.
            rows: Indices into `pairs`.

        Returns:
            The inputs as NumPy arrays.
        """
        encoder_features = self.encoder_features.select_pairs(rows) if self.encoder_features else None
        pairs = self.pairs.select(rows)
        return build_network_inputs(feature_ids, pairs, self.pair_features[rows], encoder_features)
