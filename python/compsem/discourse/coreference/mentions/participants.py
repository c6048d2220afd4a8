"""What the labels of a transcript or an email determine about coreference."""

import itertools
from collections.abc import Sequence

from compsem.discourse.coreference.mentions.attributes import PronounFamily
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.mentions.speaker_attribution import Turn

_MAX_OTHER_SPEAKERS = 8  # that a new speaker is recorded as different from


class Participants:
    """The links that speakers' labels require and forbid. Ordinary prose has none.

    Args:
        mentions: The document's mentions.
        turn_indices: The turn index of each token.
        turns: The turns.

    Attributes:
        labels: The mention indices of the speakers' labels.
        antecedents: By mention index, the label that an *I*, a *you* or a repeated label refers to.
        disjoint_mentions: By mention index, the labels that it cannot refer to.
    """

    def __init__(self, mentions: Sequence[Mention], turn_indices: Sequence[int], turns: Sequence[Turn]) -> None:
        self.labels: set[int] = set()
        self.antecedents: dict[int, int] = {}
        self.disjoint_mentions: dict[int, list[int]] = {}
        if all(turn.labeled is None for turn in turns):
            return
        self._index_by_head = {mention.head: index for index, mention in enumerate(mentions)}
        self._add_labels(turns)
        for index, mention in enumerate(mentions):
            if mention.pronoun:
                self._add_pronoun(index, mention, turns[turn_indices[mention.head]])

    def _add_labels(self, turns: Sequence[Turn]) -> None:
        last_labels: dict[str, int] = {}
        for turn in turns:
            if turn.labeled is None or turn.labeled.speaker not in self._index_by_head:
                continue
            label = self._index_by_head[turn.labeled.speaker]
            self.labels.add(label)
            previous_label = last_labels.pop(turn.labeled.speaker_name, None)
            if previous_label is None:
                recent_labels = itertools.islice(reversed(last_labels.values()), _MAX_OTHER_SPEAKERS)
                self.disjoint_mentions[label] = list(recent_labels)
            elif previous_label != label:  # a message continues after a quoted reply
                self.antecedents[label] = previous_label
            last_labels[turn.labeled.speaker_name] = label

    def _add_pronoun(self, index: int, pronoun: Mention, turn: Turn) -> None:
        if turn.labeled is None:
            return
        speaker = self._index_by_head.get(turn.labeled.speaker)
        addressee = None if turn.addressee is None else self._index_by_head.get(turn.addressee)
        participant = {PronounFamily.I: speaker, PronounFamily.YOU: addressee}.get(pronoun.pronoun_family)
        if participant is not None:
            self.antecedents[index] = participant
            return
        excluded = [speaker, addressee] if turn.labeled.is_addressee_certain else [speaker]
        self.disjoint_mentions[index] = [label for label in excluded if label is not None]
