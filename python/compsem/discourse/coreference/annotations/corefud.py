"""The reader of CorefUD: CoNLL-U with mentions in the `Entity` attribute (Nedoluzhko et al. 2022)."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compsem.discourse.common.token_table import Span
from compsem.discourse.coreference.annotations.brackets import (
    AnnotatedToken,
    BracketLabel,
    MatchedMention,
    match_brackets,
)
from compsem.discourse.coreference.annotations.document import AnnotatedDocument, AnnotatedMention, Dependency, NodeId
from compsem.errors import DataError
from compsem.syntax.conllu import iter_conllu
from compsem.syntax.document import Document, Sentence, find_comment

_DECLARATION = re.compile(r"#\s*global\.Entity\s*=\s*(?P<fields>\S+)")
_DEFAULT_FIELDS = ("eid", "etype", "head", "other")
_ID_FIELDS = ("eid", "GRP")  # GUM calls it GRP
_PART_SUFFIX = re.compile(r"(?P<entity_id>.*)\[(?P<part>\d{1,9})/(?P<part_count>\d{1,9})\]")
_EMPTY_NODE_ID = re.compile(r"(?P<word>\d{1,9})\.(?P<number>\d{1,9})")
_MAX_HEAD_DIGITS = 9
_ENHANCED_COLUMN = 8


class _Node(NamedTuple):
    """A word or an empty node. `dependencies` has a word's basic dependency, or an empty node's enhanced ones."""

    id: NodeId
    token: AnnotatedToken
    dependencies: frozenset[Dependency]


class _FieldOrder(NamedTuple):
    """The positions of the entity's ID, the head and the entity's type among the fields of a bracket."""

    id_index: int
    head_index: int | None
    type_index: int | None


def read_corefud(path: str, encoding: str) -> Iterator[AnnotatedDocument]:
    """Read a CoNLL-U file with CorefUD's `Entity` attribute, whose fields `# global.Entity` names.

    Args:
        path: The file.
        encoding: Its text encoding.

    Yields:
        Each document.

    Raises:
        DataError: If the file is not valid CoNLL-U, or brackets do not match.
    """
    fields: Sequence[str] = _DEFAULT_FIELDS
    for document in iter_conllu(path, encoding=encoding):
        # A declaration also applies to the later documents of its file.
        for comment in document.sentences[0].comments:
            if declaration := _DECLARATION.match(comment):
                fields = declaration["fields"].split("-")
        nodes = _list_nodes(document, path)
        parse_label = functools.partial(_parse_label, _find_field_order(fields, path))
        matched_chains = match_brackets([node.token for node in nodes], parse_label)
        mention_chains = [[_build_mention(mention, nodes) for mention in chain] for chain in matched_chains]
        words = document.words
        spans = [(word.start, word.end) for word in words]
        pleonastic = {(word.start, word.end) for word in words if word.relation == "expl" and word.text.lower() == "it"}
        chains = _convert_to_spans(mention_chains, spans)
        yield AnnotatedDocument(
            document.name,
            document.text,
            spans,
            chains,
            pleonastic,
            mention_chains=mention_chains,
            path=path,
            person_names=_find_person_names(matched_chains, nodes, document),
        )


def _find_field_order(fields: Sequence[str], path: str) -> _FieldOrder:
    id_index = next((fields.index(name) for name in _ID_FIELDS if name in fields), None)
    if id_index is None:
        raise DataError(f"{path}: # global.Entity = {'-'.join(fields):.80} has no field eid. Name the entity's ID so.")
    head_index, type_index = (fields.index(name) if name in fields else None for name in ("head", "etype"))
    return _FieldOrder(id_index, head_index, type_index)


def _get_field(values: list[str], index: int | None) -> str:
    return values[index] if index is not None and index < len(values) else ""


def _parse_label(order: _FieldOrder, text: str) -> BracketLabel:
    values = text.split("-")
    # A closing bracket usually has only the ID.
    entity_id = values[order.id_index] if order.id_index < len(values) else values[0]
    head_number = _get_field(values, order.head_index)
    entity_type = _get_field(values, order.type_index)
    if match := _PART_SUFFIX.fullmatch(entity_id):
        return BracketLabel(match["entity_id"], int(match["part"]), int(match["part_count"]), head_number, entity_type)
    return BracketLabel(entity_id, head_number=head_number, entity_type=entity_type)


def _find_person_names(matched_chains: list[list[MatchedMention]], nodes: list[_Node], document: Document) -> set[Span]:
    """Return the spans of the singular proper nouns whose innermost mention has the type `person`."""
    mentions = sorted(itertools.chain(*matched_chains), key=lambda mention: -len(mention.positions))
    type_by_node = {nodes[position].id: mention.entity_type for mention in mentions for position in mention.positions}
    return {
        (word.start, word.end)
        for index, word in enumerate(document.words)
        if word.tag == "NNP" and type_by_node.get(NodeId(index)) == "person"
    }


def _list_nodes(document: Document, path: str) -> list[_Node]:
    nodes: list[_Node] = []
    first_word = 0
    for sentence_number, sentence in enumerate(document.sentences, 1):
        sentence_id = find_comment(sentence.comments, "sent_id") or sentence_number
        nodes += _list_sentence_nodes(sentence, first_word, f"{path}, sentence {sentence_id}")
        first_word += len(sentence)
    return nodes


def _list_sentence_nodes(sentence: Sentence, first_word: int, location: str) -> list[_Node]:
    """List the words and empty nodes in order. `first_word` is the index of the sentence's first word."""

    def parse_node_id(text: str) -> NodeId | None:
        """The root is `None`, and `0` in `0.1` means before the first word."""
        match = _EMPTY_NODE_ID.fullmatch(text if "." in text else f"{text}.0")
        if match is None or int(match["word"]) > len(sentence) or text == "0":
            return None
        if int(match["word"]) == 0:
            return NodeId(first_word, -int(match["number"]))
        return NodeId(first_word + int(match["word"]) - 1, int(match["number"]))

    positioned_nodes = []
    for index, word in enumerate(sentence):
        parent = None if word.head is None else NodeId(first_word + word.head)
        token = AnnotatedToken(word.text, _find_brackets(word.misc), location)
        node = _Node(NodeId(first_word + index), token, frozenset([Dependency(parent, word.relation)]))
        positioned_nodes.append((index + 0.5, node))
    for index, line in sentence.other_lines:
        columns = line.split("\t")
        if (node_id := parse_node_id(columns[0])) is not None:
            entries = (entry.partition(":") for entry in columns[_ENHANCED_COLUMN].split("|") if entry != "_")
            dependencies = frozenset(Dependency(parse_node_id(parent), relation) for parent, _, relation in entries)
            token = AnnotatedToken(columns[1], _find_brackets(columns[-1]), location)
            positioned_nodes.append((index, _Node(node_id, token, dependencies)))
    return [node for _, node in sorted(positioned_nodes, key=lambda positioned: positioned[0])]


