"""The candidate speakers of a quotation, and their features. The shipped model depends on the feature strings."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from compsem.discourse.common.component import Features
from compsem.discourse.common.token_table import ROOT, TokenTable, bucketize
from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout, QuotationPosition
from compsem.discourse.coreference.mentions.attributes import Animacy, Number, PronounFamily, Role
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.speaker_attribution import SPEECH_VERBS

_PRECEDING_CANDIDATE_COUNT = 10
_FOLLOWING_CANDIDATE_COUNT = 6
_MAX_DISTANCE = 1000  # tokens between a quotation and a candidate
_MAX_VOCATIVE_COUNT = 2  # candidates from each neighboring quotation
_MAX_HISTORY_LENGTH = 12  # earlier quotations that are searched for the other party of a dialogue
_MAX_TURN_LENGTH = 4  # quotations of a turn that are searched for its speaker
_CONFIDENT_PROBABILITY = 0.8
_VERB_WINDOW = 3  # tokens on each side of a mention


class SpeakerEstimate(NamedTuple):
    """The most probable `speaker` of a quotation so far, and the `probability` of that mention's entity."""

    speaker: Mention
    probability: float


type Estimates = Sequence[SpeakerEstimate | None]


def is_vocative(tokens: TokenTable, mention: Mention) -> bool:
    """Return whether punctuation sets `mention` off on both sides, as it does a form of address."""
    if mention.pronoun or mention.coordinated or mention.possessive:
        return False
    before = tokens.get_value(tokens.lower, mention.first - 1)
    after = tokens.get_value(tokens.lower, mention.core_tokens[-1] + 1)
    is_set_off = not after[:1].isalnum() and (not before[-1:].isalnum() or before in ("oh", "o", "dear"))
    return is_set_off and not after.startswith("'s")


def is_speech_subject(tokens: TokenTable, mention: Mention) -> bool:
    """Return whether `mention` is the subject of a verb of speaking, or directly follows one as in "said the girl"."""
    if mention.possessive:
        return False
    if tokens.get_value(tokens.lemmas, mention.first - 1) in SPEECH_VERBS:
        return tokens.get_value(tokens.pos, mention.first - 2) == "PUNCT"
    if tokens.get_value(tokens.lemmas, mention.stop) in SPEECH_VERBS:
        return tokens.lower[mention.head] not in ("him", "her", "me", "them", "us")
    if mention.role is not Role.SUBJECT or mention.verb == ROOT:
        return False
    verbs = [mention.verb, *(child for child in tokens.children[mention.verb] if tokens.relations[child] == "conj")]
    return any(tokens.lemmas[verb] in SPEECH_VERBS for verb in verbs)


def _describe_type(mention: Mention, is_person_name: bool) -> str:
    if is_person_name:
        return "character"
    if mention.pronoun:
        return mention.pronoun.family.mask_gender()
    return f"{'name' if mention.name else 'noun'} {mention.animacy} {mention.number is Number.PLURAL}"


