"""The languages that have a built-in stop list."""

import re

from compsem import _core
from compsem.errors import UsageError

# ISO 639-1 codes, by English name.
LANGUAGE_CODES = {
    "afrikaans": "af", "albanian": "sq", "arabic": "ar", "armenian": "hy", "azerbaijani": "az", "basque": "eu",
    "belarusian": "be", "bengali": "bn", "breton": "br", "bulgarian": "bg", "catalan": "ca", "chinese": "zh",
    "croatian": "hr", "czech": "cs", "danish": "da", "dutch": "nl", "english": "en", "esperanto": "eo",
    "estonian": "et", "finnish": "fi", "french": "fr", "galician": "gl", "german": "de", "greek": "el",
    "gujarati": "gu", "hausa": "ha", "hebrew": "he", "hindi": "hi", "hungarian": "hu", "indonesian": "id",
    "irish": "ga", "italian": "it", "japanese": "ja", "kazakh": "kk", "korean": "ko", "kurdish": "ku",
    "latin": "la", "latvian": "lv", "lithuanian": "lt", "malay": "ms", "marathi": "mr", "nepali": "ne",
    "norwegian": "no", "persian": "fa", "polish": "pl", "portuguese": "pt", "romanian": "ro", "russian": "ru",
    "slovak": "sk", "slovenian": "sl", "somali": "so", "sotho": "st", "spanish": "es", "swahili": "sw",
    "swedish": "sv", "tagalog": "tl", "tajik": "tg", "tamil": "ta", "thai": "th", "turkish": "tr",
    "ukrainian": "uk", "urdu": "ur", "uzbek": "uz", "vietnamese": "vi", "yoruba": "yo", "zulu": "zu",
}  # fmt: skip
_LANGUAGE_TAG = re.compile(r"([a-z]{2})(?:[-_][a-z0-9]+)*")


def find_language_code(language: str) -> str | None:
    """Return the code for an English name, a code or a tag such as `fr-CA`, or `None` if the language is unknown."""
    name = language.strip().lower()
    tag = _LANGUAGE_TAG.fullmatch(name)
    if tag and tag[1] in LANGUAGE_CODES.values():
        return tag[1]
    return LANGUAGE_CODES.get(name)


def check_language(language: object) -> str:
    """Return the code of `language`, or raise `UsageError` if it is unknown."""
    code = find_language_code(language) if isinstance(language, str) else None
    if code is None:
        raise UsageError(
            f"language must be one of {', '.join(sorted(LANGUAGE_CODES.values()))}, not {language!r:.60}. "
            "Omit it for any other language: the general rules then apply."
        )
    return code


def get_stop_words(language: str) -> list[str]:
    """Get a built-in stop list, to inspect or extend it. It is NLTK's if NLTK has one, and otherwise Stopwords ISO's.

    Args:
        language: An English name such as `"french"`, or an ISO 639-1 code such as `"fr"`.

    Returns:
        The words, in lower case.

    Raises:
        UsageError: If there is no list for `language`.

    Examples:
        >>> "the" in get_stop_words("english")
        True
    """
    return [word.strip() for word in _core.get_stop_list(check_language(language))]
