"""Annotated documents. All spans are character offsets, with the end excluded."""

from dataclasses import dataclass, field
from typing import NamedTuple

from compsem.discourse.common.token_table import Span


class LabeledSpan(NamedTuple):
    """The `span` of a candidate antecedent, and whether it `is_coreferent` with the pronoun."""

    span: Span
    is_coreferent: bool


class PronounAnnotation(NamedTuple):
    """The span of one `pronoun`, and its labeled `candidates`, as in GAP and WinoBias."""

    pronoun: Span
    candidates: list[LabeledSpan]


class NodeId(NamedTuple):
    """A word or an empty node of a document.

    Attributes:
        word: The index of the word, or of the word beside the empty node.
        empty_number: 0 for the word, `k` for the k-th empty node after it, and `-k` for the k-th before a sentence.
    """

    word: int
    empty_number: int = 0

    @property
    def is_empty(self) -> bool:
        """Whether this is an empty node."""
        return self.empty_number != 0


class Dependency(NamedTuple):
    """A node's `parent`, which is `None` for the root, and its `relation` to it."""

    parent: NodeId | None
    relation: str


class AnnotatedMention(NamedTuple):
    """A mention as its file annotates it.

    Attributes:
        nodes: Its words and empty nodes, which need not be adjacent.
        head: Its head, if the file states it or has dependency trees.
        dependencies: For a zero mention, whose head is an empty node, that node's dependencies.
    """

    nodes: tuple[NodeId, ...]
    head: NodeId | None
    dependencies: frozenset[Dependency] = frozenset()


class AnnotatedQuotation(NamedTuple):
    """The `span` of a quotation with its marks, and the index of its speaker's chain as `speaker_chain`."""

    span: Span
    speaker_chain: int


@dataclass(frozen=True)
class AnnotatedDocument:
    """A text with its coreference annotation.

    Attributes:
        name: The document's identifier.
        text: The running text.
        words: The spans of the annotated file's tokens.
        chains: The spans of each chain's mentions. Zero mentions are omitted, and a discontinuous mention is
            represented by the part with its head.
        pleonastic: The spans of pleonastic *it*, or `None` if the format does not annotate them.
        pronoun_annotation: The annotation of a single pronoun, in a format that has no chains.
        mention_chains: The chains with all their mentions.
        path: The file that has those chains.
        person_names: The spans of the words in people's proper names, if the format has entity types.
        quotations: The quotations that have a speaker, if the format annotates them.
    """

    name: str
    text: str
    words: list[Span] = field(default_factory=list)
    chains: list[list[Span]] = field(default_factory=list)
    pleonastic: set[Span] | None = None
    pronoun_annotation: PronounAnnotation | None = None
    mention_chains: list[list[AnnotatedMention]] = field(default_factory=list)
    path: str = ""
    person_names: set[Span] = field(default_factory=set)
    quotations: list[AnnotatedQuotation] = field(default_factory=list)
