"""`compsem analogy`."""

from typing import Annotated

from typer import Argument

from compsem.cli.input_files import load_space
from compsem.cli.options import AnalogyMethod, Encoding, Json, ResultCount, SpacePath, Top
from compsem.cli.printing import print_result


def analogy(
    space: SpacePath,
    a: Annotated[str, Argument(metavar="WORD_A")],
    b: Annotated[str, Argument(metavar="WORD_B")],
    c: Annotated[str, Argument(metavar="WORD_C")],
    k: ResultCount = 10,
    method: AnalogyMethod = "add",
    top: Top = None,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Complete "A is to B as C is to ...".

    \b
    Example:
      compsem analogy wiki.space germany berlin france
    """
    answers = load_space(space, encoding).analogy(a, b, c, k, method=method, top=top)
    records = [{"word": word, "score": score} for word, score in answers]
    print_result(json, {"question": [a, b, c], "method": method, "answers": records}, answers)
