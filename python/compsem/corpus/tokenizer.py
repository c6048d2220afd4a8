"""Tokenizer settings, and tokenization of single texts."""

import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.languages import check_language
from compsem.corpus.word_lists import PhraseList, check_phrase_entries, expand_built_in_list
from compsem.errors import UsageError
from compsem.runtime.execution import ExecutionContext
from compsem.runtime.validation import check_choice, check_integer

WORD_ID_MASK = np.uint32(2**31 - 1)  # the highest bit of a token marks the start of a document
UNLIMITED_TOKENS = 2**62
TEXT_SPLITS = ("words", "whitespace")
PRETOKENIZED_SPLITS = ("given", "parsed")
LEGACY_TOKEN_RULES = 1
CURRENT_TOKEN_RULES = 2
PHRASE_SEPARATOR = "_"


def check_word_list(name: str, words: Iterable[str]) -> list[str]:
    """Validate a collection of words. A single string is rejected, since it would pass for a list of letters.

    Args:
        name: The parameter's name, for the error message.
        words: The argument.

    Returns:
        The words as a list.

    Raises:
        UsageError: If `words` is not a collection of strings.
    """
    if isinstance(words, Iterable) and not isinstance(words, str):
        word_list = list(words)
        if all(isinstance(word, str) for word in word_list):
            return word_list
    raise UsageError(f"{name} must be a list of words, not {words!r:.60}.")


