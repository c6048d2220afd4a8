"""Which composition rule each dependency relation takes, and the order in which the rules apply."""

from collections.abc import Collection, Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from compsem.syntax.document import Sentence, Word
from compsem.syntax.pleonastic import RAISING_VERBS, is_pleonastic

# The phrase type of each relation whose dependent is a function of its head.
MODIFIER_KINDS = {
    "compound": "noun_noun",
    "amod": "adjective_noun",
    "advmod": "adverb_word",
    "det": "determiner_noun",
    "case": "preposition_noun",
    "cc": "conjunction_word",
}
# The phrase type of each relation whose head is a function of its dependent.
ARGUMENT_KINDS = {
    "nsubj": "subject_verb",
    "obl:agent": "subject_verb",
    "obj": "verb_object",
    "nsubj:pass": "verb_object",
}
_IGNORED_RELATIONS = ("punct", "aux", "cop", "mark", "expl")
_ADDED_RELATIONS = (
    *("acl", "advcl", "appos", "ccomp", "clf", "conj", "csubj", "dep", "discourse", "dislocated", "fixed", "flat"),
    *("goeswith", "iobj", "list", "nmod", "nummod", "obl", "orphan", "parataxis", "vocative", "xcomp"),
)
UNIVERSAL_RELATIONS = {*MODIFIER_KINDS, *ARGUMENT_KINDS, *_IGNORED_RELATIONS, *_ADDED_RELATIONS}

# A head takes its dependents in this order. The last three apply to the head with all its other dependents.
_RELATION_RANKS = {"compound": 0, "amod": 1, "advmod": 2, "det": 4, "case": 5, "cc": 6}
_DEFAULT_RANK = 3


class Operation(IntEnum):
    """How a head takes a dependent."""

    ADD = auto()
    MODIFIER = auto()  # the dependent is the function
    ARGUMENT = auto()  # the head is the function
    CUSTOM = auto()


class RuleKey(NamedTuple):
    """An operation, with the relation that selects its function. The relation is empty for `Operation.ADD`."""

    operation: Operation
    relation: str


_ADD_RULE = RuleKey(Operation.ADD, "")
_BUILT_IN_RULES = {
    **{relation: RuleKey(Operation.MODIFIER, relation) for relation in MODIFIER_KINDS},
    **{relation: RuleKey(Operation.ARGUMENT, relation) for relation in ARGUMENT_KINDS},
}


class CompositionStep(NamedTuple):
    """A head takes one of its dependents.

    Attributes:
        level: The first round in which both inputs are ready. Steps of one level are independent.
        rule: The rule to apply.
        head: The head's index in the sentence.
        dependent: The dependent's index in the sentence.
    """

    level: int
    rule: RuleKey
    head: int
    dependent: int


def strip_subtype(relation: str) -> str:
    """Return a relation without its subtype: `nsubj` for `nsubj:pass`."""
    return relation.partition(":")[0]


def select_rule(dependent: Word, custom_relations: Collection[str]) -> RuleKey | None:
    """Select the rule by which a word is composed into its head.

    Args:
        dependent: The word.
        custom_relations: The relations that have a user's rule, which takes precedence.

    Returns:
        The rule, or `None` if the word contributes nothing.
    """
    base_relation = strip_subtype(dependent.relation)
    for relation in (dependent.relation, base_relation):
        if relation in custom_relations:
            return RuleKey(Operation.CUSTOM, relation)
    if base_relation in _IGNORED_RELATIONS or dependent.pos == "PUNCT":
        return None
    return _BUILT_IN_RULES.get(dependent.relation) or _BUILT_IN_RULES.get(base_relation, _ADD_RULE)


def schedule_steps(sentence: Sentence, custom_relations: Collection[str]) -> Iterator[CompositionStep]:
    """Schedule the composition of a sentence from the leaves to the root.

    Args:
        sentence: A dependency parse.
        custom_relations: The relations that have a user's rule.

    Yields:
        One step per word that contributes to its head.
    """
    words = sentence.words
    dependents = _find_semantic_dependents(sentence)
    ranks = [_RELATION_RANKS.get(strip_subtype(word.relation), _DEFAULT_RANK) for word in words]
    top_down = [index for index, word in enumerate(words) if word.head is None]
    for head in top_down:  # grows into a breadth-first order
        top_down += dependents[head]
    levels = [0] * len(words)
    for head in reversed(top_down):
        for dependent in sorted(dependents[head], key=lambda index: (ranks[index], abs(index - head))):
            rule = select_rule(words[dependent], custom_relations)
            if rule is not None:
                levels[head] = max(levels[head], levels[dependent]) + 1
                yield CompositionStep(levels[head], rule, head, dependent)


def _find_semantic_dependents(sentence: Sentence) -> list[list[int]]:
    """List each word's dependents, without pleonastic *it* or the *by* of a passive agent.

    The subject of a raising verb moves to its complement: that of "seems to sleep" becomes a dependent of "sleep".
    """
    words = sentence.words
    dependents = sentence.children()
    pleonastic = {index for index in range(len(words)) if is_pleonastic(sentence, index)}
    for head in sentence.top_down():
        children = [child for child in dependents[head] if child not in pleonastic]
        complement = next((child for child in children if words[child].relation == "xcomp"), None)
        if complement is not None and words[head].lemma in RAISING_VERBS:
            dependents[complement] += [child for child in children if words[child].relation == "nsubj"]
            children = [child for child in children if words[child].relation != "nsubj"]
        if words[head].relation == "obl:agent":
            children = [child for child in children if words[child].relation != "case"]
        dependents[head] = children
    return dependents
