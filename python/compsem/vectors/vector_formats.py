"""Reading and writing spaces and counts in other tools' file formats."""

import logging
import os
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from compsem import _core
from compsem.corpus.readers.sources import resolve_encoding
from compsem.corpus.vocab import Vocab
from compsem.errors import DataError, StrPath, UsageError
from compsem.numerics.arrays import Float32Array
from compsem.runtime.execution import start_execution
from compsem.runtime.threads import resolve_thread_count
from compsem.runtime.validation import check_choice, check_integer
from compsem.storage.atomic_write import open_atomic
from compsem.storage.serialization import is_saved_file
from compsem.vectors.cooccurrence.counts import Counts
from compsem.vectors.pipeline_config import ImportReport, PipelineConfig
from compsem.vectors.provenance import Provenance
from compsem.vectors.space.projection import Projection
from compsem.vectors.space.space import Space

logger = logging.getLogger("compsem")

# Each vector format's layout in the Rust core.
VECTOR_FORMATS = {"word2vec": "text", "word2vec-binary": "binary", "glove": "headless", "fasttext": "text"}
MATRIX_FORMATS = ("npz", "mtx")

_FORMAT_BY_SUFFIX = {".txt": "word2vec", ".vec": "fasttext", ".bin": "word2vec-binary", ".npz": "npz", ".mtx": "mtx"}
_WORD_SEPARATOR = re.compile(r"[ \t\n\r\v\f\0]")
_LINE_SEPARATOR = re.compile(r"[\n\r]")
_MAX_LOGGED_ENTRIES = 5


def read_vectors(
    path: StrPath, *, limit: int | None = None, encoding: str = "utf-8", threads: int | None = None
) -> Space:
    """Read word2vec text or binary, GloVe text, or fastText `.vec` or `.bin`. The content determines the format.

    Args:
        path: The file, which may be compressed, or the only member of an archive.
        limit: Read only the first `limit` vectors.
        encoding: Encoding of the words, if the file has no byte order mark.
        threads: Number of threads. `None` uses all cores.

    Returns:
        A dense space. For a repeated word the first entry is kept, and an entry whose word is blank or ends inside a
        character is skipped, each with a warning. A fastText model gives the vectors and counts of its vocabulary.

    Raises:
        FileError: If the file cannot be opened.
        DataError: If it is not a vector file, or is malformed.
    """
    max_vectors = 2**63 - 1 if limit is None else check_integer("limit", limit)
    if is_saved_file(path):
        raise DataError(f"{path} is not a vector file. If compsem saved it, open it with load.")
    if not os.path.isfile(path):
        raise DataError(
            f"{path} is a pipe or a device, and vectors are read from files. Name the file: it may be compressed."
        )
    with start_execution(resolve_thread_count(threads), "Reading", unit="vectors") as execution:
        lexicon, values, ignored = _core.read_vectors(execution, path, resolve_encoding(encoding), max_vectors)
    provenance = Provenance(PipelineConfig(imported=_report_ignored_entries(path, *ignored)))
    return Space.from_components(Vocab(lexicon), values.reshape(len(lexicon), -1), Projection(), provenance)


def _report_ignored_entries(
    path: StrPath, duplicates: list[tuple[str, int]], skipped_positions: list[int], position_unit: str
) -> ImportReport:
    if duplicates:
        examples = ", ".join(
            f"{word!r} ({position_unit} {position})" for word, position in duplicates[:_MAX_LOGGED_ENTRIES]
        )
        logger.warning("%s repeats %d words, and the first entry of each is kept: %s.", path, len(duplicates), examples)
    if skipped_positions:
        examples = ", ".join(f"{position_unit} {position}" for position in skipped_positions[:_MAX_LOGGED_ENTRIES])
        message = "%s: skipped %d of its entries, whose word is blank or not valid in its encoding: %s."
        logger.warning(message, path, len(skipped_positions), examples)
    return ImportReport(len(duplicates), len(skipped_positions))


