"""Lines that start with a label: the turns of a transcript, and header fields."""

import itertools
import re
from collections import Counter

from compsem.discourse.common.markup.emails import add_header_field, find_field_end
from compsem.discourse.common.markup.label_syntax import TIMESTAMP, Label, add_name_block, find_labels
from compsem.discourse.common.markup.layout import BlockKind, Layout, Markup
from compsem.discourse.common.markup.lines import Line, ends_sentence, is_continuation

_TIMESTAMP_LINE = re.compile(TIMESTAMP)
_DIALOGUE_CUE = re.compile(r"\?|\bI\b|(?<!\S)i[ '’]|\b(?i:me|my|we|our|you|your)\b")
_VOICE_END_TAG = "</v>"  # of WebVTT
_MIN_TURN_FRACTION = 0.5  # of the lines of a transcript in which no speaker has two turns


def _get_value(lines: list[Line], label: Label) -> str:
    line = lines[label.line_index]
    return line.text[label.value_start - line.start :]


def _has_dialogue_cue(lines: list[Line], turn: Label) -> bool:
    value = _get_value(lines, turn)
    next_lines = lines[turn.line_index + 1 : turn.line_index + 2]
    continuation = [line.text for line in next_lines if not value or not line.starts_paragraph]
    return any(map(_DIALOGUE_CUE.search, [value, *continuation]))


def _is_transcript(lines: list[Line], turns: list[Label], has_sender: bool) -> bool:
    if len(turns) < 2 or not any(_has_dialogue_cue(lines, turn) for turn in turns):
        return False
    speaker_count = len({turn.name.lower() for turn in turns})
    is_dense = len(turns) >= _MIN_TURN_FRACTION * len(lines)
    if speaker_count < len(turns):
        return speaker_count > 1 or is_dense
    if any(lines[turn.line_index].is_list_item for turn in turns):
        return False
    # The keys of a configuration file are also in lower case, and their values are not sentences.
    if all(turn.name.islower() for turn in turns):
        return is_dense and any(ends_sentence(_get_value(lines, turn)) for turn in turns)
    return not has_sender and (turns[0].line_index == 0 or is_dense)


def _select_turns(lines: list[Line], labels: list[Label], markup: Markup) -> list[Label]:
    turns = [label for label in labels if not label.is_document_label]
    if markup is Markup.TRANSCRIPT:
        return turns
    if not all(turn.name.islower() for turn in turns):
        turn_counts = Counter(turn.name.lower() for turn in turns)
        turns = [turn for turn in turns if not turn.name.islower() or turn_counts[turn.name] > 1]
    has_sender = any(label.name.lower() == "from" for label in labels)
    return turns if markup is not Markup.EMAIL and _is_transcript(lines, turns, has_sender) else []


def _add_turns(lines: list[Line], turns: list[Label], layout: Layout) -> None:
    for turn in turns:
        start = lines[turn.line_index].start
        add_name_block(layout, start, turn.name_start, turn.name, turn.value_start, BlockKind.SPEAKER)
        layout.blocks[turn.value_start] = BlockKind.UTTERANCE
    layout.hidden += [(line.start, line.end) for line in lines if _TIMESTAMP_LINE.fullmatch(line.text)]
    if not turns:
        return
    layout.hidden += [
        (line.end - len(_VOICE_END_TAG), line.end) for line in lines if line.text.endswith(_VOICE_END_TAG)
    ]
    for line, next_line in itertools.pairwise(lines):
        is_cue_number = line.text.isdecimal() and _TIMESTAMP_LINE.fullmatch(next_line.text)  # of subtitles
        if is_cue_number:
            layout.hidden.append((line.start, line.end))


def _add_field(lines: list[Line], field: Label, layout: Layout) -> None:
    line = lines[field.line_index]
    layout.add_boundary(line.start)
    layout.hidden.append((field.name_start + len(field.name), field.value_start))
    layout.add_boundary(field.value_start)
    if field.is_header_field:
        layout.add_boundary(find_field_end(lines, field))
    for next_line in lines[field.line_index + 1 : field.line_index + 2]:
        if not is_continuation(line, next_line):
            layout.add_boundary(next_line.start)


def add_labeled_lines(lines: list[Line], markup: Markup, layout: Layout) -> set[int]:
    """Add speaker turns and header fields to `layout`.

    Args:
        lines: The non-blank lines of the text.
        markup: The stated kind of text.
        layout: The layout, which is changed in place.

    Returns:
        The indices of the lines that start a turn or a field.
    """
    literal_starts = {start for start, _ in layout.literals}
    labels = [label for label in find_labels(lines, markup) if label.name_start not in literal_starts]
    turns = _select_turns(lines, labels, markup)
    _add_turns(lines, turns, layout)

    is_email = markup is Markup.EMAIL or len({label.name.lower() for label in labels if label.is_header_field}) > 1
    label_indices = {label.line_index for label in labels}
    added_indices = {turn.line_index for turn in turns}
    for label in labels:
        index = label.line_index
        if index in added_indices:
            continue
        has_previous = index - 1 in label_indices and not lines[index].starts_paragraph
        has_next = index + 1 in label_indices and not lines[index + 1].starts_paragraph
        is_in_block = has_previous or has_next
        is_header = label.is_header_field or label.is_technical_header
        if is_email and is_header and (is_in_block or not label.name.islower()):
            add_header_field(lines, label, layout)
        elif is_in_block or (label.is_header_field and not label.name.islower()):
            _add_field(lines, label, layout)
        else:
            continue
        added_indices.add(index)
    return added_indices
