"""Vocabularies, and the selection of one from the words of a corpus."""

import difflib
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from compsem import _core
from compsem.corpus.tokenizer import Tokenizer, check_word_list
from compsem.errors import DataError, UnknownWordError, UsageError
from compsem.numerics.arrays import NamedArrays
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_integer
from compsem.storage.work_directory import compute_digest

logger = logging.getLogger("compsem")

UNKNOWN_ID = 2**32 - 1  # the index of a word that a vocabulary lacks
_UNLIMITED_SIZE = 2**63 - 1
_SUFFIX_RULES = [
    ("ies", "y"),
    ("s", ""),
    ("es", ""),
    ("men", "man"),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
]
_MIN_STEM_LENGTH = 3
_MAX_SUGGESTIONS = 5


def build_lexicon(words: Iterable[str], frequencies: ArrayLike | None = None) -> _core.Lexicon:
    """Build the core's table of words.

    Args:
        words: Distinct words, in order.
        frequencies: Their counts, of shape `(len(words),)`. The default is zeros.

    Returns:
        The lexicon.

    Raises:
        UsageError: If `words` is not a collection of strings.
    """
    word_list = check_word_list("words", words)
    counts = np.zeros(len(word_list), np.int64) if frequencies is None else np.array(frequencies, np.int64)
    return _core.Lexicon(word_list, counts)


def sort_by_count(lexicon: _core.Lexicon) -> _core.Lexicon:
    """Return the words of `lexicon` by descending count, then by spelling."""
    return lexicon.select_frequent(ExecutionContext(1), 0, _UNLIMITED_SIZE, build_lexicon([]))


