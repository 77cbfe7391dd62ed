cimport cython
from libc.stdint cimport uint32_t

from classificoogle.features.blocks.content cimport find_headline, mark_content
from classificoogle.features.blocks.words cimport Words
from classificoogle.runtime cimport intrinsics

cdef int IGNORED, PAIRS, WORDS, CONTENT, OPENING, TITLE
cdef Py_ssize_t _OPENING_WORDS, _MOST_LETTERS, _PLAN_SIZE
cdef uint32_t BLOCK_MASK, LETTERS, _LAST_BASE, _MIXER, _OTHER_MIXER, _SALT, _SCATTER
cdef int[:, ::1] _STREAMS


@cython.final
cdef class Extractor:
    cdef Words _words
    cdef Py_ssize_t size, _found, _spelled
    cdef unsigned int[::1] keys, _keys, _letters, _plans, _slots
    cdef uint32_t _base
    cdef int[::1] counts, columns, spare, _firsts, _places, _line_zones, _word_zones
    cdef float[::1] values, _sums

    cdef int _allocate(self, Py_ssize_t size) except -1
    @cython.locals(line=Py_ssize_t, word=Py_ssize_t, most=Py_ssize_t, where=int)
    cpdef read(self, str text, list zones)
    @cython.locals(at=Py_ssize_t)
    cdef float[::1] cleared_sums(self, Py_ssize_t size)
    @cython.locals(line=Py_ssize_t, word=Py_ssize_t, end=Py_ssize_t, room=Py_ssize_t, size=Py_ssize_t)
    cdef int _read_opening(self, Py_ssize_t lines) except -1
    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, spelled=Py_ssize_t, code=cython.uint)
    cdef Py_ssize_t _spell(self, Py_ssize_t line) except -1
    @cython.locals(
        word=size_t, count=size_t, found=size_t, stream=size_t, of_words=size_t, of_stems=size_t,
        of_pairs=size_t, plan=size_t, zones=int,
        whole=uint32_t, stem=uint32_t, pair=uint32_t, hashed=uint32_t, kept=uint32_t,
    )
    cdef int _add_word_features(
        self, unsigned int[::1] keys, unsigned int[::1] hashes, unsigned int[::1] stems
    ) except -1
    @cython.locals(plan=size_t, stream=size_t, of_words=size_t, of_stems=size_t, of_pairs=size_t)
    cdef Py_ssize_t _plan_for(self, uint32_t zones) except -1
    @cython.locals(at=size_t, found=size_t, first=uint32_t, hashed=uint32_t, salt=uint32_t)
    cdef int _add_letter_runs(self, unsigned int[::1] keys, unsigned int[::1] letters) except -1
    @cython.locals(
        bits=int, shift=int, found=size_t, slot=size_t, last=size_t, step=size_t, occurrence=size_t,
        key=uint32_t, base=uint32_t,
    )
    cdef int _find_repeats(
        self, unsigned int[::1] given, unsigned int[::1] slots, int[::1] times
    ) except -1
    @cython.locals(size=size_t, occurrence=size_t)
    cdef int _gather(
        self, unsigned int[::1] given, int[::1] times, unsigned int[::1] keys, int[::1] counts
    ) except -1
