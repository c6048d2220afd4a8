"""The one loader of every kind of saved file."""

import pkgutil
from typing import Any

from compsem.errors import DataError, StrPath
from compsem.storage.serialization import read_file, translate_content_errors

# A function is imported only when a file needs it, since some need PyTorch.
_LOADERS_BY_KIND = {
    "space": "compsem.vectors.space.documents:load_space",
    "index": "compsem.vectors.space.passage_index:PassageIndex.from_saved",
    "counts": "compsem.vectors.cooccurrence.counts:Counts.from_saved",
    "comparison": "compsem.analysis.comparison.result:Comparison.from_saved",
    "composition": "compsem.compose:from_saved",
    "neural": "compsem.neural:from_saved",
    "resolver": "compsem.discourse:Resolver.from_saved",
    "books": "compsem.discourse.coreference.books.model:BookModel.from_saved",
    "relations": "compsem.discourse:RhetoricalParser.from_saved",
}


def load(path: StrPath, *, mmap: bool = False) -> Any:
    """Load a saved space, counts or model, and verify its checksum. Loading runs no code from the file.

    Args:
        path: The file or directory that `save` wrote.
        mmap: Return arrays that are views of the memory-mapped file, which processes then share. The file must
            not be overwritten in place meanwhile, as `cp` does; saving over it from compsem is safe.

    Returns:
        An object of the class that was saved.

    Raises:
        DataError: If the file is damaged, is not compsem's, or has a newer format version.
        FileError: If the file cannot be read.
        MissingExtraError: If the model needs an extra that is not installed.

    Examples:
        >>> import tempfile
        >>> import compsem as cs
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     cs.Space(["tea"], [[1, 0]]).save(f"{directory}/drinks.space")
        ...     cs.load(f"{directory}/drinks.space").words
        ['tea']
    """
    saved = read_file(path, mapped=mmap)
    if saved.kind not in _LOADERS_BY_KIND:
        raise DataError(
            f"{path} holds {saved.kind!r}, not a space, counts or a model. Name the directory that contains it."
        )
    load_saved = pkgutil.resolve_name(_LOADERS_BY_KIND[saved.kind])
    with translate_content_errors(path):
        return load_saved(saved)
