"""HTML for a text with highlighted chains."""

from collections.abc import Iterable, Iterator, Mapping

from compsem.display.pages import escape_html, isolate_text

_HUE_STEP = 137  # degrees; the golden angle gives consecutive chains distinct colors


def render_chains(
    name: str, text: str, chain_count: int, boundaries: Iterable[tuple[int, int, bool]], tooltips: Mapping[int, str]
) -> Iterator[str]:
    """Render the body of the page.

    Args:
        name: The document's name.
        text: The document's text.
        chain_count: Number of chains.
        boundaries: For each start and end of a mention, properly nested: its character offset, the index of its
            chain, and whether it is a start.
        tooltips: Text to show for the mentions that start at each offset.

    Yields:
        HTML fragments.
    """
    yield f"<h2>{isolate_text(name)} <small>{chain_count:,} chains; click a mention to follow it</small></h2>"
    yield '<div class="text">'
    position = 0
    for offset, chain_index, is_start in boundaries:
        yield escape_html(text[position:offset])
        position = offset
        if is_start:
            hue = chain_index * _HUE_STEP % 360
            tooltip = escape_html(tooltips.get(offset, ""))
            yield f'<span class="mention" data-chain="{chain_index}" style="--hue:{hue}" title="{tooltip}">'
        else:
            yield f"<sub>{chain_index + 1}</sub></span>"
    yield escape_html(text[position:]) + "</div>"
