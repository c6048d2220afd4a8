"""Which variants of a name denote one person, by the evidence of the whole text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compsem.discourse.coreference.clustering.name_usage import NameOccurrence, NameVariant, collect_variants
from compsem.discourse.coreference.clustering.nicknames import STEM_LENGTH, differ_by_ending, get_formal_names
from compsem.discourse.coreference.clustering.person_names import KINSHIP_TITLES, PersonName
from compsem.discourse.coreference.mentions.attributes import are_opposite_genders

_SPOUSE_TITLES = ("mrs", "lady")  # may precede the husband's name
_SURNAME_TITLES = ("mr", "mrs", "dr", "rank")  # a single word after one is usually a surname
_NOBLE_TITLES = ("sir", "lord", "lady", "king", "queen")  # are rarely left out
_MIN_FREQUENT_COUNT = 10  # occurrences of a variant
_MAX_RARE_COUNT = 3
_MIN_RIVAL_FRACTION = 0.1  # of the occurrences of a titled surname
_MIN_RIVAL_RATIO = 2  # of the occurrences of a full name to those of a titled surname
_MIN_SHORTENING_SCORE = 0.5  # more than one shortened occurrence gives
_MIN_DOMINANT_FRACTION = 0.8  # of the occurrences of all candidates
_MAX_FULLER_VARIANTS = 30  # per key; keeps the time linear


@dataclass(eq=False)
class _Person:
    """The variants that were assigned to a person so far."""

    index: int
    is_declared: bool
    gender_score: int = 0
    titles: set[str] = field(default_factory=set)
    chain_counts: Counter[int] = field(default_factory=Counter)
    occurrence_count: int = 0
    variants: list[NameVariant] = field(default_factory=list)

    @property
    def is_habitual(self) -> bool:
        return any(variant.is_habitual for variant in self.variants)

    @property
    def surnames(self) -> set[str]:
        return {variant.name.words[-1] for variant in self.variants if len(variant.name.words) > 1}

    def find_given_name(self) -> NameVariant | None:
        """Return the most frequent variant that may start with a given name."""
        variants = (variant for variant in self.variants if not _is_surname_only(variant.name))
        return max(variants, key=lambda variant: len(variant.indices), default=None)

    def is_linked_to(self, variant: NameVariant) -> bool:
        return not variant.chain_counts.keys().isdisjoint(self.chain_counts.keys())

    def is_compatible_with(self, variant: NameVariant) -> bool:
        if are_opposite_genders(variant.gender_score, self.gender_score):
            return False
        title = variant.name.title
        if not title or not self.titles or title in self.titles:
            return True
        # Uncle John may also be Mr. John Dale.
        has_kinship_title = title in KINSHIP_TITLES or self.titles.issubset(KINSHIP_TITLES)
        return has_kinship_title and not (variant.is_habitual and self.is_habitual)


class _Match(NamedTuple):
    variant: NameVariant
    person: _Person


def _is_shortened(words: tuple[str, ...], full_words: tuple[str, ...]) -> bool:
    """Test whether `words` are a subsequence of `full_words` that starts with the given name or is the surname."""
    remaining = iter(full_words)
    is_subsequence = all(word in remaining for word in words)
    return is_subsequence and (words[0] == full_words[0] or words == full_words[-1:])


def _is_surname_only(name: PersonName) -> bool:
    return len(name.words) == 1 and name.title in _SURNAME_TITLES


def _is_titled_woman(person: _Person, surname: str) -> bool:
    is_titled = any(variant.name.title and variant.name.words[-1] == surname for variant in person.variants)
    is_given_name = any(variant.name.words[0] == surname != variant.name.words[-1] for variant in person.variants)
    return person.gender_score < 0 and is_titled and not is_given_name


def _is_nicknamed(person: _Person, variant: NameVariant, match: _Match) -> bool:
    """Test whether `variant` and `match` are forms of one given name, and are used as if for one person."""
    other_variant, other = match
    given_name = variant.name.words[0]
    other_given_name = other_variant.name.words[0]
    if given_name == other_given_name or (person.is_habitual and other.is_habitual):
        return False
    has_surnames = bool(person.surnames and other.surnames)
    if (has_surnames and person.surnames.isdisjoint(other.surnames)) or variant.contrasts_with(other_variant):
        return False
    if not all(map(other.is_compatible_with, person.variants)):
        return False
    if get_formal_names(given_name).isdisjoint(get_formal_names(other_given_name)):
        return other.is_linked_to(variant) and differ_by_ending(given_name, other_given_name)
    return has_surnames or other.is_linked_to(variant) or variant.is_interleaved_with(other_variant)


def _merge_nicknames(people: Sequence[_Person]) -> dict[int, int]:
    """Map the index of each person who is another person under a nickname to the index of the more frequent one."""
    matches_by_key: dict[str, list[_Match]] = defaultdict(list)
    merged_indices = {}
    for person in sorted(people, key=lambda person: (not person.is_declared, -person.occurrence_count)):
        if (variant := person.find_given_name()) is None:
            continue
        given_name = variant.name.words[0]
        keys = [*sorted(get_formal_names(given_name)), given_name[:STEM_LENGTH]]
        matches = (match for key in keys for match in matches_by_key[key][:_MAX_FULLER_VARIANTS])
        match = next((match for match in matches if _is_nicknamed(person, variant, match)), None)
        if match is not None and not person.is_declared:
            merged_indices[person.index] = match.person.index
        else:
            for key in keys:
                matches_by_key[key].append(_Match(variant, person))
    return merged_indices


class _PersonRegistry:
    """Assigns variants to people, from the fullest variant to the shortest."""

    def __init__(self, variants: Sequence[NameVariant]) -> None:
        self.people: list[_Person] = []
        self._declared_people: dict[str, _Person] = {}
        self._variants = {variant.name: variant for variant in variants}
        self._matches_by_word: dict[str, list[_Match]] = defaultdict(list)

    def _is_relative(self, variant: NameVariant, fuller: NameVariant) -> bool:
        """Test whether a titled surname denotes a relative of `fuller`, as Mr. Dale does beside his son Tom Dale."""
        name = variant.name
        if not name.title or len(fuller.name.words) == 1 or name.words != fuller.name.words[-1:]:
            return False
        given_name = self._variants.get(PersonName("", fuller.name.words[:1]))
        if not variant.is_form_of_address:
            # A text may introduce "Mrs. Anne Dale" and shorten the name in one sentence.
            min_count = 2 if name.title == fuller.name.title else 1
            if variant.contrasts_with(fuller, min_count) or (given_name and variant.contrasts_with(given_name)):
                return True
        has_mother = name.title in ("mr", "mrs") and PersonName("mrs", name.words) in self._variants
        if not has_mother and name.title not in KINSHIP_TITLES:
            return False
        count = len(variant.indices)
        if given_name and given_name.is_habitual and len(given_name.indices) >= _MIN_RIVAL_FRACTION * count:
            return True
        return fuller.is_habitual and len(fuller.indices) >= _MIN_RIVAL_RATIO * count and count > 1

    def _is_short_form(self, variant: NameVariant, match: _Match) -> bool:
        fuller, person = match
        name = variant.name
        full_name = fuller.name
        if not _is_shortened(name.words, full_name.words):
            return False
        has_surname = name.words[-1] == full_name.words[-1]
        if _is_surname_only(name) and not has_surname and name.title != full_name.title:
            # Colonel Howard is not Howard Dale, unless the text mostly calls him Howard.
            given_name = self._variants.get(PersonName("", name.words))
            return given_name is not None and len(given_name.indices) >= len(variant.indices)
        if not name.title and len(name.words) == 1 and full_name.title in (*_SPOUSE_TITLES, *_NOBLE_TITLES):
            if variant.contrasts_with(fuller):
                return False
            if variant.is_habitual:
                is_recurring = person.occurrence_count > 1 and variant.is_interleaved_with(fuller)
                has_gender = bool(variant.gender_score) or full_name.title not in _SPOUSE_TITLES
                is_surname = has_surname and len(full_name.words) > 1
                return has_gender and (is_recurring or is_surname)
        if not name.title and not has_surname and len(variant.indices) >= _MIN_FREQUENT_COUNT:
            # A main character is not each person who shares the given name.
            is_rare = len(fuller.indices) <= _MAX_RARE_COUNT
            if is_rare and not any(map(variant.is_interleaved_with, person.variants)):
                return False
        may_be_spouse = (name.title in _SPOUSE_TITLES) != (full_name.title in _SPOUSE_TITLES)
        has_other_surname = len(name.words) > 1 and not has_surname and name.words != full_name.words[:-1]
        return person.is_linked_to(variant) or not (may_be_spouse or has_other_surname)

    def find_matches(self, variant: NameVariant) -> list[_Match]:
        """Return the fuller forms of `variant` with their people."""
        if variant.declared_name is not None:
            return []
        namesakes = self._matches_by_word[variant.name.words[0]]
        matches = [
            match
            for match in namesakes
            if match.person.is_compatible_with(variant) and self._is_short_form(variant, match)
        ]
        if any(self._is_relative(variant, match.variant) for match in matches):
            return []
        if variant.name.title:
            return matches
        # A woman who has a title is rarely called by her surname alone.
        words = variant.name.words
        return [match for match in matches if not _is_titled_woman(match.person, words[0])] or matches

    def create_person(self, variant: NameVariant) -> _Person:
        """Return the declared person of `variant`, or a new person."""
        if variant.declared_name in self._declared_people:
            return self._declared_people[variant.declared_name]
        person = _Person(len(self.people), is_declared=variant.declared_name is not None)
        self.people.append(person)
        if variant.declared_name is not None:
            self._declared_people[variant.declared_name] = person
        return person

    def add_variant(self, variant: NameVariant, person: _Person) -> None:
        """Record that `variant` denotes `person`."""
        person.gender_score = person.gender_score or variant.gender_score
        person.chain_counts.update(variant.chain_counts)
        person.occurrence_count += len(variant.indices)
        if len(person.variants) < _MAX_FULLER_VARIANTS:
            person.variants.append(variant)
        if variant.name.title:
            person.titles.add(variant.name.title)
        for word in set(variant.name.words):
            if len(self._matches_by_word[word]) < _MAX_FULLER_VARIANTS:
                self._matches_by_word[word].append(_Match(variant, person))


def _select_usual_bearer(variant: NameVariant, matches: Sequence[_Match]) -> _Person | None:
    """Return the person whom `variant` usually denotes, or `None` if that is none of `matches`."""
    name = variant.name
    counts: Counter[_Person] = Counter()
    scores: dict[_Person, float] = defaultdict(float)
    introduced_people = set()
    for fuller, person in [match for match in matches if name.title in match.person.titles] or matches:
        counts[person] += len(fuller.indices)
        if len(fuller.name.words) > 1 and fuller.name.words[0] == name.words[0]:
            scores[person] += fuller.score_shortening(variant)
            if fuller.is_introduced_before(variant):
                introduced_people.add(person)
    is_given_name = bool(scores)
    if name.title and not is_given_name:
        return next((person for person in counts if counts[person] >= _MIN_DOMINANT_FRACTION * counts.total()), None)
    shortened_people = [person for person in counts if scores[person] >= _MIN_SHORTENING_SCORE]
    if shortened_people:
        return max(shortened_people, key=lambda person: (person in introduced_people, scores[person]))
    return max(counts, key=counts.__getitem__, default=None)


def identify_people(occurrences: Sequence[NameOccurrence]) -> list[int]:
    """Decide which names denote the same person.

    A name joins the person who has a fuller form of it, unless their genders or titles differ, or the narrator uses
    the two for different people. If several people have one, as in a family, a frequent name joins its usual bearer,
    and each occurrence of a rare name joins the person that its chain names most often.

    Args:
        occurrences: The names of people in one text.

    Returns:
        An identifier of the person for each occurrence.
    """
    variants = collect_variants(occurrences)
    registry = _PersonRegistry(variants)
    person_indices = [0] * len(occurrences)
    for variant in variants:
        matches = registry.find_matches(variant)
        default_person = _select_usual_bearer(variant, matches) or registry.create_person(variant)
        # The chains of a frequent name confuse its bearers.
        is_frequent = len(variant.indices) >= _MIN_FREQUENT_COUNT
        candidates = [] if is_frequent else list(dict.fromkeys(match.person for match in matches))
        for index in variant.indices:
            chain = occurrences[index].chain
            link_counts = {person: person.chain_counts[chain] for person in candidates if person.chain_counts[chain]}
            person_indices[index] = max(link_counts, key=link_counts.__getitem__, default=default_person).index
        if len(candidates) <= 1 or variant.name.title:
            registry.add_variant(variant, default_person)
    merged_indices = _merge_nicknames(registry.people)
    return [merged_indices.get(index, index) for index in person_indices]
