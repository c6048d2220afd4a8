"""`compsem evaluate`."""

import os
from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.input_files import load_composition_models, load_file
from compsem.cli.options import AnalogyMethod, EncoderName, Encoding, Json, ModelSource, Threads
from compsem.cli.printing import print_records, print_result
from compsem.cli.space_evaluation import SpaceEvaluation, format_scores, score_change
from compsem.errors import UsageError

_ENCODER_SOURCE = "encoder"  # in place of a space, for semantic change
_DISCOURSE_MODELS = ("fast", "accurate", "pairwise", "salience", "cues")


def _score_discourse_model(
    files: list[str], texts: str | None, gold_units: bool, arguments: dict[str, Any]
) -> list[dict[str, Any]]:
    """Score files of one document each together, and any other file or directory by itself."""
    from compsem.corpus.readers.factory import find_files
    from compsem.discourse.rst.reading import SUFFIXES

    sources, _ = find_files(files)
    paths = [source.name for source in sources]
    name = files[0] if len(files) == 1 else f"{len(files)} files"
    if all(path.lower().endswith(SUFFIXES) for path in paths):
        return [{"file": name, **cs.evaluate.relations(paths, texts=texts, gold_units=gold_units, **arguments)}]
    if any(path.lower().endswith(".ann") for path in paths):
        return [{"file": name, **cs.evaluate.books(paths, **arguments)}]
    if all(path.lower().endswith((".conllu", "conll")) for path in paths):
        return [{"file": name, **cs.evaluate.resolver(paths, **arguments)}]
    return [{"file": path, **cs.evaluate.resolver([path], **arguments)} for path in paths]


def _print_metrics(results: list[dict[str, Any]], as_json: bool) -> None:
    rows = []
    for result in results:
        rows += [[result["file"], name, value] for name, value in result.items() if name != "file"]
    print_result(as_json, results, rows)


def _print_neural_evaluations(evaluations: list[tuple[str, Any]], as_json: bool) -> None:
    """Print the scores of each file, and a classifier's reports."""
    results = [{"file": file, **evaluation.scores} for file, evaluation in evaluations]
    for result, (_, evaluation) in zip(results, evaluations, strict=True):
        if as_json and evaluation.report:
            result["report"] = evaluation.report.to_json()
    _print_metrics(results, as_json)
    for file, evaluation in evaluations:
        if not as_json and evaluation.report:
            print_records(file, evaluation.report.rows())


def evaluate(
    source: ModelSource,
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Ratings, analogies, metaphors, semantic change, labeled sentences, chains or rhetorical trees.",
        ),
    ],
    column: Annotated[
        str | None,
        Option("--column", "--label-column", metavar="NAME", help="The column that holds the ratings or labels."),
    ] = None,
    text_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="For a neural model, the column of text; twice for pairs.")
    ] = None,
    infer: Annotated[bool, Option("--infer", help="Score unknown words by their subwords.")] = False,
    lexical: Annotated[
        bool, Option("--lexical", help="Average the dense and the lexical cosine, as search does.")
    ] = False,
    method: AnalogyMethod = "add",
    top: Annotated[int, Option(help="Limit analogies to this many of the most frequent words; 0 for all.")] = 30_000,
    model: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help="How phrases are composed. Repeat it to score several.")
    ] = None,
    corpus: Annotated[
        list[str] | None, Option(metavar="PATH", help="The text in which compounds and metaphors are observed.")
    ] = None,
    layout: Annotated[
        str | None,
        Option(metavar="pairs|landmarks|compounds|metaphors|sentences", help="The layout of a file that is ambiguous."),
    ] = None,
    texts: Annotated[
        str | None,
        Option(metavar="DIRECTORY", help="The running text of rhetorical trees, as NAME.conllu or NAME.txt."),
    ] = None,
    gold_units: Annotated[bool, Option("--gold-units", help="Use the gold EDU segmentation.")] = False,
    encoder: EncoderName = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Score a space or a model on test sets, with the coverage of each.

    \b
    Examples:
      compsem evaluate wiki.space SimLex-999.txt questions-words.txt
      compsem evaluate wiki.space sts-dev.tsv --lexical
      compsem evaluate wiki.space ml2010.tsv --model additive --model adjectives.model
      compsem evaluate wiki.space reddy2011.tsv tsvetkov2014/ --corpus wiki.txt
      compsem evaluate wiki.space dwug-english/
      compsem evaluate encoder dwug-english/ --encoder google-bert/bert-base-uncased
      compsem evaluate sst.model test.txt
      compsem evaluate fast gap-validation.tsv
      compsem evaluate accurate trees/ --texts texts/
    """
    if source == _ENCODER_SOURCE and not os.path.exists(source):
        if encoder is None:
            raise UsageError("Name the transformer to evaluate with --encoder.")
        results = [score_change(file, encoder=encoder, encoding=encoding, threads=threads) for file in files]
        print_result(json, results, format_scores(results))
        return
    is_shipped_model = source in _DISCOURSE_MODELS and not os.path.exists(source)
    artifact: Any = source if is_shipped_model else load_file(source, encoding)
    if is_shipped_model or getattr(artifact, "kind", None) in ("resolver", "relations"):
        arguments = {"model": artifact, "encoder": encoder, "encoding": encoding, "threads": threads}
        _print_metrics(_score_discourse_model(files, texts, gold_units, arguments), json)
        return
    if hasattr(artifact, "score"):
        arguments = {
            "text_column": text_column or None,
            "label_column": column,
            "encoding": encoding,
            "threads": threads,
        }
        if encoder is not None:
            artifact.load_encoder(encoder)
        _print_neural_evaluations([(file, artifact.evaluate(file, **arguments)) for file in files], json)
        return
    evaluation = SpaceEvaluation(
        models=load_composition_models(artifact, source, model or []),
        corpus=cs.Corpus(corpus, encoding=encoding) if corpus else None,
        column=column,
        infer=infer,
        lexical=lexical,
        method=method,
        top=top or None,
        layout=layout,
        encoding=encoding,
        threads=threads,
    )
    results = evaluation.score_files(files)
    print_result(json, results, format_scores(results))
