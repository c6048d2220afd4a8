"""`Comparison`: how word usage differs between groups."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from compsem.analysis.comparison.html import WordRow, render_comparison
from compsem.analysis.comparison.queries import WordQueries
from compsem.analysis.comparison.records import Estimate, NewWord, Shift
from compsem.analysis.comparison.saved import (
    SavedEvidence,
    Serialized,
    restore_words,
    serialize_evidence,
    serialize_words,
)
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.corpus.summary import Summary
from compsem.display.pages import HtmlResult
from compsem.display.tables import Table, TabularResult
from compsem.errors import DataError, StrPath
from compsem.numerics.arrays import NamedArrays
from compsem.storage.serialization import SavedFile, write_file_atomically

_MAX_DETAILED_ROWS = 100
_MAX_LISTED_ROWS = 2000  # on the page, beyond which only significant words are listed


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(WordQueries, HtmlResult, TabularResult):
    """The result of `compare`. Index it by a word to get that word's `Shift`.

    Attributes:
        shifts: The tested words: significant ones first, then by descending score.
        new_words: The words that are frequent in a group, and almost absent from the earlier groups or the reference.
        corpus_shift: The corpus-wide change of topic and style, as the `score`, `low` and `high` of a word that occurs
            at random positions. Unless `low` is 0, it has been removed from every word's score.
        summary: What was read and dropped.
    """

    shifts: list[Shift]
    new_words: Table[NewWord]
    corpus_shift: Estimate
    summary: Summary
    _target_labels: list[str]
    _requested_labels: tuple[str, ...] = ()  # are detailed in addition to the first rows

    def __repr__(self) -> str:
        word_count = len(self.shifts)
        return f"<Comparison of {word_count:,} words in {len(self.groups)} groups: {self._significant_count:,} differ>"

    def __getitem__(self, word: str) -> Shift:
        """Return the result of `word`.

        Raises:
            UnknownWordError: If the word is neither a target nor in the vocabulary.
            DataError: If the word was not tested.
        """
        label = self.find_label(word)
        if label not in self._shifts_by_word:
            raise DataError(self._setup.explain_untested(label, self._frequencies))
        return self._shifts_by_word[label]

    def __reduce__(self) -> tuple[Callable[..., "Comparison"], Serialized]:
        return Comparison._restore, self._serialize()

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters of `compare`, the `units` and `tokens` of each group, and the count of words `too_rare`."""
        setup = self._setup
        word_count = len(self._target_labels) or min(len(self._frequencies.vocab), setup.config.max_size)
        return asdict(setup.config) | {
            "dim": self._contexts.vectors.shape[1],
            "min_documents": setup.min_units,
            "reference": None if setup.reference is None else self.groups[setup.reference],
            "ordered": setup.is_ordered,
            "vectors": setup.vectors,
            "unrelated_score": setup.unrelated_score,
            "unbalanced_columns": list(setup.unbalanced_columns),
            "units": dict(setup.unit_counts),
            "unit": setup.unit_kind.plural,
            "tokens": dict(zip(self.groups, self._frequencies.token_counts.tolist(), strict=True)),
            "too_rare": word_count - len(self.shifts),
        }

    @property
    def verdict(self) -> str:
        """What was compared, what was found and what the test can show, in words."""
        unit_name = self._setup.unit_kind.plural
        sizes = ", ".join(f"{name} ({count:,} {unit_name})" for name, count in self._setup.unit_counts.items())
        return f"Between {sizes}, " + " ".join(self._describe_findings())

    def rows(self) -> list[dict[str, Any]]:
        """Return a row for each tested word, with the fields of `Shift` and its total `frequency`."""
        rows = []
        for shift in self.shifts:
            row = shift._asdict()
            row["frequency"] = sum(row.pop("frequencies").values())
            rows.append(row)
        return rows

    def to_html(self, path: StrPath | None = None, *, words: str | Iterable[str] = ()) -> str:
        """Render a page that needs no other file and no network.

        Args:
            path: A file to which the page is also written.
            words: Words to list first and with their details, in addition to the 100 highest-ranked ones.

        Returns:
            The HTML document.

        Raises:
            FileError: If `path` cannot be written.
        """
        return HtmlResult.to_html(self._with_requested(words), path)

    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the page's title and the fragments of its body."""
        detailed_labels = self._detailed_labels
        details = self.details(detailed_labels)
        contrasts = self.get_contrasts([label for label in detailed_labels if label in self._shifts_by_word])
        listed_shifts = self.shifts[: max(_MAX_LISTED_ROWS, self._significant_count)]
        rows = [
            WordRow(
                word=label,
                shift=self._shifts_by_word.get(label),
                frequencies=self._frequencies.get_frequencies(label).tolist(),
                details=details.get(label, {}),
                contrasts={row.group: row for row in contrasts if row.word == label} if label in details else {},
            )
            for label in dict.fromkeys([*self._requested_labels, *(shift.word for shift in listed_shifts), *details])
        ]
        token_counts = self._frequencies.token_counts.tolist()
        notes = self._describe_findings()
        return "Comparison", render_comparison(self._setup, token_counts, notes, list(self.new_words), rows)

    def save(self, path: StrPath, *, words: str | Iterable[str] = ()) -> None:
        """Save the results, so that `compsem.load` gives tables, pages and plots without the corpus.

        The file has every tested word's shift, contrasts, neighbors and positions on axes. It has the contexts, the
        concordance lines and the intervals on axes of the targets and of the 100 highest-ranked words, and no other
        text.

        Args:
            path: The file to write.
            words: More words to save in full.

        Raises:
            FileError: If `path` cannot be written.
        """
        write_file_atomically(path, "comparison", *self._with_requested(words)._serialize())

    @classmethod
    def from_saved(cls, saved: SavedFile) -> "Comparison":
        """Restore the comparison that `save` wrote."""
        return cls._restore(saved.settings, saved.arrays)

    def _serialize(self) -> Serialized:
        detailed_labels = self._detailed_labels
        labels = [*self._shifts_by_word, *detailed_labels, *(new_word.word for new_word in self.new_words)]
        shape = (len(self.groups), self._contexts.vectors.shape[1])
        evidence, evidence_arrays = serialize_evidence(
            self._evidence, list(dict.fromkeys(labels)), detailed_labels, shape
        )
        words, word_arrays = serialize_words(self._frequencies, self._contexts)
        settings = {"setup": self._setup.to_json(), "summary": self.summary.to_json(), "words": words}
        # safetensors limits the size of the settings, so the long lists are an array.
        results = {
            "shifts": self.shifts,
            "new_words": list(self.new_words),
            "corpus_shift": self.corpus_shift,
            "targets": self._target_labels,
            "requested": self._requested_labels,
            "evidence": evidence,
        }
        return settings, {
            "results": np.frombuffer(json.dumps(results).encode(), np.uint8)
        } | word_arrays | evidence_arrays

    @classmethod
    def _restore(cls, settings: Mapping[str, Any], arrays: NamedArrays) -> "Comparison":
        results = json.loads(arrays["results"].tobytes())
        setup = ComparisonSetup.from_json(settings["setup"])
        frequencies, contexts = restore_words(settings["words"], arrays, len(setup.groups))
        return cls(
            shifts=[Shift(*fields) for fields in results["shifts"]],
            new_words=Table(NewWord._fields, [NewWord(*fields) for fields in results["new_words"]]),
            corpus_shift=Estimate(*results["corpus_shift"]),
            summary=Summary(**settings["summary"]),
            _target_labels=list(results["targets"]),
            _requested_labels=tuple(results["requested"]),
            _setup=setup,
            _frequencies=frequencies,
            _contexts=contexts,
            _evidence=SavedEvidence(results["evidence"], arrays, setup, frequencies, contexts.vectors.shape[1]),
        )

    def _with_requested(self, words: str | Iterable[str]) -> "Comparison":
        labels = tuple(dict.fromkeys([*self._find_labels(words), *self._requested_labels]))
        return replace(self, _requested_labels=labels)

    @property
    def _detailed_labels(self) -> list[str]:
        first_labels = [shift.word for shift in self.shifts[:_MAX_DETAILED_ROWS]]
        return list(dict.fromkeys([*self._requested_labels, *first_labels, *self._target_labels]))

    @cached_property
    def _shifts_by_word(self) -> dict[str, Shift]:
        return {shift.word: shift for shift in self.shifts}

    @property
    def _significant_count(self) -> int:
        return sum(shift.significant for shift in self.shifts)

    def _describe_findings(self) -> list[str]:
        return self._setup.describe_findings(self.shifts, list(self.new_words), self.corpus_shift)
