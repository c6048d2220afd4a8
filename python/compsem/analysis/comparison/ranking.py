"""Which words a comparison tests, which it lists as new, and in what order."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from compsem.analysis.comparison.config import ComparisonConfig
from compsem.analysis.comparison.frequencies import FrequencyTable
from compsem.analysis.comparison.inference import Tester, WordTest
from compsem.analysis.comparison.numerals import is_numeral
from compsem.analysis.comparison.records import NewWord, Shift
from compsem.analysis.comparison.setup import ComparisonSetup
from compsem.analysis.comparison.usage import UsageBatch
from compsem.errors import DataError
from compsem.numerics.arrays import IndexArray

logger = logging.getLogger("compsem")

_NEW_RATE_RATIO = 20  # a new word is this many times as frequent as in its baseline
_MIN_EXPECTED_BASELINE = 10  # occurrences at the new rate, so that their absence is not due to a small baseline


def select_words(frequencies: FrequencyTable, config: ComparisonConfig) -> list[str]:
    """Select the most frequent words, without numerals unless `config` includes them."""
    words = frequencies.vocab.words[: config.max_size]
    return words if config.numerals else [word for word in words if not is_numeral(word)]


def select_frequent(labels: Sequence[str], frequencies: FrequencyTable, min_count: int) -> list[str]:
    """Select those of `labels` that occur `min_count` times in at least two groups."""
    return [label for label in labels if (frequencies.get_frequencies(label) >= min_count).sum() >= 2]


def find_new_words(labels: Sequence[str], tester: Tester, setup: ComparisonSetup) -> list[NewWord]:
    """Find the words that are new in a group, by group and then by descending frequency.

    Args:
        labels: The candidates.
        tester: Decides whether a word is frequent in a group.
        setup: The baseline of ordered groups is all earlier ones, and that of other groups is the reference group.

    Returns:
        An entry for each word that is frequent in a group and almost absent from its baseline. With ordered groups,
        only the first group in which the word is frequent is considered.
    """
    table = tester.frequencies
    if not labels:
        return []

    def sum_baseline(counts: IndexArray) -> IndexArray:
        if setup.is_ordered:
            return np.asarray(np.cumsum(counts, axis=-1) - counts)
        return np.broadcast_to(counts[..., setup.reference or 0, None], counts.shape)

    frequencies = np.array([table.get_frequencies(label) for label in labels])
    baseline_frequencies = sum_baseline(frequencies)
    expected_frequencies = frequencies * (sum_baseline(table.token_counts) / table.token_counts)
    min_expected_frequencies = np.maximum(_NEW_RATE_RATIO * baseline_frequencies, _MIN_EXPECTED_BASELINE)
    is_new = (frequencies >= tester.config.min_count) & (expected_frequencies >= min_expected_frequencies)
    rows = {labels[row]: row for row in np.flatnonzero(is_new.any(axis=1)).tolist()}

    def find_in_batch(batch: UsageBatch) -> list[NewWord]:
        new_words = []
        for label, usage in batch.items():
            groups = np.flatnonzero(tester.find_frequent_groups(label, usage))
            for group in groups[:1] if setup.is_ordered else groups:
                if is_new[rows[label], group]:
                    frequency = int(frequencies[rows[label], group])
                    per_million = float(table.compute_per_million(label)[group])
                    baseline_frequency = int(baseline_frequencies[rows[label], group])
                    new_words.append(NewWord(label, setup.groups[group], frequency, per_million, baseline_frequency))
        return new_words

    new_words = [word for batch in map(find_in_batch, tester.source.iter_batches(list(rows), "")) for word in batch]
    return sorted(new_words, key=lambda word: (setup.groups.index(word.group), -word.frequency))


def check_tested_words(
    labels: Sequence[str], tests: Mapping[str, WordTest], frequencies: FrequencyTable, setup: ComparisonSetup
) -> None:
    """Warn of each target that was not tested, or raise `DataError` if too few words were."""
    if setup.config.words is None:
        if len(tests) < 2:
            raise DataError(
                f"Fewer than two words occur {setup.config.min_count} times, in {setup.min_units} "
                f"{setup.unit_kind.plural}, in two groups. Add more text, use fewer groups, or lower min_count "
                "(--min-count). Numerals are tested only with numerals=True (--numerals)."
            )
        return
    problems = [setup.explain_untested(label, frequencies) for label in labels if label not in tests]
    for problem in problems if tests else problems[1:]:
        logger.warning("%s", problem)
    if not tests:
        raise DataError(problems[0])


def rank_shifts(
    tests: Mapping[str, WordTest], new_words: Sequence[NewWord], frequencies: FrequencyTable, setup: ComparisonSetup
) -> list[Shift]:
    """Convert `tests` to shifts: the significant ones first, then by descending score."""
    new_groups = {new_word.word: new_word.group for new_word in reversed(new_words)}
    shifts = [
        Shift(
            word=label,
            score=test.score,
            low=test.low,
            high=test.high,
            p_value=p_value,
            significant=p_value <= setup.config.alpha,
            frequencies=dict(zip(setup.groups, frequencies.get_frequencies(label).tolist(), strict=True)),
            effect_size=test.score / setup.unrelated_score,
            corpus_effect_size=test.background_score / setup.unrelated_score,
            group_count=group_count,
            new_in=new_groups.get(label),
        )
        for label, (test, group_count, p_value) in tests.items()
    ]
    # Sorted by score alone, bursty words would lead by chance.
    return sorted(shifts, key=lambda shift: (not shift.significant, -shift.score))
