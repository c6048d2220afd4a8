"""`compsem regress`."""

import logging
import re
from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.input_files import load_space
from compsem.cli.options import Inputs, Json, Memory, Seed, Threads
from compsem.cli.output_files import CSV_OPTION, Writes
from compsem.cli.printing import escape_controls, print_json, print_rows
from compsem.display.figures import get_plot_format
from compsem.errors import UsageError
from compsem.storage import file_kinds

logger = logging.getLogger("compsem")

_ASSIGNMENT_SEPARATOR = re.compile(r",(?=[^,=]+=)")  # a category can contain a comma
_PASSAGE_COUNT = 3
_VECTOR_TABLE = file_kinds.make_table_kind("document_*,occurrences_*,.*,dim_1")


def regress(
    inputs: Inputs,
    word: Annotated[str, Argument(metavar="WORD", help='A word, a "quoted phrase", or a pattern such as "terroris*".')],
    *,
    formula: Annotated[str, Option(metavar="TEXT", help='The covariates, as in "party * center(year)".')],
    cluster: Annotated[
        str | None,
        Option(metavar="COLUMN|none", help="The column to cluster standard errors by.  [default: inferred]"),
    ] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="A column's reference category.  [default: the first]")
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE",
            help="Show the neighbors and typical passages at these values, as in party=Whig,year=1850. Repeatable.",
        ),
    ] = None,
    k: Annotated[int, Option("-k", "--k", min=1, help="Neighbors to show for each --at.")] = 10,
    space: Annotated[
        str | None, Option("--space", metavar="SPACE", help="Context vectors.  [default: learned from the corpus]")
    ] = None,
    window: Annotated[int, Option(help="Context window size, on each side.")] = 6,
    dim: Annotated[int, Option(help="The dimension of the learned vectors.")] = 64,
    subtract_background: Annotated[
        bool, Option(help="Remove the corpus-wide change, which the published estimator attributes to the word.")
    ] = True,
    permutations: Annotated[int, Option(help="Random sign flips of the clusters, for the p-values.")] = 999,
    csv: Annotated[str | None, CSV_OPTION, Writes(file_kinds.make_table_kind("term,norm,low,high"))] = None,
    vectors: Annotated[
        str | None,
        Option(metavar="FILE", help="Also write each document's vector and metadata as CSV."),
        Writes(_VECTOR_TABLE),
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Also write a figure of the coefficients."), Writes(file_kinds.PLOT)
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    memory: Memory = None,
    corpus_options: CorpusOptions,
    json: Json = False,
) -> None:
    """Regress a word's meaning on the metadata of its documents, with intervals and p-values.

    \b
    Examples:
      compsem regress talks.csv freedom --text-column text --formula "party + year" --cluster speaker
      compsem regress talks.csv "human rights" --text-column text --formula year --at year=1950 --at year=2020
      compsem regress talks.csv "terroris*" --text-column text --formula party --csv table.csv --plot figure.svg
    """
    if plot:
        get_plot_format(plot)
    requested_values = [_parse_assignments("--at", text) for text in at or []]
    regression = cs.regress_embeddings(
        corpus_options.open(inputs),
        word,
        formula,
        cluster=cluster,
        reference=_parse_assignments("--reference", ",".join(reference)) if reference else None,
        space=load_space(space) if space else None,
        window=window,
        dim=dim,
        subtract_background=subtract_background,
        permutations=permutations,
        seed=seed,
        threads=threads,
        memory=memory,
    )
    logger.info(
        f"{regression.word}: {regression.occurrence_count:,} occurrences in {regression.document_count:,} documents "
        f"and {regression.cluster_count:,} clusters."
    )
    if regression.background_weight:
        logger.info("Subtracted %.0f%% of the corpus-wide change.", 100 * regression.background_weight)
    for column, category in regression.reference.items():
        logger.info("The reference is %s=%s.", column, category)
    predictions = [_describe_prediction(regression, values, k) for values in requested_values]
    if plot:
        regression.plot(plot)
    if csv:
        regression.to_csv(csv)
    if vectors:
        regression.export_vectors().to_csv(vectors)
    if json:
        print_json({**_describe_regression(regression), "predictions": predictions})
        return
    print_rows([cs.CoefficientEstimate._fields, *map(_format_estimate, regression.estimates)])
    for prediction in predictions:
        _print_prediction(prediction)


def _parse_assignments(option: str, text: str) -> dict[str, object]:
    values: dict[str, object] = {}
    for assignment in _ASSIGNMENT_SEPARATOR.split(text):
        column, separator, value = map(str.strip, assignment.partition("="))
        if not (column and separator and value) or column in values:
            raise UsageError(f"{option} takes COLUMN=VALUE with one value for each column, not {text!r}.")
        values[column] = value
    return values


def _describe_regression(regression: "cs.Regression") -> dict[str, Any]:
    return {
        "word": regression.word,
        "settings": regression.settings,
        "reference": regression.reference,
        "forms": regression.forms,
        "occurrence_count": regression.occurrence_count,
        "document_count": regression.document_count,
        "cluster_count": regression.cluster_count,
        "background_weight": regression.background_weight,
        "incomplete_occurrences": regression.incomplete_occurrences,
        "contextless_occurrences": regression.contextless_occurrences,
        "estimates": regression.rows(),
    }


def _describe_prediction(regression: "cs.Regression", values: dict[str, object], k: int) -> dict[str, Any]:
    passages = []
    for passage in regression.find_passages(values, k=_PASSAGE_COUNT):
        metadata = {name: None if cell is None else str(cell) for name, cell in passage.metadata.items()}
        passages.append(passage._replace(metadata=metadata)._asdict())
    neighbors = [{"word": word, "cosine": cosine} for word, cosine in regression.find_neighbors(values, k=k)]
    return {"values": values, "neighbors": neighbors, "passages": passages}


def _format_estimate(estimate: "cs.CoefficientEstimate") -> list[str]:
    """Use significant digits, since the coefficient of a variable with small units is small."""
    return [estimate.term, *("" if value is None else f"{value:.3g}" for value in estimate[1:])]


def _print_prediction(prediction: dict[str, Any]) -> None:
    heading = ", ".join(f"{column}={value}" for column, value in prediction["values"].items())
    lines = ["", heading, "  neighbors: " + ", ".join(neighbor["word"] for neighbor in prediction["neighbors"])]
    for passage in prediction["passages"]:
        source = next(iter(passage["metadata"].values())) or passage["document"]
        lines.append(f"  {passage['text']}  ({source!s:.40})")
    print("\n".join(map(escape_controls, lines)))
