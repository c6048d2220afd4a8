"""Quotations and labeled turns, with the speaker and the addressee of each."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from compsem.discourse.common.token_table import Span, TokenTable
from compsem.discourse.coreference.mentions.dependencies import NOMINAL_POS, get_case_marker
from compsem.discourse.coreference.mentions.transcript_turns import LabeledTurn, find_labeled_turns

NARRATION = 0  # the turn index of all unquoted text

SPEECH_VERBS = frozenset(
    re.findall(
        r"\w+",
        """say tell ask reply answer cry shout whisper exclaim add continue remark observe mutter murmur declare
        explain write state note insist repeat return respond call think begin inquire demand sigh laugh
        interrupt argue recall comment admit announce suggest urge warn yell scream beg protest conclude claim
        resume retort snap""",
    )
)
_CLOSING_BY_OPENING = {"“": "”", "``": "''", '"': '"', "‘": "’", "«": "»", "'": "'", "`": "'"}
_UNAMBIGUOUS_OPENING = ("“", "«")
_UNAMBIGUOUS_CLOSING = ("”", "»")
_SINGLE_CLOSING = ("'", "’")
_MAX_VERB_DISTANCE = 12  # tokens between a quotation and its speech verb
_MAX_UNCLOSED_LENGTH = 300  # tokens; a longer unclosed quotation needs a continuation in the next paragraph
_MAX_DIALOGUE_GAP = 2  # paragraphs between consecutive turns of a dialogue
_NARRATION_PARAGRAPH = -9  # further than `_MAX_DIALOGUE_GAP` from every paragraph


@dataclass
class Turn:
    """The quotations of one speaker in one paragraph, or the text after a speaker's label.

    Attributes:
        paragraph: Index of the paragraph.
        speaker: Token index of the head of the speaker's mention, if known.
        addressee: Token index of the head of the addressee's mention, if known.
        is_explicit: Whether a speech verb or a label names the speaker.
        labeled: The turn of a transcript or an email, or `None` for quotations and the narration.
    """

    paragraph: int
    speaker: int | None = None
    addressee: int | None = None
    is_explicit: bool = False
    labeled: LabeledTurn | None = None


class _Attribution(NamedTuple):
    speaker: int
    addressee: int | None


def _is_unclosed_quotation(tokens: TokenTable, first: int, stop: int, closing_mark: str) -> bool:
    """Test whether an unmatched opening mark quotes the rest of its paragraph. Single and stray marks do not."""
    if closing_mark in _SINGLE_CLOSING:
        return False
    is_continued = tokens.get_value(tokens.lower, stop) == tokens.lower[first]
    return is_continued or stop - first <= _MAX_UNCLOSED_LENGTH


def _is_opening_mark(tokens: TokenTable, token: int) -> bool:
    word = tokens.words[token]
    if word.text not in _CLOSING_BY_OPENING:
        return False
    previous_character = tokens.document.text[max(word.start - 1, 0) : word.start]
    return word.text in _UNAMBIGUOUS_OPENING or not previous_character.strip("([—- \t\r\n")


def _is_closing_mark(tokens: TokenTable, token: int, closing_mark: str) -> bool:
    mark = tokens.words[token].text
    is_match = mark == closing_mark or (closing_mark == '"' and mark in _UNAMBIGUOUS_CLOSING)
    return is_match and tokens.tags[token] != "POS"


def _find_quotations(tokens: TokenTable) -> list[Span]:
    """Return the token range of each quotation, with its marks."""
    quotations = []
    first = 0
    closing_mark = None
    for token in range(len(tokens)):
        if closing_mark and tokens.paragraph_indices[token] != tokens.paragraph_indices[first]:
            if _is_unclosed_quotation(tokens, first, token, closing_mark):
                quotations.append((first, token))
            closing_mark = None
        if closing_mark:
            if _is_closing_mark(tokens, token, closing_mark):
                quotations.append((first, token + 1))
                closing_mark = None
        elif _is_opening_mark(tokens, token):
            first = token
            closing_mark = _CLOSING_BY_OPENING[tokens.words[token].text]
    if closing_mark and _is_unclosed_quotation(tokens, first, len(tokens), closing_mark):
        quotations.append((first, len(tokens)))
    return quotations


def _find_participants(tokens: TokenTable, verb: int, is_quoted: list[bool]) -> _Attribution | None:
    arguments = [child for child in tokens.children[verb] if not is_quoted[child] and tokens.pos[child] in NOMINAL_POS]
    speaker = next((argument for argument in arguments if tokens.relations[argument] == "nsubj"), None)
    if speaker is None and tokens.relations[verb] in ("conj", "advcl"):
        speaker = tokens.find_child(tokens.heads[verb], "nsubj")
    if speaker is None:
        if not arguments:
            return None
        # In "said the girl", the parser may label the subject as an object.
        speaker = arguments[0]
    for argument in arguments:
        is_recipient = tokens.relations[argument] in ("obj", "iobj") or get_case_marker(tokens, argument) == "to"
        if is_recipient and argument != speaker:
            return _Attribution(speaker, argument)
    return _Attribution(speaker, None)


def _attribute_quotation(tokens: TokenTable, first: int, stop: int, is_quoted: list[bool]) -> _Attribution | None:
    """Return the participants of the nearest unquoted speech verb in the quotation's paragraph."""
    following = range(stop, min(stop + _MAX_VERB_DISTANCE, len(tokens)))
    preceding = range(max(first - _MAX_VERB_DISTANCE, 0), first)
    for verb in sorted([*following, *preceding], key=lambda token: min(abs(token - stop), abs(first - token) + 1)):
        if tokens.lemmas[verb] not in SPEECH_VERBS or is_quoted[verb]:
            continue
        if tokens.paragraph_indices[verb] != tokens.paragraph_indices[first]:
            continue
        if attribution := _find_participants(tokens, verb, is_quoted):
            return attribution
    return None


