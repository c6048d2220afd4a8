"""The mentions that can name each entity, and the fullest of them."""

import bisect
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, are_opposite_genders
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.mention_table import get_initials
from compsem.discourse.coreference.rewriting.phrase_ranges import find_phrase_range

# These limits keep the cost for one pronoun constant in a long text.
_MAX_NEIGHBORS = 3  # mentions
_MAX_VARIANTS = 30  # distinct phrases of one entity
_MAX_PERSON_NAME_LENGTH = 4  # tokens

_Words = tuple[str, ...]


class EntityNames:
    """The non-pronominal mentions of one entity that have a noun phrase. Entities are compared by identity.

    Args:
        tokens: The parsed document.
        chain: The entity's mentions, in text order.
    """

    def __init__(self, tokens: TokenTable, chain: Sequence[Mention]) -> None:
        self._tokens = tokens
        self.chain = chain

    @cached_property
    def declared_name(self) -> str | None:
        """The key of `aliases=` that names the entity, or `None`."""
        return next((mention.declared_name for mention in self.chain if mention.declared_name), None)

    @cached_property
    def pronoun_gender(self) -> Gender:
        """The gender of most of the entity's forms of *he* and *she*, if those outnumber the others by two or more."""
        evidence = sum(mention.gender_evidence for mention in self.chain if mention.is_gendered_pronoun)
        if abs(evidence) <= Gender.MASCULINE:
            return Gender.UNKNOWN
        return Gender.MASCULINE if evidence > 0 else Gender.FEMININE

    @cached_property
    def _nominals(self) -> list[Mention]:
        return [mention for mention in self.chain if find_phrase_range(self._tokens, mention) is not None]

    @cached_property
    def _variants(self) -> dict[_Words, Mention]:
        """The first mention with each sequence of content words. Names come first, then frequent variants."""
        first_mentions: dict[_Words, Mention] = {}
        counts: Counter[_Words] = Counter()
        for mention in self._nominals:
            words = self._get_content_words(mention)
            first_mentions.setdefault(words, mention)
            counts[words] += 1
        ranking = sorted(counts, key=lambda words: (not first_mentions[words].name, -counts[words]))
        return {words: first_mentions[words] for words in ranking[:_MAX_VARIANTS]}

    def _get_content_words(self, mention: Mention) -> _Words:
        tokens = self._tokens
        first, stop = find_phrase_range(tokens, mention) or (mention.head, mention.head + 1)
        content_pos = ("NOUN", "PROPN", "ADJ", "NUM")
        return tuple(
            tokens.lower[token].rstrip(".")
            for token in range(first, stop)
            if token in mention.name or tokens.pos[token] in content_pos
        )

    def list_neighbors(self, pronoun: Mention) -> list[Mention]:
        """Return the nearest mentions before `pronoun`, the nearest first."""
        index = bisect.bisect_left(self._nominals, pronoun.head, key=lambda mention: mention.head)
        return list(reversed(self._nominals[max(index - _MAX_NEIGHBORS, 0) : index]))

    def find_fullest(self, mention: Mention | None = None) -> Mention | None:
        """Find the mention with the entity's fullest name.

        The result extends `mention` if that is a name, so a chain that merges two names does not exchange them.

        Args:
            mention: One of the entity's mentions. By default its most frequent name, or else noun phrase.

        Returns:
            A mention, or `None` if the entity has no noun phrase.
        """
        most_frequent = next(iter(self._variants.values()), None)
        if most_frequent is None:
            return None
        is_usable = mention is not None and find_phrase_range(self._tokens, mention) is not None
        if mention is None or not is_usable or (most_frequent.name and not mention.name):
            mention = most_frequent
        extensions = [variant for variant in self._variants.values() if self._is_extension(variant, mention)]
        return max(extensions, key=lambda variant: len(variant.name), default=mention)

    def _get_name_words(self, mention: Mention) -> _Words:
        return tuple(self._tokens.lower[token].rstrip(".") for token in mention.name)

    def _is_person_name(self, mention: Mention) -> bool:
        """Test that a name is not a company's, and that the parser has not joined a title's words to it."""
        has_article = self._tokens.lower[mention.first] == "the"
        return len(mention.name) <= _MAX_PERSON_NAME_LENGTH and (mention.animacy is Animacy.PERSON or not has_article)

    def _is_extension(self, variant: Mention, mention: Mention) -> bool:
        """Test whether `variant` is a longer form of the name `mention`.

        Common nouns have none: with different modifiers, they are often different entities that a chain has merged.
        """
        if not mention.name or len(variant.name) <= len(mention.name) or variant.number is not mention.number:
            return False
        if are_opposite_genders(variant.gender_evidence, mention.gender_evidence):
            return False
        if mention.animacy is Animacy.PERSON and not self._is_person_name(variant):
            return False
        name = set(self._get_name_words(mention))
        variant_name = self._get_name_words(variant)
        return name <= set(variant_name) or name == {get_initials(variant_name)}
