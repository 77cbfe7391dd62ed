cimport cython

from classificoogle.runtime cimport intrinsics

cdef unsigned char _QUOTE, _BACKSLASH, _COMMA, _COLON, _BRACKET


@cython.locals(at=Py_ssize_t, values=Py_ssize_t, byte=cython.uchar)
cpdef bint has_more_values(bytes json, Py_ssize_t most) except -1
@cython.locals(backslashes=size_t)
cdef Py_ssize_t _closing_quote(bytes json, Py_ssize_t at) except -1
