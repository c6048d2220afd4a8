"""The arguments that list stop words, connectors or phrases."""

from collections.abc import Iterable
from typing import Protocol

from compsem.corpus.languages import find_language_code, get_stop_words
from compsem.errors import UsageError


class HasPhrase(Protocol):
    """A row that names a phrase, such as a `Collocation`."""

    @property
    def phrase(self) -> str:
        """The words, separated by spaces."""


type PhraseList = Iterable[str | HasPhrase]


def add_capitalized_forms(words: Iterable[str]) -> list[str]:
    """Return each of `words` as it is, capitalized and in capitals."""
    return [form for word in words for form in (word, word.capitalize(), word.upper())]


def expand_built_in_list(name: str, words: Iterable[str] | str, lowercase: bool) -> Iterable[str]:
    """Look up the built-in stop list that a string names.

    Args:
        name: The parameter's name, for the error message.
        words: The argument.
        lowercase: Whether the text is lower-cased. If not, a built-in list gains its capitalized forms.

    Returns:
        The list, or `words` itself if it is not a string.

    Raises:
        UsageError: If `words` is a string that names no language.
    """
    if not isinstance(words, str):
        return words
    if find_language_code(words) is None:
        raise UsageError(f'{name} must be a list of words or a language such as "english", not {words!r:.60}.')
    built_in_words = get_stop_words(words)
    return built_in_words if lowercase else add_capitalized_forms(built_in_words)


def check_phrase_entries(phrases: PhraseList) -> list[str]:
    """Return the text of each of `phrases`, or raise `UsageError` unless they are strings or collocations."""
    if isinstance(phrases, Iterable) and not isinstance(phrases, str) and not hasattr(phrases, "columns"):
        entries = [getattr(phrase, "phrase", phrase) for phrase in phrases]
        texts = [entry for entry in entries if isinstance(entry, str)]
        if len(texts) == len(entries):
            return texts
    raise UsageError(
        f'phrases must be a list such as ["human rights"], or the result of find_collocations, not {phrases!r:.60}.'
    )
