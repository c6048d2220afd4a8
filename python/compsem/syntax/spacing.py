"""The white space around a token, in CoNLL-U's last column, as UDPipe writes it."""

import re

_ESCAPE_LETTERS = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_ESCAPED_CHARACTERS = {letter: character for character, letter in _ESCAPE_LETTERS.items()}
_ESCAPE_SEQUENCE = re.compile(r"\\(?:u(?P<code>[0-9A-Fa-f]{4})|(?P<letter>.))")


def format_spacing(before: str, after: str, *, is_last: bool) -> list[str]:
    """Return the entries for the white space `before` and `after` a token.

    One space after it is the default, and none if it `is_last` in its document.
    """
    entries = [f"SpacesBefore={_escape(before)}"] if before else []
    if after != ("" if is_last else " "):
        entries.append(f"SpacesAfter={_escape(after)}" if after else "SpaceAfter=No")
    return entries


def parse_spacing(misc: str) -> tuple[str, str | None]:
    """Return the white space before a token, and that after it or `None` if its column `misc` does not state it."""
    if "Space" not in misc:
        return "", None
    after = "" if "|SpaceAfter=No|" in f"|{misc}|" else None
    if "Spaces" not in misc:
        return "", after
    entries = {key: value for key, _, value in (entry.partition("=") for entry in misc.split("|"))}
    if "SpacesAfter" in entries:
        after = _unescape(entries["SpacesAfter"])
    return _unescape(entries.get("SpacesBefore", "")), after


def _escape(space: str) -> str:
    return "".join("\\" + _ESCAPE_LETTERS.get(character, f"u{ord(character):04X}") for character in space)


def _unescape(text: str) -> str:
    def decode_sequence(match: re.Match[str]) -> str:
        if match["code"]:
            return chr(int(match["code"], 16))
        return _ESCAPED_CHARACTERS.get(match["letter"], match["letter"])

    return _ESCAPE_SEQUENCE.sub(decode_sequence, text)
