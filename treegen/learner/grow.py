"""Growing a whole tree, as short tasks that threads share."""

from concurrent.futures import Future

import numpy as np

from treegen import progress
from treegen.learner.growth import Growth
from treegen.learner.matrix import Cases, Matrix, sorted_cases
from treegen.learner.scan import Grower
from treegen.learner.sketch import Sketch, grafted
from treegen.threads import thread_pool

# About a tenth of a second, in entries moved. Tasks are cut by work done and not by
# time, so that the same ones arise on any machine and with any number of threads.
_QUOTA = 12_000_000

_Part = tuple[Sketch, list[tuple[int, Cases, int]]]


def all_cases(matrix: Matrix) -> Cases:
    return sorted_cases(matrix, np.arange(len(matrix)), matrix.labels, matrix.weights)


def grow(matrix: Matrix, cases: Cases, settings: Growth) -> Sketch:
    """The unpruned tree. It uses up the cases."""

    def grow_part(cases: Cases, depth: int) -> _Part:
        return Grower(matrix, cases, settings, depth).grow(_QUOTA)

    stock, waiting = grow_part(cases, 0)
    if not waiting:
        return stock
    parts = [(0, 0, stock)]
    size = cases.size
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
