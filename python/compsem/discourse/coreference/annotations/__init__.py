"""Readers of annotated files: CoNLL-2012 and its relatives, CorefUD, GAP and WinoBias."""

from compsem.discourse.coreference.annotations.detokenization import join_words
from compsem.discourse.coreference.annotations.document import AnnotatedDocument, LabeledSpan, PronounAnnotation
from compsem.discourse.coreference.annotations.reader import read_annotated

__all__ = ["AnnotatedDocument", "LabeledSpan", "PronounAnnotation", "join_words", "read_annotated"]
