"""Explanation of the similarity of two words by the contexts that they have in common."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from compsem.corpus.concordance import ConcordanceLine, ConcordanceQuery, find_concordances
from compsem.corpus.corpus import Corpus, as_corpus
from compsem.errors import StrPath
from compsem.runtime.validation import check_integer
from compsem.vectors.pipeline_config import ContextKind
from compsem.vectors.space.space import Space

# Dropping subsampled and rare words widens a window to about this multiple of its size.
_EFFECTIVE_WINDOW_FACTOR = 2


@dataclass(frozen=True)
class SharedContext:
    """A context in which two words both have a positive weight.

    Attributes:
        context: Name of the context.
        share: The product of the two weights, as a fraction of its sum over all shared contexts.
        weights: The weight for each of the two words.
        lines: Concordance lines of the words in this context. Empty without a corpus.
    """

    context: str
    share: float
    weights: tuple[float, float]
    lines: list[ConcordanceLine]


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`.

    Attributes:
        words: The two words, as the vocabulary spells them.
        cosine: Their cosine similarity.
        estimated: Whether the weights are estimated from dense vectors, as opposed to stored.
        contexts: The shared contexts, largest share first.
    """

    words: tuple[str, str]
    cosine: float
    estimated: bool
    contexts: list[SharedContext]


def explain(
    space: Space,
    first: str,
    second: str,
    k: int = 10,
    *,
    corpus: Corpus | StrPath | Iterable[StrPath] | None = None,
    lines: int = 1,
) -> Explanation:
    """Find the contexts that contribute most to the similarity of two words.

    Args:
        space: A space that compsem built.
        first: A word of the vocabulary.
        second: Another word.
        k: Maximum number of contexts.
        corpus: The text that `space` was built from, to quote concordance lines.
        lines: Maximum number of concordance lines for each word in each context.

    Returns:
        The cosine and the shared contexts.

    Raises:
        UnknownWordError: If a word is not in the vocabulary.
        UsageError: If the vectors were imported, and so have no contexts.

    Examples:
        >>> import compsem as cs
        >>> corpus = cs.Corpus.from_texts(["read books", "read poems", "bind books"])
        >>> space = cs.count(corpus, min_count=1).ppmi()
        >>> [shared.context for shared in cs.explain(space, "books", "poems").contexts]
        ['read']
    """
    cosine = space.similarity(first, second)
    k = check_integer("k", k)
    lines = check_integer("lines", lines)
    words = (space.vocab[space.vocab.index(first)], space.vocab[space.vocab.index(second)])
    first_weights = space.get_context_weights(words[0]).clip(0)
    second_weights = space.get_context_weights(words[1]).clip(0)
    products = first_weights.astype(np.float64) * second_weights
    top_columns = [int(column) for column in np.argsort(-products, kind="stable")[:k] if products[column] > 0]
    lines_by_column = {} if corpus is None else _find_context_lines(space, as_corpus(corpus), words, top_columns, lines)
    assert space.columns is not None
    contexts = [
        SharedContext(
            context=space.columns[column],
            share=float(products[column] / products.sum()),
            weights=(float(first_weights[column]), float(second_weights[column])),
            lines=lines_by_column.get(column, []),
        )
        for column in top_columns
    ]
    return Explanation(words, cosine, not space.is_sparse, contexts)


def _find_context_lines(
    space: Space, corpus: Corpus, words: tuple[str, str], columns: list[int], max_lines: int
) -> dict[int, list[ConcordanceLine]]:
    """Find up to `max_lines` concordance lines of each word in each context, in one pass over the corpus."""
    queries = [(column, _build_query(space, word, column)) for column in columns for word in words]
    corpus = corpus.with_settings(space.tokenizer, space.settings)
    matches = find_concordances(corpus, [query for _, query in queries], max_lines)
    lines_by_column: dict[int, list[ConcordanceLine]] = {column: [] for column in columns}
    for column, query in queries:
        lines_by_column[column].extend(matches.get(query, []))
    return lines_by_column


def _build_query(space: Space, word: str, column: int) -> ConcordanceQuery:
    assert space.columns is not None
    config = space.provenance.config
    if config.context_kind == ContextKind.DOCUMENT:
        return ConcordanceQuery(word, document=column)
    if config.context_kind == ContextKind.DEPENDENCY:
        context_word, _, _ = space.columns[column].rpartition("/")
        return ConcordanceQuery(word, context_word)
    window_size = config.context.window_size if config.context else None
    max_distance = None if window_size is None else _EFFECTIVE_WINDOW_FACTOR * window_size
    return ConcordanceQuery(word, space.columns[column], max_distance)
