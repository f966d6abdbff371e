"""The builder: it takes the splitter's test for a node, divides the cases, and goes on.

Nodes wait on a stack whose order is that of their places. The top node is split, and its
children take over its places, and more where a case goes down every branch.
"""

import cython
import numpy as np
from cython import bint, double, longlong
from cython import int as int32

from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import *
from treegen.learner.kernel.matrix import Matrix, doubles, ints
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.router import Router
from treegen.learner.kernel.sorting import SortedCases
from treegen.learner.kernel.splitter import Splitter


class Builder:
    """Grows a tree from one node's cases, for as long as its quota of work lasts."""

    def __init__(self, data: Matrix, cases: SortedCases, parameters: Parameters, depth: int):
        self.data = data
        self.splitter = Splitter(data, parameters)
        self.slot_count = 0 if cases.bins else len(data.codes)
        self.max_depth = parameters.max_depth
        self.min_loss = parameters.min_loss
        self.nodes, self.sums, self.named = ints(1, FIELDS), doubles(1, SUMS), ints(MOST_NAMED)
        self.node_count, self.named_count = 1, 0
        self.router = Router(data, ArrayTree(self.nodes, self.sums, self.named))
        self.stack = memoryview(np.array([[0, 0, cases.size, depth]], np.int32))
        self.height = 1
        self.counted_node, self.counted_weight = -1, 0
        self.work = 0
        self._use(cases)

    def grow(self, quota: longlong) -> tuple[ArrayTree, list[tuple[int, SortedCases, int]]]:
        """The tree so far, and each node that still waits, with its cases and its depth."""
        is_short: bint
        while self.height and self.work < quota:
            with cython.nogil:
                is_short = self.advance(quota)
            if is_short:
                self._make_room()
        waiting = np.array(self.stack)[: self.height].tolist()
        nodes, sums, named = np.array(self.nodes), np.array(self.sums), np.array(self.named)
        tree = ArrayTree(
            nodes[: self.node_count], sums[: self.node_count], named[: self.named_count]
        )
        return tree, [(row, self.cases.part(a, b), depth) for row, a, b, depth in waiting]

    def _use(self, cases: SortedCases) -> None:
        self.cases = cases
        self.splitter.use(self.data, cases)
        self.rows, self.weights = memoryview(cases.rows), memoryview(cases.weights)
        room = len(cases.rows) + 2
        self.moves = ints(room, 2)
        self.halves = memoryview(np.empty(room, np.int32))
        self.sorted_moves = memoryview(np.empty(room, np.int32))
        branches = min(room, self.splitter.most_runs)
        by_branch = map(memoryview, np.zeros((4, branches), np.int32))
        self.branch_codes, self.branch_sizes, self.branch_starts, self.cursors = by_branch
        self.branch_weights = doubles(branches)
        self.spare_entries = memoryview(np.empty(room, np.int64))
        self.spare_weights = memoryview(np.empty(room))

    def _make_room(self) -> None:
        rows = 2 * (self.node_count + self.width) + 64
        if self.node_count + self.width > self.nodes.shape[0]:
            self.nodes = memoryview(np.resize(self.nodes, (rows, FIELDS)))
            self.sums = memoryview(np.resize(self.sums, (rows, SUMS)))
            self.stack = memoryview(np.resize(self.stack, (rows, 4)))
            self.named = memoryview(np.resize(self.named, (rows // 2 + 1) * MOST_NAMED))
            self.router.nodes, self.router.named = self.nodes, self.named
        places = self.places_needed()
        if places > self.rows.shape[0]:
            self._use(self.cases.with_room(places + places // 4, self.slot_count))

    def places_needed(self) -> longlong:
        shared: longlong = self.shared_count
        return self.stack[self.height - 1, 2] + (self.width - 1) * shared

    def advance(self, quota: longlong) -> bint:
        """Returns whether it stopped for lack of room; the top node then keeps its test."""
        while self.height and self.work < quota:
            top = self.height - 1
            node, start, end = self.stack[top, 0], self.stack[top, 1], self.stack[top, 2]
            if self.nodes[node, KIND] == LEAF and not self.choose(node, start, end):
                self.height -= 1
                continue
            self.assign_branches(node, start, end - start)
            if self.node_count + self.width > self.nodes.shape[0]:
                return True
            if self.places_needed() > self.rows.shape[0]:
                return True
            self.divide(node, start, end - start)
        return False

    def choose(self, node: int32, start: int32, end: int32) -> bint:
        """Give the top node its statistics and, unless it is to be a leaf, its test."""
        self.splitter.enter(start, end)
        weight = self.splitter.weight
        label = self.splitter.criterion.majority(self.splitter.criterion.classes[0])
        loss = self.splitter.criterion.loss(weight, label)
        self.nodes[node, LABEL] = label
        self.sums[node, WEIGHT], self.sums[node, LOSS] = weight, loss
        self.sums[node, MEAN] = self.splitter.criterion.mean
        if loss <= self.min_loss + TIE or weight < 2 * self.splitter.min_cases:
            return False
        if self.stack[self.height - 1, 3] >= self.max_depth:
            return False
        if node != self.counted_node and self.splitter.word_feature.shape[0]:
            self.splitter.word_counts.clear()
            for place in range(start, end):
                self.splitter.word_counts.add(self.rows[place], self.weights[place], 1)
        # Subtraction keeps the rounding of the weight that was counted, so that must not dwarf this.
        if self.splitter.is_binned and (
            node != self.counted_node or weight < 1e-5 * self.counted_weight
        ):
            self.splitter.histogram.load(node, self.rows, self.weights, start, end)
            self.counted_weight = weight
        feature = self.splitter.best_feature()
        if feature < 0:
            return False
        for field in range(self.splitter.tests.shape[1]):
            self.nodes[node, field] = self.splitter.tests[feature, field]
        self.nodes[node, FEATURE] = feature
        if self.nodes[node, KIND] == SUBSET:
            self.nodes[node, LOW] = self.named_count
            for i in range(self.nodes[node, HIGH]):
                self.named[self.named_count] = self.splitter.test_named[feature, i]
                self.named_count += 1
            self.nodes[node, HIGH] = self.named_count
        return True

    def assign_branches(self, node: int32, start: int32, size: int32) -> None:
        kind, feature = self.nodes[node, KIND], self.nodes[node, FEATURE]
        self.width = 0 if kind == EACH else 2
        self.shared_count = 0
        if kind == WORD or self.splitter.is_binned:
            self.router.find_branches(node, self.rows[start:], 0, size, self.halves)
            for i in range(size):
                self.moves[i, 0] = (
                    self.nodes[node, FALLBACK] if self.halves[i] < 0 else self.halves[i]
                )
            return
        base = self.splitter.slots[feature] * self.splitter.stride + start
        code: longlong = -1
        branch: int32 = 0
        for i in range(size):
            entry = self.splitter.entries[base + i]
            if entry >> 32 != code:
                code = entry >> 32
                branch = self.branch_for(node, code)
            self.moves[entry & POSITION, 0] = branch
            self.shared_count += branch < 0

    def branch_for(self, node: int32, code: int32) -> int32:
        """The branch for the next of the node's codes, which come in order."""
        if code == 0:
            return -1 if self.splitter.missing == EVERY_BRANCH else self.nodes[node, FALLBACK]
        if self.nodes[node, KIND] != EACH:
            return self.router.branch(node, code)
        self.branch_codes[self.width] = code
        self.width += 1
        return self.width - 1

    def divide(self, node: int32, start: int32, size: int32) -> None:
        """Replace the top node on the stack with its children, the largest on top."""
        largest = self.number_cases(start, size)
        self.height -= 1
        depth = self.stack[self.height, 3] + 1
        self.nodes[node, FIRST] = self.node_count
        self.nodes[node, WIDTH] = self.width
        total: int32 = 0
        for i in range(self.width):
            branch = (largest + 1 + i) % self.width
            child = self.node_count + branch
            self.nodes[child, KIND] = LEAF
            self.sums[child, WEIGHT] = 0
            self.nodes[child, VALUE] = self.branch_codes[branch]
            self.branch_starts[branch] = total
            self.stack[self.height, 0] = child
            self.stack[self.height, 1] = start + total
            total += self.branch_sizes[branch]
            self.stack[self.height, 2] = start + total
            self.stack[self.height, 3] = depth
            self.height += 1
        self.move_cases(start, size, total)
        # The largest child is scanned next, and gets its counts by subtraction. Its places are last.
        self.counted_node = -1 if self.shared_count else self.node_count + largest
        end = start if self.shared_count else start + self.branch_starts[largest]
        for place in range(start, end if self.splitter.word_feature.shape[0] else start):
            self.splitter.word_counts.add(self.rows[place], self.weights[place], -1)
        if self.splitter.is_binned:
            smaller = self.node_count + 1 - largest
            self.splitter.histogram.take_away(smaller, self.rows, self.weights, start, end)
        # A position has 29 bits in `halves`.
        elif self.width == 2 and total < 1 << 29:
            self.halve_entries(start, size, total, largest)
        else:
            for slot in range(self.slot_count):
                self.move_entries(slot * self.splitter.stride + start, size, total)
        self.node_count += self.width
        self.work += cython.cast(longlong, total) * (self.slot_count + 1)

    def number_cases(self, start: int32, size: int32) -> int32:
        """Give each case its position in its child, and return the largest branch.

        The cases that go down every branch come first, so each has one position in all.
        """
        for branch in range(self.width):
            self.branch_sizes[branch] = self.shared_count
            self.branch_weights[branch] = 0
        shared: int32 = 0
        for i in range(size):
            branch = self.moves[i, 0]
            if branch < 0:
                self.moves[i, 1] = shared
                shared += 1
            else:
                self.moves[i, 1] = self.branch_sizes[branch]
                self.branch_sizes[branch] += 1
                self.branch_weights[branch] += self.weights[start + i]
        largest: int32 = 0
        for branch in range(self.width):
            if self.branch_sizes[branch] > self.branch_sizes[largest]:
                largest = branch
        return largest

    def move_cases(self, start: int32, size: int32, total: int32) -> None:
        known: double = 0
        for branch in range(self.width):
            known += self.branch_weights[branch]
        for i in range(size):
            own = self.moves[i, 0]
            for branch in range(max(own, 0), own + 1 if own >= 0 else self.width):
                share: double = 1 if own >= 0 else self.branch_weights[branch] / known
                place = self.branch_starts[branch] + self.moves[i, 1]
                self.spare_entries[place] = self.rows[start + i]
                self.spare_weights[place] = self.weights[start + i] * share
        for i in range(total):
            self.rows[start + i] = self.spare_entries[i]
            self.weights[start + i] = self.spare_weights[i]

    def halve_entries(self, start: int32, size: int32, total: int32, larger: int32) -> None:
        """What `move_entries` does for two branches, in half the time, for every slot.

        The larger child's places are the last, so from the end its entries can move in
        place. Each entry is written to both sides and kept by one, which needs no jump.
        """
        entries, spare = self.splitter.entries, self.spare_entries
        halves, sorted_moves = self.halves, self.sorted_moves
        i: longlong
        for i in range(size):
            branch = self.moves[i, 0]
            halves[i] = self.moves[i, 1] << 2 | (branch != larger) << 1 | (branch != 1 - larger)
        smaller_size: longlong = self.branch_sizes[1 - larger]
        for slot in range(self.slot_count):
            base = slot * self.splitter.stride + start
            for i in range(size):
                sorted_moves[i] = halves[entries[base + i] & POSITION]
            in_larger, in_spare = base + total - 1, smaller_size
            for i in range(size - 1, -1, -1):
                move = sorted_moves[i]
                entry = entries[base + i] >> 32 << 32 | move >> 2
                entries[in_larger] = entry
                spare[in_spare] = entry
                in_larger -= move & 1
                in_spare -= move >> 1 & 1
            for i in range(smaller_size):
                entries[base + i] = spare[i + 1]

    def move_entries(self, base: longlong, size: int32, total: int32) -> None:
        entry: longlong
        for branch in range(self.width):
            self.cursors[branch] = self.branch_starts[branch]
        for i in range(size):
            entry = self.splitter.entries[base + i]
            position = entry & POSITION
            self.splitter.entries[base + i] = entry + self.moves[position, 1] - position
            self.sorted_moves[i] = self.moves[position, 0]
        for i in range(size):
            entry, own = self.splitter.entries[base + i], self.sorted_moves[i]
            for branch in range(max(own, 0), own + 1 if own >= 0 else self.width):
                self.spare_entries[self.cursors[branch]] = entry
                self.cursors[branch] += 1
        for i in range(total):
            self.splitter.entries[base + i] = self.spare_entries[i]
