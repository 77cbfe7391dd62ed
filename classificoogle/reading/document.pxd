cimport cython

from classificoogle.runtime cimport intrinsics

cdef unsigned int _APART, _JOINED


@cython.final
cdef class Document:
    cdef public str text, title, description, canonical, base
    cdef public list zones, markup, markup_zones, refreshes, frames, noscript_spans, json_spans
    cdef public bytes source
    cdef public object url, body_span
    cdef public Document without_stand_in
    cdef str _body

    @cython.locals(joined=Document)
    cpdef Document with_stand_in(self, Document other)
    @cython.locals(
        length=Py_ssize_t, start=Py_ssize_t, limit=Py_ssize_t, end=Py_ssize_t, where=long
    )
    cpdef tuple measure_outside(self, long excluded, Py_ssize_t enough=*)
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, where=long, follows=bint, is_taken=bint)
    cpdef str text_in(self, long wanted)


@cython.locals(at=Py_ssize_t, code=cython.uint)
cdef Py_ssize_t _next_mark(str text, Py_ssize_t start, Py_ssize_t limit) except -1
cpdef str printable(str text)
