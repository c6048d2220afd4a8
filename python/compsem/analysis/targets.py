"""Matching of target words, phrases and patterns in a token stream.

A token stream is an array of lexicon ids in which the highest bit marks the start of a document, as `_core.Encoder`
returns it. It may be memory-mapped: no function here allocates an array of its length.
"""

import fnmatch
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compsem import _core
from compsem.corpus.tokenizer import PHRASE_SEPARATOR, WORD_ID_MASK, Tokenizer
from compsem.errors import UsageError
from compsem.numerics.arrays import BoolArray, IndexArray

NO_CONTEXT = -1  # the id of a context position outside the document

_WILDCARD = re.compile(r"[*?]")
_TOKEN_BATCH_SIZE = 1 << 20

type TokenArray = NDArray[np.uint32]
type _TokenPattern = tuple[IndexArray, ...]  # the lexicon ids that each consecutive token may have


@dataclass(frozen=True, eq=False)
class Target:
    """A word, phrase or pattern, resolved against one lexicon.

    Attributes:
        label: The query as the tokenizer spells it, with a space between tokens.
        token_patterns: The alternative token sequences that match. It is empty if the lexicon lacks a token.
    """

    label: str
    token_patterns: tuple[_TokenPattern, ...]


class Matches(NamedTuple):
    """The occurrences of one target, in stream order.

    Attributes:
        starts: The position of each occurrence's first token, of shape `(occurrence_count,)`.
        stops: The position after its last token, of the same shape.
    """

    starts: IndexArray
    stops: IndexArray

    def select(self, selection: IndexArray | BoolArray | slice) -> "Matches":
        """Return the occurrences at the indices, or under the mask, `selection`."""
        return Matches(self.starts[selection], self.stops[selection])


def is_pattern(query: str) -> bool:
    """Return whether `query` contains a wildcard."""
    return _WILDCARD.search(query) is not None


def split_query(query: str, tokenizer: Tokenizer) -> list[str]:
    """Spell each token of a query as the corpus would. Stop words and wildcards are retained.

    Raises:
        UsageError: If `query` is not a string, has no word, or has a number that the tokenizer drops.
    """
    if not isinstance(query, str):
        raise UsageError(f"A target must be a word, a phrase or a pattern, not {query!r:.60}.")
    tokens: list[str] = []
    for has_wildcards, chunks in itertools.groupby(query.split(), is_pattern):
        text = " ".join(chunks)
        if has_wildcards:
            tokens += tokenizer.with_split("whitespace").split_words(text)
        else:
            tokens += tokenizer.substitute(tokenizer.split_words(text))[0]
    if not tokens:
        raise UsageError(f"The target {query!r:.60} contains no word.")
    if tokenizer.numbers == "drop" and _core.NUMBER_TOKEN in tokens:
        raise UsageError(
            f'The target {query!r:.60} contains a number, and the corpus has numbers="drop". '
            "Keep the numbers (--numbers keep), or list the target in phrases (--phrases)."
        )
    return tokens


def resolve_targets(queries: Sequence[str], lexicon: _core.Lexicon, tokenizer: Tokenizer) -> list[Target]:
    """Resolve words, phrases and patterns against the words of a corpus.

    In a pattern, `*` matches any characters of one token and `?` matches one character. A phrase matches consecutive
    tokens of one document, or the single token that joins them, as in a corpus with `phrases=`.

    Args:
        queries: Targets such as `"Sovereignty"`, `"human rights"`, `"terroris*"` or `"human right*"`.
        lexicon: All words of the corpus.
        tokenizer: The tokenizer of the corpus.

    Returns:
        A target for each query. A query that matches nothing is not an error.

    Raises:
        UsageError: If a query contains no word, or a number that the tokenizer drops.
    """
    token_lists = [split_query(query, tokenizer) for query in queries]
    words = lexicon.get_words() if any(map(is_pattern, queries)) else []

    def find_ids(token: str) -> IndexArray:
        if is_pattern(token):
            expression = re.compile(fnmatch.translate(token.replace("[", "[[]")))
            return np.flatnonzero([expression.match(word) is not None for word in words])
        word_id = lexicon.get_id(token)
        return np.array([] if word_id is None else [word_id], np.int64)

    targets = []
    for tokens in token_lists:
        spellings = [tokens]
        if len(tokens) > 1:
            spellings += [[PHRASE_SEPARATOR.join(tokens)], [" ".join(tokens)]]
        token_patterns = [tuple(map(find_ids, spelling)) for spelling in spellings]
        targets.append(Target(" ".join(tokens), tuple(pattern for pattern in token_patterns if all(map(len, pattern)))))
    return targets


