cimport cython
from libc.stdint cimport uint64_t

from classificoogle.runtime cimport intrinsics

cdef int _SIEVE_BITS
cdef uint64_t _ONE, _SCATTER
cdef unsigned char[256] _FOLDED


@cython.final
cdef class Cues:
    cdef dict _phrases
    cdef unsigned long long[::1] _sieve

    @cython.locals(
        found=long, window=uint64_t, hashed=uint64_t, at=Py_ssize_t, byte=cython.uchar,
        last=cython.uchar, is_new=cython.uint,
    )
    cpdef long groups_in(self, bytes text) except -1


@cython.locals(byte=cython.uchar)
cdef bytes _folded(bytes text)
@cython.locals(at=Py_ssize_t, byte=cython.uchar)
cdef bint _goes_on_with(bytes text, Py_ssize_t last, bytes rest) except -1
cdef uint64_t _hash(uint64_t window) noexcept
