"""Self-contained HTML pages.

All text passes through `escape_html`, and the content security policy lets only the page's own script run.
"""

import base64
import hashlib
import html
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from compsem.errors import StrPath
from compsem.storage.atomic_write import write_lines

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


def escape_html(text: object) -> str:
    """Escape `str(text)` for an element or a quoted attribute, and replace its control characters."""
    return html.escape(_CONTROL_CHARACTERS.sub("\ufffd", str(text)))


def isolate_text(text: object) -> str:
    """Escape `text` inside an element that isolates its writing direction."""
    return f"<bdi>{escape_html(text)}</bdi>"


def compute_hue(name: str) -> int:
    """Hash `name` to a hue in degrees."""
    return zlib.crc32(name.encode(errors="replace")) % 360


def _read_asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def render_document(results: Iterable["HtmlResult"]) -> str:
    """Render `results` in order as one HTML document, under the title of the last."""
    title = "compsem"
    body: list[str] = []
    for result in results:
        title, fragments = result.render_body()
        body += fragments
    style = _read_asset("page.css")
    script = _read_asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>\n'
        f"<style>{style}</style></head><body>\n{''.join(body)}\n<script>{script}</script></body></html>\n"
    )


class HtmlResult(ABC):
    """A result that renders as a page and displays itself in a notebook."""

    @abstractmethod
    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the page's title and the HTML fragments of its body."""

    def to_html(self, path: StrPath | None = None) -> str:
        """Render a page that needs no other file and no network.

        Args:
            path: A file to which the page is also written.

        Returns:
            The HTML document.

        Raises:
            FileError: If `path` cannot be written.
        """
        page = render_document([self])
        if path is not None:
            write_lines([page], path)
        return page

    def _repr_html_(self) -> str:
        # An iframe separates the page's style and script from the notebook's.
        style = "width:100%;height:32em;border:1px solid #ddd;resize:vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'
