"""HTML for the labeled phrases of a sentence."""

from collections.abc import Iterator, Sequence

from compsem.display.pages import compute_hue, escape_html, isolate_text

_MAX_WORDS = 200
_SENTIMENT_GRADES = {
    "0": 0.0,
    "1": 0.25,
    "2": 0.5,
    "3": 0.75,
    "4": 1.0,
    "negative": 0.1,
    "neutral": 0.5,
    "positive": 0.9,
}
_RED_HUE = 15
_BLUE_HUE = 210


def _choose_color(label: str) -> str:
    """Return a CSS color: from red through gray to blue for grades of sentiment, and otherwise by the label's hash."""
    grade = _SENTIMENT_GRADES.get(label.lower())
    if grade is None:
        return f"hsl({compute_hue(label)} 65% 80%)"
    hue = _RED_HUE if grade < 0.5 else _BLUE_HUE
    intensity = abs(grade - 0.5)
    return f"hsl({hue} {170 * intensity:.0f}% {90 - 44 * intensity:.0f}%)"


def render_prediction(
    label: str, probability: float, words: Sequence[str], phrases: Sequence[tuple[int, int, int, str, float]]
) -> Iterator[str]:
    """Draw each phrase as a bar over its words.

    Args:
        label: Label of the sentence.
        probability: Probability of that label.
        words: Words of the sentence. The first 200 are drawn.
        phrases: The start, end, depth, label and probability of each phrase, the root included.

    Yields:
        Fragments of HTML.
    """
    visible_words = words[:_MAX_WORDS]
    word_row = max(depth for start, _, depth, _, _ in phrases if start < len(visible_words)) + 2
    yield f"<h2>{isolate_text(label)} <small>{probability:.2f}</small></h2>"
    yield '<div class="scroll"><div class="phrases" dir="auto">'
    for column, word in enumerate(visible_words, 1):
        yield f'<div style="grid-area:{word_row}/{column}">{escape_html(word)}</div>'
    for start, end, depth, phrase_label, phrase_probability in phrases:
        if start < len(visible_words):
            area = f"{depth + 1}/{start + 1}/auto/{min(end, len(visible_words)) + 1}"
            style = f"grid-area:{area};--color:{_choose_color(phrase_label)}"
            content = escape_html(phrase_label)
            yield f'<div class="node" style="{style}" title="{phrase_probability:.2f}">{content}</div>'
    yield "</div></div>"
    if len(words) > _MAX_WORDS:
        yield f'<p class="note">The first {_MAX_WORDS} words.</p>'
