"""Time and peak memory of calls and processes."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

THREADS = 2
MAX_RUN_COUNT = 5

_BENCHES_DIRECTORY = Path(__file__).parents[1]
# A child process inherits its parent's peak memory, so a small intermediate process starts the measured one.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start_time = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], text=True)
seconds = time.perf_counter() - start_time
peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([seconds, peak_bytes, output]))
"""


class CallTiming(NamedTuple):
    seconds: float
    result: Any


class ProcessTiming(NamedTuple):
    seconds: float
    peak_bytes: int
    output: Any


def time_call(function, time_limit=4):
    """Return the best time of up to five calls that start within `time_limit` seconds, and the last result."""
    durations = []
    while len(durations) < MAX_RUN_COUNT and sum(durations) < time_limit:
        result = None  # Free the previous result outside the timing.
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return CallTiming(min(durations), result)


def time_module(module_name, *arguments):
    """Measure `python -m module_name arguments`. The module may be one of `benches/`. The output is its stdout."""
    search_path = filter(None, [str(_BENCHES_DIRECTORY), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path)}
    command = [sys.executable, "-m", module_name, *map(str, arguments)]
    measurement = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *command], env=environment)
    return ProcessTiming(*json.loads(measurement))


def combine_runs(timings):
    """Return the best time, the highest peak memory and the first output of several runs of a process."""
    seconds = min(timing.seconds for timing in timings)
    peak_bytes = max(timing.peak_bytes for timing in timings)
    return ProcessTiming(seconds, peak_bytes, timings[0].output)


def time_command(*arguments, run_count=1):
    """Measure a compsem command over `run_count` runs. The output is its parsed JSON result."""
    timing = combine_runs([time_module("compsem", *arguments, "--json") for _ in range(run_count)])
    return timing._replace(output=json.loads(timing.output))
