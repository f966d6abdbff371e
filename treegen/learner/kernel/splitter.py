"""The splitter: each feature's best test at a node, and the best of those.

A run is the entries of one value of a category. Bits are a gain, times the node's weight.
"""

import cython
import numpy as np
from cython import bint, double, longlong
from cython import int as int32

from treegen.learner.kernel.constants import *
from treegen.learner.kernel.criterion import Criterion
from treegen.learner.kernel.histogram import Histogram
from treegen.learner.kernel.matrix import Matrix, doubles, ints
from treegen.learner.kernel.parameters import Parameters
from treegen.learner.kernel.sorting import SortedCases
from treegen.learner.kernel.word_counts import WordCounts

if not cython.compiled:
    from math import log2

    from treegen.learner.kernel.criterion import x_log_x

# Values are ordered by the shares of at most this many classes, the heaviest.
MOST_ORDERINGS = 24
# Beyond these bits for each value, a set's MDL penalty is in full: many values invite chance.
DISCOUNTED_BITS = 3


class Splitter:
    def __init__(self, data: Matrix, parameters: Parameters) -> None:
        count = len(data.kinds)
        self.kinds = memoryview(data.kinds)
        self.slots = memoryview(data.slots)
        self.value_counts = memoryview(data.value_counts)
        self.offsets = memoryview(data.offsets)
        self.levels = memoryview(data.levels)
        self.word_feature = memoryview(data.word_feature)
        features = np.arange(count, dtype=np.int32)
        self.has_close_values = np.isin(features, parameters.close_valued).astype(np.int32).data
        self.in_mean = np.isin(features, parameters.many_values, invert=True).astype(np.int32).data
        self.missing = parameters.missing
        self.by_ratio = parameters.by_ratio
        self.min_cases = max(parameters.min_cases - TIE, TIE)
        self.min_word_cases = parameters.min_word_cases - TIE
        self.side_share = parameters.side_share / data.class_count
        self.min_gap = parameters.min_gap
        self.value_sets = parameters.value_sets
        self.cut_penalty = parameters.cut_penalty
        self.word_penalty = parameters.word_penalty
        self.set_penalty = parameters.set_penalty
        self.feature_draws = parameters.feature_draws or count
        self.random = (parameters.seed * 2654435761 + 12345) % 2147483646 + 1
        self.draw_order = memoryview(features)
        self.word_counts = WordCounts(data)
        self.tests = ints(count, FALLBACK + 1)
        self.test_bits = doubles(count)
        self.test_split_bits = doubles(count)
        self.test_named = ints(count, MOST_NAMED)
        self.word_choices = ints(count)
        self.cut_bins = ints(count, 2)
        self.most_runs = data.value_counts[data.kinds == CATEGORY].max(initial=0) + 2
        self.top = ints(MOST_NAMED + 1)
        self.orderings = ints(MOST_ORDERINGS)

    def use(self, data: Matrix, cases: SortedCases) -> None:
        self.criterion = Criterion(data, cases.rows.data, cases.weights.data)
        self.stride = cases.stride
        room = len(cases.rows) + 1
        self.is_binned = cases.bins is not None
        if self.is_binned:
            self.histogram = Histogram(data, cases.bins)
        self.entries = memoryview(np.empty(room, np.int64) if self.is_binned else cases.entries)
        self.cut_marks = memoryview(np.empty(room, np.int16))
        runs = min(room, self.most_runs)
        self.run_codes = ints(runs)
        self.run_weights = doubles(runs)
        self.run_cells = ints(runs)
        self.run_keys = doubles(runs)
        cells = min(2 * room, runs * data.class_count)
        self.cell_labels = ints(cells)
        self.cell_weights = doubles(cells)

    def enter(self, start: int32, end: int32) -> None:
        """Turn to a node's cases."""
        self.start, self.end, self.size = start, end, end - start
        self.criterion.count(start, end)
        self.criterion.load(False)
        self.weight = self.criterion.weight

    def best_feature(self) -> int32:
        """The feature whose test wins at the node just entered, or -1."""
        count: int32 = self.kinds.shape[0]
        for feature in range(count):
            self.tests[feature, KIND] = LEAF
            self.test_bits[feature] = 0
        self.scan_words()
        order = self.draw_order
        found: int32 = 0
        for i in range(count):
            if self.feature_draws < count:
                self.random = self.random * 48271 % 2147483647
                drawn = i + self.random % (count - i)
                order[i], order[drawn] = order[drawn], order[i]
            feature = order[i]
            if self.is_binned:
                self.scan_histogram(feature)
            elif self.kinds[feature] != TEXT:
                self.scan_sorted(feature, self.slots[feature] * self.stride + self.start)
            found += self.tests[feature, KIND] != LEAF
            if found == self.feature_draws:
                break
        best = self.winner()
        if (
            self.is_binned
            and best >= 0
            and self.tests[best, KIND] == CUT
            and self.cut_bins[best, 0]
        ):
            self.scan_closely(best, self.cut_bins[best, 0], self.cut_bins[best, 1])
        return best

    def winner(self) -> int32:
        bits: double = 0
        in_mean_count: int32 = 0
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] != LEAF and self.in_mean[feature]:
                bits += self.test_bits[feature]
                in_mean_count += 1
        best: int32 = -1
        best_score: double = -1
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] == LEAF or not in_mean_count:
                continue
            score = self.test_bits[feature] / self.weight
            if self.by_ratio:
                split = self.test_split_bits[feature] / self.weight
                least_split: double = 0.001 if self.missing == EVERY_BRANCH else 0
                if score < bits / in_mean_count / self.weight - 0.001 or split <= least_split:
                    continue
                score /= split
            if score > best_score + TIE:
                best, best_score = feature, score
        return best

    def offer(self, feature: int32, kind: int32, bits: double, left: double) -> bint:
        """Keep a two-way test of the criterion's cases, if it is the feature's best so far."""
        to_beat = self.test_bits[feature] if self.tests[feature, KIND] != LEAF else 0
        if bits <= to_beat + TIE * self.weight:
            return False
        self.keep(feature, kind, bits, x_log_x(left) + x_log_x(self.criterion.weight - left))
        return True

    def keep(self, feature: int32, kind: int32, bits: double, parts: double) -> None:
        """`parts` sums `x_log_x` of the branches' weights, for the split information."""
        self.tests[feature, KIND], self.tests[feature, FALLBACK] = kind, 1
        self.test_bits[feature] = bits
        unknown = x_log_x(self.weight - self.criterion.weight)
        self.test_split_bits[feature] = x_log_x(self.weight) - parts - unknown

    def fits(self, left: double) -> bint:
        return left >= self.min_cases and self.criterion.weight - left >= self.min_cases

    def scan_sorted(self, feature: int32, base: longlong) -> None:
        if self.entries[base] >> 32 != self.entries[base + self.size - 1] >> 32:
            self.criterion.arrange(self.entries, base, self.size)
            self.scan_entries(feature, base)

    def scan_histogram(self, feature: int32) -> None:
        first = self.histogram.firsts[feature]
        self.scan_bins(feature, first, self.histogram.firsts[feature + 1])
        known: int32 = 0 if self.entries[0] else self.run_end(0, 0)
        if self.kinds[feature] == NUMBER and known < self.size:
            low: int32 = first + (self.entries[known] >> 32)
            high: int32 = first + (self.entries[self.size - 1] >> 32)
            # Earlier cuts have left so few bins that they hide what lies in them.
            if high - low < 2:
                self.scan_closely(feature, low, high)

    def scan_closely(self, feature: int32, low: int32, high: int32) -> None:
        """Try each cut within two bins."""
        rows, weights = self.criterion.rows, self.criterion.weights
        end = self.histogram.zoom(rows, weights, self.start, self.end, feature, low, high)
        if end > self.histogram.spare:
            self.scan_bins(feature, self.histogram.spare, end)
        # Bin 0 has missing values alone, so it is never looked into.
        self.cut_bins[feature, 0] = 0

    def scan_bins(self, feature: int32, first: int32, end: int32) -> None:
        """Each count stands in for its cases, as one entry whose code is its bin."""
        counts, has_targets = self.histogram.counts, self.criterion.has_targets
        self.size, self.criterion.weight_mask = 0, -1
        place: longlong
        for place in range(first, end):
            for label in range(1 if has_targets else counts.shape[1]):
                weight = counts[place, label]
                # Subtraction leaves a little in a bin that is empty.
                if weight > TIE * self.weight and self.size < self.end - self.start:
                    self.entries[self.size] = place - first << 32
                    self.criterion.sorted_weights[self.size] = weight
                    self.criterion.sorted_labels[self.size] = label
                    if has_targets:
                        self.criterion.sorted_targets[self.size] = counts[place, 1] / weight
                    self.size += 1
        before = self.test_bits[feature]
        if self.size and self.entries[0] != self.entries[self.size - 1]:
            self.scan_entries(feature, 0)
        if self.tests[feature, KIND] == CUT and self.test_bits[feature] > before:
            low, high = first + self.tests[feature, LOW], first + self.tests[feature, HIGH]
            self.cut_bins[feature, 0], self.cut_bins[feature, 1] = low, high
            self.tests[feature, LOW] = self.histogram.tops[low]
            self.tests[feature, HIGH] = self.histogram.tops[high - 1] + 1

    def scan_entries(self, feature: int32, base: longlong) -> None:
        unknown: int32 = 0 if self.entries[base] >> 32 else self.run_end(base, 0)
        self.criterion.clear()
        self.criterion.move_cases(0, unknown)
        sets_aside: bint = unknown > 0 and self.missing == EVERY_BRANCH
        if sets_aside:
            self.criterion.load(True)
        elif unknown and self.fits(self.criterion.left_weight):
            self.offer(feature, PRESENT, self.criterion.gain(), self.criterion.left_weight)
        if self.kinds[feature] == NUMBER:
            self.scan_number(feature, base, unknown)
        else:
            self.gather_runs(base, unknown if sets_aside else 0)
            if self.value_sets:
                self.scan_sets(feature)
            else:
                self.scan_each(feature)
        if sets_aside:
            self.criterion.load(False)

    def run_end(self, base: longlong, begin: int32) -> int32:
        code, end = self.entries[base + begin] >> 32, begin + 1
        while end < self.size and self.entries[base + end] >> 32 == code:
            end += 1
        return end

    def scan_number(self, feature: int32, base: longlong, unknown: int32) -> None:
        weight = self.criterion.weight
        missing = self.criterion.left_weight
        side = max(self.min_cases, min(self.side_share * weight, 25) - TIE)
        for missing_side in range(2 if missing else 1):
            least, most = side, weight - side
            if missing and self.missing == LARGEST_BRANCH:
                half = (weight - missing) / 2 + TIE
                if missing_side:
                    most = min(most, half)
                else:
                    least = max(least, missing + half)
            if missing_side:
                self.criterion.clear()
            cuts = self.mark_cuts(feature, base, unknown, least, most)
            if not cuts:
                continue
            penalty = self.cut_penalty * log2(cuts)
            to_beat = penalty + self.test_bits[feature]
            self.criterion.best_cut(self.cut_marks, unknown, self.size - 1, to_beat)
            index, left = self.criterion.cut_index, self.criterion.cut_left
            if index < 0:
                continue
            if self.offer(feature, CUT, self.criterion.cut_gain - penalty, left):
                self.tests[feature, LOW] = self.entries[base + index] >> 32
                self.tests[feature, HIGH] = self.entries[base + index + 1] >> 32
                is_high_larger: bint = 2 * left <= weight + TIE
                self.tests[feature, FALLBACK] = missing_side if missing else is_high_larger

    def mark_cuts(
        self, feature: int32, base: longlong, begin: int32, least: double, most: double
    ) -> int32:
        """Mark and count the cuts that leave from `least` to `most` on the left."""
        entries, weights, marks = self.entries, self.criterion.sorted_weights, self.cut_marks
        left, weight_mask = self.criterion.left_weight, self.criterion.weight_mask
        has_close_values = self.has_close_values[feature]
        cuts: int32 = 0
        index: longlong
        for index in range(begin, self.size - 1):
            left += weights[index & weight_mask]
            code, next_code = entries[base + index] >> 32, entries[base + index + 1] >> 32
            is_cut: int32 = (code != next_code) & (left >= least) & (left <= most)
            if has_close_values and is_cut:
                low = self.levels[self.offsets[feature] + code]
                is_cut = self.levels[self.offsets[feature] + next_code] > low + self.min_gap
            marks[index] = is_cut
            cuts += is_cut
        return cuts

    def gather_runs(self, base: longlong, begin: int32) -> None:
        """Sum the statistics of each value of a category."""
        self.criterion.clear()
        self.run_count = 0
        cells: int32 = 0
        while begin < self.size:
            end = self.run_end(base, begin)
            self.criterion.move_cases(begin, end)
            self.run_codes[self.run_count] = self.entries[base + begin] >> 32
            self.run_weights[self.run_count] = self.criterion.left_weight
            self.run_cells[self.run_count] = cells
            self.run_count += 1
            for j in range(self.criterion.moved_count):
                label = self.criterion.moved[j]
                self.cell_labels[cells] = label
                self.cell_weights[cells] = self.criterion.left[label]
                cells += 1
            self.criterion.clear_moved()
            begin = end
        self.run_cells[self.run_count] = cells

    def move_run(self, run: int32) -> None:
        for cell in range(self.run_cells[run], self.run_cells[run + 1]):
            self.criterion.move(self.cell_labels[cell], self.cell_weights[cell])

    def scan_each(self, feature: int32) -> None:
        """A branch for each value. Any run of missing values joins the largest."""
        first: int32 = self.run_codes[0] == 0
        largest = first
        for run in range(first, self.run_count):
            if self.run_weights[run] >= self.run_weights[largest] - TIE:
                largest = run
        bits = self.criterion.impurity
        parts: double = 0
        enough: int32 = 0
        for run in range(first, self.run_count):
            if first and run == largest:
                self.move_run(0)
            self.move_run(run)
            bits -= self.criterion.left_impurity()
            parts += x_log_x(self.criterion.left_weight)
            enough += self.criterion.left_weight >= self.min_cases
            self.criterion.clear_moved()
        is_better: bint = bits > self.test_bits[feature] + TIE * self.weight
        # C4.5 counts a category as a possible test even where it gains nothing.
        if enough >= 2 and (is_better or self.missing == EVERY_BRANCH):
            self.keep(feature, EACH, bits, parts)
            self.tests[feature, FALLBACK] = largest - first

    def rank(self, keys: double[::1], item: int32, count: int32, most: int32) -> int32:
        """Insert an item among the `count` in `top`, which keeps the `most` with highest keys."""
        i = count
        while i and keys[item] > keys[self.top[i - 1]] + TIE:
            self.top[i] = self.top[i - 1]
            i -= 1
        self.top[i] = item
        return min(count + 1, most)

    def scan_sets(self, feature: int32) -> None:
        """Name the values that have most, or least, of some class."""
        first: int32 = self.run_codes[0] == 0
        count: int32 = 0
        for i in range(self.criterion.class_count):
            label = self.criterion.classes[i]
            count = self.rank(self.criterion.totals, label, count, MOST_ORDERINGS)
        if count == 2 or self.run_count == 2:
            count = 1
        for i in range(count):
            self.orderings[i] = self.top[i]
        for i in range(count):
            label = self.orderings[i]
            prior = self.criterion.totals[label] / self.weight
            for run in range(first, self.run_count):
                # One average case is added, so that a lone case does not head the order.
                held = prior
                for cell in range(self.run_cells[run], self.run_cells[run + 1]):
                    if self.cell_labels[cell] == label:
                        held += self.cell_weights[cell]
                self.run_keys[run] = held / (self.run_weights[run] + 1)
            self.scan_ordering(feature, first)
            for run in range(first, self.run_count):
                self.run_keys[run] = -self.run_keys[run]
            self.scan_ordering(feature, first)

    def scan_ordering(self, feature: int32, first: int32) -> None:
        values = self.run_count - first
        count: int32 = 0
        for run in range(first, self.run_count):
            count = self.rank(self.run_keys, run, count, MOST_NAMED)
        self.criterion.clear()
        # Sets are counted among all the values, or a small node could just list its cases.
        choices = self.value_counts[feature] + first
        description: double = -1
        for size in range(1, min(count, values - 1) + 1):
            self.move_run(self.top[size - 1])
            description += log2((choices - size + 1.0) / size)
            left = self.criterion.left_weight
            if not self.fits(left):
                continue
            # Of a set and its complement, name the lighter: unseen values join the other.
            is_heavier: bint = 2 * left > self.weight + TIE
            if is_heavier and not first and values - size <= min(2 * size + 2, MOST_NAMED):
                continue
            discount = (1 - self.set_penalty) * min(description, DISCOUNTED_BITS * size)
            bits = self.criterion.gain() - description + discount
            if self.offer(feature, SUBSET, bits, left):
                self.tests[feature, HIGH] = size
                for i in range(size):
                    self.test_named[feature, i] = self.run_codes[self.top[i]]

    def scan_words(self) -> None:
        """Each text's best word. A tie goes to the first in the vocabulary."""
        if not self.word_counts.seen_count:
            return
        for feature in range(self.kinds.shape[0]):
            self.word_choices[feature] = 0
        for i in range(self.word_counts.seen_count):
            word = self.word_counts.seen[i]
            if not 0 < self.word_counts.cases[word] < self.size:
                continue
            self.criterion.clear()
            for j in range(self.criterion.class_count):
                label = self.criterion.classes[j]
                if abs(self.word_counts.weights[word, label]) > TIE:
                    self.criterion.move(label, self.word_counts.weights[word, label])
            left = self.criterion.left_weight
            if not self.fits(left) or min(left, self.weight - left) < self.min_word_cases:
                continue
            feature = self.word_feature[word]
            self.word_choices[feature] += 1
            bits = self.criterion.gain()
            is_earlier: bint = self.tests[feature, KIND] == WORD and word < self.tests[feature, LOW]
            if is_earlier and bits >= self.test_bits[feature] - TIE * self.weight:
                self.tests[feature, KIND] = LEAF
            if self.offer(feature, WORD, bits, left):
                self.tests[feature, LOW] = word
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] == WORD:
                self.test_bits[feature] -= self.word_penalty * log2(self.word_choices[feature])
                if self.test_bits[feature] <= TIE * self.weight:
                    self.tests[feature, KIND] = LEAF
