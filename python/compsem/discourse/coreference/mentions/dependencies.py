"""Queries on the dependency parse that several stages share."""

from compsem.discourse.common.token_table import ROOT, TokenTable

NOMINAL_POS = ("NOUN", "PROPN", "PRON")
SUBJECT_RELATIONS = ("nsubj", "nsubj:pass")
_CONJUNCT_POS = (*NOMINAL_POS, "NUM")
_CLAUSE_RELATIONS = ("root", "ccomp", "advcl", "acl", "acl:relcl", "parataxis", "csubj", "xcomp")
_NEGATIONS = ("not", "n't", "never", "no")
_MAX_SUBJECT_DEPTH = 4
_MAX_CLAUSE_DEPTH = 8


def get_entity_type(tokens: TokenTable, token: int) -> str:
    """Return the named-entity type of `token` without its IOB prefix, such as `"PERSON"`, or the empty string."""
    return tokens.entity_tags[token][2:]


def get_case_marker(tokens: TokenTable, token: int) -> str:
    """Return the lower-case preposition of `token`, or the empty string."""
    return tokens.get_value(tokens.lower, tokens.find_child(token, "case"))


def find_subject(tokens: TokenTable, clause: int) -> int:
    """Find the subject of a clause, which it may inherit from an enclosing clause.

    Args:
        tokens: The parsed document.
        clause: Token index of the clause's head, or `ROOT`.

    Returns:
        The token index of the subject's head, or `ROOT` if there is none.
    """
    for _ in range(_MAX_SUBJECT_DEPTH):
        if clause == ROOT:
            return ROOT
        subject = tokens.find_child(clause, *SUBJECT_RELATIONS)
        # A wh-word stands for the noun that the clause modifies.
        if subject is not None and not tokens.tags[subject].startswith("W"):
            return subject
        if tokens.relations[clause].startswith("acl"):
            return tokens.heads[clause]
        clause = tokens.heads[clause]
    return ROOT


def find_predicated_subject(tokens: TokenTable, token: int) -> int | None:
    """Return the subject of which the noun `token` is asserted, as *Ann* in "Ann is a pilot", or `None`."""
    if tokens.find_child(token, "cop") is None or tokens.find_child(token, "case") is not None:
        return None
    if any(tokens.lower[child] in _NEGATIONS for child in tokens.children[token]):
        return None
    return tokens.find_child(token, *SUBJECT_RELATIONS)


def find_clause(tokens: TokenTable, token: int) -> int:
    """Find the nearest clause that encloses a token.

    Args:
        tokens: The parsed document.
        token: A token index.

    Returns:
        The token index of the clause's head.
    """
    clause = token
    for _ in range(_MAX_CLAUSE_DEPTH):
        if tokens.heads[clause] != ROOT:
            clause = tokens.heads[clause]
        if tokens.relations[clause] in _CLAUSE_RELATIONS or tokens.pos[clause] == "VERB":
            break
    return clause


def find_conjuncts(tokens: TokenTable, token: int) -> list[int]:
    """Find the nominals that are coordinated with a token.

    Args:
        tokens: The parsed document.
        token: Token index of the first conjunct.

    Returns:
        The token indices of the later conjuncts, in order.
    """
    return [
        child
        for child in tokens.children[token]
        if child > token and tokens.relations[child] == "conj" and tokens.pos[child] in _CONJUNCT_POS
    ]
