"""A node's cases, counted by bins of each feature, which spares a large table its sorting.

A bin is one value of a category, or a run of a number's codes. A feature's first bin has its missing
values. The counts of a node's larger child are its own, less those of the smaller.
"""

from typing import NamedTuple

import cython
import numpy as np
from cython import bint, double, longlong, ushort
from cython import int as int32

from treegen.data.dataset import Codes
from treegen.learner.kernel.constants import *
from treegen.learner.kernel.matrix import Matrix, doubles, ints
from treegen.threads import in_parallel

MOST_BINS = 255
# Each node scans all the counts, which pays only where the cases have this many times the cells.
CELLS_A_COUNT = 64
# A number's bins are set by about so many cases, and a thread fills in so many at a time.
SAMPLED_ROWS = 100_000
# The counts of so many waiting nodes are kept, and so many rows are fetched together.
KEPT, BLOCK = 64, 256


class Bins(NamedTuple):
    """
    by_row  each row's bin in each feature
    firsts  each feature's first bin, and then the end of the last
    tops    each bin's greatest code
    """

    by_row: np.ndarray
    firsts: Codes
    tops: Codes


def bins_of(matrix: Matrix) -> Bins | None:
    """None where sorted cases are quicker, or there are words."""
    is_coarse = (matrix.kinds == NUMBER) & (matrix.value_counts > MOST_BINS)
    most = int(np.where(is_coarse, MOST_BINS, matrix.value_counts).sum()) + len(is_coarse)
    is_worth = matrix.codes.size >= CELLS_A_COUNT * most * matrix.class_count
    if TEXT in matrix.kinds or not is_worth or most >= 2**16:
        return None
    tops = [
        _quantiles(matrix, feature) if is_coarse[feature] else np.arange(count + 1)
        for feature, count in enumerate(matrix.value_counts.tolist())
    ]
    firsts = np.cumsum([0, *map(len, tops)], dtype=np.int32)
    widths = np.concatenate([np.diff(each, prepend=-1) for each in tops])
    by_code = np.repeat(np.arange(len(widths), dtype=np.uint16), widths).data
    starts = np.append(0, (matrix.value_counts + 1).cumsum(dtype=np.int64)).data
    by_row = np.empty((len(matrix), len(tops)), np.uint16)
    in_parallel(
        lambda first: look_up(matrix.codes.data, starts, by_code, by_row.data, first),
        range(0, len(matrix), SAMPLED_ROWS),
    )
    return Bins(by_row, firsts, np.concatenate(tops).astype(np.int32))


def _quantiles(matrix: Matrix, feature: int) -> np.ndarray:
    """The codes that end bins of about equal weight."""
    step, last = 1 + len(matrix) // SAMPLED_ROWS, matrix.value_counts[feature]
    weights = np.bincount(matrix.codes[feature, ::step], matrix.weights[::step], last + 1)
    running = weights[1:].cumsum()
    ends = 1 + running.searchsorted(running[len(running) - 1] * np.arange(1, MOST_BINS) / MOST_BINS)
    return np.union1d(ends, [0, last])


def look_up(
    codes: int32[:, ::1],
    starts: longlong[::1],
    by_code: ushort[::1],
    by_row: ushort[:, ::1],
    first: int32,
) -> None:
    end: int32 = min(first + SAMPLED_ROWS, by_row.shape[0])
    with cython.nogil:
        for row in range(first, end):
            for feature in range(by_row.shape[1]):
                by_row[row, feature] = by_code[starts[feature] + codes[feature, row]]


