"""Train the shipped model for characters and quotations, on the chains of the shipped fast resolver."""

import random
import re
from pathlib import Path

import compsem as cs
from compsem.discourse.coreference.annotations import AnnotatedDocument, read_annotated
from compsem.discourse.coreference.annotations.litbank import read_litbank
from compsem.discourse.coreference.training.books import train_book_model
from corpora import list_gum_documents, list_litbank_annotations

EXAMPLE_PATH = Path(__file__).with_name("name_examples.txt")
PERSON_SLOTS = ("man", "woman", "person")
COPY_COUNT = 8  # of each template


def read_templates():
    """Return the templates of `EXAMPLE_PATH`, and the values of each slot."""
    templates = []
    values_by_slot = {}
    for line in EXAMPLE_PATH.read_text(encoding="utf-8").splitlines():
        if match := re.fullmatch(r"(\w+) = (.+)", line):
            values_by_slot[match[1]] = match[2].split(", ")
        elif not line.startswith("#"):
            templates.append(line.replace(r"\n", "\n"))
    values_by_slot["person"] += values_by_slot["man"] + values_by_slot["woman"]
    return templates, values_by_slot


def fill_template(template, values_by_slot, rng):
    """Return a document with a random value in each slot of `template`."""
    text = ""
    person_names = set()
    for index, part in enumerate(re.split(r"\{(\w+)\}", template)):
        is_slot = index % 2 == 1
        start = len(text)
        text += rng.choice(values_by_slot[part]) if is_slot else part
        if is_slot and part in PERSON_SLOTS:
            person_names.add((start, len(text)))
    words = [match.span() for match in re.finditer(r"\S+", text)]
    return AnnotatedDocument("example", text, words, person_names=person_names)


def generate_examples():
    """Return short passages with ships, houses, months, dialect and rare names, which the corpora have few of."""
    templates, values_by_slot = read_templates()
    rng = random.Random(0)
    return [fill_template(template, values_by_slot, rng) for template in templates * COPY_COUNT]


def resolve_documents(documents):
    """Return each annotated document with its resolution."""
    return list(zip(documents, cs.discourse.resolve_batch([document.text for document in documents]), strict=True))


def build_book_model(root):
    fiction = read_litbank(list_litbank_annotations(root, "train"))
    gum_files = [root / f"gum/dep/{name}.conllu" for name in list_gum_documents("train", free_only=True)]
    other_texts = [*read_annotated(gum_files), *generate_examples()]
    return train_book_model(resolve_documents(fiction), resolve_documents(other_texts), root / "wordnet-3.0")
