"""`score_chains`: the chains of a response against those of a key."""

import logging
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from compsem.discourse.coreference.annotations import AnnotatedDocument, read_annotated
from compsem.errors import DataError, StrPath, UsageError
from compsem.evaluate.chain_metrics import Chains, Score, compute_chain_scores, count_chain_matches, drop_singletons
from compsem.evaluate.datasets.records import is_path, split_paths
from compsem.evaluate.mention_alignment import MentionMatch, align_chains
from compsem.runtime.validation import check_choice

logger = logging.getLogger("compsem")

type ChainSource = StrPath | Iterable[StrPath] | Chains | Mapping[str, Chains]

# Ever shorter forms of a file's relative path, by which to pair documents whose own names repeat.
_FILE_NAMERS: tuple[Callable[[str], str], ...] = (
    str,
    os.path.basename,
    lambda path: os.path.splitext(os.path.basename(path))[0],
    lambda path: os.path.basename(path).partition(".")[0],
)


def score_chains(
    key: ChainSource,
    response: ChainSource,
    *,
    match: str = "exact",
    singletons: bool = True,
    encoding: str = "utf-8",
) -> dict[str, Score]:
    """Score predicted chains against gold chains, in CoNLL-2012 or CorefUD files or in lists.

    Documents are paired by name, and by file name too if names repeat. One that is only in the key counts as missed,
    and one that is only in the response is ignored. Both give a warning. A discontinuous mention is one mention, and
    zero mentions match by their dependencies.

    Args:
        key: The gold file or files; or one document's chains, each a list of hashable mentions such as
            `(start, end)`; or a dictionary of such chains by document name.
        response: The prediction, in the same form.
        match: `"exact"` requires the same tokens. `"head"` requires the same head, as CorefUD's shared tasks do, and
            `"partial"` a part of the key's mention that includes its head. These two need CorefUD files.
        singletons: Whether chains of one mention count. If not, they are dropped from both sides.
        encoding: The encoding of files without a byte order mark.

    Returns:
        Recall, precision and F1 by metric: mention detection, MUC, B³, CEAF-m, CEAF-e, LEA, BLANC and the CoNLL mean.

    Raises:
        DataError: If a file is malformed, no document name occurs on both sides, paired documents differ in text, or
            `match` needs heads that a file lacks.
        UsageError: If only one side is a file, or lists are malformed or are given with another `match`.

    Examples:
        >>> score_chains([["Ann", "she", "her"]], [["Ann", "she"]])["muc"]
        Score(recall=0.5, precision=1.0, f1=0.6666666666666666)
    """
    mention_match = MentionMatch(check_choice("match", match, [member.value for member in MentionMatch]))
    key_paths, key_lists = split_paths(key)
    response_paths, response_lists = split_paths(response)
    if key_paths and response_paths:
        documents = _read_chain_documents(key_paths, encoding), _read_chain_documents(response_paths, encoding)
        pairs = _iter_file_chains(*documents, mention_match, singletons)
    elif key_paths or response_paths:
        raise UsageError("key and response must both be files, or both be lists of chains.")
    elif mention_match is not MentionMatch.EXACT:
        raise UsageError(f"match={match!r} needs CorefUD files, since mentions in lists have no heads.")
    else:
        pairs = _iter_listed_chains(key_lists, response_lists, singletons)
    return compute_chain_scores(np.sum([count_chain_matches(*pair) for pair in pairs], axis=0))


def _iter_file_chains(
    key: list[AnnotatedDocument], response: list[AnnotatedDocument], match: MentionMatch, singletons: bool
) -> Iterator[tuple[Chains, Chains]]:
    for key_document, response_document in _pair_documents(*_name_documents(key, response)):
        if response_document is None:
            yield key_document.mention_chains if singletons else drop_singletons(key_document.mention_chains), []
        else:
            yield align_chains(key_document, response_document, match, singletons=singletons)


def _iter_listed_chains(key: Any, response: Any, singletons: bool) -> Iterator[tuple[Chains, Chains]]:
    key_documents = key if isinstance(key, Mapping) else {"key": key}
    response_documents = response if isinstance(response, Mapping) else {"response": response}
    for key_chains, response_chains in _pair_documents(key_documents, response_documents):
        yield _check_chains("key", key_chains, singletons), _check_chains("response", response_chains or [], singletons)


