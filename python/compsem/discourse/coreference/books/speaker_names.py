"""The characters of speakers whose chains have no name: descriptions such as *the doctor*, and the narrator.

The shipped model depends on the feature strings.
"""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import bucketize
from compsem.discourse.coreference.books.characters import Character
from compsem.discourse.coreference.books.layout import NARRATION
from compsem.discourse.coreference.books.name_spans import NameSpan
from compsem.discourse.coreference.books.speaker_features import Estimates, SpeakerContext, is_vocative
from compsem.discourse.coreference.books.speakers import predict_ranking
from compsem.discourse.coreference.mentions.attributes import Number, PronounFamily, are_opposite_genders
from compsem.discourse.coreference.mentions.mention import Mention

_MIN_NAME_PROBABILITY = 0.5
_PRECEDING_NAME_COUNT = 30
_FOLLOWING_NAME_COUNT = 15
_WINDOW_RADIUS = 10  # quotations or mentions of one entity, on each side
_MAX_TURN_GAP = 100  # tokens between two turns of one dialogue
_MAX_TURN_LENGTH = 4  # quotations of a turn that are searched for cues
_GENDER_SCORES = {"masculine": 1, "feminine": -1, "unknown": 0}
_ABBREVIATED_NOUNS = {"dr": "doctor", "prof": "professor", "capt": "captain", "col": "colonel", "rev": "clergyman"}


class NameRanking(NamedTuple):
    """The index of a `quotation`, its `candidates`, and `feature_rows` for the null candidate and then for them."""

    quotation: int
    candidates: list[int]
    feature_rows: list[Features]


def _select_window[Item](items: list[Item], position: int) -> list[Item]:
    return items[max(position - _WINDOW_RADIUS, 0) : position + _WINDOW_RADIUS + 1]


