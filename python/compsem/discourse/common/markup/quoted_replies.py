"""Lines that start with `>`: the quoted messages of an email, and Markdown's block quotes."""

import re

from compsem.discourse.common.markup.layout import Layout, list_lines

_QUOTE_MARKERS = re.compile(r"[ \ufeff]{0,3}(?:>(?![\d=]) ?)+")


def add_quoted_replies(text: str, layout: Layout, *, is_markdown: bool) -> None:
    """Add the quote depth of each line to `layout`, and hide the markers.

    Args:
        text: The text.
        layout: The layout, which is changed in place.
        is_markdown: Whether the markers and the blocks of the quotes are already in `layout`.
    """
    if ">" not in text:
        return
    lines = [(start, _QUOTE_MARKERS.match(text, start, end)) for start, end in list_lines(text)]
    depths = [markers[0].count(">") if markers else 0 for _, markers in lines]
    # In captions, ">>" marks a change of speaker.
    if 1 not in depths:
        return
    previous_depth = 0
    for (start, markers), depth in zip(lines, depths, strict=True):
        if depth != previous_depth:
            layout.quote_depths[start] = depth
            if not is_markdown:
                layout.add_boundary(start)
        if markers and not is_markdown:
            layout.hidden.append(markers.span())
        previous_depth = depth
