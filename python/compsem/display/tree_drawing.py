"""A tree as an SVG image, with its words in order along the bottom."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from compsem.display.pages import escape_html

_CHARACTER_WIDTH = 8.5  # pixels, at the font size of the image
_LEVEL_HEIGHT = 34
_COLUMN_GAP = 14
_TEXT_ASCENT = 14
_TEXT_DESCENT = 5
_SVG_ATTRIBUTES = 'xmlns="http://www.w3.org/2000/svg" font-family="monospace" font-size="14" text-anchor="middle"'


class DrawnNode(NamedTuple):
    """A node to draw.

    Attributes:
        label: Its label, or `""` for none.
        parent: The index of its parent, or -1 for the root.
        word_index: The index of its word, or -1 for none.
        depth: Its distance from the root.
    """

    label: str
    parent: int
    word_index: int
    depth: int


def render_tree(words: Sequence[str], nodes: Sequence[DrawnNode]) -> str:
    """Draw a constituency or a dependency tree. A node is above its word, or else midway above its children.

    Args:
        words: The words, in order.
        nodes: The nodes, each after all its children.

    Returns:
        An `svg` element.
    """
    word_centers, width = _lay_out_words(words, nodes)
    centers = _compute_centers(nodes, word_centers)
    baselines = [_LEVEL_HEIGHT * node.depth + 2 * _TEXT_ASCENT for node in nodes]
    word_baseline = max(baselines) + _LEVEL_HEIGHT

    edges = []
    word_links = []
    texts = []
    for node, center, baseline in zip(nodes, centers, baselines, strict=True):
        top, bottom = _find_anchors(node, baseline)
        if node.parent >= 0:
            _, parent_bottom = _find_anchors(nodes[node.parent], baselines[node.parent])
            edges.append(f"M{center:.0f} {top}L{centers[node.parent]:.0f} {parent_bottom}")
        if node.word_index >= 0:
            word_links.append(f"M{center:.0f} {bottom}V{word_baseline - _TEXT_ASCENT}")
        if node.label:
            texts.append(_render_text(node.label, center, baseline, "#0b57a4"))
    for word, center in zip(words, word_centers, strict=True):
        texts.append(_render_text(word, center, word_baseline, "#1c1c1c"))

    size = f'width="{width:.0f}" height="{word_baseline + _TEXT_ASCENT}"'
    return (
        f'<svg {_SVG_ATTRIBUTES} {size} role="img"><title>{_escape_xml(" ".join(words))}</title>'
        f'<rect {size} fill="#fff"/>'
        f'<path d="{"".join(word_links)}" stroke="#888" stroke-dasharray="2 3"/>'
        f'<path d="{"".join(edges)}" stroke="#1c1c1c"/>{"".join(texts)}</svg>'
    )


def _lay_out_words(words: Sequence[str], nodes: Sequence[DrawnNode]) -> tuple[list[float], float]:
    """Return the center of each word and the width of the image. A word's column also fits the labels above it."""
    column_widths = [_measure_text(word) for word in words]
    # A node widens the column of its word, or else that of one child. Thus the label of a unary chain fits.
    columns = [node.word_index for node in nodes]
    for index, node in enumerate(nodes):
        column_widths[columns[index]] = max(column_widths[columns[index]], _measure_text(node.label))
        if node.parent >= 0 and columns[node.parent] < 0:
            columns[node.parent] = columns[index]
    centers = []
    left: float = _COLUMN_GAP
    for column_width in column_widths:
        centers.append(left + column_width / 2)
        left += column_width + _COLUMN_GAP
    return centers, left


def _compute_centers(nodes: Sequence[DrawnNode], word_centers: Sequence[float]) -> list[float]:
    """Return the horizontal center of each node."""
    child_centers: list[list[float]] = [[] for _ in nodes]
    centers = []
    for index, node in enumerate(nodes):
        if node.word_index >= 0:
            centers.append(word_centers[node.word_index])
        else:
            centers.append((min(child_centers[index]) + max(child_centers[index])) / 2)
        if node.parent >= 0:
            child_centers[node.parent].append(centers[index])
    return centers


def _find_anchors(node: DrawnNode, baseline: int) -> tuple[int, int]:
    """Return the vertical positions at which lines end above and below a node. Without a label they meet."""
    if node.label:
        return baseline - _TEXT_ASCENT, baseline + _TEXT_DESCENT
    return baseline, baseline


def _measure_text(text: str) -> float:
    wide_count = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return _CHARACTER_WIDTH * (len(text) + wide_count)


def _render_text(text: str, center: float, baseline: int, color: str) -> str:
    return f'<text x="{center:.0f}" y="{baseline}" fill="{color}">{_escape_xml(text)}</text>'


def _escape_xml(text: str) -> str:
    """Escape `text`. Unlike HTML, XML also forbids form feeds and two noncharacters."""
    return escape_html(text).translate(dict.fromkeys(map(ord, "\f\ufffe\uffff"), "\ufffd"))
