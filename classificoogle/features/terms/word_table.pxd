cimport cython
from libc.stdint cimport uint64_t

from classificoogle.features.terms.places cimport Cursor, Places

cdef Py_ssize_t _MOST_PROBES


@cython.final
cdef class WordTable:
    cdef dict _numbers
    cdef uint64_t _mask
    cdef unsigned long long[::1] _slots

    cpdef Py_ssize_t number_of(self, str word) except -1
    @cython.locals(slot=Py_ssize_t, probe=Py_ssize_t)
    cdef Py_ssize_t number_at(self, Cursor cursor) except -1
