"""Measure each feature on each of its inputs, and print a Markdown table."""

import json
import os
import re
import shlex
import string
from typing import NamedTuple

from peers import is_installed
from support.timing import combine_runs, time_module

from survey.features import FEATURES, list_peer_modules
from survey.inputs import SurveyInputs

COLUMNS = [
    "Feature",
    "Input",
    "Call, s",
    "Call, MB",
    "Command, s",
    "Command, MB",
    "Peer",
    "Call speedup",
    "Command speedup",
    "Peer, MB",
    "Time growth",
    "Memory growth",
]


class JobTiming(NamedTuple):
    call_seconds: float
    process_seconds: float  # of a process that makes one call
    peak_bytes: float


def expand_arguments(template, path, inputs):
    """Split `template` into arguments, replacing `{}` with `path` and `{name}` with another file."""
    # Functions, so that only the files in the template are created.
    path_getters = {
        "": lambda: path,
        "output": inputs.prepare_output_path,
        "hamlet": lambda: inputs.hamlet,
        "ratings": lambda: inputs.data_directory / "lexical/wordsim353/combined.tab",
        "space": lambda: inputs.spaces.large,
        "subword_space": lambda: inputs.subword_spaces.large,
        "phrase_list": lambda: inputs.phrase_list,
        "dev": lambda: inputs.trees.small,
        "trial": lambda: inputs.pairs.small,
        "classifier": lambda: inputs.classifier,
    }

    def expand_word(word):
        parts = string.Formatter().parse(word)
        return "".join(literal + ("" if name is None else str(path_getters[name]())) for literal, name, _, _ in parts)

    return [expand_word(word) for word in shlex.split(template)]


def time_job(module_name, feature, path, inputs):
    timing = time_module("survey.time_job", module_name, *expand_arguments(feature.job, path, inputs))
    output = json.loads(timing.output)
    return JobTiming(output["best_seconds"], timing.seconds - output["repeat_seconds"], timing.peak_bytes)


def time_feature_command(feature, path, inputs):
    """Measure the feature's command, twice if it takes less than a second."""

    def run_command():
        return time_module("compsem", *expand_arguments(feature.command, path, inputs))

    timing = run_command()
    return combine_runs([timing, run_command()]) if timing.seconds < 1 else timing


def format_number(value):
    """Format `value` with two or three significant digits, and without an exponent."""
    if value >= 10:
        return f"{value:.0f}"
    if value >= 1:
        return f"{value:.1f}"
    decimal_count = len(f"{1 / value:.0f}") + 1
    return f"{value:.{decimal_count}f}"


def format_megabytes(byte_count):
    return f"{byte_count / 1e6:,.0f}"


def format_ratio(ratio):
    return f"{format_number(ratio)}×"


def measure_peer_cells(feature, path, inputs, job, command):
    """Return the cells that compare the peer with `job` and with `command`, if there is one."""
    missing_modules = [name for name in list_peer_modules(feature) if not is_installed(name)]
    if missing_modules:
        return {"Peer": f"left out, since {missing_modules[0]} is not installed"}
    peer = time_job("survey.peer_jobs", feature, path, inputs)
    cells = {
        "Peer": feature.peer,
        "Call speedup": format_ratio(peer.call_seconds / job.call_seconds),
        "Peer, MB": format_megabytes(peer.peak_bytes),
    }
    if command:
        cells["Command speedup"] = format_ratio(peer.process_seconds / command.seconds)
    return cells


def measure_cells(feature, path, tenth_path, inputs):
    """Return the measured cells of a row, by column. Growth is relative to `tenth_path`, if there is one."""
    job = time_job("survey.jobs", feature, path, inputs)
    cells = {"Call, s": format_number(job.call_seconds), "Call, MB": format_megabytes(job.peak_bytes)}
    command = None
    if feature.command:
        command = time_feature_command(feature, path, inputs)
        cells["Command, s"] = format_number(command.seconds)
        cells["Command, MB"] = format_megabytes(command.peak_bytes)
    if feature.peer:
        cells |= measure_peer_cells(feature, path, inputs, job, command)
    if tenth_path:
        tenth = time_job("survey.jobs", feature, tenth_path, inputs)
        cells["Time growth"] = format_ratio(job.call_seconds / tenth.call_seconds)
        cells["Memory growth"] = format_ratio(job.peak_bytes / tenth.peak_bytes)
    return cells


def iter_feature_inputs(feature, inputs):
    """Yield each input's name, its path, and the path of its tenth or `None`."""
    for kind in feature.input_kinds.split():
        value = getattr(inputs, kind)
        for sizes in value if isinstance(value, list) else [value]:
            if sizes.small_name:
                yield sizes.small_name, sizes.small, None
            if sizes.large_name:
                yield sizes.large_name, sizes.large, sizes.tenth


def print_row(cells):
    print("|" + "|".join(f" {cell} " if cell else " " for cell in cells) + "|", flush=True)


def run_survey(inputs):
    """every feature. FEATURE=PATTERN selects some."""
    survey_inputs = SurveyInputs(inputs)
    pattern = os.environ.get("FEATURE", "")
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for feature in FEATURES:
        if not re.search(pattern, feature.name):
            continue
        label = feature.name
        for name, path, tenth_path in iter_feature_inputs(feature, survey_inputs):
            cells = {"Feature": label, "Input": name} | measure_cells(feature, path, tenth_path, survey_inputs)
            print_row([cells.get(column, "") for column in COLUMNS])
            label = ""


SUITES = {"survey": run_survey}
