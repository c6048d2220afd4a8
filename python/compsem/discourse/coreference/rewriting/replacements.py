"""The edits that replace one pronoun."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.attributes import Role
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.rewriting.agreement import (
    expand_clitic,
    find_agreeing_verbs,
    find_clitic,
    inflect_third_singular,
)
from compsem.discourse.coreference.rewriting.capitalization import match_capitalization
from compsem.discourse.coreference.rewriting.conditions import is_plural_phrase


class Replacement(NamedTuple):
    """One edit of a text.

    Attributes:
        start: Character offset of the start of the replaced text.
        end: Character offset of its end, excluded.
        text: The new text.
        pronoun: The pronoun that is replaced, or that the replaced verb agrees with.
        antecedents: A list of the one mention whose words replace the pronoun.
    """

    start: int
    end: int
    text: str
    pronoun: Mention
    antecedents: list[Mention]


def iter_replacements(tokens: TokenTable, pronoun: Mention, antecedent: Mention, phrase: str) -> Iterator[Replacement]:
    """Yield the edit of a pronoun, then those of the verbs that agree with it.

    Args:
        tokens: The parsed document.
        pronoun: The pronoun.
        antecedent: The mention that `phrase` repeats.
        phrase: The new text, in the pronoun's grammatical case.
    """
    antecedents = [antecedent]
    text = match_capitalization(tokens, pronoun, antecedent, phrase)
    if tokens.document.text.startswith(".", pronoun.end):
        text = text.removesuffix(".")  # one period ends both "Inc." and the sentence
    yield Replacement(pronoun.start, pronoun.end, text, pronoun, antecedents)
    token = pronoun.head
    is_plural = is_plural_phrase(tokens, pronoun, antecedent)
    clitic = find_clitic(tokens, token)
    if clitic is not None:
        verb_text = " " + expand_clitic(tokens, clitic, is_plural)
        yield Replacement(pronoun.end, tokens.words[clitic].end, verb_text, pronoun, antecedents)
    if tokens.lower[token] == "they" and pronoun.role is Role.SUBJECT and not is_plural:
        for verb in sorted(find_agreeing_verbs(tokens, token) - {clitic}):
            word = tokens.words[verb]
            yield Replacement(word.start, word.end, inflect_third_singular(word.text), pronoun, antecedents)


def sort_replacements(replacements: Iterable[Replacement]) -> list[Replacement]:
    """Put edits in text order. Of several at one offset, as for a verb with two subjects, the last is retained."""
    replacement_by_start = {replacement.start: replacement for replacement in replacements}
    return [replacement_by_start[start] for start in sorted(replacement_by_start)]


def apply_replacements(text: str, replacements: Iterable[Replacement], start: int = 0, end: int | None = None) -> str:
    """Apply edits to a text.

    Args:
        text: The original text.
        replacements: Edits in text order, between `start` and `end`.
        start: Character offset of the start of the part to return.
        end: Character offset of its end. `None` is the end of `text`.

    Returns:
        The edited part.
    """
    fragments = []
    position = start
    for replacement in replacements:
        fragments.append(text[position : replacement.start])
        fragments.append(replacement.text)
        position = replacement.end
    fragments.append(text[position:end])
    return "".join(fragments)
