"""Matching the brackets with which CoNLL-2012 and CorefUD mark mentions."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from compsem.errors import DataError

log = logging.getLogger("compsem")

_BRACKET_PATTERN = re.compile(r"\(([^()|]+)\)|\(([^()|]+)|([^()|]+)\)")


class AnnotatedToken(NamedTuple):
    """A token's `word`, its `brackets`, and the file with the line or sentence as its `location`."""

    word: str
    brackets: str
    location: str


class BracketLabel(NamedTuple):
    """What a bracket says about its mention.

    Attributes:
        entity_id: The identifier of the chain.
        part: Which part of a discontinuous mention the bracket encloses, from 1.
        part_count: The number of parts.
        head_number: The position of the head among the mention's tokens, from 1, as it is written.
        entity_type: The type of the referent, such as `"person"`, if the bracket states one.
    """

    entity_id: str
    part: int = 1
    part_count: int = 1
    head_number: str = ""
    entity_type: str = ""


class MatchedMention(NamedTuple):
    """The ascending `positions` of a mention's tokens, and the `head_number` and `entity_type` of its first bracket."""

    positions: tuple[int, ...]
    head_number: str
    entity_type: str


class _Part(NamedTuple):
    """The `label` and `location` of an opening bracket, and the `positions` of the tokens so far."""

    label: BracketLabel
    location: str
    positions: list[int]


def match_brackets(
    tokens: Sequence[AnnotatedToken], parse_label: Callable[[str], BracketLabel]
) -> list[list[MatchedMention]]:
    """Find the chains of a document. A mention that is listed twice stays in the earlier chain.

    Args:
        tokens: All tokens of the document.
        parse_label: Interprets the text inside a bracket.

    Returns:
        The chains in the order of their first mentions, each in the order of the text.

    Raises:
        DataError: If brackets do not match, or a discontinuous mention lacks a part.
    """
    open_parts: dict[str, list[_Part]] = defaultdict(list)
    incomplete_mentions: dict[str, list[_Part]] = defaultdict(list)
    chain_index_by_id: dict[str, int] = {}
    entries: dict[tuple[int, ...], tuple[int, MatchedMention]] = {}
    for position, token in enumerate(tokens):
        for single_token, opening, closing in _BRACKET_PATTERN.findall(token.brackets):
            label = parse_label(single_token or opening or closing)
            chain_index = chain_index_by_id.setdefault(label.entity_id, len(chain_index_by_id))
            if not closing:
                open_parts[label.entity_id].append(_Part(label, token.location, [position]))
            if opening:
                continue
            part = _pop_open_part(open_parts[label.entity_id], label, token.location)
            part.positions.extend(range(part.positions[0] + 1, position + 1))
            mention = _join_parts(part, incomplete_mentions[label.entity_id])
            if mention is None:
                continue
            if mention.positions in entries:
                message = "%s: the mention that ends with %r is listed twice, and counts once."
                log.warning(message, token.location, token.word)
            entry = (chain_index, mention)
            entries[mention.positions] = min(entry, entries.get(mention.positions, entry))

    _reject_leftover_parts(open_parts, "is never closed")
    _reject_leftover_parts(incomplete_mentions, "lacks its last part")
    chains = defaultdict(list)
    for chain_index, mention in (entries[positions] for positions in sorted(entries)):
        chains[chain_index].append(mention)
    return list(chains.values())


def _make_error(location: str, label: BracketLabel, problem: str) -> DataError:
    return DataError(f"{location}: the mention {label.entity_id!r:.40} {problem}. Fix its brackets.")


def _pop_open_part(open_parts: list[_Part], closing_label: BracketLabel, location: str) -> _Part:
    """Remove the innermost open part with the number in `closing_label`, or else the innermost of any number."""
    if not open_parts:
        raise _make_error(location, closing_label, "is closed but never opened")
    for index in reversed(range(len(open_parts))):
        label = open_parts[index].label
        if (label.part, label.part_count) == (closing_label.part, closing_label.part_count):
            return open_parts.pop(index)
    return open_parts.pop()


def _join_parts(part: _Part, incomplete_mentions: list[_Part]) -> MatchedMention | None:
    """Join `part` to the latest mention that it continues. Return the mention if it is then complete."""
    if part.label.part > 1:
        previous_numbers = (part.label.part - 1, part.label.part_count)
        indices = [
            index
            for index, earlier in enumerate(incomplete_mentions)
            if (earlier.label.part, earlier.label.part_count) == previous_numbers
        ]
        if not indices:
            raise _make_error(part.location, part.label, f"has no part {part.label.part - 1}")
        earlier = incomplete_mentions.pop(indices[-1])
        part = _Part(earlier.label._replace(part=part.label.part), earlier.location, earlier.positions + part.positions)
    if part.label.part < part.label.part_count:
        incomplete_mentions.append(part)
        return None
    return MatchedMention(tuple(sorted(set(part.positions))), part.label.head_number, part.label.entity_type)


def _reject_leftover_parts(parts_by_id: dict[str, list[_Part]], problem: str) -> None:
    first_part = next((parts[0] for parts in parts_by_id.values() if parts), None)
    if first_part is not None:
        raise _make_error(first_part.location, first_part.label, problem)
