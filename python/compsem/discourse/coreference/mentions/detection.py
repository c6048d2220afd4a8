"""Mention detection: the noun phrases, names, pronouns and coordinations of a text, with their attributes."""

from collections.abc import Iterator

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.attributes import (
    Animacy,
    Form,
    Gender,
    Number,
    PronounFamily,
    Role,
    are_opposite_genders,
)
from compsem.discourse.coreference.mentions.boundaries import set_boundaries
from compsem.discourse.coreference.mentions.dependencies import (
    NOMINAL_POS,
    find_clause,
    find_conjuncts,
    get_entity_type,
)
from compsem.discourse.coreference.mentions.heads import DEMONSTRATIVES, find_name_tokens, is_mention_head, is_pronoun
from compsem.discourse.coreference.mentions.lexicon import (
    GIVEN_NAME_CLASS,
    NOUN_GENDERS,
    PRONOUNS,
    UNKNOWN_CLASS,
    Lexicon,
)
from compsem.discourse.coreference.mentions.mention import Mention

_ANIMACY_BY_ENTITY_TYPE = {
    "PERSON": Animacy.PERSON,
    "ORG": Animacy.GROUP,
    "NORP": Animacy.GROUP,
    "GPE": Animacy.GROUP,
    "DATE": Animacy.THING,
    "TIME": Animacy.THING,
}
_ANIMACY_BY_FAMILY = {PronounFamily.IT: Animacy.THING, PronounFamily.THEY: Animacy.UNKNOWN}
_ROLE_BY_RELATION = {
    "nsubj": Role.SUBJECT,
    "nsubj:pass": Role.SUBJECT,
    "expl": Role.SUBJECT,
    "obj": Role.OBJECT,
    "iobj": Role.OBJECT,
}
_NAME_RELATIONS = ("compound", "flat", "flat:name")


def _collect_name_tokens(tokens: TokenTable, head: int) -> list[int]:
    """Return `head` and its capitalized name dependents at any depth, in order."""
    name_tokens = [head]
    for token in name_tokens:
        for child in tokens.children[token]:
            if tokens.relations[child] in _NAME_RELATIONS and tokens.words[child].text[:1].isupper():
                name_tokens.append(child)
    return sorted(name_tokens)


def _set_pronoun_attributes(tokens: TokenTable, mention: Mention) -> None:
    pronoun = PRONOUNS[tokens.lower[mention.head]]
    mention.form = Form.PRONOUN
    mention.pronoun = pronoun
    mention.person = pronoun.person
    mention.number = pronoun.number
    mention.gender_evidence = pronoun.gender
    mention.animacy = _ANIMACY_BY_FAMILY.get(pronoun.family, Animacy.PERSON)


def _set_name_attributes(tokens: TokenTable, mention: Mention, lexicon: Lexicon) -> None:
    name_tokens = _collect_name_tokens(tokens, mention.head)
    entity_type = get_entity_type(tokens, mention.head)
    titles = [token for token in name_tokens[:-1] if tokens.lower[token] in NOUN_GENDERS]
    untitled = [token for token in name_tokens if token not in titles]
    if entity_type == "PERSON":
        untitled = [token for token in untitled if tokens.entity_tags[token]]
    mention.form = Form.PROPER
    mention.name = untitled or name_tokens
    mention.kind = lexicon.get_noun_entry(tokens.lemmas[mention.head]).noun_class
    mention.animacy = _ANIMACY_BY_ENTITY_TYPE.get(entity_type, Animacy.UNKNOWN)

    first_name = tokens.lower[mention.name[0]]
    may_be_person = entity_type in ("PERSON", "")
    if may_be_person and lexicon.has_given_name(first_name):
        if mention.kind == UNKNOWN_CLASS:
            mention.animacy = Animacy.PERSON
        mention.kind = GIVEN_NAME_CLASS

    if may_be_person and titles:
        mention.gender_evidence = NOUN_GENDERS[tokens.lower[titles[0]]]
        mention.animacy = Animacy.PERSON
    elif tokens.lower[mention.head] in NOUN_GENDERS and len(name_tokens) == 1:
        mention.gender_evidence = NOUN_GENDERS[tokens.lower[mention.head]].as_likely()
        mention.animacy = Animacy.PERSON
    else:
        mention.gender_evidence = lexicon.get_name_gender(first_name)


def _is_definite(tokens: TokenTable, head: int) -> bool:
    if tokens.lower[head] in DEMONSTRATIVES:
        return True
    determiner = tokens.find_child(head, "det", "nmod:poss")
    if determiner is None:
        return False
    return tokens.relations[determiner] == "nmod:poss" or tokens.lower[determiner] in ("the", *DEMONSTRATIVES)


def _set_noun_attributes(tokens: TokenTable, mention: Mention, lexicon: Lexicon) -> None:
    lemma = tokens.lemmas[mention.head]
    entry = lexicon.get_noun_entry(lemma)
    mention.form = Form.DEFINITE if _is_definite(tokens, mention.head) else Form.INDEFINITE
    mention.kind = entry.noun_class
    mention.animacy = entry.animacy
    default_gender = Gender.FEMININE if lemma.endswith("woman") else Gender.UNKNOWN
    mention.gender_evidence = NOUN_GENDERS.get(lemma, default_gender)


