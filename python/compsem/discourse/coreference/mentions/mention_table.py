"""The mentions of a document, with their speaker turns and integer columns."""

import itertools
import zlib
from collections.abc import Iterable

import numpy as np

from compsem.discourse.common.token_table import ROOT, TokenTable
from compsem.discourse.coreference.mentions.attributes import Animacy, Form, PronounFamily, Role
from compsem.discourse.coreference.mentions.columns import COLUMN_NAMES, NO_MENTION, MentionColumns
from compsem.discourse.coreference.mentions.dependencies import (
    SUBJECT_RELATIONS,
    find_conjuncts,
    find_predicated_subject,
    find_subject,
    get_case_marker,
    get_entity_type,
)
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.participants import Participants
from compsem.discourse.coreference.mentions.speaker_attribution import NARRATION, find_turns
from compsem.numerics.arrays import IndexArray

# The discourse relation that a connective usually signals. Saved models depend on the order.
CONNECTIVES_BY_RELATION = {
    "": "",
    "cause": "because since as for",
    "condition": "if unless",
    "contrast": "but although though however while",
    "purpose": "to",
    "report": "that",
    "result": "so therefore",
    "sequence": "and then",
    "time": "when after before until",
}
_RELATION_CODES = {
    connective: code
    for code, connectives in enumerate(CONNECTIVES_BY_RELATION.values())
    for connective in connectives.split()
}
_MAX_CONNECTIVE_POSITION = 6  # among the children of a clause's head
_CONTENT_POS = ("NOUN", "PROPN", "ADJ", "NUM", "VERB")
_CONTENT_WINDOW = 8  # tokens on each side of the head
_BITSET_SIZE = 62


def _hash_words(*words: str) -> int:
    """Return a positive hash of a word sequence."""
    return zlib.crc32(" ".join(words).encode()) + 1


def _encode_word_set(words: Iterable[str]) -> int:
    """Hash each word to one bit, so that subset tests are bitwise operations."""
    return sum({1 << (zlib.crc32(word.encode()) % _BITSET_SIZE) for word in words})


def get_initials(name: Iterable[str]) -> str:
    """Return the first letters of the words in `name`, as one string."""
    return "".join(word[0] for word in name)


def find_connective(tokens: TokenTable, clause: int) -> str:
    """Return the lower-case connective that introduces the clause headed by `clause`, or the empty string."""
    for child in tokens.children[clause][:_MAX_CONNECTIVE_POSITION]:
        if tokens.relations[child] in ("mark", "cc", "advmod") and tokens.lower[child] in _RELATION_CODES:
            return tokens.lower[child]
    return ""


def _get_lemma(tokens: TokenTable, mention: Mention) -> str:
    if mention.name or mention.pronoun:
        return tokens.lower[mention.core_tokens[-1]]
    return tokens.lemmas[mention.head]


