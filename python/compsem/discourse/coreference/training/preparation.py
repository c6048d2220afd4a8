"""From annotations to training documents: parsing, excerpts, mentions and the encoder's features."""

import dataclasses
import itertools
import zlib
from collections.abc import Sequence

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.sources import iter_token_tables
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.mentions.detection import detect_mentions
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.mentions.mention_table import MentionTable
from compsem.discourse.coreference.scoring.attention import compute_encoder_features
from compsem.discourse.coreference.training.documents import Coverage, ParsedDocument, TrainingDocument
from compsem.discourse.coreference.training.excerpts import iter_excerpts, iter_it_sentences
from compsem.encoders import Encoder
from compsem.runtime.progress import ProgressTask

_ENTITY_TAG_DROP_INTERVAL = 8  # one in eight documents loses its named entities, which a user's Document may lack
_GROUP_DOCUMENT_COUNT = 32


def parse_annotations(
    annotations: Sequence[AnnotatedDocument], coverage: Coverage, threads: int | None
) -> list[ParsedDocument]:
    """Parse the texts of `annotations` on `threads` processes. `coverage` applies to those that have chains."""
    token_tables = iter_token_tables([annotation.text for annotation in annotations], entities=True, processes=threads)
    return [
        ParsedDocument(annotation, Coverage.SINGLE_PRONOUN if annotation.pronoun_annotation else coverage, tokens)
        for annotation, tokens in zip(annotations, token_tables, strict=True)
    ]


def parse_excerpts(documents: Sequence[ParsedDocument], threads: int | None) -> list[ParsedDocument]:
    """Cut short texts from the fully annotated `documents`, and parse them on `threads` processes."""
    excerpts: list[AnnotatedDocument] = []
    for annotation, coverage, tokens in documents:
        if coverage is Coverage.FULL:
            excerpts += iter_excerpts(annotation, tokens)
    return parse_annotations(excerpts, Coverage.FULL, threads)


def parse_it_sentences(treebank: Sequence[AnnotatedDocument], threads: int | None) -> list[ParsedDocument]:
    """Parse the sentences with *it*, of the documents of `treebank` in which any is annotated as pleonastic."""
    annotations = [dataclasses.replace(annotation, chains=[]) for annotation in treebank if annotation.pleonastic]
    sentences: list[AnnotatedDocument] = []
    for annotation, _, tokens in parse_annotations(annotations, Coverage.PARTIAL, threads):
        sentences += iter_it_sentences(annotation, tokens)
    return parse_annotations(sentences, Coverage.PARTIAL, threads)


def drop_some_entity_tags(documents: Sequence[ParsedDocument]) -> None:
    """Remove the named entities of a fraction of `documents`, in place. The choice depends only on the text."""
    for annotation, _, tokens in documents:
        if zlib.crc32(annotation.text.encode()) % _ENTITY_TAG_DROP_INTERVAL == 0:
            tokens.entity_tags = [""] * len(tokens)


def prepare_documents(
    parsed_documents: Sequence[ParsedDocument],
    lexicon: Lexicon,
    boundary_classifier: ModelComponent,
    encoder: Encoder | None,
    adapter_layers: int,
) -> list[TrainingDocument]:
    """Compute the features of each document that has at least two mentions.

    Args:
        parsed_documents: The annotated documents.
        lexicon: Given names and common nouns.
        boundary_classifier: Selects the dependents that a mention includes.
        encoder: The frozen transformer, or `None`.
        adapter_layers: Number of its top layers that will be fine-tuned.

    Returns:
        The training documents, in order.
    """
    documents = []
    with ProgressTask("Reading mentions", len(parsed_documents)) as progress:
        for parsed_group in itertools.batched(parsed_documents, _GROUP_DOCUMENT_COUNT):
            group = []
            for annotation, coverage, tokens in parsed_group:
                mentions = detect_mentions(tokens, lexicon, boundary_classifier)
                if len(mentions) > 1:
                    group.append(TrainingDocument.from_table(annotation, coverage, MentionTable(tokens, mentions)))
            if encoder is not None:
                inputs = [(document.table, document.pairs) for document in group]
                outputs = compute_encoder_features(
                    encoder, inputs, adapter_layers, keep_adapter_inputs=adapter_layers > 0
                )
                group = [
                    dataclasses.replace(document, encoder_features=features)
                    for document, features in zip(group, outputs, strict=True)
                ]
            documents += group
            progress.advance(len(parsed_group))
    return documents
