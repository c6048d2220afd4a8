"""The named people of a text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout
from compsem.discourse.coreference.books.name_features import find_next_pronouns
from compsem.discourse.coreference.books.name_spans import NameSpan
from compsem.discourse.coreference.clustering.name_usage import NameOccurrence
from compsem.discourse.coreference.clustering.name_variants import identify_people
from compsem.discourse.coreference.clustering.person_names import PersonName
from compsem.discourse.coreference.mentions.attributes import Gender
from compsem.discourse.coreference.mentions.lexicon import Lexicon
from compsem.discourse.coreference.mentions.mention import Mention


class Character(NamedTuple):
    """A person who has a proper name.

    Attributes:
        name: The declared name, or else the most frequent one.
        mentions: The names, pronouns and descriptions that refer to the person, in text order.
        aliases: The person's other names in the text, the most frequent first.
        gender: `"masculine"`, `"feminine"` or `"unknown"`, from titles, or else from pronouns and the given name.
    """

    name: str
    mentions: list[Mention]
    aliases: list[str]
    gender: str


def _normalize_name(name: str) -> str:
    return name.casefold().replace(".", "")


def _rank_names(spans: Iterable[NameSpan]) -> list[str]:
    """Return the distinct names by descending frequency. Spellings that differ in case or periods count as one."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for span in spans:
        spellings[_normalize_name(span.text)][span.text] += 1
    ranked = sorted(spellings.values(), key=lambda counts: -counts.total())
    return [max(counts, key=lambda name: (not name.isupper(), counts[name])) for counts in ranked]


def _get_given_name_gender(name: PersonName, lexicon: Lexicon) -> Gender:
    is_surname = bool(name.title) and len(name.words) == 1
    return Gender.UNKNOWN if is_surname else lexicon.get_name_gender(name.words[0])


def _infer_gender(mentions: Sequence[Mention], spans: Sequence[NameSpan], lexicon: Lexicon) -> str:
    title_score = sum(span.prefix_gender for span in spans)
    pronoun_score = sum(mention.gender_evidence for mention in mentions if mention.gender_evidence.is_certain)
    fullest_name = max((span.name for span in spans), key=lambda name: len(name.words))
    score = title_score or pronoun_score or _get_given_name_gender(fullest_name, lexicon)
    if score == Gender.UNKNOWN:
        return "unknown"
    return "masculine" if score > 0 else "feminine"


def _build_character(mentions: list[Mention], spans: Sequence[NameSpan], lexicon: Lexicon) -> Character:
    names = _rank_names(spans)
    name = next((span.mention.declared_name for span in spans if span.mention.declared_name), names[0])
    aliases = [alias for alias in names if _normalize_name(alias) != _normalize_name(name)]
    mentions = sorted(mentions, key=lambda mention: mention.head)
    return Character(name, mentions, aliases, _infer_gender(mentions, spans, lexicon))


def _assign_chain(chain: list[Mention], person_by_mention: Mapping[Mention, int]) -> dict[Mention, int]:
    """Give each mention of a chain the person who was last named in it, since a chain may confuse two people."""
    named_mentions = [mention for mention in chain if mention in person_by_mention]
    if not named_mentions:
        return {}
    assignments = {}
    person = person_by_mention[named_mentions[0]]
    follows_person = True
    for mention in chain:
        if mention in person_by_mention:
            person = person_by_mention[mention]
            follows_person = True
        elif mention.name:
            follows_person = False
        if follows_person:
            assignments[mention] = person
    return assignments


def _describe_occurrences(
    spans: Sequence[NameSpan], chains: Sequence[list[Mention]], layout: QuotationLayout, lexicon: Lexicon
) -> list[NameOccurrence]:
    chain_indices = {mention: index for index, chain in enumerate(chains) for mention in chain}
    next_pronouns = find_next_pronouns(chains)
    occurrences = []
    for span in spans:
        mention = span.mention
        # The gender of the whole chain is not used, since a chain may confuse the members of a family.
        gender = span.prefix_gender
        if not gender.is_known and len(span.name.words) > 1:
            gender = lexicon.get_name_gender(span.name.words[0])
        if not gender.is_known and mention in next_pronouns:
            gender = next_pronouns[mention].gender_evidence
        chain = chain_indices.get(mention, len(chains) + span.first)
        is_quoted = layout.quotation_indices[mention.head] != NARRATION
        occurrences.append(NameOccurrence(mention, span.name, chain, gender, is_quoted))
    return occurrences


def build_characters(
    person_names: Sequence[NameSpan], chains: Sequence[list[Mention]], layout: QuotationLayout, lexicon: Lexicon
) -> list[Character]:
    """Group the names of people, and add the other mentions of their chains.

    Args:
        person_names: The result of `select_person_names`.
        chains: The document's coreference chains.
        layout: Its quotations.
        lexicon: The genders of given names.

    Returns:
        The characters, the most frequently mentioned first.
    """
    people = identify_people(_describe_occurrences(person_names, chains, layout, lexicon))
    spans_by_person = defaultdict(list)
    person_by_name = {}
    for span, person in zip(person_names, people, strict=True):
        spans_by_person[person].append(span)
        person_by_name[span.mention] = person

    person_by_mention = dict(person_by_name)
    for chain in chains:
        person_by_mention |= _assign_chain(chain, person_by_name)
    mentions_by_person = defaultdict(list)
    for mention, person in person_by_mention.items():
        mentions_by_person[person].append(mention)
    characters = [
        _build_character(mentions_by_person[person], spans, lexicon) for person, spans in spans_by_person.items()
    ]
    return sorted(characters, key=lambda character: -len(character.mentions))