def _set_number(tokens: TokenTable, mention: Mention, is_name: bool) -> None:
    head = mention.head
    plural_tag = "NNPS" if is_name else "NNS"
    is_plural = tokens.tags[head] == plural_tag or tokens.lower[head] in ("these", "those", "people")
    if is_plural and not mention.pronoun:
        mention.number = Number.PLURAL
    elif tokens.pos[head] in ("NUM", "ADJ", "X") and mention.form is not Form.PROPER:
        mention.number = Number.UNKNOWN


def _set_syntactic_attributes(tokens: TokenTable, mention: Mention) -> None:
    head = mention.head
    relation = tokens.relations[head]
    mention.clause = find_clause(tokens, head)
    mention.possessive = relation == "nmod:poss" or tokens.tags[head] == "PRP$"
    if mention.possessive:
        return
    # A later conjunct has the role of the first.
    argument = head
    if relation == "conj" and tokens.pos[tokens.heads[head]] in NOMINAL_POS:
        argument = tokens.heads[head]
    mention.role = _ROLE_BY_RELATION.get(tokens.relations[argument], Role.OTHER)
    if mention.role is not Role.OTHER or relation.startswith("obl"):
        mention.verb = tokens.heads[argument]


def _create_mention(tokens: TokenTable, head: int, lexicon: Lexicon, is_name: bool) -> Mention:
    """Create a mention that spans only `head`."""
    mention = Mention(head=head, first=head, stop=head + 1, sentence=tokens.sentence_indices[head])
    if is_pronoun(tokens, head):
        _set_pronoun_attributes(tokens, mention)
    elif is_name:
        _set_name_attributes(tokens, mention, lexicon)
    else:
        _set_noun_attributes(tokens, mention, lexicon)
    _set_number(tokens, mention, is_name)
    _set_syntactic_attributes(tokens, mention)
    return mention


def _create_coordination(first_conjunct: Mention, second_conjunct: Mention) -> Mention:
    return Mention(
        form=Form.DEFINITE if first_conjunct.pronoun else first_conjunct.form,
        number=Number.PLURAL,
        animacy=Animacy.PERSON if second_conjunct.animacy is Animacy.PERSON else first_conjunct.animacy,
        role=first_conjunct.role,
        coordinated=True,
        sentence=first_conjunct.sentence,
        head=first_conjunct.head,
        first=first_conjunct.first,
        stop=first_conjunct.stop,
        kind=first_conjunct.kind,
        verb=first_conjunct.verb,
        clause=first_conjunct.clause,
    )


def _is_unnamed_person(mention: Mention) -> bool:
    if mention.name or mention.pronoun:
        return False
    return mention.animacy is Animacy.PERSON and mention.number is Number.SINGULAR


def _merge_appositive_name(mention: Mention, appositive: Mention) -> None:
    """Make "her nephew Joel" one mention, which has a name."""
    mention.form = Form.PROPER
    mention.name = appositive.name
    if not mention.gender_evidence.is_known:
        mention.gender_evidence = appositive.gender_evidence


def _propagate_surname(tokens: TokenTable, mention: Mention, person_by_surname: dict[str, Mention]) -> None:
    """Copy the attributes of the last full name to a bare surname, or record a full name in `person_by_surname`."""
    surname = tokens.lower[mention.name[-1]]
    is_bare = len(mention.name) == 1
    person = person_by_surname.get(surname)
    if person and is_bare and not mention.gender_evidence.is_certain:
        mention.animacy = Animacy.PERSON
        # Charles does not take the gender of Mrs Charles.
        is_spouse = len(person.name) == 1 and are_opposite_genders(mention.gender_evidence, person.gender_evidence)
        if not is_spouse:
            mention.gender_evidence = person.gender_evidence.as_likely()
    elif mention.animacy is Animacy.PERSON and (not is_bare or mention.gender_evidence.is_known):
        person_by_surname[surname] = mention


def _iter_head_mentions(tokens: TokenTable, lexicon: Lexicon) -> Iterator[Mention]:
    """Yield each mention, spanning only its head."""
    name_tokens = find_name_tokens(tokens, lexicon)
    person_by_surname: dict[str, Mention] = {}
    merged_appositives: set[int] = set()
    for head in range(len(tokens)):
        if head in merged_appositives or not is_mention_head(tokens, head, name_tokens):
            continue
        mention = _create_mention(tokens, head, lexicon, head in name_tokens)
        appositive = tokens.find_child(head, "appos")
        if appositive is not None and appositive in name_tokens and _is_unnamed_person(mention):
            _merge_appositive_name(mention, _create_mention(tokens, appositive, lexicon, is_name=True))
            merged_appositives.add(appositive)
        if mention.name:
            _propagate_surname(tokens, mention, person_by_surname)
        yield mention
        if conjuncts := find_conjuncts(tokens, head):
            second_conjunct = _create_mention(tokens, conjuncts[0], lexicon, conjuncts[0] in name_tokens)
            yield _create_coordination(mention, second_conjunct)


def detect_mentions(tokens: TokenTable, lexicon: Lexicon, boundary_classifier: ModelComponent | None) -> list[Mention]:
    """Detect the mentions of a document.

    Args:
        tokens: The parsed document.
        lexicon: Given names and common nouns.
        boundary_classifier: Selects the dependents that a mention includes. `None` includes all of them.

    Returns:
        The mentions in the order of their heads. A coordination precedes its first conjunct.
    """
    mentions = list(_iter_head_mentions(tokens, lexicon))
    set_boundaries(tokens, mentions, boundary_classifier)
    mentions.sort(key=lambda mention: (mention.head, not mention.coordinated))
    return mentions
