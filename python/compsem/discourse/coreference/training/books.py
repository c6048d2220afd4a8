"""Training of the components for characters and quotations. Importing this module imports PyTorch."""

import dataclasses
import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.model import ModelMetadata
from compsem.discourse.common.optimization import ClassifierTrainer
from compsem.discourse.coreference.annotations import AnnotatedDocument
from compsem.discourse.coreference.books.analysis import BookAnalysis
from compsem.discourse.coreference.books.entity_types import MentionLabel
from compsem.discourse.coreference.books.model import BookModel
from compsem.discourse.coreference.books.name_features import extract_name_features, extract_predicate_features
from compsem.discourse.coreference.books.speaker_features import SpeakerContext, SpeakerEstimate
from compsem.discourse.coreference.books.speakers import attribute_speakers, update_estimates
from compsem.discourse.coreference.mentions.attributes import PronounFamily
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.resolution import Resolution
from compsem.discourse.coreference.training.book_alignment import (
    find_gold_chains,
    find_gold_people,
    find_gold_speakers,
    find_person_name_tokens,
)
from compsem.discourse.coreference.training.linear_ranker import RankerTrainer
from compsem.discourse.coreference.training.proper_nouns import read_proper_nouns
from compsem.errors import StrPath

_NAME_TRAINER = ClassifierTrainer(
    hidden_size=16, epochs=6, batch_size=128, learning_rate=0.007, weight_decay=0.1, feature_dropout=0.4
)
_ENTITY_TRAINER = ClassifierTrainer(epochs=4, batch_size=256, learning_rate=0.05, min_count=3, feature_dropout=0.1)
_MAX_NAME_EXAMPLES = 3
_MIN_NAMES_PER_FEATURE = 4
_RANKER_TRAINER = RankerTrainer(min_count=10, step_count=60, learning_rate=0.15, l2_penalty=3.0)
_CHARACTER_TRAINER = RankerTrainer(min_count=10, step_count=100, learning_rate=0.1, l2_penalty=5.0)
_PASS_COUNT = 2
_SENTENCE_START = re.compile(r"(?<=[.!?:])(?<!Mr\.)(?<!Mrs\.)\s+")
_MAX_SENTENCES_IN_TURN = 2  # of narration between two quotations of one simulated paragraph
_SEPARATE_PARAGRAPH_RATE = 0.5  # of the narration before a turn, in simulated paragraphs
_NULL_RANKER = ModelComponent(["", "null"], {"wide": np.array([[0], [10]], np.float32)})  # selects no candidate

type ResolvedDocument = tuple[AnnotatedDocument, Resolution]


class _SpeakerDocument(NamedTuple):
    analysis: BookAnalysis
    context: SpeakerContext
    gold_people: list[int | None]
    gold_chains: dict[Mention, int]
    gold_speakers: list[int | None]


class _NameExample(NamedTuple):
    features: Features
    is_person: bool
    text: str


class _RankingExample(NamedTuple):
    feature_rows: list[Features]
    is_correct: list[bool]


def _analyze(resolution: Resolution, model: BookModel) -> BookAnalysis:
    return BookAnalysis(resolution.tokens, resolution.mentions, resolution.chains, model)


def _convert_label(is_positive: bool) -> str:
    return str(MentionLabel.POSITIVE if is_positive else MentionLabel.NEGATIVE)


