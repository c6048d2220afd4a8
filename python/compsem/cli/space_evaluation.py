"""Scoring of a space and its composition models on test files, whose content determines the task."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import compsem as cs
from compsem.errors import UsageError

_MAX_LISTED_WORDS = 3
_MAX_ENTRY_LENGTH = 40  # characters of a sentence without a vector


class Task(StrEnum):
    """A kind of test set. The values appear in the JSON output."""

    ANALOGIES = "analogies"
    SIMILARITY = "similarity"
    SENTENCES = "sentences"
    METAPHORS = "metaphors"
    PHRASES = "phrases"
    COMPOUNDS = "compounds"
    CHANGE = "change"


@dataclass(frozen=True, kw_only=True)
class SpaceEvaluation:
    """Composition models in one space, with the arguments of the functions in `compsem.evaluate`."""

    models: "list[cs.compose.Model]"
    corpus: "cs.Corpus | None"
    column: str | None
    infer: bool
    lexical: bool
    method: str
    top: int | None
    layout: str | None
    encoding: str
    threads: int | None

    def score_files(self, files: list[str]) -> list[dict[str, Any]]:
        """Return a JSON record for each score. Every file's task is detected before any is scored."""
        from compsem.evaluate.datasets.detection import detect_task

        tasks = [Task(detect_task(file, self.layout, self.column, self.encoding)) for file in files]
        results = []
        for file, task in zip(files, tasks, strict=True):
            results += [{"file": file, "task": task, **record} for record in self._score_file(file, task)]
        return results

    def _score_file(self, file: str, task: Task) -> Iterator[dict[str, Any]]:
        if task is Task.CHANGE:
            yield score_change(file, space=self.models[0].space, encoding=self.encoding)
        elif task in (Task.PHRASES, Task.COMPOUNDS):
            for model in self.models:
                for score in self._score_model(model, file, task):
                    yield {"model": model.name, **dataclasses.asdict(score)}
        else:
            yield from map(dataclasses.asdict, self._score_space(self.models[0].space, file, task))

    def _score_space(self, space: "cs.Space", file: str, task: Task) -> list[Any]:
        if task is Task.SIMILARITY:
            return [cs.evaluate.similarity(space, file, infer=self.infer, column=self.column, encoding=self.encoding)]
        if task is Task.SENTENCES:
            sentence_score = cs.evaluate.sentence_similarity(
                space, file, lexical=self.lexical, column=self.column, encoding=self.encoding, threads=self.threads
            )
            return [sentence_score]
        if task is Task.METAPHORS:
            return cs.evaluate.metaphors(space, file, self.corpus, encoding=self.encoding, threads=self.threads)
        score = cs.evaluate.analogies(
            space, file, method=self.method, top=self.top, encoding=self.encoding, threads=self.threads
        )
        return [score]

    def _score_model(self, model: "cs.compose.Model", file: str, task: Task) -> list[Any]:
        if task is Task.PHRASES:
            return cs.evaluate.phrases(model, file, layout=self.layout, encoding=self.encoding)
        if self.corpus is None:
            raise UsageError(f"{file} rates compounds, whose vectors are observed in text. Name it with --corpus.")
        return [cs.evaluate.compositionality(model, file, self.corpus, encoding=self.encoding, threads=self.threads)]


def score_change(directory: str, **arguments: Any) -> dict[str, Any]:
    """Return the JSON record of `evaluate.semantic_change` for `directory` and its other `arguments`."""
    score = cs.evaluate.semantic_change(directory, **arguments)
    return {"file": directory, "task": Task.CHANGE, **dataclasses.asdict(score)}


def _format_score(result: dict[str, Any]) -> list[object]:
    measure = {Task.ANALOGIES: "accuracy", Task.METAPHORS: "f1"}.get(result["task"], "spearman")
    name = result["file"]
    qualifiers = [result[key] for key in ("kind", "part", "model", "method", "protocol") if result.get(key)]
    if qualifiers and result["task"] is not Task.ANALOGIES:
        name += f" ({', '.join(qualifiers)})"
    missing_words = ", ".join(entry[:_MAX_ENTRY_LENGTH] for entry in result["missing"][:_MAX_LISTED_WORDS])
    if len(result["missing"]) > _MAX_LISTED_WORDS:
        missing_words += f" and {len(result['missing']) - _MAX_LISTED_WORDS} more"
    coverage = f"{result['scored']}/{result['total']}"
    return [
        name,
        measure,
        result[measure],
        result["standard_error"],
        result.get("pearson", ""),
        coverage,
        missing_words,
    ]


def format_scores(results: list[dict[str, Any]]) -> list[list[object]]:
    """Format the result of `SpaceEvaluation.score_files` as a table with a header."""
    return [["file", "measure", "score", "error", "pearson", "scored", "missing words"], *map(_format_score, results)]
