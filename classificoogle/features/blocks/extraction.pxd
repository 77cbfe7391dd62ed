cimport cython
from libc.stdint cimport uint32_t

from classificoogle.features.blocks.content cimport find_headline, mark_content
from classificoogle.features.blocks.words cimport Words

cdef int PAIRS, STEMS, CONTENT, OPENING, TITLE
cdef Py_ssize_t _OPENING_WORDS, _MOST_LETTERS
cdef uint32_t BLOCK_MASK, LETTERS, _ALL_BITS, _MIXER, _OTHER_MIXER, _SALT, _SCATTER
cdef int[:, ::1] _STREAMS
cdef unsigned long long[::1] VALUES


@cython.final
cdef class Extractor:
    cdef Words _words
    cdef Py_ssize_t size, _found, _spelled
    cdef unsigned int[::1] keys, _keys, _salts, _letters
    cdef int[::1] counts, columns, _sources, _occurrences, _slots
    cdef int[::1] _forms, _owners, _line_zones, _word_zones
    cdef float[::1] values

    cdef int _allocate(self, Py_ssize_t size) except -1
    @cython.locals(line=Py_ssize_t, word=Py_ssize_t, most=Py_ssize_t)
    cpdef read(self, str text, list zones)
    @cython.locals(line=Py_ssize_t, word=Py_ssize_t, end=Py_ssize_t, room=Py_ssize_t, size=Py_ssize_t)
    cdef int _read_opening(self, Py_ssize_t lines) except -1
    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, following=Py_ssize_t)
    cdef Py_ssize_t _spell(self, Py_ssize_t line) except -1
    @cython.locals(
        word=Py_ssize_t, stream=Py_ssize_t, streams=Py_ssize_t, zones=int,
        whole=uint32_t, stem=uint32_t, pair=uint32_t, hashed=uint32_t,
    )
    cdef int _add_word_features(self) except -1
    @cython.locals(stream=Py_ssize_t, chosen=Py_ssize_t)
    cdef Py_ssize_t _choose_streams(self, int zones) except -1
    @cython.locals(at=Py_ssize_t, first=uint32_t, hashed=uint32_t)
    cdef int _add_letter_runs(self) except -1
    @cython.locals(
        bits=int, slot=Py_ssize_t, size=Py_ssize_t, occurrence=Py_ssize_t, number=Py_ssize_t,
        key=uint32_t,
    )
    cdef int _count(self) except -1
