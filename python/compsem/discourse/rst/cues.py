"""Cue phrases: a lexicon of those seen in training, and a classifier of whether an occurrence connects units."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from compsem.discourse.common.classifier import predict_probabilities
from compsem.discourse.common.component import Features, ModelComponent
from compsem.discourse.common.token_table import ROOT, Span, TokenTable
from compsem.discourse.rst.segmentation import is_clause_head

MAX_PHRASE_LENGTH = 5  # words

# The saved labels of the cue classifier. The first is column 0, since labels are sorted.
DISCOURSE_USE = "discourse"
OTHER_USE = "other"


def build_cue_lexicon(occurrences: Iterable[tuple[str, str]]) -> ModelComponent:
    """Count `occurrences`, which are pairs of phrase and relation, into a table of phrases by relations."""
    counts_by_phrase: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase, relation in occurrences:
        counts_by_phrase[phrase][relation] += 1
    relations = sorted({relation for counts in counts_by_phrase.values() for relation in counts})
    table = np.zeros((len(counts_by_phrase), len(relations)), np.float32)
    for row, counts in zip(table, counts_by_phrase.values(), strict=True):
        row[:] = [counts[relation] for relation in relations]
    return ModelComponent(list(counts_by_phrase), {"counts": table}, relations)


def compute_relation_frequencies(lexicon: ModelComponent, phrase: str) -> dict[str, float]:
    """Return the relative frequency in `lexicon` of each relation that `phrase` signaled, in descending order."""
    counts = lexicon.weights["counts"][lexicon.feature_indices[phrase]]
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return {lexicon.classes[index]: float(counts[index] / counts.sum()) for index in order}


def get_most_frequent_relation(lexicon: ModelComponent, phrase: str) -> str:
    """Return the relation that `phrase` signaled most often in `lexicon`."""
    return lexicon.classes[int(lexicon.weights["counts"][lexicon.feature_indices[phrase]].argmax())]


def get_phrase(tokens: TokenTable, span: Span) -> str:
    """Return the words of `tokens` in `span`, spelled as in the lexicon."""
    return " ".join(tokens.lower[slice(*span)])


def iter_cue_candidates(tokens: TokenTable, lexicon: ModelComponent) -> Iterator[Span]:
    """Yield the longest phrase of `lexicon` at each position of `tokens`, without overlaps."""
    first_words = {phrase.partition(" ")[0] for phrase in lexicon.features}
    previous_stop = 0
    for first, word in enumerate(tokens.lower):
        if first < previous_stop or word not in first_words:
            continue
        for stop in range(min(first + MAX_PHRASE_LENGTH, len(tokens)), first, -1):
            if get_phrase(tokens, (first, stop)) in lexicon.feature_indices:
                previous_stop = stop
                yield first, stop
                break


def extract_cue_features(tokens: TokenTable, span: Span, unit_starts: set[int]) -> Features:
    """Return the features of the phrase at `span`. `unit_starts` has the index of each unit's first word."""
    first, stop = span
    phrase = get_phrase(tokens, span)
    head = tokens.find_head(first, stop)
    governor = tokens.heads[head]
    context_features = [
        f"opens {first in unit_starts} {first - 1 in unit_starts}",
        f"relation {tokens.relations[head]} {governor != ROOT and is_clause_head(tokens, governor)}",
        f"above {tokens.get_value(tokens.relations, governor)} {tokens.get_value(tokens.pos, governor)}",
        f"before {tokens.get_value(tokens.tags, first - 1)}",
        f"after {tokens.get_value(tokens.tags, stop)}",
        f"opens {first in unit_starts} {tokens.relations[head]}",
    ]
    return [phrase, *context_features, *(f"{phrase}: {feature}" for feature in context_features)]


def find_cues(
    tokens: TokenTable, unit_starts: set[int], lexicon: ModelComponent, classifier: ModelComponent
) -> list[Span]:
    """Return the word ranges of the phrases of `lexicon` that `classifier` judges to connect units."""
    spans = list(iter_cue_candidates(tokens, lexicon))
    feature_rows = [extract_cue_features(tokens, span, unit_starts) for span in spans]
    probabilities = predict_probabilities(classifier, feature_rows)[:, 0].tolist()
    return [span for span, probability in zip(spans, probabilities, strict=True) if probability > 0.5]
