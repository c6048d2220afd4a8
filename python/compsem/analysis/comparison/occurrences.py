"""Samples of the occurrences of words and targets, each taken in one pass over the token stream."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.stream import GroupedStream
from compsem.analysis.targets import (
    NO_CONTEXT,
    Matches,
    Target,
    TokenArray,
    find_matches,
    get_context_ids,
    resolve_targets,
)
from compsem.corpus.tokenizer import WORD_ID_MASK
from compsem.corpus.vocab import UNKNOWN_ID, Vocab
from compsem.numerics.arrays import Float64Array, IndexArray
from compsem.runtime.execution import ExecutionContext

_MATCH_BATCH_SIZE = 1 << 20


class Occurrences(NamedTuple):
    """Occurrences of one word, in stream order.

    Attributes:
        documents: The document of each occurrence, of shape `(occurrence_count,)`.
        contexts: The vocabulary indices of the words around it, of shape `(occurrence_count, 2 * window)`. Any other
            word, and a position outside the document, has the index `len(vocab)`.
    """

    documents: NDArray[np.uint32]
    contexts: NDArray[np.uint32]


class MatchBatch(NamedTuple):
    """The matches of one target in a part of the stream.

    Attributes:
        target_index: The index of the target.
        tokens: The part, with a margin on each side.
        matches: Positions in `tokens`.
        documents: The document of each match.
    """

    target_index: int
    tokens: TokenArray
    matches: Matches
    documents: IndexArray


class _Scan(NamedTuple):
    """The settings of `_core.sample_occurrences`, which reads the fields by name."""

    tokens: _core.TokenStream
    document_offsets: IndexArray
    document_groups: IndexArray
    context_rows: NDArray[np.uint32]
    padding_row: int
    window: int
    seed: int


class OccurrenceSampler:
    """Finds words and targets in the stream. A sample depends only on the word, its size limit and the seed.

    Args:
        stream: The tokens of all groups.
        vocab: The context words.
        queries: The target words, phrases and patterns.
        window: The number of context words on each side.
        seed: The random seed.
        threads: The number of threads.

    Attributes:
        target_labels: The distinct labels of `queries`.
        frequencies: The frequency of each word and target in each group.
        window: The window, shortened to the longest document.
    """

    def __init__(
        self, stream: GroupedStream, vocab: Vocab, queries: Sequence[str], window: int, seed: int, threads: int
    ) -> None:
        self.stream = stream
        self.window = min(window, int(stream.document_lengths.max()))
        self._threads = threads
        context_rows = vocab.find_indices(stream.lexicon)
        context_rows[context_rows == UNKNOWN_ID] = len(vocab)
        offsets = np.concatenate([[0], np.cumsum(stream.document_lengths)])
        self._scan = _Scan(
            stream.tokens.stream, offsets, stream.document_groups, context_rows, len(vocab), self.window, seed
        )

        self.target_labels: list[str] = []
        self._targets: dict[str, Target] = {}  # without the plain words, which the core finds
        for target in resolve_targets(queries, stream.lexicon, vocab.tokenizer):
            is_plain_word = vocab.lexicon.get_id(target.label) is not None and _has_one_form(target)
            if target.label not in self.target_labels:
                self.target_labels.append(target.label)
            if not is_plain_word:
                self._targets[target.label] = target
        target_frequencies = dict(zip(self._targets, self._count_targets(), strict=True))
        target_forms = {label: self._find_forms(target, vocab) for label, target in self._targets.items()}
        self.frequencies = FrequencyTable(
            vocab, self._count_words(), target_frequencies, target_forms, stream.group_token_counts
        )

    def sample_occurrences(self, labels: Sequence[str], max_count: int) -> list[Occurrences]:
        """Sample about `max_count` occurrences in each group, or all if there are fewer, for each of `labels`."""
        words = [label for label in labels if label not in self._targets]
        targets = [label for label in labels if label in self._targets]
        samples = dict(zip(words, self._sample_words(words, max_count), strict=True))
        samples |= dict(zip(targets, self._sample_targets(targets, max_count), strict=True))
        return [samples[label] for label in labels]

    def sample_positions(self, keep_probabilities: Float64Array) -> Occurrences:
        """Sample the positions of any word, with one of `keep_probabilities` for each group."""
        slots = np.zeros(len(self.stream.lexicon), np.uint32)
        return self._scan_slots(slots, keep_probabilities[None], self.frequencies.token_counts[None])[0]

    def iter_matches(self, labels: Sequence[str], max_count: int, window: int) -> Iterator[MatchBatch]:
        """Sample like `sample_occurrences`, but yield the matches with `window` tokens around them."""
        words = [label for label in labels if label not in self._targets]
        word_ids = (np.array([self.stream.lexicon.get_id(word)]) for word in words)
        targets = {word: Target(word, ((word_id,),)) for word, word_id in zip(words, word_ids, strict=True)}
        targets |= self._targets
        keep_probabilities = max_count / self._stack_frequencies(labels).clip(max_count)
        generators = [np.random.default_rng([self._scan.seed, *label.encode()]) for label in labels]
        for batch in self._find_matches([targets[label] for label in labels], window):
            probabilities = keep_probabilities[batch.target_index, self.stream.document_groups[batch.documents]]
            is_sampled = generators[batch.target_index].random(len(probabilities)) < probabilities
            yield batch._replace(matches=batch.matches.select(is_sampled), documents=batch.documents[is_sampled])

    def spell_first_match(self, label: str, document: int) -> list[str]:
        """Return the words of the first occurrence of `label` in `document`, which must contain it."""
        if label not in self._targets:
            return [label]
        start, stop = self._scan.document_offsets[document : document + 2].tolist()
        batch = next(
            batch for batch in self._find_matches([self._targets[label]], 0, start, stop) if len(batch.documents)
        )
        word_ids = batch.tokens[batch.matches.starts[0] : batch.matches.stops[0]] & WORD_ID_MASK
        return list(map(self.stream.lexicon.get_word, word_ids.tolist()))

    def _stack_frequencies(self, labels: Sequence[str]) -> IndexArray:
        frequencies = np.array([self.frequencies.get_frequencies(label) for label in labels], np.int64)
        return frequencies.reshape(len(labels), len(self.stream.corpora))

    def _find_forms(self, target: Target, vocab: Vocab) -> list[str]:
        word_ids = [word_id for pattern in target.token_patterns for word_ids in pattern for word_id in word_ids]
        return [vocab[row] for row in np.unique(self._scan.context_rows[word_ids]).tolist() if row < len(vocab)]

    def _count_words(self) -> IndexArray:
        row_count = self._scan.padding_row
        frequencies = np.zeros((len(self.stream.corpora), row_count + 1), np.int64)
        for group, (start, stop) in enumerate(self.stream.group_ranges):
            for batch in self.stream.tokens.iter_batches(start, stop):
                rows = self._scan.context_rows.take(batch & WORD_ID_MASK)
                frequencies[group] += np.bincount(rows, minlength=row_count + 1)
        return np.ascontiguousarray(frequencies[:, :row_count].T)

    def _count_targets(self) -> IndexArray:
        group_count = len(self.stream.corpora)
        frequencies = np.zeros((len(self._targets), group_count), np.int64)
        for batch in self._find_matches(list(self._targets.values()), 0):
            groups = self.stream.document_groups[batch.documents]
            frequencies[batch.target_index] += np.bincount(groups, minlength=group_count)
        return frequencies

    def _find_matches(
        self, targets: Sequence[Target], window: int, first: int = 0, last: int | None = None
    ) -> Iterator[MatchBatch]:
        """Yield the matches that start from the position `first` up to `last`, or the end of the stream."""
        last = len(self.stream.tokens) if last is None else last
        pattern_lengths = [len(pattern) for target in targets for pattern in target.token_patterns]
        if not pattern_lengths:
            return
        margin = window + max(pattern_lengths)
        for start in range(first, last, _MATCH_BATCH_SIZE):
            padded_start = max(start - margin, 0)
            stop = min(start + _MATCH_BATCH_SIZE, last)
            tokens = self.stream.tokens.read_range(padded_start, stop + margin)
            for target_index, matches in enumerate(find_matches(targets, tokens, len(self.stream.lexicon))):
                positions = padded_start + matches.starts
                is_inside = (positions >= start) & (positions < stop)
                documents = np.searchsorted(self._scan.document_offsets, positions[is_inside], "right") - 1
                yield MatchBatch(target_index, tokens, matches.select(is_inside), documents)

    def _sample_words(self, words: Sequence[str], max_count: int) -> list[Occurrences]:
        if not words:
            return []
        slots = np.full(len(self.stream.lexicon), UNKNOWN_ID, np.uint32)
        slots[np.array([self.stream.lexicon.get_id(word) for word in words])] = np.arange(len(words))
        frequencies = self._stack_frequencies(words)
        return self._scan_slots(slots, max_count / frequencies.clip(max_count), frequencies)

    def _scan_slots(
        self, slots: NDArray[np.uint32], keep_probabilities: Float64Array, frequencies: IndexArray
    ) -> list[Occurrences]:
        expected_counts = (keep_probabilities * frequencies).sum(axis=1)
        capacities = np.minimum(expected_counts + 5 * np.sqrt(expected_counts), frequencies.sum(axis=1))
        samples = _core.sample_occurrences(
            ExecutionContext(self._threads), self._scan, slots, keep_probabilities, capacities.astype(int).tolist()
        )
        return [Occurrences(documents, contexts.reshape(-1, 2 * self.window)) for documents, contexts in samples]

    def _sample_targets(self, labels: Sequence[str], max_count: int) -> list[Occurrences]:
        document_batches = [[np.empty(0, np.uint32)] for _ in labels]
        context_batches = [[np.empty((0, 2 * self.window), np.uint32)] for _ in labels]
        for batch in self.iter_matches(labels, max_count, self.window):
            context_ids = get_context_ids(batch.tokens, batch.matches, self.window)
            contexts = self._scan.context_rows[context_ids]
            contexts[context_ids == NO_CONTEXT] = self._scan.padding_row
            document_batches[batch.target_index].append(batch.documents.astype(np.uint32))
            context_batches[batch.target_index].append(contexts)
        return list(map(Occurrences, map(np.concatenate, document_batches), map(np.concatenate, context_batches)))


def _has_one_form(target: Target) -> bool:
    """Return whether `target` matches exactly one word of the lexicon."""
    return [list(map(len, pattern)) for pattern in target.token_patterns] == [[1]]
