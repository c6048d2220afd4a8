"""Time one job in a separate process: python -m survey.time_job MODULE JOB ARGUMENT..."""

import importlib
import json
import logging
import sys
import time
import warnings


def main(module_name, job_name, *arguments):
    """Print the best time of up to five runs, and the time of all but the first, which a user would not spend."""
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    prepare_job = getattr(importlib.import_module(module_name), f"prepare_{job_name}")
    run_job = prepare_job(*arguments)
    durations = []
    time_limit = 0.5
    while len(durations) < 5 and sum(durations) < time_limit:
        start_time = time.perf_counter()
        run_job()
        durations.append(time.perf_counter() - start_time)
        # The first run may consist mostly of imports, so it is repeated under a higher limit.
        time_limit = 1.5 if len(durations) == 1 else 0.5
    print(json.dumps({"best_seconds": min(durations), "repeat_seconds": sum(durations[1:])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
