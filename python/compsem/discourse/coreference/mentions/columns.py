"""Mention attributes as integer columns, on which pair features and constraints are vectorized."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from compsem.numerics.arrays import IndexArray

NO_MENTION = -1  # in a column of mention indices


class MentionColumns:
    """The columns of selected mentions. Each has the shape of `indices`, and is gathered on first access.

    Boolean attributes are stored as 0 or 1. A hash is 0 where the mention has no value.

    Args:
        arrays: Each column over all mentions of the document.
        indices: The mention indices to select, with any repeats.
    """

    # Agreement. Categorical attributes are stored as their `code`.
    gender: IndexArray
    number: IndexArray
    animacy: IndexArray
    person: IndexArray
    family: IndexArray
    is_reflexive: IndexArray
    is_coordination: IndexArray

    # Words
    lemma_hash: IndexArray
    content_hash: IndexArray
    content_bits: IndexArray
    name_bits: IndexArray
    numeral_bits: IndexArray
    given_name_hash: IndexArray
    initials_hash: IndexArray
    noun_class: IndexArray
    entity_type_hash: IndexArray

    # Position
    head: IndexArray
    first: IndexArray
    stop: IndexArray
    sentence: IndexArray
    paragraph: IndexArray

    # Syntax. Verbs, clauses, governors and subjects are token indices, or `ROOT`.
    role: IndexArray
    verb: IndexArray
    governor: IndexArray
    governor_lemma_hash: IndexArray
    depth: IndexArray
    command_first: IndexArray  # the first token that the mention c-commands
    command_last: IndexArray  # the last such token
    is_appositive: IndexArray
    is_conjunct: IndexArray
    is_predicative: IndexArray  # a common noun phrase that is an appositive or the predicate of a copula
    is_identifying: IndexArray  # an "it" that introduces a person, as in "it was the cook"
    disjoint_mention: IndexArray  # the mention that binding forbids as a pronoun's antecedent, or `NO_MENTION`
    clause: IndexArray
    parent_clause: IndexArray
    clause_depth: IndexArray
    connective_relation: IndexArray  # an index into `CONNECTIVES_BY_RELATION`
    subject: IndexArray
    parent_subject: IndexArray
    main_subject: IndexArray

    # Quoted speech. Speakers and addressees are mention indices, or `NO_MENTION`.
    turn: IndexArray
    speaker: IndexArray
    addressee: IndexArray
    has_explicit_speaker: IndexArray
    speaker_lemma_hash: IndexArray

    def __init__(self, arrays: Mapping[str, IndexArray], indices: IndexArray) -> None:
        self._arrays = arrays
        self.indices = indices

    if not TYPE_CHECKING:  # The type checker then reports a misspelled column.

        def __getattr__(self, name: str) -> IndexArray:
            if name not in COLUMN_NAMES:
                raise AttributeError(name)
            column = self._arrays[name][self.indices]
            setattr(self, name, column)
            return column


COLUMN_NAMES = frozenset(MentionColumns.__annotations__)
