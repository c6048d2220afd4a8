"""Writers that store a list of paragraphs in each corpus format, and the readers that the peers use."""

import bz2
import html
import io
import itertools
import json
import tarfile
import zipfile
from pathlib import Path

_PARAGRAPHS_PER_MEMBER = 20


def _iter_members(paragraphs):
    for index, batch in enumerate(itertools.batched(paragraphs, _PARAGRAPHS_PER_MEMBER)):
        yield f"texts/{index:05}.txt", "\n".join(batch).encode()


def _write_xml(paragraphs, path):
    records = (f'<sp n="{index}"><p>{html.escape(text, quote=False)}</p></sp>' for index, text in enumerate(paragraphs))
    path.write_text("<TEI>\n" + "\n".join(records) + "\n</TEI>", encoding="utf-8")


def _write_html(paragraphs, path):
    elements = (f'<div class="text"><p>{html.escape(text)}</p></div>' for text in paragraphs)
    path.write_text("<!DOCTYPE html>\n<html><body>\n" + "\n".join(elements) + "\n</body></html>", encoding="utf-8")


def _write_json(paragraphs, path):
    records = [{"id": index, "text": text} for index, text in enumerate(paragraphs)]
    path.write_text(json.dumps(records, indent=1), encoding="utf-8")


def _write_zip(paragraphs, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _iter_members(paragraphs):
            archive.writestr(name, content)


def _write_tar(paragraphs, path):
    with tarfile.open(path, "w:xz", preset=1) as archive:
        for name, content in _iter_members(paragraphs):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def _write_bzip2(paragraphs, path):
    path.write_bytes(bz2.compress("\n".join(paragraphs).encode()))


def _read_xml(path):
    from xml.etree import ElementTree

    return "\n".join("".join(record.itertext()) for record in ElementTree.parse(path).iter("sp")).encode()


def _read_html(path):
    import re

    # This is not a parser, which favors the peer.
    return html.unescape(re.sub("<[^>]*>", "", path.read_text(encoding="utf-8"))).encode()


def _read_json(path):
    return "\n".join(record["text"] for record in json.loads(path.read_bytes())).encode()


def _read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return b"\n".join(map(archive.read, archive.infolist()))


def _read_tar(path):
    with tarfile.open(path, "r|xz") as archive:
        return b"\n".join(archive.extractfile(member).read() for member in archive)


def _read_bzip2(path):
    return bz2.decompress(path.read_bytes())


_WRITERS_AND_READERS = {
    ".xml": (_write_xml, _read_xml),
    ".html": (_write_html, _read_html),
    ".json": (_write_json, _read_json),
    ".zip": (_write_zip, _read_zip),
    ".xz": (_write_tar, _read_tar),
    ".bz2": (_write_bzip2, _read_bzip2),
}


def write_paragraphs(paragraphs, path):
    """Write `paragraphs` in the format that the suffix of `path` names, and return `path`."""
    write_file, _ = _WRITERS_AND_READERS[path.suffix]
    write_file(paragraphs, path)
    return path


def read_paragraphs(path):
    """Return the text of a file from `write_paragraphs` as UTF-8, with a paragraph on each line."""
    _, read_file = _WRITERS_AND_READERS[Path(path).suffix]
    return read_file(Path(path))
