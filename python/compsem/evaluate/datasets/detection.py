"""Detection of the evaluation task from a test set's content."""

from compsem.errors import DataError, StrPath
from compsem.evaluate.datasets.analogy_questions import is_analogy_file
from compsem.evaluate.datasets.phrase_sets import detect_layout, is_tsvetkov_path
from compsem.evaluate.datasets.phrase_table import read_phrase_table, resembles_phrase_table
from compsem.evaluate.datasets.sentence_pairs import is_sentence_file
from compsem.evaluate.datasets.word_usages import find_score_files


def detect_task(path: StrPath, layout: str | None, column: str | None, encoding: str) -> str:
    """Determine which evaluation a test set belongs to.

    Args:
        path: A file or directory.
        layout: The layout that the user specified, if any.
        column: The rating column that the user specified, if any.
        encoding: The text encoding.

    Returns:
        `"similarity"`, `"sentences"`, `"analogies"`, `"phrases"`, `"compounds"`, `"change"` or `"metaphors"`.

    Raises:
        DataError: If the file is a malformed or ambiguous table of phrases.
    """
    if find_score_files(path):
        return "change"
    if is_tsvetkov_path(path):
        return "metaphors"
    if layout == "sentences" or (layout is None and is_sentence_file(path, encoding)):
        return "sentences"
    if layout is None and is_analogy_file(path, encoding):
        return "analogies"
    if layout is None and column is not None:
        return "similarity"
    try:
        table = read_phrase_table(path, encoding)
    except DataError:
        # The reader of word pairs accepts more files, and reports its own errors.
        if layout is None and not resembles_phrase_table(path, encoding):
            return "similarity"
        raise
    layout = detect_layout(table, path, layout)
    if layout in ("pairs", "landmarks"):
        return "phrases"
    return layout or "similarity"
