include "constants.pxi"
from treegen.learner.kernel.criterion cimport Criterion, x_log_x
from treegen.learner.kernel.histogram cimport Histogram
from treegen.learner.kernel.word_counts cimport WordCounts

cdef int MOST_ORDERINGS
cdef double DISCOUNTED_BITS

@cython.final
cdef class Splitter:
    # From the matrix and the sorted cases.
    cdef int[::1] kinds, slots, value_counts, word_feature
    cdef long long[::1] offsets, entries
    cdef double[::1] levels
    cdef long long stride
    # From the parameters.
    cdef int missing, feature_draws
    cdef bint by_ratio, value_sets
    cdef double min_cases, min_word_cases, side_share, min_gap
    cdef double cut_penalty, word_penalty, set_penalty
    cdef int[::1] has_close_values, in_mean

    # The node, and the features to try there.
    cdef int start, end, size
    cdef double weight
    cdef Criterion criterion
    cdef WordCounts word_counts
    cdef bint is_binned
    cdef Histogram histogram
    cdef int[::1] draw_order
    cdef long long random
    # Each feature's best test, in the first columns of an array tree's row.
    cdef int[:, ::1] tests, test_named
    cdef double[::1] test_bits, test_split_bits
    cdef int[::1] word_choices
    cdef int[:, ::1] cut_bins  # on either side of a cut that was found among bins
    cdef short[::1] cut_marks
    # Run r has the cells from run_cells[r]; a cell is the weight of one class.
    cdef int most_runs, run_count
    cdef int[::1] run_codes, run_cells, cell_labels, top, orderings
    cdef double[::1] run_weights, run_keys, cell_weights

    cdef void enter(self, int start, int end) noexcept nogil
    cdef int best_feature(self) noexcept nogil
    cdef int winner(self) noexcept nogil
    cdef bint offer(self, int feature, int kind, double bits, double left) noexcept nogil
    cdef void keep(self, int feature, int kind, double bits, double parts) noexcept nogil
    cdef bint fits(self, double left) noexcept nogil
    cdef void scan_sorted(self, int feature, long long base) noexcept nogil
    cdef void scan_histogram(self, int feature) noexcept nogil
    cdef void scan_closely(self, int feature, int low, int high) noexcept nogil
    cdef void scan_bins(self, int feature, int first, int end) noexcept nogil
    cdef void scan_entries(self, int feature, long long base) noexcept nogil
    cdef int run_end(self, long long base, int begin) noexcept nogil
    cdef void scan_number(self, int feature, long long base, int unknown) noexcept nogil
    cdef int mark_cuts(
        self, int feature, long long base, int begin, double least, double most
    ) noexcept nogil
    cdef void gather_runs(self, long long base, int begin) noexcept nogil
    cdef void move_run(self, int run) noexcept nogil
    cdef void scan_each(self, int feature) noexcept nogil
    cdef int rank(self, double[::1] keys, int item, int count, int most) noexcept nogil
    cdef void scan_sets(self, int feature) noexcept nogil
    cdef void scan_ordering(self, int feature, int first) noexcept nogil
    cdef void scan_words(self) noexcept nogil
