"""Speaker attribution: linear rankers choose each quotation's speaker, in successive passes over the text."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from compsem.discourse.common.classifier import softmax, sum_embeddings
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.coreference.books.speaker_features import SpeakerContext, SpeakerEstimate
from compsem.discourse.coreference.mentions.mention import Mention

type RankingObserver = Callable[[int, list[Mention], list[Features]], None]


def predict_ranking(ranker: ModelComponent, feature_rows: Sequence[Features]) -> list[float]:
    """Return the probability that `ranker` gives to each candidate's row of `feature_rows`. They sum to 1."""
    scores = sum_embeddings(ranker.weights["wide"], ranker.encode_features(feature_rows))[:, 0]
    probabilities: list[float] = softmax(scores).tolist()
    return probabilities


def _select_speaker(
    context: SpeakerContext, candidates: list[Mention], feature_rows: list[Features], ranker: ModelComponent
) -> SpeakerEstimate | None:
    """Return the best mention of the most probable entity, or `None` if the null candidate, in row 0, wins."""
    null_probability, *probabilities = predict_ranking(ranker, feature_rows)
    if null_probability > 0.5:
        return None
    entity_probabilities: dict[int, float] = defaultdict(float)
    for mention, probability in zip(candidates, probabilities, strict=True):
        entity_probabilities[context.entities[mention]] += probability
    totals = [entity_probabilities[context.entities[mention]] for mention in candidates]
    best_index = max(range(len(candidates)), key=lambda index: (totals[index], probabilities[index]))
    return SpeakerEstimate(candidates[best_index], totals[best_index])


def update_estimates(
    context: SpeakerContext,
    ranker: ModelComponent,
    estimates: list[SpeakerEstimate | None],
    observer: RankingObserver | None = None,
) -> None:
    """Choose the speaker of each quotation in turn, given the current estimates of its neighbors.

    Args:
        context: The document.
        ranker: The weight of each feature.
        estimates: An entry for each quotation, which is changed in place.
        observer: Called with each quotation's index, its candidates, and the features of the null candidate followed
            by theirs. Training uses it to collect examples.
    """
    for index in range(len(estimates)):
        neighbor_speakers = context.find_neighbor_speakers(index, estimates)
        candidates = context.list_candidates(index, neighbor_speakers)
        feature_rows = [context.extract_null_features(index)]
        for mention in candidates:
            dialogue_features = context.extract_dialogue_features(index, mention, neighbor_speakers)
            feature_rows.append(context.extract_mention_features(index, mention) + dialogue_features)
        if observer is not None:
            observer(index, candidates, feature_rows)
        estimates[index] = _select_speaker(context, candidates, feature_rows, ranker)


def attribute_speakers(context: SpeakerContext, rankers: Sequence[ModelComponent]) -> list[SpeakerEstimate | None]:
    """Choose the speaker of each quotation.

    Args:
        context: The document.
        rankers: A ranker for each pass. The first pass knows only the earlier speakers, and the others also the later.

    Returns:
        For each quotation its speaker, or `None` if it has no candidate or is not speech.
    """
    estimates: list[SpeakerEstimate | None] = [None] * len(context.layout.quotations)
    for ranker in rankers:
        update_estimates(context, ranker, estimates)
    return estimates
