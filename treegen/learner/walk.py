# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: cdivision=True, legacy_implicit_noexcept=True, infer_types=True
"""The kernel that sends cases down a grown tree: to their leaves, and to prune it.

Like scan.py, this is typed Python that Cython compiles, and that also runs as it is.
"""

from functools import partial

import cython
import numpy as np
from cython import bint, double, longlong
from cython import int as int32

from treegen.data.dataset import Codes, Doubles
from treegen.learner import sketch
from treegen.learner.matrix import Matrix
from treegen.learner.sketch import Sketch
from treegen.threads import in_parallel

if cython.compiled:
    from cython.cimports.libc.math import pow, sqrt
else:
    from math import pow, sqrt

COMPILED = cython.compiled

KIND = cython.declare(int32, sketch.KIND)
FEATURE = cython.declare(int32, sketch.FEATURE)
LOW = cython.declare(int32, sketch.LOW)
HIGH = cython.declare(int32, sketch.HIGH)
ELSE = cython.declare(int32, sketch.ELSE)
FIRST = cython.declare(int32, sketch.FIRST)
WIDTH = cython.declare(int32, sketch.WIDTH)
VALUE = cython.declare(int32, sketch.VALUE)
LABEL = cython.declare(int32, sketch.LABEL)
WEIGHT = cython.declare(int32, sketch.WEIGHT)
ERRORS = cython.declare(int32, sketch.ERRORS)
LEAF = cython.declare(int32, sketch.LEAF)
CUT = cython.declare(int32, sketch.CUT)
PRESENT = cython.declare(int32, sketch.PRESENT)
EACH = cython.declare(int32, sketch.EACH)
WORD = cython.declare(int32, sketch.WORD)

ROWS_A_TASK = cython.declare(int32, 50_000)
TIE = cython.declare(double, 1e-9)
# A simpler tree wins if its estimated errors are within this of the other's.
SLACK = cython.declare(double, 0.1)

# What a visit to a node is for: to estimate its errors as it is, to prune it, or to
# choose its else branch and record the weights at its leaves.
TRY = cython.declare(int32, 0)
PRUNE = cython.declare(int32, 1)
SETTLE = cython.declare(int32, 2)

# A visit's row of the stack. Its cases are from START to END, and those from UNKNOWN on
# lack the tested value. NEXT is the first case that no child has had yet, or one of the
# two stages below. The places from FREE on are free for its children.
NODE = cython.declare(int32, 0)
PURPOSE = cython.declare(int32, 1)
START = cython.declare(int32, 2)
END = cython.declare(int32, 3)
UNKNOWN = cython.declare(int32, 4)
NEXT = cython.declare(int32, 5)
FREE = cython.declare(int32, 6)
LARGEST = cython.declare(int32, 7)
ARRIVING = cython.declare(int32, -1)
TRIED_LARGEST = cython.declare(int32, -2)
# A visit's row of the estimates. BELOW is what the visits that it started have returned.
AS_LEAF = cython.declare(int32, 0)
AS_SUBTREE = cython.declare(int32, 1)
BELOW = cython.declare(int32, 2)
KNOWN_WEIGHT = cython.declare(int32, 3)
LARGEST_WEIGHT = cython.declare(int32, 4)

# Release 8 interpolates the normal deviate for a confidence between these points.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


@cython.final
@cython.cclass
class Pessimist:
    """C4.5's upper bound on the errors that a leaf will make. At confidence 1 it adds nothing."""

    confidence: double
    z = cython.declare(double, visibility="readonly")

    def __init__(self, confidence: float) -> None:
        self.confidence = confidence
        self.z = float(np.interp(confidence, _CONFIDENCES, _DEVIATES))

    @cython.ccall
    @cython.nogil
    def errors(self, cases: double, errors: double) -> double:
        if cases <= 0 or self.confidence == 1:
            return errors
        if errors < 1 - TIE:
            none = cases * (1 - pow(self.confidence, 1 / cases))
            return none + errors * (self.errors(cases, 1) - none) if errors > TIE else none
        if errors + 0.5 >= cases:
            return errors + 0.67 * (cases - errors)
        square = self.z * self.z
        root = sqrt((errors + 0.5) * (1 - (errors + 0.5) / cases) + square / 4)
        return cases * (errors + 0.5 + square / 2 + self.z * root) / (cases + square)


