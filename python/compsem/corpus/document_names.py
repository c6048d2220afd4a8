"""The names of documents. Results save them, so they never hold an absolute path."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from compsem.corpus.corpus import Corpus
from compsem.corpus.readers.sources import format_path
from compsem.errors import UsageError


def get_document_names(corpus: Corpus, document_count: int, column: str | None) -> list[str]:
    """Name the documents that were read.

    Args:
        corpus: The corpus.
        document_count: Number of documents.
        column: The metadata column of names. With `None`, a document is named by its file or its index.

    Returns:
        A name for each document.

    Raises:
        UsageError: If `column` is provided, and documents are smaller than records.
    """
    if column is None:
        return _get_whole_file_names(corpus) or list(map(str, range(document_count)))
    if not corpus.has_whole_records:
        raise UsageError(
            f'Metadata describes whole files, so {column!r} can name documents only with documents="file".'
        )
    return list(map(str, corpus.column(column)))


def iter_named_texts(corpus: Corpus, default_unit: str) -> Iterator[tuple[str, str]]:
    """Iterate over each document's name and text. `default_unit` applies if `documents` was not specified."""
    corpus = corpus.with_default_unit(default_unit)
    names = _get_whole_file_names(corpus) or map(str, itertools.count())
    return zip(names, corpus.texts(), strict=False)


def _get_whole_file_names(corpus: Corpus) -> list[str]:
    return get_file_names(corpus.text_source.paths) if corpus.unit == "file" else []


def get_file_names(paths: Sequence[str]) -> list[str]:
    """Name files by their paths below their common directory.

    Args:
        paths: Absolute paths.

    Returns:
        A name for each file, with `/` as the separator. The list is empty if `paths` has duplicates.
    """
    if len(set(paths)) < len(paths):
        return []
    common_directory = os.path.commonpath([os.path.dirname(path) for path in paths])
    if common_directory == os.path.dirname(common_directory):
        # Below the root, a relative path reveals as much as an absolute one.
        names = _find_unique_suffixes(paths)
    else:
        names = [path[len(common_directory) + 1 :].replace(os.sep, "/") for path in paths]
    return list(map(format_path, names))


def _find_unique_suffixes(paths: Sequence[str]) -> list[str]:
    """Keep the fewest trailing components that distinguish all `paths`."""
    components = [PurePath(path).parts[1:] for path in paths]
    suffixes = []
    for length in range(1, max(map(len, components)) + 1):
        suffixes = ["/".join(path_components[-length:]) for path_components in components]
        if len(set(suffixes)) == len(paths):
            break
    return suffixes
