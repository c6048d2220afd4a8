"""Tokenization of raw text by the conventions of a treebank."""

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_LETTER = r"[\w\u0300-\u036f\u0900-\u0963]"
_TOKEN_PATTERN = re.compile(
    rf"(?:[^\W\d]\.){{2,}}|\d+(?:[.,:/]\d+)+|{_LETTER}+(?:['&/-]{_LETTER}+)*|\.{{2,}}|-{{2,}}|``|''|\S"
)
_NEGATION_STEMS = "do|does|did|is|are|was|were|has|have|had|could|would|should|must|need|ai|ca|wo"
_CLITIC_PATTERN = re.compile(rf"(.+)(n't)|(.+)('(?:s|m|d|re|ve|ll))|({_NEGATION_STEMS})(nt)|(can)(not)", re.IGNORECASE)
_TO_ASCII = str.maketrans({"‘": "'", "’": "'", "´": "'", "“": '"', "”": '"', "—": " -- ", "–": " -- ", "…": "..."})
_QUOTE_LOOKBEHIND = 9  # A quote is a closing one if a word character is among this many characters before it.


@dataclass(frozen=True)
class TreebankTokenizer:
    """The conventions that differ among treebanks. The defaults are those of the Penn Treebank.

    Attributes:
        clitics: Whether "don't" is split into "do" and "n't".
        hyphens: Whether a hyphen is a token.
        paired_quotes: Whether a double quote becomes two backticks or two apostrophes.
        whole: Lowercase words such as "mr." that are never split.
    """

    clitics: bool = True
    hyphens: bool = False
    paired_quotes: bool = True
    whole: tuple[str, ...] = ()

    @classmethod
    def from_words(cls, words: Iterable[str]) -> "TreebankTokenizer":
        """Infer the conventions from all the tokens of a treebank."""
        counts = Counter(word.lower().translate(_TO_ASCII) for word in words)
        attached_count = sum(count for word, count in counts.items() if len(word) > 3 and word.endswith(("n't", "'s")))
        hyphenated_count = sum(count for word, count in counts.items() if re.search(r"\w-\w", word))
        tokenizer = cls(
            clitics=counts["n't"] + counts["'s"] >= attached_count,
            hyphens=counts["-"] > hyphenated_count,
            paired_quotes=counts["``"] >= counts['"'],
        )
        exceptions = []
        for word, count in counts.items():
            # One "no." among a thousand "no" is an error of the treebank's tokenizer.
            stripped = word.strip(".'")
            if stripped != word and count <= counts[stripped]:
                continue
            if len(word.split()) == 1 and len(tokenizer.tokenize(word)) > 1:
                exceptions.append(word)
        return dataclasses.replace(tokenizer, whole=tuple(sorted(exceptions)))

    @cached_property
    def _exceptions(self) -> frozenset[str]:
        return frozenset(self.whole)

    def tokenize(self, text: str) -> list[str]:
        """Split raw text into tokens."""
        tokens: list[str] = []
        for chunk in unicodedata.normalize("NFC", text).translate(_TO_ASCII).split():
            tokens += self._split_chunk(chunk)
        return tokens

    def _split_chunk(self, chunk: str) -> list[str]:
        if chunk.lower() in self._exceptions:
            return [chunk]
        tokens: list[str] = []
        for match in _TOKEN_PATTERN.finditer(chunk):
            token = match[0]
            if tokens and (tokens[-1] + token).lower() in self._exceptions:
                tokens[-1] += token
            elif token == '"' and self.paired_quotes:
                preceding = chunk[max(match.start() - _QUOTE_LOOKBEHIND, 0) : match.start()]
                tokens.append("''" if re.search(r"\w", preceding) else "``")
            else:
                tokens += self._split_word(token)
        return tokens

    def _split_word(self, word: str) -> list[str]:
        if word.lower() in self._exceptions:
            return [word]
        tokens = re.split(r"(?<=\w)(-)(?=\w)", word) if self.hyphens else [word]
        if self.clitics and (match := _CLITIC_PATTERN.fullmatch(tokens[-1])):
            stem, clitic = filter(None, match.groups())
            tokens[-1:] = [stem, "n't" if clitic.lower() == "nt" else clitic]
        return tokens