def _find_brackets(misc: str) -> str:
    attributes = misc.split("|")
    return "|".join(attribute.removeprefix("Entity=") for attribute in attributes if attribute.startswith("Entity="))


def _build_mention(matched: MatchedMention, nodes: list[_Node]) -> AnnotatedMention:
    members = [nodes[position] for position in matched.positions]
    node_ids = tuple(member.id for member in members)
    number = matched.head_number
    if number.isdecimal() and 1 <= int(number[:_MAX_HEAD_DIGITS]) <= len(members):
        head = members[int(number[:_MAX_HEAD_DIGITS]) - 1]
    else:
        head = _find_syntactic_head(members)
    if head.id.is_empty:
        return AnnotatedMention(node_ids, head.id, head.dependencies)
    has_tree = bool(number) or len(members) == 1 or any(relation != "_" for _, relation in head.dependencies)
    return AnnotatedMention(node_ids, head.id if has_tree else None)


def _find_syntactic_head(members: list[_Node]) -> _Node:
    """Return the first node whose parent is outside the mention, preferring words, and among them no punctuation."""
    member_ids = {member.id for member in members}

    def rank_node(node: _Node) -> tuple[bool, bool, bool]:
        has_parent_inside = any(parent in member_ids for parent, _ in node.dependencies)
        return has_parent_inside, node.id.is_empty, any(relation == "punct" for _, relation in node.dependencies)

    return min(members, key=rank_node)


def _convert_to_spans(mention_chains: list[list[AnnotatedMention]], word_spans: list[Span]) -> list[list[Span]]:
    """Return what a resolver of raw text can find: no zero mention, and of a discontinuous one the head's part."""
    seen_spans = set()  # the words of a multiword token such as `del` share their span
    chains = []
    for mention_chain in mention_chains:
        chain = []
        for mention in mention_chain:
            words = {node.word for node in mention.nodes if not node.is_empty}
            if not words:
                continue
            first = last = mention.head.word if mention.head and mention.head.word in words else min(words)
            while first - 1 in words:
                first -= 1
            while last + 1 in words:
                last += 1
            span = (word_spans[first][0], word_spans[last][1])
            if span not in seen_spans:
                seen_spans.add(span)
                chain.append(span)
        if chain:
            chains.append(sorted(chain))
    return sorted(chains)
