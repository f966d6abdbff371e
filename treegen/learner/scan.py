# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: cdivision=True, legacy_implicit_noexcept=True, infer_types=True
"""The growing kernel: find the best test at a node, divide its cases, and go on.

This is typed Python that Cython compiles, and that also runs as it is. Arrays are held
as memoryviews, which give plain ints and floats in both modes.

place     an index into the arrays of `Cases`; a node owns the places from start to end
position  a place, counted from its node's start
entry     `code << 32 | position`; each feature's entries are in order within each node
run       the entries of one value of a category
bits      a gain, times the node's weight

Nodes wait on a stack whose order is that of their places. The top node is scanned, and
its children take over its places, and more where a case goes down every branch.

Positions are scattered, so what a loop needs by position is first lined up in the entries'
order, by a loop that does nothing else. The processor then overlaps the cache misses.
"""

import cython
import numpy as np
from cython import bint, double, longlong, short
from cython import int as int32

from treegen.learner import growth, matrix, sketch
from treegen.learner.growth import Growth
from treegen.learner.matrix import Cases, Matrix
from treegen.learner.sketch import Sketch

if cython.compiled:
    from cython.cimports.libc.math import log2, sqrt
else:
    from math import log2, sqrt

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
SUBSET = cython.declare(int32, sketch.SUBSET)
EACH = cython.declare(int32, sketch.EACH)
WORD = cython.declare(int32, sketch.WORD)
NUMBER = cython.declare(int32, matrix.NUMBER)
TEXT = cython.declare(int32, matrix.TEXT)
LARGEST_BRANCH = cython.declare(int32, growth.LARGEST_BRANCH)
EVERY_BRANCH = cython.declare(int32, growth.EVERY_BRANCH)
MOST_NAMED = cython.declare(int32, growth.MOST_NAMED)

# Gains, ratios and weights this close are equal.
TIE = cython.declare(double, 1e-9)
LN_2 = cython.declare(double, 0.6931471805599453)
# Values are ordered by the shares of at most this many classes, the heaviest.
MOST_ORDERINGS = cython.declare(int32, 24)
# Beyond these bits for each value, a set is charged in full: many values invite chance.
DISCOUNTED_BITS = cython.declare(double, 3)
# A node with this many cases is screened on every eighth, or every 32nd if it is much larger.
LEAST_SCREENED = cython.declare(int32, 8192)
# Most nodes are small and most weights whole, so most logarithms come from this table.
TABLED = cython.declare(int32, 4096)
X_LOG_X = cython.declare(
    double[::1], memoryview(np.array([x * log2(x) if x else 0.0 for x in range(TABLED)]))
)


@cython.cfunc
@cython.inline
@cython.nogil
def low_half(entry: longlong) -> longlong:
    return entry & cython.cast(longlong, 0xFFFFFFFF)


@cython.cfunc
@cython.inline
@cython.nogil
def x_log_x(x: double) -> double:
    if x < TABLED:
        whole = cython.cast(int32, x)
        if whole == x or x <= 0:
            return X_LOG_X[whole]
    return x * log2(x)


def fill_entries(
    codes: int32[::1], rows: longlong[::1], top: int32, entries: longlong[::1]
) -> None:
    """One feature's entries for these rows, by a counting sort of its codes up to `top`."""
    starts: int32[::1] = _ints(top + 2)
    code: longlong
    with cython.nogil:
        for position in range(rows.shape[0]):
            starts[codes[rows[position]] + 1] += 1
        for code in range(top):
            starts[code + 1] += starts[code]
        for position in range(rows.shape[0]):
            code = codes[rows[position]]
            entries[starts[code]] = code << 32 | position
            starts[code] += 1


def _ints(*shape: int) -> memoryview:
    return memoryview(np.zeros(shape, np.int32))


def _doubles(*shape: int) -> memoryview:
    return memoryview(np.zeros(shape))