class SpeakerNamer:
    """Finds the character of each quotation's speaker. A character is identified by its index.

    Args:
        context: The document.
        estimates: The speaker of each quotation.
        characters: The characters.
        person_names: Their names, in text order.
    """

    def __init__(
        self,
        context: SpeakerContext,
        estimates: Estimates,
        characters: Sequence[Character],
        person_names: Sequence[NameSpan],
    ) -> None:
        self._context = context
        self._characters = characters
        self._speakers = [None if estimate is None else estimate.speaker for estimate in estimates]
        self._character_indices = {
            mention: index for index, character in enumerate(characters) for mention in character.mentions
        }
        self._names = [span.mention for span in person_names]
        self._name_positions = [span.first for span in person_names]
        self._index_names(person_names)
        self._mentions_by_entity: dict[int, list[Mention]] = defaultdict(list)
        for mention in context.mentions:
            if self._is_narrated(mention):
                self._mentions_by_entity[context.entities[mention]].append(mention)
        self._speaker_characters = [self._get_chain_character(speaker) for speaker in self._speakers]

    def _is_narrated(self, mention: Mention) -> bool:
        return self._context.layout.quotation_indices[mention.head] == NARRATION

    def _get_chain_character(self, speaker: Mention | None) -> int | None:
        # The chain of a narrator's "I" often has another person's name.
        if speaker is None or speaker.pronoun_family is PronounFamily.I:
            return None
        return self._character_indices.get(speaker)

    def _index_names(self, person_names: Sequence[NameSpan]) -> None:
        tokens = self._context.tokens
        self._quoted_names: dict[int, list[tuple[int, str]]] = defaultdict(list)  # by quotation
        self._narrated_sentences: dict[int, set[int]] = defaultdict(set)  # by character, as the next two
        self._name_counts: Counter[int] = Counter()
        self._nouns: dict[int, set[str]] = defaultdict(set)
        for span in person_names:
            mention = span.mention
            character = self._character_indices[mention]
            self._name_counts[character] += 1
            self._nouns[character].update(_ABBREVIATED_NOUNS.get(prefix, prefix) for prefix in span.prefixes)
            if self._is_narrated(mention):
                self._narrated_sentences[character].add(mention.sentence)
            else:
                role = "vocative" if is_vocative(tokens, mention) else "name"
                self._quoted_names[self._context.layout.quotation_indices[mention.head]].append((character, role))
        for mention, character in self._character_indices.items():
            heads = [mention.head, tokens.find_child(mention.head, "appos")]
            if tokens.relations[mention.head] in ("appos", "nsubj"):
                heads.append(tokens.heads[mention.head])
            nouns = (head for head in heads if tokens.get_value(tokens.pos, head) == "NOUN")
            self._nouns[character].update(tokens.get_value(tokens.lemmas, noun) for noun in nouns)

    def _iter_dialogue(self, index: int) -> Iterator[tuple[int, int]]:
        """Yield the turn offset and the index of each quotation up to two turns from the one at `index`."""
        layout = self._context.layout
        turn = layout.quotations[index].turn
        yield from ((0, neighbor) for neighbor in layout.turns[turn][:_MAX_TURN_LENGTH] if neighbor != index)
        yield 0, index
        for offsets in ((-1, -2), (1, 2)):
            for offset in offsets:
                later_turn = turn + offset + (offset < 0)
                if not 0 < later_turn < len(layout.turns):
                    break
                boundary = layout.turns[later_turn][0]
                if layout.quotations[boundary].first - layout.quotations[boundary - 1].stop > _MAX_TURN_GAP:
                    break
                yield from ((offset, neighbor) for neighbor in layout.turns[turn + offset][:_MAX_TURN_LENGTH])

    def _list_dialogue_cues(self, index: int, entity: int) -> set[tuple[int, str]]:
        """Return the characters that speak or are named around the quotation at `index`, each with its cue."""
        cues = set()
        for offset, neighbor in self._iter_dialogue(index):
            speaker = self._speakers[neighbor]
            is_same_speaker = speaker is not None and self._context.entities[speaker] == entity
            for character, role in self._quoted_names.get(neighbor, ()):
                cues.add((character, "named by speaker" if is_same_speaker else f"{role} {abs(offset)}"))
            if (speaker_character := self._speaker_characters[neighbor]) is not None:
                cues.add((speaker_character, f"speaks {abs(offset)}"))
        return cues

    def _rank_nearby_characters(self, token: int, gender_score: int) -> tuple[list[int], list[int]]:
        """Return the compatible characters that are named before `token`, and those after it, the nearest first."""
        position = bisect.bisect_left(self._name_positions, token)

        def list_characters(names: list[Mention]) -> list[int]:
            characters = dict.fromkeys(self._character_indices[name] for name in names)
            return [character for character in characters if self._is_compatible(character, gender_score)]

        preceding = self._names[max(position - _PRECEDING_NAME_COUNT, 0) : position]
        following = self._names[position : position + _FOLLOWING_NAME_COUNT]
        return list_characters(preceding[::-1]), list_characters(following)

    def _is_compatible(self, character: int, gender_score: int) -> bool:
        return not are_opposite_genders(_GENDER_SCORES[self._characters[character].gender], gender_score)

    def _describe_speaker(self, speaker: Mention, nominals: Sequence[Mention]) -> str:
        if speaker.person == 1:
            return "narrator"
        if not nominals:
            return "pronoun"
        tokens = self._context.tokens
        if tokens.find_child(nominals[0].head, "nmod:poss") is not None:
            return "possessed"
        return str(nominals[0].form)

    def _build_ranking(self, index: int, speaker: Mention, cue_counts: Counter[tuple[int, str]]) -> NameRanking:
        tokens = self._context.tokens
        entity_mentions = self._mentions_by_entity[self._context.entities[speaker]]
        position = bisect.bisect_left(entity_mentions, speaker.head, key=lambda mention: mention.head)
        mentions = _select_window(entity_mentions, position)
        nominals = [mention for mention in mentions if not mention.pronoun]
        nouns = {tokens.lemmas[mention.head] for mention in nominals}
        sentences = {mention.sentence for mention in mentions}
        gender_score = speaker.gender_evidence or sum(mention.gender_evidence for mention in mentions)
        kind = self._describe_speaker(speaker, nominals)
        is_narrator = kind == "narrator"
        preceding, following = self._rank_nearby_characters(speaker.head, gender_score)
        cues_by_character: dict[int, Features] = defaultdict(list)
        for (character, cue), count in sorted(cue_counts.items()):
            if self._is_compatible(character, gender_score):
                cues_by_character[character] += [cue, f"{cue} {bucketize(count, 2, 4)}", f"{cue} {is_narrator}"]
        # People rarely say their own names.
        quoted_characters = {character for character, _ in self._quoted_names.get(index, ())}
        nearby_characters = dict.fromkeys([*preceding, *following, *cues_by_character])
        candidates = [character for character in nearby_characters if character not in quoted_characters]

        feature_rows = [
            ["null", f"null {kind}", f"null {bool(gender_score)}", *(f"null {noun}" for noun in sorted(nouns))]
        ]
        for character in candidates:
            narrated_sentences = self._narrated_sentences[character]
            narrated_level = bucketize(100 * len(narrated_sentences) // self._name_counts[character], 1, 50)
            rank = min(preceding.index(character), 2) if character in preceding else "later"
            has_gender = bool(gender_score) and self._characters[character].gender != "unknown"
            feature_rows.append(
                [
                    *cues_by_character[character],
                    f"rank {rank} {is_narrator}",
                    f"next {following[:1] == [character]} {character in preceding}",
                    f"narrated {narrated_level} {is_narrator}",
                    f"gender {has_gender}",
                    f"described {not nouns.isdisjoint(self._nouns[character])}",
                    f"shared sentences {min(len(sentences & narrated_sentences), 2)} {is_narrator}",
                    f"chain {self._character_indices.get(speaker) == character}",
                ]
            )
        return NameRanking(index, candidates, feature_rows)

    def iter_rankings(self) -> Iterator[NameRanking]:
        """Yield the candidates for each quotation whose speaker is one person, and has no character."""
        speakers_by_entity = defaultdict(list)
        for index, speaker in enumerate(self._speakers):
            if speaker is not None and speaker.number is not Number.PLURAL and self._speaker_characters[index] is None:
                speakers_by_entity[self._context.entities[speaker]].append((index, speaker))
        for entity, speakers in speakers_by_entity.items():
            cue_sets = [self._list_dialogue_cues(index, entity) for index, _ in speakers]
            for position, (index, speaker) in enumerate(speakers):
                cue_counts = Counter(cue for cues in _select_window(cue_sets, position) for cue in cues)
                yield self._build_ranking(index, speaker, cue_counts)

    def predict_names(self, ranker: ModelComponent) -> list[str | None]:
        """Return the name of each quotation's speaker: that of its chain, or else of a probable character."""
        characters = list(self._speaker_characters)
        for ranking in self.iter_rankings():
            _, *probabilities = predict_ranking(ranker, ranking.feature_rows)
            for character, probability in zip(ranking.candidates, probabilities, strict=True):
                if probability > _MIN_NAME_PROBABILITY:
                    characters[ranking.quotation] = character
        return [None if character is None else self._characters[character].name for character in characters]
