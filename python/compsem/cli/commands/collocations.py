"""`compsem collocations`."""

from dataclasses import asdict, astuple
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.options import Inputs, Json, Memory, Threads, WorkDir
from compsem.cli.output_files import Writes
from compsem.cli.printing import print_result
from compsem.cli.word_list_files import read_word_list_option
from compsem.display.tables import write_csv
from compsem.runtime.validation import check_integer
from compsem.storage.file_kinds import make_table_kind

_Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="PATH", help="Write the result as a CSV table, which --phrases reads."),
    Writes(make_table_kind("phrase,count,score")),
]


def collocations(
    inputs: Inputs,
    output: _Output = None,
    *,
    min_count: Annotated[int, Option(help="Minimum count of a collocation.")] = 20,
    threshold: Annotated[float, Option(help="Minimum normalized PMI, from -1 to 1.")] = 0.5,
    connectors: Annotated[
        str | None,
        Option(
            metavar="FILE|LANGUAGE",
            help="Words allowed only inside a collocation, as in 'bill of rights'.  [default: by --language]",
        ),
    ] = None,
    passes: Annotated[int, Option(help="Number of passes; each can double a collocation's length.")] = 2,
    k: Annotated[int | None, Option("-k", "--k", help="Keep only this many, by score.  [default: all]")] = None,
    reading: CorpusOptions,
    threads: Threads = None,
    memory: Memory = None,
    work_dir: WorkDir = None,
    json: Json = False,
) -> None:
    """Find phrases such as "human rights", with their counts and scores.

    \b
    Examples:
      compsem collocations speeches/ -k 20
      compsem collocations speeches/ -o phrases.csv
      compsem build speeches/ --phrases phrases.csv -o speeches.space
    """
    if k is not None:
        check_integer("k", k)
    rows = cs.find_collocations(
        reading.open(inputs),
        min_count=min_count,
        threshold=threshold,
        connectors=read_word_list_option(connectors, reading.encoding),
        passes=passes,
        threads=threads,
        memory=memory,
        work_dir=work_dir,
    )[:k]
    records = list(map(asdict, rows))
    if output is None:
        print_result(json, records, map(astuple, rows))
        return
    write_csv(records, output)
    print_result(json, records, [("Saved", f"{len(rows):,} collocations in {output}")])