def _infer_alternating_speakers(turns: list[Turn]) -> None:
    """Fill in unknown participants, assuming that the two speakers of a dialogue alternate."""
    for second_previous, previous, turn in zip(turns, turns[1:], turns[2:], strict=False):
        if turn.paragraph - previous.paragraph > _MAX_DIALOGUE_GAP:
            continue
        if turn.speaker is None and previous.paragraph - second_previous.paragraph <= _MAX_DIALOGUE_GAP:
            turn.speaker = second_previous.speaker
        if turn.addressee is None:
            turn.addressee = previous.speaker


def _add_labeled_turns(tokens: TokenTable, turn_indices: list[int], turns: list[Turn]) -> None:
    for labeled in find_labeled_turns(tokens):
        for token in range(labeled.first, labeled.stop):
            if turn_indices[token] == NARRATION:
                turn_indices[token] = len(turns)
        paragraph = tokens.paragraph_indices[labeled.speaker]
        turns.append(Turn(paragraph, labeled.speaker, labeled.addressee, is_explicit=True, labeled=labeled))


def find_turns(tokens: TokenTable) -> tuple[list[int], list[Turn]]:
    """Group the quotations of a document into speaker turns, and add the turns that have a label.

    Args:
        tokens: The parsed document.

    Returns:
        The turn index of each token, and the turns. The turn at index `NARRATION` is all other text.
    """
    quotations = _find_quotations(tokens)
    is_quoted = [False] * len(tokens)
    for first, stop in quotations:
        is_quoted[first:stop] = [True] * (stop - first)

    turns = [Turn(_NARRATION_PARAGRAPH)]
    turn_indices = [NARRATION] * len(tokens)
    for first, stop in quotations:
        attribution = _attribute_quotation(tokens, first, stop, is_quoted)
        turn = turns[-1]
        has_new_speaker = attribution is not None and turn.is_explicit and attribution.speaker != turn.speaker
        if has_new_speaker or turn.paragraph != tokens.paragraph_indices[first]:
            turn = Turn(tokens.paragraph_indices[first])
            turns.append(turn)
        if attribution:
            turn.speaker = attribution.speaker
            turn.addressee = attribution.addressee
            turn.is_explicit = True
        turn_indices[first:stop] = [len(turns) - 1] * (stop - first)
    _infer_alternating_speakers(turns)
    _add_labeled_turns(tokens, turn_indices, turns)
    return turn_indices, turns
