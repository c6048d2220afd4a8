"""`Corpus`: a description of text that can be read any number of times."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

from compsem.corpus.column_types import TypedColumn
from compsem.corpus.encoding import encode_corpus, iter_documents, select_vocabulary
from compsem.corpus.metadata import Table, TypedTable, is_data_frame
from compsem.corpus.metadata_keys import KeyColumns
from compsem.corpus.readers.factory import FileLayout, open_files, open_frame, open_texts
from compsem.corpus.readers.file_source import FileSource
from compsem.corpus.readers.formats import FORMATS, TEXT_FORMATS
from compsem.corpus.readers.sources import ReadOptions, resolve_encoding
from compsem.corpus.readers.text_sources import TextSource
from compsem.corpus.summary import Summary
from compsem.corpus.tokenizer import CURRENT_TOKEN_RULES, TEXT_SPLITS, Tokenizer
from compsem.corpus.vocab import Vocab, VocabularyFilter
from compsem.corpus.word_lists import PhraseList
from compsem.errors import StrPath, UsageError
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_choice

# What one document can be. The first is the default.
_PLAIN_UNITS = ("line", "paragraph", "file")
_PARSED_UNITS = ("sentence", "paragraph", "document", "file")
# The split of running text that is closest to each split of a pretokenized corpus.
_CLOSEST_TEXT_SPLITS = {"given": "whitespace", "parsed": "words"}


class Corpus:
    """Text in files, directories, tables or memory. Iterating yields the words of each document.

    A corpus only describes its text, so it can be pickled and read any number of times. It consists of records,
    each a table row, a plain file or a string, to which metadata, filters and groups apply.

    Args:
        source: A path, a pattern such as `"*.txt"`, `"-"` for standard input, a list of those, a data frame, or
            parsed `Document`s. Directories and ZIP or tar archives are read in name order, without hidden files.
        documents: What one document of a plain file is: a `"line"`, `"paragraph"` or `"file"`. In CoNLL-U it
            is a `"sentence"`, `"paragraph"`, `"document"` or `"file"`. The default is the first of these,
            but a paragraph in a hard-wrapped file and in markup.
        text_column: The column of a table (CSV, TSV, JSON, Parquet, .xlsx or a data frame) that holds the text.
            With `record_element`, the element inside a record that holds it.
        metadata: A table (a path or a data frame) with a row for each plain file.
        key_column: The column of `metadata` that holds file names, or the columns that hold the fields of
            `filename_pattern`, as a list or as a dict from field to column. The default is what matches best.
        filename_pattern: Metadata in the file names, as in `"{country}_{year}.txt"`.
        record_element: In XML or HTML, the element that is one document. Its attributes are the metadata.
        lowercase: Whether to lower-case the words.
        split: `"words"` for Unicode word boundaries without punctuation, or `"whitespace"`.
        stop_words: Words to drop, or the language of a built-in list, such as `"english"`.
        phrases: Sequences of words to join into single tokens: strings, or the result of `find_collocations`.
        numbers: `"keep"`, `"drop"`, or `"mask"` as `0`.
        hyphens: `"split"` hyphenated words, or `"keep"` them whole.
        language: A code such as `"fr"`, for that language's elision and casing.
        token_rules: 2, or 1 for the tokens of compsem 0.3.0.
        lemmas: In CoNLL-U, whether to read lemmas in place of word forms.
        tags: In CoNLL-U, whether to append each word's universal tag, as in `bank/noun`.
        encoding: The encoding of files without a byte order mark.
        on_error: `"error"` stops at an invalid line, record or binary file. `"skip"` drops and reports it.
        format: `"text"`, `"conllu"`, `"csv"`, `"jsonl"` (also a JSON array), `"parquet"`, `"xml"` or `"html"`,
            where a file's suffix is misleading.
        quoting: False for delimited text in which `"` is an ordinary character.

    Raises:
        MissingFileError: If a path matches no file.
        DataError: If there are no files, a table has no `text_column`, or `metadata` does not name the files.
        UsageError: If an option is invalid, or conflicts with another.

    Examples:
        >>> corpus = Corpus.from_texts(["Salt tax!", "Wool tax"], metadata={"year": [1890, 1920]})
        >>> list(corpus.filter(year=1890))
        [['salt', 'tax']]
        >>> corpus.vocabulary(min_count=2).words
        ['tax']
    """

    text_source: TextSource
    tokenizer: Tokenizer
    unit: str | None  # what one document is, or None if the user did not specify it
    _opening_summary = Summary()  # the files and metadata rows that were left out before reading
    input_paths: Sequence[str] = ()  # every file that the corpus reads, before any filter, and the metadata table

    def __init__(
        self,
        source: StrPath | Iterable[StrPath] | Any,
        *,
        documents: str | None = None,
        text_column: str | None = None,
        metadata: StrPath | Any = None,
        key_column: KeyColumns | None = None,
        filename_pattern: str | None = None,
        record_element: str | None = None,
        lowercase: bool = True,
        split: str = "words",
        stop_words: Iterable[str] | str = (),
        phrases: PhraseList = (),
        numbers: str = "keep",
        hyphens: str = "split",
        language: str | None = None,
        token_rules: int = CURRENT_TOKEN_RULES,
        lemmas: bool = False,
        tags: bool = False,
        encoding: str = "utf-8",
        on_error: str = "error",
        format: str | None = None,
        quoting: bool = True,
    ) -> None:
        check_choice("split", split, TEXT_SPLITS)
        create_tokenizer = partial(
            Tokenizer, phrases=phrases, numbers=numbers, hyphens=hyphens, language=language, token_rules=token_rules
        )
        self.unit = documents
        if format is not None:
            check_choice("format", format, FORMATS)
        if record_element is not None:
            if documents or not record_element or not isinstance(record_element, str):
                raise UsageError(
                    "record_element names the element that is one document. It does not go with documents."
                )
            self.unit = "record"
        elif text_column is not None:
            if documents or metadata is not None or format in TEXT_FORMATS or not text_column:
                raise UsageError(
                    "text_column names a table's column, and each row is then one document. "
                    "It does not go with documents, metadata or another format."
                )
            self.unit = "row"
            text_column = str(text_column)

        if is_data_frame(source):
            if filename_pattern or record_element:
                raise UsageError("filename_pattern and record_element apply to files, not to a data frame.")
            self.text_source = open_frame(source, text_column)
            self.tokenizer = create_tokenizer(lowercase, split, stop_words)
        else:
            skip = check_choice("on_error", on_error, ("error", "skip")) == "skip"
            options = ReadOptions(resolve_encoding(encoding), skip, bool(quoting), bool(lemmas), bool(tags))
            layout = FileLayout(format, text_column, record_element, filename_pattern, metadata, key_column)
            opened = open_files(source, options, layout)
            self.text_source = opened.files
            self._opening_summary = opened.summary
            self.input_paths = opened.input_paths
            if opened.metadata is not None:
                self._table = opened.metadata
            self.tokenizer = create_tokenizer(lowercase, "parsed" if opened.files.is_parsed else split, stop_words)
            if documents is not None:
                self.text_source = opened.files.with_unit(check_choice("documents", documents, self._unit_choices))
        if lemmas or tags:
            self.require_parsed("Lemmas and tags")

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str] | Iterable[Iterable[str]],
        *,
        metadata: Any = None,
        lowercase: bool = True,
        split: str = "words",
        stop_words: Iterable[str] | str = (),
        phrases: PhraseList = (),
        numbers: str = "keep",
        hyphens: str = "split",
        language: str | None = None,
        token_rules: int = CURRENT_TOKEN_RULES,
    ) -> Self:
        """Create a corpus of text in memory.

        Args:
            texts: Strings, or lists of tokens, which are taken exactly as they are. A generator is copied to a list,
                so that it can be read again. To stream, pass an object whose `__iter__` restarts.
            metadata: A data frame or a dict of columns, with a row for each text.
            lowercase: Whether to lower-case the words of strings.
            split: `"words"` or `"whitespace"`, for strings.
            stop_words: Words to drop, or the language of a built-in list, such as `"english"`.
            phrases: Sequences of words to join into single tokens: strings, or the result of `find_collocations`.
            numbers: `"keep"`, `"drop"`, or `"mask"` as `0`.
            hyphens: `"split"` hyphenated words, or `"keep"` them whole.
            language: A code such as `"fr"`, for that language's elision and casing.
            token_rules: 2, or 1 for the tokens of compsem 0.3.0.

        Returns:
            A corpus with a document for each text.

        Raises:
            UsageError: If `texts` is not a collection of documents, or `metadata` has another number of rows.
        """
        text_source = open_texts(texts, metadata)
        first_text = next(text_source.iter_texts(), "")
        is_token_list = isinstance(first_text, Iterable) and not isinstance(first_text, str | bytes)
        corpus = cls.__new__(cls)
        corpus.tokenizer = Tokenizer(
            lowercase,
            "given" if is_token_list else split,
            stop_words,
            phrases=phrases,
            numbers=numbers,
            hyphens=hyphens,
            language=language,
            token_rules=token_rules,
        )
        corpus.text_source = text_source
        corpus.unit = "text"
        return corpus

    def __repr__(self) -> str:
        file_count = len(self.text_source.paths)
        location = f"of {file_count:,} files" if file_count else "in memory"
        return f"<Corpus {location}, a document a {self._effective_unit}>"

    # Reading

    def __iter__(self) -> Iterator[list[str]]:
        return iter_documents(self.text_source, self.tokenizer)

    def texts(self) -> Iterator[str]:
        """Read the documents without tokenizing them.

        Returns:
            An iterator over each document as it is written.

        Raises:
            UsageError: If the corpus consists of token lists or parsed text.
        """
        if self.tokenizer.is_pretokenized:
            raise UsageError("This corpus is split into tokens already, so it has no running text.")
        return self.text_source.iter_texts()

    def vocabulary(
        self,
        min_count: int = 5,
        *,
        max_size: int | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> Vocab:
        """Count the words of the corpus.

        Args:
            min_count: Keep the words that occur at least this often.
            max_size: Keep at most this many, the most frequent first. `None` sets no limit.
            threads: Number of threads. The default is all cores.
            memory: Limit on the process's memory, in bytes or as in `"4GB"`. The default is what is available.

        Returns:
            The words by descending count, then by spelling.

        Raises:
            DataError: If the input is invalid, or no word occurs `min_count` times.
            MemoryBudgetError: If the distinct words do not fit in `memory`.
        """
        vocabulary_filter = VocabularyFilter.from_arguments(self.tokenizer, min_count, max_size, None)
        encoded = encode_corpus(self.text_source, self.tokenizer, ResourceLimits.from_arguments(threads, memory))
        vocab, _ = select_vocabulary(encoded.lexicon, encoded.summary, vocabulary_filter, self.text_source)
        return vocab

    # Metadata

    @cached_property
    def _table(self) -> TypedTable:
        return TypedTable.from_table(self.text_source.read_metadata())

    @property
    def metadata(self) -> Table:
        """Columns with a cell for each record. Numbers and Booleans are converted, and missing values are `None`."""
        return self._table.cells

    def column(self, name: str) -> list[Any]:
        """Get one column of `metadata`.

        Args:
            name: The column's name. Letter case and padding are ignored.

        Returns:
            A cell for each record.

        Raises:
            DataError: If there is no such column.
        """
        return self.get_typed_column(name).cells

    def get_typed_column(self, name: str) -> TypedColumn:
        """Return the column `name` with the type of the unfiltered table, or raise `DataError` if it is absent."""
        return self._table.get_column(name)

    def select(self, records: Sequence[int]) -> Self:
        """Return the corpus of the records at the ascending indices `records`."""
        table = self._table.select(records)
        selection = copy.copy(self)
        selection.text_source = self.text_source.select(records)
        selection._table = table
        return selection

    def filter(self, conditions: Mapping[str, object] | None = None, /, **more: object) -> Self:
        """Select the records whose metadata meets every condition.

        Args:
            conditions: A condition for each of some columns: a value, a collection of values, or a predicate.
                A predicate receives typed values, such as `datetime.date`, and is not called for missing ones.
            **more: Conditions on columns whose names are identifiers.

        Returns:
            The corpus of those records.

        Raises:
            DataError: If a column is missing or ambiguous, or no record meets the conditions.
        """
        all_conditions = {**(conditions or {}), **more}
        if not all_conditions:
            return self
        return self.select(self._table.find_rows(all_conditions))

    def groups(self, by: str) -> dict[Any, Self]:
        """Split the corpus by the values of a metadata column.

        Args:
            by: The column's name.

        Returns:
            A corpus for each value, in sorted order. Missing values form the last group, `None`.

        Raises:
            DataError: If the column is missing or ambiguous.
        """
        return {label: self.select(records) for label, records in self.get_typed_column(by).group_rows().items()}

    # Document units, for the library's other packages

    @property
    def is_parsed(self) -> bool:
        """Whether the corpus consists of CoNLL-U files or parsed documents."""
        return self.tokenizer.split == "parsed"

    @property
    def has_whole_records(self) -> bool:
        """Whether each document is a whole record, and so has its own row of metadata."""
        return self.unit in ("file", "row", "text", "record")

    @property
    def _unit_choices(self) -> tuple[str, ...]:
        return _PARSED_UNITS if self.is_parsed else _PLAIN_UNITS

    @property
    def _effective_unit(self) -> str:
        is_markup = isinstance(self.text_source, FileSource) and self.text_source.is_markup
        return self.unit or ("paragraph" if is_markup else self._unit_choices[0])

    def require_unit(self, purpose: str) -> None:
        """Raise `UsageError` if `documents` was not specified. `purpose` is the plural subject of the message."""
        if self.unit is None:
            choices = ", ".join(map(repr, self._unit_choices))
            raise UsageError(
                f"{purpose} depend on what one document is. Set documents (--documents) to one of {choices}."
            )

    def with_default_unit(self, unit: str) -> Self:
        """Return the corpus with `unit` as what one document is, unless `documents` was specified."""
        corpus = copy.copy(self)
        if self.unit is None and isinstance(self.text_source, FileSource):
            corpus.unit = unit
            corpus.text_source = self.text_source.with_unit(unit)
        return corpus

    # Reading settings, for the library's other packages

    def with_tokenizer(self, tokenizer: Tokenizer) -> Self:
        """Return the same text with another tokenizer, which must have the same `split`."""
        corpus = copy.copy(self)
        corpus.tokenizer = tokenizer
        return corpus

    def with_settings(self, tokenizer: Tokenizer, settings: Mapping[str, Any]) -> Self:
        """Read this corpus as nearly as possible like the one that a space was built from.

        Args:
            tokenizer: The space's tokenizer. Its stop words are not applied.
            settings: The space's settings, which include the result of `to_json`.

        Returns:
            The adjusted corpus. A document unit that the user specified is unchanged.
        """
        corpus = copy.copy(self)
        if self.is_parsed:
            options = self.require_parsed("Lemmas and tags").options
            corpus = self.with_options(
                replace(options, lemmas=settings.get("lemmas", False), tags=settings.get("tags", False))
            )
        if self.tokenizer.is_pretokenized:
            split = self.tokenizer.split
        else:
            split = _CLOSEST_TEXT_SPLITS.get(tokenizer.split, tokenizer.split)
        corpus.tokenizer = tokenizer.with_split(split).without_stop_words()
        unit = settings.get("documents")
        if self.unit is None and unit in self._unit_choices and isinstance(corpus.text_source, FileSource):
            corpus.unit = unit
            # Windows record the default unit as "line", and by default they follow hard-wrapped paragraphs.
            if unit != "line" or settings.get("context", {}).get("kind") != "window":
                corpus.text_source = corpus.text_source.with_unit(unit)
        return corpus

    def to_json(self) -> dict[str, Any]:
        """Return the reading settings that a result records. They hold no path."""
        settings: dict[str, Any] = {"documents": self._effective_unit}
        if self.is_parsed and isinstance(self.text_source, FileSource):
            settings["lemmas"] = self.text_source.options.lemmas
            settings["tags"] = self.text_source.options.tags
        return settings

    def get_initial_summary(self) -> Summary:
        """Return the statistics that are known before reading."""
        return replace(self._opening_summary, unit=self._effective_unit, files=len(self.text_source.paths))

    def require_parsed(self, purpose: str) -> FileSource:
        """Return the CoNLL-U files, or raise `UsageError`. `purpose` is the plural subject of the message."""
        if not (self.is_parsed and isinstance(self.text_source, FileSource)):
            raise UsageError(
                f"{purpose} need parsed text. Give CoNLL-U files or the result of compsem.parse; "
                "make the files with: compsem parse CORPUS -o parsed.conllu"
            )
        return self.text_source

    def with_options(self, options: ReadOptions) -> Self:
        """Return the same files with other reading `options`."""
        assert isinstance(self.text_source, FileSource)
        corpus = copy.copy(self)
        corpus.text_source = replace(self.text_source, options=options)
        return corpus


def as_corpus(source: Any) -> Corpus:
    """Return `source` if it is a corpus, and otherwise `Corpus(source)`."""
    return source if isinstance(source, Corpus) else Corpus(source)
