"""Slow reference implementations of the optimized code."""

import html
import itertools
import math
import unicodedata
from collections import Counter
from fractions import Fraction

import numpy as np
import regex

# UAX #29 as a pattern. It covers alphabets, digits and ideographs, and leaves out Hebrew and katakana.
_MARKS = r"[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]*"
_LETTER = rf"\p{{WB=ALetter}}{_MARKS}"
_DIGIT = rf"\p{{WB=Numeric}}{_MARKS}"
_LETTER_JOIN = rf"[\p{{WB=MidLetter}}\p{{WB=MidNumLet}}']{_MARKS}(?={_LETTER})"
_DIGIT_JOIN = rf"[\p{{WB=MidNum}}\p{{WB=MidNumLet}}']{_MARKS}(?={_DIGIT})"
_WORD = regex.compile(rf"(?:{_LETTER}(?:{_LETTER_JOIN})?|{_DIGIT}(?:{_DIGIT_JOIN})?|_{_MARKS})+|\p{{L}}{_MARKS}")


def tokenize_version_1(text):
    text = unicodedata.normalize("NFKC", text.replace("\xad", "")).replace("’", "'")
    words = (regex.sub(r"^[^\p{L}\p{N}]+|[_\u200c]+$", "", word) for word in _WORD.findall(text))
    return [unicodedata.normalize("NFC", word.lower()) for word in words if word]


# The current rules, for Latin, Greek and Cyrillic text, a few emoji, and links in ASCII.
_HOST = r"(?:[0-9A-Za-z][0-9A-Za-z-]*\.)+"
_URL = rf"(?:https://|(?a:\b)www\.[0-9A-Za-z]|{_HOST}org/)[!#-;=?-~]*"
_EMAIL = rf"(?:[0-9A-Za-z_]+[.%+'-])*[0-9A-Za-z_]+@{_HOST}[A-Za-z]{{2,}}"
_NAME = r"[\p{Alphabetic}\p{N}\p{M}_\u200c]+"
_EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Modifier}?"


def tokenize(text, hyphens="split"):
    text = regex.sub(r"&(amp|eacute|#39);", lambda match: html.unescape(match[0]), text)
    text = regex.sub(f"{_EMAIL}|{_URL}", " ", text)
    text = regex.sub("[²³]", " ", text).replace("½", " ½ ")
    text = unicodedata.normalize("NFKC", text.replace("\xad", "")).replace("’", "'")
    hyphen = "-" if hyphens == "keep" else "(?!)"
    tag = rf"#{_NAME}(?:{hyphen}{_NAME})*|@{_NAME}(?:(?:[.@]|{hyphen}){_NAME})*"
    tokens = []
    # The pieces are running text and tags in turn.
    for index, piece in enumerate(regex.split(rf"(?<![\p{{Alphabetic}}\p{{N}}_\u200c]\p{{M}}*)((?:{tag})+)", text)):
        if index % 2:
            tokens += regex.findall(tag, piece)
        else:
            joined_words = rf"(?:{_WORD.pattern})(?:(?<!_){hyphen}(?=[\p{{L}}\p{{N}}])(?:{_WORD.pattern}))*"
            words = regex.findall(f"{joined_words}|{_EMOJI}", piece)
            tokens += [regex.sub(r"^[_\p{M}]+|_+$", "", word) for word in words]
    return [unicodedata.normalize("NFC", token.lower().replace("i\u0307", "i")) for token in tokens if token]


def join_phrases(words, phrases):
    """Join the leftmost, then the longest of `phrases`, which are lists of words."""
    tokens = []
    start = 0
    while start < len(words):
        length = max((len(phrase) for phrase in phrases if words[start : start + len(phrase)] == phrase), default=1)
        tokens.append("_".join(words[start : start + length]))
        start += length
    return tokens


def score_collocations(documents, connectors, min_count, threshold):
    """Return the count and normalized PMI of each pair of words with up to three connectors between them."""
    word_counts = Counter(word for document in documents for word in document)
    pair_counts = Counter()
    for document in documents:
        positions = [position for position, word in enumerate(document) if word not in connectors]
        for first, last in itertools.pairwise(positions):
            if last - first <= 4:
                pair_counts[tuple(document[first : last + 1])] += 1
    total = word_counts.total()
    scores = {}
    for words, count in pair_counts.items():
        pmi = math.log(count * total / (word_counts[words[0]] * word_counts[words[-1]]))
        score = pmi / -math.log(count / total)
        if count >= min_count and score >= threshold:
            scores[" ".join(words)] = (count, score)
    return scores


def select_vocabulary(documents, min_count=1):
    counts = Counter(word for document in documents for word in document)
    return sorted((word for word in counts if counts[word] >= min_count), key=lambda word: (-counts[word], word))


def count_windows(documents, words, window):
    word_indices = {word: index for index, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)), object)
    for document in documents:
        ids = [word_indices.get(word) for word in document if window.keep_gaps or word in word_indices]
        for i, center in enumerate(ids):
            for j, context in enumerate(ids):
                distance = abs(i - j)
                is_on_side = {"both": True, "left": j < i, "right": j > i}[window.side]
                if None not in (center, context) and 0 < distance <= window.size and is_on_side:
                    counts[center, context] += {
                        "flat": 1,
                        "linear": Fraction(window.size - distance + 1, window.size),
                        "harmonic": Fraction(1, distance),
                    }[window.weighting]
    return counts.astype(float)


def compute_pmi_ratio(counts, smoothing=1.0, shift=1.0):
    """Compute P(w, c) / (shift P(w) P(c)), which is 0 for unobserved pairs."""
    contexts = np.where(counts.sum(0) > 0, counts.sum(0).astype(float) ** smoothing, 0)
    expected = shift * np.outer(counts.sum(1), contexts / max(contexts.sum(), 1e-300))
    return np.divide(counts, expected, out=np.zeros(counts.shape), where=counts > 0)


def assert_same_counts(actual, expected):
    assert actual.rows == expected.rows
    assert actual.columns == expected.columns
    for array_name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(actual.matrix, array_name), getattr(expected.matrix, array_name))