class SpeakerContext:
    """The mentions of a document, arranged around its quotations.

    Args:
        tokens: The parsed document.
        mentions: Its mentions, in the order of their heads.
        entities: An identifier of each mention's referent.
        layout: Its quotations.
        person_names: The mentions that name a person.
    """

    def __init__(
        self,
        tokens: TokenTable,
        mentions: list[Mention],
        entities: dict[Mention, int],
        layout: QuotationLayout,
        person_names: set[Mention],
    ) -> None:
        self.tokens = tokens
        self.mentions = mentions
        self.entities = entities
        self.layout = layout
        self._person_names = person_names
        self._narration_mentions: list[Mention] = []
        self._vocatives: dict[int, list[Mention]] = defaultdict(list)
        self._quoted_roles: dict[tuple[int, int], set[str]] = defaultdict(set)  # by quotation and entity
        for mention in mentions:
            if mention.pronoun_family is PronounFamily.IT or mention.coordinated:
                continue
            index = layout.quotation_indices[mention.head]
            if index != NARRATION:
                self._add_quoted_mention(index, mention)
            elif (
                mention.animacy is not Animacy.THING
                or mention.name
                or mention in person_names
                or is_speech_subject(tokens, mention)
            ):
                self._narration_mentions.append(mention)
        self._narration_heads = [mention.head for mention in self._narration_mentions]
        self._quotation_firsts = [quotation.first for quotation in layout.quotations]

    def _add_quoted_mention(self, index: int, mention: Mention) -> None:
        role = f"person {mention.person}" if mention.pronoun else "nominal"
        if is_vocative(self.tokens, mention):
            role = "vocative"
            if mention in self._person_names:
                self._vocatives[index].append(mention)
        self._quoted_roles[index, self.entities[mention]].add(role)

    def _find_turn_speaker(self, turn: int, estimates: Estimates, excluded_index: int) -> SpeakerEstimate | None:
        if not 0 <= turn < len(self.layout.turns):
            return None
        indices = self.layout.turns[turn][:_MAX_TURN_LENGTH]
        known = [estimate for index in indices if index != excluded_index and (estimate := estimates[index])]
        return max(known, key=lambda estimate: estimate.probability, default=None)

    def _find_other_party(self, indices: range, estimates: Estimates) -> SpeakerEstimate | None:
        """Return the second distinct speaker of the quotations at `indices`."""
        known = [estimate for index in indices[:_MAX_HISTORY_LENGTH] if (estimate := estimates[index])]
        others = (estimate for estimate in known if self.entities[estimate.speaker] != self.entities[known[0].speaker])
        return next(others, None)

    def find_neighbor_speakers(self, index: int, estimates: Estimates) -> dict[str, SpeakerEstimate]:
        """Return the estimated speakers around the quotation at `index`, by a description of their position."""
        quotations = self.layout.quotations
        quotation = quotations[index]
        has_next = index + 1 < len(quotations)
        next_gap = quotations[index + 1].gap if has_next else "none"
        neighbors = {
            f"previous|{quotation.gap}": estimates[index - 1] if index else None,
            f"next|{next_gap}": estimates[index + 1] if has_next else None,
            f"previous other|{quotation.gap}": self._find_other_party(range(index - 1, -1, -1), estimates),
            f"next other|{next_gap}": self._find_other_party(range(index + 1, len(quotations)), estimates),
        }
        for offset in range(-2, 3):
            gap = quotation.gap if offset <= 0 else next_gap
            neighbors[f"turn {offset}|{gap}"] = self._find_turn_speaker(quotation.turn + offset, estimates, index)
        return {position: estimate for position, estimate in neighbors.items() if estimate is not None}

    def list_candidates(self, index: int, neighbor_speakers: dict[str, SpeakerEstimate]) -> list[Mention]:
        """Return the nearby mentions in the narration, the neighbors' speakers, and the names that these address."""
        quotation = self.layout.quotations[index]
        position = bisect.bisect_left(self._narration_heads, quotation.first)
        first_position = max(position - _PRECEDING_CANDIDATE_COUNT, 0)
        candidates = self._narration_mentions[first_position : position + _FOLLOWING_CANDIDATE_COUNT]
        for neighbor in (index - 1, index + 1):
            candidates += self._vocatives.get(neighbor, [])[:_MAX_VOCATIVE_COUNT]
        candidates = [mention for mention in candidates if self._measure_distance(quotation, mention) <= _MAX_DISTANCE]
        candidates += [estimate.speaker for estimate in neighbor_speakers.values()]
        return [
            mention for mention in dict.fromkeys(candidates) if not quotation.first <= mention.head < quotation.stop
        ]

    def _measure_distance(self, quotation: QuotationPosition, mention: Mention) -> int:
        return max(quotation.first - mention.stop, mention.first - quotation.stop, 0)

    def _describe_role(self, mention: Mention) -> str:
        tokens = self.tokens
        if self.layout.quotation_indices[mention.head] != NARRATION:
            return "vocative"
        if is_speech_subject(tokens, mention):
            return "speech"
        if mention.possessive:
            return "possessor"
        if mention.role is Role.SUBJECT:
            return "subordinate" if tokens.relations[mention.verb].startswith(("acl", "advcl")) else "subject"
        return "other"

    def extract_mention_features(self, index: int, mention: Mention) -> Features:
        """Describe a candidate, and its position relative to the quotation at `index`."""
        tokens = self.tokens
        layout = self.layout
        quotation = layout.quotations[index]
        following_index = bisect.bisect_right(self._quotation_firsts, mention.head)
        if mention.head < quotation.first:
            side, junction = "before", quotation.opening
            first, stop = mention.head, quotation.first
            quotation_count = index - following_index
            paragraphs = layout.describe_paragraph_distance(first, stop)
        else:
            side, junction = "after", quotation.ending
            first, stop = quotation.stop, mention.head
            quotation_count = following_index - index - 1
            paragraphs = layout.describe_paragraph_distance(first - 1, stop)
        role = self._describe_role(mention)
        mention_type = _describe_type(mention, mention in self._person_names)
        between = f"{side} {min(quotation_count, 3)}"
        features = [
            f"role {role}",
            f"type {mention_type}",
            f"tagged {quotation.has_tag} {between} {role}",
            f"type {mention_type} {role}",
            f"between {between} {role}",
            f"paragraphs {between} {paragraphs}",
            f"paragraphs {side} {paragraphs} {role}",
            f"distance {side} {bucketize(self._measure_distance(quotation, mention), 1, 2, 4, 8, 16, 32, 64, 128)}",
            f"relation {tokens.relations[mention.head]}",
            f"verb {tokens.get_value(tokens.lemmas, mention.verb)} {role}",
            f"left {tokens.get_value(tokens.tags, mention.first - 1)}",
            f"right {tokens.get_value(tokens.tags, mention.stop)}",
        ]
        if quotation_count == 0 and role != "vocative":
            sentences = f"{side} {min(layout.count_sentence_ends(first, stop), 3)}"
            features += [
                f"sentences {sentences} {role}",
                f"sentences {sentences} {junction}",
                f"sentences {sentences} {junction} {role}",
                f"sentences {sentences} {paragraphs} {role}",
            ]
            if side == "before" and index > 0:
                previous = layout.quotations[index - 1]
                is_in_tag = previous.has_tag and layout.count_sentence_ends(previous.stop, mention.head) == 0
                features.append(f"earlier tag {is_in_tag} {sentences} {paragraphs} {role} {quotation.has_tag}")
            position = bisect.bisect_left(self._narration_heads, first)
            nearer = self._narration_mentions[position : bisect.bisect_left(self._narration_heads, stop)]
            subject_count = sum(other.role is Role.SUBJECT and other is not mention for other in nearer)
            features.append(f"nearer subjects {min(subject_count, 2)} {sentences} {role}")
            if side == "after" and stop - first <= _VERB_WINDOW:
                features.append(f"tag {junction} {' '.join(tokens.pos[first : mention.first])}")
        return features + self._extract_entity_features(index, mention)

    def _extract_entity_features(self, index: int, mention: Mention) -> Features:
        features = []
        quotations = self.layout.quotations
        for neighbor in range(max(index - 2, 0), min(index + 2, len(quotations))):
            turn_offset = quotations[neighbor].turn - quotations[index].turn
            for role in sorted(self._quoted_roles.get((neighbor, self.entities[mention]), ())):
                features.append(f"quoted {neighbor - index} {turn_offset} {role}")
        return features

    def extract_dialogue_features(
        self, index: int, mention: Mention, neighbor_speakers: dict[str, SpeakerEstimate]
    ) -> Features:
        """Describe which neighbors of the quotation at `index` a candidate's entity speaks."""
        quotation = self.layout.quotations[index]
        follows_question = index > 0 and self.layout.quotations[index - 1].is_question
        features = []
        for position, estimate in neighbor_speakers.items():
            if self.entities[estimate.speaker] != self.entities[mention]:
                continue
            neighbor, _, gap = position.partition("|")
            features += [
                f"speaks {position}",
                f"speaks {neighbor} {gap[0]} {estimate.probability >= _CONFIDENT_PROBABILITY}",
                f"speaks {neighbor} tagged {quotation.has_tag}",
                f"speaks {neighbor} answer {follows_question}",
                f"speaks {neighbor} as {estimate.speaker is mention}",
            ]
        return features

    def extract_null_features(self, index: int) -> Features:
        """Describe the quotation at `index`, for the decision that it is not speech but a title or a cited word."""
        quotation = self.layout.quotations[index]
        length = bucketize(quotation.stop - quotation.first, 4, 5, 7, 10, 20)
        punctuation = quotation.ending.split()[0]
        return [
            "null",
            f"null opening {quotation.opening}",
            f"null ending {quotation.ending}",
            f"null length {length}",
            f"null shape {quotation.opening} {punctuation}",
            f"null left {self.tokens.get_value(self.tokens.tags, quotation.first - 1)}",
        ]
