"""`compsem export`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import compsem as cs
from compsem.cli.input_files import extract_space, load_file
from compsem.cli.options import AnyPath, Encoding, Json, Threads
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.cli.printing import print_result
from compsem.storage import file_kinds
from compsem.storage.overwrite import OutputFile


def _is_native_format(output: str, format: str | None) -> bool:
    return format == "compsem" or (format is None and output.lower().endswith(".space"))


def _list_outputs(output: str, arguments: Mapping[str, Any]) -> list[OutputFile]:
    path = Path(output)
    if _is_native_format(output, arguments["format"]):
        exports_counts = file_kinds.COUNTS.matches(Path(arguments["path"]))
        return [OutputFile(output, file_kinds.COUNTS if exports_counts else file_kinds.SPACE)]
    if (arguments["format"] or path.suffix.lower().removeprefix(".")) not in ("npz", "mtx"):
        return [OutputFile(output, file_kinds.VECTORS)]
    # A word list is plain text, so only the matrix beside it shows that it is an earlier export.
    word_list_kind = file_kinds.FileKind("the word list of a matrix", lambda _: file_kinds.SPARSE_MATRIX.matches(path))
    word_lists = [OutputFile(str(path.with_suffix(f".{axis}.txt")), word_list_kind) for axis in ("rows", "columns")]
    return [OutputFile(output, file_kinds.SPARSE_MATRIX), *word_lists]


def export(
    path: AnyPath,
    output: Annotated[str, OUTPUT_OPTION, Writes(_list_outputs)],
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="word2vec, word2vec-binary, glove, fasttext, npz, mtx or compsem.  "
            "[default: by suffix: .txt, .bin, .vec, .npz, .mtx, .space]",
        ),
    ] = None,
    spaces: Annotated[str | None, Option(metavar="TEXT", help="What to write for white space inside a word.")] = None,
    subwords: Annotated[
        bool, Option("--subwords", help="First fit character n-grams, which refine the vectors. A .space keeps them.")
    ] = False,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write vectors or counts in another tool's format, or a vector file in compsem's.

    \b
    Examples:
      compsem export wiki.space -o wiki.bin
      compsem export wiki.space -o wiki.txt --format glove
      compsem export news.counts -o news.npz
      compsem export glove.txt -o glove.space --subwords
    """
    artifact = load_file(path, encoding)
    if subwords:
        artifact = extract_space(artifact, path).fit_subwords(threads=threads)
    elif not isinstance(artifact, cs.Counts):
        artifact = extract_space(artifact, path)
    if _is_native_format(output, format):
        artifact.save(output)
        files = [output]
    else:
        files = list(map(str, cs.export(artifact, output, format, spaces=spaces, threads=threads)))
    print_result(json, {"files": files}, [[file] for file in files])
