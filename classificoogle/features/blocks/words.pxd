cimport cython
from libc.stdint cimport uint64_t

from classificoogle.runtime cimport intrinsics

cdef unsigned int GAP, IGNORED, SPACED, UNMET, APART, JOINED
cdef Py_ssize_t STEM_LENGTH
cdef uint64_t _BASE


@cython.final
cdef class Words:
    cdef object _meet
    cdef unsigned char[::1] widths
    cdef unsigned long long[::1] values
    cdef str text
    cdef Py_ssize_t count, _lines
    cdef unsigned int[::1] codes, hashes, stems
    cdef int[::1] starts, ends, marks, firsts

    cdef int _allocate(self, Py_ssize_t size) except -1
    cdef int cut(self, str text) except -1
    @cython.locals(
        at=size_t, size=size_t, start=size_t, length=size_t, stem_length=size_t,
        longest=size_t, word=size_t, code=cython.uint,
        width=cython.uchar, hashed=uint64_t, stem=uint64_t, power=uint64_t, has_ended=bint,
    )
    cdef int _cut(
        self, unsigned int[::1] codes, unsigned char[::1] widths,
        unsigned long long[::1] values,
    ) except -1
    @cython.locals(is_tag=bint, following=int, goes_on=bint)
    cdef bint _goes_on(self, Py_ssize_t at, int width) except -1
    cdef inline int _add_line(self, Py_ssize_t mark, Py_ssize_t first) except -1
    cdef int _width_of(self, int code) except -1
