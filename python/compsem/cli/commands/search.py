"""`compsem search`."""

import json as json_format
from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.input_files import extract_space, load_file
from compsem.cli.options import Json, Memory, Metric, ResultCount, Threads
from compsem.cli.output_files import Writes
from compsem.cli.printing import get_score_name, print_result
from compsem.errors import DataError, UsageError
from compsem.storage import file_kinds

_MAX_TEXT_CHARACTERS = 300


def _format_text(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_TEXT_CHARACTERS else f"{line[:_MAX_TEXT_CHARACTERS]}…"


def _print_hits(hits: "cs.SearchResults", as_json: bool) -> None:
    # Dates and other cells become text, and NaN, which JSON lacks, becomes null.
    text = json_format.dumps([hit._asdict() for hit in hits], default=str)
    records = json_format.loads(text, parse_constant=lambda _: None)
    rows = []
    for hit in hits:
        metadata = ", ".join(f"{name}={cell}" for name, cell in hit.metadata.items() if cell is not None)
        rows.append([hit.score, hit.document, _format_text(metadata), _format_text(hit.text)])
    print_result(as_json, records, rows)


def _select_searchable(artifact: Any, path: str, has_corpus: bool) -> "cs.PassageIndex | cs.Space":
    if isinstance(artifact, cs.PassageIndex):
        if has_corpus:
            raise UsageError(f"{path} is an index, which holds its passages. Omit --corpus, or name a space.")
        return artifact
    space = extract_space(artifact, path)
    if not (has_corpus or isinstance(space, cs.DocumentSpace)):
        raise DataError(
            f"{path} holds no documents. Name the text to search with --corpus, "
            "or build a space with --method lsa or --method tfidf."
        )
    return space


def search(
    space: Annotated[str, Argument(metavar="SPACE", help="A space or a vector file, or an index from --output.")],
    query: Annotated[list[str], Argument(metavar="TEXT...", help="The text to look for.")],
    *,
    corpus: Annotated[
        list[str] | None,
        Option(metavar="CORPUS", help="A file, directory or quoted pattern whose documents to search. Repeatable."),
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="PATH", help="Also save the index of --corpus, for later searches."),
        Writes(file_kinds.PASSAGE_INDEX),
    ] = None,
    k: ResultCount = 10,
    metric: Metric = "cosine",
    reading: ReadingOptions,
    threads: Threads = None,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Show the passages or documents nearest a text.

    Each hit has its score, its index in the corpus, its metadata and its text. A space of tf-idf or LSA ranks by
    that method, and without --corpus shows the names of its documents.

    \b
    Examples:
      compsem search wiki.space "tariffs on steel" --corpus speeches/ -o speeches.index
      compsem search speeches.index "the cost of medicine"
      compsem search plays.space "the senate and people of Rome"
    """
    if not corpus and (output is not None or reading != ReadingOptions()):
        raise UsageError("--output and the options for reading apply to --corpus. Add it, or omit them.")
    text = " ".join(query)
    searchable = _select_searchable(load_file(space), space, bool(corpus))
    passages = reading.open(corpus) if corpus else None
    if isinstance(searchable, cs.DocumentSpace):
        if output is not None:
            raise UsageError(
                f"{space} ranks by tf-idf or LSA, which has no index. Omit --output, or name a word space."
            )
        hits = searchable.search(text, k, metric=metric, corpus=passages, threads=threads, memory=memory)
        if passages is None:
            print_result(json, [{"document": name, get_score_name(metric): score} for name, score in hits], hits)
        else:
            _print_hits(hits, json)
        return
    if metric != "cosine":
        raise UsageError(f"--metric {metric} applies only to spaces of tf-idf or LSA. Omit it.")
    if isinstance(searchable, cs.Space):
        assert passages is not None
        searchable = searchable.build_index(passages, threads=threads, memory=memory)
    if output is not None:
        searchable.save(output)
    _print_hits(searchable.search(text, k, threads=threads), json)