class Vocab:
    """Words in a fixed order, with their frequencies. A corpus orders them by count, then spelling.

    A lookup tries the word exactly as typed, and then as `tokenizer` would spell it.

    Args:
        words: Distinct words, in order.
        frequencies: Their counts, of shape `(len(words),)`. The default is zeros.
        tokenizer: Normalizes queries. The default lower-cases them and keeps punctuation.

    Raises:
        UsageError: If `words` is not a collection of strings.

    Examples:
        >>> vocab = Vocab(["paris", "new york"], [7, 3])
        >>> vocab.index("New York"), vocab.frequency("Paris"), "rome" in vocab
        (1, 7, False)
    """

    def __init__(
        self,
        words: Iterable[str] | _core.Lexicon,
        frequencies: ArrayLike | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self._lexicon = words if isinstance(words, _core.Lexicon) else build_lexicon(words, frequencies)
        self.tokenizer = tokenizer or Tokenizer(split="whitespace")

    @property
    def lexicon(self) -> _core.Lexicon:
        """The core's table of the words and their counts."""
        return self._lexicon

    @cached_property
    def words(self) -> list[str]:
        """The words in order."""
        return self._lexicon.get_words()

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Read-only counts of shape `(len(self),)`. They are zero where unknown, as in imported vectors."""
        counts = self._lexicon.get_counts()
        counts.flags.writeable = False
        return counts

    def __len__(self) -> int:
        return len(self._lexicon)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.find(word) is not None

    def __getitem__(self, index: int) -> str:
        return self._lexicon.get_word(range(len(self))[index])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocab):
            return NotImplemented
        return all(map(np.array_equal, self.to_arrays("").values(), other.to_arrays("").values()))

    def __repr__(self) -> str:
        return f"<Vocab of {len(self):,} words>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocab.from_arrays, (self.to_arrays(""), "", self.tokenizer)

    def find(self, word: str) -> int | None:
        """Look up a word that may be unknown.

        Args:
            word: A word, or an entry of several words such as `"New York"`.

        Returns:
            Its index, or `None`.

        Raises:
            UsageError: If `word` is not a string.
        """
        if not isinstance(word, str):
            raise UsageError(f"A word must be a string, not {type(word).__name__}.")
        index = self._lexicon.get_id(word)
        if index is None:
            index = self._lexicon.get_id(self.tokenizer.normalize(word))
        if index is None and len(query_words := word.split()) > 1:
            tokens, _ = self.tokenizer.substitute(list(map(self.tokenizer.normalize, query_words)))
            index = self._lexicon.get_id(" ".join(tokens))
        return index

    def index(self, word: str) -> int:
        """Look up a word.

        Args:
            word: The word.

        Returns:
            Its index.

        Raises:
            UnknownWordError: If it is not in the vocabulary. The message suggests near spellings.
        """
        index = self.find(word)
        if index is None:
            raise UnknownWordError(f"{word!r:.80} is not in the vocabulary. {self._suggest_remedy(word)}")
        return index

    def frequency(self, word: str) -> int:
        """Look up how often a word occurred.

        Args:
            word: The word.

        Returns:
            Its count.

        Raises:
            UnknownWordError: If it is not in the vocabulary.
        """
        return int(self.frequencies[self.index(word)])

    def find_stem(self, word: str) -> str | None:
        """Return the entry that is `word` without a regular English suffix, or `None`."""
        for suffix, replacement in _SUFFIX_RULES:
            stem = word.removesuffix(suffix) + replacement
            if word.endswith(suffix) and len(stem) >= _MIN_STEM_LENGTH and stem in self:
                return stem
        return None

    def _suggest_remedy(self, word: str) -> str:
        normalized = self.tokenizer.normalize(word)
        if normalized == _core.NUMBER_TOKEN and self.tokenizer.numbers == "drop":
            return 'Numbers were dropped (numbers="drop").'
        if normalized in self.tokenizer.stop_words:
            return "It was dropped as a stop word."
        tokens = self.tokenizer(word)
        if len(tokens) > 1 and all(token in self for token in tokens):
            return (
                f"It is read as {len(tokens)} words: ask for one of {tokens[:_MAX_SUGGESTIONS]}, "
                "or list it in phrases (--phrases) when reading the corpus."
            )
        if " ".join(self.tokenizer.split_words(word)) in self.tokenizer.phrases:
            return "It is a listed phrase, but too rare: lower min_count."
        if self.tokenizer.split == "parsed":
            if tagged_words := [entry for entry in self.words if entry.startswith(f"{normalized}/")]:
                return f"These words carry tags: ask for one of {tagged_words[:_MAX_SUGGESTIONS]}."
            if stem := self.find_stem(normalized):
                return f"If these words are lemmas, ask for {stem!r}."
        if spellings := self._find_near_spellings(normalized):
            return f"Near spellings: {', '.join(map(repr, spellings))}."
        return "Check the spelling; a rare word needs a lower min_count."

    def _find_near_spellings(self, word: str) -> list[str]:
        # A typo rarely changes both ends of a word, and this test avoids nine comparisons in ten.
        first_letter = word[:1].lower()
        last_letter = word[-1:]
        candidates = [
            entry
            for entry in self.words
            if (entry[:1].lower() == first_letter or entry[-1:] == last_letter) and abs(len(entry) - len(word)) < 3
        ]
        return difflib.get_close_matches(word[:100], candidates, _MAX_SUGGESTIONS, cutoff=0.7)

    def find_indices(self, lexicon: _core.Lexicon, threads: int = 1, *, contexts: bool = False) -> NDArray[np.uint32]:
        """Look up every word of a lexicon, by its exact spelling.

        Args:
            lexicon: The words.
            threads: Number of threads.
            contexts: Whether to look up the lexicon's dependency contexts in place of its words.

        Returns:
            Indices into this vocabulary of shape `(len(lexicon),)`, with `UNKNOWN_ID` for absent words.
            With `contexts`, an absent context has the index `len(self)`.
        """
        return lexicon.map_ids(ExecutionContext(threads), self._lexicon, contexts)

    def to_arrays(self, prefix: str) -> NamedArrays:
        """Return the words and frequencies as three arrays, whose names start with `prefix`."""
        text, ends = self._lexicon.get_word_arrays()
        return {f"{prefix}.text": text, f"{prefix}.ends": ends, f"{prefix}.frequencies": self.frequencies}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], prefix: str, tokenizer: Tokenizer | None = None) -> Self:
        """Return the vocabulary that `to_arrays(prefix)` stored in `arrays`, with `tokenizer` for its queries."""
        lexicon = _core.Lexicon.from_arrays(
            arrays[f"{prefix}.text"], arrays[f"{prefix}.ends"], arrays[f"{prefix}.frequencies"]
        )
        return cls(lexicon, tokenizer=tokenizer)

    def to_saved(self, prefix: str, rows: "Vocab | None" = None) -> tuple[dict[str, Any] | None, NamedArrays]:
        """Serialize the vocabulary for a saved file.

        Args:
            prefix: The start of the arrays' names.
            rows: The row vocabulary of the same matrix, if this is its column vocabulary.

        Returns:
            The tokenizer settings and the arrays. Both are empty if this vocabulary is `rows`.
        """
        if self is rows:
            return None, {}
        return self.tokenizer.to_json(), self.to_arrays(prefix)

    @classmethod
    def from_saved(
        cls, settings: Mapping[str, Any] | None, arrays: NamedArrays, prefix: str, rows: "Vocab | None" = None
    ) -> "Vocab":
        """Restore the result of `to_saved`.

        Args:
            settings: The tokenizer settings.
            arrays: The arrays of the saved file.
            prefix: The start of the vocabulary's array names.
            rows: The row vocabulary of the same matrix, which is returned if `settings` is `None`.

        Returns:
            The vocabulary.
        """
        if settings is None and rows is not None:
            return rows
        return cls.from_arrays(arrays, prefix, Tokenizer.from_json(settings or {}))


@dataclass(frozen=True)
class VocabularyFilter:
    """The rule that selects a vocabulary: a fixed list of words, or the frequent ones.

    Attributes:
        tokenizer: Supplies the stop words, and normalizes the vocabulary's queries.
        min_count: Minimum count of a selected word.
        max_size: Maximum number of words, or `None`.
        fixed: The sorted words to select whatever their counts are, or `None`.
        threads: Number of threads for sorting.
    """

    tokenizer: Tokenizer
    min_count: int
    max_size: int | None
    fixed: tuple[str, ...] | None
    threads: int = 1

    @classmethod
    def from_arguments(
        cls, tokenizer: Tokenizer, min_count: int, max_size: int | None, fixed: Iterable[str] | None
    ) -> Self:
        """Validate a user's options.

        Args:
            tokenizer: The tokenizer of the corpus.
            min_count: Minimum count of a selected word. It is ignored if `fixed` is provided.
            max_size: Maximum number of words, or `None`.
            fixed: The `vocabulary` option, or `None`.

        Returns:
            The filter.

        Raises:
            UsageError: If an option is invalid, or both `max_size` and `fixed` are provided.
        """
        min_count = check_integer("min_count", min_count)
        if max_size is not None:
            max_size = check_integer("max_size", max_size)
        if fixed is None:
            return cls(tokenizer, min_count, max_size, None)
        if max_size is not None:
            raise UsageError(f"max_size={max_size} would cut a fixed vocabulary. Give either vocabulary or max_size.")
        words = check_word_list("vocabulary", fixed)
        is_normalized = isinstance(fixed, Vocab) and fixed.tokenizer == tokenizer
        if not is_normalized:
            words = list(map(tokenizer.normalize, words))
        return cls(tokenizer, 1, None, tuple(sorted(set(words) - tokenizer.stop_words)))

    def to_json(self) -> dict[str, Any]:
        """Return the settings that a result records. A fixed vocabulary is represented by its digest."""
        digest = None if self.fixed is None else compute_digest(self.fixed)
        return {"min_count": self.min_count, "max_size": self.max_size, "vocabulary": digest}

    def apply(self, lexicon: _core.Lexicon, noun: str = "word") -> Vocab:
        """Select the vocabulary.

        Args:
            lexicon: All words of the corpus, with their counts.
            noun: What error messages call an entry.

        Returns:
            The selected words by descending count, then by spelling.

        Raises:
            DataError: If no selected word occurs in the corpus.
        """
        if self.fixed is not None:
            return self._apply_fixed(build_lexicon(self.fixed).with_counts_from(lexicon))
        stop_words = build_lexicon(self.tokenizer.stop_words)
        max_size = self.max_size or _UNLIMITED_SIZE
        selected = lexicon.select_frequent(ExecutionContext(self.threads), self.min_count, max_size, stop_words)
        if len(selected) > 0:
            return Vocab(selected, tokenizer=self.tokenizer)
        most_frequent = lexicon.select_frequent(ExecutionContext(1), 0, 1, stop_words)
        if len(most_frequent) == 0:
            raise DataError("Every word in the corpus is a stop word. Shorten stop_words.")
        raise DataError(
            f"No {noun} occurs {self.min_count} times: the highest count is {most_frequent.get_counts()[0]}. "
            "Lower min_count (--min-count), or give more text."
        )

    def drops_any(self, lexicon: _core.Lexicon, vocab: Vocab) -> bool:
        """Return whether `vocab` lacks a word of `lexicon` that is not a stop word."""
        stop_word_count = sum(lexicon.get_id(word) is not None for word in self.tokenizer.stop_words)
        return int(np.count_nonzero(vocab.frequencies)) + stop_word_count < len(lexicon)

    def _apply_fixed(self, lexicon: _core.Lexicon) -> Vocab:
        vocab = Vocab(sort_by_count(lexicon), tokenizer=self.tokenizer)
        unseen_count = len(vocab) - int(np.count_nonzero(vocab.frequencies))
        if unseen_count == len(vocab):
            raise DataError("No word of the fixed vocabulary occurs in the corpus. List one word on each line.")
        if unseen_count:
            logger.warning("%d words of the fixed vocabulary never occur, such as %r.", unseen_count, vocab[-1])
        return vocab