def _iter_name_examples(
    annotation: AnnotatedDocument, resolution: Resolution, model: BookModel
) -> Iterator[_NameExample]:
    tokens = resolution.tokens
    name_tokens = find_person_name_tokens(annotation, tokens)
    analysis = _analyze(resolution, model)
    # The annotation leaves out some names, such as modifiers, so one annotated occurrence decides for all.
    person_names = {span.name for span in analysis.name_spans if span.stop - 1 in name_tokens}
    occurrences_by_name = defaultdict(list)
    for span, features in zip(analysis.name_spans, analysis.extract_name_features(), strict=True):
        occurrences_by_name[span.name].append((span, features))
    # Each name gives only a few examples, since the main characters would outweigh the rare names, which are harder.
    for index in range(_MAX_NAME_EXAMPLES):
        examples = [occurrences[index] for occurrences in occurrences_by_name.values() if index < len(occurrences)]
        # Each occurrence is also presented as if it were the only one, without pronouns.
        isolated_rows = extract_name_features(
            tokens, [span for span, _ in examples], analysis.layout, {}, analysis.lexicon
        )
        for (span, features), isolated_features in zip(examples, isolated_rows, strict=True):
            is_person = span.name in person_names
            yield _NameExample(features, is_person, span.text)
            yield _NameExample(isolated_features, is_person, span.text)
    for mention in resolution.mentions:
        if mention.is_gendered_pronoun or mention.pronoun_family is PronounFamily.IT:
            features = ["pronoun", *extract_predicate_features(tokens, mention)]
            yield _NameExample(features, mention.is_gendered_pronoun, f"{annotation.name} {mention.text}")


def _fit_name_classifier(examples: Sequence[_NameExample], seed: int) -> ModelComponent:
    # A feature that only a few names have would memorize them, and leave their contexts untrained.
    names_by_feature = defaultdict(set)
    for example in examples:
        for feature in example.features:
            names_by_feature[feature].add(example.text)
    feature_rows = [
        [feature for feature in example.features if len(names_by_feature[feature]) >= _MIN_NAMES_PER_FEATURE]
        for example in examples
    ]
    labels = [_convert_label(example.is_person) for example in examples]
    return _NAME_TRAINER.fit("the names of people", feature_rows, labels, seed=seed)


def _fit_entity_classifier(documents: Sequence[ResolvedDocument], model: BookModel, seed: int) -> ModelComponent:
    feature_rows = []
    labels = []
    for annotation, resolution in documents:
        gold_chains = find_gold_chains(annotation, resolution)
        feature_rows += _analyze(resolution, model).extract_entity_features()
        labels += [_convert_label(mention in gold_chains) for mention in resolution.mentions]
    return _ENTITY_TRAINER.fit("entity types", feature_rows, labels, seed=seed)


def simulate_paragraphs(annotation: AnnotatedDocument, rng: random.Random) -> list[int]:
    """Place paragraph breaks as novels do, at each change of speaker. LitBank has lost its own.

    Args:
        annotation: A document with quotations.
        rng: Decides where the narration between two turns is divided.

    Returns:
        The character offset of each paragraph after the first.
    """
    text = annotation.text
    paragraph_starts = set()
    for previous, quotation in itertools.pairwise(annotation.quotations):
        gap_start = previous.span[1]
        gap_end = quotation.span[0]
        starts = [match.end() for match in _SENTENCE_START.finditer(text, gap_start, gap_end)]
        narration = text[gap_start:gap_end].lstrip()
        has_tag = narration[:1].islower() or "," in text[gap_start - 3 : gap_start]
        if not narration or not has_tag:
            starts.insert(0, gap_end - len(narration))
        is_same_speaker = previous.speaker_chain == quotation.speaker_chain
        if not starts or (is_same_speaker and len(starts) <= _MAX_SENTENCES_IN_TURN):
            continue
        paragraph_starts.add(rng.choice(starts[:2]))
        if rng.random() < _SEPARATE_PARAGRAPH_RATE:
            paragraph_starts.add(rng.choice(starts[-2:]))
    return sorted(paragraph_starts)


def _prepare_speaker_documents(
    documents: Sequence[ResolvedDocument], model: BookModel, seed: int
) -> list[_SpeakerDocument]:
    """Return each document twice: without paragraphs, and with simulated ones."""
    rng = random.Random(seed)
    prepared = []
    for annotation, resolution in documents:
        gold_chains = find_gold_chains(annotation, resolution)
        analysis = _analyze(resolution, model)
        gold_people = find_gold_people(annotation, resolution.tokens, analysis.characters)
        for paragraph_starts in ([], simulate_paragraphs(annotation, rng)):
            context = analysis.build_speaker_context(paragraph_starts)
            gold_speakers = find_gold_speakers(annotation, [quotation.span for quotation in context.layout.quotations])
            prepared.append(_SpeakerDocument(analysis, context, gold_people, gold_chains, gold_speakers))
    return prepared


