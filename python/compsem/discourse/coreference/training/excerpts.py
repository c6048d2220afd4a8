"""Short texts that are cut from annotated documents. A pronoun has fewer candidates there than in a whole document."""

import dataclasses
from collections.abc import Iterator

from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.mentions.lexicon import PRONOUNS

_MAX_SENTENCE_COUNT = 3
_MAX_TOKEN_COUNT = 60


def _cut_excerpt(document: AnnotatedDocument, start: int, end: int) -> AnnotatedDocument:
    def shift_spans(spans: list[Span]) -> list[Span]:
        return [(first - start, stop - start) for first, stop in spans if start <= first and stop <= end]

    chains = [chain for chain in map(shift_spans, document.chains) if chain]
    excerpt = AnnotatedDocument(document.name, document.text[start:end], chains=chains)
    if document.pleonastic is None:
        return excerpt
    return dataclasses.replace(excerpt, pleonastic=set(shift_spans(list(document.pleonastic))))


def _is_third_person_pronoun(word: str) -> bool:
    return word.lower() in PRONOUNS and PRONOUNS[word.lower()].person == 3


def _is_self_contained(excerpt: AnnotatedDocument) -> bool:
    """Return whether every chain with a third-person pronoun also has another kind of mention."""
    for chain in excerpt.chains:
        if all(_is_third_person_pronoun(excerpt.text[start:end]) for start, end in chain):
            return False
    return True


def iter_excerpts(document: AnnotatedDocument, tokens: TokenTable) -> Iterator[AnnotatedDocument]:
    """Cut disjoint excerpts of up to three sentences that have a third-person pronoun.

    A short text that a user writes contains its antecedents, so an excerpt that has lost one is skipped.

    Args:
        document: An annotation of chains.
        tokens: The parse of its text.

    Yields:
        The annotation of each excerpt.
    """
    bounds = tokens.sentence_bounds
    next_unused = 0
    for last in range(len(bounds) - 1):
        stop = bounds[last + 1]
        if not any(map(_is_third_person_pronoun, tokens.lower[bounds[last] : stop])):
            continue
        for first in reversed(bounds[max(last + 1 - _MAX_SENTENCE_COUNT, next_unused) : last + 1]):
            if stop - first > _MAX_TOKEN_COUNT:
                break
            excerpt = _cut_excerpt(document, *tokens.get_offsets(first, stop))
            if _is_self_contained(excerpt):
                next_unused = last + 1
                yield excerpt
                break


def iter_it_sentences(document: AnnotatedDocument, tokens: TokenTable) -> Iterator[AnnotatedDocument]:
    """Yield the annotation of each sentence of `document` that has the word *it*. `tokens` is its parse."""
    bounds = tokens.sentence_bounds
    for sentence in sorted({tokens.sentence_indices[token] for token, word in enumerate(tokens.lower) if word == "it"}):
        yield _cut_excerpt(document, *tokens.get_offsets(bounds[sentence], bounds[sentence + 1]))
