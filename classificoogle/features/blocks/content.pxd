cimport cython

from classificoogle.features.blocks.words cimport Words

cdef int ARTICLE, BODY, CONTENT, FRAME, HEADLINE, LABEL, LINK, MAIN, MENU, TITLE
cdef Py_ssize_t _SENTENCE, _LONGEST_LABEL, _SHORTEST_HEADLINE


@cython.locals(
    has_content=bint, line=Py_ssize_t, total=Py_ssize_t, best=Py_ssize_t, start=Py_ssize_t,
    first=Py_ssize_t, last=Py_ssize_t,
)
cpdef int mark_content(int[::1] zones, Py_ssize_t lines, Words words) except -1
@cython.locals(title=str, line=Py_ssize_t, is_plain=bint)
cpdef Py_ssize_t find_headline(int[::1] zones, Py_ssize_t lines, Words words) except -1
cdef Py_ssize_t _size_of(Py_ssize_t line, Words words) except -1
cdef bint _is_frame(int where) noexcept
