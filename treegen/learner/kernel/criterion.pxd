include "constants.pxi"

cdef int TABLED
cdef double LN_2
cdef double[::1] X_LOG_X

cdef double x_log_x(double x) noexcept nogil

@cython.final
cdef class Criterion:
    cdef int kind
    cdef bint has_targets
    # The cases: by row, by place, by position in the node, and in the order of one feature.
    cdef int[::1] labels, rows
    cdef short[::1] node_labels, sorted_labels
    cdef double[::1] targets, weights, node_targets, sorted_targets, sorted_weights
    # Where all weights are equal this is 0, and scans read only the first, which is cached.
    cdef long long weight_mask

    # The node, and the classes that it has.
    cdef double[::1] totals
    cdef int[::1] classes
    cdef int start, class_count
    cdef double node_weight, mean, squares, bits_a_square
    # The cases being split, and those on the left.
    cdef double[::1] whole, whole_terms, inverse, left, terms
    cdef double weight, impurity, left_weight, term_sum
    # The classes whose terms are out of date.
    cdef int[::1] moved, is_still
    cdef int moved_count
    # What `best_cut` found; the index is -1 for nothing.
    cdef int cut_index
    cdef double cut_gain, cut_left

    cdef void count(self, int start, int end) noexcept nogil
    cdef int majority(self, int label) noexcept nogil
    cdef double loss(self, double weight, int label) noexcept nogil
    cdef void arrange(self, long long[::1] entries, long long base, int size) noexcept nogil
    cdef void load(self, bint less_left) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef inline void move(self, int label, double weight) noexcept nogil
    cdef inline void mark(self, int label) noexcept nogil
    cdef void move_cases(self, int begin, int end) noexcept nogil
    cdef void clear_moved(self) noexcept nogil
    cdef double left_impurity(self) noexcept nogil
    cdef double gain(self) noexcept nogil
    cdef void best_cut(self, short[::1] marks, int begin, int end, double to_beat) noexcept nogil
    cdef void best_target_cut(self, short[::1] marks, int begin, int end, double tie) noexcept nogil
    cdef void best_class_cut(self, short[::1] marks, int begin, int end, double tie) noexcept nogil
    cdef double gain_after(self, long long first, long long end, double left) noexcept nogil
