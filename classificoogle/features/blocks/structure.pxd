cimport cython

from classificoogle.reading.document cimport Document
from classificoogle.reading.unicode cimport composed

cdef str APART, JOINED
cdef Py_ssize_t _MAX_FIELD
cdef list _BIT_LENGTHS


@cython.locals(text=str, zones=list)
cpdef structure_of(Document document)
@cython.locals(
    host=str, path=str, query=str, shape=str, character=Py_UCS4, has_digits=bint,
    at=Py_ssize_t, end=Py_ssize_t, depth=Py_ssize_t, dashes=Py_ssize_t,
)
cdef str _url_lines(str url)
cdef str _line(str text)