def _collect_examples(document: _SpeakerDocument, rankers: Sequence[ModelComponent]) -> list[_RankingExample]:
    """Run a pass for each of `rankers`, and label the rankings of the last."""
    examples = []

    def record_example(index: int, candidates: list[Mention], feature_rows: list[Features]) -> None:
        speaker = document.gold_speakers[index]
        if speaker is None:
            is_correct = [True] + [False] * len(candidates)
        else:
            is_correct = [False] + [document.gold_chains.get(mention) == speaker for mention in candidates]
        if any(is_correct):
            examples.append(_RankingExample(feature_rows, is_correct))

    estimates: list[SpeakerEstimate | None] = [None] * len(document.gold_speakers)
    for ranker in rankers[:-1]:
        update_estimates(document.context, ranker, estimates)
    update_estimates(document.context, rankers[-1], estimates, record_example)
    return examples


def _fit_ranker(trainer: RankerTrainer, examples: Sequence[_RankingExample], seed: int) -> ModelComponent:
    feature_rows = [row for example in examples for row in example.feature_rows]
    return trainer.fit("speakers", feature_rows, [example.is_correct for example in examples], seed)


def _fit_speaker_rankers(documents: Sequence[_SpeakerDocument], seed: int) -> tuple[ModelComponent, ...]:
    """Train each pass on the estimates that the passes before it make, so that it learns how far to trust them."""
    ranker = _NULL_RANKER  # the first examples have no neighboring speakers
    rankers: list[ModelComponent] = []
    for round_index in range(_PASS_COUNT + 1):
        examples = [example for document in documents for example in _collect_examples(document, [*rankers, ranker])]
        ranker = _fit_ranker(_RANKER_TRAINER, examples, seed)
        if round_index > 0:
            rankers.append(ranker)
    return tuple(rankers)


def _iter_character_examples(
    document: _SpeakerDocument, speaker_rankers: Sequence[ModelComponent]
) -> Iterator[_RankingExample]:
    estimates = attribute_speakers(document.context, speaker_rankers)
    for ranking in document.analysis.build_speaker_namer(document.context, estimates).iter_rankings():
        speaker = document.gold_speakers[ranking.quotation]
        if speaker is not None:
            is_correct = [document.gold_people[character] == speaker for character in ranking.candidates]
            yield _RankingExample(ranking.feature_rows, [not any(is_correct), *is_correct])


def train_book_model(
    fiction: Sequence[ResolvedDocument], other_texts: Sequence[ResolvedDocument], wordnet: StrPath, seed: int = 0
) -> BookModel:
    """Train the components for characters and quotations.

    Args:
        fiction: LitBank's documents, each with its resolution.
        other_texts: Further documents with annotated names of people, for the name classifier only.
        wordnet: The directory of WordNet's `data.noun` and `index.noun`.
        seed: Random seed.

    Returns:
        The model.
    """
    documents = [*fiction, *other_texts]
    word_count = sum(len(annotation.words) for annotation, _ in documents)
    metadata = ModelMetadata(document_count=len(documents), word_count=word_count, seed=seed)
    # Each stage reads only the components that were trained before it.
    untrained = ModelComponent([], {})
    model = BookModel(metadata, read_proper_nouns(wordnet), untrained, untrained, (), untrained)
    name_examples = [example for document in documents for example in _iter_name_examples(*document, model)]
    model = dataclasses.replace(model, name_classifier=_fit_name_classifier(name_examples, seed))
    speaker_documents = _prepare_speaker_documents(fiction, model, seed)
    speaker_rankers = _fit_speaker_rankers(speaker_documents, seed)
    examples = [
        example for document in speaker_documents for example in _iter_character_examples(document, speaker_rankers)
    ]
    return dataclasses.replace(
        model,
        entity_classifier=_fit_entity_classifier(fiction, model, seed),
        speaker_rankers=speaker_rankers,
        character_ranker=_fit_ranker(_CHARACTER_TRAINER, examples, seed),
    )
