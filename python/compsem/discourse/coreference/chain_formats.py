"""Writers of chains in the CoNLL-2012 and CorefUD formats."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from compsem.discourse.common.token_table import TokenTable
from compsem.discourse.coreference.mentions.mention import Mention

_COREFERENCE_ATTRIBUTES = ("Entity=", "Bridge=", "SplitAnte=")
_ENTITY_DECLARATION = "# global.Entity = eid-etype-head"


def _build_brackets(
    chains: Sequence[Sequence[Mention]], id_prefix: str, format_attributes: Callable[[Mention], str]
) -> dict[int, list[str]]:
    """Return each token's brackets, properly nested: the openings, the single-token mentions, then the closings."""
    # Each bracket has a sort key, by which the outermost opens first and the innermost closes first.
    openings: dict[int, list[tuple[int, str]]] = defaultdict(list)
    single_tokens: dict[int, list[tuple[int, str]]] = defaultdict(list)
    closings: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for chain_number, chain in enumerate(chains, 1):
        entity_id = f"{id_prefix}{chain_number}"
        for mention in chain:
            opening = f"({entity_id}{format_attributes(mention)}"
            if mention.stop - mention.first == 1:
                single_tokens[mention.first].append((0, f"{opening})"))
            else:
                openings[mention.first].append((-mention.stop, opening))
                closings[mention.stop - 1].append((-mention.first, f"{entity_id})"))

    brackets: dict[int, list[str]] = defaultdict(list)
    for group in (openings, single_tokens, closings):
        for token, keyed_brackets in group.items():
            brackets[token] += [bracket for _, bracket in sorted(keyed_brackets)]
    return dict(brackets)


def _replace_whitespace(text: str) -> str:
    return "_".join(text.split())


def _iter_conll_lines(tokens: TokenTable, brackets: dict[int, list[str]]) -> Iterator[str]:
    name = _replace_whitespace(tokens.document.name) or "document"
    yield f"#begin document ({name}); part 000"
    for start, stop in itertools.pairwise(tokens.sentence_bounds):
        for token in range(start, stop):
            word = _replace_whitespace(tokens.words[token].text)
            coreference = "|".join(brackets.get(token, ["-"]))
            # A line that starts with "#" would be a comment.
            yield "\t".join([name.lstrip("#"), "0", str(token - start), word, tokens.tags[token], coreference])
        yield ""
    yield "#end document"


def format_conll(tokens: TokenTable, chains: Sequence[Sequence[Mention]]) -> str:
    """Format chains as CoNLL-2012, with the columns that its scorer reads.

    Args:
        tokens: The parsed document.
        chains: Its chains.

    Returns:
        The text of one document.
    """
    brackets = _build_brackets(chains, "", lambda mention: "")
    return "\n".join(_iter_conll_lines(tokens, brackets)) + "\n"


def _replace_entity_attribute(misc: str, brackets: list[str] | None) -> str:
    attributes = [
        attribute
        for attribute in misc.split("|")
        if attribute != "_" and not attribute.startswith(_COREFERENCE_ATTRIBUTES)
    ]
    if brackets:
        attributes.append("Entity=" + "".join(brackets))
    return "|".join(sorted(attributes)) or "_"


def format_corefud(tokens: TokenTable, chains: Sequence[Sequence[Mention]], prefix: str) -> str:
    """Format a parse as CoNLL-U, with chains in CorefUD's `Entity` attribute.

    Args:
        tokens: The parsed document. Any coreference annotation in it is replaced.
        chains: Its chains.
        prefix: Prepended to each entity ID.

    Returns:
        The text of one document.
    """
    brackets = _build_brackets(chains, f"{prefix}e", lambda mention: f"--{mention.head - mention.first + 1}")
    sentences = []
    for sentence, start in zip(tokens.document.sentences, tokens.sentence_bounds, strict=False):
        words = [
            word._replace(misc=_replace_entity_attribute(word.misc, brackets.get(token)))
            for token, word in enumerate(sentence, start)
        ]
        comments = [comment for comment in sentence.comments if "global.Entity" not in comment]
        if start == 0:
            starts_with_newdoc = bool(comments) and "newdoc" in comments[0]
            comments.insert(1 if starts_with_newdoc else 0, _ENTITY_DECLARATION)
        sentences.append(dataclasses.replace(sentence, words=words, comments=comments))
    return dataclasses.replace(tokens.document, sentences=sentences).to_conllu()
