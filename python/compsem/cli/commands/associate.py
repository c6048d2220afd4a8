"""`compsem associate`."""

import dataclasses
from typing import Annotated

from typer import Option

import compsem as cs
from compsem.cli.input_files import load_space
from compsem.cli.options import Encoding, Json, Seed, SpacePath
from compsem.cli.output_files import CSV_OPTION, Writes
from compsem.cli.printing import print_result
from compsem.cli.word_lists import make_word_list_option, parse_word_lists
from compsem.storage import file_kinds


def associate(
    space: SpacePath,
    *,
    targets_x: Annotated[list[str], make_word_list_option("The first targets")],
    targets_y: Annotated[list[str], make_word_list_option("The second targets")],
    attributes_a: Annotated[list[str], make_word_list_option("The first attributes")],
    attributes_b: Annotated[list[str], make_word_list_option("The second attributes")],
    permutations: Annotated[int, Option(help="Maximum number of permutations; the test is exact below it.")] = 200_000,
    csv: Annotated[str | None, CSV_OPTION, Writes(file_kinds.make_table_kind("word,targets,association"))] = None,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Test whether two lists of words differ in their association with two others (WEAT).

    \b
    Example:
      compsem associate wiki.space --targets-x flowers.txt --targets-y insects.txt \\
        --attributes-a love,peace,gift --attributes-b filth,poison,grief
    """
    word_lists = [parse_word_lists(values, encoding) for values in (targets_x, targets_y, attributes_a, attributes_b)]
    association = cs.measure_association(load_space(space, encoding), *word_lists, permutations=permutations, seed=seed)
    if csv:
        association.to_csv(csv)
    rows: list[tuple[str, object]] = [
        ("effect_size", association.effect_size),
        ("p_value", f"{association.p_value:.3g}"),
        ("permutations", association.permutations),
        ("missing_words", ", ".join(association.missing_words)),
    ]
    print_result(json, dataclasses.asdict(association), rows)
