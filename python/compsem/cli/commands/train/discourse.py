"""`compsem train resolver` and `compsem train relations`."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

import compsem as cs
from compsem.cli.model_summary import save_and_report
from compsem.cli.options import Device, Encoding, Json, Seed, Threads
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.storage import file_kinds


@dataclass(frozen=True)
class DiscourseTrainingOptions:
    """Training a discourse model."""

    encoder: Annotated[
        str | None, Option(metavar="NAME|DIRECTORY", help="A frozen encoder, such as FacebookAI/roberta-base.")
    ] = None
    layers: Annotated[int, Option(help="The encoder's layers to use.")] = 9
    seed: Seed = 0
    encoding: Encoding = "utf-8"
    device: Device = "auto"
    threads: Threads = None


def train_resolver(
    files: Annotated[list[str], Argument(metavar="FILE...", help="CoNLL-2012, CorefUD or GAP files, or directories.")],
    output: Annotated[str, OUTPUT_OPTION, Writes(file_kinds.RESOLVER)],
    *,
    partial: Annotated[
        list[str] | None, Option(metavar="PATH", help="Files that annotate only some kinds of entity, as LitBank does.")
    ] = None,
    noisy: Annotated[
        list[str] | None, Option(metavar="PATH", help="Files with less reliable chains, such as a language model's.")
    ] = None,
    dev: Annotated[list[str] | None, Option(metavar="PATH", help="Files on which confidence is calibrated.")] = None,
    pleonastic: Annotated[
        list[str] | None, Option(metavar="PATH", help="CoNLL-U treebanks, from which only pleonastic it is learned.")
    ] = None,
    unlabeled: Annotated[
        list[str] | None, Option(metavar="PATH", help="Plain text for --teacher to label. A blank line ends a text.")
    ] = None,
    teacher: Annotated[str, Option(metavar="MODEL", help="The resolver that labels --unlabeled.")] = "accurate",
    adapter_layers: Annotated[int, Option(help="Number of the encoder's top layers to fine-tune.")] = 0,
    names: Annotated[str | None, Option(metavar="DIRECTORY", help="Lists of given names.  [default: shipped]")] = None,
    wordnet: Annotated[str | None, Option(metavar="DIRECTORY", help="WordNet's nouns.  [default: shipped]")] = None,
    epochs: Annotated[int, Option(help="Epochs over the pairs of mentions.")] = 5,
    training: DiscourseTrainingOptions,
    json: Json = False,
) -> None:
    """Train a coreference resolver on annotated chains.

    \b
    Example:
      compsem train resolver train/ gap-development.tsv --dev dev/ -o custom.resolver
    """
    options = {"partial": partial, "noisy": noisy, "dev": dev, "names": names, "wordnet": wordnet, "epochs": epochs}
    options |= {"pleonastic": pleonastic, "unlabeled": unlabeled, "teacher": teacher, "adapter_layers": adapter_layers}
    options |= dataclasses.asdict(training)
    save_and_report(output, json, lambda: cs.discourse.train_resolver(files, **options))  # type: ignore[arg-type]


def train_relations(
    files: Annotated[list[str], Argument(metavar="FILE...", help=".rs3, .rs4, .dis or .rsd files, or directories.")],
    output: Annotated[str, OUTPUT_OPTION, Writes(file_kinds.RST_PARSER)],
    *,
    texts: Annotated[
        str | None, Option(metavar="DIRECTORY", help="Each tree's running text, as NAME.conllu or NAME.txt.")
    ] = None,
    training: DiscourseTrainingOptions,
    json: Json = False,
) -> None:
    """Train an RST parser on annotated trees.

    \b
    Example:
      compsem train relations trees/ --texts texts/ -o custom.relations
    """
    options = dataclasses.asdict(training)
    save_and_report(output, json, lambda: cs.discourse.train_relations(files, texts=texts, **options))


COMMANDS: dict[str, Callable[..., None]] = {"resolver": train_resolver, "relations": train_relations}
