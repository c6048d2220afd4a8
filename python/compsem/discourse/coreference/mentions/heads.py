"""Rules that select the tokens that head a mention."""

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.dependencies import get_entity_type
from compsem.discourse.coreference.mentions.lexicon import PERSON_WORDS, PRONOUNS, Lexicon

DEMONSTRATIVES = ("this", "that", "these", "those")
_NOMINAL_RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod", "appos", "conj")
_NAMED_ENTITY_TYPES = ("ORG", "GPE", "LOC", "PRODUCT")
_AMBIGUOUS_PRONOUNS = ("i", "us", "mine", "ye")


def is_pronoun(tokens: TokenTable, token: int) -> bool:
    """Return whether `token` is a personal pronoun. The tagger decides for ambiguous spellings such as *US*."""
    if tokens.lower[token] not in PRONOUNS:
        return False
    if tokens.pos[token] in ("PRON", "DET"):
        return True
    return tokens.lower[token] not in _AMBIGUOUS_PRONOUNS and tokens.words[token].text != "IT"


def _is_mistagged_name(tokens: TokenTable, token: int, lexicon: Lexicon, name_spellings: set[str]) -> bool:
    spelling = tokens.words[token].text
    if not spelling[:1].isupper() or tokens.pos[token] not in ("NOUN", "ADJ", "ADV", "VERB", "X"):
        return False
    if not tokens.relations[token].startswith(_NOMINAL_RELATIONS):
        return False
    is_initial = token == tokens.sentence_bounds[tokens.sentence_indices[token]] or tokens.pos[token - 1] == "PUNCT"
    is_common_noun = lexicon.has_noun(tokens.lemmas[token]) or tokens.lower[token] in PERSON_WORDS
    if is_common_noun:
        return spelling in name_spellings and not is_initial
    if spelling in name_spellings or not is_initial:
        return True
    return get_entity_type(tokens, token) in _NAMED_ENTITY_TYPES or lexicon.has_given_name(tokens.lower[token])


def find_name_tokens(tokens: TokenTable, lexicon: Lexicon) -> set[int]:
    """Find the tokens of proper names.

    The tagger often labels a name as a common noun or an adverb, but rarely at every occurrence.

    Args:
        tokens: The parsed document.
        lexicon: Given names and common nouns.

    Returns:
        The token indices.
    """
    indices = range(len(tokens))
    tagged = {token for token in indices if tokens.pos[token] == "PROPN" or get_entity_type(tokens, token) == "PERSON"}
    name_spellings = {tokens.words[token].text for token in tagged}
    return tagged | {token for token in indices if _is_mistagged_name(tokens, token, lexicon, name_spellings)}


def _is_noun_phrase_head(tokens: TokenTable, token: int) -> bool:
    pos = tokens.pos[token]
    relation = tokens.relations[token]
    lower = tokens.lower[token]
    if relation in ("fixed", "flat", "flat:name", "goeswith") or not any(map(str.isalnum, lower)):
        return False
    if relation in ("compound", "nummod"):
        # A name before a noun refers by itself, as in "the Boston subway".
        head = tokens.heads[token]
        is_separate_entity = get_entity_type(tokens, token) not in ("", get_entity_type(tokens, head))
        return pos == "PROPN" and (tokens.pos[head] != "PROPN" or is_separate_entity)
    if pos in ("NOUN", "PROPN"):
        return True
    if pos == "PRON":
        return lower in PERSON_WORDS or (lower in DEMONSTRATIVES and tokens.tags[token] == "DT")
    return pos in ("NUM", "ADJ", "X") and relation.startswith(("nsubj", "obj", "obl", "nmod"))


def is_mention_head(tokens: TokenTable, token: int, name_tokens: set[int]) -> bool:
    """Test whether a token heads a pronoun, a noun phrase or a name.

    Args:
        tokens: The parsed document.
        token: A token index.
        name_tokens: The result of `find_name_tokens`.

    Returns:
        Whether a mention is created for the token.
    """
    if is_pronoun(tokens, token) or _is_noun_phrase_head(tokens, token):
        return True
    return token in name_tokens and tokens.relations[token].startswith(_NOMINAL_RELATIONS)
