"""`compsem neighbors`."""

from typing import Annotated, Any

from typer import Argument, Option

from compsem.cli.input_files import load_space
from compsem.cli.options import Encoding, Json, Metric, ResultCount, SpacePath, Threads, Top
from compsem.cli.printing import get_score_name, print_rankings
from compsem.errors import UsageError


def neighbors(
    space: SpacePath,
    words: Annotated[list[str] | None, Argument(metavar="WORD...", help="The words to look up.")] = None,
    positive: Annotated[
        list[str] | None, Option(metavar="WORD", help="Add this word, and each WORD, to one query. Repeatable.")
    ] = None,
    negative: Annotated[
        list[str] | None, Option(metavar="WORD", help="Subtract this word from that query. Repeatable.")
    ] = None,
    infer: Annotated[bool, Option("--infer", help="Infer unknown words from the space's subwords.")] = False,
    k: ResultCount = 10,
    metric: Metric = "cosine",
    top: Top = None,
    encoding: Encoding = "utf-8",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show a word's nearest neighbors, with their cosines.

    \b
    Examples:
      compsem neighbors wiki.space piano
      compsem neighbors glove.txt war peace -k 5 --json
      compsem neighbors wiki.space king woman --negative man
      compsem neighbors wiki.space microplastics --infer
    """
    words = words or []
    if not (words or positive or negative):
        raise UsageError("Name a word to look up, or use --positive.")
    word_space = load_space(space, encoding)

    def resolve_word(word: str) -> Any:
        return word_space.infer_vector(word) if infer and word not in word_space else word

    options: dict[str, Any] = {"k": k, "metric": metric, "top": top, "threads": threads}
    if positive or negative:
        added_words = [*words, *(positive or [])]
        label = " - ".join([" + ".join(added_words), *(negative or [])]).strip()
        rankings = {
            label: word_space.neighbors(
                positive=map(resolve_word, added_words), negative=map(resolve_word, negative or []), **options
            )
        }
    elif infer:
        rankings = {word: word_space.neighbors(resolve_word(word), **options) for word in words}
    else:
        rankings = dict(zip(words, word_space.neighbors(words, **options), strict=True))
    print_rankings(rankings, json, get_score_name(metric))