def export(
    item: Space | Counts,
    path: StrPath,
    format: str | None = None,
    *,
    spaces: str | None = None,
    threads: int | None = None,
) -> list[Path]:
    """Write a dense space as a vector file, or counts or a sparse space as a matrix.

    Args:
        item: The space or counts.
        path: Output path. A matrix's words are written to `NAME.rows.txt` and `NAME.columns.txt`, one per line.
        format: `"word2vec"`, `"word2vec-binary"`, `"glove"`, `"fasttext"`, `"npz"` or `"mtx"`. By default it
            follows the suffix: `.txt`, `.bin`, `.vec`, `.npz` or `.mtx`.
        spaces: Replacement for white space inside a word, which vector files cannot hold.
        threads: Number of threads. `None` uses all cores.

    Returns:
        The paths of the files written.

    Raises:
        UsageError: If the format is unknown, or cannot hold `item`.
        DataError: If a word is empty, or contains a separator of the format.
        FileError: If a file cannot be written.
    """
    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".gz", ".zst") or (format is None and suffix not in _FORMAT_BY_SUFFIX):
        raise UsageError(
            f"Cannot write {suffix or 'a file without a suffix'}. End the name in one of "
            f"{', '.join(_FORMAT_BY_SUFFIX)}, or give format (--format) with an uncompressed name."
        )
    format = check_choice("format", format or _FORMAT_BY_SUFFIX[suffix], (*VECTOR_FORMATS, *MATRIX_FORMATS))
    if format in MATRIX_FORMATS:
        return _export_matrix(item, Path(path), format)
    vectors = get_dense_vectors(item, "A vector file")
    assert isinstance(item, Space)
    vocab = item.vocab
    if spaces is not None:
        vocab = Vocab([spaces.join(_WORD_SEPARATOR.split(word)) for word in vocab])
    _check_writable_words(vocab, _WORD_SEPARATOR)
    with (
        open_atomic(path) as temporary_path,
        start_execution(resolve_thread_count(threads), "Writing", len(vocab)) as execution,
    ):
        _core.write_vectors(execution, temporary_path, vocab.lexicon, vectors, VECTOR_FORMATS[format])
    return [Path(path)]


def get_dense_vectors(item: Space | Counts, destination: str) -> Float32Array:
    """Return the read-only vectors of a dense space, or raise a `UsageError` that names `destination`."""
    if not isinstance(item, Space) or not isinstance(item.index.vectors, np.ndarray):
        raise UsageError(f"{destination} needs a dense space. Reduce this with svd first, or export it as npz or mtx.")
    return item.index.vectors


def _check_writable_words(vocab: Vocab, separator: re.Pattern[str]) -> None:
    """Raise `DataError` if a word is empty or contains `separator`."""
    if separator.search("".join(vocab.words)) or vocab.lexicon.get_id("") is not None:
        word = next(word for word in vocab if not word or separator.search(word))
        raise DataError(
            f'The word {word!r} cannot be written in this format. Pass spaces="_" (--spaces _) for a '
            "vector file, or use compsem's own format, which holds any word."
        )


def _export_matrix(item: Space | Counts, path: Path, format: str) -> list[Path]:
    import scipy.io
    import scipy.sparse

    if isinstance(item, Counts):
        matrix = item.matrix
        rows = item.rows
    elif item.is_sparse:
        matrix = item.vectors
        rows = item.vocab
    else:
        raise UsageError(f"{format} is for counts and sparse spaces. Export a dense space as .txt, .vec or .bin.")
    vocab_by_path = {path.with_suffix(".rows.txt"): rows}
    if item.columns is not None:
        vocab_by_path[path.with_suffix(".columns.txt")] = item.columns
    for vocab in vocab_by_path.values():
        _check_writable_words(vocab, _LINE_SEPARATOR)
    # No file is renamed to its final path until all have been written.
    with ExitStack() as stack:
        with open(stack.enter_context(open_atomic(path)), "wb") as file:
            if format == "npz":
                scipy.sparse.save_npz(file, matrix, compressed=False)
            else:
                scipy.io.mmwrite(file, matrix, symmetry="general")
        for vocab_path, vocab in vocab_by_path.items():
            temporary_path = stack.enter_context(open_atomic(vocab_path))
            temporary_path.write_bytes("".join(f"{word}\n" for word in vocab).encode())
    return [path, *vocab_by_path]
