"""The characters and quotations of a resolved text, computed on first use."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from compsem.discourse.common.component import Features
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.books.characters import Character, build_characters
from compsem.discourse.coreference.books.entity_types import extract_entity_features, predict_positive
from compsem.discourse.coreference.books.layout import NARRATION, QuotationLayout
from compsem.discourse.coreference.books.model import BookModel
from compsem.discourse.coreference.books.name_features import NameLexicon, extract_name_features, find_next_pronouns
from compsem.discourse.coreference.books.name_selection import select_person_names
from compsem.discourse.coreference.books.name_spans import NameSpan, find_name_spans
from compsem.discourse.coreference.books.speaker_features import Estimates, SpeakerContext
from compsem.discourse.coreference.books.speaker_names import SpeakerNamer
from compsem.discourse.coreference.books.speakers import attribute_speakers
from compsem.discourse.coreference.mentions.attributes import PronounFamily
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.quotation_marks import find_paragraph_starts
from compsem.discourse.coreference.resolver import Resolver

_MIN_ENTITY_PROBABILITY = 0.5


class Quotation(NamedTuple):
    """A passage in quotation marks, and who speaks it.

    Attributes:
        start: Character offset of the opening mark.
        end: Character offset after the closing mark.
        text: The document's text from `start` to `end`.
        speaker: A mention of the speaker outside the quotation. `None` if there is none, or if the passage is not
            speech but a title or a cited word.
        name: The name of the speaker's character, or `None` if the speaker is not identified as a named person.
    """

    start: int
    end: int
    text: str
    speaker: Mention | None
    name: str | None


class BookAnalysis:
    """The stages after clustering, for one document.

    Args:
        tokens: The parsed document.
        mentions: Its mentions, in the order of their heads.
        chains: Its coreference chains.
        model: The trained components. `None` uses the shipped ones.
    """

    def __init__(
        self, tokens: TokenTable, mentions: list[Mention], chains: list[list[Mention]], model: BookModel | None = None
    ) -> None:
        self._tokens = tokens
        self._mentions = mentions
        self._chains = chains
        self._custom_model = model

    @property
    def _model(self) -> BookModel:
        return self._custom_model or BookModel.open("fast")

    @cached_property
    def layout(self) -> QuotationLayout:
        """The positions of the quotations."""
        return QuotationLayout(self._tokens, find_paragraph_starts(self._tokens.document.text))

    @cached_property
    def lexicon(self) -> NameLexicon:
        """The word lists that describe a name."""
        # The classifier was trained with the shipped lexicon, whichever resolver made the chains.
        return NameLexicon(Resolver.open("fast").lexicon, self._model.proper_nouns)

    @cached_property
    def name_spans(self) -> list[NameSpan]:
        """The candidate names in text order."""
        return find_name_spans(self._tokens, self._mentions)

    def extract_name_features(self) -> list[Features]:
        """Return the input of the name classifier, for each of `name_spans`."""
        return extract_name_features(
            self._tokens, self.name_spans, self.layout, find_next_pronouns(self._chains), self.lexicon
        )

    def extract_entity_features(self) -> list[Features]:
        """Return the input of the entity classifier, for each mention."""
        named_mentions = [span.mention for span in self.name_spans]
        name_features = dict(zip(named_mentions, self.extract_name_features(), strict=True))
        return extract_entity_features(self._tokens, self._mentions, self._chains, name_features)

    def build_speaker_context(self, paragraph_starts: Sequence[int] | None = None) -> SpeakerContext:
        """Return the input of the speaker rankers. `paragraph_starts` replaces the text's paragraph breaks."""
        layout = self.layout if paragraph_starts is None else QuotationLayout(self._tokens, paragraph_starts)
        entities = {mention: mention.head for mention in self._mentions}
        groups = [*self._chains, *(character.mentions for character in self.characters)]
        for group_number, group in enumerate(groups, 1):
            entities |= dict.fromkeys(group, -group_number)
        narrator_mentions = [
            mention
            for mention in self._mentions
            if mention.pronoun_family is PronounFamily.I and layout.quotation_indices[mention.head] == NARRATION
        ]
        entities |= dict.fromkeys(narrator_mentions, -len(groups) - 1)
        mentions = sorted(entities, key=lambda mention: mention.head)
        return SpeakerContext(self._tokens, mentions, entities, layout, {span.mention for span in self._person_names})

    def build_speaker_namer(self, context: SpeakerContext, estimates: Estimates) -> SpeakerNamer:
        """Return the input of the character ranker, given the speaker of each quotation in `context`."""
        return SpeakerNamer(context, estimates, self.characters, self._person_names)

    @cached_property
    def _person_names(self) -> list[NameSpan]:
        probabilities = predict_positive(self._model.name_classifier, self.extract_name_features())
        return select_person_names(self._tokens, self.name_spans, probabilities, self.layout, self.lexicon.common)

    @cached_property
    def characters(self) -> list[Character]:
        """The named people, the most frequently mentioned first."""
        return build_characters(self._person_names, self._chains, self.layout, self.lexicon.common)

    @cached_property
    def quotations(self) -> list[Quotation]:
        """The quotations in text order."""
        if not self.layout.quotations:
            return []
        context = self.build_speaker_context()
        estimates = attribute_speakers(context, self._model.speaker_rankers)
        names = self.build_speaker_namer(context, estimates).predict_names(self._model.character_ranker)
        quotations = []
        for position, estimate, name in zip(self.layout.quotations, estimates, names, strict=True):
            start, end = position.span
            speaker = None if estimate is None else estimate.speaker
            quotations.append(Quotation(start, end, self._tokens.document.text[start:end], speaker, name))
        return quotations

    def select_litbank_mentions(self) -> set[Mention]:
        """Return the mentions of people, places, facilities, vehicles and organizations, which LitBank annotates."""
        probabilities = predict_positive(self._model.entity_classifier, self.extract_entity_features())
        scored_mentions = zip(self._mentions, probabilities, strict=True)
        return {mention for mention, probability in scored_mentions if probability > _MIN_ENTITY_PROBABILITY}
