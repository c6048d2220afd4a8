"""The space of each group, and the stability of neighbors in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from compsem.analysis.comparison.config import ComparisonConfig
from compsem.analysis.comparison.design import Design, UsageVectors
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.numerals import is_numeral
from compsem.analysis.comparison.usage import ContextUsage, UsageBatch
from compsem.corpus.vocab import Vocab
from compsem.numerics.arrays import Float32Array
from compsem.runtime.threads import limit_blas_threads
from compsem.runtime.validation import check_integer
from compsem.vectors.space.space import Ranking, Space

MAX_NEIGHBORS = 1000

_MAX_OCCURRENCES = 2000  # of a word in a group, for its vector in that group's space
_COMPETITOR_COUNT = 100  # words beyond the first k that can displace a neighbor in a resample


class Neighbor(NamedTuple):
    """A neighbor of a word in one group.

    Attributes:
        word: The neighbor.
        cosine: Its cosine similarity to the query word.
        stability: The fraction of bootstrap resamples in which it remains among the `k` nearest neighbors.
    """

    word: str
    cosine: float
    stability: float


def find_neighbors(space: Space | None, label: str, k: int, frequencies: FrequencyTable) -> Ranking:
    """Find the `k` nearest neighbors of `label`, without its own forms. A word that `space` lacks has none."""
    if space is None or space.vocab.lexicon.get_id(label) is None or not space[label].any():
        return []
    forms = frequencies.target_forms.get(label, [])
    return [(word, cosine) for word, cosine in space.neighbors(label, k + len(forms)) if word not in forms][:k]


@dataclass(frozen=True)
class GroupEmbedder:
    """Computes the mean usage vectors of words within each group.

    Attributes:
        source: Embeds the occurrences.
        design: The cells.
        frequencies: The frequencies of the words.
        config: The parameters of the comparison.
        min_units: The number of a group's units in which a word must occur.
    """

    source: ContextUsage
    design: Design
    frequencies: FrequencyTable
    config: ComparisonConfig
    min_units: int

    def build_spaces(self, required_labels: Sequence[str]) -> list[Space | None]:
        """Build a space of each group's frequent words, whatever their frequency in the other groups.

        The origin of a space is the centroid of the words that all groups share. It holds the group's style, which
        would make function words the neighbors of every word.

        Args:
            required_labels: Words and targets to include where they are frequent, whatever their rank.

        Returns:
            A space for each group, or `None` for one with fewer than two frequent words.
        """
        vocab = self.frequencies.vocab
        is_candidate = np.array([self.config.numerals or not is_numeral(word) for word in vocab])
        group_labels = []
        for frequencies in self.frequencies.word_frequencies.T:
            rows = np.argsort(-frequencies, kind="stable")[: self.config.max_size]
            rows = rows[is_candidate[rows] & (frequencies[rows] >= self.config.min_count)]
            group_labels.append(dict.fromkeys([*(vocab[row] for row in rows.tolist()), *required_labels]))
        group_means: list[dict[str, Float32Array]] = [{} for _ in group_labels]

        def add_batch(batch: UsageBatch) -> None:
            for label, usage in batch.items():
                is_frequent = self.frequencies.get_frequencies(label) >= self.config.min_count
                is_frequent &= self.design.count_units(usage) >= self.min_units
                shares = self.design.compute_unit_shares(usage).astype(np.float32)
                for group in np.flatnonzero(is_frequent).tolist():
                    if label in group_labels[group]:
                        rows = self._find_rows(usage, group)
                        group_means[group][label] = shares[rows] @ usage.vectors[rows] / shares[rows].sum()

        labels = list(dict.fromkeys(label for labels in group_labels for label in labels))
        with limit_blas_threads(1):
            list(map(add_batch, self.source.iter_batches(labels, "Embedding", _MAX_OCCURRENCES)))
        shared_labels = [label for label in labels if all(label in means for means in group_means)]
        spaces: list[Space | None] = []
        for group, means in enumerate(group_means):
            words = [label for label in group_labels[group] if label in means]
            if len(words) < 2:
                spaces.append(None)
                continue
            centroid = np.mean([means[word] for word in (shared_labels if len(shared_labels) > 1 else words)], axis=0)
            counts = [self.frequencies.get_frequencies(word)[group] for word in words]
            spaces.append(
                Space(Vocab(words, counts, vocab.tokenizer), np.array([means[word] for word in words]) - centroid)
            )
        return spaces

    def find_stable_neighbors(self, group: int, space: Space | None, label: str, k: int) -> list[Neighbor]:
        """Find up to `k` neighbors of `label` in the `space` of `group`, and bootstrap their stability."""
        k = check_integer("k", k, high=MAX_NEIGHBORS)
        candidates = find_neighbors(space, label, k + _COMPETITOR_COUNT, self.frequencies)
        if space is None or not candidates:
            return []
        labels = [label, *(candidate for candidate, _ in candidates)]
        units_by_label = {}
        residuals_by_label = {}
        for batch in self.source.iter_batches(labels, "Resampling", _MAX_OCCURRENCES):
            for word, usage in batch.items():
                rows = self._find_rows(usage, group)
                shares = self.design.compute_unit_shares(usage)[rows, None].astype(np.float32)
                mean = (shares * usage.vectors[rows]).sum(axis=0) / shares.sum()
                units_by_label[word] = self.design.cell_units[usage.cells[rows]]
                residuals_by_label[word] = np.hstack([shares * (usage.vectors[rows] - mean), shares])
            del batch

        # In a Poisson bootstrap the draws of different units are independent, so only the units in use need any.
        units = np.unique(np.concatenate(list(units_by_label.values())))
        rng = np.random.default_rng(self.config.seed)
        draw_counts = np.array([rng.poisson(1, len(units)).astype(np.uint8) for _ in range(self.config.resamples)])

        def resample_vector(word: str) -> Float32Array:
            sums = draw_counts[:, np.searchsorted(units, units_by_label[word])] @ residuals_by_label[word]
            return np.asarray(space[word] + sums[:, :-1] / sums[:, -1:].clip(1e-9))

        with limit_blas_threads(1):
            query_vectors = resample_vector(label)
            # Shape (candidate_count, resamples). The norm of the query does not affect the ranks.
            similarities = np.array(
                [
                    (vectors * query_vectors).sum(axis=1) / np.linalg.norm(vectors, axis=1).clip(1e-9)
                    for vectors in map(resample_vector, labels[1:])
                ]
            )
        ranks = np.argsort(np.argsort(-similarities, axis=0, kind="stable"), axis=0)
        stabilities = (ranks[:k] < k).mean(axis=1).tolist()
        return [
            Neighbor(neighbor, cosine, stability)
            for (neighbor, cosine), stability in zip(candidates[:k], stabilities, strict=True)
        ]

    def _find_rows(self, usage: UsageVectors, group: int) -> slice:
        """Return the rows of `usage` whose cells belong to `group`."""
        return slice(*usage.cells.searchsorted(self.design.cell_groups.searchsorted([group, group + 1])))
