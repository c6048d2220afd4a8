"""The conditions under which a noun phrase in a pronoun's position is grammatical, and keeps the meaning."""

import re

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.clustering.person_names import TITLES
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, Number, Role, are_opposite_genders
from compsem.discourse.coreference.mentions.lexicon import (
    ANIMAL_CLASS,
    GROUP_CLASS,
    PERSON_CLASS,
    PRONOUNS,
    UNKNOWN_CLASS,
)
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.speaker_attribution import SPEECH_VERBS
from compsem.discourse.coreference.rewriting.capitalization import is_bare_capitalized_noun
from compsem.discourse.coreference.rewriting.phrase_ranges import find_partitive_noun, find_phrase_range

_CAUSATIVES = ("make", "let", "bid", "help")  # "made her regret" has an object, whatever the tagger says
_PARTICLES = ("up", "down", "out", "off", "away", "over", "back", "home")
_FLOATING_QUANTIFIERS = ("all", "both")
_PLURAL_ONLY_WORDS = frozenset([*_FLOATING_QUANTIFIERS, "each", "themselves"])
_SINGULAR_THEY_CLASSES = (UNKNOWN_CLASS, GROUP_CLASS, PERSON_CLASS, ANIMAL_CLASS)
_EMPHASIS_MARKS = ("_", "*")
_MAX_ACRONYM_LENGTH = 3
# The characters that join a pronoun to a longer string, as in "s/he", "she-wolf", "#her" and "it.each".
_JOINED_PREFIX = re.compile(r"(?:[/\\#@=$]|[^\W_][-_)]|\s--?)\Z")
_JOINED_SUFFIX = re.compile(r"[/\\=@(]|[-_][^\W_]|\.[a-z]")
_PLURAL_ENDING = re.compile(r"[^isu]s$")


def _is_plural_noun(tokens: TokenTable, mention: Mention) -> bool:
    """Test for a plural, or for a phrase such as "a lot of people", which is repeated as "the people"."""
    if find_partitive_noun(tokens, mention) is not None:
        return tokens.lower[mention.head] != "one"
    if mention.number is not Number.SINGULAR:
        return True
    # The tagger takes a capitalized plural for a singular name.
    if mention.name and mention.animacy is not Animacy.PERSON and _PLURAL_ENDING.search(tokens.lower[mention.head]):
        return True
    first, stop = find_phrase_range(tokens, mention) or (mention.head, mention.head + 1)
    return first > mention.head and tokens.tags[stop - 1] == "NNS"


def _admits_gendered_pronoun(tokens: TokenTable, pronoun: Mention, antecedent: Mention, chain_gender: Gender) -> bool:
    """Test whether a singular antecedent can be *he* or *she*. The chain's pronouns override a given name's gender."""
    head = antecedent.head
    head_word = tokens.words[head].text
    if are_opposite_genders(antecedent.gender_evidence, pronoun.gender_evidence) and (
        antecedent.gender_evidence.is_certain or chain_gender is not pronoun.gender_evidence
    ):
        return False
    if find_partitive_noun(tokens, antecedent) is not None:
        return True
    # The noun after "one of" is a plural, whatever its tag.
    follows_partitive = tokens.lower[max(antecedent.first - 2, 0) : antecedent.first] == ["one", "of"]
    if (follows_partitive and head_word.endswith("s")) or head_word.startswith("`"):
        return False
    is_single_word = antecedent.first == head
    if is_single_word and head_word.islower():
        return antecedent.role is Role.SUBJECT  # a name in lower case, and not the noun in "as president"
    if antecedent.animacy is Animacy.THING and not is_bare_capitalized_noun(tokens, head):
        return False
    if is_single_word and head_word.lower() in TITLES:
        return False
    is_all_caps = len(head_word) > _MAX_ACRONYM_LENGTH and head_word.isupper() and not pronoun.text.isupper()
    return not is_all_caps or len(antecedent.name) > 1 or antecedent.animacy is Animacy.PERSON


def _is_compatible(tokens: TokenTable, pronoun: Mention, antecedent: Mention, chain_gender: Gender) -> bool:
    """Test whether the antecedent's words agree with the pronoun, which a path of several links does not ensure."""
    head_word = tokens.words[antecedent.head].text
    is_named = bool(antecedent.name) and not head_word.islower()
    if pronoun.number is Number.PLURAL:
        return _is_plural_noun(tokens, antecedent) or is_named or antecedent.kind in _SINGULAR_THEY_CLASSES
    if find_partitive_noun(tokens, antecedent) is not None and _is_plural_noun(tokens, antecedent):
        return False
    if antecedent.number is Number.PLURAL:
        # A name such as "General Motors" is plural only in form.
        is_unlisted_word = antecedent.kind == UNKNOWN_CLASS and head_word[0].isupper()
        return (is_named or is_unlisted_word) and not antecedent.coordinated and not pronoun.is_gendered_pronoun
    return not pronoun.is_gendered_pronoun or _admits_gendered_pronoun(tokens, pronoun, antecedent, chain_gender)


def _is_part_of_string(tokens: TokenTable, pronoun: Mention) -> bool:
    text = tokens.document.text
    has_prefix = _JOINED_PREFIX.search(text[max(pronoun.start - 3, 0) : pronoun.start]) is not None
    return has_prefix or _JOINED_SUFFIX.match(text, pronoun.end) is not None


def _is_emphasized(tokens: TokenTable, pronoun: Mention) -> bool:
    """Test for emphasis marks, as in _her_."""
    text = tokens.document.text
    return text.endswith(_EMPHASIS_MARKS, 0, pronoun.start) and text.startswith(_EMPHASIS_MARKS, pronoun.end)


