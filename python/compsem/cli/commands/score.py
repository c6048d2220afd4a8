"""`compsem score`."""

from typing import Annotated

from typer import Argument, Option

import compsem as cs
from compsem.cli.options import Encoding, Json
from compsem.cli.printing import print_result


def score(
    key: Annotated[str, Argument(metavar="KEY", help="The gold chains: a CoNLL-2012 or CorefUD file, or a directory.")],
    response: Annotated[str, Argument(metavar="RESPONSE", help="A system's chains for the same text.")],
    match: Annotated[
        str, Option(metavar="exact|head|partial", help="What two mentions must share. CorefUD's measure uses head.")
    ] = "exact",
    singletons: Annotated[bool, Option(help="Whether chains of one mention count.")] = True,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Score chains of mentions with MUC, B-cubed, CEAF, LEA, BLANC and the CoNLL mean.

    \b
    Examples:
      compsem score key.conll response.conll
      compsem score key.conllu response.conllu --match head --no-singletons
    """
    scores = cs.evaluate.score_chains(key, response, match=match, singletons=singletons, encoding=encoding)
    records = {name: result._asdict() for name, result in scores.items()}
    rows = [[name, result.recall, result.precision, result.f1] for name, result in scores.items()]
    print_result(json, records, [["measure", "recall", "precision", "f1"], *rows])
