cimport cython
from libc.stdint cimport uint64_t

from classificoogle.runtime cimport intrinsics

cdef int APART, JOINED
cdef uint64_t _FNV_OFFSET, _FNV_PRIME


@cython.final
cdef class Places:
    cdef readonly tuple names, weights
    cdef int[::1] _zones

    cdef Py_ssize_t place_of(self, int zones) except -1
    @cython.locals(cursor=Cursor, words=list)
    cpdef list words(self, str text, list zones)


@cython.final
cdef class Cursor:
    cdef Places _places
    cdef str _text
    cdef list _zones
    cdef Py_ssize_t _start, _at, _line, _line_place, place
    cdef uint64_t hash

    @cython.locals(code=int, hashed=uint64_t)
    cdef bint advance(self) except -1
    cdef str word(self)
    cdef int _enter_line(self) except -1


cdef bint _is_letter(int code) noexcept
