"""The false-positive rate, coverage and power of `compare`, in simulations with a confounder and clusters."""

import runpy
from pathlib import Path

import compsem as cs
import numpy as np
from support.reporting import report_row

SIMULATION_COUNT = 200
ALPHA = 0.05
PARTY_EFFECT = 0.35
# The tests have a package of the same name as `support`, so their generator is loaded by its path.
TEXTS = runpy.run_path(str(Path(__file__).parents[2] / "tests/support/confounded_texts.py"))
SPACE = TEXTS["create_topic_space"]()


def compare_parties(seed, controls=("year",), **options):
    corpus = TEXTS["generate_speeches"](seed, **options)
    settings = {"words": TEXTS["TARGETS"], "space": SPACE, "alpha": ALPHA, "seed": seed, "threads": 1}
    return cs.compare(corpus, by="party", cluster="speaker", controls=controls, **settings)


def report_rate(label, outcomes, low=None, high=None):
    """Report the mean of `outcomes`, which has a value or a row of values for each simulation."""
    means = np.reshape(outcomes, (len(outcomes), -1)).mean(axis=1)
    text = f"{means.mean():8.3f} ± {means.std(ddof=1) / np.sqrt(len(means)):.3f}"
    if low is None:
        report_row(label, text)
    else:
        report_row(label, f"{text} (from {low:.3f} to {high:.3f})", low <= means.mean() <= high)


def measure_calibration(inputs):
    """200 simulations of 15 and 35 speakers whose party is confounded with the year, at alpha = 0.05"""
    margin = 2 * np.sqrt(ALPHA * (1 - ALPHA) / SIMULATION_COUNT)
    seeds = range(1000, 1000 + SIMULATION_COUNT)
    results = [compare_parties(seed).shifts for seed in seeds]
    has_false_positive = [any(shift.significant for shift in shifts) for shifts in results]
    report_rate("no effect: any word significant", has_false_positive, ALPHA - margin, ALPHA + margin)
    report_rate(
        "no effect: interval covers 0", [[shift.low == 0 for shift in shifts] for shifts in results], 0.92, 0.98
    )

    planted = TEXTS["PLANTED"]
    true_score = compare_parties(0, party_effect=PARTY_EFFECT, speaker_counts=(2000, 2000), speeches_per_speaker=1)[
        planted
    ].score
    comparisons = [compare_parties(seed, party_effect=PARTY_EFFECT) for seed in seeds]
    shifts = [comparison[planted] for comparison in comparisons]
    report_rate("planted effect: found", [shift.significant for shift in shifts])
    report_rate(
        "planted effect: interval covers it", [shift.low <= true_score <= shift.high for shift in shifts], 0.92, 0.98
    )
    uncontrolled = [compare_parties(seed, controls=None, party_effect=PARTY_EFFECT) for seed in seeds[:20]]
    for label, results in {
        "confounded word significant": comparisons,
        "the same without controls": uncontrolled,
    }.items():
        report_rate(label, [[comparison[word].significant for word in TEXTS["CONFOUNDED"]] for comparison in results])


SUITES = {"compare-calibration": measure_calibration}
