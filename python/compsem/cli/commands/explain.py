"""`compsem explain`."""

import dataclasses
from itertools import zip_longest
from typing import Annotated, Any

from typer import Argument, Option

import compsem as cs
from compsem.cli.corpus_options import ReadingOptions
from compsem.cli.input_files import load_space
from compsem.cli.options import Json
from compsem.cli.printing import escape_controls, print_json, print_result, print_rows
from compsem.errors import UsageError


def explain(
    space: Annotated[str, Argument(metavar="SPACE", help="A space that compsem built.")],
    a: Annotated[str, Argument(metavar="WORD_A")],
    b: Annotated[str | None, Argument(metavar="WORD_B")] = None,
    more: Annotated[list[str] | None, Argument(metavar="PATH", hidden=True)] = None,
    *,
    k: Annotated[int, Option("-k", "--k", help="Contexts to show.")] = 10,
    corpus: Annotated[
        list[str] | None, Option(metavar="PATH...", help="The space's corpus, for concordance lines.")
    ] = None,
    lines: Annotated[int, Option(help="Concordance lines per word and context.")] = 1,
    reading: ReadingOptions,
    json: Json = False,
) -> None:
    """Show the contexts that make two words similar, or one word's strongest contexts beside its neighbors.

    \b
    Examples:
      compsem explain wiki.space piano violin
      compsem explain wiki.space piano violin --corpus wiki-*.txt.zst
      compsem explain wiki.space piano
    """
    if (more and not corpus) or (corpus and b is None):
        raise UsageError("explain takes one word, or two words and optionally --corpus with its paths.")
    loaded_space = load_space(space)
    if b is None:
        _print_word_contexts(loaded_space, a, k, json)
        return
    text = reading.open([*corpus, *(more or [])]) if corpus else None
    explanation = cs.explain(loaded_space, a, b, k, corpus=text, lines=lines)
    if json:
        _print_explanation_json(explanation)
        return
    _print_shared_contexts(explanation)
    if corpus:
        _print_concordances(explanation)


def _print_explanation_json(explanation: Any) -> None:
    contexts = [
        {**dataclasses.asdict(context), "lines": [line._asdict() for line in context.lines]}
        for context in explanation.contexts
    ]
    print_json({**dataclasses.asdict(explanation), "contexts": contexts})


def _print_shared_contexts(explanation: Any) -> None:
    first_word, second_word = explanation.words
    heading = f"{first_word} and {second_word}: cosine {explanation.cosine:.4f}"
    if explanation.estimated:
        heading += "; the weights are estimated from the dense vectors"
    print(escape_controls(heading))
    rows = [[shared.context, shared.share, *shared.weights] for shared in explanation.contexts]
    print_rows([["context", "share", first_word, second_word], *rows])


def _print_concordances(explanation: Any) -> None:
    for shared in explanation.contexts:
        print(f"\n{escape_controls(shared.context)}")
        for line in shared.lines:
            print(escape_controls(f"  {line.left:>70} [{line.word}] {line.right}"))
        if not shared.lines:
            print("  (neither word occurs with it in this corpus)")


def _print_word_contexts(space: "cs.Space", word: str, k: int, as_json: bool) -> None:
    contexts = space.contexts(word, k)
    neighbors = space.neighbors(word, k)
    record = {
        "contexts": [{"context": context, "weight": weight} for context, weight in contexts],
        "neighbors": [{"word": neighbor, "cosine": cosine} for neighbor, cosine in neighbors],
    }
    rows = [[*context, *neighbor] for context, neighbor in zip_longest(contexts, neighbors, fillvalue=("", ""))]
    print_result(as_json, record, [["context", "weight", "neighbor", "cosine"], *rows])
