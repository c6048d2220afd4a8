"""`compsem parse`."""

import dataclasses
import time
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.options import Inputs, Json
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.cli.printing import escape_controls, print_json
from compsem.cli.spacy_import import import_spacy_without_torch
from compsem.runtime.threads import resolve_thread_count
from compsem.storage import file_kinds

_DEFAULT_MODEL = "en_core_web_sm"


def parse(
    inputs: Inputs,
    output: Annotated[str, OUTPUT_OPTION, Writes(file_kinds.CONLLU)],
    *,
    model: Annotated[str, Option(metavar="NAME|DIRECTORY", help="The spaCy pipeline.")] = _DEFAULT_MODEL,
    entities: Annotated[bool, Option("--entities", help="Also find named entities.")] = False,
    processes: Annotated[
        int | None, Option("--processes", "--threads", help="Number of processes.  [default: all cores]")
    ] = None,
    reading: ReadingOptions,
    json: Json = False,
) -> None:
    """Parse text with spaCy into CoNLL-U, which build and count then read.

    Unless --documents says otherwise, each paragraph of a plain file is one document. After an interruption, the same
    command continues where it stopped.

    \b
    Examples:
      compsem parse novels/ -o novels.conllu.gz --documents file
      compsem build novels.conllu.gz -o novels.space --context dependency --lemmas
    """
    start_time = time.perf_counter()
    import_spacy_without_torch(enabled=model == _DEFAULT_MODEL)
    corpus = reading.open(inputs)
    process_count = resolve_thread_count(processes)
    totals = cs.parse_to_conllu(corpus, output, model=model, entities=entities, processes=process_count)
    seconds = time.perf_counter() - start_time
    if json:
        print_json({**dataclasses.asdict(totals), "output": output, "seconds": round(seconds, 3)})
        return
    print(f"Parsed   {totals.words:,} words in {totals.sentences:,} sentences and {totals.documents:,} documents")
    print(f"Saved    {escape_controls(output)} in {seconds:.1f} s")
