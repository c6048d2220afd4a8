"""Running text from the tokens of a treebank."""

import re
from collections.abc import Iterable

from compsem.discourse.common.token_table import Span

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": "“", "''": "”", "/.": ".", "/?": "?"}
_NO_SPACE_BEFORE = re.compile(r"[,.;:!?%)\]”’]+|n['’]t|['’](s|m|d|re|ve|ll)", re.IGNORECASE)
_NO_SPACE_AFTER = ("(", "[", "“", "‘", "$")


def join_words(words: Iterable[str]) -> tuple[str, list[Span]]:
    """Join treebank tokens with English spacing.

    Args:
        words: The tokens, which may use the Penn Treebank's escapes.

    Returns:
        The text, and the character span of each token in it.
    """
    fragments = []
    spans = []
    length = 0
    is_inside_quotes = False
    attaches_to_next = True
    for token in words:
        word = _ESCAPES.get(token, token)
        is_closing_quote = word == '"' and is_inside_quotes
        is_opening_quote = word == '"' and not is_inside_quotes
        if word == '"':
            is_inside_quotes = is_opening_quote
        if not (attaches_to_next or is_closing_quote or _NO_SPACE_BEFORE.fullmatch(word)):
            fragments.append(" ")
            length += 1
        fragments.append(word)
        spans.append((length, length + len(word)))
        length += len(word)
        attaches_to_next = is_opening_quote or word in _NO_SPACE_AFTER
    return "".join(fragments), spans
