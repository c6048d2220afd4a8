"""Descriptions of a space, counts or a model, as JSON and as labeled lines."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import compsem as cs
from compsem.cli.printing import escape_controls, print_json

type LabeledLine = tuple[str, str]


def describe_artifact(artifact: Any) -> dict[str, Any]:
    """Describe a space, counts or a model as the JSON object that `info` and the writing commands print."""
    if isinstance(artifact, cs.Counts):
        vocab = artifact.rows
        word_count, context_count = artifact.shape
        sizes = {"kind": "counts", "words": word_count, "contexts": context_count, "cells": artifact.cells}
    elif isinstance(artifact, cs.Space):
        vocab = artifact.vocab
        sizes = {"kind": "space", "words": len(artifact), "dim": artifact.dim, "sparse": artifact.is_sparse}
    elif isinstance(artifact, cs.PassageIndex):
        return {"kind": "index", "passages": len(artifact), "settings": artifact.settings}
    elif isinstance(artifact, cs.Comparison):
        return {"kind": "comparison", "verdict": artifact.verdict, "settings": artifact.settings}
    else:
        return {"kind": "model", "settings": artifact.settings}
    summary = {**artifact.summary.to_json(), "mean_length": artifact.summary.mean_length}
    return {**sizes, "settings": artifact.settings, "tokenizer": vocab.tokenizer.to_json(), "summary": summary}


def _format_count(count: int, noun: str, plural_suffix: str = "s") -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}{plural_suffix}"


def _format_model(settings: Mapping[str, Any]) -> str:
    statistics = [
        f"{name} {value:,}"
        for name, value in settings["facts"].items()
        if isinstance(value, int) and name != "function_place"
    ]
    return ", ".join([settings["model"], *statistics])


def _format_input(summary: Mapping[str, Any]) -> str:
    text = _format_count(summary["tokens"], "token")
    if summary["files"]:
        text += f" from {_format_count(summary['files'], 'file')}"
    details = f"one a {summary['unit']}, {summary['mean_length']:,.1f} tokens on average"
    if summary["empty_documents"]:
        details += f", {summary['empty_documents']:,} empty"
    if summary["unwrapped_files"]:
        details += f"; a paragraph in {_format_count(summary['unwrapped_files'], 'hard-wrapped file')}"
    return f"{text}, in {_format_count(summary['documents'], 'document')} ({details})"


def _format_dropped(summary: Mapping[str, Any]) -> str:
    unknown_count = summary["out_of_vocabulary"]
    unknown_fraction = unknown_count / summary["tokens"]
    clauses = [f"{_format_count(unknown_count, 'token')} outside the vocabulary ({unknown_fraction:.1%})"]
    if summary["subsampled"]:
        clauses.append(f"{summary['subsampled']:,} by subsampling ({summary['subsampled'] / summary['tokens']:.1%})")
    if summary["urls"]:
        clauses.append(_format_count(summary["urls"], "URL"))
    if summary["emails"]:
        clauses.append(_format_count(summary["emails"], "e-mail address", "es"))
    if summary["skipped"]:
        clauses.append(_format_count(summary["skipped"], "bad record"))
    if summary["hidden_files"]:
        clauses.append(_format_count(summary["hidden_files"], "hidden file"))
    return ", ".join(clauses)


def _format_shape(description: Mapping[str, Any]) -> LabeledLine:
    type_count = description["summary"]["types"]
    word_count = description["words"]
    words = f"{word_count:,} of {type_count:,} words" if type_count else _format_count(word_count, "word")
    if description["kind"] == "counts":
        contexts = _format_count(description["contexts"], "context")
        return "Counts", f"{words} by {contexts}, {_format_count(description['cells'], 'cell')}"
    dimension = "sparse dimension" if description["sparse"] else "dimension"
    return "Space", f"{words} in {_format_count(description['dim'], dimension)}"


def format_description(description: Mapping[str, Any]) -> list[LabeledLine]:
    """Format the result of `describe_artifact` as labeled lines."""
    if description["kind"] == "comparison":
        return [("Comparison", description["verdict"])]
    if description["kind"] == "model":
        return [("Model", _format_model(description["settings"]))]
    if description["kind"] == "index":
        return [("Index", _format_count(description["passages"], "passage"))]
    summary = description["summary"]
    lines = []
    if summary["tokens"]:
        lines.append(("Read", _format_input(summary)))
        lines.append(("Dropped", _format_dropped(summary)))
    if losses := description["settings"].get("skipgram", {}).get("losses"):
        lines.append(("Loss", " ".join(f"{loss:.3f}" for loss in losses)))
    lines.append(_format_shape(description))
    return lines


def report_saved(artifact: Any, path: str, seconds: float, as_json: bool) -> None:
    """Print the description of an `artifact` that was made and saved at `path` in `seconds`."""
    description = describe_artifact(artifact)
    if as_json:
        print_json({**description, "output": path, "seconds": round(seconds, 3)})
        return
    for label, text in [*format_description(description), ("Saved", f"{path} in {seconds:.1f} s")]:
        print(f"{label:<8} {escape_controls(text)}", flush=True)


def save_and_report(output: str, as_json: bool, create: Callable[[], Any]) -> None:
    """Call `create`, save its result at `output`, and print its description with the elapsed time."""
    start_time = time.perf_counter()
    artifact = create()
    artifact.save(output)
    report_saved(artifact, output, time.perf_counter() - start_time, as_json)
