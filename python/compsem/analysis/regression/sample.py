"""The observations of a regression: the documents that contain the target, and their vectors."""

import difflib
import logging
from dataclasses import dataclass

import numpy as np

from compsem.analysis.regression.config import RegressionConfig
from compsem.analysis.regression.context_model import ContextModel, ContextRows
from compsem.analysis.regression.reading import TokenizedCorpus
from compsem.analysis.targets import Matches, find_matches, resolve_targets
from compsem.corpus.tokenizer import Tokenizer
from compsem.errors import DataError, UnknownWordError
from compsem.numerics.arrays import BoolArray, Float32Array, IndexArray

logger = logging.getLogger("compsem")


@dataclass(frozen=True)
class Sample:
    """The occurrences in a regression, and an observation for each document that has some.

    Attributes:
        documents: The index of each observation's document in the corpus, of shape `(observation_count,)`.
        records: Its metadata record, of the same shape.
        record_offsets: Its index among the documents of that record, of the same shape.
        occurrence_counts: Its number of occurrences, of the same shape.
        vectors: The mean vector of those, of shape `(observation_count, dim)`.
        context_rows: The context words of each occurrence, in corpus order.
        positions: The index of each occurrence among its document's tokens, of shape `(occurrence_count,)`.
    """

    documents: IndexArray
    records: IndexArray
    record_offsets: IndexArray
    occurrence_counts: IndexArray
    vectors: Float32Array
    context_rows: ContextRows
    positions: IndexArray


def find_target(word: str, tokenized: TokenizedCorpus, tokenizer: Tokenizer) -> tuple[str, Matches]:
    """Return the label and the occurrences of a word, phrase or pattern.

    Raises:
        UnknownWordError: If it does not occur.
    """
    (target,) = resolve_targets([word], tokenized.lexicon, tokenizer)
    (matches,) = find_matches([target], tokenized.tokens, len(tokenized.lexicon))
    if len(matches.starts) > 0:
        return target.label, matches
    message = f"{word!r:.80} does not occur in the corpus."
    if spellings := difflib.get_close_matches(target.label[:100], tokenized.lexicon.get_words(), cutoff=0.8):
        message += f" Near spellings: {', '.join(map(repr, spellings))}."
    raise UnknownWordError(message)


def select_complete_matches(
    tokenized: TokenizedCorpus, matches: Matches, is_complete_record: BoolArray, columns: list[str]
) -> Matches:
    """Drop the occurrences in documents that lack a value in one of `columns`, with a warning.

    Raises:
        DataError: If no occurrence remains.
    """
    documents = tokenized.find_documents(matches.starts)
    is_complete = is_complete_record[tokenized.records[documents]]
    if not is_complete.any():
        raise DataError(f"No document that contains the word has a value in all of {columns}. Fill in the metadata.")
    if not is_complete.all():
        logger.warning(
            "%d of the %d documents that contain the word have no %s, and are excluded.",
            len(np.unique(documents[~is_complete])),
            len(np.unique(documents)),
            " or no ".join(columns),
        )
    return matches.select(is_complete)


def build_sample(tokenized: TokenizedCorpus, matches: Matches, model: ContextModel, config: RegressionConfig) -> Sample:
    """Embed the occurrences that have a known context word.

    Raises:
        DataError: If there is none.
    """
    context_rows = model.get_context_rows(tokenized, matches, config.window)
    has_context = model.has_context(context_rows)
    if not has_context.any():
        raise DataError("No occurrence of the word has a context word with a vector. Use longer documents.")
    context_rows = context_rows[has_context]
    starts = matches.starts[has_context]
    occurrence_documents = tokenized.find_documents(starts)
    documents, occurrence_counts, vectors = model.embed_documents(context_rows, occurrence_documents)
    records = tokenized.records[documents]
    return Sample(
        documents=documents,
        records=records,
        record_offsets=documents - np.searchsorted(tokenized.records, records),
        occurrence_counts=occurrence_counts,
        vectors=vectors,
        context_rows=context_rows,
        positions=starts - tokenized.document_starts[occurrence_documents],
    )
