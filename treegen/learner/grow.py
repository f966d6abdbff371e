"""Growing a whole tree, as short tasks that threads share."""

from concurrent.futures import Future

import numpy as np

from treegen import progress
from treegen.learner.growth import Growth
from treegen.learner.matrix import TEXT, Cases, Matrix
from treegen.learner.scan import Grower, fill_entries
from treegen.learner.sketch import Sketch, grafted
from treegen.threads import in_runs, thread_pool

# About a twentieth of a second, in entries moved. Tasks are cut by work done and not by
# time, so that the same ones arise on any machine and with any number of threads.
_QUOTA = 4_000_000

_Part = tuple[Sketch, list[tuple[int, Cases, int]]]


def _sorted_cases(matrix: Matrix) -> Cases:
    """The rows that have any weight."""
    rows = np.flatnonzero(matrix.weights).astype(np.int64)
    entries = np.empty((len(matrix.codes), len(rows)), np.int64)
    tops = matrix.value_counts[matrix.kinds != TEXT].tolist()

    def fill(slot: int) -> None:
        fill_entries(matrix.codes[slot].data, rows.data, tops[slot], entries[slot].data)

    in_runs(fill, *entries.shape)
    labels = matrix.labels[rows].astype(np.int16)
    return Cases(
        len(rows), rows.astype(np.int32), labels, matrix.weights[rows], entries.ravel(), len(rows)
    )


def grow(matrix: Matrix, settings: Growth) -> Sketch:
    """The unpruned tree."""

    def grow_part(cases: Cases, depth: int) -> _Part:
        return Grower(matrix, cases, settings, depth).grow(_QUOTA)

    stock, waiting = grow_part(_sorted_cases(matrix), 0)
    if not waiting:
        return stock
    parts = [(0, 0, stock)]
    size = len(matrix)
    with thread_pool() as pool:
        tasks: list[tuple[int, int, int, Future[_Part]]] = []
        while waiting or tasks:
            for row, rest, depth in waiting:
                tasks.append((len(parts) - 1, row, rest.size, pool.submit(grow_part, rest, depth)))
            progress.report("Growing", max(0.0, 1 - sum(task[2] for task in tasks) / size))
            parent, row, _, task = tasks.pop(0)
            part, waiting = task.result()
            parts.append((parent, row, part))
    return grafted(parts)
