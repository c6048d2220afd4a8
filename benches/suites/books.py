"""Speakers, characters and LitBank's own coreference protocol, and the cost of characters and quotations.

`COMPSEM_BOOK_MODELS="fast my.resolver"` selects the resolvers, by name or file.
"""

import os

import compsem as cs
from compsem.discourse.coreference.annotations.litbank import read_litbank
from compsem.evaluate.litbank import score_books
from support.inputs import corpora
from support.reporting import report_upper_limit
from support.timing import time_module

from suites.discourse import report_metrics, silence_warnings

METRICS = [
    "speaker_accuracy",
    "speaker_name_accuracy",
    "speaker_name_precision",
    "quotation_recall",
    "character_recall",
    "character_precision",
    "mentions_f1",
    "conll_f1",
]
SPEAKER_TARGETS = {"fast": 70, "accurate": 75}


def measure_book_quality(inputs):
    """the test split of LitBank's first fold, from raw text; conll_f1 is with its entity types and singletons"""
    silence_warnings()
    documents = read_litbank(corpora.list_litbank_annotations(inputs.annotated_directory, "test"))
    parses = cs.parse([document.text for document in documents], entities=True, processes=1)
    for model in os.environ.get("COMPSEM_BOOK_MODELS", "fast accurate").split():
        result = score_books(documents, cs.discourse.resolve_batch(parses, model=model))
        report_metrics(f"LitBank test, {model}", result, METRICS, {"speaker_accuracy": SPEAKER_TARGETS.get(model)})


def measure_book_speed(inputs):
    """the speakers of LitBank's excerpts, joined into one text"""
    documents = read_litbank(inputs.annotated_directory / "litbank/coref/tsv")
    for document_count in (10, 100):
        text = "\n\n".join(document.text for document in documents[:document_count])
        timing = time_module("compsem", "resolve", inputs.write_text("book.txt", text), "--quotations")
        assert timing.output
        report_upper_limit(f"{len(text.split()):,} words: {timing.seconds:.1f} s", timing.peak_bytes / 1e9, 3, "GB")


SUITES = {"books": measure_book_quality, "book-speed": measure_book_speed}
