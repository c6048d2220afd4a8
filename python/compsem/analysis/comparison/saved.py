"""The details of a comparison as arrays and JSON. They hold no running text apart from the concordance lines."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from compsem import _core
from compsem.analysis.comparison.contexts import ContextVectors
from compsem.analysis.comparison.details import CitedLine, UsageExamples
from compsem.analysis.comparison.evidence import Evidence
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.inference import NO_GROUP, Contrasts, GroupMeans
from compsem.analysis.comparison.neighbors import Neighbor
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import NamedArrays
from compsem.runtime.memory_estimates import FLOAT32_BYTES, MB
from compsem.vectors.space.space import Space

logger = logging.getLogger("compsem")

SAVED_CONTEXT_COUNT = 8
SAVED_LINE_COUNT = 3
SAVE_REMEDY = "Compare the corpus again, and name the word in save(path, words=...) or with --word."

_DEVIATION_BYTES = 16 * MB  # for the intervals on axes, of as many of the first words as fit

type Serialized = tuple[dict[str, Any], NamedArrays]


def _check_shape(arrays: NamedArrays, name: str, *shape: int) -> Any:
    """Return the array `name`, or raise `ValueError` unless it has `shape`."""
    if arrays[name].shape != shape:
        raise ValueError(f"{name} has shape {arrays[name].shape}, expected {shape}")
    return arrays[name]


def serialize_words(frequencies: FrequencyTable, contexts: ContextVectors) -> Serialized:
    """Serialize the vocabulary with its frequencies and context vectors."""
    tokenizer, arrays = frequencies.vocab.to_saved("words")
    settings = {
        "tokenizer": tokenizer,
        "target_frequencies": {label: counts.tolist() for label, counts in frequencies.target_frequencies.items()},
        "target_forms": frequencies.target_forms,
    }
    arrays |= {
        "word_frequencies": frequencies.word_frequencies,
        "token_counts": frequencies.token_counts,
        "context_vectors": contexts.vectors,
        "context_weights": contexts.weights,
    }
    return settings, arrays


def restore_words(
    settings: Mapping[str, Any], arrays: NamedArrays, group_count: int
) -> tuple[FrequencyTable, ContextVectors]:
    """Restore the result of `serialize_words`."""
    vocab = Vocab.from_saved(settings["tokenizer"], arrays, "words")
    frequencies = FrequencyTable(
        vocab,
        _check_shape(arrays, "word_frequencies", len(vocab), group_count),
        {
            label: np.array(counts, np.int64).reshape(group_count)
            for label, counts in settings["target_frequencies"].items()
        },
        dict(settings["target_forms"]),
        _check_shape(arrays, "token_counts", group_count),
    )
    vectors = _check_shape(arrays, "context_vectors", len(vocab) + 1, arrays["context_vectors"].shape[1])
    return frequencies, ContextVectors(vocab, vectors, _check_shape(arrays, "context_weights", len(vocab)))


def serialize_evidence(
    evidence: Evidence, labels: Sequence[str], detailed_labels: Sequence[str], shape: tuple[int, int]
) -> Serialized:
    """Compute and serialize the details of a comparison.

    Args:
        evidence: The source of the details.
        labels: The words whose contrasts and group means are saved, in order of rank.
        detailed_labels: Those whose contexts, lines and intervals on axes are saved too.
        shape: The number of groups, and the dimension of the context vectors.

    Returns:
        The settings and arrays for `SavedEvidence`.
    """
    group_count, dim = shape
    contrasts = evidence.get_contrasts(labels)
    unit_counts = np.zeros((len(labels), group_count), np.int64)
    mean_rows = [np.empty((0, dim), np.float32)]
    for row, group_means in enumerate(evidence.get_means(labels, with_deviations=False)):
        if group_means is not None:
            unit_counts[row] = group_means.unit_counts
            mean_rows.append(group_means.means[group_means.unit_counts > 0])

    word_count = _DEVIATION_BYTES // (FLOAT32_BYTES * _core.BLOCK_COUNT * group_count * dim)
    candidates = list(dict.fromkeys([*detailed_labels, *labels[:word_count]]))
    deviations = {
        label: group_means.deviations
        for label, group_means in zip(candidates, evidence.get_means(candidates, with_deviations=True), strict=True)
        if group_means is not None and len(group_means.deviations)
    }
    examples = evidence.get_examples(detailed_labels, SAVED_CONTEXT_COUNT, SAVED_LINE_COUNT)
    settings = {
        "labels": list(labels),
        "deviation_labels": list(deviations),
        "examples": {
            label: [(contexts, [(*line, line.source) for line in lines]) for contexts, lines in label_examples]
            for label, label_examples in zip(detailed_labels, examples, strict=True)
            if label_examples is not None
        },
    }
    arrays: NamedArrays = {
        "references": np.array([contrast.reference for contrast in contrasts], np.int64),
        "contrasts": np.array([contrast.values for contrast in contrasts]),
        "unit_counts": unit_counts,
        "means": np.concatenate(mean_rows),
        "deviations": np.array(list(deviations.values()), np.float32).reshape(-1, _core.BLOCK_COUNT, *shape),
    }
    for group, space in enumerate(evidence.spaces):
        if space is not None:
            arrays |= {f"spaces.{group}": np.asarray(space.vectors), **space.vocab.to_arrays(f"spaces.{group}")}
    return settings, arrays


def _restore_line(document: int, left: str, word: str, right: str, source: str) -> CitedLine:
    line = CitedLine(int(document), str(left), str(word), str(right))
    line.source = str(source)
    return line


class SavedEvidence:
    """The `Evidence` of a loaded comparison.

    Args:
        settings: The settings from `serialize_evidence`.
        arrays: Its arrays.
        setup: The groups and settings of the comparison.
        frequencies: The frequencies of the words.
        dim: The dimension of the context vectors.

    Raises:
        ValueError: If the arrays and settings disagree.
    """

    def __init__(
        self,
        settings: Mapping[str, Any],
        arrays: NamedArrays,
        setup: ComparisonSetup,
        frequencies: FrequencyTable,
        dim: int,
    ) -> None:
        group_count = len(setup.groups)
        labels = list(map(str, settings["labels"]))
        self._setup = setup
        self._frequencies = frequencies
        self._rows = {label: row for row, label in enumerate(labels)}
        self._references = _check_shape(arrays, "references", len(labels))
        if not np.isin(self._references, range(NO_GROUP, group_count)).all():
            raise ValueError(f"references must be below {group_count}")
        self._contrasts = _check_shape(arrays, "contrasts", len(labels), group_count, 4)
        self._unit_counts = _check_shape(arrays, "unit_counts", len(labels), group_count)
        self._mean_starts = np.cumsum([0, *(self._unit_counts > 0).sum(axis=1)])
        self._means = _check_shape(arrays, "means", self._mean_starts[-1], dim)
        deviation_labels = settings["deviation_labels"]
        deviations = _check_shape(arrays, "deviations", len(deviation_labels), _core.BLOCK_COUNT, group_count, dim)
        self._deviations = dict(zip(deviation_labels, deviations, strict=True))

        self._examples: dict[str, list[UsageExamples]] = {}
        for label, group_examples in settings["examples"].items():
            self._examples[label] = [
                UsageExamples(
                    [(str(word), float(score)) for word, score in contexts], [_restore_line(*line) for line in lines]
                )
                for _, (contexts, lines) in zip(setup.groups, group_examples, strict=True)
            ]
        self.spaces: list[Space | None] = []
        for name in (f"spaces.{group}" for group in range(group_count)):
            has_space = name in arrays
            vocab = Vocab.from_arrays(arrays, name, frequencies.vocab.tokenizer) if has_space else None
            self.spaces.append(None if vocab is None else Space(vocab, arrays[name]))

    def get_contrasts(self, labels: Sequence[str]) -> list[Contrasts]:
        """Return the saved contrasts, or raise `DataError` for a word without any."""
        return [Contrasts(int(self._references[row]), self._contrasts[row]) for row in map(self._find_row, labels)]

    def get_means(self, labels: Sequence[str], with_deviations: bool) -> list[GroupMeans | None]:
        """Return the saved group means, with the deviations of the words for which they were saved."""
        results: list[GroupMeans | None] = []
        for label in labels:
            row = self._find_row(label)
            unit_counts = self._unit_counts[row]
            means = np.zeros((len(unit_counts), self._means.shape[1]), np.float32)
            means[unit_counts > 0] = self._means[self._mean_starts[row] : self._mean_starts[row + 1]]
            deviations = self._deviations.get(label, np.empty((0, *means.shape), np.float32))
            results.append(GroupMeans(unit_counts, means, deviations) if unit_counts.any() else None)
        return results

    def get_examples(self, labels: Sequence[str], k: int, line_count: int) -> list[list[UsageExamples] | None]:
        """Return at most the saved contexts and lines, and warn of the words that have none."""
        if missing_labels := [label for label in labels if label not in self._examples]:
            logger.warning("The file has no contexts or lines of %s. %s", ", ".join(missing_labels), SAVE_REMEDY)
        return [
            [UsageExamples(contexts[:k], lines[:line_count]) for contexts, lines in self._examples[label]]
            if label in self._examples
            else None
            for label in labels
        ]

    def find_stable_neighbors(self, group: int, label: str, k: int) -> list[Neighbor]:
        """Raise `UsageError`, since a saved comparison has no documents to resample."""
        raise UsageError(
            "stability resamples the documents, which a saved comparison does not hold. Use get_neighbors, or compare "
            "the corpus again."
        )

    def _find_row(self, label: str) -> int:
        if label not in self._rows:
            raise DataError(self._setup.explain_untested(label, self._frequencies))
        return self._rows[label]
