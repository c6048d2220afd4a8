"""The turns of a transcript or an email, whose speakers are named by labels."""

import itertools
from typing import NamedTuple

from compsem.discourse.common.markup.layout import BlockKind, get_block_kind, get_quote_depth
from compsem.discourse.common.token_table import TokenTable

_TURN_BOUNDARIES = (BlockKind.SPEAKER, BlockKind.HEADING)
_MAX_SPEAKERS = 50  # that a vocative is compared with


class LabeledTurn(NamedTuple):
    """The text between one speaker's label and the next label, heading or quoted reply, or its continuation.

    Attributes:
        first: Index of the first token, which is not in the label.
        stop: Index after the last token.
        speaker: Token index of the head of the label.
        speaker_name: The lower-case label.
        addressee: Token index of the head of one of the addressee's labels, if known.
        is_addressee_certain: Whether the text has no other participant, or a header names the addressee.
    """

    first: int
    stop: int
    speaker: int
    speaker_name: str
    addressee: int | None
    is_addressee_certain: bool


def _assign_labels(tokens: TokenTable, kinds: list[BlockKind]) -> list[int | None]:
    """Return the sentence index of each sentence's label. A quoted reply has another label than the text around it."""
    label_by_depth: dict[int, int] = {}
    labels = []
    for index, (sentence, kind) in enumerate(zip(tokens.document.sentences, kinds, strict=True)):
        depth = get_quote_depth(sentence)
        if kind in _TURN_BOUNDARIES:
            label_by_depth = {outer: label for outer, label in label_by_depth.items() if outer < depth}
        if kind is BlockKind.SPEAKER:
            label_by_depth[depth] = index
        labels.append(label_by_depth.get(depth))
    return labels


def _pair_recipients(kinds: list[BlockKind]) -> dict[int, int]:
    """Return the sentence index of each sender's recipient. In a memo, `To:` precedes `From:`."""
    names = [index for index, kind in enumerate(kinds) if kind in (BlockKind.SPEAKER, BlockKind.ADDRESSEE)]
    if names and kinds[names[0]] is BlockKind.ADDRESSEE:
        names.reverse()
    return {
        sender: recipient
        for sender, recipient in itertools.pairwise(names)
        if kinds[sender] is BlockKind.SPEAKER and kinds[recipient] is BlockKind.ADDRESSEE
    }


def _find_turns_without_addressees(tokens: TokenTable) -> list[LabeledTurn]:
    """Return the turns, with only the addressees that a header names."""
    kinds = list(map(get_block_kind, tokens.document.sentences))
    if BlockKind.SPEAKER not in kinds:
        return []
    bounds = tokens.sentence_bounds
    recipient_by_sender = _pair_recipients(kinds)
    turns = []
    for label, group in itertools.groupby(range(len(kinds)), _assign_labels(tokens, kinds).__getitem__):
        if label is None:
            continue
        sentences = list(group)
        label_stop = bounds[label + 1]
        name = " ".join(tokens.lower[bounds[label] : label_stop])
        recipient = recipient_by_sender.get(label)
        addressee = None if recipient is None else bounds[recipient + 1] - 1
        first = max(bounds[sentences[0]], label_stop)
        stop = bounds[sentences[-1] + 1]
        turns.append(LabeledTurn(first, stop, label_stop - 1, name, addressee, addressee is not None))
    return turns


def _find_vocative(tokens: TokenTable, turn: LabeledTurn, label_by_name: dict[str, int]) -> int | None:
    """Return the label of another speaker whose name is set off by punctuation in `turn`, as in "Thanks, Beth."."""
    for token in range(turn.first, turn.stop):
        starts_clause = token == turn.first or tokens.pos[token - 1] in ("PUNCT", "INTJ")
        ends_clause = token + 1 == turn.stop or tokens.pos[token + 1] == "PUNCT"
        if starts_clause and ends_clause and tokens.words[token].text[0].isupper():
            for name, label in itertools.islice(label_by_name.items(), _MAX_SPEAKERS):
                if name != turn.speaker_name and tokens.lower[token] in name.split():
                    return label
    return None


def find_labeled_turns(tokens: TokenTable) -> list[LabeledTurn]:
    """Find the turns that have a speaker's label.

    The addressee is the speaker whom the turn calls by name, or else the previous other speaker, or else the next.

    Args:
        tokens: The parsed document.

    Returns:
        The turns in text order. Ordinary prose has none.
    """
    turns = _find_turns_without_addressees(tokens)
    label_by_name: dict[str, int] = {}
    for turn in turns:
        label_by_name.setdefault(turn.speaker_name, turn.speaker)
    is_dialogue = len(label_by_name) == 2
    other_speaker = next(itertools.islice(label_by_name.values(), 1, None), None)
    for index, turn in enumerate(turns):
        if index > 0 and turns[index - 1].speaker_name != turn.speaker_name:
            other_speaker = turns[index - 1].speaker
        if turn.addressee is None:
            vocative = _find_vocative(tokens, turn, label_by_name)
            addressee = other_speaker if vocative is None else vocative
            turns[index] = turn._replace(addressee=addressee, is_addressee_certain=is_dialogue)
    return turns
