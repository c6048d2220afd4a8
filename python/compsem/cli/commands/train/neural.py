"""`compsem train sentiment` and `compsem train pairs`."""

import dataclasses
import functools
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import TableOptions
from compsem.cli.options import Device, Json, Seed, Threads
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.cli.printing import escape_controls, print_json, print_records, print_rows
from compsem.errors import UsageError, translate_os_errors
from compsem.storage import file_kinds
from compsem.storage.overwrite import OutputFile

_CHECKPOINT_SUFFIX = ".checkpoint"
_MODELS = "nary|childsum|tanh|bow|cbow|deep-cbow|rnn|lstm|bilstm"


def _list_outputs(path: str, arguments: Mapping[str, Any]) -> list[OutputFile]:
    return [OutputFile(path, file_kinds.NEURAL_MODEL), OutputFile(path + _CHECKPOINT_SUFFIX, file_kinds.CHECKPOINT)]


ModelOutput = Annotated[str, OUTPUT_OPTION, Writes(_list_outputs)]


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """Training a network."""

    train: Annotated[str, Option(metavar="FILE", help="The training set.")]
    dev: Annotated[
        str | None,
        Option(metavar="FILE", help="The development set, for early stopping.  [default: a tenth of --train]"),
    ] = None
    test: Annotated[str | None, Option(metavar="FILE", help="The test set, which is scored once.")] = None
    model: Annotated[str | None, Option(metavar="NAME", help=f"{_MODELS}  [default: nary, and childsum for pairs]")] = (
        None
    )
    vectors: Annotated[
        str | None, Option(metavar="FILE", help="A space or a vector file.  [default: random vectors]")
    ] = None
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|DIRECTORY", help="A frozen transformer whose states replace the vectors."),
    ] = None
    layers: Annotated[int | None, Option(help="The number of the encoder's layers to use.  [default: all]")] = None
    encoder_cache: Annotated[
        str | None, Option(metavar="DIRECTORY", help="Where to keep the encoder's states for later runs.")
    ] = None
    dim: Annotated[int, Option(help="The dimension of random word embeddings.")] = 300
    state_dim: Annotated[int, Option(help="The hidden state size.")] = 150
    epochs: Annotated[int | None, Option(help="Maximum number of epochs.  [default: 10, and 20 for pairs]")] = None
    patience: Annotated[
        int | None, Option(help="Epochs without improvement before stopping.  [default: 3, and 5 for pairs]")
    ] = None
    batch_size: Annotated[int, Option(help="Examples per batch.")] = 25
    rate: Annotated[
        float | None,
        Option(help="Adagrad's learning rate.  [default: 0.05, 0.02 with an encoder, and 0.01 without gates]"),
    ] = None
    embedding_rate: Annotated[
        float | None,
        Option(help="The embeddings' learning rate; 0 freezes them.  [default: 0.3, and 1 for random ones]"),
    ] = None
    l2: Annotated[float, Option("--l2", help="Weight decay.")] = 1e-4
    dropout: Annotated[float | None, Option(help="Dropout probability.  [default: 0.5, and 0 for pairs]")] = None
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="balanced|LABEL=WEIGHT", help="A class's weight in the loss. Repeat it for several labels."),
    ] = None
    metric: Annotated[
        str | None,
        Option(
            metavar="accuracy|macro_f1|balanced_accuracy|pearson|spearman",
            help="The early stopping metric.  [default: accuracy or pearson; macro_f1 with --class-weight]",
        ),
    ] = None
    precision: Annotated[str, Option(metavar="fp32|bf16", help="Precision of the matrix products.")] = "fp32"
    seed: Seed = 0
    device: Device = "auto"
    threads: Threads = None


