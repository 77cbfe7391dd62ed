cimport cython
from libc cimport math

from classificoogle.features.blocks.weighing cimport damped
from classificoogle.runtime cimport intrinsics

cdef unsigned int BLOCK_MASK, TEXT, _LEVELS
cdef size_t _AHEAD


@cython.final
cdef class Centroids:
    cdef const float[:] _idf
    cdef const unsigned char[:, :] _levels

    @cython.locals(
        at=size_t, column=size_t, found=size_t, product=double, squares=double, first=double,
        second=double, value=double, part=double, level=double, length=double,
    )
    cpdef tuple likeness(
        self, unsigned int[::1] keys, int[::1] counts, int[::1] columns, size_t size,
        size_t category,
    )
