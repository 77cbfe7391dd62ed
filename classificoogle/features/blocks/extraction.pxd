cimport cython
from libc.stdint cimport uint32_t

from classificoogle.features.blocks.content cimport find_headline, mark_content
from classificoogle.features.blocks.tally cimport Tally
from classificoogle.features.blocks.words cimport Words
from classificoogle.runtime cimport intrinsics

cdef int IGNORED, STEMS, WORDS, CONTENT, OPENING, TITLE
cdef Py_ssize_t _OPENING_WORDS, _MOST_LETTERS
cdef uint32_t LETTERS, _MIXER, _OTHER_MIXER
cdef int[:, ::1] _STREAMS


@cython.final
cdef class Extractor:
    cdef Words _words
    cdef Tally tally
    cdef size_t _spans
    cdef Py_ssize_t _spelled
    cdef int _zones
    cdef unsigned int[::1] _mixed, _letters, _span_ends
    cdef int[::1] columns, _places, _line_zones, _span_zones
    cdef float[::1] values, _sums

    cdef int _allocate(self, Py_ssize_t size) except -1
    @cython.locals(line=Py_ssize_t, stream=Py_ssize_t, most=Py_ssize_t)
    cpdef read(self, str text, list zones)
    @cython.locals(at=Py_ssize_t)
    cdef float[::1] cleared_sums(self, Py_ssize_t size)
    @cython.locals(
        line=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t, end=Py_ssize_t, room=Py_ssize_t,
        size=Py_ssize_t,
    )
    cdef int _find_spans(self, Py_ssize_t lines) except -1
    @cython.locals(span=size_t)
    cdef inline int _extend_span(self, int zones, size_t end) except -1
    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, spelled=Py_ssize_t, code=cython.uint)
    cdef Py_ssize_t _spell(self, Py_ssize_t line) except -1
    @cython.locals(first=size_t, end=size_t, span=size_t)
    cdef int _add_words(self, unsigned int[::1] hashes, int wanted, uint32_t block) except -1
    @cython.locals(word=size_t, following=uint32_t)
    cdef int _mix_pairs(self, unsigned int[::1] stems, unsigned int[::1] mixed) except -1
    @cython.locals(at=size_t, runs=size_t, first=uint32_t, last=uint32_t)
    cdef Py_ssize_t _mix_letters(self, unsigned int[::1] letters, unsigned int[::1] mixed) except -1