def _run_training(
    train_model: Callable[..., Any], training: TrainingOptions, table: TableOptions, output: str, as_json: bool
) -> None:
    """Train and save a model with a checkpoint beside `output`, and print its scores."""
    start_time = time.perf_counter()
    checkpoint = Path(output + _CHECKPOINT_SUFFIX)
    # The overwrite rule has passed, so a file of another kind is empty, or --force allows its replacement.
    if checkpoint.is_file() and not file_kinds.CHECKPOINT.matches(checkpoint):
        _remove_file(checkpoint)
    options = {name: value for name, value in dataclasses.asdict(training).items() if value is not None}
    options["class_weight"] = _parse_class_weight(training.class_weight)
    model = train_model(**options, **dataclasses.asdict(table), checkpoint=checkpoint)
    model.save(output)
    _remove_file(checkpoint)
    seconds = time.perf_counter() - start_time

    metadata = model.metadata
    test_scores = {f"test_{name}": value for name, value in (metadata.test_scores or {}).items()}
    if as_json:
        summary = dataclasses.replace(metadata, test_scores=None).to_json()
        options = dataclasses.asdict(model.options)
        if model.word_encoder is not None:
            options |= model.word_encoder.spec.to_json()
        print_json({**options, **summary, **test_scores, "output": output, "seconds": seconds})
        return
    best_record = metadata.epochs[metadata.best_epoch - 1]
    dev_scores = {f"dev_{name}": value for name, value in best_record.dev_scores.items()}
    print_rows({"best_epoch": metadata.best_epoch, **dev_scores, **test_scores}.items())
    if metadata.test_report:
        print_records("test", metadata.test_report.rows())
    elif metadata.dev_report:
        print_records("dev", metadata.dev_report.rows())
    print(f"Saved {escape_controls(output)} in {seconds:.1f} s")


def _parse_class_weight(entries: list[str] | None) -> str | dict[str, float] | None:
    if not entries:
        return None
    if list(entries) == ["balanced"]:
        return "balanced"
    weights = {}
    for entry in entries:
        try:
            label, weight = entry.rsplit("=", 1)
            weights[label] = float(weight)
        except ValueError:
            raise UsageError(f"--class-weight must be balanced, or like spam=3, not {entry!r:.60}.") from None
    return weights


def _remove_file(path: Path) -> None:
    with translate_os_errors(path):
        path.unlink(missing_ok=True)


def train_sentiment(
    output: ModelOutput,
    *,
    training: TrainingOptions,
    binary: Annotated[
        bool, Option("--binary", help="SST-2: drop the label 2, and merge 0 with 1 and 3 with 4.")
    ] = False,
    nodes: Annotated[bool, Option("--nodes/--roots", help="Supervise every labeled node, or only the root.")] = True,
    table: TableOptions,
    json: Json = False,
) -> None:
    """Train a sentence classifier on labeled trees, or on a table of text and labels.

    A run that was stopped continues from OUTPUT.checkpoint.

    \b
    Examples:
      compsem train sentiment --train train.txt --dev dev.txt --test test.txt --vectors glove.txt -o sst.model
      compsem train sentiment --train reviews.csv --label-column stars --model lstm -o reviews.model
      compsem train sentiment --train tweets.csv --encoder roberta-base --class-weight balanced -o tweets.model
    """
    train_model = functools.partial(cs.neural.train_sentiment, binary=binary, nodes=nodes)
    _run_training(train_model, training, table, output, json)


def train_pairs(
    output: ModelOutput,
    *,
    training: TrainingOptions,
    task: Annotated[
        str, Option(metavar="relatedness|entailment", help="Whether the labels are ratings or classes.")
    ] = "relatedness",
    table: TableOptions,
    json: Json = False,
) -> None:
    """Train a relatedness or entailment model on a table of sentence pairs.

    A run that was stopped continues from OUTPUT.checkpoint.

    \b
    Example:
      compsem train pairs --train SICK_train.txt --dev SICK_trial.txt --vectors glove.txt -o sick.model
    """
    train_model = functools.partial(cs.neural.train_pairs, task=task)
    _run_training(train_model, training, table, output, json)


COMMANDS: dict[str, Callable[..., None]] = {"sentiment": train_sentiment, "pairs": train_pairs}
