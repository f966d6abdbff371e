"""The criterion: a node's statistics and loss, and the gain of splitting it.

The statistics are a sum of weights for each class. A case with a numeric target y adds
`weight * y` to class 1 and the rest of its weight to class 0. Those two sums give the mean,
so squared error and log loss need no others, and the splitter treats all criteria alike.

Gains are in bits, times the node's weight. A fall in squared error becomes bits as the gain
in log-likelihood under normal noise of the node's variance, so the same penalties apply.
"""

import cython
import numpy as np
from cython import bint, double, longlong, short
from cython import int as int32

from treegen.learner.kernel.constants import *
from treegen.learner.kernel.matrix import Matrix, ints

if not cython.compiled:
    from math import log2

COMPILED = cython.compiled
LN_2 = 0.6931471805599453
# Most nodes are small and most weights whole, so most logarithms come from this table.
TABLED = 4096
X_LOG_X = memoryview(np.array([x * log2(x) if x else 0.0 for x in range(TABLED)]))


def x_log_x(x: double) -> double:
    # Rounding can leave a difference of large weights far below zero.
    if x <= 0:
        return 0
    if x < TABLED and cython.cast(int32, x) == x:
        return X_LOG_X[cython.cast(int32, x)]
    return x * log2(x)


class Criterion:
    """Counts a node's cases, then follows the gain as they are moved to the left side.

    A class's term of the entropy is recomputed only if the class has moved since the last
    gain, so a gain costs no more with many classes than with few.
    """

    def __init__(self, data: Matrix, rows: int32[::1], weights: double[::1]) -> None:
        # The compiled loops check no bounds.
        assert data.criterion == ENTROPY or (data.class_count, len(data.targets)) == (2, len(data))
        self.kind, self.mean = data.criterion, 0
        self.has_targets = data.criterion != ENTROPY
        self.rows, self.weights, most_cases = rows, weights, len(rows)
        self.labels = memoryview(data.labels)
        self.targets = memoryview(data.targets)
        self.node_labels = memoryview(np.empty(most_cases, np.int16))
        self.node_targets = memoryview(np.empty(most_cases if self.has_targets else 0))
        self.sorted_labels = memoryview(np.empty_like(self.node_labels))
        self.sorted_targets = memoryview(np.empty_like(self.node_targets))
        self.sorted_weights = memoryview(np.empty(most_cases))
        by_class = map(memoryview, np.zeros((6, data.class_count)))
        self.totals, self.whole, self.left, self.whole_terms, self.terms, self.inverse = by_class
        self.classes = ints(data.class_count)
        self.moved = ints(data.class_count + 1)
        self.is_still = ints(data.class_count)

    def count(self, start: int32, end: int32) -> None:
        """Take the statistics of a node's cases."""
        for label in range(self.totals.shape[0]):
            self.totals[label] = 0
        rows, weights = self.rows, self.weights
        size: longlong = end - start
        weight: double = 0
        is_unequal: int32 = 0
        for i in range(size):
            weight += weights[start + i]
            is_unequal |= weights[start + i] != weights[0]
        self.start, self.node_weight, self.weight_mask = start, weight, -is_unequal
        if self.has_targets:
            for i in range(size):
                self.node_targets[i] = self.targets[rows[start + i]]
                self.totals[1] += weights[start + i] * self.node_targets[i]
            self.totals[0] = weight - self.totals[1]
            self.mean = self.totals[1] / weight if weight else 0
            # A second pass, since a sum of squares less the squared sum would cancel.
            self.squares = 0
            for i in range(size):
                deviation = self.node_targets[i] - self.mean
                self.squares += weights[start + i] * deviation * deviation
            self.bits_a_square = weight / (2 * LN_2 * self.squares) if self.squares > TIE else 0
        else:
            for i in range(size):
                self.node_labels[i] = self.labels[rows[start + i]]
            for i in range(size):
                self.totals[self.node_labels[i]] += weights[start + i]
        self.class_count = 0
        for label in range(self.totals.shape[0]):
            if self.has_targets or self.totals[label] > 0:
                self.classes[self.class_count] = label
                self.class_count += 1

    def majority(self, label: int32) -> int32:
        """The node's heaviest class. A tie keeps the given one."""
        for i in range(self.class_count):
            if self.totals[self.classes[i]] > self.totals[label] + TIE:
                label = self.classes[i]
        return label

    def loss(self, weight: double, label: int32) -> double:
        """The loss of the node as a leaf, given its weight and its heaviest class."""
        if self.kind == SQUARED_ERROR:
            return self.squares
        if self.kind == LOG_LOSS:
            return x_log_x(weight) - x_log_x(self.totals[0]) - x_log_x(self.totals[1])
        return max(weight - self.totals[label], 0)

    def arrange(self, entries: longlong[::1], base: longlong, size: int32) -> None:
        """Copy the node's cases into the order of one feature's entries.

        The reads are scattered. In loops that do nothing else, their cache misses overlap.
        """
        i: longlong
        if self.has_targets:
            for i in range(size):
                self.sorted_targets[i] = self.node_targets[entries[base + i] & POSITION]
        else:
            for i in range(size):
                self.sorted_labels[i] = self.node_labels[entries[base + i] & POSITION]
        for i in range(size if self.weight_mask else 1):
            self.sorted_weights[i] = self.weights[self.start + (entries[base + i] & POSITION)]

    def load(self, less_left: bint) -> None:
        """Take the cases to be split: the node's, with or without those now on the left."""
        self.weight = 0
        self.impurity = 0
        for i in range(self.class_count):
            label = self.classes[i]
            weight = self.totals[label] - self.left[label] if less_left else self.totals[label]
            self.whole[label] = weight
            self.whole_terms[label] = x_log_x(weight)
            self.inverse[label] = 1 / weight if weight > 1e-300 else 0
            self.weight += weight
            self.impurity -= self.whole_terms[label]
        self.impurity = 0 if self.kind == SQUARED_ERROR else self.impurity + x_log_x(self.weight)
        self.clear()

    def clear(self) -> None:
        self.left_weight = 0
        self.term_sum = 0
        self.moved_count = 0
        for i in range(self.class_count):
            label = self.classes[i]
            self.left[label] = 0
            self.terms[label] = self.whole_terms[label]
            self.term_sum += self.whole_terms[label]
            self.is_still[label] = 1

    def move(self, label: int32, weight: double) -> None:
        self.left[label] += weight
        self.left_weight += weight
        self.mark(label)

    def mark(self, label: int32) -> None:
        self.moved[self.moved_count] = label
        self.moved_count += self.is_still[label]
        self.is_still[label] = 0

    def move_cases(self, begin: int32, end: int32) -> None:
        """Move these of the sorted cases to the left."""
        if self.has_targets:
            for i in range(begin, end):
                weight = self.sorted_weights[i & self.weight_mask]
                self.move(1, weight * self.sorted_targets[i])
                self.move(0, weight - weight * self.sorted_targets[i])
        else:
            for i in range(begin, end):
                self.move(self.sorted_labels[i], self.sorted_weights[i & self.weight_mask])

    def clear_moved(self) -> None:
        """A quicker `clear`, which is right if no gain was taken since the last one."""
        for i in range(self.moved_count):
            self.left[self.moved[i]] = 0
            self.is_still[self.moved[i]] = 1
        self.moved_count = 0
        self.left_weight = 0

    def left_impurity(self) -> double:
        """The left side's, as one branch of many. Squared error is taken less the whole's."""
        if self.kind == SQUARED_ERROR:
            excess = self.left[1] - self.left_weight * self.whole[1] / self.weight
            squares = excess * excess / self.left_weight if self.left_weight > 0 else 0
            return -squares * self.bits_a_square
        impurity = x_log_x(self.left_weight)
        for i in range(self.moved_count):
            impurity -= x_log_x(self.left[self.moved[i]])
        return impurity

    def gain(self) -> double:
        """The gain of splitting the left side from the rest."""
        if self.kind == SQUARED_ERROR:
            right = self.weight - self.left_weight
            return -self.left_impurity() * self.weight / right if right > 0 else 0
        for i in range(self.moved_count):
            label = self.moved[i]
            term = x_log_x(self.left[label]) + x_log_x(self.whole[label] - self.left[label])
            self.term_sum += term - self.terms[label]
            self.terms[label] = term
            self.is_still[label] = 1
        self.moved_count = 0
        sides = x_log_x(self.left_weight) + x_log_x(self.weight - self.left_weight)
        return self.impurity - sides + self.term_sum

    def best_cut(self, marks: short[::1], begin: int32, end: int32, to_beat: double) -> None:
        """Find the marked cut of the sorted cases that gains most, if any gains enough."""
        self.cut_gain, self.cut_index, self.cut_left = to_beat, -1, 0
        tie = TIE * self.node_weight
        if self.has_targets:
            self.best_target_cut(marks, begin, end, tie)
        else:
            self.best_class_cut(marks, begin, end, tie)

    def best_target_cut(self, marks: short[::1], begin: int32, end: int32, tie: double) -> None:
        """The fall in squared error gives the gain or, as chi-squared, a bound on it."""
        # The loop reads only locals, which the compiler can keep in registers.
        targets, weights, weight_mask = self.sorted_targets, self.sorted_weights, self.weight_mask
        weight, left, ones = self.weight, self.left_weight, self.left[1]
        mean = self.whole[1] / weight
        scale = self.bits_a_square * weight
        steepest: double = 1e300
        if self.kind == LOG_LOSS:
            scale = weight / max(LN_2 * mean * (1 - mean), TIE * TIE)
            steepest = log2(2 * max(weight, 1)) + 1.5
        resume: double = 0
        index: longlong
        for index in range(begin, end):
            case = weights[index & weight_mask]
            left += case
            ones += case * targets[index]
            excess = ones - left * mean
            is_possible: bint = scale * excess * excess > self.cut_gain * left * (weight - left)
            if marks[index] & is_possible & (left >= resume):
                self.left[0], self.left[1] = left - ones, ones
                gain = self.gain_after(0, 2, left)
                resume = left + (self.cut_gain - gain - steepest) / steepest
                if gain > self.cut_gain + tie:
                    self.cut_gain, self.cut_index, self.cut_left = gain, index, left

    def best_class_cut(self, marks: short[::1], begin: int32, end: int32, tie: double) -> None:
        """For classes, two bounds rule out most cuts without a logarithm.

        A gain in nats is at most the chi-squared of the two sides, and a unit of weight
        adds at most `steepest` bits to it.
        """
        labels, weights = self.sorted_labels, self.sorted_weights
        lefts, inverse, weight_mask = self.left, self.inverse, self.weight_mask
        weight, left = self.weight, self.left_weight
        squares: double = 0
        for i in range(self.class_count):
            label = self.classes[i]
            squares += lefts[label] * lefts[label] * inverse[label]
        nats_to_beat = self.cut_gain * LN_2
        resume: double = 0
        steepest = log2(self.class_count * max(weight, 1)) + 1.5
        unmarked: longlong = begin
        index: longlong
        for index in range(begin, end):
            label = labels[index]
            case = weights[index & weight_mask]
            before = lefts[label]
            squares += case * (2 * before + case) * inverse[label]
            lefts[label] = before + case
            left += case
            if left < resume:
                continue
            spread = weight * (squares * weight - left * left)
            if marks[index] & (spread > nats_to_beat * left * (weight - left)):
                gain = self.gain_after(unmarked, index + 1, left)
                unmarked = index + 1
                if self.cut_gain - gain > steepest:
                    resume = left + (self.cut_gain - gain) / steepest
                if gain > self.cut_gain + tie:
                    self.cut_gain, self.cut_index, self.cut_left = gain, index, left
                    nats_to_beat = gain * LN_2

    def gain_after(self, first: longlong, end: longlong, left: double) -> double:
        """Recompute the gain after these cases were added to the left counts."""
        self.left_weight = left
        if end - first < self.class_count:
            for index in range(first, end):
                self.mark(self.sorted_labels[index])
        else:
            for i in range(self.class_count):
                self.mark(self.classes[i])
        return self.gain()