@dataclass(frozen=True, init=False, repr=False)
class Tokenizer:
    """The settings that turn text into words. Counts and spaces save theirs, and pass queries through it.

    Args:
        lowercase: Whether to lower-case the words.
        split: `"words"` for Unicode word boundaries without punctuation, `"whitespace"`, `"given"` for text that
            came as lists of tokens, or `"parsed"` for a parser's tokens.
        stop_words: Words to drop, or the language of a built-in list, such as `"english"`. They are normalized like
            the text. An entry of several tokens is dropped where they are adjacent.
        phrases: Sequences of words to join into single tokens, such as `human_rights`: strings, or the result of
            `find_collocations`. The leftmost, then the longest match is joined, before anything is dropped.
        numbers: `"keep"` tokens that have digits and no letter, `"drop"` them like stop words, or `"mask"` them as `0`.
        hyphens: `"split"` hyphenated words, or `"keep"` them whole.
        language: A code such as `"fr"` or `"tr"`, for that language's elision and casing.
        token_rules: 2, or 1 for the tokens of compsem 0.3.0.

    Raises:
        UsageError: If an option is invalid, or a phrase has no word.

    Examples:
        >>> Tokenizer(stop_words="english", phrases=["bill of rights"])("The Bill of Rights, too")
        ['bill_of_rights']
    """

    lowercase: bool
    split: str
    stop_words: frozenset[str]  # every token to drop, including those of dropped numbers and of several words
    phrases: frozenset[str]  # the normalized words of each, separated by spaces
    numbers: str
    hyphens: str
    language: str | None
    token_rules: int

    def __init__(
        self,
        lowercase: bool = True,
        split: str = "words",
        stop_words: Iterable[str] | str = (),
        *,
        phrases: PhraseList = (),
        numbers: str = "keep",
        hyphens: str = "split",
        language: str | None = None,
        token_rules: int = CURRENT_TOKEN_RULES,
    ) -> None:
        vars(self).update(
            split=check_choice("split", split, TEXT_SPLITS + PRETOKENIZED_SPLITS),
            lowercase=bool(lowercase) and split != "given",
            stop_words=frozenset(),
            phrases=frozenset(),
            numbers=check_choice("numbers", numbers, ("keep", "drop", "mask")),
            hyphens=check_choice("hyphens", hyphens, ("split", "keep")),
            language=None if language is None else check_language(language),
            token_rules=check_integer("token_rules", token_rules, LEGACY_TOKEN_RULES, CURRENT_TOKEN_RULES),
        )
        if token_rules == LEGACY_TOKEN_RULES and (hyphens != "split" or language is not None):
            raise UsageError("token_rules=1 gives the tokens of compsem 0.3.0, which has neither hyphens nor language.")
        stop_entries = check_word_list("stop_words", expand_built_in_list("stop_words", stop_words, self.lowercase))
        vars(self).update(
            stop_words=self._apply_number_policy(self._normalize_stop_words(stop_entries)),
            phrases=self._normalize_phrases(phrases),
        )

    def __repr__(self) -> str:
        settings = self.to_json()
        for name in ("stop_words", "phrases"):
            settings[name] = f"<{len(settings[name]):,}>"
        return f"Tokenizer({', '.join(f'{name}={value}' for name, value in settings.items())})"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # Tokenizing

    @property
    def is_pretokenized(self) -> bool:
        """Whether the corpus came as tokens, and so has no running text."""
        return self.split in PRETOKENIZED_SPLITS

    @property
    def stop_phrases(self) -> frozenset[str]:
        """The stop words of several tokens. Each is joined into one token, which keeps its spaces."""
        if self.token_rules == LEGACY_TOKEN_RULES:
            return frozenset()
        return frozenset(word for word in self.stop_words if " " in word)

    @cached_property
    def substitutions(self) -> _core.SubstitutionTable | None:
        """The core's table of phrases and numbers, which the encoder reads, or `None` if it would be empty."""
        stop_phrases = self.stop_phrases
        if not self.phrases and not stop_phrases and self.numbers == "keep":
            return None
        tokens = [phrase.replace(" ", PHRASE_SEPARATOR) for phrase in self.phrases]
        return _core.SubstitutionTable([*self.phrases, *stop_phrases], [*tokens, *stop_phrases], self.numbers != "keep")

    def __call__(self, text: str) -> list[str]:
        """Return the words of `text` without the stop words, or raise `UsageError` if it is not a string."""
        if not isinstance(text, str):
            raise UsageError(f"The text must be a string, not {type(text).__name__}.")
        tokens, _ = self.substitute(self.split_words(text))
        if not self.stop_words:
            return tokens
        return [token for token in tokens if token not in self.stop_words]

    def split_words(self, text: str) -> list[str]:
        """Return the normalized words of `text`, before any is joined, masked or dropped."""
        if self.split == "given":
            return text.split()
        if self.split == "parsed":
            return [token for word in text.split() for token in _core.tokenize(word, self)]
        return _core.tokenize(text, self)

    def split_texts(self, texts: Iterable[str]) -> tuple[list[str], list[int]]:
        """Return the concatenated `split_words` of many short texts, and the number of words in each text."""
        distinct_words, word_ids, lengths = self._without_substitutions().encode(texts)
        return list(map(distinct_words.__getitem__, word_ids.tolist())), lengths

    def substitute(self, words: list[str]) -> tuple[list[str], Sequence[int]]:
        """Join the phrases and mask the numbers in `words`. Return the tokens, and the index at which each starts."""
        if self.substitutions is None:
            return words, range(len(words))
        return self.substitutions.apply(words)

    def normalize(self, word: str) -> str:
        """Spell a word or a listed phrase as it would be counted.

        Args:
            word: The word or phrase as typed.

        Returns:
            Its token, or `word` itself if it would not be exactly one token.
        """
        if self.substitutions is not None:
            tokens, _ = self.substitute(self.split_words(word))
            if len(tokens) == 1:
                return tokens[0]
        return self._normalize_word(word)

    def encode(self, texts: Iterable[str]) -> tuple[list[str], NDArray[np.uint32], list[int]]:
        """Convert texts to word indices, including those of stop words.

        Args:
            texts: The texts.

        Returns:
            The distinct words, each token's index among them with shape `(token_count,)`, and each text's length.
        """
        encoder = _core.Encoder(self, 1, max_tokens=UNLIMITED_TOKENS, record_lengths=True)
        encoder.encode_texts(ExecutionContext(1), texts)
        words, tokens, lengths = encoder.drain_tokens(0)
        return words, tokens & WORD_ID_MASK, lengths

    # Derived tokenizers

    def with_split(self, split: str) -> Self:
        """Return this tokenizer for text that is split in another way."""
        return self._replace(split=split, lowercase=self.lowercase and split != "given")

    def with_phrases(self, phrases: PhraseList) -> Self:
        """Return a tokenizer that also joins `phrases`."""
        return self._replace(phrases=self.phrases | self._normalize_phrases(phrases))

    def without_phrases(self) -> Self:
        """Return a tokenizer that joins no listed phrase."""
        return self._replace(phrases=frozenset())

    def without_stop_words(self) -> Self:
        """Return a tokenizer that keeps the stop words of one token. The encoder's output is the same."""
        return self._replace(stop_words=self._apply_number_policy(self.stop_phrases))

    def _without_substitutions(self) -> Self:
        return self._replace(stop_words=frozenset(), phrases=frozenset(), numbers="keep")

    def _replace(self, **changes: object) -> Self:
        """Copy the tokenizer with other field values, which are not normalized."""
        tokenizer = copy.copy(self)
        vars(tokenizer).update(changes)
        return tokenizer

    # Serialization

    def to_json(self) -> dict[str, Any]:
        """Return the constructor's arguments as a dictionary that JSON can represent."""
        stop_words = self.stop_words - {_core.NUMBER_TOKEN} if self.numbers == "drop" else self.stop_words
        return self.__getstate__() | {"stop_words": sorted(stop_words), "phrases": sorted(self.phrases)}

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        """Restore the result of `to_json`. Settings from compsem 0.3.0 get the options that give its tokens."""
        options = {"token_rules": LEGACY_TOKEN_RULES, **settings}
        stop_words = frozenset(check_word_list("stop_words", options.pop("stop_words", ())))
        phrases = frozenset(check_word_list("phrases", options.pop("phrases", ())))
        tokenizer = cls(**options)
        return tokenizer._replace(stop_words=tokenizer._apply_number_policy(stop_words), phrases=phrases)

    # Normalization of the options

    def _normalize_word(self, word: str) -> str:
        if self.split == "given":
            return word
        tokens = _core.tokenize(word, self)
        return tokens[0] if len(tokens) == 1 else word

    def normalize_entries(self, entries: Sequence[str]) -> list[str]:
        """Return the words of each entry, separated by spaces, before any is joined, masked or dropped."""
        if not entries:
            return []
        plain_tokenizer = self._without_substitutions()
        if self.is_pretokenized:
            return [" ".join(plain_tokenizer.split_words(entry)) for entry in entries]
        words, token_ids, lengths = plain_tokenizer.encode(entries)
        tokens = map(words.__getitem__, token_ids.tolist())
        return [" ".join(itertools.islice(tokens, length)) for length in lengths]

    def _normalize_stop_words(self, entries: Sequence[str]) -> frozenset[str]:
        if self.token_rules == LEGACY_TOKEN_RULES:
            return frozenset(map(self._without_substitutions()._normalize_word, entries))
        return frozenset(self.normalize_entries(entries)) - {""}

    def _apply_number_policy(self, stop_words: frozenset[str]) -> frozenset[str]:
        if self.numbers == "keep":
            return stop_words
        return stop_words | {_core.NUMBER_TOKEN} if self.numbers == "drop" else stop_words - {_core.NUMBER_TOKEN}

    def _normalize_phrases(self, phrases: PhraseList) -> frozenset[str]:
        entries = check_phrase_entries(phrases)
        normalized = self.normalize_entries(entries)
        if "" in normalized:
            raise UsageError(f"The phrase {entries[normalized.index('')]!r:.60} has no word. Remove it from phrases.")
        # A phrase may be spelled as its token. Any other single word needs no joining.
        joined = [phrase.replace(PHRASE_SEPARATOR, " ") for phrase in normalized if " " not in phrase]
        return frozenset(phrase for phrase in normalized + self.normalize_entries(joined) if " " in phrase)


