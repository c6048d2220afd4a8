"""One labeled or unlabeled input of a task model."""

from dataclasses import dataclass

from compsem.corpus.readers.table_reader import parse_number
from compsem.errors import DataError
from compsem.syntax.tree import Tree


@dataclass(frozen=True, slots=True)
class Example:
    """A sentence or a pair of sentences.

    Attributes:
        sentences: Raw texts or trees.
        label: The class or rating. `None` if the tree carries its own labels, or there is no label.
        location: The file and line, or list position, for error messages.
    """

    sentences: tuple[Tree | str, ...]
    label: str | None = None
    location: str = ""

    @property
    def trees(self) -> tuple[Tree, ...]:
        """The sentences that are trees. After `TreeBuilder.attach_trees`, that is all of them."""
        return tuple(sentence for sentence in self.sentences if isinstance(sentence, Tree))

    def get_root_label(self) -> str:
        """Return `label`, or else the label at the root of the tree.

        Raises:
            DataError: If there is neither.
        """
        label = self.trees[0].label if self.label is None else self.label
        if not label:
            raise DataError(f"{self.location} has no label at its root. Put one after the first bracket.")
        return label

    def get_node_labels(self) -> list[str]:
        """Return the label of each node of the single tree, with `""` for none. `label` replaces the tree's labels."""
        (tree,) = self.trees
        if self.label is None:
            return tree.labels
        labels = [""] * tree.size
        labels[tree.root] = self.label
        return labels

    def parse_rating(self) -> float:
        """Return `label` as a number.

        Raises:
            DataError: If it is not a finite number.
        """
        rating = parse_number(self.label or "")
        if rating is None:
            raise DataError(
                f"{self.location}: the label {self.label!r:.40} is not a rating. For classes, use the task entailment."
            )
        return rating


def is_blank(text: str) -> bool:
    """Return whether `text` has only whitespace, NUL characters and byte order marks."""
    return not text.replace("\0", "").replace("\ufeff", "").strip()
