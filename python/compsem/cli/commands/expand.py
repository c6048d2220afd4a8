"""`compsem expand`."""

from typing import Annotated

from typer import Argument

from compsem.cli.input_files import load_space
from compsem.cli.options import Encoding, Json, ResultCount, SpacePath, Top
from compsem.cli.printing import print_result
from compsem.cli.word_lists import make_word_list_option, parse_word_lists


def expand(
    space: SpacePath,
    seed_words: Annotated[list[str], Argument(metavar="WORD|FILE...", help="The words of the dictionary so far.")],
    k: ResultCount = 50,
    exclude: Annotated[list[str] | None, make_word_list_option("Words to omit")] = None,
    top: Top = None,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Suggest words for a dictionary, from its seed words.

    \b
    Examples:
      compsem expand wiki.space anger rage fury -k 20
      compsem expand wiki.space seeds.txt --exclude rejected.txt --json
    """
    ranking = load_space(space, encoding).expand_dictionary(
        parse_word_lists(seed_words, encoding), k, exclude=parse_word_lists(exclude, encoding), top=top
    )
    print_result(json, [{"word": word, "cosine": cosine} for word, cosine in ranking], ranking)