class MentionTable:
    """The mentions of one document, with the derived data that scoring and clustering read.

    Args:
        tokens: The parsed document.
        mentions: Its mentions, in the order of their heads.

    Attributes:
        turns: The speaker turns. The first is the narration.
        turn_indices: The turn index of each token.
        names: The lower-case name of each mention, or an empty tuple.
        lemmas: For each mention, the lemma of a noun, the last word of a name, or the pronoun.
        participants: The speakers and addressees that labels name.
        columns: The integer columns of all mentions.
    """

    def __init__(self, tokens: TokenTable, mentions: list[Mention]) -> None:
        self.tokens = tokens
        self.mentions = mentions
        self.turn_indices, self.turns = find_turns(tokens)
        self.names = [tuple(tokens.lower[token] for token in mention.name) for mention in mentions]
        self.lemmas = [_get_lemma(tokens, mention) for mention in mentions]
        self._index_by_head: dict[int | None, int] = {mention.head: index for index, mention in enumerate(mentions)}
        self.participants = Participants(mentions, self.turn_indices, self.turns)
        self._main_subjects = [
            find_subject(tokens, tokens.find_head(first, stop))
            for first, stop in itertools.pairwise(tokens.sentence_bounds)
        ]
        rows = [self._compute_row(index) for index in range(len(mentions))]
        self._arrays = {name: np.array([row[name] for row in rows], np.int64) for name in COLUMN_NAMES}
        self.columns = self.select_columns(np.arange(len(mentions)))

    def select_columns(self, indices: IndexArray) -> MentionColumns:
        """Return the columns of the mentions at `indices`, each with the shape of `indices`."""
        return MentionColumns(self._arrays, indices)

    def get_index_by_head(self, head: int | None) -> int:
        """Return the index of the mention whose head token is `head`, or `NO_MENTION`."""
        return self._index_by_head.get(head, NO_MENTION)

    def is_quoted(self, mention: Mention) -> bool:
        """Return whether `mention` is inside a quotation."""
        turn_index = self.turn_indices[mention.head]
        return turn_index != NARRATION and self.turns[turn_index].labeled is None

    def _compute_row(self, index: int) -> dict[str, int]:
        mention = self.mentions[index]
        return {
            "gender": mention.gender_evidence,
            "number": mention.number.code,
            "animacy": mention.animacy.code,
            "person": mention.person,
            "family": mention.pronoun_family.code,
            "is_reflexive": mention.is_reflexive,
            "is_coordination": mention.coordinated,
            "head": mention.head,
            "first": mention.first,
            "stop": mention.stop,
            "sentence": mention.sentence,
            "paragraph": self.tokens.paragraph_indices[mention.head],
            **self._compute_word_columns(index),
            **self._compute_syntax_columns(mention),
            **self._compute_speech_columns(mention),
        }

    def _compute_word_columns(self, index: int) -> dict[str, int]:
        tokens = self.tokens
        mention = self.mentions[index]
        name = self.names[index]
        head = mention.head
        window = range(max(mention.first, head - _CONTENT_WINDOW), min(mention.stop, head + _CONTENT_WINDOW))
        content_lemmas = [tokens.lemmas[token] for token in window if tokens.pos[token] in _CONTENT_POS]
        is_full_name = len(name) > 1
        return {
            "lemma_hash": _hash_words(self.lemmas[index]),
            "content_hash": _hash_words(*content_lemmas) if content_lemmas else _hash_words(tokens.lower[head]),
            "content_bits": _encode_word_set(content_lemmas),
            "name_bits": _encode_word_set(name),
            "numeral_bits": _encode_word_set(tokens.lower[token] for token in window if tokens.pos[token] == "NUM"),
            "given_name_hash": _hash_words(name[0]) if is_full_name else 0,
            "initials_hash": _hash_words(get_initials(name)) if is_full_name else 0,
            "noun_class": mention.kind,
            "entity_type_hash": _hash_words(get_entity_type(tokens, head)) if tokens.entity_tags[head] else 0,
        }

    def find_disjoint_mention(self, mention: Mention, *, across_conjuncts: bool = False) -> int:
        """Return the subject that a pronoun cannot refer to, as in "they are proud of them", or `NO_MENTION`.

        With `across_conjuncts`, that may be the subject of coordinated verbs, as in "they came and helped them";
        and a name cannot refer to the first conjunct of its coordination.
        """
        if across_conjuncts and mention.name and self.tokens.relations[mention.head] == "conj":
            return self.get_index_by_head(self.tokens.heads[mention.head])
        if not mention.pronoun or mention.is_reflexive or mention.role is Role.SUBJECT or mention.verb == ROOT:
            return NO_MENTION
        # Other prepositions allow coreference, as in "they took it with them".
        if get_case_marker(self.tokens, mention.head) not in ("", "of", "for", "at", "to"):
            return NO_MENTION
        subject = self.tokens.find_child(mention.verb, *SUBJECT_RELATIONS)
        if across_conjuncts and subject is None and self.tokens.relations[mention.verb] == "conj":
            subject = self.tokens.find_child(self.tokens.heads[mention.verb], *SUBJECT_RELATIONS)
        return self.get_index_by_head(subject)

    def _is_identifying(self, mention: Mention) -> bool:
        """Test for *it* whose predicate is a definite person. A modified one may be a role: "the main producer"."""
        index = self.get_index_by_head(mention.verb)
        if mention.pronoun_family is not PronounFamily.IT or index == NO_MENTION:
            return False
        predicate = self.mentions[index]
        if find_predicated_subject(self.tokens, predicate.head) != mention.head:
            return False
        is_modified = self.tokens.find_child(predicate.head, "amod", "nmod", "obl") is not None
        return predicate.animacy is Animacy.PERSON and predicate.form is not Form.INDEFINITE and not is_modified

    def _compute_syntax_columns(self, mention: Mention) -> dict[str, int]:
        tokens = self.tokens
        head = mention.head
        clause = mention.clause
        governor = tokens.heads[head]
        command_root = head if governor == ROOT else governor
        is_appositive = tokens.relations[head] == "appos"
        is_predicate = tokens.find_child(head, "cop") is not None and tokens.find_child(head, "case") is None
        is_in_coordination = tokens.relations[head] == "conj" or bool(find_conjuncts(tokens, head))
        return {
            "role": mention.role.code,
            "verb": mention.verb,
            "governor": governor,
            "governor_lemma_hash": _hash_words(tokens.get_value(tokens.lemmas, governor)),
            "depth": tokens.depths[head],
            "command_first": tokens.subtree_firsts[command_root],
            "command_last": tokens.subtree_lasts[command_root],
            "is_appositive": is_appositive,
            "is_conjunct": is_in_coordination and not mention.coordinated,
            "is_predicative": not mention.name and (is_appositive or is_predicate),
            "is_identifying": self._is_identifying(mention),
            "disjoint_mention": self.find_disjoint_mention(mention),
            "clause": clause,
            "parent_clause": tokens.heads[clause],
            "clause_depth": tokens.depths[clause],
            "connective_relation": _RELATION_CODES.get(find_connective(tokens, clause), 0),
            "subject": find_subject(tokens, clause),
            "parent_subject": find_subject(tokens, tokens.heads[clause]),
            "main_subject": self._main_subjects[mention.sentence],
        }

    def _compute_speech_columns(self, mention: Mention) -> dict[str, int]:
        turn_index = self.turn_indices[mention.head]
        turn = self.turns[turn_index]
        speaker = self.get_index_by_head(turn.speaker)
        return {
            "turn": turn_index,
            "speaker": speaker,
            "addressee": self.get_index_by_head(turn.addressee),
            "has_explicit_speaker": turn.is_explicit,
            "speaker_lemma_hash": 0 if speaker == NO_MENTION else _hash_words(self.lemmas[speaker]),
        }
