"""Model-labelled training data: a teacher's scores for the pairs of unlabeled texts (Hinton et al. 2015)."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.mentions.detection import detect_mentions
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.mentions.pleonastic import mark_pleonastic
from compsem.discourse.coreference.pipeline import ScoredDocument, iter_document_groups, score_documents
from compsem.discourse.coreference.resolver import Resolver
from compsem.discourse.coreference.training.documents import Coverage, TrainingDocument
from compsem.encoders import Encoder
from compsem.runtime.progress import ProgressTask


def _create_labeled_document(table: MentionTable, scored: ScoredDocument, teacher: Resolver) -> TrainingDocument:
    mark_pleonastic(table.tokens, table.mentions, teacher.pleonastic_classifier, scored.token_states)
    pleonastic = {(mention.start, mention.end) for mention in table.mentions if mention.pleonastic}
    annotation = AnnotatedDocument("", table.tokens.document.text, pleonastic=pleonastic)
    document = TrainingDocument.from_table(annotation, Coverage.MODEL_LABELED, table)
    return dataclasses.replace(document, teacher_scores=np.concatenate([chunk.scores for chunk in scored.chunks]))


def label_documents(
    documents: Sequence[TokenTable],
    lexicon: Lexicon,
    boundary_classifier: ModelComponent,
    teacher: Resolver,
    encoder: Encoder | None,
) -> list[TrainingDocument]:
    """Let a teacher score the pairs of the student's mentions, and mark pleonastic *it*.

    Args:
        documents: The parsed texts.
        lexicon: The student's given names and common nouns.
        boundary_classifier: The student's classifier of mention boundaries.
        teacher: The resolver that labels.
        encoder: The result of `teacher.load_encoder`.

    Returns:
        A training document for each text that has at least two mentions.
    """
    labeled = []
    with ProgressTask("Labeling texts", len(documents)) as progress:
        for group in iter_document_groups(documents, encoder):
            tables = [MentionTable(tokens, detect_mentions(tokens, lexicon, boundary_classifier)) for tokens in group]
            tables = [table for table in tables if len(table.mentions) > 1]
            for table, scored in zip(tables, score_documents(tables, teacher, encoder), strict=True):
                labeled.append(_create_labeled_document(table, scored, teacher))
            progress.advance(len(group))
    return labeled
