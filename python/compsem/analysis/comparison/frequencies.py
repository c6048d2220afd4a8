"""How often each word occurs in each group."""

from dataclasses import dataclass

import numpy as np

from compsem.analysis.targets import split_query
from compsem.corpus.vocab import Vocab
from compsem.numerics.arrays import Float64Array, IndexArray


@dataclass(frozen=True)
class FrequencyTable:
    """The frequencies of the vocabulary and of the targets. Either is identified by its label.

    Attributes:
        vocab: The most frequent words of the corpus.
        word_frequencies: Their frequencies, of shape `(len(vocab), group_count)`.
        target_frequencies: The frequencies of each target that is not simply a word of `vocab`.
        target_forms: The words of `vocab` that are part of each of those targets.
        token_counts: The number of tokens in each group.
    """

    vocab: Vocab
    word_frequencies: IndexArray
    target_frequencies: dict[str, IndexArray]
    target_forms: dict[str, list[str]]
    token_counts: IndexArray

    def find_label(self, query: str) -> str:
        """Return the label of the target or the word that `query` spells.

        Raises:
            UnknownWordError: If it is neither a target nor in the vocabulary.
        """
        if self.target_frequencies:
            label = " ".join(split_query(query, self.vocab.tokenizer))
            if label in self.target_frequencies:
                return label
        return self.vocab[self.vocab.index(query)]

    def get_frequencies(self, label: str) -> IndexArray:
        """Return the number of occurrences in each group."""
        if label in self.target_frequencies:
            return self.target_frequencies[label]
        return np.asarray(self.word_frequencies[self.vocab.index(label)])

    def compute_per_million(self, label: str) -> Float64Array:
        """Return the occurrences per million tokens of each group."""
        return np.asarray(1e6 * self.get_frequencies(label) / self.token_counts)