@cython.final
@cython.cclass
class Scale:
    """The gain of dividing some cases in two, as they are moved to the left side.

    A class's term of the entropy is computed again only if the class has moved since
    the last reading, so a reading costs no more with many classes than with few.
    """

    classes: int32[::1]  # those that the node has
    class_count: int32
    whole: double[::1]
    whole_terms: double[::1]
    inverse: double[::1]
    weight: double
    entropy: double  # of the whole, times its weight
    left: double[::1]
    left_weight: double
    terms: double[::1]
    term_sum: double
    moved: int32[::1]
    moved_count: int32
    is_still: int32[::1]

    def __init__(self, class_count: int) -> None:
        self.classes = _ints(class_count)
        self.whole = _doubles(class_count)
        self.whole_terms = _doubles(class_count)
        self.inverse = _doubles(class_count)
        self.left = _doubles(class_count)
        self.terms = _doubles(class_count)
        self.moved = _ints(class_count + 1)
        self.is_still = _ints(class_count)
        self.class_count = 0

    @cython.cfunc
    @cython.nogil
    def load(self, totals: double[::1], less_left: bint) -> cython.void:
        """Take a new whole: the node's totals, with or without what is now on the left."""
        self.weight = 0
        self.entropy = 0
        for i in range(self.class_count):
            label = self.classes[i]
            weight = totals[label] - self.left[label] if less_left else totals[label]
            self.whole[label] = weight
            self.whole_terms[label] = x_log_x(weight)
            self.inverse[label] = 1 / weight if weight > 1e-300 else 0
            self.weight += weight
            self.entropy -= self.whole_terms[label]
        self.entropy += x_log_x(self.weight)
        self.clear()

    @cython.cfunc
    @cython.nogil
    def clear(self) -> cython.void:
        self.left_weight = 0
        self.term_sum = 0
        self.moved_count = 0
        for i in range(self.class_count):
            label = self.classes[i]
            self.left[label] = 0
            self.terms[label] = self.whole_terms[label]
            self.term_sum += self.whole_terms[label]
            self.is_still[label] = 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    def move(self, label: int32, weight: double) -> cython.void:
        self.left[label] += weight
        self.left_weight += weight
        self.mark(label)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    def mark(self, label: int32) -> cython.void:
        self.moved[self.moved_count] = label
        self.moved_count += self.is_still[label]
        self.is_still[label] = 0

    @cython.cfunc
    @cython.nogil
    def bits(self) -> double:
        for i in range(self.moved_count):
            label = self.moved[i]
            term = x_log_x(self.left[label]) + x_log_x(self.whole[label] - self.left[label])
            self.term_sum += term - self.terms[label]
            self.terms[label] = term
            self.is_still[label] = 1
        self.moved_count = 0
        sides = x_log_x(self.left_weight) + x_log_x(self.weight - self.left_weight)
        return self.entropy - sides + self.term_sum


@cython.final
@cython.cclass
class WordCounts:
    """For each word at a node, its weight in each class."""

    starts: longlong[::1]
    words: int32[::1]
    weights: double[:, ::1]
    cases: int32[::1]
    seen: int32[::1]  # the words that some case has had since the last clearing
    seen_count: int32

    def __init__(self, data: Matrix) -> None:
        self.starts = memoryview(data.word_starts)
        self.words = memoryview(data.words)
        self.weights = _doubles(len(data.word_feature), data.class_count)
        self.cases = _ints(len(data.word_feature))
        self.seen = _ints(len(data.word_feature))
        self.seen_count = 0

    @cython.cfunc
    @cython.nogil
    def clear(self) -> cython.void:
        for i in range(self.seen_count):
            self.cases[self.seen[i]] = 0
        self.seen_count = 0

    @cython.cfunc
    @cython.nogil
    def add(self, row: int32, label: int32, weight: double) -> cython.void:
        for i in range(self.starts[row], self.starts[row + 1]):
            word = self.words[i]
            if not self.cases[word]:
                self.seen[self.seen_count] = word
                self.seen_count += 1
                for other in range(self.weights.shape[1]):
                    self.weights[word, other] = 0
            self.cases[word] += 1
            self.weights[word, label] += weight

    @cython.cfunc
    @cython.nogil
    def subtract(self, row: int32, label: int32, weight: double) -> cython.void:
        for i in range(self.starts[row], self.starts[row + 1]):
            self.cases[self.words[i]] -= 1
            self.weights[self.words[i], label] -= weight

    @cython.cfunc
    @cython.nogil
    def row_has(self, row: int32, word: int32) -> bint:
        for i in range(self.starts[row], self.starts[row + 1]):
            if self.words[i] == word:
                return True
        return False


