"""Evidence for a word's use in each group: distinctive contexts and concordance lines."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compsem.analysis.comparison.labels import shorten_paths
from compsem.analysis.comparison.occurrences import Occurrences, OccurrenceSampler
from compsem.corpus.concordance import ConcordanceLine, ConcordanceQuery, find_concordances
from compsem.corpus.corpus import Corpus
from compsem.vectors.space.space import Ranking

_MAX_SOURCE_COLUMNS = 4
_MAX_SOURCE_CELL_LENGTH = 40
_MAX_OCCURRENCES = 2000  # of a word in a group
_BATCH_SIZE = 25  # words
_MAX_PHRASE_CANDIDATES = 100  # occurrences of its first word in one document
_PRIOR_SIZE = 500  # pseudo-counts of the Dirichlet prior, distributed by corpus frequency
_MIN_PRIOR = 0.1


class CitedLine(ConcordanceLine):
    """A concordance line whose `source` holds the first metadata values of its document."""

    source = ""


class _Citation(NamedTuple):
    document: int  # within its group
    words: list[str]

    @property
    def query(self) -> ConcordanceQuery:
        return ConcordanceQuery(self.words[0], document=self.document)


class WordDetails(NamedTuple):
    """The use of a word in one group.

    Attributes:
        frequency: The number of occurrences.
        per_million: The occurrences per million tokens.
        neighbors: The nearest of the group's frequent words, with their cosines.
        contexts: The context words that most distinguish this group, with the z-scores of their log odds.
        lines: Concordance lines from documents spread over the group.
    """

    frequency: int
    per_million: float
    neighbors: Ranking
    contexts: Ranking
    lines: list[CitedLine]


class UsageExamples(NamedTuple):
    """The `contexts` and `lines` of a `WordDetails`, which only the text provides."""

    contexts: Ranking
    lines: list[CitedLine]


def find_examples(
    sampler: OccurrenceSampler, labels: Sequence[str], k: int, line_count: int
) -> list[list[UsageExamples]]:
    """Find the distinctive contexts and the concordance lines of some words.

    Args:
        sampler: Finds the occurrences. The corpora are read again for the lines.
        labels: Distinct words and targets.
        k: The maximum number of contexts per group.
        line_count: The maximum number of lines per group, from documents spread evenly over those with the word.

    Returns:
        For each label, the examples of each group.
    """
    contexts = []
    citations = []
    for batch in itertools.batched(labels, _BATCH_SIZE):
        for label, occurrences in zip(batch, sampler.sample_occurrences(batch, _MAX_OCCURRENCES), strict=True):
            contexts.append(_rank_distinctive_contexts(sampler, occurrences, k))
            citations.append(_select_citations(sampler, label, occurrences, line_count))
    lines_by_group = [
        _find_cited_lines(corpus, [label_citations[group] for label_citations in citations])
        for group, corpus in enumerate(sampler.stream.corpora.values())
    ]
    return [
        list(map(UsageExamples, label_contexts, label_lines))
        for label_contexts, label_lines in zip(contexts, zip(*lines_by_group, strict=True), strict=True)
    ]


def _rank_distinctive_contexts(sampler: OccurrenceSampler, occurrences: Occurrences, k: int) -> list[Ranking]:
    """Rank the contexts in each group by their log odds against the others (Monroe et al. 2008), once for each unit."""
    stream = sampler.stream
    vocab = sampler.frequencies.vocab
    column_count = len(vocab) + 1
    pair_keys = np.unique(stream.document_units[occurrences.documents, None] * column_count + occurrences.contexts)
    pair_units, pair_contexts = np.divmod(pair_keys, column_count)
    is_word = pair_contexts < len(vocab)
    context_rows, columns = np.unique(pair_contexts[is_word], return_inverse=True)
    counts = np.zeros((len(stream.corpora), len(context_rows)))
    np.add.at(counts, (stream.unit_groups[pair_units[is_word]], columns), 1)
    prior = _MIN_PRIOR + _PRIOR_SIZE * vocab.frequencies[context_rows] / vocab.frequencies.sum()
    prior_size = _MIN_PRIOR * len(vocab) + _PRIOR_SIZE

    rankings = []
    for group_counts in counts:
        other_counts = counts.sum(axis=0) - group_counts
        inside = group_counts + prior
        outside = other_counts + prior
        size_ratio = (group_counts.sum() + prior_size) / (other_counts.sum() + prior_size)
        z_scores = np.log(inside / outside / size_ratio) / np.sqrt(1 / inside + 1 / outside)
        z_scores[group_counts <= 1] = 0
        top_columns = np.argsort(-z_scores, kind="stable")[:k]
        top_columns = top_columns[z_scores[top_columns] > 0]
        rankings.append([(vocab[int(context_rows[column])], float(z_scores[column])) for column in top_columns])
    return rankings


def _select_citations(
    sampler: OccurrenceSampler, label: str, occurrences: Occurrences, line_count: int
) -> list[list[_Citation]]:
    """Select up to `line_count` documents in each group, with the words that `label` matches in each."""
    stream = sampler.stream
    first_documents = np.searchsorted(stream.document_groups, np.arange(len(stream.corpora)))
    documents = np.unique(occurrences.documents)
    citations = []
    for group, group_documents in enumerate(np.split(documents, np.searchsorted(documents, first_documents[1:]))):
        count = min(line_count, len(group_documents))
        selected = group_documents[((np.arange(count) + 0.5) * len(group_documents) / max(count, 1)).astype(int)]
        citations.append(
            [
                _Citation(document - int(first_documents[group]), sampler.spell_first_match(label, document))
                for document in selected.tolist()
            ]
        )
    return citations


def _find_cited_lines(corpus: Corpus, citation_lists: Sequence[Sequence[_Citation]]) -> list[list[CitedLine]]:
    queries = [citation.query for citations in citation_lists for citation in citations]
    has_phrases = any(len(citation.words) > 1 for citations in citation_lists for citation in citations)
    lines_by_query = find_concordances(corpus, queries, _MAX_PHRASE_CANDIDATES if has_phrases else 1) if queries else {}

    def cite_line(citation: _Citation) -> CitedLine | None:
        for line in lines_by_query[citation.query]:
            if (whole_line := _extend_match(corpus, line, citation.words)) is not None:
                cited_line = CitedLine(*whole_line)
                cited_line.source = _format_source(corpus, line.document)
                return cited_line
        return None

    return [[line for line in map(cite_line, citations) if line is not None] for citations in citation_lists]


def _extend_match(corpus: Corpus, line: ConcordanceLine, words: Sequence[str]) -> ConcordanceLine | None:
    """Extend a match of the first of `words` to all of them. Return `None` if the others do not follow it."""
    if len(words) == 1:
        return line
    expected_words = [word for word in words if word not in corpus.tokenizer.stop_words]
    chunks = [line.word, *line.right.split(" ")]
    for chunk_count in range(1, len(words) + 1):
        match = " ".join(chunks[:chunk_count])
        tokens = chunks[:chunk_count] if corpus.tokenizer.is_pretokenized else corpus.tokenizer(match)
        if " ".join(expected_words) in " ".join(tokens):
            return line._replace(word=match, right=" ".join(chunks[chunk_count:]))
    return None


def _format_source(corpus: Corpus, document: int) -> str:
    if not corpus.has_whole_records:
        return ""
    labels = []
    for column in list(corpus.metadata.values())[:_MAX_SOURCE_COLUMNS]:
        if document < len(column) and column[document]:
            (label,) = shorten_paths([str(column[document])])
            labels.append(label[:_MAX_SOURCE_CELL_LENGTH])
    return ", ".join(labels)
