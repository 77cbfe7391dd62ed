cimport cython

from classificoogle.reading.document cimport Document
from classificoogle.reading.junk.cues cimport Cues

cdef Py_ssize_t LINK, LONGEST_HEADING, LONGEST_NOTICE
cdef Py_ssize_t PROSE_WITH_HEADING, PROSE_WITH_SENTENCE, PROSE_WITH_VAGUE_HEADING
cdef Cues _CUES, _MARKS


@cython.locals(prose=Py_ssize_t, end=Py_ssize_t)
cpdef bint may_be_junk(Document page) except -1
cpdef long cued_kinds(str text) except -1
