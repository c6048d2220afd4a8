"""Reuse of a spaCy pipeline's parse as the input of the discourse models."""

from typing import Any

from compsem.discourse.common.markup.detection import find_layout
from compsem.discourse.common.markup.layout import Markup
from compsem.syntax.document import Document
from compsem.syntax.parsing import build_document
from compsem.syntax.spacy_adapter import DEFAULT_MODEL, DocConverter, ParsedWord

_REQUIRED_ANNOTATIONS = ("TAG", "POS", "LEMMA", "DEP", "ENT_IOB")


def is_default_pipeline(nlp: Any) -> bool:
    """Return whether `nlp` was loaded from the spaCy model whose parses the discourse models were trained on."""
    return f"{nlp.meta.get('lang')}_{nlp.meta.get('name')}" == DEFAULT_MODEL


def _has_usable_tokens(sentence: Any) -> bool:
    """Test that no tokens were merged, and that white space is only at the ends of a sentence and heads no word."""
    words = [token for token in sentence if not token.is_space]
    is_contiguous = not words or words[-1].i - words[0].i + 1 == len(words)
    return is_contiguous and not any(word.head.is_space or " " in word.text for word in words)


def _remove_whitespace(words: list[ParsedWord]) -> list[ParsedWord]:
    """Remove the white space tokens at the ends of a sentence."""
    shift = next((index for index, (form, *_) in enumerate(words) if not form.isspace()), 0)
    return [
        (form, lemma, pos, tag, features, None if head is None else head - shift, relation, entity_tag)
        for form, lemma, pos, tag, features, head, relation, entity_tag in words
        if not form.isspace()
    ]


def convert_parse(doc: Any, markup: Markup) -> Document | None:
    """Convert the annotations of the default pipeline.

    Args:
        doc: A spaCy `Doc`.
        markup: The kind of its text.

    Returns:
        The document, or `None` if `doc` lacks an annotation, or its parser has seen markup or hard line breaks.
    """
    if not all(map(doc.has_annotation, _REQUIRED_ANNOTATIONS)) or not all(map(_has_usable_tokens, doc.sents)):
        return None
    text = doc.text
    if not find_layout(text, markup).is_empty:
        return None
    sentences = map(_remove_whitespace, DocConverter(is_universal=False).convert(doc))
    return build_document(text, [words for words in sentences if words])
