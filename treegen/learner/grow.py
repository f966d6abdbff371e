"""Growing a whole tree, as short tasks that threads share."""

from concurrent.futures import FIRST_COMPLETED, Future, wait

import numpy as np

from treegen import progress
from treegen.learner.growth import Growth
from treegen.learner.matrix import TEXT, Cases, Matrix
from treegen.learner.scan import Grower, fill_entries
from treegen.learner.sketch import KIND, LEAF, WEIGHT, Sketch, grafted
from treegen.threads import in_runs, thread_count, thread_pool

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

    def grow_part(cases: Cases, depth: int, quota: int) -> _Part:
        return Grower(matrix, cases, settings, depth).grow(quota)

    # Ctrl-C reaches this thread alone, so it leaves a large root to the others.
    stock, waiting = grow_part(
        _sorted_cases(matrix), 0, _QUOTA if matrix.codes.size < _QUOTA else 0
    )
    if not waiting:
        return stock
    parts = [(0, 0, stock)]
    # Last in, first out: where cases go down every branch, a whole level would fill memory.
    stack = [(0, *node) for node in waiting]
    running: dict[Future[_Part], tuple[int, int]] = {}
    done_weight, weight = _finished_weight(stock), matrix.weights.sum()
    with thread_pool() as pool:
        while stack or running:
            while stack and len(running) < 2 * thread_count():
                parent, row, cases, depth = stack.pop()
                running[pool.submit(grow_part, cases, depth, _QUOTA)] = parent, row
            for task in wait(running, return_when=FIRST_COMPLETED).done:
                part, waiting = task.result()
                stack += [(len(parts), *node) for node in waiting]
                parts.append((*running.pop(task), part))
                done_weight += _finished_weight(part)
            progress.report("Growing", done_weight / weight)
    return grafted(parts)


def _finished_weight(part: Sketch) -> float:
    """Nodes that still wait are leaves with no weight."""
    return float(part.sums[part.nodes[:, KIND] == LEAF, WEIGHT].sum())
