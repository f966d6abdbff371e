"""Pessimistic pruning with subtree raising, and recounting a tree: both resend the cases."""

import cython
import numpy as np
from cython import bint, double
from cython import int as int32

from treegen.data.dataset import Doubles
from treegen.learner.kernel.array_tree import ArrayTree
from treegen.learner.kernel.constants import *
from treegen.learner.kernel.criterion import Criterion
from treegen.learner.kernel.matrix import Matrix, doubles, ints
from treegen.learner.kernel.router import Router

if not cython.compiled:
    from math import pow, sqrt

# A simpler tree wins if its estimated errors are within this of the other's.
SLACK = 0.1

# What a visit to a node is for: to estimate its errors as it is, to prune it, or to
# choose its else branch and record the weights at its leaves.
ESTIMATE, PRUNE, RECOUNT = range(3)
# A visit's row of the stack. Its cases are from START to END, and those from UNKNOWN on
# lack the tested value. NEXT is the first case that no child has had yet, or one of the
# two stages below. The places from FREE on are free for its children.
NODE, PURPOSE, START, END, UNKNOWN, NEXT, FREE, LARGEST = range(8)
ARRIVING, ESTIMATED_LARGEST = -1, -2
# A visit's row of the estimates. BELOW is what the visits that it started have returned.
AS_LEAF, AS_SUBTREE, BELOW, KNOWN_WEIGHT, LARGEST_WEIGHT = range(5)

# Release 8 interpolates the normal deviate for a confidence between these points.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class ErrorBound:
    """C4.5's pessimistic estimate of a leaf's errors. At confidence 1 it adds nothing."""

    def __init__(self, confidence: float) -> None:
        self.confidence = confidence
        self.z = float(np.interp(confidence, _CONFIDENCES, _DEVIATES))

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


