cimport cython

from classificoogle.runtime cimport intrinsics

cdef unsigned char SPACE, AMPERSAND, HASH, SEMICOLON, EQUALS, APART, JOINED
cdef int NO_REFERENCES, IN_ATTRIBUTE
cdef Py_ssize_t _LONGEST_ENTITY, _LONGEST_BARE_ENTITY
cdef dict _ENTITIES
cdef str _WINDOWS
cdef unsigned char[256] _COPIED


@cython.final
cdef class Text:
    cdef bytearray _store
    cdef unsigned char[::1] _data
    cdef Py_ssize_t size

    cdef int clear(self) except -1
    cdef str decoded(self, Py_ssize_t start, Py_ssize_t end)
    cdef str line(self)
    cdef bint starts_line(self) except -1
    cdef int end_line(self, bint is_apart) except -1
    cdef int add_space(self) except -1
    @cython.locals(byte=cython.uchar, copied=Py_ssize_t)
    cdef int add(self, bytes html, Py_ssize_t at, Py_ssize_t end, int references) except -1
    @cython.locals(byte=cython.uchar, last=cython.uchar, size=size_t)
    cdef inline Py_ssize_t _add_plain(
        self, bytes html, Py_ssize_t at, Py_ssize_t end, unsigned char[::1] data
    ) except -1
    @cython.locals(first=cython.uchar, code=long, length=Py_ssize_t, place=Py_ssize_t)
    cdef Py_ssize_t _add_wide(self, bytes html, Py_ssize_t at, Py_ssize_t end) except -1
    @cython.locals(base=long, code=long, digit=long, first=Py_ssize_t, at=Py_ssize_t)
    cdef Py_ssize_t _add_numbered(self, bytes html, Py_ssize_t start, Py_ssize_t end) except -1
    @cython.locals(text=str, after=cython.uchar, first=Py_ssize_t, stop=Py_ssize_t)
    cdef Py_ssize_t _add_named(
        self, bytes html, Py_ssize_t start, Py_ssize_t end, bint in_attribute
    ) except -1
    @cython.locals(following=long)
    cdef int _add_character(self, long code) except -1
    cdef inline int _put(self, unsigned char byte) except -1
    cdef inline int _reserve(self, Py_ssize_t more) except -1


cdef long _digit_value(unsigned char byte) noexcept
