"""Lexical knowledge of English: pronouns, gendered nouns, given names, and WordNet's noun classes."""

from dataclasses import dataclass
from typing import NamedTuple

from compsem.discourse.common.component import ModelComponent
from compsem.discourse.coreference.mentions.attributes import Animacy, Gender, Number, PronounFamily

# Noun classes are WordNet's lexicographer files. No noun has file 0 or 1, so those numbers are reused.
UNKNOWN_CLASS = 0
GIVEN_NAME_CLASS = 1
ANIMAL_CLASS = 5
GROUP_CLASS = 14
PERSON_CLASS = 18
ANIMACY_BY_CLASS = {PERSON_CLASS: Animacy.PERSON, ANIMAL_CLASS: Animacy.ANIMAL, GROUP_CLASS: Animacy.GROUP}

# A given name is likely masculine or feminine if its fraction of male bearers is beyond these limits.
_MASCULINE_NAME_THRESHOLD = 0.9
_FEMININE_NAME_THRESHOLD = 0.1


class Pronoun(NamedTuple):
    """The lexicon entry of a personal pronoun."""

    family: PronounFamily
    person: int
    number: Number
    gender: Gender
    reflexive: bool


# Each paradigm starts with its subject form.
_PARADIGMS = {
    "i me my mine myself": (1, Number.SINGULAR, Gender.UNKNOWN),
    "we us our ours ourselves": (1, Number.PLURAL, Gender.UNKNOWN),
    "you your yours yourself yourselves thou thee thy thine ye ya": (2, Number.UNKNOWN, Gender.UNKNOWN),
    "he him his himself": (3, Number.SINGULAR, Gender.MASCULINE),
    "she her hers herself": (3, Number.SINGULAR, Gender.FEMININE),
    "it its itself": (3, Number.SINGULAR, Gender.UNKNOWN),
    "they them their theirs themselves themself 'em": (3, Number.PLURAL, Gender.UNKNOWN),
}
PRONOUNS = {
    form: Pronoun(PronounFamily(forms.split()[0]), person, number, gender, reflexive="sel" in form)
    for forms, (person, number, gender) in _PARADIGMS.items()
    for form in forms.split()
}

# Masculine/feminine. Only words whose meaning includes a gender: an occupation is no evidence of one.
_GENDERED_PAIRS = """man/woman boy/girl gentleman/lady father/mother dad/mom daddy/mommy papa/mamma pa/mama son/daughter
brother/sister husband/wife uncle/aunt nephew/niece grandfather/grandmother grandpa/grandma grandson/granddaughter
stepfather/stepmother stepson/stepdaughter stepbrother/stepsister boyfriend/girlfriend widower/widow fiancé/fiancée
bridegroom/bride king/queen prince/princess emperor/empress duke/duchess earl/countess baron/baroness lord/dame
sir/madam mr/mrs mr./mrs. mister/miss monsieur/madame /ms /ms. /mme /mademoiselle /mum /ma'am lad/lass guy/gal
monk/nun friar/abbess /actress /waitress /hostess /heiress /goddess /priestess /heroine /mistress /maiden /governess
/landlady /housewife /stewardess /matron /granny schoolboy/schoolgirl patriarch/matriarch tsar/tsarina sultan/ pope/
male/female fellow/"""
NOUN_GENDERS = {
    noun: gender
    for pair in _GENDERED_PAIRS.split()
    for noun, gender in zip(pair.split("/"), (Gender.MASCULINE, Gender.FEMININE), strict=True)
    if noun
}
PERSON_WORDS = frozenset(
    ["someone", "somebody", "anyone", "anybody", "everyone", "everybody", "nobody", "people", "person", "child", "folk"]
)


class NounEntry(NamedTuple):
    """The WordNet class and the animacy of a noun."""

    noun_class: int
    animacy: Animacy


@dataclass(frozen=True)
class Lexicon:
    """Lookup tables of given names and common nouns.

    Attributes:
        names: For each given name, the fraction of its bearers that are male.
        nouns: For each noun, the class of its most frequent sense, and whether any sense is animate.
    """

    names: ModelComponent
    nouns: ModelComponent

    def has_given_name(self, word: str) -> bool:
        """Return whether the lower-case `word` is a listed given name."""
        return word in self.names.feature_indices

    def has_noun(self, lemma: str) -> bool:
        """Return whether the lower-case `lemma` is a noun in WordNet."""
        return lemma in self.nouns.feature_indices

    def get_name_gender(self, name: str) -> Gender:
        """Look up the likely gender of a given name.

        Args:
            name: A lower-case given name.

        Returns:
            The gender of over 90% of the name's bearers, as a likely one, or `Gender.UNKNOWN`.
        """
        index = self.names.feature_indices.get(name)
        if index is None:
            return Gender.UNKNOWN
        male_fraction = self.names.weights["male"][index]
        if male_fraction > _MASCULINE_NAME_THRESHOLD:
            return Gender.LIKELY_MASCULINE
        if male_fraction < _FEMININE_NAME_THRESHOLD:
            return Gender.LIKELY_FEMININE
        return Gender.UNKNOWN

    def get_noun_entry(self, lemma: str) -> NounEntry:
        """Look up a common noun.

        Args:
            lemma: A lower-case lemma. A hyphenated one is looked up by its last element.

        Returns:
            The noun's class and animacy. Both are unknown for an unlisted noun.
        """
        if lemma in PERSON_WORDS or lemma in NOUN_GENDERS:
            return NounEntry(PERSON_CLASS, Animacy.PERSON)
        index = self.nouns.feature_indices.get(lemma.rpartition("-")[2])
        if index is None or lemma == "one":  # "one" stands for any noun
            return NounEntry(UNKNOWN_CLASS, Animacy.UNKNOWN)
        noun_class = int(self.nouns.weights["class"][index])
        default_animacy = Animacy.UNKNOWN if self.nouns.weights["animate"][index] else Animacy.THING
        return NounEntry(noun_class, ANIMACY_BY_CLASS.get(noun_class, default_animacy))
