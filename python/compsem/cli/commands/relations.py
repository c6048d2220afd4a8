"""`compsem relations`: rhetorical trees, summaries, coherence and topics."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from json import dumps
from typing import Annotated, Any, NamedTuple

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.discourse_io import (
    InferenceOptions,
    OutputOptions,
    open_texts,
    select_output_format,
    write_reports,
    write_text,
)
from compsem.cli.input_files import load_space
from compsem.cli.options import Inputs, Json
from compsem.cli.printing import escape_controls
from compsem.errors import UsageError

TOPIC_PREVIEW_LENGTH = 60


class _Report(NamedTuple):
    """The result for one document, as a JSON record and as lines of text."""

    record: dict[str, Any]
    lines: list[str]


def relations(
    inputs: Inputs,
    *,
    model: Annotated[
        str, Option(metavar="NAME|FILE", help="fast, accurate, cues, or a trained model's file.")
    ] = "fast",
    flat: Annotated[bool, Option("--flat", help="List the relations with their discourse markers.")] = False,
    summary: Annotated[
        float | None, Option(metavar="SHARE", help="Summarize to this fraction of the text, such as 0.2.")
    ] = None,
    sentences: Annotated[
        bool | None,
        Option("--sentences/--no-sentences", help="Summarize in whole sentences, which is the default, or in clauses."),
    ] = None,
    coherence: Annotated[
        bool, Option("--coherence", help="Score local coherence, and show the weakest transition.")
    ] = False,
    topics: Annotated[str | None, Option(metavar="SPACE", help="Segment the text by topic, with this space.")] = None,
    count: Annotated[int | None, Option(help="The number of topics.")] = None,
    outputs: OutputOptions,
    reading: ReadingOptions,
    inference: InferenceOptions,
    json: Json = False,
) -> None:
    """Parse English text into RST trees.

    Each plain file is one document, unless --documents says otherwise. With --json, each document is one line.
    A name that ends with .rs3, .rs4, .dis or .rsd is a tree in that format, as an input and as the output.

    \b
    Examples:
      compsem relations essay.txt
      compsem relations essay.txt -o essay.rs3
      compsem relations essay.txt --summary 0.2
      compsem relations book.txt --topics wiki.space
    """
    output_format = select_output_format(flat=flat, summary=summary is not None, coherence=coherence, topics=topics)
    reads_trees = any(map(_is_tree_file, inputs))
    tree_path = outputs.output if outputs.output is not None and _is_tree_file(outputs.output) else None
    if (outputs.html or outputs.csv or reads_trees) and output_format in ("coherence", "topics"):
        raise UsageError(f"--{output_format} reads running text and makes no tree. Give no tree file, --html or --csv.")
    if tree_path is not None and (output_format or json):
        raise UsageError(
            f"{tree_path} names a file for the whole tree. Give another name, or leave out --{output_format or 'json'}."
        )
    if sentences is not None and summary is None:
        raise UsageError("--sentences and --no-sentences apply only to --summary. Add that, or leave them out.")
    if count is not None and not topics:
        raise UsageError("--count applies only to --topics. Add that, or leave it out.")

    texts = open_texts(inputs, reading)
    inference_options = dataclasses.asdict(inference)
    reports: Iterator[_Report]
    if topics is not None:
        space = load_space(topics)
        strings = texts.texts() if isinstance(texts, cs.Corpus) else (document.text for document in texts)
        reports = (_report_topics(cs.discourse.topics(text, space, count=count)) for text in strings)
    elif coherence:
        resolver = "accurate" if model == "accurate" else "fast"
        parser = "fast" if model == "cues" else model
        resolutions = cs.discourse.resolve_batch(texts, model=resolver, **inference_options)
        reports = (_report_coherence(resolution, parser) for resolution in resolutions)
    else:
        trees: Iterable[cs.discourse.RhetoricalTree]
        if reads_trees:
            trees = (cs.discourse.read_rst(path, encoding=reading.encoding) for path in inputs)
        else:
            trees = cs.discourse.relations_batch(texts, model=model, **inference_options)
        trees = write_reports(trees, outputs.html, outputs.csv)
        if tree_path is not None:
            _write_single_tree(trees, tree_path)
            return
        if summary is not None:
            reports = (_report_summary(tree, summary, whole_sentences=sentences is not False) for tree in trees)
        else:
            reports = map(_report_relations if flat else _report_tree, trees)
    write_text(_format_reports(reports, as_json=json), outputs.output)


def _is_tree_file(path: str) -> bool:
    from compsem.discourse.rst.reading import SUFFIXES

    return path.lower().endswith(SUFFIXES)


def _write_single_tree(trees: "Iterable[cs.discourse.RhetoricalTree]", path: str) -> None:
    first_trees = list(itertools.islice(trees, 2))
    if len(first_trees) != 1:
        raise UsageError(f"{path} holds one tree, and the input is not one document. Give one, or use --json.")
    cs.discourse.write_rst(first_trees[0], path)


def _format_reports(reports: Iterable[_Report], *, as_json: bool) -> Iterator[str]:
    for index, report in enumerate(reports):
        if as_json:
            yield dumps(report.record) + "\n"
        else:
            separator = "\n" if index else ""
            yield separator + "".join(line + "\n" for line in report.lines)


def _format_row(*cells: object) -> str:
    return "\t".join(escape_controls(" ".join(str(cell).split())) for cell in cells)


def _report_tree(tree: "cs.discourse.RhetoricalTree") -> _Report:
    return _Report(tree.to_json(), escape_controls(str(tree), lines=True).splitlines())


def _report_relations(tree: "cs.discourse.RhetoricalTree") -> _Report:
    columns = ("relation", "nuclearity", "first", "second", "cues")
    return _Report(tree.to_json(), [_format_row(*(row[column] for column in columns)) for row in tree.rows()])


def _report_summary(tree: "cs.discourse.RhetoricalTree", fraction: float, *, whole_sentences: bool) -> _Report:
    passages = tree.summary(fraction, sentences=whole_sentences)
    record = {"name": tree.name, "summary": [passage._asdict() for passage in passages]}
    return _Report(record, [_format_row(passage.text) for passage in passages])


def _report_coherence(resolution: "cs.discourse.Resolution", model: str) -> _Report:
    result = cs.discourse.coherence(resolution, model=model)
    weakest = result.weakest
    record = {
        "name": resolution.document.name,
        "score": result.score,
        "weakest": weakest.after.start,
        "transitions": [
            {"start": transition.after.start, "score": transition.score, "shared": transition.shared}
            for transition in result.transitions
        ],
    }
    lines = [
        _format_row("coherence", f"{result.score:.2f}"),
        _format_row("weakest", f"{weakest.score:.2f}", weakest.before.text, weakest.after.text),
    ]
    return _Report(record, lines)


def _report_topics(topics: "list[cs.discourse.Topic]") -> _Report:
    records = [{"start": topic.start, "end": topic.end, "words": topic.words} for topic in topics]
    lines = [
        _format_row(topic.start, topic.end, ", ".join(topic.words), topic.text[:TOPIC_PREVIEW_LENGTH])
        for topic in topics
    ]
    return _Report({"topics": records}, lines)
