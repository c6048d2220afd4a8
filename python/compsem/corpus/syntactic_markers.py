"""Variants of a parsed corpus whose token stream also holds dependency contexts or phrase markers."""

from collections.abc import Iterable
from dataclasses import replace

from compsem import _core
from compsem.corpus.corpus import Corpus
from compsem.corpus.readers.sources import ReadOptions
from compsem.errors import UsageError


def add_dependency_contexts(corpus: Corpus, inverse: bool, collapse: bool) -> Corpus:
    """Return `corpus` with each word followed by its contexts. The options are those of `Dependency`."""
    options = _get_syntax_options(corpus, "Dependency contexts")
    return corpus.with_options(replace(options, dependencies=True, inverse=inverse, collapse=collapse))


def add_phrase_markers(corpus: Corpus, kinds: Iterable[str]) -> Corpus:
    """Return `corpus` with each sentence followed by markers for its phrases of these `kinds`."""
    options = _get_syntax_options(corpus, "Phrases of a kind")
    kind_mask = sum(1 << _core.PHRASE_KINDS.index(kind) for kind in set(kinds))
    return corpus.with_options(replace(options, phrase_mask=kind_mask))


def _get_syntax_options(corpus: Corpus, purpose: str) -> ReadOptions:
    """Return the reading options, or raise `UsageError` unless the tokens of `corpus` are those of a parser."""
    files = corpus.require_parsed(purpose)
    if joined_phrases := corpus.tokenizer.phrases | corpus.tokenizer.stop_phrases:
        raise UsageError(
            f"{purpose} need the parser's words, so {min(joined_phrases)!r:.60} cannot be one token. "
            "Omit phrases (--phrases) and stop words of several words."
        )
    return files.options
