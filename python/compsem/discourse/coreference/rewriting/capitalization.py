"""The case of a phrase's first letter, when the phrase moves to or from the start of a sentence."""

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.dependencies import find_conjuncts, get_entity_type
from compsem.discourse.coreference.mentions.lexicon import ANIMAL_CLASS, PERSON_CLASS, UNKNOWN_CLASS
from compsem.discourse.coreference.mentions.mention import Mention

_MAX_LEADING_PUNCTUATION = 3  # tokens
_CLAUSE_OPENERS = (":", "“", '"', "‘")
_FUNCTION_POS = ("DET", "PRON", "NUM", "ADP")
_UNCAPITALIZED_ENTITY_TYPES = ("", "DATE", "TIME", "CARDINAL", "ORDINAL", "QUANTITY", "MONEY", "PERCENT")
_ARTIFACT_CLASS = 6
# Nouns of these classes are countable, so a singular without a determiner is a name, such as "Flask".
_COUNTABLE_CLASSES = (UNKNOWN_CLASS, ANIMAL_CLASS, PERSON_CLASS, _ARTIFACT_CLASS)
_MASS_NOUN_SUFFIXES = ("ware", "ment", "ing", "ture", "age", "ery")
_CASE_EVIDENCE_WINDOW = 300  # tokens on each side of a word


def is_sentence_initial(tokens: TokenTable, token: int) -> bool:
    """Return whether only punctuation immediately precedes `token` in its sentence."""
    sentence_first = tokens.sentence_bounds[tokens.sentence_indices[token]]
    first = max(sentence_first, token - _MAX_LEADING_PUNCTUATION)
    return all(pos == "PUNCT" for pos in tokens.pos[first:token])


def _is_capitalized_by_position(tokens: TokenTable, token: int) -> bool:
    return is_sentence_initial(tokens, token) or tokens.lower[token - 1] in _CLAUSE_OPENERS


def is_bare_capitalized_noun(tokens: TokenTable, token: int) -> bool:
    """Return whether `token` is a capitalized singular without modifiers, as a name is that the tagger missed."""
    is_singular = tokens.tags[token] not in ("NNS", "NNPS")
    is_bare = tokens.find_child(token, "det", "nmod:poss", "amod", "compound", "nummod") is None
    return is_singular and is_bare and tokens.words[token].text[0].isupper()


def _find_medial_case(tokens: TokenTable, token: int) -> bool | None:
    """Return whether the nearest sentence-medial occurrence of a word is capitalized, or `None` if there is none."""
    window = range(max(token - _CASE_EVIDENCE_WINDOW, 0), min(token + _CASE_EVIDENCE_WINDOW, len(tokens)))
    occurrences = [
        other
        for other in window
        if tokens.lower[other] == tokens.lower[token] and not _is_capitalized_by_position(tokens, other)
    ]
    if not occurrences:
        return None
    nearest = min(occurrences, key=lambda other: abs(other - token))
    return tokens.words[nearest].text[0].isupper()


def _is_name(tokens: TokenTable, token: int, mention: Mention, is_person: bool) -> bool:
    """Test whether the sentence-initial content word `token` of `mention` is capitalized in any position."""
    if tokens.pos[token] == "PROPN" or token in mention.name:
        return True
    if get_entity_type(tokens, token) not in _UNCAPITALIZED_ENTITY_TYPES:
        return True
    if is_bare_capitalized_noun(tokens, token):
        is_head = token == mention.head
        if tokens.relations[token] == "nmod:poss" or (is_head and is_person):
            return True
        if is_head and mention.kind in _COUNTABLE_CLASSES and not tokens.lower[token].endswith(_MASS_NOUN_SUFFIXES):
            return True
        if any(is_bare_capitalized_noun(tokens, conjunct) for conjunct in find_conjuncts(tokens, token)):
            return True
    # A title that the tagger missed precedes its name, as in "Farmer Brown".
    is_title = tokens.relations[token] == "compound" and token + 1 in mention.name
    return is_title or bool(_find_medial_case(tokens, token))


def get_medial_spelling(tokens: TokenTable, token: int, mention: Mention, is_person: bool) -> str:
    """Spell the first word of a phrase as it is written inside a sentence.

    Args:
        tokens: The parsed document.
        token: Token index of the word.
        mention: The mention that the phrase repeats.
        is_person: Whether *he* or *she* refers to the mention, so that a bare noun is a name.

    Returns:
        The word, without a capital that is due only to its position.
    """
    word = tokens.words[token].text
    has_inner_capital = any(map(str.isupper, word[1:]))
    if not word[0].isupper() or has_inner_capital or word == "I" or not _is_capitalized_by_position(tokens, token):
        return word
    if tokens.pos[token] in _FUNCTION_POS:
        is_name = get_entity_type(tokens, token) == "WORK_OF_ART"
    else:
        is_name = _is_name(tokens, token, mention, is_person)
    return word if is_name else word.lower()


def _is_lowercase_name(tokens: TokenTable, antecedent: Mention, first_word: str) -> bool:
    """Test whether `first_word` starts the phrase of `antecedent`, and is a name that is never capitalized."""
    token = antecedent.first
    if tokens.words[token].text != first_word.removesuffix("'s").removesuffix("’s"):
        return False
    if "_" in first_word or (token in antecedent.name and antecedent.kind == UNKNOWN_CLASS):
        return True
    return is_sentence_initial(tokens, token) and token == antecedent.head


def match_capitalization(tokens: TokenTable, pronoun: Mention, antecedent: Mention, phrase: str) -> str:
    """Capitalize the `phrase` for `antecedent` as `pronoun` is, unless it starts with a name like *eBay* or *npm*."""
    if len(pronoun.text) > 1 and pronoun.text.isupper() and "`" not in phrase:
        return phrase.upper()
    first_word = phrase.partition(" ")[0]
    if not pronoun.text[0].isupper() or any(map(str.isupper, first_word[1:])):
        return phrase
    if not pronoun.is_gendered_pronoun and _is_lowercase_name(tokens, antecedent, first_word):
        return phrase
    return phrase[0].upper() + phrase[1:]
