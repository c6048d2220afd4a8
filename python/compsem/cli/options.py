"""Single options and arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
SpacePath = Annotated[str, Argument(metavar="SPACE", help="A saved space, or a word2vec, GloVe or fastText file.")]
AnyPath = Annotated[str, Argument(metavar="FILE", help="A saved space, counts or model, or a vector file.")]
ModelSource = Annotated[str, Argument(metavar="SPACE|MODEL", help="A space, a vector file, or a model.")]
Inputs = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Files, directories or archives; - for standard input."),
]
Threads = Annotated[int | None, Option(help="Number of threads.  [default: all cores]")]
Memory = Annotated[
    str | None,
    Option(metavar="SIZE", help="Bound on the process's memory, such as 4GB.  [default: the available memory]"),
]
WorkDir = Annotated[
    str | None, Option(metavar="WORK_DIR", help="Directory for work files.  [default: the output's directory]")
]
Seed = Annotated[int, Option(help="Seed of the random number generator.")]
ResultCount = Annotated[int, Option("-k", "--k", help="Number of results to show.")]
Top = Annotated[int | None, Option(help="Search only this many of the most frequent words.")]
AnalogyMethod = Annotated[str, Option(metavar="add|mul", help="3CosAdd or 3CosMul.")]
Metric = Annotated[str, Option(metavar="cosine|euclidean", help="The similarity or distance that ranks the results.")]
Encoding = Annotated[str, Option(metavar="NAME", help="Encoding of text files without a byte order mark.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="The PyTorch device.")]
EncoderName = Annotated[str | None, Option(metavar="DIRECTORY", help="A local copy of the model's encoder.")]
Quoting = Annotated[bool, Option(help='Whether " encloses cells in CSV and TSV.')]