class Pruner:
    """Visits each node with the cases that reach it, on a stack of its own.

    With `shares_missing`, a case that lacks the tested value goes down every branch;
    without, it takes the else branch.
    """

    def __init__(self, data: Matrix, tree: ArrayTree, shares_missing: bool) -> None:
        self.router = Router(data, tree.copy())
        self.bound, self.leaf_penalty = ErrorBound(1), 0
        self.shares_missing = shares_missing
        self.labels = memoryview(data.labels)
        self.class_count = data.class_count
        self.sums = memoryview(tree.sums.copy())
        self.node_count = len(tree.nodes)
        self.rows = memoryview(np.arange(len(data), dtype=np.int32))
        self.weights = memoryview(data.weights.copy())
        self.criterion = Criterion(data, self.rows, self.weights)
        self.branches = memoryview(np.empty(len(data), np.int32))
        self.spare_rows = memoryview(np.empty(len(data), np.int32))
        self.spare_weights = memoryview(np.empty(len(data)))
        most_codes = int(data.codes.max(initial=0)) + 3
        self.counts = ints(2 * most_codes)
        self.found = ints(most_codes)
        self.stack = ints(1, 8)
        self.estimates = doubles(1, 5)
        self.tallies = doubles(0, 3)
        self.tally_count = 0

    def prune(self, bound: ErrorBound, leaf_penalty: float = 0) -> ArrayTree:
        self.bound, self.leaf_penalty = bound, leaf_penalty
        return self._visit_root(PRUNE)

    def recount(self) -> tuple[ArrayTree, Doubles]:
        """The tree with its else branches chosen, and rows of leaf, class and weight."""
        return self._visit_root(RECOUNT), np.array(self.tallies)[: self.tally_count]

    def _visit_root(self, purpose: int) -> ArrayTree:
        self.height = 0
        self.push(0, purpose, 0, self.labels.shape[0], self.labels.shape[0])
        while self.height:
            self._make_room()
            self.work = 0
            # Coming back to Python now and then lets Ctrl-C through.
            with cython.nogil:
                while self.height and self.work < 20_000_000 and self.has_room():
                    self.step()
        nodes, sums, named = map(np.array, (self.router.nodes, self.sums, self.router.named))
        return ArrayTree(nodes[: self.node_count], sums[: self.node_count], named)

    def has_room(self) -> bint:
        top = self.height - 1
        size = self.stack[top, END] - self.stack[top, START]
        return (
            self.height < self.stack.shape[0]
            and self.stack[top, FREE] + size <= self.rows.shape[0]
            and self.node_count + self.found.shape[0] <= self.sums.shape[0]
            and self.tally_count + self.class_count <= self.tallies.shape[0]
        )

    def _make_room(self) -> None:
        top = self.height - 1
        places = self.stack[top, FREE] + self.stack[top, END] - self.stack[top, START]
        self.rows = _at_least(self.rows, places)
        self.weights = _at_least(self.weights, places)
        self.criterion.rows, self.criterion.weights = self.rows, self.weights
        self.branches = _at_least(self.branches, places)
        self.stack = _at_least(self.stack, self.height + 1)
        self.estimates = _at_least(self.estimates, self.height + 1)
        self.router.nodes = _at_least(self.router.nodes, self.node_count + self.found.shape[0])
        self.sums = _at_least(self.sums, self.node_count + self.found.shape[0])
        self.tallies = _at_least(self.tallies, self.tally_count + self.class_count)

    def push(self, node: int32, purpose: int32, start: int32, end: int32, free: int32) -> None:
        top = self.height
        self.stack[top, NODE] = node
        self.stack[top, PURPOSE] = purpose
        self.stack[top, START] = start
        self.stack[top, END] = end
        self.stack[top, FREE] = free
        self.stack[top, NEXT] = ARRIVING
        self.height += 1

    def pop(self, estimate: double) -> None:
        self.height -= 1
        if self.height:
            self.estimates[self.height - 1, BELOW] += estimate
        else:
            self.estimate = estimate

    def step(self) -> None:
        top = self.height - 1
        stage, purpose = self.stack[top, NEXT], self.stack[top, PURPOSE]
        if stage == ARRIVING:
            self.arrive(top)
        elif stage == ESTIMATED_LARGEST:
            self.choose_simplest(top)
        elif stage < self.stack[top, UNKNOWN]:
            self.visit_next_child(top)
        elif purpose == PRUNE:
            self.estimates[top, AS_SUBTREE] = self.estimates[top, BELOW]
            self.estimates[top, BELOW] = 0
            self.stack[top, NEXT] = ESTIMATED_LARGEST
            start, end = self.stack[top, START], self.stack[top, END]
            self.push(self.stack[top, LARGEST], ESTIMATE, start, end, self.stack[top, FREE])
        else:
            if purpose == RECOUNT and self.shares_missing:
                self.choose_else(top)
            self.pop(self.estimates[top, BELOW])

    def arrive(self, top: int32) -> None:
        """Start a visit. Node -1 is a leaf for a value that has no child yet."""
        node = self.stack[top, NODE]
        is_leaf: bint = node < 0 or self.router.nodes[node, KIND] == LEAF
        self.work += self.stack[top, END] - self.stack[top, START]
        if is_leaf or self.stack[top, PURPOSE] != ESTIMATE:
            self.estimate_as_leaf(top, is_leaf)
        if is_leaf:
            self.pop(self.estimates[top, AS_LEAF])
        else:
            self.sort_by_branch(top)
            self.estimates[top, BELOW] = 0
            self.estimates[top, LARGEST_WEIGHT] = 0
            self.stack[top, NEXT] = self.stack[top, START]

    def estimate_as_leaf(self, top: int32, is_leaf: bint) -> None:
        node, purpose = self.stack[top, NODE], self.stack[top, PURPOSE]
        self.criterion.count(self.stack[top, START], self.stack[top, END])
        weight = self.criterion.node_weight
        label = self.criterion.majority(self.router.nodes[node, LABEL] if node >= 0 else 0)
        loss = self.criterion.loss(weight, label)
        self.estimates[top, AS_LEAF] = self.bound.errors(weight, loss) + self.leaf_penalty
        if purpose != ESTIMATE:
            self.router.nodes[node, LABEL] = label
            self.sums[node, WEIGHT], self.sums[node, LOSS] = weight, loss
            self.sums[node, MEAN] = self.criterion.mean
        for i in range(self.criterion.class_count if purpose == RECOUNT and is_leaf else 0):
            label = self.criterion.classes[i]
            self.tallies[self.tally_count, 0] = node
            self.tallies[self.tally_count, 1] = label
            self.tallies[self.tally_count, 2] = self.criterion.totals[label]
            self.tally_count += 1

    def sort_by_branch(self, top: int32) -> None:
        """Group a visit's cases by branch, in order, with the unknown ones last."""
        node, start, end = self.stack[top, NODE], self.stack[top, START], self.stack[top, END]
        width = self.router.nodes[node, WIDTH]
        branch: int32
        i: int32
        missing: int32 = -1 if self.shares_missing else self.router.nodes[node, FALLBACK]
        known: double = 0
        found: int32 = width
        for branch in range(width):
            self.found[branch] = branch
        self.router.find_branches(node, self.rows, start, end, self.branches)
        for place in range(start, end):
            branch = missing if self.branches[place] < 0 else self.branches[place]
            self.branches[place] = branch
            if branch >= width and not self.counts[branch + 1]:
                self.found[found] = branch
                found += 1
            self.counts[branch + 1] += 1
            known += self.weights[place] if branch >= 0 else 0
        if found > width and self.stack[top, PURPOSE] != ESTIMATE:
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

    def add_children(self, node: int32, found: int32) -> None:
        """Give a leaf to each value that raising has brought to a test of each value."""
        first, width = self.router.nodes[node, FIRST], self.router.nodes[node, WIDTH]
        else_code = self.router.nodes[first + self.router.nodes[node, FALLBACK], VALUE]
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
        self.router.nodes[node, FALLBACK] = self.router.branch_with_value(node, else_code)
        self.node_count += found

    def copy_node(self, source: int32, target: int32) -> None:
        for field in range(self.router.nodes.shape[1]):
            self.router.nodes[target, field] = self.router.nodes[source, field]

    def visit_next_child(self, top: int32) -> None:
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
            share = weight / self.estimates[top, KNOWN_WEIGHT] if weight else 0
            filled = self.copy_cases(start, end, 1, free)
            start, end = free, self.copy_cases(unknown, self.stack[top, END], share, filled)
            free = end
        self.push(child, self.stack[top, PURPOSE], start, end, free)

    def copy_cases(self, start: int32, end: int32, share: double, target: int32) -> int32:
        for place in range(start, end):
            self.rows[target] = self.rows[place]
            self.weights[target] = self.weights[place] * share
            target += 1
        return target

    def choose_simplest(self, top: int32) -> None:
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

    def choose_else(self, top: int32) -> None:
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
        self.router.nodes[node, FALLBACK] = best - first


def _at_least(view: object, rows: int) -> memoryview:
    """The same rows, followed by spare ones if there are fewer than asked for."""
    array = np.asarray(view)
    if len(array) >= rows:
        return memoryview(array)
    larger = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return memoryview(larger)
