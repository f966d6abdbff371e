include "constants.pxi"
from treegen.learner.kernel.router cimport Router
from treegen.learner.kernel.splitter cimport Splitter

@cython.final
cdef class Builder:
    cdef object data, cases
    cdef Splitter splitter
    cdef Router router
    cdef int slot_count, max_depth
    cdef double min_loss
    cdef int[::1] rows

    cdef int[:, ::1] nodes
    cdef double[:, ::1] sums
    cdef int[::1] named
    cdef int[:, ::1] stack  # node, start, end, depth
    cdef int node_count, named_count, height
    cdef int counted_node  # the node whose words or bins are in the splitter's counts
    cdef double counted_weight
    cdef long long work

    # The division of the top node. A case that goes down every branch has branch -1.
    cdef int[:, ::1] moves  # by position: the branch, and the position there
    cdef int[::1] halves  # the same for two branches: position << 2 | in smaller << 1 | in larger
    cdef int width, shared_count
    cdef int[::1] sorted_moves, branch_codes, branch_sizes, branch_starts, cursors
    cdef double[::1] weights, branch_weights, spare_weights
    cdef long long[::1] spare_entries

    cdef long long places_needed(self) noexcept nogil
    cdef bint advance(self, long long quota) noexcept nogil
    cdef bint choose(self, int node, int start, int end) noexcept nogil
    cdef void assign_branches(self, int node, int start, int size) noexcept nogil
    cdef int branch_for(self, int node, int code) noexcept nogil
    cdef void divide(self, int node, int start, int size) noexcept nogil
    cdef int number_cases(self, int start, int size) noexcept nogil
    cdef void move_cases(self, int start, int size, int total) noexcept nogil
    cdef void halve_entries(self, int start, int size, int total, int larger) noexcept nogil
    cdef void move_entries(self, long long base, int size, int total) noexcept nogil
