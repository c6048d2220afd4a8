"""Accuracy on analogy questions."""

import math
from dataclasses import dataclass

import numpy as np

from compsem.errors import DataError
from compsem.evaluate.coverage import format_missing, look_up_words
from compsem.evaluate.datasets.analogy_questions import read_questions
from compsem.evaluate.datasets.records import TestSet, describe_source
from compsem.runtime.execution import start_execution
from compsem.runtime.threads import limit_blas_threads, resolve_thread_count
from compsem.runtime.validation import check_choice
from compsem.vectors.space.search import NO_INDEX
from compsem.vectors.space.space import Space


@dataclass(frozen=True)
class AnalogyScore:
    """The result of `analogies`.

    Attributes:
        accuracy: `correct / scored`.
        standard_error: The binomial standard error of `accuracy`.
        correct: The number of correct answers.
        scored: The number of questions whose words all have vectors.
        total: The number of questions in the test set.
        sections: The `correct`, `scored` and `total` counts of each section.
        missing: The words that are unknown, have a zero vector or are beyond `top`.
        method: The `method` argument.
        top: The `top` argument.
    """

    accuracy: float
    standard_error: float
    correct: int
    scored: int
    total: int
    sections: dict[str, dict[str, int]]
    missing: list[str]
    method: str
    top: int | None


def analogies(
    space: Space,
    path: TestSet,
    *,
    method: str = "add",
    top: int | None = 30_000,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> AnalogyScore:
    """Score questions "a is to b as c is to d", in the format of Google's set (Mikolov et al. 2013).

    Args:
        space: The word vectors.
        path: A file with four words on each line, and `: name` before each section; or a list of
            `(a, b, c, d)` or `(a, b, c, d, section)`.
        method: `"add"` or `"mul"`, as in `Space.analogy`.
        top: Limit questions and answers to the `top` most frequent words. `None` uses all words.
        encoding: The text encoding.
        threads: The number of threads. `None` uses every available core.

    Returns:
        The accuracy and the coverage, overall and by section.

    Raises:
        DataError: If the file is malformed, or no question can be scored.
    """
    check_choice("method", method, ("add", "mul"))
    questions = read_questions(path, encoding)
    word_ids, missing_words = look_up_words(space, (word for question in questions for word in question.words), top)
    question_ids = word_ids.reshape(-1, 4)
    is_scored = (question_ids != NO_INDEX).all(axis=1)
    scored_count = int(is_scored.sum())
    if scored_count == 0:
        raise DataError(
            f"{describe_source(path)}: the space covers none of the {len(questions):,} questions."
            + format_missing(missing_words)
        )

    candidate_count = min(top or len(space), len(space))
    with (
        limit_blas_threads(threads),
        start_execution(resolve_thread_count(threads), "Solving", scored_count) as execution,
    ):
        answers, _ = space.index.solve_analogies(execution, question_ids[is_scored, :3], method, 1, candidate_count)
    is_correct = np.zeros(len(questions), bool)
    is_correct[is_scored] = answers[:, 0] == question_ids[is_scored, 3]

    section_names = np.array([question.section for question in questions])
    sections = {}
    for name in dict.fromkeys(section_names.tolist()):
        in_section = section_names == name
        sections[name] = {
            "correct": int(is_correct[in_section].sum()),
            "scored": int(is_scored[in_section].sum()),
            "total": int(in_section.sum()),
        }
    correct_count = int(is_correct.sum())
    return AnalogyScore(
        accuracy=correct_count / scored_count,
        standard_error=math.sqrt(correct_count * (scored_count - correct_count) / scored_count**3),
        correct=correct_count,
        scored=scored_count,
        total=len(questions),
        sections=sections,
        missing=missing_words,
        method=method,
        top=top,
    )
