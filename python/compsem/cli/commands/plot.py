"""The `plot` command."""

from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.comparison_options import ComparisonOptions, is_saved_comparison
from compsem.cli.corpus_options import CorpusOptions
from compsem.cli.input_files import load_space
from compsem.cli.options import Json
from compsem.cli.output_files import OUTPUT_OPTION, Writes
from compsem.cli.printing import escape_controls, print_json
from compsem.errors import UsageError
from compsem.runtime.validation import import_optional
from compsem.storage import file_kinds


def plot(
    inputs: Annotated[
        list[str], Argument(metavar="SPACE|CORPUS...", help="A space, a saved comparison, or what compare takes.")
    ],
    word: Annotated[str, Argument(metavar="WORD")],
    output: Annotated[str, OUTPUT_OPTION, Writes(file_kinds.PLOT)],
    *,
    k: Annotated[int, Option("-k", "--k", help="Neighbors to draw.")] = 20,
    comparison_options: ComparisonOptions,
    corpus_options: CorpusOptions,
    json: Json = False,
) -> None:
    """Plot a word's neighbors, or its trajectory across groups, as PNG or SVG.

    \b
    Examples:
      compsem plot wiki.space piano -o piano.png
      compsem plot speeches/ union --documents file --metadata speeches.csv --by year --bins 50 -o union.svg
      compsem plot periods.comparison union --positive-words labor,wages --negative-words states,federal -o axis.svg
    """
    from compsem.display.figures import get_plot_format

    # Fail before a long comparison.
    get_plot_format(output)
    import_optional("matplotlib", "plot", "A plot")

    result: dict[str, Any] = {"output": output}
    has_axis = comparison_options.has_axis
    if len(inputs) == 1 and not comparison_options.by and not is_saved_comparison(inputs):
        if has_axis:
            raise UsageError("An axis is drawn through the groups of a comparison. For a space, use: compsem axis")
        cs.plot(load_space(inputs[0], corpus_options.encoding), word, output, k=k)
    else:
        comparison = comparison_options.open_comparison(inputs, corpus_options, default_words=[word])
        axis = comparison_options.build_axis(comparison, corpus_options.encoding) if has_axis else None
        cs.plot(comparison, word, output, k=k, axis=axis)
        table = comparison.get_trajectories(word) if axis is None else comparison.project_word(word, axis)
        result["path"] = table.rows()
    if json:
        print_json(result)
    else:
        print(f"Saved {escape_controls(output)}")