@cython.final
@cython.cclass
class Scanner:
    """Finds each feature's best test at a node, and the best of those."""

    kinds: int32[::1]
    slots: int32[::1]
    value_counts: int32[::1]
    offsets: longlong[::1]
    levels: double[::1]
    is_crowded: int32[::1]  # has values no further apart than min_gap
    in_mean: int32[::1]
    word_feature: int32[::1]
    labels: short[::1]
    weights: double[::1]
    # Where all weights are equal this is 0, and scans read only the first, which is cached.
    weight_mask: longlong
    entries: longlong[::1]
    stride: longlong

    missing: int32
    by_ratio: bint
    min_cases: double
    min_word_cases: double
    side_share: double
    min_gap: double
    value_sets: bint
    cut_charge: double
    word_charge: double
    set_charge: double
    screens: bint
    sample: longlong[::1]
    is_passed_over: int32[::1]
    feature_draws: int32
    random: longlong
    draw_order: int32[::1]

    start: int32
    size: int32
    totals: double[::1]
    weight: double
    scale: Scale
    word_counts: WordCounts
    lined_labels: short[::1]
    lined_weights: double[::1]
    lined_cuts: short[::1]

    # Each feature's best test, in the first columns of a sketch's row.
    tests: int32[:, ::1]
    test_bits: double[::1]
    test_split_bits: double[::1]
    test_named: int32[:, ::1]
    word_choices: int32[::1]

    # The last cut that best_cut found.
    cut_bits: double
    cut_index: int32
    cut_left: double

    # Run r has the cells from run_cells[r]; a cell is the weight of one class.
    most_runs: int32
    run_count: int32
    run_codes: int32[::1]
    run_weights: double[::1]
    run_cells: int32[::1]
    cell_labels: int32[::1]
    cell_weights: double[::1]
    run_keys: double[::1]
    top: int32[::1]
    orderings: int32[::1]

    def __init__(self, data: Matrix, settings: Growth) -> None:
        count = len(data.kinds)
        self.kinds = memoryview(data.kinds)
        self.slots = memoryview(data.slots)
        self.value_counts = memoryview(data.value_counts)
        self.offsets = memoryview(data.offsets)
        self.levels = memoryview(data.levels)
        self.word_feature = memoryview(data.word_feature)
        self.is_crowded = _ints(count)
        feature: int32
        for feature in settings.crowded:
            self.is_crowded[feature] = 1
        self.in_mean = memoryview(np.ones(count, np.int32))
        for feature in settings.many_values:
            self.in_mean[feature] = 0
        self.missing = settings.missing
        self.by_ratio = settings.by_ratio
        self.min_cases = max(settings.min_cases - TIE, TIE)
        self.min_word_cases = settings.min_word_cases - TIE
        self.side_share = settings.side_share / data.class_count
        self.min_gap = settings.min_gap
        self.value_sets = settings.value_sets
        self.cut_charge = settings.cut_charge
        self.word_charge = settings.word_charge
        self.set_charge = settings.set_charge
        self.screens = settings.screens
        self.is_passed_over = _ints(count)
        self.feature_draws = settings.feature_draws or count
        self.random = (settings.seed * 2654435761 + 12345) % 2147483646 + 1
        self.draw_order = memoryview(np.arange(count, dtype=np.int32))
        self.totals = _doubles(data.class_count)
        self.scale = Scale(data.class_count)
        self.word_counts = WordCounts(data)
        self.tests = _ints(count, sketch.ELSE + 1)
        self.test_bits = _doubles(count)
        self.test_split_bits = _doubles(count)
        self.test_named = _ints(count, MOST_NAMED)
        self.word_choices = _ints(count)
        self.most_runs = data.value_counts[data.kinds == matrix.CATEGORY].max(initial=0) + 2
        self.top = _ints(MOST_NAMED + 1)
        self.orderings = _ints(MOST_ORDERINGS)

    def use(self, cases: Cases) -> None:
        self.labels = memoryview(cases.labels)
        self.weights = memoryview(cases.weights)
        self.entries = memoryview(cases.entries)
        self.stride = cases.stride
        room = len(cases.rows) + 1
        self.sample = memoryview(np.empty(room // 8 + 2, np.int64))
        self.lined_labels = memoryview(np.empty(room, np.int16))
        self.lined_weights = memoryview(np.empty(room))
        self.lined_cuts = memoryview(np.empty(room, np.int16))
        runs = min(room, self.most_runs)
        self.run_codes = _ints(runs)
        self.run_weights = _doubles(runs)
        self.run_cells = _ints(runs)
        self.run_keys = _doubles(runs)
        cells = min(room, runs * len(self.totals))
        self.cell_labels = _ints(cells)
        self.cell_weights = _doubles(cells)

    @cython.cfunc
    @cython.nogil
    def enter(self, start: int32, end: int32, step: int32) -> int32:
        """Count the classes of a node's cases, or of a sample of them; return the heaviest."""
        self.start = start
        self.size = (end - start + step - 1) // step
        for i in range(self.scale.class_count):
            self.totals[self.scale.classes[i]] = 0
        self.weight_mask = 0
        for i in range(self.size):
            place = start + i * step
            self.totals[self.labels[place]] += self.weights[place]
            if self.weights[place] != self.weights[0]:
                self.weight_mask = -1
        heaviest: int32 = 0
        self.scale.class_count = 0
        for label in range(self.totals.shape[0]):
            if self.totals[label] > 0:
                self.scale.classes[self.scale.class_count] = label
                self.scale.class_count += 1
                if self.totals[label] > self.totals[heaviest] + TIE or not self.totals[heaviest]:
                    heaviest = label
        self.scale.load(self.totals, False)
        self.weight = self.scale.weight
        return heaviest

    @cython.cfunc
    @cython.nogil
    def best_feature(self) -> int32:
        """The feature whose test wins at the node just entered, or -1."""
        count: int32 = self.kinds.shape[0]
        self.forget_tests()
        self.screen()
        self.scan_words()
        found: int32 = 0
        for i in range(count):
            if self.feature_draws < count:
                self.random = self.random * 48271 % 2147483647
                drawn = i + self.random % (count - i)
                self.draw_order[i], self.draw_order[drawn] = (
                    self.draw_order[drawn],
                    self.draw_order[i],
                )
            feature = self.draw_order[i]
            if self.kinds[feature] != TEXT and not self.is_passed_over[feature]:
                self.scan_feature(feature, self.slots[feature] * self.stride + self.start)
            found += self.tests[feature, KIND] != LEAF
            if found == self.feature_draws:
                break
        return self.winner()

    @cython.cfunc
    @cython.nogil
    def forget_tests(self) -> cython.void:
        for feature in range(self.kinds.shape[0]):
            self.tests[feature, KIND] = LEAF
            self.test_bits[feature] = 0

    @cython.cfunc
    @cython.nogil
    def screen(self) -> cython.void:
        """At a large node, pass over the features that a sample shows to be far behind."""
        count: int32 = self.kinds.shape[0]
        for feature in range(count):
            self.is_passed_over[feature] = 0
        # With unequal weights, a few cases outside the sample could outweigh it.
        if not self.screens or self.size < LEAST_SCREENED or self.weight_mask:
            return
        entries, sample, start, size = self.entries, self.sample, self.start, self.size
        step: int32 = 8 if size < 16 * LEAST_SCREENED else 32
        self.enter(start, start + size, step)
        self.entries = sample
        best: double = 0
        filled: longlong
        index: longlong
        for feature in range(count):
            if self.kinds[feature] != TEXT:
                base, filled = self.slots[feature] * self.stride + start, 0
                for index in range(base, base + size):
                    sample[filled] = entries[index]
                    filled += entries[index] & (step - 1) == 0
                self.scan_feature(feature, 0)
                best = max(best, self.test_bits[feature])
        # The root of a gain in bits has a standard error of about 1.
        least = 0.6 * sqrt(best / self.weights[0]) - 1.5
        for feature in range(count):
            self.is_passed_over[feature] = sqrt(self.test_bits[feature] / self.weights[0]) < least
        self.entries = entries
        self.forget_tests()
        self.enter(start, start + size, 1)

    @cython.cfunc
    @cython.nogil
    def winner(self) -> int32:
        bits: double = 0
        voters: int32 = 0
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] != LEAF and self.in_mean[feature]:
                bits += self.test_bits[feature]
                voters += 1
        best: int32 = -1
        best_worth: double = -1
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] == LEAF or not voters:
                continue
            worth = self.test_bits[feature] / self.weight
            if self.by_ratio:
                split = self.test_split_bits[feature] / self.weight
                least_split: double = 0.001 if self.missing == EVERY_BRANCH else 0
                if worth < bits / voters / self.weight - 0.001 or split <= least_split:
                    continue
                worth /= split
            if worth > best_worth + TIE:
                best, best_worth = feature, worth
        return best

    @cython.cfunc
    @cython.nogil
    def offer(self, feature: int32, kind: int32, bits: double, left: double) -> bint:
        """Keep a two-way test of the scale's cases, if it is the feature's best so far."""
        to_beat = self.test_bits[feature] if self.tests[feature, KIND] != LEAF else 0
        if bits <= to_beat + TIE * self.weight:
            return False
        self.tests[feature, KIND] = kind
        self.tests[feature, ELSE] = 1
        self.test_bits[feature] = bits
        parts = x_log_x(left) + x_log_x(self.scale.weight - left)
        unknown = x_log_x(self.weight - self.scale.weight)
        self.test_split_bits[feature] = x_log_x(self.weight) - parts - unknown
        return True

    @cython.cfunc
    @cython.nogil
    def fits(self, left: double) -> bint:
        return left >= self.min_cases and self.scale.weight - left >= self.min_cases

    @cython.cfunc
    @cython.nogil
    def scan_feature(self, feature: int32, base: longlong) -> cython.void:
        if self.entries[base] >> 32 == self.entries[base + self.size - 1] >> 32:
            return
        self.line_up(base)
        unknown = self.move_missing(base)
        sets_aside: bint = unknown > 0 and self.missing == EVERY_BRANCH
        if sets_aside:
            self.scale.load(self.totals, True)
        elif unknown and self.fits(self.scale.left_weight):
            self.offer(feature, PRESENT, self.scale.bits(), self.scale.left_weight)
        if self.kinds[feature] == NUMBER:
            self.scan_number(feature, base, unknown)
        else:
            self.gather_runs(base, unknown if sets_aside else 0)
            if self.value_sets:
                self.scan_sets(feature)
            else:
                self.scan_each(feature)
        if sets_aside:
            self.scale.load(self.totals, False)

    @cython.cfunc
    @cython.nogil
    def line_up(self, base: longlong) -> cython.void:
        start: longlong = self.start
        i: longlong
        for i in range(self.size):
            self.lined_labels[i] = self.labels[start + low_half(self.entries[base + i])]
        for i in range(self.size if self.weight_mask else 1):
            self.lined_weights[i] = self.weights[start + low_half(self.entries[base + i])]

    @cython.cfunc
    @cython.nogil
    def move_missing(self, base: longlong) -> int32:
        """Put just the cases that lack the value on the left, and count them."""
        self.scale.clear()
        count: int32 = 0
        while self.entries[base + count] >> 32 == 0:
            self.scale.move(self.lined_labels[count], self.lined_weights[count & self.weight_mask])
            count += 1
        return count

    @cython.cfunc
    @cython.nogil
    def scan_number(self, feature: int32, base: longlong, unknown: int32) -> cython.void:
        weight = self.scale.weight
        missing = self.scale.left_weight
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
                self.scale.clear()
            cuts = self.mark_cuts(feature, base, unknown, least, most)
            if not cuts:
                continue
            charge = self.cut_charge * log2(cuts)
            self.best_cut(unknown, charge + self.test_bits[feature])
            if self.cut_index < 0:
                continue
            if self.offer(feature, CUT, self.cut_bits - charge, self.cut_left):
                self.tests[feature, LOW] = self.entries[base + self.cut_index] >> 32
                self.tests[feature, HIGH] = self.entries[base + self.cut_index + 1] >> 32
                is_high_larger: bint = 2 * self.cut_left <= weight + TIE
                self.tests[feature, ELSE] = missing_side if missing else is_high_larger

    @cython.cfunc
    @cython.nogil
    def mark_cuts(
        self, feature: int32, base: longlong, begin: int32, least: double, most: double
    ) -> int32:
        """Mark and count the cuts that leave from `least` to `most` on the left."""
        entries, weights, marks = self.entries, self.lined_weights, self.lined_cuts
        left, weight_mask = self.scale.left_weight, self.weight_mask
        is_crowded = self.is_crowded[feature]
        cuts: int32 = 0
        index: longlong
        for index in range(begin, self.size - 1):
            left += weights[index & weight_mask]
            code, next_code = entries[base + index] >> 32, entries[base + index + 1] >> 32
            is_cut: int32 = (code != next_code) & (left >= least) & (left <= most)
            if is_crowded and is_cut:
                low = self.levels[self.offsets[feature] + code]
                is_cut = self.levels[self.offsets[feature] + next_code] > low + self.min_gap
            marks[index] = is_cut
            cuts += is_cut
        return cuts

    @cython.cfunc
    @cython.nogil
    def best_cut(self, begin: int32, bits_to_beat: double) -> cython.void:
        """Find the best of the marked cuts, if any gains more than these bits.

        A gain in nats is at most the chi-squared of the two sides, which needs no
        logarithm, and one case adds at most `steepest` bits to it. So most cuts are ruled
        out without reading the scale.
        """
        # The loop reads only locals, which the compiler can keep in registers.
        labels, weights, marks = self.lined_labels, self.lined_weights, self.lined_cuts
        lefts, inverse, weight_mask = self.scale.left, self.scale.inverse, self.weight_mask
        weight, left = self.scale.weight, self.scale.left_weight
        squares: double = 0
        for i in range(self.scale.class_count):
            label = self.scale.classes[i]
            squares += lefts[label] * lefts[label] * inverse[label]
        self.cut_bits = bits_to_beat
        self.cut_index = -1
        nats_to_beat = bits_to_beat * LN_2
        resume: double = 0
        steepest = log2(self.scale.class_count * max(weight, 1)) + 1.5
        unread: longlong = begin
        index: longlong
        for index in range(begin, self.size - 1):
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
                bits = self.bits_after(unread, index + 1, left)
                unread = index + 1
                if self.cut_bits - bits > steepest:
                    resume = left + (self.cut_bits - bits) / steepest
                if bits > self.cut_bits + TIE * self.weight:
                    self.cut_bits, self.cut_index, self.cut_left = bits, index, left
                    nats_to_beat = bits * LN_2

    @cython.cfunc
    @cython.nogil
    def bits_after(self, first: longlong, end: longlong, left: double) -> double:
        """Read the scale, on whose left these entries have been put without its knowledge."""
        self.scale.left_weight = left
        if end - first < self.scale.class_count:
            for index in range(first, end):
                self.scale.mark(self.lined_labels[index])
        else:
            for i in range(self.scale.class_count):
                self.scale.mark(self.scale.classes[i])
        return self.scale.bits()

    @cython.cfunc
    @cython.nogil
    def gather_runs(self, base: longlong, begin: int32) -> cython.void:
        self.scale.clear()
        self.run_count = 0
        cells: int32 = 0
        for i in range(begin, self.size):
            entry = self.entries[base + i]
            self.scale.move(self.lined_labels[i], self.lined_weights[i & self.weight_mask])
            if i + 1 < self.size and self.entries[base + i + 1] >> 32 == entry >> 32:
                continue
            self.run_codes[self.run_count] = entry >> 32
            self.run_weights[self.run_count] = self.scale.left_weight
            self.run_cells[self.run_count] = cells
            self.run_count += 1
            for j in range(self.scale.moved_count):
                label = self.scale.moved[j]
                self.cell_labels[cells] = label
                self.cell_weights[cells] = self.scale.left[label]
                cells += 1
                self.scale.left[label] = 0
                self.scale.is_still[label] = 1
            self.scale.moved_count = 0
            self.scale.left_weight = 0
        self.run_cells[self.run_count] = cells

    @cython.cfunc
    @cython.nogil
    def move_run(self, run: int32) -> cython.void:
        for cell in range(self.run_cells[run], self.run_cells[run + 1]):
            self.scale.move(self.cell_labels[cell], self.cell_weights[cell])

    @cython.cfunc
    @cython.nogil
    def scan_each(self, feature: int32) -> cython.void:
        """A branch for each value. Any run of missing values joins the largest."""
        first: int32 = self.run_codes[0] == 0
        largest = first
        for run in range(first, self.run_count):
            if self.run_weights[run] >= self.run_weights[largest] - TIE:
                largest = run
        self.scale.clear()
        if first:
            self.move_run(0)
        self.move_run(largest)
        parts = x_log_x(self.scale.left_weight)
        cells: double = 0
        for i in range(self.scale.moved_count):
            cells += x_log_x(self.scale.left[self.scale.moved[i]])
        enough: int32 = self.scale.left_weight >= self.min_cases
        for run in range(first, self.run_count):
            if run != largest:
                parts += x_log_x(self.run_weights[run])
                enough += self.run_weights[run] >= self.min_cases
                for cell in range(self.run_cells[run], self.run_cells[run + 1]):
                    cells += x_log_x(self.cell_weights[cell])
        bits = self.scale.entropy - parts + cells
        to_beat = self.test_bits[feature] if self.tests[feature, KIND] != LEAF else 0
        # C4.5 counts a category as a possible test even where it gains nothing.
        if enough < 2 or (self.missing != EVERY_BRANCH and bits <= to_beat + TIE * self.weight):
            return
        self.tests[feature, KIND] = EACH
        self.tests[feature, ELSE] = largest - first
        self.test_bits[feature] = bits
        unknown = x_log_x(self.weight - self.scale.weight)
        self.test_split_bits[feature] = x_log_x(self.weight) - parts - unknown

    @cython.cfunc
    @cython.nogil
    def rank(self, keys: double[::1], item: int32, count: int32, most: int32) -> int32:
        """Insert an item among the `count` in `top`, which keeps the `most` with highest keys."""
        i = count
        while i and keys[item] > keys[self.top[i - 1]] + TIE:
            self.top[i] = self.top[i - 1]
            i -= 1
        self.top[i] = item
        return min(count + 1, most)

    @cython.cfunc
    @cython.nogil
    def scan_sets(self, feature: int32) -> cython.void:
        """Name the values that have most, or least, of some class."""
        first: int32 = self.run_codes[0] == 0
        count: int32 = 0
        for i in range(self.scale.class_count):
            count = self.rank(self.totals, self.scale.classes[i], count, MOST_ORDERINGS)
        if count == 2 or self.run_count == 2:
            count = 1
        for i in range(count):
            self.orderings[i] = self.top[i]
        for i in range(count):
            label = self.orderings[i]
            prior = self.totals[label] / self.weight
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

    @cython.cfunc
    @cython.nogil
    def scan_ordering(self, feature: int32, first: int32) -> cython.void:
        values = self.run_count - first
        count: int32 = 0
        for run in range(first, self.run_count):
            count = self.rank(self.run_keys, run, count, MOST_NAMED)
        self.scale.clear()
        # Sets are counted among all the values, or a small node could just list its cases.
        choices = self.value_counts[feature] + first
        naming: double = -1
        for size in range(1, min(count, values - 1) + 1):
            self.move_run(self.top[size - 1])
            naming += log2((choices - size + 1.0) / size)
            left = self.scale.left_weight
            if not self.fits(left):
                continue
            # Of a set and its complement, name the lighter: unseen values join the other.
            is_heavier: bint = 2 * left > self.weight + TIE
            if is_heavier and not first and values - size <= min(2 * size + 2, MOST_NAMED):
                continue
            discount = (1 - self.set_charge) * min(naming, DISCOUNTED_BITS * size)
            bits = self.scale.bits() - naming + discount
            if self.offer(feature, SUBSET, bits, left):
                self.tests[feature, HIGH] = size
                for i in range(size):
                    self.test_named[feature, i] = self.run_codes[self.top[i]]

    @cython.cfunc
    @cython.nogil
    def scan_words(self) -> cython.void:
        """Each text's best word. A tie goes to the first in the vocabulary."""
        if not self.word_counts.seen_count:
            return
        for feature in range(self.kinds.shape[0]):
            self.word_choices[feature] = 0
        for i in range(self.word_counts.seen_count):
            word = self.word_counts.seen[i]
            if not self.word_counts.cases[word]:
                continue
            self.scale.clear()
            for j in range(self.scale.class_count):
                label = self.scale.classes[j]
                if self.word_counts.weights[word, label] > TIE:
                    self.scale.move(label, self.word_counts.weights[word, label])
            left = self.scale.left_weight
            if not self.fits(left) or min(left, self.weight - left) < self.min_word_cases:
                continue
            feature = self.word_feature[word]
            self.word_choices[feature] += 1
            bits = self.scale.bits()
            is_earlier: bint = self.tests[feature, KIND] == WORD and word < self.tests[feature, LOW]
            if is_earlier and bits >= self.test_bits[feature] - TIE * self.weight:
                self.tests[feature, KIND] = LEAF
            if self.offer(feature, WORD, bits, left):
                self.tests[feature, LOW] = word
        for feature in range(self.kinds.shape[0]):
            if self.tests[feature, KIND] == WORD:
                self.test_bits[feature] -= self.word_charge * log2(self.word_choices[feature])
                if self.test_bits[feature] <= TIE * self.weight:
                    self.tests[feature, KIND] = LEAF


