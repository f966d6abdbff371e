"""Which branch of an array tree a case takes, for growing, pruning and finding leaves."""

from functools import partial

import cython
import numpy as np
from cython import bint, longlong
from cython import int as int32

from treegen.data.dataset import Codes
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import *
from treegen.learner.kernel.matrix import Matrix
from treegen.threads import in_parallel

ROWS_A_TASK = 50_000


class Router:
    def __init__(self, data: Matrix, tree: ArrayTree) -> None:
        self.slots = memoryview(data.slots)
        self.codes = memoryview(data.codes)
        self.word_starts = memoryview(data.word_starts)
        self.words = memoryview(data.words)
        self.nodes = memoryview(tree.nodes)
        self.named = memoryview(tree.named)

    def leaves(self) -> Codes:
        """The leaf that each row reaches."""
        found = np.empty(self.codes.shape[1], np.int32)
        in_parallel(partial(self._find_leaves, found.data), range(0, len(found), ROWS_A_TASK))
        return found

    def _find_leaves(self, found: int32[::1], start: int32) -> None:
        with cython.nogil:
            for row in range(start, min(start + ROWS_A_TASK, found.shape[0])):
                found[row] = self.leaf(0, row)

    def leaves_under(self, node: int32, rows: longlong[::1]) -> Codes:
        """The leaf that each of these rows would reach from a node."""
        found = np.empty(rows.shape[0], np.int32)
        leaves: int32[::1] = memoryview(found)
        with cython.nogil:
            for i in range(rows.shape[0]):
                leaves[i] = self.leaf(node, rows[i])
        return found

    def classes(self) -> Codes:
        """The class that each row is given."""
        return np.asarray(self.nodes)[self.leaves(), LABEL]

    def gaps(self) -> Codes:
        """For each CUT, the greatest code that the rows send low and the least sent high."""
        found = np.array(in_parallel(self._find_gaps, range(0, self.codes.shape[1], ROWS_A_TASK)))
        return np.column_stack((found[..., 0].max(axis=0), found[..., 1].min(axis=0)))

    def _find_gaps(self, start: int32) -> Codes:
        found = np.tile(np.array([0, 2**31 - 1], np.int32), (self.nodes.shape[0], 1))
        gaps: int32[:, ::1] = memoryview(found)
        node: int32
        with cython.nogil:
            for row in range(start, min(start + ROWS_A_TASK, self.codes.shape[1])):
                node = 0
                while self.nodes[node, KIND] != LEAF:
                    if self.nodes[node, KIND] == CUT:
                        code = self.code(node, row)
                        is_low: bint = code <= self.nodes[node, LOW]
                        gaps[node, 0] = max(gaps[node, 0], code if is_low else 0)
                        gaps[node, 1] = min(gaps[node, 1], gaps[node, 1] if is_low else code)
                    node = self.child(node, row)
        return found

    def find_branches(
        self, node: int32, rows: int32[::1], start: int32, end: int32, branches: int32[::1]
    ) -> None:
        kind, low = self.nodes[node, KIND], self.nodes[node, LOW]
        if kind == WORD:
            for place in range(start, end):
                branches[place] = self.code(node, rows[place])
        else:
            # In a loop of their own, many of these scattered reads can be under way at once.
            codes, slot = self.codes, self.slots[self.nodes[node, FEATURE]]
            for place in range(start, end):
                branches[place] = codes[slot, rows[place]]
        for place in range(start, end):
            code = branches[place]
            branches[place] = (code > low) - (code == 0) if kind == CUT else self.branch(node, code)

    def leaf(self, node: int32, row: int32) -> int32:
        while self.nodes[node, KIND] != LEAF:
            node = self.child(node, row)
        return node

    def child(self, node: int32, row: int32) -> int32:
        branch = self.branch(node, self.code(node, row))
        is_own: bint = 0 <= branch < self.nodes[node, WIDTH]
        return self.nodes[node, FIRST] + (branch if is_own else self.nodes[node, FALLBACK])

    def code(self, node: int32, row: int32) -> int32:
        """The row's value of what a node tests. For a word: 1 if it has it, and 2 if not."""
        if self.nodes[node, KIND] != WORD:
            return self.codes[self.slots[self.nodes[node, FEATURE]], row]
        for i in range(self.word_starts[row], self.word_starts[row + 1]):
            if self.words[i] == self.nodes[node, LOW]:
                return 1
        return 2

    def branch(self, node: int32, code: int32) -> int32:
        """A code's branch: -1 for a missing value, and WIDTH + code if it has no child."""
        kind, low = self.nodes[node, KIND], self.nodes[node, LOW]
        if code == 0:
            return -1
        if kind == CUT:
            return code > low
        if kind == WORD:
            return code - 1
        if kind == PRESENT:
            return 0
        if kind == EACH:
            return self.branch_with_value(node, code)
        for place in range(low, self.nodes[node, HIGH]):
            if self.named[place] == code:
                return 0
        return 1

    def branch_with_value(self, node: int32, code: int32) -> int32:
        first, width = self.nodes[node, FIRST], self.nodes[node, WIDTH]
        if code <= width and self.nodes[first + code - 1, VALUE] == code:
            return code - 1
        low: int32 = 0
        span = width
        while span > 1:
            half = span >> 1
            low += half if self.nodes[first + low + half, VALUE] <= code else 0
            span -= half
        return low if self.nodes[first + low, VALUE] == code else width + code
