"""The result of classifying a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from compsem.display.pages import HtmlResult
from compsem.display.tables import TabularResult
from compsem.neural.tasks.html import render_prediction
from compsem.syntax.tree import Tree


class Phrase(NamedTuple):
    """A labeled node.

    Attributes:
        start: Index of its first word.
        end: Index after its last word.
        depth: Its distance from the root.
        label: The most probable class.
        probability: The probability of that class.
    """

    start: int
    end: int
    depth: int
    label: str
    probability: float


@dataclass(frozen=True)
class Prediction(HtmlResult, TabularResult):
    """The predicted labels of a sentence.

    Attributes:
        label: The most probable class of the sentence.
        probabilities: The probability of each class that a sentence can have.
        tree: The tree, with the predicted labels. Only the root has one unless the model learned from phrases.
        confidences: The probability of each node's label. It has no meaning for a node without one.
        unknown: The words without a vector.
    """

    label: str
    probabilities: dict[str, float]
    tree: Tree
    confidences: list[float]
    unknown: list[str]

    @property
    def probability(self) -> float:
        """The probability of `label`."""
        return self.probabilities[self.label]

    @property
    def phrases(self) -> list[Phrase]:
        """The labeled nodes, each before its children."""
        spans = self.tree.spans()
        labels = self.tree.labels
        return [
            Phrase(*spans[node], depth, labels[node], self.confidences[node])
            for node, depth in self.tree.traverse_preorder()
            if labels[node]
        ]

    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the page's title and the fragments of its body."""
        return "Labeled phrases", render_prediction(self.label, self.probability, self.tree.words, self.phrases)

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each of `phrases`, with its `text` and its fields."""
        words = self.tree.words
        return [{"text": " ".join(words[phrase.start : phrase.end]), **phrase._asdict()} for phrase in self.phrases]