def _check_chains(parameter_name: str, chains: Iterable[Any], singletons: bool) -> Chains:
    """Convert mentions from JSON to tuples, and reject a mention that occurs twice."""
    checked_chains = []
    seen_mentions: set[Hashable] = set()
    for chain in chains:
        if is_path(chain) or not isinstance(chain, Iterable):
            raise UsageError(f"Each chain of {parameter_name} must be a list of mentions, not {chain!r:.60}.")
        mentions = [tuple(mention) if isinstance(mention, list | np.ndarray) else mention for mention in chain]
        for mention in mentions:
            if not isinstance(mention, Hashable) or mention in seen_mentions:
                raise UsageError(
                    f"The mention {mention!r:.60} of {parameter_name} is repeated or not hashable. "
                    "Identify each mention by its position, such as (start, end)."
                )
            seen_mentions.add(mention)
        if mentions:
            checked_chains.append(mentions)
    return checked_chains if singletons else drop_singletons(checked_chains)


def _pair_documents[Document](
    key: Mapping[str, Document], response: Mapping[str, Document]
) -> list[tuple[Document, Document | None]]:
    """Return each document of `key` with the document of its name in `response`. Two single documents always pair."""
    if len(key) == len(response) == 1:
        return list(zip(key.values(), response.values(), strict=True))
    if not key.keys() & response.keys():
        raise DataError(
            f"No document has the same name in the key, such as {list(key)[:2]}, and in the response, such "
            f"as {list(response)[:2]}. Give corresponding documents the same name."
        )
    for name in sorted(key.keys() ^ response.keys(), key=str):
        side = "key, so it is missed" if name in key else "response, and is left out"
        logger.warning("The document %r is only in the %s.", name, side)
    return [(document, response.get(name)) for name, document in key.items()]


def _read_chain_documents(paths: list[StrPath], encoding: str) -> list[AnnotatedDocument]:
    documents = read_annotated(paths, encoding)
    if any(document.pronoun_annotation for document in documents):
        files = ", ".join(map(str, paths))
        raise DataError(f"{files} holds questions, not chains, so it cannot be scored. Give a file of chains.")
    return documents


def _normalize_document_name(name: str) -> str:
    """Remove the parentheses and leading zeros that tools write differently."""
    match = re.fullmatch(r"\(?(?P<title>.*?)\)?;? *(?:part 0*(?P<part>\d*))?", name)
    assert match
    title = "_".join(match["title"].split())
    return f"{title} {match['part'] or ''}".strip()


def _name_documents(
    key: list[AnnotatedDocument], response: list[AnnotatedDocument]
) -> tuple[dict[str, AnnotatedDocument], dict[str, AnnotatedDocument]]:
    """Index both sides by document name, or if that repeats, by the form of the file name that pairs the most."""
    namings = []
    for name_file in (None, *_FILE_NAMERS):
        key_by_name = _index_by_name(key, name_file)
        response_by_name = _index_by_name(response, name_file)
        if len(key_by_name) == len(key) and len(response_by_name) == len(response):
            if name_file is None:
                return key_by_name, response_by_name
            namings.append((key_by_name, response_by_name))
    if not namings:
        documents = key if len(_index_by_name(key, str)) < len(key) else response
        distinct_ids = set(map(id, _index_by_name(documents, str).values()))
        repeated = next(document for document in documents if id(document) not in distinct_ids)
        raise DataError(
            f"{repeated.path} has two documents called {repeated.name!r}. Give each document a unique name."
        )
    return max(namings, key=lambda naming: len(naming[0].keys() & naming[1].keys()))


def _index_by_name(
    documents: list[AnnotatedDocument], name_file: Callable[[str], str] | None
) -> dict[str, AnnotatedDocument]:
    if name_file is None or not documents:
        return {_normalize_document_name(document.name): document for document in documents}
    directory = os.path.commonpath([os.path.dirname(os.path.abspath(document.path)) for document in documents])
    return {
        f"{name_file(os.path.relpath(document.path, directory))}: {_normalize_document_name(document.name)}": document
        for document in documents
    }
