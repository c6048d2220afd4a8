"""The texts and metadata of searchable passages, and the results of a search."""

import datetime
import itertools
import json
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from compsem.corpus.corpus import Corpus
from compsem.corpus.encoding import iter_documents
from compsem.corpus.metadata import Table
from compsem.display.tables import TabularResult, rename_duplicate_columns, render_table
from compsem.errors import DataError
from compsem.numerics.arrays import IndexArray, NamedArrays
from compsem.runtime.memory_estimates import EMBEDDING_BUFFER_BYTES
from compsem.runtime.progress import ProgressTask
from compsem.runtime.resources import ResourceLimits
from compsem.storage.serialization import get_checked_array
from compsem.vectors.space.bags import iter_record_sources

_READING_BATCH_SIZE = 256
_RESULT_COLUMNS = ("document", "score", "text")
_TEMPORAL_TYPES: dict[str, Any] = {"$datetime": datetime.datetime, "$date": datetime.date}  # the subclass first


class SearchHit(NamedTuple):
    """One result of a search.

    Attributes:
        text: The passage as it is written.
        score: Its similarity to the query.
        metadata: The row of the corpus's metadata that describes it, by column name.
        document: Its index among the documents of the corpus.
    """

    text: str
    score: float
    metadata: dict[str, Any]
    document: int


class SearchResults(list[SearchHit], TabularResult):
    """A list of `SearchHit`, best first, that also converts to a table."""

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each hit, with `document`, `score`, `text` and the metadata."""
        rows = []
        for hit in self:
            names = [*_RESULT_COLUMNS, *rename_duplicate_columns(hit.metadata, _RESULT_COLUMNS)]
            rows.append(dict(zip(names, [hit.document, hit.score, hit.text, *hit.metadata.values()], strict=True)))
        return rows

    def _repr_html_(self) -> str:
        rows = self.rows()
        return render_table(f"{len(rows):,} passages", list(rows[0]) if rows else [], [row.values() for row in rows])


@dataclass(frozen=True, eq=False)
class Passages:
    """The documents of a corpus as they are written. Iterating yields their texts.

    Attributes:
        text: The concatenated UTF-8 bytes.
        offsets: The start of each passage in `text`, followed by the length of `text`.
        records: The row of `metadata` for each passage.
        metadata: The corpus's metadata.
    """

    text: NDArray[np.uint8]
    offsets: IndexArray
    records: IndexArray
    metadata: Table

    @classmethod
    def read(cls, corpus: Corpus, limits: ResourceLimits) -> Self:
        """Read a corpus into memory. The tokens of a pretokenized corpus are joined by spaces.

        Raises:
            DataError: If a record is invalid.
            MemoryBudgetError: If the text does not fit in memory.
        """
        text = bytearray()
        offsets = array("q", [0])
        records = array("q")
        checked_bytes = 0
        with ProgressTask("Reading", unit="passages") as progress:
            for record, texts in _iter_record_texts(corpus):
                for batch in itertools.batched(texts, _READING_BATCH_SIZE):
                    for passage in batch:
                        text += _encode_passage(passage, len(records))
                        offsets.append(len(text))
                        records.append(len(records) if record is None else record)
                    progress.advance(len(batch))
                    if len(text) > checked_bytes + EMBEDDING_BUFFER_BYTES:
                        checked_bytes = len(text)
                        limits.require_memory(EMBEDDING_BUFFER_BYTES, "Holding the next passages", "select fewer")
        return cls(np.frombuffer(text, np.uint8), np.asarray(offsets), np.asarray(records), corpus.metadata)

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[str]:
        data = self.text.data
        return (str(data[start:stop], "utf-8", "replace") for start, stop in itertools.pairwise(self.offsets.data))

    def as_corpus(self, original: Corpus) -> Corpus:
        """Return a corpus whose documents correspond to these passages, which were read from `original`.

        The readers of text and of tokens can differ on whether a paragraph of punctuation is a document.
        """
        return original if original.tokenizer.is_pretokenized else Corpus.from_texts(self)

    def build_results(self, indices: Iterable[int], scores: Iterable[float]) -> SearchResults:
        """Return the passages at `indices` with their `scores`."""
        results = SearchResults()
        for index, score in zip(indices, scores, strict=True):
            text = self.text[self.offsets[index] : self.offsets[index + 1]].tobytes().decode(errors="replace")
            metadata = {name: cells[self.records[index]] for name, cells in self.metadata.items()}
            results.append(SearchHit(text, score, metadata, index))
        return results

    def to_arrays(self) -> NamedArrays:
        """Return the arrays to save. A metadata cell of another type than JSON's or a date becomes text."""
        metadata = np.frombuffer(json.dumps(self.metadata, default=_encode_cell).encode(), np.uint8)
        return {"text": self.text, "offsets": self.offsets, "records": self.records, "metadata": metadata}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """Restore the result of `to_arrays`, or raise `ValueError` if the arrays are inconsistent."""
        records = get_checked_array(arrays, "records", np.int64, (len(arrays["records"]),))
        offsets = get_checked_array(arrays, "offsets", np.int64, (len(records) + 1,))
        text = get_checked_array(arrays, "text", np.uint8, (int(offsets[-1]),))
        metadata = dict(json.loads(arrays["metadata"].tobytes(), object_hook=_decode_cell))
        if records.min() < 0 or any(len(cells) <= records.max() for cells in metadata.values()):
            raise ValueError("records refers to rows that metadata lacks")
        return cls(text, offsets, records, metadata)


def _iter_record_texts(corpus: Corpus) -> Iterator[tuple[int | None, Iterator[str]]]:
    for record, text_source in iter_record_sources(corpus):
        if corpus.tokenizer.is_pretokenized:
            yield record, map(" ".join, iter_documents(text_source, corpus.tokenizer))
        else:
            yield record, text_source.iter_texts()


def _encode_passage(passage: object, index: int) -> bytes:
    if not isinstance(passage, str):
        raise DataError(f"Document {index} has the type {type(passage).__name__}. Provide every document as a string.")
    return passage.encode(errors="replace")


def _encode_cell(cell: object) -> object:
    for tag, temporal_type in _TEMPORAL_TYPES.items():
        if isinstance(cell, temporal_type):
            return {tag: cell.isoformat()}
    return cell.tolist() if isinstance(cell, np.generic | np.ndarray) else str(cell)


def _decode_cell(entries: dict[str, Any]) -> object:
    for tag, temporal_type in _TEMPORAL_TYPES.items():
        if entries.keys() == {tag} and isinstance(entries[tag], str):
            return temporal_type.fromisoformat(entries[tag])
    return entries
