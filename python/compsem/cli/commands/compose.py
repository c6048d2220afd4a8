"""`compsem compose`."""

from typing import Annotated

from typer import Argument, Option

from compsem.cli.input_files import load_composition_models, load_file
from compsem.cli.options import Encoding, Json, ModelSource, ResultCount, Top
from compsem.cli.printing import print_rankings, print_result
from compsem.errors import UsageError


def compose(
    source: ModelSource,
    phrases: Annotated[list[str], Argument(metavar="PHRASE...", help="Phrases or sentences, each in quotes.")],
    model: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="additive, multiplicative, dilation, kronecker, or a trained model's file."),
    ] = None,
    k: ResultCount = 10,
    top: Top = None,
    to: Annotated[str | None, Option(metavar="PHRASE", help="Show the cosine with this phrase instead.")] = None,
    vectors: Annotated[bool, Option("--vectors", help="Show each phrase's vector instead.")] = False,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Compose phrases, and show the words nearest each.

    A space adds its words' vectors, unless --model says otherwise.

    \b
    Examples:
      compsem compose wiki.space "foreign trade"
      compsem compose sentences.model "The dog chased the cat" --to "The cat chased the dog"
    """
    if to is not None and vectors:
        raise UsageError("Give either --to or --vectors.")
    (composition,) = load_composition_models(load_file(source, encoding), source, [model] if model else [])
    if vectors:
        vectors_by_phrase = {phrase: composition.compose(phrase).tolist() for phrase in phrases}
        rows = ([phrase, *map(repr, vector)] for phrase, vector in vectors_by_phrase.items())
        print_result(json, vectors_by_phrase, rows)
    elif to is not None:
        cosines = {phrase: composition.similarity(phrase, to) for phrase in phrases}
        print_result(json, cosines, cosines.items())
    else:
        print_rankings({phrase: composition.neighbors(phrase, k, top=top) for phrase in phrases}, json)
