"""The documents that a language model labelled. labels/README.md describes their origin and formats."""

import csv
import re
import zlib
from collections import defaultdict
from pathlib import Path

from compsem.discourse.coreference.annotations import AnnotatedDocument, read_annotated
from corpora import list_treebank_files, read_articles

LABEL_DIRECTORY = Path(__file__).parent / "labels"
BRACKET_PATTERN = re.compile(r"\[|\](\d+|x)")
HELD_OUT_INTERVAL = 6  # one in six short texts is held out, half of them for calibration and half for testing
CONTRAST_REPEAT_COUNT = 3


def parse_spans(cell):
    return [tuple(map(int, span.split("-"))) for span in cell.split()]


def read_source_texts(root):
    """Return the text of each document, by the columns `corpus` and `document` of chains.tsv."""
    texts = {("ewt", document.name): document.text for document in read_annotated(list_treebank_files(root))}
    texts |= {("wikipedia", title): "\n\n".join(paragraphs) for title, paragraphs in read_articles(root).items()}
    return texts | {("un", path.stem): path.read_text("utf-8-sig") for path in root.glob("un-debates/TXT/*/*.txt")}


def read_labeled_excerpts(root):
    """Return the excerpts of public corpora that chains.tsv labels."""
    source_texts = read_source_texts(root)
    documents = []
    with open(LABEL_DIRECTORY / "chains.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            text = source_texts[row["corpus"], row["document"]][int(row["start"]) : int(row["end"])]
            if zlib.crc32(text.encode()) != int(row["crc32"], 16):
                raise ValueError(f"The text of {row['document']} in {row['corpus']} is not the one that was labelled.")
            chains = [parse_spans(chain) for chain in row["chains"].split(";") if chain]
            # The treebank has its annotators' expletives.
            pleonastic = None if row["corpus"] == "ewt" else set(parse_spans(row["expletives"]))
            documents.append(AnnotatedDocument(row["document"], text, chains=chains, pleonastic=pleonastic))
    return documents


def parse_bracketed_text(name, bracketed_text):
    spans_by_label = defaultdict(list)
    open_starts = []
    removed_count = 0
    for bracket in BRACKET_PATTERN.finditer(bracketed_text):
        offset = bracket.start() - removed_count
        removed_count += len(bracket[0])
        if bracket[0] == "[":
            open_starts.append(offset)
        else:
            spans_by_label[bracket[1]].append((open_starts.pop(), offset))
    pleonastic = set(spans_by_label.pop("x", ()))
    chains = [sorted(spans) for spans in spans_by_label.values()]
    return AnnotatedDocument(name, BRACKET_PATTERN.sub("", bracketed_text), chains=chains, pleonastic=pleonastic)


def read_written_texts(name):
    texts = (LABEL_DIRECTORY / f"{name}.txt").read_text("utf-8").strip().split("\n=\n")
    return [parse_bracketed_text(f"{name} {number}", text) for number, text in enumerate(texts, 1)]


def list_training_documents(root):
    short_texts = [text for index, text in enumerate(read_written_texts("short")) if index % HELD_OUT_INTERVAL]
    return [*read_labeled_excerpts(root), *short_texts, *read_written_texts("spoken"), *read_written_texts("prose")]


def list_contrast_documents():
    """Return examples of distinctions that an encoder knows, and that a resolver without one has to learn."""
    return read_written_texts("contrasts") * CONTRAST_REPEAT_COUNT


def list_calibration_documents():
    return read_written_texts("short")[:: 2 * HELD_OUT_INTERVAL]


def list_test_documents():
    return read_written_texts("short")[HELD_OUT_INTERVAL :: 2 * HELD_OUT_INTERVAL]
