"""A space's scores on the word similarity and analogy sets."""

from typing import NamedTuple

import compsem as cs

from support.reporting import report_row
from support.timing import THREADS

SIMILARITY_FILES = {
    "WordSim-353": "lexical/wordsim353/combined.tab",
    "SimLex-999": "lexical/simlex999/SimLex-999.txt",
    "MEN": "lexical/men/MEN_dataset_natural_form_full",
}
ANALOGY_FILE = "lexical/questions-words.txt"


class WordScore(NamedTuple):
    value: float  # Spearman's correlation, or the accuracy for analogies
    standard_error: float
    scored_count: int
    total_count: int


def compute_word_scores(space, data_directory):
    """Return a `WordScore` for each test set, by name."""
    scores = {}
    for name, file_name in SIMILARITY_FILES.items():
        result = cs.evaluate.similarity(space, data_directory / file_name)
        scores[name] = WordScore(result.spearman, result.standard_error, result.scored, result.total)
    result = cs.evaluate.analogies(space, data_directory / ANALOGY_FILE, threads=THREADS)
    scores["analogies"] = WordScore(result.accuracy, result.standard_error, result.scored, result.total)
    return scores


def report_word_scores(label, scores, targets=None):
    """Print a row for each test set. A score within one standard error of `targets[name]` meets it."""
    for name, score in scores.items():
        text = f"{score.value:8.3f} ± {score.standard_error:.3f} on {score.scored_count:,} of {score.total_count:,}"
        is_met = None
        if targets:
            text += f" (target {targets[name]:.3f})"
            is_met = score.value + score.standard_error >= targets[name]
        report_row(f"{label} {name}".strip(), text, is_met)
