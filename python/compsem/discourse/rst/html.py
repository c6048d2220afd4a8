"""HTML rendering of a rhetorical tree."""

from collections.abc import Iterable, Iterator, Sequence

from compsem.discourse.rst.elements import SPAN, Constituent, Unit
from compsem.display.pages import compute_hue, escape_html, isolate_text

MAX_INDENT_DEPTH = 30


def render_tree(name: str, units: Sequence[Unit], constituents: Iterable[Constituent]) -> Iterator[str]:
    """Render a tree as a flat list, since browsers limit how deeply elements nest.

    Args:
        name: The document's name.
        units: Its units.
        constituents: Its nodes and units in pre-order.

    Yields:
        Fragments of the page's body.
    """
    yield f"<h2>{isolate_text(name)} <small>a nucleus has a solid bar, and a satellite a dotted one</small></h2>"
    for constituent in constituents:
        content = ""
        if constituent.relation not in (SPAN, ""):
            hue = compute_hue(constituent.relation.partition("-")[0])
            content += f'<span class="label" style="--hue:{hue}">{escape_html(constituent.relation)}</span> '
        if constituent.node is None:
            content += isolate_text(units[constituent.first].text)
        if content:
            depth = min(constituent.depth, MAX_INDENT_DEPTH)
            yield f'<div class="part {constituent.role}" style="--depth:{depth}">{content}</div>'
