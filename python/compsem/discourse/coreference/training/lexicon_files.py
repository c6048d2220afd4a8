"""Readers of the sources of the lexicon: lists of given names, and WordNet."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from compsem.corpus.readers.sources import read_lines
from compsem.discourse.common.component import ModelComponent
from compsem.discourse.coreference.mentions.lexicon import ANIMACY_BY_CLASS
from compsem.errors import DataError, StrPath

_MIN_BEARER_COUNT = 30
# A name's count is about inversely proportional to its rank (Zipf-Mandelbrot).
_RANK_SCALE = 20_000
_RANK_OFFSET = 10


def _iter_name_counts(path: Path) -> Iterator[tuple[str, bool, int]]:
    """Yield each name of one list, whether its bearers are male, and their number."""
    for line in read_lines(path):
        match line.strip().split(","):
            case [name, sex, count] if count.isdigit():
                yield name, sex == "M", int(count)
            case [rank, name] if rank.isdigit():
                yield name, path.name.startswith("boy"), _RANK_SCALE // (int(rank) + _RANK_OFFSET)


def read_given_names(directory: StrPath) -> ModelComponent:
    """Read the US Social Security Administration's `yobYEAR.txt` files, and any ranked lists `*_names_*.csv`.

    Args:
        directory: A directory that contains the lists, at any depth.

    Returns:
        The fraction of male bearers of each name.

    Raises:
        DataError: If `directory` contains no list.
    """
    total_counts = Counter[str]()
    male_counts = Counter[str]()
    for path in [*Path(directory).rglob("yob*.txt"), *Path(directory).rglob("*_names_*.csv")]:
        for name, is_male, count in _iter_name_counts(path):
            total_counts[name.lower()] += count
            if is_male:
                male_counts[name.lower()] += count
    names = sorted(name for name, count in total_counts.items() if count >= _MIN_BEARER_COUNT)
    if not names:
        raise DataError(f"names must be a directory of name lists such as yob2010.txt, but {directory} has none.")
    male_fractions = np.array([male_counts[name] / total_counts[name] for name in names], np.float32)
    return ModelComponent(names, {"male": male_fractions})


def _read_synset_classes(path: Path) -> dict[str, int]:
    """Return the lexicographer file of each synset offset, except for named individuals."""
    classes = {}
    for line in read_lines(path):
        if line[:1].isdigit() and " @i " not in line:
            offset = line[:8]
            classes[offset] = int(line[9:11])
    return classes


def read_wordnet_nouns(directory: StrPath) -> ModelComponent:
    """Read WordNet's nouns. Senses that are named individuals are skipped.

    Args:
        directory: The directory of `data.noun` and `index.noun`.

    Returns:
        For each noun, the class of its most frequent sense, and whether any sense is animate.

    Raises:
        DataError: If the files contain no nouns.
    """
    synset_classes = _read_synset_classes(Path(directory) / "data.noun")
    sense_classes: dict[str, list[int]] = {}
    for line in read_lines(Path(directory) / "index.noun"):
        match line.split():
            case [noun, "n", sense_count, *fields] if len(fields) > 3 and noun.isalpha():
                offsets = fields[-int(sense_count) :]
                if classes := [synset_classes[offset] for offset in offsets if offset in synset_classes]:
                    sense_classes[noun] = classes
    if not sense_classes:
        raise DataError(f"wordnet must be the directory of index.noun and data.noun, but {directory} has no nouns.")
    first_classes = [classes[0] for classes in sense_classes.values()]
    is_animate = [not ANIMACY_BY_CLASS.keys().isdisjoint(classes) for classes in sense_classes.values()]
    weights = {"class": np.array(first_classes, np.float32), "animate": np.array(is_animate, np.float32)}
    return ModelComponent(list(sense_classes), weights)