@cython.final
@cython.cclass
class Router:
    """Sends each row of a matrix down its one path."""

    slots: int32[::1]
    codes: int32[:, ::1]
    word_starts: longlong[::1]
    words: int32[::1]
    nodes: int32[:, ::1]
    named: int32[::1]

    def __init__(self, data: Matrix, tree: Sketch) -> None:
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

    def classes(self) -> Codes:
        """The class that each row is given."""
        return np.asarray(self.nodes)[self.leaves(), sketch.LABEL]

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

    @cython.cfunc
    @cython.nogil
    def leaf(self, node: int32, row: int32) -> int32:
        while self.nodes[node, KIND] != LEAF:
            node = self.child(node, row)
        return node

    @cython.cfunc
    @cython.inline
    @cython.nogil
    def child(self, node: int32, row: int32) -> int32:
        branch = self.branch(node, self.code(node, row))
        is_own: bint = 0 <= branch < self.nodes[node, WIDTH]
        return self.nodes[node, FIRST] + (branch if is_own else self.nodes[node, ELSE])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    def code(self, node: int32, row: int32) -> int32:
        """The row's value of what a node tests. For a word: 1 if it has it, and 2 if not."""
        if self.nodes[node, KIND] != WORD:
            return self.codes[self.slots[self.nodes[node, FEATURE]], row]
        for i in range(self.word_starts[row], self.word_starts[row + 1]):
            if self.words[i] == self.nodes[node, LOW]:
                return 1
        return 2

    @cython.cfunc
    @cython.inline
    @cython.nogil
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

    @cython.cfunc
    @cython.nogil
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


