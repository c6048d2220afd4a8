"""Run the benchmarks, each beside its peer, and print one table for each.

python benches/run.py                  runs all suites
python benches/run.py vocabulary svd   runs the named suites
python benches/run.py --text FILE      adds a plain UTF-8 file to the inputs
"""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from peers import OPTIONAL_MODULES
from support.reporting import MISSED_TARGETS, report_missing_peer
from support.timing import THREADS

SUITE_MODULES = [
    "survey.table",
    "suites.words",
    "suites.tokens",
    "suites.sources",
    "suites.texts",
    "suites.scale",
    "suites.contexts",
    "suites.phrases",
    "suites.phrase_speed",
    "suites.trees",
    "suites.contextual_trees",
    "suites.discourse",
    "suites.books",
    "suites.comparison",
    "suites.regression",
    "suites.comparison_calibration",
]


def configure_environment():
    """Limit the thread pools. This must precede the import of NumPy and compsem."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = str(THREADS)
    os.environ["COMPSEM_PROGRESS"] = "0"


def load_suites():
    suites = {}
    for module_name in SUITE_MODULES:
        suites |= importlib.import_module(module_name).SUITES
    return suites


def parse_arguments(suite_names):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", choices=suite_names, help=" ".join(suite_names))
    parser.add_argument("--text", action="append", type=Path, default=[])
    return parser.parse_args()


def run_suite(name, suite, inputs):
    print(f"\n{name}: {suite.__doc__}")
    try:
        suite(inputs)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL_MODULES:
            raise
        report_missing_peer("the rest of this suite", error.name)


def main():
    configure_environment()
    import compsem as cs
    from support.inputs import BenchmarkInputs

    suites = load_suites()
    arguments = parse_arguments(list(suites))
    print(f"compsem {cs.__version__}, {platform.machine()} with {cs._core.get_instruction_set()}, {THREADS} threads")
    with tempfile.TemporaryDirectory(prefix="compsem-bench-") as directory:
        inputs = BenchmarkInputs(Path(directory), arguments.text)
        for name in arguments.names or suites:
            run_suite(name, suites[name], inputs)
    if MISSED_TARGETS:
        sys.exit("\nMissed:\n  " + "\n  ".join(MISSED_TARGETS))


if __name__ == "__main__":
    main()
