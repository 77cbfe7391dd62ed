cimport cython
from libc cimport math

from classificoogle.runtime cimport intrinsics

cdef unsigned int BLOCK_MASK, TEXT
cdef size_t _AHEAD
cdef double[::1] _LOGS
cdef unsigned char[2048] _RANKS


@cython.locals(weight=double)
cpdef double damped(size_t count) except? -1


@cython.final
cdef class FeatureTable:
    cdef const unsigned int[::1] _groups
    cdef const unsigned int[:] _keys
    cdef const float[:] _rarities
    cdef bint _repeats
    cdef int _shift

    @cython.locals(at=size_t)
    cpdef double weigh(
        self, unsigned int[::1] keys, int[::1] counts, size_t size, int[::1] columns,
        float[::1] values,
    ) except? -1
    @cython.locals(at=size_t, slot=cython.uint, group=cython.uint, rank=cython.uint)
    cdef int _find_slots(self, unsigned int[::1] keys, size_t size, int[::1] columns) except -1
    @cython.locals(at=size_t, column=size_t)
    cdef int _match(
        self, unsigned int[::1] keys, size_t size, int[::1] columns, float[::1] values
    ) except -1


@cython.locals(
    start=size_t, end=size_t, at=size_t, block=cython.uint, value=double, squares=double,
    familiarity=double, factor=double,
)
cdef double _normalise(
    unsigned int[::1] keys, size_t size, int[::1] columns, float[::1] values
) except? -1
