"""The output formats of `compsem predict`. Each has an entry for every input row, even one without text."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from compsem.cli.commands.predict.inputs import InputRow
from compsem.cli.printing import escape_controls, print_json, print_rows
from compsem.display.pages import HtmlResult, isolate_text, render_document
from compsem.display.tables import write_csv
from compsem.storage.atomic_write import write_lines

if TYPE_CHECKING:
    from compsem.neural import PairPrediction, Prediction

_MAX_PHRASE_WORDS = 200
_MAX_INDENT_DEPTH = 40
_PRINT_BATCH_SIZE = 2000  # rows
_PHRASE_COLUMNS = ("text", "start", "end", "depth", "label", "probability")


@dataclass(frozen=True)
class LabeledRow(HtmlResult):
    """An input sentence and its prediction, which is `None` if the text is empty."""

    row: InputRow
    prediction: "Prediction | None"

    def render_body(self) -> tuple[str, Iterator[str]]:
        """Return the page's title, and the prediction under the row's keys."""
        caption = ", ".join(f"{isolate_text(name)} {isolate_text(value)}" for name, value in self.row.keys.items())
        fragments = [f'<p class="note">{caption}</p>']
        if self.prediction is None:
            fragments.append("<p>No text, so no label.</p>")
        else:
            _, body = self.prediction.render_body()
            fragments += body
        return "Predicted labels", iter(fragments)

    def to_json(self, include_phrases: bool) -> dict[str, Any]:
        """Return the record that `--json` prints."""
        (text,) = self.row.texts
        record = {**self.row.keys, "text": text}
        prediction = self.prediction
        if prediction is None:
            record |= {"label": None, "probabilities": {}, "unknown": []}
            if include_phrases:
                record |= {"words": [], "tree": None, "phrases": []}
            return record
        record |= {"label": prediction.label, "probabilities": prediction.probabilities, "unknown": prediction.unknown}
        if include_phrases:
            record |= {"words": prediction.tree.words, "tree": str(prediction.tree), "phrases": self._list_phrases()}
        return record

    def format_lines(self, include_phrases: bool) -> Iterator[str]:
        """Yield tab-separated lines of label, probability and text: the sentence's, and then its phrases'."""
        key_cells = _get_key_cells(self.row)
        if self.prediction is None:
            yield _join_cells(["", "", "", *key_cells])
            return
        yield _join_cells([self.prediction.label, f"{self.prediction.probability:.2f}", *self.row.texts, *key_cells])
        if include_phrases:
            for phrase in self._list_phrases()[1:]:
                indent = "  " * min(phrase["depth"], _MAX_INDENT_DEPTH)
                yield _join_cells([phrase["label"], f"{phrase['probability']:.2f}", indent + phrase["text"]])

    def _list_phrases(self) -> list[dict[str, Any]]:
        assert self.prediction is not None
        records = []
        for phrase in self.prediction.phrases:
            words = self.prediction.tree.words[phrase.start : min(phrase.end, phrase.start + _MAX_PHRASE_WORDS)]
            records.append({"text": " ".join(words), **phrase._asdict()})
        return records


def print_sentences(results: Iterable[LabeledRow], *, include_phrases: bool, as_json: bool) -> None:
    """Print at least one result, in batches, so that memory does not grow with the output."""
    separator = "["
    for batch in itertools.batched(results, _PRINT_BATCH_SIZE):
        if as_json:
            records = (json.dumps(result.to_json(include_phrases)) for result in batch)
            print(separator, ",\n".join(records), sep="\n", end="")
            separator = ","
        else:
            print("\n".join(line for result in batch for line in result.format_lines(include_phrases)))
    if as_json:
        print("\n]")


def print_pairs(rows: Sequence[InputRow], predictions: "Iterable[PairPrediction | None]", *, as_json: bool) -> None:
    """Print the label and the texts of each pair. A prediction is `None` if a text is empty."""
    results = zip(rows, predictions, strict=True)
    if as_json:
        records = []
        for row, prediction in results:
            fields = {"label": None, "probabilities": {}} if prediction is None else prediction._asdict()
            records.append({**row.keys, "texts": row.texts, **fields})
        print_json(records)
    else:
        key_count = max(len(_get_key_cells(row)) for row in rows)
        table = []
        for row, prediction in results:
            key_cells = _get_key_cells(row)
            padding = [""] * (key_count - len(key_cells))
            table.append(["" if prediction is None else prediction.label, *row.texts, *key_cells, *padding])
        print_rows(table)


def write_page(results: Iterable[LabeledRow], path: str) -> None:
    """Write all results as one HTML page."""
    write_lines([render_document(results)], path)


def write_table(results: Sequence[LabeledRow], path: str, *, include_phrases: bool) -> None:
    """Write a CSV row for each sentence, or for each of its phrases, that starts with the input row's keys."""
    key_columns = dict.fromkeys(name for result in results for name in result.row.keys)
    empty_record = dict.fromkeys([*key_columns, *_PHRASE_COLUMNS])
    records = []
    for result in results:
        phrases = [{}] if result.prediction is None else result.prediction.rows()
        if not include_phrases:
            phrases = phrases[:1]
        records += [empty_record | result.row.keys | phrase for phrase in phrases]
    write_csv(records, path)


def _get_key_cells(row: InputRow) -> list[str]:
    """Return the trailing cells of plain output, which only a table's rows have."""
    if not row.is_from_table:
        return []
    return ["" if value is None else str(value) for value in row.keys.values()]


def _join_cells(cells: Iterable[str]) -> str:
    return "\t".join(map(escape_controls, cells))
