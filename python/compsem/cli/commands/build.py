"""`compsem build`."""

import os
import time
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.counting_options import ContextOptions, JobOptions, VocabOptions
from compsem.cli.model_summary import report_saved
from compsem.cli.options import Inputs, Json, Seed
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.errors import DataError, UsageError
from compsem.storage import file_kinds
from compsem.storage.atomic_write import MANIFEST_NAME
from compsem.storage.serialization import is_saved_file


def _load_saved_counts(inputs: list[str]) -> "cs.Counts | None":
    """Load the input if it is one saved file or directory. Return `None` if it is a corpus."""
    path = inputs[0]
    is_saved = os.path.isfile(os.path.join(path, MANIFEST_NAME)) or (os.path.isfile(path) and is_saved_file(path))
    if len(inputs) > 1 or not is_saved:
        return None
    counts = cs.load(path, mmap=True)
    if not isinstance(counts, cs.Counts):
        raise DataError(f"{path} is a space already. Give text, or counts from compsem count.")
    return counts


def build(
    inputs: Inputs,
    output: Annotated[str, OUTPUT_OPTION, Writes(file_kinds.SPACE)],
    *,
    dim: Annotated[
        int | None, Option(help="Dimensions of the vectors.  [default: 300; fewer under 1.5M tokens]")
    ] = None,
    method: Annotated[
        str,
        Option(
            metavar="svd|hybrid|skipgram|lsa|ppmi|tfidf",
            help="svd is fast, and hybrid the most accurate. ppmi and tfidf are sparse.",
        ),
    ] = "svd",
    contexts: ContextOptions,
    subsample: Annotated[
        float | None,
        Option(help="Subsample words above this relative frequency; 0 keeps all.  [default: 1e-4 to 1e-3 for windows]"),
    ] = None,
    weighting: Annotated[
        str | None,
        Option(metavar="NAME", help="smooth_pmi, ppmi, pmi, tfidf, tfidf_sklearn or none.  [default: by context]"),
    ] = None,
    smoothing: Annotated[float, Option(help="Exponent of the context counts in PMI.")] = 1.0,
    shift: Annotated[float, Option(help="k in shifted PMI, which subtracts log2(k).")] = 1.0,
    power: Annotated[
        float | None, Option(help="Exponent of the singular values.  [default: 0.5, 0.25 from 25M tokens, 1 in LSA]")
    ] = None,
    epochs: Annotated[
        int | None, Option(help="Epochs of skip-gram.  [default: 5, more under 5M tokens; 2 in the hybrid]")
    ] = None,
    negatives: Annotated[int, Option(help="Negative samples for each context in skip-gram.")] = 5,
    rate: Annotated[
        float | None, Option(help="Skip-gram's initial learning rate.  [default: 0.025, or 0.035 in the hybrid]")
    ] = None,
    subwords: Annotated[
        bool, Option("--subwords", help="Also fit character n-grams, for rare and unknown words.")
    ] = False,
    seed: Seed = 0,
    deterministic: Annotated[
        bool, Option("--deterministic", help="Make skip-gram give the same vectors at any thread count.")
    ] = False,
    vocab: VocabOptions,
    reading: CorpusOptions,
    job: JobOptions,
    json: Json = False,
) -> None:
    """Train word vectors from text, or from saved counts.

    \b
    Examples:
      compsem build wiki-*.txt.zst -o wiki.space
      compsem build wiki-*.txt.zst -o wiki.space --method hybrid --subwords
      compsem build parsed.conllu -o syntax.space --context dependency --lemmas
      compsem build talks.csv --text-column text --where party=Green -o green.space
      compsem build dump/ -o dump.space --max-size 400000 --memory 4GB
    """
    start_time = time.perf_counter()
    default_kind = "document" if method in ("lsa", "tfidf") else "window"
    context = None if contexts == ContextOptions() else contexts.create_context(default_kind, "linear")
    source = _load_saved_counts(inputs) or reading.open(inputs)
    if isinstance(source, cs.Counts) and reading != CorpusOptions():
        raise UsageError("These counts are already made. Options for reading, such as --where, need the text.")
    with job.connect(output) as job_arguments:
        space = cs.build(
            source,
            dim,
            method=method,
            context=context,
            epochs=epochs,
            negatives=negatives,
            rate=rate,
            subsample="auto" if subsample is None else subsample,
            weighting=weighting,
            smoothing=smoothing,
            shift=shift,
            power=power,
            subwords=subwords,
            seed=seed,
            deterministic=deterministic,
            **vocab.get_arguments(reading.encoding),
            **job_arguments,
        )
    space.save(output)
    report_saved(space, output, time.perf_counter() - start_time, json)
