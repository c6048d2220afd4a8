"""Collocations: sequences of words that occur together much more often than by chance."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from compsem import _core
from compsem.corpus.corpus import Corpus, as_corpus
from compsem.corpus.encoding import EncodedCorpus, check_not_empty, encode_within_budget
from compsem.corpus.tokenizer import PHRASE_SEPARATOR, Tokenizer, check_word_list
from compsem.corpus.vocab import build_lexicon
from compsem.corpus.word_lists import add_capitalized_forms, expand_built_in_list
from compsem.errors import LexiconLimitExceeded, MemoryBudgetError, StrPath
from compsem.runtime.execution import start_execution
from compsem.runtime.resources import ResourceLimits
from compsem.runtime.validation import check_float, check_integer

ENGLISH_CONNECTORS = ("a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with")
_MAX_PASSES = 4  # a phrase can then have 61 words, and the core joins at most 100


@dataclass(frozen=True)
class Collocation:
    """A sequence of words that `find_collocations` found. A list of them is valid as `phrases=`.

    Attributes:
        phrase: The words, separated by spaces.
        count: How often they occur in a row within a document, including inside longer collocations.
        score: The normalized PMI of the two tokens that were joined, at most 1.
    """

    phrase: str
    count: int
    score: float


@dataclass(frozen=True)
class _Criteria:
    """The conditions for a pair of tokens. The core reads the fields by name."""

    min_count: int
    threshold: float
    connectors: _core.Lexicon
    excluded: _core.Lexicon


def find_collocations(
    corpus: Corpus | StrPath | Any,
    *,
    min_count: int = 20,
    threshold: float = 0.5,
    connectors: Iterable[str] | str | None = None,
    passes: int = 2,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: StrPath | None = None,
) -> list[Collocation]:
    """Find collocations by normalized pointwise mutual information (Bouma 2009), from exact counts.

    A pair is two tokens of one document that are adjacent, or have only connectors between them, at most three.
    Its score is `ln(P(a b) / (P(a) P(b))) / -ln P(a b)`, where each probability is a count divided by the number of
    tokens. Each further pass joins the collocations found so far, and scores the pairs that extend them.

    Args:
        corpus: A `Corpus`, or its paths. Its stop words act as connectors, and its phrases as single tokens.
        min_count: Minimum count of a pair.
        threshold: Minimum score, from -1 to 1. Independent tokens score 0, and inseparable ones 1.
        connectors: Words that can stand inside a collocation but not at its ends, as in "bill of rights", or the
            language of a built-in stop list. The default is 14 English articles, prepositions and conjunctions,
            or the stop list of the corpus's `language` if that is another.
        passes: Number of passes, from 1 to 4. A collocation has at most `2 ** passes` words besides connectors.
        threads: Number of threads. The default is all cores.
        memory: Limit on the process's memory, in bytes or as in `"4GB"`. The default is what is available.
        work_dir: Directory for a work file, if the tokens do not fit in memory.

    Returns:
        The collocations by descending score, then by spelling.

    Raises:
        UsageError: If an option is invalid.
        DataError: If the corpus is invalid or empty.
        MemoryBudgetError: If the words or the candidate pairs do not fit in `memory`.

    Examples:
        >>> corpus = Corpus.from_texts(["The Bill of Rights", "Read a bill of rights", "Read more"])
        >>> [(row.phrase, row.count) for row in find_collocations(corpus, min_count=2)]
        [('bill of rights', 2)]
    """
    corpus = as_corpus(corpus)
    tokenizer = corpus.tokenizer
    criteria = _Criteria(
        min_count=check_integer("min_count", min_count),
        threshold=check_float("threshold", threshold, -1, 1),
        connectors=build_lexicon(_select_connectors(tokenizer, connectors)),
        excluded=build_lexicon([] if tokenizer.numbers == "keep" else [_core.NUMBER_TOKEN]),
    )
    passes = check_integer("passes", passes, 1, _MAX_PASSES)
    limits = ResourceLimits.from_arguments(threads, memory, work_dir)
    with ExitStack() as stack:
        encoded = stack.enter_context(encode_within_budget(corpus.text_source, tokenizer, limits))
        encoded.summary.warn_of_skipped()
        check_not_empty(encoded.summary, corpus.text_source)
        collocations = _score_pairs(encoded, tokenizer, criteria, limits)
        new_collocations = collocations
        for _ in range(passes - 1):
            if not new_collocations:
                break
            tokenizer = tokenizer.with_phrases(new_collocations)
            new_collocations = _extend_phrases(corpus, tokenizer, criteria, limits)
            collocations = collocations | new_collocations
        if corpus.tokenizer.phrases:
            stack.close()
            word_tokenizer = tokenizer.without_phrases()
            encoded = stack.enter_context(encode_within_budget(corpus.text_source, word_tokenizer, limits))
        # Joining hides the occurrences that overlap an earlier phrase, so a pair's count may be too low.
        rows = list(collocations.values())
        if tokenizer.phrases:
            rows = _count_occurrences(encoded, rows, limits)
    return sorted(rows, key=lambda row: (-row.score, row.phrase))


def _select_connectors(tokenizer: Tokenizer, connectors: Iterable[str] | str | None) -> set[str]:
    if connectors is None and tokenizer.language not in (None, "en"):
        connectors = tokenizer.language
    if connectors is None:
        connectors = ENGLISH_CONNECTORS if tokenizer.lowercase else add_capitalized_forms(ENGLISH_CONNECTORS)
    entries = check_word_list("connectors", expand_built_in_list("connectors", connectors, tokenizer.lowercase))
    return {*tokenizer.normalize_entries(entries), *tokenizer.stop_words}


def _score_pairs(
    encoded: EncodedCorpus, tokenizer: Tokenizer, criteria: _Criteria, limits: ResourceLimits, extending: bool = False
) -> dict[str, Collocation]:
    """Find the pairs that meet `criteria`, by phrase. With `extending`, only those that contain a joined token."""
    with start_execution(limits.threads, "Counting pairs", encoded.summary.tokens, "words") as execution:
        try:
            pairs = _core.find_collocations(
                execution, encoded.tokens, encoded.lexicon, criteria, limits.get_available_bytes()
            )
        except LexiconLimitExceeded:
            raise MemoryBudgetError(
                f"Too many pairs may reach min_count={criteria.min_count} and threshold={criteria.threshold:g} to fit "
                "in memory. Raise either, or allow more memory (memory= or --memory)."
            ) from None
    phrases_by_token = {phrase.replace(" ", PHRASE_SEPARATOR): phrase for phrase in sorted(tokenizer.phrases)}
    collocations = {}
    # Two pairs can spell the same phrase. The more frequent comes last, and prevails.
    for tokens, count, score in sorted(pairs, key=lambda pair: pair[1:]):
        phrase = _expand_tokens(tokens, phrases_by_token)
        if phrase not in tokenizer.phrases and not (extending and phrases_by_token.keys().isdisjoint(tokens)):
            collocations[phrase] = Collocation(phrase, count, score)
    return collocations


def _expand_tokens(tokens: Iterable[str], phrases_by_token: Mapping[str, str]) -> str:
    return " ".join([phrases_by_token.get(token, token) for token in tokens])


def _extend_phrases(
    corpus: Corpus, tokenizer: Tokenizer, criteria: _Criteria, limits: ResourceLimits
) -> dict[str, Collocation]:
    with encode_within_budget(corpus.text_source, tokenizer, limits) as encoded:
        return _score_pairs(encoded, tokenizer, criteria, limits, extending=True)


def _count_occurrences(encoded: EncodedCorpus, rows: list[Collocation], limits: ResourceLimits) -> list[Collocation]:
    with start_execution(limits.threads, "Counting phrases") as execution:
        counts = _core.count_occurrences(execution, encoded.tokens, encoded.lexicon, [row.phrase for row in rows])
    # The words of a phrase are not adjacent in a corpus that spells it with underscores.
    return [row if count <= row.count else replace(row, count=count) for row, count in zip(rows, counts, strict=True)]
