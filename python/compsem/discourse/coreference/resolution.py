"""The result of `resolve`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.books.analysis import BookAnalysis, Quotation
from compsem.discourse.coreference.books.characters import Character
from compsem.discourse.coreference.chain_formats import format_conll, format_corefud
from compsem.discourse.coreference.html import render_chains
from compsem.discourse.coreference.links import Link
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.rewriting.chunks import ChunkRewriter, RewrittenChunk
from compsem.discourse.coreference.rewriting.noun_phrases import build_noun_phrase
from compsem.discourse.coreference.rewriting.replacements import Replacement, apply_replacements
from compsem.discourse.coreference.rewriting.rewriter import Rewriter
from compsem.discourse.coreference.rewriting.scopes import check_spans, parse_scope
from compsem.display.pages import HtmlResult
from compsem.display.tables import TabularResult
from compsem.runtime.validation import check_float
from compsem.syntax.document import Document

_MAX_TOOLTIP_LENGTH = 80  # characters of each antecedent


class MentionBoundary(NamedTuple):
    """The start or end of a mention in a chain.

    Attributes:
        offset: The character offset.
        chain_index: Index into `Resolution.chains`.
        is_start: Whether the mention starts here.
    """

    offset: int
    chain_index: int
    is_start: bool


def _serialize_mention(mention: Mention) -> dict[str, Any]:
    return {
        "start": mention.start,
        "end": mention.end,
        "text": mention.text,
        "form": str(mention.form),
        "number": str(mention.number),
        "gender": mention.gender,
        "animacy": str(mention.animacy),
        "person": mention.person,
        "role": str(mention.role),
    }


def _serialize_link(link: Link) -> dict[str, Any]:
    record = {
        **_serialize_mention(link.pronoun),
        "pleonastic": link.pronoun.pleonastic,
        "antecedents": [_serialize_mention(antecedent) for antecedent in link.antecedents],
        "confidence": round(link.confidence, 4),
    }
    if link.candidates is not None:
        record["candidates"] = [
            {**candidate._asdict(), "mention": _serialize_mention(candidate.mention)} for candidate in link.candidates
        ]
    return record


def _serialize_character(character: Character) -> dict[str, Any]:
    return character._asdict() | {"mentions": [[mention.start, mention.end] for mention in character.mentions]}


def _serialize_quotation(quotation: Quotation) -> dict[str, Any]:
    return quotation._asdict() | {"speaker": quotation.speaker and _serialize_mention(quotation.speaker)}


def _format_tooltip(antecedent: Mention, confidence: float) -> str:
    return f"{antecedent.text[:_MAX_TOOLTIP_LENGTH]}, {confidence:.2f}"


@dataclass(frozen=True, repr=False)
class Resolution(HtmlResult, TabularResult):
    """The mentions, coreference chains and pronoun links of one text.

    Attributes:
        tokens: The parsed text.
        mentions: All mentions, in the order of their heads.
        chains: The groups of at least two coreferent mentions, in text order.
        pronouns: A link for each pronoun, in text order.
        threshold: The default minimum confidence for `rewrite`, tuned on development data.
    """

    tokens: TokenTable
    mentions: list[Mention]
    chains: list[list[Mention]]
    pronouns: list[Link]
    threshold: float = 0.7

    @property
    def document(self) -> Document:
        """The parsed document."""
        return self.tokens.document

    @property
    def text(self) -> str:
        """The text that all offsets refer to."""
        return self.document.text

    def __repr__(self) -> str:
        return f"<Resolution of {len(self.pronouns):,} pronouns, with {len(self.chains):,} chains>"

    @cached_property
    def names(self) -> list[str]:
        """For each chain, its declared or most frequent name, else its most frequent noun phrase or first pronoun."""
        return [self._select_chain_name(chain) for chain in self.chains]

    def _select_chain_name(self, chain: list[Mention]) -> str:
        if declared_name := next((mention.declared_name for mention in chain if mention.declared_name), None):
            return declared_name
        proper_names = [mention for mention in chain if mention.name]
        nominals = [mention for mention in chain if not mention.pronoun]
        mentions = proper_names or nominals or chain[:1]
        phrase_counts = Counter(build_noun_phrase(self.tokens, mention) or mention.text for mention in mentions)
        return max(phrase_counts, key=phrase_counts.__getitem__)

    @cached_property
    def _book_analysis(self) -> BookAnalysis:
        return BookAnalysis(self.tokens, self.mentions, self.chains)

    @property
    def characters(self) -> list[Character]:
        """The named people, the most frequently mentioned first."""
        return list(self._book_analysis.characters)

    @property
    def quotations(self) -> list[Quotation]:
        """The passages in quotation marks, in text order, each with its speaker."""
        return list(self._book_analysis.quotations)

    def _create_rewriter(self, threshold: float | None) -> Rewriter:
        min_confidence = self.threshold if threshold is None else check_float("threshold", threshold, 0, 1)
        return Rewriter(self.tokens, self.mentions, self.chains, self.pronouns, min_confidence)

    def replacements(self, threshold: float | None = None, *, scope: str | None = None) -> list[Replacement]:
        """List the changes that `rewrite` makes.

        Args:
            threshold: The minimum confidence of a link, from 0 to 1. `None` uses `self.threshold`.
            scope: As for `rewrite`.

        Returns:
            The changes in text order.

        Raises:
            UsageError: If `threshold` is out of range, or `scope` is unknown.
        """
        rewriter = self._create_rewriter(threshold)
        if scope is None:
            return rewriter.replace_all()
        return ChunkRewriter(rewriter).replace_in_scope(parse_scope(scope))

    def rewrite(self, threshold: float | None = None, *, scope: str | None = None) -> str:
        """Replace third-person pronouns with noun phrases, and change no other character except for agreement.

        Reflexives, quotations, and links whose confidence is below `threshold` are unchanged.

        Args:
            threshold: The minimum confidence of a link, from 0 to 1. `None` uses `self.threshold`.
            scope: `"sentence"` or `"paragraph"` replaces only the first pronoun of each entity that such a unit does
                not name, and uses the entity's fullest name. `None` replaces every pronoun.

        Returns:
            The rewritten text.

        Raises:
            UsageError: If `threshold` is out of range, or `scope` is unknown.
        """
        return apply_replacements(self.text, self.replacements(threshold, scope=scope))

    def rewrite_chunks(
        self, spans: Iterable[tuple[int, int]] | str = "paragraph", threshold: float | None = None
    ) -> list[RewrittenChunk]:
        """Rewrite parts of the text so that each can be read alone, as a passage for retrieval.

        Args:
            spans: The character offsets `(start, end)` of each part in `text`, which may overlap and be in any order.
                `"sentence"` or `"paragraph"` splits the text into those units.
            threshold: The minimum confidence of a link, from 0 to 1. `None` uses `self.threshold`.

        Returns:
            A chunk for each span, in the order of `spans`.

        Raises:
            UsageError: If a span is not a pair of offsets within `text`, or `threshold` is out of range.

        Examples:
            >>> import compsem as cs
            >>> resolution = cs.discourse.resolve("Mary Shaw left. She sold her boat.")
            >>> [(chunk.text, chunk.entities) for chunk in resolution.rewrite_chunks([(16, 34)])]
            [('Mary Shaw sold her boat.', ['Mary Shaw'])]
        """
        rewriter = ChunkRewriter(self._create_rewriter(threshold))
        if isinstance(spans, str):
            return rewriter.split_text(parse_scope(spans))
        return [rewriter.rewrite_span(start, end) for start, end in check_spans(spans, len(self.text))]

    def list_boundaries(self) -> list[MentionBoundary]:
        """List the starts and ends of all mentions in chains.

        Returns:
            The boundaries in text order. A mention is cut off at the end of an enclosing one, so they nest properly.
        """
        indexed_mentions = [(mention, index) for index, chain in enumerate(self.chains) for mention in chain]
        indexed_mentions.sort(key=lambda indexed: (indexed[0].start, -indexed[0].end))
        boundaries = []
        pending_ends: list[MentionBoundary] = []
        for mention, chain_index in indexed_mentions:
            while pending_ends and pending_ends[-1].offset <= mention.start:
                boundaries.append(pending_ends.pop())
            end = min(mention.end, pending_ends[-1].offset) if pending_ends else mention.end
            boundaries.append(MentionBoundary(mention.start, chain_index, is_start=True))
            pending_ends.append(MentionBoundary(end, chain_index, is_start=False))
        boundaries.extend(reversed(pending_ends))
        return boundaries

    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the page's title and the HTML fragments of its body."""
        tooltips = {
            link.pronoun.start: _format_tooltip(link.antecedent, link.confidence)
            for link in self.pronouns
            if link.antecedent
        }
        body = render_chains(self.document.name, self.text, len(self.chains), self.list_boundaries(), tooltips)
        return "Chains of mentions", body

    def rows(self) -> list[dict[str, Any]]:
        """Tabulate the chains.

        Returns:
            A row for each mention in a chain, with its attributes and its chain's 1-based number and name.
        """
        rows = []
        for chain_number, (name, chain) in enumerate(zip(self.names, self.chains, strict=True), 1):
            for mention in chain:
                attributes = _serialize_mention(mention)
                rows.append({"document": self.document.name, "chain": chain_number, **attributes, "name": name})
        return rows

    def to_json(self) -> dict[str, Any]:
        """Convert the result to JSON types.

        Returns:
            A dictionary with the keys `name`, `chains`, `pronouns`, `characters` and `quotations`.
        """
        return {
            "name": self.document.name,
            "chains": [list(map(_serialize_mention, chain)) for chain in self.chains],
            "pronouns": [_serialize_link(link) for link in self.pronouns],
            "characters": list(map(_serialize_character, self.characters)),
            "quotations": list(map(_serialize_quotation, self.quotations)),
        }

    def to_conll(self) -> str:
        """Format the chains as CoNLL-2012.

        Returns:
            One document, with the columns that the reference scorer reads.
        """
        return format_conll(self.tokens, self.chains)

    def to_conllu(self, prefix: str = "") -> str:
        """Format the parse as CoNLL-U, with the chains in CorefUD's `Entity` attribute.

        Args:
            prefix: Prepended to each entity ID, to distinguish the entities of several documents in one file.

        Returns:
            One document.
        """
        return format_corefud(self.tokens, self.chains, prefix)
