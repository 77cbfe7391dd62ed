cimport cython
from libc.stdint cimport uint64_t

from classificoogle.runtime cimport intrinsics

cdef int END, TEXT, START_TAG, END_TAG, COMMENT, CDATA
cdef uint64_t _ATTRIBUTE_SLOTS
cdef unsigned char _WHITE, _ENDS_TAG_NAME, _ENDS_NAME, _ENDS_VALUE
cdef unsigned char[256] _ENDS, _LOWER


@cython.locals(hashed=uint64_t, byte=cython.uchar)
cpdef uint64_t name_hash(bytes name)
cdef uint64_t _with_byte(uint64_t hashed, unsigned char byte) noexcept
cdef bint _is_letter(unsigned char byte) noexcept


@cython.final
cdef class Tokenizer:
    cdef bytes html
    cdef Py_ssize_t start, at, unclosed_at, name_end, _next_dashes
    cdef uint64_t name
    cdef long attributes
    cdef bint closes_itself, _comments_close
    cdef Py_ssize_t[::1] _value_starts, _value_ends, _attribute_numbers
    cdef unsigned long long[::1] _attribute_hashes

    cdef int reset(self, bytes html) except -1
    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, second=cython.uchar)
    cdef int advance(self, bint in_foreign, bint has_text) except -1
    cdef inline bint has(self, int attribute) noexcept
    cdef Py_ssize_t value_start(self, int attribute) except -1
    cdef Py_ssize_t value_end(self, int attribute) except -1
    cdef bytes raw_value(self, int attribute)
    cdef Py_ssize_t raw_text_end(self, bytes name) except -1
    @cython.locals(escaped_until=Py_ssize_t, is_within_another=bint, is_escaped=bint)
    cdef Py_ssize_t script_end(self) except -1
    @cython.locals(hashed=uint64_t, byte=cython.uchar)
    cdef int _tag(self, Py_ssize_t at, int kind) except -1
    @cython.locals(hashed=uint64_t, start=Py_ssize_t, end=Py_ssize_t)
    cdef Py_ssize_t _attribute(self, Py_ssize_t at) except -1
    @cython.locals(slot=Py_ssize_t, found=uint64_t)
    cdef inline Py_ssize_t _slot_of(self, uint64_t hashed) except -1
    @cython.locals(end=Py_ssize_t, first=Py_ssize_t)
    cdef int _comment(self, Py_ssize_t start, bint has_text) except -1
    @cython.locals(end=Py_ssize_t)
    cdef inline int _stray_markup(self, Py_ssize_t start) except -1
    cdef int _skip_to(self, Py_ssize_t last) except -1
    @cython.locals(found=Py_ssize_t)
    cdef Py_ssize_t _dashes_from(self, Py_ssize_t at) except -1
    cdef inline Py_ssize_t _past_white(self, Py_ssize_t at) except -1
    cdef inline bint _is_end_tag(self, Py_ssize_t at, bytes name) except -1
    cdef bint _is_name_at(self, Py_ssize_t at, bytes name) except -1
    @cython.locals(place=Py_ssize_t)
    cdef inline bint _stands_at(self, Py_ssize_t at, bytes lower) except -1
