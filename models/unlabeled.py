"""The texts that `accurate` labels for `fast` to learn from. They are selected for their density of pronouns."""

import re

import compsem as cs
from compsem.discourse.coreference.annotations import read_annotated
from corpora import GAP_DEVELOPMENT_PATH, list_litbank_files, read_articles

PRONOUN_PATTERN = re.compile(r"\b(?:it|its|they|them|their)\b", re.IGNORECASE)
SENTENCE_END_PATTERN = re.compile(r"(?<=[a-z)\d]{2}\.) (?=[A-Z])")
WORD_BUDGETS = {"openings": 55_000, "articles": 85_000, "speeches": 35_000}


def read_speech_paragraphs(root):
    speeches = cs.Corpus(root / "un-debates/TXT", documents="file").texts()
    return [line for speech in speeches for line in speech.splitlines() if line[:1].isupper() and line.endswith(".")]


def select_texts(texts, min_word_count, max_word_count, min_density, word_budget):
    """Return an evenly spaced sample of the `texts` that have at least `min_density` pronouns per word."""
    selected = []
    for text in texts:
        word_count = len(text.split())
        is_in_range = min_word_count <= word_count <= max_word_count
        if is_in_range and len(PRONOUN_PATTERN.findall(text)) >= min_density * word_count:
            selected.append(text)
    step = max(sum(len(text.split()) for text in selected) / word_budget, 1)
    return [selected[int(index * step)] for index in range(int(len(selected) / step))]


def select_unannotated_texts(root):
    articles = read_articles(root).values()
    openings = [" ".join(SENTENCE_END_PATTERN.split(paragraphs[0])[:3]) for paragraphs in articles]
    paragraphs = [paragraph for paragraphs in articles for paragraph in paragraphs[1:]]
    return [
        *select_texts(openings, 8, 60, 0.015, WORD_BUDGETS["openings"]),
        *select_texts(paragraphs, 80, 300, 0.025, WORD_BUDGETS["articles"]),
        *select_texts(read_speech_paragraphs(root), 80, 300, 0.025, WORD_BUDGETS["speeches"]),
    ]


def list_unlabeled_texts(root):
    """Return the selected texts, and those of LitBank and GAP, whose annotation leaves most mentions out."""
    partly_annotated = read_annotated([GAP_DEVELOPMENT_PATH, *list_litbank_files(root, "train")])
    return [*select_unannotated_texts(root), *(document.text for document in partly_annotated)]