def _is_ambiguous_her(tokens: TokenTable, pronoun: Mention) -> bool:
    """Test for a *her* that is tagged as possessive, but may be an object."""
    token = pronoun.head
    if tokens.lower[token] != "her" or not pronoun.possessive:
        return False
    if tokens.get_value(tokens.lemmas, token - 1) in _CAUSATIVES and tokens.heads[token] == token + 1:
        return True
    follows_verb = tokens.get_value(tokens.pos, token - 1) == "VERB"
    return follows_verb and tokens.get_value(tokens.lower, token + 1) in _PARTICLES


def _is_tag_question(tokens: TokenTable, token: int) -> bool:
    return (
        tokens.get_value(tokens.lower, token + 1) == "?"
        and tokens.get_value(tokens.pos, token - 1) in ("AUX", "PART")
        and "," in tokens.lower[max(token - 3, 0) : token]
    )


def _is_in_disjunction(tokens: TokenTable, token: int) -> bool:
    """Test for a phrase such as "he or she" or "his/her"."""
    return any(
        tokens.get_value(tokens.lower, token + step) in ("or", "/")
        and tokens.get_value(tokens.lower, token + 2 * step) in PRONOUNS
        for step in (-1, 1)
    )


def _is_in_pronoun_construction(tokens: TokenTable, pronoun: Mention) -> bool:
    """Test for "on her own", "ate them all", "he who", "the two of them" and "did it", which admit no noun."""
    token = pronoun.head
    next_word = tokens.get_value(tokens.lower, token + 1)
    previous_lemma = tokens.get_value(tokens.lemmas, token - 1)
    if next_word in ("who", "whom") and tokens.lower[token] in ("he", "she", "they"):
        return True
    if previous_lemma == "of" and tokens.get_value(tokens.pos, token - 2) == "NUM":
        return tokens.get_value(tokens.lower, token - 3) == "the"
    if tokens.lower[token] == "it" and previous_lemma == "do" and pronoun.role is Role.OBJECT:
        return True
    if next_word == "own":
        has_noun = tokens.relations[token + 1] == "amod"
        return not has_noun and tokens.get_value(tokens.lower, token - 1) in ("on", "of")
    if next_word not in _FLOATING_QUANTIFIERS or pronoun.role is Role.SUBJECT:
        return False
    return tokens.heads[token + 1] <= token  # in "kept it all day", the quantifier modifies a later word


def _is_inside_phrase(tokens: TokenTable, token: int, antecedent: Mention) -> bool:
    if not antecedent.first <= token < antecedent.stop:
        return False
    token_range = find_phrase_range(tokens, antecedent)
    if token_range is None:
        return False
    _, stop = token_range
    return token < stop


def _requires_plural(tokens: TokenTable, token: int) -> bool:
    """Test for a nearby word that excludes a singular noun, as in "they are all tired"."""
    return not _PLURAL_ONLY_WORDS.isdisjoint(tokens.lower[max(token - 2, 0) : token + 4])


def _may_be_impersonal(tokens: TokenTable, pronoun: Mention) -> bool:
    """Test for the subject of a verb of speech in the simple present, where *they* often means people in general."""
    verb = tokens.heads[pronoun.head]
    return pronoun.role is Role.SUBJECT and tokens.tags[verb] == "VBP" and tokens.lemmas[verb] in SPEECH_VERBS


def _is_tautology(tokens: TokenTable, pronoun: Mention, antecedent: Mention) -> bool:
    """Test whether the pronoun is the subject of a copula whose predicate repeats the antecedent, as in "He is Tom"."""
    predicate = tokens.heads[pronoun.head]
    if pronoun.role is not Role.SUBJECT or tokens.find_child(predicate, "cop") is None:
        return False
    if antecedent.name:
        return any(tokens.lower[token] == tokens.lower[predicate] for token in antecedent.name)
    is_modified = tokens.find_child(predicate, "amod", "compound", "nmod", "nmod:poss", "acl", "acl:relcl") is not None
    return predicate == antecedent.head or (
        tokens.lower[predicate] == tokens.lower[antecedent.head] and not is_modified
    )


def is_plural_phrase(tokens: TokenTable, pronoun: Mention, antecedent: Mention) -> bool:
    """Return whether the phrase for `antecedent` takes a plural verb in the position of `pronoun`."""
    return pronoun.number is Number.PLURAL and _is_plural_noun(tokens, antecedent)


def is_replaceable(tokens: TokenTable, pronoun: Mention) -> bool:
    """Return whether `pronoun` is a third-person pronoun in a position that also admits a noun phrase."""
    token = pronoun.head
    if not pronoun.pronoun or pronoun.person != 3 or pronoun.is_reflexive:
        return False
    if _is_emphasized(tokens, pronoun) or _is_ambiguous_her(tokens, pronoun) or _is_part_of_string(tokens, pronoun):
        return False
    if _is_tag_question(tokens, token) or _is_in_disjunction(tokens, token):
        return False
    return not _is_in_pronoun_construction(tokens, pronoun)


def can_substitute(tokens: TokenTable, pronoun: Mention, antecedent: Mention, chain_gender: Gender) -> bool:
    """Return whether the phrase for `antecedent` agrees with `pronoun`, whose chain has `chain_gender`."""
    token = pronoun.head
    if _is_inside_phrase(tokens, token, antecedent):
        return False
    if not _is_compatible(tokens, pronoun, antecedent, chain_gender) or _is_tautology(tokens, pronoun, antecedent):
        return False
    becomes_singular = pronoun.number is Number.PLURAL and not is_plural_phrase(tokens, pronoun, antecedent)
    if not becomes_singular or pronoun.possessive:
        return True
    return not _requires_plural(tokens, token) and not _may_be_impersonal(tokens, pronoun)