def find_matches(targets: Sequence[Target], tokens: TokenArray, lexicon_size: int) -> list[Matches]:
    """Find all occurrences of some targets, in one pass over the stream.

    Args:
        targets: The result of `resolve_targets`.
        tokens: The token stream, of shape `(token_count,)`.
        lexicon_size: The number of words in the stream's lexicon.

    Returns:
        The occurrences of each target.
    """
    is_first_word = np.zeros(lexicon_size, np.bool_)
    for target in targets:
        for pattern in target.token_patterns:
            is_first_word[pattern[0]] = True
    position_batches = [np.empty(0, np.int64)]
    for start in range(0, len(tokens), _TOKEN_BATCH_SIZE):
        word_ids = tokens[start : start + _TOKEN_BATCH_SIZE] & WORD_ID_MASK
        position_batches.append(start + np.flatnonzero(is_first_word.take(word_ids)))
    positions = np.concatenate(position_batches)
    first_words = tokens[positions] & WORD_ID_MASK
    return [_match_target(target, tokens, positions, first_words) for target in targets]


def _match_target(target: Target, tokens: TokenArray, positions: IndexArray, first_words: TokenArray) -> Matches:
    start_batches = [np.empty(0, np.int64)]
    stop_batches = [np.empty(0, np.int64)]
    for pattern in target.token_patterns:
        starts = positions[np.isin(first_words, pattern[0])]
        starts = starts[starts + len(pattern) <= len(tokens)]
        for offset, word_ids in enumerate(pattern[1:], 1):
            # The first token of a document has its highest bit set, so it equals no id and ends the phrase.
            starts = starts[np.isin(tokens[starts + offset], word_ids)]
        start_batches.append(starts)
        stop_batches.append(starts + len(pattern))
    starts, first_indices = np.unique(np.concatenate(start_batches), return_index=True)
    return Matches(starts, np.concatenate(stop_batches)[first_indices])


def get_context_ids(tokens: TokenArray, matches: Matches, window: int) -> IndexArray:
    """Get the words around each occurrence.

    Args:
        tokens: The token stream.
        matches: The occurrences. The tokens of a phrase are not its own context.
        window: The number of context words on each side.

    Returns:
        Lexicon ids of shape `(occurrence_count, 2 * window)` in text order, with `NO_CONTEXT` outside the document.
    """
    offsets = np.arange(window)
    left_positions = matches.starts[:, None] - 1 - offsets  # nearest first
    right_positions = matches.stops[:, None] + offsets
    is_left_boundary = (left_positions < 0) | (tokens.take(left_positions + 1, mode="clip") > WORD_ID_MASK)
    is_right_boundary = (right_positions >= len(tokens)) | (tokens.take(right_positions, mode="clip") > WORD_ID_MASK)
    is_left_outside = np.logical_or.accumulate(is_left_boundary, axis=1)
    is_right_outside = np.logical_or.accumulate(is_right_boundary, axis=1)

    positions = np.hstack([left_positions[:, ::-1], right_positions])
    context_ids = (tokens.take(positions, mode="clip") & WORD_ID_MASK).astype(np.int64)
    context_ids[np.hstack([is_left_outside[:, ::-1], is_right_outside])] = NO_CONTEXT
    return context_ids


class Usage(NamedTuple):
    """One occurrence as text. Concatenated, the three fields are the passage.

    Attributes:
        left: The text before the target, including any space.
        target: The occurrence.
        right: The text after it.
    """

    left: str
    target: str
    right: str


def spell_usages(lexicon: _core.Lexicon, tokens: TokenArray, matches: Matches, window: int) -> list[Usage]:
    """Convert occurrences to text, with `window` tokens on each side and the words of a joined phrase separated."""

    def spell_word(word_id: int) -> str:
        return lexicon.get_word(word_id).replace(PHRASE_SEPARATOR, " ")

    usages = []
    context_rows = get_context_ids(tokens, matches, window).tolist()
    for start, stop, context_ids in zip(matches.starts, matches.stops, context_rows, strict=True):
        left = "".join(f"{spell_word(word_id)} " for word_id in context_ids[:window] if word_id != NO_CONTEXT)
        right = "".join(f" {spell_word(word_id)}" for word_id in context_ids[window:] if word_id != NO_CONTEXT)
        target = " ".join(map(spell_word, (tokens[start:stop] & WORD_ID_MASK).tolist()))
        usages.append(Usage(left, target, right))
    return usages


def count_matched_forms(lexicon: _core.Lexicon, tokens: TokenArray, matches: Matches) -> dict[str, int]:
    """Count the distinct spellings among the occurrences, the most frequent first."""
    lengths = matches.stops - matches.starts
    counts: dict[str, int] = {}
    for length in np.unique(lengths).tolist():
        word_ids = tokens[matches.starts[lengths == length, None] + np.arange(length)] & WORD_ID_MASK
        forms, form_counts = np.unique(word_ids, axis=0, return_counts=True)
        for form, count in zip(forms.tolist(), form_counts.tolist(), strict=True):
            counts[" ".join(map(lexicon.get_word, form))] = count
    return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))
