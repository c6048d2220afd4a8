"""Verb forms that change when a noun phrase replaces a subject pronoun."""

import re

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.dependencies import SUBJECT_RELATIONS

_IRREGULAR_SINGULARS = {
    "are": "is",
    "were": "was",
    "have": "has",
    "do": "does",
    "'re": "is",
    "'ve": "has",
    "go": "goes",
}
_UNAMBIGUOUS_CLITICS = {"'re": "are", "'ve": "have", "'ll": "will"}
_CLITICS = ("'s", "'d", *_UNAMBIGUOUS_CLITICS)
# These verbs have no passive.
_ACTIVE_PARTICIPLES = frozenset(
    re.findall(r"\w+", "been got gotten had gone come become arrived happened died fallen risen disappeared existed")
)
_PARTICIPLE_WINDOW = 4  # tokens, from a clitic


def _copy_case(word: str, original: str) -> str:
    if original.isupper():
        return word.upper()
    return word.capitalize() if original[0].isupper() else word


def inflect_third_singular(verb: str) -> str:
    """Return the third-person singular of the plural finite `verb`, with the same capitalization."""
    lower = verb.lower().replace("’", "'")
    if singular := _IRREGULAR_SINGULARS.get(lower):
        return _copy_case(singular, verb)
    stem = re.sub(r"(?<=[^aeiou])y$", "ie", lower)
    return _copy_case(stem + ("es" if lower.endswith(("s", "x", "z", "ch", "sh", "o")) else "s"), verb)


def find_agreeing_verbs(tokens: TokenTable, subject: int) -> set[int]:
    """Find the finite verbs that show plural agreement with a subject.

    Args:
        tokens: The parsed document.
        subject: Token index of the subject.

    Returns:
        Token indices, in the subject's clause and in coordinated clauses that share it.
    """
    head = tokens.heads[subject]
    predicates = [head]
    for predicate in predicates:  # the list grows during the iteration
        for child in tokens.children[predicate]:
            if tokens.relations[child] == "conj" and tokens.find_child(child, *SUBJECT_RELATIONS) is None:
                predicates.append(child)
    verbs = set()
    for predicate in predicates:
        auxiliary = tokens.find_child(predicate, "aux", "aux:pass", "cop")
        verb = predicate if auxiliary is None else auxiliary
        is_mistagged_present = tokens.tags[verb] == "VB" and (verb == head == subject + 1 or head in verbs)
        if tokens.tags[verb] == "VBP" or is_mistagged_present or tokens.lower[verb] == "were":
            verbs.add(verb)
    return verbs


def find_clitic(tokens: TokenTable, host: int) -> int | None:
    """Return the token index of a contracted verb that is attached to the token `host`, or `None`."""
    clitic = host + 1
    if tokens.get_value(tokens.lower, clitic) in _CLITICS and tokens.words[clitic].start == tokens.words[host].end:
        return clitic
    return None


def _is_perfect_auxiliary(tokens: TokenTable, clitic: int) -> bool:
    """Return whether an active participle follows `clitic`."""
    window = range(clitic + 1, min(clitic + _PARTICIPLE_WINDOW, len(tokens)))
    next_token = next((token for token in window if tokens.pos[token] not in ("ADV", "PART")), clitic)
    if tokens.lower[next_token] in _ACTIVE_PARTICIPLES:
        return True
    if tokens.tags[next_token] not in ("VBN", "VBD"):
        return False
    has_object = tokens.find_child(tokens.heads[clitic], "obj") is not None
    return tokens.lower[clitic] == "'d" or tokens.relations[clitic] == "aux" or has_object


def expand_clitic(tokens: TokenTable, clitic: int, is_plural: bool) -> str:
    """Spell out a contracted verb. Before an active participle, 's is "has" and 'd is "had".

    Args:
        tokens: The parsed document.
        clitic: Token index of the contraction.
        is_plural: Whether the new subject is plural.

    Returns:
        The full form.
    """
    return _copy_case(_select_full_form(tokens, clitic, is_plural), tokens.words[clitic].text)


def _select_full_form(tokens: TokenTable, clitic: int, is_plural: bool) -> str:
    lower = tokens.lower[clitic]
    if verb := _UNAMBIGUOUS_CLITICS.get(lower):
        return verb if is_plural else _IRREGULAR_SINGULARS.get(verb, verb)
    is_perfect = _is_perfect_auxiliary(tokens, clitic)
    if lower == "'s":
        return "has" if is_perfect else "is"
    return "had" if is_perfect or tokens.get_value(tokens.lower, clitic + 1) == "better" else "would"
