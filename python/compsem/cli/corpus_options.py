"""Groups of options that describe the input text. A group's docstring is its title in the command reference."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli.options import Encoding, Quoting
from compsem.cli.word_list_files import read_phrase_list, read_word_list_option


@dataclass(frozen=True)
class TableOptions:
    """Tables of labeled sentences."""

    text_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column of text; twice for pairs.  [default: found by its name]"),
    ] = None
    label_column: Annotated[str | None, Option(metavar="NAME", help="The column of labels.")] = None
    encoding: Encoding = "utf-8"
    quoting: Quoting = True


@dataclass(frozen=True)
class ReadingOptions:
    """Reading."""

    documents: Annotated[
        str | None,
        Option(
            metavar="UNIT",
            help="What one document is: a line, paragraph or file; in CoNLL-U a sentence, paragraph, "
            "document or file. Windows default to the first, or to a paragraph in hard-wrapped text and markup.",
        ),
    ] = None
    text_column: Annotated[str | None, Option(metavar="NAME", help="The column of a table that holds the text.")] = None
    metadata: Annotated[str | None, Option(metavar="TABLE", help="A table with a row for each file.")] = None
    key_column: Annotated[
        list[str] | None,
        Option(
            metavar="[FIELD=]NAME",
            help="The column of --metadata that holds file names, or a field of --filename-pattern. "
            "Repeat it to join on several columns.  [default: detected]",
        ),
    ] = None
    filename_pattern: Annotated[
        str | None, Option(metavar="PATTERN", help="Metadata in the file names, as in '{country}_{year}.txt'.")
    ] = None
    record_element: Annotated[
        str | None,
        Option(metavar="NAME", help="In XML or HTML, the element that is one document; its attributes are metadata."),
    ] = None
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE",
            help="Keep documents with this metadata. Repeat it for more values or columns. "
            "It also takes !=, and for numbers and dates <, <=, > and >=.",
        ),
    ] = None
    encoding: Encoding = "utf-8"
    on_error: Annotated[
        str, Option(metavar="error|skip", help="Stop at a malformed line or record, or drop and report it.")
    ] = "error"
    format: Annotated[
        str | None,
        Option(metavar="text|conllu|csv|jsonl|parquet|xml|html", help="The input's format.  [default: by suffix]"),
    ] = None
    quoting: Quoting = True

    def get_corpus_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `Corpus`."""
        arguments = dataclasses.asdict(self)
        del arguments["where"]
        arguments["key_column"] = self.key_column or None
        return arguments

    def open(self, inputs: list[str]) -> "cs.Corpus":
        """Open the corpus at the paths `inputs`, filtered by `where`."""
        from compsem.corpus.metadata_filters import parse_conditions

        filters = parse_conditions(self.where or ())
        corpus = cs.Corpus(inputs, **self.get_corpus_arguments())
        for conditions in filters:
            corpus = corpus.filter(conditions)
        return corpus


@dataclass(frozen=True)
class CorpusOptions(ReadingOptions):
    """Corpora."""

    lowercase: Annotated[bool, Option("--lowercase/--keep-case", help="Lowercase the tokens.")] = True
    split: Annotated[
        str,
        Option(metavar="words|whitespace", help="Split at Unicode word boundaries, or at white space only."),
    ] = "words"
    stop_words: Annotated[
        str | None,
        Option(metavar="FILE|LANGUAGE", help="Words to drop, one on each line, or a built-in list such as english."),
    ] = None
    phrases: Annotated[
        str | None,
        Option(metavar="FILE", help="Phrases to join into tokens: one on each line, or the output of collocations."),
    ] = None
    numbers: Annotated[
        str, Option(metavar="keep|drop|mask", help="What to do with numbers; mask replaces each with 0.")
    ] = "keep"
    hyphens: Annotated[str, Option(metavar="split|keep", help="Split hyphenated words, or keep them whole.")] = "split"
    language: Annotated[
        str | None, Option(metavar="NAME", help="Apply the elision and casing of a language, such as fr or tr.")
    ] = None
    token_rules: Annotated[int, Option(metavar="1|2", help="1 gives the tokens of compsem 0.3.0.")] = 2
    lemmas: Annotated[bool, Option("--lemmas", help="In CoNLL-U, read lemmas instead of word forms.")] = False
    tags: Annotated[bool, Option("--tags", help="In CoNLL-U, append each word's tag, as in bank/noun.")] = False

    def get_corpus_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `Corpus`, with the stop words and phrases read from their files."""
        stop_words = read_word_list_option(self.stop_words, self.encoding) or ()
        phrases = () if self.phrases is None else read_phrase_list(self.phrases, self.encoding)
        return super().get_corpus_arguments() | {"stop_words": stop_words, "phrases": phrases}
