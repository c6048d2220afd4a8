"""NumPy operations on tall arrays, parallelized over batches of rows."""

import itertools
import math
from collections.abc import Callable

from compsem.runtime.threads import map_threads

_BATCH_SIZE = 1024  # rows of a few hundred columns that stay in cache between operations


def map_row_batches[Result](
    function: Callable[[slice], Result], row_count: int, threads: int, batch_size: int = _BATCH_SIZE
) -> list[Result]:
    """Apply `function` to consecutive batches of rows, which do not depend on the thread count.

    Args:
        function: Receives the rows of a batch. It should spend its time in calls that release the GIL.
        row_count: Number of rows.
        threads: Number of threads.
        batch_size: Number of rows in a batch.

    Returns:
        The result of each batch, in order.
    """
    batches = [slice(start, start + batch_size) for start in range(0, row_count, batch_size)]
    if threads == 1 or len(batches) <= 1:
        return [function(rows) for rows in batches]
    groups = list(itertools.batched(batches, math.ceil(len(batches) / threads)))
    group_results = map_threads(lambda group: [function(rows) for rows in group], groups, threads)
    return list(itertools.chain.from_iterable(group_results))
