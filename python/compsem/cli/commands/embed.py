"""`compsem embed`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.input_files import load_space
from compsem.cli.options import Inputs, Json, Memory, SpacePath, Threads
from compsem.cli.output_files import Writes
from compsem.cli.printing import print_result
from compsem.storage import file_kinds
from compsem.storage.overwrite import OutputFile


def _is_embedding_parquet(path: Path) -> bool:
    from compsem.vectors.embedding_tables import LEADING_COLUMNS

    try:
        from pyarrow.parquet import read_schema

        return tuple(read_schema(path).names[: len(LEADING_COLUMNS)]) == LEADING_COLUMNS
    except (ImportError, OSError, ValueError):
        return False


def _list_outputs(output: str, arguments: Mapping[str, Any]) -> list[OutputFile]:
    if output.lower().endswith(".npy"):
        return [OutputFile(output, file_kinds.FLOAT32_MATRIX)]
    if output.lower().endswith(".parquet"):
        return [OutputFile(output, file_kinds.FileKind("a table that this command wrote", _is_embedding_parquet))]
    return [OutputFile(output, file_kinds.make_table_kind("document,token_count,unknown_count,"))]


def embed(
    space: SpacePath,
    inputs: Inputs,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="PATH", help="The .npy, .csv, .csv.gz or .parquet file to write."),
        Writes(_list_outputs),
    ],
    *,
    reading: ReadingOptions,
    threads: Threads = None,
    memory: Memory = None,
    json: Json = False,
) -> None:
    """Write a vector for each sentence or document.

    CSV and Parquet also get each text's metadata and its count of unknown words.

    \b
    Examples:
      compsem embed wiki.space sentences.txt -o sentences.npy
      compsem embed wiki.space talks.csv --text-column text -o talks.parquet
      compsem embed wiki.space speeches/ --documents file --metadata speeches.csv -o vectors.csv
    """
    word_space = load_space(space)
    summary = cs.export_embeddings(word_space, reading.open(inputs), output, threads=threads, memory=memory)
    rows = [
        ["Embedded", f"{summary.texts:,} texts of {summary.tokens:,} tokens, in {word_space.dim:,} dimensions"],
        ["Saved", output],
    ]
    print_result(json, {**asdict(summary), "dim": word_space.dim, "output": output}, rows)
