"""Conversion of raw text to the kind of tree that a model was trained on."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from compsem import _core
from compsem.errors import DataError
from compsem.neural.config import Settings
from compsem.neural.data.examples import Example, is_blank
from compsem.neural.data.treebank_tokenizer import TreebankTokenizer
from compsem.numerics.arrays import Float32Array, NamedArrays
from compsem.runtime.execution import ExecutionContext, start_execution
from compsem.runtime.threads import resolve_thread_count
from compsem.syntax.parsing import parse
from compsem.syntax.tree import Tree

_PREDICTOR_EPOCHS = 10
_MAX_PREDICTOR_TREES = 20_000


class TreeSource(StrEnum):
    """The origin of a text's tree: the dependency parser, a trained transition predictor, or left branching."""

    PARSER = "parser"
    PREDICTOR = "predictor"
    FLAT = "flat"


@dataclass(frozen=True)
class TreeBuilder:
    """Builds trees for raw text.

    Attributes:
        source: The origin of the trees.
        tokenizer: Splits the text, unless the parser does.
        weights: Weights of the transition predictor, or `None` for another source.
    """

    source: TreeSource
    tokenizer: TreebankTokenizer = field(default_factory=TreebankTokenizer)
    weights: Float32Array | None = None

    @classmethod
    def from_training_trees(cls, trees: Sequence[Tree], settings: Settings) -> "TreeBuilder":
        """Train a builder of trees like those of a training set.

        Args:
            trees: The training set's trees. Empty if it consists of raw text.
            settings: The model's settings. A network without node states needs only the tokenizer.

        Returns:
            The builder.
        """
        if not trees:
            return cls(TreeSource.PARSER if settings.has_node_states else TreeSource.FLAT)
        has_dependency_trees = any(tree.size == len(tree.words) > 1 for tree in trees)
        if has_dependency_trees:
            return cls(TreeSource.PARSER)
        tokenizer = TreebankTokenizer.from_words(word for tree in trees for word in tree.words)
        if not settings.has_node_states:
            return cls(TreeSource.FLAT, tokenizer)
        stride = 1 + len(trees) // _MAX_PREDICTOR_TREES
        derivations = [(tree.words, tree.transitions) for tree in trees[::stride]]
        with start_execution(1, "Learning transitions", _PREDICTOR_EPOCHS) as execution:
            weights = _core.train_transitions(execution, derivations, _PREDICTOR_EPOCHS, settings.seed)
        return cls(TreeSource.PREDICTOR, tokenizer, weights)

    def attach_trees(self, examples: Sequence[Example], settings: Settings) -> list[Example]:
        """Replace each text with its tree, and binarize all trees if the network needs that.

        Raises:
            DataError: If a text is empty.
        """
        texts = [sentence for example in examples for sentence in example.sentences if isinstance(sentence, str)]
        text_trees = iter(self.build_from_texts(texts))
        converted = []
        for example in examples:
            trees = [next(text_trees) if isinstance(sentence, str) else sentence for sentence in example.sentences]
            if settings.needs_binary_trees:
                trees = [tree if _is_binary(tree) else tree.binarized() for tree in trees]
            converted.append(dataclasses.replace(example, sentences=tuple(trees)))
        return converted

    def build_from_texts(self, texts: Sequence[str]) -> list[Tree]:
        """Build one tree per text.

        Raises:
            DataError: If a text is empty.
        """
        if not texts:
            return []
        for number, text in enumerate(texts, 1):
            if is_blank(text):
                raise DataError(f"Text {number} is empty, so it cannot be labeled. Remove it.")
        if self.source is not TreeSource.PARSER:
            return self.build_from_words([self.tokenizer.tokenize(text) for text in texts])
        distinct_texts = list(dict.fromkeys(texts))
        trees = [Tree.from_sentences(document.sentences) for document in parse(distinct_texts, processes=1)]
        tree_by_text = dict(zip(distinct_texts, trees, strict=True))
        return [tree_by_text[text] for text in texts]

    def build_from_words(self, sentences: list[list[str]], threads: int | None = None) -> list[Tree]:
        """Build one binary tree per tokenized sentence, on `threads` threads or by default on all cores."""
        if self.weights is None:
            transitions = ["S" + "SR" * (len(words) - 1) for words in sentences]
        else:
            execution = ExecutionContext(resolve_thread_count(threads))
            transitions = _core.predict_transitions(execution, self.weights, sentences)
        return list(map(Tree.from_transitions, sentences, transitions))

    def to_saved(self) -> tuple[dict[str, Any], NamedArrays]:
        """Return the settings and arrays that `from_saved` reads."""
        arrays: NamedArrays = {} if self.weights is None else {"transitions": self.weights}
        return {"kind": self.source.value, "conventions": asdict(self.tokenizer)}, arrays

    @classmethod
    def from_saved(cls, settings: Mapping[str, Any], arrays: NamedArrays) -> "TreeBuilder":
        """Restore a builder from the result of `to_saved`."""
        tokenizer = TreebankTokenizer(**settings["conventions"])
        return cls(TreeSource(settings["kind"]), tokenizer, arrays.get("transitions"))


def _is_binary(tree: Tree) -> bool:
    if tree.size != 2 * len(tree.words) - 1:
        return False
    child_counts = np.bincount(tree.parents + 1)[1:]
    return bool(child_counts.max(initial=0) <= 2)
