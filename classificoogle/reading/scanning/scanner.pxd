cimport cython
from libc.stdint cimport uint64_t

from classificoogle.runtime cimport intrinsics
from classificoogle.reading.document cimport Document, printable
from classificoogle.reading.scanning.elements cimport OpenElements, Tag
from classificoogle.reading.scanning.markup cimport Markup
from classificoogle.reading.scanning.text cimport Text
from classificoogle.reading.scanning.tokenizer cimport Tokenizer
from classificoogle.reading.unicode cimport composed

cdef int BLOCK_EDGE, IGNORED, INERT, SHOWN, IN_TEXT, NO_REFERENCES
cdef int CDATA, END, END_TAG, ROLE, SHADOW_ROOT, START_TAG, TEXT, TYPE
cdef long CLOSES_ITSELF, HIDDEN, IN_HEAD, RAW, TABLE_PART, UNSTACKED
cdef Py_ssize_t _TAG_SLOTS, _LARGEST_REUSED, _MOST_OTHER_TAGS, _LONGEST_TAG_NAME
cdef list _idle


@cython.final
cdef class Scanner:
    cdef Tokenizer _tokens
    cdef Text _body, _scratch
    cdef Markup _markup
    cdef OpenElements _elements
    cdef dict _common, _others
    cdef unsigned long long[::1] _hashes
    cdef list _tags, _zones, _met, _endless
    cdef Document _document
    cdef bint _has_title, _in_frameset
    cdef Py_ssize_t _body_start

    @cython.locals(kind=int, tag=Tag)
    cpdef Document scan(self, bytes html)
    cdef Document _reset(self, bytes html)
    cdef void _add_text(self, Py_ssize_t start, Py_ssize_t end, int references) except *
    @cython.locals(role=long)
    cdef void _start_tag(self, Tag tag) except *
    cdef int _end_tag(self, Tag tag) except -1
    cdef void _note_element(self, Tag tag, int edge) except *
    cdef int _raw_text(self, Tag tag, int visibility) except -1
    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _raw_end(self, Tag tag) except -1
    @cython.locals(tag=Tag)
    cdef Tag _tag(self, Py_ssize_t name_start)
    @cython.locals(slot=Py_ssize_t, found=uint64_t)
    cdef Py_ssize_t _slot_of(self, uint64_t hashed) except -1
    cdef int _meet(self, Tag tag) except -1
