"""Usage vectors: the mean context of a word in each cell, in one space that all groups share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from compsem import _core
from compsem.analysis.comparison.contexts import ContextVectors
from compsem.analysis.comparison.design import Design, UsageVectors
from compsem.analysis.comparison.occurrences import Occurrences, OccurrenceSampler
from compsem.numerics.arrays import Float32Array, Float64Array
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.memory_estimates import choose_usage_batch_bytes, estimate_usage_bytes
from compsem.runtime.progress import ProgressTask
from compsem.runtime.resources import ResourceLimits

_MAX_OCCURRENCES = 5000  # of a word in a group; more would hardly improve its estimate
_BACKGROUND_POSITIONS = 1_000_000
_MAX_BACKGROUND_CELLS = 100_000
_PROBE_WORD_COUNT = 100
_PROBE_OCCURRENCES = 100  # in each group
_MAX_PROBE_RANK = 3000
_MIN_PROBE_FREQUENCY = 20
_MIN_UNRELATED_SCORE = 1e-6

type UsageBatch = dict[str, UsageVectors]  # by label


class Baseline(NamedTuple):
    """What the difference of a word is compared with.

    Attributes:
        usage: The usage vectors of random positions.
        keep_probabilities: The probability with which a position of each group was sampled.
        unrelated_score: The mean score between two different words.
    """

    usage: UsageVectors
    keep_probabilities: Float64Array
    unrelated_score: float


class UsageSource(Protocol):
    """A way to embed occurrences.

    Attributes:
        max_occurrences: The expected size of a word's sample in a group where it is frequent.
    """

    max_occurrences: int

    def iter_batches(self, labels: Sequence[str], title: str) -> Iterator[UsageBatch]:
        """Yield the usage vectors of the distinct `labels` in order, under a progress bar with `title`."""

    def measure_baseline(self) -> Baseline:
        """Embed random positions and unrelated words."""


def select_probe_words(sampler: OccurrenceSampler, count: int) -> list[str]:
    """Select up to `count` words at evenly spaced frequency ranks."""
    vocab = sampler.frequencies.vocab
    frequent_count = int(np.count_nonzero(vocab.frequencies[:_MAX_PROBE_RANK] >= _MIN_PROBE_FREQUENCY))
    rank_count = min(max(frequent_count, count), len(vocab))
    return [vocab[rank] for rank in np.unique(np.linspace(0, rank_count - 1, count).astype(int)).tolist()]


def compute_unrelated_score(word_vectors: Sequence[Float32Array]) -> float:
    """Estimate half the mean squared distance between the true means of words, from each word's vectors."""
    samples = [vectors for vectors in word_vectors if len(vectors) > 1]
    if len(samples) < 2:
        return 1.0
    means = np.array([vectors.mean(axis=0) for vectors in samples])
    noise = np.mean([vectors.var(axis=0, ddof=1).sum() / len(vectors) for vectors in samples])
    return max(float(means.var(axis=0, ddof=1).sum() - noise), _MIN_UNRELATED_SCORE)


class ContextUsage:
    """Embeds an occurrence as the sum of the context vectors in its window, scaled to a norm of about 1.

    Args:
        sampler: Finds the occurrences.
        contexts: The context vectors.
        design: The cells.
        limits: The memory budget and thread count.
    """

    max_occurrences = _MAX_OCCURRENCES

    def __init__(
        self, sampler: OccurrenceSampler, contexts: ContextVectors, design: Design, limits: ResourceLimits
    ) -> None:
        self._sampler = sampler
        self._vectors = contexts.vectors
        self._design = design
        self._limits = limits

    def iter_batches(
        self, labels: Sequence[str], title: str, max_count: int = _MAX_OCCURRENCES
    ) -> Iterator[UsageBatch]:
        """Yield the usage vectors of the distinct `labels` in order, in batches that fit in memory.

        The caller must release each batch before it requests the next. A word's sample has about `max_count`
        occurrences in a group, at most.
        """
        if not labels:
            return
        frequencies = np.array([self._sampler.frequencies.get_frequencies(label) for label in labels])
        counts = frequencies.clip(max=max_count).sum(axis=1)
        cell_counts = counts.clip(max=len(self._design.cell_groups))
        word_bytes = estimate_usage_bytes(counts, cell_counts, self._sampler.window, self._vectors.shape[1])
        batch_bytes = choose_usage_batch_bytes(self._limits.get_available_bytes(), len(self._sampler.stream.tokens))
        if word_bytes.max() > batch_bytes:
            self._limits.require_memory(int(word_bytes.max()), "Embedding one word", "lower window or dim")
        boundaries = np.flatnonzero(np.diff(np.cumsum(word_bytes) // batch_bytes)) + 1
        with ProgressTask(title, int(counts.sum())) as progress:
            for indices in np.split(np.arange(len(labels)), boundaries):
                batch = [labels[index] for index in indices.tolist()]
                yield dict(zip(batch, self._embed(self._sampler.sample_occurrences(batch, max_count)), strict=True))
                progress.advance(int(counts[indices].sum()))

    def measure_baseline(self) -> Baseline:
        """Embed random positions and unrelated words."""
        has_many_cells = len(self._design.cell_groups) > _MAX_BACKGROUND_CELLS
        group_size = (_MAX_BACKGROUND_CELLS if has_many_cells else _BACKGROUND_POSITIONS) // self._design.group_count
        # A wide window takes more memory for each position, and also has less noise.
        group_size = group_size * 5 // max(self._sampler.window, 5) + 1
        keep_probabilities = group_size / self._sampler.frequencies.token_counts.clip(group_size)
        (usage,) = self._embed([self._sampler.sample_positions(keep_probabilities)])

        probe_words = select_probe_words(self._sampler, _PROBE_WORD_COUNT)
        batches = self.iter_batches(probe_words, "", _PROBE_OCCURRENCES)
        word_vectors = [probe.vectors for batch in batches for probe in batch.values()]
        return Baseline(usage, keep_probabilities, compute_unrelated_score(word_vectors))

    def _embed(self, samples: Sequence[Occurrences]) -> list[UsageVectors]:
        tasks = [(self._design.document_cells[sample.documents], sample.contexts) for sample in samples]
        results = _core.embed_occurrences(ExecutionContext(self._limits.threads), self._vectors, tasks)
        dim = self._vectors.shape[1]
        return [UsageVectors(cells, counts, vectors.reshape(-1, dim)) for cells, counts, vectors in results]
