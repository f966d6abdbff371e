"""The cases, sorted by each feature once for a whole tree: splitting a node keeps the order.

place     an index into the arrays of `SortedCases`; a node owns the places from start to end
position  a place, counted from its node's start
entry     `code << 32 | position`; each feature's entries ascend within each node
"""

from dataclasses import dataclass

import cython
import numpy as np
from numpy.typing import NDArray

from treegen.data.dataset import Codes, Doubles
from treegen.learner.kernel.constants import TEXT
from treegen.learner.kernel.histogram import Bins
from treegen.learner.kernel.matrix import Matrix, ints
from treegen.threads import in_runs


@dataclass(frozen=True, eq=False)
class SortedCases:
    """The cases at one node, which the builder reorders in place.

    The first `size` places are used. `entries` holds a list for each slot, `stride` apart,
    unless the cases have `bins` instead.
    """

    size: int
    rows: Codes
    weights: Doubles
    entries: NDArray[np.int64]
    stride: int
    bins: Bins | None = None

    def part(self, start: int, end: int) -> "SortedCases":
        """A view of a node's own places."""
        rows, weights = self.rows[start:end], self.weights[start:end]
        return SortedCases(end - start, rows, weights, self.entries[start:], self.stride, self.bins)

    def with_room(self, capacity: int, slot_count: int) -> "SortedCases":
        """A copy that has places to spare."""
        used = len(self.rows)
        entries = np.empty((slot_count, capacity), np.int64)
        for slot in range(slot_count):
            entries[slot, :used] = self.entries[slot * self.stride :][:used]
        rows, weights = np.resize(self.rows, capacity), np.resize(self.weights, capacity)
        return SortedCases(self.size, rows, weights, entries.ravel(), capacity)


def sorted_cases(matrix: Matrix, bins: Bins | None) -> SortedCases:
    """The rows that have any weight."""
    rows = np.flatnonzero(matrix.weights).astype(np.int32)
    entries = np.empty((0 if bins else len(matrix.codes), len(rows)), np.int64)
    tops = matrix.value_counts[matrix.kinds != TEXT].tolist()

    def sort(slot: int) -> None:
        counting_sort(matrix.codes[slot].data, rows.data, ints(tops[slot] + 2), entries[slot].data)

    in_runs(sort, *entries.shape)
    return SortedCases(len(rows), rows, matrix.weights[rows], entries.ravel(), len(rows), bins)


def counting_sort(codes, rows, starts, entries) -> None:
    code: cython.longlong
    with cython.nogil:
        for position in range(rows.shape[0]):
            starts[codes[rows[position]] + 1] += 1
        for code in range(starts.shape[0] - 1):
            starts[code + 1] += starts[code]
        for position in range(rows.shape[0]):
            code = codes[rows[position]]
            entries[starts[code]] = code << 32 | position
            starts[code] += 1
