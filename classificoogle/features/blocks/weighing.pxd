cimport cython
from libc cimport math

cdef unsigned int BLOCK_MASK, TEXT
cdef double[::1] _LOGS
cdef const unsigned char[::1] _BITS_SET


@cython.final
cdef class FeatureTable:
    cdef unsigned int[::1] _groups
    cdef const unsigned int[:] _keys
    cdef const float[:] _rarities
    cdef bint _repeats
    cdef int _shift

    @cython.locals(
        at=Py_ssize_t, block=Py_ssize_t, slot=cython.uint, group=cython.uint, bit=cython.uint,
        squares=double[32], value=double,
    )
    cpdef weigh(
        self, unsigned int[::1] keys, int[::1] counts, Py_ssize_t size, int[::1] columns,
        float[::1] values,
    )


@cython.locals(at=Py_ssize_t, share=double, value=double)
cpdef double familiarity(
    unsigned int[::1] keys, Py_ssize_t size, int[::1] columns, float[::1] values
) except? -1