class Histogram:
    """`counts` has each bin's weight of each class, or its weight and its weighted target.

    After the last feature's bins come those of `zoom`.
    """

    def __init__(self, data: Matrix, bins: Bins) -> None:
        self.by_row, self.firsts = memoryview(bins.by_row), memoryview(bins.firsts)
        self.codes, self.labels = memoryview(data.codes), memoryview(data.labels)
        self.targets = memoryview(data.targets)
        self.spare = len(bins.tops)
        room = self.spare + 2 * np.diff(bins.tops).max(initial=1) + 3
        self.tops = memoryview(np.pad(bins.tops, (0, room - self.spare)))
        self.counts = doubles(room, data.class_count)
        self.kept, self.owners = doubles(KEPT, self.spare, data.class_count), ints(KEPT)
        self.touched, self.block = 0, doubles(BLOCK)

    def load(
        self, node: int32, rows: int32[::1], weights: double[::1], start: int32, end: int32
    ) -> None:
        """Turn to a node that is not the larger child of the last."""
        own: int32 = node // 2 % KEPT
        if not node or self.owners[own] != node:
            self.keep(node, rows, weights, start, end)
        for place in range(self.spare):
            for column in range(self.counts.shape[1]):
                self.counts[place, column] = self.kept[own, place, column]

    def take_away(
        self, node: int32, rows: int32[::1], weights: double[::1], start: int32, end: int32
    ) -> None:
        """Turn to the larger child of the last node, given the smaller."""
        own: int32 = node // 2 % KEPT
        self.keep(node, rows, weights, start, end)
        for place in range(self.spare):
            for column in range(self.counts.shape[1]):
                self.counts[place, column] -= self.kept[own, place, column]

    def keep(
        self, node: int32, rows: int32[::1], weights: double[::1], start: int32, end: int32
    ) -> None:
        """Count a node's cases, for as long as no later node needs the room."""
        own: int32 = node // 2 % KEPT
        counts, by_row, block = self.kept, self.by_row, self.block
        self.owners[own] = node
        for place in range(self.spare):
            for column in range(counts.shape[2]):
                counts[own, place, column] = 0
        features: int32 = by_row.shape[1]
        has_targets: bint = self.targets.shape[0] > 0
        first: int32 = start
        while first < end:
            size: int32 = min(BLOCK, end - first)
            # In a loop of their own, the cache misses of many rows overlap.
            for i in range(size):
                row = rows[first + i]
                block[i] = self.targets[row] if has_targets else self.labels[row]
                self.touched += by_row[row, 0] + by_row[row, features - 1]
            for i in range(size):
                row, weight = rows[first + i], weights[first + i]
                if has_targets:
                    ones = weight * block[i]
                    for feature in range(features):
                        cell: longlong = by_row[row, feature]
                        counts[own, cell, 0] += weight
                        counts[own, cell, 1] += ones
                else:
                    label: longlong = cython.cast(longlong, block[i])
                    for feature in range(features):
                        counts[own, by_row[row, feature], label] += weight
            first += size

    def zoom(
        self,
        rows: int32[::1],
        weights: double[::1],
        start: int32,
        end: int32,
        feature: int32,
        low: int32,
        high: int32,
    ) -> int32:
        """Count each code of two bins that no case lies between, and lump the others.

        Returns the end of these counts, which is their start if the bins have one code each.
        """
        below, low_top = self.tops[low - 1], self.tops[low]
        skipped = max(self.tops[high - 1] - low_top, 0)
        above: int32 = self.tops[high] - skipped - below + 2
        if above <= 3 + (high > low):
            return self.spare
        code: int32
        step: int32
        for step in range(above + 1):
            for column in range(self.counts.shape[1]):
                self.counts[self.spare + step, column] = 0
        self.tops[self.spare] = 0
        for step in range(above):
            code = below + step
            self.tops[self.spare + 1 + step] = code + skipped * (code > low_top)
        for place in range(start, end):
            row, weight = rows[place], weights[place]
            code = self.codes[feature, row]
            step = min(max(code - skipped * (code > low_top) - below + 1, 1), above) * (code > 0)
            if self.targets.shape[0]:
                self.counts[self.spare + step, 0] += weight
                self.counts[self.spare + step, 1] += weight * self.targets[row]
            else:
                self.counts[self.spare + step, self.labels[row]] += weight
        return self.spare + above + 1
