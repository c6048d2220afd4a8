"""`compsem count`."""

import time
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.counting_options import ContextOptions, JobOptions, VocabOptions
from compsem.cli.model_summary import report_saved
from compsem.cli.options import Inputs, Json, Seed
from compsem.cli.output_files import CountsOutput


def count(
    inputs: Inputs,
    output: CountsOutput,
    *,
    contexts: ContextOptions,
    subsample: Annotated[float, Option(help="Subsample words above this relative frequency; 0 keeps all.")] = 0,
    seed: Seed = 0,
    vocab: VocabOptions,
    reading: CorpusOptions,
    job: JobOptions,
    json: Json = False,
) -> None:
    """Count a word-context co-occurrence matrix.

    A count that was killed continues when the same command is run again.

    \b
    Examples:
      compsem count news/ -o news.counts --window 2
      compsem count plays/ -o plays.counts --context document --documents file
      compsem count dump-*.txt.zst -o dump.counts --memory 4GB
    """
    start_time = time.perf_counter()
    context = contexts.create_context("window", "flat")
    corpus = reading.open(inputs)
    vocab_arguments = vocab.get_arguments(reading.encoding)
    with job.connect(output) as job_arguments:
        counts = cs.count(corpus, context, subsample=subsample, seed=seed, **vocab_arguments, **job_arguments)
    counts.save(output)
    report_saved(counts, output, time.perf_counter() - start_time, json)
