include "constants.pxi"

cdef int SAMPLED_ROWS, KEPT, BLOCK

@cython.final
cdef class Histogram:
    cdef unsigned short[:, ::1] by_row
    cdef int[:, ::1] codes
    cdef int[::1] firsts, tops, labels, owners
    cdef double[::1] targets, block
    cdef double[:, ::1] counts
    cdef double[:, :, ::1] kept
    cdef long long touched  # keeps the compiler from dropping a read that fills the cache
    cdef int spare  # where the bins of `zoom` start

    cdef void load(
        self, int node, int[::1] rows, double[::1] weights, int start, int end
    ) noexcept nogil
    cdef void take_away(
        self, int node, int[::1] rows, double[::1] weights, int start, int end
    ) noexcept nogil
    cdef void keep(
        self, int node, int[::1] rows, double[::1] weights, int start, int end
    ) noexcept nogil
    cdef int zoom(
        self, int[::1] rows, double[::1] weights, int start, int end, int feature, int low, int high
    ) noexcept nogil
