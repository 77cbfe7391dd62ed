cimport cython
from libc.stdint cimport uint64_t

cdef int GAP, SPACED, UNMET, APART, JOINED
cdef Py_ssize_t STEM_LENGTH
cdef uint64_t _BASE, _ALL_BITS, _LOW_BITS
cdef unsigned char[::1] WIDTHS
cdef unsigned long long[::1] VALUES


@cython.final
cdef class Words:
    cdef str text
    cdef Py_ssize_t count, _lines
    cdef unsigned int[::1] hashes, stems
    cdef int[::1] starts, ends, marks, firsts

    cdef int _allocate(self, Py_ssize_t size) except -1
    @cython.locals(
        at=Py_ssize_t, start=Py_ssize_t, word=Py_ssize_t, length=Py_ssize_t, longest=Py_ssize_t,
        stem_length=Py_ssize_t, code=int, width=int, hashed=uint64_t, stem=uint64_t, power=uint64_t,
    )
    cdef int cut(self, str text) except -1
    cdef Py_ssize_t size_of(self, Py_ssize_t line) except -1
    @cython.locals(code=int, goes_on=bint)
    cdef bint _goes_on(self, Py_ssize_t at, int width) except -1
    cdef inline int _add_line(self, Py_ssize_t mark, Py_ssize_t first) except -1


cdef int _width_of(int code) except -1
