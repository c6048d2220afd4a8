"""Conversion from the dependency scheme of spaCy's English models to Universal Dependencies.

The two differ in more than names. spaCy attaches a noun to its preposition, a predicate to its copula and each
conjunct to the one before. UD attaches function words to content words, and conjuncts to the first.
"""

from typing import NamedTuple

_UNIVERSAL_RELATIONS = {
    "ROOT": "root", "acomp": "xcomp", "agent": "obl:agent", "attr": "xcomp", "auxpass": "aux:pass",
    "csubjpass": "csubj:pass", "dative": "iobj", "dobj": "obj", "intj": "discourse", "meta": "dep", "neg": "advmod",
    "npadvmod": "obl:unmarked", "nsubjpass": "nsubj:pass", "oprd": "xcomp", "pcomp": "advcl", "pobj": "obl",
    "poss": "nmod:poss", "preconj": "cc:preconj", "predet": "det:predet", "prep": "obl", "prt": "compound:prt",
    "quantmod": "advmod", "relcl": "acl:relcl",
}  # fmt: skip
_NOMINAL_POS = {"NOUN", "PROPN", "PRON", "NUM", "SYM"}


class _ModifierRelations(NamedTuple):
    """The relation of a preposition's object when it modifies a verb, and when it modifies a noun."""

    verbal: str
    nominal: str


_CLAUSE_RELATIONS = _ModifierRelations("advcl", "acl")
_NOUN_PHRASE_RELATIONS = _ModifierRelations("obl", "nmod")


class _MutableTree:
    """One sentence, whose lists are modified in place. A root is its own head."""

    def __init__(self, heads: list[int], relations: list[str]) -> None:
        self.heads = heads
        self.relations = relations
        self.children: list[list[int]] = [[] for _ in heads]
        for word, head in enumerate(heads):
            if head != word:
                self.children[head].append(word)

    def find_child(self, word: int, *relations: str) -> int | None:
        """Return the leftmost dependent of `word` with one of `relations`."""
        leftmost = None
        for child in self.children[word]:
            if self.relations[child] in relations and (leftmost is None or child < leftmost):
                leftmost = child
        return leftmost

    def attach_word(self, word: int, head: int) -> None:
        if self.heads[word] != word:
            self.children[self.heads[word]].remove(word)
        self.heads[word] = head
        if head != word:
            self.children[head].append(word)

    def promote_word(self, word: int, relation: str) -> None:
        """Make `word` replace its head, which then depends on it by `relation`, and take over its dependents."""
        old_head = self.heads[word]
        is_root = self.heads[old_head] == old_head
        self.attach_word(word, word if is_root else self.heads[old_head])
        for dependent in [*self.children[old_head], old_head]:
            self.attach_word(dependent, word)
        self.relations[word] = self.relations[old_head]
        self.relations[old_head] = relation


def convert_to_universal(
    heads: list[int], relations: list[str], pos: list[str], tags: list[str], lemmas: list[str]
) -> None:
    """Convert one sentence in place.

    Args:
        heads: Index of each word's head. A root is its own head. This list is modified.
        relations: Each word's relation. This list is modified.
        pos: Universal parts of speech.
        tags: Penn Treebank tags.
        lemmas: Lemmas.
    """
    tree = _MutableTree(heads, relations)
    if "conj" in relations:
        _flatten_coordination(tree)
    objects = _promote_prepositional_objects(tree, pos)
    for word, lemma in enumerate(lemmas):
        if lemma == "be":
            _promote_predicate(tree, word, objects)
    for word, relation in enumerate(relations):
        if relation == "aux" and tags[word] == "TO":
            relations[word] = "mark"
        elif relation == "prep" and word in objects:
            head = heads[word]
            # What precedes a predicate noun modifies its clause.
            modifies_noun = pos[head] in _NOMINAL_POS and (word > head or tree.find_child(head, "cop") is None)
            relations[word] = objects[word].nominal if modifies_noun else objects[word].verbal
        elif relation == "dative" and word in objects:
            relations[word] = "obl"
        else:
            relations[word] = _UNIVERSAL_RELATIONS.get(relation, relation)


def _flatten_coordination(tree: _MutableTree) -> None:
    for word, relation in enumerate(tree.relations):
        if relation == "cc":
            siblings = tree.children[tree.heads[word]]
            later_conjuncts = [sibling for sibling in siblings if sibling > word and tree.relations[sibling] == "conj"]
            if later_conjuncts:
                tree.attach_word(word, min(later_conjuncts))
    for word, relation in enumerate(tree.relations):
        head = tree.heads[word]
        if relation == "conj" and tree.relations[head] == "conj":
            tree.attach_word(word, tree.heads[head])


def _promote_prepositional_objects(tree: _MutableTree, pos: list[str]) -> dict[int, _ModifierRelations]:
    """Attach prepositions to their objects, and return the possible relations of each such object."""
    objects: dict[int, _ModifierRelations] = {}
    for word in reversed(range(len(pos))):  # from the right, for "out of the house"
        if not tree.children[word]:
            continue
        complement = tree.find_child(word, "pobj", "pcomp")
        if complement is None and tree.relations[word] == "prep":
            complement = next((child for child in tree.children[word] if child in objects), None)
        if complement is not None:
            is_clause = (
                tree.relations[complement] == "pcomp"
                and complement not in objects
                and pos[complement] not in _NOMINAL_POS
            )
            tree.promote_word(complement, "mark" if is_clause else "case")
            objects.setdefault(complement, _CLAUSE_RELATIONS if is_clause else _NOUN_PHRASE_RELATIONS)
    return objects


def _promote_predicate(tree: _MutableTree, copula: int, objects: dict[int, _ModifierRelations]) -> None:
    predicate = tree.find_child(copula, "attr", "acomp")
    if tree.find_child(copula, "expl") is not None:  # in "there is a cat" the verb stays the head
        if predicate is not None:
            tree.relations[predicate] = "nsubj"
        return
    if predicate is None and tree.find_child(copula, "ccomp", "xcomp") is None:
        predicate = min((child for child in tree.children[copula] if child > copula and child in objects), default=None)
    if predicate is not None:
        tree.promote_word(predicate, "cop")
