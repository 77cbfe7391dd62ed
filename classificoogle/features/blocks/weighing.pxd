cimport cython
from libc cimport math

from classificoogle.runtime cimport intrinsics

cdef unsigned int BLOCK_MASK, TEXT
cdef double[::1] _LOGS
cdef const unsigned char[::1] _BITS_SET


@cython.final
cdef class FeatureTable:
    cdef const unsigned int[:] _groups
    cdef const unsigned int[:] _keys
    cdef const float[:] _rarities
    cdef bint _repeats
    cdef int _shift

    @cython.locals(
        at=size_t, block=size_t, column=size_t, count=size_t, key=cython.uint, slot=cython.uint,
        group=cython.uint, bit=cython.uint, squares=double[64], value=double, familiarity=double,
    )
    cpdef double weigh(
        self, unsigned int[::1] keys, int[::1] counts, size_t size, int[::1] columns,
        float[::1] values,
    ) except? -1
