"""`parse`: from text of any length to `Document`s, in batches and over several processes."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from compsem.corpus.corpus import Corpus
from compsem.corpus.document_names import iter_named_texts
from compsem.errors import DataError, StrPath, UsageError
from compsem.runtime.progress import ProgressTask
from compsem.syntax.chunking import BLANK_LINE, Chunk, iter_batches, iter_chunks, normalize_whitespace
from compsem.syntax.document import Document, Sentence, Word, format_newdoc_comment
from compsem.syntax.parse_journal import ParseJournal, ParseState
from compsem.syntax.parser_pool import parse_batches
from compsem.syntax.spacing import format_spacing
from compsem.syntax.spacy_adapter import DEFAULT_MODEL, ParsedText, ParsedWord, SpacyParser

PARAGRAPH_LOOKBEHIND = 200  # characters before a sentence that are searched for a blank line

_NON_SPACE = re.compile(r"[^\s\0\ufeff]")


@dataclass(frozen=True)
class ParseTotals:
    """The numbers of `documents`, `sentences` and `words`, punctuation included, that `parse_to_conllu` wrote."""

    documents: int = 0
    sentences: int = 0
    words: int = 0


class _ParsedChunk(NamedTuple):
    chunk: Chunk
    sentences: list[Sentence]


@overload
def parse(source: str, *, model: Any = ..., entities: bool = ..., processes: int | None = ...) -> Document: ...  # type: ignore[overload-overlap]
@overload
def parse(
    source: Iterable[str] | Corpus, *, model: Any = ..., entities: bool = ..., processes: int | None = ...
) -> list[Document]: ...


def parse(
    source: str | Iterable[str] | Corpus,
    *,
    model: Any = DEFAULT_MODEL,
    entities: bool = False,
    processes: int | None = None,
) -> Document | list[Document]:
    """Parse text into sentences with dependency trees.

    A blank line ends a sentence, and a single line break is a space. Unless the corpus specifies otherwise, each
    paragraph of a plain file is one document.

    Args:
        source: One string, several strings, or a corpus.
        model: The name or directory of a spaCy model, or a loaded pipeline.
        entities: Whether to recognize named entities, as `NE=B-PERSON` in `Word.misc`. This is slower.
        processes: Number of worker processes. By default all cores on Linux, and elsewhere one.

    Returns:
        A `Document` for one string, and otherwise a list of them.

    Raises:
        MissingExtraError: If spaCy or `model` is not installed.
        UsageError: If `source` or one of its items has another type.
        DataError: If `model` has no dependency parser.
        MemoryBudgetError: If a worker process dies.

    Examples:
        >>> import compsem as cs
        >>> [(word.text, word.relation) for word in cs.parse("The dog barked.").words]
        [('The', 'det'), ('dog', 'nsubj'), ('barked', 'root'), ('.', 'punct')]
    """
    documents = list(iter_parsed(source, model=model, entities=entities, processes=processes))
    return documents[0] if isinstance(source, str) else documents


def iter_parsed(
    source: Iterable[str] | Corpus, *, model: Any = DEFAULT_MODEL, entities: bool, processes: int | None
) -> Iterator[Document]:
    """Yield one document at a time. The arguments are those of `parse`."""
    named_texts, total_length = name_texts(source)
    return iter_parsed_texts(named_texts, total_length, model=model, entities=entities, processes=processes)


def iter_parsed_texts(
    named_texts: Iterable[tuple[str, str]],
    total_length: int | None,
    *,
    model: Any = DEFAULT_MODEL,
    entities: bool,
    processes: int | None,
) -> Iterator[Document]:
    """Yield a document for each name and text. `total_length` is their number of characters, if known."""
    batches = _split_texts(named_texts)
    with ProgressTask("Parsing", total_length, "characters") as progress:
        parsed_batches = _build_batches(parse_batches(batches, model, entities, processes), ParseState(), progress)
        parsed_chunks = itertools.chain.from_iterable(chunks for chunks, _ in parsed_batches)
        for _, group in itertools.groupby(parsed_chunks, lambda parsed: parsed.chunk.document_index):
            document_chunks = list(group)
            first_chunk = document_chunks[0].chunk
            sentences = [sentence for parsed in document_chunks for sentence in parsed.sentences]
            yield Document(first_chunk.document_text, sentences, first_chunk.document_name)


def parse_to_conllu(
    source: Iterable[str] | Corpus,
    path: StrPath,
    *,
    model: Any = DEFAULT_MODEL,
    entities: bool = False,
    processes: int | None = None,
) -> ParseTotals:
    """Parse text, and write each sentence to a CoNLL-U file as it is parsed, so that memory does not grow.

    After an interruption or an error, the finished part stays in a hidden directory beside `path`. The next call with
    that `path` and the same named `model` continues from it, as far as the text is unchanged.

    Args:
        source: As for `parse`.
        path: The file to write, which is compressed if its name ends with `.gz`.
        model: As for `parse`.
        entities: As for `parse`.
        processes: As for `parse`.

    Returns:
        The numbers of documents, sentences and words.

    Raises:
        DataError: If `source` has no words. The other errors are those of `parse`.
        FileError: If `path` cannot be written.
    """
    named_texts, total_length = name_texts(source)
    batches = _split_texts(named_texts)
    with (
        ParseJournal(path, SpacyParser(model, entities).compute_fingerprint()) as journal,
        ProgressTask("Parsing", total_length, "characters") as progress,
    ):
        parses = parse_batches(journal.skip_finished(batches, progress), model, entities, processes)
        for parsed_chunks, state in _build_batches(parses, journal.state, progress):
            conllu = "".join(sentence.to_conllu() for parsed in parsed_chunks for sentence in parsed.sentences)
            journal.append_batch([parsed.chunk for parsed in parsed_chunks], conllu, state)
        if not journal.state.words:
            journal.discard()
            raise DataError("The corpus is empty: it holds no words. Give files or texts that have some.")
        journal.commit()
    return ParseTotals(journal.state.documents, journal.state.sentences, journal.state.words)


def build_document(text: str, parsed_text: ParsedText) -> Document:
    """Build the document of `text` from a parse of all its words."""
    return Document(text, _build_sentences(Chunk(0, "0", text, 0, len(text)), parsed_text, 1), "0")


def name_texts(source: Iterable[str] | Corpus) -> tuple[Iterable[tuple[str, str]], int | None]:
    """Return each name and text of `source`, and its approximate number of characters if that is known."""
    named_texts: Iterable[tuple[str, str]]
    total_length = None
    if isinstance(source, Corpus):
        named_texts = iter_named_texts(source, "paragraph")
        total_length = source.text_source.text_size or None
    elif isinstance(source, Iterable):
        texts = [source] if isinstance(source, str) else source
        named_texts = ((str(index), text) for index, text in enumerate(texts))
    else:
        raise UsageError(
            f"parse takes a string, a list of strings or a Corpus. For a file, pass Corpus({source!r:.60})."
        )
    return named_texts, total_length


def _split_texts(named_texts: Iterable[tuple[str, str]]) -> Iterator[list[Chunk]]:
    chunks = (chunk for index, (name, text) in enumerate(named_texts) for chunk in iter_chunks(index, name, text))
    return iter_batches(chunks)


def _build_batches(
    parses: Iterable[tuple[list[Chunk], list[ParsedText]]], state: ParseState, progress: ProgressTask
) -> Iterator[tuple[list[_ParsedChunk], ParseState]]:
    """Yield the sentences of each batch, and the counts after it. `state` has the counts before the first."""
    for batch, parsed_texts in parses:
        parsed_chunks = []
        for chunk, parsed_text in zip(batch, parsed_texts, strict=True):
            earlier_count = state.document_sentences if chunk.start else 0
            parsed_chunks.append(_ParsedChunk(chunk, _build_sentences(chunk, parsed_text, earlier_count + 1)))
            state = ParseState(
                documents=chunk.document_index + 1,
                sentences=state.sentences + len(parsed_text),
                words=state.words + sum(map(len, parsed_text)),
                document_sentences=earlier_count + len(parsed_text),
            )
            progress.advance(chunk.stop - chunk.start)
        yield parsed_chunks, state


def _build_sentences(chunk: Chunk, parsed_text: ParsedText, first_number: int) -> list[Sentence]:
    """Build the sentences of `chunk`, which are numbered within their document from `first_number`."""
    text = chunk.document_text
    sentences = []
    offset = chunk.start
    for number, parsed_words in enumerate(parsed_text, first_number):
        words = _align_words(chunk, parsed_words, offset, starts_document=number == 1)
        offset = words[-1].end
        sentence_text = text[words[0].start : offset]
        comments = [format_newdoc_comment(chunk.document_name)] if number == 1 else []
        if number == 1 or _follows_blank_line(text, words[0].start):
            comments.append("# newpar")
        comments.append(f"# sent_id = {chunk.document_index}-{number}")
        comments.append(f"# text = {normalize_whitespace(sentence_text)}")
        sentences.append(Sentence(sentence_text, words, comments))
    return sentences


def _align_words(chunk: Chunk, parsed_words: list[ParsedWord], offset: int, *, starts_document: bool) -> list[Word]:
    """Locate a sentence's words in the original text from `offset`, and record the white space between them."""
    text = chunk.document_text
    words: list[Word] = []
    end = offset
    for form, lemma, pos, tag, features, head, relation, entity_tag in parsed_words:
        start = text.find(form, end, chunk.stop)
        if start < 0:
            raise DataError(f"The model's tokenizer changed the text at {form!r}. Use one that keeps it.")
        end = start + len(form)
        leading_space = text[:start] if starts_document and not words else ""
        has_single_space = text[end : end + 1] == " " and text[end + 1 : end + 2].isalnum()
        is_default = has_single_space and not leading_space and not entity_tag
        misc = "_" if is_default else _format_misc(text, leading_space, end, entity_tag)
        words.append(Word(form, lemma, pos, tag, features, head, relation, "_", misc, start, end))
    return words


def _follows_blank_line(text: str, start: int) -> bool:
    preceding_text = text[max(start - PARAGRAPH_LOOKBEHIND, 0) : start]
    return BLANK_LINE.search(preceding_text, len(preceding_text.rstrip())) is not None


def _format_misc(text: str, leading_space: str, word_end: int, entity_tag: str) -> str:
    next_character = _NON_SPACE.search(text, word_end)
    trailing_space = text[word_end : next_character.start() if next_character else len(text)]
    entries = format_spacing(leading_space, trailing_space, is_last=next_character is None)
    if entity_tag:
        entries.append(f"NE={entity_tag}")
    return "|".join(entries) or "_"