def tokenize(
    text: str,
    *,
    lowercase: bool = True,
    split: str = "words",
    stop_words: Iterable[str] | str = (),
    phrases: PhraseList = (),
    numbers: str = "keep",
    hyphens: str = "split",
    language: str | None = None,
    token_rules: int = CURRENT_TOKEN_RULES,
) -> list[str]:
    """Split a text into words, as a corpus with the same options would. For many texts, call one `Tokenizer`.

    Args:
        text: The text.
        lowercase: Whether to lower-case the words.
        split: `"words"` for Unicode word boundaries without punctuation, or `"whitespace"`.
        stop_words: Words to drop, or the language of a built-in list.
        phrases: Sequences of words to join into single tokens.
        numbers: `"keep"`, `"drop"`, or `"mask"` as `0`.
        hyphens: `"split"` hyphenated words, or `"keep"` them whole.
        language: A code such as `"fr"`, for that language's elision and casing.
        token_rules: 2, or 1 for the tokens of compsem 0.3.0.

    Returns:
        The words in order.

    Raises:
        UsageError: If `text` is not a string, or an option is invalid.
        DataError: If `text` contains a lone surrogate.

    Examples:
        >>> tokenize("Don’t panic! #towelday https://example.org/42")
        ["don't", 'panic', '#towelday']
        >>> tokenize("L'orage d'été", language="fr")
        ['l', 'orage', 'd', 'été']
    """
    tokenizer = Tokenizer(
        lowercase,
        split,
        stop_words,
        phrases=phrases,
        numbers=numbers,
        hyphens=hyphens,
        language=language,
        token_rules=token_rules,
    )
    return tokenizer(text)
