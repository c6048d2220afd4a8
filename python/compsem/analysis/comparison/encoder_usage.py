"""Usage vectors from a frozen transformer."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from compsem.analysis.comparison.design import Design, UsageVectors
from compsem.analysis.comparison.occurrences import OccurrenceSampler
from compsem.analysis.comparison.usage import Baseline, UsageBatch, compute_unrelated_score, select_probe_words
from compsem.analysis.contextual import ENCODER_WINDOW, embed_usages, load_usage_encoder
from compsem.analysis.targets import Usage, spell_usages
from compsem.errors import StrPath
from compsem.numerics.arrays import Float32Array

_MAX_OCCURRENCES = 500  # of a target in a group
_PROBE_WORD_COUNT = 40
_PROBE_OCCURRENCES = 10  # in each group
_MIN_DEVIATION = 1e-6


class EncoderUsage:
    """Embeds an occurrence as the encoder's state, with each dimension standardized over a sample of words.

    Args:
        encoder: The name of the transformer on the Hugging Face Hub, or its directory.
        sampler: Finds the occurrences.
        design: The cells.
        threads: The number of threads.

    Attributes:
        name: The name of the encoder, which is not a path.
    """

    max_occurrences = _MAX_OCCURRENCES

    def __init__(self, encoder: StrPath, sampler: OccurrenceSampler, design: Design, threads: int) -> None:
        self._encoder = load_usage_encoder(encoder)
        self.name = self._encoder.spec.name
        self._sampler = sampler
        self._design = design
        self._threads = threads
        self._usage_by_label: dict[str, UsageVectors] = {}
        probes = self._encode(select_probe_words(sampler, _PROBE_WORD_COUNT), _PROBE_OCCURRENCES)
        states = np.vstack([probe_states for _, probe_states in probes])
        self._center = states.mean(axis=0)
        self._scale = states.std(axis=0).clip(_MIN_DEVIATION) * np.float32(np.sqrt(states.shape[1]))
        self._probes = [(cells, self._standardize(probe_states)) for cells, probe_states in probes if len(cells)]

    def iter_batches(self, labels: Sequence[str], title: str) -> Iterator[UsageBatch]:
        """Yield the usage vectors of `labels`, each of which is encoded only once. The encoder has its own bar."""
        new_labels = [label for label in labels if label not in self._usage_by_label]
        for label, (cells, states) in zip(new_labels, self._encode(new_labels, _MAX_OCCURRENCES), strict=True):
            self._usage_by_label[label] = _average_by_cell(cells, self._standardize(states))
        yield {label: self._usage_by_label[label] for label in labels}

    def measure_baseline(self) -> Baseline:
        """Pool the sample of words. A state mostly identifies its word, so each word's mean is subtracted."""
        cells = np.concatenate([probe_cells for probe_cells, _ in self._probes])
        residuals = np.vstack([vectors - vectors.mean(axis=0) for _, vectors in self._probes])
        group_sizes = np.bincount(self._design.cell_groups[cells], minlength=self._design.group_count)
        keep_probabilities = group_sizes / self._sampler.frequencies.token_counts
        unrelated_score = compute_unrelated_score([vectors for _, vectors in self._probes])
        return Baseline(_average_by_cell(cells, residuals), keep_probabilities, unrelated_score)

    def _standardize(self, states: Float32Array) -> Float32Array:
        return np.asarray((states - self._center) / self._scale, np.float32)

    def _encode(self, labels: Sequence[str], max_count: int) -> list[tuple[NDArray[np.uint32], Float32Array]]:
        """Return the cell and the state of each sampled occurrence, for each of `labels`."""
        usages: list[list[Usage]] = [[] for _ in labels]
        documents: list[list[int]] = [[] for _ in labels]
        lexicon = self._sampler.stream.lexicon
        for batch in self._sampler.iter_matches(labels, max_count, ENCODER_WINDOW):
            usages[batch.target_index] += spell_usages(lexicon, batch.tokens, batch.matches, ENCODER_WINDOW)
            documents[batch.target_index] += batch.documents.tolist()
        return [
            (self._design.document_cells[label_documents], embed_usages(self._encoder, label_usages, self._threads))
            for label_documents, label_usages in zip(documents, usages, strict=True)
        ]


def _average_by_cell(cells: NDArray[np.uint32], vectors: Float32Array) -> UsageVectors:
    distinct_cells, rows, counts = np.unique(cells, return_inverse=True, return_counts=True)
    sums = np.zeros((len(distinct_cells), vectors.shape[1]), np.float32)
    np.add.at(sums, rows, vectors)
    return UsageVectors(distinct_cells, counts.astype(np.uint32), sums / counts[:, None].astype(np.float32))
