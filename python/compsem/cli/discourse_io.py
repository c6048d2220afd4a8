"""Input and output of the discourse commands."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.options import Device, EncoderName, Threads
from compsem.cli.output_files import CSV_OPTION, Html, Writes
from compsem.cli.printing import escape_controls
from compsem.errors import UsageError
from compsem.storage import file_kinds
from compsem.storage.atomic_write import write_lines
from compsem.storage.overwrite import OutputFile

Rows = list[dict[str, Any]]


_TABLE_KIND = file_kinds.make_table_kind(r"document,(?:chain,|start,end,(?:left|name),|name,mentions,|\w+,nuclearity,)")


def _list_outputs(path: str, arguments: Mapping[str, Any]) -> list[OutputFile]:
    """Determine what `-o` writes, from its suffix and the flags that select a format."""
    from compsem.discourse.rst.reading import SUFFIXES

    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".csv", ".html"):
        raise UsageError(f"-o writes text. For {path}, use --{suffix[1:]} instead.")
    kinds_by_flag = {
        "json": file_kinds.JSON_LINES,
        "chunks": file_kinds.JSON_LINES,
        "conll": file_kinds.CONLL_2012,
        "corefud": file_kinds.CONLLU,
    }
    for flag, kind in kinds_by_flag.items():
        if arguments.get(flag):
            return [OutputFile(path, kind)]
    writes_tree = suffix in SUFFIXES and "flat" in arguments
    return [OutputFile(path, file_kinds.RST_TREE if writes_tree else file_kinds.PLAIN_TEXT)]


@dataclass(frozen=True)
class OutputOptions:
    """Outputs."""

    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the result to this file."),
        Writes(_list_outputs),
    ] = None
    html: Html = None
    csv: Annotated[str | None, CSV_OPTION, Writes(_TABLE_KIND)] = None


@dataclass(frozen=True)
class InferenceOptions:
    """Inference."""

    encoder: EncoderName = None
    device: Device = "auto"
    threads: Threads = None


def open_texts(inputs: list[str], reading: ReadingOptions) -> Any:
    """Open a corpus in which a plain file is by default one document, or iterate over the documents of CoNLL-U."""
    from compsem.syntax.conllu import iter_parsed_corpus

    corpus = reading.open(inputs)
    if corpus.is_parsed:
        return iter_parsed_corpus(corpus)
    return corpus.with_settings(corpus.tokenizer, {"documents": "file"})


def select_output_format(**flags: object) -> str | None:
    """Return the name of the one flag that is set, if any. Raise `UsageError` if several are."""
    selected = [name for name, value in flags.items() if value]
    if len(selected) > 1:
        raise UsageError(f"--{selected[0]} and --{selected[1]} select different forms of the result. Give one.")
    return selected[0] if selected else None


def write_reports(
    results: Iterable[Any],
    html: str | None,
    csv: str | None,
    get_rows: Callable[[Any], Rows] = lambda result: result.rows(),
) -> Iterable[Any]:
    """Write the page `html` and the table `csv`, where given, and return the results for further output."""
    if html is None and csv is None:
        return results
    from compsem.display.pages import render_document
    from compsem.display.tables import write_csv

    results = list(results)
    if html is not None:
        write_lines([render_document(results)], html)
    if csv is not None:
        write_csv([row for result in results for row in get_rows(result)], csv)
    return results


def write_text(chunks: Iterable[str], output: str | None) -> None:
    """Write text unchanged to the file `output` or to a pipe, or with control characters escaped to a terminal."""
    if output is not None:
        write_lines(chunks, output)
        return
    for chunk in chunks:
        if sys.stdout.isatty():
            chunk = escape_controls(chunk.replace("\r\n", "\n").replace("\t", "    "), lines=True)
        sys.stdout.buffer.write(chunk.encode())
    sys.stdout.flush()
