"""Growing a whole tree, as short tasks that threads share."""

from concurrent.futures import FIRST_COMPLETED, Future, wait

from treegen import progress
from treegen.learner.kernel.array_tree import ArrayTree, grafted
from treegen.learner.kernel.builder import Builder
from treegen.learner.kernel.constants import KIND, LEAF, WEIGHT
from treegen.learner.kernel.histogram import bins_of
from treegen.learner.kernel.matrix import Matrix
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.sorting import SortedCases, sorted_cases
from treegen.threads import thread_count, thread_pool

# About a twentieth of a second, in entries moved. Tasks are cut by work done and not by
# time, so that the same ones arise on any machine and with any number of threads.
_QUOTA = 4_000_000

_Part = tuple[ArrayTree, list[tuple[int, SortedCases, int]]]


def grow(matrix: Matrix, parameters: Parameters) -> ArrayTree:
    """The unpruned tree."""

    def grow_part(cases: SortedCases, depth: int, quota: int) -> _Part:
        return Builder(matrix, cases, parameters, depth).grow(quota)

    # The classic algorithms, which give each value a branch, try every cut.
    cases = sorted_cases(matrix, bins_of(matrix) if parameters.value_sets else None)
    # Ctrl-C reaches this thread alone, so it leaves a large root to the others.
    top, waiting = grow_part(cases, 0, _QUOTA if matrix.codes.size < _QUOTA else 0)
    if not waiting:
        return top
    parts = [(0, 0, top)]
    # Last in, first out: where cases go down every branch, a whole level would fill memory.
    stack = [(0, *node) for node in waiting]
    running: dict[Future[_Part], tuple[int, int]] = {}
    done_weight, weight = _finished_weight(top), matrix.weights.sum()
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


def _finished_weight(part: ArrayTree) -> float:
    """Nodes that still wait are leaves with no weight."""
    return float(part.sums[part.nodes[:, KIND] == LEAF, WEIGHT].sum())
