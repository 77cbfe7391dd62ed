cimport cython

from classificoogle.reading.document cimport Document
from classificoogle.reading.scanning.text cimport Text
from classificoogle.reading.unicode cimport composed
from classificoogle.runtime cimport intrinsics

cdef int NO_REFERENCES


@cython.locals(text=Text, start=Py_ssize_t, end=Py_ssize_t, paragraphs=Py_ssize_t)
cpdef Document scan_paragraphs(bytes plain)
cdef bint _is_empty_line(bytes plain, Py_ssize_t at) except -1
