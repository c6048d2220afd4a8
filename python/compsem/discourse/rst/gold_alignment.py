"""Alignment of annotated trees with running text."""

import bisect
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from compsem.corpus.readers import factory
from compsem.corpus.readers.sources import read_lines
from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.annotations.detokenization import join_words
from compsem.discourse.rst.elements import Cue, Unit
from compsem.discourse.rst.reading import read_rst
from compsem.discourse.rst.tree import RhetoricalTree
from compsem.errors import DataError, StrPath
from compsem.syntax.conllu import read_conllu

Files = StrPath | Iterable[StrPath]
TreeSources = Files | RhetoricalTree | Iterable[RhetoricalTree]


def align_tree(tree: RhetoricalTree, text: str) -> RhetoricalTree | None:
    """Return `tree` over a `text` that differs from its own only in white space, or `None` if the lengths differ."""
    source_offsets = [match.start() for match in re.finditer(r"\S", tree.text)]
    target_offsets = [match.start() for match in re.finditer(r"\S", text)]
    if len(source_offsets) != len(target_offsets):
        return None

    def align_element[Element: (Unit, Cue)](element: Element) -> Element:
        start = target_offsets[bisect.bisect_left(source_offsets, element.start)]
        end = target_offsets[bisect.bisect_left(source_offsets, element.end) - 1] + 1
        return element._replace(start=start, end=end, text=text[start:end])

    units = [align_element(unit) for unit in tree.units]
    return replace(tree, text=text, units=units, cues=[align_element(cue) for cue in tree.cues])


def read_gold_trees(files: TreeSources, texts: StrPath | None, encoding: str) -> list[RhetoricalTree]:
    """Read annotated trees, and align them with their running text.

    Args:
        files: Tree files, directories of them, or trees. A tree from the parser has its running text already.
        texts: A directory with a `.conllu` or `.txt` file of each tree's name. These mark the paragraphs, which tree
            files lack and the parser relies on. With `None` the text is rebuilt from the tree's words.
        encoding: The character encoding of all the files.

    Returns:
        The trees, in the order of `files`.

    Raises:
        DataError: If a tree is malformed, or does not match its text.
    """
    trees = []
    for tree, source_name in _iter_trees(files, encoding):
        if texts is None and tree.syntax is not None:
            trees.append(tree)
            continue
        if texts is None:
            text, _ = join_words(tree.text.split())
            trees.append(align_tree(tree, text) or tree)
            continue
        aligned_tree = align_tree(tree, _read_running_text(texts, tree.name, encoding))
        if aligned_tree is None:
            raise DataError(
                f"The text of {tree.name} in {os.fspath(texts)} is not that of {source_name}. Give the same text."
            )
        trees.append(aligned_tree)
    return trees


def _iter_trees(sources: TreeSources, encoding: str) -> Iterator[tuple[RhetoricalTree, str]]:
    """Yield each tree with the name of its source, for error messages."""
    is_single = isinstance(sources, str | os.PathLike) or not isinstance(sources, Iterable)
    items: list[Any] = [sources] if is_single else list(sources)  # type: ignore[arg-type]
    if items and all(isinstance(item, RhetoricalTree) for item in items):
        yield from ((tree, "the tree") for tree in items if tree.units)
        return
    for file in factory.find_files(items)[0]:
        yield read_rst(file.name, encoding=encoding), file.name


def _read_running_text(directory: StrPath, name: str, encoding: str) -> str:
    conllu_path = Path(directory, f"{name}.conllu")
    if conllu_path.exists():
        return read_conllu(conllu_path, encoding=encoding)[0].text
    return "\n".join(read_lines(Path(directory, f"{name}.txt"), encoding))


def find_gold_starts(tree: RhetoricalTree, tokens: TokenTable) -> list[int] | None:
    """Return the index in `tokens` of the first word of each unit of `tree`.

    Where two units start in one word, the later one moves to the next word. The result is `None` if there is none.
    """
    starts: list[int] = []
    for unit in tree.units:
        word, _ = tokens.find_overlapping_words(unit.start, unit.start + 1)
        starts.append(max(word, starts[-1] + 1) if starts else word)
    return starts if starts[-1] < len(tokens) else None
