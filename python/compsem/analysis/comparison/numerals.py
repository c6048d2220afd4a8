"""Numerals, whose contexts change with dates and numbering schemes and not with their meaning."""

import re

# "one", "first" and "second" are absent, since they are mostly not used as numbers.
_NUMBER_WORDS = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|"
    "eleventh|twelfth|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?|"
    "(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth|ies)(?:-[a-z]+)?|hundred(?:th)?|thousand(?:th)?"
)
_DIGITS = re.compile(r"[-+(.$€£]?\d[-–\d.,:/%'’)]*(?:s|st|nd|rd|th|er|e)?")
_SPELLED = re.compile(rf"{_NUMBER_WORDS}|(?=[xvi]{{2}})x{{0,3}}(?:ix|iv|v?i{{0,3}})", re.IGNORECASE)


def is_number(word: str) -> bool:
    """Return whether `word` is written in digits, as `1990s`, `3.5` and `21st` are and `g7` is not."""
    return _DIGITS.fullmatch(word) is not None


def is_numeral(word: str) -> bool:
    """Return whether `word` is a number in digits, an English number word, or a Roman numeral up to 39."""
    return is_number(word) or _SPELLED.fullmatch(word) is not None
