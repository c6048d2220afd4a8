"""The page of a comparison: a sortable table of words, with expandable details."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from compsem.analysis.comparison.details import WordDetails
from compsem.analysis.comparison.records import Contrast, NewWord, Shift
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.display.pages import escape_html, isolate_text

_MAX_TITLE_GROUPS = 3
_MAX_FREQUENCY_COLUMNS = 4  # more groups share one column of bars
_MAX_NEW_WORDS = 30  # in each group
_SHIFT_HEADINGS = ("Score", "Interval", "p", "Effect size")


@dataclass(frozen=True)
class WordRow:
    """One word of the table.

    Attributes:
        word: The word.
        shift: Its test result, or `None` if it was not tested.
        frequencies: Its frequency in each group.
        details: Its details by group name. Empty for a row that does not expand.
        contrasts: Its contrasts with the reference group, by group name.
    """

    word: str
    shift: Shift | None
    frequencies: Sequence[int]
    details: Mapping[str, WordDetails]
    contrasts: Mapping[str, Contrast]


def render_comparison(
    setup: ComparisonSetup,
    token_counts: Sequence[int],
    notes: Sequence[str],
    new_words: Sequence[NewWord],
    rows: Sequence[WordRow],
) -> Iterator[str]:
    """Render the body of the page.

    Args:
        setup: The groups.
        token_counts: The number of tokens in each group.
        notes: Paragraphs of plain text to show above the table.
        new_words: The words that are new in a group.
        rows: The rows of the table.

    Yields:
        Consecutive fragments of HTML.
    """
    unit_name = setup.unit_kind.plural
    sizes = ", ".join(f"{isolate_text(name)} ({count:,} {unit_name})" for name, count in setup.unit_counts.items())
    if len(setup.groups) <= _MAX_TITLE_GROUPS:
        yield f"<h1>How words differ between {sizes}</h1>"
    else:
        yield f'<h1>How words differ between {len(setup.groups)} groups</h1><p class="note">{sizes}</p>'
    for note in notes:
        yield f'<p class="note">{escape_html(note)}</p>'
    yield from _render_new_words(setup.groups, new_words)

    has_columns = len(setup.groups) <= _MAX_FREQUENCY_COLUMNS
    frequency_note = (
        "The last columns give the word's frequency" if has_columns else "The bars give its rate in each group"
    )
    yield (
        '<p class="note">Significant words are in bold. A score of 0 means the same use, and each has a 95% interval. '
        f"An effect size of 1 is the difference between two unrelated words. {frequency_note}. "
        "Click a heading to sort, and a blue word for its details.</p>"
        '<input type="search" placeholder="Find a word" aria-label="Find a word"><table class="shifts"><thead><tr>'
    )
    for heading in ("Word", *_SHIFT_HEADINGS, *(setup.groups if has_columns else ("Groups tested", "Frequency"))):
        yield f"<th><button>{isolate_text(heading)}</button></th>"
    yield "</tr></thead>"
    for row in rows:
        cells = _format_shift(row.shift)
        if has_columns:
            cells += [(frequency, f"{frequency:,}") for frequency in row.frequencies]
        else:
            group_count = row.shift.group_count if row.shift else 0
            bars = _render_bars(
                [frequency / size for frequency, size in zip(row.frequencies, token_counts, strict=True)]
            )
            cells += [(group_count, str(group_count)), (sum(row.frequencies), f"{sum(row.frequencies):,} {bars}")]
        yield from _render_row(row, cells)
    yield "</table>"


def _render_new_words(groups: Sequence[str], new_words: Sequence[NewWord]) -> Iterator[str]:
    if not new_words:
        return
    yield "<details><summary>New words by group</summary>"
    for group in groups:
        words = [isolate_text(new_word.word) for new_word in new_words if new_word.group == group]
        if words:
            rest = f" and {len(words) - _MAX_NEW_WORDS:,} more" if len(words) > _MAX_NEW_WORDS else ""
            yield f"<p><b>{isolate_text(group)}</b>: {', '.join(words[:_MAX_NEW_WORDS])}{rest}</p>"
    yield "</details>"


def _format_shift(shift: Shift | None) -> list[tuple[float, str]]:
    """Return the sort value and the text of each of `_SHIFT_HEADINGS`."""
    if shift is None:
        return [(-1, "not tested"), (-1, "–"), (2, "–"), (-1, "–")]
    return [
        (shift.score, f"{shift.score:.3f}"),
        (shift.low, f"{shift.low:.3f}–{shift.high:.3f}"),
        (shift.p_value, f"{shift.p_value:.3f}"),
        (shift.effect_size, f"{shift.effect_size:.2f}"),
    ]


def _render_bars(rates: Sequence[float]) -> str:
    max_rate = max(rates) or 1
    bars = "".join(f'<i style="height:{100 * rate / max_rate:.0f}%"></i>' for rate in rates)
    return f'<span class="bars" aria-hidden="true">{bars}</span>'


def _render_row(row: WordRow, cells: Sequence[tuple[float, str]]) -> Iterator[str]:
    label = isolate_text(row.word)
    if row.details:
        label = f'<button aria-expanded="false">{label}</button>'
    if row.shift and row.shift.new_in is not None:
        label += f" <small>new in {isolate_text(row.shift.new_in)}</small>"
    css_class = "significant" if row.shift and row.shift.significant else ""

    yield f'<tbody class="{css_class}"><tr><td>{label}</td>'
    for sort_value, text in cells:
        yield f'<td data-value="{sort_value:.6g}">{text}</td>'
    yield "</tr>"
    if row.details:
        yield f'<tr hidden><td class="wide" colspan="{len(cells) + 1}"><div class="groups">'
        for group, details in row.details.items():
            yield from _render_details(group, details, row.contrasts.get(group))
        yield "</div></td></tr>"
    yield "</tbody>"


def _render_details(group: str, details: WordDetails, contrast: Contrast | None) -> Iterator[str]:
    frequency = f"{details.frequency:,} times, {details.per_million:,.0f} per million"
    yield f"<div><h3>{isolate_text(group)} <small>{frequency}</small></h3>"
    if contrast is not None and contrast.score is None:
        yield "<p><small>Too rare to test, here or in the reference group.</small></p>"
    elif contrast is not None:
        estimate = f"{contrast.score:.3f} ({contrast.low:.3f}–{contrast.high:.3f}), p = {contrast.p_value:.3f}"
        yield f"<p><small>Against {isolate_text(contrast.reference)}:</small> {estimate}</p>"
    for label, ranking in {"Neighbors": details.neighbors, "Typical contexts": details.contexts}.items():
        if ranking:
            yield f"<p><small>{label}:</small> {', '.join(isolate_text(word) for word, _ in ranking)}</p>"
    for line in details.lines:
        quotation = f"…{escape_html(line.left)} <b>{escape_html(line.word)}</b> {escape_html(line.right)}…"
        yield f'<p class="line" dir="auto">{quotation} <small>{isolate_text(line.source)}</small></p>'
    yield "</div>"
