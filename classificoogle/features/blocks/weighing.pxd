cimport cython
from libc cimport math

from classificoogle.runtime cimport intrinsics

cdef unsigned int BLOCK_MASK, TEXT
cdef size_t _AHEAD
cdef double[::1] _LOGS
cdef const unsigned char[::1] _BITS_SET


@cython.locals(weight=double)
cpdef double damped(size_t count) except? -1


@cython.final
cdef class FeatureTable:
    cdef const unsigned int[:] _groups
    cdef const unsigned int[:] _keys
    cdef const float[:] _rarities
    cdef bint _repeats
    cdef int _shift

    @cython.locals(at=size_t, slot=cython.uint, group=cython.uint, bit=cython.uint)
    cdef int _find_columns(self, unsigned int[::1] keys, size_t size, int[::1] columns) except -1
    @cython.locals(
        at=size_t, block=size_t, column=size_t, key=cython.uint, squares=double[32], value=double,
        familiar=double, familiarity=double,
    )
    cpdef double weigh(
        self, unsigned int[::1] keys, int[::1] counts, size_t size, int[::1] columns,
        float[::1] values,
    ) except? -1
