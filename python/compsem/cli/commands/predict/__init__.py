"""`compsem predict`: labels for sentences, pairs and phrases."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

from typer import Argument, Option

from compsem.cli.commands.predict.inputs import InputRow, read_input_rows, read_phrases
from compsem.cli.commands.predict.outputs import LabeledRow, print_pairs, print_sentences, write_page, write_table
from compsem.cli.input_files import load_file
from compsem.cli.options import Device, EncoderName, Encoding, Json, Threads
from compsem.cli.output_files import CSV_OPTION, Html, Writes
from compsem.cli.printing import print_json, print_rows
from compsem.errors import UsageError
from compsem.storage.file_kinds import make_table_kind

_BATCH_SIZE = 2000  # rows
_TABLE_KIND = make_table_kind("(?:row,(?:.*,)?)?text,start,end,depth")


def predict(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A model from train sentiment, pairs or metaphor-classifier.")
    ],
    inputs: Annotated[
        list[str] | None,
        Argument(
            metavar="[SENTENCE|FILE]...",
            help="Sentences, or files of lines, trees or tables.  [default: standard input]",
        ),
    ] = None,
    phrases: Annotated[bool, Option(help="Show the label of every phrase, if the model learned from phrases.")] = True,
    trees: Annotated[bool, Option("--trees", help="The inputs are files of bracketed trees.")] = False,
    text_column: Annotated[
        list[str] | None, Option(metavar="NAME", help="A table's column of text; twice for pairs.  [default: by name]")
    ] = None,
    html: Html = None,
    csv: Annotated[str | None, CSV_OPTION, Writes(_TABLE_KIND)] = None,
    encoder: EncoderName = None,
    encoding: Encoding = "utf-8",
    device: Device = "auto",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Label raw sentences, and each of their phrases.

    Every row of a table gets a result, with its row index and ID columns. A row without text gets no label.

    \b
    Examples:
      compsem predict sst.model "I don't like it"
      compsem predict sst.model reviews.txt --no-phrases
      compsem predict sick.model "A dog runs" "An animal moves"
    """
    predictor = load_file(model)
    arguments = inputs or ["-"]
    if (html or csv) and not hasattr(predictor, "predicts_phrases"):
        raise UsageError("--html and --csv show labeled phrases, which only a model of sentences has.")
    if hasattr(predictor, "space") and hasattr(predictor, "probabilities"):
        _print_metaphor_probabilities(predictor, read_phrases(arguments, encoding), json)
        return
    if not hasattr(predictor, "predict"):
        raise UsageError(f"{model} does not label sentences. Train a model with: compsem train sentiment")

    # These import PyTorch, which a metaphor classifier does not need.
    from compsem.neural import PairModel
    from compsem.neural.data.example_reader import ExampleReader
    from compsem.runtime.devices import select_device

    predictor.to(select_device(device))
    if encoder is not None:
        predictor.load_encoder(encoder)
    reader = ExampleReader(text_column or None, encoding=encoding)
    rows = read_input_rows(arguments, predictor.metadata.task, reader, trees)
    predictions = _predict_rows(predictor, rows, threads)
    if isinstance(predictor, PairModel):
        print_pairs(rows, predictions, as_json=json)
        return

    results: Iterable[LabeledRow] = map(LabeledRow, rows, predictions)
    if html or csv:
        results = list(results)
        if html:
            write_page(results, html)
        if csv:
            write_table(results, csv, include_phrases=phrases)
    print_sentences(results, include_phrases=phrases, as_json=json)


def _print_metaphor_probabilities(classifier: Any, phrases: list[str], as_json: bool) -> None:
    probabilities = dict(zip(phrases, classifier.probabilities(phrases).tolist(), strict=True))
    if as_json:
        print_json(probabilities)
    else:
        print_rows(probabilities.items())


def _predict_rows(predictor: Any, rows: Sequence[InputRow], threads: int | None) -> Iterator[Any]:
    """Yield the prediction of a neural model for each row, or `None` if one of its texts is empty."""
    from compsem.neural.data.examples import is_blank

    for batch in itertools.batched(rows, _BATCH_SIZE):
        items = {}
        for index, row in enumerate(batch):
            if not any(map(is_blank, row.texts)):
                items[index] = row.sentences if len(row.sentences) == 2 else row.sentences[0]
        predictions = dict(zip(items, predictor.predict(list(items.values()), threads=threads), strict=True))
        yield from map(predictions.get, range(len(batch)))
