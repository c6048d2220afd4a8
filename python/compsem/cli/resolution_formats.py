"""The output formats of `compsem resolve`."""

import json
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from compsem.cli.discourse_io import Rows
from compsem.cli.printing import escape_controls

log = logging.getLogger("compsem")

_ANSI_RESET = 0
_ANSI_COLORS = (31, 32, 33, 34, 35, 36, 91, 92, 94, 95, 96)
_MAX_EXPLAINED_CANDIDATES = 12
_CONTEXT_CHARACTERS = 60


def _escape_text(text: str) -> str:
    return escape_controls(text.replace("\r\n", "\n").replace("\t", " "), lines=True)


def _bracket_mentions(resolution: Any, colored: bool) -> str:
    """Return the text with each mention of a chain in brackets, followed by the chain's number."""
    fragments = []
    position = 0
    color_stack = [_ANSI_RESET]
    for offset, chain_index, is_start in resolution.list_boundaries():
        fragments.append(_escape_text(resolution.text[position:offset]))
        position = offset
        if is_start:
            color_stack.append(_ANSI_COLORS[chain_index % len(_ANSI_COLORS)])
        else:
            color_stack.pop()
        color = f"\x1b[{color_stack[-1]}m" if colored else ""
        fragments.append(f"{color}[" if is_start else f"]{chain_index + 1}{color}")
    fragments.append(_escape_text(resolution.text[position:]))
    return "".join(fragments).rstrip() + "\n"


def _describe_link(link: Any) -> str:
    if link.antecedent:
        return f"{link.antecedent.text!r} ({link.confidence:.2f})"
    return "pleonastic" if link.pronoun.pleonastic else "unresolved"


def _explain_pronouns(resolution: Any) -> Iterator[str]:
    for link in resolution.pronouns:
        yield escape_controls(f"{link.pronoun.text} at {link.pronoun.start}: {_describe_link(link)}") + "\n"
        for candidate in (link.candidates or [])[:_MAX_EXPLAINED_CANDIDATES]:
            mention = candidate.mention
            score = f"ruled out by {candidate.ruled_out}" if candidate.ruled_out else f"{candidate.score:.2f}"
            features = ", ".join(f"{name} {value}" for name, value in candidate.features.items())
            yield escape_controls(f"  {mention.text!r:.50} at {mention.start}: {score}; {features}") + "\n"


def format_chains(resolutions: Iterable[Any], *, colored: bool, explain: bool) -> Iterator[str]:
    """Yield each text with its chains marked, and with `explain` each pronoun's candidates."""
    for index, resolution in enumerate(resolutions):
        if index > 0:
            yield "\n"
        yield _bracket_mentions(resolution, colored)
        if explain:
            yield from _explain_pronouns(resolution)


def format_rewritten(resolutions: Iterable[Any], threshold: float | None, scope: str | None) -> Iterator[str]:
    """Yield the rewritten texts, each starting on a new line, and log how many pronouns were replaced."""
    at_line_start = True
    replaced_count = 0
    pronoun_count = 0
    for resolution in resolutions:
        replaced_count += len({replacement.pronoun for replacement in resolution.replacements(threshold, scope=scope)})
        pronoun_count += sum(link.pronoun.person == 3 for link in resolution.pronouns)
        text = resolution.rewrite(threshold, scope=scope)
        yield text if at_line_start else f"\n{text}"
        at_line_start = text.endswith("\n")
    log.info(
        "Replaced %d of %d third-person pronouns. Quoted, reflexive and uncertain ones stay%s.",
        replaced_count,
        pronoun_count,
        "" if scope is None else f", as do those whose referent is named in their {scope}",
    )


def format_json(resolutions: Iterable[Any], rewrite: bool, threshold: float | None, scope: str | None) -> Iterator[str]:
    """Yield a line of JSON for each document."""
    for resolution in resolutions:
        record = resolution.to_json()
        if rewrite:
            record["rewritten"] = resolution.rewrite(threshold, scope=scope)
        yield json.dumps(record) + "\n"


def format_chunks(resolutions: Iterable[Any], threshold: float | None, scope: str | None) -> Iterator[str]:
    """Yield a line of JSON for each rewritten sentence or paragraph."""
    for resolution in resolutions:
        for chunk in resolution.rewrite_chunks(scope, threshold):
            yield json.dumps({"document": resolution.document.name, **chunk.to_json()}) + "\n"


def _format_line(row: dict[str, Any], columns: list[str]) -> str:
    """Join the cells of `row` with tabs, each on one line."""
    return "\t".join(escape_controls(" ".join(str(row[column]).split())) for column in columns) + "\n"


def format_characters(resolutions: Iterable[Any]) -> Iterator[str]:
    """Yield a line for each character, with its name, mention count, first offset, gender and aliases."""
    for resolution in resolutions:
        for row in list_characters(resolution):
            yield _format_line(row, ["name", "mentions", "start", "gender", "aliases"])


def list_characters(resolution: Any) -> Rows:
    """Return a table row for each character."""
    return [
        {
            "document": resolution.document.name,
            "name": character.name,
            "mentions": len(character.mentions),
            "start": character.mentions[0].start,
            "gender": character.gender,
            "aliases": "; ".join(character.aliases),
        }
        for character in resolution.characters
    ]


def format_quotations(resolutions: Iterable[Any]) -> Iterator[str]:
    """Yield a line for each quotation, with its speaker's name or else mention, its offset and its text."""
    for resolution in resolutions:
        for row in list_quotations(resolution):
            yield _format_line(row | {"name": row["name"] or row["speaker"] or "-"}, ["name", "start", "text"])


def list_quotations(resolution: Any) -> Rows:
    """Return a table row for each quotation."""
    return [
        {
            "document": resolution.document.name,
            "start": quotation.start,
            "end": quotation.end,
            "name": quotation.name,
            "speaker": quotation.speaker and quotation.speaker.text,
            "speaker_start": quotation.speaker and quotation.speaker.start,
            "text": quotation.text,
        }
        for quotation in resolution.quotations
    ]


def list_replacements(resolution: Any, threshold: float | None, scope: str | None) -> Rows:
    """Return a table row for each replacement, with the text around it."""
    text = resolution.text
    confidences = {link.pronoun: link.confidence for link in resolution.pronouns}
    return [
        {
            "document": resolution.document.name,
            "start": start,
            "end": end,
            "left": text[max(start - _CONTEXT_CHARACTERS, 0) : start],
            "old": text[start:end],
            "new": new_text,
            "right": text[end : end + _CONTEXT_CHARACTERS],
            "confidence": confidences[pronoun],
        }
        for start, end, new_text, pronoun, _ in resolution.replacements(threshold, scope=scope)
    ]
