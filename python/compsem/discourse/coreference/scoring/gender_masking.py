"""Hiding the gender of a pronoun from the encoder, which has learned which occupations go with *he* and *she*."""

import numpy as np

from compsem.discourse.coreference.mentions.attributes import Animacy, Number
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import MentionTable

_SWAPPED_PRONOUNS = {
    "he": "she",
    "she": "he",
    "him": "her",
    "his": "her",
    "her": "him",
    "hers": "his",
    "himself": "herself",
    "herself": "himself",
}
_MAX_SENTENCE_DISTANCE = 2


def _is_ungendered_person(mention: Mention) -> bool:
    if mention.name or mention.pronoun or mention.gender_evidence.is_known:
        return False
    return mention.animacy in (Animacy.PERSON, Animacy.UNKNOWN) and mention.number is Number.SINGULAR


def swap_pronoun_genders(table: MentionTable) -> list[str]:
    """Exchange the forms of *he* and *she* where a stereotype could decide the antecedent.

    That is in the sentence of a noun such as *nurse*, and in the two after it. The encoder reads the mean of both
    forms. Elsewhere it sees the gender, which it needs for names that the lexicon lacks.

    Args:
        table: The document's mentions.

    Returns:
        A form for each word of the document.
    """
    tokens = table.tokens
    is_masked = np.zeros(len(tokens.sentence_bounds), bool)
    for mention in filter(_is_ungendered_person, table.mentions):
        is_masked[mention.sentence : mention.sentence + _MAX_SENTENCE_DISTANCE + 1] = True
    forms = [word.text for word in tokens.words]
    for token, lower in enumerate(tokens.lower):
        if lower not in _SWAPPED_PRONOUNS or not is_masked[tokens.sentence_indices[token]]:
            continue
        is_possessive_her = lower == "her" and tokens.tags[token] == "PRP$"
        swapped = "his" if is_possessive_her else _SWAPPED_PRONOUNS[lower]
        forms[token] = swapped.capitalize() if forms[token][0].isupper() else swapped
    return forms
