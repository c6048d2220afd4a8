"""The reader of WordNet's proper nouns: places, famous people, nationalities, months and the like."""

from pathlib import Path

import numpy as np

from compsem.corpus.readers.sources import read_lines
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.coreference.mentions.lexicon import ANIMAL_CLASS, PERSON_CLASS
from compsem.errors import StrPath

_PLANT_CLASS = 20
_MAX_WORD_COUNT = 2


def _read_proper_senses(path: Path) -> dict[tuple[str, str], int]:
    """Return the class of each capitalized noun and synset offset. It is negated for a named individual."""
    classes = {}
    for line in read_lines(path):
        if not line[:1].isdigit():
            continue
        offset, class_number, _, word_count, *fields = line.partition("|")[0].split()
        noun_class = int(class_number)
        if noun_class in (ANIMAL_CLASS, _PLANT_CLASS):  # the capitalized ones are taxa
            continue
        is_individual = "@i" in fields
        # The full names of people are recognized by their form.
        max_word_count = _MAX_WORD_COUNT if is_individual and noun_class != PERSON_CLASS else 1
        for noun in fields[: 2 * int(word_count, 16) : 2]:
            if noun.istitle() and noun.count("_") < max_word_count:
                classes[noun.lower(), offset] = -noun_class if is_individual else noun_class
    return classes


def read_proper_nouns(directory: StrPath) -> ModelComponent:
    """Read WordNet's capitalized nouns.

    Args:
        directory: The directory of `data.noun` and `index.noun`.

    Returns:
        For each lower-cased noun, the `class` of its most frequent capitalized sense, negated for a named individual.
    """
    sense_classes = _read_proper_senses(Path(directory) / "data.noun")
    classes: dict[str, int] = {}
    for line in read_lines(Path(directory) / "index.noun"):
        noun, _, fields = line.partition(" ")
        for offset in fields.split():
            if (noun, offset) in sense_classes:
                classes.setdefault(noun.replace("_", " "), sense_classes[noun, offset])
    return ModelComponent(list(classes), {"class": np.array(list(classes.values()), np.float32)})
