"""Rewriting of the parts of a text, so that each can be read alone."""

import bisect
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compsem.discourse.common.token_table import Span
from compsem.discourse.coreference.mentions.dependencies import get_entity_type
from compsem.discourse.coreference.mentions.mention import Mention
from compsem.discourse.coreference.rewriting.entity_names import EntityNames
from compsem.discourse.coreference.rewriting.phrase_ranges import find_phrase_range
from compsem.discourse.coreference.rewriting.replacements import Replacement, apply_replacements, sort_replacements
from compsem.discourse.coreference.rewriting.rewriter import Rewriter
from compsem.discourse.coreference.rewriting.scopes import Scope, check_span, list_chunk_spans, list_scope_spans

_VALUE_ENTITY_TYPES = ("DATE", "TIME", "CARDINAL", "ORDINAL", "QUANTITY", "MONEY", "PERCENT")


@dataclass(frozen=True)
class RewrittenChunk:
    """A part of a text, with the pronouns replaced whose referents it does not otherwise name.

    Attributes:
        text: The rewritten part.
        start: Character offset of its start in the source.
        end: Character offset of its end in the source, excluded.
        entities: The fullest name of each entity that it mentions and that is named or recurs, in order of mention.
        replacements: Its edits, with offsets in the source.
    """

    text: str
    start: int
    end: int
    entities: list[str]
    replacements: list[Replacement]

    def map_to_source(self, start: int, end: int) -> Span:
        """Convert a span of the rewritten text to a span of the source.

        Args:
            start: Character offset in `text`.
            end: Character offset in `text`, excluded.

        Returns:
            The start and end in the source. Any part of an inserted phrase maps to the whole word that it replaced.

        Raises:
            UsageError: If the span is not within `text`.
        """
        start, end = check_span((start, end), len(self.text), "The span")
        source_start = self._map_offset(start, is_end=False)
        return source_start, self._map_offset(end, is_end=True) if start < end else source_start

    def _map_offset(self, offset: int, *, is_end: bool) -> int:
        shift = self.start  # from an offset in `text` to one in the source
        for replacement in self.replacements:
            inserted_start = replacement.start - shift
            inserted_end = inserted_start + len(replacement.text)
            if offset <= inserted_start:
                break
            if offset < inserted_end:
                return replacement.end if is_end else replacement.start
            shift = replacement.end - inserted_end
        return offset + shift

    def to_json(self) -> dict[str, Any]:
        """Convert the chunk to JSON types.

        Returns:
            A dictionary with a key for each attribute. Each replacement has its `start`, `end` and `text`.
        """
        edits = [{"start": edit.start, "end": edit.end, "text": edit.text} for edit in self.replacements]
        return {
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "entities": self.entities,
            "replacements": edits,
        }


class ChunkRewriter:
    """Rewrites spans of one document, each in time proportional to its length.

    Args:
        rewriter: The document's rewriter.
    """

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._tokens = rewriter.tokens
        self._head_offsets = [self._tokens.words[mention.head].start for mention in rewriter.mentions]
        self._name_by_entity: dict[EntityNames, str | None] = {}

    def _list_mentions(self, start: int, end: int) -> Sequence[Mention]:
        """Return the mentions whose heads are wholly within a span."""
        first = bisect.bisect_left(self._head_offsets, start)
        stop = bisect.bisect_left(self._head_offsets, end)
        mentions = self._rewriter.mentions[first:stop]
        return [mention for mention in mentions if self._tokens.words[mention.head].end <= end]

    def _identifies_entity(self, mention: Mention) -> bool:
        """Test whether a mention says what its entity is, which "that" and the predicate of "she is a pilot" do not."""
        is_predicate = self._tokens.find_child(mention.head, "cop") is not None and not mention.name
        return not is_predicate and find_phrase_range(self._tokens, mention) is not None

    def _replace_in_span(self, start: int, end: int) -> list[Replacement]:
        """Return the edits for the first pronoun of each entity that a span has not named by that sentence's end."""
        rewriter = self._rewriter
        identified: set[EntityNames] = set()
        replacements = []
        for _, group in itertools.groupby(self._list_mentions(start, end), operator.attrgetter("sentence")):
            mentions = list(group)
            identified.update(rewriter.get_entity(mention) for mention in mentions if self._identifies_entity(mention))
            for mention in mentions:
                antecedent = rewriter.get_antecedent(mention)
                if antecedent is None or rewriter.get_entity(antecedent) in identified:
                    continue
                phrase = rewriter.select_phrase(mention, use_fullest_name=True)
                if phrase is None:
                    continue
                named_entity = rewriter.get_entity(phrase.antecedent)
                edits = [
                    edit for edit in rewriter.build_edits(mention, phrase) if edit.start < end and start < edit.end
                ]
                # A span that cuts a contraction or an agreeing verb retains its pronoun.
                is_inside = all(start <= edit.start and edit.end <= end for edit in edits)
                if is_inside and named_entity not in identified:
                    replacements += edits
                    identified |= {rewriter.get_entity(antecedent), named_entity}
                    identified.update(map(rewriter.get_entity, phrase.nested))
        return sort_replacements(replacements)

    def replace_in_scope(self, scope: Scope) -> list[Replacement]:
        """Return the edits of all sentences or paragraphs, in text order."""
        spans = list_scope_spans(self._tokens, scope)
        return [replacement for span in spans for replacement in self._replace_in_span(*span)]

    def _get_entity_name(self, entity: EntityNames) -> str | None:
        if entity not in self._name_by_entity:
            self._name_by_entity[entity] = self._build_entity_name(entity)
        return self._name_by_entity[entity]

    def _build_entity_name(self, entity: EntityNames) -> str | None:
        if entity.declared_name:
            return entity.declared_name
        mention = entity.find_fullest()
        if mention is None or get_entity_type(self._tokens, mention.head) in _VALUE_ENTITY_TYPES:
            return None
        is_named = any(self._tokens.words[token].text[0].isupper() for token in mention.name)
        if not is_named and len(entity.chain) == 1:
            return None
        is_person = any(member.is_gendered_pronoun for member in entity.chain)
        return self._rewriter.build_name(mention, is_person=is_person)

    def _build_chunk(self, start: int, end: int, replacements: list[Replacement]) -> RewrittenChunk:
        """Apply `replacements` to the span from `start` to `end`, and list its entities."""
        rewriter = self._rewriter
        names = []
        for mention in self._list_mentions(start, end):
            referent = rewriter.get_antecedent(mention) if mention.pronoun else mention
            if referent is not None:
                names.append(self._get_entity_name(rewriter.get_entity(rewriter.find_referent(referent))))
        entities = [name for name in dict.fromkeys(names) if name is not None]
        text = apply_replacements(self._tokens.document.text, replacements, start, end)
        return RewrittenChunk(text, start, end, entities, replacements)

    def rewrite_span(self, start: int, end: int) -> RewrittenChunk:
        """Rewrite the span from `start` to `end` so that it can be read alone."""
        return self._build_chunk(start, end, self._replace_in_span(start, end))

    def split_text(self, scope: Scope) -> list[RewrittenChunk]:
        """Make a chunk of each sentence or paragraph."""
        replacements = self.replace_in_scope(scope)
        offsets = [replacement.start for replacement in replacements]
        chunks = []
        for start, end in list_chunk_spans(self._tokens, scope):
            edits = replacements[bisect.bisect_left(offsets, start) : bisect.bisect_left(offsets, end)]
            chunks.append(self._build_chunk(start, end, edits))
        return chunks
