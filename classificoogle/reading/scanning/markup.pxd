cimport cython
from libc.stdint cimport uint64_t

from classificoogle.reading.document cimport Document, printable
from classificoogle.reading.scanning.elements cimport Tag
from classificoogle.reading.scanning.text cimport Text
from classificoogle.reading.scanning.tokenizer cimport Tokenizer
from classificoogle.reading.unicode cimport composed
from classificoogle.runtime cimport intrinsics

cdef int ALT, CLASS, CONTENT, HREF, HTTP_EQUIV, ITEMPROP, ITEMTYPE, NAME, PROPERTY, REL, SRC
cdef int IN_ATTRIBUTE, DESCRIBING
cdef Py_ssize_t _MAX_LINE, _MAX_FIELD, _MAX_FIELDS, _MOST_PROBES
cdef uint64_t _SCATTER, _SLOTS
cdef dict _META_ZONES


@cython.final
cdef class Values:
    cdef Text text
    cdef unsigned long long[::1] _hashes, _pages
    cdef uint64_t _page
    cdef Py_ssize_t _room

    cdef int clear(self) except -1
    @cython.locals(hashed=uint64_t, at=Py_ssize_t, probe=Py_ssize_t, slot=Py_ssize_t)
    cdef void add(self, Tokenizer tokens, int attribute) except *


@cython.final
cdef class Markup:
    cdef Tokenizer _tokens
    cdef Values _classes, _targets, _images
    cdef Text _scratch
    cdef Document _document
    cdef list _schema
    cdef str _open_graph_description

    cdef int reset(self, Document document) except -1
    cdef void add_element(self, Tag tag, bint in_frameset) except *
    cdef int add_linked_data(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef int finish(self, list tags) except -1
    cdef int _add_meta(self) except -1
    cdef str _value(self, int attribute)
    cdef str _address(self, int attribute)
