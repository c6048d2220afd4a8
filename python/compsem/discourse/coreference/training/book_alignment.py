"""Alignment of annotated names and quotations with predicted ones."""

import re
from collections import Counter
from collections.abc import Iterable

from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.books.characters import Character
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.training.gold_alignment import align_annotation

_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


def find_gold_chains(document: AnnotatedDocument, resolution: Resolution) -> dict[Mention, int]:
    """Return the index of the annotated chain of each mention whose head is that of an annotated mention."""
    chains = align_annotation(document, resolution.tokens, resolution.mentions).chains.tolist()
    return {mention: chain for mention, chain in zip(resolution.mentions, chains, strict=True) if chain >= 0}


def _trim_marks(text: str, span: Span) -> Span:
    match = _WORDS.search(text, *span)
    return span if match is None else match.span()


def find_gold_speakers(document: AnnotatedDocument, spans: Iterable[Span]) -> list[int | None]:
    """Return for each of `spans` the speaker's chain of the annotated quotation with the same words, or `None`."""
    speakers = {_trim_marks(document.text, span): chain for span, chain in document.quotations}
    return [speakers.get(_trim_marks(document.text, span)) for span in spans]


def find_named_people(document: AnnotatedDocument) -> dict[Span, int]:
    """Return the index of the chain of each annotated mention that consists of a person's name."""
    name_starts = {start for start, _ in document.person_names}
    name_ends = {end for _, end in document.person_names}
    return {
        (start, end): index
        for index, chain in enumerate(document.chains)
        for start, end in chain
        if start in name_starts and end in name_ends
    }


def find_gold_people(
    document: AnnotatedDocument, tokens: TokenTable, characters: Iterable[Character]
) -> list[int | None]:
    """Return for each of `characters` the chain that most of its names are annotated with, or `None`."""
    chain_by_token: dict[int, int] = {}
    # The innermost name decides.
    for span, chain in sorted(find_named_people(document).items(), key=lambda entry: entry[0][0] - entry[0][1]):
        chain_by_token |= dict.fromkeys(range(*tokens.find_overlapping_words(*span)), chain)
    people = []
    for character in characters:
        name_tokens = (mention.core_tokens[-1] for mention in character.mentions if not mention.pronoun)
        counts = Counter(chain_by_token[token] for token in name_tokens if token in chain_by_token)
        people.append(max(counts, key=counts.__getitem__, default=None))
    return people


def find_person_name_tokens(document: AnnotatedDocument, tokens: TokenTable) -> set[int]:
    """Return the indices of the tokens that overlap an annotated name of a person."""
    return {token for span in document.person_names for token in range(*tokens.find_overlapping_words(*span))}
