"""Selection of the phrase that replaces each pronoun."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from compsem.discourse.common.markup.layout import get_quote_depth
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.links import Link
from compsem.discourse.coreference.mentions.attributes import Number, PronounFamily, Role
from compsem.discourse.coreference.mentions.dependencies import find_predicated_subject
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.speaker_attribution import Turn, find_turns
from compsem.discourse.coreference.rewriting.conditions import can_substitute, is_plural_phrase, is_replaceable
from compsem.discourse.coreference.rewriting.entity_names import EntityNames
from compsem.discourse.coreference.rewriting.noun_phrases import build_noun_phrase
from compsem.discourse.coreference.rewriting.phrase_ranges import find_phrase_range, is_quantified
from compsem.discourse.coreference.rewriting.replacements import Replacement, iter_replacements, sort_replacements

_POSSESSIVE_PRONOUNS = ("hers", "theirs", "his", "its", "their", "mine", "yours", "ours")
_PLURAL_NAME = re.compile(r"the (?:[A-Z]\w+ )*[A-Z][a-z]+[^\Wisu]s")  # "the United States", with a singular verb
_MAX_NESTING_DEPTH = 1  # "Tom's sister", but "the sister's dog" for "Tom's sister's dog"


class Phrase(NamedTuple):
    """The `text` for a pronoun, the `antecedent` that it repeats, and the `nested` mentions that it names."""

    text: str
    antecedent: Mention
    nested: list[Mention]


def _have_same_deixis(first: Turn, second: Turn, pronoun: Mention) -> bool:
    """Test whether a first- or second-person pronoun has the same referent in two turns."""
    if first.labeled is None or second.labeled is None or pronoun.person != 1:
        return first is second
    return first.labeled.speaker_name == second.labeled.speaker_name


class Rewriter:
    """Computes the edits of one document.

    Args:
        tokens: The parsed document.
        mentions: Its mentions.
        chains: Its coreference chains.
        links: The links of its pronouns.
        min_confidence: Links with a lower confidence are ignored.
    """

    def __init__(
        self,
        tokens: TokenTable,
        mentions: Sequence[Mention],
        chains: Sequence[Sequence[Mention]],
        links: Sequence[Link],
        min_confidence: float,
    ) -> None:
        self.tokens = tokens
        self.mentions = mentions
        self._all_links = {link.pronoun.head: link for link in links}
        self._links = {link.pronoun: link for link in links if link.antecedents and link.confidence >= min_confidence}
        self._mention_by_head = {mention.head: mention for mention in mentions if not mention.coordinated}
        self._entities: dict[Mention, EntityNames] = {}
        for chain in chains:
            self._entities |= dict.fromkeys(chain, EntityNames(tokens, chain))
        text = tokens.document.text
        self._apostrophe = "’" if text.count("’") > text.count("'") else "'"

    @cached_property
    def _turns(self) -> list[Turn]:
        """The turn of each token."""
        turn_indices, turns = find_turns(self.tokens)
        return [turns[index] for index in turn_indices]

    def get_entity(self, mention: Mention) -> EntityNames:
        """Return the entity of `mention`, which is a singleton if the mention is in no chain."""
        if mention not in self._entities:
            self._entities[mention] = EntityNames(self.tokens, [mention])
        return self._entities[mention]

    def get_antecedent(self, pronoun: Mention) -> Mention | None:
        """Return the antecedent of `pronoun`, or `None` if it has no link with enough confidence."""
        link = self._links.get(pronoun)
        return link.antecedent if link else None

    def select_phrase(self, pronoun: Mention, *, use_fullest_name: bool) -> Phrase | None:
        """Select the phrase for a pronoun.

        Args:
            pronoun: Any pronoun.
            use_fullest_name: Whether to prefer the entity's fullest name to the words of the antecedent.

        Returns:
            The phrase in the pronoun's grammatical case, or `None` if the pronoun is left unchanged.
        """
        link = self._links.get(pronoun)
        if link is None or link.quoted or not is_replaceable(self.tokens, pronoun):
            return None
        return self._select_phrase(pronoun, pronoun, use_fullest_name, depth=0)

    def build_name(self, mention: Mention, *, is_person: bool) -> str | None:
        """Build the phrase of `mention` for use outside the text, with its own pronouns replaced where possible."""
        spellings = {}
        for token in range(*find_phrase_range(self.tokens, mention) or (0, 0)):
            link = self._all_links.get(token)
            if link is not None and token not in mention.name and link.pronoun.pronoun_family is not PronounFamily.WE:
                phrase = self._select_phrase(link.pronoun, link.pronoun, use_fullest_name=True, depth=1)
                if phrase is not None:
                    spellings[token] = phrase.text
        return build_noun_phrase(self.tokens, mention, spellings, is_person=is_person)

    def build_edits(self, pronoun: Mention, phrase: Phrase) -> list[Replacement]:
        """Return the edits that replace `pronoun` with `phrase`."""
        return list(iter_replacements(self.tokens, pronoun, phrase.antecedent, phrase.text))

    def replace_all(self) -> list[Replacement]:
        """Return the edits of all pronouns that can be replaced, in text order."""
        replacements = []
        for pronoun in self._links:
            if phrase := self.select_phrase(pronoun, use_fullest_name=False):
                replacements += self.build_edits(pronoun, phrase)
        return sort_replacements(replacements)

    def find_referent(self, mention: Mention) -> Mention:
        """Return "the Nile" for the predicate of "the Nile is a river", and any other mention itself."""
        if mention.name or mention.coordinated:
            return mention
        subject_head = find_predicated_subject(self.tokens, mention.head)
        subject = None if subject_head is None else self._mention_by_head.get(subject_head)
        return subject if subject and subject.name else mention

    def _iter_candidates(self, pronoun: Mention, use_fullest_name: bool) -> Iterator[Mention]:
        """Yield the mentions whose words may replace `pronoun`, in order of preference."""
        antecedent = self.get_antecedent(pronoun)
        if antecedent is None or is_quantified(self.tokens, antecedent):
            return
        preferred = self.find_referent(antecedent)
        if use_fullest_name:
            yield self.get_entity(preferred).find_fullest(preferred) or preferred
        yield preferred
        yield antecedent
        # An antecedent such as "that" has no phrase, and another mention of its entity may have one.
        if find_phrase_range(self.tokens, antecedent) is None:
            yield from self.get_entity(antecedent).list_neighbors(pronoun)

    def _select_phrase(self, pronoun: Mention, target: Mention, use_fullest_name: bool, depth: int) -> Phrase | None:
        """Select the phrase for `pronoun`, which is `target` or is inside the phrase that replaces `target`."""
        chain_gender = self.get_entity(pronoun).pronoun_gender
        for antecedent in self._iter_candidates(pronoun, use_fullest_name):
            if pronoun.person == 3 and not can_substitute(self.tokens, pronoun, antecedent, chain_gender):
                continue
            phrase = self._build_phrase(antecedent, pronoun, target, use_fullest_name, depth)
            if phrase is None:
                continue
            if not pronoun.possessive and self.tokens.lower[pronoun.head] not in _POSSESSIVE_PRONOUNS:
                return phrase
            is_plural = antecedent.number is Number.PLURAL or is_plural_phrase(self.tokens, pronoun, antecedent)
            is_plural_name = _PLURAL_NAME.fullmatch(phrase.text) is not None
            is_regular_plural = is_plural_name or (is_plural and phrase.text.endswith("s"))
            suffix = self._apostrophe if is_regular_plural else f"{self._apostrophe}s"
            return phrase._replace(text=phrase.text + suffix)
        return None

    def _build_phrase(
        self, mention: Mention, pronoun: Mention, target: Mention, use_fullest_name: bool, depth: int
    ) -> Phrase | None:
        """Build the phrase of `mention`, with its pronouns rewritten for the position of `target`."""
        if use_fullest_name and (declared_name := self.get_entity(mention).declared_name):
            return Phrase(declared_name, mention, [])
        token_range = find_phrase_range(self.tokens, mention)
        if token_range is None:
            return None
        spellings = {}
        nested_mentions = []
        for token in range(*token_range):
            link = self._all_links.get(token)
            if link is None or token in mention.name or self._is_valid_at(link.pronoun, target):
                continue
            nested = link.pronoun
            phrase = None
            if depth < _MAX_NESTING_DEPTH and self._should_name(nested, target):
                phrase = self._select_phrase(nested, target, use_fullest_name, depth + 1)
            if phrase is not None:
                spellings[token] = phrase.text
                nested_mentions.append(phrase.antecedent)
            elif nested.person == 3 and self.tokens.tags[token] == "PRP$":
                spellings[token] = "the"
            else:
                return None
            if self.tokens.get_value(self.tokens.lower, token + 1) == "own" and phrase is None:
                spellings[token + 1] = ""
        text = build_noun_phrase(self.tokens, mention, spellings, is_person=pronoun.is_gendered_pronoun)
        return Phrase(text, mention, nested_mentions) if text else None

    def _is_valid_at(self, nested: Mention, target: Mention) -> bool:
        """Test whether a first- or second-person pronoun keeps its referent and case in the position of `target`."""
        if nested.person == 3 or not _have_same_deixis(self._turns[nested.head], self._turns[target.head], nested):
            return False
        sentences = self.tokens.document.sentences
        if get_quote_depth(sentences[nested.sentence]) != get_quote_depth(sentences[target.sentence]):
            return False
        is_conjunct = nested.role is not Role.OTHER
        return not is_conjunct or nested.role is target.role

    def _should_name(self, nested: Mention, target: Mention) -> bool:
        """Test whether a nested pronoun is replaced. A possessor is omitted if the sentence has just mentioned it."""
        if nested.is_reflexive or nested.pronoun_family is PronounFamily.WE:
            return False
        if nested.person != 3 or not nested.possessive:
            return True
        entity = self.get_entity(nested)
        sentence_first = self.tokens.sentence_bounds[target.sentence]
        preceding = map(self._mention_by_head.get, range(sentence_first, target.head))
        return not any(mention is not None and self.get_entity(mention) is entity for mention in preceding)
