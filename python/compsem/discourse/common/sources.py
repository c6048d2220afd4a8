"""The inputs of the discourse functions: strings, paths, parsed documents and corpora."""

import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from compsem.corpus.corpus import Corpus
from compsem.corpus.readers.sources import MARKDOWN_SUFFIXES
from compsem.discourse.common.markup.detection import find_layout, has_markdown_code
from compsem.discourse.common.markup.layout import Layout, Markup
from compsem.discourse.common.markup.projection import Projection
from compsem.discourse.common.token_table import TokenTable
from compsem.errors import UsageError
from compsem.syntax.document import Document
from compsem.syntax.parsing import iter_parsed_texts, name_texts

Source = str | os.PathLike[str] | Document  # a string is the text itself

MAX_PATH_LENGTH = 260  # longer strings are not tested for being file names


class _UnparsedText(NamedTuple):
    """A `text` with its `layout`. Without a `name`, it is named by its index."""

    text: str
    layout: Layout
    name: str | None = None


def check_single_source(source: object, function_name: str) -> None:
    """Check the argument of a function that takes one text.

    Args:
        source: The argument.
        function_name: Name of the function, which has a `_batch` counterpart.

    Raises:
        UsageError: If `source` is not a string, a path or a `Document`.
    """
    if not isinstance(source, str | os.PathLike | Document):
        raise UsageError(
            f"{function_name} takes a string, a Path or a Document, not {type(source).__name__}. "
            f"For many, use {function_name}_batch."
        )


def iter_token_tables(
    sources: Iterable[Source] | Corpus, *, entities: bool, processes: int | None, markup: Markup = Markup.PLAIN
) -> Iterator[TokenTable]:
    """Parse the sources that are not yet parsed.

    Args:
        sources: Strings, paths and documents, or a corpus, in which a plain file is by default one document.
        entities: Whether to recognize named entities.
        processes: Number of parser processes. `None` uses all cores.
        markup: The kind of the texts. Only their prose is parsed.

    Returns:
        An iterator over a table for each source, in order.

    Raises:
        UsageError: If `sources` is a single text, or a string is the name of a `.txt` file.
    """
    if isinstance(sources, Corpus):
        corpus = sources.with_settings(sources.tokenizer, {"documents": "file"})
        named_texts, total_length = name_texts(corpus)
        texts = (_UnparsedText(text, find_layout(text, markup, name), name) for name, text in named_texts)
        return map(TokenTable, _parse_prose(texts, total_length, entities, processes))
    if isinstance(sources, str) or not isinstance(sources, Iterable):
        raise UsageError(f"Give a list of strings, paths or Documents, or a Corpus; not {sources!r:.60}.")
    return map(TokenTable, _iter_documents(sources, entities, processes, markup))


def _parse_prose(
    texts: Iterable[_UnparsedText], total_length: int | None, entities: bool, processes: int | None
) -> Iterator[Document]:
    projections: deque[Projection | None] = deque()

    def iter_parser_inputs() -> Iterator[tuple[str, str]]:
        for index, (text, layout, name) in enumerate(texts):
            projection = None if layout.is_empty else Projection(text, layout)
            projections.append(projection)
            yield str(index) if name is None else name, text if projection is None else projection.text

    for document in iter_parsed_texts(iter_parser_inputs(), total_length, entities=entities, processes=processes):
        projection = projections.popleft()
        yield document if projection is None else projection.restore(document)


def _iter_documents(
    sources: Iterable[Source], entities: bool, processes: int | None, markup: Markup
) -> Iterator[Document]:
    items = (_read_source(source, markup) for source in sources)
    for is_parsed, group in itertools.groupby(items, lambda item: isinstance(item, Document)):
        if is_parsed:
            yield from cast(Iterator[Document], group)
        else:
            yield from _parse_prose(cast(Iterator[_UnparsedText], group), None, entities, processes)


def _read_document(document: Document, markup: Markup) -> Document | _UnparsedText:
    """Return `document`, or its text if that has Markdown code or stated markup, which its parse treats as prose."""
    if markup is Markup.AUTO and not has_markdown_code(document.text):
        return document
    layout = find_layout(document.text, markup)
    return document if layout.is_empty else _UnparsedText(document.text, layout, document.name)


def _read_source(source: Source, markup: Markup) -> Document | _UnparsedText:
    if isinstance(source, Document):
        return _read_document(source, markup)
    if isinstance(source, os.PathLike):
        text = "\n\n".join(Corpus(source, documents="file").texts())
        return _UnparsedText(text, find_layout(text, markup, os.fspath(source)))
    if not isinstance(source, str):
        return _UnparsedText(source, Layout())  # the parser reports its type and index
    may_be_path = len(source) < MAX_PATH_LENGTH and source.lower().endswith((".txt", *MARKDOWN_SUFFIXES))
    if may_be_path and os.path.isfile(source):
        raise UsageError(f"{source!r} names a file, and a string is taken as the text itself. Give Path({source!r}).")
    return _UnparsedText(source, find_layout(source, markup))
