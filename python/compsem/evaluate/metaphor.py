"""Accuracy of metaphor detection."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import compose
from compsem.compose.figurative.metaphor_classifier import assign_group_folds
from compsem.compose.phrases.observed_vectors import check_observed, observe_listed
from compsem.errors import DataError
from compsem.evaluate.coverage import format_missing
from compsem.evaluate.datasets.phrase_sets import LabeledPhrase, read_labels
from compsem.evaluate.datasets.records import TestSet, describe_source
from compsem.numerics.arrays import BoolArray
from compsem.numerics.statistics import compute_bootstrap_error, compute_f1
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space

_FOLD_COUNT = 5

# Trains on the first list of phrases, and predicts the labels of the second.
type _FitPredict = Callable[[list[LabeledPhrase], list[LabeledPhrase]], BoolArray]


@dataclass(frozen=True)
class MetaphorScore:
    """The result of `metaphors` for one subset, method and protocol.

    Attributes:
        part: The subset of the data set, or `"all"`.
        method: `"classifier"`, or `"functions"` for the method of Gutiérrez et al.
        protocol: How training and test phrases were separated.
        f1: The F1 score of the metaphorical class.
        standard_error: The bootstrap standard error of `f1`.
        accuracy: The fraction of scored phrases with the correct label.
        scored: The number of phrases that the method could score.
        total: The number of phrases in the subset.
        missing: The words without a vector.
    """

    part: str
    method: str
    protocol: str
    f1: float
    standard_error: float
    accuracy: float
    scored: int
    total: int
    missing: list[str]


class _Method(NamedTuple):
    name: str
    fit_predict: _FitPredict
    test_phrases: list[LabeledPhrase]  # those that the method can score


class _ProtocolResult(NamedTuple):
    protocol: str
    predictions: BoolArray
    groups: NDArray[Any]  # the bootstrap resamples each group as a unit


def metaphors(
    space: Space, path: TestSet, corpus: Any = None, *, encoding: str = "utf-8", threads: int | None = None
) -> list[MetaphorScore]:
    """Train and score `compose.MetaphorClassifier` on labeled phrases.

    A subset without a training set is cross-validated, in five folds split by its adjective or verb.

    Args:
        space: Dense word vectors.
        path: A table of phrases labeled `y` or `n`, the directory of the data set of Tsvetkov et al., or a list of
            `(phrase, is_metaphorical)`.
        corpus: A `Corpus` or its paths. If provided, `compose.Metaphors` is scored too, on the adjective-noun phrases
            that occur in it, and additionally in folds split by phrase.
        encoding: The text encoding of `path`.
        threads: The number of threads. `None` uses every available core.

    Returns:
        A score for each subset, method and protocol.

    Raises:
        DataError: If the file is malformed, or too few phrases have vectors.
    """
    subsets = read_labels(path, encoding)
    training_phrases: list[LabeledPhrase] = []
    if "training" in subsets:
        training_phrases, _ = _select_known_phrases(space, subsets.pop("training"))
    scores = []
    for subset, all_phrases in subsets.items():
        phrases, missing_words = _select_known_phrases(space, all_phrases)
        if not phrases:
            raise DataError(
                f"{describe_source(path)}: no phrase has vectors for all its words.{format_missing(missing_words)}"
            )
        is_adjective_noun = len(phrases[0].words) == 2
        methods = [_Method("classifier", functools.partial(_predict_with_classifier, space), phrases)]
        if corpus is not None and is_adjective_noun:
            methods.append(_build_function_method(space, corpus, phrases, training_phrases, threads))
        for method in methods:
            labels = np.array([phrase.is_metaphorical for phrase in method.test_phrases])
            for result in _run_protocols(method, training_phrases, is_adjective_noun):
                score = MetaphorScore(
                    part=subset,
                    method=method.name,
                    protocol=result.protocol,
                    f1=compute_f1(labels, result.predictions),
                    standard_error=compute_bootstrap_error(compute_f1, result.groups, labels, result.predictions),
                    accuracy=float(np.mean(labels == result.predictions)),
                    scored=len(labels),
                    total=len(all_phrases),
                    missing=missing_words,
                )
                scores.append(score)
    return scores


def _select_known_phrases(space: Space, phrases: list[LabeledPhrase]) -> tuple[list[LabeledPhrase], list[str]]:
    """Return the phrases whose words all have vectors, and the distinct words that have none."""
    is_missing = compose.MetaphorClassifier(space).encode_phrases([phrase.words for phrase in phrases]) == NO_INDEX
    missing_words = [str(phrases[index].words[position]) for index, position in np.argwhere(is_missing)]
    known_phrases = [phrases[index] for index in np.flatnonzero(~is_missing.any(axis=1))]
    return known_phrases, list(dict.fromkeys(missing_words))


def _format_phrase(phrase: LabeledPhrase) -> str:
    return " ".join(map(str, phrase.words))


def _predict_with_classifier(space: Space, training: list[LabeledPhrase], test: list[LabeledPhrase]) -> BoolArray:
    classifier = compose.MetaphorClassifier(space).fit(training)
    return classifier.probabilities([phrase.words for phrase in test]) > 0.5


def _build_function_method(
    space: Space, corpus: Any, phrases: list[LabeledPhrase], training_phrases: list[LabeledPhrase], threads: int | None
) -> _Method:
    word_lists = [phrase.words for phrase in phrases + training_phrases]
    observed = check_observed(observe_listed(corpus, space, word_lists, ["adjective_noun"], threads), space)

    def fit_predict(training: list[LabeledPhrase], test: list[LabeledPhrase]) -> BoolArray:
        names = [_format_phrase(phrase) for phrase in test]
        scores = compose.Metaphors(space).fit(observed, training).identify({name: observed[name] for name in names})
        return np.array([scores[name] > 0 for name in names])

    return _Method("functions", fit_predict, [phrase for phrase in phrases if _format_phrase(phrase) in observed])


def _run_protocols(
    method: _Method, training_phrases: list[LabeledPhrase], is_adjective_noun: bool
) -> Iterator[_ProtocolResult]:
    phrase_indices = np.arange(len(method.test_phrases))
    if training_phrases and is_adjective_noun:
        predictions = method.fit_predict(training_phrases, method.test_phrases)
        yield _ProtocolResult("trained on the training set", predictions, phrase_indices)
        return
    function_words = np.array([str(phrase.words[-2]) for phrase in method.test_phrases])
    protocol = "folds by adjective" if is_adjective_noun else "folds by verb"
    yield _ProtocolResult(protocol, _cross_validate(method, function_words), function_words)
    if method.name == "functions":
        yield _ProtocolResult("folds by phrase", _cross_validate(method, phrase_indices), phrase_indices)


def _cross_validate(method: _Method, groups: NDArray[Any]) -> BoolArray:
    phrases = method.test_phrases
    folds = assign_group_folds(groups, _FOLD_COUNT)
    predictions = np.zeros(len(phrases), bool)
    for fold in np.unique(folds):
        is_held_out = folds == fold
        training = [phrases[index] for index in np.flatnonzero(~is_held_out)]
        test = [phrases[index] for index in np.flatnonzero(is_held_out)]
        predictions[is_held_out] = method.fit_predict(training, test)
    return predictions