@cython.final
@cython.cclass
class Pruner:
    """Pessimistic pruning with subtree raising, on a stack of its own.

    With `shares_missing`, a case that lacks the tested value goes down every branch;
    without, it takes the else branch.
    """

    router: Router
    pessimist: Pessimist
    leaf_price: double
    estimate = cython.declare(double, visibility="readonly")  # of the tree last pruned
    shares_missing: bint
    labels: int32[::1]
    totals: double[::1]
    sums: double[:, ::1]
    node_count: int32

    rows: int32[::1]
    weights: double[::1]
    branches: int32[::1]
    spare_rows: int32[::1]
    spare_weights: double[::1]
    counts: int32[::1]  # by branch, and then by code for the values that have no child
    found: int32[::1]

    stack: int32[:, ::1]
    estimates: double[:, ::1]
    height: int32
    work: longlong
    tallies: double[:, ::1]  # leaf, class, weight
    tally_count: int32

    def __init__(self, data: Matrix, tree: Sketch, shares_missing: bool) -> None:
        self.router = Router(data, tree.copy())
        self.pessimist = Pessimist(1)
        self.leaf_price = 0
        self.shares_missing = shares_missing
        self.labels = memoryview(data.labels)
        self.totals = memoryview(np.zeros(data.class_count))
        self.sums = memoryview(tree.sums.copy())
        self.node_count = len(tree.nodes)
        self.rows = memoryview(np.arange(len(data), dtype=np.int32))
        self.weights = memoryview(data.weights.copy())
        self.branches = memoryview(np.empty(len(data), np.int32))
        self.spare_rows = memoryview(np.empty(len(data), np.int32))
        self.spare_weights = memoryview(np.empty(len(data)))
        most_codes = int(data.codes.max(initial=0)) + 3
        self.counts = memoryview(np.zeros(2 * most_codes, np.int32))
        self.found = memoryview(np.zeros(most_codes, np.int32))
        self.stack = memoryview(np.zeros((1, 8), np.int32))
        self.estimates = memoryview(np.zeros((1, 5)))
        self.tallies = memoryview(np.zeros((0, 3)))
        self.tally_count = 0

    def prune(self, confidence: float, leaf_price: float = 0) -> Sketch:
        self.leaf_price = leaf_price
        self.pessimist = Pessimist(confidence)
        return self._visit_root(PRUNE)

    def settle(self) -> tuple[Sketch, Doubles]:
        """The tree with its else branches chosen, and rows of leaf, class and weight."""
        return self._visit_root(SETTLE), np.array(self.tallies)[: self.tally_count]

    def _visit_root(self, purpose: int) -> Sketch:
        self.height = 0
        self.push(0, purpose, 0, self.labels.shape[0], self.labels.shape[0])
        while self.height:
            self._make_room()
            self.work = 0
            # Coming back to Python now and then lets Ctrl-C through.
            with cython.nogil:
                while self.height and self.work < 20_000_000 and self.has_room():
                    self.step()
        nodes, sums = np.array(self.router.nodes), np.array(self.sums)
        return Sketch(
            nodes[: self.node_count], sums[: self.node_count], np.array(self.router.named)
        )

    @cython.cfunc
    @cython.nogil
    def has_room(self) -> bint:
        top = self.height - 1
        size = self.stack[top, END] - self.stack[top, START]
        return (
            self.height < self.stack.shape[0]
            and self.stack[top, FREE] + size <= self.rows.shape[0]
            and self.node_count + self.found.shape[0] <= self.sums.shape[0]
            and self.tally_count + self.totals.shape[0] <= self.tallies.shape[0]
        )

    def _make_room(self) -> None:
        top = self.height - 1
        places = self.stack[top, FREE] + self.stack[top, END] - self.stack[top, START]
        self.rows = _at_least(self.rows, places)
        self.weights = _at_least(self.weights, places)
        self.branches = _at_least(self.branches, places)
        self.stack = _at_least(self.stack, self.height + 1)
        self.estimates = _at_least(self.estimates, self.height + 1)
        self.router.nodes = _at_least(self.router.nodes, self.node_count + self.found.shape[0])
        self.sums = _at_least(self.sums, self.node_count + self.found.shape[0])
        self.tallies = _at_least(self.tallies, self.tally_count + self.totals.shape[0])

    @cython.cfunc
    @cython.nogil
    def push(
        self, node: int32, purpose: int32, start: int32, end: int32, free: int32
    ) -> cython.void:
        top = self.height
        self.stack[top, NODE] = node
        self.stack[top, PURPOSE] = purpose
        self.stack[top, START] = start
        self.stack[top, END] = end
        self.stack[top, FREE] = free
        self.stack[top, NEXT] = ARRIVING
        self.height += 1

    @cython.cfunc
    @cython.nogil
    def pop(self, estimate: double) -> cython.void:
        self.height -= 1
        if self.height:
            self.estimates[self.height - 1, BELOW] += estimate
        else:
            self.estimate = estimate

    @cython.cfunc
    @cython.nogil
    def step(self) -> cython.void:
        top = self.height - 1
        stage, purpose = self.stack[top, NEXT], self.stack[top, PURPOSE]
        if stage == ARRIVING:
            self.arrive(top)
        elif stage == TRIED_LARGEST:
            self.judge(top)
        elif stage < self.stack[top, UNKNOWN]:
            self.visit_next_child(top)
        elif purpose == PRUNE:
            self.estimates[top, AS_SUBTREE] = self.estimates[top, BELOW]
            self.estimates[top, BELOW] = 0
            self.stack[top, NEXT] = TRIED_LARGEST
            start, end = self.stack[top, START], self.stack[top, END]
            self.push(self.stack[top, LARGEST], TRY, start, end, self.stack[top, FREE])
        else:
            if purpose == SETTLE and self.shares_missing:
                self.choose_else(top)
            self.pop(self.estimates[top, BELOW])

    @cython.cfunc
    @cython.nogil
    def arrive(self, top: int32) -> cython.void:
        """Start a visit. Node -1 is a leaf for a value that has no child yet."""
        node = self.stack[top, NODE]
        is_leaf: bint = node < 0 or self.router.nodes[node, KIND] == LEAF
        self.work += self.stack[top, END] - self.stack[top, START]
        if is_leaf or self.stack[top, PURPOSE] != TRY:
            self.estimate_as_leaf(top, is_leaf)
        if is_leaf:
            self.pop(self.estimates[top, AS_LEAF])
        else:
            self.sort_by_branch(top)
            self.estimates[top, BELOW] = 0
            self.estimates[top, LARGEST_WEIGHT] = 0
            self.stack[top, NEXT] = self.stack[top, START]

    @cython.cfunc
    @cython.nogil
    def estimate_as_leaf(self, top: int32, is_leaf: bint) -> cython.void:
        node, purpose = self.stack[top, NODE], self.stack[top, PURPOSE]
        weight: double = 0
        for place in range(self.stack[top, START], self.stack[top, END]):
            self.totals[self.labels[self.rows[place]]] += self.weights[place]
            weight += self.weights[place]
        best = self.router.nodes[node, LABEL] if node >= 0 else 0
        for label in range(self.totals.shape[0]):
            if self.totals[label] > self.totals[best] + TIE:
                best = label
        errors = max(weight - self.totals[best], 0)
        self.estimates[top, AS_LEAF] = self.pessimist.errors(weight, errors) + self.leaf_price
        if purpose != TRY:
            self.router.nodes[node, LABEL] = best
            self.sums[node, WEIGHT] = weight
            self.sums[node, ERRORS] = errors
        for label in range(self.totals.shape[0]):
            if purpose == SETTLE and is_leaf and self.totals[label]:
                self.tallies[self.tally_count, 0] = node
                self.tallies[self.tally_count, 1] = label
                self.tallies[self.tally_count, 2] = self.totals[label]
                self.tally_count += 1
            self.totals[label] = 0

    @cython.cfunc
    @cython.nogil
    def sort_by_branch(self, top: int32) -> cython.void:
        """Group a visit's cases by branch, in order, with the unknown ones last."""
        node, start, end = self.stack[top, NODE], self.stack[top, START], self.stack[top, END]
        width = self.router.nodes[node, WIDTH]
        branch: int32
        i: int32
        missing: int32 = -1 if self.shares_missing else self.router.nodes[node, ELSE]
        known: double = 0
        found: int32 = 0
        for branch in range(width):
            self.found[found] = branch
            found += 1
        # In a loop of their own, many of these scattered reads can be under way at once.
        for place in range(start, end):
            self.branches[place] = self.router.code(node, self.rows[place])
        for place in range(start, end):
            branch = self.router.branch(node, self.branches[place])
            branch = missing if branch < 0 else branch
            self.branches[place] = branch
            if branch >= width and not self.counts[branch + 1]:
                self.found[found] = branch
                found += 1
            self.counts[branch + 1] += 1
            known += self.weights[place] if branch >= 0 else 0
        if found > width and self.stack[top, PURPOSE] != TRY:
            self.add_children(node, found)
            self.sort_by_branch(top)
            return
        self.found[found] = -1
        filled: int32 = 0
        for i in range(found + 1):
            size = self.counts[self.found[i] + 1]
            self.counts[self.found[i] + 1] = filled
            filled += size
        self.stack[top, UNKNOWN] = start + self.counts[0]
        self.estimates[top, KNOWN_WEIGHT] = known
        for place in range(start, end):
            i = self.counts[self.branches[place] + 1]
            self.counts[self.branches[place] + 1] += 1
            self.spare_rows[i] = self.rows[place]
            self.spare_weights[i] = self.weights[place]
        filled = 0
        for i in range(found + 1):
            branch = self.found[i]
            for spare in range(filled, self.counts[branch + 1]):
                self.rows[start + spare] = self.spare_rows[spare]
                self.weights[start + spare] = self.spare_weights[spare]
                self.branches[start + spare] = branch
            filled = self.counts[branch + 1]
            self.counts[branch + 1] = 0

    @cython.cfunc
    @cython.nogil
    def add_children(self, node: int32, found: int32) -> cython.void:
        """Give a leaf to each value that raising has brought to a test of each value."""
        first, width = self.router.nodes[node, FIRST], self.router.nodes[node, WIDTH]
        else_code = self.router.nodes[first + self.router.nodes[node, ELSE], VALUE]
        self.counts[0] = 0
        for i in range(found):
            self.counts[self.found[i] + 1] = 0
            code = self.router.nodes[first + i, VALUE] if i < width else self.found[i] - width
            child = self.node_count + i
            while child > self.node_count and self.router.nodes[child - 1, VALUE] > code:
                self.copy_node(child - 1, child)
                child -= 1
            self.copy_node(first + i if i < width else node, child)
            if i >= width:
                self.router.nodes[child, KIND] = LEAF
            self.router.nodes[child, VALUE] = code
        self.router.nodes[node, FIRST] = self.node_count
        self.router.nodes[node, WIDTH] = found
        self.router.nodes[node, ELSE] = self.router.branch_with_value(node, else_code)
        self.node_count += found

    @cython.cfunc
    @cython.nogil
    def copy_node(self, source: int32, target: int32) -> cython.void:
        for field in range(self.router.nodes.shape[1]):
            self.router.nodes[target, field] = self.router.nodes[source, field]

    @cython.cfunc
    @cython.nogil
    def visit_next_child(self, top: int32) -> cython.void:
        node, start = self.stack[top, NODE], self.stack[top, NEXT]
        unknown, free = self.stack[top, UNKNOWN], self.stack[top, FREE]
        branch = self.branches[start]
        end = start
        weight: double = 0
        while end < unknown and self.branches[end] == branch:
            weight += self.weights[end]
            end += 1
        self.stack[top, NEXT] = end
        has_child: bint = branch < self.router.nodes[node, WIDTH]
        child = self.router.nodes[node, FIRST] + branch if has_child else -1
        if weight >= self.estimates[top, LARGEST_WEIGHT] - TIE:
            self.estimates[top, LARGEST_WEIGHT] = weight
            self.stack[top, LARGEST] = child
        if unknown < self.stack[top, END]:
            share = weight / self.estimates[top, KNOWN_WEIGHT]
            filled = self.copy_cases(start, end, 1, free)
            start, end = free, self.copy_cases(unknown, self.stack[top, END], share, filled)
            free = end
        self.push(child, self.stack[top, PURPOSE], start, end, free)

    @cython.cfunc
    @cython.nogil
    def copy_cases(self, start: int32, end: int32, share: double, target: int32) -> int32:
        for place in range(start, end):
            self.rows[target] = self.rows[place]
            self.weights[target] = self.weights[place] * share
            target += 1
        return target

    @cython.cfunc
    @cython.nogil
    def judge(self, top: int32) -> cython.void:
        """Keep the subtree, make it a leaf, or raise its largest branch and prune again."""
        node = self.stack[top, NODE]
        as_leaf, as_subtree = self.estimates[top, AS_LEAF], self.estimates[top, AS_SUBTREE]
        as_branch = self.estimates[top, BELOW]
        if as_leaf <= min(as_subtree, as_branch) + SLACK:
            self.router.nodes[node, KIND] = LEAF
            self.pop(as_leaf)
        elif as_branch <= as_subtree + SLACK:
            value = self.router.nodes[node, VALUE]
            self.copy_node(self.stack[top, LARGEST], node)
            self.router.nodes[node, VALUE] = value
            self.stack[top, NEXT] = ARRIVING
        else:
            self.pop(as_subtree)

    @cython.cfunc
    @cython.nogil
    def choose_else(self, top: int32) -> cython.void:
        """The branch that is right on most of the cases that lack the value.

        On a tie it is the largest, and of those the last.
        """
        node = self.stack[top, NODE]
        if self.router.nodes[node, KIND] == WORD:
            return
        first = self.router.nodes[node, FIRST]
        best = first
        most_right: double = -1
        for child in range(first, first + self.router.nodes[node, WIDTH]):
            right: double = 0
            for place in range(self.stack[top, UNKNOWN], self.stack[top, END]):
                leaf = self.router.leaf(child, self.rows[place])
                if self.router.nodes[leaf, LABEL] == self.labels[self.rows[place]]:
                    right += self.weights[place]
            is_larger: bint = self.sums[child, WEIGHT] >= self.sums[best, WEIGHT] - TIE
            if right > most_right + TIE or (right >= most_right - TIE and is_larger):
                best, most_right = child, right
        self.router.nodes[node, ELSE] = best - first


def _at_least(view: object, rows: int) -> memoryview:
    """The same rows, followed by spare ones if there are fewer than asked for."""
    array = np.asarray(view)
    if len(array) >= rows:
        return memoryview(array)
    larger = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return memoryview(larger)