@cython.final
@cython.cclass
class Grower:
    """Grows a tree from one node's cases, for as long as its quota of work lasts."""

    data: object
    cases: object
    scanner: Scanner
    slot_count: int32
    max_depth: int32
    min_errors: double
    rows: int32[::1]

    nodes: int32[:, ::1]
    sums: double[:, ::1]
    node_count: int32
    named: int32[::1]
    named_count: int32
    stack: int32[:, ::1]  # node, start, end, depth
    height: int32
    counted_node: int32  # the node whose words are in the scanner's counts
    work: longlong

    # The division of the top node. A case that goes down every branch has branch -1.
    moves: int32[:, ::1]  # by position: the branch, and the position there
    halves: int32[::1]  # the same for two branches: position << 2 | in smaller << 1 | in larger
    lined_moves: int32[::1]
    width: int32
    shared_count: int32
    branch_codes: int32[::1]
    branch_sizes: int32[::1]
    branch_weights: double[::1]
    branch_starts: int32[::1]
    cursors: int32[::1]
    spare_entries: longlong[::1]
    spare_weights: double[::1]

    def __init__(self, data: Matrix, cases: Cases, settings: Growth, depth: int) -> None:
        self.data = data
        self.scanner = Scanner(data, settings)
        self.slot_count = len(data.codes)
        self.max_depth = settings.max_depth
        self.min_errors = settings.min_errors
        self.nodes = _ints(1, sketch.FIELDS)
        self.sums = _doubles(1, 2)
        self.node_count = 1
        self.named = _ints(0)
        self.named_count = 0
        self.stack = memoryview(np.array([[0, 0, cases.size, depth]], np.int32))
        self.height = 1
        self.counted_node = -1
        self.work = 0
        self._use(cases)

    def grow(self, quota: longlong) -> tuple[Sketch, list[tuple[int, Cases, int]]]:
        """The tree so far, and each node that still waits, with its cases and its depth."""
        is_short: bint
        while self.height and self.work < quota:
            with cython.nogil:
                is_short = self.advance(quota)
            if is_short:
                self._make_room()
        waiting = np.array(self.stack)[: self.height].tolist()
        grown = Sketch(
            np.array(self.nodes)[: self.node_count],
            np.array(self.sums)[: self.node_count],
            np.array(self.named)[: self.named_count],
        )
        return grown, [(row, self.cases.part(a, b), depth) for row, a, b, depth in waiting]

    def _use(self, cases: Cases) -> None:
        self.cases = cases
        self.scanner.use(cases)
        self.rows = memoryview(cases.rows)
        room = len(cases.rows) + 2
        self.moves = _ints(room, 2)
        self.halves = memoryview(np.empty(room, np.int32))
        self.lined_moves = memoryview(np.empty(room, np.int32))
        branches = min(room, self.scanner.most_runs)
        self.branch_codes = _ints(branches)
        self.branch_sizes = _ints(branches)
        self.branch_weights = _doubles(branches)
        self.branch_starts = _ints(branches)
        self.cursors = _ints(branches)
        self.spare_entries = memoryview(np.empty(room, np.int64))
        self.spare_weights = memoryview(np.empty(room))

    def _make_room(self) -> None:
        rows = 2 * (self.node_count + self.width) + 64
        if self.node_count + self.width > self.nodes.shape[0]:
            self.nodes = memoryview(np.resize(self.nodes, (rows, sketch.FIELDS)))
            self.sums = memoryview(np.resize(self.sums, (rows, 2)))
            self.stack = memoryview(np.resize(self.stack, (rows, 4)))
            self.named = memoryview(np.resize(self.named, rows * MOST_NAMED // 2))
        places = self.places_needed()
        if places > self.rows.shape[0]:
            self._use(self.cases.with_room(places + places // 4, self.slot_count))

    @cython.cfunc
    @cython.nogil
    def places_needed(self) -> longlong:
        shared: longlong = self.shared_count
        return self.stack[self.height - 1, 2] + (self.width - 1) * shared

    @cython.cfunc
    @cython.nogil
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

    @cython.cfunc
    @cython.nogil
    def choose(self, node: int32, start: int32, end: int32) -> bint:
        """Give the top node its label and, unless it is to be a leaf, its test."""
        label = self.scanner.enter(start, end, 1)
        errors = self.scanner.weight - self.scanner.totals[label]
        self.nodes[node, LABEL] = label
        self.sums[node, WEIGHT] = self.scanner.weight
        self.sums[node, ERRORS] = errors
        if errors <= self.min_errors + TIE or self.scanner.weight < 2 * self.scanner.min_cases:
            return False
        if self.stack[self.height - 1, 3] >= self.max_depth:
            return False
        if node != self.counted_node and self.scanner.word_feature.shape[0]:
            self.scanner.word_counts.clear()
            for place in range(start, end):
                self.scanner.word_counts.add(
                    self.rows[place], self.scanner.labels[place], self.scanner.weights[place]
                )
        feature = self.scanner.best_feature()
        if feature < 0:
            return False
        for field in range(self.scanner.tests.shape[1]):
            self.nodes[node, field] = self.scanner.tests[feature, field]
        self.nodes[node, FEATURE] = feature
        return True

    @cython.cfunc
    @cython.nogil
    def assign_branches(self, node: int32, start: int32, size: int32) -> cython.void:
        kind, feature = self.nodes[node, KIND], self.nodes[node, FEATURE]
        self.width = 0 if kind == EACH else 2
        self.shared_count = 0
        base = self.scanner.slots[feature] * self.scanner.stride + start
        code: longlong = -1
        branch: int32 = 0
        for i in range(size):
            if kind == WORD:
                word = self.nodes[node, LOW]
                self.moves[i, 0] = not self.scanner.word_counts.row_has(self.rows[start + i], word)
                continue
            entry = self.scanner.entries[base + i]
            if entry >> 32 != code:
                code = entry >> 32
                branch = self.branch_for(node, code)
            self.moves[low_half(entry), 0] = branch
            self.shared_count += branch < 0

    @cython.cfunc
    @cython.nogil
    def branch_for(self, node: int32, code: int32) -> int32:
        """The branch for the next of the node's codes, which come in order."""
        kind = self.nodes[node, KIND]
        if code == 0:
            return -1 if self.scanner.missing == EVERY_BRANCH else self.nodes[node, ELSE]
        if kind == CUT:
            return code > self.nodes[node, LOW]
        if kind == EACH:
            self.branch_codes[self.width] = code
            self.width += 1
            return self.width - 1
        if kind == SUBSET:
            for i in range(self.nodes[node, HIGH]):
                if self.scanner.test_named[self.nodes[node, FEATURE], i] == code:
                    return 0
            return 1
        return 0

    @cython.cfunc
    @cython.nogil
    def divide(self, node: int32, start: int32, size: int32) -> cython.void:
        """Replace the top node on the stack with its children, the largest on top."""
        if self.nodes[node, KIND] == SUBSET:
            self.nodes[node, LOW] = self.named_count
            for i in range(self.nodes[node, HIGH]):
                self.named[self.named_count] = self.scanner.test_named[self.nodes[node, FEATURE], i]
                self.named_count += 1
            self.nodes[node, HIGH] = self.named_count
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
        # The largest child is scanned next, and gets its words' counts by subtraction.
        if self.scanner.word_feature.shape[0] and not self.shared_count:
            self.counted_node = self.node_count + largest
            for place in range(start, start + size):
                if self.moves[place - start, 0] != largest:
                    self.scanner.word_counts.subtract(
                        self.rows[place], self.scanner.labels[place], self.scanner.weights[place]
                    )
        self.node_count += self.width
        self.move_cases(start, size, total)
        # A position has 29 bits in `halves`.
        if self.width == 2 and total < 1 << 29:
            self.halve_entries(start, size, total, largest)
        else:
            for slot in range(self.slot_count):
                self.move_entries(slot * self.scanner.stride + start, size, total)
        self.work += cython.cast(longlong, total) * (self.slot_count + 1)

    @cython.cfunc
    @cython.nogil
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
                self.branch_weights[branch] += self.scanner.weights[start + i]
        largest: int32 = 0
        for branch in range(self.width):
            if self.branch_sizes[branch] > self.branch_sizes[largest]:
                largest = branch
        return largest

    @cython.cfunc
    @cython.nogil
    def move_cases(self, start: int32, size: int32, total: int32) -> cython.void:
        known: double = 0
        for branch in range(self.width):
            known += self.branch_weights[branch]
        for i in range(size):
            own = self.moves[i, 0]
            row: longlong = self.rows[start + i]
            for branch in range(max(own, 0), own + 1 if own >= 0 else self.width):
                share: double = 1 if own >= 0 else self.branch_weights[branch] / known
                place = self.branch_starts[branch] + self.moves[i, 1]
                self.spare_entries[place] = row << 32 | self.scanner.labels[start + i]
                self.spare_weights[place] = self.scanner.weights[start + i] * share
        for i in range(total):
            self.rows[start + i] = self.spare_entries[i] >> 32
            self.scanner.labels[start + i] = low_half(self.spare_entries[i])
            self.scanner.weights[start + i] = self.spare_weights[i]

    @cython.cfunc
    @cython.nogil
    def halve_entries(self, start: int32, size: int32, total: int32, larger: int32) -> cython.void:
        """What `move_entries` does for two branches, in half the time, for every slot.

        The larger child's places are the last, so from the end its entries can move in
        place. Each entry is written to both sides and kept by one, which needs no jump.
        """
        entries, spare = self.scanner.entries, self.spare_entries
        halves, lined = self.halves, self.lined_moves
        i: longlong
        for i in range(size):
            branch = self.moves[i, 0]
            halves[i] = self.moves[i, 1] << 2 | (branch != larger) << 1 | (branch != 1 - larger)
        smaller_size: longlong = self.branch_sizes[1 - larger]
        for slot in range(self.slot_count):
            base = slot * self.scanner.stride + start
            for i in range(size):
                lined[i] = halves[low_half(entries[base + i])]
            in_larger, in_spare = base + total - 1, smaller_size
            for i in range(size - 1, -1, -1):
                move = lined[i]
                entry = entries[base + i] >> 32 << 32 | move >> 2
                entries[in_larger] = entry
                spare[in_spare] = entry
                in_larger -= move & 1
                in_spare -= move >> 1 & 1
            for i in range(smaller_size):
                entries[base + i] = spare[i + 1]

    @cython.cfunc
    @cython.nogil
    def move_entries(self, base: longlong, size: int32, total: int32) -> cython.void:
        entry: longlong
        for branch in range(self.width):
            self.cursors[branch] = self.branch_starts[branch]
        for i in range(size):
            entry = self.scanner.entries[base + i]
            position = low_half(entry)
            self.scanner.entries[base + i] = entry + self.moves[position, 1] - position
            self.lined_moves[i] = self.moves[position, 0]
        for i in range(size):
            entry, branch = self.scanner.entries[base + i], self.lined_moves[i]
            if branch >= 0:
                self.spare_entries[self.cursors[branch]] = entry
                self.cursors[branch] += 1
            else:
                for branch in range(self.width):
                    self.spare_entries[self.cursors[branch]] = entry
                    self.cursors[branch] += 1
        for i in range(total):
            self.scanner.entries[base + i] = self.spare_entries[i]
