cimport cython
from libc.stdint cimport uint32_t

from classificoogle.runtime cimport intrinsics

cdef uint32_t BLOCK_MASK, _SALT, _SCATTER, _LAST_BASE


@cython.final
cdef class Tally:
    cdef size_t size, found, _counted
    cdef unsigned int[::1] keys, occurrences, _slots
    cdef int[::1] counts
    cdef uint32_t _base

    cdef int _allocate(self, Py_ssize_t room) except -1
    cdef int clear(self, Py_ssize_t room) except -1
    @cython.locals(found=size_t, at=size_t, kept=uint32_t, salt=uint32_t)
    cdef int add(self, unsigned int[::1] hashes, size_t first, size_t end, uint32_t block) except -1
    @cython.locals(bits=int)
    cdef int end_block(self) except -1
    @cython.locals(
        shift=int, first=size_t, size=size_t, slot=size_t, last=size_t, place=size_t,
        occurrence=size_t, key=uint32_t, base=uint32_t,
    )
    cdef int _count(
        self, unsigned int[::1] given, unsigned int[::1] slots, unsigned int[::1] keys,
        int[::1] counts, int bits,
    ) except -1
