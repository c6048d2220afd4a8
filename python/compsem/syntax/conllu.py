"""CoNLL-U files to and from `Document`s. The core checks lines; this module rebuilds the text and offsets."""

import functools
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compsem.corpus.corpus import Corpus
from compsem.corpus.readers.file_source import FileSource, read_blocks
from compsem.errors import StrPath
from compsem.runtime.resources import pause_garbage_collection
from compsem.storage.atomic_write import write_lines
from compsem.syntax.document import Document, Sentence, Word, find_comment, format_newdoc_comment
from compsem.syntax.spacing import parse_spacing

logger = logging.getLogger("compsem")

Row = list[str]  # the ten columns of a line

_ID_COLUMN = 0
_FORM_COLUMN = 1
_MISC_COLUMN = 9

_make_word = functools.partial(tuple.__new__, Word)  # three times as fast as calling the class


class _RawSentence(NamedTuple):
    comments: list[str]
    word_rows: list[Row]
    other_rows: list[tuple[int, Row]]  # multiword tokens and empty nodes, with the number of words before each


def read_conllu(
    source: StrPath | Iterable[StrPath], *, encoding: str = "utf-8", on_error: str = "error"
) -> list[Document]:
    """Read CoNLL-U files. Each file starts a document, and so does each `# newdoc`.

    Of CoNLL-U Plus the ten standard columns are read. A file without `# newdoc` gets one with its name.

    Args:
        source: Files or directories.
        encoding: Their character encoding.
        on_error: `"error"`, or `"skip"` to drop and report malformed sentences.

    Returns:
        The documents. Their text is rebuilt from the forms and the spacing entries.

    Raises:
        DataError: If a sentence is malformed. The message gives the file and the line.
        FileError: If a file cannot be read.
    """
    with pause_garbage_collection():
        return list(iter_conllu(source, encoding=encoding, on_error=on_error))


def iter_conllu(
    source: StrPath | Iterable[StrPath], *, encoding: str = "utf-8", on_error: str = "error"
) -> Iterator[Document]:
    """Read CoNLL-U files as `read_conllu` does, one document at a time.

    Args:
        source: Files or directories.
        encoding: Their character encoding.
        on_error: `"error"`, or `"skip"` to drop and report malformed sentences.

    Yields:
        Each document.

    Raises:
        DataError: If a sentence is malformed.
    """
    yield from iter_parsed_corpus(Corpus(source, format="conllu", encoding=encoding, on_error=on_error))


def iter_parsed_corpus(corpus: Corpus) -> Iterator[Document]:
    """Iterate over the documents of a corpus of CoNLL-U files."""
    files = corpus.text_source
    assert isinstance(files, FileSource)
    for file in files.sources:
        blocks = read_blocks([file], files.options)
        raw_sentences = (_RawSentence(*sentence) for _, sentences in blocks for sentence in sentences)
        documents = _group_documents(raw_sentences, os.path.basename(file.name))
        if (first_document := next(documents, None)) is None:
            logger.warning("%s contains no CoNLL-U sentences.", file.name)
            continue
        yield first_document
        yield from documents


def write_conllu(documents: Document | Iterable[Document], path: StrPath) -> None:
    """Write documents so that `read_conllu` restores them. The format cannot hold a document without words.

    Args:
        documents: One document or several.
        path: The file to write, which is compressed if its name ends with `.gz`.

    Raises:
        FileError: If the file cannot be written.
    """
    write_lines(map(Document.to_conllu, [documents] if isinstance(documents, Document) else documents), path)


def _group_documents(raw_sentences: Iterable[_RawSentence], name: str) -> Iterator[Document]:
    """Split the sentences of a file at each `# newdoc`. `name` is that of a document before the first."""
    document_sentences: list[_RawSentence] = []
    comments: list[str] = []  # a blank line may separate some from their sentence
    for sentence in raw_sentences:
        comments += sentence.comments
        if not sentence.word_rows:
            continue
        if not document_sentences and find_comment(comments, "newdoc") is None:
            comments.insert(0, format_newdoc_comment(name))  # as it is written, so that reading it again is equal
        new_name = find_comment(comments, "newdoc")
        if new_name is not None:
            if document_sentences:
                yield _build_document(document_sentences, name)
            document_sentences = []
            name = new_name
        document_sentences.append(_RawSentence(comments, sentence.word_rows, sentence.other_rows))
        comments = []
    if document_sentences:
        yield _build_document(document_sentences, name)


def _group_tokens(sentence: _RawSentence) -> list[tuple[Row, Sequence[Row]]]:
    """Pair each surface token with its words: more than one for a multiword token such as `del`."""
    rows = sentence.word_rows
    multiword_rows = {index: row for index, row in sentence.other_rows if "-" in row[_ID_COLUMN]}
    tokens: list[tuple[Row, Sequence[Row]]] = []
    next_index = 0
    for index, multiword_row in multiword_rows.items():
        if next_index <= index < len(rows):
            tokens += [(row, (row,)) for row in rows[next_index:index]]
            next_index = max(int(multiword_row[_ID_COLUMN].rpartition("-")[2]), index + 1)
            tokens.append((multiword_row, rows[index:next_index]))
    return tokens + [(row, (row,)) for row in rows[next_index:]]


def _build_document(raw_sentences: list[_RawSentence], name: str) -> Document:
    chunks: list[str] = []
    text_length = 0
    pending_space: str | None = ""  # after the previous token; None where the file does not state it
    word_lists = []
    for sentence in raw_sentences:
        words: list[Word] = []
        if pending_space is None and find_comment(sentence.comments, "newpar") is not None:
            pending_space = "\n\n"
        for token_row, word_rows in _group_tokens(sentence):
            token_form = token_row[_FORM_COLUMN]
            space_before, space_after = parse_spacing(token_row[_MISC_COLUMN])
            separator = (" " if pending_space is None else pending_space) + space_before
            pending_space = space_after
            chunks += (separator, token_form)
            start = text_length + len(separator)
            text_length = start + len(token_form)
            # The words of `del` share its offsets, and those of `don't` divide them.
            is_concatenation = len(word_rows) == 1 or "".join(row[_FORM_COLUMN] for row in word_rows) == token_form
            for _, form, lemma, pos, tag, features, head_id, relation, enhanced, misc in word_rows:
                head = None if head_id == "_" or int(head_id) == 0 else int(head_id) - 1
                end = start + len(form) if is_concatenation else text_length
                words.append(_make_word((form, lemma, pos, tag, features, head, relation, enhanced, misc, start, end)))
                if is_concatenation:
                    start = end
        word_lists.append(words)
    text = "".join(chunks) + (pending_space or "")
    sentences = []
    for sentence, words in zip(raw_sentences, word_lists, strict=True):
        other_lines = [(index, "\t".join(row)) for index, row in sentence.other_rows]
        sentences.append(Sentence(text[words[0].start : words[-1].end], words, sentence.comments, other_lines))
    return Document(text, sentences, name)
